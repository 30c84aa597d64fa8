//! Scales sampled programs up, each along one axis. A pass that is no worse than quadratic still takes them in a moment.

use anyhow::Result;
use fastrand::Rng;
use rustc_hash::FxHashMap;
use shakedown_fuzz::scale::{Axis, grow, is_repeatable};
use shakedown_ir::Op;

use super::packed;
use crate::campaign::stages::{Queues, Stage, State};
use crate::tool::pack::{NestedPass, parse};
use crate::verdict::Oracle;

/// An axis, how many ops are scaled along it, and how far. A few dozen steps show what is exponential, and a few
/// hundred what is cubic.
const SCALES: [(Axis, usize, usize); 8] = [
    (Axis::Diamonds, 4, 32),
    (Axis::Chain, 4, 44),
    (Axis::Chain, 4, 44),
    (Axis::Chain, 1, 250),
    (Axis::Nest, 1, 28),
    (Axis::Nest, 1, 28),
    (Axis::FanOut, 1, 250),
    (Axis::Size, 0, 4096),
];
const CASES_A_RUN: usize = 16;
const PROGRAMS_A_BATCH: usize = 6;

#[derive(Default)]
pub(super) struct Slow {
    /// How often a pass has stalled along an axis. Each time costs as much as a thousand programs.
    stalls: FxHashMap<(usize, Axis), u32>,
}

impl Stage for Slow {
    fn step(&mut self, state: &State<'_>, _: &mut Queues, rng: &mut Rng) -> Result<bool> {
        let batches = packed::sample(state, Oracle::Slow);
        let mut cases: Vec<(String, &[NestedPass], Axis)> = Vec::new();
        for batch in &batches {
            for program in rng.choose_multiple(&batch.programs, PROGRAMS_A_BATCH) {
                let (axis, most_ops, count) = SCALES[rng.usize(..SCALES.len())];
                let stalls = self.stalls.get(&(batch.passes[0].pass, axis)).copied().unwrap_or(0);
                let Some(module) = parse(&program.text).filter(|_| rng.u32(..=stalls.pow(3)) == 0) else { continue };
                let suits = |op: &Op<'_>| match axis {
                    Axis::Nest => op.region_count() > 0,
                    Axis::Chain | Axis::Diamonds => op.result_types().any(|ty| op.operand_types().any(|it| it == ty)),
                    Axis::FanOut | Axis::Size => true,
                };
                let ops = packed::own_ops(state, module.walk().filter(|&op| is_repeatable(op)).filter(suits));
                let ops = rng.choose_multiple(ops.into_iter().map(Op::id), most_ops);
                let text = grow(&module, &ops, axis, count).and_then(|grown| state.packer.syntax.write(grown));
                cases.extend(text.map(|text| (text, &batch.passes[..1], axis)));
            }
            if cases.len() >= CASES_A_RUN {
                break;
            }
        }
        let runs: Vec<_> = cases.iter().map(|(text, passes, _)| (text.as_str(), *passes)).collect();
        packed::run_apart(state, Oracle::Slow, &runs, |position, failure| {
            let (program, passes, axis) = &cases[position];
            let case = state.packer.case(program, passes);
            if failure.kind.is_crash() {
                return state.confirmer.report(failure, case, false).map(drop);
            }
            *self.stalls.entry((passes[0].pass, *axis)).or_default() += 1;
            // One fault shows in chains of both kinds and in the main runs, so they share a topic.
            let is_chain = matches!(axis, Axis::Chain | Axis::Diamonds);
            let topic = packed::topic(passes) + &if is_chain { String::new() } else { format!(" {axis:?}") };
            state.confirmer.defer_explanations(&topic, &case);
            Ok(())
        })?;
        Ok(!batches.is_empty())
    }
}
