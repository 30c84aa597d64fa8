//! A reduction's results as findings for the store.

use anyhow::Result;

use super::Reduction;
use crate::interrupt::Interrupted;
use crate::store::{Finding, Marks};
use crate::target::{Case, Failure, Oracles, RunOptions, Target, flag_name};

impl Reduction {
    /// The result as a better example of its bucket. `None` if a script or a pattern was the goal.
    pub(crate) fn finding(&self, target: &Target) -> Option<Finding> {
        let marks = Marks {
            flaky: self.flaky.is_some(),
            invalid_input: self.invalid_input,
            unregistered_ops: self.case.args.iter().any(|arg| flag_name(arg) == "allow-unregistered-dialect"),
            reduced: self.complete,
        };
        Some(finding(target, &self.case, self.failure.clone()?, marks, 0))
    }

    /// The side findings that fail alone, one for each signature but the result's. Ctrl-C cuts the list short.
    pub(crate) fn confirm_side_findings(&self, target: &Target) -> Result<Vec<Finding>> {
        let mut findings: Vec<Finding> = Vec::new();
        for case in &self.side_findings {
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
    let options = RunOptions { oracles: Oracles::Crashes, ..RunOptions::default() };
    let Some(failure) = target.judge(case, &options)?.failure() else { return Ok(None) };
    let invalid_input = target.to_generic(&case.input)?.is_err();
    Ok(Some(finding(target, case, failure, Marks { invalid_input, ..Marks::default() }, 1)))
}

fn finding(target: &Target, case: &Case, Failure { signature, log }: Failure, marks: Marks, count: u64) -> Finding {
    Finding { signature, case: case.clone(), log, count, marks, target: target.identity().clone() }
}
