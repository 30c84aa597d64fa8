//! Lets the target parse and verify candidates, so that only valid ones share a batch. Verifiers crash too.

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::Result;
use fastrand::Rng;
use lazy_regex::regex;
use shakedown_fuzz::mutate::grow::with_result_type;
use shakedown_ir::Module;

use crate::campaign::corpus::features::{Describer, Feature, Key, OpKey};
use crate::campaign::corpus::script::SEQUENCE;
use crate::campaign::corpus::{HintId, Origin, Testcase};
use crate::campaign::feedback::ALWAYS_SURVIVED;
use crate::campaign::known::ObservedFailure;
use crate::campaign::stages::State;
use crate::campaign::sync::{lock, read, write};
use crate::campaign::technique::Technique;
use crate::campaign::tuning::{TUNING, explores_rarely, takes_risk};
use crate::exec::Exit;
use crate::tool::pack::{self, Output, Pack, PartReport};

const MOST_REPAIRS: u8 = 2;

/// A program that the target has not seen.
pub(super) struct Candidate {
    pub(super) program: Testcase,
    /// Its features that no testcase of the corpus had.
    pub(super) unseen: Vec<Feature>,
    /// What made it, such as a mutator with the op that it changed.
    pub(super) mutations: Vec<Key>,
    pub(super) repairs: u8,
}

impl Candidate {
    /// `None` for a program that is likely to be refused, or to crash the verifier in a known way. One that is not
    /// wanted for its place in a series must mostly show something new as well.
    pub(super) fn of(
        state: &State<'_>,
        describer: &mut Describer,
        module: Module,
        hints: &Arc<[HintId]>,
        origin: Origin,
        rng: &mut Rng,
    ) -> Option<Self> {
        let features = (module.op_count() <= TUNING.most_ops).then(|| describer.features(&module))?;
        let unseen = read(&state.corpus).unseen(&features);
        let is_random = matches!(origin, Origin::Mutant(_) | Origin::Generated);
        let is_plain = is_random && unseen.is_empty() && !state.is_new_to_its_test(&features, hints);
        // Features miss much, such as which value flows where.
        if is_plain && state.uses(Technique::Feedback) && !explores_rarely(rng) {
            return None;
        }
        let refusals = lock(&state.models.refusals);
        let errors = refusals.errors.risk(unseen.iter().filter(|_| is_random).map(|feature| feature.key));
        let crashes = refusals.crashes.risk(features.iter().map(|feature| feature.key));
        drop(refusals);
        (takes_risk(crashes, rng) && (rng.f32() > errors || explores_rarely(rng))).then_some(())?;
        let program = state.testcase(module, features, hints, origin)?;
        Some(Self { program, unseen, mutations: Vec::new(), repairs: 0 })
    }

    /// The program with the result type that the verifier's message asks for, if it names one.
    fn repaired(&self, state: &State<'_>, message: &str, rng: &mut Rng) -> Option<Self> {
        let wanted = regex!(r"^'([\w.]+)' op .*?'((?:tensor|memref|vector|![\w.]+)<[^']*>)'").captures(message)?;
        let (Self { program, repairs, .. }, ty) = (self, wanted[2].parse().ok()?);
        (*repairs < MOST_REPAIRS && !matches!(program.origin, Origin::Swept(_) | Origin::Generated)).then_some(())?;
        let module = with_result_type(&pack::parse(&program.text)?, &wanted[1], &ty, rng)?;
        let repaired = Self::of(state, &mut Describer::default(), module, &program.hints, program.origin, rng)?;
        Some(Self { repairs: repairs + 1, ..repaired })
    }
}

#[derive(Default)]
pub(super) struct Queue {
    /// Each becomes one part of a run.
    groups: VecDeque<Vec<Candidate>>,
    /// The programs that were decided, and the errors that ended a part.
    decided: usize,
    stops: usize,
}

impl Queue {
    pub(super) fn len(&self) -> usize {
        self.groups.iter().map(Vec::len).sum()
    }

    /// About one error ends each group.
    fn group_size(&self) -> usize {
        ((self.decided + TUNING.samples_a_run) / (self.stops + 1)).clamp(TUNING.few, TUNING.batch_programs)
    }

    pub(super) fn extend(&mut self, candidates: Vec<Candidate>) {
        self.groups.extend(in_groups(candidates, self.group_size()));
    }
}

/// One run over the queue. What it leaves undecided stays there.
pub(super) fn validate(state: &State<'_>, queue: &mut Queue, rng: &mut Rng) -> Result<()> {
    let groups = std::mem::take(&mut queue.groups);
    let mut validation = Validation { state, queue, rng, repaired: Vec::new() };
    match state.packer.packs() {
        true => validation.run_packed(groups),
        false => groups.into_iter().flatten().try_for_each(|candidate| validation.run_alone(candidate)),
    }
}

struct Validation<'a> {
    state: &'a State<'a>,
    queue: &'a mut Queue,
    rng: &'a mut Rng,
    repaired: Vec<Candidate>,
}

impl Validation<'_> {
    fn run_packed(&mut self, groups: VecDeque<Vec<Candidate>>) -> Result<()> {
        let (packer, mut pack) = (&self.state.packer, Pack::default());
        for group in &groups {
            pack.add(group.iter().map(|candidate| &*candidate.program.text), Vec::new(), packer.reports_every_error);
        }
        let run = packer.run_packed(&pack, Output::Nothing)?;
        let reports = pack::reports(&pack, &run.stderr);
        let end = if run.ended_early() { first_unfinished(&groups, &reports) } else { groups.len() };
        let mut undecided = Vec::new();
        for (position, (group, report)) in groups.into_iter().zip(&reports).enumerate() {
            match (position == end).then(|| ObservedFailure::of(&run)).flatten() {
                _ if position > end => self.queue.groups.push_back(group),
                Some(failure) => self.handle_failure(&failure, group, report)?,
                None => undecided.extend(self.decide(group, report)),
            }
        }
        undecided.append(&mut self.repaired);
        self.queue.extend(undecided);
        Ok(())
    }

    fn run_alone(&mut self, candidate: Candidate) -> Result<()> {
        let packer = &self.state.packer;
        let run = packer.run_alone(&packer.case(&candidate.program.text, &[]))?;
        match ObservedFailure::of(&run) {
            Some(failure) => self.report(&failure, &candidate)?,
            None if run.exit == Exit::Code(0) => self.accept(candidate),
            None => self.refuse(candidate, "", 1.0),
        }
        Ok(())
    }

    /// Accepts and refuses what the report allows, and returns the rest.
    fn decide(&mut self, group: Vec<Candidate>, report: &PartReport<'_>) -> Vec<Candidate> {
        let is_stopped = !report.started && report.fences == 0;
        // Where the verifier stops at its first error, it has still passed everything before.
        let by_verifier = report.refused.first().filter(|(_, message)| message.contains("' op "));
        let verified = match by_verifier {
            _ if report.started => group.len(),
            Some(&(first, _)) if !self.state.packer.reports_every_error => first,
            _ => report.fences,
        };
        let (size, mut undecided) = (group.len(), Vec::new());
        for (position, candidate) in group.into_iter().enumerate() {
            match report.refused.iter().find(|&&(at, _)| at == position) {
                Some((_, message)) => self.refuse(candidate, message, if is_stopped { TUNING.most_blame } else { 1.0 }),
                None if position < verified => self.accept(candidate),
                None if report.was_reached() => undecided.push(candidate),
                None => {}
            }
        }
        self.queue.decided += size - undecided.len();
        self.queue.stops += usize::from(is_stopped);
        undecided
    }

    fn accept(&mut self, Candidate { program, unseen, mutations, .. }: Candidate) {
        tracing::trace!("{} accepted with {} new features", program.origin, unseen.len());
        let mut refusals = lock(&self.state.models.refusals);
        refusals.errors.clear(unseen.iter().map(|feature| feature.key));
        refusals.crashes.clear(program.keys());
        refusals.mutations.clear(mutations);
        drop(refusals);
        let transform = OpKey::of(SEQUENCE).dialect();
        let is_changed = |name: &str| unseen.iter().any(|feature| feature.op == OpKey::of(name));
        if unseen.iter().any(|feature| feature.op.dialect() == transform)
            && let Some(module) = pack::parse(&program.text)
        {
            self.state.add_scripts(&module, is_changed, program.origin, self.rng);
        }
        self.state.admit(program, self.rng);
    }

    /// The message usually names the op at fault.
    fn refuse(&mut self, candidate: Candidate, message: &str, cost: f32) {
        if self.state.campaign.scope.project.is_downstream() {
            write(&self.state.campaign.domains).ops.learn_from_error(message);
        }
        if let Some(repaired) = candidate.repaired(self.state, message, self.rng) {
            return self.repaired.push(repaired);
        }
        let Candidate { program, unseen, mutations, .. } = candidate;
        tracing::trace!("{} refused, at a cost of {cost}: {message}", program.origin);
        let named = message.split('\'').nth(1).map(OpKey::of).filter(|op| unseen.iter().any(|f| f.op == *op));
        let causes: Vec<_> = unseen.iter().filter(|feature| named.is_none_or(|op| op == feature.op)).collect();
        let shares: Vec<_> = causes.iter().map(|feature| (feature.key, 1.0 / causes.len() as f32)).collect();
        if self.state.uses(Technique::Feedback) {
            let mut refusals = lock(&self.state.models.refusals);
            refusals.errors.blame(&shares, cost, |_| 0);
            refusals.mutations.blame(&in_full(&mutations), cost, |_| 0);
        }
    }

    /// The run ended in `group`: after its last fence, or, with no fence to tell, in any program of it.
    fn handle_failure(
        &mut self,
        failure: &ObservedFailure,
        mut group: Vec<Candidate>,
        report: &PartReport<'_>,
    ) -> Result<()> {
        if report.fences > 0 || group.len() == 1 {
            let culprit = group.remove(report.fences.min(group.len() - 1));
            let report = PartReport {
                refused: report.refused.iter().copied().filter(|&(at, _)| at < report.fences).collect(),
                fences: report.fences,
                ..PartReport::default()
            };
            let rest = self.decide(group, &report);
            self.queue.extend(rest);
            return self.report(failure, &culprit);
        }
        self.queue.groups.extend(in_groups(group, 1));
        Ok(())
    }

    fn report(&self, failure: &ObservedFailure, Candidate { program, mutations, .. }: &Candidate) -> Result<()> {
        let state = self.state;
        let is_new = state.report_without_passes(failure, &program.text)?;
        tracing::debug!("{} in the verifier, on a {} program, new: {is_new}", failure.kind, program.origin);
        if state.uses(Technique::Avoidance) {
            let corpus = read(&state.corpus);
            let survived = |key| if corpus.has(key) { ALWAYS_SURVIVED } else { 0 };
            let blame = state.models.sites.blame(failure, None, program.keys().collect(), survived);
            let mut refusals = lock(&state.models.refusals);
            refusals.crashes.blame(&blame.shares, blame.weight, survived);
            refusals.mutations.blame(&in_full(mutations), TUNING.most_blame * blame.weight, |_| 0);
        }
        Ok(())
    }
}

fn in_full(keys: &[Key]) -> Vec<(Key, f32)> {
    keys.iter().map(|&key| (key, 1.0)).collect()
}

fn first_unfinished(groups: &VecDeque<Vec<Candidate>>, reports: &[PartReport<'_>]) -> usize {
    match reports.iter().rposition(PartReport::was_reached) {
        Some(last) if (1..groups[last].len()).contains(&reports[last].fences) => last,
        Some(last) => last + 1,
        None => 0,
    }
}

fn in_groups(candidates: Vec<Candidate>, size: usize) -> impl Iterator<Item = Vec<Candidate>> + use<> {
    let mut candidates = candidates.into_iter();
    std::iter::from_fn(move || {
        Some(candidates.by_ref().take(size).collect::<Vec<_>>()).filter(|group| !group.is_empty())
    })
}
