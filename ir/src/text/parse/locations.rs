//! `loc(...)`.

use super::Parser;
use crate::error::ensure;
use crate::{AttrKind, Attribute, Location, Result};

/// The location after an op or a block argument.
#[derive(Clone)]
pub(super) enum Trailing<'s> {
    Known(Attribute),
    /// An alias that may be defined further down, and where it was used.
    Deferred(&'s str, usize),
}

impl<'s> Parser<'s> {
    pub(super) fn trailing_location(&mut self) -> Result<Option<Trailing<'s>>> {
        if !self.at("loc") {
            return Ok(None);
        }
        let before = self.rest;
        self.word()?;
        self.expect("(")?;
        let start = self.offset();
        if let Ok(name) = self.sigil_name('#', "an alias")
            && !name.contains('.')
            && !self.attribute_aliases.contains_key(name)
            && self.eat(")")
        {
            return Ok(Some(Trailing::Deferred(name, start)));
        }
        self.rest = before;
        self.location().map(|location| Some(Trailing::Known(location)))
    }

    pub(super) fn location(&mut self) -> Result<Attribute> {
        self.expect("loc")?;
        self.parenthesized_location()
    }

    fn parenthesized_location(&mut self) -> Result<Attribute> {
        self.expect("(")?;
        let location = self.inner_location()?;
        self.expect(")")?;
        Ok(location)
    }

    fn inner_location(&mut self) -> Result<Attribute> {
        self.nested(|p| {
            if p.at("#") {
                return check_location(p.untyped_attribute()?);
            }
            let location = if p.eat("unknown") {
                Location::Unknown
            } else if p.eat("callsite") {
                p.call_site()?
            } else if p.eat("fused") {
                let metadata = p.at("<").then(|| p.angled(Self::attribute)).transpose()?;
                Location::Fused { metadata, parts: p.list(["[", "]"], Self::inner_location)? }
            } else if p.at("\"") {
                p.named_location()?
            } else {
                return Err(p.expected("a location"));
            };
            Attribute::new(AttrKind::Location(location))
        })
    }

    fn call_site(&mut self) -> Result<Location> {
        self.expect("(")?;
        let callee = self.inner_location()?;
        self.expect("at")?;
        let caller = self.inner_location()?;
        self.expect(")")?;
        Ok(Location::CallSite { callee, caller })
    }

    fn named_location(&mut self) -> Result<Location> {
        let name = self.string()?;
        let name = self.name(&name);
        if !self.eat(":") {
            return Ok(Location::Named {
                name,
                child: self.at("(").then(|| self.parenthesized_location()).transpose()?,
            });
        }
        let line = self.decimal()?;
        let column = self.eat(":").then(|| self.decimal()).transpose()?;
        let mut end = None;
        if column.is_some() && self.eat("to") {
            let end_line = (!self.at(":")).then(|| self.decimal()).transpose()?;
            self.expect(":")?;
            end = Some((end_line, self.decimal()?));
        }
        Ok(Location::File { file: name, line, column, end })
    }
}

pub(super) fn check_location(attribute: Attribute) -> Result<Attribute> {
    let of_dialect = matches!(attribute.kind(), AttrKind::Opaque(opaque, None) if opaque.name().starts_with('#'));
    ensure!(attribute.as_location().is_some() || of_dialect, "expected location, but found '{attribute}'");
    Ok(attribute)
}
