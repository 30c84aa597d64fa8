//! Feeds each pass of the project's pipelines with what the passes before it make of realistic entry programs.

use std::sync::Arc;

use anyhow::Result;
use fastrand::Rng;

use super::{Queues, Stage, State};
use crate::campaign::corpus::features::Describer;
use crate::campaign::corpus::{Batch, HintId, Origin, Testcase, by_function};
use crate::campaign::sync::{read, write};
use crate::campaign::tuning::TUNING;
use crate::project::OwnPipeline;
use crate::tool::pack::NestedPass;

#[derive(Default)]
pub(in crate::campaign) struct Feed {
    describer: Describer,
}

impl Stage for Feed {
    fn step(&mut self, state: &State<'_>, _: &mut Queues, rng: &mut Rng) -> Result<bool> {
        if !state.campaign.scope.project.is_downstream() || !state.has_read_seeds() || !state.packer.packs() {
            return Ok(false);
        }
        let pipeline = rng.choice(state.campaign.scope.project.pipelines()?).filter(|_| rng.bool());
        let chosen = match pipeline {
            Some(pipeline) => Some(of_pipeline(state, pipeline, rng)),
            None => of_run_line(state, rng),
        };
        let Some(Batch { passes, programs: entries }) = chosen else { return Ok(false) };
        let fuzzed = |(position, NestedPass { call, .. }): (usize, &NestedPass)| {
            let pass = state.packer.passes.iter().position(|pass| pass.name == call.name)?;
            state.campaign.scope.project.owns_pass(&call.name).then_some((position, pass))
        };
        let late: Vec<_> = passes.iter().enumerate().skip(1).filter_map(fuzzed).collect();
        let Some((position, pass)) = rng.choice(late).filter(|_| !entries.is_empty()) else { return Ok(true) };
        let next = NestedPass { pass, model: pass, ..passes[position].clone() };
        let hints: Arc<[_]> = state.scheduler.waiting.add_pipeline(std::slice::from_ref(&next)).into_iter().collect();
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

fn of_pipeline(state: &State<'_>, pipeline: &OwnPipeline, rng: &mut Rng) -> Batch {
    // A pass that is not fuzzed has no place of its own, which running it does not need.
    let nested = |(call, anchors)| NestedPass { pass: 0, model: 0, call, anchors, is_restricted: false };
    let domains = read(&state.campaign.domains);
    let takes = |program: &Testcase| domains.takes(&pipeline.name, &program.vocabulary);
    Batch { passes: pipeline.passes.iter().cloned().map(nested).collect(), programs: entries(state, takes, rng) }
}

/// A `RUN:` line with several passes is a pipeline too.
fn of_run_line(state: &State<'_>, rng: &mut Rng) -> Option<Batch> {
    let waiting = &state.scheduler.waiting;
    let is_long = |hint: &&HintId| waiting.pipeline(**hint).len() > 1;
    let test = entries(state, |program| program.hints.iter().any(|hint| is_long(&hint)), rng).pop()?;
    let hint = *test.hints.iter().find(is_long)?;
    let mut programs = entries(state, |program| program.hints.contains(&hint), rng);
    programs.push(test);
    Some(Batch { passes: waiting.pipeline(hint), programs })
}

fn entries(state: &State<'_>, fits: impl Fn(&Testcase) -> bool, rng: &mut Rng) -> Vec<Arc<Testcase>> {
    let corpus = read(&state.corpus);
    let drawn: Vec<_> = (0..TUNING.samples_a_run).filter_map(|_| corpus.any_with_hints(rng).cloned()).collect();
    drop(corpus);
    drawn.into_iter().filter(|it| !it.is_unusual && it.origin != Origin::Fed && fits(it)).take(TUNING.few).collect()
}
