//! Patterns that undo each other, so that the greedy driver never ends or silently gives up.

use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

use anyhow::Result;

use super::{Check, Subject};
use crate::exec::{Exit, Run};
use crate::signature::{Kind, Signature};
use crate::tool::flags::{DUMP_AFTER_FAILURE, NO_THREADS};
use crate::tool::{Case, Target};
use crate::verdict::actions::{
    Action, LAST_ITERATION, LOG_ACTIONS, PRINT_COUNTERS, Try, actions, stop_patterns_after, tries_counted,
};
use crate::verdict::{Checked, Failure, Judge, Oracle, Oracles, Verdict};

/// The processor time for which patterns are logged, and the same for a reducer's candidate.
const TIME_TO_LOG: Duration = Duration::from_millis(150);
const TIME_TO_LOG_IN_SEARCH: Duration = Duration::from_millis(20);
const TIME_TO_LOG_ALL: Duration = Duration::from_millis(500);
const ENDLESS: &str = "the driver does not end";
/// A program that converges takes far fewer tries than this, for each of its lines and at the least.
const TRIES_A_LINE: usize = 100;
const LEAST_TRIES: usize = 12_500;
/// A finding is confirmed with so many times as many.
const FOR_CERTAINTY: usize = 16;
/// Stopping the patterns must end the run within this.
const TIME_TO_STOP: Duration = Duration::from_secs(5);
/// The cycle is looked for in the last so many tries of a log that does not end.
const WINDOW: usize = 600;
const MOST_CANDIDATES: usize = 16;

pub(super) struct NonConvergence;

impl Check for NonConvergence {
    fn oracles(&self) -> Oracles {
        Oracle::NonConvergence.into()
    }

    fn applies_to(&self, target: &Target) -> bool {
        target.is_opt() && !target.is_built_in()
    }

    fn explains(&self, kind: Kind) -> bool {
        kind.is_stall()
    }

    fn shortcut(&self, judge: &Judge<'_>, case: &Case) -> Result<Option<Verdict>> {
        Ok(judge.conclude_early(Kind::NonConvergence, find(judge, case, true)?))
    }

    fn examine(&self, judge: &Judge<'_>, subject: &Subject<'_>, checked: &mut Checked) -> Result<Option<Failure>> {
        // Asking for the help takes a run, which a crash has no need of.
        if !subject.is_accepted() || !subject.has_passes() || !judge.target.help()?.has_option(LOG_ACTIONS) {
            return Ok(None);
        }
        checked.oracles |= Oracle::NonConvergence;
        if judge.expected == Some(Kind::NonConvergence) { Ok(None) } else { find(judge, subject.case, false) }
    }
}

/// Tries that come again and again.
struct Cycle<'a> {
    pass: &'a str,
    /// Each with its number in the run.
    tries: Vec<(usize, Try<'a>)>,
}

fn find(judge: &Judge<'_>, case: &Case, may_hang: bool) -> Result<Option<Failure>> {
    let time = if judge.sought.is_some() { TIME_TO_LOG_IN_SEARCH } else { TIME_TO_LOG };
    let logged = |time| judge.with_stall(Some(time)).rerun(case, &[NO_THREADS, LOG_ACTIONS]);
    // A driver that gives up shows that only at its end.
    let has_ended = !may_hang || judge.sought.is_some_and(|original| !original.log.contains(ENDLESS));
    let run = logged(if has_ended { TIME_TO_LOG_ALL } else { time })?;
    let (cycle, ending) = match abandoned(&run.stdout) {
        Some(cycle) => (cycle, format!("the driver gives up after {LAST_ITERATION} iterations")),
        None if !may_hang || run.stall().is_none() => return Ok(None),
        None => match unfinished(&run.stdout) {
            Some(cycle) if is_endless(judge, case)? => (cycle, ENDLESS.to_owned()),
            _ if !has_ended && judge.sought.is_none() => return find(judge, case, false),
            _ => return Ok(None),
        },
    };
    let candidates = candidates(&cycle.tries);
    if let Some(original) = judge.sought {
        let is_tried = |name| candidates.iter().any(|(_, tried)| tried.pattern() == name);
        return Ok(original
            .signature
            .function()
            .unwrap_or_default()
            .split(", ")
            .all(is_tried)
            .then(|| original.clone()));
    }
    let (mut patterns, mut steps) = (BTreeSet::new(), String::new());
    for (number, tried) in candidates {
        if !patterns.contains(&tried.pattern()) && matches(judge, case, number)? {
            steps += &format!("  {} rewrites {}\n", tried.pattern(), tried.op());
            patterns.insert(tried.pattern());
        }
    }
    let signature = Signature::new(Kind::NonConvergence, Some(&Vec::from_iter(patterns).join(", ")), "");
    let log = format!(
        "in {}, these rewrites come again and again, and {ending}:\n{steps}{LOG_ACTIONS} shows each try.\n",
        cycle.pass
    );
    Ok((!steps.is_empty()).then(|| Failure::new(signature, log)))
}

/// The last but one iteration of a driver that gave up, if the last or the one before was just like it. A driver that
/// only needs more iterations makes progress in each.
fn abandoned(log: &str) -> Option<Cycle<'_>> {
    let (mut pass, mut count, mut iterations) = ("", 0, Vec::<Vec<(usize, Try<'_>)>>::new());
    let text = |tries: &[(usize, Try<'_>)]| Vec::from_iter(tries.iter().map(|(_, it)| (it.pattern(), it.op())));
    for action in actions(log) {
        match action {
            Action::Pass(name) => pass = name,
            Action::Iteration(1) => iterations = vec![Vec::new()],
            Action::Iteration(_) => iterations.push(Vec::new()),
            Action::Try(tried) => {
                iterations.last_mut().into_iter().for_each(|tries| tries.push((count, tried)));
                count += 1;
            }
            Action::IterationEnd => {
                if let [.., first, second, third, last] = &iterations[..]
                    && iterations.len() == LAST_ITERATION
                    && !last.is_empty()
                    && (text(first), text(second)) == (text(third), text(last))
                {
                    return Some(Cycle { pass, tries: [&second[..], third].concat() });
                }
            }
        }
    }
    None
}

/// The end of a log that was cut short.
fn unfinished(log: &str) -> Option<Cycle<'_>> {
    let (mut pass, mut tries, mut start) = ("", Vec::new(), 0);
    for action in actions(log) {
        match action {
            Action::Pass(name) => (pass, start) = (name, tries.len()),
            Action::Try(tried) => tries.push((tries.len(), tried)),
            Action::Iteration(_) | Action::IterationEnd => {}
        }
    }
    let first = tries.len().saturating_sub(WINDOW).max(start.midpoint(tries.len()));
    (first < tries.len()).then(|| Cycle { pass, tries: tries.split_off(first) })
}

fn stopped_after(judge: &Judge<'_>, case: &Case, tries: usize) -> Result<Run> {
    let flags = [NO_THREADS, DUMP_AFTER_FAILURE, PRINT_COUNTERS, &stop_patterns_after(tries)];
    judge.with_stall(Some(TIME_TO_STOP)).rerun(case, &flags)
}

/// Whether the patterns go on however many tries they get, while the program keeps its size. One that grows may only
/// be a large job.
fn is_endless(judge: &Judge<'_>, case: &Case) -> Result<bool> {
    let tries = LEAST_TRIES.max(TRIES_A_LINE * case.input.lines().count().next_power_of_two());
    let lines_after = |tries| {
        let run = stopped_after(judge, case, tries)?;
        let was_stopped = matches!(run.exit, Exit::Code(0 | 1)) && tries_counted(&run).is_some_and(|all| all > tries);
        anyhow::Ok(was_stopped.then(|| run.stdout.lines().count() + run.stderr.lines().count()))
    };
    let Some(early) = lines_after(tries)? else { return Ok(false) };
    Ok(judge.sought.is_some() || lines_after(tries * FOR_CERTAINTY)?.is_some_and(|late| late <= 2 * early))
}

/// The tries that may have matched: after a failure, the next pattern gets the same op.
fn candidates<'a>(tries: &[(usize, Try<'a>)]) -> Vec<(usize, Try<'a>)> {
    let (mut visit, mut seen, mut found) = (Vec::new(), HashSet::new(), Vec::new());
    for pair in tries.windows(2) {
        let ((number, tried), (_, next)) = (pair[0], pair[1]);
        visit.push(tried);
        if tried.op() != next.op() || visit.contains(&next) {
            visit.clear();
            found.extend(seen.insert((tried.pattern(), tried.op())).then_some((number, tried)));
        }
    }
    found.truncate(MOST_CANDIDATES);
    found
}

/// A try that fails makes no difference, so the run ends alike whether or not it is the last that is made.
fn matches(judge: &Judge<'_>, case: &Case, number: usize) -> Result<bool> {
    let (without, with) = (stopped_after(judge, case, number)?, stopped_after(judge, case, number + 1)?);
    Ok((tries_counted(&without), without.exit, without.stdout) != (tries_counted(&with), with.exit, with.stdout))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn log(op_in_iteration: impl Fn(usize) -> String, iterations: usize) -> String {
        let iteration = |number| {
            format!(
                "[thread t] begins (no breakpoint) Action GreedyPatternRewriteIteration({number}) (Region)`\n\
                 [thread t] begins (no breakpoint) Action `apply-pattern pattern: Miss ({0})`\n\
                 [thread t] begins (no breakpoint) Action `apply-pattern pattern: Swap ({0})`\n\
                 [thread t] completed `GreedyPatternRewriteIteration`\n",
                op_in_iteration(number)
            )
        };
        (1..=iterations).map(iteration).collect()
    }

    #[test]
    fn a_driver_that_gives_up_is_in_a_cycle_only_if_its_iterations_repeat() {
        let swapping = |number: usize| format!("%{number} = toy.turn {}", number % 2);
        let cycle = log(swapping, LAST_ITERATION);
        let found = candidates(&abandoned(&cycle).unwrap().tries);
        assert_eq!(found.iter().map(|(number, it)| (*number, it.pattern())).collect::<Vec<_>>(), [(15, "Swap".into())]);
        assert!(abandoned(&log(swapping, LAST_ITERATION - 1)).is_none());
        assert!(abandoned(&log(|number| format!("toy.peel {number}"), LAST_ITERATION)).is_none());
    }
}
