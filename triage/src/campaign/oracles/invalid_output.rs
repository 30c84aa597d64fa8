//! The verifier runs after each pass, so its errors are in the log of every packed run.

use anyhow::Result;
use fastrand::Rng;

use crate::campaign::stages::{Queues, Refusal, Stage, State};
use crate::signature::Kind;

pub(super) struct InvalidOutput;

impl Stage for InvalidOutput {
    /// The verifier's errors name an op. A pass's own often do too, and only a run alone can tell them apart.
    fn step(&mut self, state: &State<'_>, _: &mut Queues, _: &mut Rng) -> Result<bool> {
        let refusals = state.samples.refusals("invalid output");
        for Refusal { program, passes, error } in refusals.iter().filter(|it| !it.error.contains("failed to legalize"))
        {
            let words = error.split(' ').filter(|word| word.bytes().all(|byte| byte.is_ascii_alphabetic()));
            let pass = passes.last().map(|pass| pass.call.name.clone()).unwrap_or_default();
            let topic = words.take(5).fold(pass, |topic, word| topic + word);
            state.confirmer.defer(Kind::InvalidOutput, &topic, state.packer.case(&program.text, passes));
        }
        Ok(!refusals.is_empty())
    }
}
