//! Loads, stores, prefetches and transfers with affine subscripts.

use super::inputs::{map_of, parse_subscripts, print_subscripts, verify_input_count, verify_roles};
use crate::dialects::prelude::*;
use crate::dialects::shaped::{
    Transfer, check_no_other_attrs, finish_transfer, shape_of, verify_same_element, with_prefetch_hints,
};
use crate::shapes::AffineScopes;

/// MLIR lets a prefetch or a transfer use a dimension in the place of a symbol.
const ALL_DIMS: usize = usize::MAX;

pub(super) fn ops() -> Vec<OpDef> {
    vec![
        accessing(OpDef::new("affine.load"))
            .result("result", ElementOf("memref"))
            .effect(EffectKind::Read, "memref")
            .format("$memref custom<subscripts>($map) attr-dict `:` type($memref)"),
        accessing(OpDef::new("affine.store").operand("value", ElementOf("memref")))
            .effect(EffectKind::Write, "memref")
            .format("$value `,` $memref custom<subscripts>($map) attr-dict `:` type($memref)"),
        accessing(OpDef::new("affine.vector_load"))
            .result("result", TypeSet::VECTOR)
            .effect(EffectKind::Read, "memref")
            .format("$memref custom<subscripts>($map) attr-dict `:` type($memref) `,` type($result)")
            .verify(|op| verify_vector(op, "result")),
        accessing(OpDef::new("affine.vector_store").operand("value", TypeSet::VECTOR))
            .effect(EffectKind::Write, "memref")
            .format("$value `,` $memref custom<subscripts>($map) attr-dict `:` type($memref) `,` type($value)")
            .verify(|op| verify_vector(op, "value")),
        with_prefetch_hints(accessing(OpDef::new("affine.prefetch")))
            .format(
                "$memref custom<subscripts>($map) `,` custom<hints>($isWrite, $localityHint, $isDataCache) attr-dict
             `:` type($memref)",
            )
            .verify_affine(|op, scopes| verify_roles(op, &op.group("indices")?, ALL_DIMS, scopes)),
        transfer("affine.dma_start")
            .syntax(|p| parse_transfer(p, START_MAPS), |p| print_transfer(p, START_MAPS))
            .verify(|op| read_transfer(op, START_MAPS).map(drop))
            .verify_affine(|op, scopes| verify_transfer_roles(op, START_MAPS, scopes)),
        transfer("affine.dma_wait")
            .syntax(|p| parse_transfer(p, WAIT_MAPS), |p| print_transfer(p, WAIT_MAPS))
            .verify(|op| read_transfer(op, WAIT_MAPS).map(drop))
            .verify_affine(|op, scopes| verify_transfer_roles(op, WAIT_MAPS, scopes)),
    ]
}

fn accessing(def: OpDef) -> OpDef {
    def.operand("memref", TypeSet::RANKED_MEMREF)
        .operands("indices", TypeSet::INDEX)
        .attr("map", AttrRule::AffineMap)
        .directive(
            "subscripts",
            |p| parse_subscripts(p, "map").and_then(|operands| p.add_operands("indices", operands)),
            |p| print_subscripts(p, "map", &p.op().group("indices")?),
        )
        .verify(|op| {
            let map = map_of(op, "map")?;
            let fits = map.results.len() == shape_of(op, "memref")?.len();
            require!(op, fits, "affine map num results must equal memref rank");
            verify_input_count(op, map.inputs(), op.group_range("indices")?.len())
        })
        .verify_affine(|op, scopes| verify_roles(op, &op.group("indices")?, map_of(op, "map")?.dims, scopes))
}

fn verify_vector(op: Op<'_>, name: &str) -> Result<()> {
    require!(op, !shape_of(op, name)?.is_empty(), "'{name}' must not have rank 0");
    verify_same_element(op, "memref", name)
}

const START_MAPS: &[&str] = &["src_map", "dst_map", "tag_map"];
const WAIT_MAPS: &[&str] = &["tag_map"];

/// The maps are not declared, because MLIR refuses properties on these two ops.
fn transfer(name: &'static str) -> OpDef {
    OpDef::new(name).operands("operands", TypeSet::ANY)
}

/// The buffers with their subscripts, and the counts that follow them.
fn read_transfer<'m>(op: Op<'m>, maps: &[&str]) -> Result<(Transfer<'m>, Vec<Value<'m>>)> {
    let mut transfer = Transfer::of(op);
    for name in maps {
        transfer.buffer(Some(map_of(op, name)?.inputs()))?;
    }
    let counts = [transfer.indices(1)?, transfer.stride()?].concat();
    require!(op, counts.len() == 1 || maps == START_MAPS, "incorrect number of operands");
    Ok((transfer, counts))
}

fn verify_transfer_roles(op: Op<'_>, maps: &[&str], scopes: &mut AffineScopes) -> Result<()> {
    let buffers = read_transfer(op, maps)?.0.buffers;
    buffers.iter().try_for_each(|(_, indices)| verify_roles(op, indices, ALL_DIMS, scopes))
}

fn parse_transfer(p: &mut OpParser<'_, '_>, maps: &[&str]) -> Result<()> {
    let mut runs = Vec::new();
    for name in maps {
        runs.push([vec![p.operand()?], parse_subscripts(p, name)?].concat());
        p.expect(",")?;
    }
    if let Some(last) = runs.last_mut() {
        last.extend(p.operands()?);
    }
    finish_transfer(p, runs)
}

fn print_transfer(p: &mut OpPrinter<'_, '_>, maps: &[&str]) -> Result<()> {
    let (transfer, counts) = read_transfer(p.op(), maps)?;
    check_no_other_attrs(p.op(), maps.len())?;
    for ((buffer, indices), name) in transfer.buffers.iter().zip(maps) {
        print_subscripts(p.value(*buffer), name, indices)?;
        p.token(",");
    }
    p.values(counts).token(":").types(transfer.buffers.iter().map(|(buffer, _)| buffer.ty()));
    Ok(())
}
