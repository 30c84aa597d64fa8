//! Puts a function's body into another kind of function, as in a program that is half lowered.

use shakedown_ir::{Attribute, FloatKind, NewOp, Op, OpId, Position, Type, ValueId};

use super::edit::{Edit, one_in, pick};
use crate::generic::{CAST, FUNCTION_TYPE, can_grow, function, signature, visible};

pub(super) fn apply(edit: &mut Edit<'_>) -> Option<()> {
    match edit.rng.u8(..8) {
        0..=3 => llvm_function(edit),
        4 => gpu_function(edit),
        _ => foreign_return(edit),
    }
}

/// The `func.func` around the op, and its returns.
fn plain_function<'m>(edit: &'m Edit<'_>) -> Option<(Op<'m>, Vec<OpId>)> {
    let own = function(edit.op()?).filter(|own| own.name() == "func.func" && own.children().next().is_some())?;
    Some((own, own.children().filter(|op| op.name() == "func.return").map(Op::id).collect()))
}

fn is_llvm_type(ty: &Type) -> bool {
    let is_scalar = |ty: &Type| {
        ty.signless_width().is_some_and(|width| width > 0)
            || matches!(ty.as_float(), Some(FloatKind::F16 | FloatKind::F32 | FloatKind::F64))
    };
    is_scalar(ty) || ty.as_vector().is_some() && ty.rank() == Some(1) && is_scalar(ty.element_or_self())
}

/// Values of other types cross its border through casts, as a conversion leaves them.
pub(super) fn llvm_function(edit: &mut Edit<'_>) -> Option<()> {
    let (old, returns) = plain_function(edit).filter(|&(old, _)| can_grow(old))?;
    let (entry, name) = (old.body(0).ok()?, old.attr("sym_name")?.clone());
    let arguments: Vec<_> = entry.arguments().map(|value| (value.id(), value.ty().clone())).collect();
    let results = signature(old)?.1;
    let result = match results {
        [] => None,
        [only] if is_llvm_type(only) => Some(only.clone()),
        _ => Some(Type::i64()),
    };
    let (old, entry, mut inputs) = (old.id(), entry.id(), Vec::new());
    for (argument, ty) in arguments {
        inputs.push(if is_llvm_type(&ty) { ty.to_string() } else { "i64".to_owned() });
        if !is_llvm_type(&ty) {
            let cast = edit.module.insert(Position::Start(entry), NewOp::new(CAST).result(ty)).ok()?;
            edit.module.replace_uses(argument, *edit.module.op(cast).ok()?.result_ids().first()?).ok()?;
            edit.module.set_type(argument, Type::i64()).ok()?;
            edit.module.set_operands(cast, &[argument]).ok()?;
        }
    }
    for end in returns {
        let op = edit.module.op(end).ok()?;
        let mut values = op.operand_ids();
        if let Some(result) = result.clone().filter(|result| !op.operand_types().eq([result])) {
            let cast = NewOp::new(CAST).group(values).result(result);
            values = vec![edit.module.insert_value(Position::Before(end), cast).ok()?];
        }
        replace_end(edit, end, "llvm.return", values)?;
    }
    let result = result.map_or_else(|| "void".to_owned(), |result| result.to_string());
    let signature = Attribute::of_type(format!("!llvm.func<{result} ({})>", inputs.join(", ")).parse().ok()?).ok()?;
    let new = NewOp::new("llvm.func").regions(1).attr("sym_name", name).attr(FUNCTION_TYPE, signature);
    rehouse(edit, old, new, Position::Before(old))
}

/// In a `gpu.module`, which is where the passes for devices run.
pub(super) fn gpu_function(edit: &mut Edit<'_>) -> Option<()> {
    let (old, returns) = plain_function(edit).filter(|&(old, _)| can_grow(old))?;
    let new = NewOp::new("gpu.func").regions(1).attr("sym_name", old.attr("sym_name")?.clone());
    let (new, old) = (new.attr(FUNCTION_TYPE, old.attr(FUNCTION_TYPE)?.clone()), old.id());
    for end in returns {
        replace_end(edit, end, "gpu.return", edit.module.op(end).ok()?.operand_ids())?;
    }
    let holder = NewOp::new("gpu.module").regions(1).attr("sym_name", Attribute::string("device"));
    let holder = edit.module.insert(Position::Before(old), holder).ok()?;
    let body = edit.module.add_body(holder, 0, []).ok()?;
    rehouse(edit, old, new, Position::End(body))
}

/// Another dialect's return does not know the function, so nothing compares what it returns with the signature.
pub(super) fn foreign_return(edit: &mut Edit<'_>) -> Option<()> {
    let returns = plain_function(edit)?.1;
    let end = edit.module.op(pick(edit.rng, returns)?).ok()?;
    let own = end.operands().next().filter(|_| one_in(edit.rng, 3));
    let value = own.or_else(|| pick(edit.rng, visible(end).filter(|value| is_llvm_type(value.ty()))));
    let (end, value) = (end.id(), value.map(|value| value.id()));
    let value = match edit.rng.u8(..4) {
        0 => None,
        1 => value,
        _ => {
            let width = edit.rng.choice([1, 8, 32, 64])?;
            edit.constant(&Type::integer(width).ok()?, end)
        }
    };
    let name = match value {
        _ if !one_in(edit.rng, 4) => "llvm.return",
        Some(_) => "spirv.ReturnValue",
        None => "spirv.Return",
    };
    replace_end(edit, end, name, Vec::from_iter(value))
}

fn replace_end(edit: &mut Edit<'_>, end: OpId, name: &str, values: Vec<ValueId>) -> Option<()> {
    edit.module.insert(Position::Before(end), NewOp::new(name).group(values)).ok()?;
    edit.module.erase_op(end).ok()
}

fn rehouse(edit: &mut Edit<'_>, old: OpId, new: NewOp, position: Position) -> Option<()> {
    let new = edit.module.insert(position, new).ok()?;
    let region = |op| Some(edit.module.op(op).ok()?.region(0).ok()?.id());
    let (from, to) = (region(old)?, region(new)?);
    edit.module.move_blocks(from, to, None).ok()?;
    edit.module.erase_op(old).ok()
}
