//! Removes an op, and gives its users other values.

use super::edit::Edit;

pub(super) fn apply(edit: &mut Edit<'_>) -> Option<()> {
    let types: Vec<_> = edit.op()?.result_types().cloned().collect();
    let others = types.iter().map(|ty| edit.obtain(ty, edit.op)).collect::<Option<Vec<_>>>()?;
    edit.module.replace_op(edit.op, &others).ok()
}
