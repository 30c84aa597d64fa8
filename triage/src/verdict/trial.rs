//! Runs a pipe against a claim. A failure is called gone only if the claimed step ran, and could have shown it.

use std::cmp::Reverse;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::same_bug::{is_among_errors, is_start_of};
use super::{Checked, Claim, Failure, Judge, Oracle, Rate, Reruns, Verdict, is_orderly, is_same_bug};
use crate::signature::{Kind, Signature};
use crate::text::one_line;
use crate::tool::flags::{NO_THREADS, flag_name, has_flag};
use crate::tool::{Case, Invocation, Pipe, Target, first_error};

/// The failures come first, the nearest to the claim before the others. Then comes what proves least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Outcome {
    /// It fails as claimed.
    Same,
    /// It fails, and no signature was claimed.
    Fails,
    Different,
    NotTried,
    /// The target lacks a pass or one of its options.
    UnknownPass,
    /// The target refuses the program before it comes to the claimed step.
    Unreadable,
    /// The claimed step ends in an orderly error.
    Refused,
    Passes,
}

impl Outcome {
    pub(crate) fn is_failure(self) -> bool {
        self <= Self::Different
    }

    /// Whether it tells if the claimed failure is there.
    pub(crate) fn is_conclusive(self) -> bool {
        !matches!(self, Self::NotTried | Self::UnknownPass | Self::Unreadable)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Trial {
    pub(crate) outcome: Outcome,
    /// The tool of the pipe at which it ended.
    pub(crate) target: Target,
    /// What that tool was given.
    pub(crate) case: Case,
    pub(crate) failure: Option<Failure>,
    /// The failure's title, what was checked, or what stood in the way.
    pub(crate) detail: String,
    pub(crate) rate: Rate,
    /// How often the command failed as it was written, if `case` has other threads, which make it fail every time.
    pub(crate) as_written: Option<Rate>,
}

impl Trial {
    /// For what was not run at all.
    pub(crate) fn untried(outcome: Outcome, target: &Target, case: Case, why: String) -> Self {
        Self {
            outcome,
            target: target.clone(),
            case,
            failure: None,
            detail: why,
            rate: Rate::default(),
            as_written: None,
        }
    }

    pub(crate) fn detail_with_runs(&self) -> String {
        match self.rate.runs {
            0 | 1 => self.detail.clone(),
            runs => format!("{}, in each of {runs} runs", self.detail),
        }
    }
}

/// A crash may wander between sites, so the claimed one is given up on only after so many others.
const MOST_OTHER_FAILURES: usize = 10;
/// The search for a crash that nobody claims, or on a large program, ends after this. The runs are reported.
const TIME_TO_RULE_OUT: Duration = Duration::from_secs(60);
const TIME_TO_RULE_OUT_UNCLAIMED: Duration = Duration::from_secs(2);
/// One run in so many of a search has threads if the command has none, and none if it has them.
const OTHER_THREADS_EVERY: usize = 5;
/// So many runs show that a stray pointer faults every time, and where it mostly does.
const RUNS_FOR_THE_USUAL_SITE: usize = 15;

/// The run that came nearest to the claim.
pub(crate) fn try_claim(target: &Target, pipe: &Pipe, claim: &Claim<'_>, reruns: Reruns) -> Result<Trial> {
    let first = || Case { input: pipe.input.clone(), args: pipe.invocations[0].args.clone() };
    if let Some(why) = claim.wrong_tool(target) {
        return Ok(Trial::untried(Outcome::NotTried, target, first(), why));
    }
    let (reruns, least) = match reruns {
        // Only crashes are cheap enough to look for without a reason.
        Reruns::RulingOut { least, most } => {
            let most = if claim.kind().is_none_or(Kind::is_crash) { most } else { 1 };
            (Reruns::RulingOut { least, most: most.max(claim.runs_to_rule_out()) }, least)
        }
        other => (other, usize::MAX),
    };
    let crash = Claim { alleged: Some(Kind::Signal), ..*claim };
    let (start, mut failures, mut best) = (Instant::now(), 0, None::<Trial>);
    let mut sites = Vec::new();
    let rate = reruns.run(|number| {
        let is_search = number >= least;
        let varied = is_search && failures == 0 && (number + 1) % OTHER_THREADS_EVERY == 0;
        let varied = varied.then(|| with_other_threads(target, pipe)).transpose()?;
        let sought = if is_search && claim.kind().is_none() { &crash } else { claim };
        let trial = run_pipe(target, varied.as_ref().unwrap_or(pipe), sought, number)?;
        failures += usize::from(trial.outcome.is_failure());
        let is_slow = trial.failure.as_ref().is_some_and(|failure| failure.signature.kind().is_costly());
        let is_hopeless = !trial.outcome.is_conclusive()
            || failures >= MOST_OTHER_FAILURES
            || match claim.kind() {
                None => start.elapsed() > TIME_TO_RULE_OUT_UNCLAIMED,
                Some(_) => claim.found_on.is_none() && start.elapsed() > TIME_TO_RULE_OUT,
            };
        let is_last = is_slow || trial.outcome == Outcome::UnknownPass || is_hopeless && number + 1 >= least;
        let is_found = trial.outcome <= Outcome::Fails;
        sites.push(site(&trial).cloned());
        if best.as_ref().is_none_or(|best| trial.outcome < best.outcome && (trial.outcome.is_failure() || !is_search)) {
            best = Some(trial);
        }
        Ok((!is_last).then_some(is_found))
    })?;
    let best = best.unwrap_or_else(|| Trial::untried(Outcome::NotTried, target, first(), "no run was made".into()));
    let is_compared = site(&best).is_some_and(|site| site.kind() == Kind::Nondeterminism);
    let rate = if is_compared { Rate::ALWAYS } else { Rate { failures, ..rate } };
    let is_stray = site(&best).is_some_and(|site| site.kind().is_memory_fault());
    let is_measured = claim.found_on.is_none() && (2..=rate.runs).contains(&least);
    if is_stray
        && is_measured
        && sites.iter().any(|other| other.as_ref() != site(&best))
        && let Some(steady) = steady_with_other_threads(target, pipe, claim)?.filter(|it| it.outcome <= best.outcome)
    {
        return Ok(Trial { as_written: Some(rate), ..steady });
    }
    Ok(Trial { rate, ..best })
}

fn site(trial: &Trial) -> Option<&Signature> {
    trial.failure.as_ref().map(|failure| &failure.signature)
}

/// Threads decide what lies where on the heap, and so whether a stray pointer faults. Gives its usual site.
fn steady_with_other_threads(target: &Target, pipe: &Pipe, claim: &Claim<'_>) -> Result<Option<Trial>> {
    let varied = with_other_threads(target, pipe)?;
    let mut trials = Vec::new();
    let rate = Reruns::UntilMiss(if varied == *pipe { 0 } else { RUNS_FOR_THE_USUAL_SITE }).run(|number| {
        let trial = run_pipe(target, &varied, claim, number)?;
        let is_crash = site(&trial).is_some_and(|site| site.kind().is_crash());
        trials.push(trial);
        Ok(is_crash)
    })?;
    let rank = |trial: &&Trial| (trial.outcome, Reverse(trials.iter().filter(|it| site(it) == site(trial)).count()));
    let usual = trials.iter().min_by_key(rank).filter(|_| rate.failures == rate.runs);
    Ok(usual.map(|usual| Trial { rate, ..usual.clone() }))
}

fn with_other_threads(target: &Target, pipe: &Pipe) -> Result<Pipe> {
    let mut pipe = pipe.clone();
    for Invocation { tool, args } in &mut pipe.invocations {
        let Some(tool) = target.for_tool(tool.as_deref())? else { continue };
        if has_flag(args, NO_THREADS) {
            args.retain(|arg| flag_name(arg) != flag_name(NO_THREADS));
        } else if tool.help()?.has_option(NO_THREADS) {
            args.insert(0, NO_THREADS.to_owned());
        }
    }
    Ok(pipe)
}

fn run_pipe(target: &Target, pipe: &Pipe, claim: &Claim<'_>, number: usize) -> Result<Trial> {
    let mut input = pipe.input.clone();
    let mut before: Option<Trial> = None;
    let (mut obstacle, mut unchecked) = (pipe.omission.clone(), None);
    let mut all_checked: Vec<Checked> = Vec::new();
    for (position, invocation @ Invocation { tool, args }) in pipe.invocations.iter().enumerate() {
        // What a runner would print has been compared, or else it is said why not.
        if invocation.is_runner() && before.is_some() && claim.kind().is_none_or(|kind| kind == Kind::WrongCode) {
            let wrong_code = Claim { alleged: Some(Kind::WrongCode), ..Claim::default() };
            unchecked = all_checked.iter().find_map(|checked| wrong_code.unchecked(checked));
            break;
        }
        let case = Case { input: std::mem::take(&mut input), args: args.clone() };
        let Some(tool) = target.for_tool(tool.as_deref())? else {
            let name = one_line(tool.as_deref().unwrap_or_default(), 100);
            let why = match &before {
                Some(before) => format!("`{name}` is not run; the steps before it were {}", before.detail),
                None => format!("the command is for `{name}`; name such a tool with --target"),
            };
            let last = before.map_or(case, |before| before.case);
            return Ok(Trial::untried(Outcome::NotTried, target, last, why));
        };
        let judge = claim.judge(&tool).for_run(number);
        let (output, checked) = match judge.judge(&case)? {
            Verdict::Accepted { output, checked } => (output, checked),
            verdict => {
                let rest = pipe.invocations.len() - position - 1;
                return conclude(judge, case, verdict, Earlier { before, obstacle, rest }, pipe, claim);
            }
        };
        obstacle = obstacle.or(claim.obstacle(&tool, &case)?);
        unchecked = unchecked.or(claim.unchecked(&checked));
        before = Some(Trial::untried(Outcome::Passes, &tool, case, checked.to_string()));
        all_checked.push(checked);
        match output {
            Some(output) => input = output,
            None if position + 1 < pipe.invocations.len() => {
                obstacle =
                    Some("what passes between its tools cannot be read or is too long, so the rest did not run".into());
                break;
            }
            None => {}
        }
    }
    let last = before.ok_or_else(|| anyhow::anyhow!("a pipe has no command"))?;
    let compilers = pipe.invocations.iter().filter(|it| !it.is_runner());
    let whole = Case { input: pipe.input.clone(), args: compilers.flat_map(|it| it.args.clone()).collect() };
    Ok(match obstacle.or(unchecked) {
        Some(why) => Trial::untried(Outcome::NotTried, target, whole, why),
        None if all_checked.len() == 1 => last,
        None => Trial::untried(
            Outcome::Passes,
            target,
            whole,
            format!("{} tools ran; the first was {}", all_checked.len(), all_checked[0]),
        ),
    })
}

/// What is known of a pipe when one of its tools does not accept its input.
struct Earlier {
    /// The tool before it, which did.
    before: Option<Trial>,
    obstacle: Option<String>,
    /// How many tools come after it.
    rest: usize,
}

fn conclude(
    judge: Judge<'_>,
    case: Case,
    verdict: Verdict,
    earlier: Earlier,
    pipe: &Pipe,
    claim: &Claim<'_>,
) -> Result<Trial> {
    let failed = |target: &Target, case, failure: Failure| {
        let outcome = match claim.signature {
            Some(claimed) if is_same_bug(claimed, &failure.signature) => Outcome::Same,
            Some(claimed) if claim.found_on.is_none() && is_start_of(claimed, &failure) => Outcome::Same,
            Some(claimed) if is_among_errors(claimed, &failure) => Outcome::Same,
            Some(_) => Outcome::Different,
            None => Outcome::Fails,
        };
        let title = one_line(&failure.signature.title(), 300);
        match &pipe.omission {
            // The failure may come from the omission.
            Some(why) if outcome != Outcome::Same => Trial::untried(
                Outcome::NotTried,
                target,
                case,
                format!("{why}. What is left of the command fails with {title}"),
            ),
            _ => Trial { failure: Some(failure), ..Trial::untried(outcome, target, case, title) },
        }
    };
    let is_mended = |failure: &Failure| {
        failure.signature.kind() == Kind::Refusal
            && claim.signature.is_some_and(|own| *own != failure.signature)
            && first_error(&failure.log).is_some_and(|error| is_orderly(judge.target, error))
    };
    let (log, error) = match verdict {
        Verdict::Failed(failure) if failure.signature.kind() == Kind::Error => (failure.log.clone(), Some(failure)),
        // To say that the program is not supported is a fix.
        Verdict::Failed(failure) if is_mended(&failure) => (failure.log, None),
        Verdict::Failed(failure) => return Ok(failed(judge.target, case, failure)),
        Verdict::Refused { log } => (log, None),
        Verdict::Accepted { .. } => anyhow::bail!("an accepted program ends no pipe"),
    };
    // What one tool printed, the next must be able to read.
    if let Some(before) = earlier.before
        && let Some(failure) = Judge::new(&before.target, Oracle::RoundTrip).judge(&before.case)?.failure()
    {
        return Ok(failed(&before.target, before.case, failure));
    }
    let is_claimed = |own, error: &Failure| is_same_bug(own, &error.signature) || is_among_errors(own, error);
    if let Some(error) = error.filter(|error| claim.signature.is_some_and(|own| is_claimed(own, error))) {
        return Ok(failed(judge.target, case, error));
    }
    let (outcome, why) = match judge.weigh_refusal(&case, &log, claim)? {
        (Outcome::Refused, why) => match earlier.obstacle.or(claim.obstacle(judge.target, &case)?) {
            Some(obstacle) => (Outcome::NotTried, obstacle),
            None if earlier.rest > 0 => (Outcome::NotTried, format!("the rest of the pipe did not run, since {why}")),
            None => (Outcome::Refused, why),
        },
        weighed => weighed,
    };
    Ok(Trial::untried(outcome, judge.target, case, why))
}
