//! The ops of TOSA that move elements about, reduce them or take their products.

use super::{NAN_MODE, TENSOR, new, one_element};
use crate::Dim;
use crate::dialects::positions::distinct_below;
use crate::dialects::prelude::*;

const SHAPE: TypeSet = Elements::OTHER.within(Containers::SCALAR);
const AXIS: AttrRule = AttrRule::Int(Elements::I32);

pub(super) fn ops() -> Vec<OpDef> {
    let moving = |name| new(name, TENSOR).operand("input1", TENSOR).verify(verify_moved);
    let along = |name| new(name, TENSOR).operand("input", TENSOR).attr("axis", AXIS).verify(verify_reduction);
    let reduction = |name| along(name).verify(verify_moved);
    let sliding = |def: OpDef| def.attr("pad", AttrRule::I64Array).attr("stride", AttrRule::I64Array);
    let convolution = |name| {
        let operands = ["input", "weight", "bias", "input_zp", "weight_zp"];
        sliding(operands.into_iter().fold(new(name, TENSOR), |def, operand| def.operand(operand, TENSOR)))
            .attr("dilation", AttrRule::I64Array)
            .attr("acc_type", AttrRule::Type)
            .default_attr("local_bound", AttrRule::Bool, Attribute::bool(false))
            .verify(|op| verify_ranks(op, &[4, 4, 1, 1, 1, 4]))
    };
    vec![
        new("tosa.const_shape", SHAPE).attr("values", AttrRule::Typed).verify(|op| {
            let length = constant_shape(op.result(0)?).map(|shape| format!("!tosa.shape<{}>", shape.len()));
            let is_empty = op.result(0)?.ty().to_string() == "!tosa.shape<0>";
            require!(
                op,
                is_empty || length == Some(op.result(0)?.ty().to_string()),
                "requires an index for each dimension"
            );
            Ok(())
        }),
        moving("tosa.reshape").operand("shape", SHAPE),
        moving("tosa.reverse")
            .attr("axis", AXIS)
            .verify(|op| axis(op).and_then(|_| verify_result(op, |shape| Some(shape.to_vec())))),
        moving("tosa.slice").operand("start", SHAPE).operand("size", SHAPE),
        moving("tosa.tile").operand("multiples", SHAPE),
        moving("tosa.pad").operand("padding", SHAPE).operand("pad_const", TENSOR),
        moving("tosa.transpose").attr("perms", AttrRule::I32Array).verify(|op| {
            let perms = op.attr_as("perms", Attribute::as_int_array)?;
            verify_result(op, |shape| {
                let order = distinct_below(perms, shape.len()).filter(|order| order.len() == shape.len())?;
                order.into_iter().map(|position| shape.get(position).copied()).collect()
            })
        }),
        new("tosa.concat", TENSOR)
            .operands("input1", TENSOR)
            .attr("axis", AXIS)
            .verify(|op| axis(op).and_then(|_| one_element(op, op.operand_types().chain(op.result_types())))),
        new("tosa.gather", TENSOR)
            .operand("values", TENSOR)
            .operand("indices", Elements::INTEGER.within(Containers::TENSOR))
            .verify(verify_moved)
            .verify(|op| verify_ranks(op, &[3, 2, 3])),
        reduction("tosa.reduce_all"),
        reduction("tosa.reduce_any"),
        reduction("tosa.reduce_sum"),
        reduction("tosa.reduce_product"),
        reduction("tosa.reduce_max").default_case("nan_mode", NAN_MODE),
        reduction("tosa.reduce_min").default_case("nan_mode", NAN_MODE),
        along("tosa.argmax").default_case("nan_mode", NAN_MODE),
        (["a", "b", "a_zp", "b_zp"]
            .into_iter()
            .fold(new("tosa.matmul", TENSOR), |def, name| def.operand(name, TENSOR)))
        .verify(|op| verify_ranks(op, &[3, 3, 1, 1, 3])),
        convolution("tosa.conv2d"),
        convolution("tosa.depthwise_conv2d"),
        sliding(new("tosa.max_pool2d", TENSOR).operand("input", TENSOR))
            .attr("kernel", AttrRule::I64Array)
            .default_case("nan_mode", NAN_MODE)
            .verify(verify_moved)
            .verify(|op| verify_ranks(op, &[4, 4])),
    ]
}

/// The entries of a `!tosa.shape` that a `tosa.const_shape` makes.
pub(crate) fn constant_shape(shape: Value<'_>) -> Option<Vec<i64>> {
    let values = shape.defining_op().filter(|op| op.name() == "tosa.const_shape")?.attr("values")?.as_dense()?;
    let is_list = values.ty().element_or_self().is_index() && values.count() <= crate::LIMITS.nesting;
    is_list.then(|| values.iter().map(|entry| entry.as_i64()).collect())?
}

/// The result has the elements of the first operand, and what is no tensor is a shape.
fn verify_moved(op: Op<'_>) -> Result<()> {
    let is_shape = |ty: &Type| ty.as_opaque().is_some_and(|opaque| opaque.name() == "!tosa.shape");
    require!(op, op.operand_types().all(|ty| ty.as_tensor().is_some() || is_shape(ty)), "requires a '!tosa.shape'");
    one_element(op, op.operand_types().take(1).chain(op.result_types()))
}

fn verify_ranks(op: Op<'_>, ranks: &[usize]) -> Result<()> {
    let mut types = op.operand_types().chain(op.result_types()).zip(ranks);
    require!(op, types.all(|(ty, rank)| ty.rank().is_none_or(|own| own == *rank)), "requires the ranks {ranks:?}");
    Ok(())
}

fn axis(op: Op<'_>) -> Result<usize> {
    let rank = op.operand(0)?.ty().rank();
    let axis = usize::try_from(op.attr_as("axis", Attribute::as_i64)?).ok();
    axis.filter(|axis| rank.is_none_or(|rank| *axis < rank)).ok_or_else(|| op.error("requires an axis of its input"))
}

/// Checks the result against what `infer` makes of the shape of the first operand.
fn verify_result(op: Op<'_>, infer: impl Fn(&[Dim]) -> Option<Vec<Dim>>) -> Result<()> {
    let Some(input) = op.operand(0)?.ty().shape() else { return Ok(()) };
    let inferred = infer(input).map(|shape| Type::tensor(&shape, Type::i1())).transpose()?;
    let result = op.result(0)?.ty();
    require!(op, inferred.is_some_and(|ty| ty.is_compatible_shape(result)), "has a result that does not fit its input");
    Ok(())
}

fn verify_reduction(op: Op<'_>) -> Result<()> {
    let (axis, left) = (axis(op)?, (op.name() != "tosa.argmax").then_some(Some(1)));
    verify_result(op, |shape| {
        Some(shape.iter().enumerate().filter_map(|(at, size)| if at == axis { left } else { Some(*size) }).collect())
    })
}
