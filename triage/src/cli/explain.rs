//! `shakedown explain`

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use clap::ValueHint;
use serde::Serialize;

use super::{JsonOption, StoreOptions, TargetOptions, duration, print_json, print_text};
use crate::explain::{DEFAULT_TIME, explain};
use crate::render;
use crate::replay::repro;
use crate::signature::Kind;
use crate::store::Explanation;
use crate::text::one_line;
use crate::verdict::{Outcome, Reruns, Trial};

const EXAMPLES: &str = "\
Examples:
  shakedown explain 3fa9 --target build/bin/mlir-opt
  shakedown explain issue.md --target build/bin/mlir-opt
  shakedown explain wrong.mlir --target build/bin/my-opt --execute -- --canonicalize

A bucket keeps its explanation, for `show`, `report` and `export`.";

/// Name the rewrite that is guilty of a failure, what about the input matters, and the lines to look at
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// A bucket's id, a report, a lit test or a program; `-` for standard input
    #[arg(value_name = "ID|REPORT|FILE", value_hint = ValueHint::FilePath)]
    input: PathBuf,
    /// How long to minimize the input, and again how long to vary it [default: 1.5s]
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    time: Option<Duration>,
    #[command(flatten)]
    target: TargetOptions,
    #[command(flatten)]
    store: StoreOptions,
    #[command(flatten)]
    output: JsonOption,
    /// The passes and other flags for the target [default: those that the input names]
    #[arg(last = true)]
    flags: Vec<String>,
}

#[derive(Serialize)]
struct Shown<'a> {
    title: String,
    kind: Kind,
    /// The responsible frame or pass, which may be innocent.
    function: Option<&'a str>,
    #[serde(flatten)]
    explanation: &'a Explanation,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let mut report = args.store.report(&args.input)?;
    report.use_flags(&args.flags);
    let target = report.bucket.as_ref().map_or_else(|| args.target.open(), |bucket| args.target.open_for(bucket))?;
    let name = one_line(&args.input.to_string_lossy(), 200);
    let replay =
        repro::replay(&report, &target, Reruns::TO_DECIDE)?.with_context(|| format!("{name} holds no program"))?;
    let Trial { outcome, target, case, failure, detail, .. } = replay.best;
    let Some(failure) = failure else {
        let what = if outcome.is_conclusive() { "does not fail" } else { "could not be tried" };
        bail!("there is nothing to explain, since {name} {what} on {}: {detail}", target.name());
    };
    if outcome == Outcome::Different {
        tracing::warn!("{} fails in another way than {name} says, and that is what is explained", target.name());
    }
    let signature = &failure.signature;
    let explanation = explain(&target, &case, signature, args.time.unwrap_or(DEFAULT_TIME))?;
    if let Some(bucket) = report.bucket.filter(|_| outcome == Outcome::Same && args.flags.is_empty()) {
        args.store.open()?.update(&bucket.id, |bucket| bucket.explanation = Some(explanation.clone()))?;
    }
    let (title, explanation) = (signature.title(), &explanation);
    if args.output.json {
        print_json(&Shown { title, kind: signature.kind(), function: signature.function(), explanation })?;
    } else {
        print_text(&format!("{}\n\n{}", one_line(&title, 300), render::explanation::screen(explanation)))?;
    }
    Ok(ExitCode::SUCCESS)
}
