//! The steps that take turns on a worker, and the state that they share.

pub(super) mod compile;
mod confirm;
pub(super) mod discover;
pub(super) mod feed;
pub(super) mod import;
pub(super) mod lower;
pub(super) mod run;
mod samples;
pub(super) mod seed;
mod state;
pub(super) mod translate;
mod translations;
mod unread;

use anyhow::Result;
use fastrand::Rng;

use super::corpus::Batch;
pub(super) use samples::Refusal;
pub(super) use state::State;

pub(super) trait Stage {
    /// A run of the target or a few. False if there was nothing to do.
    fn step(&mut self, state: &State<'_>, queues: &mut Queues, rng: &mut Rng) -> Result<bool>;
}

/// What the stages of one worker hand to each other.
#[derive(Default)]
pub(super) struct Queues {
    /// Programs that a pipeline turned into something unusual.
    to_lower: Vec<Batch>,
}
