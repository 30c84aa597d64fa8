//! A fuzzing campaign. See docs/fuzzing.md.
//!
//! This file owns time and threads. An [`Engine`] says what one step of work is: `engine` for an external tool, and
//! `in_process` for the built-in pipeline. The folders import downwards only: `oracles` and `sources`, `stages`,
//! `schedule`, `feedback`, `corpus`.

mod backlog;
mod changed;
mod comparing;
mod context;
mod corpus;
mod coverage;
mod engine;
mod explaining;
mod feedback;
mod findings;
mod fixed;
mod health;
mod in_process;
mod known;
mod limits;
mod minimize;
mod oracles;
mod outcome;
mod progress;
mod realism;
mod rebuild;
mod regressions;
mod saved;
mod schedule;
mod scope;
mod seeds;
mod settings;
mod sources;
mod spare_time;
mod stages;
mod sync;
mod tablegen;
mod tally;
mod technique;
#[cfg(test)]
mod tests;
mod tuning;
mod yields;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Error, Result, anyhow};

use crate::interrupt::Interrupted;
use crate::replay::baseline::Baseline;
use crate::store::{Statistics, Store};
use crate::text::one_line;
use crate::tool::Target;
pub(crate) use changed::{ChangeOutcome, ChangedFunction};
use context::{Campaign, Engine, StoreFailed};
pub(crate) use coverage::CoverageOutcome;
use health::TargetChanged;
pub(crate) use in_process::serve as serve_batch;
use minimize::Minimizer;
pub(crate) use outcome::Outcome;
use progress::Topic;
use regressions::Regressions;
use scope::Scope;
pub(crate) use settings::{PassFilter, Settings, Shard};
use sync::lock;
pub(crate) use tally::{PassTally, SeedTally};
pub(crate) use technique::Technique;
pub(crate) use yields::{Part, Yield};

const TICK: Duration = Duration::from_millis(50);
const CHECK_TARGET_EVERY: Duration = Duration::from_secs(10);
const SAVE_EVERY: Duration = Duration::from_secs(60);
const PAUSE_AFTER_TROUBLE: Duration = Duration::from_millis(250);
/// Reading and printing a program recurse once for each level of nesting.
const WORKER_STACK_BYTES: usize = 64 << 20;

/// The store at `store` is made only once the settings are known to be right.
pub(crate) fn run(target: Target, store: &Path, settings: Settings) -> Result<Outcome> {
    let baseline = settings.baseline.as_deref().map(|older| Baseline::open(older, &target)).transpose()?;
    let scope = Scope::of(&target, &settings, store)?;
    let built_in_seeds =
        target.is_built_in().then(|| in_process::read_seeds(&target, &scope, &settings)).transpose()?;
    let campaign = Campaign::new(target, Store::open_or_create(store)?, settings, scope, baseline)?;
    if let Some(warning) = campaign.regressions.as_ref().and_then(Regressions::warning) {
        tracing::warn!("{warning}");
    }
    let fuzz = || {
        let minimizer = Minimizer::new(&campaign)?;
        rebuild::follow_moved_bugs(&campaign)?;
        campaign.recall_regressions()?;
        let engine: Box<dyn Engine> = match built_in_seeds {
            Some(seeds) => Box::new(in_process::BuiltIn::new(&campaign, seeds)?),
            None => Box::new(stages::State::new(&campaign)?),
        };
        Driver { campaign: &campaign, engine: &*engine, minimizer, trouble: Mutex::new(None) }.drive()
    };
    let fuzzed = fuzz();
    campaign.progress.finish();
    fuzzed?;
    Outcome::of(&campaign)
}

struct Driver<'c> {
    campaign: &'c Campaign,
    engine: &'c dyn Engine,
    minimizer: Minimizer<'c>,
    /// The latest failure of a worker.
    trouble: Mutex<Option<Error>>,
}

impl Driver<'_> {
    fn drive(&self) -> Result<()> {
        let campaign = self.campaign;
        let worked = thread::scope(|scope| {
            let spawn = |number| {
                let builder = thread::Builder::new().stack_size(WORKER_STACK_BYTES);
                builder.spawn_scoped(scope, move || self.work(number)).context("cannot start a worker")
            };
            let watched = (0..campaign.settings.jobs).map(spawn).collect::<Result<Vec<_>>>().and_then(|workers| {
                self.watch(|| workers.iter().all(|worker| worker.is_finished()))?;
                workers.into_iter().try_for_each(|worker| worker.join().map_err(|_| anyhow!("a worker panicked"))?)
            });
            campaign.stopped.store(true, Relaxed);
            watched
        });
        if let Err(error) = worked.and_then(|()| self.check_target()) {
            // What a broken target has taught is of no use to the next campaign.
            let flushed = campaign.findings.flush(&campaign.store).context(StoreFailed);
            return if error.is::<StoreFailed>() { Err(error) } else { flushed.and(Err(error)) };
        }
        self.save()?;
        let is_fruitless = campaign.programs.load(Relaxed) == 0 && campaign.findings.counts().0 == 0;
        let trouble = lock(&self.trouble).take().filter(|_| is_fruitless);
        trouble.map_or(Ok(()), |error| Err(error.context("no program reached a pass")))
    }

    fn watch(&self, is_done: impl Fn() -> bool) -> Result<()> {
        let (mut checked, mut saved) = (Instant::now(), Instant::now());
        while !is_done() {
            thread::sleep(TICK);
            let status = self.campaign.status();
            self.campaign.progress.show(&status);
            self.campaign.coverage.iter().for_each(|coverage| coverage.sample(status.elapsed, status.programs));
            if checked.elapsed() >= CHECK_TARGET_EVERY {
                self.check_target()?;
                checked = Instant::now();
            }
            if saved.elapsed() >= SAVE_EVERY {
                self.save()?;
                saved = Instant::now();
            }
        }
        Ok(())
    }

    fn check_target(&self) -> Result<()> {
        match self.campaign.health.ensure_well(&self.campaign.target) {
            Err(error) if error.is::<Interrupted>() => Ok(()),
            checked => checked,
        }
    }

    fn save(&self) -> Result<()> {
        let campaign = self.campaign;
        let save = || {
            campaign.findings.flush(&campaign.store)?;
            rebuild::remember_met(campaign)?;
            let passes = outcome::passes(campaign).into_iter().map(|(name, pass)| (name, pass.figures)).collect();
            let status = campaign.status();
            let series = campaign.coverage.as_ref().map(|coverage| coverage.series(status.elapsed, status.programs));
            let statistics = Statistics { coverage: series.unwrap_or_default(), passes };
            if statistics != Statistics::default() {
                campaign.workspace().save_statistics(&statistics)?;
            }
            campaign.coverage.iter().try_for_each(|coverage| coverage.save(&campaign.workspace()))?;
            self.engine.save()
        };
        save().context(StoreFailed)
    }

    fn work(&self, number: usize) -> Result<()> {
        let mut rng = self.campaign.settings.rng(number);
        let mut worker = self.engine.worker(rng.fork());
        while !self.campaign.is_over() {
            let step = || worker.step().and_then(|()| self.minimizer.catch_up());
            let step = catch_unwind(AssertUnwindSafe(step)).unwrap_or_else(|_| {
                worker = self.engine.worker(rng.fork());
                Err(anyhow!("a worker panicked, which is a bug in shakedown"))
            });
            step.or_else(|error| self.put_up_with(error))
                .inspect_err(|_| self.campaign.stopped.store(true, Relaxed))?;
        }
        self.minimizer.catch_up().or_else(|error| self.put_up_with(error))
    }

    /// The machine may be out of processes or memory for a while. A failure may be lost then, so the campaign goes on
    /// but no longer vouches for the target.
    fn put_up_with(&self, error: Error) -> Result<()> {
        if error.is::<StoreFailed>() || error.is::<TargetChanged>() {
            return Err(error);
        } else if error.is::<Interrupted>() {
            return Ok(());
        }
        thread::sleep(PAUSE_AFTER_TROUBLE);
        self.check_target()?;
        let message = format!("{error:#}");
        self.campaign.findings.note_loss(format!("some work was lost: {}", one_line(&message, 300)));
        *lock(&self.trouble) = Some(error);
        self.campaign.progress.mention(Topic::Trouble, &format!("warning: {}; going on", one_line(&message, 300)));
        Ok(())
    }
}
