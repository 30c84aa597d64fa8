//! Making vectors, taking them apart, and rearranging them.

use shakedown_ir::declare::Elements;
use shakedown_ir::{Attribute, Container, Result, Type};

use super::inner;
use crate::generate::builder::{Builder, Emit, Known, op};
use crate::generate::features::Features;
use crate::generate::types::{ARITHMETIC, dims, sizes};

const MOST_ELEMENT_OPERANDS: i64 = 8;
/// A vector is not grown past this.
const MOST_ELEMENTS: i64 = 64;

fn integers(values: impl IntoIterator<Item = i64>) -> Result<Attribute> {
    Attribute::array(values.into_iter().map(Attribute::i64).collect())
}

pub(in crate::generate) fn broadcast(b: &mut Builder<'_>) -> Result<()> {
    let ty = b.plain_type(Container::Vector, ARITHMETIC)?;
    let mut source = inner(&ty, b.pick.below(dims(&ty).len() + 1))?;
    if source.as_vector().is_some() {
        let stretched: Vec<i64> =
            sizes(&source).into_iter().map(|size| if b.pick.one_in(3) { 1 } else { size }).collect();
        source = Type::vector(&stretched, ty.element_or_self().clone())?;
    }
    op("vector.broadcast").operand(b.value(&source)?).result(ty).add(b)
}

/// A vector from scalars, or scalars from a vector.
pub(in crate::generate) fn assemble(b: &mut Builder<'_>) -> Result<()> {
    let Known { id, ty, .. } = b.shaped(Container::Vector)?;
    let count: i64 = sizes(&ty).iter().product();
    let elements = vec![ty.element_or_self().clone(); count as usize];
    match b.pick.below(if count <= MOST_ELEMENT_OPERANDS { 4 } else { 1 }) {
        0 => op("vector.step").result(Type::vector(&[b.pick.within(1..=4)], Type::index())?),
        1 => op("vector.to_elements").operand(id).results(elements),
        _ => op("vector.from_elements").group(b.values(&elements)?).result(ty),
    }
    .add(b)
}

pub(in crate::generate) fn extract_or_insert(b: &mut Builder<'_>) -> Result<()> {
    let Known { id, ty, .. } = b.shaped(Container::Vector)?;
    let count = dims(&ty).len() - b.pick.below(dims(&ty).len());
    // -1 is the position of poison.
    let lowest = if b.sometimes(Features::POISON, 4) { -1 } else { 0 };
    let mut position: Vec<i64> = sizes(&ty)[..count].iter().map(|size| b.pick.within(lowest..=size - 1)).collect();
    let (part, mut dynamic) = (inner(&ty, count)?, None);
    // MLIR lowers a dynamic position only in the last dimension.
    if count > 0 && count == dims(&ty).len() && b.pick.one_in(3) {
        (position[count - 1], dynamic) = (shakedown_ir::DYNAMIC, Some(b.index_below(dims(&ty)[count - 1])?));
    }
    let new = match b.pick.one_in(2) {
        true => op("vector.insert").operand(b.value(&part)?).operand(id).result(ty),
        false => op("vector.extract").operand(id).result(part),
    };
    new.group(dynamic).attr("static_position", Attribute::i64_array(position)).add(b)
}

pub(in crate::generate) fn rearrange(b: &mut Builder<'_>) -> Result<()> {
    let Known { id, ty, .. } = b.shaped(Container::Vector)?;
    let (mut shape, element) = (sizes(&ty), ty.element_or_self());
    let (rank, count) = (shape.len(), shape.iter().product::<i64>());
    let new = match b.pick.below(if shape.is_empty() { 1 } else { 6 }) {
        1 => {
            let order = b.pick.permutation(rank);
            shape = order.iter().map(|position| shape[*position]).collect();
            let order = order.into_iter().map(|position| position as i64).collect();
            op("vector.transpose").operand(id).attr("permutation", Attribute::i64_array(order))
        }
        2 => {
            let lowest = if b.is_executable() { 0 } else { -1 };
            let mask: Vec<i64> = (0..b.pick.within(1..=4)).map(|_| b.pick.within(lowest..=2 * shape[0] - 1)).collect();
            shape[0] = mask.len() as i64;
            op("vector.shuffle").operand(id).operand(b.value(&ty)?).attr("mask", Attribute::i64_array(mask))
        }
        3 => {
            let offsets: Vec<i64> =
                shape[..=b.pick.below(rank)].iter().map(|size| b.pick.within(0..=size - 1)).collect();
            shape.iter_mut().zip(&offsets).for_each(|(size, offset)| *size = b.pick.within(1..=*size - offset));
            let slice =
                op("vector.extract_strided_slice").operand(id).attr("strides", integers(vec![1; offsets.len()])?);
            slice.attr("sizes", integers(shape[..offsets.len()].to_vec())?).attr("offsets", integers(offsets)?)
        }
        4 => {
            let offsets: Vec<i64> = shape.iter().map(|size| b.pick.within(0..=size - 1)).collect();
            let part: Vec<i64> =
                (b.pick.below(rank)..rank).map(|at| b.pick.within(1..=shape[at] - offsets[at])).collect();
            let slice =
                op("vector.insert_strided_slice").operand(b.value(&Type::vector(&part, element.clone())?)?).operand(id);
            slice.attr("offsets", integers(offsets)?).attr("strides", integers(vec![1; part.len()])?)
        }
        5 if shape[rank - 1] % 2 == 0 && b.pick.one_in(2) => {
            shape[rank - 1] /= 2;
            op("vector.deinterleave").operand(id).result(Type::vector(&shape, element.clone())?)
        }
        5 if 2 * count <= MOST_ELEMENTS => {
            shape[rank - 1] *= 2;
            op("vector.interleave").operand(id).operand(b.value(&ty)?)
        }
        _ => {
            let last = shape.last().copied().unwrap_or(1);
            shape = b.pick.among(&[vec![count], vec![last, count / last], vec![count / last, 1, last]]);
            op("vector.shape_cast").operand(id)
        }
    };
    new.result(Type::vector(&shape, element.clone())?).add(b)
}

/// Between integers, since the bits of a NaN are not fixed.
pub(in crate::generate) fn bitcast(b: &mut Builder<'_>) -> Result<()> {
    let ty = b.plain_type(Container::Vector, Elements::I8 | Elements::I32 | Elements::I64)?;
    let (mut shape, width) = (sizes(&ty), b.pick.among(&[16, 8, 32, 64]));
    let Some(last) = shape.last_mut() else { return Ok(()) };
    let bits = *last * i64::from(ty.element_or_self().bit_width().unwrap_or(0));
    let width = if bits % width == 0 { width } else { 8 };
    *last = bits / width;
    op("vector.bitcast").operand(b.value(&ty)?).result(Type::vector(&shape, Type::integer(width as u32)?)?).add(b)
}
