//! What a campaign has yet to read into its corpus.

use std::path::PathBuf;

use crate::campaign::context::Campaign;
use crate::campaign::technique::Technique;
use crate::campaign::tuning::TUNING;
use crate::verdict::Oracle;

pub(super) enum Unread {
    File(PathBuf),
    BuiltIn(&'static str),
    /// Programs that an earlier campaign on this version of the target kept.
    Stored(Vec<String>),
    /// The same, but the target has changed since.
    Outdated(Vec<String>),
    /// The names in the tool's own files. They come last, when the seeds have shown what types look like.
    OpNames,
}

impl Unread {
    /// The last is read first.
    pub(super) fn all(campaign: &Campaign, stored: &[String], is_current: bool) -> Vec<Self> {
        let settings = &campaign.settings;
        let mut seeds: Vec<_> = campaign.scope.seed_files.iter().cloned().map(Self::File).collect();
        // MLIR's own ops are of use to a downstream compiler only as its tests have them.
        if seeds.is_empty() || !campaign.scope.project.is_downstream() {
            seeds.extend(shakedown_fuzz::seeds::FILES.iter().copied().map(Self::BuiltIn));
        }
        settings.rng(0).shuffle(&mut seeds);
        seeds.sort_by_key(|seed| matches!(seed, Self::File(file) if campaign.scope.is_near_change(file)));
        let source = if is_current { Self::Stored } else { Self::Outdated };
        let names = (settings.uses(Technique::Discovery) && settings.watches(Oracle::Crash)).then_some(Self::OpNames);
        names
            .into_iter()
            .chain(stored.chunks(TUNING.programs_a_run).map(|chunk| source(chunk.to_vec())))
            .chain(seeds)
            .collect()
    }
}
