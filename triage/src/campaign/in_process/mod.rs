//! The campaign on the built-in pipeline.
//!
//! Programs are generated, transformed and checked in memory, thousands to a child process. Only the child can be
//! lost to a stack overflow, an abort or a hang, and its last words say which program and pass it was in.

mod batch;
mod child;

use std::collections::HashMap;
use std::process::Command;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use fastrand::Rng;
use shakedown_fuzz::faults;
use shakedown_ir::{Module, PrintOptions};
use shakedown_passes::Registry;

use super::context::{Campaign, Engine, Unconfirmed, Worker};
use super::known::FailureKey;
use super::scope::Scope;
use super::seeds;
use super::settings::Settings;
use super::sync::lock;
use crate::exec::{self, Exit, Job, Limits, Run};
use crate::signature::Kind;
use crate::text::{counted, one_line};
use crate::tool::{Case, Target};
use batch::{Batch, Sighting, Trail};
pub(crate) use child::serve;

/// The hidden subcommand that calls [`serve`].
const CHILD_COMMAND: &str = "batch";
const CHILD_TIME: Duration = Duration::from_millis(500);
/// A pass takes well under a millisecond on these programs. The real time limit decides afterwards.
const CHILD_STALL: Duration = Duration::from_millis(150);
/// What starting a child costs, roughly.
const CHILD_RESTART: Duration = Duration::from_millis(10);
/// A pass that loses time to a known failure is left out for this many times as long.
const REST_FACTOR: u32 = 16;
/// Each child parses its own.
const SEEDS_A_CHILD: usize = 24;
const MOST_OPS_IN_A_SEED: usize = 1000;

pub(super) struct BuiltIn<'c> {
    campaign: &'c Campaign,
    registry: Registry,
    passes: Vec<&'c str>,
    seeds: Vec<String>,
    resting_until: Mutex<HashMap<String, Instant>>,
}

impl<'c> BuiltIn<'c> {
    pub(super) fn new(campaign: &'c Campaign, seeds: Vec<String>) -> Result<Self> {
        let registry = faults::registry(campaign.target.faults())?;
        let passes = campaign.scope.passes.iter().map(|pass| &*pass.name).collect();
        campaign.corpus_size.store(seeds.len(), Relaxed);
        Ok(Self { campaign, registry, passes, seeds, resting_until: Mutex::default() })
    }

    fn plan(&self, rng: &mut Rng) -> Batch {
        let (resting, now) = (lock(&self.resting_until), Instant::now());
        let rested = self.passes.iter().filter(|pass| resting.get(**pass).is_none_or(|until| *until <= now));
        let passes = Some(rested.copied().collect::<Vec<_>>()).filter(|passes| !passes.is_empty());
        Batch {
            faults: self.campaign.target.faults().map(str::to_owned),
            passes: passes.as_ref().unwrap_or(&self.passes).iter().map(|pass| (*pass).to_owned()).collect(),
            seeds: rng.choose_multiple(&self.seeds, SEEDS_A_CHILD).into_iter().cloned().collect(),
            first: rng.u64(..),
            time: CHILD_TIME.min(self.campaign.remaining()),
            oracles: self.campaign.settings.oracles,
        }
    }

    fn run(&self, batch: &Batch) -> Result<Run> {
        let mut command = Command::new(self.campaign.target.executor().program());
        command.arg(CHILD_COMMAND);
        let limits = self.campaign.target.limits();
        exec::run(Job {
            stdin: &serde_json::to_vec(batch)?,
            refuse_allocations: true,
            stall: Some(CHILD_STALL.min(limits.time)),
            ..Job::new(command, Limits { time: limits.time.saturating_add(CHILD_TIME), ..limits })
        })
    }

    /// What ended a child early. The pass that it was in gets a rest.
    fn last_sighting(&self, run: &Run, trail: &Trail<'_>) -> Result<Option<Sighting>> {
        let (kind, lost) = match run.exit {
            Exit::Code(0) => return Ok(None),
            Exit::Code(_) => bail!("a worker could not run: {}", one_line(&run.stderr, 300)),
            Exit::TimedOut => (Kind::Hang, CHILD_STALL),
            Exit::OutOfMemory => (Kind::OutOfMemory, run.elapsed),
            Exit::Signal(_) => (run.crash().map_or(Kind::Panic, |crash| crash.kind()), CHILD_RESTART),
        };
        let number =
            trail.number.with_context(|| format!("a worker ended with {} before its first program", run.exit))?;
        lock(&self.resting_until).insert(trail.pass.to_owned(), Instant::now() + lost * REST_FACTOR);
        Ok(Some(Sighting { number, kind, key: format!("{kind} in {}", trail.pass), count: 1 }))
    }

    /// Counts a known failure, and has any other confirmed alone.
    fn follow_up(&self, batch: &Batch, Sighting { number, kind, key, count }: Sighting) -> Result<()> {
        let (campaign, failure) = (self.campaign, FailureKey::of(&key));
        if !campaign.is_worth_confirming(failure, kind, count) {
            return Ok(());
        }
        let (case, _) = batch.open(&self.registry)?.case(number)?;
        let case = Case { input: case.module.print(PrintOptions::GENERIC), args: vec![case.pipeline.to_flag()] };
        match campaign.confirm(failure, Unconfirmed { case, kind, seen: None, invalid_input: false })? {
            Some(bucket) => campaign.findings.hit(&bucket.id, count - 1),
            None => {
                tracing::info!("not confirmed alone: {key}");
                campaign.findings.count_unconfirmed();
                if kind.is_crash() {
                    campaign.findings.note_loss(format!("a crash did not show again: {}", one_line(&key, 300)));
                }
            }
        }
        Ok(())
    }
}

/// The parts of the seed files that the built-in pipeline accepts.
pub(super) fn read_seeds(target: &Target, scope: &Scope, settings: &Settings) -> Result<Vec<String>> {
    let is_usable = |text: &String| {
        Module::parse(text).is_ok_and(|module| module.op_count() <= MOST_OPS_IN_A_SEED && module.verify().is_ok())
    };
    let (mut usable, mut unread) = (Vec::new(), Vec::new());
    for path in &scope.seed_files {
        match seeds::read(target, path) {
            Ok(text) => usable.extend(seeds::parts(&text).into_iter().filter(is_usable)),
            Err(error) => unread.push(one_line(&format!("{error:#}"), 300)),
        }
    }
    if let Some(first) = unread.first() {
        tracing::warn!("skipped {}, as in: {first}", counted(unread.len(), "seed file"));
    }
    ensure!(
        !usable.is_empty() || settings.seeds.is_empty(),
        "the built-in pipeline accepts none of the seeds; name the tool that they are for with --target"
    );
    let owned = usable.into_iter().enumerate().filter(|(position, _)| settings.shard.owns(*position));
    Ok(owned.map(|(_, text)| text).collect())
}

impl Engine for BuiltIn<'_> {
    fn worker(&self, rng: Rng) -> Box<dyn Worker + '_> {
        Box::new(Batches { engine: self, rng })
    }

    /// Generated programs do not depend on earlier ones, so there is nothing to resume from.
    fn save(&self) -> Result<()> {
        Ok(())
    }
}

struct Batches<'e> {
    engine: &'e BuiltIn<'e>,
    rng: Rng,
}

impl Worker for Batches<'_> {
    fn step(&mut self) -> Result<()> {
        let batch = self.engine.plan(&mut self.rng);
        let run = self.engine.run(&batch)?;
        let trail = Trail::read(&run.stderr);
        self.engine.campaign.count_programs(trail.programs);
        let mut sightings = Sighting::read_all(&run.stdout);
        sightings.extend(self.engine.last_sighting(&run, &trail)?);
        sightings.into_iter().try_for_each(|sighting| self.engine.follow_up(&batch, sighting))
    }
}
