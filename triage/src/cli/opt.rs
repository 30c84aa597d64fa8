//! `shakedown opt`: the built-in pipeline with mlir-opt's command line, which is how it runs as a target.

use std::process::ExitCode;

use anyhow::{Result, bail};

/// Run the built-in pipeline, as shakedown-opt does
#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    faults: super::FaultOptions,
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    args: Vec<String>,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    bail!("this build has no built-in pipeline to run with {:?} and faults {:?}", args.args, args.faults.faults)
}
