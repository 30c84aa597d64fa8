//! Where a bug is in its life, and the events that move it on.

use super::life::{Decision, Fix, Standing, Time, joined};
use super::{Bucket, random_name};
use crate::tool::Identity;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub(crate) enum Status {
    CameBack,
    New,
    Known,
    Fixed,
    Ignored,
}

impl Status {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::CameBack => "came-back",
            Self::New => "new",
            Self::Known => "known",
            Self::Fixed => "fixed",
            Self::Ignored => "ignored",
        }
    }
}

impl Bucket {
    pub(crate) fn url(&self) -> Option<&str> {
        self.decision.as_ref()?.url.as_deref()
    }

    pub(crate) fn note(&self) -> Option<&str> {
        self.decision.as_ref()?.note.as_deref()
    }

    pub(crate) fn status(&self) -> Status {
        let decided = self.decision.as_ref().map(|decision| (decision.standing, decision.time));
        match (decided, &self.fix) {
            (Some((Standing::Ignored, _)), _) => Status::Ignored,
            (_, Some(fix)) if fix.answers.as_ref().is_some_and(|answers| answers.includes(&self.hits)) => Status::Fixed,
            (Some((Standing::Known, time)), fix) if fix.as_ref().is_none_or(|fix| time > fix.time) => Status::Known,
            (_, Some(_)) => Status::CameBack,
            (_, None) => Status::New,
        }
    }

    /// Whether meeting this bug fails `--fail-on-finding`.
    pub(crate) fn needs_attention(&self) -> bool {
        matches!(self.status(), Status::New | Status::CameBack)
            && (!self.best().marks.upstream || self.age() == Some(super::Age::Regression))
    }

    /// Notes that the bug showed just now, without counting a hit.
    pub(crate) fn see_now(&mut self) {
        self.hit_now(&random_name(), 0);
    }

    pub(super) fn hit_now(&mut self, counter: &str, hits: u64) {
        self.hits.add(counter, hits);
        self.last_seen = self.last_seen.max(Time::after(self.fix.as_ref().map(|fix| fix.time)));
    }

    /// Notes that no example fails on `target`.
    pub(crate) fn fix_now(&mut self, target: &Identity) {
        let time = Time::after(self.last_change().max(Some(self.last_seen)));
        self.fix = Some(Fix { time, target: target.clone(), answers: Some(self.hits.clone()) });
    }

    /// An earlier address and note stay unless they are replaced, or the bucket is marked new.
    pub(crate) fn decide(&mut self, standing: Standing, url: Option<&str>, note: Option<&str>) {
        let time = Time::after(self.last_change());
        let decision = Decision::new(time, standing, url, note);
        self.decision = joined(self.decision.take(), Some(decision), Decision::joined);
    }

    fn last_change(&self) -> Option<Time> {
        self.decision.as_ref().map(|decision| decision.time).max(self.fix.as_ref().map(|fix| fix.time))
    }
}
