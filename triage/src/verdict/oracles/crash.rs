//! A signal, a failed assertion, a panic or a sanitizer's report.

use anyhow::Result;

use super::{Check, Guess, Subject, screen_shares};
use crate::signature::Signature;
use crate::tool::{Case, Target};
use crate::verdict::dumps::{WHOLE_PROGRAMS, dumps};
use crate::verdict::{Checked, Failure, Judge, Oracle, Oracles};

pub(super) const DUMP_BEFORE_EACH_PASS: &str = "--mlir-print-ir-before-all";

pub(super) struct Crash;

impl Check for Crash {
    fn oracles(&self) -> Oracles {
        Oracle::Crash.into()
    }

    fn applies_to(&self, _: &Target) -> bool {
        true
    }

    fn examine(&self, judge: &Judge<'_>, subject: &Subject<'_>, _: &mut Checked) -> Result<Option<Failure>> {
        let Some(signature) = subject.run.crash() else { return Ok(None) };
        Ok(Some(Failure::new(located(judge, signature, subject.case)?, subject.run.stderr.clone())))
    }

    fn screen(&self, judge: &Judge<'_>, _: &Failure, programs: &[&str], args: &[String]) -> Result<Vec<Guess>> {
        screen_shares(judge, programs, args, &[], |share| share.crash().is_some())
    }
}

/// Tells a crash that left no trace from others: by the op whose fold crashes, or else by the last pass that began.
pub(super) fn located(judge: &Judge<'_>, signature: Signature, case: &Case) -> Result<Signature> {
    if !signature.is_anonymous() || !judge.target.is_opt() {
        return Ok(signature);
    }
    let run = judge.rerun(case, &[&WHOLE_PROGRAMS[..], &[DUMP_BEFORE_EACH_PASS]].concat())?;
    let Some(last) = dumps(&run.stderr).last() else { return Ok(signature) };
    Ok(match judge.crashing_fold(last.program)? {
        Some(op) => signature.in_fold(&op),
        None => signature.in_pass(last.pass),
    })
}
