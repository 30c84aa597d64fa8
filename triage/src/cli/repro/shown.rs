//! What `repro` prints, as JSON and as text.

use std::fmt;

use serde::Serialize;

use super::Answer;
use crate::cli::bucket::Identity;
use crate::issue::Report;
use crate::signature::{Kind, Signature};
use crate::store::Bucket;
use crate::text::{one_line, shell_command};
use crate::verdict::{Outcome, Trial};

#[derive(Serialize)]
pub(super) struct Shown<'a> {
    input: Option<&'a str>,
    args: Vec<String>,
    reported: Option<Identity>,
    /// What its words say goes wrong.
    #[serde(skip)]
    alleged: Option<Kind>,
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
    pub(super) fn new(report: &'a Report, answers: &'a [Answer], buckets: Option<&[Bucket]>, explain: bool) -> Self {
        let attempts = answers.iter().map(|answer| &answer.replay.best);
        let failing =
            attempts.filter(|best| best.failure.is_some()).min_by_key(|best| best.outcome).map(|best| &best.case);
        let reported = report.signature.as_ref();
        Self {
            input: failing.map(|case| case.input.as_str()).or(report.input()),
            args: failing
                .or(answers.first().map(|answer| &answer.replay.best.case).filter(|_| report.commands.len() <= 1))
                .map_or_else(|| report.args(), |case| case.args.clone()),
            reported: reported.map(|signature| Identity::of(signature, explain.then_some(&report.log))),
            alleged: report.claim().kind(),
            known: reported.zip(buckets).map(|(signature, buckets)| Known::near(signature, buckets)),
            notes: notes(report),
            runs: answers.iter().map(|answer| Run::of(answer, explain)).collect(),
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
    match (report.commands.as_slice(), report.suspected_passes()) {
        ([] | [_], _) => {}
        (_, Some(passes)) => {
            let passes = shell_command(passes.iter().map(|pass| format!("--{pass}")));
            notes.push(format!("The report compares what the program prints with and without `{passes}`."));
        }
        (commands, None) => {
            let each =
                commands.iter().map(|command| format!("`{}` in {}", shell_command(command.args()), command.source));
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
        let same = buckets
            .iter()
            .filter(|bucket| bucket.ids().any(|id| *id == signature.id()))
            .map(|bucket| Self::of(bucket, None, false));
        let related =
            |bucket: &Bucket| Some(Self::of(bucket, Some(bucket.signature.related(signature)?.to_string()), false));
        same.chain(buckets.iter().filter_map(related)).collect()
    }
}

impl<'a> Run<'a> {
    fn of(answer: &'a Answer, explain: bool) -> Self {
        let Answer { target, replay, bucket } = answer;
        let best = &replay.best;
        let others = replay
            .others
            .iter()
            .map(|other| format!("With `{}`: {}.", shell_command(&other.case.args), verdict(other)));
        let version = target.version().lines().find(|line| line.contains("version")).unwrap_or(target.version());
        Self {
            target: target.name(),
            version: version.rsplit_once("version ").map_or(version, |(_, number)| number),
            assertions: target.identity().has_assertions(),
            verdict: verdict(best),
            outcome: outcome(best).replace(' ', "-"),
            detail: Some(&best.detail),
            args: &best.case.args,
            runs: best.rate.runs,
            failed_runs: best.rate.failures,
            signature: best.failure.as_ref().map(|f| Identity::of(&f.signature, explain.then_some(&f.log))),
            bucket: bucket.as_ref().map(|(bucket, added)| Known::of(bucket, None, *added)),
            notes: others.chain(replay.notes.iter().cloned()).collect(),
        }
    }
}

fn outcome(trial: &Trial) -> &'static str {
    let kind = trial.failure.as_ref().map(|failure| failure.signature.kind());
    match trial.outcome {
        _ if trial.rate.is_flaky() => "flaky",
        Outcome::Same if kind == Some(Kind::Error) => "same error",
        Outcome::Same => "same crash",
        Outcome::Fails if kind.is_some_and(Kind::is_crash) => "crash",
        Outcome::Fails => "failure",
        Outcome::Different => "different failure",
        Outcome::NotTried => "not tried",
        Outcome::UnknownPass => "pass unknown to this build",
        Outcome::Unreadable | Outcome::Refused => "input refused",
        Outcome::Passes => "no crash",
    }
}

fn verdict(trial: &Trial) -> String {
    let rate = match trial.rate {
        rate if rate.is_flaky() => Some(format!(" ({} of {} runs)", rate.failures, rate.runs)),
        rate => (trial.outcome == Outcome::Passes && rate.runs > 1).then(|| format!(" in {} runs", rate.runs)),
    };
    let fault = trial.failure.as_ref().and_then(|failure| failure.signature.planted_fault());
    let fault = fault.map(|fault| format!(" (planted fault {fault})"));
    [outcome(trial), &rate.unwrap_or_default(), &fault.unwrap_or_default()].concat()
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
        match (&self.reported, self.alleged) {
            (Some(reported), _) => write!(f, "Reported  {reported}")?,
            (None, Some(kind)) => writeln!(f, "Reported  {kind}, by its words")?,
            (None, None) => writeln!(f, "Reported  no failure message and no trace")?,
        }
        match self.input.map(|input| input.lines().count()) {
            Some(lines) => writeln!(f, "Input     {lines} line{}", if lines == 1 { "" } else { "s" })?,
            None => writeln!(f, "Input     missing")?,
        }
        writeln!(f, "Flags     {}", if self.args.is_empty() { "none".to_owned() } else { shell_command(&self.args) })?;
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
