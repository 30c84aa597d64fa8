//! Sorts logs, reports and programs by their bug.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use indexmap::IndexMap;

use super::{in_parallel, repro};
use crate::files::{self, Member};
use crate::issue::{self, Report};
use crate::signature::{Fault, Kind, Relation, Signature};

use crate::tool::Target;
use crate::verdict::{Failure, Outcome, Reruns};

const MAX_RELATED: usize = 8;

#[derive(Default)]
pub(crate) struct Sorted {
    /// By id.
    pub(crate) buckets: IndexMap<String, Bug>,
    /// Files, each with what was checked or what stood in the way.
    pub(crate) clean: Vec<(String, String)>,
    pub(crate) untried: Vec<(String, String)>,
    pub(crate) unreadable: Vec<(String, String)>,
}

pub(crate) struct Bug {
    pub(crate) signature: Signature,
    fault: Option<Fault>,
    pub(crate) members: Vec<String>,
    /// That of the first member, if logs are kept.
    pub(crate) log: Option<String>,
    /// By position among the buckets.
    pub(crate) related: Vec<(usize, Relation)>,
}

impl Sorted {
    fn add(&mut self, name: String, mut bug: Bug) {
        let first = self.buckets.get(&bug.signature.id()).and_then(|first| first.fault.as_ref());
        if let Some((_, own)) =
            first.zip(bug.fault.as_ref()).filter(|(first, own)| first.differs_from(own) == Some(true))
        {
            bug.signature = bug.signature.at(own);
        }
        self.buckets.entry(bug.signature.id()).or_insert(bug).members.push(name);
    }
}

/// What one file showed.
enum Seen {
    Failure(Box<Bug>),
    NoFailure(String),
    NotTried(String),
    Unreadable(String),
}

pub(crate) struct Sorter<'a> {
    pub(crate) target: &'a Target,
    /// What programs are run with, in place of their own.
    pub(crate) flags: &'a [String],
    pub(crate) keeps_logs: bool,
}

impl Sorter<'_> {
    pub(crate) fn sort(&self, paths: &[PathBuf]) -> Result<Sorted> {
        let mut sorted = Sorted::default();
        for (name, seen) in in_parallel(paths, None, |path| self.examine_all(path))?.into_iter().flatten() {
            match seen {
                Seen::Failure(bug) => sorted.add(name, *bug),
                Seen::NoFailure(checked) => sorted.clean.push((name, checked)),
                Seen::NotTried(why) => sorted.untried.push((name, why)),
                Seen::Unreadable(why) => sorted.unreadable.push((name, why)),
            }
        }
        join_incomplete(&mut sorted.buckets);
        for (index, related) in relations(&sorted.buckets).into_iter().enumerate() {
            sorted.buckets[index].related = related;
        }
        Ok(sorted)
    }

    fn examine_all(&self, path: &Path) -> Result<Vec<(String, Seen)>> {
        match files::members(path) {
            Ok(members) => members.into_iter().map(|file| Ok((file.name.clone(), self.examine(&file)?))).collect(),
            Err(error) => {
                Ok(vec![(path.to_string_lossy().into_owned(), Seen::Unreadable(error.root_cause().to_string()))])
            }
        }
    }

    fn examine(&self, file: &Member) -> Result<Seen> {
        let seen = |Failure { signature, log, .. }| {
            let (fault, log) = (Fault::of(&log), self.keeps_logs.then_some(log));
            Seen::Failure(Box::new(Bug { signature, fault, log, members: Vec::new(), related: Vec::new() }))
        };
        let text = match self.target.program_in(file) {
            Ok(text) => text,
            Err(error) => return Ok(Seen::Unreadable(format!("{error:#}"))),
        };
        let log = if file.is_bytecode() { String::new() } else { issue::log_of(&file.bytes) };
        let logged = Signature::from_log(&log, None).map(|signature| Failure::new(signature, log));
        let is_program = file.is_bytecode() || issue::is_program(&text) || file.is_named_program();
        let has_tool = !self.target.is_built_in() || self.target.faults().is_some();
        // A bare error may be all that a report shows of invalid output or a broken round trip.
        if let Some(failure) = logged.clone().filter(|logged| !has_tool || logged.signature.kind() != Kind::Error) {
            return Ok(seen(failure));
        }
        let mut report = if is_program { Report::of_program(&text) } else { Report::from_bytes(&file.bytes) };
        report.use_flags(self.flags);
        if report.input().is_some() && !is_program && !has_tool {
            return Ok(Seen::NotTried("it has a program and no log; name a tool to run it with --target".to_owned()));
        }
        let trial = repro::replay(&report, self.target, Reruns::TO_DECIDE)?.map(|replay| replay.best);
        Ok(match (trial, logged) {
            (Some(trial), _) if trial.outcome == Outcome::Same || trial.outcome == Outcome::Fails => {
                trial.failure.map_or(Seen::NotTried(trial.detail), seen)
            }
            (_, Some(logged)) => seen(logged),
            (Some(trial), None) if trial.outcome.is_conclusive() => Seen::NoFailure(trial.detail),
            (Some(trial), None) => Seen::NotTried(trial.detail),
            (None, None) if text.contains('\0') => Seen::Unreadable("it is not text".to_owned()),
            (None, None) if report.commands.is_empty() && report.claim().kind().is_none() => {
                Seen::NoFailure("it holds no program, failure message or trace".to_owned())
            }
            (None, None) => Seen::NotTried("it holds no program and no log".to_owned()),
        })
    }
}

/// A log whose reporter left the message out joins the bucket of its function, if there is just one.
fn join_incomplete(buckets: &mut IndexMap<String, Bug>) {
    for (index, related) in relations(buckets).into_iter().enumerate() {
        let complete: Vec<_> = related.iter().filter(|(_, why)| *why == Relation::MessageMissing).collect();
        let is_incomplete = buckets[index].signature.message().is_empty();
        if let ([(other, _)], true) = (complete.as_slice(), is_incomplete) {
            let members = std::mem::take(&mut buckets[index].members);
            buckets[*other].members.extend(members);
        }
    }
    buckets.retain(|_, group| !group.members.is_empty());
}

/// Each bucket's relatives. Only buckets that share a function or a message are compared.
fn relations(buckets: &IndexMap<String, Bug>) -> Vec<Vec<(usize, Relation)>> {
    let signatures: Vec<&Signature> = buckets.values().map(|bug| &bug.signature).collect();
    let keys = |index: usize| [signatures[index].function(), Some(signatures[index].message())].into_iter().flatten();
    let mut sharing: HashMap<&str, Vec<usize>> = HashMap::new();
    for index in 0..signatures.len() {
        keys(index).filter(|key| !key.is_empty()).for_each(|key| sharing.entry(key).or_default().push(index));
    }
    let relatives = |index: usize| {
        let candidates = keys(index).filter_map(|key| sharing.get(key)).flat_map(|others| others.iter().take(100));
        let related = candidates.filter_map(|&other| Some((other, signatures[index].related(signatures[other])?)));
        related.take(MAX_RELATED).collect::<IndexMap<_, _>>().into_iter().collect()
    };
    (0..signatures.len()).map(relatives).collect()
}
