//! Suspected hangs, exhausted memory and invalid output. They are slow to confirm, so they wait for their share of time.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::features::{Key, key};
use crate::campaign::{Campaign, Oracle, Suspect, lock};
use crate::signature::Kind;
use crate::tool::Case;
use crate::verdict::oracle_for;

const MOST_WAITING: usize = 256;
const MOST_TOPICS: usize = 100_000;
/// How many cases of one topic are tried before the next has to be twice as rare.
const ATTEMPTS: u32 = 2;
/// The share of time for confirming stalls while the campaign also looks for crashes.
const SHARE_FOR_STALLS: f64 = 0.03;

#[derive(Default)]
pub(super) struct Leads(Mutex<State>);

#[derive(Default)]
struct State {
    waiting: VecDeque<(Key, Kind, Case)>,
    topics: FxHashMap<Key, Topic>,
    spent_on_stalls: Duration,
}

#[derive(Default)]
struct Topic {
    bucket: Option<String>,
    sightings: u32,
}

impl Leads {
    /// Leads with one `topic` are taken to be one bug.
    pub(super) fn add(&self, campaign: &Campaign, kind: Kind, topic: String, case: Case) {
        let mut state = lock(&self.0);
        if !campaign.settings.watches(oracle_for(kind)) || state.waiting.len() >= MOST_WAITING {
            return;
        }
        if state.topics.len() > MOST_TOPICS {
            state.topics.retain(|_, topic| topic.bucket.is_some());
        }
        let key = key((kind, topic));
        let topic = state.topics.entry(key).or_default();
        topic.sightings = topic.sightings.saturating_add(1);
        match &topic.bucket {
            Some(id) => campaign.findings.hit(id, 1),
            None if topic.sightings <= ATTEMPTS || topic.sightings.ilog(8) > (topic.sightings - 1).ilog(8) => {
                state.waiting.push_back((key, kind, case));
            }
            None => {}
        }
    }

    /// Confirms one lead, if there is one that time allows.
    pub(super) fn follow(&self, campaign: &Campaign) -> Result<bool> {
        let Some((key, kind, case)) = self.next(campaign) else { return Ok(false) };
        let start = Instant::now();
        let bucket = campaign.confirm(Suspect { case, kind, seen: None, invalid_input: false })?;
        let stored = bucket.as_ref().map(|id| campaign.store.bucket(id)).transpose()?.flatten();
        let mut state = lock(&self.0);
        if matches!(kind, Kind::Hang | Kind::OutOfMemory) {
            state.spent_on_stalls += start.elapsed();
        }
        if stored.is_some_and(|stored| stored.signature.is_fold()) {
            // That says nothing about the pass, which may have a bug of its own.
            state.topics.remove(&key);
        } else if bucket.is_some() {
            state.waiting.retain(|(other, ..)| *other != key);
            state.topics.entry(key).or_default().bucket = bucket;
        }
        Ok(true)
    }

    fn next(&self, campaign: &Campaign) -> Option<(Key, Kind, Case)> {
        let mut state = lock(&self.0);
        let (settings, limit) = (&campaign.settings, campaign.target.limits().time);
        let share = if settings.watches(Oracle::Crash) { SHARE_FOR_STALLS } else { 0.5 };
        let allowed = campaign.start.elapsed().mul_f64(share * settings.jobs as f64);
        let has_time = |kind| match kind {
            Kind::Hang => {
                state.spent_on_stalls <= allowed && campaign.start.elapsed().min(campaign.remaining()) > limit
            }
            Kind::OutOfMemory => state.spent_on_stalls <= allowed,
            _ => true,
        };
        let position = state.waiting.iter().position(|&(_, kind, _)| has_time(kind))?;
        state.waiting.remove(position)
    }
}
