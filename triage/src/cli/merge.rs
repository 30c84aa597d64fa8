//! `shakedown merge`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::ValueHint;
use serde_json::json;

use super::{JsonOption, StoreOptions, print_json, print_text};
use crate::store::Store;

const EXAMPLES: &str = "\
Examples:
  shakedown merge shards/* --store nightly

The order does not matter, and merging a store again changes nothing.";

/// Add the findings, marks and corpus of other stores to one store
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// The stores to read, which are left as they are
    #[arg(value_name = "FROM", required = true, value_hint = ValueHint::DirPath)]
    sources: Vec<PathBuf>,
    #[command(flatten)]
    store: StoreOptions,
    #[command(flatten)]
    output: JsonOption,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let sources: Vec<_> = args.sources.iter().map(|source| Store::open(source)).collect::<Result<_>>()?;
    if !Store::is_at(&args.store.store) {
        // A merge that cannot be done should not leave the start of a store.
        for source in &sources {
            if let Some(damage) = source.whole_buckets()?.1.pop() {
                return Err(damage.error.context(cannot_merge(source)));
            }
        }
    }
    let store = args.store.open_or_create()?;
    let mut new = 0;
    for source in &sources {
        new += store.merge(source).with_context(|| cannot_merge(source))?;
    }
    let buckets = store.buckets()?.len();
    if args.output.json {
        print_json(&json!({ "buckets": buckets, "new": new }))?;
    } else {
        print_text(&format!("Buckets in {}: {buckets}, of which this merge added {new}", store.path().display()))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn cannot_merge(source: &Store) -> String {
    format!("cannot merge {}", source.path().display())
}
