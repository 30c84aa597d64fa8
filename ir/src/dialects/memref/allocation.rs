//! Allocating and freeing buffers.

use super::{RANKED, aligned, verify_identity_layouts, verify_rank_one, verify_same_element_and_space};
use crate::AttrKind;
use crate::dialects::prelude::*;
use crate::dialects::shaped::{shaped_of, verify_dynamic_sizes};

pub(super) fn ops() -> Vec<OpDef> {
    vec![
        allocating("memref.alloc"),
        allocating("memref.alloca").verify(|op| {
            let scoped = op.ancestors().any(|outer| outer.def().is_none() || outer.has(Traits::ALLOCATION_SCOPE));
            require!(op, scoped, "requires an ancestor op with AutomaticAllocationScope trait");
            Ok(())
        }),
        aligned(OpDef::new("memref.realloc"))
            .operand("source", RANKED)
            .optional_operand("dynamicResultSize", TypeSet::INDEX)
            .result("result", RANKED)
            .effect(EffectKind::Read, "source")
            .effect(EffectKind::Free, "source")
            .effect(EffectKind::Allocate, "result")
            .format("$source (`(` $dynamicResultSize^ `)`)? attr-dict `:` type($source) `to` type($result)")
            .verify(verify_identity_layouts)
            .verify(|op| verify_rank_one(op, "source").and_then(|()| verify_rank_one(op, "result")))
            .verify(|op| verify_same_element_and_space(op, "source", "result"))
            .verify(|op| verify_dynamic_sizes(op, "result", "dynamicResultSize")),
        OpDef::new("memref.dealloc")
            .operand("memref", TypeSet::MEMREF)
            .effect(EffectKind::Free, "memref")
            .format("$memref attr-dict `:` type($memref)"),
        OpDef::new("memref.alloca_scope")
            .results("results", TypeSet::ANY)
            .region("bodyRegion", Blocks::One)
            .terminated_by("memref.alloca_scope.return")
            .traits(Traits::ALLOCATION_SCOPE)
            .recursive_effects()
            .format("custom<results> $bodyRegion attr-dict")
            .arrow_results()
            .verify(verify_scope),
        OpDef::new("memref.alloca_scope.return")
            .operands("results", TypeSet::ANY)
            .traits(Traits::TERMINATOR | Traits::RETURN_LIKE)
            .parents(&["memref.alloca_scope"])
            .pure()
            .format("attr-dict ($results^ `:` type($results))?"),
    ]
}

fn allocating(name: &'static str) -> OpDef {
    aligned(OpDef::new(name))
        .operands("dynamicSizes", TypeSet::INDEX)
        .operands("symbolOperands", TypeSet::INDEX)
        .result("memref", RANKED)
        .traits(Traits::SEGMENTED)
        .effect(EffectKind::Allocate, "memref")
        .format("`(` $dynamicSizes `)` (`[` $symbolOperands^ `]`)? attr-dict `:` type($memref)")
        .verify(|op| verify_dynamic_sizes(op, "memref", "dynamicSizes"))
        .verify(verify_layout_symbols)
}

pub(in crate::dialects) fn verify_layout_symbols(op: Op<'_>) -> Result<()> {
    let expected = match shaped_of(op, "memref")?.layout.as_ref().map(Attribute::kind) {
        Some(AttrKind::AffineMap(map)) if !map.is_identity() => map.symbols,
        Some(AttrKind::Strided(layout)) => {
            layout.strides.iter().chain([&layout.offset]).filter(|n| n.is_none()).count()
        }
        Some(AttrKind::Opaque(..)) => return Ok(()),
        _ => 0,
    };
    let count = op.group_range("symbolOperands")?.len();
    require!(op, count == expected, "has {count} symbol operands, but its layout has {expected} symbols");
    Ok(())
}

fn verify_scope(op: Op<'_>) -> Result<()> {
    let body = op.body(0)?;
    require!(op, body.argument_ids().is_empty(), "region should have no arguments");
    let matches = body.last().is_some_and(|last| last.operand_types().eq(op.result_types()));
    require!(op, matches, "must have the types that its body returns");
    Ok(())
}
