//! The runs before the search: how the original fails, and which shortcuts keep that.

use std::sync::atomic::{AtomicU8, AtomicU64};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use indexmap::IndexMap;

use super::{Carrier, Interest, Route};
use crate::exec::{Exit, RunOptions};
use crate::reduce::Goal;
use crate::reduce::interestingness::Interestingness;
use crate::signature::{Kind, Signature, Site};
use crate::text::one_line;
use crate::tool::flags::{SPLIT, has_flag};
use crate::tool::{Case, Target, first_error};
use crate::verdict::{Failure, Guess, Judge, Oracle, Oracles, Rate, Reruns, Verdict};

/// While a hang is reduced, this much silent work counts as one. The result is checked against the real limit.
const SHORTEST_HANG: Duration = Duration::from_millis(50);
/// While anything else is reduced, a candidate is given up after this much.
const SHORTEST_PATIENCE: Duration = Duration::from_millis(300);
/// A first run that takes longer than this is taken to show no crash.
const PATIENCE_FOR_A_CRASH: Duration = Duration::from_secs(1);

impl<'a> Interest<'a> {
    /// Learns how `case` fails, or else says what happened instead.
    pub(in crate::reduce) fn study(
        target: &Target,
        case: &Case,
        goal: Goal<'a>,
        may_carry: bool,
    ) -> Result<Result<Self, String>> {
        let target = target.clone();
        let reader = target.reader()?.map_or_else(|| Target::built_in(None, target.limits()), Ok)?;
        let mut interest = Self {
            target,
            reader,
            last_read: Default::default(),
            goal,
            failure: None,
            site: None,
            place_of_check: None,
            symbolize: false,
            stall: None,
            time_to_print: Duration::ZERO,
            rate: Rate::ALWAYS,
            route: Route::Alone,
            carrier: Carrier::default(),
            siblings: Default::default(),
            taken: AtomicU64::new(0),
            undefined: AtomicU8::new(0),
            was_valid: false,
            is_careful: !matches!(goal, Goal::Failure(_)),
            script_runs: AtomicU64::new(0),
        };
        let reading = interest.read(case)?;
        interest.time_to_print = SHORTEST_PATIENCE.max(reading.cpu * 10);
        if matches!(goal, Goal::Script(_)) && reading.exit == Exit::Code(1) {
            interest.refuse_unreadable(&reading.stderr)?;
        }
        let studied = match goal {
            Goal::Failure(expected) if may_carry && interest.carries(case, expected)? => Ok(()),
            Goal::Failure(expected) => interest.study_failure(case, expected, reading.cpu)?,
            Goal::Output(_) | Goal::Script(_) => interest.study_test(case)?,
        };
        if let Err(instead) = studied {
            return Ok(Err(instead));
        }
        interest.was_valid = reading.exit == Exit::Code(0);
        let check = interest.failure().filter(|it| it.signature.kind().is_check() && !it.signature.tied_to_build());
        interest.place_of_check = check.map(|failure| Site::of(&failure.log, None));
        interest.taken(case)?;
        if interest.route == Route::Alone {
            interest.choose_route(case)?;
        }
        Ok(Ok(interest))
    }

    fn choose_route(&mut self, case: &Case) -> Result<()> {
        let mut packs = self.survives_packing(case)?;
        // The probe is also the third sample of a crash, so a miss may mean that it is flaky.
        if !packs && self.site.is_some() && !self.rate.is_flaky() {
            self.locate(case, true)?;
            packs = self.rate.is_flaky() && self.survives_packing(case)?;
        }
        self.route = if packs { Route::Packed } else { Route::Alone };
        Ok(())
    }

    /// Takes the cheapest route, if the case crashes steadily on it, and as `expected`.
    fn carries(&mut self, case: &Case, expected: Option<&Signature>) -> Result<bool> {
        let is_own = self.target.is_built_in() || case.input.contains("mlir_reproducer") || has_flag(&case.args, SPLIT);
        if is_own || !self.target.is_opt() || expected.is_some_and(|expected| !expected.kind().is_crash()) {
            return Ok(false);
        }
        // A hang is left to the plain route, which waits for it.
        let options = RunOptions { stall: Some(PATIENCE_FOR_A_CRASH), ..RunOptions::default() };
        let run_once = || anyhow::Ok(self.run_carried(&[case], &options)?.pop());
        let Some(run) = run_once()? else { return Ok(false) };
        let is_expected = |crash: &Signature| expected.is_none_or(|expected| expected == crash);
        let crash = run.crash().filter(|crash| crash.kind().is_crash() && !crash.is_anonymous() && is_expected(crash));
        let Some((signature, site)) = crash.zip(run.crash_site()) else { return Ok(false) };
        // Whoever expects a crash has seen it before. Stray memory is the same in every fork, so only the plain run of
        // the result can tell more about that.
        let is_in_doubt = expected.is_none() && !signature.kind().is_memory_fault();
        if is_in_doubt && run_once()?.and_then(|again| again.crash_site()) != Some(site) {
            return Ok(false);
        }
        self.stall = Some(SHORTEST_PATIENCE.max(run.cpu * 10));
        self.failure = Some(Failure::new(signature, run.stderr));
        (self.site, self.route) = (Some(site), Route::Carried);
        Ok(true)
    }

    /// A script judges text, and without a reader nothing keeps that text a program.
    fn refuse_unreadable(&self, log: &str) -> Result<()> {
        let error = one_line(first_error(log).unwrap_or_default(), 300);
        ensure!(
            self.reader.is_built_in(),
            "{} cannot read the input: {error}\nName a tool that can with --target, or leave --target out to reduce \
             it as plain text.",
            self.reader.name()
        );
        tracing::warn!("the input is reduced as plain text, since the built-in pipeline cannot read it: {error}");
        Ok(())
    }

    fn study_failure(
        &mut self,
        case: &Case,
        expected: Option<&Signature>,
        reading: Duration,
    ) -> Result<Result<(), String>> {
        let short = SHORTEST_HANG.max(reading * 5);
        let (mut last, start) = (None, Instant::now());
        let rate = Reruns::PERSISTENT.run(|misses| {
            let judge = match expected.map(Signature::kind) {
                // The short limit may run out before the pass that hangs is reached.
                Some(kind @ Kind::Hang) if misses == 0 => Judge::expecting(&self.target, kind).with_stall(Some(short)),
                Some(kind) => Judge::expecting(&self.target, kind),
                None if misses == 0 => {
                    Judge::new(&self.target, Oracle::InvalidOutput | Oracle::NonConvergence | Oracle::Slow)
                }
                None => Judge::new(&self.target, Oracle::InvalidOutput),
            };
            Ok(match last.insert(judge.judge(case)?) {
                Verdict::Failed(failure) if expected.is_none_or(|expected| *expected == failure.signature) => {
                    Some(true)
                }
                // A crash may wander between sites, so only a slow failure is given up on early.
                Verdict::Failed(other) if misses > 0 && !other.signature.kind().is_crash() => None,
                _ => Some(false),
            })
        })?;
        let verdict = match last {
            Some(verdict) if rate.failures > 0 || expected.is_some() => verdict,
            // Last, so that a flaky crash is not passed over for something subtler.
            _ => Judge::new(&self.target, Oracles::all()).judge(case)?,
        };
        let failure = match verdict {
            Verdict::Failed(failure) if expected.is_none_or(|expected| *expected == failure.signature) => failure,
            verdict => return Ok(Err(self.describe(&verdict, rate.runs))),
        };
        let kind = failure.signature.kind();
        self.failure = Some(failure);
        if kind == Kind::Hang {
            self.stall = Some(short);
        } else if kind.is_crash() {
            self.locate(case, rate.runs > 1)?;
        } else {
            // All the runs of a verdict took less than this, so a candidate that takes as long in one is lost.
            self.stall = (!kind.is_costly()).then(|| PATIENCE_FOR_A_CRASH.max(start.elapsed() * 3));
            if rate.is_flaky() {
                self.rate = self.measure(case)?;
            }
        }
        Ok(Ok(()))
    }

    fn describe(&self, verdict: &Verdict, runs: usize) -> String {
        let name = self.target.name();
        match verdict {
            Verdict::Accepted { checked, .. } => format!("{name} accepted it in each of {runs} runs ({checked})"),
            Verdict::Refused { log } => {
                let error = one_line(first_error(log).unwrap_or("it printed no reason"), 300);
                format!("{name} refused it in an orderly way: {error}")
            }
            Verdict::Failed(failure) => format!("it fails in another way: {}", failure.signature.title()),
        }
    }

    /// Finds the site that the crash has most often, and how often that is.
    fn locate(&mut self, case: &Case, has_missed: bool) -> Result<()> {
        let mut sites: IndexMap<Site, usize> = IndexMap::new();
        let mut slowest = Duration::ZERO;
        let mut crashes = |_| {
            let run = self.target.run(&case.input, &case.args, &RunOptions::unsymbolized())?;
            slowest = slowest.max(run.cpu);
            Ok(run.crash_site().map(|site| *sites.entry(site).or_default() += 1).is_some())
        };
        let is_steady = !has_missed && crashes(0)?;
        let runs = if is_steady { 1 } else { usize::from(!has_missed) + Reruns::FOR_A_RATE.run(crashes)?.runs };
        let rate = Rate { failures: sites.values().copied().max().unwrap_or_default(), runs };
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
                let verdict = Judge::new(&self.target, Oracle::InvalidOutput).judge(case)?;
                Err(format!("nothing that it prints matches the pattern ({})", one_line(&verdict.summary(), 300)))
            }
        })
    }

    /// How often `case` is interesting.
    pub(super) fn measure(&self, case: &Case) -> Result<Rate> {
        Reruns::UntilSure.run(|_| Ok(matches!(self.alone(case)?, Guess::Yes)))
    }

    fn survives_packing(&self, case: &Case) -> Result<bool> {
        if matches!(self.goal, Goal::Script(_)) {
            return Ok(false);
        }
        let hits = |_| Ok(self.run_pack(&[case])?.iter().any(|answer| matches!(answer, Guess::Yes)));
        Ok(Reruns::UntilFailure(self.rate.attempts()).run(hits)?.failures > 0)
    }

    /// Gives up a shortcut, for a second try after [`Self::confirm`] failed. False if none is left.
    pub(in crate::reduce) fn tighten(&mut self, original: &Case) -> Result<bool> {
        let had_shortcut = !std::mem::replace(&mut self.is_careful, true);
        self.taken(original)?;
        if self.kind() == Some(Kind::Hang) {
            let stall = self.stall;
            self.stall = stall.map(|stall| stall * 8).filter(|stall| *stall < self.target.limits().time);
            return Ok(stall.is_some() || had_shortcut);
        }
        Ok(had_shortcut || self.site.take().is_some())
    }
}
