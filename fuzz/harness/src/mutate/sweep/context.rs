//! What surrounds the op.

use shakedown_ir::{Attribute, Mapping, Op, Position, Use};

use super::Sweep;
use crate::generic::{can_grow, function, is_symbol, is_terminator};
use crate::mutate::edit::Edit;
use crate::mutate::{branch, call, carry, hollow, host, nest};

pub(super) fn sweep(sweep: &mut Sweep<'_>, op: Op<'_>) {
    sweep.frame("llvm.func", "llvm.func", host::llvm_function);
    sweep.frame("gpu.func", "gpu.func", host::gpu_function);
    sweep.frame("called", "func.call", |edit| call::from_a_new_function(edit).map(drop));
    sweep.frame("called from llvm.func", "func.call", |edit| {
        edit.op = call::from_a_new_function(edit)?;
        edit.mend_signatures();
        host::llvm_function(edit)
    });
    sweep.vary("called, with a foreign return", 0, |edit| {
        call::from_a_new_function(edit)?;
        host::foreign_return(edit)
    });
    sweep.frame("C interface", "func.func", |edit| {
        edit.module.set_attr(function(edit.op()?)?.id(), "llvm.emit_c_interface", Attribute::unit()).ok()
    });
    for (place, region) in op.regions().enumerate().take(2) {
        sweep.vary("hollow", place, hollow::apply);
        for _ in 0..2 {
            sweep.vary("only a terminator", place, |edit| hollow::down_to_terminator(edit, region.id()));
            sweep.vary("carry", place, carry::apply);
        }
    }
    if is_symbol(op) || is_terminator(op) {
        return;
    }
    sweep.vary("unused", 0, unused);
    sweep.vary("twice", 0, twice);
    sweep.vary("side by side", 0, side_by_side);
    sweep.frame("scf.for", "scf.for", |edit| nest::in_a_loop(edit, "scf.for"));
    sweep.frame("affine.for", "affine.for", |edit| nest::in_a_loop(edit, "affine.for"));
    sweep.frame("scf.if", "scf.if", nest::in_a_condition);
    sweep.frame("branch", "cf.br", branch::apply);
    sweep.frame("yields an argument", "func.func", |edit| {
        let name = edit.rng.choice(["scf.for", "affine.for"])?;
        nest::in_a_loop(edit, name)?;
        let end = edit.op()?.next()?.id();
        carry::yield_another(edit, Use { op: end, index: 0 })?;
        if edit.rng.bool() && edit.op()?.is_unused() {
            edit.module.erase_op(edit.op).ok()?;
        }
        Some(())
    });
}

/// The function no longer returns the op's results.
fn unused(edit: &mut Edit<'_>) -> Option<()> {
    let op = edit.op()?;
    let end = op.block()?.last().filter(|end| end.name() == "func.return")?;
    let others: Vec<_> = end.operands().filter(|value| value.defining_op() != Some(op)).map(|it| it.id()).collect();
    (others.len() < end.operand_count()).then_some(())?;
    edit.module.set_operands(end.id(), &others).ok()
}

/// A copy of the op stands before it, and feeds it where the types allow.
fn twice(edit: &mut Edit<'_>) -> Option<()> {
    let copy = edit.module.clone_op(edit.op, Position::Before(edit.op), &mut Mapping::default()).ok()?;
    let result = edit.module.op(copy).ok()?.results().next();
    match result.zip(edit.op()).and_then(|(it, op)| Some((op.operand_types().position(|ty| ty == it.ty())?, it.id()))) {
        Some((index, result)) => edit.module.set_operand(Use { op: edit.op, index }, result).ok(),
        None => edit.keep_alive(copy),
    }
}

/// A copy of the op stands before it, and both results are returned. Passes merge and fuse such siblings.
fn side_by_side(edit: &mut Edit<'_>) -> Option<()> {
    let copy = edit.module.clone_op(edit.op, Position::Before(edit.op), &mut Mapping::default()).ok()?;
    let end =
        edit.op()?.block()?.last().filter(|end| end.name() == "func.return" && end.parent().is_some_and(can_grow))?;
    let operands = [&end.operand_ids()[..], edit.module.op(copy).ok()?.result_ids()].concat();
    edit.module.set_operands(end.id(), &operands).ok()
}
