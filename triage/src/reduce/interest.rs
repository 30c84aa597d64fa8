//! Whether a case still fails as the original did.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use anyhow::Result;
use indexmap::IndexMap;

use super::judge::{Judge, Printed, Screening};
use super::{Goal, Rate, Script, pack};
use crate::signature::{Kind, Signature, Site};
use crate::target::{Case, Exit, Failure, Oracles, Run, RunOptions, Target, Verdict, first_error, with_flags};
use crate::text::one_line;

const PACK_LIMIT: usize = 256;
/// A case that passes this many runs in a row is not flaky, and one that fails them all is not interesting.
const RUNS_TO_BE_SURE: usize = 3;
const RUNS_FOR_A_RATE: usize = 10;
const MOST_ATTEMPTS: usize = 8;
/// While a hang is reduced, this much silent work counts as one. The result is checked against the real limit.
const SHORTEST_HANG: Duration = Duration::from_millis(50);
/// While anything else is reduced, a candidate is given up after this much.
const SHORTEST_PATIENCE: Duration = Duration::from_secs(1);

pub(super) struct Interest<'a> {
    target: Target,
    goal: Goal<'a>,
    /// How the original failed. `None` under a script or a pattern.
    failure: Option<Failure>,
    /// Where it crashed. Without it, every crash has to be symbolized to be compared.
    site: Option<Site>,
    /// Whether a pattern needs names in the stack trace.
    symbolize: bool,
    stall: Option<Duration>,
    /// How often the original fails.
    rate: Rate,
    packs: bool,
    was_valid: bool,
    /// A failure in a pass implies that the input was valid, so this is seldom needed.
    checks_validity: bool,
    script_runs: AtomicU64,
}

/// The verdict on a result under the real limits and with names in the stack.
pub(super) struct Confirmation {
    pub(super) failure: Option<Failure>,
    pub(super) flaky: Option<Rate>,
}

enum Answer {
    Yes,
    No,
    OtherCrash(Site),
}

impl<'a> Interest<'a> {
    /// Learns how `case` fails, or else says what happened instead.
    pub(super) fn study(target: &Target, case: &Case, goal: Goal<'a>) -> Result<Result<Self, String>> {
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
            checks_validity: !matches!(goal, Goal::Failure(_)),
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
        Ok(Ok(interest))
    }

    fn study_failure(
        &mut self,
        case: &Case,
        expected: Option<&Signature>,
        reading: Duration,
    ) -> Result<Result<(), String>> {
        let short = SHORTEST_HANG.max(reading * 5);
        let options = match expected.map(Signature::kind) {
            Some(Kind::Hang) => RunOptions { stall: Some(short), ..RunOptions::expecting(Kind::Hang) },
            Some(kind) => RunOptions::expecting(kind),
            None => RunOptions { oracles: Oracles::All, ..RunOptions::default() },
        };
        let is_expected = |failure: &Failure| expected.is_none_or(|expected| *expected == failure.signature);
        let mut misses = 0;
        let failure = loop {
            // The short limit may run out before the pass that hangs is reached.
            let options = if misses == 0 { options } else { RunOptions { stall: None, ..options } };
            match self.target.judge(case, &options)? {
                Verdict::Failed(failure) if is_expected(&failure) => break failure,
                Verdict::Failed(other) if misses > 0 => {
                    return Ok(Err(format!("it fails in another way: {}", other.signature.title())));
                }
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
            Verdict::Accepted { .. } => format!("{name} accepted it in each of {RUNS_FOR_A_RATE} runs"),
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
        while rate.runs < if rate.is_flaky() || has_missed { RUNS_FOR_A_RATE } else { RUNS_TO_BE_SURE - 1 } {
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
        let is_visible = !matches!(self.kind(), Some(Kind::WrongCode | Kind::RoundTrip));
        if !is_visible || matches!(self.goal, Goal::Script(_)) {
            return Ok(false);
        }
        for _ in 0..self.rate.attempts() {
            if self.run_pack(&[case])?.iter().any(|answer| matches!(answer, Answer::Yes)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(super) fn failure(&self) -> Option<&Failure> {
        self.failure.as_ref()
    }

    fn kind(&self) -> Option<Kind> {
        Some(self.failure()?.signature.kind())
    }

    /// Checks a result without the shortcuts of the search. `None` if one of them misled it.
    pub(super) fn confirm(&self, case: &Case) -> Result<Option<Confirmation>> {
        if self.was_valid && !self.checks_validity && self.read(case)?.exit != Exit::Code(0) {
            return Ok(None);
        }
        let is_slow = matches!(self.kind(), Some(Kind::Hang | Kind::OutOfMemory));
        let rate = if is_slow { None } else { Some(self.measure(case)?) };
        let flaky = rate.filter(Rate::is_flaky);
        let Some(original) = self.failure() else { return Ok(Some(Confirmation { failure: None, flaky })) };
        for _ in 0..if flaky.is_some() || self.rate.is_flaky() { 2 * RUNS_FOR_A_RATE } else { 1 } {
            let failure = self.target.judge(case, &RunOptions::expecting(original.signature.kind()))?.failure();
            if failure.as_ref().is_some_and(|failure| failure.signature == original.signature) {
                return Ok(Some(Confirmation { failure, flaky }));
            }
        }
        Ok(None)
    }

    pub(super) fn was_valid(&self) -> bool {
        self.was_valid
    }

    pub(super) fn flaky(&self) -> Option<Rate> {
        Some(self.rate).filter(Rate::is_flaky)
    }

    /// Gives up a shortcut, for a second try after [`Self::confirm`] failed. False if none is left.
    pub(super) fn tighten(&mut self) -> bool {
        let had_shortcut = self.was_valid && !self.checks_validity;
        self.checks_validity = true;
        if self.kind() == Some(Kind::Hang) {
            let stall = self.stall;
            self.stall = stall.map(|stall| stall * 8).filter(|stall| *stall < self.target.limits().time);
            return stall.is_some() || had_shortcut;
        }
        had_shortcut || self.site.take().is_some()
    }

    /// Has the target read the program and run no pass.
    fn read(&self, case: &Case) -> Result<Run> {
        let args = ["--allow-unregistered-dialect", "--mlir-print-op-generic"];
        self.target.run(&case.input, &args, &RunOptions::unsymbolized())
    }

    fn options(&self) -> RunOptions {
        RunOptions { stall: self.stall, symbolize: self.symbolize, ..RunOptions::default() }
    }

    fn alone(&self, case: &Case) -> Result<Answer> {
        let answer = match (self.goal, self.failure()) {
            (Goal::Script(script), _) => Answer::from(script.accepts(self.run_script(script, case)?.exit)),
            (_, Some(original)) if self.site.is_none() => {
                let options = RunOptions { stall: self.stall, ..RunOptions::expecting(original.signature.kind()) };
                let symbolize = original.signature.kind().is_crash();
                match self.target.judge(case, &RunOptions { symbolize, ..options })?.failure() {
                    Some(failure) if failure.signature == original.signature => Answer::Yes,
                    Some(other) if other.signature.kind().is_crash() => Answer::OtherCrash(Site::of(&other.log, None)),
                    _ => Answer::No,
                }
            }
            (goal, _) => {
                let run = self.target.run(&case.input, &case.args, &self.options())?;
                let shows = matches!(goal, Goal::Output(pattern) if pattern.is_match(&run.stdout));
                if shows { Answer::Yes } else { self.guess(&run.stderr, Some(&run)) }
            }
        };
        let must_be_valid = matches!(answer, Answer::Yes) && self.was_valid && self.checks_validity;
        Ok(if must_be_valid { Answer::from(self.read(case)?.exit == Exit::Code(0)) } else { answer })
    }

    /// Judges a candidate by its log, and by how the run ended if it ended on this candidate.
    fn guess(&self, log: &str, ending: Option<&Run>) -> Answer {
        let site = ending.and_then(|run| site_of(run, log));
        let exit = ending.map(|run| run.exit);
        let is_alike = match (self.goal, self.failure().map(|failure| &failure.signature)) {
            (Goal::Output(pattern), _) => pattern.is_match(log),
            (_, None) => false,
            (_, Some(signature)) => match signature.kind() {
                Kind::Hang => exit == Some(Exit::TimedOut),
                Kind::OutOfMemory => {
                    exit == Some(Exit::OutOfMemory)
                        || ending.and_then(Run::crash).is_some_and(|crash| crash.kind() == Kind::OutOfMemory)
                }
                Kind::InvalidOutput => {
                    let error = first_error(log).filter(|_| log.contains("IR Dump After"));
                    error.is_some_and(|error| {
                        Signature::new(Kind::InvalidOutput, signature.function(), error) == *signature
                    })
                }
                _ => site.is_some() && (self.site.is_none() || site == self.site),
            },
        };
        match site {
            Some(site) if !is_alike => Answer::OtherCrash(site),
            _ => Answer::from(is_alike),
        }
    }

    /// A guess for each candidate that one run came to.
    fn run_pack(&self, cases: &[&Case]) -> Result<Vec<Answer>> {
        let mut flags = vec![pack::FLAG];
        flags.extend((self.kind() == Some(Kind::InvalidOutput)).then_some("--mlir-print-ir-after-failure"));
        let run = self.target.run(pack::join(cases), &with_flags(&cases[0].args, &flags), &self.options())?;
        let logs = pack::split(&run.stderr, cases.len());
        let guess = |(index, log): (usize, &&str)| self.guess(log, (index + 1 == logs.len()).then_some(&run));
        Ok(logs.iter().enumerate().map(guess).collect())
    }

    /// One try at each case in order, until one is interesting.
    fn screen(&self, cases: &[&Case], screening: &mut Screening) -> Result<()> {
        let mut index = 0;
        while index < cases.len() {
            let mut guesses = if cases.len() - index > 1 { self.run_pack(&cases[index..])? } else { Vec::new() };
            if guesses.is_empty() {
                guesses.push(Answer::Yes);
            }
            for guess in guesses {
                match if matches!(guess, Answer::Yes) { self.alone(cases[index])? } else { guess } {
                    Answer::Yes => {
                        screening.found = Some(index);
                        return Ok(());
                    }
                    Answer::OtherCrash(site) => screening.other_crashes.push((index, site)),
                    Answer::No => {}
                }
                index += 1;
            }
        }
        Ok(())
    }

    fn run_script(&self, script: &Script, case: &Case) -> Result<Run> {
        self.script_runs.fetch_add(1, Ordering::Relaxed);
        script.run(case, self.target.limits())
    }
}

impl Judge for Interest<'_> {
    fn first_interesting(&self, cases: &[&Case]) -> Result<Screening> {
        let mut screening = Screening::default();
        for _ in 0..self.rate.attempts() {
            if screening.found.is_none() {
                self.screen(cases, &mut screening)?;
            }
        }
        Ok(screening)
    }

    fn pack_limit(&self) -> usize {
        if self.packs { PACK_LIMIT } else { 1 }
    }

    fn print(&self, input: &str, args: &[String]) -> Result<Option<Printed>> {
        let run = self.target.run(input, args, &RunOptions::unsymbolized())?;
        let is_whole = run.exit == Exit::Code(0) && !run.stdout_is_cut;
        Ok(is_whole.then_some(Printed { stdout: run.stdout, stderr: run.stderr }))
    }

    fn runs_passes(&self) -> bool {
        !matches!(self.goal, Goal::Script(_))
    }

    fn log(&self) -> &str {
        self.failure().map_or("", |failure| &failure.log)
    }

    fn runs(&self) -> u64 {
        self.target.runs() + self.script_runs.load(Ordering::Relaxed)
    }
}

fn site_of(run: &Run, log: &str) -> Option<Site> {
    run.crash().map(|_| Site::exact(log, run.signal()))
}

impl From<bool> for Answer {
    fn from(is_interesting: bool) -> Self {
        if is_interesting { Self::Yes } else { Self::No }
    }
}

impl Rate {
    fn is_flaky(&self) -> bool {
        self.failures < self.runs
    }

    /// Enough tries to see the failure nine times in ten.
    fn attempts(self) -> usize {
        let miss = 1.0 - self.failures as f64 / self.runs as f64;
        let enough = (2..MOST_ATTEMPTS).find(|&tries| miss.powi(tries as i32) <= 0.1).unwrap_or(MOST_ATTEMPTS);
        if self.is_flaky() { enough } else { 1 }
    }
}
