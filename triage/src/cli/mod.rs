//! The command line: one file a command, and what the commands share.

mod bisect;
mod bucket;
mod check;
mod completions;
mod configured;
mod coverage;
mod explain;
mod export;
mod fuzz;
mod generate;
mod import;
mod list;
mod mark;
mod merge;
mod opt;
mod options;
mod output;
mod paths;
mod python_opt;
mod reduce;
mod report;
mod repro;
mod run;
mod show;

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{ArgAction, CommandFactory, FromArgMatches, Parser, Subcommand};
use tracing_subscriber::EnvFilter;

use crate::files::read_text;
use crate::interrupt::{self, Interrupted};
use crate::project::load_config;
use crate::signature::extend_rules;
use crate::text::printable;
pub(crate) use options::{FaultOptions, JsonOption, LimitOptions, StoreOptions, TargetOptions, duration};
pub(crate) use output::{print_buckets, print_json, print_text, write_file};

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
    /// More stack frames that are never to blame, such as your project's assertion helpers
    #[arg(long, global = true, value_name = "FILE", env = "SHAKEDOWN_SKIP_FRAMES", display_order = 899)]
    skip_frames: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

/// A command's help is the doc comment of its `Args`.
#[derive(Subcommand)]
enum Command {
    Fuzz(Box<fuzz::Args>),
    Repro(repro::Args),
    Reduce(reduce::Args),
    Explain(explain::Args),
    Bucket(bucket::Args),
    List(list::Args),
    Show(show::Args),
    Check(check::Args),
    Coverage(coverage::Args),
    Bisect(bisect::Args),
    Mark(mark::Args),
    Import(import::Args),
    Export(export::Args),
    Report(report::Args),
    Merge(merge::Args),
    Run(run::Args),
    Gen(generate::Args),
    Completions(completions::Args),
    #[command(hide = true, disable_help_flag = true)]
    Opt(opt::Args),
    #[command(hide = true, disable_help_flag = true)]
    PythonOpt(python_opt::Args),
    /// One worker's share of a campaign on the built-in pipeline
    #[command(hide = true)]
    Batch,
}

impl Command {
    fn run(self) -> Result<ExitCode> {
        match self {
            Self::Fuzz(args) => fuzz::run(*args),
            Self::Repro(args) => repro::run(args),
            Self::Reduce(args) => reduce::run(args),
            Self::Explain(args) => explain::run(args),
            Self::Bucket(args) => bucket::run(args),
            Self::List(args) => list::run(args),
            Self::Show(args) => show::run(args),
            Self::Check(args) => check::run(args),
            Self::Coverage(args) => coverage::run(args),
            Self::Bisect(args) => bisect::run(args),
            Self::Mark(args) => mark::run(args),
            Self::Import(args) => import::run(args),
            Self::Export(args) => export::run(args),
            Self::Report(args) => report::run(args),
            Self::Merge(args) => merge::run(args),
            Self::Run(args) => run::run(args),
            Self::Gen(args) => generate::run(args),
            Self::Completions(args) => completions::run(args),
            Self::Opt(args) => opt::run(args),
            Self::PythonOpt(args) => python_opt::run(args),
            Self::Batch => crate::campaign::serve_batch().map(|()| ExitCode::SUCCESS),
        }
    }
}

pub(crate) fn main() -> ExitCode {
    if let Some(answered) = crate::exec::answer_as_symbolizer() {
        return answered.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    let result = parse().and_then(run);
    crate::exec::clean_up();
    result.unwrap_or_else(|error| {
        output::print_error(&printable(&format!("{error:#}")));
        ExitCode::from(if error.is::<Interrupted>() { interrupt::EXIT_STATUS } else { COULD_NOT })
    })
}

fn parse() -> Result<Cli> {
    let mut definition = Cli::command();
    let mut words: Vec<_> = std::env::args_os().collect();
    // The built-in pipeline starts thousands of times, and is no project's.
    if words.get(1).is_none_or(|word| word != "opt" && word != "batch") {
        words = configured::words(Cli::command(), words, load_config(&std::env::current_dir()?)?);
    }
    let matches = definition.try_get_matches_from_mut(&words).unwrap_or_else(|error| error.exit());
    let command = matches.subcommand_name().and_then(|name| definition.find_subcommand(name));
    let takes_flags = command.is_some_and(|command| command.get_arguments().any(clap::Arg::is_last_set));
    let Some(dashes) = words.iter().position(|word| word == "--").filter(|_| takes_flags) else {
        return Ok(Cli::from_arg_matches(&matches)?);
    };
    let flags = words.split_off(dashes + 1);
    // The parser has refused any that is not UTF-8.
    let flags: Vec<_> = flags.iter().filter_map(|flag| flag.to_str()).collect();
    let folder = std::env::current_dir().context("cannot find the working folder")?;
    words.extend(paths::with_whole_paths(&flags, &folder)?.into_iter().map(Into::into));
    Ok(Cli::parse_from(words))
}

fn run(cli: Cli) -> Result<ExitCode> {
    // The built-in pipeline's standard error is evidence, and it starts thousands of times.
    if !matches!(cli.command, Command::Opt(_) | Command::Batch) {
        start_logging(cli.verbose);
        if let Some(path) = &cli.skip_frames {
            extend_rules(&read_text(path)?).with_context(|| format!("cannot use {}", path.display()))?;
        }
    }
    cli.command.run()
}

fn start_logging(verbosity: u8) {
    let filter = match verbosity {
        0 => EnvFilter::try_from_default_env().unwrap_or_else(|_| EnvFilter::new("warn")),
        1 => EnvFilter::new("info"),
        2 => EnvFilter::new("debug"),
        _ => EnvFilter::new("trace"),
    };
    let writer = || {
        // A live line of progress may be there, and is drawn again below the message.
        if io::stderr().is_terminal() {
            drop(console::Term::stderr().clear_line());
        }
        io::stderr()
    };
    tracing_subscriber::fmt().with_env_filter(filter).with_writer(writer).with_target(false).without_time().init();
}
