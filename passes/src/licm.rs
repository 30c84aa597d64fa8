//! `loop-invariant-code-motion`: moves out of a loop what is the same in every iteration.

use shakedown_ir::{Module, Op, OpId, Position, Result, Traits};

use crate::control_flow::{is_loop, is_pinned};
use crate::{Pass, PassContext};

pub(crate) fn pass() -> Pass {
    Pass::new("loop-invariant-code-motion", "Hoist loop invariant instructions outside of the loop", run)
}

fn run(module: &mut Module, root: OpId, _: &PassContext<'_>) -> Result<()> {
    let loops: Vec<OpId> = module.op(root)?.walk().filter(|op| is_loop(*op) && !is_pinned(*op)).map(Op::id).collect();
    // Inner loops first, so that what leaves them can leave the outer ones too.
    for host in loops.into_iter().rev() {
        for op in module.op(host)?.children().map(Op::id).collect::<Vec<_>>() {
            if is_invariant(module.op(op)?, module.op(host)?) {
                module.move_op(op, Position::Before(host))?;
            }
        }
    }
    Ok(())
}

/// The loop may run no times, so the op must be safe to run anyway.
fn is_invariant<'m>(op: Op<'m>, host: Op<'m>) -> bool {
    let mut used = op.walk().flat_map(Op::operands);
    !op.has(Traits::TERMINATOR)
        && used.all(|value| !value.is_defined_inside(host) || value.is_defined_inside(op))
        && op.is_effect_free()
        && op.is_speculatable()
}
