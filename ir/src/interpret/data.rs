//! What goes into a run and comes out of it.

use std::fmt;

use super::scalar::{float_kind, int_width, round, wrap};
use super::view::element_count;
use super::{Scalar, Step, Stop};
use crate::error::ensure;
use crate::{Attribute, Error, Float, Result, Type};

/// The most elements that an argument may have.
const MOST_ELEMENTS: usize = 1 << 20;

/// A scalar, or the contents of a vector, tensor or buffer.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Data {
    /// As declared, so it may have dynamic sizes.
    pub ty: Type,
    /// The sizes at run time.
    pub shape: Vec<i64>,
    /// In row-major order.
    pub elements: Vec<Scalar>,
}

/// Xorshift, so that a seed means the same arguments for ever.
fn next(state: &mut u64) -> u64 {
    *state ^= *state << 13;
    *state ^= *state >> 7;
    *state ^= *state << 17;
    *state >> 8
}

fn sample_scalar(ty: &Type, wild: bool, state: &mut u64) -> Step<Scalar> {
    let (roll, small) = (next(state), (next(state) % 15) as i64);
    let boundary = (wild && roll % 3 == 0).then_some(small % 5);
    if ty.is_float() {
        let special =
            boundary.and_then(|at| [-0.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN, 0.0].get(at as usize).copied());
        return Ok(Scalar::Float(round(special.unwrap_or((small as f64 - 5.0) / 2.0), float_kind(ty)?)));
    }
    let width = int_width(ty)?;
    let lowest = 1i128.wrapping_shl(width.saturating_sub(1));
    let value = match boundary {
        // An index is most often a position or a size.
        _ if ty.is_index() => (small % 4).into(),
        Some(0 | 1) => lowest,
        Some(2) => !lowest,
        Some(_) => -1,
        None if wild => small.saturating_sub(7).into(),
        None => (small % 7).saturating_add(1).into(),
    };
    Ok(Scalar::Int(wrap(value, width)))
}

/// Where a rounding, a conversion or the halves of a wide integer change their ways.
fn extreme_scalar(ty: &Type, state: &mut u64) -> Step<Scalar> {
    const FLOATS: [f64; 10] = [1.0, 0.499_999_97, 1e-10, 1e-40, 100.25, 8_388_609.0, 3e9, 1e19, 3e38, 0.1];
    let (roll, bits) = (next(state), next(state));
    let sign = if roll & 1 == 0 { 1i8 } else { -1 };
    if ty.is_float() {
        let value = FLOATS.get((bits % 10) as usize).map(|value| value * f64::from(sign));
        return Ok(Scalar::Float(round(value.ok_or_else(|| Stop::unsupported_type(ty))?, float_kind(ty)?)));
    }
    let width = int_width(ty)?;
    let power = 1i128.wrapping_shl((bits as u32).checked_rem(width).ok_or_else(|| Stop::unsupported_type(ty))?);
    let value = match (roll >> 1) % 4 {
        0 => power,
        1 => power.wrapping_sub(1),
        2 => i128::from(bits.wrapping_mul(roll)),
        _ => i128::from(width.wrapping_sub(bits as u32 % 2)),
    };
    Ok(Scalar::Int(wrap(value.wrapping_mul(sign.into()), width)))
}

impl Data {
    /// An argument for each type, the same for the same seed. Seed 0 gives small values, others boundary ones too, and
    /// those from 3 on also very large and very small ones.
    pub fn samples(types: &[Type], seed: u64) -> Result<Vec<Self>, Stop> {
        let mut state = seed.wrapping_mul(0x9E37_79B9_7F4A_7C15) | 0x10001;
        // One size for every dynamic dimension, since ops expect them to agree.
        let dynamic = if seed.is_multiple_of(2) { 4 } else { 3 };
        let sample = |ty: &Type| {
            let declared = ty.as_shaped().map_or(Some(&[][..]), |_| ty.shape());
            let declared = declared.ok_or_else(|| Stop::unsupported_type(ty))?;
            let shape: Vec<i64> = declared.iter().map(|size| size.unwrap_or(dynamic)).collect();
            let count = element_count(&shape).filter(|count| *count <= MOST_ELEMENTS >> 6).ok_or(Stop::OutOfFuel)?;
            let elements = (0..count).map(|_| match seed >= 3 && next(&mut state).is_multiple_of(3) {
                true => extreme_scalar(ty.element_or_self(), &mut state),
                false => sample_scalar(ty.element_or_self(), seed > 0, &mut state),
            });
            Ok(Self { ty: ty.clone(), shape, elements: elements.collect::<Step<_>>()? })
        };
        types.iter().map(sample).collect()
    }

    /// Reads an argument of type `ty`: `3`, `1.5`, `true`, `poison`, `[[1, 2], [3, 4]]`, or one element for all.
    pub fn parse(text: &str, ty: &Type) -> Result<Self> {
        let mut shape = Vec::new();
        let mut elements = Vec::new();
        let text = text.trim();
        if text.starts_with('[') || ty.as_shaped().is_none() {
            let rest = parse_rows(text, ty.element_or_self(), 0, &mut shape, &mut elements)?;
            ensure!(rest.trim().is_empty(), "unexpected '{rest}' after the value");
        } else {
            let sizes = ty.as_shaped().and_then(|shaped| shaped.static_shape());
            shape = sizes.ok_or_else(|| Error::new(format!("'{ty}' needs its elements in brackets")))?;
            let count = element_count(&shape).filter(|count| *count <= MOST_ELEMENTS);
            let count =
                count.ok_or_else(|| Error::new(format!("an argument is limited to {MOST_ELEMENTS} elements")))?;
            elements = vec![parse_scalar(text, ty.element_or_self())?; count];
        }
        let fits = super::view::conforms(&shape, ty) && element_count(&shape) == Some(elements.len());
        ensure!(fits, "'{text}' does not have the shape of '{ty}'");
        Ok(Self { ty: ty.clone(), shape, elements })
    }

    /// The constant of type `ty` that has these elements, if they are all fixed.
    pub fn to_attribute(&self, ty: &Type) -> Option<Attribute> {
        let element = ty.element_or_self();
        let attribute = |scalar: &Scalar| match *scalar {
            Scalar::Int(value) => Attribute::number(value, element).ok(),
            Scalar::Float(value) => Some(Float::from_f64(element.as_float()?, value).into()),
            _ => None,
        };
        let mut elements = self.elements.iter().map(attribute).collect::<Option<Vec<_>>>()?;
        if ty.as_shaped().is_some() { Attribute::dense(ty.clone(), &elements).ok() } else { elements.pop() }
    }

    fn write_rows(&self, f: &mut fmt::Formatter<'_>, shape: &[i64], elements: &[Scalar]) -> fmt::Result {
        let Some((size, inner)) = shape.split_first().filter(|_| shape.len() <= crate::LIMITS.nesting) else {
            return elements.iter().try_for_each(|element| write_scalar(f, *element, self.ty.element_or_self()));
        };
        f.write_str("[")?;
        let row = elements.len().checked_div(*size as usize).filter(|row| *row > 0);
        for (position, row) in row.into_iter().flat_map(|row| elements.chunks(row)).enumerate() {
            f.write_str(if position > 0 { ", " } else { "" })?;
            self.write_rows(f, inner, row)?;
        }
        f.write_str("]")
    }
}

pub(super) fn write_scalar(f: &mut fmt::Formatter<'_>, scalar: Scalar, ty: &Type) -> fmt::Result {
    match scalar {
        Scalar::Int(value) if ty.is_bool() => write!(f, "{}", value != 0),
        Scalar::Int(value) => write!(f, "{value}"),
        Scalar::Float(value) => write!(f, "{value:?}"),
        Scalar::Near(value) => write!(f, "~{value:?}"),
        Scalar::Unknown => f.write_str("unknown"),
        Scalar::Poison => f.write_str("poison"),
    }
}

fn parse_scalar(text: &str, ty: &Type) -> Result<Scalar> {
    let refusal = || Error::new(format!("'{text}' is not a value of type '{ty}'"));
    match text {
        "poison" => Ok(Scalar::Poison),
        _ if ty.is_float() => {
            let kind = float_kind(ty).map_err(|_| refusal())?;
            text.parse().map(|value| Scalar::Float(round(value, kind))).map_err(|_| refusal())
        }
        _ => {
            let typed = if matches!(text, "true" | "false") { text.to_owned() } else { format!("{text} : {ty}") };
            let attribute = typed.parse::<Attribute>().ok().filter(|value| value.ty().as_ref() == Some(ty));
            attribute.and_then(|value| Scalar::of(&value).ok()).ok_or_else(refusal)
        }
    }
}

/// Reads a scalar or a bracketed list at `depth`, and gives what follows it.
fn parse_rows<'t>(
    text: &'t str,
    ty: &Type,
    depth: usize,
    shape: &mut Vec<i64>,
    out: &mut Vec<Scalar>,
) -> Result<&'t str> {
    let Some(mut rest) = text.trim_start().strip_prefix('[') else {
        let (scalar, rest) = text.find([',', ']']).and_then(|end| text.split_at_checked(end)).unwrap_or((text, ""));
        ensure!(depth == shape.len(), "the rows have different depths");
        out.push(parse_scalar(scalar.trim(), ty)?);
        return Ok(rest);
    };
    ensure!(depth < crate::LIMITS.nesting, "the value nests too deeply");
    let is_first = depth == shape.len();
    shape.extend(is_first.then_some(0));
    let mut count = 0i64;
    loop {
        if let Some(after) = rest.trim_start().strip_prefix(']') {
            shape.get_mut(depth).into_iter().filter(|_| is_first).for_each(|size| *size = count);
            ensure!(shape.get(depth) == Some(&count), "the rows have different lengths");
            return Ok(after);
        }
        let item = if count == 0 { Some(rest) } else { rest.trim_start().strip_prefix(',') };
        let item = item.ok_or_else(|| Error::new("expected ',' or ']'"))?;
        rest = parse_rows(item, ty, depth.saturating_add(1), shape, out)?;
        count = count.saturating_add(1);
    }
}

/// The value in the form that [`Data::parse`] reads, then its type.
impl fmt::Display for Data {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_rows(f, &self.shape, &self.elements)?;
        write!(f, " : {}", self.ty)
    }
}
