//! The rules that structured ops share.

use super::view::is_structured;
use super::{Structured, element_of, shape_of};
use crate::dialects::prelude::*;
use crate::error::{bail, ensure};
use crate::{AffineMap, Dim};

pub(super) fn destinations(op: Op<'_>) -> Result<()> {
    let destinations = op.destinations()?;
    let tensors = destinations.iter().map(|destination| destination.value.ty()).filter(|ty| ty.as_tensor().is_some());
    require!(op, op.result_types().eq(tensors), "expected one result for each output tensor, and of its type");
    Ok(())
}

pub(super) fn structured(op: Op<'_>) -> Result<()> {
    let view = Structured::of(op)?;
    let (maps, operands) = (view.maps.len(), op.operand_count());
    require!(op, maps == operands, "has {maps} indexing maps for {operands} operands");
    let operands: Vec<_> = op.operand_types().zip(&view.maps).collect();
    check_operands(&operands, view.iterators.len()).map_err(|error| op.error(error))?;
    let elements = op.operand_types().map(element_of);
    require!(op, view.body.argument_types().eq(elements), "expected the body to take an element of each operand");
    Ok(())
}

/// Whether a structured op with so many loops may have operands of these types, under these maps. A rewrite asks this
/// before it drops or retypes an operand, since that can lose the size of a loop or uncover two sizes that disagree.
pub fn check_operands(operands: &[(&Type, &AffineMap)], loops: usize) -> Result<()> {
    let any = |set: TypeSet| operands.iter().any(|(ty, _)| set.contains(ty));
    let pure = any(TypeSet::TENSOR) != any(TypeSet::MEMREF) || operands.is_empty();
    ensure!(pure, "expected to have pure tensor or buffer semantics");
    let mut sizes: Vec<Option<Dim>> = vec![None; loops];
    for (position, (ty, map)) in operands.iter().enumerate() {
        let Some(shape) = shape_of(ty) else { bail!("requires ranked operands") };
        ensure!(map.symbols == 0, "cannot have symbols in indexing map #{position}");
        ensure!(map.dims == loops, "expected indexing map #{position} to have {loops} dimensions, one a loop");
        ensure!(map.results.len() == shape.len(), "expected indexing map #{position} to have {} results", shape.len());
        for (expr, size) in map.results.iter().zip(shape) {
            expr.as_dim().and_then(|at| sizes.get_mut(at)).map(|known| known.get_or_insert(*size));
        }
    }
    ensure!(!sizes.contains(&None), "has a loop whose size no operand gives");
    // With a dynamic loop, the types say nothing about the positions that are reached.
    let last = sizes.into_iter().flatten().map(|size| size?.checked_sub(1));
    let Some(last) = last.collect::<Option<Vec<i64>>>() else { return Ok(()) };
    match operands.iter().position(|(ty, map)| !stays_inside(map, &last, ty)) {
        Some(position) => bail!("has loops that do not fit the shape of operand #{position}"),
        None => Ok(()),
    }
}

/// Looks at the first and the last iteration only, as MLIR does.
fn stays_inside(map: &AffineMap, last: &[i64], ty: &Type) -> bool {
    let first = vec![0; last.len()];
    map.results.iter().zip(shape_of(ty).into_iter().flatten()).all(|(expr, size)| {
        let ends = expr.evaluate(&first, &[]).zip(expr.evaluate(last, &[]));
        let (Some((start, end)), Some(size @ 1..)) = (ends, *size) else { return true };
        let fits = |reached| if expr.as_dim().is_some() { reached == size } else { reached <= size };
        start.min(end) >= 0 && start.max(end).checked_add(1).is_some_and(fits)
    })
}

/// The structured op whose body holds `op`; `None` if the parent is unknown, and so may be one.
fn owner(op: Op<'_>) -> Result<Option<Op<'_>>> {
    match op.parent() {
        Some(parent) if parent.def().is_none() => Ok(None),
        Some(parent) if is_structured(parent) => Ok(Some(parent)),
        _ => Err(op.error("expected parent op with LinalgOp interface")),
    }
}

pub(super) fn yielded(op: Op<'_>) -> Result<()> {
    let Some(parent) = owner(op)? else { return Ok(()) };
    let outputs = parent.destinations()?;
    let elements = outputs.iter().map(|output| element_of(output.value.ty()));
    require!(op, op.operand_types().eq(elements), "expected to yield an element of each output");
    Ok(())
}

pub(super) fn index(op: Op<'_>) -> Result<()> {
    let Some(parent) = owner(op)? else { return Ok(()) };
    let (dim, loops) = (op.attr_as("dim", Attribute::as_i64)?, Structured::of(parent)?.iterators.len());
    require!(op, usize::try_from(dim).is_ok_and(|dim| dim < loops), "names loop {dim} of an op with {loops} loops");
    Ok(())
}

pub(super) fn softmax(op: Op<'_>) -> Result<()> {
    let (input, output) = (op.operand(0)?.ty(), op.operand(1)?.ty());
    let alike = input.is_compatible_shape(output) && input.element_or_self() == output.element_or_self();
    require!(op, alike, "requires input and output of one shape and element type");
    let dimension = usize::try_from(op.attr_as("dimension", Attribute::as_i64)?);
    let exists = dimension.is_ok_and(|dimension| input.rank().is_none_or(|rank| dimension < rank));
    require!(op, exists, "names a dimension that its input does not have");
    Ok(())
}
