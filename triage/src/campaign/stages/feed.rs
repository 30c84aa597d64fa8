//! Feeds each pass of the project's pipelines with what the passes before it make of realistic entry programs.

use std::sync::Arc;

use anyhow::Result;
use fastrand::Rng;

use super::{Queues, Stage, State};
use crate::campaign::corpus::features::Describer;
use crate::campaign::corpus::{Origin, Testcase, by_function};
use crate::campaign::sync::{read, write};
use crate::campaign::tuning::TUNING;
use crate::project::OwnPipeline;
use crate::tool::pack::NestedPass;

const PROGRAMS_A_STEP: usize = 16;

#[derive(Default)]
pub(in crate::campaign) struct Feed {
    describer: Describer,
}

impl Stage for Feed {
    fn step(&mut self, state: &State<'_>, _: &mut Queues, rng: &mut Rng) -> Result<bool> {
        if !state.has_read_seeds() || !state.packer.packs() {
            return Ok(false);
        }
        let Some(pipeline) = rng.choice(state.campaign.scope.project.pipelines()?) else { return Ok(false) };
        let entries = entries(state, pipeline, rng);
        // Those of the passes that are not fuzzed have no place of their own, which running them does not need.
        let nested = |(call, anchors): &(_, _)| NestedPass {
            pass: 0,
            model: 0,
            call: Clone::clone(call),
            anchors: Clone::clone(anchors),
        };
        let passes: Vec<_> = pipeline.passes.iter().map(nested).collect();
        let fuzzed = |(position, NestedPass { call, .. }): (usize, &NestedPass)| {
            let pass = state.packer.passes.iter().position(|pass| pass.name == call.name)?;
            state.campaign.scope.project.owns_pass(&call.name).then_some((position, pass))
        };
        let late: Vec<_> = passes.iter().enumerate().skip(1).filter_map(fuzzed).collect();
        let Some((position, pass)) = rng.choice(late).filter(|_| !entries.is_empty()) else { return Ok(true) };
        let next = NestedPass { pass, model: pass, ..passes[position].clone() };
        let hints: Arc<[_]> = state.scheduler.hints.learn(std::slice::from_ref(&next)).into_iter().collect();
        let outputs = state.packer.outputs(entries.iter().map(|entry| (&passes[..position], vec![&*entry.text])))?;
        for (entry, modules) in entries.iter().zip(outputs) {
            for module in modules.into_iter().flat_map(by_function).filter(|it| it.op_count() <= TUNING.most_ops) {
                // What a test becomes is as realistic as the test. A variation may only seem to be.
                if entry.origin == Origin::Seed {
                    write(&state.campaign.domains).learn(&module, &[vec![next.call.clone()]]);
                }
                let features = self.describer.features(&module);
                let is_new = state.is_new_to_its_test(&features, &hints);
                if is_new && let Some(program) = state.testcase(module, features, &hints, Origin::Fed) {
                    state.admit(program, rng);
                }
            }
        }
        Ok(true)
    }
}

fn entries(state: &State<'_>, pipeline: &OwnPipeline, rng: &mut Rng) -> Vec<Arc<Testcase>> {
    let (corpus, domains) = (read(&state.corpus), read(&state.campaign.domains));
    let drawn = (0..10 * PROGRAMS_A_STEP).filter_map(|_| corpus.any_with_hints(rng));
    let fitting =
        drawn.filter(|it| !it.is_unusual && it.origin != Origin::Fed && domains.takes(&pipeline.name, &it.vocabulary));
    fitting.take(PROGRAMS_A_STEP).cloned().collect()
}
