//! Lifts bodies out of their ops, and empties regions.

use shakedown_fuzz::generic;
use shakedown_ir::{Attribute, Block, NewOp, Op, Position, Region, Value, ValueId};

use super::Program;
use super::draft::Draft;
use crate::reduce::edits::Edits;

pub(super) fn edits<'a>(program: &'a Program, edits: &mut Edits<'a, Program>) {
    for (position, op) in program.ops().enumerate() {
        for region in op.regions().filter(|region| !region.is_empty()) {
            if !program.context.is_invalid || generic::is_function(op) {
                edits.draft(program, (0, position), move |draft| empty(draft, op, region));
            }
            let Some(body) = region.single_block().filter(|_| !generic::is_function(op)) else { continue };
            for from_operands in [true, false] {
                edits.draft(program, (0, position), move |draft| lift(draft, op, body, from_operands));
            }
        }
        if op.parent().is_some_and(|parent| !generic::is_function(parent)) && !generic::is_terminator(op) {
            edits.draft(program, (1, position), move |draft| hoist(draft, op));
        }
    }
}

fn empty<'a>(draft: &mut Draft<'a>, op: Op<'a>, region: Region<'a>) -> Option<()> {
    draft.module.clear_region(region.id()).ok()?;
    if op.name() == "func.func" {
        draft.module.set_attr(op.id(), "sym_visibility", Attribute::string("private")).ok()?;
    }
    Some(())
}

/// Puts the ops of `body` in the place of `op`.
fn lift<'a>(draft: &mut Draft<'a>, op: Op<'a>, body: Block<'a>, from_operands: bool) -> Option<()> {
    let mut operands: Vec<Value<'a>> = op.operands().filter(|_| from_operands).collect();
    // From the end, since a loop's carried values follow its bounds.
    for argument in body.arguments().rev().filter(|argument| !argument.is_unused()) {
        let operand = operands.iter().rposition(|operand| operand.ty() == argument.ty()).map(|at| operands.remove(at));
        let value = operand.map(Value::id).or_else(|| draft.unknown_value(argument.ty(), op))?;
        draft.module.replace_uses(argument.id(), value).ok()?;
    }
    let exit = generic::exit(body);
    for inner in body.ops().filter(|inner| Some(*inner) != exit) {
        draft.module.move_op(inner.id(), Position::Before(op.id())).ok()?;
    }
    let yielded: Vec<ValueId> =
        exit.and_then(|exit| draft.module.op(exit.id()).ok()).map(Op::operand_ids).unwrap_or_default();
    for result in op.results().filter(|result| !result.is_unused()) {
        let fits = |id: &&ValueId| draft.module.value(**id).is_ok_and(|value| value.ty() == result.ty());
        let value = yielded.get(result.index()).filter(fits).or_else(|| yielded.iter().find(fits)).copied();
        let value = value.or_else(|| draft.unknown_value(result.ty(), op))?;
        draft.module.replace_uses(result.id(), value).ok()?;
    }
    draft.module.erase_op(op.id()).ok()?;
    if from_operands { draft.sweep(op.operands()) } else { Some(()) }
}

/// Puts one op in the place of the op around it.
fn hoist<'a>(draft: &mut Draft<'a>, op: Op<'a>) -> Option<()> {
    let parent = op.parent().filter(|parent| parent.parent().is_some())?;
    let mut replaced = rustc_hash::FxHashSet::default();
    for input in generic::inputs(op).filter(|input| input.is_defined_inside(parent) && replaced.insert(input.id())) {
        let constant = input.defining_op().filter(|definition| generic::is_constant(*definition));
        let value = match constant {
            Some(constant) => draft.module.insert_value(Position::Before(parent.id()), NewOp::like(constant)).ok()?,
            None => draft.unknown_value(input.ty(), parent)?,
        };
        draft.module.replace_uses(input.id(), value).ok()?;
    }
    draft.module.move_op(op.id(), Position::Before(parent.id())).ok()?;
    for result in parent.results() {
        if let Some(own) = op.results().find(|own| own.ty() == result.ty()) {
            draft.module.replace_uses(result.id(), own.id()).ok()?;
        }
    }
    draft.remove(&[parent], super::draft::StandIn::Unknown)
}
