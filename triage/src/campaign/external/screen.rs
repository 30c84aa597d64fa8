//! Lets the target parse and verify new programs, so that only valid ones share a batch. Verifiers crash too.

use std::collections::VecDeque;

use anyhow::Result;
use fastrand::Rng;

use super::breed::{Breeder, Candidate};
use super::crash::Mishap;
use super::discover::Draft;
use super::features::OpKey;
use super::{Shared, lock, read};
use crate::campaign::Idea;
use crate::exec::Exit;
use crate::tool::pack::{self, Pack, PartReport};
use crate::tool::pack::{Output, case};

const CANDIDATES_A_RUN: usize = 1200;
const DRAFTS_A_RUN: usize = 500;
/// The parser refuses drafts often, and that ends their part.
const DRAFTS_A_GROUP: usize = 16;
const LARGEST_GROUP: f32 = 100.0;

pub(super) struct Screener<'s> {
    shared: &'s Shared<'s>,
    breeder: Breeder<'s>,
    rng: Rng,
    /// Each becomes one part of a run.
    groups: VecDeque<Vec<Candidate>>,
    /// Repaired, and waiting for their next try.
    drafts: Vec<Draft>,
    /// Fading counts of decided programs and of errors that ended a part, which set the size of a group.
    decided: f32,
    stops: f32,
}

impl<'s> Screener<'s> {
    pub(super) fn new(shared: &'s Shared<'s>, mut rng: Rng) -> Self {
        Self {
            shared,
            breeder: Breeder::new(shared, rng.fork()),
            rng,
            groups: VecDeque::new(),
            drafts: Vec::new(),
            decided: 40.0,
            stops: 1.0,
        }
    }

    /// One run of the target. False if there was nothing to run.
    pub(super) fn step(&mut self) -> Result<bool> {
        if !self.shared.tool.packs() {
            return self.step_alone();
        }
        self.fill();
        let groups = std::mem::take(&mut self.groups);
        let mut pack = Pack::default();
        for group in &groups {
            let texts = group.iter().map(|candidate| &*candidate.program.text);
            pack.add(texts, Vec::new(), self.shared.tool.reports_every_error);
        }
        if groups.is_empty() {
            return Ok(false);
        }
        let run = self.shared.tool.run_packed(&pack, Output::Nothing)?;
        let reports = pack::reports(&pack, &run.stderr);
        let end = if run.ended_early() { self.first_unfinished(&groups, &reports) } else { groups.len() };
        let mut undecided = Vec::new();
        for (position, (group, report)) in groups.into_iter().zip(&reports).enumerate() {
            match Mishap::of(&run).filter(|_| position == end) {
                _ if position > end => self.groups.push_back(group),
                Some(mishap) => self.handle(&mishap, group, report)?,
                None => undecided.extend(self.decide(group, report)),
            }
        }
        self.regroup(undecided);
        Ok(true)
    }

    fn step_alone(&mut self) -> Result<bool> {
        let Some(candidate) = self.breeder.breed(4).pop() else { return Ok(false) };
        let run = self.shared.tool.run_alone(&case(&candidate.program.text, &[]))?;
        match Mishap::of(&run) {
            Some(mishap) => self.report(&mishap, &candidate)?,
            None if run.exit == Exit::Code(0) => self.accept(candidate),
            None => self.refuse(candidate, "", 1.0),
        }
        Ok(true)
    }

    fn fill(&mut self) {
        let waiting = self.groups.iter().flatten().filter(|candidate| candidate.draft.is_some()).count();
        let (corpus, mut vocabulary) = (read(&self.shared.corpus), lock(&self.shared.vocabulary));
        let is_known = |name: &str| corpus.has(OpKey::of(name).presence());
        let room = DRAFTS_A_RUN.saturating_sub(waiting + self.drafts.len());
        self.drafts.extend(std::iter::from_fn(|| vocabulary.next_draft(is_known, &mut self.rng)).take(room));
        drop((corpus, vocabulary));
        let drafts = self.drafts.drain(..).filter_map(|draft| self.breeder.drafted(draft)).collect();
        self.regroup(drafts);
        let waiting: usize = self.groups.iter().map(Vec::len).sum();
        // Each is interpreted when only wrong code is wanted, which takes longer than the run.
        let most = if self.shared.wants_only_wrong_code() { CANDIDATES_A_RUN / 6 } else { CANDIDATES_A_RUN };
        let most = most.min(self.group_size() * 100);
        let candidates = self.breeder.breed(most.saturating_sub(waiting));
        self.regroup(candidates);
    }

    fn group_size(&self) -> usize {
        (self.decided / self.stops).clamp(4.0, LARGEST_GROUP) as usize
    }

    fn regroup(&mut self, candidates: Vec<Candidate>) {
        let (drafts, others) = candidates.into_iter().partition(|candidate| candidate.draft.is_some());
        self.groups.extend(in_groups(drafts, DRAFTS_A_GROUP).chain(in_groups(others, self.group_size())));
    }

    fn first_unfinished(&self, groups: &VecDeque<Vec<Candidate>>, reports: &[PartReport<'_>]) -> usize {
        match reports.iter().rposition(PartReport::was_reached) {
            Some(last) if (1..groups[last].len()).contains(&reports[last].fences) => last,
            Some(last) => last + 1,
            None => 0,
        }
    }

    /// Accepts and refuses what the report allows, and returns the rest.
    fn decide(&mut self, group: Vec<Candidate>, report: &PartReport<'_>) -> Vec<Candidate> {
        let is_stopped = !report.started && report.fences == 0;
        // Where the verifier stops at its first error, it has still passed everything before.
        let by_verifier = report.refused.first().filter(|(_, message)| message.contains("' op "));
        let verified = match by_verifier {
            _ if report.started => group.len(),
            Some(&(first, _)) if !self.shared.tool.reports_every_error => first,
            _ => report.fences,
        };
        let is_drafts = group.iter().any(|candidate| candidate.draft.is_some());
        let (size, mut undecided) = (group.len(), Vec::new());
        for (position, candidate) in group.into_iter().enumerate() {
            match report.refused.iter().find(|&&(at, _)| at == position) {
                Some((_, message)) => self.refuse(candidate, message, if is_stopped { 4.0 } else { 1.0 }),
                None if position < verified => self.accept(candidate),
                None if report.was_reached() => undecided.push(candidate),
                None => {}
            }
        }
        if !is_drafts {
            self.decided = self.decided * 0.99 + (size - undecided.len()) as f32;
            self.stops = self.stops * 0.99 + f32::from(is_stopped) + 0.001;
        }
        undecided
    }

    fn accept(&mut self, Candidate { program, unseen, recipe, .. }: Candidate) {
        tracing::trace!("{} accepted with {} new features", program.origin, unseen.len());
        let mut refusals = lock(&self.shared.refusals);
        refusals.errors.acquit(unseen.iter().map(|feature| feature.key));
        refusals.crashes.acquit(program.keys());
        refusals.recipes.acquit(recipe);
        drop(refusals);
        self.shared.admit(program, &mut self.rng);
    }

    /// The message usually names the op at fault.
    fn refuse(&mut self, Candidate { program, unseen, recipe, draft }: Candidate, message: &str, gravity: f32) {
        tracing::trace!("{} refused, at a cost of {gravity}: {message}", program.origin);
        if let Some(draft) = draft {
            return self.drafts.extend(draft.repaired(message, &mut lock(&self.shared.vocabulary), &mut self.rng));
        }
        let named = message.split('\'').nth(1).map(OpKey::of).filter(|op| unseen.iter().any(|f| f.op == *op));
        let suspects: Vec<_> = unseen.iter().filter(|feature| named.is_none_or(|op| op == feature.op)).collect();
        let shares: Vec<_> = suspects.iter().map(|feature| (feature.key, 1.0 / suspects.len() as f32)).collect();
        if self.shared.uses(Idea::Feedback) {
            let mut refusals = lock(&self.shared.refusals);
            refusals.errors.convict(&shares, gravity, |_| 0);
            refusals.recipes.convict(recipe.map(|recipe| (recipe, 1.0)).as_slice(), gravity, |_| 0);
        }
    }

    /// The run ended in `group`: after its last fence, or, with no fence to tell, in any program of it.
    fn handle(&mut self, mishap: &Mishap, mut group: Vec<Candidate>, report: &PartReport<'_>) -> Result<()> {
        if report.fences > 0 || group.len() == 1 {
            let culprit = group.remove(report.fences.min(group.len() - 1));
            let report = PartReport {
                refused: report.refused.iter().copied().filter(|&(at, _)| at < report.fences).collect(),
                fences: report.fences,
                ..PartReport::default()
            };
            let rest = self.decide(group, &report);
            self.regroup(rest);
            return self.report(mishap, &culprit);
        }
        self.groups.extend(in_groups(group, 1));
        Ok(())
    }

    fn report(&self, mishap: &Mishap, Candidate { program, recipe, .. }: &Candidate) -> Result<()> {
        let shared = self.shared;
        let is_new = shared.report_case(mishap, case(&program.text, &[]), true)?;
        tracing::debug!("{} in the verifier, on a {} program, new: {is_new}", mishap.kind, program.origin);
        if shared.uses(Idea::Avoidance) {
            let corpus = read(&shared.corpus);
            let survived = |key| if corpus.has(key) { 15 } else { 0 };
            let charge = shared.sites.charge(mishap, None, program.keys().collect(), survived);
            let mut refusals = lock(&shared.refusals);
            refusals.crashes.convict(&charge.shares, charge.gravity, survived);
            refusals.recipes.convict(recipe.map(|recipe| (recipe, 1.0)).as_slice(), 4.0 * charge.gravity, |_| 0);
        }
        Ok(())
    }
}

fn in_groups(candidates: Vec<Candidate>, size: usize) -> impl Iterator<Item = Vec<Candidate>> + use<> {
    let mut candidates = candidates.into_iter();
    std::iter::from_fn(move || {
        Some(candidates.by_ref().take(size).collect::<Vec<_>>()).filter(|group| !group.is_empty())
    })
}
