//! Invalid output, a rewrite that never ends, and a stack overflow.

use std::hint::black_box;

use shakedown_ir::{Attribute, Module, Op, OpId, Result, SymbolTables, Visibility};
use shakedown_passes::{Pass, PassContext};

use super::{announce, ops_named};

/// The function that `user` names in this attribute.
fn referenced<'m>(user: Op<'m>, attribute: &str) -> Option<Op<'m>> {
    SymbolTables::default().find(user, user.attr(attribute).and_then(Attribute::as_symbol_ref)?)
}

/// Only a call keeps a private function alive; taking its address does not.
pub(super) fn dangling_address(pass: &Pass, module: &mut Module, root: OpId, context: &PassContext<'_>) -> Result<()> {
    pass.run(module, root, context)?;
    let root = module.op(root)?;
    let named_by = |name: &'static str, attribute: &'static str| {
        root.walk().filter(move |op| op.name() == name).filter_map(move |user| referenced(user, attribute))
    };
    let is_dead = |function: &Op<'_>| {
        function.visibility() == Visibility::Private
            && named_by("func.call", "callee").all(|called| called != *function)
    };
    let dead = named_by("func.constant", "value").find(is_dead).map(Op::id);
    dead.map_or(Ok(()), |function| module.erase_op(function))
}

/// Moves the constant factor of a product to the right, and does not see that both may be constants.
pub(super) fn endless_swap(pass: &Pass, module: &mut Module, root: OpId, context: &PassContext<'_>) -> Result<()> {
    for product in ops_named(module, root, "arith.muli")? {
        let mut swaps = 0u64;
        while module.op(product)?.operand(0)?.constant().is_some() {
            let mut operands = module.op(product)?.operand_ids();
            operands.reverse();
            module.set_operands(product, &operands)?;
            swaps += 1;
            if swaps == 2 {
                announce(pass);
            }
        }
    }
    pass.run(module, root, context)
}

/// Works out what inlining each function would cost, and does not see that a function may call itself.
pub(super) fn recursive_cost(pass: &Pass, module: &mut Module, root: OpId, context: &PassContext<'_>) -> Result<()> {
    fn cost(pass: &Pass, function: Op<'_>, depth: usize) -> usize {
        if depth == function.module().op_count() {
            announce(pass);
        }
        // A large frame, so that the stack ends before the run counts as a hang.
        let frame = black_box([0u8; 4096]);
        let callees = function.walk().filter(|op| op.name() == "func.call").filter_map(|op| referenced(op, "callee"));
        let deepest = callees.map(|callee| cost(pass, callee, depth + 1)).max();
        deepest.unwrap_or(0) + black_box(&frame).len()
    }
    for function in ops_named(module, root, "func.func")? {
        black_box(cost(pass, module.op(function)?, 0));
    }
    pass.run(module, root, context)
}
