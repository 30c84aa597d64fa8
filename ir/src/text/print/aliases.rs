//! Aliases are defined as their values are met, so unused ones vanish and values from other modules bring theirs.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Printer;
use crate::{Attribute, Name, Type};

/// A value of more parts than this keeps its alias even when aliases are inlined, or text could grow exponentially.
const LARGEST_INLINED: usize = 4096;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Aliased {
    Type(Type),
    Attribute(Attribute),
}

pub(super) struct Aliases {
    largest_inlined: usize,
    names: FxHashMap<Aliased, Name>,
    taken: FxHashSet<Name>,
    pub(super) definitions: String,
}

impl Aliases {
    pub(super) fn new(inline: bool) -> Self {
        let largest_inlined = if inline { LARGEST_INLINED } else { 0 };
        Self { largest_inlined, names: FxHashMap::default(), taken: FxHashSet::default(), definitions: String::new() }
    }

    fn claim(&mut self, wanted: String) -> Name {
        let mut name = Name::from(wanted);
        while !self.taken.insert(name.clone()) {
            // An alias that starts with a digit can hold nothing but digits, so the suffix is digits.
            name = format!("{name}{}", self.taken.len()).into();
        }
        name
    }
}

impl Printer {
    /// Writes the alias of `ty`, if it keeps one.
    pub(super) fn type_alias(&mut self, ty: &Type) -> bool {
        let alias = ty.0.alias().filter(|_| ty.0.expanded_nodes() > self.aliases.largest_inlined);
        alias.map(|alias| self.alias('!', alias, Aliased::Type(ty.clone()))).is_some()
    }

    pub(super) fn attribute_alias(&mut self, attribute: &Attribute) -> bool {
        let alias = attribute.0.alias().filter(|_| attribute.0.expanded_nodes() > self.aliases.largest_inlined);
        alias.map(|alias| self.alias('#', alias, Aliased::Attribute(attribute.clone()))).is_some()
    }

    fn alias(&mut self, sigil: char, wanted: &str, value: Aliased) {
        if let Some(name) = self.aliases.names.get(&value) {
            return self.out.push_str(name);
        }
        let outer = std::mem::take(&mut self.out);
        match &value {
            Aliased::Type(ty) => self.type_in_full(ty),
            Aliased::Attribute(attribute) => self.attribute_in_full(attribute, false),
        }
        let text = std::mem::replace(&mut self.out, outer);
        let name = self.aliases.claim(format!("{sigil}{wanted}"));
        self.aliases.definitions.extend([&*name, " = ", &text, "\n"]);
        self.push(&name);
        self.aliases.names.insert(value, name);
    }
}
