//! Looks for a pair of real runs that a maintainer can repeat: a wrong one with the passes, and a right one without.

use anyhow::Result;
use shakedown_fuzz::oracle::Sample;

use super::{Floats, Machine, Observed, RealRun, RealRuns, Runnable};
use crate::exec::{RunOptions, Start};
use crate::signature::Signature;
use crate::tool::flags::{Flags, pass_names};
use crate::tool::{Attempt, Case, Halt, Runner, Settle, not_tried};
use crate::verdict::Judge;

/// How a fault is made to show.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Way {
    Plain,
    /// For a difference past the sixth digit.
    Bits,
    /// For an access out of bounds.
    Checked,
    /// For poison, and other undefined behaviour.
    Optimized,
}

impl Judge<'_> {
    /// Runs that show that the case miscompiles this call.
    pub(in crate::verdict) fn confirm(
        &self,
        case: &Case,
        sample: &Sample,
        signature: &Signature,
        is_undefined: bool,
    ) -> Attempt<RealRuns> {
        let (machine, generic) = self.machine_for(case)?;
        let has_floats = sample.outcome.observed.iter().any(|(_, data)| data.ty.element_or_self().is_float());
        let ways =
            [(Way::Plain, true), (Way::Bits, has_floats), (Way::Checked, is_undefined), (Way::Optimized, is_undefined)];
        let mut first_reason = None;
        for (way, _) in ways.into_iter().filter(|&(_, may_help)| may_help) {
            let floats = if way == Way::Bits { Floats::Bits } else { Floats::SixDigits };
            let Some(runnable) = Runnable::of(&generic, std::slice::from_ref(sample), floats) else { break };
            let mut machine = Machine { optimizes: way == Way::Optimized, ..machine.clone() };
            machine.lowering.checks_accesses = way == Way::Checked;
            match self.real_runs(&machine, &runnable, &case.args, signature).settle()? {
                Ok(runs) => return Ok(runs),
                Err(why) => first_reason = first_reason.or(Some(why)),
            }
        }
        not_tried(first_reason.as_deref().unwrap_or("no `main` could be written that calls the function"))
    }

    /// Also gives the input in generic form.
    pub(super) fn machine_for(&self, case: &Case) -> Attempt<(Machine<'_>, String)> {
        let machine = self.runs_with(&case.args)?;
        let generic = match self.search {
            Some(_) => self.in_generic_form(&case.input)?.ok_or(Halt::NotTried(String::new()))?,
            None => machine.apply(&case.input, &Flags::parse(&case.args).settings())?,
        };
        Ok((machine, generic))
    }

    /// Whether a plain run of this call goes wrong after the passes.
    pub(in crate::verdict) fn shows(&self, case: &Case, sample: &Sample) -> Result<bool> {
        let Some((machine, generic)) = self.machine_for(case).optional()? else { return Ok(false) };
        let Some(runnable) = Runnable::of(&generic, std::slice::from_ref(sample), Floats::SixDigits) else {
            return Ok(false);
        };
        Ok(matches!(machine.after(&case.args, &runnable)?, Observed::Wrong(..) | Observed::Died(..)))
    }

    pub(super) fn real_runs(
        &self,
        machine: &Machine<'_>,
        runnable: &Runnable,
        args: &[String],
        signature: &Signature,
    ) -> Attempt<RealRuns> {
        let settings = Flags::parse(args).settings();
        let (before, after) = (machine.apply(&runnable.text, &settings)?, machine.apply(&runnable.text, args)?);
        let (lowered, output, has_died) = match machine.observe(&after, runnable)? {
            Observed::Wrong(lowered, output) => (lowered, output, false),
            Observed::Died(lowered, end) => (lowered, end, true),
            other => return not_tried(format!("after the passes, {other}")),
        };
        let (innocent_passes, reference) = match machine.without_the_culprit(runnable, args, signature)? {
            Some((innocent, run)) => (innocent, Reference::Right(run)),
            None => (Vec::new(), machine.reference(&before, runnable, signature)?),
        };
        let reference = match reference {
            Reference::Right(run) => Some(run),
            // The runner may have died of anything.
            Reference::Unobtainable if !has_died => None,
            _ => return not_tried("no run without the passes prints what the interpreter expects"),
        };
        let options = RunOptions { start: Start::NewProcess, ..RunOptions::unsymbolized() };
        let custom = self.target.run(&runnable.text, &settings, &options)?;
        Ok(RealRuns {
            program: custom.output().map_or(before, str::to_owned),
            expected: runnable.expected.as_the_runner_spells_it(),
            after: RealRun { lowering: machine.needed_passes(&after, &lowered)?, output },
            reference,
            innocent_passes,
            runner_flags: machine.runner_flags(runnable, &lowered),
            libraries: Runner::libraries_for(&lowered.text).map(str::to_owned).collect(),
        })
    }
}

enum Reference {
    Right(RealRun),
    /// The program cannot be lowered without what is at fault.
    Unobtainable,
    /// It is wrong for another reason, which may be a fault of the interpreter.
    Wrong,
}

impl Machine<'_> {
    /// The other passes of several, and a right run after them.
    fn without_the_culprit(
        &self,
        runnable: &Runnable,
        args: &[String],
        signature: &Signature,
    ) -> Result<Option<(Vec<String>, RealRun)>> {
        let flags = Flags::parse(args);
        let others = flags.retain_passes(|_, call| Some(&*call.name) != signature.function());
        if !(1..flags.passes().len()).contains(&others.passes().len()) {
            return Ok(None);
        }
        let Some(program) = self.apply(&runnable.text, &others.to_args()).optional()? else { return Ok(None) };
        let Observed::Right(lowered, output) = self.observe(&program, runnable)? else { return Ok(None) };
        Ok(Some((others.to_args(), RealRun { lowering: self.needed_passes(&program, &lowered)?, output })))
    }

    fn reference(&self, program: &str, runnable: &Runnable, signature: &Signature) -> Result<Reference> {
        let right = |machine: &Self, lowered, output| {
            Ok(Reference::Right(RealRun { lowering: machine.needed_passes(program, &lowered)?, output }))
        };
        let lowered = match self.observe(program, runnable)? {
            Observed::Right(lowered, output) => return right(self, lowered, output),
            Observed::Wrong(lowered, _) | Observed::Died(lowered, _) => lowered,
            Observed::NotRun(_) => return Ok(Reference::Unobtainable),
        };
        // Every conversion folds.
        let Some(pass) = signature.function().filter(|_| !signature.is_fold()) else {
            return Ok(Reference::Unobtainable);
        };
        if !pass_names(&self.needed_passes(program, &lowered)?).iter().any(|needed| needed == pass) {
            return Ok(Reference::Wrong);
        }
        let mut sparing = self.clone();
        sparing.lowering.without = Some(pass.to_owned());
        match sparing.observe(program, runnable)? {
            Observed::Right(lowered, output) => right(&sparing, lowered, output),
            _ => Ok(Reference::Unobtainable),
        }
    }
}
