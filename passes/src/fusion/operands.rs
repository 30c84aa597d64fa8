//! Removes the operands and results that a generic can do without, and the dependences that they cause.

use shakedown_ir::dialects::linalg::Structured;
use shakedown_ir::{AffineMap, Op, Type, Use, Value, ValueId};

use super::draft::{Draft, Operand, Output};
use crate::rewrite::{Rewrite, Term, edit};

/// Makes an output that is wholly overwritten a `tensor.empty`, so that the op no longer waits for its old value.
pub(super) fn forget_unread_outputs(op: Op<'_>) -> Option<Rewrite> {
    let view = op.as_structured()?;
    let (place, empty) = op.destinations().ok()?.into_iter().find_map(|destination| {
        let (Use { index, .. }, old) = (destination.place, destination.value);
        let plain = old.ty().as_tensor()?.encoding.is_none();
        let fresh = old.defining_op().is_some_and(|op| op.name() == "tensor.empty");
        let unread = view.body.argument(index).ok()?.is_unused();
        (plain && !fresh && unread && is_overwritten(&view, view.maps.get(index)?))
            .then(|| (destination.place, Term::op("tensor.empty", old.ty(), []).group(dynamic_sizes(old))))
    })?;
    edit(move |module| empty.build(module, place.op).and_then(|empty| module.set_operand(place, empty)))
}

/// Whether the loops reach every element under `map`. They reach none if a loop that the map leaves out is empty.
fn is_overwritten(view: &Structured<'_>, map: &AffineMap) -> bool {
    let (Some(used), Some(sizes)) = (map.as_projected_permutation(), view.loop_sizes()) else { return false };
    sizes.into_iter().enumerate().all(|(position, size)| size > Some(0) || used.contains(&position))
}

pub(super) fn size_of(tensor: ValueId, dimension: usize) -> Option<Term> {
    Some(Term::op("tensor.dim", &Type::index(), [tensor.into(), Term::index(dimension.try_into().ok()?)]))
}

fn dynamic_sizes(tensor: Value<'_>) -> impl Iterator<Item = Term> {
    let dynamic = tensor.ty().shape().into_iter().flatten().enumerate().filter(|(_, size)| size.is_none());
    dynamic.filter_map(move |(dimension, _)| size_of(tensor.id(), dimension))
}

/// Drops inputs that are unused or repeated, and outputs that are unused or computed twice.
pub(super) fn drop_needless(op: Op<'_>) -> Option<Rewrite> {
    let view = op.as_structured()?;
    let mut draft = Draft { keeps_attributes: true, ..Draft::of(&view)? };
    let is_unused = |id: ValueId| op.module().value(id).is_ok_and(Value::is_unused);
    for input in draft.inputs.clone() {
        let earlier = draft.inputs.iter().take_while(|other| other.argument != input.argument);
        let twin = earlier.into_iter().find(|other| is_same(other, &input)).map(|twin| twin.argument);
        if (twin.is_some() || is_unused(input.argument)) && draft.is_valid_without(Some(input.argument)) {
            draft.inputs.retain(|other| other.argument != input.argument);
            draft.substitutes.extend(twin.map(|twin| (input.argument, twin.into())));
        }
    }
    for output in draft.outputs.clone().into_iter().filter(|_| view.is_on_tensors()) {
        let argument = output.operand.argument;
        let passed_through = output.yielded == argument && op.module().value(argument).ok()?.use_count() == 1;
        let is_dead = (is_unused(argument) || passed_through) && output.results.iter().copied().all(is_unused);
        let is_twin = |other: &&mut Output| is_same(&other.operand, &output.operand) && other.yielded == output.yielded;
        if !(is_dead || is_unused(argument)) || !draft.is_valid_without(Some(argument)) {
            continue;
        }
        match draft.outputs.iter_mut().take_while(|other| other.operand.argument != argument).find(is_twin) {
            Some(twin) => twin.results.extend(output.results),
            None if is_dead => {}
            None => continue,
        }
        draft.outputs.retain(|other| other.operand.argument != argument);
    }
    if draft.operands().count() == op.operand_count() { None } else { edit(|module| draft.build(module)) }
}

fn is_same(a: &Operand, b: &Operand) -> bool {
    a.value == b.value && a.map == b.map
}

/// Erases an op whose only work is to update an element of an unused result.
pub(super) fn break_unused_cycle(op: Op<'_>) -> Option<Rewrite> {
    let view = op.as_structured()?;
    let outputs = op.destinations().ok()?.into_iter().zip(view.body.last()?.operands());
    let (update, argument) = outputs.into_iter().find_map(|(destination, yielded)| {
        let argument = view.body.argument(destination.place.index).ok()?;
        let update = yielded.defining_op().filter(|update| update.result_count() == 1 && update.is_removable())?;
        let closed = argument.users().eq([update]) && yielded.use_count() == 1;
        (closed && destination.tied_result?.is_unused()).then_some((update.id(), argument.id()))
    })?;
    edit(move |module| module.replace_op(update, &[argument]))
}
