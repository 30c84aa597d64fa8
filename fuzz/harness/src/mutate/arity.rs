//! Adds or takes away operands, results and block arguments.

use shakedown_ir::Op;

use super::edit::{Edit, pick};
use crate::generic::{entries, operand_groups, set_segments, types_around, visible};

pub(super) fn apply(edit: &mut Edit<'_>) -> Option<()> {
    match edit.rng.u8(..8) {
        0..=4 => operands(edit),
        5 => {
            let types = types_around(edit.op()?);
            let ty = pick(edit.rng, types)?;
            match edit.op()?.body(0).map(|block| block.id()) {
                Ok(block) => edit.module.add_argument(block, ty).ok().map(drop),
                Err(_) => edit.module.add_result(edit.op, ty).ok().map(drop),
            }
        }
        _ => drop_value(edit),
    }
}

/// One group of operands grows, shrinks or becomes empty.
fn operands(edit: &mut Edit<'_>) -> Option<()> {
    let op = edit.module.op(edit.op).ok()?;
    let mut operands = op.operand_ids();
    let groups = operand_groups(op);
    let mut sizes: Vec<usize> = groups.iter().map(ExactSizeIterator::len).collect();
    let group = edit.rng.choice(0..sizes.len())?;
    let end = groups[group].end;
    if sizes[group] > 0 && edit.rng.u8(..3) > 0 {
        let gone = if edit.rng.bool() { sizes[group] } else { 1 };
        operands.drain(end - gone..end);
        sizes[group] -= gone;
    } else {
        let extra = if sizes[group] > 0 { operands[end - 1] } else { pick(edit.rng, visible(op))?.id() };
        operands.insert(end, extra);
        sizes[group] += 1;
    }
    edit.module.set_operands(edit.op, &operands).ok()?;
    set_segments(&mut edit.module, edit.op, sizes)
}

fn drop_value(edit: &mut Edit<'_>) -> Option<()> {
    let op: Op<'_> = edit.module.op(edit.op).ok()?;
    let arguments = entries(op).flat_map(|block| block.arguments());
    let value = pick(edit.rng, op.results().chain(arguments))?;
    let (is_used, ty, value) = (!value.is_unused(), value.ty().clone(), value.id());
    if is_used {
        let other = edit.unknown(&ty, edit.op)?;
        edit.module.replace_uses(value, other).ok()?;
    }
    edit.module.erase_values(&[value]).ok()
}
