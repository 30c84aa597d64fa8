//! Rules for `scf`.

mod carried;
mod conditionals;
mod loops;

use shakedown_ir::{Op, OpId, Region, Value, ValueId};

pub(super) use self::loops::Trips;
use crate::control_flow::replace_by_body;
use crate::rewrite::{Rewrite, RuleTable, edit, replace_uses};

pub(super) const RULES: &[RuleTable] = &[conditionals::RULES, loops::RULES, carried::RULES];

/// The terminator of a region of one block.
pub(super) fn end_of(op: Op<'_>, region: usize) -> Option<Op<'_>> {
    op.regions().nth(region).and_then(Region::single_block)?.last()
}

/// Replaces the op by one of its regions, which takes no arguments. An empty region does nothing.
pub(super) fn keep_only_region(op: Op<'_>, region: usize) -> Option<Rewrite> {
    let (body, op) = (op.regions().nth(region)?.entry().map(|body| body.id()), op.id());
    edit(move |module| match body {
        Some(body) => replace_by_body(module, op, body, &[]),
        None => module.erase_op(op),
    })
}

/// Gives the uses of each value to its partner.
fn forward<'m>(op: Op<'m>, pairs: impl Iterator<Item = (Value<'m>, Value<'m>)>) -> Option<Rewrite> {
    replace_uses(op, pairs.map(|(old, new)| (old, new.into())))
}

/// Erases `values`, if there are any, with the operands that flow into them: of the last operands of each of
/// `senders`, as many as there are flags, those whose flag is set.
fn drop_positions(values: Vec<ValueId>, senders: &[Op<'_>], dropped: Vec<bool>) -> Option<Rewrite> {
    let senders: Vec<OpId> = senders.iter().map(|op| op.id()).collect();
    let values = Some(values).filter(|values| !values.is_empty())?;
    edit(move |module| {
        for op in senders {
            let mut operands = module.op(op)?.operand_ids();
            let mut flags = std::iter::repeat_n(&false, operands.len().saturating_sub(dropped.len())).chain(&dropped);
            operands.retain(|_| flags.next() != Some(&true));
            module.set_operands(op, &operands)?;
        }
        module.erase_values(&values)
    })
}

/// Those of `values` whose flag is set.
fn flagged<'m>(values: impl Iterator<Item = Value<'m>>, flags: &[bool]) -> Vec<ValueId> {
    values.zip(flags).filter(|(_, flag)| **flag).map(|(value, _)| value.id()).collect()
}
