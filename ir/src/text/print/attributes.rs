//! Attributes, dense constants and locations.

use super::Printer;
use crate::text::strings::push_hex;
use crate::{AttrKind, Attribute, DenseElements, Dim, Float, Integer, LIMITS, Location, Name, SymbolRef, Type};

/// A constant with more elements than this is written as bytes, as MLIR does.
const MOST_LISTED: usize = 100;

impl Printer {
    pub(super) fn attribute(&mut self, attribute: &Attribute) {
        if !self.attribute_alias(attribute) {
            self.attribute_in_full(attribute, false);
        }
    }

    /// An attribute inside an array or a type, where `i64` goes without saying.
    pub(super) fn element(&mut self, attribute: &Attribute) {
        if !self.attribute_alias(attribute) {
            self.attribute_in_full(attribute, true);
        }
    }

    pub(super) fn attribute_in_full(&mut self, attribute: &Attribute, elide_i64: bool) {
        match attribute.kind() {
            AttrKind::Unit => self.push("unit"),
            AttrKind::Integer(integer) => {
                self.integer(integer);
                if integer.ty().is_bool() || (elide_i64 && integer.ty().signless_width() == Some(64)) {
                    return;
                }
            }
            AttrKind::Float(float) => self.float(float),
            AttrKind::String(text, _) => self.quoted(text),
            AttrKind::Type(ty) => self.ty(ty),
            AttrKind::Array(items) => self.list(["[", "]"], items, Self::element),
            AttrKind::Dictionary(dictionary) => self.dictionary(dictionary.entries()),
            AttrKind::SymbolRef(symbol) => self.symbol_ref(symbol),
            AttrKind::IntArray(ty, values) => self.dense_array(ty, values, |p, value| p.array_integer(ty, *value)),
            AttrKind::FloatArray(ty, values) => self.dense_array(ty, values, Self::float),
            AttrKind::Dense(elements) => self.dense(elements),
            AttrKind::AffineMap(map) => self.affine_map(map),
            AttrKind::IntegerSet(set) => self.integer_set(set),
            AttrKind::Strided(strided) => {
                self.list(["strided<[", "]"], &strided.strides, Self::dim);
                if strided.offset != Some(0) {
                    self.push(", offset: ");
                    self.dim(&strided.offset);
                }
                self.push(">");
            }
            AttrKind::Location(location) => self.list(["loc(", ")"], [location], Self::location_in_full),
            AttrKind::Opaque(opaque, _) => self.opaque(opaque),
        }
        if let Some(ty) = attribute.ty() {
            self.push(" : ");
            self.ty(&ty);
        }
    }

    pub(super) fn dictionary<'e>(&mut self, entries: impl IntoIterator<Item = &'e (Name, Attribute)>) {
        self.list(["{", "}"], entries, |p, (name, value)| {
            p.word_or_string(name);
            if !matches!(value.kind(), AttrKind::Unit) {
                p.push(" = ");
                p.attribute(value);
            }
        });
    }

    pub(super) fn symbol_name(&mut self, name: &str) {
        self.push("@");
        self.word_or_string(name);
    }

    fn symbol_ref(&mut self, symbol: &SymbolRef) {
        self.symbol_name(&symbol.root);
        for name in &symbol.nested {
            self.push("::");
            self.symbol_name(name);
        }
    }

    pub(super) fn integer(&mut self, integer: &Integer) {
        match integer.to_i64() {
            Some(value) if integer.ty().is_bool() => self.array_integer(integer.ty(), value),
            Some(value) => self.number(value),
            None => self.display(integer.value()),
        }
    }

    pub(super) fn array_integer(&mut self, ty: &Type, value: i64) {
        if ty.is_bool() { self.display(value != 0) } else { self.number(value) }
    }

    /// In decimal if that reads back as the same bits, and in hexadecimal otherwise.
    fn float(&mut self, float: &Float) {
        let value = float.to_f64();
        let reads_back = |text: &String| text.parse().is_ok_and(|read| Float::from_f64(float.kind(), read) == *float);
        let spell = |digits: usize| format!("{value:.digits$e}");
        let decimal = value.is_finite().then(|| [6, 8, 16].into_iter().map(spell).find(reads_back)).flatten();
        match decimal.as_ref().and_then(|text| text.split_once('e')) {
            Some((significand, exponent)) => {
                let (sign, digits) = exponent.strip_prefix('-').map_or(('+', exponent), |digits| ('-', digits));
                self.display(format_args!("{significand}e{sign}{digits:0>2}"));
            }
            None => self.display(format_args!("0x{:01$X}", float.bits(), float.kind().width().div_ceil(4) as usize)),
        }
    }

    fn dense_array<T>(&mut self, ty: &Type, values: &[T], value: impl FnMut(&mut Self, &T)) {
        self.push("array<");
        self.ty(ty);
        self.list([if values.is_empty() { "" } else { ": " }, ">"], values, value);
    }

    pub(super) fn dense(&mut self, elements: &DenseElements) {
        self.push("dense<");
        let shape = elements.ty().shape().filter(|shape| shape.len() < LIMITS.nesting / 2);
        // How booleans are packed depends on the version of MLIR, so they are always listed.
        let listed = elements.count() <= MOST_LISTED || elements.ty().element_or_self().bit_width() == Some(1);
        match (elements.splat(), shape) {
            (Some(value), _) => self.dense_element(&value),
            _ if elements.count() == 0 => {}
            (_, Some(shape)) if listed => self.rows(shape, &mut elements.iter()),
            _ => {
                self.push("\"0x");
                elements.bytes().iter().for_each(|byte| push_hex(&mut self.out, *byte));
                self.push("\"");
            }
        }
        self.push(">");
    }

    fn rows(&mut self, shape: &[Dim], elements: &mut dyn Iterator<Item = Attribute>) {
        match shape.split_first() {
            Some((Some(size), inner)) => self.list(["[", "]"], 0..*size, |p, _| p.rows(inner, elements)),
            _ => elements.next().iter().for_each(|element| self.dense_element(element)),
        }
    }

    fn dense_element(&mut self, element: &Attribute) {
        match element.kind() {
            AttrKind::Integer(integer) => self.integer(integer),
            AttrKind::Float(float) => self.float(float),
            _ => self.list(["(", ")"], element.as_array().into_iter().flatten(), Self::dense_element),
        }
    }

    /// What stands inside `loc(...)`.
    pub(super) fn location(&mut self, attribute: &Attribute) {
        match attribute.as_location() {
            _ if self.attribute_alias(attribute) => {}
            Some(location) => self.location_in_full(location),
            None => self.attribute(attribute),
        }
    }

    fn location_in_full(&mut self, location: &Location) {
        match location {
            Location::Unknown => self.push("unknown"),
            Location::File { file, line, column, end } => {
                self.quoted(file);
                std::iter::once(line).chain(column).for_each(|number| self.display(format_args!(":{number}")));
                if let Some((end_line, end_column)) = end {
                    self.list([" to ", ":"], *end_line, Self::number);
                    self.number(*end_column);
                }
            }
            Location::Named { name, child } => {
                self.quoted(name);
                child.iter().for_each(|child| self.list(["(", ")"], [child], Self::location));
            }
            Location::CallSite { callee, caller } => {
                self.list(["callsite(", " at "], [callee], Self::location);
                self.list(["", ")"], [caller], Self::location);
            }
            Location::Fused { metadata, parts } => {
                self.push("fused");
                metadata.iter().for_each(|metadata| self.list(["<", ">"], [metadata], Self::attribute));
                self.list(["[", "]"], parts, Self::location);
            }
        }
    }
}
