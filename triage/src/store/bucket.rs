//! What is known of one bug. Two records of it merge to the same result in any order, however often.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::disk::{self, Digest};
use crate::signature::Signature;
use crate::tool::flags::{ALLOW_UNREGISTERED, has_flag};
use crate::tool::{Case, Identity, Target};
use crate::verdict::Claim;

const EXAMPLES_KEPT: usize = 3;

/// Milliseconds since 1970, UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Time(pub(crate) u64);

impl Time {
    pub(crate) fn now() -> Self {
        Self(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64)
    }

    /// Now, but later than `earlier` even if that came from a clock that runs ahead.
    fn after(earlier: Option<Self>) -> Self {
        Self::now().max(Self(earlier.map_or(0, |time| time.0.saturating_add(1))))
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const END_OF_9999: u64 = 253_402_300_799_000;
        humantime::format_rfc3339_seconds(SystemTime::UNIX_EPOCH + Duration::from_millis(self.0.min(END_OF_9999)))
            .fmt(f)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Marks {
    /// It did not fail the same way every time.
    pub(crate) flaky: bool,
    /// The target's verifier refuses the input.
    pub(crate) invalid_input: bool,
    /// It needs `--allow-unregistered-dialect`.
    pub(crate) unregistered_ops: bool,
    pub(crate) reduced: bool,
}

impl Marks {
    /// The marks that a failing case has earned by its program and flags.
    pub(crate) fn of(target: &Target, case: &Case) -> Result<Self> {
        let invalid_input = target.to_generic(&case.input)?.is_err();
        Ok(Self { invalid_input, unregistered_ops: has_flag(&case.args, ALLOW_UNREGISTERED), ..Self::default() })
    }

    /// The marks for which a maintainer would rank a finding lower.
    pub(crate) fn caveats(self) -> Vec<&'static str> {
        let all =
            [(self.flaky, "flaky"), (self.invalid_input, "invalid input"), (self.unregistered_ops, "unregistered ops")];
        all.into_iter().filter_map(|(is_set, name)| is_set.then_some(name)).collect()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Example {
    pub(super) input: Digest,
    pub(crate) input_bytes: usize,
    pub(crate) args: Vec<String>,
    pub(super) log: Digest,
    pub(crate) marks: Marks,
    pub(crate) target: Identity,
}

impl Example {
    pub(super) fn input_file(&self) -> String {
        format!("{}.mlir", self.input)
    }

    pub(super) fn log_file(&self) -> String {
        format!("{}.log", self.log)
    }

    /// Lower is better: reliable, then valid, then small.
    fn rank(&self) -> impl Ord + '_ {
        let size = self.input_bytes.saturating_add(self.args.iter().map(String::len).sum());
        (self.marks.flaky, self.marks.invalid_input, size, !self.marks.reduced, self)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Standing {
    /// Nobody has dealt with it
    New,
    /// It has been reported
    Known,
    /// It is not worth reporting
    Ignored,
}

/// What a person decided. The latest one counts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Decision {
    pub(crate) time: Time,
    pub(crate) standing: Standing,
    pub(crate) url: Option<String>,
    pub(crate) note: Option<String>,
}

/// A replay on which no example failed. The latest one counts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Fix {
    pub(crate) time: Time,
    pub(crate) target: Identity,
}

/// Where a bug is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub(crate) enum Status {
    CameBack,
    New,
    Known,
    Fixed,
    Ignored,
}

impl Status {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::CameBack => "came-back",
            Self::New => "new",
            Self::Known => "known",
            Self::Fixed => "fixed",
            Self::Ignored => "ignored",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Bucket {
    /// The folder's name.
    #[serde(skip)]
    pub(crate) id: String,
    #[serde(skip)]
    pub(super) folder: PathBuf,
    pub(crate) signature: Signature,
    pub(crate) first_seen: Time,
    pub(crate) last_seen: Time,
    /// By the process that counted them, so that a merge can tell hits that it has from hits that it lacks.
    pub(super) hits: BTreeMap<String, u64>,
    /// Best first, and never empty.
    pub(super) examples: Vec<Example>,
    pub(crate) decision: Option<Decision>,
    pub(crate) fix: Option<Fix>,
}

impl Bucket {
    pub(crate) fn count(&self) -> u64 {
        self.hits.values().fold(0, |sum, &hits| sum.saturating_add(hits))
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

    /// What an example says goes wrong, given its log.
    pub(crate) fn claim<'a>(&'a self, example: &'a Example, log: &'a str) -> Claim<'a> {
        Claim {
            signature: Some(&self.signature),
            alleged: None,
            log,
            found_on: Some(&example.target),
            is_flaky: example.marks.flaky,
            invalid_input: example.marks.invalid_input,
            all_registered: !example.marks.unregistered_ops,
        }
    }

    /// A command that fails in this way when pasted.
    pub(crate) fn command_line(&self) -> String {
        self.best().target.command_line(&self.best().args, &self.input_path(self.best()))
    }

    pub(crate) fn url(&self) -> Option<&str> {
        self.decision.as_ref()?.url.as_deref()
    }

    pub(crate) fn note(&self) -> Option<&str> {
        self.decision.as_ref()?.note.as_deref()
    }

    /// A key that sorts first what people should look at first.
    pub(crate) fn urgency(&self) -> (Status, usize, Reverse<u64>) {
        (self.status(), self.best().marks.caveats().len(), Reverse(self.count()))
    }

    pub(crate) fn status(&self) -> Status {
        let decided = self.decision.as_ref().map(|decision| (decision.standing, decision.time));
        match (decided, self.fix.as_ref().map(|fix| fix.time)) {
            (Some((Standing::Ignored, _)), _) => Status::Ignored,
            (_, Some(fixed)) if fixed >= self.last_seen => Status::Fixed,
            (Some((Standing::Known, time)), fixed) if Some(time) > fixed => Status::Known,
            (_, Some(_)) => Status::CameBack,
            (_, None) => Status::New,
        }
    }

    /// Whether meeting this bug fails `--fail-on-finding`.
    pub(crate) fn needs_attention(&self) -> bool {
        matches!(self.status(), Status::New | Status::CameBack)
    }

    /// Notes that the bug showed just now.
    pub(crate) fn see_now(&mut self) {
        self.last_seen = self.last_seen.max(Time::after(self.fix.as_ref().map(|fix| fix.time)));
    }

    /// Notes that no example fails on `target`.
    pub(crate) fn fix_now(&mut self, target: &Identity) {
        let latest = self.decision.as_ref().map_or(self.last_seen, |decision| decision.time.max(self.last_seen));
        self.fix = Some(Fix { time: Time::after(Some(latest)), target: target.clone() });
    }

    /// An earlier address and note stay unless they are replaced, or the bucket is marked new.
    pub(crate) fn decide(&mut self, standing: Standing, url: Option<&str>, note: Option<&str>) {
        let kept = |earlier: Option<&str>| earlier.filter(|_| standing != Standing::New).map(str::to_owned);
        let (url, note) = (url.map(str::to_owned).or(kept(self.url())), note.map(str::to_owned).or(kept(self.note())));
        let latest = self.decision.as_ref().map(|decision| decision.time).max(self.fix.as_ref().map(|fix| fix.time));
        self.decision = Some(Decision { time: Time::after(latest), standing, url, note });
    }

    pub(super) fn absorb(&mut self, other: &Self) {
        // Signatures with one id can differ in detail. The choice must not depend on the order of merging.
        let detail = |bucket: &Self| (bucket.first_seen, serde_json::to_string(&bucket.signature).ok());
        if detail(other) < detail(self) {
            (self.first_seen, self.signature) = (other.first_seen, other.signature.clone());
        }
        self.last_seen = self.last_seen.max(other.last_seen);
        for (counter, &hits) in &other.hits {
            let own = self.hits.entry(counter.clone()).or_default();
            *own = hits.max(*own);
        }
        self.decision = self.decision.take().max(other.decision.clone());
        self.fix = self.fix.take().max(other.fix.clone());
        self.offer(&other.examples);
    }

    pub(super) fn offer(&mut self, offered: &[Example]) {
        let mut candidates = [&self.examples, offered].concat();
        candidates.sort_by(|a, b| a.rank().cmp(&b.rank()));
        self.examples.clear();
        for candidate in candidates {
            let is_repeat =
                self.examples.iter().any(|kept| (&kept.input, &kept.args) == (&candidate.input, &candidate.args));
            if !is_repeat && self.examples.len() < EXAMPLES_KEPT {
                self.examples.push(candidate);
            }
        }
    }
}
