//! What the integer ops of `arith` and `index` compute. The passes' folders are written apart from these on purpose.

use crate::interpret::{Evaluated, Lane, Scalar, Special};
use crate::{Attribute, Op};

pub(super) const PREDICATES: &[&str] = &["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];

/// The wrapped result, or poison if it breaks a promise of `overflowFlags`. `None` stands for a huge value.
pub(super) fn flagged(lane: &Lane<'_>, signed: i128, unsigned: Option<i128>) -> Evaluated {
    let breaks = |flag, value: Option<i128>, signed| -> Evaluated<bool> {
        Ok(lane.op.has_flag("overflowFlags", flag) && !value.map_or(Ok(false), |value| lane.fits(value, signed))?)
    };
    if breaks("nsw", Some(signed), true)? || breaks("nuw", unsigned, false)? {
        return Err(Special::Poison);
    }
    lane.int(signed)
}

fn arithmetic(lane: &Lane<'_>, wrapping: fn(i128, i128) -> i128, checked: fn(i128, i128) -> Option<i128>) -> Evaluated {
    flagged(lane, wrapping(lane.s(0)?, lane.s(1)?), checked(lane.u(0)?, lane.u(1)?))
}

pub(super) fn add(lane: &Lane<'_>) -> Evaluated {
    arithmetic(lane, i128::wrapping_add, i128::checked_add)
}

pub(super) fn sub(lane: &Lane<'_>) -> Evaluated {
    arithmetic(lane, i128::wrapping_sub, i128::checked_sub)
}

pub(super) fn mul(lane: &Lane<'_>) -> Evaluated {
    arithmetic(lane, i128::wrapping_mul, i128::checked_mul)
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Division {
    Truncating,
    Ceiling,
    Floor,
    Remainder,
}

pub(super) fn divide(lane: &Lane<'_>, signed: bool, kind: Division) -> Evaluated {
    let read = |index| if signed { lane.s(index) } else { lane.u(index) };
    let divisor = match lane.raw(1)?.0 {
        Scalar::Poison => return lane.undefined("divides by poison"),
        Scalar::Int(_) => read(1)?,
        _ => return Err(crate::interpret::Stop::unknown(lane.op).into()),
    };
    if divisor == 0 {
        return lane.undefined("divides by zero");
    }
    if divisor == -1 && !matches!(lane.raw(0)?.0, Scalar::Int(_)) {
        return Err(crate::interpret::Stop::unknown(lane.op).into());
    }
    let dividend = read(0)?;
    let results = dividend.checked_div(divisor).zip(dividend.checked_rem(divisor));
    let Some((quotient, remainder)) = results.filter(|(quotient, _)| matches!(lane.fits(*quotient, signed), Ok(true)))
    else {
        return lane.undefined("overflows");
    };
    let exact_is_above = (remainder > 0) == (divisor > 0);
    match kind {
        Division::Remainder => lane.int(remainder),
        _ if remainder == 0 => lane.int(quotient),
        _ if lane.op.attr("isExact").is_some() => Err(Special::Poison),
        Division::Ceiling if exact_is_above => lane.int(quotient.wrapping_add(1)),
        Division::Floor if !exact_is_above => lane.int(quotient.wrapping_sub(1)),
        _ => lane.int(quotient),
    }
}

fn divisor_is(op: Op<'_>, test: fn(i64) -> bool) -> bool {
    let constant = op.operand(1).ok().and_then(|divisor| divisor.constant());
    let scalar = constant.and_then(|value| value.as_dense().map_or(Some(value.clone()), |dense| dense.splat()));
    scalar.as_ref().and_then(Attribute::as_integer).and_then(|value| value.signed().try_into().ok()).is_some_and(test)
}

pub(super) fn is_safe_division(signed: bool) -> fn(Op<'_>) -> bool {
    if signed { |op| divisor_is(op, |divisor| !matches!(divisor, 0 | -1)) } else { |op| divisor_is(op, |d| d != 0) }
}

fn shift_amount(lane: &Lane<'_>) -> Evaluated<u32> {
    let width = lane.width(1)?;
    u32::try_from(lane.u(1)?).ok().filter(|amount| *amount < width).ok_or(Special::Poison)
}

pub(super) fn shift_left(lane: &Lane<'_>) -> Evaluated {
    let amount = shift_amount(lane)?;
    flagged(lane, lane.s(0)?.wrapping_shl(amount), Some(lane.u(0)?.wrapping_shl(amount)))
}

pub(super) fn shift_right(lane: &Lane<'_>, value: i128) -> Evaluated {
    let amount = shift_amount(lane)?;
    if lane.op.attr("isExact").is_some() && value.trailing_zeros() < amount {
        return Err(Special::Poison);
    }
    lane.int(value.wrapping_shr(amount))
}

pub(super) fn compare(lane: &Lane<'_>, predicate: &str) -> Evaluated {
    let order = if predicate.starts_with('u') { lane.u(0)?.cmp(&lane.u(1)?) } else { lane.s(0)?.cmp(&lane.s(1)?) };
    lane.bool(match predicate.trim_start_matches(['s', 'u']) {
        "eq" => order.is_eq(),
        "ne" => order.is_ne(),
        "lt" => order.is_lt(),
        "le" => order.is_le(),
        "gt" => order.is_gt(),
        _ => order.is_ge(),
    })
}

pub(super) fn leading_zeros(lane: &Lane<'_>) -> Evaluated {
    lane.int(lane.u(0)?.leading_zeros().wrapping_add(lane.width(0)?).wrapping_sub(128).into())
}
