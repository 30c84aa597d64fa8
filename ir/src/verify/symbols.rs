//! The rules for declared symbols, symbol tables and functions.

use rustc_hash::FxHashSet;

use super::require;
use crate::{Attribute, Function, Op, Result, Traits, Visibility};

pub(super) fn check(op: Op<'_>) -> Result<()> {
    if op.has(Traits::SYMBOL) && op.symbol_name().is_some() {
        if let Some(visibility) = op.attr("sym_visibility") {
            let known = matches!(visibility.as_str(), Some("public" | "private" | "nested"));
            require!(op, known, "visibility expected to be public, private or nested, but got {visibility}");
        }
        let housed = op.parent().is_none_or(|parent| parent.def().is_none() || parent.has(Traits::SYMBOL_TABLE));
        require!(op, housed, "symbol's parent must have the SymbolTable trait");
    }
    if op.has(Traits::SYMBOL_TABLE) {
        let mut names = FxHashSet::default();
        for child in op.children() {
            if let Some(name) = child.attr("sym_name").and_then(Attribute::as_str) {
                require!(child, names.insert(name), "redefinition of symbol named '{name}'");
            }
        }
    }
    op.as_function().map_or(Ok(()), check_function)
}

fn check_function(function: Function<'_>) -> Result<()> {
    let (op, ty) = (function.op(), function.ty());
    match function.entry() {
        None => require!(op, op.visibility() != Visibility::Public, "symbol declaration cannot have public visibility"),
        Some(entry) => {
            // A kernel's buffers follow its arguments.
            let count = if op.dialect() == "gpu" { ty.inputs.len() } else { usize::MAX };
            let matches = entry.argument_types().take(count).eq(&ty.inputs);
            require!(op, matches, "entry block arguments must match the function signature");
        }
    }
    for (name, count) in [("arg_attrs", ty.inputs.len()), ("res_attrs", ty.results.len())] {
        let Some(all) = op.attr(name).and_then(Attribute::as_array) else { continue };
        require!(op, all.len() == count, "expects '{name}' to have {count} elements, but got {}", all.len());
        for attributes in all {
            let entries = attributes.as_dictionary().map(|dictionary| dictionary.entries());
            let prefixed = entries.is_some_and(|entries| entries.iter().all(|(name, _)| name.contains('.')));
            require!(op, prefixed, "arguments and results may only have dialect attributes");
        }
    }
    Ok(())
}
