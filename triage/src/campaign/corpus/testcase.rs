//! A program as the campaign keeps it: generic text that can stand among siblings, and its features.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use rustc_hash::{FxHashMap, FxHashSet};
use shakedown_fuzz::mutate::MUTATORS;
use shakedown_ir::{Module, Op, OpId};

use super::features::{Feature, Key, OpKey};
use crate::campaign::tuning::TUNING;
use crate::project::Vocabulary;
use crate::tool::pack::{NestedPass, module_of};

/// Names a known pipeline: the pass that it starts with, and its position among those.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct HintId {
    pub(crate) pass: usize,
    pub(crate) position: usize,
}

/// Testcases that share a pipeline. Its first pass chose them.
#[derive(Clone)]
pub(crate) struct Batch {
    pub(crate) passes: Vec<NestedPass>,
    pub(crate) programs: Vec<Arc<Testcase>>,
}

impl Batch {
    pub(crate) fn part(&self) -> (&[NestedPass], Vec<&str>) {
        (&self.passes, self.programs.iter().map(|program| &*program.text).collect())
    }

    /// With passes of ordinary speed. Reading a program costs as much as one of those.
    pub(crate) fn expected_seconds(&self) -> f32 {
        let programs: f32 = self.programs.iter().map(|program| program.cost()).sum();
        programs * TUNING.seconds_a_program as f32 * (1 + self.passes.len()) as f32 / 2.0
    }
}

pub(crate) struct Testcase {
    pub(crate) text: String,
    pub(crate) features: Box<[Feature]>,
    /// The pipelines of the test file that it descends from.
    pub(crate) hints: Arc<[HintId]>,
    pub(crate) origin: Origin,
    /// It has something that no test of the project has. This and the next are known only for a downstream compiler.
    pub(crate) is_unusual: bool,
    pub(crate) vocabulary: Arc<Vocabulary>,
    /// How much time it has cost at known bugs.
    strikes: AtomicU8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Seed,
    BuiltIn,
    Stored,
    Generated,
    Discovered,
    Lowered,
    /// A variant of this op.
    Swept(OpKey),
    /// A variant of an exemplar, for the pipeline of that alone.
    Varied,
    /// A shape that was grown for one pipeline.
    Grown,
    /// A test with other constants, sizes or elements.
    Neighbour,
    /// What the first passes of one of the project's pipelines make of an entry program.
    Fed,
    /// A testcase with a transform script put in. It is made for one run.
    Scripted,
    /// By this mutator, last.
    Mutant(usize),
}

impl Origin {
    pub(crate) fn source(self) -> &'static str {
        match self {
            Self::Seed => "seeds",
            Self::BuiltIn => "built-in seeds",
            Self::Stored => "stored corpus",
            Self::Generated => "generation",
            Self::Discovered => "discovery",
            Self::Lowered => "lowering",
            Self::Swept(_) => "sweeps",
            Self::Varied => "exemplars",
            Self::Grown => "growth",
            Self::Neighbour => "neighbours",
            Self::Fed => "pipelines",
            Self::Scripted => "scripts",
            Self::Mutant(_) => "mutation",
        }
    }

    /// Whether it waits in the queue to be verified. The others are what the target has printed.
    pub(crate) fn is_candidate(self) -> bool {
        matches!(
            self,
            Self::Generated | Self::Swept(_) | Self::Varied | Self::Grown | Self::Neighbour | Self::Mutant(_)
        )
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Mutant(mutator) => f.write_str(MUTATORS[mutator].name()),
            _ => f.write_str(self.source()),
        }
    }
}

impl Testcase {
    pub(crate) fn new(mut text: String, features: Box<[Feature]>, hints: Arc<[HintId]>, origin: Origin) -> Self {
        // The corpus counts a program by its length.
        text.shrink_to_fit();
        Self { text, features, hints, origin, is_unusual: false, vocabulary: Arc::default(), strikes: AtomicU8::new(0) }
    }

    /// The same program, for other pipelines.
    pub(crate) fn with_hints(&self, hints: Arc<[HintId]>) -> Self {
        Self { hints, ..self.with_text(self.text.clone()) }
    }

    pub(crate) fn with_text(&self, text: String) -> Self {
        let plain = Self::new(text, self.features.clone(), Arc::clone(&self.hints), self.origin);
        Self { is_unusual: self.is_unusual, vocabulary: Arc::clone(&self.vocabulary), ..plain }
    }

    /// Of running it, in programs of the usual size.
    pub(crate) fn cost(&self) -> f32 {
        (1.0 + 2.0 * self.text.len() as f32 / TUNING.program_bytes as f32) / 3.0
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = Key> + Clone {
        self.features.iter().map(|feature| feature.key)
    }

    /// It turned out to be of no use, as when the target refuses it among its siblings.
    pub(crate) fn retire(&self) {
        self.strikes.store(TUNING.strikes, Relaxed);
    }

    /// It hit a known bug. One that does so in pass after pass is retired.
    pub(crate) fn strike(&self) {
        self.strikes.fetch_add(u8::from(!self.is_retired()), Relaxed);
    }

    pub(crate) fn is_retired(&self) -> bool {
        self.strikes.load(Relaxed) >= TUNING.strikes
    }
}

/// One module for each function that nothing refers to, with what it refers to and with every op that is no symbol.
pub(crate) fn by_function(module: Module) -> Vec<Module> {
    let Ok(root) = module.op(module.root()) else { return Vec::new() };
    let name = |op: Op<'_>| op.symbol_name().map(str::to_owned);
    let symbols: FxHashMap<String, Op<'_>> = root.children().filter_map(|op| Some((name(op)?, op))).collect();
    let referred: FxHashMap<OpId, Vec<Op<'_>>> =
        root.children().map(|op| (op.id(), references(op, &symbols))).collect();
    let used: FxHashSet<OpId> = referred.values().flatten().map(|op| op.id()).collect();
    let is_head = |op: &Op<'_>| name(*op).is_some() && !used.contains(&op.id()) && op.children().next().is_some();
    let heads: Vec<_> = root.children().filter(is_head).collect();
    if heads.len() < 2 {
        return vec![module];
    }
    let shared: Vec<_> = root.children().filter(|&op| name(op).is_none()).collect();
    let order: FxHashMap<OpId, usize> = root.children().enumerate().map(|(position, op)| (op.id(), position)).collect();
    let alone = |head| {
        let mut kept: Vec<Op<'_>> = [head].into_iter().chain(shared.iter().copied().take(TUNING.most_ops)).collect();
        let mut seen: FxHashSet<OpId> = kept.iter().map(|op| op.id()).collect();
        let mut next = 0;
        while let Some(op) = kept.get(next).filter(|_| next < TUNING.most_ops) {
            kept.extend(referred[&op.id()].iter().filter(|other| seen.insert(other.id())));
            next += 1;
        }
        kept.sort_by_key(|op| order[&op.id()]);
        module_of(root, kept)
    };
    heads.into_iter().filter_map(alone).collect()
}

/// The other top-level symbols that are named anywhere in `op`.
fn references<'m>(op: Op<'m>, symbols: &FxHashMap<String, Op<'m>>) -> Vec<Op<'m>> {
    let named = op.walk().flat_map(Op::symbol_uses).filter_map(|symbol| symbols.get(&*symbol.root).copied());
    named.filter(|&symbol| symbol != op).collect()
}

#[cfg(test)]
mod tests {
    use shakedown_ir::PrintOptions;

    use super::*;
    use crate::tool::pack::parse;

    #[test]
    fn each_function_leaves_with_its_callees_and_the_ops_that_are_no_symbols() {
        let text = r#"
            "x.func"() ({ "x.end"() : () -> () }) {sym_name = "callee"} : () -> ()
            "x.func"() ({ "x.call"() {to = @callee} : () -> () }) {sym_name = "caller"} : () -> ()
            "x.func"() ({ "x.end"() : () -> () }) {sym_name = "alone"} : () -> ()
            "x.script"() : () -> ()"#;
        let holds = |module: &Module| {
            ["\"callee", "caller", "alone", "x.script"].map(|word| module.print(PrintOptions::GENERIC).contains(word))
        };
        let modules = by_function(parse(text).unwrap());
        assert_eq!(
            modules.iter().map(holds).collect::<Vec<_>>(),
            [[true, true, false, true], [false, false, true, true]]
        );
    }
}
