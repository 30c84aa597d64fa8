//! `shakedown python-opt`: a Python package with mlir-opt's command line, for `RUN:` lines.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};

use crate::tool::{INTERPRETER, Python};

/// Run the passes of a Python package, as an opt tool does
#[derive(clap::Args)]
pub(super) struct Args {
    module: String,
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    args: Vec<OsString>,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let error = Command::new(INTERPRETER).args(Python::arguments(&args.module)?).args(args.args).exec();
    Err(error).with_context(|| format!("cannot start {INTERPRETER}"))
}
