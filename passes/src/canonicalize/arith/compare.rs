//! Comparisons and `arith.select`.

use std::cmp::Ordering;

use shakedown_ir::{Attribute, Op, Value};

use crate::canonicalize::floats;
use crate::canonicalize::integers::{Predicate, pair};
use crate::canonicalize::matching::{made_by, negated, not, operands, producer, result_type, source};
use crate::rewrite::{Constant, Fold, Rewrite, Rule, RuleTable, Term, constant_int, replace};

pub(super) const RULES: RuleTable = &[
    ("arith.cmpi", Rule::Fold(compare_integers)),
    ("arith.cmpi", Rule::Fold(compare_boolean)),
    ("arith.cmpi", Rule::Update(constant_to_the_right)),
    ("arith.cmpi", Rule::Pattern(compare_before_extension)),
    ("arith.xori", Rule::Pattern(negate_comparison)),
    ("arith.cmpf", Rule::Fold(compare_floats)),
    ("arith.select", Rule::Fold(select_known)),
    ("arith.select", Rule::Fold(select_of_equality)),
    ("arith.select", Rule::Fold(select_constants)),
    ("arith.select", Rule::Pattern(select_on_same_condition)),
    ("arith.select", Rule::Pattern(select_on_negation)),
    ("arith.select", Rule::Pattern(select_as_extension)),
];

fn comparison(predicate: Predicate, [lhs, rhs]: [Value<'_>; 2], replaced: Op<'_>) -> Option<Rewrite> {
    let compare = Term::op("arith.cmpi", result_type(replaced)?, [lhs.into(), rhs.into()]);
    replace(compare.attr("predicate", predicate.attribute()))
}

fn compare_integers(fold: &Fold<'_>) -> Option<Term> {
    let ([lhs, rhs], predicate) = (operands(fold.op)?, Predicate::of(fold.op)?);
    if lhs == rhs {
        return fold.number(predicate.holds_for(Ordering::Equal).into());
    }
    fold.elementwise(|inputs, _| pair(inputs).map(|(lhs, rhs)| Attribute::bool(predicate.holds(lhs, rhs))))
}

/// A test of whether an `i1`, extended or not, is true.
fn compare_boolean(fold: &Fold<'_>) -> Option<Term> {
    let lhs = fold.operand(0)?;
    let extension = lhs.defining_op().filter(|op| matches!(op.name(), "arith.extsi" | "arith.extui"));
    match (Predicate::of(fold.op)?, fold.int(1)?) {
        (Predicate::Ne, 0) => Some(extension.and_then(source).unwrap_or(lhs).into()),
        (Predicate::Eq, -1) => Some(lhs.into()),
        _ => None,
    }
}

fn constant_to_the_right(op: Op<'_>) -> Option<Rewrite> {
    let [lhs, rhs] = operands(op).filter(|[lhs, rhs]| Constant::of(*lhs).is_some() && Constant::of(*rhs).is_none())?;
    comparison(Predicate::of(op)?.swapped()?, [rhs, lhs], op)
}

fn compare_before_extension(op: Op<'_>) -> Option<Rewrite> {
    let predicate = Predicate::of(op).filter(|predicate| matches!(predicate, Predicate::Eq | Predicate::Ne))?;
    let [lhs, rhs] = operands(op)?;
    let extension = lhs.defining_op().filter(|op| matches!(op.name(), "arith.extsi" | "arith.extui"))?;
    let (a, b) = (source(extension)?, source(producer(rhs, extension.name())?)?);
    comparison(predicate, Some([a, b]).filter(|_| a.ty() == b.ty())?, op)
}

fn negate_comparison(op: Op<'_>) -> Option<Rewrite> {
    let compare = producer(negated(op.results().next()?)?, "arith.cmpi")?;
    comparison(Predicate::of(compare)?.negated()?, operands(compare)?, op)
}

fn compare_floats(fold: &Fold<'_>) -> Option<Term> {
    let predicate = fold.op.attr("predicate")?.as_i64()?;
    let [lhs, rhs] = [0, 1].map(|index| floats::to_f64(*fold.attribute(index)?.as_float()?));
    let order = if [lhs, rhs].into_iter().flatten().any(f64::is_nan) { None } else { lhs?.partial_cmp(&rhs?) };
    fold.number(floats::predicate_holds(predicate, order).into())
}

fn select_known(fold: &Fold<'_>) -> Option<Term> {
    let [condition, yes, no] = operands(fold.op)?;
    let chosen = match fold.int(0) {
        Some(0) => no,
        Some(_) => yes,
        None if yes == no || fold.is_poison(2) => yes,
        None if fold.is_poison(1) => no,
        None if yes.ty().is_bool() && (fold.int(1), fold.int(2)) == (Some(-1), Some(0)) => condition,
        None => return None,
    };
    Some(chosen.into())
}

/// `a == b ? a : b` is `b`.
fn select_of_equality(fold: &Fold<'_>) -> Option<Term> {
    let [condition, yes, no] = operands(fold.op)?;
    made_by(condition, "arith.cmpi").filter(|compared| *compared == [yes, no] || *compared == [no, yes])?;
    match Predicate::of(condition.defining_op()?)? {
        Predicate::Eq => Some(no.into()),
        Predicate::Ne => Some(yes.into()),
        _ => None,
    }
}

fn select_constants(fold: &Fold<'_>) -> Option<Term> {
    fold.attribute(0)?.as_dense()?;
    fold.attribute(1).and(fold.attribute(2))?;
    fold.elementwise(|inputs, _| inputs.get(if inputs.first()?.as_bool()? { 1 } else { 2 }).cloned())
}

fn select([condition, yes, no]: [Value<'_>; 3]) -> Option<Rewrite> {
    replace(Term::op("arith.select", yes.ty(), [condition, yes, no].map(Term::from)))
}

fn select_on_same_condition(op: Op<'_>) -> Option<Rewrite> {
    let [condition, yes, no] = operands(op)?;
    let inner = |arm| made_by(arm, "arith.select").filter(|[again, _, _]| *again == condition);
    match (inner(yes), inner(no)) {
        (Some([_, yes, _]), _) => select([condition, yes, no]),
        (_, Some([_, _, no])) => select([condition, yes, no]),
        _ => None,
    }
}

fn select_on_negation(op: Op<'_>) -> Option<Rewrite> {
    let [condition, yes, no] = operands(op)?;
    select([negated(condition)?, no, yes])
}

/// A choice between 1 and 0 is the condition itself, widened.
fn select_as_extension(op: Op<'_>) -> Option<Rewrite> {
    let [condition, yes, no] = operands(op)?;
    let ty = Some(yes.ty()).filter(|ty| ty.is_integer())?;
    match (constant_int(yes)?, constant_int(no)?) {
        (0, -1) if ty.is_bool() => replace(not(condition)?),
        (1, 0) => replace(Term::op("arith.extui", ty, [condition.into()])),
        (0, 1) => replace(Term::op("arith.extui", ty, [not(condition)?])),
        _ => None,
    }
}
