//! `shakedown bucket`

mod groups;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use anyhow::{Context, Result, ensure};
use clap::ValueHint;
use walkdir::WalkDir;

use super::{JsonOption, TargetOptions, print_json, print_text};
use crate::report::{self, Report};
use crate::signature::Signature;
use crate::target::{Case, Target};
use crate::text::{self, Input};
pub(super) use groups::Identity;

const EXAMPLES: &str = "\
Examples:
  shakedown bucket ci-logs/ issue.md fuzz/artifacts/
  shakedown bucket crash.log --explain
  shakedown bucket crashes/*.mlir --target mlir-opt -- --canonicalize";

/// Sort logs, reports, cargo-fuzz artifacts and crashing inputs into one bucket for each bug
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// Files, or folders to search; `-` is standard input
    #[arg(required = true, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    paths: Vec<PathBuf>,
    /// Show which frames were skipped, and why
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    target: TargetOptions,
    #[command(flatten)]
    output: JsonOption,
    /// The flags to run programs with [default: those in each program's own comments]
    #[arg(last = true)]
    flags: Vec<String>,
}

/// What one file showed.
enum Seen {
    /// The log is kept only for `--explain`.
    Failure(Box<Signature>, Option<String>),
    NoFailure,
    Unreadable(String),
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let target = args.target.open()?;
    if !args.flags.is_empty() {
        target.ensure_known_flags(&args.flags)?;
    }
    let files = files(&args.paths)?;
    let seen = in_parallel(&files, |path| {
        examine(path, &args, &target).unwrap_or_else(|error| Seen::Unreadable(format!("{error:#}")))
    });
    let groups = groups::group(files.iter().map(|path| path.to_string_lossy().into_owned()).zip(seen));
    if args.output.json { print_json(&groups) } else { print_text(&groups::text(&groups)) }?;
    Ok(ExitCode::SUCCESS)
}

fn files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = indexmap::IndexSet::new();
    for path in paths {
        if !path.is_dir() {
            ensure!(path == Path::new("-") || path.exists(), "there is no file or folder {}", path.display());
            files.insert(path.clone());
            continue;
        }
        let entries =
            WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(|entry| entry.file_name() != ".git");
        for entry in entries {
            let path = entry.with_context(|| format!("cannot search {}", path.display()))?.into_path();
            // A broken link is listed as unreadable. Pipes and devices would block.
            files.extend((path.is_file() || !path.exists()).then_some(path));
        }
    }
    Ok(files.into_iter().collect())
}

fn in_parallel(files: &[PathBuf], examine: impl Fn(&Path) -> Seen + Sync) -> impl Iterator<Item = Seen> {
    let results: Vec<OnceLock<Seen>> = files.iter().map(|_| OnceLock::new()).collect();
    let next = AtomicUsize::new(0);
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from).min(files.len()) {
            scope.spawn(|| {
                let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
                for (path, result) in indices.map_while(|index| files.get(index).zip(results.get(index))) {
                    result.get_or_init(|| examine(path));
                }
            });
        }
    });
    results.into_iter().filter_map(OnceLock::into_inner)
}

fn examine(path: &Path, args: &Args, target: &Target) -> Result<Seen> {
    let seen = |signature, log| Seen::Failure(Box::new(signature), args.explain.then_some(log));
    let report = match text::read_input(path)? {
        Input::Bytecode(_) => Report { inputs: vec![target.read_program(path)?], ..Report::default() },
        Input::Text(text) => {
            let log = report::log_of(&text);
            if let Some(signature) = Signature::from_log(&log, None) {
                return Ok(seen(signature, log));
            }
            let is_input = report::is_program(&text) || path.extension().is_some_and(|extension| extension == "mlir");
            let mut report = Report::parse(&text);
            if is_input {
                report.use_input(&text);
            } else if target.is_built_in() && target.faults().is_none() {
                return Ok(Seen::NoFailure);
            }
            report
        }
    };
    let failure = match report.input() {
        Some(input) if !args.flags.is_empty() => target
            .judge(&Case { input: input.to_owned(), args: args.flags.clone() }, &report::run_options(target, None))?
            .failure(),
        _ => report::replay(&report, target, 1)?.and_then(|replay| replay.best.failure),
    };
    Ok(failure.map_or(Seen::NoFailure, |failure| seen(failure.signature, failure.log)))
}
