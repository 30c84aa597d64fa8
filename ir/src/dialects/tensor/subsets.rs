//! Ops that read or replace part of a tensor.

use super::RANKED;
use crate::Dim;
use crate::dialects::prelude::*;
use crate::dialects::shaped::{
    self, shape_of, shaped_of, slice_format, sliced, type_of, verify_indices, verify_same_element, verify_slice,
};

const COORDINATES: TypeSet = Elements::SIGNLESS_OR_INDEX.within(Containers::RANKED_TENSOR);

pub(super) fn ops() -> Vec<OpDef> {
    vec![
        OpDef::new("tensor.extract")
            .operand("tensor", RANKED)
            .operands("indices", TypeSet::INDEX)
            .result("result", ElementOf("tensor"))
            .pure()
            .format("$tensor `[` $indices `]` attr-dict `:` type($tensor)")
            .verify(|op| verify_indices(op, "tensor", "indices")),
        OpDef::new("tensor.insert")
            .operand("scalar", ElementOf("dest"))
            .operand("dest", RANKED)
            .operands("indices", TypeSet::INDEX)
            .result("result", SameAs("dest"))
            .destination("dest")
            .pure()
            .format("$scalar `into` $dest `[` $indices `]` attr-dict `:` type($dest)")
            .verify(|op| verify_indices(op, "dest", "indices")),
        shaped::slice("tensor.extract_slice", RANKED),
        inserting("tensor.insert_slice").result("result", SameAs("dest")).destination("dest").pure(),
        inserting("tensor.parallel_insert_slice").verify(|op| {
            let combines = |parent: Op<'_>| parent.def().is_none() || parent.name() == "scf.forall.in_parallel";
            require!(op, op.parent().is_some_and(combines), "expects parent op 'scf.forall.in_parallel'");
            Ok(())
        }),
        OpDef::new("tensor.gather")
            .operand("source", RANKED)
            .operand("indices", COORDINATES)
            .attr("gather_dims", AttrRule::I64Array)
            .optional_attr("unique", AttrRule::Unit)
            .result("result", RANKED)
            .pure()
            .format(
                "$source `[` $indices `]` `gather_dims` `(` $gather_dims `)` (`unique` $unique^)? attr-dict
                 `:` functional-type(operands, results)",
            )
            .verify(|op| verify_gathered(op, "gather_dims", "source", "result")),
        OpDef::new("tensor.scatter")
            .operand("source", RANKED)
            .operand("dest", RANKED)
            .operand("indices", COORDINATES)
            .attr("scatter_dims", AttrRule::I64Array)
            .attr("unique", AttrRule::Unit)
            .result("result", RANKED)
            .pure()
            .format(
                "$source `into` $dest `[` $indices `]` `scatter_dims` `(` $scatter_dims `)` (`unique` $unique^)?
                 attr-dict `:` functional-type(operands, results)",
            )
            .verify(|op| verify_gathered(op, "scatter_dims", "dest", "source")),
    ]
}

fn inserting(name: &'static str) -> OpDef {
    sliced(OpDef::new(name).operand("source", RANKED).operand("dest", RANKED))
        .format(slice_format!("$source `into` $dest", "`into` type($dest)"))
        .verify(|op| verify_slice(op, "dest", "source"))
}

/// `parts` holds a slice of `whole` for each coordinate, with or without the dimensions that `attribute` fixes.
fn verify_gathered(op: Op<'_>, attribute: &str, whole: &str, parts: &str) -> Result<()> {
    let (dims, shape) = (op.attr_as(attribute, Attribute::as_int_array)?, shape_of(op, whole)?);
    let in_range = dims.iter().all(|dim| usize::try_from(*dim).is_ok_and(|dim| dim < shape.len()));
    let valid = !dims.is_empty() && in_range && dims.is_sorted_by(|a, b| a < b);
    require!(op, valid, "'{attribute}' must be strictly increasing dimensions of '{whole}', and not empty");
    let counted = shape_of(op, "indices")?.split_last().filter(|(last, _)| **last == i64::try_from(dims.len()).ok());
    let (_, batch) = counted
        .ok_or_else(|| op.error(format!("'{attribute}' length must match the last dimension of the indices")))?;
    let expected = |fixed: Option<Dim>| {
        let size =
            |(position, size): (i64, &Dim)| if dims.binary_search(&position).is_ok() { fixed } else { Some(*size) };
        batch.iter().copied().chain((0..).zip(shape).filter_map(size)).collect::<Vec<_>>()
    };
    let fits = [expected(Some(Some(1))), expected(None)].contains(&shape_of(op, parts)?.to_vec());
    require!(op, fits, "'{parts}' type mismatch: '{}' does not hold the indexed slices", type_of(op, parts)?);
    require!(op, shaped_of(op, whole)?.encoding == shaped_of(op, parts)?.encoding, "must keep the encoding");
    verify_same_element(op, whole, parts)
}
