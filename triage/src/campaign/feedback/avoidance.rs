//! Feedback that keeps a campaign from hitting the same bug again and again.

use super::{Feedback, Merit, Models, PassFailure, setting_keys};
use crate::campaign::sync::write;

/// Blames a failure on the features of its program and on the pass's options. The pass pays for a known one.
pub(crate) struct Avoidance;

impl Feedback for Avoidance {
    fn observe_failure(&self, seen: &PassFailure<'_>, models: &Models, merit: &mut Merit) {
        let &PassFailure { failure, pass, features, is_new } = seen;
        let mut common = write(&models.common);
        let model = &mut *models.pass(pass.model);
        if let Some(features) = features {
            let keys = features.iter().copied().chain(setting_keys(pass)).collect();
            let survived = |key| model.sketch.survived(key);
            let blame = models.sites.blame(failure, Some(pass.model), keys, survived);
            model.learned.risks.blame(&blame.shares, blame.weight, survived);
            if blame.has_several_passes {
                common.risks.blame(&blame.shares, blame.weight, survived);
            }
        }
        merit.is_wasted = !is_new;
        model.learned.repeats += f32::from(!is_new);
    }
}
