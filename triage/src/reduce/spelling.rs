//! The ways in which the target can print a program.

use super::pipeline::Flags;
use crate::target::flag_name;

pub(super) const UNREGISTERED: &str = "--allow-unregistered-dialect";
pub(super) const GENERIC: &str = "--mlir-print-op-generic";
pub(super) const LOCATIONS: &str = "--mlir-print-debuginfo";
/// Keeps aliases out of the output, so that every line stands on its own.
pub(super) const NO_ALIASES: &str = "--mlir-print-local-scope";
pub(super) const UNVERIFIED: [&str; 2] = ["--mlir-very-unsafe-disable-verifier-on-parsing", "--verify-each=false"];
/// Settings without which the tool could not read the program.
const SETTINGS_TO_READ: [&str; 3] = ["irdl-file", "load-dialect-plugin", "no-implicit-module"];

pub(super) struct Spelling {
    pub(super) flags: Vec<String>,
    /// Leaves out the module around the program, since the parser puts one there anyway.
    pub(super) is_bare: bool,
}

impl Spelling {
    /// Runs the passes of `flags`, if it has any, and prints in this form.
    pub(super) fn new(flags: &Flags, form: &[&str]) -> Self {
        let mut flags = flags.retain_settings(|setting| SETTINGS_TO_READ.contains(&flag_name(setting))).to_args();
        flags.extend([UNREGISTERED, "--mlir-disable-threading"].iter().chain(form).map(ToString::to_string));
        Self { flags, is_bare: false }
    }

    pub(super) fn tidy(&self, printed: &str) -> String {
        let whole = printed.trim();
        without_module(whole).filter(|_| self.is_bare).unwrap_or_else(|| format!("{whole}\n"))
    }
}

pub(super) fn without_module(text: &str) -> Option<String> {
    let wrappers = [("module {\n", "}"), ("\"builtin.module\"() ({\n", "}) : () -> ()")];
    let body = wrappers.iter().find_map(|(open, close)| text.trim_end().strip_prefix(open)?.strip_suffix(close))?;
    let lines = body.lines().flat_map(|line| [line.strip_prefix("  ").unwrap_or(line), "\n"]);
    Some(lines.collect())
}
