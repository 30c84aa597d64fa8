//! The campaign on an external tool. Starting one costs as much as running hundreds of programs, so every run is
//! packed, and the rest of the design keeps packed runs from being wasted.
//!
//! Seeds come in through `intake`, `breed` mutates them, `screen` keeps the valid ones, `plan` matches them to
//! passes, and `hunt` runs them.

mod arm;
mod breed;

mod compare;
mod corpus;
mod crash;
mod discover;
mod features;
mod hunt;
mod intake;
mod leads;
mod learn;
mod memory;
mod plan;
mod program;
mod screen;

mod turns;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use fastrand::Rng;
use shakedown_fuzz::oracle::Baseline;

use super::{Campaign, Engine, Idea, Oracle, Worker, lock, seeds};
use crate::tool::pack::Packer;
use breed::Refusals;
use corpus::Corpus;
use crash::Sites;
use discover::Vocabulary;
use hunt::Hunter;
use intake::{Intake, Source};
use leads::Leads;
use memory::Memory;
use plan::Planner;
use program::{Origin, Program};
use screen::Screener;
use turns::Turns;

const PAUSE_WHEN_IDLE: Duration = Duration::from_millis(20);
const MOST_IDLE_STEPS: usize = 250;

#[derive(Clone, Copy, Debug)]
enum Activity {
    Intake,
    Hunt,
    Screen,
    Lower,
    CompareResults,
    CompareRoundTrips,
    FollowLeads,
}

/// Each one's share of time, while it has something to do.
const ACTIVITIES: [(Activity, f32); 7] = [
    (Activity::Intake, 3.0),
    (Activity::Hunt, 0.77),
    (Activity::Screen, 0.2),
    (Activity::Lower, 0.03),
    (Activity::CompareResults, 2.0),
    (Activity::CompareRoundTrips, 0.3),
    (Activity::FollowLeads, 0.5),
];

/// What the workers share. Locks are taken in the order of the fields.
pub(super) struct Shared<'c> {
    campaign: &'c Campaign,
    tool: Packer<'c>,
    sources: Mutex<Vec<Source>>,
    corpus: RwLock<Corpus>,
    planner: Planner,
    sites: Sites,
    refusals: Mutex<Refusals>,
    vocabulary: Mutex<Vocabulary>,
    leads: Leads,
    memory: Memory,
    /// Parts of seed files that the target refused, and that it accepted.
    seeds: [AtomicUsize; 2],
    /// Programs whose results were compared before and after a pipeline.
    comparisons: AtomicUsize,
}

impl<'c> Shared<'c> {
    pub(super) fn new(campaign: &'c Campaign) -> Result<Self> {
        let settings = &campaign.settings;
        let mut sources: Vec<_> = seeds::files(&settings.seeds)?.into_iter().map(Source::File).collect();
        let (tool, memory) = (packer(campaign)?, Memory::open(campaign));
        let learned = memory.learned(campaign.target.version());

        sources.extend(shakedown_fuzz::seeds::FILES.iter().copied().map(Source::BuiltIn));
        settings.rng(0).shuffle(&mut sources);
        // The last is read first.
        sources.splice(..0, Source::stored(&memory.corpus()?, learned.is_some()));
        if settings.uses(Idea::Discovery) && settings.watches(Oracle::Crash) {
            sources.insert(0, Source::OpNames);
        }
        let mut learned = learned.unwrap_or_default();
        let lessons = |pass: &str| learned.passes.remove(pass).unwrap_or_default();
        Ok(Self {
            planner: Planner::new(&tool, &campaign.target.help()?.dialects, settings.shard, learned.common, lessons),
            sources: Mutex::new(sources),
            corpus: RwLock::default(),
            sites: Sites::default(),
            refusals: Mutex::new(learned.refusals),
            vocabulary: Mutex::default(),
            leads: Leads::default(),
            seeds: Default::default(),
            comparisons: AtomicUsize::new(0),
            campaign,
            tool,
            memory,
        })
    }

    fn uses(&self, idea: Idea) -> bool {
        self.campaign.settings.uses(idea)
    }

    /// Adds a program that the target has accepted.
    fn admit(&self, program: Program, rng: &mut Rng) {
        let can_be_run = || program::parse(&program.text).is_some_and(|module| !Baseline::of(&module).is_empty());
        if self.wants_only_wrong_code() && (self.campaign.is_over() || !can_be_run()) {
            return;
        }
        let program = Arc::new(program);
        let mut corpus = write(&self.corpus);
        if program.origin == Origin::Stored && corpus.unseen(&program.features).is_empty() {
            return self.memory.forget(&program);
        }
        let before = corpus.len();
        let new_features = corpus.add(&program, rng);
        let after = corpus.len();
        drop(corpus);
        self.campaign.corpus_size.store(after, Relaxed);
        if after < before {
            self.planner.forget_retired();
        }
        self.planner.offer(&program);
        if new_features > 0 && !matches!(program.origin, Origin::Seed | Origin::BuiltIn | Origin::Stored) {
            self.memory.offer(&program, new_features);
        }
    }

    fn count_comparison(&self) {
        self.comparisons.fetch_add(1, Relaxed);
    }

    /// Only programs that can be interpreted are of any use.
    fn wants_only_wrong_code(&self) -> bool {
        self.campaign.settings.oracles == Oracle::WrongCode
    }

    fn count_seed(&self, origin: Origin, is_accepted: bool) {
        self.seeds[usize::from(is_accepted)].fetch_add((origin == Origin::Seed).into(), Relaxed);
    }
}

fn packer(campaign: &Campaign) -> Result<Packer<'_>> {
    let (target, settings) = (&campaign.target, &campaign.settings);
    let all = &target.help()?.passes;
    ensure!(
        !all.is_empty() && target.is_opt(),
        "`{} --help` lists no passes, so there is nothing to fuzz",
        target.name()
    );
    let listed: Vec<_> =
        all.iter().map(|pass| (pass.name.as_str(), super::schedule::passes::is_fuzzed_by_default(pass))).collect();
    let passes = settings.passes.select(&listed)?.into_iter().map(|at| all[at].clone()).collect();
    Packer::new(target, passes, settings.uses(Idea::Packing))
}

impl Engine for Shared<'_> {
    fn worker(&self, mut rng: Rng) -> Box<dyn Worker + '_> {
        Box::new(ExternalWorker {
            shared: self,
            turns: Turns::new(ACTIVITIES.map(|(_, share)| share)),
            intake: Intake::new(self, rng.fork()),
            hunter: Hunter::new(self, rng.fork()),
            screener: Screener::new(self, rng.fork()),
            rng,
            idle_steps: 0,
        })
    }

    fn save(&self) -> Result<()> {
        let [refused, accepted] = [0, 1].map(|at| self.seeds[at].load(Relaxed));
        if accepted == 0 && refused > 0 {
            tracing::warn!("the target refused all {refused} parts of the seed files; run it on one to see why");
        } else {
            tracing::info!("the target accepted {accepted} parts of seed files and refused {refused}");
        }
        tracing::info!("results were compared for {} programs", self.comparisons.load(Relaxed));
        self.memory.save(self)
    }
}

struct ExternalWorker<'s> {
    shared: &'s Shared<'s>,
    turns: Turns,
    intake: Intake<'s>,
    hunter: Hunter<'s>,
    screener: Screener<'s>,
    rng: Rng,
    idle_steps: usize,
}

impl Worker for ExternalWorker<'_> {
    fn step(&mut self) -> Result<()> {
        let (start, mut worked) = (Instant::now(), Ok(false));
        let turn = self.turns.offer(|turn| {
            worked = match ACTIVITIES[turn].0 {
                Activity::Intake => self.intake.step(),
                Activity::Hunt => self.hunter.step(),
                Activity::Screen => self.screener.step(),
                Activity::Lower => self.intake.lower(&mut self.hunter.to_lower),
                Activity::CompareResults => self.shared.compare_results(&mut self.hunter.to_compare),
                Activity::CompareRoundTrips => self.shared.compare_round_trips(&mut self.rng),
                Activity::FollowLeads => self.shared.leads.follow(self.shared.campaign),
            };
            !matches!(worked, Ok(false))
        });
        let Some(turn) = turn else { return self.idle() };
        tracing::debug!("{:?} took {} ms", ACTIVITIES[turn].0, start.elapsed().as_millis());
        self.turns.charge(turn, start.elapsed().as_secs_f32());
        self.idle_steps = 0;
        worked.map(drop)
    }
}

impl ExternalWorker<'_> {
    /// Another worker may still be reading the only seeds.
    fn idle(&mut self) -> Result<()> {
        self.idle_steps += 1;
        std::thread::sleep(PAUSE_WHEN_IDLE);
        let name = self.shared.campaign.target.name();
        ensure!(
            self.idle_steps < MOST_IDLE_STEPS,
            "{name} accepts none of the programs; give --seeds some of its own tests"
        );
        Ok(())
    }
}

fn read<T>(lock: &RwLock<T>) -> RwLockReadGuard<'_, T> {
    lock.read().unwrap_or_else(PoisonError::into_inner)
}

fn write<T>(lock: &RwLock<T>) -> RwLockWriteGuard<'_, T> {
    lock.write().unwrap_or_else(PoisonError::into_inner)
}
