//! Reading and writing buffers.

use super::{RANKED, aligned};
use crate::dialects::prelude::*;
use crate::dialects::shaped::{
    COMBINING_KIND, Transfer, check_no_other_attrs, finish_transfer, type_of, verify_compatible_shapes, verify_indices,
    verify_same_element, with_prefetch_hints,
};

const ATOMIC: TypeSet = Elements::SIGNLESS.union(Elements::FLOAT).within(Containers::RANKED_MEMREF);

pub(super) fn ops() -> Vec<OpDef> {
    vec![
        plain_access(OpDef::new("memref.load"))
            .result("result", ElementOf("memref"))
            .effect(EffectKind::Read, "memref")
            .format("$memref `[` $indices `]` attr-dict `:` type($memref)"),
        plain_access(OpDef::new("memref.store").operand("value", ElementOf("memref")))
            .effect(EffectKind::Write, "memref")
            .format("$value `,` $memref `[` $indices `]` attr-dict `:` type($memref)"),
        OpDef::new("memref.copy")
            .operand("source", TypeSet::MEMREF)
            .operand("target", TypeSet::MEMREF)
            .effect(EffectKind::Read, "source")
            .effect(EffectKind::Write, "target")
            .format("$source `,` $target attr-dict `:` type($source) `to` type($target)")
            .verify(|op| verify_same_element(op, "source", "target"))
            .verify(|op| verify_compatible_shapes(op, "source", "target")),
        with_prefetch_hints(indexed(OpDef::new("memref.prefetch"), RANKED))
            .effect(EffectKind::Write, "memref")
            .format(
                "$memref `[` $indices `]` `,` custom<hints>($isWrite, $localityHint, $isDataCache) custom<end>
             `:` type($memref)",
            )
            .directive("end", |_| Ok(()), |p| check_no_other_attrs(p.op(), 3)),
        atomic(OpDef::new("memref.atomic_rmw").operand("value", ElementOf("memref")))
            .attr("kind", COMBINING_KIND)
            .format(
                "$kind $value `,` $memref `[` $indices `]` attr-dict
                 `:` `(` type($value) `,` type($memref) `)` `->` type($result)",
            )
            .verify(verify_kind),
        atomic(OpDef::new("memref.generic_atomic_rmw"))
            .region("atomic_body", Blocks::One)
            .terminated_by("memref.atomic_yield")
            .format("$memref `[` $indices `]` `:` type($memref) $atomic_body attr-dict")
            .verify(verify_atomic_body),
        OpDef::new("memref.atomic_yield")
            .operand("result", TypeSet::ANY)
            .traits(Traits::TERMINATOR | Traits::RETURN_LIKE)
            .parents(&["memref.generic_atomic_rmw"])
            .pure()
            .format("$result attr-dict `:` type($result)"),
        OpDef::new("memref.dma_start")
            .operands("operands", TypeSet::ANY)
            .syntax(parse_dma_start, print_dma_start)
            .verify(|op| read_dma_start(op).map(drop)),
        OpDef::new("memref.dma_wait")
            .operand("tagMemRef", RANKED)
            .operands("tagIndices", TypeSet::INDEX)
            .operand("numElements", TypeSet::INDEX)
            .format("$tagMemRef `[` $tagIndices `]` `,` $numElements attr-dict `:` type($tagMemRef)")
            .verify(|op| verify_indices(op, "tagMemRef", "tagIndices")),
    ]
}

fn indexed(def: OpDef, buffers: TypeSet) -> OpDef {
    def.operand("memref", buffers)
        .operands("indices", TypeSet::INDEX)
        .verify(|op| verify_indices(op, "memref", "indices"))
}

fn plain_access(def: OpDef) -> OpDef {
    aligned(indexed(def, RANKED)).default_attr("nontemporal", AttrRule::Bool, Attribute::bool(false))
}

fn atomic(def: OpDef) -> OpDef {
    indexed(def, ATOMIC)
        .result("result", ElementOf("memref"))
        .effect(EffectKind::Read, "memref")
        .effect(EffectKind::Write, "memref")
}

fn verify_kind(op: Op<'_>) -> Result<()> {
    let (kind, ty) = (op.keyword("kind")?, type_of(op, "value")?);
    let fits = matches!(kind, "assign" | "maxnumf" | "minnumf") || kind.ends_with('f') == ty.is_float();
    require!(op, fits, "with kind '{kind}' cannot take '{ty}'");
    Ok(())
}

fn verify_atomic_body(op: Op<'_>) -> Result<()> {
    let body = op.body(0)?;
    require!(op, body.argument_types().eq(op.result_types()), "expected one block argument of the result type");
    let yields = body.last().is_some_and(|last| last.operand_types().eq(op.result_types()));
    require!(op, yields, "must yield a value of the result type");
    for inner in op.walk().skip(1).filter(|inner| inner.def().is_some() && inner.region_count() == 0) {
        require!(inner, inner.is_effect_free(), "has side effects in the body of 'memref.generic_atomic_rmw'");
    }
    Ok(())
}

/// The source, destination and tag; the number of elements; and the stride.
fn read_dma_start(op: Op<'_>) -> Result<(Transfer<'_>, [Vec<Value<'_>>; 2])> {
    let mut transfer = Transfer::of(op);
    transfer.buffer(None)?;
    transfer.buffer(None)?;
    let count = transfer.indices(1)?;
    transfer.buffer(None)?;
    let stride = transfer.stride()?;
    Ok((transfer, [count, stride]))
}

fn parse_dma_start(p: &mut OpParser<'_, '_>) -> Result<()> {
    let mut runs: Vec<Vec<Operand<'_>>> = Vec::new();
    p.commas(|p| {
        let operand = p.operand()?;
        match runs.last_mut().filter(|_| !p.at("[")) {
            Some(run) => run.push(operand),
            None => runs.push([vec![operand], p.list(["[", "]"], |p| p.operand())?].concat()),
        }
        Ok(())
    })?;
    finish_transfer(p, runs)
}

fn print_dma_start(p: &mut OpPrinter<'_, '_>) -> Result<()> {
    let (transfer, [count, stride]) = read_dma_start(p.op())?;
    check_no_other_attrs(p.op(), 0)?;
    p.commas(transfer.buffers.iter().zip([Vec::new(), count, stride]), |p, ((buffer, indices), after)| {
        p.value(*buffer).token("[").values(indices.iter().copied()).token("]");
        after.into_iter().fold(p, |p, value| p.token(",").value(value))
    });
    p.token(":").types(transfer.buffers.iter().map(|(buffer, _)| buffer.ty()));
    Ok(())
}
