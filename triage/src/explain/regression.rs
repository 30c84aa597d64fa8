//! What a fixed build does with a bucket's inputs, for the test that keeps it fixed.

use anyhow::{Result, bail, ensure};
use indexmap::IndexSet;
use lazy_regex::regex;

use super::without_module;
use crate::exec::RunOptions;
use crate::issue::unsafe_to_run;
use crate::store::Bucket;
use crate::tool::flags::{SPLIT, with_flags};
use crate::tool::{Case, Target};
use crate::verdict::{Outcome, Reruns, try_claim};

/// The flags that a test of several parts runs with, beside the bucket's.
pub(crate) const VERIFYING: [&str; 2] = [SPLIT, "--verify-diagnostics"];

/// One input of a test.
pub(crate) struct Part {
    /// With a comment for each diagnostic that it must give.
    pub(crate) program: String,
    pub(crate) expected: Expected,
}

pub(crate) enum Expected {
    Output(String),
    Error,
}

/// The examples that have the best one's flags, and the nearest input that passed. An error if one still fails.
pub(crate) fn regression_parts(target: &Target, bucket: &Bucket) -> Result<Vec<Part>> {
    ensure!(
        target.is_opt() && !target.is_built_in(),
        "a finished test needs an opt tool, and {} is none",
        target.name()
    );
    let (args, mut inputs) = (&bucket.best().args, IndexSet::new());
    for example in bucket.examples().iter().filter(|example| example.args == *args) {
        let (case, log) = (bucket.case(example)?, bucket.log(example)?);
        if let Some(why) = unsafe_to_run(&case) {
            bail!("bucket {} is not run: {why}", bucket.id);
        }
        let trial = try_claim(target, &case.clone().into(), &bucket.claim(example, &log), Reruns::TO_DECIDE)?;
        let is_fixed = matches!(trial.outcome, Outcome::Passes | Outcome::Refused);
        ensure!(is_fixed, "{} does not show bucket {} to be fixed: {}", target.name(), bucket.id, trial.detail);
        inputs.insert(case.input);
    }
    let passing = bucket.explanation.iter().filter(|it| it.args == *args).filter_map(|it| it.passing.clone());
    inputs.extend(passing.filter(|input| unsafe_to_run(&Case { input: input.clone(), args: args.clone() }).is_none()));
    inputs.iter().map(|input| part(target, input, args)).collect()
}

fn part(target: &Target, input: &str, args: &[String]) -> Result<Part> {
    // Its comments may be directives of another test.
    let code: Vec<&str> = input.trim().lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let run = target.run(code.join("\n"), args, &RunOptions::default())?;
    let program = with_expectations(&code, &run.stderr);
    let verified = target.run(&program, &with_flags(args, &VERIFYING), &RunOptions::default())?;
    ensure!(verified.output().is_some(), "the diagnostics of {} cannot be written as expectations", target.name());
    Ok(Part {
        program,
        expected: run.output().map_or(Expected::Error, |output| Expected::Output(without_module(output))),
    })
}

/// The lines, each after a comment for each diagnostic on it.
fn with_expectations(lines: &[&str], log: &str) -> String {
    let diagnostics = regex!(r"(?m)^(?:<stdin>|-):(\d+):\d+: (error|warning|remark|note): (.*)$").captures_iter(log);
    // The tool leaves these notes out when it checks diagnostics.
    let diagnostics: Vec<_> = diagnostics.filter(|found| !found[3].starts_with("see current operation")).collect();
    let mut program = String::new();
    for (line, number) in lines.iter().zip(1_usize..) {
        let indent = &line[..line.len() - line.trim_start().len()];
        for found in diagnostics.iter().filter(|found| found[1].parse() == Ok(number)) {
            let words = found[3].split("}}").next().unwrap_or_default().trim_end_matches('}');
            program += &format!("{indent}// expected-{} @below {{{{{words}}}}}\n", &found[2]);
        }
        program += &format!("{line}\n");
    }
    program
}
