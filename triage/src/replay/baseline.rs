//! Tells a regression from an old bug, by running a finding on an older build.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use lazy_regex::regex;

use crate::exec::Limits;
use crate::signature::{Kind, Signature};
use crate::store::{Age, Comparison, Finding};
use crate::tool::{Case, Target};
use crate::verdict::{Claim, Failure, Outcome, Reruns, Trial, try_claim};

pub(crate) struct Baseline {
    pub(crate) older: Target,
    /// The same under half the limits. A run that ends just within them on one build, and just beyond them on the
    /// other, is no regression.
    hurried: Target,
    newer: Target,
}

struct Detail {
    text: String,
    /// The baseline fails in another way, which may hide whether it has this bug.
    is_elsewhere: bool,
}

impl From<&str> for Detail {
    fn from(text: &str) -> Self {
        Self { text: text.to_owned(), is_elsewhere: false }
    }
}

impl Baseline {
    pub(crate) fn open(executable: &Path, newer: &Target) -> Result<Self> {
        let open = |limits| {
            Target::open(executable, newer.identity().module(), limits)
                .context("--baseline names no tool that can be used")
        };
        let Limits { time, memory } = newer.limits();
        let (older, hurried) = (open(newer.limits())?, open(Limits { time: time / 2, memory: memory / 2 })?);
        ensure!(older.kind() == newer.kind(), "the baseline {} is another kind of tool than the target", older.name());
        let older = if newer.runner().is_ok() { older.executing(None)? } else { older };
        Ok(Self { older, hurried, newer: newer.clone() })
    }

    /// Why a crash or a stall that only the target has may still be old, if that is so.
    pub(crate) fn difference(&self) -> Option<&'static str> {
        match (self.newer.identity().has_assertions(), self.older.identity().has_assertions()) {
            (true, false) => Some("the target has assertions and the baseline has none"),
            (false, true) => Some("the baseline has assertions and the target has none"),
            _ => None,
        }
    }

    pub(crate) fn compare(&self, finding: &Finding) -> Result<Comparison> {
        let (case, claim) = (&finding.case, finding.claim());
        let kind = finding.signature.kind();
        let may_come_and_go = kind.is_fatal() || kind == Kind::Nondeterminism;
        let (age, detail) = match self.weigh(case, &claim, 1)? {
            (Age::Regression, _) if may_come_and_go => self.weigh_against_chance(case, &claim)?,
            // No step on the way to this input told the builds apart, so the bug has only moved.
            (Age::NotTried, detail) if finding.marks.reduced && detail.is_elsewhere => (Age::Old, detail),
            weighed => weighed,
        };
        Ok(Comparison::new(case, self.older.identity(), age, detail.text))
    }

    /// A quick answer for a case that is known to fail on the target as claimed.
    pub(crate) fn seems_regression(&self, case: &Case, claim: &Claim<'_>) -> Result<bool> {
        Ok(self.weigh(case, claim, 1)?.0 == Age::Regression)
    }

    /// A failure that comes and goes can miss the baseline by luck. It gets the runs that would show it at half the rate
    /// that it has on the target.
    fn weigh_against_chance(&self, case: &Case, claim: &Claim<'_>) -> Result<(Age, Detail)> {
        let again = try_claim(&self.newer, &case.clone().into(), claim, Reruns::TO_MEASURE)?;
        if again.outcome != Outcome::Same {
            return Ok((Age::NotTried, Detail::from("the target did not fail in that way again")));
        }
        self.weigh(case, claim, again.rate.halved().runs_to_rule_out())
    }

    fn weigh(&self, case: &Case, claim: &Claim<'_>, runs: usize) -> Result<(Age, Detail)> {
        let is = |test: fn(Kind) -> bool| claim.kind().is_some_and(test);
        let older = if is(Kind::is_stall) { &self.hurried } else { &self.older };
        let Trial { outcome, detail, failure, .. } =
            try_claim(older, &case.clone().into(), claim, Reruns::UntilFailure(runs))?;
        let detail = in_other_words(&detail);
        let difference = self.difference().filter(|_| is(Kind::is_fatal) || is(Kind::is_stall));
        // What would be a fix on a newer build, a stricter verifier, keeps an older one from running the case.
        let is_unread = outcome == Outcome::Refused && !claim.invalid_input && older.to_generic(&case.input)?.is_err();
        let is_unknown = regex!(r"(?i)unregistered|unknown|lacks the dialect|dialect \S+ not found").is_match(&detail);
        let is_unrelated = |(own, other): (&Signature, Failure)| {
            own.related(&other.signature).is_none()
                && (own.message().is_empty() || own.message() != other.signature.message())
        };
        if outcome == Outcome::Different && claim.signature.zip(failure).is_some_and(is_unrelated) {
            return Ok((Age::NotTried, Detail { text: format!("it fails elsewhere: {detail}"), is_elsewhere: true }));
        }
        let detail = Detail::from(&*detail);
        Ok(match (outcome, difference) {
            _ if outcome.is_failure() => (Age::Old, detail),
            (Outcome::Refused, _) if claim.kind() == Some(Kind::Refusal) => (Age::Old, detail),
            (Outcome::UnknownPass, _) => (Age::NewCode, detail),
            (Outcome::Unreadable | Outcome::NotTried, _) if is_unknown => (Age::NewCode, detail),
            (_, Some(difference)) => (Age::NotTried, difference.into()),
            _ if is_unread || !outcome.is_conclusive() => (Age::NotTried, detail),
            _ => (Age::Regression, detail),
        })
    }
}

/// A trial speaks of the tool that it ran as the target, and passes on its advice about typing errors.
fn in_other_words(detail: &str) -> String {
    let detail = detail.split("  Try: ").next().unwrap_or(detail);
    detail.replacen("the target", "it", 1).replacen("the input is now refused", "it refuses the input", 1)
}
