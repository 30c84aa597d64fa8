//! Removes arguments, results, operands and the values that loops carry.

use std::ops::Range;

use shakedown_fuzz::generic::{self, without};
use shakedown_ir::{Op, Type, Value};

use super::Program;
use super::draft::Draft;
use crate::reduce::edits::{Edits, chunks};

pub(super) fn edits<'a>(program: &'a Program, edits: &mut Edits<'a, Program>) {
    for (position, op) in program.ops().enumerate() {
        if generic::is_function(op) {
            functions(program, op, position, edits);
            continue;
        }
        for ((round, _), chunk) in chunks(op.result_count()) {
            for is_carried in [true, false] {
                let chunk = chunk.clone();
                edits.draft(program, (round, position), move |draft| drop_results(draft, op, chunk, is_carried));
            }
        }
        if !generic::is_return(op) && !has_undeclared_groups(op) && !program.context.is_invalid {
            all_operands(program, op, position, edits);
        }
        for argument in generic::entries(op).flat_map(|entry| entry.arguments()) {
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
    op.def().is_none() && generic::segments(op).is_some()
}

fn all_operands<'a>(program: &'a Program, op: Op<'a>, position: usize, edits: &mut Edits<'a, Program>) {
    for group in generic::operand_groups(op) {
        for ((round, _), run) in chunks(group.len()) {
            operands(program, op, group.start + run.start..group.start + run.end, (round, position), edits);
        }
    }
}

fn functions<'a>(program: &'a Program, function: Op<'a>, position: usize, edits: &mut Edits<'a, Program>) {
    let declared = function.attr(generic::FUNCTION_TYPE).and_then(|ty| ty.as_type()).and_then(Type::as_function);
    let returned = generic::returns(function).next().map(Op::operand_count);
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
                generic::set_function_type(
                    &mut draft.module,
                    function.id(),
                    without(&ty.inputs, is_dropped),
                    ty.results.clone(),
                )
            });
        }
    }
}

fn drop_returned<'a>(draft: &mut Draft<'a>, function: Op<'a>, run: Range<usize>) -> Option<()> {
    let is_dropped = |index| run.contains(&index);
    generic::drop_elements(&mut draft.module, function, "res_attrs", is_dropped)?;
    if let Some(ty) = function.attr(generic::FUNCTION_TYPE)?.as_type()?.as_function() {
        generic::set_function_type(
            &mut draft.module,
            function.id(),
            ty.inputs.clone(),
            without(&ty.results, is_dropped),
        )?;
    }
    for exit in generic::returns(function) {
        generic::drop_operands(&mut draft.module, exit.id(), is_dropped)?;
    }
    for caller in generic::callers(function) {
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
    let most_arguments = generic::entries(op).map(|entry| entry.argument_ids().len()).max().unwrap_or_default();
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
            generic::drop_operands(&mut draft.module, op.id(), |index| run.contains(&index))?;
            for (entry, first) in generic::entries(op).filter_map(|entry| Some((entry, first?))) {
                draft.erase_values(&entry.arguments().skip(first).take(run.len()).collect::<Vec<_>>(), op)?;
            }
            let operands = op.operands().skip(run.start).take(run.len());
            draft.sweep(operands.filter(|value| value.defining_op().is_none_or(generic::is_constant)))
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
    for exit in generic::exits(op) {
        if let Some(dropped) = among_last(exit.operand_count()) {
            generic::drop_operands(&mut draft.module, exit.id(), |index| dropped.contains(&index))?;
        }
    }
    let results: Vec<Value<'a>> = op.results().skip(run.start).take(run.len()).collect();
    if is_carried {
        let dropped = among_last(op.operand_count())?;
        let initial: Vec<Value<'a>> = op.operands().skip(dropped.start).take(run.len()).collect();
        generic::drop_operands(&mut draft.module, op.id(), |index| dropped.contains(&index))?;
        let of_entries = generic::entries(op).filter_map(|entry| {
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
