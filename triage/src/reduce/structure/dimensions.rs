//! Lowers ranks and sizes, together with the indices, bounds and maps that go with them.

use indexmap::IndexSet;
use shakedown_fuzz::generic::{self, without};
use shakedown_ir::{AffineExpr, AffineMap, AttrKind, Attribute, DYNAMIC, Op, Shaped, Type, Value};

use super::Program;
use super::draft::Draft;
use super::types::{retype, types};
use crate::reduce::edits::Edits;

/// Lists that are longer than this hardly have one element a dimension.
const HIGHEST_RANK: usize = 8;

pub(super) fn edits<'a>(program: &'a Program, edits: &mut Edits<'a, Program>) {
    let types = types(program);
    let ranks: IndexSet<usize> = types.iter().filter_map(Type::rank).filter(|rank| *rank <= HIGHEST_RANK).collect();
    for (rank, dimension) in ranks.into_iter().flat_map(|rank| (0..rank).map(move |dimension| (rank, dimension))) {
        for lists in [Lists::All, Lists::Indices, Lists::None] {
            edits.draft(program, (0, HIGHEST_RANK - rank), move |draft| {
                retype(draft, &mut |ty| lower_rank(ty.as_shaped()?, rank, dimension))?;
                let has_rank =
                    |op: &Op<'_>| op.operand_types().chain(op.result_types()).any(|ty| ty.rank() == Some(rank));
                program.ops().filter(has_rank).try_for_each(|op| shorten_lists(draft, op, rank, dimension, lists))
            });
        }
    }
    for (position, op) in program.ops().enumerate() {
        let lengths = generic::segments(op).into_iter().flatten().map(|group| group.len());
        let lengths = lengths.chain(generic::entries(op).map(|entry| entry.argument_ids().len()));
        let lengths: IndexSet<usize> = lengths.filter(|length| (1..=HIGHEST_RANK).contains(length)).collect();
        for (rank, dimension) in lengths.into_iter().flat_map(|rank| [(rank, 0), (rank, rank - 1)]) {
            edits.draft(program, (1, position), move |draft| shorten_lists(draft, op, rank, dimension, Lists::All));
        }
        edits.draft(program, (1, position), move |draft| one_element(draft, op));
        for dimension in 0..reassociation(op).map_or(0, |groups| groups.concat().len()) {
            edits.draft(program, (1, position), move |draft| lower_reshape(draft, op, dimension));
        }
    }
    let sizes: IndexSet<_> = types.iter().filter_map(Type::shape).flatten().copied().collect();
    for in_attributes in [true, false] {
        let change = move |size: Option<i64>| if in_attributes { size.map(|size| size.min(1)) } else { Some(1) };
        edits.draft(program, (2, 0), move |draft| resize(draft, change, in_attributes));
    }
    for (position, size) in sizes.into_iter().enumerate() {
        for (smaller, in_attributes) in [(1, true), (1, false), (2, true), (2, false)] {
            let change = move |other| if other == size { Some(smaller) } else { other };
            edits.draft(program, (3, position), move |draft| resize(draft, change, in_attributes));
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Lists {
    /// Every group of operands, list attribute, map and block that has one element a dimension.
    All,
    Indices,
    None,
}

fn lower_rank(shaped: &Shaped, rank: usize, dimension: usize) -> Option<Type> {
    let is_dropped = |index| index == dimension;
    let shape = without(shaped.shape.as_ref().filter(|shape| shape.len() == rank)?, is_dropped);
    let scalable = shaped.scalable.iter().filter(|&&at| at != dimension).map(|&at| at - usize::from(at > dimension));
    let layout = shaped.layout.as_ref().and_then(|layout| shorter(layout, rank, dimension));
    Shaped { shape: Some(shape), scalable: scalable.collect(), layout, ..shaped.clone() }.into_type().ok()
}

/// The attribute without its element for `dimension`, if it has one for each.
fn shorter(attribute: &Attribute, rank: usize, dimension: usize) -> Option<Attribute> {
    let is_dropped = |index| index == dimension;
    let kind = match attribute.kind() {
        AttrKind::Array(items) if items.iter().any(|item| item.as_affine_map().is_some()) => {
            AttrKind::Array(items.iter().map(|map| shorter(map, rank, dimension).unwrap_or(map.clone())).collect())
        }
        AttrKind::Array(items) if items.len() == rank => AttrKind::Array(without(items, is_dropped)),
        AttrKind::IntArray(ty, items) if items.len() == rank => {
            AttrKind::IntArray(ty.clone(), without(items, is_dropped))
        }
        AttrKind::Strided(strided) if strided.strides.len() == rank => AttrKind::Strided(shakedown_ir::Strided {
            strides: without(&strided.strides, is_dropped),
            ..strided.clone()
        }),
        AttrKind::AffineMap(map) => {
            let results = without(&map.results, |index| map.results.len() == rank && index == dimension);
            let map = AffineMap { results, ..map.clone() };
            AttrKind::AffineMap(if map.dims == rank { without_input(&map, dimension)? } else { map })
        }
        _ => return None,
    };
    Attribute::new(kind).ok()
}

/// The map with one dimension or symbol fixed at zero.
pub(super) fn without_input(map: &AffineMap, input: usize) -> Option<AffineMap> {
    let renumber = |count: usize, dropped: Option<usize>, make: fn(usize) -> AffineExpr| -> Vec<AffineExpr> {
        let new = |old| match dropped {
            Some(dropped) if old == dropped => AffineExpr::constant(0),
            _ => make(old - usize::from(dropped.is_some_and(|dropped| old > dropped))),
        };
        (0..count).map(new).collect()
    };
    let symbol = input.checked_sub(map.dims);
    let dims = renumber(map.dims, Some(input).filter(|_| symbol.is_none()), AffineExpr::dim);
    let symbols = renumber(map.symbols, symbol, AffineExpr::symbol);
    Some(AffineMap {
        dims: map.dims - usize::from(symbol.is_none()),
        symbols: map.symbols.checked_sub(usize::from(symbol.is_some()))?,
        results: map.results.iter().map(|result| result.substitute(&dims, &symbols).ok()).collect::<Option<_>>()?,
    })
}

fn shorten_lists<'a>(draft: &mut Draft<'a>, op: Op<'a>, rank: usize, dimension: usize, lists: Lists) -> Option<()> {
    if lists == Lists::None {
        return Some(());
    }
    let is_index = |index: usize| op.operand(index).is_ok_and(|operand| operand.ty().is_index());
    let dropped: Vec<usize> = match generic::segments(op) {
        Some(groups) => {
            let fitting = groups.iter().filter(|group| group.len() == rank && (rank > 1 || is_index(group.start)));
            fitting.map(|group| group.start + dimension).collect()
        }
        None => {
            let first = op.operand_count().checked_sub(rank).filter(|&first| (first..first + rank).all(is_index));
            Vec::from_iter(first.map(|first| first + dimension))
        }
    };
    generic::drop_operands(&mut draft.module, op.id(), |index| dropped.contains(&index))?;
    if lists == Lists::All {
        // A buffer and an offset, and then a size and a stride for each dimension.
        if op.name().ends_with("strided_metadata") && op.result_count() == 2 + 2 * rank {
            draft.erase_values(&[op.result(2 + dimension).ok()?, op.result(2 + rank + dimension).ok()?], op)?;
        }
        for (name, value) in generic::attributes(op).filter(|(name, _)| !generic::is_segment_sizes(name)) {
            if let Some(shorter) = shorter(value, rank, dimension) {
                draft.module.set_attr(op.id(), name, shorter).ok()?;
            }
        }
        for entry in
            generic::entries(op).filter(|entry| entry.argument_ids().len() >= rank && !generic::is_function(op))
        {
            let argument = entry.argument(dimension).ok().filter(|argument| {
                argument.ty().is_index() || rank > 1 && entry.argument_ids().len() == rank && !dropped.is_empty()
            });
            draft.erase_values(argument.as_slice(), op)?;
        }
    }
    Some(())
}

/// For each dimension of the collapsed side of a reshape, those of the expanded side.
fn reassociation(op: Op<'_>) -> Option<Vec<Vec<i64>>> {
    let group = |group: &Attribute| group.as_array()?.iter().map(Attribute::as_i64).collect();
    op.attr("reassociation")?.as_array()?.iter().map(group).collect()
}

/// Drops a dimension of the expanded side, and with the last of a group that of the collapsed side.
fn lower_reshape<'a>(draft: &mut Draft<'a>, op: Op<'a>, dimension: usize) -> Option<()> {
    let (mut groups, dropped) = (reassociation(op)?, i64::try_from(dimension).ok()?);
    let mut sides = [op.operand_types().next()?, op.result_types().next()?];
    sides.sort_by_key(|ty| std::cmp::Reverse(ty.rank()));
    let emptied = groups.iter().position(|group| *group == [dropped]);
    let lowered: Vec<(&Type, usize)> = sides.into_iter().zip([dimension].into_iter().chain(emptied)).collect();
    retype(draft, &mut |ty| {
        let (_, dimension) = lowered.iter().find(|(side, _)| *side == ty)?;
        lower_rank(ty.as_shaped()?, ty.rank()?, *dimension)
    })?;
    for other in draft.program.ops().filter(|other| *other != op) {
        let has = |side: &Type| other.operand_types().chain(other.result_types()).any(|ty| ty == side);
        if let Some((side, dimension)) = lowered.iter().find(|(side, _)| has(side)) {
            shorten_lists(draft, other, side.rank()?, *dimension, Lists::All)?;
        }
    }
    groups.retain(|group| *group != [dropped]);
    let renumbered = groups.into_iter().map(|group| {
        let kept = group.into_iter().filter(|&at| at != dropped);
        Attribute::array(kept.map(|at| Attribute::i64(at - i64::from(at > dropped))).collect()).ok()
    });
    draft.module.set_attr(op.id(), "reassociation", Attribute::array(renumbered.collect::<Option<_>>()?).ok()?).ok()?;
    let sizes = op.attr("static_output_shape").and_then(Attribute::as_int_array).unwrap_or_default();
    generic::drop_elements(&mut draft.module, op, "static_output_shape", |index| index == dimension)?;
    if sizes.get(dimension) == Some(&DYNAMIC) {
        let operand = 1 + sizes[..dimension].iter().filter(|&&size| size == DYNAMIC).count();
        generic::drop_operands(&mut draft.module, op.id(), |index| index == operand)?;
        draft.sweep(op.operand(operand))?;
    }
    Some(())
}

/// Cuts an op that takes one operand for each element of its result down to one.
fn one_element<'a>(draft: &mut Draft<'a>, op: Op<'a>) -> Option<()> {
    let ty = op.result_types().next()?;
    let shaped = ty.as_shaped().filter(|shaped| shaped.element_count() == Some(op.operand_count()))?;
    let single = Shaped { shape: Some(vec![Some(1)]), ..shaped.clone() }.into_type().ok()?;
    retype(draft, &mut |other| (other == ty).then(|| single.clone()))?;
    generic::drop_operands(&mut draft.module, op.id(), |index| index > 0)?;
    draft.sweep(op.operands().collect::<Vec<Value<'a>>>())
}

fn resize(draft: &mut Draft<'_>, change: impl Fn(Option<i64>) -> Option<i64>, in_attributes: bool) -> Option<()> {
    retype(draft, &mut |ty| {
        let shape = ty.shape()?.iter().map(|&size| change(size)).collect();
        Shaped { shape: Some(shape), ..ty.as_shaped()?.clone() }.into_type().ok()
    })?;
    for op in draft.program.ops().filter(|_| in_attributes) {
        for (name, value) in generic::attributes(op).filter(|(name, _)| !generic::is_segment_sizes(name)) {
            if let AttrKind::IntArray(ty, sizes) = value.kind() {
                let sizes = sizes.iter().map(|&size| change(Some(size)).unwrap_or(size)).collect();
                draft
                    .module
                    .set_attr(op.id(), name, Attribute::new(AttrKind::IntArray(ty.clone(), sizes)).ok()?)
                    .ok()?;
            }
        }
    }
    Some(())
}
