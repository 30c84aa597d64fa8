//! Chooses constants, with a liking for boundaries.

use num_bigint::BigInt;
use shakedown_ir::{Attribute, Float, FloatKind, Integer, Result, Type};

use super::choices::Choices;
use super::types::parts;

const MOST_LISTED_ELEMENTS: usize = 16;

/// A constant of a number type, or of a static tensor or vector of one.
pub(super) fn of_type(pick: &mut Choices<'_>, ty: &Type) -> Result<Attribute> {
    if let Some(kind) = ty.as_float() {
        return float(pick, kind).map(Attribute::from);
    }
    if let Some(width) = ty.integer_width() {
        return Integer::new(integer(pick, width), ty.clone()).map(Attribute::from);
    }
    let shaped = parts(ty)?;
    let listable = shaped.element_count().filter(|count| *count <= MOST_LISTED_ELEMENTS && shaped.scalable.is_empty());
    let count = listable.filter(|count| *count == 0 || !pick.one_in(3)).unwrap_or(1);
    let elements: Result<Vec<_>> = (0..count).map(|_| of_type(pick, &shaped.element)).collect();
    Attribute::dense(ty.clone(), &elements?)
}

/// It is wrapped to the width afterwards.
fn integer(pick: &mut Choices<'_>, width: u32) -> BigInt {
    let power = |exponent: u32| BigInt::from(1) << exponent;
    match pick.below(16) {
        0..=2 => 0.into(),
        3..=4 => 1.into(),
        5 => (-1).into(),
        6..=7 => pick.among(&[2, 4, 8]).into(),
        8..=10 => pick.within(-9..=17).into(),
        11 => power(width.saturating_sub(1)),
        12 => power(width.saturating_sub(1)) - 1,
        13 => power(pick.below(width as usize) as u32) + pick.within(-1..=1),
        14 => (i64::from(width) - pick.within(0..=1)).into(),
        _ => pick.bits().into(),
    }
}

fn float(pick: &mut Choices<'_>, kind: FloatKind) -> Result<Float> {
    let value = match pick.below(8) {
        0..=2 => pick.among(&[1.0, 0.0, -1.0, 2.0, -0.0, 0.5]),
        3..=5 => pick.within(-20..=40) as f64 / pick.among(&[1.0, 2.0, 10.0, 3.0]),
        6 => pick.among(&[f64::INFINITY, f64::NEG_INFINITY, f64::NAN, 1e30, -65504.0, 16_777_217.0, 4_294_967_296.0]),
        // The smallest number above zero.
        _ => return Float::from_bits(kind, 1),
    };
    Ok(Float::from_f64(kind, value))
}
