//! A bug's life: what people decided, and whether it was fixed or came back.
//!
//! Stores from machines with different clocks get merged. So every event is dated after those that it knew of, and a
//! fix answers only the sightings that it knew of.

use std::collections::BTreeMap;
use std::fmt;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::tool::Identity;

/// Milliseconds since 1970, UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Time(pub(crate) u64);

impl Time {
    pub(crate) fn now() -> Self {
        Self(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64)
    }

    /// Now, but later than `earlier` even if that came from a clock that runs ahead.
    pub(super) fn after(earlier: Option<Self>) -> Self {
        Self::now().max(Self(earlier.map_or(0, |time| time.0.saturating_add(1))))
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const END_OF_9999: u64 = 253_402_300_799_000;
        humantime::format_rfc3339_seconds(SystemTime::UNIX_EPOCH + Duration::from_millis(self.0.min(END_OF_9999)))
            .fmt(f)
    }
}

/// Hits by who counted them, so that a merge can tell those that it has from those that it lacks. A replay that saw the
/// bug is there with none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Sightings(BTreeMap<String, u64>);

impl Sightings {
    pub(super) fn hits(&self) -> u64 {
        self.0.values().fold(0, |sum, &hits| sum.saturating_add(hits))
    }

    pub(super) fn add(&mut self, counter: &str, hits: u64) {
        let own = self.0.entry(counter.to_owned()).or_default();
        *own = own.saturating_add(hits);
    }

    pub(super) fn includes(&self, other: &Self) -> bool {
        other.0.iter().all(|(counter, hits)| self.0.get(counter) >= Some(hits))
    }

    pub(super) fn joined(mut self, other: Self) -> Self {
        other.0.into_iter().for_each(|(counter, hits)| self.raise(counter, hits));
        self
    }

    fn raise(&mut self, counter: String, hits: u64) {
        let own = self.0.entry(counter).or_default();
        *own = hits.max(*own);
    }

    /// One process may have counted under several ids of a bug. Its name alone stands for the bucket's own id.
    pub(super) fn change_id(&mut self, from: &str, to: &str) {
        for (counter, hits) in std::mem::take(&mut self.0) {
            let (process, id) = counter.split_once('@').unwrap_or((&counter, from));
            self.raise(if id == to { process.to_owned() } else { format!("{process}@{id}") }, hits);
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Standing {
    /// Nobody has dealt with it
    New,
    /// It has been reported
    Known,
    /// It is not worth reporting
    Ignored,
}

/// What people decided. The standing, the address and the note are each the latest that was given.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Decision {
    pub(super) time: Time,
    pub(super) standing: Standing,
    pub(super) url: Option<String>,
    pub(super) note: Option<String>,
    /// When it was last given or cleared.
    url_time: Option<Time>,
    note_time: Option<Time>,
}

impl Decision {
    pub(super) fn new(time: Time, standing: Standing, url: Option<&str>, note: Option<&str>) -> Self {
        let (url, note) = (url.map(str::to_owned), note.map(str::to_owned));
        Self { time, standing, url, note, url_time: None, note_time: None }.dated()
    }

    /// With its own time for an address or a note that it gives or clears.
    pub(super) fn dated(self) -> Self {
        let time = |text: &Option<String>| (text.is_some() || self.standing == Standing::New).then_some(self.time);
        Self { url_time: self.url_time.or(time(&self.url)), note_time: self.note_time.or(time(&self.note)), ..self }
    }

    pub(super) fn joined(self, other: Self) -> Self {
        let (time, standing) = (self.time, self.standing).max((other.time, other.standing));
        let (url_time, url) = (self.url_time, self.url).max((other.url_time, other.url));
        let (note_time, note) = (self.note_time, self.note).max((other.note_time, other.note));
        Self { time, standing, url, note, url_time, note_time }
    }
}

/// The latest replay on which no example failed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Fix {
    pub(crate) time: Time,
    pub(crate) target: Identity,
    /// The sightings that came before it, or before an earlier fix.
    pub(super) answers: Option<Sightings>,
}

impl Fix {
    pub(super) fn joined(self, other: Self) -> Self {
        let (time, target) = (self.time, self.target).max((other.time, other.target));
        Self { time, target, answers: joined(self.answers, other.answers, Sightings::joined) }
    }
}

pub(super) fn joined<T>(one: Option<T>, other: Option<T>, join: fn(T, T) -> T) -> Option<T> {
    one.into_iter().chain(other).reduce(join)
}
