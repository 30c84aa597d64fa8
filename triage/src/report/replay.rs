//! Runs a report on one target, and says how the result compares with what was reported.

use std::collections::HashSet;
use std::fmt;

use anyhow::Result;

use super::flags::{flag_name, is_harmless_option};
use super::{Command, Report, Source};
use crate::signature::{Kind, Relation, Signature, pattern};
use crate::target::{Case, Failure, Oracles, RunOptions, Target, Verdict};
use crate::text::one_line;

/// Some heap corruptions show in only two runs of eight.
const RUNS_FOR_HEAP_CORRUPTION: usize = 10;
const DETAIL_WIDTH: usize = 300;

/// Earlier is nearer to what was reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Outcome {
    SameCrash,
    /// The report has no failure to compare with.
    Crash,
    /// The same, for a failure that is no crash.
    Failure,
    Flaky,
    DifferentFailure,
    NoCrash,
    InputRefused,
    PassUnknown,
}

impl Outcome {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::SameCrash => "same crash",
            Self::Crash => "crash",
            Self::Failure => "failure",
            Self::Flaky => "flaky",
            Self::DifferentFailure => "different failure",
            Self::NoCrash => "no crash",
            Self::InputRefused => "input refused",
            Self::PassUnknown => "pass unknown to this build",
        }
    }
}

/// One input with one command on one target.
pub(crate) struct Attempt {
    pub(crate) case: Case,
    pub(crate) outcome: Outcome,
    pub(crate) failure: Option<Failure>,
    /// The failure's title, or the target's complaint.
    pub(crate) detail: Option<String>,
    pub(crate) failed_runs: usize,
    pub(crate) runs: usize,
}

/// The verdict in words.
impl fmt::Display for Attempt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.outcome.name())?;
        if self.outcome == Outcome::Flaky {
            write!(f, " ({} of {} runs)", self.failed_runs, self.runs)?;
        }
        let fault = self.failure.as_ref().and_then(|failure| failure.signature.planted_fault());
        fault.map_or(Ok(()), |fault| write!(f, " (planted fault {fault})"))
    }
}

pub(crate) struct Replay {
    /// The attempt that came nearest to the report.
    pub(crate) best: Attempt,
    pub(crate) others: Vec<Attempt>,
    pub(crate) notes: Vec<String>,
    pub(crate) caveat: Option<String>,
}

/// Tries every command of the report on its first input, and on further inputs for as long as nothing fails.
pub(crate) fn replay(report: &Report, target: &Target, runs: usize) -> Result<Option<Replay>> {
    let reported = report.signature.as_ref();
    let corrupts_heap = reported.is_some_and(|signature| signature.kind() == Kind::HeapCorruption);
    let runs = if corrupts_heap { runs.max(RUNS_FOR_HEAP_CORRUPTION) } else { runs };
    let mut replayer = Replayer { target, reported, runs, listed: Listed::ask(target)?, notes: Vec::new() };
    let no_flags = [Command { args: Vec::new(), source: Source::Mention }];
    let commands = if report.commands.is_empty() { &no_flags[..] } else { &report.commands };
    let mut attempts = Vec::new();
    for (index, input) in report.inputs.iter().enumerate() {
        for command in commands {
            attempts.push(replayer.attempt(input, command)?);
        }
        if attempts.iter().any(|attempt| attempt.failure.is_some()) {
            replayer.notes.extend((index > 0).then(|| format!("It is the report's program {} that fails.", index + 1)));
            break;
        }
    }
    let Some(best) = (0..attempts.len()).min_by_key(|&index| attempts[index].outcome) else { return Ok(None) };
    let best = attempts.remove(best);
    attempts.retain(|other| other.case.input == best.case.input);
    let caveat = caveat(&best, reported, target);
    Ok(Some(Replay { best, others: attempts, notes: replayer.notes, caveat }))
}

struct Replayer<'a> {
    target: &'a Target,
    reported: Option<&'a Signature>,
    runs: usize,
    listed: Listed,
    notes: Vec<String>,
}

impl Replayer<'_> {
    fn attempt(&mut self, input: &str, command: &Command) -> Result<Attempt> {
        let trusted = command.source == Source::User;
        let args =
            if trusted { command.args.clone() } else { self.listed.without_options(&command.args, &mut self.notes) };
        let unknown = self.listed.unknown_pass(&args).filter(|_| !trusted);
        let mut attempt = Attempt {
            case: Case { input: input.to_owned(), args },
            outcome: Outcome::PassUnknown,
            failure: None,
            detail: unknown,
            failed_runs: 0,
            runs: 0,
        };
        if attempt.detail.is_none() {
            self.run(&mut attempt)?;
        }
        Ok(attempt)
    }

    fn run(&self, attempt: &mut Attempt) -> Result<()> {
        while attempt.runs < self.runs {
            attempt.runs += 1;
            // Names are slow to get, and needed only until the failure is known.
            let options =
                RunOptions { symbolize: attempt.outcome > Outcome::Failure, ..run_options(self.target, self.reported) };
            let verdict = self.target.judge(&attempt.case, &options)?;
            let (outcome, detail) = self.compare(&verdict, &attempt.case);
            let failure = verdict.failure().filter(|_| outcome < Outcome::NoCrash);
            attempt.failed_runs += usize::from(failure.is_some());
            let stalled =
                failure.as_ref().is_some_and(|f| matches!(f.signature.kind(), Kind::Hang | Kind::OutOfMemory));
            if outcome < attempt.outcome || attempt.runs == 1 {
                (attempt.outcome, attempt.detail, attempt.failure) = (outcome, detail, failure);
            }
            if stalled || attempt.outcome == Outcome::PassUnknown {
                break;
            }
        }
        if (1..attempt.runs).contains(&attempt.failed_runs) {
            attempt.outcome = Outcome::Flaky;
        }
        Ok(())
    }

    fn compare(&self, verdict: &Verdict, case: &Case) -> (Outcome, Option<String>) {
        let (outcome, detail) = match verdict {
            Verdict::Accepted => return (Outcome::NoCrash, None),
            Verdict::Failed(failure) => {
                let outcome = match self.reported {
                    Some(reported) if is_same(reported, &failure.signature) => Outcome::SameCrash,
                    None if failure.signature.kind().is_crash() => Outcome::Crash,
                    None => Outcome::Failure,
                    Some(_) => Outcome::DifferentFailure,
                };
                (outcome, failure.signature.title())
            }
            Verdict::Rejected { .. } => match self.target.ensure_known_flags(&case.args) {
                Err(complaint) => {
                    (Outcome::PassUnknown, complaint.to_string().lines().nth(1).unwrap_or_default().to_owned())
                }
                Ok(()) => (Outcome::InputRefused, verdict.summary().trim_start_matches("rejected: ").to_owned()),
            },
        };
        (outcome, Some(one_line(&detail, DETAIL_WIDTH)))
    }
}

/// The oracles beyond crashes and invalid output are cheap on the built-in pipeline only.
pub(crate) fn run_options(target: &Target, reported: Option<&Signature>) -> RunOptions {
    let needed = reported.map_or(Oracles::Output, |reported| RunOptions::expecting(reported.kind()).oracles);
    let oracles = if target.is_built_in() { Oracles::All } else { needed.max(Oracles::Output) };
    RunOptions { oracles, ..RunOptions::default() }
}

fn is_same(reported: &Signature, seen: &Signature) -> bool {
    let reports_invalid_output = reported.kind() == Kind::Error && seen.kind() == Kind::InvalidOutput;
    let reports_only_a_crash =
        reported.function().is_none() && !reported.tied_to_build() && reported.kind() == seen.kind();
    reported == seen
        || matches!(reported.related(seen), Some(Relation::MessageMissing | Relation::TraceMissing))
        || reports_invalid_output && reported.message() == seen.message()
        || reports_only_a_crash && matches!(seen.kind(), Kind::Signal | Kind::Abort | Kind::HeapCorruption)
}

/// What a verdict does not prove.
fn caveat(best: &Attempt, reported: Option<&Signature>, target: &Target) -> Option<String> {
    let seen = best.failure.as_ref().map(|failure| &failure.signature);
    let unchecked = !target.has_assertions() && !target.is_built_in();
    match (best.outcome, reported.zip(seen)) {
        (Outcome::NoCrash, _) if unchecked => {
            Some("This build has no assertions, so \"no crash\" does not mean \"fixed\".".to_owned())
        }
        (Outcome::InputRefused, _) if reported.is_some_and(|reported| reported.kind() == Kind::Error) => {
            Some("The report too shows an error and no crash; compare the two.".to_owned())
        }
        (Outcome::DifferentFailure | Outcome::Flaky, Some((reported, seen))) if !is_same(reported, seen) => {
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

/// The names in the target's own help. Only they can tell a downstream pass from a downstream option.
struct Listed {
    passes: HashSet<String>,
    options: HashSet<String>,
}

impl Listed {
    fn ask(target: &Target) -> Result<Self> {
        let help = target.ask(&[if target.is_built_in() { "--help" } else { "--help-hidden" }])?.stdout;
        let names = |entry: &regex::Regex| entry.captures_iter(&help).map(|name| name[1].to_owned()).collect();
        Ok(Self {
            passes: names(pattern!(r"(?m)^ {6}--([A-Za-z0-9_.-]+)")),
            options: names(pattern!(r"(?m)^ {2}--?([A-Za-z0-9_.-]+)")),
        })
    }

    fn is_foreign(&self, flag: &str) -> bool {
        !is_harmless_option(flag) && flag_name(flag) != "pass-pipeline" && !self.passes.contains(flag_name(flag))
    }

    fn without_options(&self, args: &[String], notes: &mut Vec<String>) -> Vec<String> {
        let is_option = |flag: &String| self.is_foreign(flag) && self.options.contains(flag_name(flag));
        let (dropped, kept): (Vec<_>, Vec<_>) = args.iter().cloned().partition(is_option);
        for flag in dropped {
            let note = format!("Dropped `{}`: it is neither a pass nor known to be harmless.", one_line(&flag, 100));
            notes.extend((!notes.contains(&note)).then_some(note));
        }
        kept
    }

    /// A complaint about the first flag that the target does not list, if it lists its passes at all.
    fn unknown_pass(&self, args: &[String]) -> Option<String> {
        let name = one_line(flag_name(args.iter().find(|flag| !self.passes.is_empty() && self.is_foreign(flag))?), 100);
        let nearest = self.passes.iter().map(|pass| (strsim::levenshtein(pass, &name), pass)).min();
        let hint =
            nearest.filter(|(distance, _)| *distance <= 3).map(|(_, pass)| format!("; did you mean `--{pass}`?"));
        Some(format!("no pass `--{name}`{}", hint.unwrap_or_default()))
    }
}
