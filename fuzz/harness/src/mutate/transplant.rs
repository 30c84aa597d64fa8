//! Brings in a top-level op of another program, such as a function or a transform script.

use shakedown_ir::{Mapping, Op, Position};

use super::edit::{Edit, pick};

pub(super) fn apply(edit: &mut Edit<'_>) -> Option<()> {
    let organ = pick(edit.rng, edit.donor.op(edit.donor.root()).ok()?.children())?;
    // It takes the place of a symbol of its name, or of a nameless op of its kind.
    let is_rival = |op: &Op<'_>| match organ.attr("sym_name") {
        Some(name) => op.attr("sym_name") == Some(name),
        None => op.name() == organ.name() && op.attr("sym_name").is_none(),
    };
    let rival = edit.module.op(edit.module.root()).ok()?.children().find(is_rival).map(|op| op.id());
    if let Some(rival) = rival {
        edit.module.erase_op(rival).ok()?;
    }
    let end = Position::End(edit.module.body().ok()?);
    edit.module.import_op(organ, end, &mut Mapping::default()).ok().map(drop)
}
