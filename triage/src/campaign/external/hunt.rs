//! The main work: batches of valid programs go through their pipelines, and what happens is learned.

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::Result;
use fastrand::Rng;

use super::arm::setting_keys;
use super::crash::Mishap;
use super::features::Key;
use super::plan::Batch;
use super::program::Program;
use super::{Shared, read, write};
use crate::campaign::{Idea, Oracle};
use crate::exec::{Exit, Run};
use crate::signature::Kind;
use crate::tool::Case;
use crate::tool::pack::{self, NestedPass, Pack, PartReport, ProgramReport};
use crate::tool::pack::{Output, case};

/// A crash ends a run, and the batches after it wait for the next.
const MOST_BATCHES: usize = 24;
/// Fewer programs than this are not worth loading their dialects again.
const SMALLEST_REMAINDER: usize = 12;
const MOST_TO_LOWER: usize = 400;

pub(super) struct Hunter<'s> {
    shared: &'s Shared<'s>,
    rng: Rng,
    waiting: VecDeque<Batch>,
    /// How many batches the latest runs got to.
    reach: f32,
    /// Programs that a pipeline turned into something unusual.
    pub(super) to_lower: Vec<Batch>,
    /// Programs that came through their pipeline, for the wrong-code oracle.
    pub(super) to_compare: Vec<Batch>,
}

impl<'s> Hunter<'s> {
    pub(super) fn new(shared: &'s Shared<'s>, rng: Rng) -> Self {
        Self { shared, rng, waiting: VecDeque::new(), reach: 2.0, to_lower: Vec::new(), to_compare: Vec::new() }
    }

    /// One run of the target. False if there was nothing to run.
    pub(super) fn step(&mut self) -> Result<bool> {
        if !self.shared.tool.packs() {
            return self.step_alone();
        }
        for _ in self.waiting.len()..(self.reach * 3.0).min(MOST_BATCHES as f32) as usize {
            self.waiting.extend(self.shared.plan(&mut self.rng));
        }
        let mut batches = Vec::from(std::mem::take(&mut self.waiting));
        if batches.is_empty() {
            return Ok(false);
        }
        let pack = watched(&batches);
        let run =
            self.shared.tool.run_packed(&pack, if self.rng.u8(..6) == 0 { Output::Custom } else { Output::Nothing })?;
        let mut reports = pack::reports(&pack, &run.stderr);
        let is_cut_short = run.ended_early() || !reports.last().is_some_and(PartReport::was_reached);
        if is_cut_short {
            reports.truncate(reports.iter().rposition(PartReport::was_reached).map_or(1, |last| last + 1));
            self.waiting.extend(batches.drain(reports.len()..));
        }
        self.reach += (reports.len() as f32 - self.reach) / 4.0;
        let mishap = Mishap::of(&run);
        for (position, (batch, report)) in batches.iter().zip(&reports).enumerate() {
            self.learn(batch, report, mishap.is_some() && position + 1 == reports.len());
        }
        self.time(&batches, &reports, &run);
        if let (Some(mishap), Some(batch), Some(report)) = (mishap, batches.pop(), reports.last()) {
            self.handle(&mishap, batch, report)?;
        }
        Ok(true)
    }

    fn step_alone(&mut self) -> Result<bool> {
        let Some(Batch { stages, programs }) = self.shared.plan(&mut self.rng) else { return Ok(false) };
        let case = case(&programs[0].text, &stages);
        let run = self.shared.tool.run_alone(&case)?;
        self.shared.campaign.count_programs(1);
        stages.iter().for_each(|stage| self.shared.planner.arm(stage.pass).lessons.entered += 1.0);
        if let Some(mishap) = Mishap::of(&run).map(|mishap| mishap.in_pass(stages[0].pass)) {
            // With several passes nothing tells which one failed.
            if let [stage] = &stages[..] {
                self.blame(&mishap, stage, programs[0].keys().collect());
            }
            let is_new = self.shared.report_case(&mishap, case, false)?;
            stages.iter().for_each(|stage| self.settle(&mishap, stage.pass, is_new));
        } else if run.exit == Exit::Code(0) {
            self.shared.planner.arm(stages[0].pass).survive(programs[0].keys().chain(setting_keys(&stages[0])));
            self.shared.leads.add(self.shared.campaign, Kind::WrongCode, case.input.clone(), case);
        } else {
            self.shared.leads.add(self.shared.campaign, Kind::InvalidOutput, stages[0].call.name.clone(), case);
        }
        Ok(true)
    }

    fn time(&self, batches: &[Batch], reports: &[PartReport<'_>], run: &Run) {
        if !matches!(run.exit, Exit::TimedOut | Exit::OutOfMemory) {
            let work =
                |(batch, report): (&Batch, &PartReport<'_>)| (batch.stages[0].pass, batch.work(report.programs.len()));
            let overhead = self.shared.tool.start_up * if run.ended_early() { 2 } else { 1 };
            let work: Vec<_> = batches.iter().zip(reports).map(work).collect();
            self.shared.planner.time(&work, run.cpu.saturating_sub(overhead).as_secs_f32());
        }
    }

    fn learn(&mut self, batch: &Batch, report: &PartReport<'_>, ends_in_mishap: bool) {
        let shared = self.shared;
        shared.campaign.count_programs(report.programs.len() as u64);
        report.refused.iter().filter_map(|&(at, _)| batch.programs.get(at)).for_each(|program| program.retire());
        if !report.was_reached() {
            return self.blame_settings(&batch.stages);
        }
        let finished = report.programs.len().saturating_sub(ends_in_mishap.into());
        let trips: Vec<_> = batch.programs.iter().zip(&report.programs[..finished]).collect();
        let mut rarities = vec![(0.0, 0); trips.len()];
        let mut common = write(&shared.planner.common);
        for (position, stage) in batch.stages.iter().enumerate() {
            let mut arm = shared.planner.arm(stage.pass);
            for ((program, journey), rarest) in trips.iter().zip(&mut rarities) {
                let Some(before) = journey.censuses.get(position) else { continue };
                arm.lessons.entered += 1.0;
                if position == 0 {
                    arm.survive(program.keys());
                    common.blame.acquit(program.keys());
                } else {
                    arm.survive(before.iter().map(|(op, _)| op.presence()));
                }
                arm.survive(setting_keys(stage));
                let Some(after) = journey.censuses.get(position + 1) else {
                    arm.lessons.refused += 1.0;
                    continue;
                };
                common.effects.observe(before, after);
                let rarity = arm.lessons.effects.observe(before, after);
                *rarest = if rarity > rarest.0 { (rarity, position) } else { *rarest };
            }
        }
        drop(common);
        self.keep_for_lowering(batch, &rarities);
        if shared.campaign.settings.watches(Oracle::WrongCode) && self.to_compare.len() < MOST_BATCHES {
            // A pass may also change a program and leave the census as it was.
            let is_changed = |journey: &ProgramReport<'_>| journey.censuses.first() != journey.censuses.last();
            let passed = trips.iter().filter(|(_, journey)| journey.passes_done() == batch.stages.len());
            let passed = passed.filter(|(_, journey)| is_changed(journey) || self.rng.u8(..6) == 0);
            self.to_compare.push(Batch {
                stages: batch.stages.clone(),
                programs: passed.map(|(program, _)| Arc::clone(program)).collect(),
            });
        }
        if shared.campaign.settings.watches(Oracle::InvalidOutput) {
            trips.iter().for_each(|(program, journey)| self.suspect_invalid_output(program, journey, &batch.stages));
        }
    }

    /// The pipeline itself was refused.
    fn blame_settings(&self, stages: &[NestedPass]) {
        let count = stages.iter().flat_map(setting_keys).count();
        for stage in stages {
            let arm = &mut *self.shared.planner.arm(stage.pass);
            let shares: Vec<_> = setting_keys(stage).map(|key| (key, 1.0 / count as f32)).collect();
            arm.lessons.blame.convict(&shares, 2.0, |key| arm.sketch.survived(key));
            arm.lessons.repeats += 0.2 / stages.len() as f32;
        }
    }

    /// `rarities` has, for each program, the rarest op that a pass created in it, and the position of that pass.
    fn keep_for_lowering(&mut self, batch: &Batch, rarities: &[(f32, usize)]) {
        for position in 0..batch.stages.len() {
            let is_wanted = |&(rarity, at): &(f32, usize), rng: &mut Rng| at == position && rng.f32() < rarity.sqrt();
            let wanted = batch.programs.iter().zip(rarities).filter(|(_, rarest)| is_wanted(rarest, &mut self.rng));
            let programs: Vec<_> = wanted.map(|(program, _)| Arc::clone(program)).collect();
            if !programs.is_empty() && self.shared.uses(Idea::Lowering) {
                self.to_lower.push(Batch { stages: batch.stages[..=position].to_vec(), programs });
            }
        }
        if self.to_lower.len() > MOST_TO_LOWER {
            self.to_lower.sort_by_key(|batch| std::cmp::Reverse(batch.programs.len()));
            self.to_lower.truncate(MOST_TO_LOWER / 2);
        }
    }

    /// The verifier's errors name an op. A pass's own often do too, and only a run alone can tell them apart.
    fn suspect_invalid_output(&self, program: &Program, journey: &ProgramReport<'_>, stages: &[NestedPass]) {
        let (Some(error), Some(stage)) = (journey.error, stages.get(journey.passes_done())) else { return };
        if !error.contains("failed to legalize") {
            let words = error.split(' ').filter(|word| word.bytes().all(|byte| byte.is_ascii_alphabetic()));
            let topic = words.take(5).fold(stage.call.name.clone(), |topic, word| topic + word);
            let case = case(&program.text, &stages[..=journey.passes_done()]);
            self.shared.leads.add(self.shared.campaign, Kind::InvalidOutput, topic, case);
        }
    }

    /// The run ended in `batch`. The last program that entered is the likely cause, and the rest get another run.
    fn handle(&mut self, mishap: &Mishap, mut batch: Batch, report: &PartReport<'_>) -> Result<()> {
        let shared = self.shared;
        let entered = report.programs.len().min(batch.programs.len());
        let rest = batch.programs.split_off(if entered == 0 { batch.programs.len() } else { entered });
        let journey = report.programs.last().filter(|journey| journey.passes_done() < batch.stages.len());
        let position = journey.map_or(batch.stages.len() - 1, ProgramReport::passes_done);
        let (stage, Some(program)) = (&batch.stages[position], batch.programs.last()) else { return Ok(()) };
        let mishap = &mishap.in_pass(stage.pass);
        let mut likely = journey.map(|_| case(&program.text, &batch.stages[..=position]));
        let is_new = if mishap.kind.is_crash() {
            let mut searched = false;
            shared.report(mishap, false, || match likely.take() {
                None if !std::mem::replace(&mut searched, true) => self.isolate(&batch),
                case => Ok(case),
            })?
        } else {
            likely
                .into_iter()
                .for_each(|case| shared.leads.add(shared.campaign, mishap.kind, stage.call.name.clone(), case));
            false
        };
        tracing::debug!(
            "{} in {} at {position}, on a {} program, new: {is_new}",
            mishap.kind,
            stage.call,
            program.origin
        );
        match journey {
            Some(_) if position == 0 => self.blame(mishap, stage, program.keys().collect()),
            Some(journey) => {
                self.blame(mishap, stage, journey.censuses[position].iter().map(|(op, _)| op.presence()).collect())
            }
            None => {}
        }
        self.settle(mishap, stage.pass, is_new);
        batch.stages.truncate(position.max(1));
        self.requeue(Batch { stages: batch.stages, programs: rest });
        Ok(())
    }

    fn settle(&self, mishap: &Mishap, pass: usize, is_new: bool) {
        let planner = &self.shared.planner;
        if is_new {
            planner.reward(pass);
        } else if self.shared.uses(Idea::Avoidance) {
            let starts = if mishap.kind.is_crash() { 2.0 } else { 8.0 };
            planner.charge(pass, starts * self.shared.tool.start_up.as_secs_f32());
            planner.arm(pass).lessons.repeats += starts / 2.0;
        }
    }

    fn blame(&self, mishap: &Mishap, stage: &NestedPass, mut keys: Vec<Key>) {
        if !self.shared.uses(Idea::Avoidance) {
            return;
        }
        keys.extend(setting_keys(stage));
        let mut common = write(&self.shared.planner.common);
        let arm = &mut *self.shared.planner.arm(stage.pass);
        let survived = |key| arm.sketch.survived(key);
        let charge = self.shared.sites.charge(mishap, Some(stage.pass), keys, survived);
        arm.lessons.blame.convict(&charge.shares, charge.gravity, survived);
        if charge.has_several_passes {
            common.blame.convict(&charge.shares, charge.gravity, survived);
        }
    }

    /// What was just learned also applies to the batches that wait.
    fn requeue(&mut self, rest: Batch) {
        let (planner, rng) = (&self.shared.planner, &mut self.rng);
        let common = read(&planner.common);
        let Batch { stages, mut programs } = rest;
        let arm = planner.arm(stages[0].pass);
        programs.retain(|program| arm.dares(program, &common, rng));
        if programs.len() >= SMALLEST_REMAINDER && arm.lessons.blame.risk(setting_keys(&stages[0])) < 0.1 {
            self.waiting.push_back(Batch { stages, programs });
        }
    }

    /// Runs each program in a part of its own, so that a crash while one is printed or destroyed points at it.
    fn isolate(&self, batch: &Batch) -> Result<Option<Case>> {
        let alone = |program| Batch { stages: batch.stages.clone(), programs: vec![Arc::clone(program)] };
        let pack = watched(&batch.programs.iter().map(alone).collect::<Vec<_>>());
        let run = self.shared.tool.run_packed(&pack, Output::Custom)?;
        let last = pack::reports(&pack, &run.stderr).iter().rposition(PartReport::was_reached);
        Ok(last.filter(|_| run.ended_early()).map(|last| case(&batch.programs[last].text, &batch.stages)))
    }
}

fn watched(batches: &[Batch]) -> Pack {
    let mut pack = Pack::default();
    for Batch { stages, programs } in batches {
        pack.add(programs.iter().map(|program| &*program.text), vec![pack::nested_steps(stages, true)], false);
    }
    pack
}
