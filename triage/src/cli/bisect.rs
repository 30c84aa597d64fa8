//! `shakedown bisect`

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::ValueHint;
use serde_json::json;

use super::{JsonOption, LimitOptions, StoreOptions, output, print_json, print_text};
use crate::interrupt;
use crate::issue::Report;
use crate::replay::bisect::{Bisection, Found, Step, Tester};
use crate::text::{one_line, printable};
use crate::verdict::Reruns;

const EXAMPLES: &str = "\
Examples:
  shakedown bisect 3fa9 --repo llvm-project --good llvmorg-21.1.0 --bad main \\
      --build 'cmake -S llvm -B build -G Ninja -C ~/mlir.cmake && ninja -C build mlir-opt' --target build/bin/mlir-opt
  git bisect run shakedown bisect issue.md --step --build 'ninja -C build mlir-opt' --target build/bin/mlir-opt

If --good is the later revision, or on a branch that has lost the bug, it finds the fix.
After an interruption, the same command goes on.";

/// What `git bisect run` takes for a revision that cannot be tried, and for a reason to stop.
const SKIP: u8 = 125;
const ABORT: u8 = 128;

/// Find the commit that brought a failure in, or that fixed it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// A bucket's id, or anything that `repro` reads
    #[arg(value_name = "ID|REPORT", value_hint = ValueHint::FilePath)]
    report: PathBuf,
    /// The git repository. Its own checkout is left as it is
    #[arg(long, value_name = "DIR", default_value = ".", value_hint = ValueHint::DirPath)]
    repo: PathBuf,
    /// A revision without the failure
    #[arg(long, value_name = "REV", required_unless_present = "step")]
    good: Option<String>,
    /// A revision with it
    #[arg(long, value_name = "REV", required_unless_present = "step")]
    bad: Option<String>,
    /// A shell command that builds the tool, run at the root of the checkout
    #[arg(long, value_name = "COMMAND", required_unless_present = "step")]
    build: Option<String>,
    /// The tool that it builds, from the root of the checkout
    #[arg(long, value_name = "EXE", value_hint = ValueHint::FilePath)]
    target: PathBuf,
    /// The Python package to test, if --target is the interpreter of the environment that is built
    #[arg(long, value_name = "MODULE")]
    python: Option<String>,
    /// Try only what is checked out, and exit as `git bisect run` expects: 0 good, 1 bad, 125 skip
    #[arg(long, conflicts_with_all = ["good", "bad", "json"])]
    step: bool,
    /// Run the program, confined, with the mlir-runner that is built beside the tool
    #[arg(long)]
    execute: bool,
    #[command(flatten)]
    limits: LimitOptions,
    #[command(flatten)]
    store: StoreOptions,
    #[command(flatten)]
    output: JsonOption,
    /// Flags to use in place of the report's
    #[arg(last = true)]
    flags: Vec<String>,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    interrupt::catch()?;
    let Some((good, bad)) = args.good.as_ref().zip(args.bad.as_ref()) else {
        // Any other status would mark the revision.
        return Ok(step(&args).unwrap_or_else(|error| {
            output::print_error(&printable(&format!("{error:#}")));
            ExitCode::from(ABORT)
        }));
    };
    let report = args.report()?;
    let say = |line: &str| drop(writeln!(io::stderr(), "{}", printable(line)));
    let found = Bisection::new(&args.tester(&report), &args.repo, good, bad)?.run(say)?;
    let only = (found.commits.len() == 1).then(|| &found.commits[0]);
    if let Some((bucket, commit)) = report.bucket.as_ref().zip(only) {
        args.store.open()?.update(&bucket.id, |bucket| bucket.note_commit(commit, &found.subject, found.is_fix))?;
    }
    if args.output.json {
        let (first_bad, first_good) = if found.is_fix { (None, only) } else { (only, None) };
        print_json(
            &json!({"first_bad": first_bad, "first_good": first_good, "candidates": found.commits, "builds": found.builds}),
        )?;
    } else {
        print_text(&summary(&found))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn step(args: &Args) -> Result<ExitCode> {
    let (word, status) = match args.tester(&args.report()?).test(&args.repo, Reruns::TO_DECIDE)? {
        Step::Good => ("good".to_owned(), 0),
        Step::Bad(_) => ("bad".to_owned(), 1),
        Step::Skip(why) => (format!("skip: {why}"), SKIP),
    };
    print_text(&word)?;
    Ok(ExitCode::from(status))
}

impl Args {
    fn report(&self) -> Result<Report> {
        let mut report = self.store.report(&self.report)?;
        report.use_flags(&self.flags);
        report.input().with_context(|| format!("{} holds no program", self.report.display()))?;
        Ok(report)
    }

    fn tester<'a>(&'a self, report: &'a Report) -> Tester<'a> {
        Tester {
            report,
            python: self.python.as_deref(),
            build: self.build.as_deref(),
            target: Path::new(&self.target),
            limits: self.limits.limits(),
            executes: self.execute,
        }
    }
}

fn summary(Found { commits, subject, is_fix, builds }: &Found) -> String {
    let what = if *is_fix { "Fixed by" } else { "Introduced by" };
    match &commits[..] {
        [commit] => format!("{what} {commit} {} ({builds} builds)", one_line(subject, 200)),
        _ => format!(
            "{what} one of these, since the others could not be tried ({builds} builds):\n{}",
            commits.join("\n")
        ),
    }
}
