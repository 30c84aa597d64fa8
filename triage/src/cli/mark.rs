//! `shakedown mark`

use std::collections::HashSet;
use std::process::ExitCode;

use anyhow::{Result, ensure};

use super::output::ungrouped;
use super::{JsonOption, StoreOptions, print_buckets};
use crate::store::{Bucket, Overview, Standing};

const EXAMPLES: &str = "\
Examples:
  shakedown mark known 3fa9 --url https://github.com/llvm/llvm-project/issues/NUMBER
  shakedown mark ignored 77c0 91be --note 'the pass is being removed'
  shakedown mark known --all       accept what was found so far, so that CI fails only for more";

/// Mark buckets as known or ignored, so that --fail-on-finding passes over them
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    status: Standing,
    /// The buckets' ids, or enough of their starts
    #[arg(value_name = "ID", required_unless_present = "all")]
    ids: Vec<String>,
    /// Every bucket that is new or came back
    #[arg(long, conflicts_with = "ids")]
    all: bool,
    /// The issue that tracks the bug
    #[arg(long, value_parser = url)]
    url: Option<String>,
    /// Why, for whoever reads it next
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
    #[command(flatten)]
    store: StoreOptions,
    #[command(flatten)]
    output: JsonOption,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let store = args.store.open()?;
    let chosen: Vec<Bucket> = if args.all {
        store.buckets()?.into_iter().filter(Bucket::needs_attention).collect()
    } else {
        args.ids.iter().map(|id| store.find(id)).collect::<Result<_>>()?
    };
    let decide = |bucket: &mut Bucket| bucket.decide(args.status, args.url.as_deref(), args.note.as_deref());
    let mark = |bucket: &Bucket| Ok(store.update(&bucket.id, decide)?.id);
    let marked: HashSet<_> = chosen.iter().map(mark).collect::<Result<_>>()?;
    let buckets = store.buckets()?;
    let mut entries = Overview::of(&buckets).entries;
    entries.retain(|entry| marked.contains(&entry.bucket.id));
    print_buckets(&entries, args.output, || ungrouped(&entries, false))?;
    Ok(ExitCode::SUCCESS)
}

fn url(text: &str) -> Result<String> {
    let text = text.trim();
    let is_web = text.starts_with("https://") || text.starts_with("http://");
    ensure!(is_web && !text.contains(char::is_whitespace), "write an address that starts with https://, or use --note");
    Ok(text.to_owned())
}
