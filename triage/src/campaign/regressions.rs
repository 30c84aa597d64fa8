//! A campaign against a baseline: the age of each finding, and the time that each age is worth.
//!
//! Only this campaign's own comparisons count. A stored one may be with another baseline.

use std::fs;
use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::health::Health;
use super::known::FailureKey;
use super::sync::lock;
use crate::replay::baseline::Baseline;
use crate::store::{Age, Bucket, Comparison, Finding};

/// Of the workers' time, for other inputs that fail where an old bug does.
const SHARE_FOR_OLD_SITES: f64 = 0.05;

pub(super) struct Regressions {
    pub(super) baseline: Baseline,
    health: Health,
    pub(super) is_same_build: bool,
    /// The most telling comparison for each bucket, by id.
    pub(super) compared: Mutex<FxHashMap<String, Comparison>>,
    /// Held from reading a bucket's age until its new one is stored.
    pub(super) recording: Mutex<()>,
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

    /// The bucket of a site where no regression has been met.
    pub(super) fn bucket_at(&self, key: FailureKey) -> Option<String> {
        lock(&self.sites).by_key.get(&key).map(|site| site.bucket.clone())
    }

    pub(super) fn compare(&self, finding: &Finding) -> Result<Comparison> {
        let comparison = self.baseline.compare(finding);
        self.health.ensure_same(&self.baseline.older)?;
        comparison
    }
}
