//! `--help` and `--list-passes`, in `mlir-opt`'s layout, which tools read to learn a target's passes.

use std::collections::BTreeSet;

use shakedown_ir::dialects;

use super::args::FLAGS;
use crate::{OptionKind, OptionSpec, Registry};

const HELP_COLUMN: usize = 48;

fn row(left: &str, help: &str) -> String {
    format!("{left:HELP_COLUMN$} - {help}\n")
}

pub(super) fn help(registry: &Registry) -> String {
    let flags: String = FLAGS.iter().map(|flag| row(&format!("  {}", flag.usage()), flag.help)).collect();
    format!(
        "OVERVIEW: Shakedown's optimizer driver\n\n{}USAGE: shakedown-opt [options] <input file>\n\nOPTIONS:\n\n\
         General options:\n\n{flags}  Compiler passes to run\n{}",
        dialects(),
        passes(registry, "    ")
    )
}

pub(super) fn dialects() -> String {
    let names: BTreeSet<&str> = dialects::ops().iter().filter_map(|def| def.name.split('.').next()).collect();
    format!("Available Dialects: {}\n", Vec::from_iter(names).join(", "))
}

pub(super) fn passes(registry: &Registry, indent: &str) -> String {
    let mut text = format!("{indent}Passes:\n");
    for pass in registry.passes() {
        text.push_str(&row(&format!("{indent}  --{}", pass.name()), &format!("  {}", pass.summary())));
        text.extend(pass.options().iter().map(|spec| option(spec, indent)));
    }
    text
}

fn option(spec: &OptionSpec, indent: &str) -> String {
    let (value, choices): (_, &[&str]) = match spec.kind {
        OptionKind::Flag => ("", &[]),
        OptionKind::Integer => ("=<long>", &[]),
        OptionKind::Choice(choices) => ("=<value>", choices),
        OptionKind::Text | OptionKind::List => ("=<string>", &[]),
    };
    let mut text = row(&format!("{indent}    --{}{value}", spec.name), spec.help);
    text.extend(choices.iter().map(|choice| row(&format!("    ={choice}"), &format!("  {choice}"))));
    text
}
