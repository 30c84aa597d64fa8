//! Rules for `vector`.

use shakedown_ir::{Attribute, Op, Type};

use super::matching::{int_array, producer, result_type, source, source_of};
use super::shaped::{position_in, reshaped_constant, splat_constant};
use crate::mixed::Mixed;
use crate::rewrite::{Constant, Fold, Rebuild, Rewrite, Rule, RuleTable, Term, dense, replace};

const REARRANGING: &str =
    "vector.broadcast vector.shape_cast vector.transpose vector.extract_strided_slice vector.extract";

/// The position that gives poison.
const POISON: i64 = -1;

pub(super) const RULES: RuleTable = &[
    (
        "vector.broadcast vector.shape_cast vector.bitcast vector.extract_strided_slice vector.extract",
        Rule::Fold(|fold| fold.forward(0)),
    ),
    ("vector.insert", Rule::Fold(|fold| fold.forward(0))),
    (
        "vector.transpose",
        Rule::Fold(|fold| {
            fold.forward(0).filter(|_| int_array(fold.op, "permutation").is_some_and(<[i64]>::is_sorted))
        }),
    ),
    (REARRANGING, Rule::Fold(uniform)),
    ("vector.extract vector.insert", Rule::Fold(poison_position)),
    ("vector.shape_cast", Rule::Fold(|fold| reshaped_constant(fold.constant(0)?, fold.ty()?))),
    ("vector.extract", Rule::Fold(extract_known)),
    ("vector.insert", Rule::Fold(insert_constant)),
    ("vector.shuffle", Rule::Fold(shuffle_known)),
    (
        "vector.to_elements",
        Rule::FoldAll(|fold| {
            Some(producer(fold.operand(0)?, "vector.from_elements")?.operands().map(Term::from).collect())
        }),
    ),
    ("vector.from_elements", Rule::Fold(put_back_together)),
    ("vector.constant_mask", Rule::Fold(uniform_mask)),
    ("vector.extract vector.insert", Rule::Update(static_position)),
    ("vector.extract", Rule::Update(join_extracts)),
    ("vector.extract", Rule::Update(extract_past_insert)),
    ("vector.broadcast vector.shape_cast vector.bitcast", Rule::Update(skip_middle)),
    ("vector.insert", Rule::Pattern(insert_everything)),
    ("vector.transpose", Rule::Pattern(join_transposes)),
    (REARRANGING, Rule::Pattern(of_broadcast_scalar)),
    ("vector.from_elements", Rule::Pattern(all_the_same)),
    ("vector.create_mask", Rule::Pattern(constant_mask)),
];

/// Rearranging a splat or poison leaves it what it is.
fn uniform(fold: &Fold<'_>) -> Option<Term> {
    match (fold.constant(0)?, fold.ty()?) {
        (Constant::Poison, ty) => Some(Term::Poison(ty.clone())),
        (constant, ty) if ty.as_vector().is_some() => splat_constant(constant, ty),
        (constant, _) => constant.scalar().map(Term::Constant),
    }
}

fn position(op: Op<'_>) -> Option<Vec<Mixed>> {
    Mixed::list(op, "static_position", "dynamic_position").ok()
}

/// The position, if all of it is static and none of it is poison.
fn known_position(op: Op<'_>) -> Option<&[i64]> {
    int_array(op, "static_position").filter(|position| position.iter().all(|index| *index >= 0))
}

fn poison_position(fold: &Fold<'_>) -> Option<Term> {
    int_array(fold.op, "static_position")?.contains(&POISON).then_some(Term::Poison(fold.ty()?.clone()))
}

fn static_position(op: Op<'_>) -> Option<Rewrite> {
    let old = position(op)?;
    let new = Some(Mixed::fold_all(&old, op, POISON)).filter(|new| *new != old)?;
    Rebuild::of(op)?.mixed("static_position", "dynamic_position", &new).done()
}

/// The number of elements in a scalar or a vector that is not scalable.
fn length(ty: &Type) -> Option<usize> {
    ty.as_vector().map_or(Some(1), |vector| vector.element_count().filter(|_| vector.scalable.is_empty()))
}

fn element(constant: &Attribute, position: usize) -> Option<Attribute> {
    constant.as_dense().map_or_else(|| Some(constant.clone()), |elements| elements.get(position))
}

fn extract_known(fold: &Fold<'_>) -> Option<Term> {
    let (vector, ty, position) = (fold.operand(0)?, fold.ty()?, known_position(fold.op)?);
    let start = length(vector.ty()).and_then(|_| position_in(vector.ty(), position));
    if let Some(constant) = fold.attribute(0) {
        let at = |offset| element(constant, start?.checked_add(offset)?);
        return if ty.as_vector().is_some() { dense(ty, length(ty)?, at) } else { at(0).map(Term::Constant) };
    }
    let maker = vector.defining_op()?;
    match maker.name() {
        "vector.from_elements" => maker.operand(start?).ok(),
        "vector.insert" => source(maker).filter(|_| known_position(maker) == Some(position)),
        "vector.broadcast" => source(maker),
        _ => None,
    }
    .map(Term::from)
}

fn insert_constant(fold: &Fold<'_>) -> Option<Term> {
    let (part, whole, ty) = (fold.attribute(0)?, fold.attribute(1)?, fold.ty()?);
    let (start, count) = (position_in(ty, known_position(fold.op)?)?, length(fold.operand(0)?.ty())?);
    dense(ty, length(ty)?, |position| match position.checked_sub(start).filter(|offset| *offset < count) {
        Some(offset) => element(part, offset),
        None => element(whole, position),
    })
}

fn shuffle_known(fold: &Fold<'_>) -> Option<Term> {
    let (mask, first) = (int_array(fold.op, "mask")?, fold.operand(0)?.ty());
    let boundary = (*first.shape()?.first()?)?;
    let counts_from = |start: i64| mask.iter().copied().eq((start..i64::MAX).take(mask.len()));
    if counts_from(0) || counts_from(boundary) {
        return fold.forward(usize::from(!counts_from(0)));
    }
    dense(fold.ty().filter(|ty| ty.rank() == Some(1))?, mask.len(), |position| {
        let index = *mask.get(position)?;
        let (side, index) = if index < boundary { (0, index) } else { (1, index.checked_sub(boundary)?) };
        element(fold.attribute(side)?, index.try_into().ok()?)
    })
}

fn put_back_together(fold: &Fold<'_>) -> Option<Term> {
    let split = producer(fold.operand(0)?, "vector.to_elements")?;
    source(split).filter(|_| split.results().eq(fold.op.operands())).map(Term::from)
}

fn uniform_mask(fold: &Fold<'_>) -> Option<Term> {
    let (sizes, shape) = (int_array(fold.op, "mask_dim_sizes")?, fold.ty()?.as_shaped()?.static_shape()?);
    if sizes.contains(&0) { fold.number(0) } else { fold.number(1).filter(|_| sizes == shape || shape.is_empty()) }
}

fn join_extracts(op: Op<'_>) -> Option<Rewrite> {
    let first = producer(source(op)?, op.name()).filter(|first| *first != op)?;
    let joined = Attribute::i64_array([known_position(first)?, known_position(op)?].concat());
    Rebuild::of(op)?.operand("source", source(first)?).attr("static_position", joined).done()
}

/// Looks through the insertions that are elsewhere, or into the one that holds what is extracted.
fn extract_past_insert(op: Op<'_>) -> Option<Rewrite> {
    let (insert, wanted) = (producer(source(op)?, "vector.insert")?, known_position(op)?);
    let written = known_position(insert)?;
    if let Some(inside) = wanted.strip_prefix(written) {
        let part = source(insert).filter(|part| part.ty().as_vector().is_some())?;
        return Rebuild::of(op)?
            .operand("source", part)
            .attr("static_position", Attribute::i64_array(inside.to_vec()))
            .done();
    }
    Rebuild::of(op)?.operand("source", insert.operand(1).ok().filter(|_| !written.starts_with(wanted))?).done()
}

fn insert_everything(op: Op<'_>) -> Option<Rewrite> {
    let (part, ty) = (source(op)?, result_type(op)?);
    replace((length(part.ty())? == length(ty)?).then(|| Term::op("vector.broadcast", ty, [part.into()]))?)
}

fn skip_middle(op: Op<'_>) -> Option<Rewrite> {
    Rebuild::of(op)?.operand("source", source_of(source(op)?, op.name())?).done()
}

/// Each entry of `second`, looked up in `first`.
pub(super) fn compose_permutations(first: &[i64], second: &[i64]) -> Option<Attribute> {
    let joined = second.iter().map(|position| first.get(usize::try_from(*position).ok()?).copied());
    joined.collect::<Option<_>>().map(Attribute::i64_array)
}

fn join_transposes(op: Op<'_>) -> Option<Rewrite> {
    let first = producer(source(op)?, op.name()).filter(|first| *first != op)?;
    let joined = compose_permutations(int_array(first, "permutation")?, int_array(op, "permutation")?)?;
    Rebuild::of(op)?.operand("vector", source(first)?).attr("permutation", joined).done()
}

fn of_broadcast_scalar(op: Op<'_>) -> Option<Rewrite> {
    let scalar = source_of(source(op)?, "vector.broadcast").filter(|scalar| scalar.ty().as_vector().is_none())?;
    let ty = result_type(op)?;
    replace(if ty.as_vector().is_some() { Term::op("vector.broadcast", ty, [scalar.into()]) } else { scalar.into() })
}

fn all_the_same(op: Op<'_>) -> Option<Rewrite> {
    let first = source(op).filter(|first| op.operands().all(|other| other == *first))?;
    replace(Term::op("vector.broadcast", result_type(op)?, [first.into()]))
}

fn constant_mask(op: Op<'_>) -> Option<Rewrite> {
    let (ty, bounds) = (result_type(op).filter(|ty| length(ty).is_some())?, Fold::new(op).ints_from(0)?);
    let limits = ty.as_shaped()?.static_shape()?.into_iter().chain([1]);
    let mut sizes: Vec<i64> = bounds.into_iter().zip(limits).map(|(bound, limit)| bound.min(limit).max(0)).collect();
    if sizes.contains(&0) {
        sizes.fill(0);
    }
    replace(Term::op("vector.constant_mask", ty, []).attr("mask_dim_sizes", Attribute::i64_array(sizes)))
}
