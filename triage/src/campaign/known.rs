//! The failures that a campaign has seen, so that each is confirmed once and afterwards only counted.

use std::hash::{BuildHasher, Hash};
use std::sync::Mutex;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::limits::MOST_RECORDS;
use super::sync::lock;
use super::tuning::TUNING;
use crate::exec::{Exit, Run};
use crate::signature::{Kind, Signature, Site};
use crate::tool::pack::last_words;

/// How a run failed, as far as can be told without another run.
#[derive(Clone)]
pub(super) struct ObservedFailure {
    pub(super) kind: Kind,
    pub(super) signature: Option<Signature>,
    pub(super) site: Site,
    pub(super) log: String,
}

impl ObservedFailure {
    pub(super) fn of(run: &Run) -> Option<Self> {
        // The log of a packed run is long, and most runs end well.
        if matches!(run.exit, Exit::Code(0 | 1)) && !run.ended_early() {
            return None;
        }
        let end = last_words(run);
        let signature = end.crash();
        let kind = signature.as_ref().map(Signature::kind).or_else(|| end.stall())?;
        let site = if kind.is_crash() { Site::of(&end.stderr, end.signal()) } else { Site::of("", None) };
        Some(Self { kind, signature, site, log: end.stderr })
    }

    /// Crashes that leave no trace all look alike, so each pass's are taken for a bug of its own.
    pub(super) fn in_pass(&self, pass: usize) -> Self {
        let is_anonymous = self.signature.as_ref().is_some_and(Signature::is_anonymous);
        Self { site: if is_anonymous { self.site.in_pass(pass) } else { self.site }, ..self.clone() }
    }
}

/// Failures with one key are taken to be one bug.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct FailureKey(u64);

impl FailureKey {
    pub(super) fn of(parts: impl Hash) -> Self {
        Self(FxBuildHasher.hash_one(parts))
    }
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Recognition {
    /// With the id of its bucket.
    Confirmed(String),
    WorthConfirming,
    /// It was tried alone lately, in vain.
    Unconfirmed,
}

#[derive(Default)]
pub(super) struct KnownFailures(Mutex<FxHashMap<FailureKey, Known>>);

#[derive(Default)]
struct Known {
    bucket: Option<String>,
    sightings: u32,
}

impl KnownFailures {
    /// Counts a sighting. The first few are worth confirming, and then one whenever their number has doubled. It has to
    /// grow eightfold for a failure that `is_slow` to confirm.
    pub(super) fn see(&self, key: FailureKey, is_slow: bool) -> Recognition {
        let (tries, factor) = if is_slow { (2, 8) } else { (TUNING.strikes.into(), 2) };
        let mut all = lock(&self.0);
        if all.len() > MOST_RECORDS {
            all.retain(|_, known| known.bucket.is_some());
        }
        let known = all.entry(key).or_default();
        known.sightings = known.sightings.saturating_add(1);
        match (&known.bucket, known.sightings) {
            (Some(id), _) => Recognition::Confirmed(id.clone()),
            (None, count) if count <= tries || count.ilog(factor) > (count - 1).ilog(factor) => {
                Recognition::WorthConfirming
            }
            (None, _) => Recognition::Unconfirmed,
        }
    }

    pub(super) fn file_under(&self, key: FailureKey, bucket: String) {
        lock(&self.0).entry(key).or_default().bucket = Some(bucket);
    }

    pub(super) fn forget(&self, key: FailureKey) {
        lock(&self.0).remove(&key);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_is_tried_ever_more_seldom_until_it_has_a_bucket() {
        let (known, key) = (KnownFailures::default(), FailureKey::of("site"));
        let tried = (1..=70).filter(|_| known.see(key, true) == Recognition::WorthConfirming);
        assert_eq!(tried.collect::<Vec<_>>(), [1, 2, 8, 64]);
        known.file_under(key, "abc".to_owned());
        assert_eq!(known.see(key, true), Recognition::Confirmed("abc".to_owned()));
    }
}
