//! The options of a pass, and the passes that follow it.

use fastrand::Rng;
use shakedown_passes::syntax::PassCall;

use super::passes;
use super::waiting::Waiting;
use crate::campaign::corpus::Batch;
use crate::campaign::corpus::features::OpKey;
use crate::campaign::feedback::{CommonModel, Models, PassModel};
use crate::campaign::settings::Settings;
use crate::campaign::technique::Technique;
use crate::campaign::tuning::{TUNING, explores, explores_rarely, takes_risk};
use crate::tool::pack::{NestedPass, Packer};

pub(super) struct Composer<'a> {
    pub(super) settings: &'a Settings,
    pub(super) packer: &'a Packer<'a>,
    pub(super) waiting: &'a Waiting,
    pub(super) models: &'a Models,
    pub(super) common: &'a CommonModel,
    pub(super) is_downstream: bool,
}

impl Composer<'_> {
    /// The pass, half of the time with options, and now and then on each op of the module instead of on the module.
    pub(super) fn configure(&self, pass: usize, model: &PassModel, rng: &mut Rng) -> NestedPass {
        let (info, known) = (&self.packer.passes[pass], self.waiting.any_use(pass, rng));
        let mut plain = self.packer.nested(pass, PassCall::new(&info.name));
        // Only its tests show where a project's pass belongs that may run on any op.
        if let Some(known) = known.as_ref().filter(|_| self.is_downstream) {
            plain.anchors.clone_from(&known.anchors);
        }
        let mut varied = match known.filter(|_| explores(rng)) {
            _ if !self.settings.uses(Technique::Options) || rng.bool() => plain.clone(),
            Some(known) => known,
            None => NestedPass { call: passes::sample(info, rng), ..plain.clone() },
        };
        let is_deep = |anchor: &String| anchor != "any" && anchor != "func.func" && !anchor.ends_with("module");
        let nests = match &varied.anchors[..] {
            [] => explores_rarely(rng),
            anchors => anchors.len() == 1 && is_deep(&anchors[0]) && rng.bool(),
        };
        if nests && self.packer.packs() && !self.is_downstream {
            varied.anchors.insert(0, "any".to_owned());
        }
        if takes_risk(model.risk_of_settings(&varied), rng) { varied } else { plain }
    }

    /// Now and then adds passes that care about the ops that will be there, and that seldom waste a batch. Outputs become
    /// testcases, so most pipelines can be short.
    pub(super) fn extend(&self, batch: &mut Batch, rng: &mut Rng) {
        if !self.settings.uses(Technique::Chains) || !explores(rng) {
            return;
        }
        let given = |_| rng.choice(&batch.programs).and_then(|it| rng.choice(&it.features)).map(|feature| feature.op);
        let mut present: Vec<OpKey> = (0..TUNING.samples_a_run).filter_map(given).collect();
        while batch.passes.len() == 1 || rng.bool() {
            present.extend(self.models.pass(batch.passes[batch.passes.len() - 1].model).learned.effects.created());
            let sample: Vec<OpKey> = (0..TUNING.few).filter_map(|_| rng.choice(&present).copied()).collect();
            let fitness = |pass: usize| {
                let model = self.models.pass(pass);
                (sample.iter().map(|&op| model.interest(op, self.common)).sum::<f32>() * model.reliability(), pass)
            };
            let rivals = (0..TUNING.rivals).map(|_| fitness(rng.usize(..self.packer.passes.len())));
            let Some((_, pass)) = rivals.max_by(|a, b| a.0.total_cmp(&b.0)) else { return };
            batch.passes.push(self.configure(pass, &self.models.pass(pass), rng));
        }
    }
}
