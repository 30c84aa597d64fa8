//! Computes the elements of an input where they are read.

use shakedown_ir::dialects::linalg::Structured;
use shakedown_ir::{AffineExpr, AffineKind, AffineMap, Attribute, Op, Type, Value, ValueId};

use super::GENERIC;
use super::draft::{Draft, Operand};
use crate::rewrite::{Rewrite, Term, edit};

/// A producer of up to this many ops never waits.
const ALWAYS_FUSED_OPS: usize = 32;

pub(super) fn fuse(op: Op<'_>) -> Option<Rewrite> {
    let consumer = op.as_structured()?;
    let mut ready = consumer.inputs.iter().enumerate().filter(|(_, input)| !can_wait(&consumer, **input));
    let draft = ready.find_map(|(position, input)| fused(&consumer, position, *input))?;
    edit(|module| draft.build(module))
}

/// Fusing moves both bodies, so taking a chain's ops one by one into a growing body is quadratic. A much larger
/// producer waits while the consumer can first grow into its own user.
fn can_wait(consumer: &Structured<'_>, input: Value<'_>) -> bool {
    let is_much_larger = |producer: Op<'_>| {
        let mut beyond = producer.children().skip(ALWAYS_FUSED_OPS).step_by(2);
        consumer.body.ops().all(|_| beyond.next().is_some())
    };
    let fuses_on = |result: Value<'_>| {
        let place = result.uses().next()?;
        let user = result.module().op(place.op).ok().filter(|user| user.name() == GENERIC)?;
        fused(&user.as_structured()?, place.index, result)
    };
    input.defining_op().is_some_and(is_much_larger) && consumer.op.results().any(|result| fuses_on(result).is_some())
}

/// The op behind `value`, if `value` is the only use of all its results.
pub(super) fn sole_producer(value: Value<'_>) -> Option<Op<'_>> {
    value.defining_op().filter(|op| op.results().flat_map(Value::uses).nth(1).is_none())
}

fn fused(consumer: &Structured<'_>, position: usize, input: Value<'_>) -> Option<Draft> {
    let producer = sole_producer(input).filter(|op| op.name() == GENERIC && *op != consumer.op)?.as_structured()?;
    // The body will run later, and perhaps more or fewer times.
    if !producer.is_on_tensors() || !producer.is_parallel() || !producer.op.is_effect_free() {
        return None;
    }
    let (mut draft, made) = (Draft::of(consumer)?, Draft::of(&producer)?);
    let (read, written) = (draft.inputs.get(position)?.clone(), made.outputs.get(input.index())?);
    let loops = inverse(&written.operand.map)?.compose(&read.map).ok()?;
    let moved = |operand: &Operand| Some(Operand { map: operand.map.compose(&loops).ok()?, ..operand.clone() });

    draft.sources.insert(0, producer.op.id());
    draft.substitutes = index_substitutes(&producer, &loops)?;
    let element = draft.substitutes.iter().find(|(old, _)| *old == written.yielded).map(|(_, term)| term.clone());
    draft.substitutes.push((read.argument, element.unwrap_or(written.yielded.into())));
    draft.inputs.splice(position..=position, made.inputs.iter().map(moved).collect::<Option<Vec<_>>>()?);
    for mut output in made.outputs.iter().rev().cloned() {
        let is_read = !producer.op.module().value(output.operand.argument).ok()?.is_unused();
        if is_read && output.operand.map.as_permutation().is_none() {
            return None;
        }
        (output.operand, output.results) = (moved(&output.operand)?, Vec::new());
        if is_read && output.operand.map.as_permutation().is_none() {
            // An element is now computed several times, and each time from its first value.
            draft.inputs.push(output.operand);
        } else if is_read || (consumer.is_parallel() && !draft.is_valid()) {
            draft.outputs.insert(0, output);
        }
    }
    draft.is_valid().then_some(draft)
}

pub(super) fn inverse(map: &AffineMap) -> Option<AffineMap> {
    let permutation = map.as_permutation()?;
    let mut positions: Vec<usize> = (0..map.dims).collect();
    positions.sort_by_key(|position| permutation.get(*position));
    Some(AffineMap { results: positions.into_iter().map(AffineExpr::dim).collect(), ..*map })
}

/// Each `linalg.index` of the body, given a map from the new loops to the old.
fn index_substitutes(old: &Structured<'_>, loops: &AffineMap) -> Option<Vec<(ValueId, Term)>> {
    let substitute = |op: Op<'_>| {
        let expr = loops.results.get(usize::try_from(op.attr("dim")?.as_i64()?).ok()?)?;
        Some((op.result(0).ok()?.id(), index_term(expr, loops.dims)?))
    };
    old.body.ops().filter(|op| op.name() == "linalg.index").map(substitute).collect()
}

pub(super) fn loop_index(position: usize) -> Option<Term> {
    Some(Term::op("linalg.index", &Type::index(), []).attr("dim", Attribute::i64(position.try_into().ok()?)))
}

fn index_term(expr: &AffineExpr, loops: usize) -> Option<Term> {
    match expr.kind() {
        AffineKind::Dim(position) => loop_index(*position),
        AffineKind::Constant(number) => Some(Term::index(*number)),
        _ => {
            let map = Attribute::affine_map(AffineMap { dims: loops, symbols: 0, results: vec![expr.clone()] }).ok()?;
            let indices: Vec<Term> = (0..loops).map(loop_index).collect::<Option<_>>()?;
            Some(Term::op("affine.apply", &Type::index(), []).group(indices).attr("map", map))
        }
    }
}
