//! `loop-invariant-subset-hoisting`: where each iteration extracts one part of a tensor and inserts it again, the loop
//! carries that part instead. It is extracted before the loop and inserted after it.

mod chain;
mod subset;

use shakedown_ir::{Module, Op, OpId, Position, Result, Use, Value};

use self::chain::{Chain, Pair};
use crate::control_flow::{ids, terminator};
use crate::{Pass, PassContext};

pub(crate) fn pass() -> Pass {
    Pass::new("loop-invariant-subset-hoisting", "Hoist loop invariant subset ops outside of the loop", run)
}

/// The operand group with the first values of what a loop carries; `None` for other ops.
fn inits_group(op: Op<'_>) -> Option<&'static str> {
    match op.name() {
        "scf.for" => Some("initArgs"),
        "affine.for" => Some("inits"),
        _ => None,
    }
}

/// One value that a loop carries.
#[derive(Clone, Copy)]
struct Carried<'m> {
    init: Value<'m>,
    argument: Value<'m>,
    yielded: Use,
    result: Value<'m>,
}

impl<'m> Carried<'m> {
    fn of(host: Op<'m>, index: usize) -> Option<Self> {
        let body = host.body(0).ok()?;
        Some(Self {
            init: host.operand(host.group_range(inits_group(host)?).ok()?.nth(index)?).ok()?,
            argument: body.argument(index.checked_add(1)?).ok()?,
            yielded: Use { op: body.last()?.id(), index },
            result: host.result(index).ok()?,
        })
    }
}

fn run(module: &mut Module, root: OpId, _: &PassContext<'_>) -> Result<()> {
    let loops: Vec<OpId> = module.op(root)?.walk().filter(|op| inits_group(*op).is_some()).map(Op::id).collect();
    // Inner loops first, so that what leaves them can leave the outer ones too.
    for host in loops.into_iter().rev() {
        // A part that was just hoisted is carried too, and may have parts of its own.
        for index in 0..=usize::MAX {
            let op = module.op(host)?;
            let Some(carried) = Carried::of(op, index) else { break };
            for pair in Chain::follow(carried).map(|chain| chain.hoistable(op)).into_iter().flatten() {
                hoist(module, host, index, pair)?;
            }
        }
    }
    Ok(())
}

fn hoist(module: &mut Module, host: OpId, index: usize, pair: Pair) -> Result<()> {
    let op = module.op(host)?;
    let (Some(carried), Some(group)) = (Carried::of(op, index), inits_group(op)) else { return Ok(()) };
    let (init, result) = (carried.init.id(), carried.result.id());
    let (extraction, insertion) = (module.op(pair.source.op)?, module.op(pair.destination.op)?);
    let (part, part_type) = (extraction.result(0)?.id(), extraction.result(0)?.ty().clone());
    let (whole, updated) = (insertion.operand(pair.destination.index)?.id(), insertion.result(0)?.id());
    let (body, end) = (op.body(0)?.id(), terminator(op.body(0)?)?);
    let yielded = [end.operand_ids(), vec![insertion.operand(0)?.id()]].concat();
    let (inits, end) = ([ids(op.group(group)?), vec![part]].concat(), end.id());

    module.set_operands(end, &yielded)?;
    let argument = module.add_argument(body, part_type.clone())?;
    module.replace_uses(part, argument)?;
    module.move_op(pair.source.op, Position::Before(host))?;
    module.set_operand(pair.source, init)?;
    module.set_group(host, group, &inits)?;

    let last_part = module.add_result(host, part_type)?;
    module.replace_uses(updated, whole)?;
    module.replace_uses(result, updated)?;
    module.move_op(pair.destination.op, Position::After(host))?;
    module.set_operand(Use { op: pair.destination.op, index: 0 }, last_part)?;
    module.set_operand(pair.destination, result)
}
