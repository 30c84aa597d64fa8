//! Whether a case still fails as the original did.

mod study;

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use anyhow::Result;

use super::interestingness::{Interestingness, Printed, Screening};
use super::{Goal, Script};
use crate::exec::{Exit, Run, RunOptions};
use crate::signature::{Kind, Site};
use crate::tool::flags::{DUMP_AFTER_FAILURE, TO_GENERIC, with_flags};
use crate::tool::pack::split;
use crate::tool::{Case, Target};
use crate::verdict::{Failure, Judge, Rate, Reruns};

/// Each costs a run. Where nearly every candidate crashes somewhere else, the rest of a pack is given up.
const MOST_OTHER_CRASHES: usize = 32;

pub(super) struct Interest<'a> {
    target: Target,
    /// The opt tool that reads and prints candidates.
    reader: Target,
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
        self.reader.run(&case.input, &TO_GENERIC, &RunOptions::unsymbolized())
    }

    fn options(&self) -> RunOptions {
        RunOptions { stall: self.stall, symbolize: self.symbolize, ..RunOptions::default() }
    }

    fn alone(&self, case: &Case) -> Result<Answer> {
        let answer = match (self.goal, self.failure()) {
            (Goal::Script(script), _) => Answer::from(script.accepts(self.run_script(script, case)?.exit)),
            (_, Some(original)) if self.site.is_none() => {
                let kind = original.signature.kind();
                let options = RunOptions { symbolize: kind.is_crash(), ..self.options() };
                match Judge::expecting(&self.target, kind).with_options(options).judge(case)?.failure() {
                    Some(failure) if failure.signature == original.signature => Answer::Yes,
                    Some(other) if other.signature.kind().is_crash() => Answer::OtherCrash(Site::of(&other.log, None)),
                    _ => Answer::No,
                }
            }
            _ => self.guess(&self.target.run(&case.input, &case.args, &self.options())?),
        };
        let must_be_valid = matches!(answer, Answer::Yes) && self.was_valid && self.is_careful;
        Ok(if must_be_valid { Answer::from(self.read(case)?.exit == Exit::Code(0)) } else { answer })
    }

    /// Judges a candidate by its run, or by its share of a packed one.
    fn guess(&self, run: &Run) -> Answer {
        let site = run.crash_site();
        let is_alike = match (self.goal, self.failure()) {
            (Goal::Output(pattern), _) => pattern.is_match(&run.stderr) || pattern.is_match(&run.stdout),
            (_, None) => false,
            (_, Some(_)) if self.site.is_some() => site == self.site,
            (_, Some(original)) => Judge::suggests(&original.signature, run),
        };
        match site {
            Some(site) if !is_alike => Answer::OtherCrash(site),
            _ => Answer::from(is_alike),
        }
    }

    /// A guess for each of the first candidates, in a few runs.
    fn run_pack(&self, cases: &[&Case]) -> Result<Vec<Answer>> {
        let (programs, args) = (programs(cases), &cases[0].args);
        let judge = |kind| Judge::expecting(&self.target, kind).with_options(self.options());
        let flags: &[&str] = match self.kind() {
            Some(kind @ Kind::WrongCode) => {
                let first = judge(kind).first_miscompiled(&programs, args)?;
                let judged = first.map_or(cases.len(), |first| first + 1);
                return Ok((0..judged).map(|index| Answer::from(Some(index) == first)).collect());
            }
            Some(kind @ Kind::RoundTrip) => {
                let changes = judge(kind).round_trips(&programs, args)?;
                return Ok(changes.iter().map(|change| Answer::from(change.is_some())).collect());
            }
            Some(Kind::InvalidOutput) => &[DUMP_AFTER_FAILURE],
            _ => &[],
        };
        let shares = split::run_until_failure(&self.target, &programs, &with_flags(args, flags), &self.options())?;
        Ok(shares.iter().map(|share| self.guess(share)).collect())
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

impl Interestingness for Interest<'_> {
    fn first_interesting(&self, cases: &[&Case]) -> Result<Screening> {
        let mut screening = Screening::default();
        Reruns::UntilFailure(self.rate.attempts()).run(|_| {
            self.screen(cases, &mut screening)?;
            Ok(screening.found.is_some())
        })?;
        Ok(screening)
    }

    fn packs(&self) -> bool {
        self.packs
    }

    fn print_each(&self, cases: &[&Case], flags: &[String]) -> Result<Printed> {
        let runs =
            split::run_all(&self.reader, &programs(cases), &with_flags(flags, &[]), &RunOptions::unsymbolized())?;
        // The reader's crashes are not the target's.
        let sites = runs.iter().enumerate().filter_map(|(index, run)| Some((index, run.crash_site()?)));
        let crashes = sites.filter(|_| self.target.is_opt()).collect();
        Ok(Printed { texts: runs.iter().map(|run| run.output().map(str::to_owned)).collect(), crashes })
    }

    fn pipeline(&self, flags: &[String]) -> Result<Option<String>> {
        let dump = self.target.ask(&with_flags(flags, &["--dump-pass-pipeline"]))?;
        let text = || dump.stderr.lines().skip_while(|line| !line.contains('(')).map(str::trim).collect();
        Ok((dump.exit == Exit::Code(0)).then(text))
    }

    fn runs_passes(&self) -> bool {
        !matches!(self.goal, Goal::Script(_)) && self.target.is_opt()
    }

    fn log(&self) -> &str {
        self.failure().map_or("", |failure| &failure.log)
    }

    fn runs(&self) -> u64 {
        self.target.runs() + self.script_runs.load(Ordering::Relaxed)
    }
}

fn programs<'c>(cases: &[&'c Case]) -> Vec<&'c str> {
    cases.iter().map(|case| case.input.as_str()).collect()
}

impl From<bool> for Answer {
    fn from(is_interesting: bool) -> Self {
        if is_interesting { Self::Yes } else { Self::No }
    }
}
