//! Oracles for what does not crash: invalid output, a changed round trip, and wrong code. They never panic.

mod inputs;
mod observable;
mod round_trip;
mod scripts;
mod semantics;
mod slice;
#[cfg(test)]
mod tests;
mod vote;

use enumset::{EnumSet, EnumSetType};
use shakedown_ir::{Error, Module, Result};
use shakedown_passes::syntax::Pipeline;
use shakedown_passes::{PassManager, Registry, RunError};

#[doc(hidden)]
pub use inputs::{FloatRange, constants_in, exposing_arguments};
#[doc(hidden)]
pub use observable::observable;
pub use round_trip::{Change, first_change, round_trip};
#[doc(hidden)]
pub use scripts::{keeps_meaning, transforms};
pub use semantics::{Baseline, Comparison, Miscompilation, Sample};
#[doc(hidden)]
pub use slice::slice;
#[doc(hidden)]
pub use vote::{Answer, Split, Vote};

/// A way to tell that a run went wrong.
#[derive(Debug, Hash, EnumSetType)]
#[enumset(serialize_repr = "u16")]
pub enum Oracle {
    /// A signal, a failed assertion, a panic or a sanitizer's report.
    Crash,
    /// A run past its time limit.
    Hang,
    /// A run past its memory limit.
    OutOfMemory,
    /// Valid input that a pass makes invalid.
    InvalidOutput,
    /// Output that changes when it is parsed and printed again.
    RoundTrip,
    /// A pass that changes what a program computes.
    WrongCode,
    /// A whole pipeline that fails on a realistic program.
    Refusal,
    /// A run that dies or changes once freed memory is poisoned.
    UseAfterFree,
    /// Output that differs from run to run.
    Nondeterminism,
    /// Patterns that undo each other.
    NonConvergence,
    /// Work that grows much faster than the program.
    Slow,
    /// A dialect that a pass does not declare, or a change that a pattern does not report.
    PatternApi,
}

/// A set of oracles, written as `Oracle::InvalidOutput | Oracle::WrongCode`.
pub type Oracles = EnumSet<Oracle>;

/// A bug in a pass, or in the printer or parser.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Violation {
    /// A pass gave an error that is no refusal.
    #[error("internal error in pass '{pass}': {error}")]
    InternalError {
        /// Its name.
        pass: String,
        /// What it gave.
        error: Error,
    },
    /// A pass made a valid program invalid.
    #[error("pass '{pass}' left invalid IR: {error}")]
    InvalidOutput {
        /// Its name.
        pass: String,
        /// What the verifier said.
        error: Error,
    },
    /// The result reads back as another program.
    #[error("printing and parsing changes the program: {0}")]
    RoundTrip(Change),
    /// The result computes something else.
    #[error("{} changes what the program computes\n{miscompilation}", culprit(pass.as_deref()))]
    WrongCode {
        /// `None` if running the passes one by one does not show it.
        pass: Option<String>,
        /// The call that differs.
        miscompilation: Miscompilation,
    },
}

fn culprit(pass: Option<&str>) -> String {
    pass.map_or_else(|| "the pipeline".to_owned(), |pass| format!("pass '{pass}'"))
}

/// Runs a pipeline on a valid module, and gives the first violation. An error is an orderly refusal.
///
/// An internal error is always a violation. Of the oracles, only `InvalidOutput`, `RoundTrip` and `WrongCode` do
/// anything here: the others look at a process from outside.
pub fn check(
    module: &mut Module,
    registry: &Registry,
    pipeline: &Pipeline,
    oracles: Oracles,
) -> Result<Option<Violation>> {
    let original = oracles.contains(Oracle::WrongCode).then(|| module.clone());
    let finished = match PassManager::new(registry, pipeline)?.run(module) {
        Err(RunError::InvalidOutput { pass, error }) if oracles.contains(Oracle::InvalidOutput) => {
            return Ok(Some(Violation::InvalidOutput { pass: pass.to_owned(), error }));
        }
        Err(RunError::Internal { pass, error }) => {
            return Ok(Some(Violation::InternalError { pass: pass.to_owned(), error }));
        }
        finished => finished,
    };
    finished?;
    if let Some(original) = original {
        let baseline = Baseline::of(&original);
        if let Some(at_the_end) = baseline.check(module) {
            let first = first_miscompiling_pass(original, &baseline, registry, pipeline);
            return Ok(first.or(Some(Violation::WrongCode { pass: None, miscompilation: at_the_end })));
        }
    }
    Ok(oracles.contains(Oracle::RoundTrip).then(|| round_trip(module)).flatten().map(Violation::RoundTrip))
}

fn first_miscompiling_pass(
    mut module: Module,
    baseline: &Baseline,
    registry: &Registry,
    pipeline: &Pipeline,
) -> Option<Violation> {
    for (position, call) in pipeline.passes().into_iter().enumerate() {
        let (mut alone, mut positions) = (pipeline.clone(), 0..);
        alone.retain_passes(&mut |_| positions.next() == Some(position));
        PassManager::new(registry, &alone).ok()?.run(&mut module).ok()?;
        if let Some(miscompilation) = baseline.check(&module) {
            return Some(Violation::WrongCode { pass: Some(call.name.clone()), miscompilation });
        }
    }
    None
}
