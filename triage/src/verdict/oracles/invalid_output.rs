//! Valid input that a pass makes invalid.

use std::time::Duration;

use anyhow::Result;

use super::{Check, Guess, Subject, screen_shares};
use crate::signature::Signature;
use crate::tool::flags::{DUMP_AFTER_FAILURE, NO_VERIFY_EACH};
use crate::tool::{first_error, usage_error};
use crate::verdict::{Checked, Failure, Judge, Oracle, Oracles};

const LEAST_PATIENCE: Duration = Duration::from_millis(200);

pub(super) struct InvalidOutput;

impl Check for InvalidOutput {
    fn oracles(&self) -> Oracles {
        Oracle::InvalidOutput.into()
    }

    /// A pass that declines its input does so with or without the verifier. An error that needs the verifier to run
    /// between passes means that a pass broke the program.
    fn examine(&self, judge: &Judge<'_>, subject: &Subject<'_>, checked: &mut Checked) -> Result<Option<Failure>> {
        checked.oracles |= Oracle::InvalidOutput;
        let (case, log) = (subject.case, &subject.run.stderr);
        let Some(error) = first_error(log).filter(|_| !subject.is_accepted() && usage_error(log).is_none()) else {
            return Ok(None);
        };
        // The error of a pass comes again as soon, whereas the later passes may never end on a broken program.
        let unverified = judge.with_stall(Some(LEAST_PATIENCE.max(subject.run.cpu * 10)));
        if first_error(&unverified.rerun(case, &[NO_VERIFY_EACH])?.stderr) == Some(error) {
            return Ok(None);
        }
        let signature = judge.failing_pass(case)?.map(|pass| Signature::of_invalid_output(Some(&pass), error, log));
        Ok(signature.map(|signature| Failure::new(signature, log.clone())))
    }

    fn screen(&self, judge: &Judge<'_>, original: &Failure, programs: &[&str], args: &[String]) -> Result<Vec<Guess>> {
        let own = &original.signature;
        screen_shares(judge, programs, args, &[DUMP_AFTER_FAILURE], |share| {
            share.stderr.contains("IR Dump After")
                && first_error(&share.stderr)
                    .is_some_and(|error| Signature::of_invalid_output(own.function(), error, &share.stderr) == *own)
        })
    }
}
