//! Loop-carried values that never change, repeat another, or are not needed.

use rustc_hash::FxHashMap;
use shakedown_ir::{Op, Value};

use super::{drop_positions, end_of, flagged, forward};
use crate::rewrite::{Rewrite, Rule, RuleTable};

pub(super) const RULES: RuleTable = &[
    ("scf.for", Rule::Pattern(forward_for_values)),
    ("scf.for", Rule::Pattern(drop_dead_for_values)),
    ("scf.while", Rule::Pattern(forward_while_inputs)),
    ("scf.while", Rule::Pattern(forward_while_results)),
    ("scf.while", Rule::Pattern(drop_dead_while_inputs)),
    ("scf.while", Rule::Pattern(drop_dead_while_results)),
];

fn forward_for_values(op: Op<'_>) -> Option<Rewrite> {
    let (end, body) = (end_of(op, 0)?, op.body(0).ok()?);
    let mut firsts = FxHashMap::default();
    let mut pairs = Vec::new();
    let carried = body.arguments().skip(1).zip(op.results()).zip(op.operands().skip(3).zip(end.operands()));
    for ((argument, result), (init, next)) in carried {
        let unchanged = (next == argument || next == init).then_some((init, init));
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
