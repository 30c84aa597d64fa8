//! Changes the type of one operand or result alone, which finds what a verifier forgets to compare.

use super::edit::{Edit, one_in, pick};
use super::{element, shape};
use crate::generic::{entries, may_parse};

pub(super) fn apply(edit: &mut Edit<'_>) -> Option<()> {
    let op = edit.module.op(edit.op).ok()?;
    let arguments = entries(op).flat_map(|block| block.arguments());
    let defined = pick(edit.rng, op.results().chain(arguments)).map(|value| (value.id(), value.ty().clone()));
    let defined = defined.filter(|_| op.operand_count() == 0 || one_in(edit.rng, 3));
    let operand = edit.operand();
    let old = defined.as_ref().map(|(_, ty)| ty).or(operand.as_ref().map(|(_, ty)| ty))?;
    let new = if old.as_shaped().is_some() != one_in(edit.rng, 4) {
        shape::other_than(old, edit.rng)?
    } else {
        old.with_element(element::other_than(old.element_or_self(), edit.rng)?).ok()?
    };
    may_parse(&new).then_some(())?;
    match defined {
        Some((value, _)) => edit.module.set_type(value, new).ok(),
        None => {
            let value = edit.obtain(&new, edit.op)?;
            edit.module.set_operand(operand?.0, value).ok()
        }
    }
}
