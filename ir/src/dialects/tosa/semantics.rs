//! What the elementwise ops of TOSA compute, by its specification. Where a `REQUIRE` of it fails, as on overflow, the
//! result is unpredictable, which is unknown here.

use crate::Attribute;
use crate::dialects::arith::integer_to_float;
use crate::interpret::{EvalFn, Evaluated, Lane, Scalar, Special, Stop};

fn require(holds: bool) -> Evaluated<()> {
    if holds { Ok(()) } else { Err(Special::Unknown) }
}

fn is_float(lane: &Lane<'_>) -> Evaluated<bool> {
    Ok(lane.raw(0)?.1.is_float())
}

/// An operand that is read as a number, which a boolean is not.
fn number(lane: &Lane<'_>, index: usize) -> Evaluated<i128> {
    require(lane.width(index)? > 1).and_then(|()| lane.s(index))
}

fn unwrapped(lane: &Lane<'_>, value: i128) -> Evaluated {
    require(lane.fits(value, true)?).and_then(|()| lane.int(value))
}

fn saturated(lane: &Lane<'_>, value: i128) -> Evaluated {
    let spare = lane.result_type.integer_width().and_then(|width| 128u32.checked_sub(width)).ok_or(Special::Unknown)?;
    lane.int(value.clamp(i128::MIN.wrapping_shr(spare), i128::MAX.wrapping_shr(spare)))
}

fn either(lane: &Lane<'_>, float: EvalFn, integer: EvalFn) -> Evaluated {
    if is_float(lane)? { float(lane) } else { integer(lane) }
}

pub(super) fn add(lane: &Lane<'_>) -> Evaluated {
    either(lane, |l| l.float(l.f(0)? + l.f(1)?), |l| unwrapped(l, number(l, 0)?.wrapping_add(number(l, 1)?)))
}

pub(super) fn sub(lane: &Lane<'_>) -> Evaluated {
    either(lane, |l| l.float(l.f(0)? - l.f(1)?), |l| unwrapped(l, number(l, 0)?.wrapping_sub(number(l, 1)?)))
}

pub(super) fn abs(lane: &Lane<'_>) -> Evaluated {
    either(lane, |l| l.float(l.f(0)?.abs()), |l| unwrapped(l, number(l, 0)?.wrapping_abs()))
}

pub(super) fn mul(lane: &Lane<'_>) -> Evaluated {
    let shift = u32::try_from(lane.s(2)?).map_err(|_| Special::Unknown)?;
    if is_float(lane)? {
        require(shift == 0 && lane.raw(0)?.1 == lane.result_type)?;
        return lane.float(lane.f(0)? * lane.f(1)?);
    }
    let product = number(lane, 0)?.wrapping_mul(number(lane, 1)?);
    let Some(below) = shift.checked_sub(1) else { return lane.int(product) };
    require(shift < 64 && lane.width(0)? == 32)?;
    unwrapped(lane, product.wrapping_add(1i128.wrapping_shl(below)).wrapping_shr(shift))
}

pub(super) fn divide(lane: &Lane<'_>) -> Evaluated {
    // A lowering makes this a division that traps, so no operand may be in doubt.
    let (Scalar::Int(_), Scalar::Int(_)) = (lane.raw(0)?.0, lane.raw(1)?.0) else {
        return Err(Stop::unknown(lane.op).into());
    };
    match lane.s(0)?.checked_div(lane.s(1)?) {
        Some(quotient) if lane.fits(quotient, true)? => lane.int(quotient),
        _ => Err(Stop::Misused(lane.op.error("divides by zero, or overflows")).into()),
    }
}

pub(super) fn negate(lane: &Lane<'_>) -> Evaluated {
    require(lane.raw(0)?.1 == lane.result_type)?;
    if is_float(lane)? {
        return require(lane.f(1)? == 0.0 && lane.f(2)? == 0.0).and_then(|()| lane.float(-lane.f(0)?));
    }
    let (zero_in, zero_out, width) = (lane.s(1)?, lane.s(2)?, lane.width(0)?);
    require(width == 8 || (zero_in, zero_out) == (0, 0))?;
    let negated = zero_in.wrapping_sub(number(lane, 0)?).wrapping_add(zero_out);
    // Narrow types are negated in 32 bits, and clipped.
    if width < 32 { saturated(lane, negated) } else { unwrapped(lane, negated) }
}

fn shift_amount(lane: &Lane<'_>) -> Evaluated<u32> {
    let width = lane.width(0)?;
    u32::try_from(lane.s(1)?).ok().filter(|amount| *amount < width).ok_or(Special::Unknown)
}

pub(super) fn shift(lane: &Lane<'_>, shift: fn(i128, u32) -> i128) -> Evaluated {
    lane.int(shift(lane.u(0)?, shift_amount(lane)?))
}

pub(super) fn arithmetic_shift(lane: &Lane<'_>) -> Evaluated {
    let (value, amount, rounds) = (lane.s(0)?, shift_amount(lane)?, lane.op.attr_as("round", Attribute::as_bool)?);
    let carry = amount.checked_sub(1).filter(|_| rounds).map_or(0, |last| value.wrapping_shr(last) & 1);
    lane.int(value.wrapping_shr(amount).wrapping_add(carry))
}

/// The greater or the lesser of two floats. Of two zeros either may come out.
fn extreme(lane: &Lane<'_>, a: f64, b: f64, choose: fn(f64, f64) -> f64) -> Evaluated<f64> {
    let propagates = (a.is_nan() || b.is_nan()) && lane.op.keyword("nan_mode")? == "PROPAGATE";
    require(a != b || a.to_bits() == b.to_bits()).map(|()| if propagates { f64::NAN } else { choose(a, b) })
}

pub(super) fn maximum(lane: &Lane<'_>) -> Evaluated {
    either(lane, |l| l.float(extreme(l, l.f(0)?, l.f(1)?, f64::max)?), |l| l.int(number(l, 0)?.max(number(l, 1)?)))
}

pub(super) fn minimum(lane: &Lane<'_>) -> Evaluated {
    either(lane, |l| l.float(extreme(l, l.f(0)?, l.f(1)?, f64::min)?), |l| l.int(number(l, 0)?.min(number(l, 1)?)))
}

pub(super) fn clamp(lane: &Lane<'_>) -> Evaluated {
    let bound = |name| -> Evaluated {
        let value = lane.op.attr_as(name, Some)?;
        require(value.ty().as_ref() == Some(lane.result_type)).and_then(|()| Ok(Scalar::of(value)?))
    };
    match (bound("min_val")?, bound("max_val")?) {
        (Scalar::Int(low), Scalar::Int(high)) if low <= high => {
            lane.int(number(lane, 0)?.clamp(low.into(), high.into()))
        }
        (Scalar::Float(low), Scalar::Float(high)) if low <= high && low.total_cmp(&high).is_le() => {
            lane.float(extreme(lane, extreme(lane, lane.f(0)?, low, f64::max)?, high, f64::min)?)
        }
        _ => Err(Special::Unknown),
    }
}

pub(super) fn compare(lane: &Lane<'_>, test: fn(std::cmp::Ordering) -> bool) -> Evaluated {
    let order = match is_float(lane)? {
        true => lane.f(0)?.partial_cmp(&lane.f(1)?),
        false => Some(number(lane, 0)?.cmp(&number(lane, 1)?)),
    };
    lane.bool(order.is_some_and(test))
}

pub(super) fn power(lane: &Lane<'_>) -> Evaluated {
    let (base, exponent) = (lane.f(0)?, lane.f(1)?);
    require(base.is_finite() && exponent.is_finite() && (base > 0.0 || (base == 0.0 && exponent > 0.0)))?;
    lane.near(base.powf(exponent))
}

pub(super) fn cast(lane: &Lane<'_>) -> Evaluated {
    let to = lane.result_type;
    if is_float(lane)? {
        let value = lane.f(0)?;
        return match to.is_float() {
            true => lane.float(value),
            false if to.is_bool() => lane.bool(value != 0.0),
            false => require(!value.is_nan()).and_then(|()| saturated(lane, value.round_ties_even() as i128)),
        };
    }
    let value = if lane.width(0)? == 1 { lane.u(0)? } else { lane.s(0)? };
    match to.is_float() {
        true => integer_to_float(lane, value),
        false if to.is_bool() => lane.bool(value != 0),
        false => lane.int(value),
    }
}
