//! The main work: batches of valid programs go through their pipelines, and the feedbacks hear what happened.

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::Result;
use fastrand::Rng;

use super::confirm::Input;
use super::{Queues, Refusal, Stage, State, lower};
use crate::campaign::corpus::features::Key;
use crate::campaign::corpus::{Batch, Origin};
use crate::campaign::feedback::{Merit, Observation, PassFailure};
use crate::campaign::known::ObservedFailure;
use crate::campaign::sync::read;
use crate::campaign::technique::Technique;
use crate::campaign::tuning::TUNING;
use crate::exec::{Exit, Run};
use crate::signature::Kind;
use crate::tool::pack::{self, NestedPass, Output, Pack, PartReport, ProgramReport};
use crate::tool::{Case, first_error};
use crate::verdict::{Oracle, free_oracles};

pub(in crate::campaign) struct RunPasses {
    waiting: VecDeque<Batch>,
    /// How many batches the latest runs got to.
    reach: f32,
}

impl Default for RunPasses {
    fn default() -> Self {
        Self { waiting: VecDeque::new(), reach: 2.0 }
    }
}

impl Stage for RunPasses {
    fn step(&mut self, state: &State<'_>, queues: &mut Queues, rng: &mut Rng) -> Result<bool> {
        let packs = state.packer.packs();
        let wanted = if packs { TUNING.batches_a_run.min((self.reach * TUNING.batches_ahead) as usize) } else { 1 };
        for _ in self.waiting.len()..wanted {
            let (corpus, dialects) = (read(&state.corpus), read(&state.dialects));
            self.waiting.extend(state.scheduler.next(&corpus, &dialects, &state.models, &state.packer, rng));
        }
        let batches = match self.waiting.iter().position(|batch| !state.scheduler.may_share_a_run(batch)) {
            Some(position) => Vec::from_iter(self.waiting.remove(position)),
            None => Vec::from(std::mem::take(&mut self.waiting)),
        };
        match &batches[..] {
            [] => return Ok(false),
            [batch] if !packs => run_alone(state, batch, rng)?,
            _ => self.run_packed(state, batches, queues, rng)?,
        }
        Ok(true)
    }
}

impl RunPasses {
    fn run_packed(
        &mut self,
        state: &State<'_>,
        mut batches: Vec<Batch>,
        queues: &mut Queues,
        rng: &mut Rng,
    ) -> Result<()> {
        let pack = watched(&batches);
        let output = if rng.f32() < TUNING.printing_runs { Output::Custom } else { Output::Nothing };
        let run = state.packer.run_packed(&pack, output)?;
        state.campaign.coverage.iter().for_each(|coverage| coverage.observe(&run));
        let mut reports = pack::reports(&pack, &run.stderr);
        let failure = ObservedFailure::of(&run);
        if failure.is_some() || run.ended_early() || !reports.last().is_some_and(PartReport::was_reached) {
            reports.truncate(reports.iter().rposition(PartReport::was_reached).map_or(1, |last| last + 1));
            self.waiting.extend(batches.drain(reports.len()..));
        }
        if pack.parts() > 1 || !state.campaign.scope.project.is_downstream() {
            self.reach += (reports.len() as f32 - self.reach) * TUNING.reach_smoothing;
        }
        for (position, (batch, report)) in batches.iter().zip(&reports).enumerate() {
            state.campaign.count_programs(report.programs.len() as u64);
            tracing::trace!(
                "ran {} {} programs through {}",
                report.programs.len(),
                batch.programs[0].origin,
                batch.passes[0].call
            );
            report.refused.iter().filter_map(|&(at, _)| batch.programs.get(at)).for_each(|program| program.retire());
            if report.was_reached() {
                let ends_in_failure = failure.is_some() && position + 1 == reports.len();
                let reports = &report.programs[..report.programs.len().saturating_sub(ends_in_failure.into())];
                follow_up(state, &Observation { batch, reports, new_blocks: &run.new_blocks }, queues, rng)?;
            } else {
                state.feedbacks.iter().for_each(|it| it.observe_refused_pipeline(&batch.passes, &state.models));
            }
        }
        time(state, &batches, &reports, &run);
        if let (Some(failure), Some(batch), Some(report)) = (failure, batches.pop(), reports.last()) {
            let rest = handle_failure(state, &failure, batch, report)?;
            self.waiting.extend(rest.and_then(|rest| still_worth_running(state, rest, rng)));
        }
        Ok(())
    }
}

/// For a tool that cannot run packed programs, and so gives no census.
fn run_alone(state: &State<'_>, batch: &Batch, rng: &mut Rng) -> Result<()> {
    let Batch { passes, programs } = batch;
    let case = state.packer.case(&programs[0].text, passes);
    let run = state.packer.run_alone(&case)?;
    state.campaign.count_programs(1);
    state.campaign.coverage.iter().for_each(|coverage| coverage.observe(&run));
    if let Some(failure) = ObservedFailure::of(&run).map(|failure| failure.in_pass(passes[0].model)) {
        let is_new = state.confirmer.report(&failure, case, false)?;
        // With several passes nothing tells which one failed.
        let features: Option<Vec<_>> = (passes.len() == 1).then(|| programs[0].keys().collect());
        for pass in passes {
            feed_back_failure(state, &PassFailure { failure: &failure, pass, features: features.as_deref(), is_new });
        }
    } else if run.exit == Exit::Code(0) {
        let reports =
            &[ProgramReport { censuses: vec![Vec::new(); passes.len() + 1], error: None, span: 0..=usize::MAX }];
        feed_back(state, &Observation { batch, reports, new_blocks: &run.new_blocks });
        look_for_changes(state, &Observation { batch, reports, new_blocks: &run.new_blocks }, rng)?;
        state.confirmer.defer(Kind::WrongCode, &case.input.clone(), case);
    } else {
        if passes.len() == 1 {
            let reports =
                &[ProgramReport { censuses: vec![Vec::new()], error: first_error(&run.stderr), span: 0..=usize::MAX }];
            feed_back(state, &Observation { batch, reports, new_blocks: &run.new_blocks });
        }
        state.confirmer.defer(Kind::InvalidOutput, &passes[0].call.name, case);
    }
    Ok(())
}

fn feed_back(state: &State<'_>, observation: &Observation<'_>) -> Merit {
    let mut merit = Merit::default();
    state.feedbacks.iter().for_each(|feedback| feedback.observe(observation, &state.models, &mut merit));
    settle(state, &observation.batch.passes[0], &merit);
    for &(position, novelty) in &merit.favoured {
        if let Some(program) = observation.batch.programs.get(position) {
            state.keep_exemplar(program, &observation.batch.passes, novelty);
        }
    }
    merit
}

fn feed_back_failure(state: &State<'_>, failure: &PassFailure<'_>) {
    let mut merit = Merit::default();
    state.feedbacks.iter().for_each(|feedback| feedback.observe_failure(failure, &state.models, &mut merit));
    settle(state, failure.pass, &merit);
}

fn settle(state: &State<'_>, pass: &NestedPass, merit: &Merit) {
    state.scheduler.settle(pass.model, merit.reward, merit.penalty * state.campaign.cost_of(state.packer.start_up));
}

fn time(state: &State<'_>, batches: &[Batch], reports: &[PartReport<'_>], run: &Run) {
    if let ([batch], [report], true) = (batches, reports, state.campaign.scope.project.is_downstream()) {
        state.scheduler.time_alone(batch, report.programs.len(), state.campaign.cost_of(run.cpu));
    } else if !matches!(run.exit, Exit::TimedOut | Exit::OutOfMemory) && !state.campaign.is_repeatable() {
        let ran = batches.iter().zip(reports.iter().map(|report| report.programs.len()));
        state.scheduler.time(ran, run.cpu.saturating_sub(state.packer.overhead).as_secs_f32());
    }
}

/// Hands the programs that came to an orderly end to the feedbacks, and to the later stages.
fn follow_up(state: &State<'_>, observation: &Observation<'_>, queues: &mut Queues, rng: &mut Rng) -> Result<()> {
    let merit = feed_back(state, observation);
    if state.uses(Technique::Lowering) {
        lower::offer(&mut queues.to_lower, observation.batch, &merit.rarities, rng);
    }
    offer_samples(state, observation, &merit, rng);
    look_for_changes(state, observation, rng)
}

/// A census misses what a pass changes in place. So while a named pass seems to change nothing, texts are compared.
fn look_for_changes(state: &State<'_>, observation: &Observation<'_>, rng: &mut Rng) -> Result<()> {
    let (&Observation { batch, reports, .. }, campaign) = (observation, state.campaign);
    for (position, pass) in batch.passes.iter().enumerate().filter(|_| campaign.scope.is_aimed) {
        let tally = campaign.tally.pass(pass.pass);
        let is_due = tally.compared < TUNING.texts_compared || rng.f32() < TUNING.texts_compared_later;
        if tally.figures.changed > 0 || !is_due || campaign.is_over() {
            continue;
        }
        drop(tally);
        let passed = batch.programs.iter().zip(reports).filter(|(_, report)| report.passes_done() > position);
        let changes = state.packer.changes(&batch.passes[..=position], passed.map(|(it, _)| &*it.text).collect())?;
        let mut tally = campaign.tally.pass(pass.pass);
        tally.compared += changes.len() as u64;
        tally.figures.changed += changes.iter().filter(|&&is_changed| is_changed).count() as u64;
    }
    Ok(())
}

/// Counts what came of each program for its source, and shows the oracles those that a pass changed or refused.
fn offer_samples(state: &State<'_>, observation: &Observation<'_>, merit: &Merit, rng: &mut Rng) {
    let (&Observation { batch, reports, .. }, yields) = (observation, &state.campaign.yields);
    let [mut novel, mut plain] = [(); 2].map(|()| Batch { passes: batch.passes.clone(), programs: Vec::new() });
    for (position, (program, report)) in batch.programs.iter().zip(reports).enumerate() {
        let (is_changed, blocks) = (report.censuses.first() != report.censuses.last(), observation.blocks_of(report));
        yields.of_program(program.origin, |it| {
            (it.runs, it.changed, it.blocks) =
                (it.runs + 1, it.changed + u64::from(is_changed), it.blocks + blocks as u64);
        });
        if let Some(passes) = batch.passes.get(..=report.passes_done()) {
            let refusal =
                |error: &str| Refusal { program: Arc::clone(program), passes: passes.into(), error: error.into() };
            report.error.iter().for_each(|error| state.samples.offer_refusal(|| refusal(error)));
        } else if blocks > 0
            || is_changed && program.origin == Origin::Neighbour
            || merit.favoured.iter().any(|&(other, _)| other == position)
        {
            novel.programs.push(Arc::clone(program));
        } else if is_changed || rng.f32() < TUNING.compare_unchanged {
            plain.programs.push(Arc::clone(program));
        }
    }
    // MLIR's other passes do no more to a project's ops than fold them.
    let (scope, is_canonicalizer) = (&state.campaign.scope, batch.passes[0].call.name == "canonicalize");
    let is_own = batch.passes.iter().any(|pass| scope.project.owns_pass(&pass.call.name));
    if is_own || is_canonicalizer || scope.is_aimed || !scope.project.is_downstream() {
        state.samples.offer(&novel, true);
        state.samples.offer(&plain, false);
    }
    // The verifier runs after each pass.
    for oracle in state.campaign.settings.oracles & (free_oracles() | Oracle::InvalidOutput) {
        yields.of_oracle(oracle, |it| it.programs += reports.len() as u64);
    }
}

/// The run ended in `batch`. The last program that entered is the likely cause. Returns those after it.
fn handle_failure(
    state: &State<'_>,
    failure: &ObservedFailure,
    mut batch: Batch,
    report: &PartReport<'_>,
) -> Result<Option<Batch>> {
    let entered = report.programs.len().min(batch.programs.len());
    let rest = batch.programs.split_off(if entered == 0 { batch.programs.len() } else { entered });
    let unfinished = report.programs.last().filter(|report| report.passes_done() < batch.passes.len());
    let position = unfinished.map_or(batch.passes.len() - 1, ProgramReport::passes_done);
    let (pass, Some(program)) = (&batch.passes[position], batch.programs.last()) else { return Ok(None) };
    let failure = &failure.in_pass(pass.model);
    let likely = state.packer.case(&program.text, &batch.passes[..=position]);
    let is_new = if failure.kind.is_crash() {
        let input = if state.is_realistic(program, &batch.passes) { Input::Realistic } else { Input::Unusual };
        state.confirmer.report_crash(failure, likely, input, || isolate(state, &batch))?
    } else {
        if unfinished.is_some() {
            state.confirmer.defer(failure.kind, &pass.call.name, likely);
        }
        false
    };
    tracing::debug!("{} in {} at {position}, on a {} program, new: {is_new}", failure.kind, pass.call, program.origin);
    state.campaign.yields.of_program(program.origin, |it| it.sites += u64::from(is_new));
    match failure.kind.is_crash() {
        true if !is_new => program.strike(),
        false if position == 0 => program.retire(),
        _ => {}
    }
    let features: Option<Vec<Key>> = unfinished.map(|report| match position {
        0 => program.keys().collect(),
        _ => report.censuses[position].iter().map(|(op, _)| op.presence()).collect(),
    });
    feed_back_failure(state, &PassFailure { failure, pass, features: features.as_deref(), is_new });
    batch.passes.truncate(position.max(1));
    Ok(Some(Batch { passes: batch.passes, programs: rest }))
}

/// What was just learned also applies to the programs that wait.
fn still_worth_running(state: &State<'_>, mut rest: Batch, rng: &mut Rng) -> Option<Batch> {
    let common = read(&state.models.common);
    let model = state.models.pass(rest.passes[0].model);
    rest.programs.retain(|program| model.accepts_risk(program, &common, rng));
    let is_safe = model.risk_of_settings(&rest.passes[0]) < TUNING.risky_options;
    (is_safe && rest.programs.len() >= TUNING.smallest_remainder).then_some(rest)
}

/// Runs each program in a part of its own, so that a crash while one is printed or destroyed points at it.
fn isolate(state: &State<'_>, batch: &Batch) -> Result<Option<Case>> {
    let alone = |program| Batch { passes: batch.passes.clone(), programs: vec![Arc::clone(program)] };
    let pack = watched(&batch.programs.iter().map(alone).collect::<Vec<_>>());
    let run = state.packer.run_packed(&pack, Output::Custom)?;
    let last = pack::reports(&pack, &run.stderr).iter().rposition(PartReport::was_reached);
    Ok(last.filter(|_| run.ended_early()).map(|last| state.packer.case(&batch.programs[last].text, &batch.passes)))
}

fn watched(batches: &[Batch]) -> Pack {
    let mut pack = Pack::default();
    for (passes, programs) in batches.iter().map(Batch::part) {
        pack.add(programs, vec![pack::nested_steps(passes, true)], false);
    }
    pack
}
