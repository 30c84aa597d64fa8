//! Shapes of several ops, grown around an op that a pass has just rewritten, for that same pass.

use std::sync::Arc;

use fastrand::Rng;
use shakedown_fuzz::mutate::grow::{Material, grow};
use shakedown_ir::{Module, Op};

use super::{Candidate, Source, gather};
use crate::campaign::corpus::features::Describer;
use crate::campaign::corpus::{Batch, Origin};
use crate::campaign::stages::State;
use crate::campaign::sync::read;
use crate::campaign::tuning::TUNING;
use crate::tool::pack::parse;

/// A shape that a pass rewrites is grown again, so a few steps at a time are enough.
const MOST_STEPS: usize = 4;
/// For a project with no tests.
const ELEMENTS: [&str; 7] = ["i1", "i8", "i32", "i64", "f16", "f32", "f64"];

#[derive(Default)]
pub(super) struct Growth {
    describer: Describer,
}

impl Source for Growth {
    fn name(&self) -> &'static str {
        Origin::Grown.source()
    }

    fn make(&mut self, state: &State<'_>, wanted: usize, rng: &mut Rng) -> Vec<Candidate> {
        let tested = Vec::from_iter(read(&state.campaign.domains).ops.elements().cloned());
        let elements = if tested.is_empty() { ELEMENTS.map(str::to_owned).to_vec() } else { tested };
        gather(state, wanted, || {
            // A shape drifts away from the patterns that its test was for, so some start anew.
            let recent = state.samples.next(self.name()).filter(|_| rng.u8(..3) > 0);
            self.family(state, recent.or_else(|| any_test(state, rng))?, &elements, rng)
        })
    }
}

/// A test, or else a program that descends from one, with its pipeline.
fn any_test(state: &State<'_>, rng: &mut Rng) -> Option<Batch> {
    let corpus = read(&state.corpus);
    let program = Arc::clone(corpus.any_test(rng).or_else(|| corpus.any_with_hints(rng))?);
    drop(corpus);
    Some(Batch { passes: state.scheduler.waiting.pipeline(*rng.choice(&*program.hints)?), programs: vec![program] })
}

impl Growth {
    /// The programs of a batch are each other's donors, since the same pass cares about their ops.
    fn family(
        &mut self,
        state: &State<'_>,
        batch: Batch,
        elements: &[String],
        rng: &mut Rng,
    ) -> Option<Vec<Candidate>> {
        let Batch { passes, mut programs } = batch;
        let hints = Arc::from([state
            .scheduler
            .waiting
            .add_pipeline(&passes)
            .or_else(|| state.scheduler.waiting.add_pipeline(&passes[..1]))?]);
        rng.shuffle(&mut programs);
        programs.sort_by_key(|program| program.is_unusual);
        let small =
            programs.iter().filter_map(|it| parse(&it.text)).filter(|it| it.op_count() <= TUNING.most_varied_ops);
        let mut donors: Vec<Module> = small.take(TUNING.few).collect();
        let parents = donors.len();
        let corpus = read(&state.corpus);
        let tests = (0..TUNING.few).filter_map(|_| corpus.any_with_hints(rng));
        donors.extend(tests.filter_map(|it| parse(&it.text)));
        drop(corpus);
        let (material, mut family) = (Material { donors: &donors, elements }, Vec::new());
        for parent in &donors[..parents] {
            for _ in 0..TUNING.few {
                let has_parts = |op: &Op<'_>| op.operand_count() > 0 && (op.next().is_some() || op.result_count() > 0);
                let Some(op) = state.rewritten_op(passes[0].model, parent.walk().filter(has_parts), rng) else { break };
                let Some(module) = grow(parent, op.id(), rng.usize(1..=MOST_STEPS), &material, rng) else {
                    continue;
                };
                family.extend(Candidate::of(state, &mut self.describer, module, &hints, Origin::Grown, rng));
            }
        }
        Some(family)
    }
}
