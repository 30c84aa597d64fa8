//! How often a case is run before its failure counts as steady, flaky or gone.
//!
//! A case that is run again gets a new process, and with it another layout of memory.

use anyhow::Result;

use super::{Judge, is_same_bug};
use crate::exec::RunOptions;
use crate::signature::Signature;
use crate::tool::Case;

/// This many runs that agree are taken for all.
const RUNS_TO_BE_SURE: usize = 3;
/// Some heap corruptions show in only two runs of eight.
const RUNS_FOR_A_RATE: usize = 10;
const MOST_ATTEMPTS: usize = 8;
const MOST_RUNS: usize = 2000;
/// The chance of calling a failure gone that still shows at the rate which was to be ruled out.
const CHANCE_OF_A_MISS: f64 = 0.01;

/// How often a case failed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub(crate) struct Rate {
    pub(crate) failures: usize,
    pub(crate) runs: usize,
}

impl Rate {
    pub(crate) const ALWAYS: Self = Self::one_in(1);
    /// What is ruled out where nobody has measured a rate, or only a higher one of a failure that comes and goes.
    pub(crate) const LEAST: Self = Self::one_in(20);

    pub(super) const fn one_in(runs: usize) -> Self {
        Self { failures: 1, runs }
    }

    pub(crate) fn is_flaky(&self) -> bool {
        (1..self.runs).contains(&self.failures)
    }

    /// So many runs without the failure rule this rate out.
    pub(crate) fn runs_to_rule_out(self) -> usize {
        self.runs_to_miss_only(CHANCE_OF_A_MISS, MOST_RUNS)
    }

    /// A measured rate may be too high by luck, so half of it is what to rule out.
    pub(crate) fn halved(self) -> Self {
        Self { runs: self.runs.saturating_mul(2), ..self }
    }

    /// Enough tries to see the failure nine times in ten.
    pub(crate) fn attempts(self) -> usize {
        if self.failures < self.runs { self.runs_to_miss_only(0.1, MOST_ATTEMPTS).max(2) } else { 1 }
    }

    fn runs_to_miss_only(self, chance: f64, most: usize) -> usize {
        let miss = 1.0 - self.failures as f64 / self.runs as f64;
        (1..most).find(|&runs| miss.powi(runs as i32) <= chance).unwrap_or(most)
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
    /// The sequential test: the `least` runs, and then more until one fails or the `most` have ruled the failure out.
    /// A trial raises `most` to what its claim needs.
    RulingOut {
        least: usize,
        most: usize,
    },
}

impl Reruns {
    pub(crate) const FOR_A_RATE: Self = Self::Exactly(RUNS_FOR_A_RATE);
    /// For a failure that is known to come and go, or that may wander between sites.
    pub(crate) const PERSISTENT: Self = Self::UntilFailure(RUNS_FOR_A_RATE);
    /// Says whether a claimed failure is there.
    pub(crate) const TO_DECIDE: Self = Self::RulingOut { least: 1, most: 1 };
    /// Also measures its rate.
    pub(crate) const TO_MEASURE: Self = Self::RulingOut { least: RUNS_FOR_A_RATE, most: RUNS_FOR_A_RATE };

    /// Says whether a failure is there and comes every time, even if nothing is claimed.
    pub(crate) fn to_reproduce() -> Self {
        Self::RulingOut { least: RUNS_TO_BE_SURE, most: Rate::LEAST.runs_to_rule_out() }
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
            Self::RulingOut { least, most } => rate.runs >= least && (rate.failures > 0 || rate.runs >= most),
            Self::UntilSure => rate.runs >= if rate.is_flaky() { RUNS_FOR_A_RATE } else { RUNS_TO_BE_SURE },
        }
    }
}

impl Judge<'_> {
    /// This judge for the run of this number in a series. Every second one is made as a pasted command is,
    /// which also moves what is on the heap.
    pub(super) fn for_run(self, number: usize) -> Self {
        self.with_options(RunOptions { as_pasted: self.options.as_pasted != (number % 2 == 1), ..self.options })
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lower_rate_takes_more_runs_to_rule_out() {
        let runs = [1, 2, 20, 100_000].map(|runs| Rate::one_in(runs).runs_to_rule_out());
        assert_eq!(runs, [1, 7, 90, MOST_RUNS]);
    }

    #[test]
    fn the_sequential_test_ends_at_the_first_failure_after_its_least_runs() {
        let runs = |first_failure| Reruns::to_reproduce().run(|number| Ok(number >= first_failure)).unwrap().runs;
        assert_eq!([0, 40, 1000].map(runs), [3, 41, 90]);
    }
}
