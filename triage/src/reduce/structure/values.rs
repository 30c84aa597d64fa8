//! Replaces a value by an operand, an earlier value, an argument or a constant.

use shakedown_fuzz::generic;
use shakedown_ir::{Attribute, NewOp, Op, Position, Use, Value};

use super::Program;
use super::draft::Draft;
use super::types::retype;
use crate::reduce::edits::Edits;

/// How many earlier values are tried for each value.
const CHOICES: usize = 4;

pub(super) fn edits<'a>(program: &'a Program, edits: &mut Edits<'a, Program>) {
    let functions = program.ops().filter(|op| generic::is_function(*op));
    for (position, body) in functions.filter_map(|function| function.body(0).ok()).enumerate() {
        let first_alike = move |argument: Value<'a>| body.arguments().find(|other| other.ty() == argument.ty());
        edits.draft(program, (0, position), move |draft| {
            for argument in body.arguments() {
                draft.module.replace_uses(argument.id(), first_alike(argument)?.id()).ok()?;
            }
            draft.sweep(body.arguments())
        });
        for argument in body.arguments() {
            let others = body.arguments().filter(move |other| *other != argument && other.ty() == argument.ty());
            for other in others.take(CHOICES) {
                edits.draft(program, (2, position), move |draft| replace(draft, argument, other));
            }
            for other in body.arguments().filter(move |other| other.ty() != argument.ty()).take(CHOICES) {
                edits.draft(program, (6, position), move |draft| unify(draft, argument, other));
            }
        }
    }
    for (position, op) in program.ops().enumerate() {
        edits.draft(program, (1, position), move |draft| same_operands(draft, op));
        for result in op.results().filter(|result| !result.is_unused()) {
            let earlier = generic::visible(op).filter(|other| other.ty() == result.ty()).take(CHOICES);
            // An operand of another type suits users that take any type.
            for other in op.operands().take(CHOICES).chain(earlier) {
                edits.draft(program, (3, position), move |draft| replace(draft, result, other));
            }
            for other in generic::visible(op).filter(|other| other.ty() != result.ty()).take(CHOICES) {
                if generic::is_constant(op) {
                    edits.draft(program, (6, position), move |draft| unify(draft, result, other));
                }
            }
            for number in [1, 0] {
                edits.draft(program, (4, position), move |draft| make_constant(draft, op, result, number));
            }
        }
        for (index, operand) in op.operands().enumerate().filter(|(_, operand)| operand.use_count() == 1) {
            let others = generic::visible(op).filter(move |other| *other != operand && other.ty() == operand.ty());
            for other in others.take(CHOICES) {
                edits.draft(program, (5, position), move |draft| {
                    draft.module.set_operand(Use { op: op.id(), index }, other.id()).ok()?;
                    draft.sweep([operand])
                });
            }
        }
    }
}

fn replace<'a>(draft: &mut Draft<'a>, old: Value<'a>, new: Value<'a>) -> Option<()> {
    draft.module.replace_uses(old.id(), new.id()).ok()?;
    old.users()
        .filter(|user| generic::is_return(*user))
        .filter_map(Op::parent)
        .for_each(|function| draft.changed(function));
    draft.sweep([old])
}

/// Replaces a value by one of another type, and its type by that type everywhere.
fn unify<'a>(draft: &mut Draft<'a>, old: Value<'a>, new: Value<'a>) -> Option<()> {
    retype(draft, &mut |ty| (ty == old.ty()).then(|| new.ty().clone()))?;
    replace(draft, old, new)
}

/// Gives the op one value for all operands of a type.
fn same_operands<'a>(draft: &mut Draft<'a>, op: Op<'a>) -> Option<()> {
    let mut first = rustc_hash::FxHashMap::default();
    let operands: Vec<_> = op.operands().map(|operand| *first.entry(operand.ty()).or_insert(operand.id())).collect();
    (operands != op.operand_ids()).then_some(())?;
    draft.module.set_operands(op.id(), &operands).ok()?;
    draft.sweep(op.operands())
}

fn make_constant<'a>(draft: &mut Draft<'a>, op: Op<'a>, result: Value<'a>, number: i64) -> Option<()> {
    let constant = NewOp::new("arith.constant").attr("value", Attribute::number(number, result.ty()).ok()?);
    let constant = draft.module.insert_value(Position::Before(op.id()), constant.result(result.ty().clone())).ok()?;
    draft.module.replace_uses(result.id(), constant).ok()?;
    draft.sweep([result])
}
