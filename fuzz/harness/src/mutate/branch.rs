//! Cuts a block in two at an op: with a branch, a loop, or code that is never reached.

use shakedown_ir::{Attribute, NewOp, Position, Type, Use};

use super::edit::{Edit, one_in};
use crate::generic::is_symbol;

pub(super) fn apply(edit: &mut Edit<'_>) -> Option<()> {
    let op = edit.op().filter(|&op| !is_symbol(op))?;
    let (head, next) = (op.block()?.id(), op.next()?.id());
    let types: Vec<Type> = op.operand_types().take(1).cloned().collect();
    let passed: Vec<_> = op.operand_ids().into_iter().take(1).collect();
    let condition = edit.obtain(&Type::i1(), edit.op)?;
    let (own, tail) = (edit.module.split_block(edit.op).ok()?, edit.module.split_block(next).ok()?);
    let mut again = Vec::new();
    for ty in types {
        let argument = edit.module.add_argument(own, ty.clone()).ok()?;
        let result = edit.op()?.results().find(|result| *result.ty() == ty).map(|result| result.id());
        again.push(result.unwrap_or(argument));
        edit.module.set_operand(Use { op: edit.op, index: 0 }, argument).ok()?;
    }
    let mut enter = NewOp::new("cf.br").group(passed).successor(own);
    if one_in(edit.rng, 3) {
        // The head loops for ever, so the op is unreachable and may even use its own result.
        let spin = edit.module.add_block(edit.op()?.parent_region()?.id(), []).ok()?;
        enter = NewOp::new("cf.br").successor(spin);
        edit.module.insert(Position::End(spin), enter.clone()).ok()?;
        if let Some(&own_result) = again.first().filter(|_| one_in(edit.rng, 4)) {
            edit.module.set_operand(Use { op: edit.op, index: 0 }, own_result).ok()?;
        }
    }
    edit.module.insert(Position::End(head), enter).ok()?;
    let sizes = Attribute::i32_array([1, again.len() as i32, 0]);
    let leave = match edit.rng.bool() {
        true => NewOp::new("cf.br").successor(tail),
        false => {
            let branch = NewOp::new("cf.cond_br").operand(condition).group(again).successor(own).successor(tail);
            branch.attr("operandSegmentSizes", sizes)
        }
    };
    edit.module.insert(Position::End(own), leave).ok().map(drop)
}
