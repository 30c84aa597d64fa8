//! What `repro` prints, as JSON and as text.

use std::fmt;

use serde::Serialize;

use super::Trial;
use crate::cli::bucket::Identity;
use crate::report::Report;
use crate::signature::Signature;
use crate::store::Bucket;
use crate::text::{one_line, shell_command};

#[derive(Serialize)]
pub(super) struct Shown<'a> {
    input: Option<&'a str>,
    args: &'a [String],
    reported: Option<Identity>,
    /// The store's buckets that are, or are close to, the reported failure. `None` without a store.
    known: Option<Vec<Known>>,
    notes: Vec<String>,
    runs: Vec<Run<'a>>,
}

#[derive(Serialize)]
struct Known {
    id: String,
    status: &'static str,
    url: Option<String>,
    input: String,
    /// `None` for the very same signature.
    relation: Option<String>,
    added: bool,
}

#[derive(Serialize)]
struct Run<'a> {
    target: &'a str,
    version: &'a str,
    assertions: bool,
    verdict: String,
    outcome: String,
    detail: Option<&'a str>,
    args: &'a [String],
    runs: usize,
    failed_runs: usize,
    signature: Option<Identity>,
    bucket: Option<Known>,
    notes: Vec<String>,
}

impl<'a> Shown<'a> {
    pub(super) fn new(report: &'a Report, trials: &'a [Trial], buckets: Option<&[Bucket]>, explain: bool) -> Self {
        let attempts = trials.iter().map(|trial| &trial.replay.best);
        let failing =
            attempts.filter(|best| best.failure.is_some()).min_by_key(|best| best.outcome).map(|best| &best.case);
        let reported = report.signature.as_ref();
        Self {
            input: failing.map(|case| case.input.as_str()).or(report.input()),
            args: failing
                .or(trials.first().map(|trial| &trial.replay.best.case).filter(|_| report.commands.len() == 1))
                .map_or(report.args(), |case| &case.args),
            reported: reported.map(|signature| Identity::of(signature, explain.then_some(&report.log))),
            known: reported.zip(buckets).map(|(signature, buckets)| Known::near(signature, buckets)),
            notes: notes(report),
            runs: trials.iter().map(|trial| Run::of(trial, explain)).collect(),
        }
    }
}

fn notes(report: &Report) -> Vec<String> {
    let mut notes = report.notes.clone();
    if report.input().is_none() {
        let link = report.links.first().map(|link| format!(" It links to {link}, which was not fetched."));
        notes.push(format!(
            "The input is missing from the report.{} Name it with --input FILE.",
            link.unwrap_or_default()
        ));
    }
    match report.commands.as_slice() {
        [] => notes.push("The report has no command, so no pass is run. Give the flags after `--`.".to_owned()),
        [_] => {}
        commands => {
            let each =
                commands.iter().map(|command| format!("`{}` in {}", shell_command(&command.args), command.source));
            notes.push(format!("The commands disagree, so each is tried: {}.", each.collect::<Vec<_>>().join("; ")));
        }
    }
    notes
}

impl Known {
    fn of(bucket: &Bucket, relation: Option<String>, added: bool) -> Self {
        let input = bucket.input_path(bucket.best()).to_string_lossy().into_owned();
        let (id, url) = (bucket.id.clone(), bucket.url().map(str::to_owned));
        Self { id, status: bucket.status().name(), url, input, relation, added }
    }

    fn near(signature: &Signature, buckets: &[Bucket]) -> Vec<Self> {
        let same =
            buckets.iter().filter(|bucket| bucket.signature == *signature).map(|bucket| Self::of(bucket, None, false));
        let related =
            |bucket: &Bucket| Some(Self::of(bucket, Some(bucket.signature.related(signature)?.to_string()), false));
        same.chain(buckets.iter().filter_map(related)).collect()
    }
}

impl<'a> Run<'a> {
    fn of(trial: &'a Trial, explain: bool) -> Self {
        let Trial { target, replay, bucket } = trial;
        let best = &replay.best;
        let others = replay.others.iter().map(|other| format!("With `{}`: {other}.", shell_command(&other.case.args)));
        let version = target.version().lines().find(|line| line.contains("version")).unwrap_or(target.version());
        Self {
            target: target.name(),
            version: version.rsplit_once("version ").map_or(version, |(_, number)| number),
            assertions: target.has_assertions(),
            verdict: best.to_string(),
            outcome: best.outcome.name().replace(' ', "-"),
            detail: best.detail.as_deref(),
            args: &best.case.args,
            runs: best.runs,
            failed_runs: best.failed_runs,
            signature: best.failure.as_ref().map(|f| Identity::of(&f.signature, explain.then_some(&f.log))),
            bucket: bucket.as_ref().map(|(bucket, added)| Known::of(bucket, None, *added)),
            notes: others.chain(replay.notes.iter().chain(&replay.caveat).cloned()).collect(),
        }
    }
}

impl fmt::Display for Known {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let url = self.url.as_ref().map(|url| format!(", {}", one_line(url, 200))).unwrap_or_default();
        match &self.relation {
            Some(relation) => write!(f, "related to bucket {} ({}{url}): {relation}", self.id, self.status),
            None if self.added => write!(f, "added as bucket {}: {}", self.id, self.input),
            None => write!(f, "already in the store as bucket {} ({}{url}): {}", self.id, self.status, self.input),
        }
    }
}

impl fmt::Display for Shown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.reported {
            Some(reported) => write!(f, "Reported  {reported}")?,
            None => writeln!(f, "Reported  no failure message and no trace")?,
        }
        match self.input.map(|input| input.lines().count()) {
            Some(lines) => writeln!(f, "Input     {lines} line{}", if lines == 1 { "" } else { "s" })?,
            None => writeln!(f, "Input     missing")?,
        }
        writeln!(f, "Flags     {}", if self.args.is_empty() { "none".to_owned() } else { shell_command(self.args) })?;
        if self.known.as_ref().is_some_and(|known| known.iter().all(|bucket| bucket.relation.is_some())) {
            writeln!(f, "Store     no bucket had the reported signature")?;
        }
        self.known.iter().flatten().try_for_each(|bucket| writeln!(f, "Store     {bucket}"))?;
        self.notes.iter().try_for_each(|note| writeln!(f, "Note      {note}"))?;
        self.table(f)
    }
}

impl Shown<'_> {
    fn table(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let version = |run: &Run| format!("{}{}", run.version, if run.assertions { " with assertions" } else { "" });
        let Some(name_width) = self.runs.iter().map(|run| run.target.chars().count().max(6)).max() else {
            return Ok(());
        };
        let version_width = self.runs.iter().map(|run| version(run).len()).fold(7, usize::max);
        writeln!(f, "\n{:name_width$}  {:version_width$}  VERDICT", "TARGET", "VERSION")?;
        for run in &self.runs {
            writeln!(f, "{:name_width$}  {:version_width$}  {}", run.target, version(run), run.verdict)?;
            match (&run.signature, run.detail) {
                (Some(signature), _) => write!(f, "    {signature}")?,
                (None, Some(detail)) => writeln!(f, "    {detail}")?,
                (None, None) => {}
            }
            run.notes.iter().try_for_each(|note| writeln!(f, "    {note}"))?;
            run.bucket.iter().try_for_each(|bucket| writeln!(f, "    {bucket}"))?;
        }
        Ok(())
    }
}
