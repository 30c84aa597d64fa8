//! The numbers at which passes break.

use fastrand::Rng;
use shakedown_ir::{Attribute, Float, Shaped, Type};

use super::edit::one_in;

/// Folding a larger constant only finds that memory is finite.
const MOST_ELEMENTS: usize = 1 << 14;
const EXTREMES: [i64; 8] =
    [i64::MAX, i64::MIN, i64::MIN + 1, i32::MAX as i64, i32::MIN as i64, 1 << 31, 1 << 32, 1 << 62];

/// A number other than `old`, mostly a small one.
pub(super) fn near(old: i64, rng: &mut Rng) -> i64 {
    let new = match rng.u8(..16) {
        0..=3 => 0,
        4..=5 => 1,
        6..=7 => -1,
        8 => old.wrapping_add(1),
        9 => old.wrapping_sub(1),
        10 => old.wrapping_mul(if rng.bool() { 2 } else { -1 }),
        11 => rng.i64(2..8),
        12 => [-2, 31, 32, 63, 64, 65, 255, 256][rng.usize(..8)],
        _ => EXTREMES[rng.usize(..EXTREMES.len())],
    };
    if new == old { old.wrapping_add(2) } else { new }
}

/// A constant of type `ty`, if it has any.
pub(super) fn constant(ty: &Type, rng: &mut Rng) -> Option<Attribute> {
    let Some(shaped) = ty.as_shaped() else { return scalar(ty, rng) };
    let count = constant_size(ty, shaped)?;
    let listed = count <= 16 && shaped.scalable.is_empty() && (count == 0 || rng.bool());
    let elements = (0..if listed { count } else { 1 }).map(|_| scalar(&shaped.element, rng));
    Attribute::dense(ty.clone(), &elements.collect::<Option<Vec<_>>>()?).ok()
}

/// `value` in every element of `ty`.
pub(super) fn splat(value: Attribute, ty: &Type) -> Option<Attribute> {
    let Some(shaped) = ty.as_shaped() else { return Some(value) };
    Attribute::dense(ty.clone(), &vec![value; constant_size(ty, shaped)?.min(1)]).ok()
}

fn constant_size(ty: &Type, shaped: &Shaped) -> Option<usize> {
    shaped.element_count().filter(|&count| count <= MOST_ELEMENTS && ty.as_memref().is_none())
}

fn scalar(ty: &Type, rng: &mut Rng) -> Option<Attribute> {
    if let Some(kind) = ty.as_float() {
        let value =
            rng.choice([0.0, -0.0, 1.0, -1.0, 2.0, 0.5, -2.5, 1e30, f64::INFINITY, f64::NEG_INFINITY, f64::NAN])?;
        return Some(Float::from_f64(kind, value).into());
    }
    let width = ty.integer_width()?;
    let value = if (2..64).contains(&width) && one_in(rng, 6) { -1 << (width - 1) } else { near(2, rng) };
    Attribute::number(value, ty).ok()
}

/// `text` with one of its numbers changed. It serves dialects' own syntax, affine maps and layouts alike.
pub(super) fn renumber(text: &str, rng: &mut Rng) -> Option<String> {
    let bytes = text.as_bytes();
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'.';
    let starts = (0..bytes.len()).filter(|&at| bytes[at].is_ascii_digit() && (at == 0 || !is_word(bytes[at - 1])));
    let start = super::edit::pick(rng, starts)?;
    let end = start + bytes[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let new = near(text[start..end].parse().ok()?, rng);
    // Few dialects read a sign.
    let new = if one_in(rng, 4) { new } else { new.saturating_abs() };
    Some(format!("{}{new}{}", &text[..start], &text[end..]))
}
