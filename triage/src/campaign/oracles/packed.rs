//! What the screens share: packed runs of sampled programs under other conditions.

use anyhow::Result;
use shakedown_ir::Op;

use crate::campaign::corpus::Batch;
use crate::campaign::known::ObservedFailure;
use crate::campaign::stages::State;
use crate::exec::{Run, RunOptions};
use crate::tool::Case;
use crate::tool::pack::{NestedPass, Output, Pack, PartReport, nested_steps, reports, split};
use crate::verdict::{Oracle, oracle_name};

/// A new process costs as much as so many programs do.
const PROGRAMS_A_RUN: usize = 160;
const MOST_BATCHES: usize = 24;
const MOST_FAILURES: usize = 3;

/// Enough recent batches for one run.
pub(super) fn sample(state: &State<'_>, oracle: Oracle) -> Vec<Batch> {
    let (mut batches, mut programs) = (Vec::new(), 0);
    while programs < PROGRAMS_A_RUN
        && batches.len() < MOST_BATCHES
        && let Some(batch) = state.samples.next(oracle_name(oracle))
    {
        programs += batch.programs.len();
        batches.push(batch);
    }
    batches
}

pub(super) fn count(state: &State<'_>, oracle: Oracle, programs: usize) {
    state.campaign.yields.of_oracle(oracle, |it| it.programs += programs as u64);
}

/// A run that prints what each batch comes to.
pub(super) fn print(state: &State<'_>, batches: &[&Batch], flags: &[&str], options: &RunOptions) -> Result<Run> {
    let mut pack = Pack::default();
    for (passes, programs) in batches.iter().map(|batch| batch.part()) {
        pack.add(programs, vec![nested_steps(passes, false)], false);
    }
    state.packer.run_with(&pack, Output::Generic, flags, options)
}

/// What such a run printed for each batch that it finished.
pub(super) fn parts(run: &Run) -> Vec<&str> {
    split::parts(&run.stdout, None).map(str::trim).filter(|_| !run.ended_early() && !run.stdout_is_cut).collect()
}

/// The first program of a batch that came out differently in two runs.
pub(super) fn first_differing(state: &State<'_>, batch: &Batch, one: &str, other: &str) -> Option<Case> {
    const SIBLING: &str = "\n  \"builtin.module\"(";
    let position = one.split(SIBLING).zip(other.split(SIBLING)).skip(1).position(|(one, other)| one != other)?;
    Some(state.packer.case(&batch.programs.get(position)?.text, &batch.passes))
}

/// Runs each program in a context of its own, until one fails. Gives its position and the failure.
pub(super) fn first_failure(
    state: &State<'_>,
    cases: &[(&str, &[NestedPass])],
    options: &RunOptions,
) -> Result<Option<(usize, ObservedFailure)>> {
    let mut pack = Pack::default();
    cases.iter().for_each(|&(program, passes)| pack.add([program], vec![nested_steps(passes, false)], false));
    let run = state.packer.run_with(&pack, Output::Custom, &[], options)?;
    state.campaign.coverage.iter().for_each(|coverage| coverage.observe(&run));
    let last = || reports(&pack, &run.stderr).iter().rposition(PartReport::was_reached);
    Ok(ObservedFailure::of(&run).and_then(|failure| Some((last()?, failure))))
}

/// The passes of a batch, as one topic.
pub(super) fn topic(passes: &[NestedPass]) -> String {
    passes.iter().map(|pass| pass.call.name.as_str()).collect::<Vec<_>>().join(",")
}

/// Runs each program in a context of its own, and goes on after the first few failures.
pub(super) fn run_apart(
    state: &State<'_>,
    oracle: Oracle,
    cases: &[(&str, &[NestedPass])],
    mut report: impl FnMut(usize, &ObservedFailure) -> Result<()>,
) -> Result<()> {
    let (mut next, mut runs) = (0, 0..MOST_FAILURES);
    while next < cases.len() && runs.next().is_some() {
        let failure = first_failure(state, &cases[next..], &state.packer.options(1))?;
        let end = failure.as_ref().map_or(cases.len(), |(position, _)| next + position + 1);
        count(state, oracle, end - next);
        next = end;
        if let Some((_, failure)) = failure {
            report(end - 1, &failure.in_pass(cases[end - 1].1[0].model))?;
        }
    }
    Ok(())
}

/// Those of the project's own dialects, if there are any.
pub(super) fn own_ops<'m>(state: &State<'_>, ops: impl Iterator<Item = Op<'m>>) -> Vec<Op<'m>> {
    let (own, others): (Vec<_>, _) = ops.partition(|op| state.campaign.scope.project.owns_dialect(op.dialect()));
    if own.is_empty() { others } else { own }
}
