//! Arguments that expose a fault in a few ops.

use fastrand::Rng;
use shakedown_ir::interpret::{Data, Scalar};
use shakedown_ir::{AttrKind, Attribute, Float, Integer, Module, Type};

/// Arguments of at most so many bits in all take every value.
const EXHAUSTIVE_BITS: u32 = 8;
/// The calls of one function have about so many elements in all, within the bounds on their number.
const ELEMENTS: usize = 400;
const CALLS: (usize, usize) = (7, 64);
const MOST_ELEMENTS_A_CALL: usize = 1024;
const MOST_CONSTANTS: usize = 16;

const MODERATE: [f64; 12] = [0.0, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0, 2.5, 3.0, 3.5, 5.0, 7.25];
const EXTREME: [f64; 9] = [f64::NAN, f64::INFINITY, 0.499_999_97, 127.5, 300.0, 4e4, 8_388_609.0, 3e9, 1e20];

/// Which floats a function is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatRange {
    /// Small ones with few digits, for which any sound formula gives nearly the same result.
    Moderate,
    /// Also very large ones, infinities and NaN.
    Extreme,
}

/// How the elements of one call are chosen.
#[derive(Clone, Copy)]
enum Style {
    /// No two are the same, so that a wrong position shows.
    Distinct,
    /// The same, and some are negative.
    Signed,
    /// They can serve as positions.
    Positions,
    Boundaries,
    /// Without zero, which would leave a whole division undefined.
    NonZero,
    /// Many folds take only an operand whose elements are all the same.
    Splat,
}

const FIRST_STYLES: [Style; 4] = [Style::Distinct, Style::Signed, Style::Positions, Style::Signed];
const LATER_STYLES: [Style; 3] = [Style::NonZero, Style::Boundaries, Style::Splat];

/// The numbers in a program's attributes. Faults lie at them and next to them.
pub fn constants_in(module: &Module) -> Vec<f64> {
    let number = |attribute: &Attribute| match attribute.kind() {
        AttrKind::Float(float) => Some(float.to_f64()),
        _ => attribute.as_i64().map(|value| value as f64),
    };
    let entries = module.walk().flat_map(|op| op.properties().entries().iter().chain(op.attributes().entries()));
    let mut found = Vec::new();
    for (_, attribute) in entries {
        let elements = attribute.as_dense().into_iter().flat_map(|dense| dense.iter().take(MOST_CONSTANTS));
        found.extend(elements.filter_map(|element| number(&element)).chain(number(attribute)));
    }
    found.retain(|value| value.is_finite());
    found.sort_by(f64::total_cmp);
    found.dedup();
    found
}

/// The arguments of several calls, the plainest first. There are none for types that have no values, or too many.
pub fn exposing_arguments(types: &[Type], constants: &[f64], floats: FloatRange) -> Vec<Vec<Data>> {
    let Ok(template) = Data::samples(types, 0) else { return Vec::new() };
    let elements: usize = template.iter().map(|data| data.elements.len()).sum();
    let bits = |ty: &Type| ty.integer_width().filter(|_| ty.as_shaped().is_none());
    if let Some(bits @ ..=EXHAUSTIVE_BITS) = types.iter().map(bits).sum::<Option<u32>>() {
        return (0..1 << bits).map(|number| numbered(template.clone(), number)).collect();
    }
    let calls = if elements > MOST_ELEMENTS_A_CALL { 0 } else { (ELEMENTS / elements.max(1)).clamp(CALLS.0, CALLS.1) };
    let mut source = Source { rng: Rng::with_seed(1), constants, floats };
    let styles = FIRST_STYLES.into_iter().chain(LATER_STYLES.into_iter().cycle()).take(calls);
    styles.enumerate().map(|(call, style)| source.arguments(template.clone(), style, call % 2 == 1)).collect()
}

/// Calls in which each corner value of one argument meets each of the next. A fault may need one pair, such as both zeros.
pub(super) fn corner_arguments(types: &[Type]) -> impl Iterator<Item = Vec<Data>> + use<> {
    const FLOATS: [f64; 8] = [0.0, -0.0, 1.0, -1.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN, -2.5];
    let (template, corners) = (Data::samples(types, 0).unwrap_or_default(), FLOATS.len());
    let numbers = template.iter().filter(|data| !data.ty.element_or_self().is_index());
    let pairs = corners.pow(numbers.clone().count().min(2) as u32);
    let calls = numbers.map(|data| data.elements.len().max(1)).min().map_or(0, |elements| pairs.div_ceil(elements));
    (0..calls).map(move |call| {
        let mut arguments = template.clone();
        let numbers = arguments.iter_mut().filter(|data| !data.ty.element_or_self().is_index());
        for (argument, Data { ty, elements, .. }) in numbers.enumerate() {
            let (ty, first) = (ty.element_or_self(), call * elements.len());
            let lowest = 1 << ty.integer_width().unwrap_or(1).saturating_sub(1);
            for (pair, element) in (first..).zip(elements) {
                let corner = (pair / corners + argument * pair) % corners;
                *element = match ty.is_float() {
                    true => number(FLOATS[corner], ty),
                    false => integer([0, 1, -1, 2, lowest, lowest - 1, lowest + 1, -7][corner], ty),
                };
            }
        }
        arguments
    })
}

/// Deals out the bits of `number`.
fn numbered(mut arguments: Vec<Data>, mut number: i64) -> Vec<Data> {
    for Data { ty, elements, .. } in &mut arguments {
        *elements = vec![integer(number.into(), ty)];
        number >>= ty.integer_width().unwrap_or(0);
    }
    arguments
}

fn integer(value: i128, ty: &Type) -> Scalar {
    let wrapped = Integer::new(value, ty.clone()).ok().and_then(|integer| i64::try_from(integer.signed()).ok());
    Scalar::Int(wrapped.unwrap_or(0))
}

fn number(value: f64, ty: &Type) -> Scalar {
    ty.as_float()
        .map_or_else(|| integer(value as i128, ty), |kind| Scalar::Float(Float::from_f64(kind, value).to_f64()))
}

struct Source<'a> {
    rng: Rng,
    constants: &'a [f64],
    floats: FloatRange,
}

impl Source<'_> {
    /// Sizes that a type leaves open are all the same, or else differ by their distance from the last axis.
    fn arguments(&mut self, mut arguments: Vec<Data>, style: Style, is_oblong: bool) -> Vec<Data> {
        for (argument, Data { ty, shape, elements, .. }) in arguments.iter_mut().enumerate() {
            let open =
                ty.shape().unwrap_or_default().iter().zip(shape.iter_mut()).rev().zip([3, 2, 4].into_iter().cycle());
            open.filter(|((declared, _), _)| is_oblong && declared.is_none()).for_each(|((_, size), new)| *size = new);
            let (count, ty) = (shape.iter().product::<i64>() as usize, ty.element_or_self());
            *elements = (0..count).map(|position| self.element(ty, style, position + 2 * argument + 1)).collect();
            match style {
                Style::Splat if count > 1 => *elements = vec![elements[0]; count],
                _ => self.rng.shuffle(elements),
            }
        }
        arguments
    }

    fn element(&mut self, ty: &Type, style: Style, ordinal: usize) -> Scalar {
        let (sign, step) = (if self.rng.bool() { 1.0 } else { -1.0 }, if ty.is_float() { 0.25 } else { 1.0 });
        let ordinal = if ty.is_float() { ordinal % 32 + 1 } else { ordinal };
        match style {
            // An index is most often a position or a size.
            _ if ty.is_index() => Scalar::Int(self.rng.i64(0..4)),
            Style::Distinct => number(ordinal as f64 * step, ty),
            Style::Signed => number(ordinal as f64 * step * sign, ty),
            Style::Positions => number(f64::from(self.rng.u8(0..2)), ty),
            Style::Boundaries | Style::Splat => self.boundary(ty, sign),
            Style::NonZero => match self.boundary(ty, sign) {
                Scalar::Int(0) | Scalar::Float(0.0) if !ty.is_bool() => number(3.0 * sign, ty),
                other => other,
            },
        }
    }

    fn boundary(&mut self, ty: &Type, sign: f64) -> Scalar {
        let (roll, beside) = (self.rng.u8(0..8), self.rng.i8(-1..=1));
        let own = self.rng.choice(self.constants).filter(|_| roll == 0);
        let Some(width) = ty.integer_width() else {
            let is_extreme = self.floats == FloatRange::Extreme;
            let usual = if is_extreme && roll > 4 { &EXTREME[..] } else { &MODERATE };
            let own =
                own.filter(|value| is_extreme || value.abs() < 100.0).map(|value| value + f64::from(beside) / 4.0);
            return number(own.unwrap_or(usual[self.rng.usize(..usual.len())] * sign), ty);
        };
        let near = |value: i128| value * sign as i128 + i128::from(beside);
        let value = match (own, roll) {
            (Some(own), _) => (*own as i128).saturating_add(beside.into()),
            (_, 0..=2) => self.rng.i128(-9..=9),
            (_, 3 | 4) => near(1 << width.saturating_sub(1)),
            // Beside a large power of two lie integers that no float holds.
            (_, 5 | 6) => near(1 << self.rng.u32(0..width.max(1))),
            _ => self.rng.i64(..).into(),
        };
        integer(value, ty)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn every_pair_of_corners_meets_in_scalars_and_in_vectors() {
        for (ty, calls) in [("f32", 64), ("i8", 64), ("vector<6xf16>", 11)] {
            let all = Vec::from_iter(corner_arguments(&[ty.parse().unwrap(), Type::index(), ty.parse().unwrap()]));
            let pairs = all.iter().flat_map(|call| call[0].elements.iter().zip(&call[2].elements));
            let pairs = std::collections::BTreeSet::from_iter(pairs.map(|pair| format!("{pair:?}")));
            assert_eq!((all.len(), pairs.len()), (calls, 64), "{ty}");
        }
    }

    fn calls(types: &[&str], constants: &[f64], floats: FloatRange) -> Vec<Vec<Data>> {
        exposing_arguments(&Vec::from_iter(types.iter().map(|ty| ty.parse().unwrap())), constants, floats)
    }

    fn values(calls: &[Vec<Data>]) -> impl Iterator<Item = Scalar> {
        calls.iter().flatten().flat_map(|data| data.elements.clone())
    }

    #[test]
    fn narrow_arguments_take_every_value() {
        let all = calls(&["i1", "i7"], &[], FloatRange::Moderate);
        assert_eq!(BTreeSet::from_iter(all.iter().map(|call| format!("{call:?}"))).len(), 256);
    }

    #[test]
    fn wide_ones_get_boundaries_and_the_neighbours_of_constants() {
        let all = calls(&["tensor<?x?xi32>"], &[1000.0], FloatRange::Moderate);
        for wanted in [i32::MIN, i32::MAX, -1, 0, 999, 1001] {
            assert!(values(&all).any(|value| value == Scalar::Int(wanted.into())), "{wanted}");
        }
        assert!(values(&all).any(|value| matches!(value, Scalar::Int(value) if value as f32 as i64 != value)));
        assert_eq!((&all[0][0].shape[..], &all[1][0].shape[..]), (&[4, 4][..], &[2, 3][..]));
        assert_eq!(BTreeSet::from_iter(values(&all[..1]).map(|value| format!("{value:?}"))).len(), 16);
    }

    #[test]
    fn moderate_floats_are_small() {
        let is_small = |value| matches!(value, Scalar::Float(value) if value.abs() < 101.0);
        assert!(values(&calls(&["tensor<9xf32>"], &[1e30], FloatRange::Moderate)).all(is_small));
        assert!(!values(&calls(&["tensor<9xf32>"], &[], FloatRange::Extreme)).all(is_small));
    }
}
