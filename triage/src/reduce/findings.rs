//! A reduction's results as findings for the store.

use anyhow::Result;

use super::{Flaw, Reduction};
use crate::exec::RunOptions;
use crate::interrupt::Interrupted;
use crate::store::{Finding, Marks};
use crate::tool::{Case, Target};
use crate::verdict::{Judge, Oracle};

impl Reduction {
    /// The result as a better example of its bucket. `None` if a script or a pattern was the goal.
    pub(crate) fn finding(&self, target: &Target) -> Option<Finding> {
        let marks = Marks {
            flaky: self.flaky.is_some(),
            invalid_input: self.invalid_input,
            unregistered_ops: self.needs.contains(&Flaw::UnregisteredOps),
            reduced: self.complete,
            absurd_input: self.complete && self.needs.iter().any(|flaw| flaw.is_absurd()),
            generic_form: self.needs.contains(&Flaw::GenericForm),
            ..Marks::default()
        };
        Some(Finding { count: 0, ..Finding::new(target, self.case.clone(), self.failure.clone()?, marks) })
    }

    /// The side findings that fail alone, one for each signature but the result's. Ctrl-C cuts the list short.
    pub(crate) fn confirm_side_findings(&self, target: &Target) -> Result<Vec<Finding>> {
        let mut findings: Vec<Finding> = Vec::new();
        for (_, case) in &self.side_findings {
            let found = match confirm(target, case) {
                Err(error) if error.is::<Interrupted>() => break,
                found => found?,
            };
            let mut known =
                findings.iter().map(|known| &known.signature).chain(self.failure.iter().map(|own| &own.signature));
            findings.extend(found.filter(|found| !known.any(|known| *known == found.signature)));
        }
        Ok(findings)
    }
}

fn confirm(target: &Target, case: &Case) -> Result<Option<Finding>> {
    let judge = Judge::new(target, Oracle::Crash).with_options(RunOptions { as_pasted: true, ..RunOptions::default() });
    let Some(failure) = judge.judge(case)?.failure() else { return Ok(None) };
    Ok(Some(Finding::new(target, case.clone(), failure, Marks::of(target, case)?)))
}
