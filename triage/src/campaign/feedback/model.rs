//! What is known of each pass, and of the target's parser and verifier.

use std::sync::{Mutex, MutexGuard, RwLock};

use fastrand::Rng;
use serde::{Deserialize, Serialize};
use shakedown_passes::syntax::PassCall;

use super::SiteHistories;
use super::effects::{Effects, Prior};
use super::risk::Risks;
use super::sketch::Sketch;
use crate::campaign::corpus::Testcase;
use crate::campaign::corpus::features::{Key, OpKey, key};
use crate::campaign::sync::lock;
use crate::campaign::tuning::TUNING;
use crate::tool::pack::NestedPass;

/// Locks are taken in the order of the fields.
pub(crate) struct Models {
    pub(crate) common: RwLock<CommonModel>,
    passes: Vec<Mutex<PassModel>>,
    pub(crate) sites: SiteHistories,
    pub(crate) refusals: Mutex<Refusals>,
}

/// What holds for every pass.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct CommonModel {
    pub(crate) effects: Effects,
    /// For bugs that several passes reach, such as those of folders.
    pub(super) risks: Risks,
}

/// What the target's parser and verifier have taught.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Refusals {
    pub(crate) errors: Risks,
    pub(crate) crashes: Risks,
    /// By mutator and op.
    pub(crate) mutations: Risks,
}

pub(crate) struct PassModel {
    pub(crate) learned: LearnedPass,
    pub(super) sketch: Sketch,
    prior: Prior,
}

/// The part of a pass's model that a later campaign resumes from.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct LearnedPass {
    pub(crate) effects: Effects,
    pub(super) risks: Risks,
    /// Programs that entered the pass, those that it refused, and those on which it hit a known bug.
    pub(super) entered: f32,
    pub(super) refused: f32,
    pub(super) repeats: f32,
}

impl Models {
    pub(crate) fn new(passes: impl Iterator<Item = PassModel>, common: CommonModel, refusals: Refusals) -> Self {
        Self {
            common: RwLock::new(common),
            passes: passes.map(Mutex::new).collect(),
            sites: SiteHistories::default(),
            refusals: Mutex::new(refusals),
        }
    }

    pub(crate) fn pass(&self, pass: usize) -> MutexGuard<'_, PassModel> {
        lock(&self.passes[pass])
    }

    /// How much the pass that cares most about `op` does.
    pub(crate) fn most_interest(&self, op: OpKey, common: &CommonModel) -> f32 {
        self.passes.iter().map(|pass| lock(pass).interest(op, common)).fold(0.0, f32::max)
    }
}

impl PassModel {
    pub(crate) fn new(name: &str, dialects: &[String], learned: LearnedPass) -> Self {
        Self { learned, sketch: Sketch::default(), prior: Prior::of(name, dialects) }
    }

    pub(crate) fn interest(&self, op: OpKey, common: &CommonModel) -> f32 {
        match op {
            OpKey::ANY => TUNING.interest_in_types,
            _ => self.learned.effects.interest(op, &self.prior, &common.effects),
        }
    }

    /// The chance that the program hits a known bug.
    pub(crate) fn risk(&self, program: &Testcase, common: &CommonModel) -> f32 {
        self.learned.risks.risk(program.keys()) + common.risks.risk(program.keys())
    }

    /// The chance that the options or the nesting of `pass` hit a known bug, or are refused.
    pub(crate) fn risk_of_settings(&self, pass: &NestedPass) -> f32 {
        self.learned.risks.risk(setting_keys(pass))
    }

    /// How much the program has that the pass cares about and has not met.
    pub(crate) fn gain(&self, program: &Testcase, common: &CommonModel) -> f32 {
        let novelty = |key| TUNING.novelty[usize::from(self.sketch.sent(key)).min(TUNING.novelty.len() - 1)];
        let groups = program.features.chunk_by(|a, b| a.op == b.op);
        groups
            .map(|group| self.interest(group[0].op, common) * group.iter().map(|f| novelty(f.key)).sum::<f32>().sqrt())
            .sum()
    }

    /// Even a risky program runs now and then, so that wrong blame wears off.
    pub(crate) fn accepts_risk(&self, program: &Testcase, common: &CommonModel, rng: &mut Rng) -> bool {
        rng.f32() * (1.0 + TUNING.run_caution * self.risk(program, common).powi(2)) < 1.0
    }

    pub(crate) fn send(&mut self, program: &Testcase) {
        program.keys().for_each(|key| self.sketch.count_sent(key));
    }

    pub(super) fn survive(&mut self, keys: impl Iterator<Item = Key> + Clone) {
        keys.clone().for_each(|key| self.sketch.count_survived(key));
        self.learned.risks.clear(keys);
    }

    /// The share of programs that come through with no error and no known bug, where such a bug weighs heavily.
    pub(crate) fn reliability(&self) -> f32 {
        let LearnedPass { entered, refused, repeats, .. } = self.learned;
        (entered - refused + 1.0) / (entered + 1.0 + TUNING.repeat_weight * repeats)
    }
}

/// The options of a pass and its nesting can be to blame as much as the program.
pub(super) fn setting_keys(pass: &NestedPass) -> impl Iterator<Item = Key> + Clone {
    let PassCall { name, options } = &pass.call;
    let nesting = pass.anchors.first().filter(|anchor| *anchor == "any").map(|anchor| key((name, anchor)));
    options.iter().map(move |option| key((name, option))).chain(nesting)
}
