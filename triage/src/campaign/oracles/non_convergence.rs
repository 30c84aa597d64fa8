//! Has the target log its patterns on sampled programs, to see the greedy driver give up. A driver that never ends
//! shows in the main runs.

use anyhow::Result;
use fastrand::Rng;

use super::packed;
use crate::campaign::corpus::Batch;
use crate::campaign::stages::{Queues, Stage, State};
use crate::signature::Kind;
use crate::tool::pack::{Output, Pack, nested_steps};
use crate::verdict::stop_patterns_after;
use crate::verdict::{Action, LAST_ITERATION, LOG_ACTIONS, Oracle, actions, fruitless_tries, oracle_name};

/// Each try prints its op, which makes a run many times slower.
const PROGRAMS_A_RUN: usize = 24;
const STALLS_FOR_A_LOG: u32 = 3;

pub(super) struct NonConvergence;

impl Stage for NonConvergence {
    fn step(&mut self, state: &State<'_>, _: &mut Queues, _: &mut Rng) -> Result<bool> {
        if !state.campaign.target.help()?.has_option(LOG_ACTIONS) {
            return Ok(false);
        }
        let Some(mut batch) = state.samples.next(oracle_name(Oracle::NonConvergence)) else { return Ok(false) };
        batch.programs.truncate(PROGRAMS_A_RUN);
        let mut pack = Pack::default();
        pack.add(batch.part().1, vec![nested_steps(&batch.passes, true)], false);
        let run =
            state.packer.run_with(&pack, Output::Nothing, &[LOG_ACTIONS], &state.packer.options(STALLS_FOR_A_LOG))?;
        // The part has a census, and so has each program before its passes and after each.
        let actions: Vec<_> = actions(&run.stdout).collect();
        let steps = actions.split(|action| matches!(action, Action::Pass(class) if class.contains("PrintOpStats")));
        let steps: Vec<_> = steps.skip(2).collect();
        let mut quiet = Batch { passes: batch.passes.clone(), programs: Vec::new() };
        for (program, steps) in batch.programs.iter().zip(steps.chunks_exact(batch.passes.len() + 1)) {
            packed::count(state, Oracle::NonConvergence, 1);
            if let Some(pass) = steps.iter().position(|step| step.contains(&Action::Iteration(LAST_ITERATION))) {
                let passes = &batch.passes[..=pass.min(batch.passes.len() - 1)];
                let last_op = steps[pass].iter().rev().find_map(Action::pattern).unwrap_or_default();
                state.confirmer.defer(Kind::NonConvergence, &last_op, state.packer.case(&program.text, passes));
            } else if fruitless_tries(steps.iter().copied().flatten().cloned()).is_some() {
                quiet.programs.push(program.clone());
            }
        }
        if state.watches(Oracle::PatternApi) && !quiet.programs.is_empty() {
            compare_with_no_patterns(state, &quiet)?;
        }
        Ok(true)
    }
}

/// The log also shows programs on which every pattern failed. Those must come out as they do with no patterns.
fn compare_with_no_patterns(state: &State<'_>, batch: &Batch) -> Result<()> {
    let print = |flags: &[&str]| packed::print(state, &[batch], flags, &state.packer.options(1));
    let (with, without) = (print(&[])?, print(&[&stop_patterns_after(0)])?);
    packed::count(state, Oracle::PatternApi, batch.programs.len());
    if let Some(case) =
        with.output().zip(without.output()).and_then(|it| packed::first_differing(state, batch, it.0, it.1))
    {
        state.confirmer.defer(Kind::PatternApi, &packed::topic(&batch.passes), case);
    }
    Ok(())
}
