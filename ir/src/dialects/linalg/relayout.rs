//! `linalg.pack` and `linalg.unpack`, which cut a tensor into tiles and join them again.

use crate::dialects::positions::distinct_below;
use crate::dialects::prelude::*;
use crate::{DYNAMIC, Dim};

macro_rules! tiling_format {
    ($head:literal) => {
        concat!(
            $head,
            " (`outer_dims_perm` `=` $outer_dims_perm^)? `inner_dims_pos` `=` $inner_dims_pos `inner_tiles` `=` \
             indices($inner_tiles, $static_inner_tiles) `into` $dest attr-dict `:` type($source) `->` type($dest)"
        )
    };
}

pub(super) fn ops() -> [OpDef; 2] {
    [
        relayout("linalg.pack")
            .optional_operand("padding_value", ElementOf("source"))
            .operands("inner_tiles", TypeSet::INDEX)
            .traits(Traits::SEGMENTED)
            .format(tiling_format!("$source (`padding_value` `(` $padding_value^ `:` type($padding_value) `)`)?"))
            .verify(|op| verify_tiling(op, "source", "dest")),
        relayout("linalg.unpack")
            .operands("inner_tiles", TypeSet::INDEX)
            .format(tiling_format!("$source"))
            .verify(|op| verify_tiling(op, "dest", "source")),
    ]
}

fn relayout(name: &'static str) -> OpDef {
    OpDef::new(name)
        .operand("source", TypeSet::RANKED_TENSOR)
        .operand("dest", TypeSet::RANKED_TENSOR)
        .optional_attr("outer_dims_perm", AttrRule::I64Array)
        .attr("inner_dims_pos", AttrRule::I64Array)
        .attr("static_inner_tiles", AttrRule::I64Array)
        .result("result", SameAs("dest"))
        .destination("dest")
        .no_effects()
        .speculatable_if(|op| {
            let is_static = |ty: &Type| ty.as_shaped().is_some_and(|shaped| shaped.static_shape().is_some());
            op.operand_types().all(is_static)
        })
}

fn verify_tiling(op: Op<'_>, whole: &str, tiled: &str) -> Result<()> {
    let (whole, tiled) = (op.named(whole)?.ty(), op.named(tiled)?.ty());
    let mut outer: Vec<Dim> = whole.shape().into_iter().flatten().copied().collect();
    let rank = outer.len();
    let tiles = op.attr_as("static_inner_tiles", Attribute::as_int_array)?;
    let dynamic = tiles.iter().filter(|tile| **tile == DYNAMIC).count();
    require!(op, dynamic == op.group_range("inner_tiles")?.len(), "expected an operand for each dynamic tile");
    require!(op, !tiles.contains(&0), "cannot have a tile of size zero");
    let positions = op.attr_as("inner_dims_pos", |list| distinct_below(list.as_int_array()?, rank))?;
    require!(op, positions.len() == tiles.len(), "expected one tile size for each tiled dimension");
    for (position, tile) in positions.into_iter().zip(tiles) {
        if let Some(size) = outer.get_mut(position) {
            *size = size.and_then(|size| crate::AffineOp::CeilDiv.apply(size, *tile));
        }
    }
    if op.attr("outer_dims_perm").and_then(Attribute::as_int_array).is_some_and(|order| !order.is_empty()) {
        let order = op.attr_as("outer_dims_perm", |list| distinct_below(list.as_int_array()?, rank))?;
        require!(op, order.len() == rank, "expected 'outer_dims_perm' to be a permutation");
        outer = order.into_iter().filter_map(|position| outer.get(position).copied()).collect();
    }
    let expected: Vec<Dim> = outer.into_iter().chain(tiles.iter().map(|tile| Some(*tile).filter(|t| *t > 0))).collect();
    let expected = Type::tensor(&expected, whole.element_or_self().clone())?;
    require!(op, tiled.is_compatible_shape(&expected), "expected the tiles to have the shape of '{expected}'");
    Ok(())
}
