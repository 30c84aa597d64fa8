//! `shakedown show`

use std::process::ExitCode;

use anyhow::{Context, Result};

use super::{JsonOption, StoreOptions, print_json, print_text};
use crate::render::{self, Summary};
use crate::store::Overview;

const EXAMPLES: &str = "\
Examples:
  shakedown show 3fa9
  shakedown show 3fa9 --log";

/// Show one bucket: its command, input, message and stack
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// The bucket's id or one that it had before, or enough of its start
    id: String,
    /// Print only the target's log, in full
    #[arg(long, conflicts_with = "json")]
    log: bool,
    #[command(flatten)]
    store: StoreOptions,
    #[command(flatten)]
    output: JsonOption,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let store = args.store.open()?;
    let bucket = store.find(&args.id)?;
    if args.log {
        return print_text(&bucket.log(bucket.best())?).map(|()| ExitCode::SUCCESS);
    }
    let buckets = store.buckets()?;
    let overview = Overview::of(&buckets);
    let entry = overview.entry(&bucket.id).context("the bucket changed while it was read; try again")?;
    if args.output.json {
        print_json(&Summary::of(entry))?;
    } else {
        print_text(&render::details(entry, &overview)?)?;
    }
    Ok(ExitCode::SUCCESS)
}
