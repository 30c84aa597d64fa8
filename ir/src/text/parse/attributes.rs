//! Attributes and dictionaries.

use rustc_hash::FxHashSet;

use super::{Parser, share};
use crate::error::bail;
use crate::{AttrKind, Attribute, Dictionary, Dim, Error, Name, Result, Strided, SymbolRef, Type};

impl Parser<'_> {
    pub(crate) fn attribute(&mut self) -> Result<Attribute> {
        self.nested(|p| match p.peek() {
            Some(b'[') => Attribute::array(p.list(["[", "]"], Self::attribute)?),
            Some(b'{') => Attribute::new(AttrKind::Dictionary(p.dictionary()?)),
            Some(b'#') => p.dialect_attribute(),
            _ => p.keyword_attribute(),
        })
    }

    fn keyword_attribute(&mut self) -> Result<Attribute> {
        let before = self.rest;
        let Some(word) = self.peek_word().filter(|_| !self.at_type()) else { return self.simple_attribute() };
        if word == "loc" {
            return self.location();
        }
        self.word()?;
        match word {
            "true" | "false" => Ok(Attribute::bool(word == "true")),
            "unit" => Ok(Attribute::unit()),
            "affine_map" => Attribute::affine_map(self.angled(Self::affine_map)?),
            "affine_set" => Attribute::new(AttrKind::IntegerSet(self.angled(Self::integer_set)?)),
            "array" => self.angled(Self::dense_array),
            "strided" => self.angled(Self::strided).map(Attribute::from),
            "dense" => self.dense(),
            "sparse" | "dense_resource" => self.opaque_attribute(word),
            "distinct" => self.distinct(),
            _ => {
                self.rest = before;
                Err(self.expected("an attribute value"))
            }
        }
    }

    fn simple_attribute(&mut self) -> Result<Attribute> {
        if self.at("\"") {
            let text = self.string()?;
            let ty = self.optional_colon_type()?;
            Attribute::new(AttrKind::String(text.into(), ty))
        } else if self.at("@") {
            self.symbol_ref().map(Attribute::from)
        } else if self.at_number() {
            let number = self.number()?;
            let default = if number.is_float() { Type::f64 } else { Type::i64 };
            number.to_attribute(&self.optional_colon_type()?.unwrap_or_else(default))
        } else if self.at_type() {
            Attribute::of_type(self.ty()?)
        } else {
            Err(self.expected("an attribute value"))
        }
    }

    pub(super) fn optional_colon_type(&mut self) -> Result<Option<Type>> {
        self.eat(":").then(|| self.ty()).transpose()
    }

    pub(crate) fn symbol_ref(&mut self) -> Result<SymbolRef> {
        let mut symbol = SymbolRef::flat(&self.symbol_name()?);
        while self.eat("::") {
            symbol.nested.push(self.symbol_name()?.into());
        }
        Ok(symbol)
    }

    fn entry(&mut self) -> Result<(Name, Attribute)> {
        let name = self.word_or_string().map_err(|_| self.expected("an attribute name"))?;
        if name.is_empty() {
            bail!("expected valid attribute name");
        }
        Ok((self.name(&name), if self.eat("=") { self.attribute()? } else { Attribute::unit() }))
    }

    pub(crate) fn dictionary(&mut self) -> Result<Dictionary> {
        let start = self.offset();
        let entries = self.list(["{", "}"], Self::entry).map_err(|error| error.at(start))?;
        self.dictionary_of(entries).map_err(|error| error.at(start))
    }

    pub(super) fn dictionary_of(&mut self, entries: Vec<(Name, Attribute)>) -> Result<Dictionary> {
        if !entries.is_sorted_by(|a, b| a.0 < b.0) {
            let mut seen = FxHashSet::default();
            if let Some((name, _)) = entries.iter().find(|(name, _)| !seen.insert(name)) {
                bail!("duplicate key '{name}' in dictionary attribute");
            }
        }
        Ok(share(&mut self.dictionaries, entries.into_iter().collect()))
    }

    /// A dictionary if one comes next, and otherwise the empty one.
    pub(crate) fn optional_dictionary(&mut self) -> Result<Dictionary> {
        if self.at("{") && !self.at("{-#") { self.dictionary() } else { Ok(Dictionary::default()) }
    }

    fn dense_array(&mut self) -> Result<Attribute> {
        let ty = self.ty()?;
        let values = if self.eat(":") { self.commas(|p| p.number_of(&ty))? } else { Vec::new() };
        Self::array_of(ty, &values)
    }

    pub(super) fn array_of(ty: Type, values: &[Attribute]) -> Result<Attribute> {
        if ty.is_float() {
            return Attribute::new(AttrKind::FloatArray(
                ty,
                values.iter().filter_map(|v| v.as_float().copied()).collect(),
            ));
        }
        let integers: Option<Vec<i64>> = values.iter().map(Attribute::as_i64).collect();
        Attribute::new(AttrKind::IntArray(ty, integers.ok_or_else(|| Error::new("array element too large"))?))
    }

    fn stride(&mut self) -> Result<Dim> {
        if self.eat("?") { Ok(None) } else { self.integer().map(Some) }
    }

    fn strided(&mut self) -> Result<Strided> {
        let strides = self.list(["[", "]"], Self::stride)?;
        if !self.eat(",") {
            return Ok(Strided { strides, offset: Some(0) });
        }
        self.expect("offset")?;
        self.expect(":")?;
        Ok(Strided { strides, offset: self.stride()? })
    }
}
