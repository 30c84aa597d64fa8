//! Feedback from the basic blocks of the target.

use super::{Feedback, Merit, Models, Observation};
use crate::campaign::tuning::TUNING;

/// A block that a pass reaches for the first time keeps the program that reached it, and pays the pass.
pub(crate) struct NewCoverage;

impl Feedback for NewCoverage {
    fn observe(&self, observation: &Observation<'_>, _: &Models, merit: &mut Merit) {
        let mut total = 0;
        for (position, report) in observation.reports.iter().enumerate() {
            let blocks = observation.blocks_of(report);
            merit.favoured.retain(|&(other, _)| blocks == 0 || other != position);
            merit.favoured.extend((blocks > 0).then_some((position, blocks)));
            total += blocks;
        }
        merit.reward += (total as f32 / TUNING.blocks_a_bug).min(1.0);
    }
}
