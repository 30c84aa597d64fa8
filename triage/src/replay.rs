//! Runs what failed once against another build, and keeps track of each bug's life.

use std::path::Path;

use anyhow::Result;
use serde::{Serialize, Serializer};

use crate::report::{run_lines, unsafe_to_run};
use crate::signature::{Relation, Signature};
use crate::store::{Bucket, Example, Finding, Marks, Status, Store};
use crate::target::{Case, Exit, Failure, Oracles, RunOptions, Target, Verdict, first_error, usage_error};
use crate::text::one_line;

const TRIES_IF_FLAKY: usize = 10;

/// In the order in which people want to read them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Outcome {
    CameBack,
    Changed,
    Fails,
    Fixed,
    Skipped,
    Passes,
}

impl Outcome {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::CameBack => "came-back",
            Self::Changed => "changed",
            Self::Fails => "fails",
            Self::Fixed => "fixed",
            Self::Skipped => "skipped",
            Self::Passes => "passes",
        }
    }
}

impl Serialize for Outcome {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

#[derive(Debug, Serialize)]
pub(crate) struct Replay {
    /// A bucket's id, or a file's path.
    pub(crate) id: String,
    pub(crate) outcome: Outcome,
    pub(crate) title: String,
    /// What happened in place of the stored failure.
    pub(crate) detail: Option<String>,
    /// Whether it fails `--fail-on-finding`.
    pub(crate) needs_attention: bool,
}

enum Seen {
    Same,
    Other(Box<Finding>),
    NotRun(String),
    NoFailure(String),
}

/// Replays a bucket's examples. With a store, what was seen is recorded there.
pub(crate) fn bucket(bucket: &Bucket, target: &Target, store: &Store, is_recorded: bool) -> Result<Replay> {
    let update = |change: &dyn Fn(&mut Bucket)| {
        if is_recorded {
            return store.update(&bucket.id, change);
        }
        let mut copy = bucket.clone();
        change(&mut copy);
        Ok(copy)
    };
    let (outcome, detail, needs_attention) = match replay_examples(bucket, target)? {
        Seen::Same => {
            let now = update(&Bucket::see_now)?;
            (
                if now.status() == Status::CameBack { Outcome::CameBack } else { Outcome::Fails },
                None,
                now.needs_attention(),
            )
        }
        Seen::Other(finding) => {
            let id = finding.signature.id();
            let other = if is_recorded { Some(store.record(&finding)?.bucket) } else { store.bucket(&id)? };
            let is_settled = other.is_some_and(|mut other| {
                other.see_now();
                !other.needs_attention()
            });
            (Outcome::Changed, Some(format!("now {id}: {}", finding.signature.title())), !is_settled)
        }
        Seen::NotRun(why) => (Outcome::Skipped, Some(why), false),
        Seen::NoFailure(what) => {
            if bucket.status() != Status::Fixed {
                update(&|bucket| bucket.fix_now(target.identity()))?;
            }
            (Outcome::Fixed, Some(what), false)
        }
    };
    Ok(Replay { id: bucket.id.clone(), outcome, title: bucket.signature.title(), detail, needs_attention })
}

fn replay_examples(bucket: &Bucket, target: &Target) -> Result<Seen> {
    let found_on = &bucket.best().target;
    if found_on.executable.is_none() != target.is_built_in() {
        return Ok(Seen::NotRun(format!("it was found on {}", found_on.name())));
    }
    let mut all = Vec::new();
    for example in bucket.examples() {
        for _ in 0..if example.marks.flaky { TRIES_IF_FLAKY } else { 1 } {
            match replay_example(bucket, example, target)? {
                Seen::Same => return Ok(Seen::Same),
                seen => all.push(seen),
            }
        }
    }
    let weight = |seen: &Seen| match seen {
        Seen::Same | Seen::Other(_) => 0,
        Seen::NoFailure(_) => 1,
        Seen::NotRun(_) => 2,
    };
    Ok(all.into_iter().min_by_key(weight).unwrap_or(Seen::NotRun("it has no example".to_owned())))
}

fn replay_example(bucket: &Bucket, example: &Example, target: &Target) -> Result<Seen> {
    let case = match bucket.case(example) {
        Ok(case) => case,
        Err(error) => return Ok(Seen::NotRun(error.to_string())),
    };
    // A store may come from elsewhere, and some flags load code or write files.
    if let Some(why) = unsafe_to_run(&case) {
        return Ok(Seen::NotRun(why));
    }
    let mut options = RunOptions::expecting(bucket.signature.kind());
    options.oracles = options.oracles.max(Oracles::Output);
    Ok(match target.judge(&case, &options)? {
        Verdict::Failed(failure) if is_same_bug(&bucket.signature, &failure.signature) => Seen::Same,
        Verdict::Failed(Failure { signature, log }) => {
            let marks = Marks { reduced: false, ..example.marks };
            Seen::Other(Box::new(Finding { signature, case, log, count: 1, marks, target: target.identity().clone() }))
        }
        verdict @ Verdict::Rejected { .. } if is_unreadable(&case, example.marks, target)? => {
            Seen::NotRun(format!("the target cannot read the input; {}", verdict.summary()))
        }
        verdict => refused_flags(&verdict).map_or_else(|| Seen::NoFailure(verdict.summary()), Seen::NotRun),
    })
}

/// Another build moves nameless code, and may have other names or no assertions.
fn is_same_bug(stored: &Signature, seen: &Signature) -> bool {
    let has_moved = stored.tied_to_build() && seen.tied_to_build() && stored.function() == seen.function();
    stored == seen
        || has_moved && (stored.kind(), stored.message()) == (seen.kind(), seen.message())
        || matches!(
            stored.related(seen),
            Some(Relation::ReleaseBuild | Relation::MessageMissing | Relation::TraceMissing)
        )
}

/// A stricter verifier is a common fix, but a missing dialect or a changed syntax says nothing about the bug.
fn is_unreadable(case: &Case, marks: Marks, target: &Target) -> Result<bool> {
    let driver_flags: Vec<_> = case.args.iter().filter(|arg| arg.contains("allow-unregistered-dialect")).collect();
    let run = target.run(&case.input, &driver_flags, &RunOptions::unsymbolized())?;
    let Some(error) = first_error(&run.stderr).filter(|_| run.exit == Exit::Code(1)) else { return Ok(false) };
    let is_unknown = error.contains("unregistered") || error.contains("is unknown");
    Ok(is_unknown || !marks.invalid_input && !error.contains("' op "))
}

/// A renamed pass says nothing about the bug.
fn refused_flags(verdict: &Verdict) -> Option<String> {
    let Verdict::Rejected { log } = verdict else { return None };
    usage_error(log).map(|complaint| one_line(&complaint.replace('\n', " "), 300))
}

/// Runs a test file with the flags of each of its `RUN:` lines. Refusing it is no failure.
pub(crate) fn file(path: &Path, target: &Target) -> Result<Replay> {
    let replay = |outcome, title| Replay {
        id: path.display().to_string(),
        outcome,
        title,
        detail: None,
        needs_attention: outcome == Outcome::Fails,
    };
    let input = match target.read_program(path) {
        Ok(input) => input,
        Err(error) => return Ok(replay(Outcome::Skipped, format!("{error:#}"))),
    };
    let mut commands = run_lines(&input);
    if commands.is_empty() {
        commands.push(Vec::new());
    }
    let mut refusals = Vec::new();
    for args in commands.iter().cloned() {
        let options = RunOptions { oracles: Oracles::All, ..RunOptions::default() };
        match target.judge(&Case { input: input.clone(), args }, &options)? {
            Verdict::Failed(failure) => return Ok(replay(Outcome::Fails, failure.signature.title())),
            verdict => refusals.extend(refused_flags(&verdict)),
        }
    }
    Ok(if refusals.len() == commands.len() {
        replay(Outcome::Skipped, refusals.remove(0))
    } else {
        replay(Outcome::Passes, String::new())
    })
}
