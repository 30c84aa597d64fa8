//! Screens for wrong code: programs are interpreted before and after their passes, folded, and run for real.

mod calls;
mod compiled;
mod execute;
mod routes;
mod single_ops;
mod suspects;
mod uses;
mod waiting;

use std::sync::Arc;

use anyhow::Result;
use fastrand::Rng;

use crate::campaign::corpus::Batch;
use crate::campaign::schedule::Turns;
use crate::campaign::stages::{Queues, Stage, State};
use crate::campaign::tuning::TUNING;
use crate::verdict::Oracle;
use compiled::Compiled;
use execute::Execute;
use routes::Routed;
use single_ops::SingleOps;
use suspects::Suspects;

/// The shares of interpreting, folding and executing, and then of routes for programs and for single ops.
const SHARES: [f32; 5] = [2.0, 0.6, 0.3, 0.1, 0.1];
/// The same where a project has ops of its own. Folding and executing the others would find MLIR's bugs.
const SHARES_DOWNSTREAM: [f32; 5] = [0.3, 0.03, 0.03, 2.0, 4.0];
/// A project with fewer ops gives less time to single ones.
const MANY_OPS: f32 = 60.0;
const BATCHES_A_STEP: usize = 4;
/// What an output that cannot be interpreted costs its pass, where nothing else is looked for.
const WASTED_PROGRAMS: f64 = 8.0;

#[derive(Default)]
pub(super) struct WrongCode {
    turns: Option<Turns>,
    single_ops: SingleOps,
    execute: Execute,
    routed: Routed,
    compiled: Compiled,
    found: Found,
}

/// What the screens hand to each other.
#[derive(Default)]
struct Found {
    /// Programs whose output the interpreter could not follow.
    to_execute: Vec<Batch>,
    suspects: Suspects,
}

impl Stage for WrongCode {
    fn step(&mut self, state: &State<'_>, _: &mut Queues, rng: &mut Rng) -> Result<bool> {
        if !state.campaign.target.is_opt() {
            return if state.campaign.target.module_runner().is_ok() {
                self.compiled.step(state, rng)
            } else {
                Ok(false)
            };
        }
        let (start, mut worked) = (state.campaign.now(), Ok(false));
        let is_downstream = state.campaign.scope.project.is_downstream();
        let turns =
            self.turns.get_or_insert_with(|| Turns::new(if is_downstream { SHARES_DOWNSTREAM } else { SHARES }));
        if is_downstream {
            turns.set_weight(4, SHARES_DOWNSTREAM[4] * (self.routed.uses.ops() as f32 / MANY_OPS).clamp(0.15, 1.0));
        }
        let turn = turns.offer(|turn| {
            worked = match turn {
                0 => interpret(state, &mut self.found),
                1 => self.single_ops.step(state, &mut self.found, rng),
                2 => self.execute.step(state, &mut self.found, rng),
                3 => self.routed.programs(state),
                _ => self.routed.ops(state, rng),
            };
            !matches!(worked, Ok(false))
        });
        turn.into_iter().for_each(|turn| turns.charge(turn, state.campaign.seconds_since(start) as f32));
        worked
    }
}

/// Runs programs again that came through their pipeline, and interprets them before and after.
fn interpret(state: &State<'_>, queues: &mut Found) -> Result<bool> {
    compare(state, (0..BATCHES_A_STEP).map_while(|_| state.samples.next("wrong code")).collect(), queues)
}

fn compare(state: &State<'_>, mut batches: Vec<Batch>, queues: &mut Found) -> Result<bool> {
    let mut baselines = Vec::new();
    batches.retain_mut(|batch| {
        let programs = batch.programs.iter().take_while(|_| !state.campaign.is_over());
        let own: Vec<_>;
        (batch.programs, own) = programs.filter_map(|program| state.with_baseline(program)).unzip();
        baselines.extend(Some(own).filter(|own| !own.is_empty()));
        !batch.programs.is_empty()
    });
    if batches.is_empty() {
        return Ok(false);
    }
    let outputs = state.packer.outputs(batches.iter().map(Batch::part))?;
    for ((batch, baselines), outputs) in batches.iter().zip(baselines).zip(outputs) {
        state.campaign.yields.of_oracle(Oracle::WrongCode, |it| it.programs += outputs.len() as u64);
        let mut unfollowed = Vec::new();
        let compared = batch.programs.iter().zip(baselines).zip(outputs);
        for ((program, baseline), output) in compared.take_while(|_| !state.campaign.is_over()) {
            let comparison = baseline.compare(&output);
            if comparison.miscompilation.is_some() {
                queues.suspects.report(state, program, state.packer.case(&program.text, &batch.passes))?;
            } else if comparison.compared < comparison.calls {
                unfollowed.push(Arc::clone(program));
            }
        }
        if !unfollowed.is_empty() {
            let wasted = f64::from(state.wants_only_wrong_code()) * WASTED_PROGRAMS * TUNING.seconds_a_program;
            state.scheduler.charge(&batch.passes[0], 0, unfollowed.len() as f32 * wasted as f32);
            queues.to_execute.push(Batch { passes: batch.passes.clone(), programs: unfollowed });
        }
    }
    queues.to_execute.drain(..queues.to_execute.len().saturating_sub(2 * TUNING.batches_a_run));
    Ok(true)
}
