//! Rewrites that leave valid IR, and are right for most inputs.

use shakedown_ir::{Attribute, Module, NewOp, Op, OpId, Position, Result};
use shakedown_passes::{Pass, PassContext};

use super::ops_named;

/// A shift rounds down, and a signed division towards zero.
pub(super) fn division_as_shift(pass: &Pass, module: &mut Module, root: OpId, context: &PassContext<'_>) -> Result<()> {
    for id in ops_named(module, root, "arith.divsi")? {
        let division = module.op(id)?;
        if let Some(divisor) = division.operand(1)?.constant_i64().filter(|by| *by > 1 && by.count_ones() == 1) {
            let (dividend, ty) = (division.operand(0)?.id(), division.result(0)?.ty().clone());
            let amount = Attribute::number(divisor.trailing_zeros().into(), &ty)?;
            let amount = NewOp::new("arith.constant").attr("value", amount).result(ty.clone());
            let amount = module.insert_value(Position::Before(id), amount)?;
            let shift = NewOp::new("arith.shrsi").operand(dividend).operand(amount).result(ty);
            let shifted = module.insert_value(Position::Before(id), shift)?;
            module.replace_op(id, &[shifted])?;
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

/// `mod` is never negative, so a negative remainder has the divisor added. Here that step is dropped.
pub(super) fn signed_modulo(pass: &Pass, module: &mut Module, root: OpId, context: &PassContext<'_>) -> Result<()> {
    let earlier = ops_named(module, root, "arith.select")?;
    pass.run(module, root, context)?;
    for id in ops_named(module, root, "arith.select")?.into_iter().filter(|id| !earlier.contains(id)) {
        let (corrected, remainder) = (module.op(id)?.operand(1)?, module.op(id)?.operand(2)?);
        let adds_to_it = |op: Op<'_>| op.name() == "arith.addi" && op.operands().any(|it| it.id() == remainder.id());
        if remainder.defining_op().is_some_and(|op| op.name() == "arith.remsi")
            && corrected.defining_op().is_some_and(adds_to_it)
        {
            module.replace_op(id, &[remainder.id()])?;
        }
    }
    Ok(())
}
