//! A whole pipeline that fails on a valid program: an op is left unconverted, a cast is left over, or the translation
//! fails.

use anyhow::Result;
use lazy_regex::regex;
use shakedown_fuzz::scale::neighbours;

use super::{Check, Guess, Subject, screen_shares};
use crate::exec::Run;
use crate::project::config;
use crate::signature::{Kind, Signature};
use crate::tool::flags::{GENERIC, pass_names};
use crate::tool::pack::split;
use crate::tool::{self, Case, Target, first_error, usage_error};
use crate::verdict::dumps::{DUMP_AFTER_EACH_PASS, dumps};
use crate::verdict::{Checked, Failure, Judge, Oracle, Oracles};

const CAST: &str = "unrealized_conversion_cast";
const NEIGHBOUR: &str = "This neighbour compiles";
/// An opt tool takes them in one run, and a compiler one at a time.
const MOST_NEIGHBOURS: usize = 64;
const MOST_NEIGHBOURS_ALONE: usize = 4;

pub(super) struct Refusal;

impl Check for Refusal {
    fn oracles(&self) -> Oracles {
        Oracle::Refusal.into()
    }

    fn applies_to(&self, target: &Target) -> bool {
        !target.is_built_in() && target.kind() != tool::Kind::Translator
    }

    fn examine(&self, judge: &Judge<'_>, subject: &Subject<'_>, checked: &mut Checked) -> Result<Option<Failure>> {
        let (case, log) = (subject.case, &subject.run.stderr);
        let is_expected = judge.expected == Some(Kind::Refusal);
        // A reducer may have taken the pipeline apart.
        if !is_expected && !is_whole_pipeline(judge.target, &case.args)? || subject.has_parts() {
            return Ok(None);
        }
        checked.oracles |= Oracle::Refusal;
        let found = match first_error(log).filter(|_| usage_error(log).is_none()) {
            _ if subject.is_accepted() => leftover_cast(judge, subject)?,
            Some(error) if is_expected || !is_orderly(judge.target, error) => {
                judge.failing_pass(case)?.map(|pass| Failure::new(signature(&pass, error), log.clone()))
            }
            _ => None,
        };
        let Some(mut failure) = found else { return Ok(None) };
        // Without its neighbour, a smaller program may be one that was never meant to compile.
        let needs_neighbour = judge.sought.map(|original| original.log.contains(NEIGHBOUR));
        if needs_neighbour != Some(false) {
            match judge.compiling_neighbour(case, log)? {
                Some(neighbour) => failure.log += &neighbour,
                None if needs_neighbour == Some(true) => return Ok(None),
                None => {}
            }
        }
        Ok(Some(failure))
    }

    fn screen(&self, judge: &Judge<'_>, original: &Failure, programs: &[&str], args: &[String]) -> Result<Vec<Guess>> {
        let own = &original.signature;
        if own.message().contains(CAST) || !judge.target.is_opt() {
            return Ok(Vec::new());
        }
        let is_alike = |error: &str| signature(own.function().unwrap_or_default(), error) == *own;
        screen_shares(judge, programs, args, &[], |share| first_error(&share.stderr).is_some_and(is_alike))
    }
}

fn is_whole_pipeline(target: &Target, args: &[String]) -> Result<bool> {
    let (passes, help) = (pass_names(args), target.help()?);
    Ok(!target.is_opt() || help.passes.iter().any(|pass| pass.is_pipeline && passes.contains(&pass.name)))
}

/// Whether the tool means to refuse: it says that something is not supported, or a pass has a complaint of its own.
pub(crate) fn is_orderly(target: &Target, error: &str) -> bool {
    let says_so = regex!(r"(?i)support|implemented|\bNYI\b|\bTODO\b").is_match(error);
    let is_left_over = regex!(
        r"(?xi)
        legaliz|illegal|unrealized_conversion_cast|materialization|translat|unconverted|left\ over|remain
        |(?:not|fail\w*\ to|cannot|unable\ to)\ (?:be\ )?(?:convert|lower|bufferiz|serializ)"
    );
    let is_listed = config().unsupported.iter().any(|message| error.contains(message));
    // A compiler has no single passes to be given the wrong input.
    says_so || is_listed || target.is_opt() && !is_left_over.is_match(error)
}

/// What follows the op's name differs between versions, and may quote the op.
fn signature(pass: &str, error: &str) -> Signature {
    let end = regex!(r"legalize operation '[^']*'|unresolved (?:\w+ )?materialization").find(error);
    Signature::new(Kind::Refusal, Some(pass), &error[..end.map_or(error.len(), |found| found.end())])
}

/// A pipeline that ends by reconciling casts means to leave none.
fn leftover_cast(judge: &Judge<'_>, subject: &Subject<'_>) -> Result<Option<Failure>> {
    let Some(cast) = subject.run.stdout.lines().find(|line| line.contains(CAST)) else { return Ok(None) };
    if subject.case.input.contains(CAST) || !judge.target.is_opt() {
        return Ok(None);
    }
    let log = judge.rerun(subject.case, &[GENERIC, DUMP_AFTER_EACH_PASS])?.stderr;
    let is_cleanup = |pass: &&str| matches!(*pass, "canonicalize" | "cse" | "symbol-dce");
    let last = dumps(&log).map(|dump| dump.pass).filter(|pass| !is_cleanup(pass)).last();
    let first = dumps(&log).find(|dump| dump.program.contains(CAST));
    Ok(first.filter(|_| last == Some("reconcile-unrealized-casts")).map(|first| {
        let signature = Signature::new(Kind::Refusal, Some(first.pass), &format!("an {CAST} is left over"));
        Failure::new(signature, format!("the pipeline leaves a cast:\n{cast}\n"))
    }))
}

impl Judge<'_> {
    /// A program that differs from the case's in one number or type, and compiles, as a paragraph for the log.
    pub(crate) fn compiling_neighbour(&self, case: &Case, log: &str) -> Result<Option<String>> {
        let op = first_error(log).and_then(|error| regex!(r"'(\w+\.[\w.]+)'").captures(error));
        let mut neighbours = neighbours(&case.input, op.as_ref().map(|op| &op[1]));
        neighbours.truncate(if self.target.is_opt() { MOST_NEIGHBOURS } else { MOST_NEIGHBOURS_ALONE });
        let programs: Vec<_> = neighbours.iter().map(|neighbour| neighbour.program.as_str()).collect();
        let args: Vec<_> = case.args.iter().map(String::as_str).collect();
        let runs = match self.target.is_opt() {
            true => split::run_all(self.target, &programs, &args, &self.options)?,
            false => programs.iter().map(|it| self.target.run(it, &args, &self.options)).collect::<Result<_>>()?,
        };
        let compiles = |run: &Run| run.output().is_some_and(|output| !output.contains(CAST));
        let found = neighbours.iter().zip(&runs).find(|(_, run)| compiles(run));
        Ok(found.map(|(it, _)| format!("\n{NEIGHBOUR}, with {} for {}:\n{}\n", it.new, it.old, it.program)))
    }
}
