//! Spreads a size that one tensor states to the others that the same loop runs over.

use shakedown_ir::dialects::linalg::{Structured, check_operands};
use shakedown_ir::{AffineMap, Dim, Op, Shaped, Type, Use};

use crate::retype::{cast_operand, retype_result};
use crate::rewrite::{Rewrite, edit};

pub(super) fn infer_from_operands(op: Op<'_>) -> Option<Rewrite> {
    let view = op.as_structured().filter(Structured::is_on_tensors)?;
    let loops: Vec<Vec<usize>> = view.maps.iter().map(AffineMap::as_projected_permutation).collect::<Option<_>>()?;
    let mut sizes: Vec<Dim> = vec![None; view.iterators.len()];
    for (tensor, loops) in op.operand_types().zip(&loops) {
        for (at, size) in loops.iter().zip(tensor.shape().into_iter().flatten()) {
            *sizes.get_mut(*at)? = sizes.get(*at)?.or(*size);
        }
    }
    let refined = |(ty, loops): (&Type, &Vec<usize>)| {
        let Some(tensor) = ty.as_tensor() else { return Some(ty.clone()) };
        let shape = loops.iter().zip(ty.shape()?).map(|(at, own)| Some(own.or(*sizes.get(*at)?)));
        Shaped { shape: Some(shape.collect::<Option<_>>()?), ..tensor.clone() }.into_type().ok()
    };
    retyped(&view, op.operand_types().zip(&loops).map(refined).collect::<Option<_>>()?)
}

/// For a `tensor.cast` that only adds static sizes to the result of a structured op.
pub(super) fn infer_from_cast(cast: Op<'_>) -> Option<Rewrite> {
    let (result, ty) = (cast.operand(0).ok()?, cast.result(0).ok()?.ty());
    // In another block, the cast and the promise that it makes might not be reached.
    let view = result.defining_op().filter(|op| op.block() == cast.block())?.as_structured()?;
    let only_adds = result.ty().shape()?.iter().zip(ty.shape()?).all(|(old, new)| old.is_none() || old == new);
    let place = view.op.destinations().ok()?.into_iter().find(|output| output.tied_result == Some(result))?.place;
    let mut types: Vec<Type> = view.op.operand_types().cloned().collect();
    *types.get_mut(place.index).filter(|_| only_adds && takes_mixed_sizes(view.op))? = ty.clone();
    retyped(&view, types)
}

/// Whether a loop's size may be static in one operand and dynamic in another.
fn takes_mixed_sizes(op: Op<'_>) -> bool {
    !matches!(op.name(), "linalg.map" | "linalg.reduce" | "linalg.transpose" | "linalg.broadcast")
}

fn retyped(view: &Structured<'_>, types: Vec<Type>) -> Option<Rewrite> {
    check_operands(&types.iter().zip(&view.maps).collect::<Vec<_>>(), view.iterators.len()).ok()?;
    let (op, inputs) = (view.op.id(), view.inputs.len());
    if view.op.operand_types().eq(&types) {
        return None;
    }
    edit(move |module| {
        types.iter().enumerate().try_for_each(|(index, ty)| cast_operand(module, Use { op, index }, ty))?;
        types.iter().skip(inputs).enumerate().try_for_each(|(index, ty)| retype_result(module, op, index, ty))
    })
}
