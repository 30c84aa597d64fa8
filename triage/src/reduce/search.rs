//! Greedy descent: take the first smaller candidate that is still interesting, until there is none.
//!
//! The order of candidates and their division into packs do not depend on the number of jobs, and whatever is learned
//! past the first interesting candidate is thrown away. So any number of jobs gives the same result.

use std::hash::BuildHasher;
use std::iter::Peekable;
use std::sync::atomic::Ordering;
use std::time::Instant;

use anyhow::{Result, anyhow};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::edits::{START, Subject, candidates};
use super::judge::{Judge, Screening};
use super::{Progress, Settings, Size};
use crate::signature::Site;
use crate::target::Case;

/// Text in a pack beyond this costs the target more to read than another start would.
const PACK_BYTES: usize = 256 << 10;
const FIRST_PACK: usize = 64;

/// The deadline has passed, or the caller has asked to stop.
#[derive(Debug, thiserror::Error)]
#[error("stopped")]
pub(super) struct Stopped;

struct Candidate<T> {
    step: &'static str,
    case: Case,
    hash: u64,
    payload: T,
}

pub(super) struct Search<'a> {
    pub(super) judge: &'a dyn Judge,
    settings: Settings<'a>,
    rejected: FxHashSet<u64>,
    accepted: FxHashSet<u64>,
    best: (Size, Case),
    side_findings: IndexMap<Site, Case>,
}

impl<'a> Search<'a> {
    /// `original` is known to be interesting.
    pub(super) fn new(judge: &'a dyn Judge, settings: &Settings<'a>, original: &Case) -> Self {
        Self {
            judge,
            settings: *settings,
            rejected: FxHashSet::default(),
            accepted: FxHashSet::from_iter([FxBuildHasher.hash_one(original)]),
            best: (Size::of(original), original.clone()),
            side_findings: IndexMap::new(),
        }
    }

    /// The smallest interesting case so far.
    pub(super) fn best(&self) -> &Case {
        &self.best.1
    }

    pub(super) fn into_side_findings(self) -> Vec<Case> {
        self.side_findings.into_values().collect()
    }

    /// Lets the few runs that tidy a result go on past the deadline.
    pub(super) fn wind_up(&mut self) {
        self.settings = Settings { deadline: None, stop: None, ..self.settings };
    }

    pub(super) fn accepts(&mut self, case: &Case, step: &'static str) -> Result<bool> {
        Ok(self.first_accepted(vec![case.clone()], step)?.is_some())
    }

    /// The first interesting one of some cases, be it smaller or not.
    pub(super) fn first_accepted(&mut self, cases: Vec<Case>, step: &'static str) -> Result<Option<Case>> {
        Ok(self.first(cases.into_iter().map(|case| (step, case, ())))?.map(|found| found.case))
    }

    /// Edits an interesting subject until no edit of any family gives a smaller interesting one.
    pub(super) fn descend<S: Subject>(&mut self, mut subject: S) -> Result<S> {
        let settings = self.settings;
        let mut cursor = START;
        let mut cost_at_start = subject.cost().0;
        loop {
            let edited = candidates(&subject, cursor, || is_stopped(&settings));
            let found = self.first(edited.map(|(at, next)| (S::FAMILIES[at.0].0, next.case(), (at, next))))?;
            let Some(found) = found else { return Ok(subject) };
            (cursor, subject) = found.payload;
            tracing::debug!(step = found.step, cost = subject.cost().0, runs = self.judge.runs(), "gained");
            tracing::trace!("{}", found.case.input);
            // Coarse edits that failed on twice the program deserve another try before the fine ones.
            if subject.cost().0 <= cost_at_start / 2 {
                (cursor, cost_at_start) = (START, subject.cost().0);
            }
        }
    }

    fn first<T>(&mut self, cases: impl Iterator<Item = (&'static str, Case, T)>) -> Result<Option<Candidate<T>>> {
        let mut known = self.rejected.clone();
        let candidate = |(step, case, payload)| Candidate { step, hash: FxBuildHasher.hash_one(&case), case, payload };
        let mut fresh = cases.map(candidate).filter(|candidate| known.insert(candidate.hash)).peekable();
        if let Some(known) = fresh.next_if(|first| self.accepted.contains(&first.hash)) {
            return Ok(Some(known));
        }
        // Packs start small, since building a candidate is wasted when an earlier one is taken.
        let limit = self.judge.pack_limit();
        let mut sizes = std::iter::successors(Some(limit.min(FIRST_PACK)), |size| Some(limit.min(size * 4)));
        loop {
            let packs = sizes.by_ref().take(self.settings.jobs.max(1)).map(|size| take_pack(&mut fresh, size));
            let packs: Vec<_> = packs.filter(|pack| !pack.is_empty()).collect();
            crate::interrupt::check()?;
            if is_stopped(&self.settings) {
                return Err(Stopped.into());
            }
            if packs.is_empty() {
                return Ok(None);
            }
            let screenings = self.screen(&packs);
            for (mut pack, screening) in packs.into_iter().zip(screenings) {
                let found = self.learn(screening?, &pack);
                self.report(pack[found.unwrap_or_default()].step)?;
                if let Some(index) = found {
                    return Ok(Some(pack.swap_remove(index)));
                }
            }
        }
    }

    fn screen<T>(&self, packs: &[Vec<Candidate<T>>]) -> Vec<Result<Screening>> {
        let judge = self.judge;
        let cases: Vec<Vec<&Case>> = packs.iter().map(|pack| pack.iter().map(|c| &c.case).collect()).collect();
        let Some((first, others)) = cases.split_first() else { return Vec::new() };
        std::thread::scope(|scope| {
            let others: Vec<_> = others.iter().map(|pack| scope.spawn(|| judge.first_interesting(pack))).collect();
            let others = others.into_iter().map(|job| job.join().unwrap_or_else(|_| Err(anyhow!("a job panicked"))));
            std::iter::once(judge.first_interesting(first)).chain(others).collect()
        })
    }

    fn learn<T>(&mut self, screening: Screening, pack: &[Candidate<T>]) -> Option<usize> {
        for (index, site) in screening.other_crashes {
            let case = &pack[index].case;
            let kept = self.side_findings.entry(site).or_insert_with(|| case.clone());
            if case.input.len() < kept.input.len() {
                kept.clone_from(case);
            }
        }
        self.rejected.extend(pack.iter().take(screening.found.unwrap_or(pack.len())).map(|candidate| candidate.hash));
        let Candidate { case, hash, .. } = &pack[screening.found?];
        self.accepted.insert(*hash);
        let size = Size::of(case);
        if size < self.best.0 {
            self.best = (size, case.clone());
        }
        screening.found
    }

    fn report(&self, step: &'static str) -> Result<()> {
        let progress = Progress { best: &self.best.1, size: self.best.0, runs: self.judge.runs(), step };
        self.settings.progress.map_or(Ok(()), |report| report(&progress))
    }
}

fn is_stopped(settings: &Settings<'_>) -> bool {
    crate::interrupt::requested()
        || settings.deadline.is_some_and(|deadline| Instant::now() >= deadline)
        || settings.stop.is_some_and(|stop| stop.load(Ordering::Relaxed))
}

/// The next candidates that can share a run.
fn take_pack<T>(fresh: &mut Peekable<impl Iterator<Item = Candidate<T>>>, limit: usize) -> Vec<Candidate<T>> {
    let mut pack: Vec<Candidate<T>> = Vec::new();
    let mut bytes = 0;
    while pack.len() < limit
        && bytes < PACK_BYTES
        && let Some(next) = fresh.next_if(|next| pack.first().is_none_or(|first| first.case.args == next.case.args))
    {
        bytes += next.case.input.len();
        pack.push(next);
    }
    pack
}
