//! Floating-point arithmetic for folds, in software, so that every host gives the same bits.

use std::cmp::Ordering;

use num_bigint::BigInt;
use rustc_apfloat::{Float as Soft, Round, Status, ieee};
use shakedown_ir::{Attribute, Float, FloatKind};

/// Calls a generic function with the software type of a format; `None` for a format that has none.
macro_rules! in_format {
    ($kind:expr, $function:ident($($argument:expr),*)) => {
        match $kind {
            FloatKind::F16 => $function::<ieee::Half>($($argument),*),
            FloatKind::BF16 => $function::<ieee::BFloat>($($argument),*),
            FloatKind::F32 => $function::<ieee::Single>($($argument),*),
            FloatKind::F64 => $function::<ieee::Double>($($argument),*),
            FloatKind::F128 => $function::<ieee::Quad>($($argument),*),
            FloatKind::F8E5M2 => $function::<ieee::Float8E5M2>($($argument),*),
            _ => None,
        }
    };
}

/// The value of the op `name`, of `arith` or `math`, for the ops whose result IEEE 754 defines exactly.
pub(super) fn exact(name: &str, inputs: &[Attribute]) -> Option<Attribute> {
    fn compute<F: Soft>(name: &str, inputs: &[Attribute]) -> Option<u128> {
        let inputs = inputs.iter().map(|input| Some(F::from_bits(input.as_float()?.bits())));
        let nearest = Round::NearestTiesToEven;
        let value = match (name, inputs.collect::<Option<Vec<F>>>()?.as_slice()) {
            ("arith.negf", &[a]) => a.neg(),
            ("arith.addf", &[a, b]) => a.add_r(b, nearest).value,
            ("arith.subf", &[a, b]) => a.sub_r(b, nearest).value,
            ("arith.mulf", &[a, b]) => a.mul_r(b, nearest).value,
            ("arith.divf", &[a, b]) => a.div_r(b, nearest).value,
            ("arith.remf", &[a, b]) => a.c_fmod(b).value,
            ("arith.maximumf", &[a, b]) => a.maximum(b),
            ("arith.minimumf", &[a, b]) => a.minimum(b),
            ("arith.maxnumf" | "arith.minnumf", &[nan, other] | &[other, nan]) if nan.is_nan() => other,
            ("arith.maxnumf", &[a, b]) => a.maximum(b),
            ("arith.minnumf", &[a, b]) => a.minimum(b),
            ("math.absf", &[a]) => a.abs(),
            ("math.copysign", &[a, b]) => a.copy_sign(b),
            ("math.ceil", &[a]) => a.round_to_integral(Round::TowardPositive).value,
            ("math.floor", &[a]) => a.round_to_integral(Round::TowardNegative).value,
            ("math.trunc", &[a]) => a.round_to_integral(Round::TowardZero).value,
            ("math.round", &[a]) => a.round_to_integral(Round::NearestTiesToAway).value,
            ("math.roundeven", &[a]) => a.round_to_integral(nearest).value,
            _ => return None,
        };
        Some(value.to_bits())
    }
    let kind = inputs.first()?.as_float()?.kind();
    Float::from_bits(kind, in_format!(kind, compute(name, inputs))?).ok().map(Attribute::from)
}

/// Rounds to nearest.
pub(super) fn from_integer(value: &BigInt, kind: FloatKind) -> Option<Float> {
    fn convert<F: Soft>(value: i128) -> Option<u128> {
        Some(F::from_i128(value).value.to_bits())
    }
    let value = i128::try_from(value).ok()?;
    Float::from_bits(kind, in_format!(kind, convert(value))?).ok()
}

/// Rounds toward zero.
pub(super) fn to_integer(value: Float) -> Option<BigInt> {
    fn convert<F: Soft>(bits: u128) -> Option<BigInt> {
        let converted = F::from_bits(bits).to_i128_r(128, Round::TowardZero, &mut false);
        (!converted.status.contains(Status::INVALID_OP)).then(|| converted.value.into())
    }
    in_format!(value.kind(), convert(value.bits()))
}

/// The same number as an `f64`, if there is one.
pub(super) fn to_f64(value: Float) -> Option<f64> {
    Some(value.to_f64()).filter(|number| number.is_nan() || Float::from_f64(value.kind(), *number) == value)
}

/// The same number in another format, if there is one.
pub(super) fn convert_exactly(value: Float, kind: FloatKind) -> Option<Float> {
    let converted = Float::from_f64(kind, value.to_f64());
    (Float::from_f64(value.kind(), converted.to_f64()) == value).then_some(converted)
}

/// Whether the predicate of `arith.cmpf` with this number holds for operands so ordered.
pub(super) fn predicate_holds(predicate: i64, order: Option<Ordering>) -> bool {
    match order {
        Some(Ordering::Equal) => matches!(predicate, 1 | 3 | 5 | 7 | 8 | 10 | 12 | 15),
        Some(Ordering::Greater) => matches!(predicate, 2 | 3 | 6 | 7 | 9 | 10 | 13 | 15),
        Some(Ordering::Less) => matches!(predicate, 4 | 5 | 6 | 7 | 11 | 12 | 13 | 15),
        None => predicate >= 8,
    }
}
