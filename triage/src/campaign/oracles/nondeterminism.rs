//! Runs sampled programs twice, in two processes and in another order, so that every object has another address.

use anyhow::Result;
use fastrand::Rng;

use super::packed;
use crate::campaign::stages::{Queues, Stage, State};
use crate::exec::{RunOptions, Start};
use crate::signature::Kind;
use crate::verdict::Oracle;

const WITH_THREADS: &str = "--mlir-disable-threading=false";

pub(super) struct Nondeterminism;

impl Stage for Nondeterminism {
    fn step(&mut self, state: &State<'_>, _: &mut Queues, rng: &mut Rng) -> Result<bool> {
        let batches = packed::sample(state, Oracle::Nondeterminism);
        let mut order: Vec<_> = batches.iter().collect();
        if order.is_empty() {
            return Ok(false);
        }
        let options = state.packer.options(order.len() as u32);
        let first = packed::print(state, &order, &[], &options)?;
        order.reverse();
        let threads = Vec::from_iter(rng.bool().then_some(WITH_THREADS));
        let second = packed::print(state, &order, &threads, &RunOptions { start: Start::NewProcess, ..options })?;
        let (first, second) = (packed::parts(&first), packed::parts(&second));
        if first.len() != batches.len() || second.len() != batches.len() {
            return Ok(true);
        }
        for (batch, (one, other)) in batches.iter().zip(first.iter().zip(second.iter().rev())) {
            packed::count(state, Oracle::Nondeterminism, batch.programs.len());
            if let Some(case) = packed::first_differing(state, batch, one, other) {
                state.confirmer.defer(Kind::Nondeterminism, &packed::topic(&batch.passes), case);
            }
        }
        Ok(true)
    }
}
