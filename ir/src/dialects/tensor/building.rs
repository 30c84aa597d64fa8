//! Ops that make a new tensor.

use super::RANKED;
use crate::dialects::prelude::*;
use crate::dialects::shaped::{shape_of, shaped_of, verify_dynamic_sizes, verify_same_element};
use crate::{Dim, shapes};

pub(super) fn ops() -> Vec<OpDef> {
    vec![
        OpDef::new("tensor.empty")
            .operands("dynamicSizes", TypeSet::INDEX)
            .result("result", RANKED)
            .pure()
            .format("`(` $dynamicSizes `)` attr-dict `:` type($result)")
            .verify(|op| verify_dynamic_sizes(op, "result", "dynamicSizes")),
        OpDef::new("tensor.splat")
            .operand("input", ElementOf("aggregate"))
            .operands("dynamicSizes", TypeSet::INDEX)
            .result("aggregate", RANKED)
            .pure()
            .format("$input (`[` $dynamicSizes^ `]`)? attr-dict `:` type($aggregate)")
            .verify(|op| verify_dynamic_sizes(op, "aggregate", "dynamicSizes")),
        OpDef::new("tensor.from_elements")
            .operands("elements", ElementOf("result"))
            .result("result", RANKED)
            .pure()
            .format("$elements attr-dict `:` type($result)")
            .verify(|op| {
                let fits = shaped_of(op, "result")?.element_count() == Some(op.operand_count());
                require!(op, fits, "needs one operand for each element of a static shape");
                Ok(())
            }),
        OpDef::new("tensor.concat")
            .attr("dim", AttrRule::Int(Elements::I64))
            .operands("inputs", RANKED)
            .result("result", RANKED)
            .pure()
            .format("`dim` `(` $dim `)` $inputs attr-dict `:` functional-type(operands, results)")
            .verify(verify_concat),
        yielding("tensor.generate", "body")
            .operands("dynamicExtents", TypeSet::INDEX)
            .format("$dynamicExtents $body attr-dict `:` type($result)")
            .verify(|op| verify_dynamic_sizes(op, "result", "dynamicExtents")),
        yielding("tensor.pad", "region")
            .operand("source", RANKED)
            .operands("low", TypeSet::INDEX)
            .operands("high", TypeSet::INDEX)
            .attr("static_low", AttrRule::I64Array)
            .attr("static_high", AttrRule::I64Array)
            .optional_attr("nofold", AttrRule::Unit)
            .traits(Traits::SEGMENTED)
            .speculatable_if(|_| true)
            .format(
                "$source (`nofold` $nofold^)? `low` indices($low, $static_low) `high` indices($high, $static_high)
                 $region attr-dict `:` type($source) `to` type($result)",
            )
            .verify(verify_pad),
        OpDef::new("tensor.yield")
            .operand("value", TypeSet::ANY)
            .traits(Traits::TERMINATOR | Traits::RETURN_LIKE)
            .parents(&["tensor.generate", "tensor.pad"])
            .pure()
            .format("$value attr-dict `:` type($value)"),
    ]
}

/// An op whose region gives the element at an index.
fn yielding(name: &'static str, region: &'static str) -> OpDef {
    OpDef::new(name)
        .result("result", RANKED)
        .region(region, Blocks::One)
        .terminated_by("tensor.yield")
        .recursive_effects()
        .verify(|op| {
            let (body, rank) = (op.body(0)?, shape_of(op, "result")?.len());
            let indexed = body.argument_ids().len() == rank && body.argument_types().all(Type::is_index);
            require!(op, indexed, "expected the block to have {rank} index arguments");
            let element = &shaped_of(op, "result")?.element;
            let yields = body.last().is_some_and(|last| last.operand_types().eq([element]));
            require!(op, yields, "expected the body to yield '{element}'");
            Ok(())
        })
}

fn sum(sizes: impl IntoIterator<Item = Dim>) -> Dim {
    sizes.into_iter().try_fold(0i64, |sum, size| sum.checked_add(size?))
}

fn verify_concat(op: Op<'_>) -> Result<()> {
    let (shape, element) = (shape_of(op, "result")?, &shaped_of(op, "result")?.element);
    let inputs: Vec<&[Dim]> = op.operand_types().filter_map(Type::shape).collect();
    require!(op, !inputs.is_empty(), "requires at least one input");
    require!(op, inputs.iter().all(|input| input.len() == shape.len()), "inputs must have the rank of the result");
    require!(
        op,
        op.operand_types().all(|ty| ty.element_or_self() == element),
        "inputs must have the result's elements"
    );
    let joined = usize::try_from(op.attr_as("dim", Attribute::as_i64)?).ok().filter(|dim| *dim < shape.len());
    require!(op, joined.is_some(), "concatenation dim must be less than the tensor rank");
    for (position, size) in shape.iter().enumerate() {
        let sizes = inputs.iter().filter_map(|input| input.get(position).copied());
        let sizes: Vec<Dim> = if Some(position) == joined { vec![sum(sizes)] } else { sizes.collect() };
        let known: Vec<i64> = sizes.into_iter().chain([*size]).flatten().collect();
        require!(op, known.iter().all(|size| Some(size) == known.first()), "size mismatch along dimension {position}");
    }
    Ok(())
}

fn verify_pad(op: Op<'_>) -> Result<()> {
    let (source, result) = (shape_of(op, "source")?, shape_of(op, "result")?);
    let (low, high) = (shapes::mixed(op, "low", "static_low")?, shapes::mixed(op, "high", "static_high")?);
    let rank = source.len();
    require!(op, [low.len(), high.len(), result.len()] == [rank; 3], "paddings and result must have rank {rank}");
    for ((size, padded), (low, high)) in source.iter().zip(result).zip(low.into_iter().zip(high)) {
        let expected = sum([*size, low.as_dim(), high.as_dim()]);
        require!(op, expected.is_none() || expected == *padded, "specified type does not match the inferred type");
    }
    verify_same_element(op, "source", "result")
}
