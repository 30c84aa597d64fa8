//! Wrong code in output that the interpreter cannot follow, and the pass that made it.

use anyhow::Result;
use shakedown_fuzz::oracle::Sample;
use shakedown_ir::interpret::Printout;

use super::probes::{first_wrong_op, with_probes};
use super::{Depth, Floats, Machine, Observed, Runnable};
use crate::exec::RunOptions;
use crate::signature::Signature;
use crate::tool::flags::Flags;
use crate::tool::{Attempt, Case, Generic, Settle, not_tried};
use crate::verdict::wrong_code::{Finding, rewrite_of};
use crate::verdict::{Checked, Judge, Oracle};

/// A program after one more pass.
struct State {
    pass: String,
    program: String,
}

impl Judge<'_> {
    /// Runs the case's output on the calls of `samples`. With none, the input's own run says what is right, which proves
    /// nothing unless someone vouches that it is free of undefined behaviour.
    pub(in crate::verdict) fn wrong_when_run(
        &self,
        case: &Case,
        samples: &[Sample],
        checked: &mut Checked,
    ) -> Result<Option<Finding>> {
        let result = self.run_samples(case, samples).settle()?;
        checked.execution = Some(result.as_ref().map(drop).map_err(String::clone));
        checked.oracles.extend(result.is_ok().then_some(Oracle::WrongCode));
        Ok(result.ok().flatten())
    }

    fn run_samples(&self, case: &Case, samples: &[Sample]) -> Attempt<Option<Finding>> {
        let (machine, generic) = &self.machine_for(case)?;
        if samples.is_empty() {
            return self.run_and_blame(machine, case, &machine.own_reference(generic)?);
        }
        let Some(all) = Runnable::of(generic, samples, Floats::SixDigits) else {
            return not_tried("no `main` could be written that calls its functions");
        };
        // The evidence is easier to read with one call.
        if samples.len() > 1 && self.search.is_none() && matches!(machine.after(&case.args, &all)?, Observed::Wrong(..))
        {
            for one in samples.chunks(1).filter_map(|one| Runnable::of(generic, one, Floats::SixDigits)) {
                if let Some(finding @ Some(_)) = self.run_and_blame(machine, case, &one).optional()? {
                    return Ok(finding);
                }
            }
        }
        let is_left_open = |sample: &Sample| sample.outcome.has_unknown() || sample.outcome.printed.is_cut_short;
        match self.run_and_blame(machine, case, &all)? {
            None if self.is_alleged && samples.iter().any(is_left_open) => {
                Ok(self.varying(&machine.with_bare_heap(), case, generic).optional()?.flatten())
            }
            finding => Ok(finding),
        }
    }

    /// A value that the program leaves open may be any, but not another in each run where the input's own is steady.
    fn varying(&self, machine: &Machine<'_>, case: &Case, generic: &str) -> Attempt<Option<Finding>> {
        let own = machine.own_reference(generic)?;
        let Observed::Wrong(_, first) = machine.after(&case.args, &own)? else { return Ok(None) };
        match machine.after(&case.args, &own)? {
            Observed::Wrong(_, second) if Printout::comparable(&first) == Printout::comparable(&second) => Ok(None),
            _ => self.run_and_blame(machine, case, &own),
        }
    }

    fn run_and_blame(&self, machine: &Machine<'_>, case: &Case, runnable: &Runnable) -> Attempt<Option<Finding>> {
        match machine.after(&case.args, runnable)? {
            // One pattern in all new memory can hide that a program reads it, as when it compares two such values.
            Observed::Right(..) if self.is_alleged && !machine.options.bare_heap => {
                return self.run_and_blame(&machine.with_bare_heap(), case, runnable);
            }
            Observed::Right(..) => return Ok(None),
            Observed::NotRun(why) => return not_tried(why),
            Observed::Wrong(..) | Observed::Died(..) => {}
        }
        let signature = machine.blame(&case.args, runnable)?;
        let runs = match self.search {
            Some(_) => Err(String::new()),
            None => self.real_runs(machine, runnable, &case.args, &signature).settle()?,
        };
        let report = match runnable.baseline {
            Some(_) => "it prints something else than the interpreter does for the input",
            None => {
                "it prints something else than the input does, which the interpreter cannot check for undefined behaviour"
            }
        };
        let pass = signature.function().map(str::to_owned);
        Ok(Some(Finding {
            signature,
            pass,
            report: report.to_owned(),
            depth: Depth::Executed,
            runs,
            typed_ops: Vec::new(),
        }))
    }
}

impl Machine<'_> {
    fn with_bare_heap(&self) -> Self {
        Self { options: RunOptions { bare_heap: true, ..self.options }, ..self.clone() }
    }

    pub(super) fn after(&self, args: &[String], runnable: &Runnable) -> Result<Observed> {
        self.apply(&runnable.text, args)
            .settle()?
            .map_or_else(|why| Ok(Observed::NotRun(why)), |it| self.observe(&it, runnable))
    }

    /// The program, expected to print what it prints with no passes but the lowering.
    fn own_reference(&self, generic: &str) -> Attempt<Runnable> {
        let Some(mut runnable) = Runnable::as_written(generic) else {
            return not_tried("it has no function that the runner can start at");
        };
        match self.observe(generic, &runnable)? {
            Observed::Right(_, output) | Observed::Wrong(_, output) => runnable.expect(&output),
            Observed::Died(_, end) => return not_tried(format!("it does not run even without the passes {end}")),
            Observed::NotRun(why) => return not_tried(format!("without the passes, {why}")),
        }
        match self.observe(generic, &runnable)? {
            Observed::Right(..) => Ok(runnable),
            _ => not_tried("without the passes it prints something else each time"),
        }
    }

    /// The input, and what each pass in turn makes of it.
    fn states(&self, program: &str, flags: &Flags) -> Attempt<Vec<State>> {
        let steps = flags.passes().into_iter().enumerate();
        let steps = steps.map(|(position, call)| (&*call.name, flags.retain_passes(|at, _| at == position).to_args()));
        let mut states: Vec<State> = Vec::new();
        for (pass, args) in [("", flags.settings())].into_iter().chain(steps) {
            let program = self.apply(states.last().map_or(program, |last| &last.program), &args)?;
            states.push(State { pass: pass.to_owned(), program });
        }
        Ok(states)
    }

    /// The guilty pass is the first after which a run is wrong. If the lowering that is added for a run has the same
    /// fault, it is the one that lowers the first op with a wrong value.
    fn blame(&self, args: &[String], runnable: &Runnable) -> Attempt<Signature> {
        let flags = Flags::parse(args);
        let mut states = self.states(&runnable.text, &flags)?;
        // Up to there the interpreter has judged the passes, and one may have changed by design how values are printed.
        let interpreted = |state: &State| Runnable::interpreted(state.program.clone(), &runnable.entry);
        let followed = states.iter().map_while(interpreted).enumerate().last().filter(|_| runnable.baseline.is_some());
        let (skipped, runnable) = followed.as_ref().map_or((0, runnable), |(position, last)| (*position, last));
        states.drain(..skipped);
        let (mut last_right, mut first_wrong) = (None, None);
        for (position, state) in states.iter().enumerate() {
            match self.observe(&state.program, runnable)? {
                Observed::Right(..) => last_right = Some(position),
                Observed::NotRun(_) => {}
                Observed::Wrong(..) | Observed::Died(..) => {
                    first_wrong = Some(position);
                    break;
                }
            }
        }
        let Some(first_wrong) = first_wrong else {
            return not_tried("it prints something else only when its passes run together");
        };
        let rest = flags.retain_passes(|position, _| position >= skipped).to_args();
        let op = if followed.is_some() { self.first_wrong_op(runnable, &rest)? } else { None };
        let count = |state: &State| {
            op.as_ref().and_then(|name| Some(Generic::read(&state.program)?.count(|op| op.name() == name)))
        };
        let lowers_it = states.windows(2).position(|pair| count(&pair[1]) < count(&pair[0])).map(|before| before + 1);
        let last = states
            .last()
            .filter(|_| followed.is_some() && states.len() > 1)
            .and_then(|last| Generic::read(&last.program));
        let is_lowered = last.is_some_and(|last| last.count(|op| op.dialect() != "llvm") == 1);
        match (last_right.map(|position| position + 1), lowers_it) {
            (Some(next), _) if next == first_wrong => {
                Ok(rewrite_of(Some(&states[next].pass), op.as_deref().filter(|_| lowers_it == Some(next))))
            }
            (_, Some(position)) => Ok(rewrite_of(Some(&states[position].pass), op.as_deref())),
            (Some(_), None) => Ok(rewrite_of(None, None)),
            // The command is all of the lowering, so the fault is in a pass that the interpreter could not follow.
            (None, None) if is_lowered => Ok(rewrite_of((states.len() == 2).then(|| &*states[1].pass), None)),
            (None, None) => not_tried(match op {
                Some(op) => format!("the lowering that a run needs gets `{op}` wrong, whatever these passes do"),
                None => "a run goes wrong in the lowering, and no pass of the command could be blamed".to_owned(),
            }),
        }
    }

    fn first_wrong_op(&self, runnable: &Runnable, args: &[String]) -> Result<Option<String>> {
        let Some(probed) = with_probes(&runnable.text).and_then(|text| Runnable::interpreted(text, &runnable.entry))
        else {
            return Ok(None);
        };
        Ok(match self.after(args, &probed)? {
            Observed::Wrong(_, output) => first_wrong_op(&probed.expected, &output),
            _ => None,
        })
    }
}
