//! `vector.transfer_read` and `vector.transfer_write`, which move a permuted and padded slice.

use super::{Extent, MASK, extents, vector_of};
use crate::dialects::prelude::*;
use crate::{AffineExpr, AffineMap, Error};

const BASE: TypeSet = Elements::all().within(Containers::RANKED_TENSOR.union(Containers::RANKED_MEMREF));

pub(super) fn ops() -> Vec<OpDef> {
    vec![
        transfer(OpDef::new("vector.transfer_read"), EffectKind::Read)
            .operand("padding", ElementOf("base"))
            .optional_operand("mask", MASK)
            .result("vector", TypeSet::VECTOR)
            .format(
                "$base `[` $indices `]` `,` $padding (`,` $mask^)? custom<attributes> \
                 `:` type($base) `,` type($vector) custom<implied>",
            )
            .directive("implied", |p| parse_implied(p, "vector"), |_| Ok(())),
        transfer(OpDef::new("vector.transfer_write").operand("valueToStore", TypeSet::VECTOR), EffectKind::Write)
            .optional_operand("mask", MASK)
            .optional_result("result", SameAs("base"))
            .destination("base")
            .format(
                "$valueToStore `,` $base `[` $indices `]` (`,` $mask^)? custom<attributes> \
                 `:` type($valueToStore) `,` type($base) custom<implied>",
            )
            .directive("implied", parse_write_implied, |_| Ok(())),
    ]
}

fn transfer(def: OpDef, effect: EffectKind) -> OpDef {
    def.operand("base", BASE)
        .operands("indices", TypeSet::INDEX)
        .attr("permutation_map", AttrRule::AffineMap)
        // MLIR has required it since version 19.
        .optional_attr("in_bounds", AttrRule::Array)
        .traits(Traits::SEGMENTED)
        .effect(effect, "base")
        .speculatable_if(|op| op.operand_types().all(|ty| ty.as_memref().is_none()))
        .directive("attributes", |p| p.attr_dict(), print_attributes)
        .verify(verify)
}

/// How many dimensions of the vector the map covers. The others lie inside one element of the base.
fn transfer_rank(base: &Type, vector: &Type) -> Option<usize> {
    vector.rank()?.checked_sub(extents(base.element_or_self()).len())
}

/// The map that custom syntax leaves out: the last dimensions of the base, in order.
fn minor_identity(base: &Type, vector: &Type) -> Option<AffineMap> {
    let dims = base.rank()?;
    let first = dims.checked_sub(transfer_rank(base, vector)?)?;
    Some(AffineMap { dims, symbols: 0, results: (first..dims).map(AffineExpr::dim).collect() })
}

/// A mask has the dimensions that are not broadcast, in the order of the base.
fn mask_type(map: &AffineMap, vector: &Type) -> Result<Type> {
    let mut kept: Vec<_> =
        map.results.iter().zip(extents(vector)).filter_map(|(e, x)| Some((e.as_dim()?, x))).collect();
    kept.sort_unstable();
    let extents: Vec<Extent> = kept.into_iter().map(|(_, extent)| extent).collect();
    vector_of(if extents.is_empty() { &[(1, false)] } else { &extents }, &Type::i1())
}

fn all_out_of_bounds(map: &AffineMap) -> Result<Attribute> {
    Attribute::array(vec![Attribute::bool(false); map.results.len()])
}

fn first_type(p: &OpParser<'_, '_>, group: &str) -> Result<Type> {
    p.types_of(group).and_then(<[Type]>::first).cloned().ok_or_else(|| p.expected("a type"))
}

fn parse_implied(p: &mut OpParser<'_, '_>, vector: &str) -> Result<()> {
    let (base, vector) = (first_type(p, "base")?, first_type(p, vector)?);
    let map = match p.take_attr("permutation_map") {
        Some(stated) => stated.as_affine_map().cloned(),
        None => minor_identity(&base, &vector),
    };
    let map = map.ok_or_else(|| Error::new("expected a 'permutation_map' from the base to the vector"))?;
    if p.attr("in_bounds").is_none() {
        p.set_attr("in_bounds", all_out_of_bounds(&map)?);
    }
    if p.operand_count_of("mask") > 0 {
        p.add_types("mask", [mask_type(&map, &vector)?])?;
    }
    p.set_attr("permutation_map", Attribute::affine_map(map)?);
    Ok(())
}

fn parse_write_implied(p: &mut OpParser<'_, '_>) -> Result<()> {
    let base = first_type(p, "base")?;
    p.add_types("result", Some(base).filter(|ty| ty.as_tensor().is_some()))?;
    parse_implied(p, "valueToStore")
}

fn base_and_vector(op: Op<'_>) -> Result<(&Type, &Type)> {
    let vector = if op.name() == "vector.transfer_read" { op.result(0)? } else { op.operand(0)? };
    Ok((op.named("base")?.ty(), vector.ty()))
}

fn print_attributes(p: &mut OpPrinter<'_, '_>) -> Result<()> {
    let op = p.op();
    // The syntax leaves out types that only a valid op implies.
    verify(op)?;
    let ((base, vector), map) = (base_and_vector(op)?, op.attr_as("permutation_map", Attribute::as_affine_map)?);
    let implied = [
        ("permutation_map", minor_identity(base, vector).as_ref() == Some(map)),
        ("in_bounds", *op.attr_as("in_bounds", Some)? == all_out_of_bounds(map)?),
    ];
    p.attr_dict(&implied.into_iter().filter(|entry| entry.1).map(|entry| entry.0).collect::<Vec<_>>());
    Ok(())
}

fn verify(op: Op<'_>) -> Result<()> {
    let ((base, vector), map) = (base_and_vector(op)?, op.attr_as("permutation_map", Attribute::as_affine_map)?);
    require!(op, base.rank() == Some(op.group_range("indices")?.len()), "requires an index for each dimension");
    let fits = base.rank() == Some(map.dims) && transfer_rank(base, vector) == Some(map.results.len());
    require!(op, fits && map.symbols == 0, "requires a permutation_map from the base to the vector");
    let is_read = op.name() == "vector.transfer_read";
    let indexed = map.results.iter().filter(|expr| !is_read || expr.as_constant() != Some(0)).cloned().collect();
    let projects = AffineMap { results: indexed, ..*map }.as_projected_permutation().is_some();
    require!(op, projects, "requires a projected permutation_map, which only a read may broadcast");
    if let Some(flags) = op.attr("in_bounds").and_then(Attribute::as_array) {
        let fits = flags.len() == map.results.len() && flags.iter().all(|flag| flag.as_bool().is_some());
        require!(op, fits, "requires a boolean in 'in_bounds' for each result of its map");
    }
    for mask in op.group("mask")? {
        require!(op, *mask.ty() == mask_type(map, vector)?, "has a mask that does not fit its vector");
    }
    require!(op, is_read || op.result_count() == base.as_tensor().iter().count(), "has a result only on tensors");
    Ok(())
}
