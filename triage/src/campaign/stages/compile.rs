//! The work on a compiler driver. Its opt tool runs the driver's own passes, at a fraction of the cost.
//!
//! Every program gets the first few. Those that show most that is new go on to ever longer stretches, and at last to
//! the driver. A crash counts only once the driver has it too.

use std::sync::Arc;

use anyhow::Result;
use fastrand::Rng;
use rustc_hash::{FxHashMap, FxHashSet};

use super::translate::run_all;
use super::{Queues, Stage, State};
use crate::campaign::corpus::Testcase;
use crate::campaign::corpus::features::OpKey;
use crate::campaign::known::ObservedFailure;
use crate::campaign::schedule::Turns;
use crate::exec::Exit;
use crate::signature::Site;
use crate::tool::Case;
use crate::tool::pack::{self, NestedPass, Output, Pack, ProgramReport, nested_steps};
use crate::verdict::{Stages, buildable};

/// The first that the driver compiles shows its passes. A compiler of tensors skips most of them without one.
const PROBES: [&str; 2] = [
    "func.func @f(%a: tensor<4xf32>) -> tensor<4xf32> {\n  %0 = arith.addf %a, %a : tensor<4xf32>\n  return %0 : tensor<4xf32>\n}\n",
    "func.func @f(%a: i32) -> i32 {\n  return %a : i32\n}\n",
];
/// Each stretch is this part of the passes, and has so many programs in a run. The driver comes after them.
const STRETCHES: [(usize, usize); 3] = [(16, 64), (4, 16), (1, 4)];
/// Reading a program costs as much as so many passes do.
const FEWEST_PASSES: usize = 8;
const DRIVER: usize = STRETCHES.len();
/// The first stretch sees every program, and only the driver generates code.
const SHARES: [f32; 4] = [2.0, 1.0, 1.0, 2.0];
const MOST_WAITING: usize = 256;
/// Passes that fail on the probe are left out, up to so many. The rest is then cut off.
const MOST_LEFT_OUT: usize = 8;

pub(in crate::campaign) struct Compile {
    /// `None` until the first step.
    passes: Option<Vec<NestedPass>>,
    turns: Turns,
    /// For each stretch and for the driver, the most promising last.
    waiting: [Vec<(usize, Arc<Testcase>)>; 4],
    /// The ops whose number the pass at each position was seen to change.
    changes: FxHashSet<(usize, OpKey)>,
    crashes: FxHashMap<Site, u32>,
}

impl Default for Compile {
    fn default() -> Self {
        let (passes, waiting, changes, crashes) = Default::default();
        Self { passes, turns: Turns::new(SHARES), waiting, changes, crashes }
    }
}

impl Stage for Compile {
    fn step(&mut self, state: &State<'_>, _: &mut Queues, _: &mut Rng) -> Result<bool> {
        let passes = self.passes.take().map_or_else(|| learn_passes(state), Ok)?;
        let (first, size) = if passes.is_empty() { (DRIVER, 1) } else { (0, STRETCHES[0].1) };
        let room = size.saturating_sub(self.waiting[first].len());
        self.waiting[first].extend(state.translations.take(0, room).into_iter().map(|program| (0, program)));
        let start = state.campaign.now();
        let turn = self.turns.offer(|turn| !self.waiting[turn].is_empty());
        match turn {
            Some(DRIVER) => {
                let program = self.waiting[DRIVER].pop();
                program.iter().try_for_each(|(_, program)| compile(state, program))?;
            }
            Some(stretch) => self.screen(state, stretch, &passes[..length(stretch, passes.len())])?,
            None => {}
        }
        turn.inspect(|&turn| self.turns.charge(turn, state.campaign.seconds_since(start) as f32));
        self.passes = Some(passes);
        Ok(turn.is_some())
    }
}

impl Compile {
    fn screen(&mut self, state: &State<'_>, stretch: usize, passes: &[NestedPass]) -> Result<()> {
        let (waiting, mut pack) = (&mut self.waiting[stretch], Pack::default());
        let mut programs = waiting.split_off(waiting.len().saturating_sub(STRETCHES[stretch].1));
        pack.add(programs.iter().map(|(_, program)| &*program.text), vec![nested_steps(passes, true)], false);
        let run = state.packer.run_packed(&pack, Output::Nothing)?;
        let reports = pack::reports(&pack, &run.stderr).swap_remove(0).programs;
        waiting.extend(programs.drain(reports.len().min(programs.len())..).filter(|_| !reports.is_empty()));
        state.campaign.count_programs(if stretch == 0 { programs.len() as u64 } else { 0 });
        for ((_, program), report) in programs.iter().zip(&reports) {
            let novelty = self.novelty(report);
            if report.passes_done() >= passes.len() {
                let next = &mut self.waiting[stretch + 1];
                next.insert(next.partition_point(|(other, _)| *other <= novelty), (novelty, Arc::clone(program)));
                next.drain(..next.len().saturating_sub(MOST_WAITING));
                if stretch > 0 {
                    state.translations.note_taken(&state.corpus, 0, program);
                }
            }
        }
        let Some((failure, (_, culprit))) = ObservedFailure::of(&run).zip(programs.last()) else { return Ok(()) };
        culprit.strike();
        let seen = self.crashes.entry(failure.site).or_default();
        *seen += 1;
        // A slow pass would cost the driver's whole time limit, so it is tried more seldom.
        let is_due = seen.is_power_of_two() && (failure.kind.is_crash() || *seen > 2);
        if is_due { compile(state, culprit) } else { Ok(()) }
    }

    fn novelty(&mut self, report: &ProgramReport<'_>) -> usize {
        let before = self.changes.len();
        for (position, pair) in report.censuses.windows(2).enumerate().filter(|(_, pair)| pair[0] != pair[1]) {
            let lost = pair[0].iter().filter(|entry| pair[1].binary_search(entry).is_err());
            self.changes.extend(lost.map(|(op, _)| (position, *op)));
        }
        self.changes.len() - before
    }
}

fn length(stretch: usize, all: usize) -> usize {
    all.div_ceil(STRETCHES[stretch].0).max(FEWEST_PASSES).min(all)
}

fn compile(state: &State<'_>, program: &Arc<Testcase>) -> Result<()> {
    if run_all(state, 0, Vec::new(), std::slice::from_ref(&program.text))? == [true] {
        state.translations.note_taken(&state.corpus, 0, program);
    }
    Ok(())
}

/// Those of the driver's passes that its opt tool can run in a row.
fn learn_passes(state: &State<'_>) -> Result<Vec<NestedPass>> {
    let campaign = state.campaign;
    for probe in PROBES.into_iter().filter(|_| state.packer.packs()) {
        let case = Case { input: probe.to_owned(), args: campaign.scope.fixed.options.clone() };
        let Some(stages) = Stages::of(&campaign.target, &case)? else { break };
        if stages.run.exit == Exit::Code(0) {
            let passes = runnable(state, &format!("module {{\n{probe}}}"), buildable(&state.packer, stages.leading)?)?;
            tracing::info!(
                "{} screens programs with {} of the driver's passes",
                campaign.scope.reader.name(),
                passes.len()
            );
            return Ok(passes);
        }
    }
    Ok(Vec::new())
}

fn runnable(state: &State<'_>, probe: &str, mut passes: Vec<NestedPass>) -> Result<Vec<NestedPass>> {
    for left_out in 0..=MOST_LEFT_OUT {
        let mut pack = Pack::default();
        pack.add([probe], vec![nested_steps(&passes, true)], false);
        let run = state.packer.run_packed(&pack, Output::Nothing)?;
        let done = pack::reports(&pack, &run.stderr)[0].programs.first().map_or(0, ProgramReport::passes_done);
        if done >= passes.len() || left_out == MOST_LEFT_OUT {
            passes.truncate(done);
            break;
        }
        passes.remove(done);
    }
    Ok(passes)
}
