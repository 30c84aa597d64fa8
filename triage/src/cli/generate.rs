//! `shakedown gen`

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::ValueHint;
use shakedown_fuzz::generate::{self, Mode};
use shakedown_ir::PrintOptions;

use super::output::file::write_sealed;
use crate::tool::Target;

/// Write random valid programs, one .mlir file each
#[derive(clap::Args)]
pub(super) struct Args {
    /// The same seed gives the same programs
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many programs to write
    #[arg(long, value_name = "N", default_value_t = 100)]
    count: u64,
    /// The folder to write them to, as 00000.mlir and so on; unedited files of an earlier run are replaced
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    out: PathBuf,
    /// Write programs that end, have no undefined behaviour, and return their results from @main
    #[arg(long)]
    executable: bool,
    /// Write custom syntax, as MLIR 22 spells it, instead of the generic form
    #[arg(long)]
    custom: bool,
    /// Write them for this opt tool, which may be newer than MLIR 22
    #[arg(long, value_name = "EXE", value_hint = ValueHint::CommandName, conflicts_with = "custom")]
    target: Option<PathBuf>,
    #[command(flatten)]
    limits: super::options::LimitOptions,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let target = args.target.map(|tool| Target::external(&tool, args.limits.limits())).transpose()?;
    let port = target.as_ref().map(Target::port).transpose()?.cloned().unwrap_or_default();
    fs::create_dir_all(&args.out).with_context(|| format!("cannot create the folder {}", args.out.display()))?;
    let mode = if args.executable { Mode::Executable } else { Mode::Valid };
    let syntax = if args.custom { PrintOptions::default() } else { PrintOptions::GENERIC };
    let mut seeds = fastrand::Rng::with_seed(args.seed);
    for number in 0..args.count {
        let program = generate::from_seed(seeds.u64(..), mode).map(|module| port.apply(module).print(syntax));
        let text = program.with_context(|| format!("cannot generate program {number}, which is a bug in shakedown"))?;
        let path = args.out.join(format!("{number:05}.mlir"));
        let is_written = write_sealed(&path, &text, "")?;
        ensure!(is_written, "{} is not as `gen` wrote it; move it away, or name another folder", path.display());
    }
    eprintln!("wrote {} programs to {}", args.count, args.out.display());
    Ok(ExitCode::SUCCESS)
}
