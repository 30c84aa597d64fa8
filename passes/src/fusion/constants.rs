//! Inputs that are the same everywhere, and constants that are only rearranged.

use shakedown_ir::{Attribute, Op, Type, Value};

use super::draft::Draft;
use super::producer::sole_producer;
use crate::rewrite::{Constant, Rewrite, Term, dense, edit, replace};

/// Reads the filling in place of a filled tensor. The operand stays, since it may give the size of a loop.
pub(super) fn fold_fill(op: Op<'_>) -> Option<Rewrite> {
    let view = op.as_structured().filter(|view| view.is_on_tensors())?;
    let (argument, filling) = view.inputs.iter().zip(view.body.arguments()).find_map(|(input, argument)| {
        let filling = input.defining_op().filter(|fill| fill.name() == "linalg.fill")?.operand(0).ok()?;
        (!argument.is_unused() && filling.ty() == argument.ty()).then_some((argument.id(), filling.id()))
    })?;
    edit(move |module| module.replace_uses(argument, filling))
}

/// Replaces an input that is a scalar or splat constant by a constant in the body.
pub(super) fn fold_splat(op: Op<'_>) -> Option<Rewrite> {
    let view = op.as_structured().filter(|view| view.is_on_tensors())?;
    let draft =
        view.inputs.iter().zip(view.body.arguments()).enumerate().find_map(|(position, (input, argument))| {
            // A vector is one element to the body, so its splat is not.
            let element = Term::from(Constant::of(*input)?.scalar()?);
            let mut draft = Draft::of(&view).filter(|_| element.can_replace(argument))?;
            draft.inputs.drain(position..=position);
            draft.substitutes.push((argument.id(), element));
            draft.is_valid().then_some(draft)
        })?;
    edit(|module| draft.build(module))
}

/// Folds an op that only permutes the dimensions of a constant.
pub(super) fn fold_transpose(op: Op<'_>) -> Option<Rewrite> {
    let view = op.as_structured()?;
    let ([input], [from, to], [destination]) = (&view.inputs[..], &view.maps[..], &op.destinations().ok()?[..]) else {
        return None;
    };
    // Each of these may be absent from a valid op: its output may be a buffer, and its input a scalar or a vector.
    let ty = destination.tied_result?.ty();
    let constant = Constant::of(*input).filter(|_| input.ty().as_tensor().and(sole_producer(*input)).is_some())?;
    let elements = constant.attribute()?.as_dense()?;
    let copies = view.body.first()?.operands().map(Value::id).eq(view.body.argument_ids().first().copied());
    if !copies || view.body.first() != view.body.last() || ty.as_tensor()?.encoding.is_some() {
        return None;
    }
    let steps = source_steps(input.ty(), &from.as_permutation()?, ty, &to.as_permutation()?)?;
    let element_at = |position| -> Option<Attribute> { elements.get(source_position(position, &steps)?) };
    replace(dense(ty, if elements.is_splat() { 1 } else { elements.count() }, element_at)?)
}

/// For each dimension of the result, innermost first: its size, and how far a step along it moves in the source.
fn source_steps(source: &Type, from: &[usize], result: &Type, to: &[usize]) -> Option<Vec<(usize, usize)>> {
    let sizes = |ty: &Type| ty.shape()?.iter().map(|size| usize::try_from((*size)?).ok()).collect::<Option<Vec<_>>>();
    let mut by_loop = vec![(0, 0); from.len()];
    let mut stride = 1usize;
    for (at, size) in from.iter().zip(sizes(source)?).rev() {
        *by_loop.get_mut(*at)? = (size, stride);
        stride = stride.checked_mul(size)?;
    }
    let step = |(at, size): (&usize, usize)| by_loop.get(*at).copied().filter(|step| step.0 == size);
    to.iter().zip(sizes(result)?).rev().map(step).collect()
}

fn source_position(mut position: usize, steps: &[(usize, usize)]) -> Option<usize> {
    steps.iter().try_fold(0usize, |sum, (size, stride)| {
        let index = position.checked_rem(*size)?;
        position = position.checked_div(*size)?;
        sum.checked_add(index.checked_mul(*stride)?)
    })
}
