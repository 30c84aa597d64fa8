//! `shakedown check`

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use indicatif::ProgressBar;

use super::options::SeveralTargets;
use super::{FOUND, JsonOption, StoreOptions, print_json, print_text};
use crate::issue::Folder;
use crate::replay::check::{self, Outcome, Replay};
use crate::replay::in_parallel;
use crate::store::Store;
use crate::text::one_line;
use crate::tool::Target;

const EXAMPLES: &str = "\
Outcomes:
  fails      it fails as before, or a variant of its input does
  fixed      every example reaches the step that failed, and neither they nor their variants fail
  changed    it fails in another way, which becomes a bucket of its own
  came-back  it was fixed, and fails again
  passes     a test file that does not fail, with what was checked
  skipped    it was not tried, as when the target lacks its pass or has no assertions

Examples:
  shakedown check --target build/bin/mlir-opt --fail-on-finding
  shakedown check --target mlir-opt-19 --dry-run
  shakedown check --target mlir-opt-19 --target mlir-opt-22 --target build/bin/mlir-opt
  shakedown check corpus";

/// Replay a store or test files against a target, to see what still fails
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// Stores, .mlir files with RUN lines, or folders of them [default: the store]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    targets: SeveralTargets,
    #[command(flatten)]
    store: StoreOptions,
    /// How many runs at a time [default: one a core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Leave the store as it is
    #[arg(long)]
    dry_run: bool,
    /// Exit with 1 if something fails that is not marked known or ignored, or else with 2 if such a thing was skipped
    #[arg(long)]
    fail_on_finding: bool,
    #[command(flatten)]
    output: JsonOption,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let mut targets = args.targets.open()?;
    targets.sort_by_key(|target| target.identity().llvm_version());
    let target = &targets[targets.len() - 1];
    let mut replays = Vec::new();
    if args.paths.is_empty() {
        replays = check_store(&args.store.open()?, &targets, &args)?;
    }
    for path in &args.paths {
        replays.extend(if Store::is_at(path) {
            check_store(&Store::open(path)?, &targets, &args)?
        } else {
            with_progress(&test_files(path)?, args.jobs, |file| {
                check::on_each(&targets, |target, _| check::file(file, target))
            })?
        });
    }
    replays.sort_by(|a, b| (a.outcome, &a.id).cmp(&(b.outcome, &b.id)));
    if args.output.json {
        print_json(&replays)?;
    } else {
        print_text(&if targets.len() > 1 { by_version(&replays, &targets) } else { table(&replays, target) })?;
    }
    if args.fail_on_finding && replays.iter().any(|replay| replay.needs_attention) {
        return Ok(FOUND);
    }
    let is_all_skipped = replays.iter().all(|replay| replay.outcome == Outcome::Skipped);
    let is_fatal = |replay: &&Replay| is_all_skipped || args.fail_on_finding && replay.is_undone;
    if let Some(first) = replays.iter().find(is_fatal) {
        let why = first.detail.as_ref().unwrap_or(&first.title);
        let what = if is_all_skipped { "nothing could" } else { "not everything could" };
        bail!("{what} be replayed on {}; for {}, {why}", target.name(), first.id);
    }
    Ok(ExitCode::SUCCESS)
}

fn check_store(store: &Store, targets: &[Target], args: &Args) -> Result<Vec<Replay>> {
    with_progress(&store.ids()?, args.jobs, |id| {
        check::on_each(targets, |target, is_last| check::bucket(id, target, store, is_last && !args.dry_run))
    })
}

fn test_files(path: &Path) -> Result<Vec<PathBuf>> {
    let files = Folder::read(path)?.tests(path);
    ensure!(!files.is_empty(), "{} is not a store and holds no .mlir files", path.display());
    Ok(files)
}

fn with_progress<T: Sync, R: IntoIterator<Item = Replay> + Send>(
    items: &[T],
    jobs: Option<NonZeroUsize>,
    replay: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<Replay>> {
    let progress = ProgressBar::new(items.len() as u64);
    let replays = in_parallel(items, jobs, |item| replay(item).inspect(|_| progress.inc(1)));
    progress.finish_and_clear();
    Ok(replays?.into_iter().flatten().collect())
}

fn table(replays: &[Replay], target: &Target) -> String {
    let mut table = String::new();
    for replay in replays {
        let is_settled = matches!(replay.outcome, Outcome::Fails | Outcome::Changed) && !replay.needs_attention;
        let (id, title) = (one_line(&replay.id, 200), one_line(&replay.title, 240));
        table += &format!("{:9}  {id}  {title}{}\n", replay.outcome.name(), if is_settled { " [marked]" } else { "" });
        if let Some(detail) = &replay.detail {
            table += &format!("{:11}{}\n", "", one_line(detail, 300));
        }
    }
    let groups = replays.chunk_by(|a, b| a.outcome == b.outcome);
    let counts: String = groups.map(|group| format!(", {}: {}", group[0].outcome.name(), group.len())).collect();
    format!("{table}Replayed on {}: {}{counts}", target.name(), replays.len())
}

/// A column for each build, oldest first.
fn by_version(replays: &[Replay], targets: &[Target]) -> String {
    let name = |name: &str| one_line(name, 200);
    let heading = targets.iter().map(|target| name(target.name())).chain(["FIRST FAILS".into(), "TITLE".into()]);
    let mut rows: Vec<Vec<String>> = vec![["ID".to_owned()].into_iter().chain(heading).collect()];
    let mut reasons = String::new();
    for (replay, history) in replays.iter().filter_map(|replay| Some((replay, replay.history.as_ref()?))) {
        let outcomes = history.targets.iter().map(|build| build.outcome.name().to_owned());
        let last = [name(history.first_failing.as_deref().unwrap_or("-")), one_line(&replay.title, 140)];
        rows.push([name(&replay.id)].into_iter().chain(outcomes).chain(last).collect());
        for build in history.targets.iter().filter(|build| matches!(build.outcome, Outcome::Skipped | Outcome::Changed))
        {
            let why = one_line(build.detail.as_deref().unwrap_or_default(), 300);
            reasons += &format!("\n{} on {}: {why}", name(&replay.id), name(&build.target));
        }
    }
    let width = |column: usize| rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max();
    let widths: Vec<usize> = (0..rows[0].len()).filter_map(width).collect();
    let line = |row: &Vec<String>| {
        row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}  ")).collect::<String>()
    };
    rows.iter().map(|row| line(row).trim_end().to_owned() + "\n").chain([reasons]).collect()
}
