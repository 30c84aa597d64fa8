//! The ways in which a tool fails.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::exec::Poison;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Kind {
    Assertion,
    Unreachable,
    /// `LLVM ERROR`, or an internal error of a pass on our own IR.
    FatalError,
    Sanitizer,
    /// An uncaught C++ exception.
    Exception,
    /// The allocator found its own data damaged.
    HeapCorruption,
    StackOverflow,
    /// A segmentation fault, or another signal from the processor.
    Signal,
    /// An abort that gave no reason.
    Abort,
    /// A Rust panic.
    Panic,
    Hang,
    OutOfMemory,
    InvalidOutput,
    RoundTrip,
    WrongCode,
    Refusal,
    UseAfterFree,
    /// A crash that comes only when new memory is overwritten too, and not for what was freed.
    UninitializedRead,
    Nondeterminism,
    NonConvergence,
    Slow,
    PatternApi,
    /// An error diagnostic in a log or a report: a proper refusal, or a pass that failed.
    Error,
}

impl Kind {
    /// The name used in JSON and on the command line.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Assertion => "assertion",
            Self::Unreachable => "unreachable",
            Self::FatalError => "fatal-error",
            Self::Sanitizer => "sanitizer",
            Self::Exception => "exception",
            Self::HeapCorruption => "heap-corruption",
            Self::StackOverflow => "stack-overflow",
            Self::Signal => "signal",
            Self::Abort => "abort",
            Self::Panic => "panic",
            Self::Hang => "hang",
            Self::OutOfMemory => "out-of-memory",
            Self::InvalidOutput => "invalid-output",
            Self::RoundTrip => "round-trip",
            Self::WrongCode => "wrong-code",
            Self::Refusal => "refusal",
            Self::UseAfterFree => "use-after-free",
            Self::UninitializedRead => "uninitialized-read",
            Self::Nondeterminism => "nondeterminism",
            Self::NonConvergence => "non-convergence",
            Self::Slow => "slow",
            Self::PatternApi => "pattern-api",
            Self::Error => "error",
        }
    }

    /// Whether the process dies of it by itself.
    pub(crate) fn is_crash(self) -> bool {
        self.is_check() || self.is_unchecked() || matches!(self, Self::Exception | Self::Abort | Self::Panic)
    }

    /// Whether each try at it takes as long as hundreds at a crash.
    pub(crate) fn is_costly(self) -> bool {
        self.is_stall() || matches!(self, Self::Slow | Self::NonConvergence | Self::Nondeterminism)
    }

    /// Whether it shows only on a poisoned heap.
    pub(crate) fn needs_poison(self) -> bool {
        matches!(self, Self::UseAfterFree | Self::UninitializedRead)
    }

    /// Whether the process dies, on a poisoned heap at least.
    pub(crate) fn is_fatal(self) -> bool {
        self.is_crash() || self.needs_poison()
    }

    /// What a command needs in its environment to show it.
    pub(crate) fn environment(self) -> Vec<String> {
        let settings = Poison::All.environment().into_iter().filter(|_| self.needs_poison());
        settings.map(|(name, value)| format!("{name}={value}")).collect()
    }

    /// Whether a run has to use up a limit to show it.
    pub(crate) fn is_stall(self) -> bool {
        matches!(self, Self::Hang | Self::OutOfMemory)
    }

    /// Whether it depends on the layout of memory, which differs from run to run.
    pub(crate) fn is_memory_fault(self) -> bool {
        matches!(self, Self::Signal | Self::HeapCorruption)
    }

    /// Whether the tool itself noticed the failure and said why.
    pub(crate) fn is_check(self) -> bool {
        matches!(self, Self::Assertion | Self::Unreachable | Self::FatalError)
    }

    /// Whether a failed check can turn into this where checks are compiled out.
    pub(super) fn is_unchecked(self) -> bool {
        matches!(self, Self::Signal | Self::HeapCorruption | Self::Sanitizer | Self::StackOverflow)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Signal => f.pad("fatal signal"),
            Self::NonConvergence => f.pad(self.name()),
            Self::PatternApi => f.pad("pattern API"),
            _ => f.pad(&self.name().replace('-', " ")),
        }
    }
}
