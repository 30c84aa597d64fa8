//! Whether a case still fails as the original did.

mod outputs;
mod study;

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use anyhow::Result;

use super::judge::{Judge, Printed, Screening};
use super::pack::{self, site_of};
use super::{Goal, Rate, Script};
use crate::signature::{Kind, Signature, Site};
use crate::target::{Case, Exit, Failure, Run, RunOptions, Target, first_error, with_flags};

/// Each costs a run. Where nearly every candidate crashes somewhere else, the rest of a pack is given up.
const MOST_OTHER_CRASHES: usize = 32;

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
    /// Checks that a hit is valid and holds alone. A failure in a pass implies the first, so this is seldom needed.
    is_careful: bool,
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
    pub(super) fn failure(&self) -> Option<&Failure> {
        self.failure.as_ref()
    }

    fn kind(&self) -> Option<Kind> {
        Some(self.failure()?.signature.kind())
    }

    pub(super) fn was_valid(&self) -> bool {
        self.was_valid
    }

    pub(super) fn flaky(&self) -> Option<Rate> {
        Some(self.rate).filter(Rate::is_flaky)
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
        let must_be_valid = matches!(answer, Answer::Yes) && self.was_valid && self.is_careful;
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
        let flags: &[&str] = match self.kind() {
            Some(Kind::WrongCode) => return self.guess_wrong_code(cases),
            Some(Kind::RoundTrip) => return self.guess_round_trips(cases),
            Some(Kind::InvalidOutput) => &[pack::FLAG, "--mlir-print-ir-after-failure"],
            _ => &[pack::FLAG],
        };
        let run = self.target.run(pack::join(cases), &with_flags(&cases[0].args, flags), &self.options())?;
        let logs = pack::split(&run.stderr, cases.len());
        let guess = |(index, log): (usize, &&str)| self.guess(log, (index + 1 == logs.len()).then_some(&run));
        Ok(logs.iter().enumerate().map(guess).collect())
    }

    /// One try at each case in order, until one is interesting.
    fn screen(&self, cases: &[&Case], screening: &mut Screening) -> Result<()> {
        let mut index = 0;
        while index < cases.len() && screening.other_crashes.len() < MOST_OTHER_CRASHES {
            let mut guesses = if cases.len() - index > 1 { self.run_pack(&cases[index..])? } else { Vec::new() };
            // Nothing ran before the first of a pack, so it was as good as alone.
            if self.site.is_some() && !self.is_careful && matches!(guesses.first(), Some(Answer::Yes)) {
                screening.found = Some(index);
                return Ok(());
            }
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

    fn packs(&self) -> bool {
        self.packs
    }

    fn print_each(&self, cases: &[&Case], flags: &[String]) -> Result<Printed> {
        pack::print_each(&self.target, cases, flags)
    }

    fn pipeline(&self, flags: &[String]) -> Result<Option<String>> {
        let dump = self.target.ask(&with_flags(flags, &["--dump-pass-pipeline"]))?;
        let text = || dump.stderr.lines().skip_while(|line| !line.contains('(')).map(str::trim).collect();
        Ok((dump.exit == Exit::Code(0)).then(text))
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

impl From<bool> for Answer {
    fn from(is_interesting: bool) -> Self {
        if is_interesting { Self::Yes } else { Self::No }
    }
}
