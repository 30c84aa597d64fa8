//! `shakedown fuzz`

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::ValueHint;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use super::{FOUND, JsonOption, StoreOptions, TargetOptions, duration, print_json, print_text, write_file};
use crate::campaign::{self, PassFilter, Settings, Shard, Technique};
use crate::verdict::{Oracle, Oracles, oracle_name};
use crate::{interrupt, render};

const EXAMPLES: &str = "\
Examples:
  shakedown fuzz --faults all --time 30s
  shakedown fuzz --target mlir-opt --seeds mlir/test --time 5m
  shakedown fuzz --target build/bin/my-opt --seeds test --passes 'my-new-pass,canonicalize'
  shakedown fuzz --target mlir-opt --seeds test -- --load-pass-plugin=my.so --my-pass --cse
  shakedown fuzz --target mlir-translate --seeds mlir/test --time 5m
  shakedown fuzz --target mlir-opt --oracles wrong-code --time 30m
  shakedown fuzz --target my-opt --seeds test --time 1h --fail-on-finding
  shakedown fuzz --target new/my-opt --baseline old/my-opt --changed main --time 10m --fail-on-finding";

fn oracle() -> impl TypedValueParser<Value = Oracle> {
    let described = |oracle| {
        PossibleValue::new(oracle_name(oracle)).help(match oracle {
            Oracle::Crash => "A signal, a failed assertion, a panic or a sanitizer's report",
            Oracle::Hang => "A run past --timeout",
            Oracle::OutOfMemory => "A run past --memory",
            Oracle::InvalidOutput => "Valid input that a pass makes invalid",
            Oracle::RoundTrip => "Output that changes when it is parsed and printed again",
            Oracle::WrongCode => "A pass that changes what a program computes",
            Oracle::Refusal => "A whole pipeline that fails on a realistic program",
            Oracle::UseAfterFree => "A run that dies or changes once freed memory is poisoned",
            Oracle::Nondeterminism => "Output that differs from run to run",
            Oracle::NonConvergence => "Patterns that undo each other",
            Oracle::Slow => "Work that grows much faster than the program",
            Oracle::PatternApi => "A dialect that a pass does not declare, or a change that a pattern does not report",
        })
    };
    let named =
        |name: String| Oracles::all().iter().find(|&oracle| oracle_name(oracle) == name).ok_or("no such oracle");
    PossibleValuesParser::new(Oracles::all().iter().map(described)).try_map(named)
}

/// Look for crashes and wrong code, and store each bug once, minimized
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    #[command(flatten)]
    target: TargetOptions,
    /// A folder of MLIR tests, or one file, to start from; may be repeated
    #[arg(long, value_name = "DIR", value_hint = ValueHint::AnyPath)]
    seeds: Vec<PathBuf>,
    /// A TableGen file that declares ops, or a folder of them, to write programs for ops with no test; may be repeated
    #[arg(long, value_name = "FILE", value_hint = ValueHint::AnyPath)]
    td: Vec<PathBuf>,
    /// Where the files are that those include; may be repeated
    #[arg(long, short = 'I', value_name = "DIR", value_hint = ValueHint::DirPath, requires = "td")]
    td_include: Vec<PathBuf>,
    /// An older build of the target. Only what it runs without failing is a regression; its own bugs are not minimized
    #[arg(long, value_name = "EXE", value_hint = ValueHint::CommandName, requires = "target")]
    baseline: Option<PathBuf>,
    /// Aim at what has changed in this git repository since HEAD left REV, and say which functions were never reached
    #[arg(long, value_name = "REV", requires = "target")]
    changed: Option<String>,
    /// How long to run, such as 90s or 2h [default: until Ctrl-C]
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    time: Option<Duration>,
    /// Stop once so many programs have reached a pass. With --seed and one job, each such campaign does the same work
    #[arg(long, value_name = "N")]
    max_runs: Option<u64>,
    /// How many workers run at once [default: one a core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// The seed of the random choices [default: a new one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Be the Kth of N campaigns that split the passes between them, counted from 1
    #[arg(long, value_name = "K/N", default_value = "1/1", hide_default_value = true)]
    shard: Shard,
    /// Fuzz only these passes; * stands for any text
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    passes: Vec<String>,
    /// Leave out these passes; * stands for any text
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    skip_passes: Vec<String>,
    /// What counts as a failure [default: all]
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = oracle())]
    oracles: Vec<Oracle>,
    /// A shell command that gets each failing program on standard input. Unless it exits with 0, that is no finding
    #[arg(long, value_name = "COMMAND", value_hint = ValueHint::CommandString, requires = "target")]
    valid: Option<String>,
    /// Store findings as they are, without minimizing them
    #[arg(long)]
    no_reduce: bool,
    /// Exit 1 if a bug (with --baseline, a regression) is hit that is not marked known or ignored, and 2 if the work could not be done
    #[arg(long)]
    fail_on_finding: bool,
    /// Also write the result as Markdown to this file, for the summary of a CI job
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
    /// Switch techniques off, to measure what each is worth
    #[arg(long, hide = true, value_delimiter = ',')]
    without: Vec<Technique>,
    /// Switch on techniques that are off by default
    #[arg(long, hide = true, value_delimiter = ',')]
    with: Vec<Technique>,
    #[command(flatten)]
    store: StoreOptions,
    #[command(flatten)]
    output: JsonOption,
    /// Flags for every run of the target, such as a plugin. Passes among them are the one pipeline to fuzz
    #[arg(last = true, value_name = "FLAGS")]
    flags: Vec<String>,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    interrupt::catch()?;
    let target = args.target.open_executing()?;
    if args.oracles.contains(&Oracle::WrongCode) {
        target.ensure_shows_results()?;
    }
    let seed = args.seed.unwrap_or_else(|| fastrand::u32(..).into());
    let settings = Settings {
        time: args.time,
        max_runs: args.max_runs,
        jobs: args.jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get),
        seed,
        shard: args.shard,
        seeds: args.seeds,
        td_files: args.td,
        td_includes: args.td_include,
        baseline: args.baseline,
        changed: args.changed,
        valid: args.valid,
        reduce: !args.no_reduce,
        passes: PassFilter { only: args.passes, skip: args.skip_passes },
        oracles: if args.oracles.is_empty() { Oracles::all() } else { args.oracles.into_iter().collect() },
        without: args.without,
        with: args.with,
        flags: args.flags,
    };
    let has_faults = target.faults().is_some();
    let outcome = campaign::run(target, &args.store.store, settings)?;
    if args.output.json {
        print_json(&render::campaign_json(&outcome, seed))?;
    } else {
        print_text(&render::campaign_summary(&outcome, has_faults, &args.store.store))?;
    }
    if let Some(path) = &args.summary {
        write_file(path, &render::job_summary(&outcome))?;
    }
    if args.fail_on_finding && outcome.needs_attention() {
        return Ok(FOUND);
    }
    let reasons = outcome.incomplete.join("; ");
    ensure!(!args.fail_on_finding || reasons.is_empty(), "this campaign cannot vouch for the target: {reasons}");
    Ok(ExitCode::SUCCESS)
}
