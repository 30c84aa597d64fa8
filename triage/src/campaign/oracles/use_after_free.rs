//! Runs sampled programs again with freed memory poisoned. That is a third as fast, so the main runs go without.

use anyhow::Result;
use fastrand::Rng;
use rustc_hash::FxHashMap;

use super::packed;
use crate::campaign::corpus::Batch;
use crate::campaign::known::ObservedFailure;
use crate::campaign::stages::{Queues, Stage, State};
use crate::exec::{Poison, Run, RunOptions};
use crate::signature::{Kind, Site};
use crate::verdict::Oracle;

/// Comparing outputs takes a plain run as well, and finds less.
const STEPS_A_COMPARISON: u8 = 4;

#[derive(Default)]
pub(super) struct UseAfterFree {
    sightings: FxHashMap<Site, u32>,
}

impl Stage for UseAfterFree {
    fn step(&mut self, state: &State<'_>, _: &mut Queues, rng: &mut Rng) -> Result<bool> {
        let batches = packed::sample(state, Oracle::UseAfterFree);
        let batches: Vec<_> = batches.iter().collect();
        if batches.is_empty() {
            return Ok(false);
        }
        let plain = state.packer.options(2 * batches.len() as u32);
        let poisoned = RunOptions { poison: Some(Poison::All), ..plain };
        let run = packed::print(state, &batches, &[], &poisoned)?;
        let reached = run.stderr.matches("\"shakedown.part").count().min(batches.len());
        packed::count(state, Oracle::UseAfterFree, batches[..reached].iter().map(|it| it.programs.len()).sum());
        match ObservedFailure::of(&run).filter(|failure| failure.kind.is_crash()) {
            Some(crash) if reached > 0 => self.isolate(state, batches[reached - 1], crash.site, &poisoned)?,
            None if rng.u8(..STEPS_A_COMPARISON) == 0 => {
                compare(state, &batches, &packed::print(state, &batches, &[], &plain)?, &run);
            }
            _ => {}
        }
        Ok(true)
    }
}

impl UseAfterFree {
    /// Ever more seldom for one site.
    fn isolate(&mut self, state: &State<'_>, batch: &Batch, site: Site, poisoned: &RunOptions) -> Result<()> {
        let sightings = self.sightings.entry(site).or_default();
        *sightings += 1;
        let cases: Vec<_> = batch.programs.iter().map(|program| (&*program.text, &batch.passes[..])).collect();
        if sightings.is_power_of_two()
            && let Some((position, crash)) = packed::first_failure(state, &cases, poisoned)?
        {
            let case = state.packer.case(cases[position].0, &batch.passes);
            state.confirmer.defer(Kind::UseAfterFree, &format!("{:?}", crash.site), case);
        }
        Ok(())
    }
}

fn compare(state: &State<'_>, batches: &[&Batch], plain: &Run, poisoned: &Run) {
    for (batch, (one, other)) in batches.iter().zip(packed::parts(plain).into_iter().zip(packed::parts(poisoned))) {
        if let Some(case) = packed::first_differing(state, batch, one, other) {
            state.confirmer.defer(Kind::UseAfterFree, &packed::topic(&batch.passes), case);
        }
    }
}
