//! The oracles: one file for each way in which a case can go wrong, behind one trait.

mod crash;
mod error;
mod invalid_output;
mod non_convergence;
mod nondeterminism;
mod pattern_api;
mod refusal;
mod round_trip;
mod slow;
mod stall;
mod use_after_free;
mod wrong_code;

use std::cell::OnceCell;

use anyhow::Result;

use super::{Checked, Failure, Judge, Oracles, Verdict, oracle_for};
use crate::exec::{Exit, Run};
use crate::signature::{Kind, Site};
use crate::tool::flags::{GENERIC, SPLIT, has_flag, pass_names, with_flags};
use crate::tool::pack::{MARKER, split};
use crate::tool::{Case, Target};
pub(crate) use nondeterminism::flags_of_run;
pub(crate) use pattern_api::{fruitless_tries, undeclared_dialect};
pub(crate) use refusal::is_orderly;

/// In the order in which they are asked. The first failure is the verdict.
pub(super) const ALL: [&dyn Check; 12] = [
    &stall::Stall,
    &non_convergence::NonConvergence,
    &slow::Slow,
    &wrong_code::WrongCode,
    &use_after_free::UseAfterFree,
    &pattern_api::PatternApi,
    &crash::Crash,
    &invalid_output::InvalidOutput,
    &refusal::Refusal,
    &error::Error,
    &nondeterminism::Nondeterminism,
    &round_trip::RoundTrip,
];

/// What an oracle does. Only a [`Judge`] calls it.
pub(super) trait Check {
    /// The names under which it is asked for.
    fn oracles(&self) -> Oracles;

    /// Whether failures of this kind are its own.
    fn sees(&self, kind: Kind) -> bool {
        kind != Kind::Error && self.oracles().contains(oracle_for(kind))
    }

    /// Whether it may find the reason for a failure of this kind, which is then the finding.
    fn explains(&self, _: Kind) -> bool {
        false
    }

    fn applies_to(&self, target: &Target) -> bool {
        target.is_opt()
    }

    /// The verdict on a case that is expected to fail in this way, if that is to be had without a plain run.
    fn shortcut(&self, _: &Judge<'_>, _: &Case) -> Result<Option<Verdict>> {
        Ok(None)
    }

    /// The failure that it sees, however the plain run ended. It may run the case again.
    fn examine(&self, judge: &Judge<'_>, subject: &Subject<'_>, checked: &mut Checked) -> Result<Option<Failure>>;

    /// For the first of many programs, in a few runs, whether they may fail under `args` as `original` did.
    /// With no guesses, each is judged alone.
    fn screen(&self, _: &Judge<'_>, _original: &Failure, _programs: &[&str], _args: &[String]) -> Result<Vec<Guess>> {
        Ok(Vec::new())
    }
}

/// What a packed run suggests. Only [`Judge::judge`] can confirm it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Guess {
    Yes,
    No,
    OtherCrash(Site),
}

impl From<bool> for Guess {
    fn from(is_alike: bool) -> Self {
        if is_alike { Self::Yes } else { Self::No }
    }
}

/// Screens programs by their shares of one run with more `flags`.
fn screen_shares(
    judge: &Judge<'_>,
    programs: &[&str],
    args: &[String],
    flags: &[&str],
    is_alike: impl Fn(&Run) -> bool,
) -> Result<Vec<Guess>> {
    let shares = split::run_until_failure(judge.target, programs, &with_flags(args, flags), &judge.options)?;
    let guess = |share: &Run| match is_alike(share) {
        true => Guess::Yes,
        false => share.crash_site().map_or(Guess::No, Guess::OtherCrash),
    };
    Ok(shares.iter().map(guess).collect())
}

/// The lines at which two outputs first differ, for a log.
fn first_difference(one: &str, other: &str) -> String {
    const LINES: usize = 6;
    let same = one.lines().zip(other.lines()).take_while(|(one, other)| one == other).count();
    let shown = |text: &str| text.lines().skip(same).take(LINES).map(|line| format!("  {line}\n")).collect::<String>();
    format!("From line {}, one has:\n{}and another:\n{}", same + 1, shown(one), shown(other))
}

/// A case and its plain run.
pub(super) struct Subject<'a> {
    pub(super) case: &'a Case,
    pub(super) run: Run,
    /// The run that prints the output in generic form, once an oracle has asked for that.
    pub(super) generic: OnceCell<Run>,
}

impl Subject<'_> {
    fn is_accepted(&self) -> bool {
        self.run.exit == Exit::Code(0)
    }

    fn has_passes(&self) -> bool {
        !pass_names(&self.case.args).is_empty()
    }

    fn has_parts(&self) -> bool {
        has_flag(&self.case.args, SPLIT) && self.case.input.contains(MARKER)
    }

    /// Why the output of an accepted case is not one program that can be read.
    fn obstacle(&self) -> Option<&'static str> {
        match () {
            () if self.run.stdout_is_cut => Some("the output is too long"),
            () if self.has_parts() => Some("the file has several parts"),
            () if has_flag(&self.case.args, "--emit-bytecode") => Some("the output is bytecode"),
            () => None,
        }
    }

    /// The output in custom and in generic form.
    fn printed(&self, judge: &Judge<'_>) -> Result<Option<(&str, &str)>> {
        let Some(custom) = self.run.output().filter(|_| self.obstacle().is_none()) else { return Ok(None) };
        let generic = match self.generic.get() {
            Some(run) => run,
            None => {
                let run = judge.rerun(self.case, &[GENERIC])?;
                self.generic.get_or_init(|| run)
            }
        };
        Ok(generic.output().map(|generic| (custom, generic)))
    }
}
