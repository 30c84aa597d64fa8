//! Puts an op of another program, with its regions, into the flow of data before or after an op.

use fastrand::Rng;
use shakedown_ir::{Module, Op, OpId, Type, Value, ValueId};

use super::edit::{Edit, pick};
use crate::generic::{is_symbol, is_terminator, retype};

const MOST_OPS: usize = 30;

/// An operand comes from the donor's op, which may in turn use what the operand was.
pub(super) fn feed(edit: &mut Edit<'_>) -> Option<()> {
    let (slot, ty) = edit.operand()?;
    let old = edit.op()?.operand(slot.index).ok()?.id();
    let (donor, op, result) = adapted(edit.donor, &ty, |op| op.results().collect(), edit.rng)?;
    let (op, index) = (donor.op(op).ok()?, donor.value(result).ok()?.index());
    let given = op.operands().find(|value| *value.ty() == ty).map(|value| (value.id(), old));
    let copy = edit.import(op, edit.op, given.as_slice())?;
    let value = *edit.module.op(copy).ok()?.result_ids().get(index)?;
    edit.module.set_operand(slot, value).ok()
}

/// The donor's op uses a result of the op, or else shares an operand with it.
pub(super) fn consume(edit: &mut Edit<'_>) -> Option<()> {
    let own = edit.module.op(edit.op).ok()?;
    let value = pick(edit.rng, own.results()).or_else(|| pick(edit.rng, own.operands()))?;
    let (before, ty, value) = (own.next().unwrap_or(own).id(), value.ty().clone(), value.id());
    let (donor, op, operand) = adapted(edit.donor, &ty, |op| op.operands().collect(), edit.rng)?;
    let copy = edit.import(donor.op(op).ok()?, before, &[(operand, value)])?;
    edit.keep_alive(copy)
}

pub(super) fn can_move(op: Op<'_>) -> bool {
    !is_symbol(op) && !is_terminator(op) && op.successor_ids().is_empty() && op.walk().nth(MOST_OPS).is_none()
}

/// An op of the donor with one of its `ends`, in a copy of the donor that is retyped to give that end the type `ty`.
fn adapted(
    donor: &Module,
    ty: &Type,
    ends: fn(Op<'_>) -> Vec<Value<'_>>,
    rng: &mut Rng,
) -> Option<(Module, OpId, ValueId)> {
    let ops = donor.walk().filter(|&op| can_move(op) && op.name() != "arith.constant");
    let all = ops.flat_map(|op| ends(op).into_iter().map(move |value| (op, value)));
    let scored = all.map(|(op, value)| (likeness(value.ty(), ty), op, value)).filter(|(likeness, ..)| *likeness > 0);
    let (_, op, value) = scored.max_by_key(|(likeness, ..)| likeness * 4 + rng.u8(..6))?;
    let (mut copy, old) = (donor.clone(), value.ty());
    if old != ty {
        let (old_element, element) = (old.element_or_self(), ty.element_or_self());
        retype(&mut copy, |other| match other.as_shaped() {
            _ if other == old => Some(ty.clone()),
            Some(shaped) if other.shape() == old.shape() && ty.as_shaped().is_some() => {
                let own = if shaped.element == *old_element { element } else { &shaped.element };
                let mut shaped = shaped.clone();
                (shaped.shape, shaped.element) = (ty.shape().map(<[_]>::to_vec), own.clone());
                shaped.into_type().ok()
            }
            _ => (other == old_element).then(|| element.clone()),
        })?;
    }
    Some((copy, op.id(), value.id()))
}

/// How likely an op that takes one type is to take the other: 0 for not at all.
fn likeness(a: &Type, b: &Type) -> u8 {
    let (x, y) = (a.element_or_self(), b.element_or_self());
    let alike_elements = x == y || x.is_float() && y.is_float() || x.is_integer() && y.is_integer();
    match (a.as_shaped(), b.as_shaped()) {
        _ if a == b => 3,
        (Some(first), Some(second)) if first.container == second.container => 1 + u8::from(a.rank() == b.rank()),
        (None, None) if alike_elements => 2,
        (None, Some(_)) if alike_elements && b.as_memref().is_none() => 1,
        _ => 0,
    }
}
