//! Rules for `math`.

use num_bigint::BigInt;
use num_traits::{Float as HostFloat, Signed};
use shakedown_ir::{Attribute, Float, FloatKind, Integer};

use super::floats;
use super::integers::{fold_unary, pair, power_of_two};
use crate::rewrite::{Fold, Rule, RuleTable, Term};

const EXACT: &str = "math.absf math.copysign math.ceil math.floor math.trunc math.round math.roundeven";
const FROM_HOST: &str = "math.sin math.cos math.tan math.asin math.acos math.atan math.atan2 math.sinh math.cosh \
    math.tanh math.asinh math.acosh math.atanh math.exp math.exp2 math.expm1 math.log math.log2 math.log10 math.log1p \
    math.sqrt math.powf math.erf math.erfc";

pub(super) const RULES: RuleTable = &[
    (EXACT, Rule::Fold(|fold| fold.elementwise(|inputs, _| floats::exact(fold.op.name(), inputs)))),
    (FROM_HOST, Rule::Fold(|fold| fold.elementwise(|inputs, _| from_host(fold.op.name(), inputs)))),
    ("math.isnan math.isinf math.isfinite", Rule::Fold(classify)),
    ("math.absi", Rule::Fold(|fold| fold_unary(fold, |a| Some(a.signed().abs())))),
    ("math.ctpop", Rule::Fold(|fold| fold_unary(fold, |a| Some(a.unsigned().count_ones().into())))),
    ("math.ctlz", Rule::Fold(|fold| fold_unary(fold, leading_zeros))),
    ("math.cttz", Rule::Fold(|fold| fold_unary(fold, trailing_zeros))),
    ("math.ipowi", Rule::Fold(|fold| fold.elementwise(|inputs, _| integer_power(inputs)))),
];

/// As in MLIR, these are only as exact as a C library, and fold only for `f32` and `f64`.
fn from_host(name: &str, inputs: &[Attribute]) -> Option<Attribute> {
    let (first, last) = (inputs.first()?.as_float()?, inputs.last()?.as_float()?);
    let (a, b) = (first.to_f64(), last.to_f64());
    let value = match first.kind() {
        FloatKind::F32 => compute(name, a as f32, b as f32)?.into(),
        FloatKind::F64 => compute(name, a, b)?,
        _ => return None,
    };
    Some(Float::from_f64(first.kind(), value).into())
}

fn compute<F: HostFloat>(name: &str, a: F, b: F) -> Option<F> {
    Some(match name.strip_prefix("math.")? {
        "log" | "log2" | "log10" | "sqrt" if a.is_sign_negative() => return None,
        "log1p" if a < F::from(-1)? => return None,
        "atan2" if a.is_zero() && b.is_zero() => return None,
        "sin" => a.sin(),
        "cos" => a.cos(),
        "tan" => a.tan(),
        "asin" => a.asin(),
        "acos" => a.acos(),
        "atan" => a.atan(),
        "atan2" => a.atan2(b),
        "sinh" => a.sinh(),
        "cosh" => a.cosh(),
        "tanh" => a.tanh(),
        "asinh" => F::from(libm::asinh(a.to_f64()?))?,
        "acosh" => F::from(libm::acosh(a.to_f64()?))?,
        "atanh" => F::from(libm::atanh(a.to_f64()?))?,
        "erf" => F::from(libm::erf(a.to_f64()?))?,
        "erfc" => F::from(libm::erfc(a.to_f64()?))?,
        "exp" => a.exp(),
        "exp2" => a.exp2(),
        "expm1" => a.exp_m1(),
        "log" => a.ln(),
        "log2" => a.log2(),
        "log10" => a.log10(),
        "log1p" => a.ln_1p(),
        "sqrt" => a.sqrt(),
        "powf" => a.powf(b),
        _ => return None,
    })
}

fn classify(fold: &Fold<'_>) -> Option<Term> {
    let test = match fold.op.name() {
        "math.isnan" => f64::is_nan,
        "math.isinf" => f64::is_infinite,
        _ => f64::is_finite,
    };
    fold.elementwise(|inputs, _| Some(Attribute::bool(test(floats::to_f64(*inputs.first()?.as_float()?)?))))
}

fn leading_zeros(value: &Integer) -> Option<BigInt> {
    u64::from(value.width()).checked_sub(value.unsigned().bits()).map(BigInt::from)
}

fn trailing_zeros(value: &Integer) -> Option<BigInt> {
    Some(value.signed().trailing_zeros().unwrap_or(value.width().into()).into())
}

fn integer_power(inputs: &[Attribute]) -> Option<Attribute> {
    let (base, exponent) = pair(inputs).filter(|(base, _)| base.width() > 1)?;
    let value = match (exponent.signed().is_negative(), i8::try_from(base.signed())) {
        (true, Ok(0)) => return None,
        (true, Ok(1 | -1)) | (false, _) => base.signed().modpow(&exponent.signed().abs(), &power_of_two(base.width())),
        (true, _) => BigInt::ZERO,
    };
    Integer::new(value, base.ty().clone()).ok().map(Attribute::from)
}
