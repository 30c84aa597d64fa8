//! Aliases, and the types and attributes that are kept as text.

use super::cursor::{is_space, quoted, span, suffix_name};
use super::{Parser, share};
use crate::values::Piece;
use crate::{AttrKind, Attribute, Error, Opaque, Result, Type, TypeKind};

fn push_text(pieces: &mut Vec<Piece>, text: &str) {
    match pieces.last_mut() {
        Some(Piece::Text(last)) => last.push_str(text),
        _ => pieces.push(Piece::Text(text.to_owned())),
    }
}

/// Whether `name`, followed by `rest`, is an alias and not a dialect's own value.
fn is_alias(name: &str, rest: &str) -> bool {
    !name.contains('.') && !rest.starts_with('<')
}

impl<'s> Parser<'s> {
    /// Goes over `<...>` by matching brackets, and hands `visit` each run of text in it with what follows that run.
    fn scan_body(&mut self, mut visit: impl FnMut(&Self, &'s str, &'s str)) -> Result<()> {
        let mut rest = self.rest.strip_prefix('<').ok_or_else(|| self.expected("'<'"))?;
        let mut closers = vec!['>'];
        loop {
            let mut chars = rest.chars();
            let Some(c) = chars.next() else {
                return Err(self.error("unbalanced '<' character in pretty dialect name"));
            };
            let mut after = chars.as_str();
            let here = self.source.len().saturating_sub(rest.len());
            match c {
                '<' | '(' | '[' | '{' => closers.push(match c {
                    '<' => '>',
                    '(' => ')',
                    '[' => ']',
                    _ => '}',
                }),
                // As in the `>=` of an integer set.
                '>' if after.starts_with('=') && closers.last() != Some(&'>') => {}
                '>' | ')' | ']' | '}' if closers.pop() != Some(c) => {
                    return Err(Error::new(format!("unbalanced '{c}' character in pretty dialect name")).at(here));
                }
                '>' if closers.is_empty() => {
                    self.resume(after);
                    return Ok(());
                }
                '-' => after = after.strip_prefix('>').unwrap_or(after),
                '"' => after = quoted(after).ok_or_else(|| Error::new("expected '\"' in string literal").at(here))?.1,
                '#' | '!' => after = suffix_name(after).1,
                '0'..='9' | 'a'..='z' => after = span(after, |b| b.is_ascii_alphanumeric() || b".,_ ".contains(&b)).1,
                _ => {}
            }
            if let Some(run) = rest.get(..rest.len().saturating_sub(after.len())) {
                visit(self, run, after);
            }
            rest = after;
        }
    }

    pub(super) fn skip_body(&mut self) -> Result<()> {
        self.scan_body(|_, _, _| ())
    }

    fn alias_piece(&self, run: &str, after: &str) -> Option<Piece> {
        let (sigil, name) = run.split_at_checked(1).filter(|(_, name)| is_alias(name, after))?;
        match sigil {
            "#" => self.attribute_aliases.get(name).cloned().map(Piece::Attribute),
            "!" => self.type_aliases.get(name).cloned().map(Piece::Type),
            _ => None,
        }
    }

    pub(super) fn opaque_body(&mut self) -> Result<Vec<Piece>> {
        let mut pieces = Vec::new();
        self.scan_body(|parser, run, after| match parser.alias_piece(run, after) {
            Some(piece) => pieces.push(piece),
            None if run == "\r" => {}
            None if !run.is_ascii() && run.chars().all(is_space) => push_text(&mut pieces, " "),
            None => push_text(&mut pieces, run),
        })?;
        Ok(pieces)
    }

    /// `sigil` and `name` have been seen, and `rest` follows them.
    fn dialect_value(&mut self, sigil: char, name: &str, rest: &'s str) -> Result<Opaque> {
        self.resume(rest);
        let body = rest.starts_with('<').then(|| self.opaque_body()).transpose()?;
        Ok(Opaque { name: self.name(&format!("{sigil}{name}")), body })
    }

    pub(super) fn dialect_type(&mut self) -> Result<Type> {
        let (name, rest) = self.peek_sigil_name('!', "a type")?;
        if is_alias(name, rest) {
            let ty = self.type_aliases.get(name).cloned();
            self.resume(rest);
            return ty.ok_or_else(|| Error::new(format!("undefined symbol alias id '{name}'")));
        }
        let ty = Type::new(TypeKind::Opaque(self.dialect_value('!', name, rest)?))?;
        Ok(share(&mut self.types, ty))
    }

    pub(super) fn dialect_attribute(&mut self) -> Result<Attribute> {
        let (name, rest) = self.peek_sigil_name('#', "an attribute value")?;
        if is_alias(name, rest) {
            let attribute = self.attribute_aliases.get(name).cloned();
            self.resume(rest);
            return attribute.ok_or_else(|| Error::new(format!("undefined symbol alias id '{name}'")));
        }
        let opaque = self.dialect_value('#', name, rest)?;
        Attribute::new(AttrKind::Opaque(opaque, self.optional_colon_type()?))
    }

    /// A dialect's attribute where a `:` that follows belongs to the op.
    pub(crate) fn untyped_attribute(&mut self) -> Result<Attribute> {
        match self.peek_sigil_name('#', "an attribute value") {
            Ok((name, rest)) if !is_alias(name, rest) => {
                Attribute::new(AttrKind::Opaque(self.dialect_value('#', name, rest)?, None))
            }
            _ => self.attribute(),
        }
    }

    /// The `<...> : type` of a builtin attribute that is kept as text.
    pub(super) fn opaque_attribute(&mut self, name: &str) -> Result<Attribute> {
        let opaque = Opaque { name: self.name(name), body: Some(self.opaque_body()?) };
        Attribute::new(AttrKind::Opaque(opaque, Some(self.colon_type()?)))
    }

    /// The `[id]<attribute>` after `distinct`.
    pub(super) fn distinct(&mut self) -> Result<Attribute> {
        self.expect("[")?;
        let id: u64 = self.decimal()?;
        self.expect("]")?;
        let opaque = Opaque { name: self.name(&format!("distinct[{id}]")), body: Some(self.opaque_body()?) };
        Attribute::new(AttrKind::Opaque(opaque, None))
    }

    /// `#name = attribute` or `!name = type`.
    pub(super) fn alias_definition(&mut self) -> Result<()> {
        let (start, is_type) = (self.offset(), self.at("!"));
        let name = self.sigil_name(if is_type { '!' } else { '#' }, "an alias name")?;
        if name.contains('.') {
            return Err(Error::new("names with a '.' are reserved for dialect-defined names").at(start));
        }
        self.expect("=")?;
        let redefined = if is_type {
            let ty = Type(self.ty()?.0.named(name.into()));
            self.type_aliases.insert(name, ty).is_some()
        } else {
            let attribute = Attribute(self.attribute()?.0.named(name.into()));
            self.attribute_aliases.insert(name, attribute).is_some()
        };
        if redefined { Err(Error::new(format!("redefinition of alias id '{name}'")).at(start)) } else { Ok(()) }
    }

    /// The text between `{-#` and `#-}`.
    pub(super) fn trailer(&mut self) -> Result<String> {
        let unclosed = self.error("expected '#-}' to end the file's metadata");
        let (mut rest, mut text) = (self.rest.strip_prefix("{-#").ok_or_else(|| unclosed.clone())?, String::new());
        while !rest.starts_with("#-}") {
            let mut chars = rest.chars();
            let c = chars.next().ok_or_else(|| unclosed.clone())?;
            rest = chars.as_str();
            match c {
                '"' => {
                    let (inside, after) = quoted(rest).ok_or_else(|| unclosed.clone())?;
                    text.extend(["\"", inside, "\""]);
                    rest = after;
                }
                '\r' => {}
                _ => text.push(if !c.is_ascii() && is_space(c) { ' ' } else { c }),
            }
        }
        self.rest = rest;
        self.expect("#-}")?;
        Ok(text)
    }
}
