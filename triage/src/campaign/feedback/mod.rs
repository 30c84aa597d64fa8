//! What a campaign learns from its runs.
//!
//! The run stage only observes. Each [`Feedback`] reads the observations, brings the [`Models`] up to date, and says
//! in a [`Merit`] what deserves more time. The scheduler reads both.

mod avoidance;
mod coverage;
mod effects;
mod model;
mod outcomes;
mod risk;
mod sites;
mod sketch;
mod unentered;

use std::collections::BTreeSet;

use super::corpus::Batch;
use super::corpus::features::Key;
use super::known::ObservedFailure;
use crate::exec::coverage::NewBlocks;
use crate::tool::pack::{NestedPass, ProgramReport};
pub(super) use avoidance::Avoidance;
pub(super) use coverage::NewCoverage;
use model::setting_keys;
pub(super) use model::{CommonModel, LearnedPass, Models, PassModel, Refusals, mutation_keys};
pub(super) use outcomes::{Counts, Outcomes};
pub(super) use sketch::MOST as ALWAYS_SURVIVED;
pub(super) use unentered::UnenteredPatterns;

/// What a run showed of one batch.
pub(super) struct Observation<'a> {
    pub(super) batch: &'a Batch,
    /// Of its first programs: those that came to an orderly end.
    pub(super) reports: &'a [ProgramReport<'a>],
    /// Of the whole run.
    pub(super) new_blocks: &'a [NewBlocks],
}

impl Observation<'_> {
    /// How many blocks were first reached while this program ran.
    pub(super) fn blocks_of(&self, report: &ProgramReport<'_>) -> usize {
        self.new_blocks.iter().filter(|new| report.span.contains(&new.log_offset)).map(|new| new.blocks.len()).sum()
    }
}

/// A failure in a pass.
pub(super) struct PassFailure<'a> {
    pub(super) failure: &'a ObservedFailure,
    pub(super) pass: &'a NestedPass,
    /// The features of what the pass was given, if that is known.
    pub(super) features: Option<&'a [Key]>,
    pub(super) is_new: bool,
}

#[derive(Default)]
pub(super) struct Merit {
    /// For each program: how rare its rarest output was, from 0 to 1, and the position of the pass that made it.
    pub(super) rarities: Vec<(f32, usize)>,
    /// The positions of the programs to keep as exemplars.
    pub(super) favoured: BTreeSet<usize>,
    /// The run ended at a known bug, so the pass pays for another.
    pub(super) is_wasted: bool,
}

pub(super) trait Feedback: Sync {
    fn observe(&self, _: &Observation<'_>, _: &Models, _: &mut Merit) {}

    fn observe_failure(&self, _: &PassFailure<'_>, _: &Models, _: &mut Merit) {}

    /// The target refused the pipeline itself.
    fn observe_refused_pipeline(&self, _: &[NestedPass], _: &Models) {}
}
