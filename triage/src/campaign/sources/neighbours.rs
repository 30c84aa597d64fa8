//! A project's tests with other constants, sizes and elements. The pattern that a test is for mostly still applies.

use std::sync::Arc;

use fastrand::Rng;
use shakedown_fuzz::mutate::grow::{Material, miniature};

use super::{Candidate, Source, gather};
use crate::campaign::corpus::Origin;
use crate::campaign::corpus::features::{Describer, Key, key};
use crate::campaign::limits::Seen;
use crate::campaign::stages::State;
use crate::campaign::sync::read;
use crate::campaign::tuning::TUNING;
use crate::tool::pack::parse;

const MOST_STEPS: usize = 3;

#[derive(Default)]
pub(super) struct Neighbours {
    describer: Describer,
    made: Seen<Key>,
}

impl Source for Neighbours {
    fn name(&self) -> &'static str {
        Origin::Neighbour.source()
    }

    fn make(&mut self, state: &State<'_>, wanted: usize, rng: &mut Rng) -> Vec<Candidate> {
        let elements = Vec::from_iter(read(&state.campaign.domains).ops.elements().cloned());
        gather(state, wanted, || self.family(state, &Material { donors: &[], elements: &elements }, rng))
    }
}

impl Neighbours {
    fn family(&mut self, state: &State<'_>, material: &Material<'_>, rng: &mut Rng) -> Option<Vec<Candidate>> {
        let test = Arc::clone(read(&state.corpus).any_test(rng)?);
        let module = parse(&test.text).filter(|module| module.op_count() <= TUNING.most_varied_ops)?;
        let mut one = |_| {
            let ops = module.walk().filter(|op| op.operand_count() > 0 && op.result_count() > 0);
            let op = state.rewritten_op(test.hints[0].pass, ops, rng)?;
            let varied = miniature(&module, op.id(), rng.usize(1..=MOST_STEPS), material, rng);
            let candidate = Candidate::of(state, &mut self.describer, varied, &test.hints, Origin::Neighbour, rng)?;
            self.made.insert(key(&candidate.program.text)).then_some(candidate)
        };
        Some((0..2 * TUNING.few).filter_map(&mut one).collect())
    }
}
