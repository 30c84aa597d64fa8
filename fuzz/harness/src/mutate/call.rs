//! Calls the function around an op: from itself, or from a new function, which makes it private.

use shakedown_ir::{Attribute, NewOp, Position};

use super::edit::{Edit, function, one_in};

pub(super) fn apply(edit: &mut Edit<'_>) -> Option<()> {
    let callee = function(edit.op()?).filter(|function| function.name() == "func.func")?;
    let name = callee.attr("sym_name")?.as_str()?.to_owned();
    let (signature, callee) = (callee.attr("function_type")?.clone(), callee.id());
    let types = signature.as_type()?.as_function()?;
    let call = NewOp::new("func.call").attr("callee", Attribute::symbol(&name)).results(types.results.iter().cloned());
    if callee != edit.op && one_in(edit.rng, 3) {
        let operands = edit.module.op(callee).ok()?.body(0).ok()?.argument_ids().to_vec();
        let call = edit.module.insert(Position::Before(edit.op), call.group(operands)).ok()?;
        return edit.keep_alive(call);
    }
    let caller = NewOp::new("func.func").regions(1).attr("sym_name", Attribute::string(&format!("{name}_caller")));
    let caller = edit.module.insert(Position::After(callee), caller.attr("function_type", signature.clone())).ok()?;
    let body = edit.module.add_body(caller, 0, []).ok()?;
    let end = edit.module.insert(Position::End(body), NewOp::new("func.return")).ok()?;
    let operands = types.inputs.iter().map(|ty| edit.obtain(ty, end)).collect::<Option<Vec<_>>>()?;
    let call = edit.module.insert(Position::Before(end), call.group(operands)).ok()?;
    if edit.rng.bool() {
        edit.keep_alive(call)?;
    }
    edit.module.set_attr(callee, "sym_visibility", Attribute::string("private")).ok()
}
