//! `gpu-launch-sink-index-computations`: repeats cheap ops inside a launch, so that its kernel takes fewer arguments.

use rustc_hash::FxHashSet;
use shakedown_ir::{Mapping, Module, Op, OpId, Position, Result, Traits, Use, Value, ValueId};

use super::LAUNCH;
use super::kernel::captured_values;
use crate::{Pass, PassContext};

/// The longest chain of ops that is repeated for one value.
const DEPTH: usize = 64;

pub(crate) fn pass() -> Pass {
    Pass::new("gpu-launch-sink-index-computations", "Sink index computations into gpu.launch body", run)
}

fn run(module: &mut Module, root: OpId, _: &PassContext<'_>) -> Result<()> {
    let launches: Vec<OpId> = module.op(root)?.walk().filter(|op| op.name() == LAUNCH).map(Op::id).collect();
    launches.into_iter().rev().try_for_each(|launch| sink_into(module, launch))
}

/// The ops to repeat, each after those that it uses.
#[derive(Default)]
struct Selection {
    ops: Vec<OpId>,
    visited: FxHashSet<OpId>,
    /// What the body uses anyway, and the results of `ops`.
    available: FxHashSet<ValueId>,
}

impl Selection {
    /// Adds the op behind `value` if it is cheap and needs no new argument.
    fn consider(&mut self, value: Value<'_>, depth: usize) {
        let is_cheap =
            |op: &Op<'_>| op.has(Traits::CONSTANT) || matches!(op.name(), "memref.dim" | "arith.select" | "arith.cmpi");
        let (Some(op), Some(depth)) = (value.defining_op().filter(is_cheap), depth.checked_sub(1)) else { return };
        let ready = self.visited.insert(op.id())
            && op.operands().all(|operand| {
                self.consider(operand, depth);
                self.available.contains(&operand.id())
            });
        if ready {
            self.ops.push(op.id());
            self.available.extend(op.result_ids());
        }
    }
}

fn sink_into(module: &mut Module, launch: OpId) -> Result<()> {
    let op = module.op(launch)?;
    let Some(first) = op.children().next().map(Op::id) else { return Ok(()) };
    let captured = captured_values(op);
    let mut selection = Selection { available: captured.iter().copied().collect(), ..Selection::default() };
    for value in captured {
        selection.consider(module.value(value)?, DEPTH);
    }
    let uses =
        op.walk().skip(1).flat_map(|user| user.operand_ids().into_iter().zip(0..).map(move |at| (user.id(), at)));
    let uses: Vec<_> = uses.collect();
    let mut mapping = Mapping::default();
    for op in selection.ops {
        module.clone_op(op, Position::Before(first), &mut mapping)?;
    }
    uses.into_iter().try_for_each(|(op, (value, index))| module.set_operand(Use { op, index }, mapping.value(value)))
}
