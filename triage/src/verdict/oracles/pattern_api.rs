//! A pass that breaks MLIR's rules: it uses a dialect that it does not declare, or a pattern changes the program and
//! says that it did not.

use anyhow::Result;
use lazy_regex::regex;
use shakedown_fuzz::generic::{CAST, entries, is_function};
use shakedown_ir::{Module, NewOp, Position, PrintOptions, Type};

use super::crash::DUMP_BEFORE_EACH_PASS;
use super::{Check, Guess, Subject, first_difference, screen_shares};
use crate::signature::{Kind, Signature};
use crate::tool::flags::NO_THREADS;
use crate::tool::{Case, Target};
use crate::verdict::actions::{Action, LOG_ACTIONS, Try, actions, stop_patterns_after};
use crate::verdict::dumps::dumps;
use crate::verdict::{Checked, Failure, Judge, Oracle, Oracles};

const UNREPORTED: &str = "changes the program and returns failure";

pub(super) struct PatternApi;

impl Check for PatternApi {
    fn oracles(&self) -> Oracles {
        Oracle::PatternApi.into()
    }

    fn applies_to(&self, target: &Target) -> bool {
        target.is_opt() && !target.is_built_in()
    }

    fn explains(&self, kind: Kind) -> bool {
        kind == Kind::FatalError
    }

    fn examine(&self, judge: &Judge<'_>, subject: &Subject<'_>, checked: &mut Checked) -> Result<Option<Failure>> {
        checked.oracles |= Oracle::PatternApi;
        let (case, log) = (subject.case, &subject.run.stderr);
        if let Some(dialect) = undeclared_dialect(log).filter(|_| subject.run.crash().is_some()) {
            let run = judge.rerun(case, &[DUMP_BEFORE_EACH_PASS])?;
            let message = format!("does not declare the dialect `{dialect}`");
            let signature = |pass| Signature::new(Kind::PatternApi, Some(pass), &message);
            return Ok(dumps(&run.stderr).last().map(|dump| Failure::new(signature(dump.pass), log.clone())));
        }
        let is_wanted = judge.expected.is_none_or(|kind| kind == Kind::PatternApi) && subject.has_passes();
        match subject.run.output().is_some() && is_wanted && judge.target.help()?.has_option(LOG_ACTIONS) {
            true => unreported_change(judge, case),
            false => Ok(None),
        }
    }

    fn screen(&self, judge: &Judge<'_>, original: &Failure, programs: &[&str], args: &[String]) -> Result<Vec<Guess>> {
        let Some(dialect) = undeclared_dialect(&original.log) else { return Ok(Vec::new()) };
        screen_shares(judge, programs, args, &[], |share| undeclared_dialect(&share.stderr) == Some(dialect))
    }
}

/// The dialect that a crash says was not loaded.
pub(crate) fn undeclared_dialect(log: &str) -> Option<&str> {
    let complaint = regex!(
        r"(?x)
        LLVM\ ERROR:\ (?:Building\ op\ `(\w+)\.[^`]*`\ but\ it\ isn't\ (?:known|registered)
        |can't\ create\ (?:Attribute|type)\ '(?:\w+::)*(\w+)::\w+'\ because\ storage\ uniquer\ isn't\ initialized
        |Loading\ a\ dialect\ \((\w+)\)\ while\ in\ a\ multi-threaded)"
    );
    Some(complaint.captures(log)?.iter().skip(1).flatten().next()?.as_str())
}

/// The tries of a log in which no pattern is known to have matched: all were made in a first iteration of the greedy
/// driver, which saw no need for a second.
pub(crate) fn fruitless_tries<'a>(actions: impl Iterator<Item = Action<'a>>) -> Option<Vec<Try<'a>>> {
    let (mut tries, mut is_inside) = (Vec::new(), false);
    for action in actions {
        match action {
            Action::Iteration(1) if !is_inside => is_inside = true,
            Action::IterationEnd => is_inside = false,
            Action::Try(tried) if is_inside => tries.push(tried),
            Action::Pass(_) => {}
            Action::Iteration(_) | Action::Try(_) => return None,
        }
    }
    Some(tries).filter(|tries| !tries.is_empty() && !is_inside)
}

/// Where every pattern has failed, the output must be what it is with no patterns at all.
fn unreported_change(judge: &Judge<'_>, case: &Case) -> Result<Option<Failure>> {
    let logged = judge.rerun(case, &[NO_THREADS, LOG_ACTIONS])?;
    let Some(tries) = logged.output().and_then(|log| fruitless_tries(actions(log))) else { return Ok(None) };
    let after = |tries| anyhow::Ok(judge.rerun(case, &[NO_THREADS, &stop_patterns_after(tries)])?.stdout);
    let (untouched, changed) = (after(0)?, after(tries.len())?);
    if untouched == changed || untouched.is_empty() || !always_iterates(judge, case, &logged.stdout)? {
        return Ok(None);
    }
    let (mut same, mut different) = (0, tries.len());
    while different - same > 1 {
        let middle = same.midpoint(different);
        *(if after(middle)? == untouched { &mut same } else { &mut different }) = middle;
    }
    if super::nondeterminism::on_suspicion(judge, case)?.is_some() {
        return Ok(None);
    }
    let (pattern, op) = (tries[same].pattern(), tries[same].op());
    let log = format!(
        "{pattern} {UNREPORTED}, on {op}\nThe first output is with {}, and the second with one try more.\n{}",
        stop_patterns_after(same),
        first_difference(&untouched, &after(different)?)
    );
    Ok(Some(Failure::new(Signature::new(Kind::PatternApi, Some(&pattern), UNREPORTED), log)))
}

/// A pass may allow its driver only one iteration. With a dead op in each function, every other driver makes a second.
fn always_iterates(judge: &Judge<'_>, case: &Case, log: &str) -> Result<bool> {
    let generic = judge.target.to_generic(&case.input)?.ok();
    let Some(mut module) = generic.and_then(|generic| Module::parse(&generic).ok()) else { return Ok(false) };
    let blocks = module.walk().filter(|&op| is_function(op)).flat_map(entries);
    for block in Vec::from_iter(blocks.map(|block| block.id())) {
        module.insert(Position::Start(block), NewOp::new(CAST).result(Type::index()))?;
    }
    let padded = Case { input: module.print(PrintOptions::GENERIC), args: case.args.clone() };
    let run = judge.rerun(&padded, &[NO_THREADS, LOG_ACTIONS])?;
    let count = |log, number| actions(log).filter(|action| *action == Action::Iteration(number)).count();
    Ok(count(&run.stdout, 2) == count(log, 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_complaint_names_its_dialect() {
        let complaints = [
            "Building op `tensor.reshape` but it isn't known in this MLIRContext: the dialect may not be loaded",
            "can't create Attribute 'mlir::gpu::DimAttr' because storage uniquer isn't initialized: the dialect was",
            "Loading a dialect (scf) while in a multi-threaded execution context",
            "out of memory",
        ];
        let logs = complaints.map(|complaint| format!("LLVM ERROR: {complaint}"));
        assert_eq!(
            logs.each_ref().map(|log| undeclared_dialect(log)),
            [Some("tensor"), Some("gpu"), Some("scf"), None]
        );
    }
}
