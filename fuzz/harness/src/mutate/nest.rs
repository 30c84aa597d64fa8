//! Moves an op into a region: of a loop or a condition, of an op from another program, or of a module.

use shakedown_ir::{Attribute, Mapping, NewOp, Op, OpId, Position, Type, ValueId};

use super::edit::{Edit, pick};
use super::splice::can_move;
use crate::generic::{SEGMENTS, is_symbol, is_terminator};

pub(super) fn apply(edit: &mut Edit<'_>) -> Option<()> {
    let op = edit.op()?;
    if is_symbol(op) {
        return in_a_module(edit);
    }
    if is_terminator(op) {
        return None;
    }
    match edit.rng.u8(..8) {
        0..=3 => in_a_donor(edit),
        4 => in_a_loop(edit, "scf.for"),
        5 => in_a_loop(edit, "affine.for"),
        6 => in_a_condition(edit),
        _ => wrap(edit, NewOp::new("scf.execute_region").regions(1), &[]).map(drop),
    }
}

fn in_a_module(edit: &mut Edit<'_>) -> Option<()> {
    let name = edit.rng.choice(["builtin.module", "gpu.module"])?;
    let inner: Vec<_> = edit.op()?.block()?.ops().map(Op::id).collect();
    let outer = NewOp::new(name).regions(1).attr("sym_name", Attribute::string("nested"));
    let outer = edit.module.insert(Position::Before(edit.op), outer).ok()?;
    let body = edit.module.add_body(outer, 0, []).ok()?;
    inner.into_iter().try_for_each(|op| edit.module.move_op(op, Position::End(body))).ok()
}

/// A copy of the op goes inside, since the donor's op cannot pass its results on.
fn in_a_donor(edit: &mut Edit<'_>) -> Option<()> {
    let holder = pick(edit.rng, edit.donor.walk().filter(|&op| can_move(op) && op.children().next().is_some()))?;
    let holder = edit.import(holder, edit.op, &[])?;
    let neighbour = pick(edit.rng, edit.module.op(holder).ok()?.walk().skip(1))?.id();
    let copy = edit.module.clone_op(edit.op, Position::Before(neighbour), &mut Mapping::default()).ok()?;
    edit.keep_alive(copy)?;
    edit.keep_alive(holder)
}

/// The results are carried from one iteration to the next, and feed the operands that have their types.
pub(super) fn in_a_loop(edit: &mut Edit<'_>, name: &str) -> Option<()> {
    let carried: Vec<Type> = edit.op()?.result_types().cloned().collect();
    let mut shell = NewOp::new(name).regions(1);
    let bounds = if name == "scf.for" { vec![Type::index(); 3] } else { Vec::new() };
    for ty in bounds.iter().chain(&carried) {
        shell.operands.push(edit.obtain(ty, edit.op)?);
    }
    if name == "affine.for" {
        let bound = |number: i64| format!("affine_map<() -> ({number})>").parse().ok();
        shell = shell.attr("lowerBoundMap", bound(0)?).attr("upperBoundMap", bound(edit.rng.choice([0, 1, 2, 8, 8])?)?);
        let sizes = Attribute::i32_array([0, 0, carried.len() as i32]);
        shell = shell.attr("step", Attribute::index(1)).attr(SEGMENTS, sizes);
    }
    let arguments: Vec<Type> = [Type::index()].into_iter().chain(carried).collect();
    let shell = wrap(edit, shell, &arguments)?;
    let (op, body) = (edit.op()?, edit.module.op(shell).ok()?.body(0).ok()?);
    let mut unused: Vec<_> = body.arguments().collect();
    let mut inside = |ty| Some(unused.remove(unused.iter().position(|argument| argument.ty() == ty)?).id());
    let operands: Vec<ValueId> = op.operands().map(|value| inside(value.ty()).unwrap_or(value.id())).collect();
    edit.module.set_operands(edit.op, &operands).ok()
}

pub(super) fn in_a_condition(edit: &mut Edit<'_>) -> Option<()> {
    let types: Vec<Type> = edit.op()?.result_types().cloned().collect();
    let condition = edit.obtain(&Type::i1(), edit.op)?;
    let others = types.iter().map(|ty| edit.obtain(ty, edit.op)).collect::<Option<Vec<_>>>()?;
    let shell = wrap(edit, NewOp::new("scf.if").regions(2).operand(condition), &[])?;
    let otherwise = edit.module.add_body(shell, 1, []).ok()?;
    edit.module.insert(Position::End(otherwise), NewOp::new("scf.yield").group(others)).ok().map(drop)
}

/// Puts the op in the first region of `shell`, which yields its results.
fn wrap(edit: &mut Edit<'_>, shell: NewOp, arguments: &[Type]) -> Option<OpId> {
    let (results, shell) = (edit.op()?.result_ids().to_vec(), shell.results(edit.op()?.result_types().cloned()));
    let shell = edit.module.insert(Position::Before(edit.op), shell).ok()?;
    let outer = edit.module.op(shell).ok()?.result_ids().to_vec();
    results.iter().zip(outer).try_for_each(|(&old, new)| edit.module.replace_uses(old, new)).ok()?;
    let body = edit.module.add_body(shell, 0, arguments.iter().cloned()).ok()?;
    edit.module.move_op(edit.op, Position::End(body)).ok()?;
    let end = format!("{}.yield", edit.module.op(shell).ok()?.dialect());
    edit.module.insert(Position::End(body), NewOp::new(&end).group(results)).ok()?;
    Some(shell)
}
