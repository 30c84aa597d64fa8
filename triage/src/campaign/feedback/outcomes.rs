//! Feedback from the censuses before and after each pass.

use super::{Feedback, Merit, Models, Observation, PassFailure, setting_keys};
use crate::campaign::sync::write;
use crate::campaign::tally::Tally;
use crate::campaign::tuning::TUNING;
use crate::tool::pack::NestedPass;

/// Learns what each pass takes, refuses and rewrites. A change that it seldom makes has merit.
pub(crate) struct Outcomes;

impl Feedback for Outcomes {
    fn observe(&self, &Observation { batch, reports, .. }: &Observation<'_>, models: &Models, merit: &mut Merit) {
        merit.rarities.resize(reports.len(), (0.0, 0));
        let mut common = write(&models.common);
        for (position, pass) in batch.passes.iter().enumerate() {
            let mut model = models.pass(pass.model);
            for ((program, report), rarest) in batch.programs.iter().zip(reports).zip(&mut merit.rarities) {
                let Some(before) = report.censuses.get(position) else { continue };
                model.learned.entered += 1.0;
                if position == 0 {
                    model.survive(program.keys());
                    common.risks.clear(program.keys());
                } else {
                    model.survive(before.iter().map(|(op, _)| op.presence()));
                }
                model.survive(setting_keys(pass));
                let Some(after) = report.censuses.get(position + 1) else {
                    model.learned.refused += 1.0;
                    continue;
                };
                let is_changed = report.was_changed_by(position);
                common.effects.observe(before, after, is_changed);
                let rarity = model.learned.effects.observe(before, after, is_changed);
                *rarest = if rarity > rarest.0 { (rarity, position) } else { *rarest };
            }
        }
        let firsts = merit.rarities.iter().enumerate().filter(|(_, (rarity, _))| *rarity >= 1.0);
        merit.favoured.extend(firsts.map(|(position, _)| position));
    }

    fn observe_refused_pipeline(&self, passes: &[NestedPass], models: &Models) {
        let count = passes.iter().flat_map(setting_keys).count();
        for pass in passes {
            let model = &mut *models.pass(pass.model);
            let shares: Vec<_> = setting_keys(pass).map(|key| (key, 1.0 / count as f32)).collect();
            model.learned.risks.blame(&shares, TUNING.most_blame, |key| model.sketch.survived(key));
            model.learned.repeats += 1.0 / passes.len() as f32;
        }
    }
}

/// Keeps the figures for the user, to whom every transform is the interpreter.
pub(crate) struct Counts<'t>(pub(crate) &'t Tally);

impl Feedback for Counts<'_> {
    fn observe(&self, &Observation { batch, reports, .. }: &Observation<'_>, _: &Models, _: &mut Merit) {
        for (position, pass) in batch.passes.iter().enumerate() {
            let mut tally = self.0.pass(pass.pass);
            let before = tally.figures.programs;
            for report in reports.iter().filter(|report| position <= report.passes_done()) {
                tally.figures.programs += 1;
                match report.censuses.get(position + 1) {
                    Some(_) => tally.figures.changed += u64::from(report.was_changed_by(position)),
                    None => {
                        tally.figures.refused += 1;
                        report.error.iter().for_each(|error| tally.refusals.add(error, None));
                    }
                }
            }
            if tally.figures.programs > before {
                tally.note_options(&pass.call);
            }
        }
    }

    fn observe_failure(&self, failure: &PassFailure<'_>, _: &Models, _: &mut Merit) {
        let mut tally = self.0.pass(failure.pass.pass);
        tally.figures.programs += u64::from(failure.features.is_some());
        tally.note_options(&failure.pass.call);
    }
}
