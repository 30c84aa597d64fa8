//! `shakedown reduce`

mod destination;
mod progress;

mod summary;

use std::cell::RefCell;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use clap::ValueHint;
use regex::Regex;

use super::{JsonOption, StoreOptions, TargetOptions, duration, print_json, print_text};
use crate::interrupt;
use crate::issue::Report;
use crate::reduce::{self, Goal, Outcome, Progress, Reduction, Script, Settings};
use crate::replay::Source;
use crate::store::Recorded;
use crate::tool::Target;
use destination::Destination;
use progress::StatusLine;

use summary::Summary;

const EXAMPLES: &str = "\
Examples:
  shakedown reduce crash.mlir --target mlir-opt -- --canonicalize --cse
  shakedown reduce issue.md --target mlir-opt -o small.mlir
  shakedown reduce 3fa9 --target mlir-opt
  shakedown reduce big.mlir --target mlir-opt --match 'failed to legalize' -- --convert-to-llvm
  shakedown reduce big.mlir --target mlir-opt --test ./interesting.sh";

/// Make a failing program and its pipeline as small as they can be while they fail in the same way
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// A program, a report, a lit test, a crash reproducer or a cargo-fuzz artifact; `-` for standard input; or a
    /// bucket's id
    #[arg(value_hint = ValueHint::FilePath)]
    input: PathBuf,
    /// Where the best result so far is kept; `-` prints the last one [default: NAME.reduced.mlir]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// How many runs to make at once. The result does not depend on it [default: one a processor, at most 4]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Stop after this long, with the best result so far
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    time: Option<Duration>,
    /// Keep whatever makes the target print a match, in place of one failure
    #[arg(long = "match", value_name = "REGEX", conflicts_with = "test")]
    pattern: Option<Regex>,
    /// Keep whatever makes this script exit with status 0. It gets the flags and then the candidate's path
    #[arg(long, value_name = "SCRIPT", value_hint = ValueHint::ExecutablePath)]
    test: Option<PathBuf>,
    /// A status other than 0 means interesting, as for mlir-reduce
    #[arg(long, requires = "test")]
    invert_test: bool,
    /// Also drop passes, options and other flags from those that the script gets
    #[arg(long, requires = "test")]
    reduce_flags: bool,
    #[command(flatten)]
    target: TargetOptions,
    #[command(flatten)]
    store: StoreOptions,
    #[command(flatten)]
    format: JsonOption,
    /// The passes and other flags for the target [default: those that the input names]
    #[arg(last = true)]
    flags: Vec<String>,
}

/// More jobs than this mostly try candidates that an earlier one makes pointless.
const MOST_DEFAULT_JOBS: usize = 4;

pub(super) fn run(args: Args) -> Result<ExitCode> {
    interrupt::catch()?;
    let started = Instant::now();
    let script = args
        .test
        .as_ref()
        .map(|path| Script::new(path, &args.input, args.invert_test, args.reduce_flags))
        .transpose()?;
    let source = args.source()?;
    source.notes.iter().for_each(|note| progress::say(&format!("note: {note}")));
    let destination = Destination::new(&args, &source)?;
    let goal = match (&script, &args.pattern) {
        (Some(script), _) => Goal::Script(script),
        (_, Some(pattern)) => Goal::Output(pattern),
        _ => Goal::Failure(source.expected.as_ref()),
    };
    let reduction = reduce_showing_progress(&args, &source, &destination, goal)?;
    destination.finish(&reduction.case)?;
    let counted = source.target.counting();
    let side_findings = args.record(&source, &counted, &reduction)?;
    let summary = Summary::new(&source, &reduction, &destination, &side_findings, counted.runs(), started.elapsed());
    if args.format.json {
        print_json(&summary)?;
    } else if destination.path().is_some() {
        print_text(&summary.to_string())?;
    } else {
        progress::say(&summary.to_string());
    }
    Ok(if interrupt::requested() { ExitCode::from(interrupt::EXIT_STATUS) } else { ExitCode::SUCCESS })
}

fn reduce_showing_progress(
    args: &Args,
    source: &Source,
    destination: &Destination,
    goal: Goal<'_>,
) -> Result<Reduction> {
    let line = RefCell::new(StatusLine::new());
    let report = |progress: &Progress<'_>| {
        line.borrow_mut().show(progress);
        destination.keep(progress.best)
    };
    let processors = || Some(std::thread::available_parallelism().ok()?.get().min(MOST_DEFAULT_JOBS));
    let settings = Settings {
        goal,
        jobs: args.jobs.map(NonZeroUsize::get).or_else(processors).unwrap_or(1),
        deadline: args.time.and_then(|time| Instant::now().checked_add(time)),
        progress: Some(&report),
        ..Settings::default()
    };
    match reduce::reduce(&source.target, &source.case, &settings)? {
        Outcome::Reduced(reduction) => Ok(*reduction),
        Outcome::NotFailing(instead) if args.test.is_some() => {
            bail!("{} is not interesting: {instead}", args.input.display())
        }
        Outcome::NotFailing(instead) => {
            source.target.ensure_known_flags(&source.case.args)?;
            bail!("{} does not fail: {instead}{}", args.input.display(), advice(args, source))
        }
    }
}

fn advice(args: &Args, source: &Source) -> String {
    let hints = [
        (source.case.args.is_empty(), "\nNo pass was run. Give the flags after `--`."),
        (source.target.is_built_in(), "\nThat was the built-in pipeline. Name your own tool with --target."),
        (args.pattern.is_none(), "\nTo keep an error message or some output instead of a failure, use --match REGEX."),
    ];
    hints.into_iter().filter_map(|(applies, hint)| applies.then_some(hint)).collect()
}

impl Args {
    fn source(&self) -> Result<Source> {
        let flags = (!self.flags.is_empty() || self.test.is_some()).then_some(&self.flags[..]);
        let holds_failure = self.test.is_none() && self.pattern.is_none();
        let Some(bucket) = self.store.bucket_named(&self.input)? else {
            return Source::of_file(&self.input, self.target.open()?, flags, holds_failure);
        };
        Source::of_report(Report::of_bucket(&bucket)?, &self.target.open_for(&bucket)?, flags, holds_failure)
    }

    /// Gives a bucket its smaller example, and stores the other bugs that candidates ran into.
    fn record(&self, source: &Source, target: &Target, reduction: &Reduction) -> Result<Vec<Recorded>> {
        if let Some(finding) = reduction.finding(target).filter(|_| source.bucket.is_some()) {
            self.store.open()?.record(&finding)?;
        }
        let findings = reduction.confirm_side_findings(target)?;
        let record = |finding| self.store.open_or_create()?.record(finding);
        // The result is on disk, so a folder that cannot hold a store must not turn it into a failure.
        let lost =
            |error: &anyhow::Error| progress::say(&format!("warning: another crash was met but not kept: {error:#}"));
        Ok(findings.iter().filter_map(|finding| record(finding).inspect_err(lost).ok()).collect())
    }
}
