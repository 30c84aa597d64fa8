//! What is known of each pass, and of the target's parser and verifier.

use std::collections::BTreeMap;
use std::hash::Hash;
use std::sync::{Mutex, MutexGuard, RwLock};

use fastrand::Rng;
use serde::{Deserialize, Serialize};
use shakedown_passes::syntax::PassCall;

use super::effects::{Effects, Prior};
use super::risk::Risks;
use super::sites::SiteHistories;
use super::sketch::Sketch;
use crate::campaign::corpus::features::{Key, OpKey, key};
use crate::campaign::corpus::{Origin, Testcase};
use crate::campaign::limits::MOST_TRANSFORMS;
use crate::campaign::sync::lock;
use crate::campaign::tuning::{TUNING, takes_risk};
use crate::tool::pack::NestedPass;

/// Locks are taken in the order of the fields.
pub(crate) struct Models {
    pub(crate) common: RwLock<CommonModel>,
    /// The passes, and then places for the transforms.
    passes: Vec<Mutex<PassModel>>,
    /// What earlier campaigns learned of transforms that this one has yet to meet.
    unclaimed: Mutex<BTreeMap<String, LearnedPass>>,
    dialects: Vec<String>,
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

/// A change to an op, and to any op of its dialect: what one of them is refused for, most are.
pub(crate) fn mutation_keys(change: impl Hash + Copy, op: OpKey) -> [Key; 2] {
    [key((change, op)), key((change, "dialect", op.dialect()))]
}

impl Refusals {
    /// Whether to try a change. Its dialect speaks against it only where nearly all its ops have refused it.
    pub(crate) fn allow(&self, mutation: [Key; 2], rng: &mut Rng) -> bool {
        let [own, kin] = mutation.map(|key| self.mutations.risk([key]));
        rng.f32() > own && (0..TUNING.rivals).any(|_| rng.f32() > kin)
    }
}

#[derive(Default)]
pub(crate) struct PassModel {
    /// Empty for a place that no transform has taken.
    name: String,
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
    pub(crate) fn new<'a>(
        passes: impl Iterator<Item = &'a str>,
        dialects: &[String],
        mut learned: BTreeMap<String, LearnedPass>,
        common: CommonModel,
        refusals: Refusals,
    ) -> Self {
        let passes = passes.map(|name| PassModel::new(name, dialects, learned.remove(name).unwrap_or_default()));
        let places = std::iter::repeat_with(PassModel::default).take(MOST_TRANSFORMS);
        Self {
            common: RwLock::new(common),
            passes: passes.chain(places).map(Mutex::new).collect(),
            unclaimed: Mutex::new(learned),
            dialects: dialects.to_vec(),
            sites: SiteHistories::default(),
            refusals: Mutex::new(refusals),
        }
    }

    /// Gives a transform its place, and more ops that it is likely to rewrite.
    pub(crate) fn add_transform(&self, place: usize, name: &str, ops: &[OpKey]) {
        let mut model = self.pass(place);
        if model.name.is_empty() {
            *model = PassModel::new(name, &self.dialects, lock(&self.unclaimed).remove(name).unwrap_or_default());
        }
        model.prior.ops.extend(ops);
    }

    /// The models of the passes and transforms, by their positions.
    pub(crate) fn all(&self) -> impl Iterator<Item = MutexGuard<'_, PassModel>> {
        self.passes.iter().map(lock).take_while(|model| !model.name.is_empty())
    }

    pub(crate) fn learned(&self) -> Vec<(String, LearnedPass)> {
        self.all().map(|model| (model.name.clone(), model.learned.clone())).collect()
    }

    pub(crate) fn pass(&self, pass: usize) -> MutexGuard<'_, PassModel> {
        lock(&self.passes[pass])
    }

    /// How much the pass that cares most about `op` does.
    pub(crate) fn most_interest(&self, op: OpKey, common: &CommonModel) -> f32 {
        self.all().map(|model| model.interest(op, common)).fold(0.0, f32::max)
    }
}

impl PassModel {
    fn new(name: &str, dialects: &[String], learned: LearnedPass) -> Self {
        Self { name: name.to_owned(), learned, prior: Prior::of(name, dialects), ..Self::default() }
    }

    pub(crate) fn is_canonicalizer(&self) -> bool {
        self.name == "canonicalize"
    }

    /// The share of an op's variants that the pass is offered, and again that of those which it takes. The canonicalizer
    /// folds any op.
    pub(crate) fn share_of_variants(&self, op: OpKey, common: &CommonModel) -> f32 {
        if self.is_canonicalizer() { 1.0 } else { (self.interest(op, common) / TUNING.full_interest).min(1.0) }
    }

    pub(crate) fn interest(&self, op: OpKey, common: &CommonModel) -> f32 {
        match op {
            OpKey::ANY => TUNING.vague_interest,
            _ => self.learned.effects.interest(op, &self.prior, &common.effects),
        }
    }

    /// The chance that the program hits a known bug.
    pub(crate) fn risk(&self, program: &Testcase, common: &CommonModel) -> f32 {
        // Each op has patterns of its own, so what crashed with one says little about the same variant of the next.
        let features = program.features.iter().filter(|feature| match program.origin {
            Origin::Swept(op) => feature.op == op,
            _ => true,
        });
        self.learned.risks.risk(features.map(|feature| feature.key)) + common.risks.risk(program.keys())
    }

    /// The chance that the options or the nesting of `pass` hit a known bug, or are refused.
    pub(crate) fn risk_of_settings(&self, pass: &NestedPass) -> f32 {
        self.learned.risks.risk(setting_keys(pass))
    }

    /// How much the program has that the pass cares about and has not met.
    pub(crate) fn gain(&self, program: &Testcase, common: &CommonModel) -> f32 {
        let novelty = |key| f32::from(1 + self.sketch.sent(key)).powi(-3);
        let groups = program.features.chunk_by(|a, b| a.op == b.op);
        groups
            .map(|group| self.interest(group[0].op, common) * group.iter().map(|f| novelty(f.key)).sum::<f32>().sqrt())
            .sum()
    }

    pub(crate) fn accepts_risk(&self, program: &Testcase, common: &CommonModel, rng: &mut Rng) -> bool {
        takes_risk(self.risk(program, common), rng)
    }

    pub(crate) fn has_met(&self, key: Key) -> bool {
        self.sketch.sent(key) > 0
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
        (entered - refused + 1.0) / (entered + 1.0 + TUNING.caution * repeats)
    }
}

/// The options of a pass and its nesting can be to blame as much as the program.
pub(super) fn setting_keys(pass: &NestedPass) -> impl Iterator<Item = Key> + Clone {
    let PassCall { name, options } = &pass.call;
    let nesting = pass.anchors.first().filter(|anchor| *anchor == "any").map(|anchor| key((name, anchor)));
    options.iter().map(move |option| key((name, option))).chain(nesting)
}
