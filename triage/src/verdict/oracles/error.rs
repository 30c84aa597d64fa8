//! An orderly error. It is a failure only where a report claims one.

use anyhow::Result;

use super::{Check, Guess, Subject, screen_shares};
use crate::signature::{Kind, Signature};
use crate::tool::{Target, first_error};
use crate::verdict::{Checked, Failure, Judge, Oracle, Oracles};

pub(super) struct Error;

impl Check for Error {
    fn oracles(&self) -> Oracles {
        Oracle::Crash.into()
    }

    fn sees(&self, kind: Kind) -> bool {
        kind == Kind::Error
    }

    fn applies_to(&self, _: &Target) -> bool {
        true
    }

    fn examine(&self, judge: &Judge<'_>, subject: &Subject<'_>, _: &mut Checked) -> Result<Option<Failure>> {
        let log = &subject.run.stderr;
        let is_claimed = judge.expected == Some(Kind::Error) && !subject.is_accepted();
        Ok(signature(log).filter(|_| is_claimed).map(|signature| Failure::new(signature, log.clone())))
    }

    fn screen(&self, judge: &Judge<'_>, original: &Failure, programs: &[&str], args: &[String]) -> Result<Vec<Guess>> {
        let is_alike = |seen: Signature| seen.message() == original.signature.message();
        screen_shares(judge, programs, args, &[], |share| signature(&share.stderr).is_some_and(is_alike))
    }
}

fn signature(log: &str) -> Option<Signature> {
    first_error(log).map(|error| Signature::new(Kind::Error, None, error))
}
