//! `shakedown list`

use std::cmp::Reverse;
use std::process::ExitCode;

use anyhow::Result;

use super::{JsonOption, StoreOptions, print_json, print_text};
use crate::pages::{self, Summary};
use crate::store::Status;

const EXAMPLES: &str = "\
Examples:
  shakedown list
  shakedown list --status new,came-back --commands
  shakedown list --json | jq -r '.[].input'";

/// List the buckets of a store, those that need attention first
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    #[command(flatten)]
    store: StoreOptions,
    /// Only buckets with one of these statuses
    #[arg(long, value_delimiter = ',')]
    status: Vec<Status>,
    /// Under each bucket, print the command that fails
    #[arg(long)]
    commands: bool,
    #[command(flatten)]
    output: JsonOption,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let mut buckets = args.store.open()?.buckets()?;
    buckets.retain(|bucket| args.status.is_empty() || args.status.contains(&bucket.status()));
    buckets.sort_by_cached_key(|bucket| (bucket.status(), Reverse(bucket.count())));
    if args.output.json {
        print_json(&buckets.iter().map(Summary::of).collect::<Vec<_>>())?;
    } else {
        print_text(&pages::table(&buckets, args.commands))?;
    }
    Ok(ExitCode::SUCCESS)
}
