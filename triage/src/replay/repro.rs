//! Runs a report on one target, and says how the result compares with what was reported.

mod nesting;

use std::cmp::Reverse;

use anyhow::Result;

use crate::exec;
use crate::issue::{Command, Report, Source};
use crate::reduce::{self, Goal, Settings};
use crate::signature::Kind;
use crate::store::{Bucket, Finding, Marks, Standing, Store};
use crate::text::one_line;
use crate::tool::flags::{Setting, flag_name, pass_names};
use crate::tool::{Case, Help, Target};
use crate::verdict::{Claim, Evidence, Outcome, Reruns, Trial, oracle_for, try_claim};

pub(crate) struct Replay {
    /// The trial that came nearest to the report.
    pub(crate) best: Trial,
    /// Those of its other commands.
    pub(crate) others: Vec<Trial>,
    pub(crate) notes: Vec<String>,
}

/// Tries every command of the report on its first input, and on further inputs for as long as nothing fails.
pub(crate) fn replay(report: &Report, target: &Target, reruns: Reruns) -> Result<Option<Replay>> {
    let (claim, mut notes) = (report.claim(), Vec::new());
    let commands = commands(report, target, &mut notes)?;
    let front_end = report.front_end().filter(|name| *name != target.identity().common_name()).map(|name| {
        let name = one_line(name, 100);
        format!("it is `{name}` that fails; save the MLIR that it makes, name that with --input, and give the flags after `--`")
    });
    if let Some(why) = front_end.as_ref().filter(|_| report.inputs.is_empty()) {
        let best =
            Trial::untried(Outcome::NotTried, target, Case { input: String::new(), args: Vec::new() }, why.clone());
        return Ok(Some(Replay { best, others: Vec::new(), notes: Vec::new() }));
    }
    let mut suspects = report.suspected_passes().unwrap_or_default();
    let mut first = None;
    for (index, input) in report.inputs.iter().enumerate() {
        let mut trials = Vec::new();
        for command in &commands {
            trials.push((command.source, try_readings(target, command, input, &claim, reruns, &mut notes)?));
        }
        let is_settled = |trial: &Trial| {
            trial.outcome == Outcome::Same || trial.outcome == Outcome::Fails && claim.kind() != Some(Kind::WrongCode)
        };
        if !trials.iter().any(|(_, trial)| is_settled(trial))
            && target.is_opt()
            && let Some((command, blamed)) = report.command_with_blamed_passes(target.help()?)
        {
            let names = one_line(&blamed.join("`, `"), 200);
            notes.extend(
                (index == 0)
                    .then(|| format!("No command has `{names}`, which the report blames, so it was put in front.")),
            );
            trials.push((command.source, try_readings(target, &command, input, &claim, reruns, &mut notes)?));
            suspects = blamed;
        }
        if trials.iter().any(|(_, trial)| trial.outcome.is_failure()) {
            notes.extend((index > 0).then(|| format!("It is the report's program {} that fails.", index + 1)));
            first = Some(trials);
            break;
        }
        first.get_or_insert(trials);
    }
    let Some(mut trials) = first else { return Ok(None) };
    // Where nothing fails, the most reliable commands speak, and of those the one that proves least.
    // Of two commands that a report compares, the baseline may have a fault of its own.
    let is_suspected = |trial: &Trial| {
        let culprit = trial.failure.as_ref().and_then(|failure| failure.signature.function());
        let has_suspect = pass_names(&trial.case.args).iter().any(|pass| suspects.contains(pass));
        (suspects.iter().any(|pass| Some(&**pass) == culprit), has_suspect)
    };
    let rank = |(source, trial): &(Source, Trial)| {
        ((!trial.outcome.is_failure()).then_some(*source), trial.outcome, Reverse(is_suspected(trial)))
    };
    let Some(best) = (0..trials.len()).min_by_key(|&index| rank(&trials[index])) else { return Ok(None) };
    let (source, mut best) = trials.remove(best);
    // Another front end reads the program in its own way, so only the same passes on an accepted program tell anything.
    let ran_its_passes = best.outcome == Outcome::Passes && !pass_names(&best.case.args).is_empty();
    if let Some(why) = front_end.filter(|_| source != Source::User && !best.outcome.is_failure() && !ran_its_passes) {
        (best.outcome, best.detail) = (Outcome::NotTried, why);
    }
    notes.extend(best.failure.iter().filter_map(|failure| failure.evidence.as_deref()).map(Evidence::statement));
    notes.extend(caveat(&best, &claim));
    notes.extend(best.as_written.map(|rate| {
        let (failures, runs) = (rate.failures, rate.runs);
        format!("Threading was switched, which makes it steady. As written, it failed in {failures} of {runs} runs.")
    }));
    Ok(Some(Replay { best, others: trials.into_iter().map(|(_, trial)| trial).collect(), notes }))
}

fn commands(report: &Report, target: &Target, notes: &mut Vec<String>) -> Result<Vec<Command>> {
    let mut commands = report.commands.clone();
    let text = if report.log.is_empty() { report.input().unwrap_or_default() } else { &report.log };
    if commands.iter().all(|command| command.source == Source::Mention)
        && let std::borrow::Cow::Owned(text) = crate::issue::naming_the_driver(text, target)
    {
        commands.splice(..0, Report::parse(&text).commands);
        commands.dedup();
    }
    for command in commands.iter_mut().filter(|command| command.source == Source::Mention) {
        *command = report.completed(command.clone(), target.help()?);
    }
    if commands.is_empty() {
        commands = report.commands_in_prose(target.help()?);
        notes.extend(
            (!commands.is_empty()).then(|| "The report has no command; the passes come from its prose.".into()),
        );
    }
    let plain = Command::new(Vec::new(), Source::Mention);
    if report.needs_no_pass() && commands.iter().all(|command| command.source == Source::Mention) {
        commands.insert(0, plain);
    } else if commands.is_empty() {
        let why = "no pass was run, since none is named; give the flags after `--`";
        commands.push(Command { gap: (target.kind() != crate::tool::Kind::Compiler).then(|| why.to_owned()), ..plain });
    }
    Ok(commands)
}

/// Tries a command as it is written and, if that makes no sense, with its passes nested or its lines joined in mid-word.
fn try_readings(
    target: &Target,
    command: &Command,
    input: &str,
    claim: &Claim<'_>,
    reruns: Reruns,
    notes: &mut Vec<String>,
) -> Result<Trial> {
    let mut own_notes = Vec::new();
    let mut trial = try_command(target, command, input, claim, reruns, &mut own_notes)?;
    if !trial.outcome.is_failure()
        && nesting::is_asked_for(&trial.detail)
        && let Some(nested) = nesting::nested(target, command, input)?
    {
        own_notes.push("Nested the passes that cannot run on a module.".to_owned());
        trial = try_command(target, &nested, input, claim, reruns, &mut Vec::new())?;
    }
    if let Some(unwrapped) = command.unwrapped.as_ref().filter(|_| !trial.outcome.is_failure()) {
        let mut other_notes = vec!["Joined a command that was wrapped in mid-word.".to_owned()];
        let other = try_command(target, unwrapped, input, claim, reruns, &mut other_notes)?;
        if other.outcome.is_failure() || other.outcome.is_conclusive() && !trial.outcome.is_conclusive() {
            (trial, own_notes) = (other, other_notes);
        }
    }
    own_notes.retain(|note| !notes.contains(note));
    notes.extend(own_notes);
    Ok(trial)
}

/// Only a tool's own help can tell a downstream pass from a downstream option, which may do anything.
pub(super) fn try_command(
    target: &Target,
    command: &Command,
    input: &str,
    claim: &Claim<'_>,
    reruns: Reruns,
    notes: &mut Vec<String>,
) -> Result<Trial> {
    let mut command = command.clone();
    for position in (0..command.invocations.len()).filter(|_| command.source != Source::User).collect::<Vec<_>>() {
        let Some(tool) = target.for_tool(command.invocations[position].tool.as_deref())? else { break };
        // All of a compiler's flags are options, and it does nothing without them.
        if tool.kind() == crate::tool::Kind::Compiler && exec::is_confined() {
            continue;
        }
        let (help, args) = (tool.help()?, &mut command.invocations[position].args);
        let options: Vec<String> =
            args.extract_if(.., |flag| is_foreign(flag, help) && help.has_option(flag)).collect();
        if let Some(unknown) = args.iter().find(|flag| !help.passes.is_empty() && is_foreign(flag, help)) {
            let name = one_line(flag_name(unknown), 100);
            let hint = help.nearest_pass(&name).map(|pass| format!("; did you mean `--{pass}`?"));
            let case = Case { input: input.to_owned(), args: args.clone() };
            let why = format!("no pass `--{name}`{}", hint.unwrap_or_default());
            return Ok(Trial::untried(Outcome::UnknownPass, &tool, case, why));
        }
        for option in options.iter().map(|option| one_line(option, 100)) {
            notes.push(format!("Dropped `{option}`: it is neither a pass nor known to be harmless."));
            command.omit(&option);
        }
    }
    let trial = try_claim(target, &command.on(input), claim, reruns)?;
    Ok(match &command.gap {
        Some(gap) => across_gap(trial, gap, claim),
        None => trial,
    })
}

/// A command that may lack flags rules nothing out, and shows only a failure that fits the claim.
fn across_gap(trial: Trial, gap: &str, claim: &Claim<'_>) -> Trial {
    let seen = trial.failure.as_ref().map(|failure| oracle_for(failure.signature.kind()));
    let why = match trial.outcome {
        Outcome::Fails if claim.kind().is_none_or(|kind| Some(oracle_for(kind)) == seen) => return trial,
        Outcome::Fails | Outcome::Different => format!("{gap}. As it is, the command fails with {}", trial.detail),
        Outcome::Passes | Outcome::Refused => gap.to_owned(),
        Outcome::NotTried if trial.case.args.is_empty() => gap.to_owned(),
        _ => return trial,
    };
    Trial::untried(Outcome::NotTried, &trial.target, trial.case, why)
}

fn is_foreign(flag: &str, help: &Help) -> bool {
    Setting::of(flag) != Some(Setting::Harmless)
        && flag_name(flag) != "pass-pipeline"
        && !help.has_pass(flag_name(flag))
}

/// What a verdict does not prove.
fn caveat(best: &Trial, claim: &Claim<'_>) -> Option<String> {
    let reported = claim.signature;
    let seen = best.failure.as_ref().map(|failure| &failure.signature);
    let unchecked = !best.target.identity().has_assertions() && !best.target.is_built_in();
    match (best.outcome, reported.zip(seen)) {
        (Outcome::Passes, _) if unchecked && claim.kind().is_none_or(Kind::is_crash) => {
            Some("This build has no assertions, so \"no crash\" does not mean \"fixed\".".to_owned())
        }
        (Outcome::Refused | Outcome::Unreadable, _)
            if reported.is_some_and(|reported| reported.kind() == Kind::Error) =>
        {
            Some("The report shows another error.".to_owned())
        }
        (Outcome::Different, Some((reported, seen))) => {
            let why = match reported.related(seen) {
                Some(relation) => relation.to_string(),
                None if seen.tied_to_build() || reported.tied_to_build() => {
                    "one trace has no names to compare".to_owned()
                }
                None if unchecked && reported.kind().is_check() => "this build has no assertions".to_owned(),
                None => return None,
            };
            Some(format!("It may still be the reported bug: {why}."))
        }
        _ => None,
    }
}

impl Replay {
    /// Stores what failed, and gives its bucket and whether that is new. The reported bug is known if it has an address.
    pub(crate) fn add_to(&mut self, store: &Store, report: &Report, minimize: bool) -> Result<Option<(Bucket, bool)>> {
        let Trial { outcome, target, case, failure: Some(failure), rate, .. } = &self.best else { return Ok(None) };
        let marks = Marks::of(target, case)?.with_rate(*rate);
        let recorded = store.record(&Finding::new(target, case.clone(), failure.clone(), marks))?;
        let mut bucket = store.update(&recorded.bucket.id, |bucket| bucket.from_report |= recorded.is_new)?;
        if *outcome == Outcome::Same && report.url.is_some() && bucket.decision.is_none() {
            bucket = store.update(&bucket.id, |bucket| bucket.decide(Standing::Known, report.url.as_deref(), None))?;
        }
        if minimize {
            let jobs = std::thread::available_parallelism().map_or(1, usize::from);
            let settings = Settings { goal: Goal::Failure(Some(&failure.signature)), jobs, ..Settings::default() };
            self.notes.push(match reduce::reduce(target, case, &settings)? {
                reduce::Outcome::Reduced(reduction) => {
                    if let Some(smaller) = reduction.finding(target) {
                        bucket = store.record(&smaller)?.bucket;
                    }
                    let (before, after) = (case.input.len(), reduction.case.input.len());
                    format!("Minimized from {before} to {after} bytes: {}", bucket.command_line())
                }
                reduce::Outcome::NotFailing(why) => format!("Not minimized: {why}"),
            });
        }
        Ok(Some((bucket, recorded.is_new)))
    }
}
