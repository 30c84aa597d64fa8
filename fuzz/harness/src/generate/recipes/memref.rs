//! Buffers and views of them.

use shakedown_ir::shapes::strides_and_offset;
use shakedown_ir::{Attribute, Container, Dim, Result, Shaped, Strided, Type, ValueId};

use super::arith::combine;
use super::scf::first_region;
use super::slices::{self, Slice};
use crate::generate::builder::{Body, Builder, Emit, Known, op};
use crate::generate::maps::projection;
use crate::generate::types::{SIZED, dims, indices, parts, reshaped};

pub(super) fn load(b: &mut Builder<'_>) -> Result<()> {
    let Known { id, ty, .. } = b.shaped(Container::MemRef)?;
    op("memref.load").operand(id).group(b.position_in(&ty)?).result(ty.element_or_self().clone()).add(b)
}

pub(super) fn store(b: &mut Builder<'_>) -> Result<()> {
    let Known { id, ty, .. } = b.shaped(Container::MemRef)?;
    op("memref.store").operand(b.value(ty.element_or_self())?).operand(id).group(b.position_in(&ty)?).add(b)
}

/// Loads an element and stores something made from it.
pub(super) fn update(b: &mut Builder<'_>) -> Result<()> {
    let Known { id, ty, .. } = b.shaped(Container::MemRef)?;
    let position = b.position_in(&ty)?;
    update_at(b, id, position, ty.element_or_self())
}

pub(super) fn update_at(b: &mut Builder<'_>, id: ValueId, position: Vec<ValueId>, element: &Type) -> Result<()> {
    let other = b.value(element)?;
    let old = op("memref.load").operand(id).group(position.clone()).value(element, b)?;
    op("memref.store").operand(combine(b, old, other)?).operand(id).group(position).add(b)
}

/// In an executable program the copy goes to a new buffer, since the two must not overlap.
pub(super) fn copy(b: &mut Builder<'_>) -> Result<()> {
    let source = b.shaped(Container::MemRef)?;
    let ty = reshaped(&source.ty, dims(&source.ty))?;
    let target = if b.is_executable() { op("memref.alloc").value(&ty, b)? } else { b.value(&ty)? };
    op("memref.copy").operand(source.id).operand(target).add(b)
}

fn times(left: Dim, right: Dim) -> Dim {
    if left == Some(0) || right == Some(0) { Some(0) } else { left?.checked_mul(right?) }
}

fn is_strided(shaped: &Shaped) -> bool {
    shaped.layout.as_ref().is_none_or(|layout| layout.as_strided().is_some())
}

fn viewed(ty: &Type, shape: Vec<Dim>, layout: Strided) -> Result<Type> {
    Shaped { shape: Some(shape), layout: Some(layout.into()), ..parts(ty)?.clone() }.into_type()
}

pub(super) fn subview(b: &mut Builder<'_>) -> Result<()> {
    let source = b.shaped_where(Container::MemRef, is_strided)?;
    let (slice, Strided { strides, offset }) = (Slice::of(b, dims(&source.ty))?, strides_and_offset(&source.ty)?);
    let scaled = |factors: &[Dim]| -> Vec<Dim> { factors.iter().zip(&strides).map(|(a, b)| times(*a, *b)).collect() };
    let offset = scaled(&slice.offsets.constants).into_iter().chain([offset]).sum();
    let ty = viewed(&source.ty, slice.shape(), Strided { strides: scaled(&slice.strides.constants), offset })?;
    slice.describe(op("memref.subview").operand(source.id)).result(ty).add(b)
}

pub(super) fn cast(b: &mut Builder<'_>) -> Result<()> {
    let source = b.shaped(Container::MemRef)?;
    slices::cast_and_back(b, &source, ["memref.cast", "memref.dim"])
}

pub(super) fn regroup(b: &mut Builder<'_>) -> Result<()> {
    let source = b.shaped_where(Container::MemRef, |shaped| shaped.layout.is_none())?;
    slices::regroup(b, &source, ["memref.collapse_shape", "memref.expand_shape"])
}

pub(super) fn get_global(b: &mut Builder<'_>) -> Result<()> {
    if b.table.globals.is_empty() || b.place.hides_symbols {
        return load(b);
    }
    let (name, ty) = b.pick.among(&b.table.globals);
    op("memref.get_global").attr("name", Attribute::symbol(&name)).result(ty).add(b)
}

/// Ops that look at a buffer's layout, or give it another.
pub(super) fn view(b: &mut Builder<'_>) -> Result<()> {
    let Known { id, ty, .. } = b.shaped_where(Container::MemRef, is_strided)?;
    let rank = dims(&ty).len();
    match b.pick.below(4) {
        0 => {
            let metadata = op("memref.extract_strided_metadata").operand(id).result(reshaped(&ty, &[])?);
            metadata.results(indices(1 + 2 * rank)).add(b)
        }
        1 => {
            let (order, Strided { strides, offset }) = (b.pick.permutation(rank), strides_and_offset(&ty)?);
            let permuted = |items: &[Dim]| order.iter().map(|position| items[*position]).collect();
            let result = viewed(&ty, permuted(dims(&ty)), Strided { strides: permuted(&strides), offset })?;
            op("memref.transpose").operand(id).attr("permutation", projection(rank, &order)?).result(result).add(b)
        }
        2 => {
            let slice = Slice::of(b, &[None])?;
            let layout = Strided { strides: slice.strides.constants.clone(), offset: slice.offsets.constants[0] };
            slice.describe(op("memref.reinterpret_cast").operand(id)).result(viewed(&ty, slice.shape(), layout)?).add(b)
        }
        _ => {
            let (bytes, result) = (Type::memref(&[Some(2048)], Type::i8())?, b.plain_type(Container::MemRef, SIZED)?);
            let view = op("memref.view").operand(b.value(&bytes)?).operand(b.index_below(Some(8))?);
            view.group(b.dynamic_sizes(&result)?).result(result).add(b)
        }
    }
}

pub(super) fn scope(b: &mut Builder<'_>) -> Result<()> {
    let scope = op("memref.alloca_scope").start(b)?;
    first_region(b, scope, Body::OneBlock, "memref.alloca_scope.return")?;
    b.finish(scope)
}
