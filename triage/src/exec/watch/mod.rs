//! Which passes, patterns and folds a tool runs, seen from outside. See docs/explaining.md.
//!
//! MLIR calls each kind from one function, which even a stripped shared library exports. The tracer stops there.

mod code;
mod objects;
#[cfg(test)]
mod tests;
mod watcher;

use std::ops::Range;
use std::sync::Arc;

use super::Frame;
use super::binary::{AddressSpace, Binary};
use super::coverage::EntryKind;
pub(crate) use code::{Code, Line};
pub(super) use objects::Objects;
pub(crate) use watcher::Watcher;

/// What to do in one run, beside noting the rewrites.
#[derive(Clone, Default)]
pub(crate) struct Watch {
    /// Once so many patterns and folds have applied, all others decline.
    pub(crate) most_rewrites: Option<usize>,
    /// How many times to print the program between rewrites. The flags must ask for the generic form.
    pub(crate) snapshots: usize,
    /// The code whose blocks are noted as they run.
    pub(crate) code: Option<Arc<Code>>,
    /// Watches the calls of `free`, and nothing else.
    pub(crate) frees: Option<Frees>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Frees {
    Number,
    StackOf(u32),
}

/// A pass, a pattern or a fold.
pub(crate) struct Rewriter {
    pub(crate) kind: EntryKind,
    /// As in C++, such as `FoldCast<tensor::PadOp>` or `arith::AddIOp::fold`. Empty where the build does not tell.
    pub(crate) name: String,
    /// Its virtual methods.
    methods: Vec<Place>,
}

/// An address in a file.
pub(super) type Place = (Arc<Binary>, u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Progress {
    Applied,
    Declined,
    /// The run ended inside it.
    Unfinished,
}

/// One call of a rewriter.
pub(crate) struct Rewrite {
    pub(crate) by: Arc<Rewriter>,
    /// The name of the op that it was given.
    pub(crate) op: Option<Arc<str>>,
    pub(crate) progress: Progress,
    /// The rewrite within which it ran.
    pub(crate) parent: Option<usize>,
    /// The last snapshot before it began, and the first after it ended.
    pub(crate) before: Option<usize>,
    pub(crate) after: Option<usize>,
}

#[derive(Default)]
pub(crate) struct Trace {
    /// In the order in which they began.
    pub(crate) rewrites: Vec<Rewrite>,
    /// There were too many, and the later ones are missing.
    pub(crate) is_cut: bool,
    /// Whole programs in generic form.
    pub(crate) snapshots: Vec<String>,
    /// The run ended while the next one was printed.
    pub(crate) died_printing: bool,
    /// Where each lies in the log.
    pub(super) printed: Vec<Range<usize>>,
    /// The blocks of the watched [`Code`], in the order in which they first ran.
    pub(crate) blocks: Vec<usize>,
    /// The number of the call of `free` whose memory the run died of.
    pub(super) fatal_free: Option<u32>,
    pub(super) stack_of_free: Vec<Frame>,
}

impl Trace {
    /// The patterns and folds that changed the program.
    pub(crate) fn applied(&self) -> impl DoubleEndedIterator<Item = &Rewrite> {
        self.rewrites.iter().filter(|it| it.progress == Progress::Applied && it.by.kind != EntryKind::Pass)
    }

    /// Those within which the run ended, innermost first.
    pub(crate) fn unfinished(&self) -> impl Iterator<Item = &Rewrite> {
        self.rewrites.iter().rev().filter(|it| it.progress == Progress::Unfinished && !self.is_cut)
    }

    /// The patterns and folds that repeat at the end, each once, if they have gone round three times.
    pub(crate) fn cycle(&self) -> Vec<&Rewrite> {
        let applied: Vec<&Rewrite> = self.applied().collect();
        let is_same = |a: &Rewrite, b: &Rewrite| a.by.name == b.by.name && a.op == b.op;
        let repeats = |&period: &usize| {
            let tail = &applied[applied.len() - 3 * period..];
            tail.iter().zip(&tail[period..]).all(|(a, b)| is_same(a, b))
        };
        let period = (1..=applied.len() / 3).find(repeats).unwrap_or(0);
        let mut cycle: Vec<&Rewrite> = Vec::new();
        for &rewrite in &applied[applied.len() - period..] {
            cycle.extend(cycle.iter().all(|other| other.by.name != rewrite.by.name).then_some(rewrite));
        }
        cycle
    }
}

/// MLIR's functions that the tracer stops in or calls.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Function {
    RunPass,
    ApplyPatterns,
    Fold,
    FoldWithOperands,
    NewFlags,
    ErrorStream,
    Print,
}

impl Function {
    fn of(symbol: &str) -> Option<Self> {
        let Some(rest) = symbol.strip_prefix("_ZN4mlir") else {
            return (symbol == "_ZN4llvm4errsEv").then_some(Self::ErrorStream);
        };
        let function = match rest {
            "15OpPrintingFlagsC1Ev" | "15OpPrintingFlagsC2Ev" => Self::NewFlags,
            "9Operation5printERN4llvm11raw_ostreamERKNS_15OpPrintingFlagsE" => Self::Print,
            _ if rest.starts_with("6detail17OpToOpPassAdaptor3runEPNS_4PassEPNS_9OperationE") => Self::RunPass,
            _ if rest.starts_with("17PatternApplicator15matchAndRewriteEPNS_9OperationE") => Self::ApplyPatterns,
            _ if rest.starts_with("9Operation4foldERN4llvm15SmallVectorImpl") => Self::Fold,
            _ if rest.starts_with("9Operation4foldEN4llvm8ArrayRef") => Self::FoldWithOperands,
            _ => return None,
        };
        // A compiler's clone of a function may take other arguments.
        (!rest.contains('.')).then_some(function)
    }
}

/// What a [`Watcher`] shares with the tracer.
#[derive(Default)]
pub(super) struct Session {
    pub(super) watch: Watch,
    pub(super) trace: Trace,
    pub(super) objects: Objects,
    functions: Option<Vec<(Function, Place)>>,
}

impl Session {
    /// Where the process has those that it has.
    pub(super) fn functions(&mut self, space: &AddressSpace) -> Vec<(Function, u64)> {
        let find = || {
            let binaries = space.files().filter_map(Binary::open);
            let within = |binary: Arc<Binary>| -> Vec<_> {
                let found = binary.symbols().filter_map(|(address, symbol)| Some((Function::of(symbol)?, address)));
                found.map(|(function, address)| (function, (Arc::clone(&binary), address))).collect()
            };
            binaries.flat_map(within).collect()
        };
        let functions = self.functions.get_or_insert_with(find).iter();
        functions.filter_map(|(function, place)| Some((*function, space.address_of(place)?))).collect()
    }
}
