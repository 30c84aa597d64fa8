//! `shakedown export`

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::{ValueEnum, ValueHint};

use super::output::ensure_undamaged;
use super::output::file::{STANDARD_STREAM, write_sealed};
use super::{StoreOptions, TargetOptions, print_text, write_file};
use crate::explain::regression_parts;
use crate::render;
use crate::store::Bucket;

const EXAMPLES: &str = "\
Examples:
  shakedown export 3fa9 -o issue.md
  shakedown export 3fa9 --format lit -o mlir/test/Transforms/crash.mlir
  shakedown export --format lit --out regressions
  shakedown export 3fa9 --format lit --target build/bin/mlir-opt    # once it is fixed: the finished test

Nothing is ever filed for you. Read the issue, and follow its link to earlier reports, first.";

/// Write a bucket as a Markdown issue or as a lit regression test
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// The buckets' ids, or enough of their starts [default with --out: all]
    #[arg(value_name = "ID", required_unless_present = "out")]
    ids: Vec<String>,
    #[arg(long, default_value = "issue")]
    format: Format,
    /// Write one bucket to this file [default: standard output]
    #[arg(short, long, value_name = "FILE", conflicts_with = "out")]
    output: Option<PathBuf>,
    /// Write one file a bucket into this folder. One that you have edited there stays as it is
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    out: Option<PathBuf>,
    #[command(flatten)]
    fixed: TargetOptions,
    #[command(flatten)]
    store: StoreOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// Markdown, ready to file; `shakedown repro` reads it back
    Issue,
    /// A test that fails until the bug is fixed. With --target, a fixed build, it checks what that build prints
    Lit,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let store = args.store.open()?;
    let is_lit = matches!(args.format, Format::Lit);
    ensure!(is_lit || args.fixed.target.is_none(), "--target is used only with --format lit");
    let fixed = args.fixed.target.is_some().then(|| args.fixed.open()).transpose()?;
    let extension = if is_lit { "mlir" } else { "md" };
    let render = |bucket: &Bucket| match &fixed {
        Some(fixed) => render::fixed::regression_test(bucket, &regression_parts(fixed, bucket)?),
        None if is_lit => render::lit_test(bucket),
        None => render::issue(bucket),
    };
    let (buckets, damage) = if args.ids.is_empty() {
        store.whole_buckets()?
    } else {
        (args.ids.iter().map(|id| store.find(id)).collect::<Result<_>>()?, Vec::new())
    };
    if let Some(folder) = &args.out {
        fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
        for bucket in &buckets {
            let path = folder.join(format!("{}.{extension}", bucket.id));
            if !write_sealed(&path, &render(bucket)?, "")? {
                tracing::warn!("kept {}, which is not as it was exported; delete it to get a new one", path.display());
            }
            print_text(&path.display().to_string())?;
        }
    } else {
        ensure!(buckets.len() == 1, "several buckets need a folder; name one with --out");
        write_file(&args.output.unwrap_or_else(|| STANDARD_STREAM.into()), &render(&buckets[0])?)?;
    }
    ensure_undamaged(&damage)?;
    Ok(ExitCode::SUCCESS)
}
