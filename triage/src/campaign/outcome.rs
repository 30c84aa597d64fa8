//! What a campaign came to.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use anyhow::Result;

use super::changed::{ChangeOutcome, Changed};
use super::context::Campaign;
use super::coverage::{CoverageObserver, CoverageOutcome};
use super::tally::{PassTally, SeedTally};
use super::yields::{Part, Yield};
use crate::interrupt;
use crate::store::{Age, Bucket, Store};
use crate::text::one_line;
use crate::verdict::Oracle;

pub(crate) struct Outcome {
    pub(crate) programs: u64,
    pub(crate) elapsed: Duration,
    /// The buckets that this campaign hit, in the order in which it met them.
    pub(crate) buckets: Vec<Bucket>,
    /// Those that it hit outside the passes that it was aimed at. They are not among `buckets`. With a baseline there are
    /// none: a regression counts wherever it is.
    pub(crate) unrelated: Vec<Bucket>,
    /// Its name. The buckets then hold this campaign's comparisons with it, and otherwise none.
    pub(crate) baseline: Option<String>,
    /// Of `buckets` and `unrelated`.
    pub(crate) new_buckets: usize,
    /// Failures in a packed run that no program showed alone.
    pub(crate) unconfirmed: u64,
    pub(crate) is_aimed: bool,
    /// By name. Empty for the built-in pipeline.
    pub(crate) passes: Vec<(String, PassTally)>,
    pub(crate) seeds: SeedTally,
    pub(crate) yields: Vec<(Part, &'static str, Yield)>,
    pub(crate) coverage: Option<CoverageOutcome>,
    pub(crate) change: Option<ChangeOutcome>,
    /// Why a lack of findings would prove nothing. Empty if all the work was done.
    pub(crate) incomplete: Vec<String>,
}

impl Outcome {
    pub(super) fn of(campaign: &Campaign) -> Result<Self> {
        let (mut buckets, mut unrelated) = campaign.findings.buckets(&campaign.store)?;
        let regressions = campaign.regressions.as_ref();
        for bucket in buckets.iter_mut().chain(&mut unrelated) {
            bucket.comparison = regressions.and_then(|regressions| regressions.comparison(bucket));
        }
        if regressions.is_some() {
            buckets.append(&mut unrelated);
        }
        // Every run shows these, however it is made.
        for oracle in campaign.settings.oracles & (Oracle::Crash | Oracle::Hang | Oracle::OutOfMemory) {
            campaign.yields.of_oracle(oracle, |it| it.programs = campaign.programs.load(Relaxed));
        }
        let mut outcome = Self {
            programs: campaign.programs.load(Relaxed),
            elapsed: campaign.start.elapsed(),
            buckets,
            unrelated,
            baseline: regressions.map(|regressions| regressions.baseline.older.name().to_owned()),
            new_buckets: campaign.findings.counts().1,
            unconfirmed: campaign.findings.unconfirmed(),
            is_aimed: campaign.scope.is_aimed,
            passes: passes(campaign),
            seeds: campaign.tally.seeds().clone(),
            yields: campaign.yields.table(),
            coverage: campaign.coverage.as_ref().map(CoverageObserver::outcome),
            change: campaign.scope.changed.as_ref().map(|changed| changed.outcome(&campaign.target)),
            incomplete: campaign.findings.losses(),
        };
        let reasons = [damage(&campaign.store)?, outcome.uncompared(campaign), outcome.shortfall(campaign)];
        outcome.incomplete.extend(reasons.into_iter().flatten());
        Ok(outcome)
    }

    /// Whether `--fail-on-finding` has something to fail on.
    pub(crate) fn needs_attention(&self) -> bool {
        let counts = |bucket: &&Bucket| self.baseline.is_none() || bucket.age() == Some(Age::Regression);
        self.buckets.iter().filter(counts).any(Bucket::needs_attention)
    }

    pub(crate) fn of_age(&self, age: Age) -> impl Iterator<Item = &Bucket> {
        self.buckets.iter().filter(move |bucket| bucket.age() == Some(age))
    }

    /// Why a regression may have gone unrecognized.
    fn uncompared(&self, campaign: &Campaign) -> Option<String> {
        let regressions = campaign.regressions.as_ref()?;
        if campaign.scope.changed.as_ref().is_some_and(Changed::has_code) && regressions.is_same_build {
            return Some("sources have changed, but the target and the baseline are one binary; build both".to_owned());
        }
        let untried: Vec<_> = self.of_age(Age::NotTried).filter(|bucket| bucket.needs_attention()).collect();
        let (first, count) = (untried.first()?, untried.len());
        Some(match regressions.baseline.difference() {
            Some(difference) => format!("{difference}; build both in the same way"),
            None => format!(
                "the baseline could not be tried on {count} of the findings, such as {}: {}",
                first.id,
                one_line(&first.comparison.as_ref()?.detail, 300)
            ),
        })
    }

    fn shortfall(&self, campaign: &Campaign) -> Option<String> {
        // The user has not asked for a pass that a change leads to. Some never get a program, for want of an option.
        let is_guessed = |name: &String| self.change.as_ref().is_some_and(|change| change.passes.contains(name));
        let is_unreached = |(position, (name, pass)): &(usize, &(String, PassTally))| {
            self.is_aimed && !is_guessed(name) && campaign.settings.shard.owns(*position) && pass.figures.programs == 0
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
