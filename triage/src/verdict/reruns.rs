//! How often a case is run before its failure counts as steady, flaky or gone.

use anyhow::Result;

use super::{Judge, is_same_bug};
use crate::exec::RunOptions;
use crate::signature::{Kind, Signature};
use crate::tool::Case;

/// This many runs that agree are taken for all.
const RUNS_TO_BE_SURE: usize = 3;
/// Some heap corruptions show in only two runs of eight.
const RUNS_FOR_A_RATE: usize = 10;
const MOST_ATTEMPTS: usize = 8;
const MOST_RUNS: usize = 100;

/// How often a case failed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub(crate) struct Rate {
    pub(crate) failures: usize,
    pub(crate) runs: usize,
}

impl Rate {
    pub(crate) const ALWAYS: Self = Self { failures: 1, runs: 1 };

    pub(crate) fn is_flaky(&self) -> bool {
        (1..self.runs).contains(&self.failures)
    }

    /// So many runs without the failure that it is missed once in a thousand times.
    pub(crate) fn runs_to_rule_out(self) -> usize {
        let miss = 1.0 - self.failures as f64 / self.runs as f64;
        (1..MOST_RUNS).find(|&runs| miss.powi(runs as i32) <= 0.001).unwrap_or(MOST_RUNS)
    }

    /// Enough tries to see the failure nine times in ten.
    pub(crate) fn attempts(self) -> usize {
        let miss = 1.0 - self.failures as f64 / self.runs as f64;
        let enough = (2..MOST_ATTEMPTS).find(|&tries| miss.powi(tries as i32) <= 0.1).unwrap_or(MOST_ATTEMPTS);
        if self.failures < self.runs { enough } else { 1 }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Reruns {
    Exactly(usize),
    /// At most so many, until one fails.
    UntilFailure(usize),
    /// At most so many, until one does not fail.
    UntilMiss(usize),
    /// A few if they agree, and otherwise enough for a rate.
    UntilSure,
}

impl Reruns {
    pub(crate) const FOR_A_RATE: Self = Self::Exactly(RUNS_FOR_A_RATE);
    /// For a failure that is known to come and go, or that may wander between sites.
    pub(crate) const PERSISTENT: Self = Self::UntilFailure(RUNS_FOR_A_RATE);

    /// The fewest runs without a failure of this kind that show it to be gone.
    pub(super) fn to_rule_out(kind: Kind, is_flaky: bool) -> usize {
        match kind {
            _ if is_flaky || kind == Kind::HeapCorruption => RUNS_FOR_A_RATE,
            _ if kind.is_memory_fault() => RUNS_TO_BE_SURE,
            _ => 1,
        }
    }

    pub(super) fn at_least(self, least: usize) -> Self {
        match self {
            Self::Exactly(runs) => Self::Exactly(runs.max(least)),
            Self::UntilFailure(runs) => Self::UntilFailure(runs.max(least)),
            other => other,
        }
    }

    /// `fails` is given the number of each run. It may end the series with `None`, which counts as a failure.
    pub(crate) fn run<A: Into<Option<bool>>>(self, mut fails: impl FnMut(usize) -> Result<A>) -> Result<Rate> {
        let mut rate = Rate::default();
        while !self.is_done(rate) {
            let answer = fails(rate.runs)?.into();
            rate = Rate { failures: rate.failures + usize::from(answer != Some(false)), runs: rate.runs + 1 };
            if answer.is_none() {
                break;
            }
        }
        Ok(rate)
    }

    fn is_done(self, rate: Rate) -> bool {
        match self {
            Self::Exactly(runs) => rate.runs >= runs,
            Self::UntilFailure(runs) => rate.runs >= runs || rate.failures > 0,
            Self::UntilMiss(runs) => rate.runs >= runs || rate.failures < rate.runs,
            Self::UntilSure => rate.runs >= if rate.is_flaky() { RUNS_FOR_A_RATE } else { RUNS_TO_BE_SURE },
        }
    }
}

impl Judge<'_> {
    /// This judge for the run of this number in a series. The second is made as a pasted command is, with another
    /// layout of memory.
    pub(super) fn for_run(self, number: usize) -> Self {
        self.with_options(RunOptions { as_pasted: self.options.as_pasted != (number == 1), ..self.options })
    }

    /// Whether a case that has just failed with `signature` can be seen not to. A memory fault gets more runs, and
    /// so does a crash that `is_in_doubt`, as when it looked different the time before.
    pub(crate) fn is_flaky(&self, case: &Case, signature: &Signature, is_in_doubt: bool) -> Result<bool> {
        let kind = signature.kind();
        let runs =
            usize::from(is_in_doubt && kind.is_crash()) + if kind.is_memory_fault() { RUNS_TO_BE_SURE - 1 } else { 0 };
        let rate = Reruns::UntilMiss(runs).run(|number| {
            let again = self.for_run(number).rerun(case, &[])?.crash();
            // Locating a crash that leaves no trace takes several runs, so there the kind has to do.
            Ok(again.is_some_and(|again| again == *signature || again.is_anonymous() && is_same_bug(signature, &again)))
        })?;
        Ok(rate.failures < rate.runs)
    }
}
