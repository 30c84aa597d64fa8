//! Small, realistic uses of the project's ops, one op at a time.

use fastrand::Rng;
use rustc_hash::FxHashMap;
use shakedown_fuzz::generic::is_constant;
use shakedown_fuzz::mutate::grow::{Material, miniature};
use shakedown_fuzz::scale::excerpt;

use crate::campaign::corpus::features::{Key, OpKey, key};
use crate::campaign::limits::Seen;
use crate::campaign::stages::State;
use crate::campaign::sync::read;
use crate::tool::Generic;
use crate::verdict::routes::Constants;

/// The first realistic one is taken.
const VARIANTS_TRIED: usize = 6;
const MOST_STEPS: usize = 3;
/// So much of an op's turn is given back if opinions on it could be compared.
const REFUND: f32 = 0.85;

/// An op that has had no two opinions is drawn ever more seldom.
#[derive(Default)]
pub(super) struct Uses {
    turns: FxHashMap<OpKey, f32>,
    drawn: Seen<Key>,
}

impl Uses {
    /// Up to `count` new ones. The tests that they come from show how to write `constants`.
    pub(super) fn draw(
        &mut self,
        state: &State<'_>,
        count: usize,
        constants: &mut Constants,
        rng: &mut Rng,
    ) -> Vec<Generic> {
        let (corpus, dialects, domains) = (read(&state.corpus), read(&state.dialects), read(&state.campaign.domains));
        let need = |op| self.turns.get(&op).map_or(1.0, |turns| (1.0 + turns).powi(-2));
        let ops = corpus.choice(|op, _| f32::from(dialects.is_own(op)) * need(op));
        let elements = Vec::from_iter(domains.ops.elements().cloned());
        let material = Material { donors: &[], elements: &elements };
        let one = |_| {
            let name = ops.pick(rng).filter(|&op| dialects.is_own(op))?;
            *self.turns.entry(name).or_default() += 1.0;
            let test = Generic::read(&corpus.with(name, rng).filter(|it| !it.is_unusual)?.text)?;
            constants.learn(&test.module);
            let uses = test.module.walk().filter(|&op| OpKey::of(op.name()) == name && !is_constant(op));
            let alone = excerpt(rng.choice(uses.collect::<Vec<_>>()).filter(|op| op.result_count() > 0)?, 0)?;
            let op = alone.walk().filter(|op| OpKey::of(op.name()) == name).last()?.id();
            let vary = |left: usize| miniature(&alone, op, rng.usize(..=left.min(MOST_STEPS)), &material, rng);
            let mut varied = (0..VARIANTS_TRIED).rev().map(vary).chain(std::iter::once_with(|| alone.clone()));
            let program = test.with(varied.find(|it| domains.oddity(&state.campaign.scope.project, it).is_none())?);
            self.drawn.insert(key(program.text())).then_some(program)
        };
        (0..4 * count).filter_map(one).take(count).collect()
    }

    pub(super) fn note_agreement(&mut self, op: &str) {
        self.turns.entry(OpKey::of(op)).and_modify(|turns| *turns = (*turns - REFUND).max(0.0));
    }

    /// How many ops have been drawn.
    pub(super) fn ops(&self) -> usize {
        self.turns.len()
    }
}
