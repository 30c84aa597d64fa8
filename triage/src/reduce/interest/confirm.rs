//! The runs after the search: whether the result fails without its shortcuts.

use anyhow::{Context, Result};

use super::{Confirmation, Interest};
use crate::exec::{Exit, RunOptions};
use crate::reduce::interestingness::Interestingness;
use crate::signature::Kind;
use crate::tool::Case;
use crate::tool::flags::{ALLOW_UNREGISTERED, NO_THREADS, has_flag};
use crate::verdict::{Failure, Judge, Rate, Reruns, Verdict};

/// How a result fails, and how often if not always.
type Confirmed = (Option<Failure>, Option<Rate>);

impl Interest<'_> {
    /// Checks a result without the shortcuts of the search. `None` if one of them misled it.
    pub(in crate::reduce) fn confirm(&self, case: &mut Case, original: &Case) -> Result<Option<Confirmation>> {
        let is_valid = self.read(case)?.exit == Exit::Code(0);
        if self.was_valid && !is_valid {
            return Ok(None);
        }
        let confirmed =
            if self.is_carried() { self.confirm_carried(case, original)? } else { self.confirm_plain(case)? };
        Ok(confirmed.map(|(failure, flaky)| Confirmation { failure, flaky, is_valid }))
    }

    /// The verdict of the command that the user gets, and the original's failure if that is what it shows.
    fn pasted(&self, case: &Case) -> Result<(Verdict, Option<Failure>)> {
        let original = &self.failure().context("only a failure has a plain command")?.signature;
        let options = RunOptions { as_pasted: true, ..RunOptions::default() };
        let verdict = Judge::expecting(&self.target, original.kind()).with_options(options).judge(case)?;
        Ok((verdict.clone(), verdict.failure().filter(|failure| failure.signature == *original)))
    }

    /// The search has seen the crash at every step, but always with two flags that it then took for needless. They come
    /// back if they are not.
    fn confirm_carried(&self, case: &mut Case, original: &Case) -> Result<Option<Confirmed>> {
        let restore = |case: &mut Case, flag: &str| {
            let was_dropped = has_flag(&original.args, flag) && !has_flag(&case.args, flag);
            case.args.splice(..0, was_dropped.then(|| flag.to_owned()));
            was_dropped
        };
        let (verdict, mut failure) = self.pasted(case)?;
        if matches!(verdict, Verdict::Refused { log } if log.contains("unregistered")) {
            if !restore(case, ALLOW_UNREGISTERED) {
                return Ok(None);
            }
            failure = self.pasted(case)?.1;
        }
        if failure.is_some() {
            return Ok(Some((failure, None)));
        }
        let has_changed = restore(case, NO_THREADS);
        let mut rate = Reruns::UntilSure.run(|_| {
            let again = self.pasted(case)?.1;
            Ok(again.map(|again| failure = Some(again)).is_some())
        })?;
        rate.runs += usize::from(!has_changed);
        Ok(failure.map(|failure| (Some(failure), Some(rate).filter(Rate::is_flaky))))
    }

    fn confirm_plain(&self, case: &Case) -> Result<Option<Confirmed>> {
        let is_steady = self.site.is_some() && !self.rate.is_flaky() && !self.reads_stray_memory();
        let is_slow = self.kind().is_some_and(Kind::is_costly);
        let rate = if is_slow || is_steady { None } else { Some(self.measure(case)?) };
        let flaky = rate.filter(|rate| rate.failures < rate.runs);
        if self.failure.is_none() {
            return Ok(Some((None, flaky)));
        }
        let is_by_chance = self.kind() == Some(Kind::Nondeterminism);
        let may_miss = is_by_chance || flaky.is_some() || self.rate.is_flaky() || self.reads_stray_memory();
        let mut failure = None;
        let pasted = if may_miss { Reruns::PERSISTENT } else { Reruns::Exactly(1) }.run(|_| {
            failure = self.pasted(case)?.1;
            Ok(failure.is_some())
        })?;
        Ok(failure
            .map(|failure| (Some(failure), flaky.or(Some(pasted).filter(|rate| rate.is_flaky() && !is_by_chance)))))
    }
}
