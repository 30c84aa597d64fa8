//! Rules for `index`. Its constants fold only if a 32-bit target would get the same bits.

use std::cmp::Ordering;

use shakedown_ir::{Attribute, Integer, Op, Type};

use super::integers::{self, Predicate, Reading};
use super::matching::{made_by, operands, result_type};
use crate::rewrite::{Constant, Fold, Rewrite, Rule, RuleTable, Term, constant_int, replace};

const ASSOCIATIVE: &str =
    "index.add index.mul index.maxs index.maxu index.mins index.minu index.and index.or index.xor";
const OTHER_BINARY: &str = "index.sub index.divs index.divu index.ceildivs index.ceildivu index.floordivs index.rems \
    index.remu index.shl index.shrs index.shru";

pub(super) const RULES: RuleTable = &[
    (ASSOCIATIVE, Rule::Fold(constants)),
    (OTHER_BINARY, Rule::Fold(constants)),
    ("index.add index.sub index.mul", Rule::Fold(identity)),
    ("index.casts", Rule::Fold(|fold| cast(fold, Reading::Signed))),
    ("index.castu", Rule::Fold(|fold| cast(fold, Reading::Unsigned))),
    ("index.cmp", Rule::Fold(compare)),
    ("index.cmp", Rule::Fold(compare_bounded)),
    ("index.cmp", Rule::Pattern(compare_difference)),
    (ASSOCIATIVE, Rule::Pattern(group_constants)),
];

fn narrow(value: &Integer) -> Option<Integer> {
    Integer::new(value.signed().clone(), Type::i32()).ok()
}

fn constants(fold: &Fold<'_>) -> Option<Term> {
    let (lhs, rhs, name) = (fold.integer(0)?, fold.integer(1)?, fold.op.name());
    let wide = integers::binary(name, &lhs, &rhs)?;
    (integers::binary(name, &narrow(&lhs)?, &narrow(&rhs)?)? == narrow(&wide)?).then(|| wide.into())
}

fn identity(fold: &Fold<'_>) -> Option<Term> {
    match (fold.op.name(), fold.int(1)?) {
        ("index.mul", 0) => fold.forward(1),
        ("index.mul", 1) | ("index.add" | "index.sub", 0) => fold.forward(0),
        _ => None,
    }
}

fn cast(fold: &Fold<'_>, reading: Reading) -> Option<Term> {
    let (value, ty) = (fold.integer(0)?, fold.ty()?);
    let convert = |value: &Integer| Integer::new(reading.of(value), ty.clone()).ok();
    let converted = convert(&value)?;
    (ty.is_index() || convert(&narrow(&value)?)? == converted).then(|| converted.into())
}

fn compare(fold: &Fold<'_>) -> Option<Term> {
    let ([lhs, rhs], predicate) = (operands(fold.op)?, Predicate::of(fold.op)?);
    if lhs == rhs {
        return fold.number(predicate.holds_for(Ordering::Equal).into());
    }
    let (lhs, rhs) = (fold.integer(0)?, fold.integer(1)?);
    let answer = predicate.holds(&lhs, &rhs);
    (answer == predicate.holds(&narrow(&lhs)?, &narrow(&rhs)?)).then(|| Attribute::bool(answer).into())
}

/// `max(x, a) > b` holds for every `x` if `a > b`; likewise for the other orderings and for `min`.
fn compare_bounded(fold: &Fold<'_>) -> Option<Term> {
    let (extreme, predicate, limit) = (fold.operand(0)?.defining_op()?, Predicate::of(fold.op)?, fold.integer(1)?);
    let (reading, beyond) = match extreme.name() {
        "index.maxs" => (Reading::Signed, Ordering::Greater),
        "index.maxu" => (Reading::Unsigned, Ordering::Greater),
        "index.mins" => (Reading::Signed, Ordering::Less),
        "index.minu" => (Reading::Unsigned, Ordering::Less),
        _ => return None,
    };
    let [_, bound] = operands(extreme)?;
    let bound = Constant::of(bound)?.attribute()?.as_integer()?.clone();
    let answer = predicate.holds_for(beyond);
    let decides = |bound: &Integer, limit: &Integer| {
        let order = reading.of(bound).cmp(&reading.of(limit));
        order != beyond.reverse() && predicate.holds_for(order) == answer
    };
    let same_reading = predicate.reading() == reading || matches!(predicate, Predicate::Eq | Predicate::Ne);
    fold.number(answer.into())
        .filter(|_| same_reading)
        .filter(|_| decides(&bound, &limit) && narrow(&bound).zip(narrow(&limit)).is_some_and(|(a, b)| decides(&a, &b)))
}

/// `a - b == 0` is `a == b`. The orderings differ where the difference wraps.
fn compare_difference(op: Op<'_>) -> Option<Rewrite> {
    let [lhs, rhs] = operands(op).filter(|_| matches!(Predicate::of(op), Some(Predicate::Eq | Predicate::Ne)))?;
    let against_zero = |difference, zero| made_by(difference, "index.sub").filter(|_| constant_int(zero) == Some(0));
    let [a, b] = against_zero(lhs, rhs).or_else(|| against_zero(rhs, lhs).map(|[a, b]| [b, a]))?;
    replace(Term::op("index.cmp", result_type(op)?, [a.into(), b.into()]).attr_of("pred", op))
}

/// `(x op a) op b` is `x op (a op b)`.
fn group_constants(op: Op<'_>) -> Option<Rewrite> {
    let [inner, b] = operands(op)?;
    let [x, a] = made_by(inner, op.name())?;
    let joined = constants(&Fold::assuming(op, [Constant::of(a), Constant::of(b)]))?;
    replace(Term::op(op.name(), x.ty(), [x.into(), joined]))
}
