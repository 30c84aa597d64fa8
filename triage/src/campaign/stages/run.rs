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
use crate::campaign::tuning::{TUNING, explores};
use crate::exec::{Exit, Run};
use crate::signature::Kind;
use crate::tool::pack::{self, Output, Pack, PartReport, ProgramReport};
use crate::tool::{Case, first_error};
use crate::verdict::{Oracle, free_oracles};

#[derive(Default)]
pub(in crate::campaign) struct RunPasses {
    waiting: VecDeque<Batch>,
}

impl Stage for RunPasses {
    fn step(&mut self, state: &State<'_>, queues: &mut Queues, rng: &mut Rng) -> Result<bool> {
        let packs = state.packer.packs();
        for _ in self.waiting.len()..if packs { TUNING.batches_a_run } else { 1 } {
            let (corpus, dialects) = (read(&state.corpus), read(&state.dialects));
            self.waiting.extend(state.scheduler.next(&corpus, &dialects, &state.models, &state.packer, rng));
        }
        // Seeing every change slows a run by a quarter, so it is only for passes whose census shows few.
        let is_quiet = |batch: &Batch| batch.passes.iter().any(|pass| state.campaign.tally.pass(pass.pass).is_quiet());
        let Some(sees_changes) = self.waiting.front().map(is_quiet) else { return Ok(false) };
        let (batches, later): (Vec<_>, _) = self.waiting.drain(..).partition(|batch| is_quiet(batch) == sees_changes);
        self.waiting = later.into();
        let output = match sees_changes {
            true => Output::Changes,
            false if explores(rng) => Output::Custom,
            false => Output::Nothing,
        };
        match packs {
            true => self.run_packed(state, batches, output, queues, rng)?,
            false => batches.iter().try_for_each(|batch| run_alone(state, batch))?,
        }
        Ok(true)
    }
}

impl RunPasses {
    fn run_packed(
        &mut self,
        state: &State<'_>,
        mut batches: Vec<Batch>,
        output: Output,
        queues: &mut Queues,
        rng: &mut Rng,
    ) -> Result<()> {
        let pack = watched(&batches);
        let run = state.packer.run_packed(&pack, output)?;
        state.campaign.coverage.iter().for_each(|coverage| coverage.observe(&run));
        let mut reports = pack::reports(&pack, &run.stderr);
        let failure = ObservedFailure::of(&run);
        if failure.is_some() || run.ended_early() || !reports.last().is_some_and(PartReport::was_reached) {
            reports.truncate(reports.iter().rposition(PartReport::was_reached).map_or(1, |last| last + 1));
            self.waiting.extend(batches.drain(reports.len()..));
        }
        charge_time(state, &batches, &reports, &run);
        for (position, (batch, report)) in batches.iter().zip(&reports).enumerate() {
            state.campaign.count_programs(report.programs.len() as u64);
            report.refused.iter().filter_map(|&(at, _)| batch.programs.get(at)).for_each(|program| program.retire());
            if report.was_reached() {
                let ends_in_failure = failure.is_some() && position + 1 == reports.len();
                let reports = &report.programs[..report.programs.len().saturating_sub(ends_in_failure.into())];
                follow_up(state, &Observation { batch, reports, new_blocks: &run.new_blocks }, queues, rng);
            } else {
                state.feedbacks.iter().for_each(|it| it.observe_refused_pipeline(&batch.passes, &state.models));
            }
        }
        if let (Some(failure), Some(batch), Some(report)) = (failure, batches.pop(), reports.last()) {
            let rest = handle_failure(state, &failure, batch, report)?;
            self.waiting.extend(rest.and_then(|rest| still_worth_running(state, rest, rng)));
        }
        Ok(())
    }
}

/// For a tool that cannot run packed programs, and so gives no census.
fn run_alone(state: &State<'_>, batch: &Batch) -> Result<()> {
    let Batch { passes, programs } = batch;
    let case = state.packer.case(&programs[0].text, passes);
    let run = state.packer.run_alone(&case)?;
    state.campaign.count_programs(1);
    state.campaign.coverage.iter().for_each(|coverage| coverage.observe(&run));
    let observe = |censuses, changes, error| {
        let censuses = vec![Vec::new(); censuses];
        let reports = &[ProgramReport { censuses, changes, error, span: 0..=usize::MAX }];
        feed_back(state, &Observation { batch, reports, new_blocks: &run.new_blocks });
    };
    if let Some(failure) = ObservedFailure::of(&run).map(|failure| failure.in_pass(passes[0].model)) {
        let is_new = state.confirmer.report(&failure, case, false)?;
        // With several passes nothing tells which one failed.
        let features: Option<Vec<_>> = (passes.len() == 1).then(|| programs[0].keys().collect());
        for pass in passes {
            feed_back_failure(state, &PassFailure { failure: &failure, pass, features: features.as_deref(), is_new });
            state.scheduler.credit(pass, is_new.into());
        }
    } else if run.exit == Exit::Code(0) {
        // Nor which one made a change.
        let is_changed = state.campaign.scope.is_aimed
            && passes.iter().any(|pass| state.campaign.tally.pass(pass.pass).figures.changed == 0)
            && state.packer.run_alone(&state.packer.case(&case.input, &[]))?.stdout != run.stdout;
        observe(passes.len() + 1, (0..passes.len()).filter(|_| is_changed).collect(), None);
        state.confirmer.defer(Kind::WrongCode, &case.input.clone(), case);
    } else {
        if passes.len() == 1 {
            observe(1, Vec::new(), first_error(&run.stderr));
        }
        state.confirmer.defer(Kind::InvalidOutput, &passes[0].call.name, case);
    }
    Ok(())
}

fn feed_back(state: &State<'_>, observation: &Observation<'_>) -> Merit {
    let (&Observation { batch, reports, .. }, mut merit) = (observation, Merit::default());
    state.feedbacks.iter().for_each(|feedback| feedback.observe(observation, &state.models, &mut merit));
    merit.favoured.iter().for_each(|&position| state.keep_exemplar(&batch.programs[position], &batch.passes));
    let is_novel = |&at: &usize| merit.favoured.contains(&at) || observation.blocks_of(&reports[at]) > 0;
    let novelties = (0..reports.len()).filter(is_novel).count();
    state.scheduler.credit(&batch.passes[0], novelties as f32 / TUNING.novelties_a_site);
    merit
}

fn feed_back_failure(state: &State<'_>, failure: &PassFailure<'_>) {
    let mut merit = Merit::default();
    state.feedbacks.iter().for_each(|feedback| feedback.observe_failure(failure, &state.models, &mut merit));
    state.scheduler.charge(failure.pass, 0, f32::from(merit.is_wasted) * TUNING.seconds_a_run as f32);
}

/// A run's time is known only as a whole. It is shared by the ticks that fell in each batch, and by their sizes.
fn charge_time(state: &State<'_>, batches: &[Batch], reports: &[PartReport<'_>], run: &Run) {
    let (mut start, expected) = (0, batches.iter().map(Batch::expected_seconds).sum::<f32>());
    for (position, (batch, report)) in batches.iter().zip(reports).enumerate() {
        let end = report.programs.last().map_or(start, |last| start.max(*last.span.end() + 1));
        let end = if position + 1 == reports.len() { usize::MAX } else { end };
        let ticks = run.ticks.iter().filter(|offset| (start..end).contains(offset)).count();
        let share = (ticks as f32 + batch.expected_seconds() / expected) / (run.ticks.len() + 1) as f32;
        let surprise = share * run.cpu.as_secs_f32() - batch.expected_seconds();
        let surprise = if state.campaign.is_repeatable() { 0.0 } else { surprise };
        state.scheduler.charge(&batch.passes[0], report.programs.len(), surprise);
        start = end;
    }
}

/// Counts what came of each program that had an orderly end, and hands it to the feedbacks and the later stages.
fn follow_up(state: &State<'_>, observation: &Observation<'_>, queues: &mut Queues, rng: &mut Rng) {
    let (&Observation { batch, reports, .. }, yields) = (observation, &state.campaign.yields);
    let merit = feed_back(state, observation);
    if state.uses(Technique::Lowering) {
        lower::offer(&mut queues.to_lower, batch, &merit.rarities, rng);
    }
    let [mut novel, mut plain] = [(); 2].map(|()| Batch { passes: batch.passes.clone(), programs: Vec::new() });
    for (position, (program, report)) in batch.programs.iter().zip(reports).enumerate() {
        let is_changed = (0..report.passes_done()).any(|pass| report.was_changed_by(pass));
        let blocks = observation.blocks_of(report);
        yields.of_program(program.origin, |it| {
            (it.runs, it.changed, it.blocks) =
                (it.runs + 1, it.changed + u64::from(is_changed), it.blocks + blocks as u64);
        });
        if let Some(passes) = batch.passes.get(..=report.passes_done()) {
            let refusal =
                |error: &str| Refusal { program: Arc::clone(program), passes: passes.into(), error: error.into() };
            report.error.iter().for_each(|error| state.samples.offer_refusal(|| refusal(error)));
        } else if blocks > 0 || is_changed && program.origin == Origin::Neighbour || merit.favoured.contains(&position)
        {
            novel.programs.push(Arc::clone(program));
        } else if is_changed || explores(rng) {
            plain.programs.push(Arc::clone(program));
        }
    }
    if batch.passes.iter().any(|pass| state.campaign.scope.is_about_pass(&pass.call.name)) {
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
    let is_realistic = state.is_realistic(program, &batch.passes);
    let is_new = if failure.kind.is_crash() {
        let input = if is_realistic { Input::Realistic } else { Input::Unusual };
        state.confirmer.report_crash(failure, likely, input, || isolate(state, &batch))?
    } else {
        if unfinished.is_some() {
            state.confirmer.defer(failure.kind, &pass.call.name, likely);
        }
        false
    };
    tracing::debug!("{} in {} at {position}, on a {} program, new: {is_new}", failure.kind, pass.call, program.origin);
    if is_new && is_realistic {
        state.campaign.yields.of_program(program.origin, |it| it.sites += 1);
        state.scheduler.credit(pass, 1.0);
    }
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
    let is_safe = model.risk_of_settings(&rest.passes[0]) < TUNING.exploration;
    (is_safe && rest.programs.len() >= TUNING.few).then_some(rest)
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
