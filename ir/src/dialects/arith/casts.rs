use std::cmp::Ordering;

use super::integer::OVERFLOW;
use super::{FASTMATH, FLOAT_LIKE, elementwise};
use crate::FloatKind;
use crate::dialects::integer_semantics::flagged;
use crate::dialects::prelude::*;
use crate::interpret::{Evaluated, Lane, Special, from_bits, to_bits};

const ROUNDING: AttrRule =
    AttrRule::I32Cases(&["to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away"]);

/// Three casts also view a buffer as one of another element.
const WITH_BUFFERS: Containers = Containers::LIKE.union(Containers::RANKED_MEMREF);

pub(super) fn ops() -> Vec<OpDef> {
    let (int, float) = (Elements::SIGNLESS, Elements::FLOAT);
    vec![
        cast("arith.extui", int.like(), int).verify(widens).evaluate(|l| l.int(l.u(0)?)),
        cast("arith.extsi", int.like(), int).verify(widens).evaluate(|l| l.int(l.s(0)?)),
        cast("arith.trunci", int.like(), int)
            .default_case("overflowFlags", OVERFLOW)
            .format("$in (`overflow` $overflowFlags^)? attr-dict `:` type($in) `to` type($out)")
            .verify(narrows)
            .evaluate(|l| flagged(l, l.s(0)?, Some(l.u(0)?))),
        cast("arith.extf", FLOAT_LIKE, float)
            .optional_attr("fastmath", FASTMATH)
            .format("$in (`fastmath` $fastmath^)? attr-dict `:` type($in) `to` type($out)")
            .verify(widens)
            .evaluate(|l| l.float(l.f(0)?)),
        cast("arith.truncf", FLOAT_LIKE, float)
            .optional_attr("roundingmode", ROUNDING)
            .optional_attr("fastmath", FASTMATH)
            .format("$in ($roundingmode^)? (`fastmath` $fastmath^)? attr-dict `:` type($in) `to` type($out)")
            .verify(narrows)
            .evaluate(truncate_float),
        scaling("arith.scaling_extf")
            .format("$in `,` $scale (`fastmath` $fastmath^)? attr-dict `:` type($in) `,` type($scale) `to` type($out)")
            .verify(widens),
        scaling("arith.scaling_truncf")
            .optional_attr("roundingmode", ROUNDING)
            .format(
                "$in `,` $scale ($roundingmode^)? (`fastmath` $fastmath^)? attr-dict
                 `:` type($in) `,` type($scale) `to` type($out)",
            )
            .verify(narrows),
        cast("arith.uitofp", int.like(), float).evaluate(|l| integer_to_float(l, l.u(0)?)),
        cast("arith.sitofp", int.like(), float).evaluate(|l| integer_to_float(l, l.s(0)?)),
        cast("arith.fptoui", FLOAT_LIKE, int).evaluate(|l| to_integer(l, false)),
        cast("arith.fptosi", FLOAT_LIKE, int).evaluate(|l| to_integer(l, true)),
        index_cast("arith.index_cast").evaluate(|l| l.int(l.s(0)?)),
        index_cast("arith.index_castui").evaluate(|l| l.int(l.u(0)?)),
        cast("arith.bitcast", int.union(float).within(WITH_BUFFERS), int.union(float))
            .verify(|op| check_widths(op, Ordering::Equal, "as wide as"))
            .evaluate(bitcast),
    ]
}

fn cast(name: &'static str, from: TypeSet, to: Elements) -> OpDef {
    elementwise(name)
        .operand("in", from.elements.within(from.containers.difference(Containers::UNRANKED_TENSOR)))
        .result("out", ShapedLike("in", to))
        .format("$in attr-dict `:` type($in) `to` type($out)")
}

fn scaling(name: &'static str) -> OpDef {
    cast(name, FLOAT_LIKE, Elements::FLOAT).operand("scale", FLOAT_LIKE).optional_attr("fastmath", FASTMATH)
}

fn index_cast(name: &'static str) -> OpDef {
    cast(name, Elements::SIGNLESS_OR_INDEX.within(WITH_BUFFERS), Elements::SIGNLESS_OR_INDEX).verify(|op| {
        let (from, to) = elements(op)?;
        require!(op, from.is_index() != to.is_index(), "must cast to index or from it");
        Ok(())
    })
}

fn elements(op: Op<'_>) -> Result<(&Type, &Type)> {
    Ok((op.operand(0)?.ty().element_or_self(), op.result(0)?.ty().element_or_self()))
}

fn check_widths(op: Op<'_>, order: Ordering, relation: &str) -> Result<()> {
    let (from, to) = elements(op)?;
    require!(op, to.bit_width().cmp(&from.bit_width()) == order, "result type '{to}' must be {relation} '{from}'");
    Ok(())
}

fn widens(op: Op<'_>) -> Result<()> {
    check_widths(op, Ordering::Greater, "wider than")
}

fn narrows(op: Op<'_>) -> Result<()> {
    check_widths(op, Ordering::Less, "shorter than")
}

fn truncate_float(lane: &Lane<'_>) -> Evaluated {
    let nearest = lane.op.attr("roundingmode").is_none() || lane.op.keyword("roundingmode")? == "to_nearest_even";
    if nearest { lane.float(lane.f(0)?) } else { Err(Special::Unknown) }
}

pub(in crate::dialects) fn integer_to_float(lane: &Lane<'_>, value: i128) -> Evaluated {
    // Going through f64 would round twice.
    match lane.result_type.as_float() {
        Some(FloatKind::F32) => lane.float(f64::from(value as f32)),
        Some(FloatKind::BF16) if value as f64 as i128 != value => lane.near(value as f64),
        _ => lane.float(value as f64),
    }
}

fn to_integer(lane: &Lane<'_>, signed: bool) -> Evaluated {
    let value = lane.f(0)?;
    if value.is_nan() || !lane.fits(value as i128, signed)? { Err(Special::Poison) } else { lane.int(value as i128) }
}

fn bitcast(lane: &Lane<'_>) -> Evaluated {
    let (value, ty) = lane.raw(0)?;
    Ok(from_bits(to_bits(value, ty)?.ok_or_else(|| lane.special())?, lane.result_type)?)
}
