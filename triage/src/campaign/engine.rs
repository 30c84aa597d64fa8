//! The campaign on an external tool, as stages that take turns on each worker.
//!
//! `seed` fills the corpus, `supply` has the sources make more and keeps the valid ones, `run` puts them through passes,
//! `lower` keeps unusual outputs, and each costly oracle looks at a sample. On a translator, `translate` takes the
//! place of `run`. A run of the target costs as much as many programs do, so every stage packs them.

use std::time::Duration;

use anyhow::{Result, ensure};
use fastrand::Rng;

use super::context::{Engine, Worker};
use super::oracles;
use super::schedule::Turns;
use super::sources::Supply;
use super::stages::{Queues, Stage, State, compile, discover, feed, import, lower, run, seed, translate};
use super::tuning::TUNING;
use super::yields::Part;
use crate::tool::Kind;
use crate::verdict::{Oracle, free_oracles, oracle_name};

const PAUSE_WHEN_IDLE: Duration = Duration::from_millis(20);
const MOST_IDLE_STEPS: usize = 250;

#[derive(Clone, Copy)]
enum Share {
    Fixed(&'static str, f32),
    /// It follows how much the passes lack new programs.
    Supply,
    /// It follows what the oracle finds for its time.
    ByYield(Oracle),
}

impl Engine for State<'_> {
    fn worker(&self, rng: Rng) -> Box<dyn Worker + '_> {
        let fixed = Share::Fixed;
        let mut stages: Vec<(_, Box<dyn Stage>)> = vec![
            (fixed("seed", TUNING.urgent_weight), Box::<seed::Seed>::default()),
            match self.campaign.target.kind() {
                Kind::Opt => (fixed("run", 1.0), Box::<run::RunPasses>::default()),
                Kind::Translator => (fixed("translate", 1.0), Box::new(translate::Translate)),
                Kind::Compiler => (fixed("compile", 1.0), Box::<compile::Compile>::default()),
            },
            (Share::Supply, Box::new(Supply::new(self))),
            (fixed("discover", discover::WEIGHT), Box::<discover::Discover>::default()),
        ];
        if self.campaign.target.is_opt() {
            stages.push((fixed("lower", TUNING.side_weight), Box::<lower::Lower>::default()));
            stages.push((fixed("feed", TUNING.side_weight), Box::<feed::Feed>::default()));
        } else {
            stages.push((fixed("import", 0.5), Box::<import::Import>::default()));
            stages.push((fixed("plan lowering", TUNING.lowering_weight), Box::new(translate::PlanLowering)));
            stages.push((fixed("lower", TUNING.lowering_weight), Box::<lower::Lower>::default()));
        }
        // The screen for a driver's wrong code makes its own programs.
        if !self.campaign.target.is_opt() && self.campaign.settings.oracles == Oracle::WrongCode {
            stages.truncate(1);
        }
        stages.extend(oracles::stages(self).map(|(oracle, stage)| (Share::ByYield(oracle), stage)));
        let (turns, charged) = (Turns::new(stages.iter().map(|_| 1.0)), vec![0.0; stages.len()]);
        Box::new(StageWorker { state: self, turns, stages, charged, queues: Queues::default(), rng, idle_steps: 0 })
    }

    fn save(&self) -> Result<()> {
        self.saved.save(&self.models)
    }
}

struct StageWorker<'s> {
    state: &'s State<'s>,
    stages: Vec<(Share, Box<dyn Stage>)>,
    turns: Turns,
    /// How much of each oracle's time this worker has accounted for.
    charged: Vec<f64>,
    queues: Queues,
    rng: Rng,
    idle_steps: usize,
}

impl Worker for StageWorker<'_> {
    fn step(&mut self) -> Result<()> {
        self.set_shares();
        let campaign = self.state.campaign;
        let (start, mut worked) = (campaign.now(), Ok(false));
        let turn = self.turns.offer(|turn| {
            worked = self.stages[turn].1.step(self.state, &mut self.queues, &mut self.rng);
            !matches!(worked, Ok(false))
        });
        let Some(turn) = turn else { return self.idle() };
        let seconds = campaign.seconds_since(start);
        match self.stages[turn].0 {
            Share::Fixed(name, _) => self.charge(turn, name, seconds),
            Share::Supply => self.charge(turn, "supply", seconds),
            Share::ByYield(oracle) => campaign.yields.of_oracle(oracle, |it| it.seconds += seconds),
        }
        self.idle_steps = 0;
        worked.map(drop)
    }
}

impl StageWorker<'_> {
    fn charge(&mut self, turn: usize, name: &'static str, seconds: f64) {
        self.state.campaign.yields.add(Part::Stage, name, |it| it.seconds += seconds);
        self.turns.charge(turn, seconds as f32);
    }

    /// An oracle pays for minimizing its findings too, which any worker may do.
    fn set_shares(&mut self) {
        let campaign = self.state.campaign;
        let (yields, jobs) = (&campaign.yields, campaign.settings.jobs as f64);
        let crashes = yields.crash_rate(campaign.seconds_since(Duration::ZERO) * jobs);
        let looks_for_crashes = campaign.settings.watches(Oracle::Crash);
        let wanted = |&(share, _): &(Share, _)| match share {
            Share::Fixed(..) | Share::Supply => 0.0,
            Share::ByYield(oracle) if looks_for_crashes => {
                let gain = (yields.get(Part::Oracle, oracle_name(oracle)).0 / crashes) as f32;
                let weight = (TUNING.side_weight * gain).clamp(TUNING.least_oracle_weight, TUNING.most_oracle_weight);
                // Where routes give a third of a project's programs a meaning, they get as much as the passes.
                let by_routes = || (3.0 * yields.checked_share(oracle)).min(1.0).powi(2);
                match (oracle, campaign.scope.project.is_downstream()) {
                    (Oracle::WrongCode, true) => by_routes().max(TUNING.wrong_code_factor * weight),
                    (Oracle::WrongCode, false) => TUNING.wrong_code_factor * weight,
                    _ => weight,
                }
            }
            Share::ByYield(_) => TUNING.urgent_weight,
        };
        let wanted: Vec<f32> = self.stages.iter().map(wanted).collect();
        // A stall has no screen, so it seldom takes its turn.
        let is_screened =
            |(share, _): &(Share, _)| matches!(share, Share::ByYield(it) if !free_oracles().contains(*it));
        let all: f32 = self.stages.iter().zip(&wanted).filter(|(stage, _)| is_screened(stage)).map(|it| it.1).sum();
        // Together they leave half of the time to the programs, on which they depend.
        let most = if looks_for_crashes { 1.0 + TUNING.supply_weight } else { TUNING.urgent_weight };
        for (turn, &(share, _)) in self.stages.iter().enumerate() {
            match share {
                Share::Fixed(_, weight) => self.turns.set_weight(turn, weight),
                Share::Supply => self
                    .turns
                    .set_weight(turn, (TUNING.supply_weight * self.state.scheduler.shortage()).max(TUNING.side_weight)),
                Share::ByYield(oracle) => {
                    let seconds = yields.get(Part::Oracle, oracle_name(oracle)).1;
                    self.turns.set_weight(turn, wanted[turn] * (most / all).min(1.0));
                    self.turns.charge(turn, ((seconds - self.charged[turn]) / jobs) as f32);
                    self.charged[turn] = seconds;
                }
            }
        }
    }

    /// Another worker may still be reading the only seeds.
    fn idle(&mut self) -> Result<()> {
        self.idle_steps += 1;
        std::thread::sleep(PAUSE_WHEN_IDLE);
        let name = self.state.campaign.target.name();
        ensure!(
            self.idle_steps < MOST_IDLE_STEPS,
            "{name} accepts none of the programs; give --seeds some of its own tests"
        );
        Ok(())
    }
}
