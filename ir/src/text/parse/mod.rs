//! Reading text. There is no token stream: each rule looks at the characters that it expects.

mod affine;
mod attributes;
mod cursor;
mod custom;
mod elements;
mod format;
mod locations;
mod opaque;
mod ops;
mod scopes;
mod types;

use std::str::FromStr;

use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::custom::OpParser;
use self::ops::OpReader;
pub(crate) use self::scopes::{Argument, Operand};
use crate::error::ensure;
use crate::{Attribute, Dictionary, Error, LIMITS, Module, Name, Result, Type};

/// Reads punctuation, types and attributes.
pub(crate) struct Parser<'s> {
    source: &'s str,
    /// What is left. It never starts with white space or a comment.
    rest: &'s str,
    depth: usize,
    type_aliases: FxHashMap<&'s str, Type>,
    attribute_aliases: FxHashMap<&'s str, Attribute>,
    // Equal values share their memory.
    types: FxHashSet<Type>,
    dictionaries: FxHashSet<Dictionary>,
    names: FxHashSet<Name>,
}

impl<'s> Parser<'s> {
    fn new(source: &'s str) -> Result<Self> {
        ensure!(
            source.len() <= LIMITS.input_bytes,
            "the input is larger than the limit of {} MiB",
            LIMITS.input_bytes >> 20
        );
        // The magic number's third byte is not UTF-8, so text holds it replaced or as Latin-1.
        let bytecode = ["ML\u{fffd}R", "ML\u{ef}R"].iter().any(|magic| source.starts_with(magic));
        ensure!(!bytecode, "the input is MLIR bytecode; convert it to text with mlir-opt");
        let mut parser = Self {
            source,
            rest: source,
            depth: 0,
            type_aliases: FxHashMap::default(),
            attribute_aliases: FxHashMap::default(),
            types: FxHashSet::default(),
            dictionaries: FxHashSet::default(),
            names: FxHashSet::default(),
        };
        parser.resume(source);
        Ok(parser)
    }

    fn whole<T>(source: &'s str, rule: fn(&mut Self) -> Result<T>) -> Result<T> {
        let mut parser = Self::new(source)?;
        let value = rule(&mut parser)?;
        if parser.rest.is_empty() { Ok(value) } else { Err(parser.expected("the end of the text")) }
    }

    /// Runs a rule that may come back to itself, and places its errors.
    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        // Text nests a little deeper than the value that it spells.
        if self.depth > LIMITS.nesting.saturating_add(4) {
            return Err(self.error(format!("value nests deeper than the limit of {}", LIMITS.nesting)));
        }
        let (start, depth) = (self.offset(), self.depth);
        self.depth = depth.saturating_add(1);
        let result = rule(self);
        self.depth = depth;
        result.map_err(|error| error.at(start))
    }

    fn name(&mut self, text: &str) -> Name {
        if let Some(name) = self.names.get(text) {
            return name.clone();
        }
        let name = Name::from(text);
        self.names.insert(name.clone());
        name
    }
}

fn share<T: Clone + Eq + std::hash::Hash>(known: &mut FxHashSet<T>, value: T) -> T {
    known.get(&value).cloned().unwrap_or_else(|| {
        known.insert(value.clone());
        value
    })
}

impl Module {
    /// Reads MLIR text, without verifying it. Ops that are not in one `module` are put into one.
    pub fn parse(source: &str) -> Result<Module> {
        OpReader::new(Parser::new(source)?).file()
    }
}

impl FromStr for Type {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Parser::whole(text, Parser::ty)
    }
}

impl FromStr for Attribute {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Parser::whole(text, Parser::attribute)
    }
}
