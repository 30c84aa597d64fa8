//! `shakedown list`

use std::process::ExitCode;

use anyhow::Result;

use super::{JsonOption, StoreOptions, print_buckets};
use crate::store::{Bucket, Status};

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
    buckets.sort_by_cached_key(Bucket::urgency);
    print_buckets(&buckets, args.output, args.commands)?;
    Ok(ExitCode::SUCCESS)
}
