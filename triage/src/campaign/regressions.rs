//! A campaign against a baseline: the age of each finding, and the time that each age is worth.
//!
//! Only this campaign's own comparisons count. A stored one may be with another baseline.

use std::fs;
use std::path::Path;
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

use super::context::{Campaign, StoreFailed, Unconfirmed};
use super::health::Health;
use super::known::FailureKey;
use super::sync::lock;
use super::tuning::TUNING;
use crate::exec::RunOptions;
use crate::reduce;
use crate::replay::baseline::Baseline;
use crate::replay::check::try_examples;
use crate::store::{Age, Bucket, Comparison, Finding, Recorded};
use crate::tool::Case;
use crate::verdict::is_same_bug;

/// Of the workers' time, for other inputs that fail where an old bug does.
const SHARE_FOR_OLD_SITES: f64 = 0.05;

pub(super) struct Regressions {
    pub(super) baseline: Baseline,
    health: Health,
    pub(super) is_same_build: bool,
    /// The most telling comparison for each bucket, by id.
    compared: Mutex<FxHashMap<String, Comparison>>,
    /// Held from reading a bucket's age until its new one is stored.
    recording: Mutex<()>,
    sites: Mutex<Sites>,
}

/// Where failures were met that are no regressions. A change may still lead other inputs there.
#[derive(Default)]
struct Sites {
    by_key: FxHashMap<FailureKey, Site>,
    spent: Duration,
}

struct Site {
    bucket: String,
    /// Since it was last tried.
    hits: u64,
    hits_to_wait: u64,
}

impl Regressions {
    pub(super) fn new(baseline: Baseline, target: &Health) -> Result<Self> {
        let health = Health::of(&baseline.older)?;
        let is_same_file = |(ours, theirs): (&Path, &Path)| {
            let size = |path: &Path| path.metadata().ok().map(|file| file.len());
            ours == theirs || size(ours) == size(theirs) && fs::read(ours).ok() == fs::read(theirs).ok()
        };
        let is_same_build = target.build().is_some()
            && target.files().count() == health.files().count()
            && target.files().zip(health.files()).all(is_same_file);
        let (compared, recording, sites) = Default::default();
        Ok(Self { baseline, health, is_same_build, compared, recording, sites })
    }

    pub(super) fn comparison(&self, bucket: &Bucket) -> Option<Comparison> {
        let compared = lock(&self.compared);
        bucket.ids().filter_map(|id| compared.get(id)).max_by_key(|comparison| comparison.age).cloned()
    }

    /// What would make the user trust the result too much.
    pub(super) fn warning(&self) -> Option<String> {
        match self.baseline.difference() {
            Some(difference) => Some(format!("{difference}, so no crash or hang can be called a regression")),
            None => {
                self.is_same_build.then(|| "the baseline is the same executable, with the same libraries".to_owned())
            }
        }
    }

    /// Counts hits of a failure that has a bucket, and says whether to compare this one too. Each waits twice as long.
    pub(super) fn is_due(&self, key: FailureKey, hits: u64, workers_time: Duration) -> bool {
        let Sites { by_key, spent } = &mut *lock(&self.sites);
        let Some(site) = by_key.get_mut(&key) else { return false };
        site.hits += hits;
        let is_due = site.hits >= site.hits_to_wait && *spent <= workers_time.mul_f64(SHARE_FOR_OLD_SITES);
        if is_due {
            (site.hits, site.hits_to_wait) = (0, site.hits_to_wait.saturating_mul(2));
        }
        is_due
    }

    /// Notes what came of trying a failure alone, and how long that took.
    pub(super) fn watch(&self, key: FailureKey, bucket: Option<&Bucket>, time: Duration) {
        let age = bucket.and_then(|bucket| self.comparison(bucket)).map(|comparison| comparison.age);
        let Sites { by_key, spent } = &mut *lock(&self.sites);
        // Stalls have a share of the time of their own.
        if by_key.contains_key(&key) && !bucket.is_some_and(|bucket| bucket.signature.kind().is_stall()) {
            *spent += time;
        }
        if age == Some(Age::Regression) {
            by_key.remove(&key);
        } else if let Some(bucket) = bucket {
            by_key.entry(key).or_insert(Site { bucket: bucket.id.clone(), hits: 0, hits_to_wait: 1 });
        }
    }

    fn compare(&self, finding: &Finding) -> Result<Comparison> {
        let comparison = self.baseline.compare(finding);
        self.health.ensure_same(&self.baseline.older)?;
        comparison
    }
}

impl Campaign {
    /// `None` without a baseline.
    pub(super) fn age(&self, bucket: &Bucket) -> Option<Age> {
        Some(self.regressions.as_ref()?.comparison(bucket)?.age)
    }

    /// Whether the baseline has this bug too.
    pub(super) fn is_old(&self, bucket: &Bucket) -> bool {
        self.age(bucket) == Some(Age::Old)
    }

    /// The bucket of a further crash at an old site, if the baseline has that crash too. That one run spares most inputs
    /// the several that confirming takes.
    pub(super) fn old_bucket_for(&self, key: FailureKey, crash: &Unconfirmed) -> Result<Option<Bucket>> {
        let Some(regressions) = self.regressions.as_ref().filter(|_| crash.kind.is_crash()) else { return Ok(None) };
        let Some(id) = lock(&regressions.sites).by_key.get(&key).map(|site| site.bucket.clone()) else {
            return Ok(None);
        };
        let Some(bucket) = self.store.bucket(&id)?.filter(|bucket| self.is_old(bucket)) else { return Ok(None) };
        let Case { input, args } = self.scope.fixed.apply(crash.case.clone());
        let options = RunOptions { stall: Some(TUNING.least_patience), ..RunOptions::unsymbolized() };
        let crash = regressions.baseline.older.run(input, &args, &options)?.crash();
        let crashes = crash.is_some_and(|crash| is_same_bug(&bucket.signature, &crash));
        self.findings.hit(&id, crashes.into());
        Ok(crashes.then_some(bucket))
    }

    /// Stores a finding, with its comparison if that tells more than the earlier ones, and says whether it does.
    pub(super) fn store_compared(&self, finding: &Finding) -> Result<(Recorded, bool)> {
        let record = |comparison| self.store.record_compared(finding, comparison).context(StoreFailed);
        let Some(regressions) = &self.regressions else { return Ok((record(None)?, false)) };
        let known_age = || self.age(&self.store.bucket_of(finding).ok()??);
        if known_age() == Some(Age::Regression) {
            return Ok((record(None)?, false));
        }
        // The finding is kept even if Ctrl-C comes first.
        let comparison = regressions.compare(finding).or_else(|error| record(None).and(Err(error)))?;
        let _turn = lock(&regressions.recording);
        let tells_more = Some(comparison.age) > known_age();
        let recorded = self.store.record_compared(finding, tells_more.then_some(&comparison)).context(StoreFailed)?;
        if tells_more {
            lock(&regressions.compared).insert(recorded.bucket.id.clone(), comparison);
        }
        Ok((recorded, tells_more))
    }

    /// Whether the bucket lacks a minimized example that this campaign should make.
    pub(super) fn needs_minimizing(&self, bucket: &Bucket) -> bool {
        match self.age(bucket) {
            Some(Age::Old) => false,
            Some(Age::Regression) => !bucket.best().marks.reduced,
            _ if self.scope.project.is_downstream() => !bucket.best().marks.reduced,
            _ => !bucket.examples().iter().any(|example| example.marks.reduced),
        }
    }

    /// Minimizes the best example. A regression can slip to an old bug at the same site, or to an input that the
    /// baseline cannot read. Then it starts again, and each step is run on the baseline too.
    ///
    /// Where the baseline failed elsewhere or could not read the input, the steps are searched for one that it runs.
    pub(super) fn reduce(&self, bucket: &Bucket, settings: &reduce::Settings<'_>) -> Result<reduce::Outcome> {
        let (start, case, log) = (Instant::now(), bucket.case(bucket.best())?, bucket.log(bucket.best())?);
        let Some(Regressions { baseline, .. }) = &self.regressions else {
            return reduce::reduce(&self.target, &case, settings);
        };
        let (claim, regression) = (bucket.claim(bucket.best(), &log), OnceLock::new());
        let condition = settings.condition;
        let is_allowed = |case: &Case| condition.map_or(Ok(true), |holds| holds(case));
        let holds = |case: &Case| Ok(is_allowed(case)? && baseline.seems_regression(case, &claim)?);
        let search = |case: &Case| {
            if regression.get().is_none() && holds(case)? {
                regression.get_or_init(|| case.clone());
            }
            is_allowed(case)
        };
        let mut first = reduce::Settings { ..*settings };
        match self.age(bucket) {
            Some(Age::Regression) => drop(regression.set(case.clone())),
            Some(Age::NotTried) if baseline.difference().is_none() => first.condition = Some(&search),
            _ => {}
        }
        let outcome = reduce::reduce(&self.target, &case, &first)?;
        match (regression.get(), &outcome) {
            (Some(regression), reduce::Outcome::Reduced(reduction)) if !holds(&reduction.case)? => {
                let deadline = settings.deadline.map(|deadline| deadline + start.elapsed());
                let settings = reduce::Settings { condition: Some(&holds), deadline, ..*settings };
                reduce::reduce(&self.target, regression, &settings)
            }
            _ => Ok(outcome),
        }
    }

    /// Stores a smaller example of a bucket. It speaks for a regression only if it is one itself.
    pub(super) fn record_minimized(&self, bucket: &Bucket, finding: &Finding) -> Result<()> {
        let record = |comparison| self.store.record_compared(finding, comparison).context(StoreFailed);
        let Some(regressions) = &self.regressions else { return record(None).map(drop) };
        let comparison = regressions.compare(finding).or_else(|error| record(None).and(Err(error)))?;
        let _turn = lock(&regressions.recording);
        let before = self.age(bucket);
        // Less of a program says better whether it needs new code.
        let counts = Some(comparison.age) >= before || before < Some(Age::Old);
        let bucket = self.store.record_compared(finding, counts.then_some(&comparison)).context(StoreFailed)?.bucket;
        if counts {
            let has_changed = Some(comparison.age) != before;
            lock(&regressions.compared).insert(bucket.id.clone(), comparison);
            if has_changed {
                self.announce(&bucket, false, true);
            }
        }
        Ok(())
    }

    /// Tries again what earlier campaigns took for regressions or for failures in new code, so that each is either
    /// reported once more or no longer stored as one.
    pub(super) fn recall_regressions(&self) -> Result<()> {
        let Some(regressions) = &self.regressions else { return Ok(()) };
        for bucket in self.store.buckets()? {
            if !matches!(bucket.age(), Some(Age::Regression | Age::NewCode)) || !self.is_of_this_tool(&bucket) {
                continue;
            }
            let (example, trial) = try_examples(&bucket, &self.target)?;
            let why =
                if trial.outcome.is_conclusive() { "the target no longer fails in this way" } else { &trial.detail };
            if let Some(failure) = trial.failure {
                self.record(&Finding::new(&self.target, trial.case, failure, example.marks))?;
            }
            if self.age(&bucket).is_none() {
                let baseline = regressions.baseline.older.identity();
                self.store.withdraw_comparison(&bucket.id, baseline, why.to_owned()).context(StoreFailed)?;
            }
        }
        Ok(())
    }
}
