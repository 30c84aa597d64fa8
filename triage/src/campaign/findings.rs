//! The buckets that a campaign has met, and its hits of them.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::Result;
use indexmap::{IndexMap, IndexSet};

use super::sync::lock;
use crate::store::{Bucket, Store};

const MOST_LOSSES: usize = 5;

#[derive(Default)]
pub(super) struct Findings {
    /// By bucket id.
    met: Mutex<IndexMap<String, Met>>,
    unconfirmed: AtomicU64,
    /// Why failures may be missing.
    losses: Mutex<IndexSet<String>>,
}

#[derive(Default)]
struct Met {
    is_new: bool,
    is_on_aim: bool,
    /// A plain run crashed, and an oracle only gave the reason.
    was_a_crash: bool,
    unsaved_hits: u64,
}

impl Findings {
    /// Returns whether this is news: the first meeting, or the first in a pass that the campaign is aimed at.
    pub(super) fn meet(&self, id: &str, is_new: bool, is_on_aim: bool) -> bool {
        let mut all = lock(&self.met);
        let is_news = all.get(id).is_none_or(|met| is_on_aim && !met.is_on_aim);
        let met = all.entry(id.to_owned()).or_default();
        met.is_new |= is_new;
        met.is_on_aim |= is_on_aim;
        is_news
    }

    pub(super) fn has_met(&self, id: &str) -> bool {
        lock(&self.met).contains_key(id)
    }

    pub(super) fn note_crash(&self, id: &str) {
        lock(&self.met).get_mut(id).into_iter().for_each(|met| met.was_a_crash = true);
    }

    pub(super) fn was_a_crash(&self, id: &str) -> bool {
        lock(&self.met).get(id).is_some_and(|met| met.was_a_crash)
    }

    /// Counts more hits of a bucket that was met.
    pub(super) fn hit(&self, id: &str, hits: u64) {
        if let Some(met) = lock(&self.met).get_mut(id) {
            met.unsaved_hits += hits;
        }
    }

    pub(super) fn count_unconfirmed(&self) {
        self.unconfirmed.fetch_add(1, Relaxed);
    }

    pub(super) fn note_loss(&self, why: String) {
        let mut losses = lock(&self.losses);
        if losses.len() < MOST_LOSSES {
            losses.insert(why);
        }
    }

    pub(super) fn losses(&self) -> Vec<String> {
        lock(&self.losses).iter().cloned().collect()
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

    /// Those that the campaign was aimed at, and the others. Two that have become one since are listed once.
    pub(super) fn buckets(&self, store: &Store) -> Result<(Vec<Bucket>, Vec<Bucket>)> {
        let mut buckets: IndexMap<String, (Bucket, bool)> = IndexMap::new();
        for (id, met) in lock(&self.met).iter() {
            if let Some(bucket) = store.bucket(id)? {
                buckets.entry(bucket.id.clone()).or_insert((bucket, false)).1 |= met.is_on_aim;
            }
        }
        let (mut on_aim, mut others) = (Vec::new(), Vec::new());
        for (bucket, is_on_aim) in buckets.into_values() {
            if is_on_aim { on_aim.push(bucket) } else { others.push(bucket) }
        }
        Ok((on_aim, others))
    }
}
