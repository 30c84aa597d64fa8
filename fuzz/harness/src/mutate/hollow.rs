//! Empties a region: down to its terminator, to an empty block, or to nothing, as in a declaration.

use shakedown_ir::{Attribute, Op, Position, RegionId, Type, Use};

use super::edit::{Edit, pick};
use crate::generic::function;

pub(super) fn apply(edit: &mut Edit<'_>) -> Option<()> {
    let op = edit.module.op(edit.op).ok()?;
    let holder = if op.region_count() > 0 { op } else { op.parent()? };
    let region = pick(edit.rng, holder.regions().filter(|region| !region.is_empty()))?;
    let (is_function, holder) = (function(holder) == Some(holder), holder.id());
    let ops: Vec<_> = region.ops().map(Op::id).collect();
    match edit.rng.u8(..8) {
        0..=3 => {
            edit.module.clear_region(region.id()).ok()?;
            if is_function {
                let op = edit.module.op(holder).ok()?;
                // Tools with properties keep a function's visibility among them.
                let with = |dictionary: &shakedown_ir::Dictionary| match dictionary.get("sym_name") {
                    Some(_) => dictionary.with("sym_visibility", Attribute::string("private")),
                    None => dictionary.clone(),
                };
                edit.module.set_dictionaries(holder, with(op.properties()), with(op.attributes())).ok()?;
            }
            Some(())
        }
        4 => edit.module.erase_ops(&ops).ok(),
        _ => down_to_terminator(edit, region.id()),
    }
}

pub(super) fn down_to_terminator(edit: &mut Edit<'_>, region: RegionId) -> Option<()> {
    let block = edit.module.region(region).ok()?.single_block()?;
    let (ops, block) = (block.ops().map(Op::id).collect::<Vec<_>>(), block.id());
    let (&end, body) = ops.split_last().filter(|(_, body)| !body.is_empty())?;
    let types: Vec<Type> = edit.module.op(end).ok()?.operand_types().cloned().collect();
    edit.module.move_op(end, Position::Start(block)).ok()?;
    for (index, ty) in types.iter().enumerate() {
        let value = edit.obtain(ty, end)?;
        edit.module.set_operand(Use { op: end, index }, value).ok()?;
    }
    edit.module.erase_ops(body).ok()
}
