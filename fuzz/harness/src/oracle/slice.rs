//! The part of a function that one of its ops needs, as a program that returns what the op gives.

use rustc_hash::FxHashSet;
use shakedown_ir::{Mapping, Module, NewOp, Op, Position, Value};

use crate::generic::{inputs, mend_signature, new_function};

/// Values from outside the op's block become arguments, and so do those that are `cut`. The ops must have no effects.
pub fn slice(op: Op<'_>, mut cut: impl FnMut(Value<'_>) -> bool) -> Option<Module> {
    let mut module = Module::new();
    let function =
        module.insert(Position::End(module.body().ok()?), new_function("f", Vec::new(), Vec::new())?).ok()?;
    let (body, mut mapping) = (module.add_body(function, 0, []).ok()?, Mapping::default());
    let (mut needed, mut pending) = (FxHashSet::from_iter([op.id()]), vec![op]);
    while let Some(user) = pending.pop() {
        for value in inputs(user) {
            match value.defining_op().filter(|producer| producer.block() == op.block()) {
                _ if mapping.values.contains_key(&value.id()) => {}
                Some(producer) if needed.contains(&producer.id()) => {}
                Some(producer) if !cut(value) => {
                    needed.insert(producer.id());
                    pending.push(producer);
                }
                _ => _ = mapping.values.insert(value.id(), module.add_argument(body, value.ty().clone()).ok()?),
            }
        }
    }
    for needed in op.block()?.ops().filter(|other| needed.contains(&other.id())) {
        module.import_op(needed, Position::End(body), &mut mapping).ok()?;
    }
    let results = op.result_ids().iter().map(|&result| mapping.value(result));
    module.insert(Position::End(body), NewOp::new("func.return").group(results)).ok()?;
    mend_signature(&mut module, function).map(|()| module)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slice_has_what_its_op_needs_and_nothing_else() {
        let text = "func.func @g(%a: i8, %b: i8) -> i8 { %c = arith.constant 3 : i8 \n %0 = arith.addi %b, %c : i8
            %1 = arith.xori %a, %a : i8 \n %2 = arith.muli %0, %0 : i8 \n return %1 : i8 }";
        let module = Module::parse(text).unwrap();
        let product = module.walk().find(|op| op.name() == "arith.muli").unwrap();
        let outline = |sliced: Module| {
            sliced.verify().unwrap();
            (sliced.walk().find_map(Op::as_function).unwrap().ty().inputs.len(), sliced.walk().count() - 3)
        };
        assert_eq!(outline(slice(product, |_| false).unwrap()), (1, 3));
        assert_eq!(outline(slice(product, |value| value.constant().is_some()).unwrap()), (2, 2));
    }
}
