//! Removes arguments, results, operands and the values that loops carry.

use std::ops::Range;

use shakedown_ir::{Op, Type, Value};

use super::draft::{Draft, without};
use super::{Program, query};
use crate::reduce::edits::{Edits, chunks};

pub(super) fn edits<'a>(program: &'a Program, edits: &mut Edits<'a, Program>) {
    for (position, op) in program.ops().enumerate() {
        if query::is_function(op) {
            functions(program, op, position, edits);
            continue;
        }
        for ((round, _), chunk) in chunks(op.result_count()) {
            for is_carried in [true, false] {
                let chunk = chunk.clone();
                edits.draft(program, (round, position), move |draft| drop_results(draft, op, chunk, is_carried));
            }
        }
        if !query::is_return(op) && !has_undeclared_groups(op) && !program.context.is_invalid {
            all_operands(program, op, position, edits);
        }
        for argument in query::entries(op).flat_map(|entry| entry.arguments()) {
            edits.draft(program, (usize::MAX, position), move |draft| draft.erase_values(&[argument], op));
        }
    }
}

/// MLIR does not check that a required group has its operand, and often crashes without it. As each such crash costs
/// a run, these edits come last.
pub(super) fn undeclared_groups<'a>(program: &'a Program, edits: &mut Edits<'a, Program>) {
    for (position, op) in
        program.ops().enumerate().filter(|(_, op)| !program.context.is_invalid && has_undeclared_groups(*op))
    {
        all_operands(program, op, position, edits);
    }
}

fn has_undeclared_groups(op: Op<'_>) -> bool {
    op.def().is_none() && query::segments(op).is_some()
}

fn all_operands<'a>(program: &'a Program, op: Op<'a>, position: usize, edits: &mut Edits<'a, Program>) {
    let groups =
        query::segments(op).map_or_else(|| std::iter::once(0..op.operand_count()).collect(), |(_, groups)| groups);
    for group in groups {
        for ((round, _), run) in chunks(group.len()) {
            operands(program, op, group.start + run.start..group.start + run.end, (round, position), edits);
        }
    }
}

fn functions<'a>(program: &'a Program, function: Op<'a>, position: usize, edits: &mut Edits<'a, Program>) {
    let declared = function.attr(query::FUNCTION_TYPE).and_then(|ty| ty.as_type()).and_then(Type::as_function);
    let returned = query::exits(function).find(|exit| query::is_return(*exit)).map(Op::operand_count);
    for ((round, _), chunk) in chunks(declared.map(|ty| ty.results.len()).or(returned).unwrap_or_default()) {
        edits.draft(program, (round, position), move |draft| drop_returned(draft, function, chunk));
    }
    if let Ok(body) = function.body(0) {
        let unused: Vec<usize> = body.arguments().filter(|argument| argument.is_unused()).map(Value::index).collect();
        for ((round, _), chunk) in chunks(unused.len()) {
            let dropped = unused[chunk].to_vec();
            edits.draft(program, (round, position), move |draft| {
                draft.drop_arguments(function, |index| dropped.binary_search(&index).is_ok())
            });
        }
    } else if let Some(ty) = declared {
        for ((round, _), chunk) in chunks(ty.inputs.len()) {
            edits.draft(program, (round, position), move |draft| {
                let is_dropped = |index| chunk.contains(&index);
                draft.drop_from_calls(function, ty.inputs.len(), is_dropped)?;
                draft.set_function_type(function.id(), without(&ty.inputs, is_dropped), ty.results.clone())
            });
        }
    }
}

fn drop_returned<'a>(draft: &mut Draft<'a>, function: Op<'a>, run: Range<usize>) -> Option<()> {
    let is_dropped = |index| run.contains(&index);
    draft.drop_elements(function, "res_attrs", is_dropped)?;
    if let Some(ty) = function.attr(query::FUNCTION_TYPE)?.as_type()?.as_function() {
        draft.set_function_type(function.id(), ty.inputs.clone(), without(&ty.results, is_dropped))?;
    }
    for exit in query::exits(function).filter(|exit| query::is_return(*exit)) {
        draft.drop_operands(exit.id(), is_dropped)?;
    }
    for caller in query::callers(function) {
        draft.erase_values(&caller.results().skip(run.start).take(run.len()).collect::<Vec<_>>(), caller)?;
    }
    draft.changed(function);
    Some(())
}

/// Drops a run of operands alone, and with the block arguments that it may feed.
fn operands<'a>(
    program: &'a Program,
    op: Op<'a>,
    run: Range<usize>,
    place: (usize, usize),
    edits: &mut Edits<'a, Program>,
) {
    let most_arguments = query::entries(op).map(|entry| entry.argument_ids().len()).max().unwrap_or_default();
    // The distance from the operands to their arguments, counted from the start or from the end.
    let from_end = (run.start + most_arguments).checked_sub(op.operand_count());
    let mut firsts = vec![None];
    if most_arguments > 0 {
        firsts.extend(
            [from_end, Some(run.start), Some(0), most_arguments.checked_sub(run.len())].into_iter().flatten().map(Some),
        );
    }
    for first in firsts {
        let run = run.clone();
        edits.draft(program, place, move |draft| {
            draft.drop_operands(op.id(), |index| run.contains(&index))?;
            for (entry, first) in query::entries(op).filter_map(|entry| Some((entry, first?))) {
                draft.erase_values(&entry.arguments().skip(first).take(run.len()).collect::<Vec<_>>(), op)?;
            }
            let operands = op.operands().skip(run.start).take(run.len());
            draft.sweep(operands.filter(|value| value.defining_op().is_none_or(query::is_constant)))
        });
    }
}

/// Drops results with the operands of the terminators that give them. If they are carried, the op's last operands and
/// its regions' last arguments stand for them too.
fn drop_results<'a>(draft: &mut Draft<'a>, op: Op<'a>, run: Range<usize>, is_carried: bool) -> Option<()> {
    let among_last = |length: usize| {
        let first = length.checked_sub(op.result_count())?;
        Some(first + run.start..first + run.end)
    };
    for exit in query::exits(op) {
        if let Some(dropped) = among_last(exit.operand_count()) {
            draft.drop_operands(exit.id(), |index| dropped.contains(&index))?;
        }
    }
    let results: Vec<Value<'a>> = op.results().skip(run.start).take(run.len()).collect();
    if is_carried {
        let dropped = among_last(op.operand_count())?;
        let initial: Vec<Value<'a>> = op.operands().skip(dropped.start).take(run.len()).collect();
        draft.drop_operands(op.id(), |index| dropped.contains(&index))?;
        let of_entries = query::entries(op).filter_map(|entry| {
            let dropped = among_last(entry.argument_ids().len())?;
            Some(entry.arguments().skip(dropped.start).take(run.len()).collect::<Vec<_>>())
        });
        for values in of_entries.chain([results]) {
            for (value, initial) in values.iter().zip(&initial).filter(|(value, initial)| value.ty() == initial.ty()) {
                draft.module.replace_uses(value.id(), initial.id()).ok()?;
            }
            draft.erase_values(&values, op)?;
        }
        return Some(());
    }
    draft.erase_values(&results, op)
}
