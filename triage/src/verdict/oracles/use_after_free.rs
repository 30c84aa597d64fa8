//! A run that dies or changes once the allocator overwrites what is freed, and what is new.

use anyhow::Result;

use super::crash::located;
use super::{Check, Guess, Subject, first_difference, nondeterminism, screen_shares};
use crate::exec::{Exit, Poison, RunOptions};
use crate::signature::{Kind, Signature};
use crate::tool::flags::pass_names;
use crate::tool::{Case, Target};
use crate::verdict::{Checked, Failure, Judge, Oracle, Oracles};

const CHANGES: &str = "the output changes";
/// So many more poisoned runs must differ from the plain one.
const RUNS_TO_BE_SURE: usize = 3;

pub(super) struct UseAfterFree;

impl Check for UseAfterFree {
    fn oracles(&self) -> Oracles {
        Oracle::UseAfterFree.into()
    }

    fn applies_to(&self, target: &Target) -> bool {
        !target.is_built_in()
    }

    fn examine(&self, judge: &Judge<'_>, subject: &Subject<'_>, checked: &mut Checked) -> Result<Option<Failure>> {
        // Freed memory may kill a plain run too, now and then. A bucket's bug is then still its own.
        let is_expected = judge.expected.is_some_and(Kind::needs_poison);
        if subject.run.stall().is_some() || subject.run.crash().is_some() && !(is_expected && judge.is_claimed) {
            return Ok(None);
        }
        checked.oracles |= Oracle::UseAfterFree;
        let (case, poisoned) = (subject.case, poisoned(judge));
        let run = poisoned.rerun(case, &[])?;
        let heading = format!("with {}", Kind::UseAfterFree.environment().join(" "));
        if let Some(crash) = run.crash().filter(|crash| crash.kind().is_crash()) {
            let kind = match judge.expected.filter(|_| subject.run.crash().is_some()) {
                Some(kind) => kind,
                None if dies_of_new_memory(judge, case)? => Kind::UninitializedRead,
                None => Kind::UseAfterFree,
            };
            let signature = located(&poisoned, crash, case)?.on_poison(kind, &run.stderr);
            return Ok(Some(Failure::new(signature, format!("{heading}, the run dies:\n{}", run.stderr))));
        }
        let Some(plain) = subject.run.output().filter(|_| matches!(run.exit, Exit::Code(0 | 1))) else {
            return Ok(None);
        };
        if run.stdout == plain || run.stdout_is_cut || !always_changes(judge, case, plain)? {
            return Ok(None);
        }
        let pass = poisoned.failing_pass(case)?.or(pass_names(&case.args).pop());
        let signature = Signature::new(Kind::UseAfterFree, pass.as_deref(), CHANGES);
        let log = format!("{heading}, {CHANGES}\n{}{}", first_difference(plain, &run.stdout), run.stderr);
        Ok(Some(Failure::new(signature, log)))
    }

    fn screen(&self, judge: &Judge<'_>, original: &Failure, programs: &[&str], args: &[String]) -> Result<Vec<Guess>> {
        if original.signature.message() == CHANGES {
            return Ok(Vec::new());
        }
        screen_shares(&poisoned(judge), programs, args, &[], |share| share.crash().is_some())
    }
}

fn poisoned<'t>(judge: &Judge<'t>) -> Judge<'t> {
    judge.with_options(RunOptions { poison: Some(Poison::All), ..judge.options })
}

fn dies_of_new_memory(judge: &Judge<'_>, case: &Case) -> Result<bool> {
    let judge = judge.with_options(RunOptions { poison: Some(Poison::NewMemory), ..judge.options });
    Ok(judge.rerun(case, &[])?.crash().is_some())
}

/// The settings also move objects, so an order that depends on addresses changes too. Garbage changes what is printed,
/// and not only its order.
fn always_changes(judge: &Judge<'_>, case: &Case, plain: &str) -> Result<bool> {
    let words = |text: &str| {
        let mut words: Vec<_> =
            text.split_whitespace().filter(|word| !word.contains(['%', '^', '#', '@'])).map(str::to_owned).collect();
        words.sort_unstable();
        words
    };
    for _ in 0..RUNS_TO_BE_SURE {
        if words(&poisoned(judge).rerun(case, &[])?.stdout) == words(plain) {
            return Ok(false);
        }
    }
    Ok(judge.target.is_opt() && nondeterminism::on_suspicion(judge, case)?.is_none())
}
