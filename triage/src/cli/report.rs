//! `shakedown report`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;

use super::{StoreOptions, print_text, write_file};
use crate::render;
use crate::store::Bucket;

const EXAMPLES: &str = "\
Examples:
  shakedown report
  shakedown report --store nightly -o public/index.html";

/// Write a store's buckets as one self-contained HTML page
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// Where to write the page, or - for standard output
    #[arg(short, long, value_name = "FILE", default_value = "shakedown-report.html")]
    output: PathBuf,
    #[command(flatten)]
    store: StoreOptions,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let store = args.store.open()?;
    let mut buckets = store.buckets()?;
    buckets.sort_by_cached_key(Bucket::urgency);
    write_file(&args.output, &render::html(&store.path().display().to_string(), &buckets)?)?;
    if args.output != Path::new("-") {
        print_text(&format!("Wrote {}", args.output.display()))?;
    }
    Ok(ExitCode::SUCCESS)
}
