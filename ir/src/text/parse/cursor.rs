//! Characters, words, numbers and lists.

use std::borrow::Cow;

use super::Parser;
use crate::text::{is_identifier_part, is_identifier_start, strings};
use crate::{Error, Result};

/// Spaces that editors, mail and web pages put into text count as spaces.
pub(super) fn is_space(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\0')
}

/// The longest prefix of ASCII bytes that pass `test`, and the rest.
#[inline]
pub(super) fn span(text: &str, test: impl Fn(u8) -> bool) -> (&str, &str) {
    let length = text.bytes().position(|byte| !test(byte)).unwrap_or(text.len());
    text.split_at_checked(length).unwrap_or(("", text))
}

/// What follows `%`, `^`, `#` or `!`: digits, or a name that may hold `-`.
pub(super) fn suffix_name(text: &str) -> (&str, &str) {
    if text.starts_with(|c: char| c.is_ascii_digit()) {
        span(text, |byte| byte.is_ascii_digit())
    } else {
        span(text, |byte| is_identifier_part(byte) || byte == b'-')
    }
}

/// For text that starts after an opening quote: what is between the quotes, and what follows.
pub(super) fn quoted(text: &str) -> Option<(&str, &str)> {
    let mut escaped = false;
    let end = text.bytes().position(|byte| {
        let ends = (byte == b'"' && !escaped) || byte == b'\n';
        escaped = byte == b'\\' && !escaped;
        ends
    })?;
    let (inside, rest) = text.split_at_checked(end)?;
    Some((inside, rest.strip_prefix('"')?))
}

impl<'s> Parser<'s> {
    /// Goes on at `rest`, past white space and comments.
    #[inline]
    pub(super) fn resume(&mut self, rest: &'s str) {
        self.rest = rest.trim_ascii_start();
        if !matches!(self.peek(), Some(b'!'..=b'.' | b'0'..=b'~')) {
            self.skip_rare_space();
        }
    }

    fn skip_rare_space(&mut self) {
        self.rest = self.rest.trim_start_matches(is_space);
        while self.rest.starts_with("//") {
            self.rest = self.rest.split_once(['\n', '\r']).map_or("", |(_, rest)| rest).trim_start_matches(is_space);
        }
    }

    pub(crate) fn offset(&self) -> usize {
        self.source.len().saturating_sub(self.rest.len())
    }

    #[cold]
    pub(crate) fn error(&self, message: impl Into<String>) -> Error {
        Error::new(message).at(self.offset())
    }

    /// Names what was found instead, where that is hard to see.
    #[cold]
    pub(crate) fn expected(&self, what: &str) -> Error {
        match self.rest.chars().next() {
            None => Error::new(format!("expected {what}, but the text ends")).at(self.source.trim_end().len()),
            Some(c) if !c.is_ascii_graphic() => {
                self.error(format!("expected {what}, but found U+{:04X}", u32::from(c)))
            }
            Some(_) => self.error(format!("expected {what}")),
        }
    }

    #[inline]
    pub(crate) fn peek(&self) -> Option<u8> {
        self.rest.bytes().next()
    }

    #[inline]
    fn after(&self, token: &str) -> Option<&'s str> {
        let rest = self.rest.strip_prefix(token)?;
        let mid_word = token.bytes().next().is_some_and(is_identifier_start)
            && rest.bytes().next().is_some_and(is_identifier_part);
        (!mid_word).then_some(rest)
    }

    /// Whether this punctuation or whole keyword comes next.
    #[inline]
    pub(crate) fn at(&self, token: &str) -> bool {
        self.after(token).is_some()
    }

    #[inline]
    pub(crate) fn eat(&mut self, token: &str) -> bool {
        self.after(token).map(|rest| self.resume(rest)).is_some()
    }

    #[inline]
    pub(crate) fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("'{token}'"))) }
    }

    /// The bare identifier that comes next, without taking it.
    pub(crate) fn peek_word(&self) -> Option<&'s str> {
        self.peek().is_some_and(is_identifier_start).then(|| span(self.rest, is_identifier_part).0)
    }

    pub(crate) fn word(&mut self) -> Result<&'s str> {
        if !self.peek().is_some_and(is_identifier_start) {
            return Err(self.expected("an identifier"));
        }
        let (word, rest) = span(self.rest, is_identifier_part);
        self.resume(rest);
        Ok(word)
    }

    /// The name after `sigil`, and the text right after it. Nothing is taken.
    pub(super) fn peek_sigil_name(&self, sigil: char, what: &str) -> Result<(&'s str, &'s str)> {
        let found = self.rest.strip_prefix(sigil).map(suffix_name);
        found.filter(|(name, _)| !name.is_empty()).ok_or_else(|| self.expected(what))
    }

    pub(super) fn sigil_name(&mut self, sigil: char, what: &str) -> Result<&'s str> {
        let (name, rest) = self.peek_sigil_name(sigil, what)?;
        self.resume(rest);
        Ok(name)
    }

    pub(crate) fn string(&mut self) -> Result<Cow<'s, str>> {
        let opened = self.rest.strip_prefix('"').ok_or_else(|| self.expected("a string"))?;
        let (inside, rest) = quoted(opened).ok_or_else(|| self.error("expected '\"' in string literal"))?;
        let text = if inside.is_ascii() && !inside.contains('\\') {
            Cow::Borrowed(inside)
        } else {
            Cow::Owned(strings::unescape(inside).ok_or_else(|| self.error("unknown escape in string literal"))?)
        };
        self.resume(rest);
        Ok(text)
    }

    pub(crate) fn word_or_string(&mut self) -> Result<Cow<'s, str>> {
        if self.at("\"") { self.string() } else { self.word().map(Cow::Borrowed) }
    }

    /// `@name` or `@"name"`.
    pub(crate) fn symbol_name(&mut self) -> Result<Cow<'s, str>> {
        self.expect("@")?;
        self.word_or_string()
    }

    /// Decimal digits, and only those: in `0x4xf32` it takes the zero.
    pub(super) fn decimal<T: std::str::FromStr>(&mut self) -> Result<T> {
        let (digits, rest) = span(self.rest, |byte| byte.is_ascii_digit());
        let what = if digits.is_empty() { "an integer" } else { "a smaller integer" };
        let value = digits.parse().map_err(|_| self.expected(what))?;
        self.resume(rest);
        Ok(value)
    }

    pub(crate) fn at_number(&self) -> bool {
        self.peek().is_some_and(|byte| byte.is_ascii_digit() || byte == b'-') && !self.at("->")
    }

    /// A decimal or hexadecimal integer with an optional minus.
    pub(crate) fn integer(&mut self) -> Result<i64> {
        let start = self.offset();
        let value = self.big_integer()?;
        i64::try_from(value).map_err(|_| Error::new("integer value too large").at(start))
    }

    pub(crate) fn big_integer(&mut self) -> Result<num_bigint::BigInt> {
        self.number()?.to_integer()
    }

    /// One item or more, with commas between.
    pub(crate) fn commas<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        commas(self, item)
    }

    /// Any number of items between brackets.
    pub(crate) fn list<T>(&mut self, brackets: [&str; 2], item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        list(self, brackets, item)
    }
}

/// A reader that is built on the parser, so that lists can hand it to their items.
pub(super) trait Reads<'s> {
    fn parser(&mut self) -> &mut Parser<'s>;
}

impl<'s> Reads<'s> for Parser<'s> {
    fn parser(&mut self) -> &mut Parser<'s> {
        self
    }
}

pub(super) fn commas<'s, R: Reads<'s>, T>(reader: &mut R, mut item: impl FnMut(&mut R) -> Result<T>) -> Result<Vec<T>> {
    let mut items = Vec::new();
    loop {
        items.push(item(reader)?);
        if !reader.parser().eat(",") {
            return Ok(items);
        }
    }
}

pub(super) fn list<'s, R: Reads<'s>, T>(
    reader: &mut R,
    [open, close]: [&str; 2],
    item: impl FnMut(&mut R) -> Result<T>,
) -> Result<Vec<T>> {
    reader.parser().expect(open)?;
    let items = if reader.parser().at(close) { Vec::new() } else { commas(reader, item)? };
    reader.parser().expect(close)?;
    Ok(items)
}
