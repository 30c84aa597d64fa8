//! Tensors.

use shakedown_ir::{Attribute, Container, Dim, Result, Type};

use super::slices::{self, Mixed, Slice};
use crate::generate::builder::{Body, Builder, Emit, Known, Role, op};
use crate::generate::features::Features;
use crate::generate::types::{ARITHMETIC, dims, indices, parts, reshaped};

const MOST_ELEMENT_OPERANDS: usize = 8;

pub(super) fn extract(b: &mut Builder<'_>) -> Result<()> {
    let Known { id, ty, .. } = b.shaped(Container::Tensor)?;
    op("tensor.extract").operand(id).group(b.position_in(&ty)?).result(ty.element_or_self().clone()).add(b)
}

pub(super) fn insert(b: &mut Builder<'_>) -> Result<()> {
    let Known { id, ty, .. } = b.shaped(Container::Tensor)?;
    op("tensor.insert").operand(b.value(ty.element_or_self())?).operand(id).group(b.position_in(&ty)?).result(ty).add(b)
}

/// A tensor from scalars.
pub(super) fn assemble(b: &mut Builder<'_>) -> Result<()> {
    let ty = b.plain_type(Container::Tensor, ARITHMETIC)?;
    let element = ty.element_or_self();
    let new = match parts(&ty)?.element_count().filter(|count| *count <= MOST_ELEMENT_OPERANDS) {
        Some(count) if !b.pick.one_in(3) => op("tensor.from_elements").group(b.values(&vec![element.clone(); count])?),
        _ => op("tensor.splat").operand(b.value(element)?).group(b.dynamic_sizes(&ty)?),
    };
    new.result(ty).add(b)
}

pub(super) fn extract_slice(b: &mut Builder<'_>) -> Result<()> {
    let source = b.shaped(Container::Tensor)?;
    let slice = Slice::of(b, dims(&source.ty))?;
    let ty = reshaped(&source.ty, &slice.reduced_shape(b))?;
    slice.describe(op("tensor.extract_slice").operand(source.id)).result(ty).add(b)
}

pub(super) fn insert_slice(b: &mut Builder<'_>) -> Result<()> {
    let target = b.shaped(Container::Tensor)?;
    let slice = Slice::of(b, dims(&target.ty))?;
    let ty = reshaped(&target.ty, &slice.reduced_shape(b))?;
    slice.describe(op("tensor.insert_slice").operand(b.value(&ty)?).operand(target.id)).result(target.ty).add(b)
}

pub(super) fn cast(b: &mut Builder<'_>) -> Result<()> {
    let source = b.shaped(Container::Tensor)?;
    slices::cast_and_back(b, &source, ["tensor.cast", "tensor.dim"])
}

pub(super) fn regroup(b: &mut Builder<'_>) -> Result<()> {
    let source = b.shaped(Container::Tensor)?;
    if !b.pick.one_in(4) {
        return slices::regroup(b, &source, ["tensor.collapse_shape", "tensor.expand_shape"]);
    }
    let count = parts(&source.ty)?.element_count().map(|count| count as i64);
    let shape = op("tensor.from_elements").operand(b.index(count.unwrap_or(4))?);
    let shape = shape.value(&Type::tensor(&[Some(1)], Type::index())?, b)?;
    op("tensor.reshape").operand(source.id).operand(shape).result(reshaped(&source.ty, &[count])?).add(b)
}

pub(super) fn concat(b: &mut Builder<'_>) -> Result<()> {
    let first = b.shaped(Container::Tensor)?;
    let mut shape = dims(&first.ty).to_vec();
    let (position, others) = (b.pick.below(shape.len()), b.some(1, |b| b.value(&first.ty))?);
    let Some(size) = shape.get_mut(position) else { return Ok(()) };
    *size = size.map(|size| size * (1 + others.len() as i64));
    let concat = op("tensor.concat").group([first.id].into_iter().chain(others));
    concat.attr("dim", Attribute::i64(position as i64)).result(reshaped(&first.ty, &shape)?).add(b)
}

pub(super) fn generate(b: &mut Builder<'_>) -> Result<()> {
    let ty = b.plain_type(Container::Tensor, ARITHMETIC)?;
    let generate = op("tensor.generate").group(b.dynamic_sizes(&ty)?).result(ty.clone()).start(b)?;
    b.region((generate, 0), Body::Scalar, indices(dims(&ty).len()), |b, positions| {
        positions.iter().zip(dims(&ty)).for_each(|(position, size)| b.refine(*position, *size, Role::Nothing));
        b.statements()?;
        b.terminate("tensor.yield", &[ty.element_or_self().clone()])
    })?;
    b.finish(generate)
}

pub(super) fn pad(b: &mut Builder<'_>) -> Result<()> {
    let source = b.shaped(Container::Tensor)?;
    let (mut low, mut high, rank) = (Mixed::default(), Mixed::default(), dims(&source.ty).len());
    for side in [&mut low, &mut high] {
        for _ in 0..rank {
            let (amount, as_operand) = (b.pick.among(&[0, 1, 0, 2]), b.sometimes(Features::ODD_SHAPES, 4));
            side.push(b, amount, as_operand)?;
        }
    }
    let padded = |at: usize| [dims(&source.ty)[at], low.constants[at], high.constants[at]].into_iter().sum();
    let shape: Vec<Dim> = (0..rank).map(padded).collect();
    let filling = b.value(source.ty.element_or_self())?;
    let pad = op("tensor.pad").operand(source.id).group(low.operands.clone()).group(high.operands.clone());
    let pad = pad.attr("static_low", low.attribute()).attr("static_high", high.attribute());
    let pad = pad.result(reshaped(&source.ty, &shape)?).start(b)?;
    b.region((pad, 0), Body::Scalar, indices(rank), |b, _| op("tensor.yield").operand(filling).add(b))?;
    b.finish(pad)
}
