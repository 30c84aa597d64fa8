//! Vectors.

use shakedown_ir::{AttrKind, Attribute, Container, Dim, Result, Type};

use crate::generate::builder::{Builder, Emit, Known, op};
use crate::generate::features::Features;
use crate::generate::maps::projection;
use crate::generate::types::{ARITHMETIC, dims, reshaped};
use crate::generate::values::keyword;

fn sizes(ty: &Type) -> Vec<i64> {
    dims(ty).iter().flatten().copied().collect()
}

/// What is left of a vector without its first `count` dimensions: a scalar, if that is all of them.
fn inner(ty: &Type, count: usize) -> Result<Type> {
    if count == dims(ty).len() { Ok(ty.element_or_self().clone()) } else { reshaped(ty, &dims(ty)[count..]) }
}

fn integers(values: impl IntoIterator<Item = i64>) -> Result<Attribute> {
    Attribute::array(values.into_iter().map(Attribute::i64).collect())
}

pub(super) fn broadcast(b: &mut Builder<'_>) -> Result<()> {
    let ty = b.plain_type(Container::Vector, ARITHMETIC)?;
    let source = inner(&ty, b.pick.below(dims(&ty).len() + 1))?;
    op("vector.broadcast").operand(b.value(&source)?).result(ty).add(b)
}

pub(super) fn extract_or_insert(b: &mut Builder<'_>) -> Result<()> {
    let Known { id, ty, .. } = b.shaped(Container::Vector)?;
    let count = dims(&ty).len() - b.pick.below(dims(&ty).len());
    // -1 is the position of poison.
    let lowest = if b.sometimes(Features::POISON, 4) { -1 } else { 0 };
    let position = sizes(&ty)[..count].iter().map(|size| b.pick.within(lowest..=size - 1)).collect();
    let part = inner(&ty, count)?;
    let new = match b.pick.one_in(2) {
        true => op("vector.insert").operand(b.value(&part)?).operand(id).result(ty),
        false => op("vector.extract").operand(id).result(part),
    };
    new.attr("static_position", Attribute::i64_array(position)).add(b)
}

pub(super) fn rearrange(b: &mut Builder<'_>) -> Result<()> {
    let Known { id, ty, .. } = b.shaped(Container::Vector)?;
    let mut shape = sizes(&ty);
    let new = match b.pick.below(if shape.is_empty() { 1 } else { 4 }) {
        0 => {
            shape = vec![shape.iter().product()];
            op("vector.shape_cast").operand(id)
        }
        1 => {
            let order = b.pick.permutation(shape.len());
            shape = order.iter().map(|position| shape[*position]).collect();
            let order = order.into_iter().map(|position| position as i64).collect();
            op("vector.transpose").operand(id).attr("permutation", Attribute::i64_array(order))
        }
        2 => {
            let mask: Vec<i64> = (0..b.pick.within(1..=4)).map(|_| b.pick.within(-1..=2 * shape[0] - 1)).collect();
            shape[0] = mask.len() as i64;
            op("vector.shuffle").operand(id).operand(b.value(&ty)?).attr("mask", Attribute::i64_array(mask))
        }
        _ => {
            let offset = b.pick.within(0..=shape[0] - 1);
            shape[0] = b.pick.within(1..=shape[0] - offset);
            let slice = op("vector.extract_strided_slice").operand(id).attr("offsets", integers([offset])?);
            slice.attr("sizes", integers([shape[0]])?).attr("strides", integers([1])?)
        }
    };
    new.result(Type::vector(&shape, ty.element_or_self().clone())?).add(b)
}

pub(super) fn reduce(b: &mut Builder<'_>) -> Result<()> {
    let Known { id, ty, .. } = b.shaped(Container::Vector)?;
    let kinds = if ty.element_or_self().is_float() { ["add", "mul", "maximumf"] } else { ["add", "xor", "minsi"] };
    let (kind, rank) = (keyword("vector.reduction", "kind", b.pick.among(&kinds))?, dims(&ty).len());
    if rank <= 1 {
        return op("vector.reduction").operand(id).attr("kind", kind).result(ty.element_or_self().clone()).add(b);
    }
    let count = 1 + b.pick.below(rank);
    let result = inner(&ty, count)?;
    let reduction = op("vector.multi_reduction").operand(id).operand(b.value(&result)?).attr("kind", kind);
    reduction.attr("reduction_dims", Attribute::i64_array((0..count as i64).collect())).result(result).add(b)
}

pub(super) fn transfer(b: &mut Builder<'_>) -> Result<()> {
    let container = if b.sometimes(Features::TENSOR, 2) { Container::Tensor } else { Container::MemRef };
    let Known { id, ty, .. } = b.shaped(container)?;
    let rank = dims(&ty).len();
    let mut moved: Vec<usize> = if b.pick.one_in(4) { b.pick.permutation(rank) } else { (0..rank).collect() };
    moved.drain(..b.pick.below(rank));
    let size = |size: Dim| size.filter(|size| *size > 0).unwrap_or(4);
    let shape: Vec<i64> = moved.iter().map(|position| size(dims(&ty)[*position])).collect();
    let (vector, position) = (Type::vector(&shape, ty.element_or_self().clone())?, b.position_in(&ty)?);
    let new = if b.pick.one_in(2) {
        let write = op("vector.transfer_write").operand(b.value(&vector)?).operand(id).group(position);
        write.results((container == Container::Tensor).then_some(ty))
    } else {
        op("vector.transfer_read").operand(id).group(position).operand(b.value(ty.element_or_self())?).result(vector)
    };
    let in_bounds = Attribute::new(AttrKind::Array(moved.iter().map(|_| Attribute::bool(b.pick.one_in(2))).collect()))?;
    new.attr("permutation_map", projection(rank, &moved)?).attr("in_bounds", in_bounds).add(b)
}
