//! Numbers, and `dense<...>` constants. Their type comes after them, so they are read in two steps.

use num_bigint::{BigInt, Sign};
use num_traits::{Num, ToPrimitive};

use super::Parser;
use super::cursor::span;
use crate::error::{bail, ensure};
use crate::text::strings::hex_byte;
use crate::{
    AttrKind, Attribute, DenseElements, Dim, Error, Float, Integer, LIMITS, Result, Signedness, Type, TypeKind,
};

#[derive(Clone, Copy)]
pub(super) struct Number<'s> {
    negative: bool,
    text: &'s str,
}

impl Number<'_> {
    pub(super) fn is_float(self) -> bool {
        self.text.contains('.')
    }

    pub(super) fn to_integer(self) -> Result<BigInt> {
        ensure!(!self.is_float(), "expected an integer, but found a floating point value");
        let (digits, radix) = self.text.strip_prefix("0x").map_or((self.text, 10), |digits| (digits, 16));
        let most = LIMITS.constant_width;
        let value = match u64::from_str_radix(digits, radix) {
            Ok(small) => Some(BigInt::from(small)),
            Err(_) if digits.len() <= most as usize => BigInt::from_str_radix(digits, radix).ok(),
            Err(_) => None,
        };
        let Some(value) = value.filter(|value| value.bits() <= u64::from(most)) else {
            bail!("integer literals are limited to {most} bits")
        };
        Ok(if self.negative { BigInt::from_biguint(Sign::Minus, value.into_parts().1) } else { value })
    }

    pub(super) fn to_attribute(self, ty: &Type) -> Result<Attribute> {
        let Some(kind) = ty.as_float() else {
            let value = self.to_integer()?;
            let integer = Integer::new(value.clone(), ty.clone())?;
            let as_signed = *integer.signed() == value;
            let as_unsigned = || !self.negative && BigInt::from(integer.unsigned()) == value;
            let fits = match ty.kind() {
                TypeKind::Integer(_, Signedness::Unsigned) => as_unsigned(),
                TypeKind::Integer(_, Signedness::Signless) => as_signed || as_unsigned(),
                _ => as_signed,
            };
            ensure!(fits, "integer constant out of range for type '{ty}'");
            return Ok(integer.into());
        };
        if self.is_float() {
            let value: f64 = self.text.parse().map_err(|_| Error::new("invalid floating point value"))?;
            return Ok(Float::from_f64(kind, if self.negative { -value } else { value }).into());
        }
        ensure!(self.text.starts_with("0x"), "unexpected decimal integer literal for a floating point value");
        let Some(bits) = self.to_integer()?.to_u128() else {
            bail!("hexadecimal float constant out of range for type")
        };
        Float::from_bits(kind, bits).map(Attribute::from)
    }
}

fn decimal_digits(text: &str) -> &str {
    span(text, |byte| byte.is_ascii_digit()).1
}

/// What follows the number that `text` starts with.
fn after_number(text: &str) -> &str {
    if let Some(digits) = text.strip_prefix("0x").filter(|rest| rest.starts_with(|c: char| c.is_ascii_hexdigit())) {
        return span(digits, |byte| byte.is_ascii_hexdigit()).1;
    }
    let Some(rest) = decimal_digits(text).strip_prefix('.').map(decimal_digits) else { return decimal_digits(text) };
    let exponent = rest.strip_prefix(['e', 'E']).map(|rest| rest.strip_prefix(['+', '-']).unwrap_or(rest));
    exponent.filter(|digits| digits.starts_with(|c: char| c.is_ascii_digit())).map_or(rest, decimal_digits)
}

impl<'s> Parser<'s> {
    pub(super) fn number(&mut self) -> Result<Number<'s>> {
        let negative = self.eat("-");
        let rest = after_number(self.rest);
        let text = self.rest.get(..self.rest.len().saturating_sub(rest.len()));
        let text = text.filter(|text| text.starts_with(|c: char| c.is_ascii_digit()));
        let text = text.ok_or_else(|| self.expected("a number"))?;
        self.resume(rest);
        Ok(Number { negative, text })
    }

    /// A number, `true` or `false` of a type that is known already.
    pub(crate) fn number_of(&mut self, ty: &Type) -> Result<Attribute> {
        let start = self.offset();
        let value = match self.peek_word() {
            Some(word @ ("true" | "false")) if ty.bit_width() == Some(1) => {
                self.word()?;
                Attribute::number(i64::from(word == "true"), ty)
            }
            _ => self.number()?.to_attribute(ty),
        };
        value.map_err(|error| error.at(start))
    }

    /// What follows `dense`. The literal is skipped, and read once its type is known.
    pub(super) fn dense(&mut self) -> Result<Attribute> {
        let literal = self.rest;
        self.skip_body()?;
        let ty = self.colon_type()?;
        let after = std::mem::replace(&mut self.rest, literal);
        let numeric = ty.as_shaped().is_none_or(|shaped| shaped.element.as_opaque().is_none());
        if !numeric {
            return self.opaque_attribute("dense");
        }
        let bytes = self.angled(|p| p.dense_bytes(&ty))?;
        self.rest = after;
        Attribute::new(AttrKind::Dense(DenseElements::from_bytes(ty, bytes)?))
    }

    /// `dense<...>` or its like, where the op's syntax implies the type.
    pub(crate) fn elements_of(&mut self, ty: Type) -> Result<Attribute> {
        match ["dense", "dense_resource", "sparse"].into_iter().find(|word| self.eat(word)) {
            Some("dense") if ty.element_or_self().as_opaque().is_none() => {
                let bytes = self.angled(|p| p.dense_bytes(&ty))?;
                Attribute::new(AttrKind::Dense(DenseElements::from_bytes(ty, bytes)?))
            }
            Some(name) => {
                let opaque = crate::Opaque { name: self.name(name), body: Some(self.opaque_body()?) };
                Attribute::new(AttrKind::Opaque(opaque, Some(ty)))
            }
            None => self.attribute(),
        }
    }

    fn dense_bytes(&mut self, ty: &Type) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        if self.at("\"") {
            return self.hex_elements(ty);
        }
        if !self.at(">") {
            let shape = if self.at("[") { ty.shape() } else { Some(&[][..]) };
            let shape = shape.ok_or_else(|| self.error("elements literal type must be ranked and shaped"))?;
            self.element_rows(shape, ty.element_or_self(), &mut bytes)?;
        }
        Ok(bytes)
    }

    fn element_rows(&mut self, shape: &[Dim], element: &Type, bytes: &mut Vec<u8>) -> Result<()> {
        let Some((size, inner)) = shape.split_first() else {
            let value = match element.kind() {
                TypeKind::Complex(part) => Attribute::array(self.list(["(", ")"], |p| p.number_of(part))?)?,
                _ => self.number_of(element)?,
            };
            ensure!(bytes.len() <= LIMITS.input_bytes, "the constant is larger than the limit on the input");
            return DenseElements::pack(element, &value, bytes);
        };
        self.nested(|p| {
            let rows = p.list(["[", "]"], |p| p.element_rows(inner, element, bytes))?;
            ensure!(
                i64::try_from(rows.len()).ok() == *size,
                "the shape of the elements literal does not match its type"
            );
            Ok(())
        })
    }

    fn hex_elements(&mut self, ty: &Type) -> Result<Vec<u8>> {
        let error = self.error("expected string containing hex digits starting with `0x`");
        let text = self.string()?;
        let pair = |pair: &[u8]| if let [high, low] = pair { hex_byte(*high, *low) } else { None };
        let bytes = text.strip_prefix("0x").and_then(|digits| digits.as_bytes().chunks(2).map(pair).collect());
        let bytes: Vec<u8> = bytes.ok_or(error)?;
        // Up to MLIR 22, booleans are packed eight to a byte.
        let count = ty.as_shaped().and_then(|shaped| shaped.element_count());
        let packed =
            count.filter(|count| ty.element_or_self().bit_width() == Some(1) && count.div_ceil(8) == bytes.len());
        Ok(match packed {
            Some(count) => bytes.iter().flat_map(|byte| (0..8).map(move |bit| byte >> bit & 1)).take(count).collect(),
            None => bytes,
        })
    }
}
