//! The verifier runs after each pass, so its errors are in the log of every packed run.

use anyhow::Result;
use fastrand::Rng;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::campaign::stages::{Queues, Refusal, Stage, State};
use crate::signature::Kind;

#[derive(Default)]
pub(super) struct InvalidOutput {
    /// The errors on unusual input that were handed on. Most such input is ill-typed, so ever fewer are.
    unusual: FxHashSet<String>,
    sightings: FxHashMap<String, u32>,
}

impl Stage for InvalidOutput {
    /// The verifier's errors name an op. A pass's own often do too, and only a run alone can tell them apart.
    fn step(&mut self, state: &State<'_>, _: &mut Queues, rng: &mut Rng) -> Result<bool> {
        let refusals = state.samples.refusals("invalid output");
        for Refusal { program, passes, error } in refusals.iter().filter(|it| !it.error.contains("failed to legalize"))
        {
            let words = error.split(' ').filter(|word| word.bytes().all(|byte| byte.is_ascii_alphabetic()));
            let pass = passes.last().map(|pass| pass.call.name.clone()).unwrap_or_default();
            let mut topic = words.take(5).fold(pass, |topic, word| topic + word);
            if state.is_realistic(program, passes) {
                // The same error may be made of another op, so ever fewer later ones are tried too.
                let sightings = self.sightings.entry(topic.clone()).or_default();
                *sightings += 1;
                topic += &(sightings.ilog2() / 2).to_string();
            } else {
                topic += " unusual";
                if rng.usize(..=self.unusual.len().pow(4) / 16) > 0 {
                    continue;
                }
                self.unusual.insert(topic.clone());
            }
            state.confirmer.defer(Kind::InvalidOutput, &topic, state.packer.case(&program.text, passes));
        }
        Ok(!refusals.is_empty())
    }
}
