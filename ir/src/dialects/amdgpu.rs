//! `amdgpu.mfma`, a fused multiply and add of matrices that are spread over a wavefront.

use super::prelude::*;

const I32: AttrRule = AttrRule::Int(Elements::I32);

#[rustfmt::skip]
const PERMUTATION: AttrRule = AttrRule::Keyword {
    name: "#amdgpu",
    prefix: "mfma_perm_b",
    cases: &[
        "none", "bcast_first_32", "bcast_second_32", "rotate_16_right", "bcast_first_16", "bcast_second_16",
        "bcast_third_16", "bcast_fourth_16",
    ],
};

const SIZES: [(&str, &[i64]); 4] =
    [("m", &[4, 16, 32]), ("n", &[4, 16, 32]), ("k", &[1, 2, 4, 8, 16, 32, 64, 128]), ("blocks", &[1, 2, 4, 16])];

const WAVEFRONT: i64 = 64;

pub(super) fn ops() -> Vec<OpDef> {
    let lanes = Elements::SIGNLESS.union(Elements::FLOAT).within(Containers::SCALAR | Containers::VECTOR);
    let mfma = OpDef::new("amdgpu.mfma")
        .operand("sourceA", lanes)
        .operand("sourceB", lanes)
        .operand("destC", lanes)
        .result("destD", SameAs("destC"))
        .attr("m", I32)
        .attr("n", I32)
        .attr("k", I32)
        .default_attr("blocks", I32, Attribute::i32(1))
        .default_attr("cbsz", I32, Attribute::i32(0))
        .default_attr("abid", I32, Attribute::i32(0))
        .default_case("blgp", PERMUTATION)
        .pure()
        .format(
            "custom<sizes>($m, $n, $k) $sourceA `*` $sourceB `+` $destC attr-dict `blgp` `=` $blgp \
             `:` type($sourceA) `,` type($sourceB) `,` type($destC)",
        )
        .directive("sizes", parse_sizes, print_sizes)
        .verify(verify);
    let flags = ["reducePrecision", "negateA", "negateB", "negateC"];
    vec![flags.into_iter().fold(mfma, |def, flag| def.optional_attr(flag, AttrRule::Unit))]
}

/// `16x16x4`. Before MLIR 22 the sizes stood in the dictionary instead.
fn parse_sizes(p: &mut OpParser<'_, '_>) -> Result<()> {
    if p.at_operand() {
        return Ok(());
    }
    let error = p.expected("three sizes, as in 16x16x4");
    let text = format!("{}{}", p.integer()?, p.word()?);
    let sizes = text.split('x').map(|size| size.parse().ok()).collect::<Option<Vec<i32>>>();
    for (name, size) in ["m", "n", "k"].into_iter().zip(sizes.filter(|sizes| sizes.len() == 3).ok_or(error)?) {
        p.set_attr(name, Attribute::i32(size));
    }
    Ok(())
}

fn size(op: Op<'_>, name: &str) -> Result<i64> {
    let size = op.attr_or_default(name).and_then(Attribute::as_i64).filter(|size| *size > 0);
    size.ok_or_else(|| op.error(format!("requires a positive attribute '{name}'")))
}

fn print_sizes(p: &mut OpPrinter<'_, '_>) -> Result<()> {
    let op = p.op();
    p.token(&format!("{}x{}x{}", size(op, "m")?, size(op, "n")?, size(op, "k")?));
    Ok(())
}

/// The numbers that one lane holds. An `i32` or `i64` source is packed bytes.
fn lane_count(ty: &Type, packed: bool) -> Option<i64> {
    let count = ty.shape().map_or(Some(1), |shape| shape.first().copied()?)?;
    match ty.element_or_self().signless_width() {
        Some(width @ (32 | 64)) if packed => count.checked_mul(i64::from(width / 8)),
        _ => Some(count),
    }
}

fn verify(op: Op<'_>) -> Result<()> {
    for (name, allowed) in SIZES {
        require!(op, allowed.contains(&size(op, name)?), "requires '{name}' to be one of {allowed:?}");
    }
    let (a, b, c) = (op.operand(0)?.ty(), op.operand(1)?.ty(), op.operand(2)?.ty());
    let sums = c.rank() == Some(1) && [Type::f32(), Type::i32(), Type::f64()].contains(c.element_or_self());
    require!(op, sums || *c == Type::f64(), "cannot accumulate in '{c}'");
    let is_small = |ty: &Type| ty.element_or_self().as_float().is_some_and(|kind| kind.width() <= 8);
    require!(op, a == b || (is_small(a) && is_small(b) && a.shape() == b.shape()), "expected sources of one type");
    let rows = size(op, "m")?.saturating_mul(size(op, "blocks")?);
    for (ty, columns, packed) in [(a, "k", true), (c, "n", false)] {
        let count = rows.saturating_mul(size(op, columns)?) / WAVEFRONT;
        require!(op, lane_count(ty, packed) == Some(count), "expected {count} values in each lane, but got '{ty}'");
    }
    let negates = ["negateA", "negateB", "negateC"].into_iter().any(|flag| op.attr(flag).is_some());
    require!(op, !negates || *c.element_or_self() == Type::f64(), "can negate only in double precision");
    Ok(())
}
