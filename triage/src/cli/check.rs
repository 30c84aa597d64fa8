//! `shakedown check`

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, bail, ensure};
use indicatif::ProgressBar;
use walkdir::WalkDir;

use super::{FOUND, JsonOption, StoreOptions, TargetOptions, print_json, print_text};
use crate::replay::{self, Outcome, Replay};
use crate::store::Store;
use crate::target::Target;
use crate::text::one_line;

const EXAMPLES: &str = "\
Outcomes:
  fails      it fails as before
  fixed      no example fails any more
  changed    it fails in another way, which becomes a bucket of its own
  came-back  it was fixed, and fails again
  passes     a test file that does not fail
  skipped    it cannot run here, as when the target lacks its pass

Examples:
  shakedown check --target build/bin/mlir-opt --fail-on-finding
  shakedown check --target mlir-opt-19 --dry-run
  shakedown check corpus";

/// Replay a store or test files against a target, to see what still fails
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// Stores, .mlir files with RUN lines, or folders of them [default: the store]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    target: TargetOptions,
    #[command(flatten)]
    store: StoreOptions,
    /// How many runs at a time [default: one a core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Leave the store as it is
    #[arg(long)]
    dry_run: bool,
    /// Exit with 1 if something fails that is not marked known or ignored
    #[arg(long)]
    fail_on_finding: bool,
    #[command(flatten)]
    output: JsonOption,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let target = args.target.open()?;
    let mut replays = Vec::new();
    if args.paths.is_empty() {
        replays = check_store(&args.store.open()?, &target, &args)?;
    }
    for path in &args.paths {
        replays.extend(if Store::is_at(path) {
            check_store(&Store::open(path)?, &target, &args)?
        } else {
            in_parallel(&test_files(path)?, args.jobs, |file| replay::file(file, &target))?
        });
    }
    replays.sort_by(|a, b| (a.outcome, &a.id).cmp(&(b.outcome, &b.id)));
    if let Some(first) = replays.first().filter(|_| replays.iter().all(|replay| replay.outcome == Outcome::Skipped)) {
        let why = first.detail.as_ref().unwrap_or(&first.title);
        bail!(
            "nothing could be replayed on {}; for {}, {why}\nName the right tool with --target.",
            target.name(),
            first.id
        );
    }
    if args.output.json {
        print_json(&replays)?;
    } else {
        print_text(&table(&replays, &target))?;
    }
    Ok(if args.fail_on_finding && replays.iter().any(|replay| replay.needs_attention) {
        FOUND
    } else {
        ExitCode::SUCCESS
    })
}

fn check_store(store: &Store, target: &Target, args: &Args) -> Result<Vec<Replay>> {
    in_parallel(&store.buckets()?, args.jobs, |bucket| replay::bucket(bucket, target, store, !args.dry_run))
}

fn test_files(path: &Path) -> Result<Vec<PathBuf>> {
    ensure!(path.exists(), "cannot find {}", path.display());
    let mut files = Vec::new();
    for entry in WalkDir::new(path) {
        let entry = entry?;
        let is_test =
            entry.depth() == 0 || entry.path().extension().is_some_and(|end| end == "mlir" || end == "mlirbc");
        if is_test && entry.path().is_file() {
            files.push(entry.into_path());
        }
    }
    ensure!(!files.is_empty(), "{} is not a store and holds no .mlir files", path.display());
    Ok(files)
}

fn in_parallel<T: Sync>(
    items: &[T],
    jobs: Option<NonZeroUsize>,
    replay: impl Fn(&T) -> Result<Replay> + Sync,
) -> Result<Vec<Replay>> {
    let jobs = jobs.or(std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get).min(items.len());
    let (next, progress) = (AtomicUsize::new(0), ProgressBar::new(items.len() as u64));
    let work = || {
        let taken = std::iter::from_fn(|| items.get(next.fetch_add(1, Ordering::Relaxed)));
        taken.map(&replay).inspect(|_| progress.inc(1)).collect::<Result<Vec<_>>>()
    };
    let shares: Result<Vec<_>> = std::thread::scope(|scope| {
        let workers: Vec<_> = (0..jobs).map(|_| scope.spawn(work)).collect();
        workers
            .into_iter()
            .map(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    progress.finish_and_clear();
    Ok(shares?.into_iter().flatten().collect())
}

fn table(replays: &[Replay], target: &Target) -> String {
    let mut table = String::new();
    for replay in replays.iter().filter(|replay| replay.outcome != Outcome::Passes) {
        let is_settled = matches!(replay.outcome, Outcome::Fails | Outcome::Changed) && !replay.needs_attention;
        let (id, title) = (one_line(&replay.id, 200), one_line(&replay.title, 140));
        table += &format!("{:9}  {id}  {title}{}\n", replay.outcome.name(), if is_settled { " [marked]" } else { "" });
        if let Some(detail) = &replay.detail {
            table += &format!("{:11}{}\n", "", one_line(detail, 200));
        }
    }
    let groups = replays.chunk_by(|a, b| a.outcome == b.outcome);
    let counts: String = groups.map(|group| format!(", {}: {}", group[0].outcome.name(), group.len())).collect();
    format!("{table}Replayed on {}: {}{counts}", target.name(), replays.len())
}
