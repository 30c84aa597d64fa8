//! How a campaign stores and minimizes its findings when it has a baseline to compare them with.

use std::sync::OnceLock;
use std::time::Instant;

use anyhow::{Context, Result};

use super::context::{Campaign, StoreFailed, Unconfirmed};
use super::known::FailureKey;
use super::regressions::Regressions;
use super::sync::lock;
use super::tuning::TUNING;
use crate::exec::RunOptions;
use crate::reduce;
use crate::replay::check::try_examples;
use crate::store::{Age, Bucket, Finding, Recorded};
use crate::tool::Case;
use crate::verdict::is_same_bug;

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
        let Some(id) = regressions.bucket_at(key) else {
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
