//! The everyday ops on vectors.

mod compute;
mod memory;
mod shapes;
mod transfer;

use super::prelude::*;

pub(super) fn ops() -> Vec<OpDef> {
    [shapes::ops(), compute::ops(), memory::ops(), transfer::ops()].into_iter().flatten().collect()
}

const MASK: TypeSet = Elements::I1.within(Containers::VECTOR);

/// The size of a dimension, and whether it is scalable.
type Extent = (i64, bool);

/// Empty for a type that is no vector.
fn extents(ty: &Type) -> Vec<Extent> {
    let Some(vector) = ty.as_vector() else { return Vec::new() };
    let sizes = vector.shape.iter().flatten().flatten().enumerate();
    sizes.map(|(position, size)| (*size, vector.scalable.binary_search(&position).is_ok())).collect()
}

/// Checks that the first operand and the result have one element type.
fn same_element(op: Op<'_>) -> Result<()> {
    let same = op.operand(0)?.ty().element_or_self() == op.result(0)?.ty().element_or_self();
    require!(op, same, "requires one element type for its source and result");
    Ok(())
}

fn vector_of(extents: &[Extent], element: &Type) -> Result<Type> {
    let shape = extents.iter().map(|(size, _)| Some(*size)).collect();
    let mut vector = crate::Shaped::new(crate::Container::Vector, Some(shape), element.clone());
    vector.scalable = extents.iter().enumerate().filter(|(_, extent)| extent.1).map(|(position, _)| position).collect();
    vector.into_type()
}

/// An attribute such as `[1, 2]`, which is an array of integer attributes and not a dense array.
fn integers(op: Op<'_>, name: &str) -> Result<Vec<i64>> {
    op.attr_as(name, |array| array.as_array()?.iter().map(Attribute::as_i64).collect())
}
