//! What every worker of a campaign shares, and the one way from an observed failure to its bucket.

use std::sync::RwLock;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::Result;
use fastrand::Rng;

use super::backlog::{Backlog, Priority};
use super::coverage::CoverageObserver;
use super::findings::Findings;
use super::health::Health;
use super::known::{FailureKey, KnownFailures, ObservedFailure, Recognition};
use super::progress::{Progress, Status, Topic};
use super::regressions::Regressions;
use super::scope::Scope;
use super::settings::Settings;
use super::tally::Tally;
use super::technique::Technique;
use super::tuning::TUNING;
use super::yields::Yields;
use crate::exec::{RunOptions, Start};
use crate::interrupt;
use crate::project::Domains;
use crate::replay::baseline::Baseline;
use crate::signature::{Kind, Signature};
use crate::store::{Age, Bucket, Finding, Marks, Recorded, Store, Workspace};
use crate::text::one_line;
use crate::tool::flags::{ALLOW_UNREGISTERED, has_flag, pass_names};
use crate::tool::{Case, Target};
use crate::verdict::{Failure, Judge, Oracle, Oracles, Rate, Reruns, Verdict, oracle_for};

/// One way to look for failures, and the state that its workers share.
pub(super) trait Engine: Sync {
    /// Called on the worker's own thread, and again if the worker panics.
    fn worker(&self, rng: Rng) -> Box<dyn Worker + '_>;

    /// Writes to the store what a later campaign resumes from. Called every minute and at the end.
    fn save(&self) -> Result<()>;
}

pub(super) trait Worker {
    /// A second of work or less. An error is logged, and ends the campaign only if the store or the target is at fault.
    fn step(&mut self) -> Result<()>;
}

/// The context of an error after which findings would be lost.
#[derive(Debug, thiserror::Error)]
#[error("the campaign stopped, since it cannot write to the store")]
pub(super) struct StoreFailed;

/// A case that seemed to fail among other programs, or in a worker's own process.
pub(super) struct Unconfirmed {
    /// Without `--allow-unregistered-dialect`, which is added if the program needs it.
    pub(super) case: Case,
    pub(super) kind: Kind,
    /// What the worker saw.
    pub(super) seen: Option<Signature>,
    pub(super) invalid_input: bool,
}

pub(super) struct Campaign {
    pub(super) target: Target,
    pub(super) store: Store,
    pub(super) settings: Settings,
    pub(super) scope: Scope,
    pub(super) domains: RwLock<Domains>,
    pub(super) health: Health,
    pub(super) known: KnownFailures,
    pub(super) findings: Findings,
    pub(super) regressions: Option<Regressions>,
    pub(super) backlog: Backlog,
    pub(super) tally: Tally,
    pub(super) yields: Yields,
    pub(super) coverage: Option<CoverageObserver>,
    pub(super) progress: Progress,
    pub(super) start: Instant,
    /// Programs that parsed, verified and reached a pass.
    pub(super) programs: AtomicU64,
    /// Programs that the target has read in packed runs.
    work: AtomicU64,
    pub(super) corpus_size: AtomicUsize,
    pub(super) stopped: AtomicBool,
}

impl Campaign {
    pub(super) fn new(
        target: Target,
        store: Store,
        settings: Settings,
        scope: Scope,
        baseline: Option<Baseline>,
    ) -> Result<Self> {
        let is_observed = !target.is_built_in() && settings.uses(Technique::Coverage);
        let health = Health::of(&target)?;
        Ok(Self {
            coverage: if is_observed {
                CoverageObserver::start(&target, scope.is_aimed && target.is_opt())?
            } else {
                None
            },
            domains: RwLock::default(),
            known: KnownFailures::default(),
            findings: Findings::default(),
            regressions: baseline.map(|baseline| Regressions::new(baseline, &health)).transpose()?,
            health,
            backlog: Backlog::default(),
            tally: Tally::new(scope.passes.len()),
            yields: Yields::default(),
            work: AtomicU64::new(0),
            progress: Progress::new(settings.time),
            start: Instant::now(),
            programs: AtomicU64::new(0),
            corpus_size: AtomicUsize::new(0),
            stopped: AtomicBool::new(false),
            target,
            store,
            settings,
            scope,
        })
    }

    /// Under `--max-runs` nothing is steered by the clock, so that the same seed gives the same campaign.
    pub(super) fn is_repeatable(&self) -> bool {
        self.settings.max_runs.is_some()
    }

    /// The time that steers the campaign. In a repeatable one it is worked out from what was run.
    pub(super) fn now(&self) -> Duration {
        let work = self.target.runs() as f64 * TUNING.seconds_a_run
            + self.work.load(Relaxed) as f64 * TUNING.seconds_a_program;
        if self.is_repeatable() { Duration::from_secs_f64(work) } else { self.start.elapsed() }
    }

    /// Never zero, so that work which runs nothing still uses up its turn.
    pub(super) fn seconds_since(&self, start: Duration) -> f64 {
        self.now().saturating_sub(start).as_secs_f64().max(TUNING.seconds_a_program)
    }

    pub(super) fn count_work(&self, programs: usize) {
        self.work.fetch_add(programs as u64, Relaxed);
    }

    pub(super) fn remaining(&self) -> Duration {
        self.settings.time.map_or(Duration::MAX, |time| time.saturating_sub(self.start.elapsed()))
    }

    pub(super) fn is_cut_short(&self) -> bool {
        self.stopped.load(Relaxed) || interrupt::requested()
    }

    pub(super) fn is_over(&self) -> bool {
        self.settings.max_runs.is_some_and(|most| self.programs.load(Relaxed) >= most)
            || self.remaining().is_zero()
            || self.is_cut_short()
    }

    /// This share of the time that the workers have had.
    pub(super) fn share_of_time(&self, share: f64) -> Duration {
        self.now().mul_f64(share * self.settings.jobs as f64)
    }

    pub(super) fn count_programs(&self, programs: u64) {
        self.programs.fetch_add(programs, Relaxed);
        self.count_work(programs as usize);
    }

    pub(super) fn workspace(&self) -> Workspace {
        self.store.workspace_of(&self.target)
    }

    pub(super) fn status(&self) -> Status {
        let (buckets, new_buckets) = self.findings.counts();
        Status {
            elapsed: self.start.elapsed(),
            programs: self.programs.load(Relaxed),
            corpus: self.corpus_size.load(Relaxed),
            blocks: self.coverage.as_ref().map(CoverageObserver::blocks),
            buckets,
            new_buckets,
        }
    }

    /// Says whether to try a failure alone now. One that has a bucket is only counted, unless the baseline is to get
    /// another input of it.
    pub(super) fn is_worth_confirming(&self, key: FailureKey, kind: Kind, hits: u64) -> bool {
        match self.known.see(key, !kind.is_crash() && !self.target.is_built_in()) {
            Recognition::Confirmed(id) => {
                let is_due = self.regressions.as_ref().is_some_and(|it| it.is_due(key, hits, self.share_of_time(1.0)));
                self.findings.hit(&id, hits - u64::from(is_due && hits > 0));
                is_due
            }
            Recognition::WorthConfirming => self.settings.watches(oracle_for(kind)),
            Recognition::Unconfirmed => false,
        }
    }

    /// Runs the case alone. If it fails, stores it and files later failures with this key under its bucket.
    pub(super) fn confirm(&self, key: FailureKey, unconfirmed: Unconfirmed) -> Result<Option<Bucket>> {
        let start = Instant::now();
        if !self.is_valid(&unconfirmed.case.input)? {
            return Ok(None);
        }
        let bucket = match self.old_bucket_for(key, &unconfirmed)? {
            None => self.run_alone(unconfirmed)?.map(|finding| self.record(&finding)).transpose()?,
            old => old,
        };
        if let Some(bucket) = &bucket {
            self.known.file_under(key, bucket.id.clone());
        }
        self.regressions.iter().for_each(|regressions| regressions.watch(key, bucket.as_ref(), start.elapsed()));
        Ok(bucket)
    }

    fn run_alone(&self, unconfirmed: Unconfirmed) -> Result<Option<Finding>> {
        let Unconfirmed { case, kind, seen, invalid_input } = unconfirmed;
        let mut case = self.scope.fixed.apply(case);
        let stall = kind.is_crash().then(|| TUNING.least_patience.max(self.target.limits().time / 10));
        let options = RunOptions { stall, as_pasted: true, ..RunOptions::default() };
        // A crash that has a bucket stays in it.
        let is_stored = seen.as_ref().is_some_and(|seen| self.store.bucket(&seen.id()).is_ok_and(|it| it.is_some()));
        let explainers = if is_stored { Oracles::empty() } else { self.settings.oracles };
        let judge = Judge::expecting(&self.target, kind).explaining(explainers).with_options(options);
        let is_cut_short = |failure: &Failure| kind.is_crash() && failure.signature.kind() == Kind::Hang;
        let mut marks = Marks { invalid_input, ..Marks::default() };
        let mut verdict = judge.judge(&case)?;
        if matches!(&verdict, Verdict::Refused { log } if log.contains("unregistered"))
            && !has_flag(&case.args, ALLOW_UNREGISTERED)
        {
            marks.unregistered_ops = true;
            case.args.insert(0, ALLOW_UNREGISTERED.to_owned());
            verdict = judge.judge(&case)?;
        }
        let is_watched = |failure: &Failure| self.settings.watches(oracle_for(failure.signature.kind()));
        let Some(failure) = verdict.failure().filter(|failure| is_watched(failure) && !is_cut_short(failure)) else {
            return Ok(None);
        };
        marks.flaky = judge.is_flaky(&case, &failure.signature, seen.as_ref() != Some(&failure.signature))?;
        Ok(Some(Finding::new(&self.target, case, failure, marks)))
    }

    /// Stores a crash that was seen, and that its program did not show alone at the first try. It is marked as flaky.
    pub(super) fn keep_unconfirmed(&self, crash: &ObservedFailure, case: Case, invalid_input: bool) -> Result<()> {
        if !self.is_valid(&case.input)? {
            return Ok(());
        }
        let case = self.scope.fixed.apply(case);
        // A damaged heap crashes anywhere afterwards, so one such crash stands for all in its pass.
        let key = match crash.kind.is_memory_fault() {
            true => FailureKey::of(("unconfirmed", pass_names(&case.args).last())),
            false => FailureKey::of(("unconfirmed", crash.site)),
        };
        self.findings.count_unconfirmed();
        let (Some(signature), Recognition::WorthConfirming) = (crash.signature.clone(), self.known.see(key, false))
        else {
            return Ok(());
        };
        let mut failure = Failure::new(signature, crash.log.clone());
        let options = RunOptions { stall: Some(TUNING.least_patience), start: Start::Fork, ..RunOptions::default() };
        let again = Reruns::UntilFailure(2 * Rate::LEAST.runs).run(|_| {
            let run = self.target.run(&case.input, &case.args, &options)?;
            Ok(run.crash().map(|signature| failure = Failure::new(signature, run.stderr)).is_some())
        })?;
        let unregistered_ops = has_flag(&case.args, ALLOW_UNREGISTERED);
        let marks = Marks { invalid_input, unregistered_ops, ..Marks::default() };
        let marks = marks.with_rate(Rate { failures: again.failures + 1, runs: again.runs + 2 });
        self.known.file_under(key, self.record(&Finding::new(&self.target, case, failure, marks))?.id);
        Ok(())
    }

    /// Stores and announces a confirmed failure, and has it minimized.
    pub(super) fn record(&self, finding: &Finding) -> Result<Bucket> {
        self.health.ensure_same(&self.target)?;
        let finding = &Finding { reach: self.reach(&finding.case)?, ..finding.clone() };
        let (Recorded { bucket, is_new }, has_new_age) = self.store_compared(finding)?;
        let (age, is_on_aim) = (self.age(&bucket), self.is_on_aim(finding));
        let is_first_of_filed = bucket.url().is_some() && !self.findings.has_met(&bucket.id);
        if is_new || is_first_of_filed || has_new_age && matches!(age, Some(Age::Regression | Age::NewCode)) {
            self.announce(&bucket, is_new, is_on_aim);
        }
        let is_news = self.findings.meet(&bucket.id, is_new, is_on_aim) || has_new_age && age == Some(Age::Regression);
        // The reducer could not tell a smaller input from one that it has no luck with.
        let is_too_rare =
            finding.marks.rate.is_some_and(|rate| rate.runs_to_rule_out() > Rate::LEAST.runs_to_rule_out());
        let is_gain = is_news
            && is_on_aim
            && !finding.marks.invalid_input
            && !finding.marks.upstream
            && !finding.is_unusual()
            && age != Some(Age::Old);
        self.yields.of_oracle(oracle_for(finding.signature.kind()), |it| it.sites += u64::from(is_gain));
        let is_more_realistic = finding.reach.is_some() && bucket.best().is_of(&finding.case);
        if (is_news || is_more_realistic) && self.settings.reduce && !is_too_rare && self.needs_minimizing(&bucket) {
            // Each try at a stall of an external tool takes as long as hundreds at a crash.
            let is_slow = finding.signature.kind().is_costly() && !self.target.is_built_in();
            let is_urgent = match &self.regressions {
                Some(regressions) => age != Some(Age::NotTried) || regressions.baseline.difference().is_none(),
                None => is_on_aim,
            };
            // Only a minimized case shows whose bug it is, where no pass of the project's is at work.
            let is_aside = finding.is_unusual() && self.scope.project.has_pass_of(&finding.case);
            let can_wait = !is_urgent
                || (finding.marks.invalid_input || finding.marks.upstream || is_aside) && age != Some(Age::Regression)
                || is_slow && self.settings.watches(Oracle::Crash);
            self.backlog.push(&bucket.id, if can_wait { Priority::Aside } else { Priority::First });
        }
        Ok(bucket)
    }

    pub(super) fn announce(&self, bucket: &Bucket, is_new: bool, is_on_aim: bool) {
        let note = match self.age(bucket) {
            Some(Age::Regression) => Some("regression"),
            Some(Age::Old) => Some("the baseline fails too"),
            Some(Age::NewCode) => Some("in new code"),
            Some(Age::NotTried) => Some("not tried on the baseline"),
            None if bucket.best().marks.upstream => Some("MLIR's own"),
            None => (!is_on_aim).then_some("outside the named passes"),
        };
        let notes: String =
            note.map(str::to_owned).into_iter().chain(bucket.filed_as()).map(|it| format!(" [{it}]")).collect();
        let (new, title) = (if is_new { "new " } else { "" }, one_line(&bucket.signature.title(), 140));
        let topic = match self.age(bucket) {
            Some(Age::Regression | Age::NewCode) => Topic::Regression,
            Some(Age::Old) => Topic::Aside,
            _ if !is_on_aim || bucket.best().marks.upstream => Topic::Aside,
            _ => Topic::Finding,
        };
        self.progress.mention(topic, &format!("{new}bucket {}  {title}{notes}", bucket.id));
    }

    /// Whether a stored bucket was found on some build of the target.
    pub(super) fn is_of_this_tool(&self, bucket: &Bucket) -> bool {
        bucket.examples().iter().any(|example| example.target.common_name() == self.target.identity().common_name())
    }

    fn is_on_aim(&self, finding: &Finding) -> bool {
        let is_named = |name: &String| self.scope.passes.iter().any(|pass| pass.name == *name);
        let is_reading_changed = self.scope.changed.as_ref().is_some_and(|changed| changed.aim.needs_no_pass);
        !self.scope.is_aimed
            || is_reading_changed
            || !finding.marks.invalid_input && pass_names(&finding.case.args).iter().any(is_named)
    }
}
