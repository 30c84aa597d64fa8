//! Makes a failing case small while it goes on failing in the same way. See docs/minimizing.md.

mod edits;
mod findings;
pub(crate) mod in_process;
mod interest;
mod interestingness;
mod pipeline;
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
use crate::signature::Signature;
use crate::tool::{Case, Target};
use crate::verdict::{Failure, Rate};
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

#[derive(Clone, Copy)]
pub(crate) struct Settings<'a> {
    pub(crate) goal: Goal<'a>,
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
        Self { goal: Goal::Failure(None), jobs: 1, deadline: None, stop: None, progress: None }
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
    pub(crate) runs: u64,
    /// False after the deadline, the stop flag or Ctrl-C.
    pub(crate) complete: bool,
    /// One candidate for each other site that crashed. They were not confirmed alone, and may be known bugs.
    pub(crate) side_findings: Vec<Case>,
}

/// Ctrl-C is an error only until the failure has been seen. After that it gives the best case so far.
pub(crate) fn reduce(target: &Target, original: &Case, settings: &Settings<'_>) -> Result<Outcome> {
    let mut interest = match Interest::study(target, original, settings.goal)? {
        Ok(interest) => interest,
        Err(instead) => return Ok(Outcome::NotFailing(instead)),
    };
    let mut side_findings = Vec::new();
    let (case, complete, confirmation) = loop {
        let mut search = Search::new(&interest, settings, original);
        let (case, complete) = search.run(original)?;
        side_findings.extend(search.into_side_findings());
        let as_studied = Confirmation { failure: interest.failure().cloned(), flaky: interest.flaky() };
        match interest.confirm(&case) {
            Ok(Some(confirmation)) => break (case, complete, confirmation),
            Ok(None) if complete && interest.tighten() => tracing::info!("the result did not hold; starting again"),
            Ok(None) => break (original.clone(), false, as_studied),
            Err(error) if error.is::<Interrupted>() => break (case, false, as_studied),
            Err(error) => return Err(error),
        }
    };
    let Confirmation { failure, flaky } = confirmation;
    let (runs, invalid_input) = (interest.runs(), !interest.was_valid());
    Ok(Outcome::Reduced(Box::new(Reduction { case, failure, flaky, invalid_input, runs, complete, side_findings })))
}

impl Search<'_> {
    /// The result, and whether the search came to its end.
    fn run(&mut self, original: &Case) -> Result<(Case, bool)> {
        match self.reduce(original) {
            Ok(case) if Size::of(&case) > Size::of(original) => Ok((original.clone(), true)),
            Ok(case) => Ok((case, true)),
            Err(error) if error.is::<Stopped>() || error.is::<Interrupted>() => Ok((self.best().clone(), false)),
            Err(error) => Err(error),
        }
    }
}
