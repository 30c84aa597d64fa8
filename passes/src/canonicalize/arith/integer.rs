//! Integer arithmetic: constants, identities, and operations that cancel.

use num_integer::Integer as _;
use shakedown_ir::{Attribute, Integer, Op, Value};

use crate::canonicalize::integers::{self, Predicate, Reading, pair, power_of_two};
use crate::canonicalize::matching::{is_static, made_by, negated, operands, producer, result_type, source};
use crate::rewrite::{Fold, Rewrite, Rule, RuleTable, Term, constant_int, replace, replace_all};

const BINARY: &str = "arith.addi arith.subi arith.muli arith.andi arith.ori arith.xori arith.shli arith.shrsi \
    arith.shrui arith.divsi arith.divui arith.ceildivsi arith.ceildivui arith.floordivsi arith.remsi arith.remui \
    arith.maxsi arith.maxui arith.minsi arith.minui";
const EXTENDED: &str = "arith.addui_extended arith.mulsi_extended arith.mului_extended";

pub(super) const RULES: RuleTable = &[
    (BINARY, Rule::Fold(identity)),
    (BINARY, Rule::Fold(same_operands)),
    ("arith.addi", Rule::Fold(add_back)),
    ("arith.subi", Rule::Fold(subtract_back)),
    ("arith.xori", Rule::Fold(xor_twice)),
    ("arith.andi arith.ori", Rule::Fold(with_own_negation)),
    ("arith.andi", Rule::Fold(and_twice)),
    ("arith.divsi arith.divui", Rule::Fold(divide_back)),
    ("arith.maxsi arith.maxui arith.minsi arith.minui", Rule::Fold(against_extreme)),
    (BINARY, Rule::Fold(constants)),
    (EXTENDED, Rule::FoldAll(extended)),
    (EXTENDED, Rule::Pattern(high_half_unused)),
    ("arith.mulsi_extended", Rule::Pattern(signed_times_one)),
    ("arith.andi arith.ori arith.xori", Rule::Pattern(bitwise_before_extension)),
];

fn constants(fold: &Fold<'_>) -> Option<Term> {
    fold.elementwise(|inputs, _| {
        let (lhs, rhs) = pair(inputs)?;
        integers::binary(fold.op.name(), lhs, rhs).map(Attribute::from)
    })
}

/// A right operand that leaves the left one as it is, or decides the result alone.
fn identity(fold: &Fold<'_>) -> Option<Term> {
    let name = fold.op.name().strip_prefix("arith.")?;
    match (name, fold.int(1)?) {
        ("addi" | "subi" | "ori" | "xori" | "shli" | "shrsi" | "shrui", 0) | ("andi", -1) => fold.forward(0),
        ("muli" | "andi", 0) | ("ori", -1) => fold.forward(1),
        _ if !fold.is_one(1) => None,
        ("muli" | "divsi" | "divui" | "ceildivsi" | "ceildivui" | "floordivsi", _) => fold.forward(0),
        ("remsi" | "remui", _) => fold.number(0),
        _ => None,
    }
}

fn same_operands(fold: &Fold<'_>) -> Option<Term> {
    let [lhs, rhs] = operands(fold.op)?;
    match fold.op.name().strip_prefix("arith.").filter(|_| lhs == rhs)? {
        "subi" | "xori" => fold.number(0),
        "andi" | "ori" | "maxsi" | "maxui" | "minsi" | "minui" => Some(lhs.into()),
        _ => None,
    }
}

/// Tries `rule` on the two values in both orders.
fn either_order<'m, T>([a, b]: [Value<'m>; 2], rule: impl Fn(Value<'m>, Value<'m>) -> Option<T>) -> Option<T> {
    rule(a, b).or_else(|| rule(b, a))
}

/// The one of two values that is not `known`.
fn other_than<'m>(known: Value<'m>, values: [Value<'m>; 2]) -> Option<Term> {
    either_order(values, |kept, dropped| (dropped == known).then(|| kept.into()))
}

/// `(a - b) + b`
fn add_back(fold: &Fold<'_>) -> Option<Term> {
    either_order(operands(fold.op)?, |difference, added| {
        let [a, b] = made_by(difference, "arith.subi")?;
        (b == added).then(|| a.into())
    })
}

/// `(a + b) - b`
fn subtract_back(fold: &Fold<'_>) -> Option<Term> {
    let [sum, subtracted] = operands(fold.op)?;
    other_than(subtracted, made_by(sum, "arith.addi")?)
}

/// `(a ^ b) ^ b`
fn xor_twice(fold: &Fold<'_>) -> Option<Term> {
    either_order(operands(fold.op)?, |inner, again| other_than(again, made_by(inner, "arith.xori")?))
}

/// `a & ~a` and `a | ~a`
fn with_own_negation(fold: &Fold<'_>) -> Option<Term> {
    either_order(operands(fold.op)?, |a, b| (negated(a)? == b).then_some(()))?;
    fold.number(if fold.op.name() == "arith.andi" { 0 } else { -1 })
}

/// `(a & b) & b`
fn and_twice(fold: &Fold<'_>) -> Option<Term> {
    either_order(operands(fold.op)?, |inner, again| {
        made_by::<2>(inner, "arith.andi")?.contains(&again).then(|| inner.into())
    })
}

/// `(a * b) / b`, where the product cannot wrap.
fn divide_back(fold: &Fold<'_>) -> Option<Term> {
    let [product, divisor] = operands(fold.op)?;
    let multiply = producer(product, "arith.muli")?;
    let flag = if fold.op.name() == "arith.divsi" { "nsw" } else { "nuw" };
    other_than(divisor, operands(multiply)?).filter(|_| multiply.has_flag("overflowFlags", flag))
}

/// A maximum or minimum with the largest or smallest value of the type.
fn against_extreme(fold: &Fold<'_>) -> Option<Term> {
    let name = fold.op.name();
    let reading = if name.ends_with("si") { Reading::Signed } else { Reading::Unsigned };
    let bound = fold.integer(1)?;
    let is_last =
        |step: i32| reading.of(&bound).checked_add(&step.into()).map(|next| reading.exact(&next, bound.ty()).is_none());
    let toward_winner = if name.starts_with("arith.max") { (1, -1) } else { (-1, 1) };
    if is_last(toward_winner.0)? {
        fold.forward(1)
    } else {
        fold.forward(0).filter(|_| is_last(toward_winner.1) == Some(true))
    }
}

fn extended(fold: &Fold<'_>) -> Option<Vec<Term>> {
    let (name, high_type) = (fold.op.name(), fold.op.result_types().nth(1)?);
    let is_sum = name == "arith.addui_extended";
    let low = match fold.int(1) {
        Some(0) => fold.forward(usize::from(!is_sum)),
        _ => fold.forward(0).filter(|_| name == "arith.mului_extended" && fold.is_one(1)),
    };
    if let Some(low) = low {
        return Some(vec![low, Term::number(0, high_type)?]);
    }
    let reading = if name == "arith.mulsi_extended" { Reading::Signed } else { Reading::Unsigned };
    let half = |ty, is_high: bool| {
        fold.elementwise_to(ty, |inputs, element| {
            let (lhs, rhs) = pair(inputs)?;
            let (a, b) = (reading.of(lhs), reading.of(rhs));
            let whole = if is_sum { a.checked_add(&b) } else { a.checked_mul(&b) }?;
            let value = if is_high { whole.div_floor(&power_of_two(lhs.width())) } else { whole };
            Some(Integer::new(value, element.clone()).ok()?.into())
        })
    };
    Some(vec![half(fold.ty()?, false)?, half(high_type, true)?])
}

fn high_half_unused(op: Op<'_>) -> Option<Rewrite> {
    let high = op.results().nth(1).filter(|high| high.is_unused())?;
    let name = if op.name() == "arith.addui_extended" { "arith.addi" } else { "arith.muli" };
    replace_all([Term::op(name, result_type(op)?, operands::<2>(op)?.map(Term::from)), Term::Poison(high.ty().clone())])
}

/// The high half of `a * 1` is the sign of `a`.
fn signed_times_one(op: Op<'_>) -> Option<Rewrite> {
    let [a, one] = operands(op)?;
    let ty =
        Some(a.ty()).filter(|ty| is_static(ty) && !ty.element_or_self().is_index() && constant_int(one) == Some(1))?;
    let is_negative =
        Term::op("arith.cmpi", &ty.with_element(shakedown_ir::Type::i1()).ok()?, [a.into(), Term::number(0, ty)?]);
    replace_all([a.into(), Term::op("arith.extsi", ty, [is_negative.attr("predicate", Predicate::Slt.attribute())])])
}

/// `ext(a) & ext(b)` is `ext(a & b)`.
fn bitwise_before_extension(op: Op<'_>) -> Option<Rewrite> {
    let [lhs, rhs] = operands(op)?;
    let extension = lhs.defining_op().filter(|ext| matches!(ext.name(), "arith.extsi" | "arith.extui"))?;
    let (a, b) = (source(extension)?, source(producer(rhs, extension.name())?)?);
    let narrow = (a.ty() == b.ty()).then(|| Term::op(op.name(), a.ty(), [a.into(), b.into()]))?;
    replace(Term::op(extension.name(), result_type(op)?, [narrow]))
}
