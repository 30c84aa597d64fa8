//! Vectors.

mod compute;
mod memory;
mod shapes;

pub(super) use compute::{contract, multiply_add, outer_product, reduce};
pub(super) use memory::{access, transfer};
pub(in crate::generate) use memory::{is_addressable, read_whole};
use shakedown_ir::{Attribute, Container, NewOp, Result, Type, ValueId};
pub(super) use shapes::{assemble, bitcast, broadcast, extract_or_insert, rearrange};

use crate::generate::builder::{Body, Builder, Emit, op};
use crate::generate::types::{dims, reshaped};

/// What is left of a vector without its first `count` dimensions: a scalar, if that is all of them.
fn inner(ty: &Type, count: usize) -> Result<Type> {
    if count == dims(ty).len() { Ok(ty.element_or_self().clone()) } else { reshaped(ty, &dims(ty)[count..]) }
}

fn vector_or_scalar(shape: &[i64], element: &Type) -> Result<Type> {
    if shape.is_empty() { Ok(element.clone()) } else { Type::vector(shape, element.clone()) }
}

fn mask(b: &mut Builder<'_>, shape: &[i64]) -> Result<ValueId> {
    let ty = Type::vector(shape, Type::i1())?;
    match b.pick.below(3) {
        0 => b.value(&ty),
        1 => {
            let bounds = shape.iter().map(|size| b.pick.within(1..=*size)).collect();
            op("vector.constant_mask").attr("mask_dim_sizes", Attribute::i64_array(bounds)).value(&ty, b)
        }
        _ => {
            let bounds = shape.iter().map(|size| b.index_below(Some(size + 2))).collect::<Result<Vec<_>>>()?;
            op("vector.create_mask").group(bounds).value(&ty, b)
        }
    }
}

/// Adds `new` inside a `vector.mask`.
fn add_masked(b: &mut Builder<'_>, new: NewOp, mask: ValueId) -> Result<()> {
    let outer = op("vector.mask").operand(mask).start(b)?;
    let types = b.region((outer, 0), Body::OneBlock, [], |b, _| {
        let masked = new.start(b).and_then(|masked| b.module.op(masked))?;
        let (results, types) = (masked.result_ids().to_vec(), masked.result_types().cloned().collect::<Vec<_>>());
        op("vector.yield").group(results).add(b).map(|()| types)
    })?;
    types.into_iter().try_for_each(|ty| b.module.add_result(outer, ty).map(drop))?;
    b.finish(outer)
}

pub(super) fn print(b: &mut Builder<'_>) -> Result<()> {
    op("vector.print").operand(b.shaped(Container::Vector)?.id).add(b)
}
