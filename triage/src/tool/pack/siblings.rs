//! Programs as modules that stand side by side in one part of a file.

pub(crate) use shakedown_fuzz::generic::module_of;
use shakedown_ir::{Module, Op, PrintOptions};

use super::MARKER;

const MOST_BYTES: usize = 48 << 10;

/// What the target reads of generic form.
#[derive(Clone, Copy)]
pub(crate) struct Syntax {
    /// Before MLIR 17 every attribute stood in the one dictionary.
    pub(crate) has_properties: bool,
}

impl Syntax {
    /// `None` for a program that is too large, or that would cut a packed file in two.
    pub(crate) fn write(self, mut module: Module) -> Option<String> {
        module.clear_trailers();
        // Siblings may not share a name.
        module.remove_attr(module.root(), "sym_name").ok()?;
        let mut options = PrintOptions::GENERIC;
        (options.inline_aliases, options.locations, options.before_properties) = (true, false, !self.has_properties);
        Some(module.print(options)).filter(|text| text.len() <= MOST_BYTES && !text.contains(MARKER))
    }
}

pub(crate) fn parse(text: &str) -> Option<Module> {
    Module::parse(text).inspect_err(|error| tracing::debug!("cannot read what the target printed: {error}")).ok()
}

/// The modules that stand side by side in `part`.
pub(crate) fn siblings(part: &Module) -> impl Iterator<Item = Module> {
    let modules = part.op(part.root()).into_iter().flat_map(Op::children);
    modules.filter(|op| op.name() == "builtin.module").filter_map(|op| module_of(op, op.children()))
}
