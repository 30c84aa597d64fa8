//! Loads and stores that are always in bounds, or masked. Unlike transfers, they pad nothing.

use super::{MASK, extents};
use crate::dialects::prelude::*;
use crate::shapes::strides_and_offset;

const VECTOR: TypeSet = TypeSet::VECTOR;

pub(super) fn ops() -> Vec<OpDef> {
    let plain = |def: OpDef| def.default_attr("nontemporal", AttrRule::Bool, Attribute::bool(false));
    vec![
        plain(access(OpDef::new("vector.load"), EffectKind::Read))
            .result("result", VECTOR)
            .format("$base `[` $indices `]` attr-dict `:` type($base) `,` type($result)")
            .verify(|op| verify_contiguous(op, "result")),
        plain(access(OpDef::new("vector.store").operand("valueToStore", VECTOR), EffectKind::Write))
            .format("$valueToStore `,` $base `[` $indices `]` attr-dict `:` type($base) `,` type($valueToStore)")
            .verify(|op| verify_contiguous(op, "valueToStore")),
        OpDef::new("vector.type_cast")
            .operand("memref", TypeSet::RANKED_MEMREF)
            .result("result", TypeSet::RANKED_MEMREF)
            .pure()
            .format("$memref attr-dict `:` type($memref) `to` type($result)")
            .verify(verify_type_cast),
        masked_load("vector.maskedload"),
        masked_load("vector.expandload"),
        masked_store("vector.maskedstore"),
        masked_store("vector.compressstore"),
        scattered("vector.gather", EffectKind::Read, "pass_thru").result("result", SameAs("pass_thru")).format(
            "$base `[` $offsets `]` ` ` `[` $indices `]` `,` $mask `,` $pass_thru attr-dict \
                 `:` type($base) `,` type($indices) `,` type($mask) `,` type($pass_thru) `into` type($result)",
        ),
        scattered("vector.scatter", EffectKind::Write, "valueToStore")
            .optional_result("result", Elements::all().within(Containers::RANKED_TENSOR))
            .format(
                "$base `[` $offsets `]` ` ` `[` $indices `]` `,` $mask `,` $valueToStore attr-dict \
                 `:` type($base) `,` type($indices) `,` type($mask) `,` type($valueToStore) (`->` type($result)^)?",
            ),
    ]
}

fn access(def: OpDef, effect: EffectKind) -> OpDef {
    def.operand("base", TypeSet::RANKED_MEMREF)
        .operands("indices", TypeSet::INDEX)
        .optional_attr("alignment", AttrRule::Int(Elements::I64))
        .effect(effect, "base")
}

fn masked_load(name: &'static str) -> OpDef {
    access(OpDef::new(name), EffectKind::Read)
        .operand("mask", MASK)
        .operand("pass_thru", VECTOR)
        .result("result", SameAs("pass_thru"))
        .format(
            "$base `[` $indices `]` `,` $mask `,` $pass_thru attr-dict \
             `:` type($base) `,` type($mask) `,` type($pass_thru) `into` type($result)",
        )
        .verify(|op| verify_masked(op, "result"))
}

fn masked_store(name: &'static str) -> OpDef {
    access(OpDef::new(name), EffectKind::Write)
        .operand("mask", MASK)
        .operand("valueToStore", VECTOR)
        .format(
            "$base `[` $indices `]` `,` $mask `,` $valueToStore attr-dict \
             `:` type($base) `,` type($mask) `,` type($valueToStore)",
        )
        .verify(|op| verify_masked(op, "valueToStore"))
}

fn scattered(name: &'static str, effect: EffectKind, vector: &'static str) -> OpDef {
    OpDef::new(name)
        .operand("base", Elements::all().within(Containers::RANKED_TENSOR | Containers::RANKED_MEMREF))
        .operands("offsets", TypeSet::INDEX)
        .operand("indices", (Elements::INTEGER | Elements::INDEX).within(Containers::VECTOR))
        .operand("mask", MASK)
        .operand(vector, VECTOR)
        .optional_attr("alignment", AttrRule::Int(Elements::I64))
        .effect(effect, "base")
        .verify(verify_scattered)
}

/// The sizes of a buffer and then of its vectors, the type of their elements, and the memory space.
fn flattened(ty: &Type) -> Option<(Vec<i64>, &Type, &Option<Attribute>)> {
    let memref = ty.as_memref()?;
    let plain = strides_and_offset(&Type::memref(memref.shape.as_ref()?, memref.element.clone()).ok()?).ok()?;
    let lanes = extents(&memref.element).into_iter().map(|(size, _)| size);
    let sizes = memref.static_shape()?.into_iter().chain(lanes).collect();
    (strides_and_offset(ty).ok()? == plain).then_some((sizes, memref.element.element_or_self(), &memref.memory_space))
}

fn verify_type_cast(op: Op<'_>) -> Result<()> {
    let source = flattened(op.operand(0)?.ty());
    require!(op, source.is_some() && source == flattened(op.result(0)?.ty()), "must keep the sizes and the element");
    Ok(())
}

fn verify_scattered(op: Op<'_>) -> Result<()> {
    let (base, mask) = (op.named("base")?.ty(), op.named("mask")?.ty());
    require!(op, base.rank() == Some(op.group_range("offsets")?.len()), "requires an offset for each dimension");
    let lanes = op.operand_types().rev().take(3).all(|ty| ty.shape() == mask.shape());
    let element = op.operand_types().next_back().map(Type::element_or_self);
    require!(op, lanes && element == Some(base.element_or_self()), "requires an index and an element for each lane");
    Ok(())
}

fn verify_access(op: Op<'_>, vector: &str) -> Result<()> {
    let (base, vector) = (op.named("base")?.ty(), op.named(vector)?.ty());
    let element = base.element_or_self();
    require!(op, element == vector || element == vector.element_or_self(), "requires the element type of its buffer");
    require!(op, base.rank() == Some(op.group_range("indices")?.len()), "requires an index for each dimension");
    let alignment = op.attr("alignment").and_then(Attribute::as_i64);
    require!(op, alignment.is_none_or(|bytes| bytes > 0 && bytes.count_ones() == 1), "must be aligned to a power of 2");
    Ok(())
}

fn verify_contiguous(op: Op<'_>, vector: &str) -> Result<()> {
    let (base, ty) = (op.named("base")?.ty(), op.named(vector)?.ty());
    require!(op, base.element_or_self() == ty || base.rank() >= ty.rank(), "requires a buffer of its vector's rank");
    let is_single = matches!(extents(ty)[..], [] | [(1, false)]);
    let is_dense =
        strides_and_offset(base).is_ok_and(|layout| layout.strides.last().is_none_or(|last| *last == Some(1)));
    require!(op, is_single || is_dense, "most minor memref dim must have unit stride");
    verify_access(op, vector)
}

fn verify_masked(op: Op<'_>, vector: &str) -> Result<()> {
    let rows = |name| op.named(name).map(|value| extents(value.ty()).first().map(|(size, _)| *size));
    require!(op, rows("mask")?.is_some() && rows("mask")? == rows(vector)?, "requires a mask of its vector's size");
    let (mask, moved) = (extents(op.named("mask")?.ty()), extents(op.named(vector)?.ty()));
    if matches!(op.name(), "vector.expandload" | "vector.compressstore") {
        require!(op, mask.iter().all(|(_, is_scalable)| !is_scalable), "requires a mask of fixed length");
    } else {
        require!(op, mask.iter().map(|(size, _)| size).eq(moved.iter().map(|(size, _)| size)), "requires one shape");
    }
    verify_access(op, vector)
}
