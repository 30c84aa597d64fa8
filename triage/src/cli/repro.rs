//! `shakedown repro`

mod shown;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::ValueHint;

use super::{FOUND, FaultOptions, JsonOption, LimitOptions, StoreOptions, print_json, print_text};
use crate::reduce::{self, Goal, Settings};
use crate::report::{self, Command, Outcome, Replay, Report, Source};
use crate::store::{Bucket, Finding, Marks, Standing, Store};
use crate::target::Target;
use crate::text;

const EXAMPLES: &str = "\
Examples:
  shakedown repro issue.md --target build/bin/mlir-opt
  gh issue view 1234 --json title,body,comments,url | shakedown repro - --target mlir-opt
  shakedown repro mail.html --target mlir-opt-19 --target mlir-opt-22
  shakedown repro issue.md --input attachment.mlir --target mlir-opt --reduce

No command in a report is run, and nothing is fetched: only its passes and harmless options reach the target.";

/// Find out what a bug report says, whether it still crashes, and whether it is already known
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// An issue, a mail, a log, a lit test, a crash reproducer or a cargo-fuzz artifact; `-` for standard input; or a
    /// bucket's id
    #[arg(default_value = "-", value_hint = ValueHint::FilePath)]
    report: PathBuf,
    /// The mlir-opt-like tool to try; repeat it to compare versions [default: the built-in pipeline]
    #[arg(long, value_name = "EXE", value_hint = ValueHint::CommandName, conflicts_with = "faults")]
    target: Vec<PathBuf>,
    /// The program, where the report only links to it
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// How often to run it, to tell a flaky crash from a sure one
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
    /// Show which frames of the reported trace were skipped, and why
    #[arg(long)]
    explain: bool,
    /// Add what fails to the store
    #[arg(long)]
    add: bool,
    /// Add what fails to the store, and minimize it
    #[arg(long)]
    reduce: bool,
    /// Exit with status 1 if it fails on any target
    #[arg(long)]
    fail_on_finding: bool,
    #[command(flatten)]
    store: StoreOptions,
    #[command(flatten)]
    faults: FaultOptions,
    #[command(flatten)]
    limits: LimitOptions,
    #[command(flatten)]
    output: JsonOption,
    /// Flags to use in place of the report's. These are yours, so they are passed on unchecked
    #[arg(last = true)]
    flags: Vec<String>,
}

/// What one target made of the report.
struct Trial {
    target: Target,
    replay: Replay,
    /// The store's bucket for the failure that was seen, and whether this run made it.
    bucket: Option<(Bucket, bool)>,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let targets = args.targets()?;
    let report = args.report(&targets)?;
    let mut store = args.store.store.exists().then(|| args.store.open()).transpose()?;
    let known = store.as_ref().map(Store::buckets).transpose()?;
    let mut trials = Vec::new();
    for target in targets {
        let Some(replay) = report::replay(&report, &target, args.runs.into())? else { break };
        let mut trial = Trial { target, replay, bucket: None };
        if (args.add || args.reduce) && trial.replay.best.failure.is_some() {
            trial.add(store.insert(args.store.open_or_create()?), &report, args.reduce)?;
        } else if let Some((store, failure)) = store.as_ref().zip(trial.replay.best.failure.as_ref()) {
            trial.bucket = store.bucket(&failure.signature.id())?.map(|bucket| (bucket, false));
        }
        trials.push(trial);
    }
    let shown = shown::Shown::new(&report, &trials, known.as_deref(), args.explain);
    if args.output.json { print_json(&shown) } else { print_text(&shown.to_string()) }?;
    let failed = trials.iter().any(|trial| trial.replay.best.failure.is_some());
    Ok(if failed && args.fail_on_finding { FOUND } else { ExitCode::SUCCESS })
}

impl Args {
    fn targets(&self) -> Result<Vec<Target>> {
        if self.target.is_empty() {
            return Ok(vec![self.limits.built_in(&self.faults)?]);
        }
        self.target.iter().map(|executable| Target::external(executable, self.limits.limits())).collect()
    }

    fn report(&self, targets: &[Target]) -> Result<Report> {
        let mut report = match self.bucket_id() {
            Some(id) => {
                let bucket = self.store.open().and_then(|store| store.find(id));
                Report::of_bucket(&bucket.with_context(|| format!("{id} is neither a file nor a bucket"))?)?
            }
            None => Report::read(&self.report)?,
        };
        if let Some((path, target)) = self.input.as_ref().zip(targets.first()) {
            report.use_input(&target.read_program(path)?);
        }
        if !self.flags.is_empty() {
            report.commands = vec![Command { args: self.flags.clone(), source: Source::User }];
        }
        ensure!(
            report.input().is_some() || report.signature.is_some() || !report.commands.is_empty(),
            "found no program, no command and no failure in {}\nSave the whole report, with its code blocks. A \
             program that is not recognized can be named with --input.",
            text::one_line(&self.report.to_string_lossy(), 200),
        );
        Ok(report)
    }

    fn bucket_id(&self) -> Option<&str> {
        let is_id = |name: &&str| name.len() <= 12 && name.bytes().all(|digit| digit.is_ascii_hexdigit());
        self.report.to_str().filter(is_id).filter(|name| !Path::new(name).exists())
    }
}

impl Trial {
    fn add(&mut self, store: &Store, report: &Report, minimize: bool) -> Result<()> {
        let best = &self.replay.best;
        let Some(failure) = &best.failure else { return Ok(()) };
        let finding = Finding {
            signature: failure.signature.clone(),
            case: best.case.clone(),
            log: failure.log.clone(),
            count: 1,
            marks: Marks { flaky: best.outcome == Outcome::Flaky, ..Marks::default() },
            target: self.target.identity().clone(),
        };
        let recorded = store.record(&finding)?;
        let mut bucket = recorded.bucket;
        if best.outcome == Outcome::SameCrash && report.url.is_some() && bucket.decision.is_none() {
            bucket = store.update(&bucket.id, |bucket| bucket.decide(Standing::Known, report.url.as_deref(), None))?;
        }
        if minimize {
            let jobs = std::thread::available_parallelism().map_or(1, usize::from);
            let settings = Settings { goal: Goal::Failure(Some(&failure.signature)), jobs, ..Settings::default() };
            match reduce::reduce(&self.target, &best.case, &settings)? {
                reduce::Outcome::Reduced(reduction) => {
                    if let Some(smaller) = reduction.finding(&self.target) {
                        bucket = store.record(&smaller)?.bucket;
                    }
                    let (before, after) = (best.case.input.len(), reduction.case.input.len());
                    self.replay
                        .notes
                        .push(format!("Minimized from {before} to {after} bytes: {}", bucket.command_line()));
                }
                reduce::Outcome::NotFailing(why) => self.replay.notes.push(format!("Not minimized: {why}")),
            }
        }
        self.bucket = Some((bucket, recorded.is_new));
        Ok(())
    }
}
