//! Output that differs from run to run, as memory is laid out anew or threads take other turns.

use std::borrow::Cow;

use anyhow::Result;
use indexmap::IndexMap;
use lazy_regex::regex;

use super::{Check, Guess, Subject, first_difference};
use crate::exec::{Exit, Run, RunOptions, Start};
use crate::signature::{Kind, Signature};
use crate::tool::flags::{NO_THREADS, flag_name, has_flag, pass_names, with_flags};
use crate::tool::pack::split;
use crate::tool::{Case, Target};
use crate::verdict::dumps::{DUMP_AFTER_EACH_PASS, dumps};
use crate::verdict::{Checked, Failure, Judge, Oracle, Oracles};

/// How many runs are compared with no reason to doubt them, on a suspicion, and to call a stored failure gone.
const RUNS_IN_PASSING: usize = 5;
const RUNS_ON_SUSPICION: usize = 20;
const RUNS_TO_RULE_OUT: usize = 100;
/// A suspicion is confirmed once so many runs differ from the most usual. What is rarer could not be tracked.
const ODD_RUNS: usize = 3;
const RUNS_TO_SCREEN: usize = 4;

pub(super) struct Nondeterminism;

impl Check for Nondeterminism {
    fn oracles(&self) -> Oracles {
        Oracle::Nondeterminism.into()
    }

    fn applies_to(&self, target: &Target) -> bool {
        target.is_opt() && !target.is_built_in()
    }

    fn examine(&self, judge: &Judge<'_>, subject: &Subject<'_>, checked: &mut Checked) -> Result<Option<Failure>> {
        if subject.run.output().is_none() {
            return Ok(None);
        }
        checked.oracles |= Oracle::Nondeterminism;
        let (runs, odd) = match judge.expected == Some(Kind::Nondeterminism) {
            true if judge.is_claimed => (RUNS_TO_RULE_OUT, 1),
            true => (RUNS_ON_SUSPICION, ODD_RUNS),
            false => (RUNS_IN_PASSING, 1),
        };
        find(judge, subject.case, runs, odd)
    }

    fn screen(&self, judge: &Judge<'_>, _: &Failure, programs: &[&str], args: &[String]) -> Result<Vec<Guess>> {
        let options = RunOptions { start: Start::NewProcess, ..judge.options };
        let run = |number| split::run_all(judge.target, programs, &flags_of_run(args, number), &options);
        let runs = (0..RUNS_TO_SCREEN).map(run).collect::<Result<Vec<_>>>()?;
        let varies = |index: usize| runs.iter().any(|run| run[index].output() != runs[0][index].output());
        Ok((0..programs.len()).map(|index| varies(index).into()).collect())
    }
}

/// For an oracle that has compared two runs, and must not take their difference for its own finding.
pub(super) fn on_suspicion(judge: &Judge<'_>, case: &Case) -> Result<Option<Failure>> {
    if Nondeterminism.applies_to(judge.target) { find(judge, case, RUNS_ON_SUSPICION, 1) } else { Ok(None) }
}

/// Every second run has threads if the command has none, and none if it has them.
pub(crate) fn flags_of_run(args: &[String], number: usize) -> Vec<&str> {
    match (number % 2, has_flag(args, NO_THREADS)) {
        (0, _) => with_flags(args, &[]),
        (_, false) => with_flags(args, &[NO_THREADS]),
        (_, true) => args.iter().map(String::as_str).filter(|arg| flag_name(arg) != flag_name(NO_THREADS)).collect(),
    }
}

/// All forks of a server have one layout of memory, so each run is a new process.
fn pasted(judge: &Judge<'_>, case: &Case, flags: &[&str]) -> Result<Run> {
    judge.target.run(&case.input, flags, &RunOptions { as_pasted: true, ..judge.options })
}

/// Some passes record how long they took.
fn without_timings(output: &str) -> Cow<'_, str> {
    regex!(r"(TimeInMs = )\d+").replace_all(output, "${1}0")
}

fn find(judge: &Judge<'_>, case: &Case, most_runs: usize, odd_runs: usize) -> Result<Option<Failure>> {
    // The numbers of the runs that gave each output.
    let mut outputs: IndexMap<String, Vec<usize>> = IndexMap::new();
    for number in 0..most_runs {
        let run = pasted(judge, case, &flags_of_run(&case.args, number))?;
        // A crash that comes and goes is the crash oracle's, and some flags are refused along with threads.
        if run.exit == Exit::Code(0) {
            outputs.entry(without_timings(&run.stdout).into_owned()).or_default().push(number);
        }
        let counts = || outputs.values().map(Vec::len);
        if outputs.len() == 1 && number + 1 >= most_runs.div_ceil(odd_runs) {
            break;
        }
        if counts().sum::<usize>() - counts().max().unwrap_or(0) < odd_runs {
            continue;
        }
        let pass = first_varying_pass(judge, case)?;
        let log = format!(
            "{} runs of one command, with threads and without, gave {} outputs\n{}",
            counts().sum::<usize>(),
            outputs.len(),
            first_difference(outputs.keys()[0].as_str(), outputs.keys()[1].as_str()),
        );
        return Ok(Some(Failure::new(Signature::new(Kind::Nondeterminism, pass.as_deref(), ""), log)));
    }
    Ok(None)
}

fn first_varying_pass(judge: &Judge<'_>, case: &Case) -> Result<Option<String>> {
    let (mut passes, help) = (pass_names(&case.args), judge.target.help()?);
    let is_pipeline = |name: &String| help.passes.iter().any(|pass| pass.is_pipeline && pass.name == *name);
    if passes.len() <= 1 && !passes.iter().any(is_pipeline) {
        return Ok(passes.pop());
    }
    let flags = with_flags(&case.args, &[NO_THREADS, DUMP_AFTER_EACH_PASS]);
    let first = pasted(judge, case, &flags)?.stderr;
    let mut positions = Vec::new();
    for _ in 1..RUNS_ON_SUSPICION {
        let log = pasted(judge, case, &flags)?.stderr;
        positions.extend(dumps(&first).zip(dumps(&log)).position(|(one, other)| one.program != other.program));
        if positions.len() == ODD_RUNS {
            break;
        }
    }
    let dump = positions.into_iter().min().and_then(|position| dumps(&first).nth(position));
    Ok(dump.map(|dump| dump.pass.to_owned()).or(passes.pop()))
}
