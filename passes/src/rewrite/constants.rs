//! Gathers constants at the start of their function, one op for each.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use shakedown_ir::{BlockId, Module, Op, OpId, Position, Region, Result, Traits};

/// Moves each constant to the start of the outermost block that it may stand in, and merges equal ones.
pub(crate) fn hoist_constants(module: &mut Module, root: OpId) -> Result<()> {
    let mut scopes: Vec<Region<'_>> = module.op(root)?.regions().collect();
    let mut found = Vec::new();
    while let Some(scope) = scopes.pop() {
        let mut constants = Vec::new();
        collect(scope, &mut constants, &mut scopes);
        found.extend(scope.entry().map(|entry| (entry.id(), first_of_each(constants))));
    }
    found.into_iter().try_for_each(|(entry, constants)| gather(module, entry, constants))
}

fn collect<'m>(region: Region<'m>, constants: &mut Vec<Op<'m>>, scopes: &mut Vec<Region<'m>>) {
    for op in region.ops() {
        if op.has(Traits::CONSTANT) && op.result_count() == 1 {
            constants.push(op);
        } else if crate::control_flow::may_be_isolated(op) {
            scopes.extend(op.regions());
        } else {
            op.regions().for_each(|inner| collect(inner, constants, scopes));
        }
    }
}

/// Each constant, with the earlier one that it equals.
fn first_of_each(constants: Vec<Op<'_>>) -> Vec<(OpId, Option<OpId>)> {
    let mut firsts = FxHashMap::default();
    let pair = |op: Op<'_>, earlier| (op.id(), earlier);
    let paired = constants.into_iter().map(|op| {
        match firsts.entry((op.name(), op.attr_or_default("value"), op.result_types().next())) {
            Entry::Occupied(first) => pair(op, Some(*first.get())),
            Entry::Vacant(slot) => {
                slot.insert(op.id());
                pair(op, None)
            }
        }
    });
    paired.collect()
}

fn gather(module: &mut Module, entry: BlockId, constants: Vec<(OpId, Option<OpId>)>) -> Result<()> {
    let mut position = Position::Start(entry);
    for (constant, earlier) in constants {
        if let Some(earlier) = earlier {
            let value = module.op(earlier)?.result(0)?.id();
            module.replace_op(constant, &[value])?;
        } else {
            module.move_op(constant, position)?;
            position = Position::After(constant);
        }
    }
    Ok(())
}
