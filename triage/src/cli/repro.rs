//! `shakedown repro`

mod shown;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use clap::ValueHint;

use super::options::SeveralTargets;
use super::{FOUND, JsonOption, StoreOptions, print_json, print_text};
use crate::issue::Report;
use crate::replay::repro::{self, Replay};
use crate::store::{Bucket, Finding, Marks, Store};
use crate::text;
use crate::tool::Target;
use crate::verdict::{Reruns, Trial};

const EXAMPLES: &str = "\
Examples:
  shakedown repro issue.md --target build/bin/mlir-opt
  gh issue view 1234 --json title,body,comments,url | shakedown repro - --target mlir-opt
  shakedown repro mail.html --target mlir-opt-19 --target mlir-opt-22
  shakedown repro issue.md --input attachment.mlir --target mlir-opt --reduce
  shakedown repro miscompilation.md --target mlir-opt --execute

No command in a report is run, and nothing is fetched: only its passes and harmless options reach the target.
Its program is run only with --execute.";

/// Find out what a bug report says, whether it still crashes, and whether it is already known
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// An issue, a mail, a log, a lit test, a crash reproducer or a cargo-fuzz artifact; `-` for standard input; or a
    /// bucket's id
    #[arg(default_value = "-", value_hint = ValueHint::FilePath)]
    report: PathBuf,
    #[command(flatten)]
    targets: SeveralTargets,
    /// The program, where the report only links to it
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// Run it exactly so often [default: 3 times, and up to 90 while it does not crash]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    runs: Option<u16>,
    /// Show which frames of the reported trace were skipped, and why
    #[arg(long)]
    explain: bool,
    /// Add what fails to the store
    #[arg(long)]
    add: bool,
    /// Add what fails to the store, and minimize it
    #[arg(long)]
    reduce: bool,
    /// Exit with status 1 if it fails on any target, or else with 2 if it could not be tried on one
    #[arg(long)]
    fail_on_finding: bool,
    #[command(flatten)]
    store: StoreOptions,

    #[command(flatten)]
    output: JsonOption,
    /// Flags to use in place of the report's. These are yours, so they are passed on unchecked
    #[arg(last = true)]
    flags: Vec<String>,
}

/// What one target made of the report.
struct Answer {
    target: Target,
    replay: Replay,
    /// The store's bucket for the failure that was seen, and whether this run made it.
    bucket: Option<(Bucket, bool)>,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let targets = args.targets.open()?;
    let report = args.report(&targets)?;
    let mut store = args.store.store.exists().then(|| args.store.open()).transpose()?;
    let known = store.as_ref().map(Store::buckets).transpose()?;
    let reruns = args.runs.map_or_else(Reruns::to_reproduce, |runs| Reruns::Exactly(runs.into()));
    let mut answers = Vec::new();
    for target in targets {
        let Some(replay) = repro::replay(&report, &target, reruns)? else { break };
        let mut answer = Answer { target, replay, bucket: None };
        if (args.add || args.reduce) && answer.replay.best.failure.is_some() {
            answer.bucket = answer.replay.add_to(store.insert(args.store.open_or_create()?), &report, args.reduce)?;
        } else if let Some((store, failure)) = store.as_ref().zip(answer.replay.best.failure.as_ref()) {
            let Trial { target, case, .. } = &answer.replay.best;
            let finding = Finding::new(target, case.clone(), failure.clone(), Marks::default());
            answer.bucket = store.bucket_of(&finding)?.map(|bucket| (bucket, false));
        }
        answers.push(answer);
    }
    let shown = shown::Shown::new(&report, &answers, known.as_deref(), args.explain);
    if args.output.json { print_json(&shown) } else { print_text(&shown.to_string()) }?;
    if !args.fail_on_finding {
        return Ok(ExitCode::SUCCESS);
    }
    if answers.iter().any(|answer| answer.replay.best.outcome.is_failure()) {
        return Ok(FOUND);
    }
    ensure!(!answers.is_empty(), "nothing was tried, since the report holds no program");
    if let Some(Answer { target, replay, .. }) = answers.iter().find(|it| !it.replay.best.outcome.is_conclusive()) {
        bail!("it could not be tried on {}: {}", target.name(), replay.best.detail);
    }
    Ok(ExitCode::SUCCESS)
}

impl Args {
    fn report(&self, targets: &[Target]) -> Result<Report> {
        let mut report = self.store.report(&self.report)?;
        if let Some((path, target)) = self.input.as_ref().zip(targets.first()) {
            report.use_input(&target.read_program(path)?);
        }
        report.use_flags(&self.flags);
        ensure!(
            report.input().is_some() || report.signature.is_some() || !report.commands.is_empty(),
            "found no program, no command and no failure in {}\nSave the whole report, with its code blocks. A \
             program that is not recognized can be named with --input.",
            text::one_line(&self.report.to_string_lossy(), 200),
        );
        Ok(report)
    }
}
