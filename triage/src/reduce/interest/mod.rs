//! Whether a case still fails as the original did.

mod carrier;
mod confirm;
mod defined;
mod siblings;
mod study;

use std::hash::BuildHasher;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering};
use std::time::Duration;

use anyhow::Result;
use rustc_hash::FxBuildHasher;

use super::interestingness::{Interestingness, Printed, Screening};
use super::{Goal, Script};
use crate::exec::{Exit, Run, RunOptions};
use crate::signature::{Kind, Site};
use crate::tool::flags::{Flags, GENERIC, NO_ALIASES, TO_GENERIC, has_flag, with_flags};
use crate::tool::pack::split;
use crate::tool::{Case, Help, Target};
use crate::verdict::{Failure, Guess, Judge, Rate, Reruns};
use carrier::Carrier;
use siblings::Siblings;

/// Where nearly every candidate ends its run in another way, the rest of a pack is given up.
const MOST_RUNS_FOR_A_PACK: usize = 32;

pub(super) struct Interest<'a> {
    target: Target,
    /// The opt tool that reads and prints candidates.
    reader: Target,
    /// The last program that it read. A fork server takes a repeated input for a wish to be started anew.
    last_read: Mutex<Option<(String, Run)>>,
    goal: Goal<'a>,
    /// How the original failed. `None` under a script or a pattern.
    failure: Option<Failure>,
    /// Where it crashed. Without it, crashes are compared by their signatures.
    site: Option<Site>,
    /// For a failed check, its place in the responsible function. It is the same bug there whoever called that.
    place_of_check: Option<Site>,
    /// Whether a pattern needs names in the stack trace.
    symbolize: bool,
    stall: Option<Duration>,
    /// The same for printing a candidate. A dialect's printer may never end.
    time_to_print: Duration,
    /// How often the original fails.
    rate: Rate,
    route: Route,
    carrier: Carrier,
    siblings: Siblings,
    /// The [key](Self::carried_key) of the case so far.
    taken: AtomicU64,
    /// What the case so far leaves [undefined](defined::undefined). No candidate may add to it.
    undefined: AtomicU8,
    was_valid: bool,
    /// Checks that a hit is valid and holds alone. A failure in a pass implies the first, so this is seldom needed.
    is_careful: bool,
    script_runs: AtomicU64,
}

/// How candidates get to the target.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Route {
    Alone,
    /// Many in one file, under their own flags.
    Packed,
    /// Many in one file, each with its passes.
    Carried,
}

/// The verdict on a result under the real limits and with names in the stack.
pub(super) struct Confirmation {
    pub(super) failure: Option<Failure>,
    pub(super) flaky: Option<Rate>,
    pub(super) is_valid: bool,
}

impl<'a> Interest<'a> {
    fn kind(&self) -> Option<Kind> {
        Some(self.failure()?.signature.kind())
    }

    /// What is known of the original.
    pub(super) fn as_studied(&self) -> Confirmation {
        let flaky = Some(self.rate).filter(Rate::is_flaky);
        Confirmation { failure: self.failure.clone(), flaky, is_valid: self.was_valid }
    }

    pub(super) fn is_carried(&self) -> bool {
        self.route == Route::Carried
    }

    /// What tells the runs of carried cases apart.
    fn carried_key(&self, case: &Case) -> Result<u64> {
        let carried = self.carrier.carry(&self.target, &case.args)?;
        Ok(FxBuildHasher.hash_one((&case.input, carried.args, carried.resource)))
    }

    /// Has the target read the program and run no pass.
    fn read(&self, case: &Case) -> Result<Run> {
        let known = self.last_read.lock().ok().and_then(|last| last.clone()).filter(|(input, _)| *input == case.input);
        if let Some((_, run)) = known {
            return Ok(run);
        }
        let run = match self.target.read_llvm_ir(&case.input)? {
            Some(run) => run,
            None => self.reader.run(&case.input, &TO_GENERIC, &RunOptions::unsymbolized())?,
        };
        if let Ok(mut last) = self.last_read.lock() {
            *last = Some((case.input.clone(), run.clone()));
        }
        Ok(run)
    }

    fn options(&self) -> RunOptions {
        RunOptions { stall: self.stall, symbolize: self.symbolize, ..RunOptions::default() }
    }

    fn alone(&self, case: &Case) -> Result<Guess> {
        let answer = match (self.goal, self.failure()) {
            (Goal::Script(script), _) => Guess::from(script.accepts(self.run_script(script, case)?.exit)),
            (_, Some(original)) if self.site.is_none() => {
                let kind = original.signature.kind();
                let options = RunOptions { symbolize: kind.is_crash(), ..self.options() };
                let judge = Judge::expecting(&self.target, kind).with_options(options);
                match if self.is_careful && kind != Kind::Slow { judge } else { judge.seeking(original) }
                    .judge(case)?
                    .failure()
                {
                    Some(failure) if failure.signature == original.signature => Guess::Yes,
                    Some(other) if other.signature.kind().is_crash() => Guess::OtherCrash(Site::of(&other.log, None)),
                    _ => Guess::No,
                }
            }
            _ if self.route == Route::Carried => self.run_pack(&[case])?.pop().unwrap_or(Guess::No),
            _ => self.guess(&self.target.run(&case.input, &case.args, &self.options())?),
        };
        if matches!(answer, Guess::Yes) && self.undefined(case)? & !self.undefined.load(Ordering::Relaxed) != 0 {
            return Ok(Guess::No);
        }
        let must_be_valid = matches!(answer, Guess::Yes) && self.was_valid && self.is_careful;
        Ok(if must_be_valid { Guess::from(self.read(case)?.exit == Exit::Code(0)) } else { answer })
    }

    /// It matters only for wrong code.
    fn undefined(&self, case: &Case) -> Result<u8> {
        let module = if self.kind() == Some(Kind::WrongCode) { self.reader.read_module(&case.input)? } else { None };
        Ok(module.as_ref().map_or(0, defined::undefined))
    }

    /// The programs with their passes, and the flags to run them with.
    fn carried<'c>(&self, cases: impl Iterator<Item = (&'c str, &'c [String])>) -> Result<(Vec<String>, Vec<String>)> {
        let (mut programs, mut args) = (Vec::new(), Vec::new());
        for (program, flags) in cases {
            let carried = self.carrier.carry(&self.target, flags)?;
            programs.push([program, &carried.resource].concat());
            args = carried.args;
        }
        Ok((programs, args))
    }

    fn run_carried(&self, cases: &[&Case], options: &RunOptions) -> Result<Vec<Run>> {
        let (programs, args) = self.carried(cases.iter().map(|case| (&*case.input, &*case.args)))?;
        split::run_until_failure(&self.target, &borrowed(&programs), &borrowed(&args), options)
    }

    /// Judges a candidate by its run, or by its share of a packed one.
    fn guess(&self, run: &Run) -> Guess {
        let site = run.crash_site();
        let is_alike = match (self.goal, self.failure()) {
            (Goal::Output(pattern), _) => pattern.is_match(&run.stderr) || pattern.is_match(&run.stdout),
            (_, None) => false,
            (_, Some(_)) => {
                let is_same_check = |place| site.is_some() && Site::of(&run.stderr, None) == place;
                site.is_some() && site == self.site || self.place_of_check.is_some_and(is_same_check)
            }
        };
        let is_own_bug = || self.failure().is_some_and(|original| run.crash().as_ref() == Some(&original.signature));
        match site {
            Some(site) if !is_alike && !is_own_bug() => Guess::OtherCrash(site),
            _ => Guess::from(is_alike),
        }
    }

    /// A guess for each of the first candidates, in a few runs.
    fn run_pack(&self, cases: &[&Case]) -> Result<Vec<Guess>> {
        if self.route == Route::Carried && self.site.is_some() {
            if let Some(guesses) = self.run_as_siblings(cases)? {
                return Ok(guesses);
            }
            return Ok(self.run_carried(cases, &self.options())?.iter().map(|share| self.guess(share)).collect());
        }
        let (programs, args) = (programs(cases), &cases[0].args);
        if let Some(original) = self.failure().filter(|_| self.site.is_none()) {
            let judge = Judge::expecting(&self.target, original.signature.kind()).with_options(self.options());
            return judge.screen(original, &programs, args);
        }
        let shares = split::run_until_failure(&self.target, &programs, &borrowed(args), &self.options())?;
        Ok(shares.iter().map(|share| self.guess(share)).collect())
    }

    /// One try at each case in order, until one is interesting.
    fn screen(&self, cases: &[&Case], screening: &mut Screening) -> Result<()> {
        let has_site = self.site.is_some() && !self.is_careful && self.packs();
        let (mut index, mut runs) = (0, 0..MOST_RUNS_FOR_A_PACK);
        while index < cases.len() && runs.next().is_some() {
            let is_packed = has_site || cases.len() - index > 1;
            let mut guesses = if is_packed { self.run_pack(&cases[index..])? } else { Vec::new() };
            let (first, has_run) = (index, !guesses.is_empty());
            if !has_run {
                guesses.push(Guess::Yes);
            }
            for guess in guesses {
                // Nothing ran before the first of a pack, so it was as good as alone.
                let is_sure = has_site && has_run && (index == first || !self.reads_stray_memory());
                match if matches!(guess, Guess::Yes) && !is_sure { self.alone(cases[index])? } else { guess } {
                    Guess::Yes => {
                        screening.found = Some(index);
                        return Ok(());
                    }
                    Guess::OtherCrash(site) => screening.other_crashes.push((index, site)),
                    Guess::No => {}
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
        // Flags that are only written differently need no run.
        if self.is_carried() && self.carried_key(cases[0])? == self.taken.load(Ordering::Relaxed) {
            return Ok(Screening { found: Some(0), ..screening });
        }
        Reruns::UntilFailure(self.rate.attempts()).run(|_| {
            self.screen(cases, &mut screening)?;
            Ok(screening.found.is_some())
        })?;
        Ok(screening)
    }

    fn packs(&self) -> bool {
        self.route != Route::Alone
    }

    fn shares_run(&self, flags: &[String], others: &[String]) -> bool {
        let settings = |flags| Flags::parse(flags).settings();
        flags == others || self.route == Route::Carried && settings(flags) == settings(others)
    }

    fn needs_no_printing(&self) -> bool {
        self.packs() && !self.is_careful
    }

    fn taken(&self, case: &Case) -> Result<()> {
        self.undefined.store(self.undefined(case)?, Ordering::Relaxed);
        if self.is_carried() {
            self.taken.store(self.carried_key(case)?, Ordering::Relaxed);
            self.siblings.note_taken(case);
        }
        Ok(())
    }

    fn print_each(&self, cases: &[&Case], flags: &[String]) -> Result<Printed> {
        let options = RunOptions { stall: Some(self.time_to_print), ..RunOptions::unsymbolized() };
        let runs = if self.route == Route::Carried && has_flag(flags, NO_ALIASES) && !has_flag(flags, GENERIC) {
            let (programs, args) = self.carried(cases.iter().map(|case| (&*case.input, flags)))?;
            split::run_all(&self.reader, &borrowed(&programs), &borrowed(&args), &options)?
        } else if let [case] = cases
            && flags == TO_GENERIC
        {
            vec![self.read(case)?]
        } else {
            split::run_all(&self.reader, &programs(cases), &borrowed(flags), &options)?
        };
        // The reader's crashes are not the target's.
        let sites = runs.iter().enumerate().filter_map(|(index, run)| Some((index, run.crash_site()?)));
        let crashes = sites.filter(|_| self.target.is_opt()).collect();
        Ok(Printed { texts: runs.iter().map(|run| run.output().map(str::to_owned)).collect(), crashes })
    }

    fn pipeline(&self, flags: &[String]) -> Result<Option<String>> {
        let dump = self.reader.ask(&with_flags(flags, &["--dump-pass-pipeline"]))?;
        let text = || dump.stderr.lines().skip_while(|line| !line.contains('(')).map(str::trim).collect();
        Ok((dump.exit == Exit::Code(0)).then(text))
    }

    fn help(&self) -> Result<Option<&Help>> {
        self.reader.help().map(Some)
    }

    fn runs_passes(&self) -> bool {
        match self.goal {
            Goal::Script(script) => script.takes_passes,
            _ => self.target.is_opt(),
        }
    }

    fn takes_options(&self) -> bool {
        self.failure.is_some() && self.target.kind() == crate::tool::Kind::Compiler
    }

    fn failure(&self) -> Option<&Failure> {
        self.failure.as_ref()
    }

    fn runs(&self) -> u64 {
        self.target.runs() + self.script_runs.load(Ordering::Relaxed)
    }
}

fn programs<'c>(cases: &[&'c Case]) -> Vec<&'c str> {
    cases.iter().map(|case| case.input.as_str()).collect()
}

fn borrowed(texts: &[String]) -> Vec<&str> {
    texts.iter().map(String::as_str).collect()
}
