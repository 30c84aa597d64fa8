//! The runs before and after the search: how the original fails, and whether the result still does.

use std::sync::atomic::AtomicU64;
use std::time::Duration;

use anyhow::Result;
use indexmap::IndexMap;

use super::{Answer, Confirmation, Interest};
use crate::reduce::pack::site_of;
use crate::reduce::{Goal, Rate};
use crate::signature::{Kind, Signature, Site};
use crate::target::{Case, Exit, Failure, Oracles, RunOptions, Target, Verdict, first_error};
use crate::text::one_line;

/// A case that passes this many runs in a row is not flaky, and one that fails them all is not interesting.
const RUNS_TO_BE_SURE: usize = 3;
const RUNS_FOR_A_RATE: usize = 10;
const MOST_ATTEMPTS: usize = 8;
/// While a hang is reduced, this much silent work counts as one. The result is checked against the real limit.
const SHORTEST_HANG: Duration = Duration::from_millis(50);
/// While anything else is reduced, a candidate is given up after this much.
const SHORTEST_PATIENCE: Duration = Duration::from_secs(1);

impl<'a> Interest<'a> {
    /// Learns how `case` fails, or else says what happened instead.
    pub(in crate::reduce) fn study(target: &Target, case: &Case, goal: Goal<'a>) -> Result<Result<Self, String>> {
        let mut interest = Self {
            target: target.counting(),
            goal,
            failure: None,
            site: None,
            symbolize: false,
            stall: None,
            rate: Rate { failures: 1, runs: 1 },
            packs: false,
            was_valid: false,
            is_careful: !matches!(goal, Goal::Failure(_)),
            script_runs: AtomicU64::new(0),
        };
        let reading = interest.read(case)?;
        let studied = match goal {
            Goal::Failure(expected) => interest.study_failure(case, expected, reading.cpu)?,
            Goal::Output(_) | Goal::Script(_) => interest.study_test(case)?,
        };
        if let Err(instead) = studied {
            return Ok(Err(instead));
        }
        interest.was_valid = reading.exit == Exit::Code(0);
        interest.packs = interest.survives_packing(case)?;
        // The probe is also the third sample of a crash, so a miss may mean that it is flaky.
        if !interest.packs && interest.site.is_some() && !interest.rate.is_flaky() {
            interest.locate(case, true)?;
            interest.packs = interest.rate.is_flaky() && interest.survives_packing(case)?;
        }
        Ok(Ok(interest))
    }

    fn study_failure(
        &mut self,
        case: &Case,
        expected: Option<&Signature>,
        reading: Duration,
    ) -> Result<Result<(), String>> {
        let short = SHORTEST_HANG.max(reading * 5);
        let options = |misses: usize| match expected.map(Signature::kind) {
            // The short limit may run out before the pass that hangs is reached.
            Some(Kind::Hang) if misses == 0 => RunOptions { stall: Some(short), ..RunOptions::expecting(Kind::Hang) },
            Some(kind) => RunOptions::expecting(kind),
            // Last, so that a flaky crash is not passed over for something subtler.
            None if misses + 1 == RUNS_FOR_A_RATE => RunOptions { oracles: Oracles::All, ..RunOptions::default() },
            None => RunOptions::default(),
        };
        let is_expected = |failure: &Failure| expected.is_none_or(|expected| *expected == failure.signature);
        let mut misses = 0;
        let failure = loop {
            match self.target.judge(case, &options(misses))? {
                Verdict::Failed(failure) if is_expected(&failure) => break failure,
                // A crash may wander between sites, so only a slow failure is given up on early.
                Verdict::Failed(other) if other.signature.kind().is_crash() && misses + 1 < RUNS_FOR_A_RATE => {
                    misses += 1
                }
                verdict @ Verdict::Failed(_) if misses > 0 => return Ok(Err(self.describe(&verdict))),
                verdict if misses + 1 == RUNS_FOR_A_RATE => return Ok(Err(self.describe(&verdict))),
                _ => misses += 1,
            }
        };
        let kind = failure.signature.kind();
        self.failure = Some(failure);
        if kind == Kind::Hang {
            self.stall = Some(short);
        } else if kind.is_crash() {
            self.locate(case, misses > 0)?;
        } else if misses > 0 {
            self.rate = self.measure(case)?;
        }
        Ok(Ok(()))
    }

    fn describe(&self, verdict: &Verdict) -> String {
        let name = self.target.name();
        match verdict {
            Verdict::Accepted => format!("{name} accepted it in each of {RUNS_FOR_A_RATE} runs"),
            Verdict::Rejected { log } => {
                let error = one_line(first_error(log).unwrap_or("it printed no reason"), 300);
                format!("{name} refused it in an orderly way: {error}")
            }
            Verdict::Failed(failure) => format!("it fails in another way: {}", failure.signature.title()),
        }
    }

    /// Finds the site that the crash has most often, and how often that is.
    fn locate(&mut self, case: &Case, has_missed: bool) -> Result<()> {
        let mut sites: IndexMap<Site, usize> = IndexMap::new();
        let mut rate = Rate { failures: 0, runs: 0 };
        let mut slowest = Duration::ZERO;
        while rate.runs < if rate.is_flaky() || has_missed { RUNS_FOR_A_RATE } else { 1 } {
            let run = self.target.run(&case.input, &case.args, &RunOptions::unsymbolized())?;
            slowest = slowest.max(run.cpu);
            if let Some(site) = site_of(&run, &run.stderr) {
                *sites.entry(site).or_default() += 1;
            }
            rate = Rate { failures: sites.values().copied().max().unwrap_or_default(), runs: rate.runs + 1 };
        }
        self.site = sites.into_iter().find(|&(_, count)| count == rate.failures).map(|(site, _)| site);
        self.rate = rate;
        self.stall = Some(SHORTEST_PATIENCE.max(slowest * 10));
        Ok(())
    }

    fn study_test(&mut self, case: &Case) -> Result<Result<(), String>> {
        let mut rate = self.measure(case)?;
        if rate.failures == 0 && matches!(self.goal, Goal::Output(_)) {
            self.symbolize = true;
            rate = self.measure(case)?;
        }
        self.rate = rate;
        Ok(match self.goal {
            _ if rate.failures > 0 => Ok(()),
            Goal::Script(script) => Err(script.describe(&self.run_script(script, case)?)),
            _ => {
                let verdict = self.target.judge(case, &RunOptions::default())?;
                Err(format!("nothing that it prints matches the pattern ({})", one_line(&verdict.summary(), 300)))
            }
        })
    }

    /// How often `case` is interesting. Few runs are made if they agree.
    fn measure(&self, case: &Case) -> Result<Rate> {
        let mut rate = Rate { failures: 0, runs: 0 };
        while rate.runs < if rate.failures.is_multiple_of(rate.runs) { RUNS_TO_BE_SURE } else { RUNS_FOR_A_RATE } {
            rate.failures += usize::from(matches!(self.alone(case)?, Answer::Yes));
            rate.runs += 1;
        }
        Ok(rate)
    }

    fn survives_packing(&self, case: &Case) -> Result<bool> {
        if matches!(self.goal, Goal::Script(_)) {
            return Ok(false);
        }
        for _ in 0..self.rate.attempts() {
            if self.run_pack(&[case])?.iter().any(|answer| matches!(answer, Answer::Yes)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Checks a result without the shortcuts of the search. `None` if one of them misled it.
    pub(in crate::reduce) fn confirm(&self, case: &Case) -> Result<Option<Confirmation>> {
        if self.was_valid && !self.is_careful && self.read(case)?.exit != Exit::Code(0) {
            return Ok(None);
        }
        let is_slow = matches!(self.kind(), Some(Kind::Hang | Kind::OutOfMemory));
        let rate = if is_slow { None } else { Some(self.measure(case)?) };
        let flaky = rate.filter(Rate::is_flaky);
        let Some(original) = self.failure() else { return Ok(Some(Confirmation { failure: None, flaky })) };
        let options = RunOptions::expecting(original.signature.kind());
        for _ in 0..if flaky.is_some() || self.rate.is_flaky() { 2 * RUNS_FOR_A_RATE } else { 1 } {
            let failure = self.target.judge(case, &options)?.failure();
            if failure.as_ref().is_some_and(|failure| failure.signature == original.signature) {
                return Ok(Some(Confirmation { failure, flaky }));
            }
        }
        Ok(None)
    }

    /// Gives up a shortcut, for a second try after [`Self::confirm`] failed. False if none is left.
    pub(in crate::reduce) fn tighten(&mut self) -> bool {
        let had_shortcut = !std::mem::replace(&mut self.is_careful, true);
        if self.kind() == Some(Kind::Hang) {
            let stall = self.stall;
            self.stall = stall.map(|stall| stall * 8).filter(|stall| *stall < self.target.limits().time);
            return stall.is_some() || had_shortcut;
        }
        had_shortcut || self.site.take().is_some()
    }
}

impl Rate {
    pub(super) fn is_flaky(&self) -> bool {
        self.failures < self.runs
    }

    /// Enough tries to see the failure nine times in ten.
    pub(super) fn attempts(self) -> usize {
        let miss = 1.0 - self.failures as f64 / self.runs as f64;
        let enough = (2..MOST_ATTEMPTS).find(|&tries| miss.powi(tries as i32) <= 0.1).unwrap_or(MOST_ATTEMPTS);
        if self.is_flaky() { enough } else { 1 }
    }
}
