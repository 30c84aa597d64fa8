//! Loop-carried values that never change, repeat another, or are not needed.

use rustc_hash::{FxHashMap, FxHashSet};
use shakedown_ir::{Block, Op, Value, ValueId};

use super::{drop_positions, end_of, flagged, forward};
use crate::rewrite::{Rewrite, Rule, RuleTable, edit};

pub(super) const RULES: RuleTable = &[
    ("scf.for", Rule::Pattern(forward_for_values)),
    ("scf.for", Rule::Pattern(drop_dead_for_values)),
    ("scf.forall", Rule::Pattern(forward_unwritten_outputs)),
    ("scf.forall", Rule::Pattern(drop_dead_outputs)),
    ("scf.while", Rule::Pattern(forward_while_inputs)),
    ("scf.while", Rule::Pattern(forward_while_results)),
    ("scf.while", Rule::Pattern(drop_dead_while_inputs)),
    ("scf.while", Rule::Pattern(drop_dead_while_results)),
];

/// The carried arguments of an `scf.for` that may get another value than their first, also by way of one another.
fn changing_arguments<'m>(op: Op<'m>, body: Block<'m>, end: Op<'m>) -> FxHashSet<ValueId> {
    let inits: FxHashMap<ValueId, Value<'m>> =
        body.argument_ids().iter().skip(1).copied().zip(op.operands().skip(3)).collect();
    let (mut pending, mut fed) = (Vec::new(), FxHashMap::<ValueId, Vec<ValueId>>::default());
    for (argument, next) in body.argument_ids().iter().skip(1).zip(end.operands()) {
        if inits.get(argument) == Some(inits.get(&next.id()).unwrap_or(&next)) {
            fed.entry(next.id()).or_default().push(*argument);
        } else {
            pending.push(*argument);
        }
    }
    let mut changing = FxHashSet::default();
    while let Some(argument) = pending.pop() {
        changing.insert(argument);
        pending.extend(fed.remove(&argument).into_iter().flatten());
    }
    changing
}

fn forward_for_values(op: Op<'_>) -> Option<Rewrite> {
    let (end, body) = (end_of(op, 0)?, op.body(0).ok()?);
    let mut firsts = FxHashMap::default();
    let (mut pairs, changing) = (Vec::new(), changing_arguments(op, body, end));
    let carried = body.arguments().skip(1).zip(op.results()).zip(op.operands().skip(3).zip(end.operands()));
    for ((argument, result), (init, next)) in carried {
        let unchanged = (!changing.contains(&argument.id())).then_some((init, init));
        let (for_argument, for_result) =
            unchanged.unwrap_or(*firsts.entry((init.id(), next.id())).or_insert((argument, result)));
        pairs.extend([(argument, for_argument), (result, for_result)]);
    }
    forward(op, pairs.into_iter())
}

fn drop_dead_for_values(op: Op<'_>) -> Option<Rewrite> {
    let (end, body) = (end_of(op, 0)?, op.body(0).ok()?);
    let arguments = || body.arguments().skip(1);
    let only_yielded = |argument: Value<'_>| argument.uses().all(|place| place.op == end.id());
    let mut dead: Vec<bool> =
        arguments().zip(op.results()).map(|(argument, result)| result.is_unused() && only_yielded(argument)).collect();
    let mut live: Vec<usize> = (0..).zip(&dead).filter(|(_, dead)| !**dead).map(|(position, _)| position).collect();
    while let Some(position) = live.pop() {
        let feeding = end.operand(position).ok().filter(|value| value.argument_of() == Some(body));
        let feeding = feeding.and_then(|argument| argument.index().checked_sub(1));
        live.extend(feeding.filter(|position| dead.get_mut(*position).is_some_and(std::mem::take)));
    }
    drop_positions([flagged(arguments(), &dead), flagged(op.results(), &dead)].concat(), &[op, end], dead)
}

/// An input that comes round again as it started, or always equals an earlier one.
fn forward_while_inputs(op: Op<'_>) -> Option<Rewrite> {
    let (test, end, body) = (end_of(op, 0)?, end_of(op, 1)?, op.body(1).ok()?);
    let mut firsts = FxHashMap::default();
    let inputs = op.body(0).ok()?.arguments().zip(op.operands().zip(end.operands()));
    forward(
        op,
        inputs.map(|(argument, (init, next))| {
            let passed = next
                .argument_of()
                .filter(|block| *block == body)
                .and_then(|_| test.operands().skip(1).nth(next.index()));
            let is_unchanged = next == init || passed == Some(init) || passed == Some(argument);
            (argument, if is_unchanged { init } else { *firsts.entry((init.id(), next.id())).or_insert(argument) })
        }),
    )
}

/// A value that the condition passes on, but that comes from outside or is passed twice.
fn forward_while_results(op: Op<'_>) -> Option<Rewrite> {
    let mut firsts = FxHashMap::default();
    let passed = end_of(op, 0)?.operands().skip(1).zip(op.body(1).ok()?.arguments().zip(op.results()));
    forward(
        op,
        passed.flat_map(|(value, (argument, result))| {
            let first = *firsts.entry(value.id()).or_insert((argument, result));
            let (for_argument, for_result) = if value.is_defined_inside(op) { first } else { (value, value) };
            [(argument, for_argument), (result, for_result)]
        }),
    )
}

fn drop_dead_while_inputs(op: Op<'_>) -> Option<Rewrite> {
    let arguments = op.body(0).ok()?.arguments();
    let dead: Vec<bool> = arguments.clone().map(Value::is_unused).collect();
    drop_positions(flagged(arguments, &dead), &[op, end_of(op, 1)?], dead)
}

fn drop_dead_while_results(op: Op<'_>) -> Option<Rewrite> {
    let arguments = op.body(1).ok()?.arguments();
    let dead: Vec<bool> = arguments
        .clone()
        .zip(op.results())
        .map(|(argument, result)| argument.is_unused() && result.is_unused())
        .collect();
    drop_positions([flagged(arguments, &dead), flagged(op.results(), &dead)].concat(), &[end_of(op, 0)?], dead)
}

/// The block arguments of an `scf.forall` that stand for its outputs.
fn shared_outputs(op: Op<'_>) -> Option<Vec<Value<'_>>> {
    let body = op.body(0).ok()?;
    Some(body.arguments().skip(body.argument_ids().len().checked_sub(op.result_count())?).collect())
}

fn forward_unwritten_outputs(op: Op<'_>) -> Option<Rewrite> {
    let written: FxHashSet<ValueId> =
        end_of(op, 0)?.children().filter_map(|insert| Some(insert.operands().nth(1)?.id())).collect();
    let outputs = shared_outputs(op)?.into_iter().zip(op.results()).zip(op.group("outputs").ok()?);
    let unwritten = outputs.filter(|((argument, _), _)| !written.contains(&argument.id()));
    forward(op, unwritten.flat_map(|((argument, result), init)| [(argument, init), (result, init)]))
}

fn drop_dead_outputs(op: Op<'_>) -> Option<Rewrite> {
    let arguments = shared_outputs(op)?;
    let dead: Vec<bool> = arguments
        .iter()
        .zip(op.results())
        .map(|(argument, result)| argument.is_unused() && result.is_unused())
        .collect();
    let values = Some([flagged(arguments.into_iter(), &dead), flagged(op.results(), &dead)].concat())
        .filter(|all| !all.is_empty())?;
    let kept = flagged(op.group("outputs").ok()?.into_iter(), &dead.iter().map(|dead| !dead).collect::<Vec<_>>());
    let op = op.id();
    edit(move |module| module.set_group(op, "outputs", &kept).and_then(|()| module.erase_values(&values)))
}
