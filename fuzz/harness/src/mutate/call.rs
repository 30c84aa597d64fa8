//! Calls the function around an op: from itself, or from a new function, which makes it private.

use shakedown_ir::{Attribute, NewOp, OpId, Position};

use super::edit::{Edit, one_in};
use super::host;
use crate::generic::{FUNCTION_TYPE, function};

pub(super) fn apply(edit: &mut Edit<'_>) -> Option<()> {
    let (callee, _, call) = callee(edit)?;
    if callee == edit.op || !one_in(edit.rng, 3) {
        let call = from_a_new_function(edit)?;
        if one_in(edit.rng, 3) {
            edit.op = call;
            edit.mend_signatures();
            host::llvm_function(edit)?;
        }
        return Some(());
    }
    let operands = edit.module.op(callee).ok()?.body(0).ok()?.argument_ids().to_vec();
    let call = edit.module.insert(Position::Before(edit.op), call.group(operands)).ok()?;
    edit.keep_alive(call)
}

/// The function around the op, its name, and a call of it that lacks operands.
fn callee(edit: &Edit<'_>) -> Option<(OpId, String, NewOp)> {
    let callee = function(edit.op()?).filter(|function| function.name() == "func.func")?;
    let (name, types) = (callee.attr("sym_name")?.as_str()?, callee.attr(FUNCTION_TYPE)?.as_type()?.as_function()?);
    let call = NewOp::new("func.call").attr("callee", Attribute::symbol(name)).results(types.results.iter().cloned());
    Some((callee.id(), name.to_owned(), call))
}

/// Returns the call.
pub(super) fn from_a_new_function(edit: &mut Edit<'_>) -> Option<OpId> {
    let (callee, name, call) = callee(edit)?;
    let signature = edit.module.op(callee).ok()?.attr(FUNCTION_TYPE)?.clone();
    let types = signature.as_type()?.as_function()?;
    let caller = NewOp::new("func.func").regions(1).attr("sym_name", Attribute::string(&format!("{name}_caller")));
    let caller = edit.module.insert(Position::After(callee), caller.attr(FUNCTION_TYPE, signature.clone())).ok()?;
    let body = edit.module.add_body(caller, 0, []).ok()?;
    let end = edit.module.insert(Position::End(body), NewOp::new("func.return")).ok()?;
    let operands = types.inputs.iter().map(|ty| edit.obtain(ty, end)).collect::<Option<Vec<_>>>()?;
    let call = edit.module.insert(Position::Before(end), call.group(operands)).ok()?;
    if edit.rng.bool() {
        edit.keep_alive(call)?;
    }
    edit.module.set_attr(callee, "sym_visibility", Attribute::string("private")).ok()?;
    Some(call)
}
