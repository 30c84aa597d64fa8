//! Ops that make vectors, take them apart, and rearrange them.

use std::ops::Mul;

use super::{Extent, MASK, extents, integers, same_element, vector_of};
use crate::DYNAMIC;
use crate::dialects::positions::distinct_below;
use crate::dialects::prelude::*;

const VECTOR: TypeSet = TypeSet::VECTOR;
const SCALAR_OR_VECTOR: TypeSet = Elements::all().within(Containers::SCALAR.union(Containers::VECTOR));

/// The position, or the entry of a shuffle's mask, that gives poison.
const POISON: i64 = -1;

pub(super) fn ops() -> Vec<OpDef> {
    let ops = makers().into_iter().chain(casts()).chain(parts());
    ops.map(OpDef::pure).collect()
}

fn makers() -> [OpDef; 6] {
    [
        OpDef::new("vector.vscale").result("res", TypeSet::INDEX).format("attr-dict"),
        OpDef::new("vector.step")
            .result("result", Elements::INDEX.within(Containers::VECTOR))
            .format("attr-dict `:` type($result)")
            .verify(|op| {
                require!(op, op.result(0)?.ty().rank() == Some(1), "requires a result of rank 1");
                Ok(())
            }),
        OpDef::new("vector.create_mask")
            .operands("operands", TypeSet::INDEX)
            .result("result", MASK)
            .format("$operands attr-dict `:` type($result)")
            .verify(|op| {
                let rank = extents(op.result(0)?.ty()).len().max(1);
                require!(op, op.operand_count() == rank, "requires {rank} operands, one for each dimension");
                Ok(())
            }),
        OpDef::new("vector.constant_mask")
            .attr("mask_dim_sizes", AttrRule::I64Array)
            .result("result", MASK)
            .format("$mask_dim_sizes attr-dict `:` type($result)")
            .verify(verify_constant_mask),
        OpDef::new("vector.from_elements")
            .operands("elements", ElementOf("dest"))
            .result("dest", VECTOR)
            .format("$elements attr-dict `:` type($dest)")
            .verify(|op| {
                let is_fixed = extents(op.result(0)?.ty()).iter().all(|(_, is_scalable)| !is_scalable);
                require!(op, is_fixed, "requires a vector of fixed length");
                verify_count(op, "dest", op.operand_count())
            }),
        OpDef::new("vector.to_elements")
            .operand("source", VECTOR)
            .results("elements", ElementOf("source"))
            .format("$source attr-dict `:` type($source) custom<elements>")
            .directive("elements", parse_elements, |p| verify_count(p.op(), "source", p.op().result_count()))
            .verify(|op| verify_count(op, "source", op.result_count())),
    ]
}

fn casts() -> [OpDef; 7] {
    let cast = |name| {
        let def = OpDef::new(name).operand("source", VECTOR).result("result", VECTOR);
        def.format("$source attr-dict `:` type($source) `to` type($result)")
    };
    [
        OpDef::new("vector.broadcast")
            .operand("source", SCALAR_OR_VECTOR)
            .result("vector", VECTOR)
            .format("$source attr-dict `:` type($source) `to` type($vector)")
            .verify(same_element)
            .verify(verify_broadcast),
        cast("vector.shape_cast").verify(same_element).verify(verify_shape_cast),
        cast("vector.bitcast").verify(verify_bitcast),
        OpDef::new("vector.transpose")
            .operand("vector", VECTOR)
            .attr("permutation", AttrRule::I64Array)
            .result("result", VECTOR)
            .format("$vector `,` $permutation attr-dict `:` type($vector) `to` type($result)")
            .verify(same_element)
            .verify(verify_transpose),
        OpDef::new("vector.shuffle")
            .operand("v1", VECTOR)
            .operand("v2", VECTOR)
            .attr("mask", AttrRule::I64Array)
            .result("vector", VECTOR)
            .format("$v1 `,` $v2 $mask attr-dict `:` type(operands) custom<result>")
            .directive("result", parse_shuffle_result, |p| verify_shuffle(p.op()))
            .verify(verify_shuffle),
        OpDef::new("vector.interleave")
            .operand("lhs", VECTOR)
            .operand("rhs", SameAs("lhs"))
            .result("result", VECTOR)
            .format("$lhs `,` $rhs attr-dict `:` type($lhs) `->` type($result)")
            .verify(same_element)
            .verify(|op| verify_halves(op, "result", "lhs")),
        OpDef::new("vector.deinterleave")
            .operand("source", VECTOR)
            .result("res1", VECTOR)
            .result("res2", SameAs("res1"))
            .format("$source attr-dict `:` type($source) `->` type($res1)")
            .verify(same_element)
            .verify(|op| verify_halves(op, "source", "res1")),
    ]
}

fn parts() -> [OpDef; 4] {
    let positioned =
        |def: OpDef| def.operands("dynamic_position", TypeSet::INDEX).attr("static_position", AttrRule::I64Array);
    let strided =
        |def: OpDef| def.attr("offsets", AttrRule::Array).attr("strides", AttrRule::Array).verify(same_element);
    [
        positioned(OpDef::new("vector.extract").operand("source", VECTOR))
            .result("result", SCALAR_OR_VECTOR)
            .format(
                "$source indices($dynamic_position, $static_position) attr-dict `:` type($result) `from` type($source)",
            )
            .verify(same_element)
            .verify(|op| verify_position(op, "source", "result")),
        positioned(OpDef::new("vector.insert").operand("valueToStore", SCALAR_OR_VECTOR).operand("dest", VECTOR))
            .result("result", SameAs("dest"))
            .format(
                "$valueToStore `,` $dest ` ` indices($dynamic_position, $static_position) attr-dict \
                 `:` type($valueToStore) `into` type($dest)",
            )
            .verify(same_element)
            .verify(|op| verify_position(op, "dest", "valueToStore")),
        strided(OpDef::new("vector.extract_strided_slice"))
            .operand("source", VECTOR)
            .attr("sizes", AttrRule::Array)
            .result("result", VECTOR)
            .format("$source attr-dict `:` type($source) `to` type($result)")
            .verify(verify_extract_slice),
        strided(OpDef::new("vector.insert_strided_slice"))
            .operand("valueToStore", VECTOR)
            .operand("dest", VECTOR)
            .result("result", SameAs("dest"))
            .format("$valueToStore `,` $dest attr-dict `:` type($valueToStore) `into` type($dest)")
            .verify(verify_insert_slice),
    ]
}

fn source_and_result(op: Op<'_>) -> Result<(Vec<Extent>, Vec<Extent>)> {
    Ok((extents(op.operand(0)?.ty()), extents(op.result(0)?.ty())))
}

fn verify_halves(op: Op<'_>, whole: &str, half: &str) -> Result<()> {
    let (mut doubled, whole_extents) = (extents(op.named(half)?.ty()), extents(op.named(whole)?.ty()));
    let (size, scalable) = doubled.pop().unwrap_or((1, false));
    let fits = size.checked_mul(2).is_some_and(|size| [doubled, vec![(size, scalable)]].concat() == whole_extents);
    require!(op, fits, "requires '{whole}' to be twice as long as '{half}'");
    Ok(())
}

fn element_count(ty: &Type) -> Option<usize> {
    ty.as_vector()?.element_count()
}

fn verify_count(op: Op<'_>, vector: &str, count: usize) -> Result<()> {
    require!(op, element_count(op.named(vector)?.ty()) == Some(count), "requires one value for each element");
    Ok(())
}

fn parse_elements(p: &mut OpParser<'_, '_>) -> Result<()> {
    /// A few characters could otherwise ask for any number of results.
    const MOST: usize = 1 << 12;
    let source = p.types_of("source").and_then(<[Type]>::first).cloned();
    let Some((count @ ..=MOST, ty)) = source.and_then(|ty| Some((element_count(&ty)?, ty))) else {
        return Err(p.error(format!("expected a vector of at most {MOST} elements; generic form has no such limit")));
    };
    p.add_types("elements", vec![ty.element_or_self().clone(); count])
}

fn verify_constant_mask(op: Op<'_>) -> Result<()> {
    let (sizes, mut bounds) = (op.attr_as("mask_dim_sizes", Attribute::as_int_array)?, extents(op.result(0)?.ty()));
    if bounds.is_empty() {
        bounds.push((1, false));
    }
    let fits = |(size, (bound, scalable)): (&i64, &Extent)| {
        [0, *bound].contains(size) || (!scalable && (0..*bound).contains(size))
    };
    require!(op, sizes.len() == bounds.len() && sizes.iter().zip(&bounds).all(fits), "has sizes that do not fit");
    require!(op, !sizes.contains(&0) || sizes.iter().all(|size| *size == 0), "requires all sizes or none to be zero");
    Ok(())
}

fn verify_broadcast(op: Op<'_>) -> Result<()> {
    let (source, result) = source_and_result(op)?;
    let stretches = source.iter().rev().zip(result.iter().rev()).all(|(from, to)| from == to || *from == (1, false));
    require!(op, source.len() <= result.len() && stretches, "cannot broadcast its source to its result");
    Ok(())
}

fn verify_shape_cast(op: Op<'_>) -> Result<()> {
    let measure = |ty: &Type| (element_count(ty), ty.as_vector().map(|vector| vector.scalable.len()));
    require!(op, measure(op.operand(0)?.ty()) == measure(op.result(0)?.ty()), "must keep the number of elements");
    Ok(())
}

fn verify_bitcast(op: Op<'_>) -> Result<()> {
    let measure = |ty: &Type| {
        let mut sizes: Vec<i64> = extents(ty).into_iter().map(|(size, _)| size).collect();
        let (rank, last) = (sizes.len(), sizes.pop().unwrap_or(1));
        (rank, sizes, ty.element_or_self().bit_width().map(|width| num_bigint::BigInt::from(last).mul(width)))
    };
    let (source, result) = (measure(op.operand(0)?.ty()), measure(op.result(0)?.ty()));
    // The width of an index is the data layout's to say.
    let same_bits = source.2.zip(result.2).is_none_or(|(a, b)| a == b);
    require!(op, (source.0, source.1) == (result.0, result.1) && same_bits, "must keep the bits of each row");
    Ok(())
}

fn verify_transpose(op: Op<'_>) -> Result<()> {
    let (source, result) = source_and_result(op)?;
    let order = op.attr_as("permutation", |list| distinct_below(list.as_int_array()?, source.len()))?;
    let permuted = order.iter().filter_map(|position| source.get(*position));
    require!(op, order.len() == source.len() && permuted.eq(&result), "requires a result of the permuted shape");
    Ok(())
}

fn shuffled(first: &Type, mask: &[i64]) -> Result<Type> {
    let rows = (i64::try_from(mask.len()).map_err(|_| crate::Error::new("the mask is too long"))?, false);
    let extents: Vec<Extent> = std::iter::once(rows).chain(extents(first).into_iter().skip(1)).collect();
    vector_of(&extents, first.element_or_self())
}

fn parse_shuffle_result(p: &mut OpParser<'_, '_>) -> Result<()> {
    let parts = p.types_of("v1").and_then(<[Type]>::first).zip(p.attr("mask").and_then(Attribute::as_int_array));
    let result = parts.ok_or_else(|| p.expected("a mask")).and_then(|(first, mask)| shuffled(first, mask))?;
    p.add_types("vector", [result])
}

fn verify_shuffle(op: Op<'_>) -> Result<()> {
    let (mask, result) = (op.attr_as("mask", Attribute::as_int_array)?, op.result(0)?.ty());
    let fits = op.operand_types().all(|ty| shuffled(ty, mask).is_ok_and(|ty| ty == *result));
    require!(op, fits && op.operand(0)?.ty().rank() == op.operand(1)?.ty().rank(), "requires rows of one type");
    let rows = op.operand_types().map(|ty| extents(ty).first().map_or(1, |extent| extent.0)).map(i128::from).sum();
    require!(
        op,
        mask.iter().all(|row| (POISON.into()..rows).contains(&i128::from(*row))),
        "has a mask index out of range"
    );
    Ok(())
}

fn verify_position(op: Op<'_>, whole: &str, part: &str) -> Result<()> {
    let (whole, part) = (extents(op.named(whole)?.ty()), extents(op.named(part)?.ty()));
    let position = op.attr_as("static_position", Attribute::as_int_array)?;
    let dynamic = position.iter().filter(|entry| **entry == DYNAMIC).count();
    require!(op, dynamic == op.group_range("dynamic_position")?.len(), "requires an operand for each dynamic position");
    let inside = |(entry, (size, _)): (&i64, &Extent)| *entry == DYNAMIC || (POISON..*size).contains(entry);
    require!(op, position.iter().zip(&whole).all(inside), "has a position out of range");
    let rest = whole.get(position.len()..);
    let single = rest == Some(&[]) && part.iter().all(|(size, _)| *size == 1);
    require!(op, rest == Some(&part) || single, "has a position that does not select a value of that type");
    Ok(())
}

fn verify_window(op: Op<'_>, offsets: &[i64], sizes: &[i64], whole: &[Extent]) -> Result<()> {
    require!(op, integers(op, "strides")?.iter().all(|stride| *stride == 1), "requires strides of 1");
    let inside = |((offset, size), (bound, _)): ((&i64, &i64), &Extent)| {
        *offset >= 0 && *size >= 1 && offset.checked_add(*size).is_some_and(|end| end <= *bound)
    };
    require!(op, offsets.iter().zip(sizes).zip(whole).all(inside), "has a slice out of bounds");
    Ok(())
}

fn verify_extract_slice(op: Op<'_>) -> Result<()> {
    let (source, result) = source_and_result(op)?;
    let (offsets, sizes) = (integers(op, "offsets")?, integers(op, "sizes")?);
    let alike = [sizes.len(), integers(op, "strides")?.len()] == [offsets.len(); 2] && sizes.len() <= source.len();
    require!(op, alike, "requires as many offsets, sizes and strides, and no more than the rank");
    let expected = source.iter().enumerate().map(|(at, (size, scalable))| (*sizes.get(at).unwrap_or(size), *scalable));
    require!(op, expected.eq(result), "requires a result of the slice's sizes");
    verify_window(op, &offsets, &sizes, &source)
}

fn verify_insert_slice(op: Op<'_>) -> Result<()> {
    let ((part, whole), offsets) = (source_and_result(op)?, integers(op, "offsets")?);
    let alike =
        offsets.len() == whole.len() && integers(op, "strides")?.len() == part.len() && part.len() <= whole.len();
    require!(op, alike, "requires an offset for each dimension of the result, and a stride for each of the slice");
    let leading = std::iter::repeat_n(1, whole.len().saturating_sub(part.len()));
    verify_window(op, &offsets, &leading.chain(part.iter().map(|(size, _)| *size)).collect::<Vec<_>>(), &whole)
}
