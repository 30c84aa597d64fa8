//! The command line: one file a command, and what the commands share.

mod bucket;
mod completions;
mod fuzz;
mod list;
mod opt;
mod options;
mod output;
mod repro;

use std::io;
use std::process::ExitCode;

use anyhow::Result;
use clap::{ArgAction, Parser, Subcommand};
use tracing_subscriber::EnvFilter;

use crate::interrupt::{self, Interrupted};
use crate::text::printable;
pub(crate) use options::{FaultOptions, JsonOption, LimitOptions, StoreOptions, TargetOptions, duration};
pub(crate) use output::{print_json, print_text};

/// The exit status under `--fail-on-finding`.
pub(crate) const FOUND: ExitCode = ExitCode::FAILURE;
const COULD_NOT: u8 = 2;

const EXAMPLES: &str = "\
Examples:
  shakedown fuzz --target mlir-opt --seeds mlir/test --time 5m
  shakedown list
  shakedown repro issue.md --target mlir-opt
  shakedown reduce crash.mlir --target mlir-opt -- --canonicalize

Exit status: 0 if the job was done, whatever it found; 1 for a finding under --fail-on-finding; 2 if it could not be done.";

/// Fuzz, reproduce, minimize and bucket the crashes of MLIR pass pipelines.
#[derive(Parser)]
#[command(name = "shakedown", version, after_help = EXAMPLES)]
struct Cli {
    /// Log more to standard error; repeat for still more. RUST_LOG also works
    #[arg(short, long, global = true, action = ArgAction::Count, display_order = 900)]
    verbose: u8,
    #[command(subcommand)]
    command: Command,
}

/// A command's help is the doc comment of its `Args`.
#[derive(Subcommand)]
enum Command {
    Fuzz(fuzz::Args),
    Repro(repro::Args),
    Bucket(bucket::Args),
    List(list::Args),
    Completions(completions::Args),
    #[command(hide = true, disable_help_flag = true)]
    Opt(opt::Args),
}

impl Command {
    fn run(self) -> Result<ExitCode> {
        match self {
            Self::Fuzz(args) => fuzz::run(args),
            Self::Repro(args) => repro::run(args),
            Self::Bucket(args) => bucket::run(args),
            Self::List(args) => list::run(args),
            Self::Completions(args) => completions::run(args),
            Self::Opt(args) => opt::run(args),
        }
    }
}

pub(crate) fn main() -> ExitCode {
    let cli = Cli::parse();
    // The built-in pipeline's standard error is evidence, and it starts thousands of times.
    if !matches!(cli.command, Command::Opt(_)) {
        start_logging(cli.verbose);
    }
    let result = cli.command.run();
    crate::target::process::clean_up();
    result.unwrap_or_else(|error| {
        if error.downcast_ref::<output::ReaderLeft>().is_some() {
            return ExitCode::SUCCESS;
        }
        output::print_error(&printable(&format!("{error:#}")));
        ExitCode::from(if error.is::<Interrupted>() { interrupt::EXIT_STATUS } else { COULD_NOT })
    })
}

fn start_logging(verbosity: u8) {
    let filter = match verbosity {
        0 => EnvFilter::try_from_default_env().unwrap_or_else(|_| EnvFilter::new("warn")),
        1 => EnvFilter::new("info"),
        2 => EnvFilter::new("debug"),
        _ => EnvFilter::new("trace"),
    };
    tracing_subscriber::fmt().with_env_filter(filter).with_writer(io::stderr).with_target(false).without_time().init();
}
