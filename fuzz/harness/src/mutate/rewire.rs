//! Gives an operand another value of its type.

use super::edit::{Edit, one_in, pick};
use crate::generic::visible;

pub(super) fn apply(edit: &mut Edit<'_>) -> Option<()> {
    let (slot, ty) = edit.operand()?;
    let op = edit.module.op(edit.op).ok()?;
    let old = op.operand(slot.index).ok()?;
    // Folders look for an operand that is used twice.
    let candidates = if one_in(edit.rng, 4) { op.operands().collect() } else { Vec::from_iter(visible(op)) };
    let new = pick(edit.rng, candidates.into_iter().filter(|value| *value.ty() == ty && *value != old))?.id();
    edit.module.set_operand(slot, new).ok()
}
