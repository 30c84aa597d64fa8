//! Puts an op of another program, with its regions, into the flow of data before or after an op.

use fastrand::Rng;
use shakedown_ir::{Module, Op, OpId, Type, Value, ValueId};

use super::edit::{Edit, pick};
use crate::domain::{Anatomy, Substitution, is_from_constants};
use crate::generic::{is_constant, is_symbol, is_terminator, retype};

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

/// A constant of a dialect's own type, written as the donor writes one.
pub(super) fn constant_of_donor(edit: &mut Edit<'_>, ty: &Type) -> Option<ValueId> {
    let form = ty.as_opaque().map(|_| Anatomy::of(ty))?;
    let constants = edit.donor.walk().filter(|op| is_constant(*op) && op.attr("value").is_some()).flat_map(Op::results);
    let value = pick(edit.rng, constants.filter(|value| Anatomy::of(value.ty()).form == form.form))?;
    let donor = retyped(edit.donor, value.ty(), ty)?;
    edit.import_constant(donor.value(value.id()).ok()?, edit.op)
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
    let ops = donor.walk().filter(|&op| can_move(op) && !is_constant(op));
    let all = ops.flat_map(|op| ends(op).into_iter().map(move |value| (op, value)));
    let all = all.filter(|&(op, value)| {
        value.defining_op() == Some(op) || value.ty().as_opaque().is_none() || !is_from_constants(value)
    });
    let scored = all.map(|(op, value)| (likeness(value.ty(), ty), op, value)).filter(|(likeness, ..)| *likeness > 0);
    let (_, op, value) = scored.max_by_key(|(likeness, ..)| likeness * 4 + rng.u8(..6))?;
    Some((retyped(donor, value.ty(), ty)?, op.id(), value.id()))
}

/// A copy of `module` in which `old` has become `new`, and the other types have followed in their sizes and elements.
fn retyped(module: &Module, old: &Type, new: &Type) -> Option<Module> {
    let mut copy = module.clone();
    if old != new {
        let change = Substitution::between(&Anatomy::of(old), &Anatomy::of(new));
        retype(&mut copy, |ty| if ty == old { Some(new.clone()) } else { change.apply(ty) })?;
    }
    Some(copy)
}

/// How likely an op that takes one type is to take the other: 0 for not at all.
fn likeness(a: &Type, b: &Type) -> u8 {
    let (x, y) = (a.element_or_self(), b.element_or_self());
    let alike_elements = x == y || x.is_float() && y.is_float() || x.is_integer() && y.is_integer();
    match (a.as_shaped(), b.as_shaped()) {
        _ if a == b => 3,
        (None, None) if a.as_opaque().is_some() => {
            let (a, b) = (Anatomy::of(a), Anatomy::of(b));
            let rank = |ty: &Anatomy| ty.sizes.as_ref().map(Vec::len);
            u8::from(a.form == b.form) * (1 + u8::from(rank(&a) == rank(&b)))
        }
        (Some(first), Some(second)) if first.container == second.container => 1 + u8::from(a.rank() == b.rank()),
        (None, None) if alike_elements => 2,
        (None, Some(_)) if alike_elements && b.as_memref().is_none() => 1,
        (Some(_), None) if alike_elements && a.as_memref().is_none() => 1,
        _ => 0,
    }
}
