//! Gives symbols short names. Values and blocks are numbered by the printer anyway.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use shakedown_fuzz::generic;
use shakedown_ir::{Module, Op};

use super::Program;
use crate::reduce::edits::{Edits, chunks};
use crate::reduce::tokens::Tokens;

pub(super) fn edits<'a>(program: &'a Program, edits: &mut Edits<'a, Program>) {
    let names: IndexSet<&str> = program.ops().filter_map(Op::symbol_name).collect();
    let letters = || ('f'..='z').map(String::from).chain((0..).map(|number| format!("f{number}")));
    let long = names.iter().copied().filter(|name| name.len() != 1);
    let renamings: Vec<(&str, String)> = long.zip(letters().filter(|name| !names.contains(&**name))).collect();
    for (place, chunk) in chunks(renamings.len()) {
        let renamings = renamings[chunk].to_vec();
        edits.add(place, move || {
            program.with(Module::parse(&rename(&program.text, renamings.into_iter().collect())).ok()?)
        });
    }
}

/// On the text, so that it reaches the references inside the attributes and types of any dialect.
fn rename(text: &str, renamings: FxHashMap<&str, String>) -> String {
    let tokens = Tokens::new(text);
    tokens.replace((0..tokens.len()).filter_map(|index| {
        let token = tokens.get(index);
        let new = renamings.get(token.trim_start_matches('@').trim_matches('"'))?;
        let is_definition = index.checked_sub(2).is_some_and(|name| tokens.get(name) == generic::SYMBOL_NAME);
        let written = if is_definition { format!("\"{new}\"") } else { format!("@{new}") };
        (is_definition || token.starts_with('@')).then_some((index..index + 1, written))
    }))
}
