//! Scalars, and what the evaluation hook of an elementwise op sees.

use super::Stop;
use crate::{AttrKind, Attribute, Float, FloatKind, Op, Type};

/// A number at run time.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Scalar {
    /// The two's complement reading of an integer of at most 64 bits: `true` is -1.
    Int(i64),
    /// A float of any supported type, held exactly.
    Float(f64),
    /// The result of a `math` function, whose last digits are the implementation's to choose.
    Near(f64),
    /// Some value that the program does not fix, such as a fast-math result or the bits of a NaN.
    Unknown,
    /// Poison, and memory that was never written.
    Poison,
}

/// Why an element has no plain value.
pub(crate) enum Special {
    Poison,
    Unknown,
    Stop(Stop),
}

impl From<Stop> for Special {
    fn from(stop: Stop) -> Self {
        Self::Stop(stop)
    }
}

impl From<crate::Error> for Special {
    fn from(error: crate::Error) -> Self {
        Self::Stop(error.into())
    }
}

pub(crate) type Evaluated<T = Scalar> = Result<T, Special>;
pub(crate) type EvalFn = fn(&Lane<'_>) -> Evaluated;

pub(super) fn settle(evaluated: Evaluated) -> Result<Scalar, Stop> {
    match evaluated {
        Ok(scalar) => Ok(scalar),
        Err(Special::Poison) => Ok(Scalar::Poison),
        Err(Special::Unknown) => Ok(Scalar::Unknown),
        Err(Special::Stop(stop)) => Err(stop),
    }
}

pub(super) fn int_width(ty: &Type) -> Result<u32, Stop> {
    ty.integer_width().filter(|width| (1..=64).contains(width)).ok_or_else(|| Stop::unsupported_type(ty))
}

pub(super) fn float_kind(ty: &Type) -> Result<FloatKind, Stop> {
    let supported =
        |kind: &FloatKind| matches!(kind, FloatKind::F16 | FloatKind::BF16 | FloatKind::F32 | FloatKind::F64);
    ty.as_float().filter(supported).ok_or_else(|| Stop::unsupported_type(ty))
}

pub(super) fn wrap(value: i128, width: u32) -> i64 {
    let spare = 64u32.saturating_sub(width);
    (value as i64).wrapping_shl(spare).wrapping_shr(spare)
}

pub(super) fn unsigned(value: i64, width: u32) -> i128 {
    let spare = 64u32.saturating_sub(width);
    (value as u64).wrapping_shl(spare).wrapping_shr(spare).into()
}

pub(super) fn round(value: f64, kind: FloatKind) -> f64 {
    match kind {
        FloatKind::F64 => value,
        FloatKind::F32 => f64::from(value as f32),
        _ => Float::from_f64(kind, value).to_f64(),
    }
}

/// The relative error of an approximate result: it agrees in half its digits.
pub(super) fn tolerance(kind: FloatKind) -> f64 {
    0.5f64.powf(f64::from(kind.precision()) / 2.0)
}

/// The bits of a value, if they are fixed. Arithmetic does not say which NaN it gives.
pub(crate) fn to_bits(value: Scalar, ty: &Type) -> Result<Option<u128>, Stop> {
    Ok(match value {
        Scalar::Int(value) => Some(unsigned(value, int_width(ty)?) as u128),
        Scalar::Float(value) if !value.is_nan() => Some(Float::from_f64(float_kind(ty)?, value).bits()),
        _ => None,
    })
}

pub(crate) fn from_bits(bits: u128, ty: &Type) -> Result<Scalar, Stop> {
    Ok(match ty.is_float() {
        true => Scalar::Float(Float::from_bits(float_kind(ty)?, bits)?.to_f64()),
        false => Scalar::Int(wrap(bits as i128, int_width(ty)?)),
    })
}

pub(super) fn is_same_float(a: f64, b: f64) -> bool {
    a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
}

impl Scalar {
    /// What is known of a value that is either of two.
    pub(super) fn if_same(self, other: Self) -> Self {
        let same = match (self, other) {
            (Self::Float(a), Self::Float(b)) | (Self::Near(a), Self::Near(b)) => is_same_float(a, b),
            (a, b) => a == b,
        };
        if same { self } else { Self::Unknown }
    }

    pub(crate) fn of(attribute: &Attribute) -> Result<Self, Stop> {
        match attribute.kind() {
            AttrKind::Integer(integer) => {
                int_width(integer.ty())?;
                i64::try_from(integer.signed()).map(Self::Int).map_err(|_| Stop::unsupported_type(integer.ty()))
            }
            AttrKind::Float(float) => float_kind(&float.ty()).map(|_| Self::Float(float.to_f64())),
            _ => Err(Stop::Unsupported(crate::Error::new(format!("cannot evaluate the constant {attribute}")))),
        }
    }
}

/// One element of each operand, and the element of one result that is wanted.
pub(crate) struct Lane<'a> {
    pub(crate) op: Op<'a>,
    /// Each with its type.
    pub(super) operands: &'a [(Scalar, &'a Type)],
    /// The position of the wanted result.
    pub(crate) result: usize,
    pub(crate) result_type: &'a Type,
}

impl Lane<'_> {
    pub(crate) fn raw(&self, index: usize) -> Evaluated<(Scalar, &Type)> {
        self.operands.get(index).copied().ok_or_else(|| self.op.error("lacks an operand").into())
    }

    pub(crate) fn special(&self) -> Special {
        let poisoned = self.operands.iter().any(|(scalar, _)| *scalar == Scalar::Poison);
        if poisoned { Special::Poison } else { Special::Unknown }
    }

    pub(crate) fn width(&self, index: usize) -> Evaluated<u32> {
        Ok(int_width(self.raw(index)?.1)?)
    }

    /// An integer operand, read as signed.
    pub(crate) fn s(&self, index: usize) -> Evaluated<i128> {
        if let Scalar::Int(value) = self.raw(index)?.0 { Ok(value.into()) } else { Err(self.special()) }
    }

    /// An integer operand, read as unsigned.
    pub(crate) fn u(&self, index: usize) -> Evaluated<i128> {
        Ok(unsigned(self.s(index)? as i64, self.width(index)?))
    }

    /// A float operand. What follows from an approximate one is unknown, since errors can grow without bound.
    pub(crate) fn f(&self, index: usize) -> Evaluated<f64> {
        match self.raw(index)?.0 {
            Scalar::Float(value) if !self.is_fast_math() => Ok(value),
            _ => Err(self.special()),
        }
    }

    fn is_fast_math(&self) -> bool {
        self.op.attr("fastmath").is_some() && !self.op.has_flag("fastmath", "none")
    }

    pub(crate) fn undefined<T>(&self, why: &str) -> Evaluated<T> {
        Err(Stop::Undefined(self.op.error(why)).into())
    }

    /// The result, wrapped to its width.
    pub(crate) fn int(&self, value: i128) -> Evaluated {
        Ok(Scalar::Int(wrap(value, int_width(self.result_type)?)))
    }

    pub(crate) fn bool(&self, value: bool) -> Evaluated {
        self.int(value.into())
    }

    /// The result, rounded to its format.
    pub(crate) fn float(&self, value: f64) -> Evaluated {
        Ok(Scalar::Float(round(value, float_kind(self.result_type)?)))
    }

    /// A NaN has no digits to be in doubt.
    pub(crate) fn near(&self, value: f64) -> Evaluated {
        if value.is_nan() {
            return self.float(value);
        }
        Ok(Scalar::Near(round(value, float_kind(self.result_type)?)))
    }

    /// Whether the result's width holds `value`, read as signed or as unsigned.
    pub(crate) fn fits(&self, value: i128, signed: bool) -> Evaluated<bool> {
        let width = int_width(self.result_type)?;
        let wrapped = wrap(value, width);
        Ok(value == if signed { wrapped.into() } else { unsigned(wrapped, width) })
    }
}
