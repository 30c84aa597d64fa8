//! `shakedown bucket`

mod groups;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::ValueHint;

use super::{JsonOption, TargetOptions, print_json, print_text};
use crate::files;
use crate::replay::bucket::Sorter;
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

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let target = args.target.open()?;
    if !args.flags.is_empty() {
        target.ensure_known_flags(&args.flags)?;
    }
    let mut paths = indexmap::IndexSet::new();
    for path in &args.paths {
        paths.extend(files::under(path, |_| true)?);
    }
    let sorter = Sorter { target: &target, flags: &args.flags, keeps_logs: args.explain };
    let groups = groups::groups(sorter.sort(&Vec::from_iter(paths))?);
    if args.output.json { print_json(&groups) } else { print_text(&groups::text(&groups)) }?;
    Ok(ExitCode::SUCCESS)
}
