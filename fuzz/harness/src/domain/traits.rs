//! What an op is like apart from its operands and results: its regions, and the kinds of value in its attributes.
//! A weak verifier checks none of it, and a pass counts on all of it.

use shakedown_ir::{AttrKind, Attribute, Op};

use super::Anatomy;
use crate::generic::{attributes, is_structural};

/// Each in words that can follow "it is not so that".
pub(super) fn traits(op: Op<'_>) -> Vec<String> {
    let own = attributes(op).filter(|(name, _)| !is_structural(name) && !name.contains('.'));
    let mut traits = Vec::from_iter(own.map(|(name, value)| format!("`{name}` is {}", kind_of(value))));
    for (index, region) in op.regions().enumerate() {
        let how = match region.blocks().next() {
            None => "is empty",
            Some(entry) if entry.arguments().next().is_none() => "takes no arguments",
            Some(_) => "takes arguments",
        };
        traits.push(format!("region {index} {how}"));
    }
    if op.walk().skip(1).flat_map(Op::operands).any(|value| !value.is_defined_inside(op)) {
        traits.push("a region uses a value from outside".to_owned());
    }
    traits
}

fn kind_of(value: &Attribute) -> String {
    match value.kind() {
        AttrKind::Integer(_) | AttrKind::Float(_) => "a number".to_owned(),
        AttrKind::String(..) => "a string".to_owned(),
        AttrKind::SymbolRef(symbol) if symbol.nested.is_empty() => "a symbol".to_owned(),
        AttrKind::SymbolRef(_) => "a nested symbol".to_owned(),
        AttrKind::Type(ty) if Anatomy::of(ty).form.is_empty() => "a scalar type".to_owned(),
        AttrKind::Type(ty) => format!("a type like `{}`", Anatomy::of(ty).form),
        AttrKind::Array(items) => items
            .first()
            .map_or("an empty list".to_owned(), |first| format!("a list that starts with {}", kind_of(first))),
        _ => "another kind of value".to_owned(),
    }
}
