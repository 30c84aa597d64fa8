//! Repeats an op at a later place, inside other regions too.

use shakedown_ir::{Attribute, Mapping, Op, Position};

use super::edit::{Edit, pick};

pub(super) fn apply(edit: &mut Edit<'_>) -> Option<()> {
    let op = edit.module.op(edit.op).ok()?;
    if let Some(name) = op.attr("sym_name").and_then(Attribute::as_str) {
        let name = Attribute::string(&format!("{name}_again"));
        let copy = edit.module.clone_op(edit.op, Position::After(edit.op), &mut Mapping::default()).ok()?;
        return edit.module.set_attr(copy, "sym_name", name).ok();
    }
    let later = pick(edit.rng, std::iter::successors(op.next(), |op| op.next()).flat_map(Op::walk))?.id();
    let copy = edit.module.clone_op(edit.op, Position::Before(later), &mut Mapping::default()).ok()?;
    edit.keep_alive(copy)
}
