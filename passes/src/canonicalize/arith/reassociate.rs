//! Chains of integer additions, subtractions and multiplications in which two constants can be joined.

use num_bigint::BigInt;
use shakedown_ir::{Attribute, Integer, Op, Value};

use crate::canonicalize::integers::Reading;
use crate::canonicalize::matching::{made_by, operands};
use crate::rewrite::{Constant, Rewrite, Rule, RuleTable, Term, constant_int, replace};

pub(super) const RULES: RuleTable = &[
    ("arith.addi arith.subi", Rule::Pattern(join_offsets)),
    ("arith.muli", Rule::Pattern(join_factors)),
    ("arith.addi", Rule::Pattern(add_negated)),
    ("arith.subi", Rule::Pattern(subtract_minuend)),
];

fn scalar_constant(value: Value<'_>) -> Option<Integer> {
    Constant::of(value)?.attribute()?.as_integer().cloned()
}

/// `variable + constant`, either of which may be negated.
struct Offset<'m> {
    variable: Value<'m>,
    constant: Integer,
    negates_variable: bool,
    negates_constant: bool,
}

impl<'m> Offset<'m> {
    fn of(op: Op<'m>) -> Option<Self> {
        let subtracts = op.name() == "arith.subi";
        let [lhs, rhs] = operands(op).filter(|_| subtracts || op.name() == "arith.addi")?;
        if let Some(constant) = scalar_constant(rhs) {
            return Some(Self { variable: lhs, constant, negates_variable: false, negates_constant: subtracts });
        }
        let constant = scalar_constant(lhs).filter(|_| subtracts)?;
        Some(Self { variable: rhs, constant, negates_variable: true, negates_constant: false })
    }

    fn constant(&self, reading: Reading) -> Option<BigInt> {
        negate_if(self.negates_constant, reading.of(&self.constant))
    }
}

fn negate_if(negate: bool, value: BigInt) -> Option<BigInt> {
    if negate { BigInt::ZERO.checked_sub(&value) } else { Some(value) }
}

/// `(x + a) - b` and its kin.
fn join_offsets(op: Op<'_>) -> Option<Rewrite> {
    let outer = Offset::of(op)?;
    let inner_op = outer.variable.defining_op()?;
    let inner = Offset::of(inner_op)?;
    let negates_variable = outer.negates_variable != inner.negates_variable;
    let subtracts_both = outer.negates_constant && inner.negates_constant;
    let joined = |reading| {
        let sum =
            negate_if(outer.negates_variable, inner.constant(reading)?)?.checked_add(&outer.constant(reading)?)?;
        negate_if(subtracts_both, sum)
    };
    let (x, ty) = (Term::from(inner.variable), inner.variable.ty());
    let constant = Term::from(Integer::new(joined(Reading::Signed)?, ty.clone()).ok()?);
    let term = match (negates_variable, subtracts_both) {
        (true, _) => Term::op("arith.subi", ty, [constant, x]),
        (_, true) => Term::op("arith.subi", ty, [x, constant]),
        _ => Term::op("arith.addi", ty, [x, constant]),
    };
    replace(
        term.attr("overflowFlags", surviving_flags([op, inner_op], |reading| reading.exact(&joined(reading)?, ty))?),
    )
}

/// `(x * a) * b`
fn join_factors(op: Op<'_>) -> Option<Rewrite> {
    let [product, b] = operands(op)?;
    let [x, a] = made_by(product, "arith.muli")?;
    let (a, b, ty) = (scalar_constant(a)?, scalar_constant(b)?, x.ty());
    let joined = |reading: Reading| reading.of(&a).checked_mul(&reading.of(&b));
    let constant = Integer::new(joined(Reading::Signed)?, ty.clone()).ok()?;
    let flags = surviving_flags([op, product.defining_op()?], |reading| reading.exact(&joined(reading)?, ty))?;
    replace(Term::op("arith.muli", ty, [x.into(), constant.into()]).attr("overflowFlags", flags))
}

/// A promise not to wrap survives if both ops made it and the joined constant did not wrap either.
fn surviving_flags(ops: [Op<'_>; 2], exact_constant: impl Fn(Reading) -> Option<Integer>) -> Option<Attribute> {
    let survives =
        |flag, reading| ops.iter().all(|op| op.has_flag("overflowFlags", flag)) && exact_constant(reading).is_some();
    let flags = match (survives("nsw", Reading::Signed), survives("nuw", Reading::Unsigned)) {
        (true, true) => "nsw, nuw",
        (true, false) => "nsw",
        (false, true) => "nuw",
        (false, false) => "none",
    };
    format!("#arith.overflow<{flags}>").parse().ok()
}

/// `a + b * -1`
fn add_negated(op: Op<'_>) -> Option<Rewrite> {
    let [lhs, rhs] = operands(op)?;
    [(lhs, rhs), (rhs, lhs)].into_iter().find_map(|(a, product)| {
        let [b, factor] = made_by(product, "arith.muli")?;
        replace((constant_int(factor)? == -1).then(|| Term::op("arith.subi", a.ty(), [a.into(), b.into()]))?)
    })
}

/// `(a - b) - a`
fn subtract_minuend(op: Op<'_>) -> Option<Rewrite> {
    let [difference, again] = operands(op)?;
    let [_, b] = made_by(difference, "arith.subi").filter(|[a, _]| *a == again)?;
    let flags =
        surviving_flags([op, difference.defining_op()?], |_| Integer::new(0, b.ty().element_or_self().clone()).ok())?;
    replace(Term::op("arith.subi", b.ty(), [Term::number(0, b.ty())?, b.into()]).attr("overflowFlags", flags))
}
