//! Runs pipelines again, this time to keep what they print, so that late passes get input.

use std::sync::Arc;

use anyhow::Result;
use fastrand::Rng;

use super::{Queues, Stage, State};
use crate::campaign::corpus::features::Describer;
use crate::campaign::corpus::{Batch, Origin, script};
use crate::campaign::sync::read;
use crate::campaign::tuning::TUNING;

#[derive(Default)]
pub(in crate::campaign) struct Lower {
    describer: Describer,
}

impl Stage for Lower {
    fn step(&mut self, state: &State<'_>, Queues { to_lower, .. }: &mut Queues, rng: &mut Rng) -> Result<bool> {
        if to_lower.len() < TUNING.samples_a_run / 2 {
            return Ok(false);
        }
        rng.shuffle(to_lower);
        let batches = to_lower.split_off(to_lower.len().saturating_sub(TUNING.samples_a_run));
        let outputs = state.packer.outputs(batches.iter().map(Batch::part))?.into_iter().flatten();
        let outputs = outputs.map(|module| script::payload(&module).unwrap_or(module));
        for module in outputs.filter(|module| module.op_count() <= TUNING.most_ops / 4) {
            let features = self.describer.features(&module);
            let is_new = !read(&state.corpus).unseen(&features).is_empty();
            if is_new && let Some(program) = state.testcase(module, features, &Arc::default(), Origin::Lowered) {
                state.admit(program, rng);
            }
        }
        Ok(true)
    }
}

/// Queues programs of a batch, each with the passes up to its rarest output, and the likelier the rarer that is.
pub(in crate::campaign) fn offer(to_lower: &mut Vec<Batch>, batch: &Batch, rarities: &[(f32, usize)], rng: &mut Rng) {
    for position in 0..batch.passes.len() {
        let rated = batch.programs.iter().zip(rarities);
        let wanted = rated.filter(|&(_, &(rarity, at))| at == position && rng.f32() < rarity.sqrt());
        let programs: Vec<_> = wanted.map(|(program, _)| Arc::clone(program)).collect();
        if !programs.is_empty() {
            to_lower.push(Batch { passes: batch.passes[..=position].to_vec(), programs });
        }
    }
    if to_lower.len() > TUNING.few * TUNING.samples_a_run {
        to_lower.sort_by_key(|batch| std::cmp::Reverse(batch.programs.len()));
        to_lower.truncate(to_lower.len() / 2);
    }
}
