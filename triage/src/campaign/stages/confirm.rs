//! Tries failures alone. A crash is tried at once. The others are slow to confirm, so they wait for their oracle's turn.

use std::collections::VecDeque;
use std::sync::Mutex;

use anyhow::Result;

use crate::campaign::context::{Campaign, Unconfirmed};
use crate::campaign::known::{FailureKey, ObservedFailure};
use crate::campaign::spare_time::SpareTime;
use crate::campaign::sync::lock;
use crate::campaign::tuning::TUNING;
use crate::signature::{Kind, Site};
use crate::tool::Case;
use crate::verdict::{Oracle, oracle_for};

/// The failures that may wait.
const MOST_OF_A_KIND: usize = 256;

/// What is known of the program that crashed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Input {
    Invalid,
    /// A realistic one that crashes at the same site is still worth confirming.
    Unusual,
    Realistic,
}

impl Input {
    fn key(self, site: Site) -> FailureKey {
        if self == Self::Unusual { FailureKey::of(("unusual", site)) } else { FailureKey::of(site) }
    }
}

pub(in crate::campaign) struct Confirmer<'c> {
    campaign: &'c Campaign,
    waiting: Mutex<Waiting>,
}

struct Waiting {
    cases: VecDeque<(FailureKey, Kind, Case)>,
    time_for_stalls: SpareTime,
}

impl<'c> Confirmer<'c> {
    pub(in crate::campaign) fn new(campaign: &'c Campaign) -> Self {
        let share = if campaign.settings.watches(Oracle::Crash) { TUNING.spare_share } else { 0.5 };
        Self {
            campaign,
            waiting: Mutex::new(Waiting { cases: VecDeque::new(), time_for_stalls: SpareTime::new(share) }),
        }
    }

    /// Counts a crash at a known site. For a new one, tries the `likely` case alone, and then what `search` finds.
    /// Returns true if one of them crashes, unless the baseline has that bug too.
    pub(super) fn report_crash(
        &self,
        crash: &ObservedFailure,
        likely: Case,
        input: Input,
        search: impl FnOnce() -> Result<Option<Case>>,
    ) -> Result<bool> {
        let (campaign, key) = (self.campaign, input.key(crash.site));
        let invalid_input = input == Input::Invalid;
        if !campaign.is_worth_confirming(key, crash.kind, 1) {
            return Ok(false);
        }
        let confirm = |case| {
            campaign.confirm(key, Unconfirmed { case, kind: crash.kind, seen: crash.signature.clone(), invalid_input })
        };
        let bucket = match confirm(likely.clone())? {
            None => search()?.map(confirm).transpose()?.flatten(),
            bucket => bucket,
        };
        // What other programs of a run did with the heap, poison does every time.
        let poisoned = Unconfirmed { case: likely.clone(), kind: Kind::UseAfterFree, seen: None, invalid_input };
        let bucket = match bucket {
            None if campaign.settings.watches(Oracle::UseAfterFree) => campaign.confirm(key, poisoned)?,
            bucket => bucket,
        };
        match bucket {
            Some(bucket) => {
                campaign.findings.note_crash(&bucket.id);
                Ok(!campaign.is_old(&bucket))
            }
            None => campaign.keep_unconfirmed(crash, likely, invalid_input).map(|()| false),
        }
    }

    /// The same for a failure of any kind whose program is known.
    pub(in crate::campaign) fn report(
        &self,
        failure: &ObservedFailure,
        case: Case,
        invalid_input: bool,
    ) -> Result<bool> {
        if !failure.kind.is_crash() {
            self.defer(failure.kind, &case.args.last().cloned().unwrap_or_default(), case);
            return Ok(false);
        }
        self.report_crash(failure, case, if invalid_input { Input::Invalid } else { Input::Realistic }, || Ok(None))
    }

    /// Failures of one kind and `topic` are taken to be one bug.
    pub(in crate::campaign) fn defer(&self, kind: Kind, topic: &str, case: Case) {
        if kind.is_stall() {
            self.defer_explanations(topic, &case);
        }
        let (key, mut waiting) = (FailureKey::of((kind, topic)), lock(&self.waiting));
        if waiting.cases.iter().filter(|(_, other, _)| *other == kind).count() < MOST_OF_A_KIND
            && self.campaign.is_worth_confirming(key, kind, 1)
        {
            waiting.cases.push_back((key, kind, case));
        }
    }

    /// The usual reasons for a stall are far quicker to confirm than it is.
    pub(in crate::campaign) fn defer_explanations(&self, topic: &str, case: &Case) {
        [Kind::NonConvergence, Kind::Slow].into_iter().for_each(|kind| self.defer(kind, topic, case.clone()));
    }

    pub(in crate::campaign) fn confirm_next(&self, oracle: Oracle) -> Result<bool> {
        let Some((key, kind, case)) = self.next(oracle) else { return Ok(false) };
        let start = self.campaign.now();
        let bucket = self.campaign.confirm(key, Unconfirmed { case, kind, seen: None, invalid_input: false })?;
        let mut waiting = lock(&self.waiting);
        if kind.is_stall() {
            waiting.time_for_stalls.charge(self.campaign.now() - start);
        }
        match bucket {
            // That says nothing about the pass, which may have a bug of its own.
            Some(bucket) if bucket.signature.is_fold() => self.campaign.known.forget(key),
            Some(_) => waiting.cases.retain(|(other, ..)| *other != key),
            None => {}
        }
        Ok(true)
    }

    /// The first that time allows.
    fn next(&self, oracle: Oracle) -> Option<(FailureKey, Kind, Case)> {
        let (campaign, mut waiting) = (self.campaign, lock(&self.waiting));
        let may_stall = waiting.time_for_stalls.allows(campaign.target.limits().time, campaign);
        let has_time = |kind: Kind| oracle_for(kind) == oracle && (may_stall || !kind.is_stall());
        let position = waiting.cases.iter().position(|&(_, kind, _)| has_time(kind))?;
        waiting.cases.remove(position)
    }
}
