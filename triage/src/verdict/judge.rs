//! From what one run did to a verdict.

use std::cell::OnceCell;
use std::time::Duration;

use anyhow::Result;
use lazy_regex::regex;

use super::dumps::dumps;
use super::oracles::{self, Check, Guess, Subject};
use super::{Checked, Failure, Judge, Oracle, Oracles, Verdict, oracle_for};
use crate::exec::{Exit, Run, RunOptions};
use crate::signature::Kind;
use crate::tool::flags::{DUMP_AFTER_FAILURE, with_flags};
use crate::tool::{Case, Target};

/// After this much silent work, the reason for a stall is looked for before the time limit is waited for.
const PATIENCE: Duration = Duration::from_secs(1);

/// The oracles that need no more than the plain run.
pub(crate) fn free_oracles() -> Oracles {
    Oracle::Crash | Oracle::Hang | Oracle::OutOfMemory
}

impl<'t> Judge<'t> {
    /// Crashes, hangs and exhausted memory are always seen. Each of the other `oracles` costs more runs.
    pub(crate) fn new(target: &'t Target, oracles: impl Into<Oracles>) -> Self {
        let possible = oracles::ALL.iter().filter(|check| check.applies_to(target)).flat_map(|check| check.oracles());
        let oracles = (oracles.into() | free_oracles()) & possible.collect::<Oracles>();
        Self {
            target,
            oracles,
            options: RunOptions::default(),
            expected: None,
            is_alleged: false,
            is_claimed: false,
            sought: None,
            search: None,
        }
    }

    /// The cheapest judge that sees a failure of this kind.
    pub(crate) fn expecting(target: &'t Target, kind: Kind) -> Self {
        Self { expected: Some(kind), ..Self::new(target, oracle_for(kind)) }
    }

    /// Also asks those of `oracles` that may know the reason for the expected failure, as for a hang.
    pub(crate) fn explaining(self, oracles: Oracles) -> Self {
        let explains = |check: &&dyn Check| self.expected.is_some_and(|kind| check.explains(kind));
        let able: Oracles = oracles::ALL.into_iter().filter(explains).flat_map(|check| check.oracles()).collect();
        Self { oracles: self.oracles | Self::new(self.target, oracles & able).oracles, ..self }
    }

    /// For the candidates of a reduction. They get no more runs than it takes to tell that they fail like `original`.
    pub(crate) fn seeking(self, original: &'t Failure) -> Self {
        Self { sought: Some(original), ..self.in_search_of(original) }
    }

    pub(crate) fn with_options(self, options: RunOptions) -> Self {
        Self { options, ..self }
    }

    /// Takes this much silent work for a hang.
    pub(crate) fn with_stall(self, stall: Option<Duration>) -> Self {
        self.with_options(RunOptions { stall, ..self.options })
    }

    /// An error is Ctrl-C, or a target that does not run at all.
    pub(crate) fn judge(&self, case: &Case) -> Result<Verdict> {
        let explainers = |kind| self.checks().filter(move |check| check.explains(kind));
        if let Some(verdict) =
            self.shortcut(self.expected.into_iter().flat_map(explainers).chain(self.expert()), case)?
        {
            return Ok(verdict);
        }
        let is_impatient =
            self.expected.is_none() && self.options.stall.is_none() && explainers(Kind::Hang).count() > 0;
        let run = if is_impatient { self.with_stall(Some(PATIENCE)) } else { *self }.rerun(case, &[])?;
        if is_impatient && run.exit == Exit::TimedOut {
            let others = self.oracles - explainers(Kind::Hang).flat_map(|check| check.oracles()).collect::<Oracles>();
            let verdict = self.shortcut(explainers(Kind::Hang), case)?;
            return verdict.map_or_else(|| Self { oracles: others, ..*self }.judge(case), Ok);
        }
        // Starting over also clears a run that was only held up, as when the machine slept.
        if let Some(kind) = run.stall().filter(|_| !self.expected.is_some_and(Kind::is_stall) && self.target.is_opt()) {
            return Self { expected: Some(kind), ..*self }.judge(case);
        }
        // A tool that cannot even load fails without a diagnostic, and so says nothing about the case.
        let is_orderly = run.exit == Exit::Code(0) || run.exit == Exit::Code(1) && run.stderr.contains(": error: ");
        if !is_orderly && run.stall().is_none() && run.crash().is_none() {
            self.target.ensure_works()?;
        }
        let subject = Subject { case, run, generic: OnceCell::new() };
        let mut checked = Checked { oracles: free_oracles(), ..Checked::default() };
        for check in self.checks() {
            if let Some(failure) = check.examine(self, &subject, &mut checked)? {
                return Ok(Verdict::Failed(failure));
            }
        }
        let Subject { run, generic, .. } = subject;
        // A flaky crash leaves no output, which must not pass for an empty program.
        if let Some((signature, generic)) = generic.into_inner().and_then(|run| Some((run.crash()?, run))) {
            return Ok(Verdict::Failed(Failure::new(signature, generic.stderr)));
        }
        Ok(match run.exit {
            Exit::Code(0) if run.bytecode.is_some() && self.target.is_opt() => {
                Verdict::Accepted { output: self.target.to_generic(run.bytecode.unwrap_or_default())?.ok(), checked }
            }
            Exit::Code(0) => Verdict::Accepted { output: Some(run.stdout).filter(|_| !run.stdout_is_cut), checked },
            _ => Verdict::Refused { log: run.stderr },
        })
    }

    /// For the first of many programs, in a few runs, whether they may fail under `args` as `original` did.
    pub(crate) fn screen(&self, original: &Failure, programs: &[&str], args: &[String]) -> Result<Vec<Guess>> {
        self.expert().map_or(Ok(Vec::new()), |check| check.screen(self, original, programs, args))
    }

    fn shortcut(&self, mut checks: impl Iterator<Item = &'static dyn Check>, case: &Case) -> Result<Option<Verdict>> {
        checks.find_map(|check| check.shortcut(self, case).transpose()).transpose()
    }

    /// What an oracle's shortcut comes to. Only a claim needs to know what happens instead of the expected failure.
    pub(super) fn conclude_early(&self, own: Kind, failure: Option<Failure>) -> Option<Verdict> {
        let is_settled = self.expected == Some(own) && !self.is_claimed;
        let nothing = || is_settled.then(|| Verdict::Accepted { output: None, checked: Checked::default() });
        failure.map(Verdict::Failed).or_else(nothing)
    }

    fn checks(&self) -> impl Iterator<Item = &'static dyn Check> {
        oracles::ALL.into_iter().filter(|check| !check.oracles().is_disjoint(self.oracles))
    }

    /// The oracle for the failure that is expected.
    fn expert(&self) -> Option<&'static dyn Check> {
        let kind = self.expected?;
        self.checks().find(|check| check.sees(kind))
    }

    /// The pass after which the target gave up, if it came to any.
    pub(super) fn failing_pass(&self, case: &Case) -> Result<Option<String>> {
        Ok(dumps(&self.rerun(case, &[DUMP_AFTER_FAILURE])?.stderr).next().map(|dump| dump.pass.to_owned()))
    }

    /// `None` if the target cannot read it.
    pub(super) fn in_generic_form(&self, program: &str) -> Result<Option<String>> {
        let is_generic =
            regex!(r#"\A\s*"builtin\.module"\(\)(?:.*\n)(?: *(?:(?:%\S+ = )?"|[}^]).*\n?|\n)*\z"#).is_match(program);
        Ok(if is_generic { Some(program.to_owned()) } else { self.target.to_generic(program)?.ok() })
    }

    /// Runs the case with more flags.
    pub(super) fn rerun(&self, case: &Case, flags: &[&str]) -> Result<Run> {
        self.target.run(&case.input, &with_flags(&case.args, flags), &self.options)
    }
}
