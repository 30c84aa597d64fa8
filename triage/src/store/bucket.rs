//! What is known of one bug. Two records of it merge to the same result in any order, however often.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::life::{Decision, Fix, Sightings, joined};
use super::{Age, Comparison, Example, Explanation, Time, claim, disk};
use crate::signature::Signature;
use crate::tool::{Case, Identity};
use crate::verdict::{Claim, Evidence};

const EXAMPLES_KEPT: usize = 3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Bucket {
    /// The folder's name.
    #[serde(skip)]
    pub(crate) id: String,
    #[serde(skip)]
    pub(super) folder: PathBuf,
    pub(crate) signature: Signature,
    /// How often the signature gave way to a newer one.
    #[serde(default)]
    revision: u64,
    /// Ids that were its own once.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) former_ids: BTreeSet<String>,
    /// Newer ids of the same bug, whose signatures have not been recorded yet.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) newer_ids: BTreeSet<String>,
    /// The buckets at whose sites one of its inputs also fails.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) reaches: BTreeSet<String>,
    /// What `bisect` found.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) introduced_by: Option<Commit>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) fixed_by: Option<Commit>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) comparison: Option<Comparison>,
    /// What `explain` found.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) explanation: Option<Explanation>,
    /// It came into a store through `repro`, so it may be from real use.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) from_report: bool,
    pub(crate) first_seen: Time,
    pub(crate) last_seen: Time,
    pub(super) hits: Sightings,
    /// Best first, and never empty.
    pub(super) examples: Vec<Example>,
    pub(crate) decision: Option<Decision>,
    pub(crate) fix: Option<Fix>,
}

/// The one that was found last counts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Commit {
    found: Time,
    pub(crate) id: String,
    pub(crate) subject: String,
}

impl Bucket {
    /// It needs an example and a hit before it is stored.
    pub(super) fn empty(signature: &Signature) -> Self {
        let now = Time::now();
        Self {
            id: signature.id(),
            folder: PathBuf::new(),
            signature: signature.clone(),
            revision: 0,
            former_ids: BTreeSet::new(),
            newer_ids: BTreeSet::new(),
            reaches: BTreeSet::new(),
            introduced_by: None,
            fixed_by: None,
            comparison: None,
            explanation: None,
            from_report: false,
            first_seen: now,
            last_seen: now,
            hits: Sightings::default(),
            examples: Vec::new(),
            decision: None,
            fix: None,
        }
    }

    /// The other ids that lead to it.
    pub(crate) fn aliases(&self) -> impl Iterator<Item = &String> {
        self.former_ids.iter().chain(&self.newer_ids)
    }

    /// Its id and its aliases.
    pub(crate) fn ids(&self) -> impl Iterator<Item = &String> {
        [&self.id].into_iter().chain(self.aliases())
    }

    pub(crate) fn count(&self) -> u64 {
        self.hits.hits()
    }

    pub(crate) fn examples(&self) -> &[Example] {
        &self.examples
    }

    pub(crate) fn best(&self) -> &Example {
        &self.examples[0]
    }

    pub(crate) fn input_path(&self, example: &Example) -> PathBuf {
        self.folder.join(example.input_file())
    }

    pub(crate) fn log_path(&self, example: &Example) -> PathBuf {
        self.folder.join(example.log_file())
    }

    pub(crate) fn case(&self, example: &Example) -> Result<Case> {
        Ok(Case { input: disk::read_verified(&self.input_path(example), &example.input)?, args: example.args.clone() })
    }

    pub(crate) fn log(&self, example: &Example) -> Result<String> {
        disk::read_verified(&self.log_path(example), &example.log)
    }

    /// What shows that an example is wrong code.
    pub(crate) fn evidence(&self, example: &Example) -> Result<Option<Evidence>> {
        Ok(match &example.evidence {
            Some(evidence) => Some(Evidence::clone(evidence)),
            None => Evidence::in_released_log(&self.log(example)?),
        })
    }

    /// What an example says goes wrong, given its log.
    pub(crate) fn claim<'a>(&'a self, example: &'a Example, log: &'a str) -> Claim<'a> {
        claim(&self.signature, log, &example.target, example.marks)
    }

    /// A command that fails in this way when pasted.
    pub(crate) fn command_line(&self) -> String {
        let command = self.best().target.command_line(&self.best().args, &self.input_path(self.best()));
        [self.signature.kind().environment(), vec![command]].concat().join(" ")
    }

    pub(crate) fn note_commit(&mut self, id: &str, subject: &str, is_fix: bool) {
        let commit = Commit { found: Time::now(), id: id.to_owned(), subject: subject.to_owned() };
        *if is_fix { &mut self.fixed_by } else { &mut self.introduced_by } = Some(commit);
    }

    pub(crate) fn age(&self) -> Option<Age> {
        self.comparison.as_ref().map(|comparison| comparison.age)
    }

    /// Its example must be offered next.
    pub(super) fn note_comparison(&mut self, comparison: &Comparison) {
        self.comparison = Some(comparison.after(self.comparison.as_ref()));
    }

    /// Says that what was compared once cannot be tried now.
    pub(super) fn withdraw_comparison(&mut self, baseline: &Identity, detail: String) {
        if let Some(mut comparison) = self.comparison.clone() {
            (comparison.age, comparison.baseline, comparison.detail) = (Age::NotTried, baseline.clone(), detail);
            self.note_comparison(&comparison);
            self.offer(&[]);
        }
    }

    /// Takes a newer signature, and with it a new id.
    pub(super) fn revise(&mut self, signature: &Signature) {
        (self.signature, self.revision) = (signature.clone(), self.revision.saturating_add(1));
        self.take_id(&signature.id());
    }

    fn take_id(&mut self, id: &str) {
        self.move_life_to(id);
        self.former_ids.insert(std::mem::replace(&mut self.id, id.to_owned()));
        self.tidy_aliases();
    }

    pub(super) fn tidy_aliases(&mut self) {
        self.former_ids.remove(&self.id);
        self.newer_ids.retain(|id| *id != self.id && !self.former_ids.contains(id));
    }

    /// The one record of two that are of the same bug.
    pub(super) fn joined(self, other: Self) -> Self {
        // The choice must not depend on the order of merging. Signatures with one id can differ in detail.
        let seniority = |bucket: &Self| {
            (Reverse(bucket.revision), bucket.id.clone(), serde_json::to_string(&bucket.signature).ok())
        };
        let (mut kept, mut other) = if seniority(&self) <= seniority(&other) { (self, other) } else { (other, self) };
        other.take_id(&kept.id);
        kept.former_ids.append(&mut other.former_ids);
        kept.newer_ids.append(&mut other.newer_ids);
        kept.tidy_aliases();
        kept.reaches.append(&mut other.reaches);
        kept.introduced_by = kept.introduced_by.max(other.introduced_by.take());
        kept.fixed_by = kept.fixed_by.max(other.fixed_by.take());
        kept.comparison = kept.comparison.take().max(other.comparison.take());
        kept.explanation = kept.explanation.take().max(other.explanation.take());
        kept.offer(&other.examples);
        kept.absorb_life(other);
        kept
    }

    /// Works out from the times what the earliest stores do not say.
    pub(super) fn complete_life(&mut self) {
        self.decision = self.decision.take().map(Decision::dated);
        if let Some(fix) = self.fix.as_mut().filter(|fix| fix.answers.is_none()) {
            fix.answers = Some(if fix.time >= self.last_seen { self.hits.clone() } else { Sightings::default() });
        }
    }

    fn move_life_to(&mut self, id: &str) {
        self.hits.change_id(&self.id, id);
        if let Some(answers) = self.fix.as_mut().and_then(|fix| fix.answers.as_mut()) {
            answers.change_id(&self.id, id);
        }
    }

    fn absorb_life(&mut self, other: Self) {
        self.from_report |= other.from_report;
        self.first_seen = self.first_seen.min(other.first_seen);
        self.last_seen = self.last_seen.max(other.last_seen);
        self.hits = std::mem::take(&mut self.hits).joined(other.hits);
        self.decision = joined(self.decision.take(), other.decision, Decision::joined);
        self.fix = joined(self.fix.take(), other.fix, Fix::joined);
    }

    /// Keeps the best few, and the one that was run on a baseline. That one comes first if it is a regression, since
    /// the others may not be, or if none is minimized.
    pub(super) fn offer(&mut self, offered: &[Example]) {
        let mut candidates = [&self.examples, offered].concat();
        candidates.sort_by(|a, b| a.rank().cmp(&b.rank()));
        self.examples.clear();
        let is_compared = |example: &Example| self.comparison.as_ref().is_some_and(|it| it.is_of(example));
        for candidate in candidates {
            let is_repeat =
                self.examples.iter().any(|kept| (&kept.input, &kept.args) == (&candidate.input, &candidate.args));
            if !is_repeat && (self.examples.len() < EXAMPLES_KEPT || is_compared(&candidate)) {
                self.examples.push(candidate);
            }
        }
        if self.age() == Some(Age::Regression) || !self.examples.iter().any(|example| example.marks.reduced) {
            self.examples.sort_by_key(|example| !is_compared(example));
        }
    }
}
