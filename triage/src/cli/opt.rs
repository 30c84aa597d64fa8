//! `shakedown opt`: the built-in pipeline with mlir-opt's command line, which is how it runs as a target.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use shakedown_fuzz::faults;
use shakedown_passes::driver;

/// Run the built-in pipeline, as shakedown-opt does
#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    faults: super::FaultOptions,
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    args: Vec<OsString>,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    Ok(driver::main(args.args, &faults::registry(args.faults.faults.as_deref())?))
}
