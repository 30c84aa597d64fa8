//! Passes that change what a program computes.

use anyhow::Result;

use super::{Check, Guess, Subject};
use crate::signature::Kind;
use crate::tool::{self, Case, Settle, Target, usage_error};
use crate::verdict::{Checked, Failure, Judge, Oracle, Oracles, Verdict};

pub(super) struct WrongCode;

impl Check for WrongCode {
    fn oracles(&self) -> Oracles {
        Oracle::WrongCode.into()
    }

    fn applies_to(&self, target: &Target) -> bool {
        target.kind() != tool::Kind::Translator
    }

    fn shortcut(&self, judge: &Judge<'_>, case: &Case) -> Result<Option<Verdict>> {
        if !judge.needs_only_dumps() {
            return Ok(None);
        }
        let mut checked = Checked::default();
        let failure = judge.wrong_code(case, None, &mut checked)?;
        Ok(Some(failure.map_or(Verdict::Accepted { output: None, checked }, Verdict::Failed)))
    }

    fn examine(&self, judge: &Judge<'_>, subject: &Subject<'_>, checked: &mut Checked) -> Result<Option<Failure>> {
        if !judge.target.is_opt() {
            return compiled(judge, subject, checked);
        }
        if subject.is_accepted() {
            checked.uncompared = subject.obstacle().map(str::to_owned);
            let Some(printed) = subject.printed(judge)? else { return Ok(None) };
            return judge.wrong_code(subject.case, Some(printed), checked);
        }
        // A pass that fails must not hide what one before it got wrong. A crash is the graver finding, unless it is
        // the wrong code that is asked for.
        let may_hide = judge.expected.map_or_else(|| subject.run.crash().is_none(), |kind| kind == Kind::WrongCode);
        if !may_hide || usage_error(&subject.run.stderr).is_some() || subject.has_parts() {
            return Ok(None);
        }
        judge.wrong_code(subject.case, None, &mut Checked::default())
    }

    fn screen(&self, judge: &Judge<'_>, original: &Failure, programs: &[&str], args: &[String]) -> Result<Vec<Guess>> {
        if !judge.target.is_opt() {
            return Ok(Vec::new());
        }
        let first = judge.in_search_of(original).first_miscompiled(programs, args)?;
        let judged = first.map_or(programs.len(), |first| first + 1);
        Ok((0..judged).map(|index| Guess::from(Some(index) == first)).collect())
    }
}

fn compiled(judge: &Judge<'_>, subject: &Subject<'_>, checked: &mut Checked) -> Result<Option<Failure>> {
    if subject.run.stdout_is_cut {
        checked.uncompared = subject.obstacle().map(str::to_owned);
    } else if subject.is_accepted() {
        match judge.wrong_when_compiled(subject.case, subject.run.bytes()).settle()? {
            Ok(Some(finding)) => return Ok(Some(finding.into_failure(None))),
            Ok(None) => (checked.oracles, checked.execution) = (checked.oracles | Oracle::WrongCode, Some(Ok(()))),
            Err(why) => checked.uncompared = Some(why),
        }
    }
    Ok(None)
}
