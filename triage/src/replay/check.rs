//! Runs what failed once against another build, and keeps track of each bug's life.

use std::path::Path;

use anyhow::Result;
use serde::{Serialize, Serializer};
use shakedown_ir::Module;

use super::repro::try_command;
use crate::explain::failing_variant;
use crate::files::{self, Member};
use crate::issue::{Command, Expectation, Features, Source, Test, unsafe_to_run};
use crate::signature::Kind;
use crate::store::{Bucket, Example, Finding, Marks, Status, Store};
use crate::text::counted;
use crate::tool::{Case, Target};
use crate::verdict::{self, Claim, Failure, Judge, Oracle, Reruns, Trial, is_newer_name, try_claim};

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
    /// It was skipped, and nobody has said that it does not matter.
    #[serde(skip)]
    pub(crate) is_undone: bool,
    #[serde(flatten)]
    pub(crate) history: Option<History>,
}

/// What several builds did with one bucket or test.
#[derive(Debug, Serialize)]
pub(crate) struct History {
    /// Oldest first.
    pub(crate) targets: Vec<Build>,
    pub(crate) first_failing: Option<String>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Build {
    pub(crate) target: String,
    pub(crate) outcome: Outcome,
    pub(crate) detail: Option<String>,
}

/// The replays on the last of `targets`, each with its history. `replay` is told whether it has the last, whose word
/// alone may be recorded: an older build that lacks a bug has not fixed it.
pub(crate) fn on_each<R>(targets: &[Target], replay: impl Fn(&Target, bool) -> Result<R>) -> Result<Vec<Replay>>
where
    R: IntoIterator<Item = Replay>,
{
    let mut all: Vec<Vec<Replay>> = Vec::new();
    for (position, target) in targets.iter().enumerate() {
        all.push(replay(target, position + 1 == targets.len())?.into_iter().collect());
    }
    let history = |row: usize| {
        let build = |(position, (target, replays)): (usize, (&Target, &Vec<Replay>))| {
            let Replay { outcome, detail, title, .. } = replays.get(row)?;
            let outcome = match outcome {
                Outcome::Fixed if position + 1 < targets.len() => Outcome::Passes,
                Outcome::CameBack if position + 1 < targets.len() => Outcome::Fails,
                outcome => *outcome,
            };
            Some(Build { target: target.name().to_owned(), outcome, detail: detail.clone().or(Some(title.clone())) })
        };
        let targets: Vec<Build> = targets.iter().zip(&all).enumerate().filter_map(build).collect();
        let first = targets.iter().find(|build| matches!(build.outcome, Outcome::Fails | Outcome::CameBack));
        History { first_failing: first.map(|build| build.target.clone()), targets }
    };
    let rows = all.last().map_or(0, Vec::len);
    let histories: Vec<_> = (0..rows).map(|row| (targets.len() > 1).then(|| history(row))).collect();
    Ok(all.pop().into_iter().flatten().zip(histories).map(|(replay, history)| Replay { history, ..replay }).collect())
}

impl Replay {
    fn new(id: &str, outcome: Outcome, title: String) -> Self {
        let (needs_attention, is_undone) = (outcome == Outcome::Fails, outcome == Outcome::Skipped);
        Self { id: id.to_owned(), outcome, title, detail: None, needs_attention, is_undone, history: None }
    }
}

/// Replays the examples of the bucket with this id, unless it is gone. What was seen `is_recorded` in the store.
pub(crate) fn bucket(id: &str, target: &Target, store: &Store, is_recorded: bool) -> Result<Option<Replay>> {
    let bucket = match store.bucket(id) {
        Ok(Some(bucket)) => bucket,
        Ok(None) => return Ok(None),
        Err(error) => return Ok(Some(Replay::new(id, Outcome::Skipped, format!("{error:#}")))),
    };
    let update = |change: &dyn Fn(&mut Bucket)| {
        if is_recorded {
            return store.update(id, change);
        }
        let mut copy = bucket.clone();
        change(&mut copy);
        Ok(copy)
    };
    let (example, mut trial) = try_examples(&bucket, target)?;
    let mut about_variants = None;
    if trial.failure.is_none() && trial.outcome.is_conclusive() {
        about_variants = look_further(&bucket, example, &mut trial)?;
    }
    let (outcome, detail, needs_attention) = match (trial.outcome, trial.failure.clone()) {
        (verdict::Outcome::Same, _) => {
            let mut now = update(&Bucket::see_now)?;
            if let Some(failure) = trial.failure.clone().filter(|_| is_recorded && about_variants.is_some()) {
                let finding = Finding::new(target, trial.case.clone(), failure, Marks::of(target, &trial.case)?);
                now = store.record(&Finding { count: 0, signature: bucket.signature.clone(), ..finding })?.bucket;
            } else if is_recorded {
                now = follow(store, now, example, &trial)?;
            }
            let outcome = if now.status() == Status::CameBack { Outcome::CameBack } else { Outcome::Fails };
            (outcome, about_variants, now.needs_attention())
        }
        (_, Some(failure)) => {
            let finding = Finding::new(target, trial.case, failure, Marks { reduced: false, ..example.marks });
            let other = if is_recorded { Some(store.record(&finding)?.bucket) } else { store.bucket_of(&finding)? };
            let id = other.as_ref().map_or_else(|| finding.signature.id(), |other| other.id.clone());
            if is_recorded {
                store.add_reach(&bucket.id, &id)?;
            }
            let is_settled = other.is_some_and(|mut other| {
                other.see_now();
                !other.needs_attention()
            });
            (Outcome::Changed, Some(format!("now {id}: {}", finding.signature.title())), !is_settled)
        }
        (outcome, None) if outcome.is_conclusive() => {
            if bucket.status() != Status::Fixed {
                update(&|bucket| bucket.fix_now(target.identity()))?;
            }
            (Outcome::Fixed, Some(about_variants.unwrap_or_default() + &trial.detail_with_runs()), false)
        }
        (_, None) => (Outcome::Skipped, Some(trial.detail), false),
    };
    let is_undone = outcome == Outcome::Skipped && bucket.needs_attention();
    Ok(Some(Replay { detail, needs_attention, is_undone, ..Replay::new(id, outcome, bucket.signature.title()) }))
}

/// Before a bucket is called fixed: has its crash become wrong code, or does a variant still fail? If so, that becomes
/// the `trial`. Gives the words for what the variants did.
fn look_further(bucket: &Bucket, example: &Example, trial: &mut Trial) -> Result<Option<String>> {
    let target = trial.target.clone();
    if bucket.signature.kind().is_crash()
        && trial.outcome == verdict::Outcome::Passes
        && let Some(failure) = Judge::new(&target, Oracle::WrongCode).judge(&trial.case)?.failure()
        && failure.signature.kind() == Kind::WrongCode
    {
        (trial.outcome, trial.failure) = (verdict::Outcome::Different, Some(failure));
        return Ok(None);
    }
    let cases: Vec<Case> = bucket.examples().iter().map(|example| bucket.case(example)).collect::<Result<_>>()?;
    let (found, tried) = failing_variant(&target, &cases, &bucket.signature, !example.marks.invalid_input)?;
    let Some((case, failure)) = found else {
        return Ok((tried > 0).then(|| format!("{} did not fail so; ", counted(tried, "variant"))));
    };
    (trial.outcome, trial.case, trial.failure) = (verdict::Outcome::Same, case, Some(failure));
    Ok(Some("the stored inputs pass, but a variant of one still fails".to_owned()))
}

/// Lets a bucket, with its marks, follow its bug to the id that it has on another build or by better rules.
pub(crate) fn follow(store: &Store, bucket: Bucket, example: &Example, trial: &Trial) -> Result<Bucket> {
    let is_renamed = |failure: &&Failure| {
        trial.outcome == verdict::Outcome::Same && is_newer_name(&bucket.signature, &failure.signature)
    };
    let Some(failure) = trial.failure.as_ref().filter(is_renamed) else { return Ok(bucket) };
    store.add_alias(&bucket.id, &failure.signature.id())?;
    let finding = Finding::new(&trial.target, trial.case.clone(), failure.clone(), example.marks);
    Ok(store.record(&Finding { count: 0, ..finding })?.bucket)
}

/// The example that fails most like the bucket or, if none fails, the one that proves least.
pub(crate) fn try_examples<'b>(bucket: &'b Bucket, target: &Target) -> Result<(&'b Example, Trial)> {
    let mut nearest = (bucket.best(), try_example(bucket, bucket.best(), target)?);
    for example in &bucket.examples()[1..] {
        if nearest.1.outcome != verdict::Outcome::Same {
            let trial = try_example(bucket, example, target)?;
            nearest = if trial.outcome < nearest.1.outcome { (example, trial) } else { nearest };
        }
    }
    Ok(nearest)
}

fn try_example(bucket: &Bucket, example: &Example, target: &Target) -> Result<Trial> {
    let untried = |case, why| Ok(Trial::untried(verdict::Outcome::NotTried, target, case, why));
    let (case, log) = match bucket.case(example).and_then(|case| Ok((case, bucket.log(example)?))) {
        Ok(stored) => stored,
        Err(error) => return untried(Case { input: String::new(), args: example.args.clone() }, error.to_string()),
    };
    // A store may come from elsewhere, and some flags load code or write files.
    if let Some(why) = unsafe_to_run(&case) {
        return untried(case, why);
    }
    let claim = bucket.claim(example, &log);
    let trial = try_claim(target, &case.clone().into(), &claim, Reruns::TO_DECIDE)?;
    // Custom syntax changes from version to version far more than generic form does.
    let is_unread = trial.outcome == verdict::Outcome::Unreadable && !example.marks.invalid_input;
    let older = example.generic.as_ref().unwrap_or(&case.input);
    let (Some(older), Some(reader)) = (is_unread.then(|| Module::parse(older).ok()).flatten(), target.reader()?) else {
        return Ok(trial);
    };
    match reader.carry_over(older)?.map(|input| Case { input, args: case.args }) {
        Some(case) if unsafe_to_run(&case).is_none() => try_claim(target, &case.into(), &claim, Reruns::TO_DECIDE),
        _ => Ok(trial),
    }
}

/// Runs a test, or each of those in an archive, as its `RUN:` lines say.
pub(crate) fn file(path: &Path, target: &Target) -> Result<Vec<Replay>> {
    let mut members = match files::members(path) {
        Ok(members) => members,
        Err(error) => return Ok(vec![Replay::new(&path.to_string_lossy(), Outcome::Skipped, format!("{error:#}"))]),
    };
    if members.iter().any(Member::is_named_program) {
        members.retain(Member::is_named_program);
    }
    let replay = |file: &Member| match target.program_in(file) {
        Ok(input) => test(&file.name, &input, target),
        Err(error) => Ok(Replay::new(&file.name, Outcome::Skipped, format!("{error:#}"))),
    };
    members.iter().map(replay).collect()
}

fn test(name: &str, input: &str, target: &Target) -> Result<Replay> {
    let asserts = Some(target.identity().has_assertions() || target.is_built_in());
    let Test { mut commands, has_run_lines, is_expected_to_fail, unsupported } =
        Test::read(&crate::issue::naming_the_driver(input, target), Features { asserts });
    if let Some(line) = unsupported {
        return Ok(Replay {
            is_undone: false,
            ..Replay::new(name, Outcome::Skipped, format!("lit would not run it: {line}"))
        });
    }
    let (program, reproducer) = crate::issue::without_reproducer(input);
    commands.retain(|command| reproducer.is_none() || !command.args().is_empty());
    commands.extend(reproducer);
    let mut prefix = "";
    if commands.is_empty() && has_run_lines {
        return Ok(Replay::new(name, Outcome::Skipped, "none of its RUN lines runs an MLIR tool".to_owned()));
    } else if commands.is_empty() {
        commands.push(Command::new(Vec::new(), Source::RunLine));
        prefix = "it has no RUN line, so no pass was run; ";
    }
    let mut worst: Option<(Outcome, String)> = None;
    for command in &commands {
        let trial = try_command(target, command, &program, &Claim::default(), Reruns::Exactly(1), &mut Vec::new())?;
        let result = as_lit_sees_it(command, trial);
        if result.0 == Outcome::Fails && is_expected_to_fail {
            return Ok(Replay::new(name, Outcome::Passes, format!("it fails, as XFAIL expects: {}", result.1)));
        } else if result.0 == Outcome::Fails {
            return Ok(Replay::new(name, result.0, result.1));
        }
        worst = worst.filter(|worst| worst.0 <= result.0).or(Some(result));
    }
    let (outcome, title) = worst.unwrap_or((Outcome::Skipped, String::new()));
    Ok(Replay::new(name, outcome, format!("{prefix}{title}")))
}

fn as_lit_sees_it(command: &Command, Trial { outcome, failure, detail, .. }: Trial) -> (Outcome, String) {
    use verdict::Outcome::{Passes, Refused, UnknownPass, Unreadable};
    let kind = failure.map(|failure| failure.signature.kind());
    let is_error = matches!(outcome, Refused | Unreadable | UnknownPass)
        || matches!(kind, Some(Kind::InvalidOutput | Kind::Refusal));
    match command.expects {
        Expectation::Crash if kind.is_some_and(|kind| kind.is_crash()) => {
            (Outcome::Passes, format!("it crashes, as `not --crash` expects: {detail}"))
        }
        Expectation::Crash if matches!(outcome, Passes | Refused) => {
            (Outcome::Fails, "it does not crash, and `not --crash` expects it to".into())
        }
        Expectation::Error if is_error && outcome != UnknownPass => {
            (Outcome::Passes, format!("it ends in an error, as `not` expects: {detail}"))
        }
        Expectation::Error if outcome == Passes => {
            (Outcome::Fails, "it is accepted, and `not` expects an error".into())
        }
        _ if outcome.is_failure() => (Outcome::Fails, detail),
        _ if outcome.is_conclusive() => (Outcome::Passes, detail),
        _ => (Outcome::Skipped, detail),
    }
}
