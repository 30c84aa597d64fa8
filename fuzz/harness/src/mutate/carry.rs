//! Makes a loop carry one more value, or changes what it yields.

use shakedown_ir::{Op, Type, Use, ValueId};

use super::edit::{Edit, one_in, pick};
use crate::generic::{function, operand_groups, set_segments, visible};

pub(super) fn apply(edit: &mut Edit<'_>) -> Option<()> {
    let op = edit.module.op(edit.op).ok()?;
    let is_loop = |op: &Op<'_>| matches!(op.name(), "scf.for" | "affine.for");
    let holder = pick(edit.rng, std::iter::once(op).chain(op.ancestors()).filter(is_loop))?;
    let body = holder.body(0).ok()?;
    let end = body.last()?;
    let inner = pick(edit.rng, body.ops().flat_map(Op::results)).filter(|_| !one_in(edit.rng, 4));
    let ty = inner.map_or_else(Type::index, |value| value.ty().clone());
    let (inner, mut operands, mut yielded) = (inner.map(|value| value.id()), holder.operand_ids(), end.operand_ids());
    let mut sizes: Vec<usize> = operand_groups(holder).iter().map(ExactSizeIterator::len).collect();
    let (holder, body, end) = (holder.id(), body.id(), end.id());
    operands.push(edit.obtain(&ty, holder)?);
    edit.module.set_operands(holder, &operands).ok()?;
    *sizes.last_mut()? += 1;
    set_segments(&mut edit.module, holder, sizes)?;
    let carried = edit.module.add_argument(body, ty.clone()).ok()?;
    edit.module.add_result(holder, ty).ok()?;
    yielded.push(inner.unwrap_or(carried));
    edit.module.set_operands(end, &yielded).ok()?;
    let slot = Use { op: end, index: yielded.len() - 1 };
    if one_in(edit.rng, 3) {
        yield_another(edit, slot)?;
    }
    edit.keep_alive(holder)
}

/// Folders of loops look for a yield that does not depend on the body: an argument of the loop or of the function.
pub(super) fn yield_another(edit: &mut Edit<'_>, slot: Use) -> Option<()> {
    let end = edit.module.op(slot.op).ok()?;
    let ty = end.operand(slot.index).ok()?.ty().clone();
    let carried = visible(end).filter(|value| *value.ty() == ty && value.argument_of() == end.block());
    let carried: Option<ValueId> = pick(edit.rng, carried.map(|value| value.id()));
    let is_outer = function(end).is_some() && !one_in(edit.rng, 3);
    let value = carried.filter(|_| !is_outer).or_else(|| edit.unknown(&ty, slot.op))?;
    edit.module.set_operand(slot, value).ok()
}
