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

use super::edits::{Cursor, START, Subject, candidates, leaps};
use super::interestingness::{Interestingness, Screening};
use super::spelling::Spelling;
use super::structure::HINTED;
use super::{Condition, Progress, Settings, Size};
use crate::signature::Site;
use crate::tool::Case;

/// Text in a pack beyond this costs the target more to read than another start would.
const PACK_BYTES: usize = 256 << 10;
/// Packs start small, since a candidate is wasted when an earlier one is taken.
const PACK_SIZES: [usize; 3] = [12, 64, 256];
/// In edits.
const LONGEST_LEAP: usize = 16;

/// What stray memory holds depends on what ran before, so this many of the most promising candidates run alone.
const MOST_TRIED_ALONE: usize = 24;

/// One bug that follows a stray pointer can crash at any number of sites.
const MOST_SIDE_FINDINGS: usize = 16;

/// The deadline has passed, or the caller has asked to stop.
#[derive(Debug, thiserror::Error)]
#[error("stopped")]
pub(super) struct Stopped;

struct Candidate<T> {
    step: &'static str,
    case: Case,
    payload: T,
}

type Pack<T> = Vec<Candidate<T>>;

pub(super) struct Search<'a> {
    pub(super) test: &'a dyn Interestingness,
    settings: Settings<'a>,
    rejected: FxHashSet<u64>,
    accepted: FxHashSet<u64>,
    best: (Size, Case),
    side_findings: IndexMap<Site, Case>,
}

impl<'a> Search<'a> {
    /// `original` is known to be interesting.
    pub(super) fn new(test: &'a dyn Interestingness, settings: &Settings<'a>, original: &Case) -> Self {
        Self {
            test,
            settings: *settings,
            rejected: FxHashSet::default(),
            accepted: FxHashSet::from_iter([hash(original)]),
            best: (Size::of(original), original.clone()),
            side_findings: IndexMap::new(),
        }
    }

    /// The smallest interesting case so far.
    pub(super) fn best(&self) -> &Case {
        &self.best.1
    }

    pub(super) fn into_side_findings(self) -> Vec<(Site, Case)> {
        self.side_findings.into_iter().take(MOST_SIDE_FINDINGS).collect()
    }

    pub(super) fn accepts(&mut self, case: &Case, step: &'static str) -> Result<bool> {
        Ok(self.first_accepted(vec![case.clone()], step)?.is_some())
    }

    /// The first interesting one of some cases, be it smaller or not.
    pub(super) fn first_accepted(&mut self, cases: Vec<Case>, step: &'static str) -> Result<Option<Case>> {
        let candidates = cases.into_iter().map(|case| Candidate { step, case, payload: () });
        Ok(self.first(candidates, None, |_| true)?.map(|found| found.case))
    }

    /// Edits a subject until no edit of any family gives a smaller case that is interesting, as `case` is.
    ///
    /// With a spelling, the target prints each candidate first. That sorts out the invalid ones in bulk, and what is
    /// measured and tried is the very text that the user will get.
    pub(super) fn descend<S: Subject>(
        &mut self,
        mut subject: S,
        mut case: Case,
        spelling: Option<&Spelling>,
    ) -> Result<Case> {
        let settings = self.settings;
        let mut cursor = START;
        let mut size = subject.adjust(Size::of(&case));
        let mut tokens_at_start = size.tokens;
        let mut leap = 0;
        loop {
            let is_stopped = || is_stopped(&settings);
            let single = candidates(&subject, cursor, is_stopped).map(|(at, next)| (at, next, 1));
            let edited = leaps(&subject, cursor, leap, is_stopped).chain(single).map(|(at, next, edits)| Candidate {
                step: S::FAMILIES[at.0].0,
                case: next.case(),
                payload: (at, next, edits),
            });
            let size_of = |next: &Candidate<(Cursor, S, usize)>| {
                let same_flags = next.case.args == case.args;
                let plain = if same_flags { Size::with_passes(&next.case, size.passes) } else { Size::of(&next.case) };
                next.payload.1.adjust(plain)
            };
            let Some(found) = self.first(edited, spelling, |next| size_of(next) < size)? else { return Ok(case) };
            size = size_of(&found);
            // A gain takes a run and a miss does not, so a family that keeps gaining has its next edits tried at once.
            let keeps_gaining = self.test.packs() && cursor != START && found.payload.0.0 == cursor.0;
            leap = if keeps_gaining { LONGEST_LEAP.min(4 * found.payload.2) } else { 0 };
            (cursor, subject, case) = (found.payload.0, found.payload.1.taken_as(&found.case), found.case);
            // In generic form it may be longer than the best so far, but it has less in it.
            self.best = (Size::of(&case), case.clone());
            tracing::debug!(step = found.step, tokens = size.tokens, runs = self.test.runs(), "gained");
            tracing::trace!("{}", case.input);
            // Coarse edits that failed on twice the program deserve another try before the fine ones.
            if size.tokens <= tokens_at_start / 2 {
                (cursor, tokens_at_start, leap) = (START, size.tokens, 0);
            }
        }
    }

    fn first<T>(
        &mut self,
        candidates: impl Iterator<Item = Candidate<T>>,
        spelling: Option<&Spelling>,
        is_gain: impl Fn(&Candidate<T>) -> bool,
    ) -> Result<Option<Candidate<T>>> {
        let (mut built, mut tried, test) = (FxHashSet::default(), FxHashSet::default(), self.test);
        let rejected = self.rejected.clone();
        let is_worth_a_try =
            |candidate: &Candidate<T>| !rejected.contains(&hash(&candidate.case)) && is_gain(candidate);
        let veto = self.settings.veto;
        // What is to be printed first has no true size yet.
        let mut candidates = candidates
            .filter(|candidate| {
                built.insert(hash(&candidate.case))
                    && (spelling.is_some() || is_worth_a_try(candidate))
                    && !veto.is_some_and(|veto| veto(&candidate.case))
            })
            .peekable();
        let mut sizes = PACK_SIZES.into_iter().chain(std::iter::repeat(PACK_SIZES[2]));
        let mut alone = 0..if test.reads_stray_memory() && spelling.is_none() { MOST_TRIED_ALONE } else { 0 };
        loop {
            let packs = (0..self.settings.jobs).map(|_| {
                let is_alone = candidates.peek().is_some_and(|next| next.step == HINTED && alone.next().is_some());
                take_pack(test, &mut candidates, if is_alone { 1 } else { sizes.next().unwrap_or(1) })
            });
            let mut packs: Vec<Pack<T>> = packs.filter(|pack| !pack.is_empty()).collect();
            self.check_stop()?;
            if packs.is_empty() {
                return Ok(None);
            }
            if let Some(spelling) = spelling {
                packs = self.respell(packs, spelling)?;
                for pack in &mut packs {
                    pack.retain(|candidate| is_worth_a_try(candidate) && tried.insert(hash(&candidate.case)));
                }
            }
            if let Some(found) = self.first_in_packs(packs)? {
                return Ok(Some(found));
            }
        }
    }

    /// The candidates that the target accepts, as it prints them.
    fn respell<T>(&mut self, packs: Vec<Pack<T>>, spelling: &Spelling) -> Result<Vec<Pack<T>>> {
        let test = self.test;
        tracing::trace!(step = packs[0][0].step, candidates = packs[0].len(), "printing");
        let printed = in_parallel(&packs, |cases| test.print_each(cases, &spelling.flags));
        let mut respelled = Vec::new();
        for (pack, printed) in packs.into_iter().zip(printed) {
            let printed = printed?;
            self.keep_side_findings(printed.crashes, &pack);
            let valid = pack.into_iter().zip(printed.texts).filter_map(|(mut candidate, text)| {
                candidate.case.input = spelling.tidy(&text?);
                Some(candidate)
            });
            respelled.push(valid.collect());
        }
        Ok(respelled)
    }

    fn first_in_packs<T>(&mut self, packs: Vec<Pack<T>>) -> Result<Option<Candidate<T>>> {
        let test = self.test;
        let mut runs: Vec<Pack<T>> =
            if test.packs() { packs } else { packs.into_iter().flatten().map(|one| vec![one]).collect() };
        runs.retain(|pack| !pack.is_empty());
        let mut runs = runs.into_iter().peekable();
        while let Some(next) = runs.peek_mut() {
            if self.accepted.contains(&hash(&next[0].case)) {
                return Ok(Some(next.swap_remove(0)));
            }
            self.check_stop()?;
            let round: Vec<Pack<T>> = runs.by_ref().take(self.settings.jobs).collect();
            tracing::trace!(step = round[0][0].step, candidates = round[0].len(), "trying");
            let condition = self.settings.condition;
            let screenings = in_parallel(&round, |cases| screen(test, condition, cases));
            for (mut pack, screening) in round.into_iter().zip(screenings) {
                let screening = screening?;
                self.keep_side_findings(screening.other_crashes, &pack);
                let missed = &pack[..screening.found.unwrap_or(pack.len())];
                self.rejected.extend(missed.iter().map(|candidate| hash(&candidate.case)));
                let found = screening.found.map(|index| pack.swap_remove(index));
                if let Some(found) = found {
                    self.accept(&found.case)?;
                    self.report(found.step)?;
                    return Ok(Some(found));
                }
                self.report(pack[0].step)?;
            }
        }
        Ok(None)
    }

    fn accept(&mut self, case: &Case) -> Result<()> {
        self.accepted.insert(hash(case));
        let size = Size::of(case);
        if size < self.best.0 {
            self.best = (size, case.clone());
        }
        self.test.taken(case)
    }

    fn keep_side_findings<T>(&mut self, crashes: Vec<(usize, Site)>, pack: &Pack<T>) {
        for (index, site) in crashes {
            let case = &pack[index].case;
            let kept = self.side_findings.entry(site).or_insert_with(|| case.clone());
            if case.input.len() < kept.input.len() {
                kept.clone_from(case);
            }
        }
    }

    fn report(&self, step: &'static str) -> Result<()> {
        let progress = Progress { best: &self.best.1, size: self.best.0, runs: self.test.runs(), step };
        self.settings.progress.map_or(Ok(()), |report| report(&progress))
    }

    /// Lets a search that was stopped make the few runs that tidy its result.
    pub(super) fn lift_limits(&mut self) {
        (self.settings.deadline, self.settings.stop) = (None, None);
    }

    pub(super) fn check_stop(&self) -> Result<()> {
        crate::interrupt::check()?;
        if is_stopped(&self.settings) { Err(Stopped.into()) } else { Ok(()) }
    }
}

/// Looks for the first case that is interesting and meets the condition.
fn screen(test: &dyn Interestingness, condition: Option<Condition<'_>>, cases: &[&Case]) -> Result<Screening> {
    let (mut screening, mut start) = (Screening::default(), 0);
    while start < cases.len() && screening.found.is_none() {
        let Screening { found, other_crashes } = test.first_interesting(&cases[start..])?;
        screening.other_crashes.extend(other_crashes.into_iter().map(|(index, site)| (start + index, site)));
        let Some(found) = found.map(|index| start + index) else { break };
        screening.found = condition.map_or(Ok(true), |holds| holds(cases[found]))?.then_some(found);
        start = found + 1;
    }
    Ok(screening)
}

fn hash(case: &Case) -> u64 {
    FxBuildHasher.hash_one(case)
}

fn is_stopped(settings: &Settings<'_>) -> bool {
    crate::interrupt::requested()
        || settings.deadline.is_some_and(|deadline| Instant::now() >= deadline)
        || settings.stop.is_some_and(|stop| stop.load(Ordering::Relaxed))
}

/// The next candidates that can share a run.
fn take_pack<T>(
    test: &dyn Interestingness,
    candidates: &mut Peekable<impl Iterator<Item = Candidate<T>>>,
    limit: usize,
) -> Pack<T> {
    let mut pack: Pack<T> = Vec::new();
    let mut bytes = 0;
    while pack.len() < limit
        && bytes < PACK_BYTES
        && let Some(next) = candidates
            .next_if(|next| pack.first().is_none_or(|first| test.shares_run(&first.case.args, &next.case.args)))
    {
        bytes += next.case.input.len();
        pack.push(next);
    }
    pack
}

/// One thread a pack, this one included.
fn in_parallel<T, R: Send>(packs: &[Pack<T>], work: impl Fn(&[&Case]) -> Result<R> + Sync) -> Vec<Result<R>> {
    let cases: Vec<Vec<&Case>> =
        packs.iter().map(|pack| pack.iter().map(|candidate| &candidate.case).collect()).collect();
    let Some((first, others)) = cases.split_first() else { return Vec::new() };
    std::thread::scope(|scope| {
        let jobs: Vec<_> =
            others.iter().map(|pack| std::thread::Builder::new().spawn_scoped(scope, || work(pack))).collect();
        let others = jobs.into_iter().zip(others).map(|(job, pack)| match job {
            Ok(job) => job.join().unwrap_or_else(|_| Err(anyhow!("a job panicked"))),
            // The machine has no thread to spare.
            Err(_) => work(pack),
        });
        std::iter::once(work(first)).chain(others).collect()
    })
}
