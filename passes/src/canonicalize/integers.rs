//! Integer arithmetic for folds. It is kept apart from the interpreter's, so that each checks the other.

use num_bigint::BigInt;
use num_integer::Integer as _;
use num_traits::Zero;
use shakedown_ir::{Attribute, Integer, Type};

use crate::rewrite::{Fold, Term};

/// How the bits of an integer are read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reading {
    Signed,
    Unsigned,
}

impl Reading {
    pub fn of(self, integer: &Integer) -> BigInt {
        match self {
            Self::Signed => integer.signed().clone(),
            Self::Unsigned => integer.unsigned().into(),
        }
    }

    /// `value` in type `ty`, if it fits.
    pub fn exact(self, value: &BigInt, ty: &Type) -> Option<Integer> {
        Integer::new(value.clone(), ty.clone()).ok().filter(|integer| self.of(integer) == *value)
    }
}

pub(super) fn power_of_two(exponent: u32) -> BigInt {
    BigInt::from(2).pow(exponent)
}

/// The value of the binary op `name`, of `arith` or `index`, where it is defined.
pub(super) fn binary(name: &str, lhs: &Integer, rhs: &Integer) -> Option<Integer> {
    use Reading::{Signed, Unsigned};
    let read = |reading: Reading| (reading.of(lhs), reading.of(rhs));
    let (a, b) = (lhs.signed(), rhs.signed());
    let divide = |reading: Reading, quotient: fn(&BigInt, &BigInt) -> BigInt| {
        let (a, b) = read(reading);
        reading.exact(&quotient(&a, Some(&b).filter(|b| !b.is_zero())?), lhs.ty())
    };
    let shift = || u32::try_from(rhs.unsigned()).ok().filter(|bits| *bits < lhs.width()).map(power_of_two);
    let value = match name.split_once('.')?.1 {
        "addi" | "add" => a.checked_add(b)?,
        "subi" | "sub" => a.checked_sub(b)?,
        "muli" | "mul" => a.checked_mul(b)?,
        "andi" | "and" => a & b,
        "ori" | "or" => a | b,
        "xori" | "xor" => a ^ b,
        "maxsi" | "maxs" => a.max(b).clone(),
        "minsi" | "mins" => a.min(b).clone(),
        "maxui" | "maxu" => lhs.unsigned().max(rhs.unsigned()).into(),
        "minui" | "minu" => lhs.unsigned().min(rhs.unsigned()).into(),
        "shli" | "shl" => a.checked_mul(&shift()?)?,
        "shrsi" | "shrs" => a.div_floor(&shift()?),
        "shrui" | "shru" => Unsigned.of(lhs).div_floor(&shift()?),
        "divsi" | "divs" => return divide(Signed, |a, b| a.div_rem(b).0),
        "remsi" | "rems" => return divide(Signed, |a, b| a.div_rem(b).1),
        "ceildivsi" | "ceildivs" => return divide(Signed, BigInt::div_ceil),
        "floordivsi" | "floordivs" => return divide(Signed, BigInt::div_floor),
        "divui" | "divu" => return divide(Unsigned, BigInt::div_floor),
        "remui" | "remu" => return divide(Unsigned, BigInt::mod_floor),
        "ceildivui" | "ceildivu" => return divide(Unsigned, BigInt::div_ceil),
        _ => return None,
    };
    Integer::new(value, lhs.ty().clone()).ok()
}

/// A predicate of `arith.cmpi` and `index.cmp`, in the order of their numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Predicate {
    Eq,
    Ne,
    Slt,
    Sle,
    Sgt,
    Sge,
    Ult,
    Ule,
    Ugt,
    Uge,
}

impl Predicate {
    /// Each predicate with its name, its negation, and what it becomes when the operands change places.
    const TABLE: [(Self, &str, Self, Self); 10] = [
        (Self::Eq, "eq", Self::Ne, Self::Eq),
        (Self::Ne, "ne", Self::Eq, Self::Ne),
        (Self::Slt, "slt", Self::Sge, Self::Sgt),
        (Self::Sle, "sle", Self::Sgt, Self::Sge),
        (Self::Sgt, "sgt", Self::Sle, Self::Slt),
        (Self::Sge, "sge", Self::Slt, Self::Sle),
        (Self::Ult, "ult", Self::Uge, Self::Ugt),
        (Self::Ule, "ule", Self::Ugt, Self::Uge),
        (Self::Ugt, "ugt", Self::Ule, Self::Ult),
        (Self::Uge, "uge", Self::Ult, Self::Ule),
    ];

    pub fn of(op: shakedown_ir::Op<'_>) -> Option<Self> {
        let keyword = op.keyword(if op.name() == "index.cmp" { "pred" } else { "predicate" }).ok()?;
        Self::TABLE.iter().find(|row| row.1 == keyword).map(|row| row.0)
    }

    pub fn attribute(self) -> Attribute {
        Attribute::i64(self as i64)
    }

    pub fn negated(self) -> Option<Self> {
        Self::TABLE.get(self as usize).map(|row| row.2)
    }

    pub fn swapped(self) -> Option<Self> {
        Self::TABLE.get(self as usize).map(|row| row.3)
    }

    pub fn reading(self) -> Reading {
        if matches!(self, Self::Ult | Self::Ule | Self::Ugt | Self::Uge) { Reading::Unsigned } else { Reading::Signed }
    }

    pub fn holds_for(self, order: std::cmp::Ordering) -> bool {
        match self {
            Self::Eq => order.is_eq(),
            Self::Ne => order.is_ne(),
            Self::Slt | Self::Ult => order.is_lt(),
            Self::Sle | Self::Ule => order.is_le(),
            Self::Sgt | Self::Ugt => order.is_gt(),
            Self::Sge | Self::Uge => order.is_ge(),
        }
    }

    pub fn holds(self, lhs: &Integer, rhs: &Integer) -> bool {
        self.holds_for(self.reading().of(lhs).cmp(&self.reading().of(rhs)))
    }
}

/// Folds an elementwise op on one integer. The value wraps to the result's type.
pub(super) fn fold_unary(fold: &Fold<'_>, compute: impl Fn(&Integer) -> Option<BigInt>) -> Option<Term> {
    fold.elementwise(|inputs, ty| Some(Integer::new(compute(inputs.first()?.as_integer()?)?, ty.clone()).ok()?.into()))
}

pub(super) fn pair(inputs: &[Attribute]) -> Option<(&Integer, &Integer)> {
    let [lhs, rhs] = inputs else { return None };
    lhs.as_integer().zip(rhs.as_integer())
}
