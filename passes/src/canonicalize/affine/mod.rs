//! Rules for `affine`.

mod application;
mod control;
mod linear;

use num_integer::Integer as _;
use shakedown_ir::{AffineExpr, AffineKind, AffineMap, AffineOp, Attribute, Op, Type};

use self::application::Application;
use self::linear::Linear;
use super::matching::producer;
use crate::mixed::{self, Mixed};
use crate::rewrite::{Fold, Rebuild, Rewrite, Rule, RuleTable, Term, replace};

const MAPPED: &str = "affine.apply affine.min affine.max affine.load affine.store affine.prefetch affine.vector_load \
    affine.vector_store";
const INDEXING: &str = "affine.delinearize_index affine.linearize_index";

pub(super) const RULES: &[RuleTable] = &[
    &[
        ("affine.apply affine.min affine.max", Rule::Fold(evaluate)),
        ("affine.min affine.max", Rule::Update(evaluate_some)),
        (MAPPED, Rule::Pattern(canonical_map)),
        ("affine.min affine.max", Rule::Pattern(single_result)),
        ("affine.min affine.max", Rule::Pattern(merge_nested)),
        ("affine.min affine.max", Rule::Pattern(order_results)),
        ("affine.delinearize_index", Rule::FoldAll(delinearize)),
        ("affine.linearize_index", Rule::Fold(linearize)),
        (INDEXING, Rule::Update(static_basis)),
    ],
    control::RULES,
];

/// Why an expression has no value.
enum Stuck {
    Unknown,
    DivisionByZero,
}

fn value_of(expr: &AffineExpr, dims: usize, fold: &Fold<'_>) -> Result<i64, Stuck> {
    match expr.kind() {
        AffineKind::Dim(position) => fold.int(*position),
        AffineKind::Symbol(position) => fold.int(position.saturating_add(dims)),
        AffineKind::Constant(value) => Some(*value),
        AffineKind::Binary(op, lhs, rhs) => match (op, value_of(lhs, dims, fold)?, value_of(rhs, dims, fold)?) {
            (AffineOp::Mod | AffineOp::FloorDiv | AffineOp::CeilDiv, _, 0) => return Err(Stuck::DivisionByZero),
            (_, lhs, rhs) => op.apply(lhs, rhs),
        },
    }
    .ok_or(Stuck::Unknown)
}

fn evaluate(fold: &Fold<'_>) -> Option<Term> {
    let map = fold.op.attr("map")?.as_affine_map()?;
    if let [only] = map.results.as_slice()
        && let Some(input) = Application::of(fold.op)?.input(only)
    {
        return Some(input.into());
    }
    match map.results.iter().map(|expr| value_of(expr, map.dims, fold)).collect::<Result<Vec<_>, _>>() {
        Ok(values) if fold.op.name() == "affine.min" => values.into_iter().min().map(Term::index),
        Ok(values) => values.into_iter().max().map(Term::index),
        Err(Stuck::DivisionByZero) => (fold.op.name() == "affine.apply").then(|| Term::Poison(Type::index())),
        Err(Stuck::Unknown) => None,
    }
}

fn evaluate_some(op: Op<'_>) -> Option<Rewrite> {
    let (map, fold) = (op.attr("map")?.as_affine_map()?, Fold::new(op));
    let evaluated = |expr: &AffineExpr| {
        let value = value_of(expr, map.dims, &fold).ok().filter(|value| *value != i64::MIN);
        value.map_or_else(|| expr.clone(), AffineExpr::constant)
    };
    let evaluated = AffineMap { results: map.results.iter().map(evaluated).collect(), ..*map };
    Rebuild::of(op)?.attr("map", Attribute::affine_map(Some(evaluated).filter(|new| new != map)?).ok()?).done()
}

/// The op with another map, if that is not the one that it has.
fn with_map<'m>(op: Op<'m>, new: &Application<'m>) -> Option<Rewrite> {
    (*new != Application::of(op)?).then_some(())?;
    let group = op.def()?.operands.last()?.name;
    Rebuild::of(op)?.attr("map", Attribute::affine_map(new.map()).ok()?).group(group, new.operands()).done()
}

fn canonical_map(op: Op<'_>) -> Option<Rewrite> {
    with_map(op, &Application::of(op)?.canonical()?)
}

fn single_result(op: Op<'_>) -> Option<Rewrite> {
    op.attr("map")?.as_affine_map().filter(|map| map.results.len() == 1)?;
    replace(Term::op("affine.apply", &Type::index(), []).group(op.operands()).attr_of("map", op))
}

/// `min(a, min(b, c))`
fn merge_nested(op: Op<'_>) -> Option<Rewrite> {
    let mut outer = Application::of(op)?;
    let nested = |(position, expr): (usize, &AffineExpr)| Some((position, producer(outer.input(expr)?, op.name())?));
    let (position, inner) = outer.results.iter().enumerate().find_map(nested).filter(|(_, inner)| *inner != op)?;
    outer.results.remove(position);
    let imported = outer.import(&Application::of(inner)?, false, false)?;
    outer.results.extend(imported);
    with_map(op, &outer.canonical()?)
}

/// Drops repeated results, and sorts linear ones by their coefficients.
fn order_results(op: Op<'_>) -> Option<Rewrite> {
    let mut application = Application::of(op)?.canonical()?;
    let (dims, symbols) = (application.dims.len(), application.symbols.len());
    let distinct: indexmap::IndexSet<AffineExpr> = application.results.into_iter().collect();
    application.results = distinct.into_iter().collect();
    let key = |expr: &AffineExpr| Linear::of(expr)?.coefficients(dims, symbols);
    if application.results.iter().all(|expr| key(expr).is_some()) {
        application.results.sort_by_cached_key(key);
    }
    with_map(op, &application)
}

fn static_extents(op: Op<'_>) -> Option<Vec<i64>> {
    mixed::inner_extents(op).ok()?.into_iter().map(|extent| extent.number().filter(|extent| *extent > 0)).collect()
}

fn delinearize(fold: &Fold<'_>) -> Option<Vec<Term>> {
    if fold.op.result_count() == 1 {
        return Some(vec![fold.forward(0)?]);
    }
    let mut rest = fold.int(0)?;
    let mut indices = Vec::new();
    for extent in static_extents(fold.op)?.iter().rev() {
        let (quotient, index) = rest.div_mod_floor(extent);
        indices.push(index);
        rest = quotient;
    }
    Some(std::iter::once(rest).chain(indices.into_iter().rev()).map(Term::index).collect())
}

fn linearize(fold: &Fold<'_>) -> Option<Term> {
    if fold.op.group("multi_index").ok()?.len() == 1 {
        return fold.forward(0);
    }
    let mut inner = (1..).zip(static_extents(fold.op)?);
    let linear = inner
        .try_fold(fold.int(0)?, |so_far, (index, extent)| so_far.checked_mul(extent)?.checked_add(fold.int(index)?));
    linear.map(Term::index)
}

fn static_basis(op: Op<'_>) -> Option<Rewrite> {
    let basis = Mixed::list(op, "static_basis", "dynamic_basis").ok()?;
    let folded = Some(Mixed::fold_all(&basis, op, 1)).filter(|folded| *folded != basis)?;
    Rebuild::of(op)?.mixed("static_basis", "dynamic_basis", &folded).done()
}
