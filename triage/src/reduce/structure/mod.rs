//! Edits of the program as IR, one file a family.
//!
//! Most ops are of dialects that nobody declared to us, so an edit goes by the conventions of [`generic`].

mod attributes;
mod blocks;
mod dimensions;
mod draft;
mod elements;
mod focus;
mod names;
mod regions;
mod removal;
mod repair;
mod signatures;
mod types;
mod values;

use std::cell::OnceCell;
use std::rc::Rc;

use lazy_regex::{Lazy, Regex, lazy_regex};
use rustc_hash::FxHashSet;
use shakedown_fuzz::generic;
use shakedown_ir::{Module, Name, Op, PrintOptions};

use super::Size;
use super::edits::{Edits, Family, Place, Subject};
use crate::tool::Case;
use crate::tool::flags::flag_name;
use draft::Draft;
use repair::Surcharge;

/// An op's C++ class in a stack frame, or its name in a diagnostic.
static OP_IN_LOG: Lazy<Regex> = lazy_regex!(r"(\w+)::(\w+)Op\b|'(\w+)\.([\w.]+)' op\b");
pub(super) const HINTED: &str = "the op in the stack";
const MOST_HINTS: usize = 3;

/// What holds for all candidates.
#[derive(Clone)]
pub(super) struct Context {
    args: Vec<String>,
    /// The ops that the failure's log names, innermost first, as [`plain_name`] writes them.
    hints: Vec<String>,
    /// How many candidates are cheap to try.
    long_shots: usize,
    /// The dialects that the target has. Empty if that is unknown, or if no other can occur.
    pub(super) dialects: Vec<String>,
    /// The target refuses the program, so ops keep their operands, attributes and bodies: nothing would tell that an edit
    /// adds a second fault.
    pub(super) is_invalid: bool,
    /// Print the ops that we know in custom syntax.
    pub(super) custom: bool,
    /// MLIR 16 and older cannot read `<{...}>`.
    pub(super) has_properties: bool,
}

impl Context {
    pub(super) fn new(args: &[String], log: &str, packs: bool) -> Self {
        let names = OP_IN_LOG.captures_iter(log).filter_map(|found| found.get(2).or(found.get(4)));
        let names: indexmap::IndexSet<String> = names.map(|name| plain_name(name.as_str())).collect();
        Self {
            args: args.to_vec(),
            hints: names.into_iter().take(MOST_HINTS).collect(),
            long_shots: if packs { 256 } else { 8 },
            dialects: Vec::new(),
            is_invalid: false,
            custom: false,
            has_properties: true,
        }
    }

    pub(super) fn without_flag(&self, flag: &str) -> Self {
        Self {
            args: self.args.iter().filter(|arg| flag_name(arg) != flag_name(flag)).cloned().collect(),
            ..self.clone()
        }
    }

    fn is_unregistered(&self, op: Op<'_>) -> bool {
        !self.dialects.is_empty() && !self.dialects.iter().any(|dialect| dialect == op.dialect())
    }
}

/// `from_elements` and `FromElements` alike.
fn plain_name(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}

pub(super) struct Program {
    module: Module,
    text: String,
    context: Rc<Context>,
    /// If our verifier accepts this program, it is trusted to refuse candidates.
    verifies: bool,
    referenced: OnceCell<FxHashSet<Name>>,
}

impl Program {
    pub(super) fn parse(text: &str, context: &Context) -> Option<Self> {
        let module =
            Module::parse(text).inspect_err(|error| tracing::debug!("cannot read the program: {error}")).ok()?;
        let verifies = module.verify().is_ok();
        Some(Self::new(module, Rc::new(context.clone()), verifies))
    }

    fn new(module: Module, context: Rc<Context>, verifies: bool) -> Self {
        let mut options = PrintOptions::GENERIC;
        (options.generic, options.verified) = (!context.custom, true);
        (options.locations, options.inline_aliases, options.before_properties) = (true, true, !context.has_properties);
        let text = module.print(options);
        Self { module, text, context, verifies, referenced: OnceCell::new() }
    }

    fn with(&self, module: Module) -> Option<Self> {
        let verifies = module.verify().is_ok();
        let edited = (verifies || !self.verifies).then(|| Self::new(module, Rc::clone(&self.context), verifies));
        edited.filter(|edited| edited.text != self.text)
    }

    /// Every op but the root, outer ones first.
    fn ops(&self) -> impl Iterator<Item = Op<'_>> {
        self.module.walk().skip(1)
    }

    /// The return, if its operands can change with no need to change anything but the function's type.
    fn free_return<'a>(&self, function: Op<'a>) -> Option<Op<'a>> {
        let mut returns = generic::returns(function);
        returns.next().filter(|_| returns.next().is_none() && !self.is_referenced(function))
    }

    /// Whether anything refers to the symbol that `op` defines.
    fn is_referenced(&self, op: Op<'_>) -> bool {
        let referenced = self.referenced.get_or_init(|| self.ops().flat_map(generic::references).collect());
        op.symbol_name().is_some_and(|name| referenced.contains(name))
    }
}

impl<'a> Edits<'a, Program> {
    /// An edit of a copy of the program. It does not apply if `change` fails.
    fn draft(&mut self, program: &'a Program, place: Place, change: impl FnOnce(&mut Draft<'a>) -> Option<()> + 'a) {
        self.add(place, move || {
            let mut draft = Draft::new(program);
            change(&mut draft)?;
            program.with(draft.finish()?)
        });
    }
}

impl Subject for Program {
    const FAMILIES: &'static [(&'static str, Family<Self>)] = &[
        (HINTED, focus::hinted_ops),
        ("one part", focus::windows),
        ("one op", focus::each_op),
        ("ops", removal::ops),
        ("elements", elements::edits),
        ("a natural form", repair::edits),
        ("blocks", blocks::edits),
        ("regions", regions::edits),
        ("arguments and results", signatures::edits),
        ("values", values::edits),
        ("dimensions", dimensions::edits),
        ("attributes", attributes::removal),
        ("types", types::edits),
        ("constants", attributes::simplification),
        ("names", names::edits),
        ("groups of operands", signatures::undeclared_groups),
    ];

    fn case(&self) -> Case {
        Case { input: self.text.clone(), args: self.context.args.clone() }
    }

    fn adjust(&self, size: Size) -> Size {
        let Surcharge { flaws, tokens } = Surcharge::of(self);
        size.plus(flaws, tokens)
    }
}
