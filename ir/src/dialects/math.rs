use super::arith::{FASTMATH, FLOAT_LIKE, INT_LIKE, elementwise, float_binary, float_unary, uniform};
use super::prelude::*;
use crate::interpret::{Evaluated, Lane, Scalar, Special, Stop};
use crate::{Float, FloatKind};

pub(super) fn ops() -> Vec<OpDef> {
    exact_ops().into_iter().chain(approximate_ops()).chain(integer_ops()).collect()
}

fn exact_ops() -> Vec<OpDef> {
    vec![
        float_unary("math.absf").evaluate(|l| l.float(l.f(0)?.abs())),
        float_unary("math.ceil").evaluate(|l| l.float(l.f(0)?.ceil())),
        float_unary("math.floor").evaluate(|l| l.float(l.f(0)?.floor())),
        float_unary("math.round").evaluate(|l| l.float(l.f(0)?.round())),
        float_unary("math.roundeven").evaluate(|l| l.float(l.f(0)?.round_ties_even())),
        float_unary("math.trunc").evaluate(|l| l.float(l.f(0)?.trunc())),
        float_unary("math.sqrt").evaluate(|l| l.float(l.f(0)?.sqrt())),
        float_binary("math.copysign").evaluate(copy_sign),
        ternary("math.fma", ["a", "b", "c"])
            .format("$a `,` $b `,` $c (`fastmath` $fastmath^)? attr-dict `:` type($result)")
            .evaluate(fused_multiply_add),
        ternary("math.clampf", ["value", "min", "max"])
            .format("$value `to` ` ` `[` $min `,` $max `]` (`fastmath` $fastmath^)? attr-dict `:` type($result)")
            .evaluate(clamp),
        classification("math.isfinite").evaluate(|l| l.bool(l.f(0)?.is_finite())),
        classification("math.isinf").evaluate(|l| l.bool(l.f(0)?.is_infinite())),
        classification("math.isnan").evaluate(|l| l.bool(l.f(0)?.is_nan())),
        classification("math.isnormal").evaluate(is_normal),
    ]
}

fn approximate_ops() -> Vec<OpDef> {
    vec![
        float_unary("math.acos").evaluate(|l| l.near(l.f(0)?.acos())),
        float_unary("math.acosh").evaluate(|l| l.near(libm::acosh(l.f(0)?))),
        float_unary("math.asin").evaluate(|l| l.near(l.f(0)?.asin())),
        float_unary("math.asinh").evaluate(|l| l.near(libm::asinh(l.f(0)?))),
        float_unary("math.atan").evaluate(|l| l.near(l.f(0)?.atan())),
        float_unary("math.atanh").evaluate(|l| l.near(libm::atanh(l.f(0)?))),
        float_unary("math.cbrt").evaluate(|l| l.near(l.f(0)?.cbrt())),
        float_unary("math.cos").evaluate(|l| l.near(l.f(0)?.cos())),
        float_unary("math.cosh").evaluate(|l| l.near(l.f(0)?.cosh())),
        float_unary("math.erf").evaluate(|l| l.near(libm::erf(l.f(0)?))),
        float_unary("math.erfc").evaluate(|l| l.near(libm::erfc(l.f(0)?))),
        float_unary("math.exp").evaluate(|l| l.near(l.f(0)?.exp())),
        float_unary("math.exp2").evaluate(|l| l.near(l.f(0)?.exp2())),
        float_unary("math.expm1").evaluate(|l| l.near(l.f(0)?.exp_m1())),
        float_unary("math.log").evaluate(|l| l.near(l.f(0)?.ln())),
        float_unary("math.log10").evaluate(|l| l.near(l.f(0)?.log10())),
        float_unary("math.log1p").evaluate(|l| l.near(l.f(0)?.ln_1p())),
        float_unary("math.log2").evaluate(|l| l.near(l.f(0)?.log2())),
        float_unary("math.rsqrt").evaluate(|l| l.near(l.f(0)?.sqrt().recip())),
        float_unary("math.sin").evaluate(|l| l.near(l.f(0)?.sin())),
        float_unary("math.sinh").evaluate(|l| l.near(l.f(0)?.sinh())),
        float_unary("math.tan").evaluate(|l| l.near(l.f(0)?.tan())),
        float_unary("math.tanh").evaluate(|l| l.near(l.f(0)?.tanh())),
        float_binary("math.atan2").evaluate(|l| l.near(l.f(0)?.atan2(l.f(1)?))),
        float_binary("math.powf").evaluate(|l| l.near(l.f(0)?.powf(l.f(1)?))),
        of_one_float("math.sincos")
            .result("sin", SameAs("operand"))
            .result("cos", SameAs("operand"))
            .format("$operand (`fastmath` $fastmath^)? attr-dict `:` type($operand)")
            .evaluate(|l| l.near(if l.result == 0 { l.f(0)?.sin() } else { l.f(0)?.cos() })),
        uniform("math.fpowi", &["lhs"], FLOAT_LIKE)
            .operand("rhs", ShapedLike("lhs", Elements::SIGNLESS_OR_INDEX))
            .default_case("fastmath", FASTMATH)
            .format("$lhs `,` $rhs (`fastmath` $fastmath^)? attr-dict `:` type($result) `,` type($rhs)")
            .evaluate(float_power),
    ]
}

fn integer_ops() -> Vec<OpDef> {
    let unary = |name| uniform(name, &["operand"], INT_LIKE).format("$operand attr-dict `:` type($result)");
    vec![
        unary("math.absi").evaluate(|l| l.int(l.s(0)?.wrapping_abs())),
        unary("math.ctpop").evaluate(|l| l.int(l.u(0)?.count_ones().into())),
        unary("math.cttz").evaluate(|l| l.int(l.u(0)?.trailing_zeros().min(l.width(0)?).into())),
        unary("math.ctlz").evaluate(super::integer_semantics::leading_zeros),
        uniform("math.ipowi", &["lhs", "rhs"], INT_LIKE)
            .format("$lhs `,` $rhs attr-dict `:` type($result)")
            .speculatable_if(|_| false)
            .evaluate(integer_power),
    ]
}

fn ternary(name: &'static str, operands: [&'static str; 3]) -> OpDef {
    uniform(name, &operands, FLOAT_LIKE).default_case("fastmath", FASTMATH)
}

fn of_one_float(name: &'static str) -> OpDef {
    elementwise(name).operand("operand", FLOAT_LIKE).default_case("fastmath", FASTMATH)
}

fn classification(name: &'static str) -> OpDef {
    of_one_float(name)
        .result("result", ShapedLike("operand", Elements::I1))
        .format("$operand attr-dict `:` type($operand)")
}

fn copy_sign(lane: &Lane<'_>) -> Evaluated {
    let sign = lane.f(1)?;
    if sign.is_nan() { Err(Special::Unknown) } else { lane.float(lane.f(0)?.copysign(sign)) }
}

pub(super) fn fused_multiply_add(lane: &Lane<'_>) -> Evaluated {
    let (a, b, c) = (lane.f(0)?, lane.f(1)?, lane.f(2)?);
    match lane.result_type.as_float() {
        Some(FloatKind::F64) => lane.float(a.mul_add(b, c)),
        Some(FloatKind::F32) => lane.float((a as f32).mul_add(b as f32, c as f32).into()),
        _ => lane.near(a.mul_add(b, c)),
    }
}

fn clamp(lane: &Lane<'_>) -> Evaluated {
    let (value, low, high) = (lane.f(0)?, lane.f(1)?, lane.f(2)?);
    if low > high {
        return Err(Special::Poison);
    }
    // The op's definition leaves NaNs and the sign of zero open.
    let clamped = value.min(high).max(low);
    if [value, low, high].into_iter().any(f64::is_nan) || clamped == 0.0 {
        Err(Special::Unknown)
    } else {
        lane.float(clamped)
    }
}

fn is_normal(lane: &Lane<'_>) -> Evaluated {
    let Some(kind) = lane.raw(0)?.1.as_float() else { return Err(Special::Unknown) };
    let smallest = Float::from_bits(kind, 1u128.wrapping_shl(kind.precision().saturating_sub(1)))?.to_f64();
    lane.bool(lane.f(0)?.is_finite() && lane.f(0)?.abs() >= smallest)
}

/// Repeated multiplication loses a digit or so each time, so only small powers are pinned down.
fn float_power(lane: &Lane<'_>) -> Evaluated {
    let (base, exponent) = (lane.f(0)?, lane.s(1)?);
    let power = base.powf(exponent as f64);
    let moderate = (1e-4..1e4).contains(&power.abs());
    if (-8..=8).contains(&exponent) && moderate { lane.near(power) } else { Err(Special::Unknown) }
}

fn integer_power(lane: &Lane<'_>) -> Evaluated {
    // A base in doubt may be zero.
    if !matches!(lane.raw(0)?.0, Scalar::Int(_)) && lane.s(1)? < 0 {
        return Err(Stop::unknown(lane.op).into());
    }
    let (mut base, mut exponent, mut power) = (lane.s(0)?, lane.s(1)?, 1i128);
    if exponent < 0 {
        return match base {
            0 => lane.undefined("raises zero to a negative power"),
            1 | -1 => lane.int(if exponent & 1 == 0 { 1 } else { base }),
            _ => lane.int(0),
        };
    }
    while exponent > 0 {
        power = if exponent & 1 == 0 { power } else { power.wrapping_mul(base) };
        (base, exponent) = (base.wrapping_mul(base), exponent >> 1);
    }
    lane.int(power)
}
