//! How far each op has been swept.

use std::sync::Arc;

use fastrand::Rng;
use rustc_hash::FxHashMap;

use super::Testcase;
use super::features::OpKey;
use crate::campaign::tuning::TUNING;

#[derive(Default)]
pub(crate) struct Sweeps(pub(crate) FxHashMap<OpKey, Subject>);

#[derive(Default)]
pub(crate) struct Subject {
    pub(crate) rounds: u32,
    /// Its variants that the target accepted, and some of those. A later round changes them in a second way.
    pub(crate) accepted: u32,
    pub(crate) variants: Vec<Arc<Testcase>>,
    pub(crate) passes: Vec<(usize, f32)>,
    pub(crate) demand: f32,
}

impl Sweeps {
    /// Notes an accepted variant, and returns the passes that it is for.
    pub(crate) fn accept(&mut self, op: OpKey, program: &Arc<Testcase>, rng: &mut Rng) -> &[(usize, f32)] {
        let subject = self.0.entry(op).or_default();
        subject.accepted += 1;
        if subject.variants.len() < TUNING.few {
            subject.variants.push(Arc::clone(program));
        } else if let Some(slot) = subject.variants.get_mut(rng.usize(..subject.accepted as usize)) {
            *slot = Arc::clone(program);
        }
        &subject.passes
    }
}
