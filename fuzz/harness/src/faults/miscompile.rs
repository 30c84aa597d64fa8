//! Rewrites that leave valid IR, and are right for most inputs.

use shakedown_ir::{AffineKind, AffineMap, AffineOp, Attribute, Module, NewOp, Op, OpId, Position, Result};
use shakedown_passes::{Pass, PassContext};

use super::ops_named;

/// Replaces `op` by `name(left, right)`, where `right` is a constant.
fn replace_by_binary(module: &mut Module, op: OpId, name: &str, left: shakedown_ir::ValueId, right: i64) -> Result<()> {
    let (ty, before) = (module.op(op)?.result(0)?.ty().clone(), Position::Before(op));
    let constant = NewOp::new("arith.constant").attr("value", Attribute::number(right, &ty)?).result(ty.clone());
    let right = module.insert_value(before, constant)?;
    let result = module.insert_value(before, NewOp::new(name).operand(left).operand(right).result(ty))?;
    module.replace_op(op, &[result])
}

/// A shift rounds down, and a signed division towards zero.
pub(super) fn division_as_shift(pass: &Pass, module: &mut Module, root: OpId, context: &PassContext<'_>) -> Result<()> {
    for id in ops_named(module, root, "arith.divsi")? {
        let division = module.op(id)?;
        if let Some(divisor) = division.operand(1)?.constant_i64().filter(|by| *by > 1 && by.count_ones() == 1) {
            replace_by_binary(module, id, "arith.shrsi", division.operand(0)?.id(), divisor.trailing_zeros().into())?;
        }
    }
    pass.run(module, root, context)
}

/// Two comparisons of the same operands count as one, whatever they ask.
pub(super) fn ignored_predicate(pass: &Pass, module: &mut Module, root: OpId, context: &PassContext<'_>) -> Result<()> {
    pass.run(module, root, context)?;
    for id in ops_named(module, root, "arith.cmpi")? {
        let later = module.op(id)?;
        let is_alike =
            |earlier: &Op<'_>| earlier.name() == later.name() && earlier.operand_ids() == later.operand_ids();
        if let Some(earlier) = std::iter::successors(later.previous(), |op| op.previous()).find(is_alike) {
            let result = earlier.result(0)?.id();
            module.replace_op(id, &[result])?;
        }
    }
    Ok(())
}

/// A load from an invariant address leaves the loop, though the loop may store there.
pub(super) fn hoisted_load(pass: &Pass, module: &mut Module, root: OpId, context: &PassContext<'_>) -> Result<()> {
    pass.run(module, root, context)?;
    for id in ops_named(module, root, "memref.load")? {
        let load = module.op(id)?;
        let is_left = |each: &Op<'_>| {
            matches!(each.name(), "scf.for" | "affine.for") && load.operands().all(|at| !at.is_defined_inside(*each))
        };
        if let Some(each) = load.parent().filter(is_left) {
            module.move_op(id, Position::Before(each.id()))?;
        }
    }
    Ok(())
}

/// `mod` is never negative, but a remainder has the sign of its dividend.
pub(super) fn signed_modulo(pass: &Pass, module: &mut Module, root: OpId, context: &PassContext<'_>) -> Result<()> {
    for id in ops_named(module, root, "affine.apply")? {
        let apply = module.op(id)?;
        let map = apply.attr_as("map", Attribute::as_affine_map)?;
        // Other affine ops could not take the result of a remainder.
        let feeds_affine = apply.result(0)?.users().any(|user| user.dialect() == "affine");
        if let [result] = &map.results[..]
            && let AffineKind::Binary(AffineOp::Mod, dividend, divisor) = result.kind()
            && let Some(divisor) = divisor.as_constant().filter(|divisor| *divisor > 0 && !feeds_affine)
        {
            let inner = Attribute::affine_map(AffineMap { results: vec![dividend.clone()], ..*map })?;
            let dividend = module.insert_value(Position::Before(id), NewOp::like(apply).attr("map", inner))?;
            replace_by_binary(module, id, "arith.remsi", dividend, divisor)?;
        }
    }
    pass.run(module, root, context)
}
