//! Feedback from the basic blocks of the target.

use super::{Feedback, Merit, Models, Observation};

/// A program that is the first to reach a block becomes an exemplar.
pub(crate) struct NewCoverage;

impl Feedback for NewCoverage {
    fn observe(&self, observation: &Observation<'_>, _: &Models, merit: &mut Merit) {
        let firsts = observation.reports.iter().enumerate().filter(|(_, report)| observation.blocks_of(report) > 0);
        merit.favoured.extend(firsts.map(|(position, _)| position));
    }
}
