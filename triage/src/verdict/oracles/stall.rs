//! A run past its limit of time or memory.

use anyhow::Result;

use super::crash::DUMP_BEFORE_EACH_PASS;
use super::{Check, Guess, Subject, screen_shares};
use crate::signature::{Kind, Signature};
use crate::tool::{Case, Target};
use crate::verdict::dumps::dumps;
use crate::verdict::{Checked, Failure, Judge, Oracle, Oracles, Verdict};

pub(super) struct Stall;

impl Check for Stall {
    fn oracles(&self) -> Oracles {
        Oracle::Hang | Oracle::OutOfMemory
    }

    fn applies_to(&self, _: &Target) -> bool {
        true
    }

    /// A stack sampled in an endless loop differs from run to run, so a stall is known by the last pass that began.
    fn shortcut(&self, judge: &Judge<'_>, case: &Case) -> Result<Option<Verdict>> {
        if !judge.target.is_opt() {
            return Ok(None);
        }
        let run = judge.rerun(case, &[DUMP_BEFORE_EACH_PASS])?;
        let Some(kind) = run.stall() else { return Ok(None) };
        let last = dumps(&run.stderr).last();
        let log = last.map_or(&*run.stderr, |dump| dump.rest).to_owned();
        let signature = Signature::new(kind, last.map(|dump| dump.pass), "").labelled_by(&log);
        Ok(Some(Verdict::Failed(Failure::new(signature, log))))
    }

    fn examine(&self, _: &Judge<'_>, subject: &Subject<'_>, _: &mut Checked) -> Result<Option<Failure>> {
        let failure = |kind: Kind| Failure::new(Signature::new(kind, None, ""), subject.run.stderr.clone());
        Ok(subject.run.stall().map(failure))
    }

    fn screen(&self, judge: &Judge<'_>, original: &Failure, programs: &[&str], args: &[String]) -> Result<Vec<Guess>> {
        screen_shares(judge, programs, args, &[], |share| share.stall() == Some(original.signature.kind()))
    }
}
