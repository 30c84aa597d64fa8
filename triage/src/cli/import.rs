//! `shakedown import`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::ValueHint;

use super::{JsonOption, StoreOptions, TargetOptions, print_json, print_text};
use crate::files;
use crate::replay::import::{self, Imported};
use crate::text::one_line;

const EXAMPLES: &str = "\
Examples:
  gh issue list --state all --limit 1000000 --json title,body,url,state,labels \\
      --jq '.[] | select(any(.labels[]; .name | startswith(\"mlir\")))' | shakedown import -
  shakedown import saved-reports/ --target build/bin/mlir-opt

Nothing is fetched. With --label or --search, gh stops at 1,000 issues.";

/// Mark the buckets that have been reported already as known, with their issue's address
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// Issues in JSON from `gh` or GitHub's API, saved reports, or folders of them; `-` is standard input
    #[arg(required = true, value_name = "REPORTS", value_hint = ValueHint::AnyPath)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    target: TargetOptions,
    #[command(flatten)]
    store: StoreOptions,
    #[command(flatten)]
    output: JsonOption,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let is_named = args.target.target.is_some() || args.target.faults.faults.is_some();
    let target = is_named.then(|| args.target.open()).transpose()?;
    let paths = args.paths.iter().map(|path| files::under(path, |_| true)).collect::<Result<Vec<_>>>()?.concat();
    let imported = import::import(&paths, &args.store.open_or_create()?, target.as_ref())?;
    if args.output.json { print_json(&imported) } else { print_text(&table(&imported)) }?;
    Ok(ExitCode::SUCCESS)
}

fn table(Imported { reports, remembered, matches }: &Imported) -> String {
    let mut table = String::new();
    let (marked, near): (Vec<_>, Vec<_>) = matches.iter().partition(|found| found.marked);
    for (word, found) in marked.iter().map(|found| ("known", found)).chain(near.iter().map(|found| ("near", found))) {
        table += &format!("{word:5}  {}  {}\n", found.bucket, one_line(&found.title, 140));
        table += &format!("       {}: {}\n", one_line(&found.report, 200), found.evidence);
    }
    let counts = format!("matched: {}, near and not marked: {}", marked.len(), near.len());
    format!("{table}Reports: {reports}, {counts}, kept for buckets that are found later: {remembered}")
}
