//! Oracles for what does not crash: invalid output, a changed round trip, and wrong code. They never panic.

mod round_trip;
mod semantics;
#[cfg(test)]
mod tests;

use enumset::{EnumSet, EnumSetType};
use shakedown_ir::{Error, Module, Result};
use shakedown_passes::syntax::Pipeline;
use shakedown_passes::{PassManager, Registry, RunError};

pub use round_trip::{Change, first_change, round_trip};
pub use semantics::{Baseline, Comparison, Miscompilation};

/// A way to tell that a run went wrong.
#[derive(Debug, Hash, EnumSetType)]
#[enumset(serialize_repr = "u8")]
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
}

/// A set of oracles, written as `Oracle::InvalidOutput | Oracle::WrongCode`.
pub type Oracles = EnumSet<Oracle>;

/// A bug in a pass, or in the printer or parser.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Violation {
    #[error("pass '{pass}' left invalid IR: {error}")]
    InvalidOutput { pass: String, error: Error },
    #[error("printing and parsing changes the program: {0}")]
    RoundTrip(Change),
    #[error("pass '{pass}' changes what the program computes\n{miscompilation}")]
    WrongCode { pass: String, miscompilation: Miscompilation },
}

/// Runs a pipeline on a valid module, and gives the first violation. An error is an orderly refusal.
///
/// Crashes, hangs and exhausted memory show only from outside the process, so those oracles do nothing here.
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
        finished => finished,
    };
    finished?;
    if let Some(original) = original {
        let baseline = Baseline::of(&original);
        if baseline.check(module).is_some() {
            return first_miscompiling_pass(original, &baseline, registry, pipeline);
        }
    }
    Ok(oracles.contains(Oracle::RoundTrip).then(|| round_trip(module)).flatten().map(Violation::RoundTrip))
}

fn first_miscompiling_pass(
    mut module: Module,
    baseline: &Baseline,
    registry: &Registry,
    pipeline: &Pipeline,
) -> Result<Option<Violation>> {
    for (position, call) in pipeline.passes().into_iter().enumerate() {
        let (mut alone, mut positions) = (pipeline.clone(), 0..);
        alone.retain_passes(&mut |_| positions.next() == Some(position));
        PassManager::new(registry, &alone)?.run(&mut module)?;
        if let Some(miscompilation) = baseline.check(&module) {
            return Ok(Some(Violation::WrongCode { pass: call.name.clone(), miscompilation }));
        }
    }
    Ok(None)
}
