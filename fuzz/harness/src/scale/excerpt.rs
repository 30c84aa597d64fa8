//! A few ops of a program as a program of their own.

use std::collections::hash_map::Entry;

use shakedown_ir::{Mapping, Module, NewOp, Op, Position};

use crate::domain::{is_from_constants, is_list};
use crate::generic::{inputs, mend_signature, new_function};

/// A function of `op`, the constants and lists that it uses, and its producers of the same dialect up to a `depth`. All else
/// that they use becomes an argument.
pub fn excerpt(op: Op<'_>, depth: usize) -> Option<Module> {
    let mut ops = Vec::new();
    gather(op, depth, &mut ops);
    let mut module = Module::new();
    let end = Position::End(module.body().ok()?);
    let function = module.insert(end, new_function("f", Vec::new(), Vec::new())?).ok()?;
    let body = module.add_body(function, 0, []).ok()?;
    let mut mapping = Mapping::default();
    for &op in &ops {
        for value in inputs(op) {
            if let Entry::Vacant(slot) = mapping.values.entry(value.id()) {
                slot.insert(module.add_argument(body, value.ty().clone()).ok()?);
            }
        }
        module.import_op(op, Position::End(body), &mut mapping).ok()?;
    }
    let results = op.result_ids().iter().map(|&result| mapping.value(result));
    module.insert(Position::End(body), NewOp::new("func.return").group(results)).ok()?;
    mend_signature(&mut module, function)?;
    Some(module)
}

/// Each after its producers.
fn gather<'m>(op: Op<'m>, depth: usize, ops: &mut Vec<Op<'m>>) {
    for producer in op.operands().filter_map(|value| value.defining_op()) {
        if producer.results().all(is_from_constants)
            || is_list(producer)
            || depth > 0 && producer.dialect() == op.dialect()
        {
            gather(producer, depth.saturating_sub(1), ops);
        }
    }
    if !ops.contains(&op) {
        ops.push(op);
    }
}
