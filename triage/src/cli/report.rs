//! `shakedown report`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;

use super::output::ensure_undamaged;
use super::output::file::{STANDARD_STREAM, write_numbered, write_sealed};
use super::{StoreOptions, print_text, write_file};
use crate::render;

const PAGE: &str = "shakedown-report.html";

const EXAMPLES: &str = "\
Examples:
  shakedown report
  shakedown report --store nightly -o public/index.html";

/// Write a store's buckets as one self-contained HTML page
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// Where to write the page, or - for standard output [default: shakedown-report.html, numbered if that file was
    /// edited or is another store's]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    store: StoreOptions,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let store = args.store.open()?;
    let (page, damage) = render::html(&store)?;
    let origin = store.path().canonicalize()?;
    let path = match args.output {
        Some(path) => write_file(&path, &page).map(|()| path)?,
        None => write_numbered(Path::new(PAGE), |path| write_sealed(path, &page, &origin.to_string_lossy()))?,
    };
    if path != Path::new(STANDARD_STREAM) {
        print_text(&format!("Wrote {}", path.display()))?;
    }
    ensure_undamaged(&damage)?;
    Ok(ExitCode::SUCCESS)
}
