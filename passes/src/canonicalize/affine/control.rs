//! `affine.for` and `affine.if`.

use shakedown_ir::{AffineExpr, AffineMap, AttrKind, Attribute, Constraint, IntegerSet, Op};

use super::application::Application;
use crate::canonicalize::scf::{Trips, end_of, keep_only_region};
use crate::rewrite::{Rebuild, Rewrite, Rule, RuleTable, replace_all};

const LOWER: (&str, &str) = ("lowerBoundMap", "lowerBoundOperands");
const UPPER: (&str, &str) = ("upperBoundMap", "upperBoundOperands");

pub(super) const RULES: RuleTable = &[
    ("affine.for", Rule::Update(|op| canonical_bound(op, LOWER, i64::max))),
    ("affine.for", Rule::Update(|op| canonical_bound(op, UPPER, i64::min))),
    ("affine.for", Rule::Pattern(needless_loop)),
    ("affine.if", Rule::Update(canonical_condition)),
    ("affine.if", Rule::Pattern(constant_condition)),
];

fn bound<'m>(op: Op<'m>, (map, operands): (&str, &str)) -> Option<Application<'m>> {
    Application::new(op.attr(map)?.as_affine_map()?, op.group(operands).ok()?)
}

fn constant_results(application: &Application<'_>) -> Option<Vec<i64>> {
    application.results.iter().map(AffineExpr::as_constant).collect()
}

fn canonical_bound(op: Op<'_>, names: (&'static str, &'static str), extreme: fn(i64, i64) -> i64) -> Option<Rewrite> {
    let old = bound(op, names)?;
    let mut new = old.canonical()?;
    new.results = match constant_results(&new) {
        Some(values) => vec![AffineExpr::constant(values.into_iter().reduce(extreme)?)],
        None => new.results.into_iter().collect::<indexmap::IndexSet<_>>().into_iter().collect(),
    };
    let map = Attribute::affine_map(Some(new.map()).filter(|_| new != old)?).ok()?;
    Rebuild::of(op)?.attr(names.0, map).group(names.1, new.operands()).done()
}

/// A loop that never runs, or that only hands on its inputs or values from outside.
fn needless_loop(op: Op<'_>) -> Option<Rewrite> {
    let constant = |names| constant_results(&bound(op, names)?).filter(|values| values.len() == 1)?.pop();
    let trips = (|| Trips::between(constant(LOWER)?, constant(UPPER)?, op.attr("step")?.as_i64()?))();
    let inits = op.group("inits").ok()?;
    if trips == Some(Trips::None) {
        return replace_all(inits);
    }
    let end = end_of(op, 0).filter(|end| end.previous().is_none())?;
    let carried = end.operands().zip(end.block()?.arguments().skip(1)).zip(inits);
    let results =
        carried.map(|((next, argument), init)| if next == argument { Some(init) } else { trips.map(|_| next) });
    replace_all(results.collect::<Option<Vec<_>>>()?)
}

fn condition(op: Op<'_>) -> Option<(&IntegerSet, Application<'_>)> {
    let set = op.attr("condition")?.as_integer_set()?;
    let results = set.constraints.iter().map(|constraint| constraint.expr.clone()).collect();
    Some((set, Application::new(&AffineMap { dims: set.dims, symbols: set.symbols, results }, op.operands())?))
}

fn canonical_condition(op: Op<'_>) -> Option<Rewrite> {
    let (set, old) = condition(op)?;
    let new = old.canonical().filter(|new| *new != old)?;
    let constraints =
        set.constraints.iter().zip(&new.results).map(|(old, expr)| Constraint { expr: expr.clone(), ..*old });
    let set = IntegerSet { dims: new.dims.len(), symbols: new.symbols.len(), constraints: constraints.collect() };
    let group = op.def()?.operands.last()?.name;
    Rebuild::of(op)?
        .attr("condition", Attribute::new(AttrKind::IntegerSet(set)).ok()?)
        .group(group, new.operands())
        .done()
}

fn constant_condition(op: Op<'_>) -> Option<Rewrite> {
    let holds = |constraint: &Constraint| {
        constraint.expr.as_constant().map(|value| value == 0 || (value > 0 && !constraint.is_equality))
    };
    let truths: Vec<Option<bool>> = condition(op)?.0.constraints.iter().map(holds).collect();
    let region = if truths.contains(&Some(false)) { 1 } else { (!truths.contains(&None)).then_some(0)? };
    keep_only_region(op, region)
}
