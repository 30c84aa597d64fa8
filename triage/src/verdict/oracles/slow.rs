//! Work that grows much faster than the program.
//!
//! The case is scaled down along each axis that it has. Work is processor time, which leaves out waiting for a busy
//! machine; the least of a few runs counts, and only ratios of eight or more are compared.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use shakedown_fuzz::scale::Series;
use shakedown_ir::Module;

use super::crash::DUMP_BEFORE_EACH_PASS;
use super::{Check, Subject};
use crate::exec::{Exit, RunOptions, Start};
use crate::signature::{Kind, Signature, functions_on_stack};
use crate::tool::flags::{NO_THREADS, pass_names, with_flags};
use crate::tool::{Case, Target};
use crate::verdict::dumps::dumps;
use crate::verdict::{Checked, Failure, Judge, Oracle, Oracles, Verdict};

/// A case is looked at if it takes this long. A reducer keeps well above what a stored case needs, so that a faster
/// machine does not call it fixed.
const LEAST: Duration = Duration::from_millis(120);
const LEAST_IN_SEARCH: Duration = Duration::from_millis(250);
const LEAST_WHEN_CLAIMED: Duration = Duration::from_millis(30);
/// No run of a series is waited for longer.
const MOST: Duration = Duration::from_millis(400);
/// Less than this is lost in the noise.
const MEASURABLE: Duration = Duration::from_millis(2);
/// Two sizes are compared whose work differs by this factor, and by no more than its cube: beyond that it is one op
/// that costs, and nothing grows.
const RATIO: u32 = 8;
/// The power of the number of ops that is too much. Many passes are quadratic by design.
const POWER_OF_OPS: f64 = 2.6;
/// A larger number makes the program no longer.
const POWER_OF_SIZE: f64 = 0.8;
/// A stored failure is gone only if it is well below its power.
const MARGIN_WHEN_CLAIMED: f64 = 0.75;
/// Members that differ in size by one part in so many are not told apart.
const CLOSENESS: usize = 16;
const STACKS: u32 = 3;
/// A function that is on every stack so often recurses.
const LEAST_DEPTH: usize = 3;

pub(super) struct Slow;

impl Check for Slow {
    fn oracles(&self) -> Oracles {
        Oracle::Slow.into()
    }

    fn applies_to(&self, target: &Target) -> bool {
        target.is_opt() && !target.is_built_in()
    }

    fn explains(&self, kind: Kind) -> bool {
        kind.is_stall()
    }

    fn shortcut(&self, judge: &Judge<'_>, case: &Case) -> Result<Option<Verdict>> {
        let failure = match judge.sought {
            Some(original) => {
                let run = judge.with_stall(Some(LEAST_IN_SEARCH)).rerun(case, &[])?;
                run.stall().map(|_| original.clone())
            }
            None => find(judge, case)?,
        };
        Ok(judge.conclude_early(Kind::Slow, failure))
    }

    fn examine(&self, judge: &Judge<'_>, subject: &Subject<'_>, checked: &mut Checked) -> Result<Option<Failure>> {
        if !subject.is_accepted() {
            return Ok(None);
        }
        checked.oracles |= Oracle::Slow;
        let is_open = subject.run.cpu >= LEAST && judge.expected != Some(Kind::Slow) && !subject.has_parts();
        if is_open { find(judge, subject.case) } else { Ok(None) }
    }
}

#[derive(Clone, Copy)]
struct Work {
    /// [`Duration::MAX`] if it was given up.
    time: Duration,
    output_bytes: usize,
}

/// Runs the members of a series, each once.
struct Meter<'a> {
    judge: &'a Judge<'a>,
    args: Vec<&'a str>,
    series: &'a Series,
    /// `None` for one that is refused.
    known: BTreeMap<usize, Option<Work>>,
}

impl Meter<'_> {
    fn run(&self, step: usize) -> Result<Option<Work>> {
        let options = RunOptions { stall: Some(MOST), start: Start::Fork, ..RunOptions::unsymbolized() };
        let run = self.judge.target.run(self.series.program(step), &self.args, &options)?;
        Ok(match run.output() {
            Some(output) => Some(Work { time: run.cpu, output_bytes: output.len() }),
            None => run.stall().map(|_| Work { time: Duration::MAX, output_bytes: 0 }),
        })
    }

    fn work(&mut self, step: usize) -> Result<Option<Work>> {
        if !self.known.contains_key(&step) {
            self.known.insert(step, self.run(step)?);
        }
        Ok(self.known[&step])
    }

    /// The lesser of two runs.
    fn steady_work(&mut self, step: usize) -> Result<Option<Work>> {
        Ok(self.work(step)?.zip(self.run(step)?).map(|(one, other)| if one.time < other.time { one } else { other }))
    }

    /// The last step up to `end` that takes no longer than `time`, as closely as noise can tell.
    fn last_within(&mut self, time: Duration, end: usize) -> Result<usize> {
        let (mut within, mut beyond) = (0, end + 1);
        while beyond - within > 1 + within / CLOSENESS {
            let step = if beyond > end { end } else { within.midpoint(beyond) };
            *(if self.work(step)?.is_some_and(|work| work.time <= time) { &mut within } else { &mut beyond }) = step;
        }
        Ok(within)
    }
}

/// Two members of a series, with their sizes and the work that each takes beyond the smallest.
struct Growth {
    small: (usize, Duration),
    large: (usize, Duration),
}

impl Growth {
    fn power(&self) -> f64 {
        self.large.1.div_duration_f64(self.small.1).ln() / (self.large.0 as f64 / self.small.0 as f64).ln()
    }
}

fn growth(meter: &mut Meter<'_>) -> Result<Option<Growth>> {
    let Some(base) = meter.steady_work(0)?.map(|work| work.time).filter(|time| *time < MOST / 2) else {
        return Ok(None);
    };
    let measured = |meter: &mut Meter<'_>, step| {
        anyhow::Ok(meter.steady_work(step)?.map(|work| Work { time: work.time.saturating_sub(base), ..work }))
    };
    let high = meter.last_within(MOST, meter.series.last())?;
    let Some(large) = measured(meter, high)?.filter(|work| work.time >= MEASURABLE * RATIO) else { return Ok(None) };
    let low = meter.last_within(base + large.time / RATIO, high)?;
    let least = MEASURABLE.max(base / 4).max(large.time / RATIO.pow(3));
    let Some(small) = measured(meter, low)?.filter(|work| work.time >= least && low > 1) else { return Ok(None) };
    let sizes = [low, high].map(|step| meter.series.size(step));
    // Work that goes into a larger output, as in unrolling, is what was asked for.
    let allowance = if meter.series.grows_text() { sizes[1] as f64 / sizes[0] as f64 } else { 1.0 };
    let is_for_output = large.output_bytes as f64 > 2.0 * allowance * small.output_bytes as f64;
    Ok((low < high && !is_for_output)
        .then_some(Growth { small: (sizes[0], small.time), large: (sizes[1], large.time) }))
}

fn find(judge: &Judge<'_>, case: &Case) -> Result<Option<Failure>> {
    let (least, margin) = if judge.is_claimed { (LEAST_WHEN_CLAIMED, MARGIN_WHEN_CLAIMED) } else { (LEAST, 1.0) };
    let quick = judge.with_options(RunOptions { stall: Some(MOST), start: Start::Fork, ..RunOptions::default() });
    let run = quick.rerun(case, &[NO_THREADS])?;
    // A wrapper that is killed has not counted the time of its tool.
    let time = if run.exit == Exit::TimedOut { MOST } else { run.cpu };
    let generic = if time >= least { judge.target.to_generic(&case.input)?.ok() } else { None };
    let Some(module) = generic.and_then(|generic| Module::parse(&generic).ok()) else { return Ok(None) };
    for series in Series::of(&module) {
        let args = with_flags(&case.args, &[NO_THREADS]);
        let Some(growth) = growth(&mut Meter { judge, args, series: &series, known: BTreeMap::new() })? else {
            continue;
        };
        if growth.power() < margin * if series.grows_text() { POWER_OF_OPS } else { POWER_OF_SIZE } {
            continue;
        }
        let run = quick.with_stall(Some(time / 2)).rerun(case, &[NO_THREADS, DUMP_BEFORE_EACH_PASS])?;
        let pass = dumps(&run.stderr).last().map(|dump| dump.pass.to_owned()).or(pass_names(&case.args).pop());
        let (hottest, recurses) = hottest_function(&quick, case, time)?.unzip();
        let point = |(size, time): (usize, Duration)| format!("{:>8}  {:.1} ms", size, time.as_secs_f64() * 1e3);
        let log = format!(
            "the work of {} grows like the {} to the power of {:.1}:\n{}\n{}\n{}",
            pass.as_ref().map_or("the tool".to_owned(), |pass| format!("pass '{pass}'")),
            series.measure(),
            growth.power(),
            point(growth.small),
            point(growth.large),
            hottest.as_ref().map(|function| format!("The time goes to {function}.\n")).unwrap_or_default()
        );
        // Which function a sample meets is left to chance, unless one recurses.
        let culprit = hottest.filter(|_| recurses == Some(true)).or(pass);
        return Ok(Some(Failure::new(Signature::new(Kind::Slow, culprit.as_deref(), ""), log)));
    }
    Ok(None)
}

/// The function that recurses on a few stacks of a run that takes this `time`, or else the innermost on all of them.
fn hottest_function(judge: &Judge<'_>, case: &Case, time: Duration) -> Result<Option<(String, bool)>> {
    let mut stacks = Vec::new();
    for sample in 1..=STACKS {
        let options = RunOptions { timeout: Some(time * sample / (2 * STACKS)), stall: None, ..judge.options };
        let stack = functions_on_stack(&judge.with_options(options).rerun(case, &[NO_THREADS])?.stderr);
        stacks.extend((!stack.is_empty()).then_some(stack));
    }
    let depth = |name: &String| stacks.iter().map(|stack| stack.iter().filter(|it| *it == name).count()).min();
    let first = stacks.first().into_iter().flatten();
    let recursing = first.clone().filter(|name| depth(name) >= Some(LEAST_DEPTH)).min();
    let innermost = || first.clone().find(|name| depth(name) > Some(0));
    Ok(recursing.map(|name| (name.clone(), true)).or_else(|| innermost().map(|name| (name.clone(), false))))
}
