//! Makes a failing case small while it goes on failing in the same way. See docs/minimizing.md.

mod aliases;
mod driver;
mod edits;
mod findings;
mod flaws;
pub(crate) mod in_process;
mod interest;
mod interestingness;
mod obvious;
mod passes;
mod pipeline;
mod safeguards;
mod script;
mod search;
mod size;
mod spelling;
mod stages;
mod structure;
#[cfg(test)]
mod tests;
mod text;
mod tokens;

use std::sync::atomic::AtomicBool;
use std::time::Instant;

use anyhow::Result;
use regex::Regex;

use crate::interrupt::Interrupted;
use crate::signature::{Signature, Site};
use crate::tool::flags::{ALLOW_UNREGISTERED, has_flag};
use crate::tool::{Case, Target};
use crate::verdict::{Failure, Rate};
pub(crate) use flaws::Flaw;
use interest::{Confirmation, Interest};
use interestingness::Interestingness;
pub(crate) use script::Script;
use search::{Search, Stopped};
pub(crate) use size::Size;

/// What makes a case interesting.
#[derive(Clone, Copy)]
pub(crate) enum Goal<'a> {
    /// It fails with this signature, or else with that of the first run.
    Failure(Option<&'a Signature>),
    /// The target prints a match, on standard output or standard error.
    Output(&'a Regex),
    Script(&'a Script),
}

type Observer<'a> = &'a dyn Fn(&Progress<'_>) -> Result<()>;
type Condition<'a> = &'a (dyn Fn(&Case) -> Result<bool> + Sync);

#[derive(Clone, Copy)]
pub(crate) struct Settings<'a> {
    pub(crate) goal: Goal<'a>,
    /// What else must hold of a candidate. It is asked only of those that meet the goal.
    pub(crate) condition: Option<Condition<'a>>,
    /// What a candidate must not be, where that is quicker to tell than to run it.
    pub(crate) veto: Option<&'a (dyn Fn(&Case) -> bool + Sync)>,
    /// At least one.
    pub(crate) jobs: usize,
    /// The search stops here. Checking its result takes a few runs more.
    pub(crate) deadline: Option<Instant>,
    /// Set this to stop the search, as at the deadline.
    pub(crate) stop: Option<&'a AtomicBool>,
    /// Called after each run. An error ends the reduction.
    pub(crate) progress: Option<Observer<'a>>,
}

impl Default for Settings<'_> {
    fn default() -> Self {
        Self {
            goal: Goal::Failure(None),
            condition: None,
            veto: None,
            jobs: 1,
            deadline: None,
            stop: None,
            progress: None,
        }
    }
}

pub(crate) struct Progress<'a> {
    /// The smallest case so far.
    pub(crate) best: &'a Case,
    pub(crate) size: Size,
    pub(crate) runs: u64,
    /// What is being tried.
    pub(crate) step: &'static str,
}

pub(crate) enum Outcome {
    Reduced(Box<Reduction>),
    /// With what happened instead.
    NotFailing(String),
}

pub(crate) struct Reduction {
    pub(crate) case: Case,
    /// How `case` fails, with names in its log; after Ctrl-C, how the original did. `None` for other goals.
    pub(crate) failure: Option<Failure>,
    /// Set if `case` does not fail every time.
    pub(crate) flaky: Option<Rate>,
    /// The target refuses the program even with no pass, as it did the original.
    pub(crate) invalid_input: bool,
    /// What is unnatural about `case`. If the search is complete, the failure was lost with each try to mend it.
    pub(crate) needs: Vec<Flaw>,
    pub(crate) runs: u64,
    /// False after the deadline, the stop flag or Ctrl-C.
    pub(crate) complete: bool,
    /// One candidate for each other site that crashed. They were not confirmed alone, and may be known bugs.
    pub(crate) side_findings: Vec<(Site, Case)>,
}

/// Ctrl-C is an error only until the failure has been seen. After that it gives the best case so far.
pub(crate) fn reduce(target: &Target, original: &Case, settings: &Settings<'_>) -> Result<Outcome> {
    let target = target.counting();
    match driver::reduce(&target, original, settings)? {
        Some(reduction) => Ok(Outcome::Reduced(Box::new(reduction))),
        None => search_on(&target, original, settings),
    }
}

fn search_on(target: &Target, original: &Case, settings: &Settings<'_>) -> Result<Outcome> {
    let mut interest = match Interest::study(target, original, settings.goal, true)? {
        Ok(interest) => interest,
        Err(instead) => return Ok(Outcome::NotFailing(instead)),
    };
    let mut side_findings = Vec::new();
    let (found, confirmation) = loop {
        let mut search = Search::new(&interest, settings, original);
        let mut found = search.run(original)?;
        side_findings.extend(search.into_side_findings());
        match interest.confirm(&mut found.case, original) {
            Ok(Some(confirmation)) => break (found, confirmation),
            Ok(None) if found.complete && interest.is_carried() => {
                tracing::info!("the result did not hold under its own flags; starting again");
                match Interest::study(target, original, settings.goal, false)? {
                    Ok(plain) => interest = plain,
                    Err(instead) => return Ok(Outcome::NotFailing(instead)),
                }
            }
            Ok(None) if found.complete && interest.tighten(original)? => {
                tracing::info!("the result did not hold; starting again");
            }
            Ok(None) => break (Found::unfinished(original.clone()), interest.as_studied()),
            Err(error) if error.is::<Interrupted>() => break (Found::unfinished(found.case), interest.as_studied()),
            Err(error) => return Err(error),
        }
    };
    let (needs, runs, Found { case, complete, .. }) = (found.flaws(), interest.runs(), found);
    let Confirmation { failure, flaky, is_valid } = confirmation;
    // An op that crashes its verifier does so at a new site for each further fault, and all are one report.
    side_findings.retain(|_| is_valid);
    let reduction = Reduction { case, failure, flaky, invalid_input: !is_valid, needs, runs, complete, side_findings };
    Ok(Outcome::Reduced(Box::new(reduction)))
}

/// Where a search ended.
struct Found {
    case: Case,
    complete: bool,
    /// The failure is lost when the target writes the program.
    needs_own_form: bool,
}

impl Found {
    fn unfinished(case: Case) -> Self {
        Self { case, complete: false, needs_own_form: false }
    }

    fn flaws(&self) -> Vec<Flaw> {
        let mut found = flaws::find(&self.case.input);
        found.extend(has_flag(&self.case.args, ALLOW_UNREGISTERED).then_some(Flaw::UnregisteredOps));
        let is_generic = self.case.input.lines().filter_map(flaws::Statement::of).any(|op| op.is_generic);
        found.extend((self.needs_own_form && is_generic).then_some(Flaw::GenericForm));
        found.sort();
        found.dedup();
        found
    }
}

impl Search<'_> {
    fn run(&mut self, original: &Case) -> Result<Found> {
        let stopped = match self.reduce(original) {
            Err(error) if error.is::<Stopped>() => self.present_best(),
            other => other,
        };
        match stopped {
            Err(error) if error.is::<Interrupted>() => Ok(Found::unfinished(self.best().clone())),
            other => other,
        }
    }
}
