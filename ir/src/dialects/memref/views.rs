//! Other views of a buffer, and questions about one.

use super::{
    RANKED, verify_alignment, verify_identity_layouts, verify_rank_one, verify_same_element_and_space,
    verify_same_space,
};
use crate::dialects::prelude::*;
use crate::dialects::shaped::{self, at, shape_of, shaped_of, sliced, type_of, verify_dynamic_sizes};
use crate::shapes::{self, Mixed, Slice, strides_and_offset};
use crate::{AffineMap, Dim, Shaped, Strided};

pub(super) fn ops() -> Vec<OpDef> {
    let mut ops = vec![
        shaped::cast("memref.cast", TypeSet::MEMREF).verify(verify_cast),
        shaped::cast("memref.memory_space_cast", TypeSet::MEMREF).verify(|op| {
            let without_space = |name| shaped_of(op, name).map(|ty| Shaped { memory_space: None, ..ty.clone() });
            require!(op, without_space("source")? == without_space("dest")?, "may change only the memory space");
            Ok(())
        }),
        shaped::slice("memref.subview", RANKED),
        shaped::collapse_shape("memref.collapse_shape", RANKED),
        shaped::expand_shape("memref.expand_shape", RANKED).verify(|op| {
            let stated = shapes::mixed(op, "output_shape", "static_output_shape")?;
            let stated: Vec<Dim> = stated.into_iter().map(Mixed::as_dim).collect();
            require!(op, agrees_with(shape_of(op, "result")?, &stated), "invalid output shape provided");
            Ok(())
        }),
        shaped::reshape("memref.reshape", TypeSet::MEMREF, Containers::RANKED_MEMREF)
            .effect(EffectKind::Read, "shape")
            .verify(verify_identity_layouts),
        reinterpret_cast(),
        transpose(),
        OpDef::new("memref.view")
            .operand("source", Elements::I8.within(Containers::RANKED_MEMREF))
            .operand("byte_shift", TypeSet::INDEX)
            .operands("sizes", TypeSet::INDEX)
            .result("result", RANKED)
            .pure()
            .format("$source `[` $byte_shift `]` `[` $sizes `]` attr-dict `:` type($source) `to` type($result)")
            .verify(verify_identity_layouts)
            .verify(|op| verify_rank_one(op, "source"))
            .verify(|op| verify_same_space(op, "source", "result"))
            .verify(|op| verify_dynamic_sizes(op, "result", "sizes")),
        OpDef::new("memref.assume_alignment")
            .operand("memref", RANKED)
            .attr("alignment", AttrRule::Int(Elements::I32))
            .result("result", SameAs("memref"))
            .pure()
            .format("$memref `,` $alignment attr-dict `:` type($memref)")
            .verify(verify_alignment),
        distinct_objects(),
    ];
    ops.extend(questions());
    ops
}

fn questions() -> [OpDef; 4] {
    const TYPED_RESULTS: &str = "$source `:` type($source) `->` type(results) attr-dict";
    [
        shaped::dim("memref.dim", TypeSet::MEMREF),
        OpDef::new("memref.rank")
            .operand("memref", TypeSet::MEMREF)
            .result("result", TypeSet::INDEX)
            .pure()
            .format("$memref attr-dict `:` type($memref)"),
        OpDef::new("memref.extract_aligned_pointer_as_index")
            .operand("source", TypeSet::MEMREF)
            .result("aligned_pointer", TypeSet::INDEX)
            .pure()
            .format(TYPED_RESULTS),
        OpDef::new("memref.extract_strided_metadata")
            .operand("source", RANKED)
            .result("base_buffer", RANKED)
            .result("offset", TypeSet::INDEX)
            .results("sizes", TypeSet::INDEX)
            .results("strides", TypeSet::INDEX)
            .pure()
            .format(TYPED_RESULTS)
            .verify(verify_metadata),
    ]
}

fn layout_of(op: Op<'_>, name: &str) -> Result<Strided> {
    at(op, strides_and_offset(type_of(op, name)?))
}

/// Whether `given` states every number that `in_type` does.
fn agrees_with(in_type: &[Dim], given: &[Dim]) -> bool {
    in_type.len() == given.len() && in_type.iter().zip(given).all(|(typed, given)| typed.is_none() || typed == given)
}

fn verify_cast(op: Op<'_>) -> Result<()> {
    verify_same_element_and_space(op, "source", "dest")?;
    let (source, dest) = (shaped_of(op, "source")?, shaped_of(op, "dest")?);
    require!(op, source.shape.is_some() || dest.shape.is_some(), "cannot cast between unranked memrefs");
    if source.shape.is_none() || dest.shape.is_none() || source.layout == dest.layout {
        return Ok(());
    }
    let (from, to) = (layout_of(op, "source")?, layout_of(op, "dest")?);
    let may_equal = |a: &Dim, b: &Dim| a.is_none() || b.is_none() || a == b;
    let strides_fit = from.strides.iter().zip(&to.strides).all(|(a, b)| may_equal(a, b));
    require!(op, strides_fit && may_equal(&from.offset, &to.offset), "source and result layouts are cast incompatible");
    Ok(())
}

fn reinterpret_cast() -> OpDef {
    sliced(OpDef::new("memref.reinterpret_cast").operand("source", TypeSet::MEMREF))
        .result("result", RANKED)
        .pure()
        .format(
            "$source `to` `offset` custom<colon> indices($offsets, $static_offsets)
             `,` `sizes` custom<colon> indices($sizes, $static_sizes)
             `,` `strides` custom<colon> indices($strides, $static_strides)
             attr-dict `:` type($source) `to` type($result)",
        )
        .directive(
            "colon",
            |p| p.expect(":"),
            |p| {
                p.attach(":");
                Ok(())
            },
        )
        .verify(|op| {
            let (given, layout) = (Slice::of(op)?, layout_of(op, "result")?);
            require!(op, agrees_with(&[layout.offset], &given.offsets), "result type does not have the given offset");
            require!(
                op,
                agrees_with(shape_of(op, "result")?, &given.sizes),
                "result type does not have the given sizes"
            );
            require!(op, agrees_with(&layout.strides, &given.strides), "result type does not have the given strides");
            verify_same_element_and_space(op, "source", "result")
        })
}

fn permutation(op: Op<'_>) -> Result<&AffineMap> {
    op.attr_as("permutation", Attribute::as_affine_map)
}

fn transpose() -> OpDef {
    OpDef::new("memref.transpose")
        .operand("in", RANKED)
        .attr("permutation", AttrRule::AffineMap)
        .result("result", RANKED)
        .pure()
        .format("$in custom<map>($permutation) attr-dict `:` type($in) `to` type($result)")
        .directive(
            "map",
            |p| p.affine_map().and_then(Attribute::affine_map).map(|map| p.set_attr("permutation", map)),
            |p| {
                p.bare_map(permutation(p.op())?);
                Ok(())
            },
        )
        .verify(|op| {
            let order = permutation(op)?.as_permutation().ok_or_else(|| op.error("expected a permutation map"))?;
            let expected = at(op, shapes::transposed_type(type_of(op, "in")?, &order))?;
            let same_shape = expected.shape() == Some(shape_of(op, "result")?);
            let same = same_shape && strides_and_offset(&expected)? == layout_of(op, "result")?;
            require!(op, same, "result type is not equivalent to the transposed input type '{expected}'");
            verify_same_element_and_space(op, "in", "result")
        })
}

fn distinct_objects() -> OpDef {
    OpDef::new("memref.distinct_objects")
        .operands("operands", RANKED)
        .results("results", RANKED)
        .pure()
        .format("$operands attr-dict `:` custom<types>")
        .directive(
            "types",
            |p| {
                let types = p.types()?;
                p.set_operand_types(types.clone())?;
                p.set_result_types(types)
            },
            |p| {
                p.types(p.op().operand_types());
                Ok(())
            },
        )
        .verify(|op| {
            require!(op, op.operand_count() > 0, "expected at least one operand");
            require!(op, op.operand_types().eq(op.result_types()), "operand types and result types must match");
            Ok(())
        })
}

fn verify_metadata(op: Op<'_>) -> Result<()> {
    let rank = layout_of(op, "source")?.strides.len();
    require!(op, op.group("sizes")?.len() == rank, "must have a size and a stride for each of {rank} dimensions");
    let base = Shaped { shape: Some(Vec::new()), layout: None, ..shaped_of(op, "source")?.clone() }.into_type()?;
    require!(op, *type_of(op, "base_buffer")? == base, "expected the base buffer to be '{base}'");
    Ok(())
}
