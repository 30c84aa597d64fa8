//! Wrong code in dialects that the interpreter does not know. The tool's own routes say what their ops mean.
//!
//! A program is compared with and without the passes, an op's fold with its lowering, and one route with another.

mod audit;
mod blame;
mod constants;
mod meaning;
mod reference;
mod unit;

use anyhow::Result;
use shakedown_ir::Module;

use super::Judge;
use super::execution::Depth;
use super::wrong_code::Finding;
use crate::project::routes::{Routes, foreign_dialects};
use crate::tool::flags::GENERIC;
use crate::tool::{Attempt, Case, Generic, Halt, Settle, not_tried};
pub(super) use audit::report;
pub(crate) use audit::{Dispute, Party};
use blame::{Blame, Inquiry};
pub(crate) use constants::Constants;
pub(crate) use meaning::{Meaning, functions};
pub(crate) use reference::{Compared, Reference};

const NO_RUN: &str = "the meaning of its ops is what the tool's own lowering makes of them, and that was interpreted";

impl Judge<'_> {
    /// Whether the program has foreign dialects, and the tool something that may lower them.
    pub(super) fn may_route(&self, module: &Module) -> Result<bool> {
        let dialects = foreign_dialects(module);
        Ok(!dialects.is_empty() && !self.target.is_built_in() && Routes::of(self.target)?.may_lower(&dialects)?)
    }

    /// `output` is the target's for `case` in generic form, if that is at hand.
    pub(super) fn wrong_by_routes(&self, case: &Case, output: Option<&str>) -> Attempt<Option<Finding>> {
        let read = |text: Option<&str>, what: &str| {
            text.and_then(Generic::read).ok_or_else(|| Halt::NotTried(format!("there is no {what} that can be read")))
        };
        let routes = &Routes::of(self.target)?;
        let input = read(self.in_generic_form(&case.input)?.as_deref(), "input")?;
        let typed_ops = Meaning::typed_ops(routes, &input)?;
        if self.search.is_some_and(|search| typed_ops.iter().any(|op| !search.typed_ops.contains(op))) {
            return not_tried("it may no longer be well-typed");
        }
        let before = &Meaning::of(routes, input)?.map_err(Halt::NotTried)?;
        let run = output.is_none().then(|| self.rerun(case, &[GENERIC])).transpose()?;
        let output = read(output.or(run.as_ref().and_then(|run| run.output())), "output")?;
        let mut inquiry = Inquiry { judge: self, routes, case, before, constants: Constants::default() };
        [&before.program, &output].iter().for_each(|program| inquiry.constants.learn(&program.module));
        let blame = compare(&inquiry, &inquiry.meaning(output)?)?;
        Ok(blame.map(|Blame { signature, pass, report }| Finding {
            signature,
            pass,
            report,
            depth: Depth::Routed,
            runs: Err(NO_RUN.to_owned()),
            typed_ops,
        }))
    }
}

/// Each route in turn is the reference. It is not tried unless one of them comes to a conclusion.
fn compare(inquiry: &Inquiry<'_>, after: &Meaning) -> Attempt<Option<Blame>> {
    let names = Vec::from_iter(inquiry.before.routes());
    let (mut is_compared, mut obstacle) = (false, None);
    for route in names.iter().copied().map(Some).chain(names.is_empty().then_some(None)) {
        let is_sole_and_taken = route.filter(|_| names.len() == 1).map(|route| inquiry.takes(route)).transpose()?;
        let attempt = Reference::of(inquiry.routes, inquiry.before, route).map_err(Halt::NotTried);
        let attempt = attempt.and_then(|reference| match reference.compare(after) {
            Compared::Same if is_sole_and_taken == Some(true) => inquiry.against_folds(&reference),
            Compared::Same => Ok(None),
            Compared::Different(report) => inquiry.blame(&reference, after, report).map(Some),
            Compared::Open(why) => not_tried(why),
        });
        match attempt.settle()? {
            Ok(None) => is_compared = true,
            Ok(blame) => return Ok(blame),
            Err(why) => obstacle = obstacle.or(Some(why)),
        }
    }
    obstacle.filter(|_| !is_compared).map_or(Ok(None), not_tried)
}
