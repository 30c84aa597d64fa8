//! The options of a pass, and the passes that follow it.

use fastrand::Rng;
use shakedown_passes::syntax::PassCall;

use super::hints::Hints;
use super::passes;
use crate::campaign::corpus::Batch;
use crate::campaign::corpus::features::OpKey;
use crate::campaign::feedback::{CommonModel, Models, PassModel};
use crate::campaign::settings::Settings;
use crate::campaign::technique::Technique;
use crate::campaign::tuning::TUNING;
use crate::tool::pack::{NestedPass, Packer};

pub(super) struct Composer<'a> {
    pub(super) settings: &'a Settings,
    pub(super) packer: &'a Packer<'a>,
    pub(super) hints: &'a Hints,
    pub(super) models: &'a Models,
    pub(super) common: &'a CommonModel,
    pub(super) is_downstream: bool,
}

impl Composer<'_> {
    /// The pass, often with options, and now and then on each op of the module instead of on the module.
    /// Unless it `is_free`, its programs come only once, so it is mostly left as users run it.
    pub(super) fn configure(&self, pass: usize, model: &PassModel, is_free: bool, rng: &mut Rng) -> NestedPass {
        let info = &self.packer.passes[pass];
        let mut plain = self.packer.nested(pass, PassCall::new(&info.name));
        // Only its tests show where a pass belongs that may run on any op.
        if let Some(tested) = self.hints.any_use(pass, rng).filter(|_| self.is_downstream) {
            plain.anchors = tested.anchors;
        }
        let mut varied = plain.clone();
        let draw = if self.settings.uses(Technique::Options) { rng.f32() } else { 1.0 };
        if draw < TUNING.sampled_options {
            varied.call = passes::sample(info, rng);
        } else if draw < TUNING.sampled_options + TUNING.hinted_options {
            varied = self.hints.any_use(pass, rng).unwrap_or(varied);
        }
        let is_deep = |anchor: &String| anchor != "any" && anchor != "func.func" && !anchor.ends_with("module");
        let nests = match varied.anchors.first() {
            Some(anchor) => is_deep(anchor) && varied.anchors.len() == 1 && !self.is_downstream && rng.bool(),
            None => !self.is_downstream && rng.f32() < TUNING.nest_anywhere,
        };
        if nests && self.packer.packs() {
            varied.anchors.insert(0, "any".to_owned());
        }
        let caution = 1.0 + TUNING.price_of_risk * model.risk_of_settings(&varied).powi(2);
        if rng.f32() * caution < if is_free { 1.0 } else { TUNING.options_in_a_sweep } { varied } else { plain }
    }

    /// Adds passes that care about the ops that will be there, and that seldom waste a batch.
    pub(super) fn extend(&self, batch: &mut Batch, rng: &mut Rng) {
        let mut present: Vec<OpKey> = self.models.pass(batch.passes[0].model).learned.effects.created().collect();
        let ((programs, step), (second, later)) = (TUNING.ops_drawn, TUNING.another_pass);
        let features = batch.programs.iter().take(programs).flat_map(|program| program.features.iter().step_by(step));
        present.extend(features.map(|feature| feature.op));
        let passes = &mut batch.passes;
        while passes.len() < TUNING.longest_pipeline && rng.f32() < if passes.len() == 1 { second } else { later } {
            let sample: Vec<OpKey> = (0..TUNING.ops_sampled).filter_map(|_| rng.choice(&present).copied()).collect();
            let fitness = |pass: usize| {
                let model = self.models.pass(pass);
                let interest: f32 = sample.iter().map(|&op| model.interest(op, self.common)).sum();
                (if self.settings.uses(Technique::Feedback) { interest * model.reliability() } else { 1.0 }, pass)
            };
            let rivals = (0..TUNING.pass_rivals).map(|_| fitness(rng.usize(..self.packer.passes.len())));
            let Some((_, pass)) = rivals.max_by(|a, b| a.0.total_cmp(&b.0)) else { return };
            let model = self.models.pass(pass);
            passes.push(self.configure(pass, &model, true, rng));
            present.extend(model.learned.effects.created());
        }
    }
}
