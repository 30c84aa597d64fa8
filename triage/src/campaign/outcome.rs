//! What a campaign came to.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use anyhow::Result;

use super::context::Campaign;
use super::coverage::{CoverageObserver, CoverageOutcome};
use super::tally::{PassTally, SeedTally};
use crate::interrupt;
use crate::store::{Bucket, Store};

pub(crate) struct Outcome {
    pub(crate) programs: u64,
    pub(crate) elapsed: Duration,
    /// The buckets that this campaign hit, in the order in which it met them.
    pub(crate) buckets: Vec<Bucket>,
    /// Those that it hit outside the passes that it was aimed at. They are not among `buckets`.
    pub(crate) unrelated: Vec<Bucket>,
    /// Of both.
    pub(crate) new_buckets: usize,
    /// Failures in a packed run that no program showed alone.
    pub(crate) unconfirmed: u64,
    pub(crate) is_aimed: bool,
    /// By name. Empty for the built-in pipeline.
    pub(crate) passes: Vec<(String, PassTally)>,
    pub(crate) seeds: SeedTally,
    pub(crate) coverage: Option<CoverageOutcome>,
    /// Why a lack of findings would prove nothing, if that is so.
    pub(crate) undone: Option<String>,
}

impl Outcome {
    pub(super) fn of(campaign: &Campaign) -> Result<Self> {
        let (buckets, unrelated) = campaign.findings.buckets(&campaign.store)?;
        let mut outcome = Self {
            programs: campaign.programs.load(Relaxed),
            elapsed: campaign.start.elapsed(),
            buckets,
            unrelated,
            new_buckets: campaign.findings.counts().1,
            unconfirmed: campaign.findings.unconfirmed(),
            is_aimed: campaign.scope.is_aimed,
            passes: passes(campaign),
            seeds: campaign.tally.seeds().clone(),
            coverage: campaign.coverage.as_ref().map(CoverageObserver::outcome),
            undone: None,
        };
        outcome.undone = damage(&campaign.store)?.or_else(|| outcome.shortfall(campaign));
        Ok(outcome)
    }

    /// Whether `--fail-on-finding` has something to fail on.
    pub(crate) fn needs_attention(&self) -> bool {
        self.buckets.iter().any(Bucket::needs_attention)
    }

    fn shortfall(&self, campaign: &Campaign) -> Option<String> {
        let is_unreached = |(position, (_, pass)): &(usize, &(String, PassTally))| {
            self.is_aimed && campaign.settings.shard.owns(*position) && pass.figures.programs == 0
        };
        if interrupt::requested() && campaign.settings.time.is_some_and(|time| self.elapsed < time) {
            Some("it was interrupted before its time was up".to_owned())
        } else if self.programs == 0 {
            Some("no program reached a pass".to_owned())
        } else if self.seeds.accepted == 0 && self.seeds.refused > 0 {
            Some("the target refused every seed".to_owned())
        } else {
            self.passes.iter().enumerate().find(is_unreached).map(|(_, (name, _))| format!("no program reached {name}"))
        }
    }
}

pub(super) fn passes(campaign: &Campaign) -> Vec<(String, PassTally)> {
    let counted = campaign.scope.passes.iter().enumerate().filter(|_| !campaign.target.is_built_in());
    counted.map(|(position, pass)| (pass.name.clone(), campaign.tally.pass(position).clone())).collect()
}

/// A bucket that cannot be read, and that nobody is known to have dealt with.
fn damage(store: &Store) -> Result<Option<String>> {
    let read = |id: &String| {
        let bucket = store.bucket(id)?.filter(Bucket::needs_attention);
        bucket.map(|bucket| bucket.case(bucket.best()).and_then(|_| bucket.log(bucket.best()))).transpose()
    };
    Ok(store.ids()?.iter().find_map(|id| read(id).err().map(|error| format!("bucket {id} is damaged: {error:#}"))))
}
