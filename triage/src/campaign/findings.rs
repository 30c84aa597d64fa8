//! From a suspected failure to its bucket: confirmed alone, marked, and stored.

use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use indexmap::IndexMap;

use super::{Campaign, StoreFailed, lock};

use crate::exec::RunOptions;
use crate::reduce::{self, Goal};
use crate::signature::{Kind, Signature};
use crate::store::{Bucket, Finding, Marks, Store};
use crate::text::one_line;
use crate::tool::Case;
use crate::tool::flags::ALLOW_UNREGISTERED;
use crate::verdict::{Failure, Judge, Verdict, oracle_for};

const LEAST_PATIENCE: Duration = Duration::from_secs(1);
/// A finding from the last step may take the campaign this far past its time.
const LEAST_TIME_TO_REDUCE: Duration = Duration::from_secs(5);
/// Most findings need far fewer starts of the target. A flaky one or a hang would use up any amount.
const STARTS_TO_REDUCE: u32 = 300;
const TIME_TO_REDUCE: RangeInclusive<Duration> = Duration::from_secs(15)..=Duration::from_secs(120);

/// A failure that a worker saw among other programs, or in its own process.
pub(super) struct Suspect {
    /// Without `--allow-unregistered-dialect`, which is added if the program needs it.
    pub(super) case: Case,
    pub(super) kind: Kind,
    /// What the worker saw.
    pub(super) seen: Option<Signature>,
    pub(super) invalid_input: bool,
}

#[derive(Default)]
pub(super) struct Findings {
    /// By bucket id.
    met: Mutex<IndexMap<String, Met>>,
    /// The ids of buckets whose best example is not minimized.
    to_reduce: Mutex<VecDeque<String>>,
    unconfirmed: AtomicU64,
}

struct Met {
    is_new: bool,
    unsaved_hits: u64,
}

impl Findings {
    /// Counts more hits of a bucket that [`Campaign::confirm`] returned.
    pub(super) fn hit(&self, id: &str, hits: u64) {
        if let Some(met) = lock(&self.met).get_mut(id) {
            met.unsaved_hits += hits;
        }
    }

    pub(super) fn count_unconfirmed(&self) {
        self.unconfirmed.fetch_add(1, Relaxed);
    }

    pub(super) fn unconfirmed(&self) -> u64 {
        self.unconfirmed.load(Relaxed)
    }

    /// How many buckets were hit, and how many of them are new to the store.
    pub(super) fn counts(&self) -> (usize, usize) {
        let met = lock(&self.met);
        (met.len(), met.values().filter(|met| met.is_new).count())
    }

    pub(super) fn flush(&self, store: &Store) -> Result<()> {
        let take = |(id, met): (&String, &mut Met)| (id.clone(), std::mem::take(&mut met.unsaved_hits));
        let unsaved: Vec<_> = lock(&self.met).iter_mut().map(take).filter(|&(_, hits)| hits > 0).collect();
        unsaved.iter().try_for_each(|(id, hits)| store.add_hits(id, *hits).map(drop))
    }

    pub(super) fn buckets(&self, store: &Store) -> Result<Vec<Bucket>> {
        lock(&self.met).keys().filter_map(|id| store.bucket(id).transpose()).collect()
    }
}

impl Campaign {
    /// Runs the suspect alone. If it fails, stores it and returns the id of its bucket.
    pub(super) fn confirm(&self, suspect: Suspect) -> Result<Option<String>> {
        let Suspect { mut case, kind, seen, invalid_input } = suspect;
        // A crash came quickly the first time. Alone, the program may instead run on, which is not worth waiting for.
        let stall = kind.is_crash().then(|| LEAST_PATIENCE.max(self.target.limits().time / 10));
        let judge = Judge::expecting(&self.target, kind).with_options(RunOptions {
            stall,
            as_pasted: true,
            ..RunOptions::default()
        });
        let is_cut_short = |failure: &Failure| kind.is_crash() && failure.signature.kind() == Kind::Hang;
        let mut marks = Marks { invalid_input, ..Marks::default() };
        let mut verdict = judge.judge(&case)?;
        if matches!(&verdict, Verdict::Refused { log } if log.contains("unregistered")) {
            marks.unregistered_ops = true;
            case.args.insert(0, ALLOW_UNREGISTERED.to_owned());
            verdict = judge.judge(&case)?;
        }
        let is_watched = |failure: &Failure| self.settings.watches(oracle_for(failure.signature.kind()));
        let Some(failure) = verdict.failure().filter(|failure| is_watched(failure) && !is_cut_short(failure)) else {
            return Ok(None);
        };
        let id = failure.signature.id();
        marks.flaky = judge.is_flaky(&case, &failure.signature, seen.as_ref() != Some(&failure.signature))?;
        self.record(case, failure, marks)?;
        Ok(Some(id))
    }

    fn record(&self, case: Case, failure: Failure, marks: Marks) -> Result<()> {
        let finding = Finding::new(&self.target, case, failure, marks);
        let recorded = self.store.record(&finding).context(StoreFailed)?;
        let (id, title) = (&recorded.bucket.id, one_line(&finding.signature.title(), 140));
        if recorded.is_new {
            self.progress.say(&format!("new bucket {id}  {title}"));
        }
        let mut met = lock(&self.findings.met);
        let is_reduced = recorded.bucket.examples().iter().any(|example| example.marks.reduced);
        if self.settings.reduce && !is_reduced && !met.contains_key(id) {
            lock(&self.findings.to_reduce).push_back(id.clone());
        }
        met.entry(id.clone()).or_insert(Met { is_new: false, unsaved_hits: 0 }).is_new |= recorded.is_new;
        Ok(())
    }

    /// Minimizes one finding, if any waits.
    pub(super) fn reduce_next(&self) -> Result<bool> {
        let Some(id) = lock(&self.findings.to_reduce).pop_front() else { return Ok(false) };
        let Some(bucket) = self.store.bucket(&id)? else { return Ok(true) };
        let start_up = self.target.run("", &[] as &[&str], &RunOptions::unsymbolized())?.cpu;
        let allowed = (start_up * STARTS_TO_REDUCE).clamp(*TIME_TO_REDUCE.start(), *TIME_TO_REDUCE.end());
        let settings = reduce::Settings {
            goal: Goal::Failure(Some(&bucket.signature)),
            deadline: Some(Instant::now() + self.remaining().clamp(LEAST_TIME_TO_REDUCE, allowed)),
            stop: Some(&self.stopped),
            jobs: 1,
            ..Default::default()
        };
        if let reduce::Outcome::Reduced(reduction) =
            reduce::reduce(&self.target, &bucket.case(bucket.best())?, &settings)?
            && let Some(mut finding) = reduction.finding(&self.target)
        {
            finding.marks.flaky |= bucket.best().marks.flaky;
            self.store.record(&finding).context(StoreFailed)?;
        }
        Ok(true)
    }
}
