//! A fuzzing campaign: workers that look for failures, and what they share. See docs/fuzzing.md.
//!
//! This frame owns time, threads, findings and progress. An [`Engine`] says what one step of work is.

mod external;
mod findings;
mod in_process;
mod progress;
mod schedule;
mod seeds;
mod settings;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Error, Result, anyhow};
use fastrand::Rng;

use crate::interrupt::{self, Interrupted};
use crate::store::{Bucket, Store};
use crate::text::one_line;
use crate::tool::Target;
use crate::verdict::Oracle;
use findings::{Findings, Suspect};
pub(crate) use in_process::serve as serve_batch;
use progress::Progress;
pub(crate) use settings::{Idea, PassFilter, Settings, Shard};

const TICK: Duration = Duration::from_millis(50);
const SAVE_EVERY: Duration = Duration::from_secs(60);
const PAUSE_AFTER_TROUBLE: Duration = Duration::from_millis(250);
/// Reading and printing a program recurse once for each level of nesting.
const WORKER_STACK_BYTES: usize = 64 << 20;

/// One way to look for failures, and the state that its workers share.
trait Engine: Sync {
    /// Called on the worker's own thread, and again if the worker panics.
    fn worker(&self, rng: Rng) -> Box<dyn Worker + '_>;

    /// Writes to the store what a later campaign resumes from. Called every minute and at the end.
    fn save(&self) -> Result<()>;
}

trait Worker {
    /// A second of work or less. An error is logged, and ends the campaign only if it is Ctrl-C or the store's.
    fn step(&mut self) -> Result<()>;
}

/// The context of an error after which findings would be lost.
#[derive(Debug, thiserror::Error)]
#[error("the campaign stopped, since it cannot write to the store")]
struct StoreFailed;

struct Campaign {
    target: Target,
    store: Store,
    settings: Settings,
    findings: Findings,
    progress: Progress,
    start: Instant,
    /// Programs that parsed, verified and reached a pass.
    programs: AtomicU64,
    corpus_size: AtomicUsize,
    stopped: AtomicBool,
    /// The latest failure of a worker.
    trouble: Mutex<Option<Error>>,
}

pub(crate) struct Outcome {
    pub(crate) programs: u64,
    pub(crate) elapsed: Duration,
    /// The buckets that this campaign hit, in the order in which it met them.
    pub(crate) buckets: Vec<Bucket>,
    pub(crate) new_buckets: usize,
    /// Failures in a packed run that no program showed alone.
    pub(crate) unconfirmed: u64,
}

pub(crate) fn run(target: Target, store: Store, settings: Settings) -> Result<Outcome> {
    let campaign = Campaign {
        progress: Progress::new(settings.time),
        findings: Findings::default(),
        start: Instant::now(),
        programs: AtomicU64::new(0),
        corpus_size: AtomicUsize::new(0),
        stopped: AtomicBool::new(false),
        trouble: Mutex::new(None),
        target,
        store,
        settings,
    };
    let driven = campaign.engine().and_then(|engine| campaign.drive(&*engine));
    campaign.progress.finish();
    driven?;
    campaign.outcome()
}

impl Campaign {
    fn engine(&self) -> Result<Box<dyn Engine + '_>> {
        if self.target.is_built_in() {
            return Ok(Box::new(in_process::BuiltIn::new(self)?));
        }
        Ok(Box::new(external::Shared::new(self)?))
    }

    fn drive(&self, engine: &dyn Engine) -> Result<()> {
        thread::scope(|scope| {
            let spawn = |number| {
                let builder = thread::Builder::new().stack_size(WORKER_STACK_BYTES);
                builder.spawn_scoped(scope, move || self.work(engine, number)).context("cannot start a worker")
            };
            let watched = (0..self.settings.jobs).map(spawn).collect::<Result<Vec<_>>>().and_then(|workers| {
                self.watch(engine, || workers.iter().all(|worker| worker.is_finished()))?;
                workers.into_iter().try_for_each(|worker| worker.join().map_err(|_| anyhow!("a worker panicked"))?)
            });
            self.stopped.store(true, Relaxed);
            watched
        })?;
        self.save(engine)
    }

    fn watch(&self, engine: &dyn Engine, is_done: impl Fn() -> bool) -> Result<()> {
        let mut saved = Instant::now();
        while !is_done() {
            thread::sleep(TICK);
            self.progress.show(self);
            if saved.elapsed() >= SAVE_EVERY {
                self.save(engine)?;
                saved = Instant::now();
            }
        }
        Ok(())
    }

    fn save(&self, engine: &dyn Engine) -> Result<()> {
        self.findings.flush(&self.store).and_then(|()| engine.save()).context(StoreFailed)
    }

    fn work(&self, engine: &dyn Engine, number: usize) -> Result<()> {
        let mut rng = self.settings.rng(number);
        let mut worker = engine.worker(rng.fork());
        while !self.is_over() {
            let step = || worker.step().and_then(|()| self.reduce_findings());
            let step = catch_unwind(AssertUnwindSafe(step)).unwrap_or_else(|_| {
                worker = engine.worker(rng.fork());
                Err(anyhow!("a worker panicked, which is a bug in shakedown"))
            });
            match step {
                Err(error) if error.is::<StoreFailed>() => {
                    self.stopped.store(true, Relaxed);
                    return Err(error);
                }
                Err(error) if !error.is::<Interrupted>() => self.put_up_with(error),
                _ => {}
            }
        }
        Ok(())
    }

    /// Minimizing goes before more fuzzing, so that a campaign which is cut short leaves findings that can be used.
    fn reduce_findings(&self) -> Result<()> {
        while self.reduce_next()? && !self.is_over() {}
        Ok(())
    }

    /// The target may be missing for a while, as when it is being rebuilt.
    fn put_up_with(&self, error: Error) {
        let message = format!("{error:#}");
        if lock(&self.trouble).replace(error).is_none_or(|earlier| format!("{earlier:#}") != message) {
            self.progress.say(&format!("warning: {}; going on", one_line(&message, 300)));
        }
        thread::sleep(PAUSE_AFTER_TROUBLE);
    }

    fn outcome(&self) -> Result<Outcome> {
        let (programs, buckets) = (self.programs.load(Relaxed), self.findings.buckets(&self.store)?);
        if let Some(error) = lock(&self.trouble).take().filter(|_| programs == 0 && buckets.is_empty()) {
            return Err(error.context("no program reached a pass"));
        }
        let (new_buckets, unconfirmed) = (self.findings.counts().1, self.findings.unconfirmed());
        Ok(Outcome { programs, elapsed: self.start.elapsed(), buckets, new_buckets, unconfirmed })
    }

    fn remaining(&self) -> Duration {
        self.settings.time.map_or(Duration::MAX, |time| time.saturating_sub(self.start.elapsed()))
    }

    fn is_over(&self) -> bool {
        self.remaining().is_zero() || self.stopped.load(Relaxed) || interrupt::requested()
    }

    fn count_programs(&self, programs: u64) {
        self.programs.fetch_add(programs, Relaxed);
    }
}

/// A worker's panic must not stop the others, and at worst it leaves a count wrong.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
