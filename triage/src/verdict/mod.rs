//! The one place that judges a case. Every command and the campaign go through it.
//!
//! A [`Judge`] runs a case once and gives a [`Verdict`]. [`try_claim`] weighs verdicts against what a report or a
//! bucket says goes wrong, and calls a failure gone only with evidence.

mod actions;
mod claim;
mod compiled;
mod dumps;
mod execution;
mod hiding;
mod judge;
mod oracles;
mod refusal;
mod reruns;
pub(crate) mod routes;
mod same_bug;
mod stages;
#[cfg(test)]
pub(crate) mod tests;
mod trial;
mod wrong_code;

use std::fmt;

pub(crate) use shakedown_fuzz::oracle::{Oracle, Oracles};
pub(crate) use stages::{Stages, buildable, crashing_stage};

use crate::exec::RunOptions;
use crate::signature::{Kind, Signature};
use crate::tool::{Target, first_error};
pub(crate) use actions::{Action, LAST_ITERATION, LOG_ACTIONS, actions, stop_patterns_after};
pub(crate) use claim::Claim;
pub(crate) use execution::{Evidence, Floats, Machine, Observed, RealRun, RealRuns, Runnable};
pub(crate) use judge::free_oracles;
pub(crate) use oracles::{Guess, flags_of_run, fruitless_tries, is_orderly, undeclared_dialect};
pub(crate) use reruns::{Rate, Reruns};
pub(crate) use same_bug::{is_newer_name, is_same_bug};
pub(crate) use trial::{Outcome, Trial, try_claim};

/// A target, and how hard its runs are looked at.
#[derive(Clone, Copy)]
pub(crate) struct Judge<'t> {
    target: &'t Target,
    oracles: Oracles,
    options: RunOptions,
    /// A hang or exhausted memory is judged in one run instead of two, and an error is a failure.
    expected: Option<Kind>,
    /// Someone says that the case is wrong code, and so vouches for a program that the interpreter cannot run.
    is_alleged: bool,
    /// A report or a bucket says so. The failure is then looked for harder, so that it is not called gone by chance.
    is_claimed: bool,
    /// The failure that a reducer's candidates must keep.
    sought: Option<&'t Failure>,
    search: Option<wrong_code::Search<'t>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub(crate) signature: Signature,
    pub(crate) log: String,
    /// For wrong code, what the log was written from.
    pub(crate) evidence: Option<Box<Evidence>>,
}

impl Failure {
    pub(crate) fn new(signature: Signature, log: String) -> Self {
        Self { signature, log, evidence: None }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Verdict {
    Accepted {
        /// `None` if it was too long to keep.
        output: Option<String>,
        checked: Checked,
    },
    /// The tool declined the input or the flags in an orderly way.
    Refused {
        log: String,
    },
    Failed(Failure),
}

impl Verdict {
    /// What happened, on one line. The text is the tool's, so it is untrusted.
    pub(crate) fn summary(&self) -> String {
        match self {
            Self::Accepted { .. } => "accepted".to_owned(),
            Self::Refused { log } => first_error(log).map_or("refused".to_owned(), |error| format!("refused: {error}")),
            Self::Failed(failure) => failure.signature.title(),
        }
    }

    pub(crate) fn failure(self) -> Option<Failure> {
        if let Self::Failed(failure) = self { Some(failure) } else { None }
    }
}

/// What was looked at in a run that did not fail.
#[derive(Clone, Debug, Default)]
pub(crate) struct Checked {
    /// Those that came to a conclusion.
    oracles: Oracles,
    /// The passes after which all results were still compared, where that was not possible at the end.
    compared_passes: Vec<String>,
    /// Why the results were not compared at the end, if that was asked for.
    uncompared: Option<String>,
    /// Where a real run was needed to compare them: that it was made, or else why not.
    execution: Option<Result<(), String>>,
}

impl fmt::Display for Checked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.oracles.iter().map(oracle_name).collect();
        write!(f, "checked for {}", names.join(", "))?;
        match (self.compared_passes.last(), &self.uncompared) {
            _ if self.oracles.contains(Oracle::WrongCode) => {}
            (Some(pass), _) => write!(f, ", and for wrong-code up to `{pass}`")?,
            (None, Some(why)) => write!(f, "; results were not compared: {why}")?,
            (None, None) => {}
        }
        f.write_str(&self.about_execution())
    }
}

impl Checked {
    /// Why the results were not compared, if they were not.
    pub(crate) fn uncompared(&self) -> Option<&str> {
        self.uncompared.as_deref().filter(|_| !self.oracles.contains(Oracle::WrongCode))
    }

    fn about_execution(&self) -> String {
        match &self.execution {
            Some(Ok(())) => "; the output was executed".to_owned(),
            Some(Err(why)) => format!("; real execution was left out: {why}"),
            None => String::new(),
        }
    }
}

/// As `--oracles` takes it.
pub(crate) fn oracle_name(oracle: Oracle) -> &'static str {
    match oracle {
        Oracle::Crash => "crash",
        Oracle::Hang => "hang",
        Oracle::OutOfMemory => "out-of-memory",
        Oracle::InvalidOutput => "invalid-output",
        Oracle::RoundTrip => "round-trip",
        Oracle::WrongCode => "wrong-code",
        Oracle::Refusal => "refusal",
        Oracle::UseAfterFree => "use-after-free",
        Oracle::Nondeterminism => "nondeterminism",
        Oracle::NonConvergence => "non-convergence",
        Oracle::Slow => "slow",
        Oracle::PatternApi => "pattern-api",
    }
}

/// The oracle that sees failures of this kind.
pub(crate) fn oracle_for(kind: Kind) -> Oracle {
    match kind {
        Kind::Hang => Oracle::Hang,
        Kind::OutOfMemory => Oracle::OutOfMemory,
        Kind::InvalidOutput | Kind::Error => Oracle::InvalidOutput,
        Kind::RoundTrip => Oracle::RoundTrip,
        Kind::WrongCode => Oracle::WrongCode,
        Kind::Refusal => Oracle::Refusal,
        Kind::UseAfterFree | Kind::UninitializedRead => Oracle::UseAfterFree,
        Kind::Nondeterminism => Oracle::Nondeterminism,
        Kind::NonConvergence => Oracle::NonConvergence,
        Kind::Slow => Oracle::Slow,
        Kind::PatternApi => Oracle::PatternApi,
        _ => Oracle::Crash,
    }
}
