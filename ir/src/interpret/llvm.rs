//! The few `llvm` ops that lowering a vector of one row leaves among the other dialects. None of them is declared.

use super::machine::{Datum, Machine, Tensor};
use super::{Scalar, Step, Stop, printing, vector};
use crate::{Attribute, Op, Type};

/// Whether a lowering to a 64-bit `index` holds values of the two types alike.
pub(super) fn is_held_alike(from: &Type, to: &Type) -> bool {
    let is_word = |ty: &Type| ty.element_or_self().is_index() || *ty.element_or_self() == Type::i64();
    let is_number = from.as_shaped().is_none() || from.as_vector().is_some();
    from == to
        || (is_number
            && is_word(from)
            && is_word(to)
            && from.with_element(to.element_or_self().clone()).as_ref() == Ok(to))
}

pub(super) fn run(machine: &mut Machine, op: Op<'_>) -> Step<Vec<Datum>> {
    if op.name() == "llvm.call" {
        return call(machine, op).map(|()| Vec::new());
    }
    let ty = op.result(0).map_err(|_| Stop::unsupported(op))?.ty();
    let result = match op.name() {
        "llvm.mlir.constant" if op.attr("value").and_then(Attribute::ty).is_some_and(|own| is_held_alike(&own, ty)) => {
            machine.constant(op, op.attr("value"), ty)?
        }
        "llvm.mlir.poison" if ty.as_opaque().is_none() => machine.constant(op, None, ty)?,
        "llvm.extractelement" => {
            Datum::Scalar(row(machine, op, 0)?.get(op, &[position(machine, op, 1)?]).unwrap_or(Scalar::Poison))
        }
        "llvm.insertelement" => {
            let mut vector = row(machine, op, 0)?;
            match vector.cell(op, &[position(machine, op, 2)?]) {
                Ok(cell) => *cell = machine.get(op.operand(1)?)?.scalar(op)?,
                Err(_) => vector.elements.fill(Scalar::Poison),
            }
            vector.into()
        }
        "llvm.shufflevector" => vector::shuffle(machine, op).and_then(|elements| vector::result(op, elements))?,
        _ => return Err(Stop::unsupported(op)),
    };
    Ok(vec![result])
}

fn row(machine: &mut Machine, op: Op<'_>, operand: usize) -> Step<Tensor> {
    let vector = machine.get(op.operand(operand)?)?;
    machine.elements_of(op, &vector).map(std::rc::Rc::unwrap_or_clone)
}

/// LLVM reads a position as unsigned, so what a negative one means depends on its width.
fn position(machine: &Machine, op: Op<'_>, operand: usize) -> Step<i64> {
    match machine.get(op.operand(operand)?)?.scalar(op)? {
        Scalar::Int(position @ 0..) => Ok(position),
        _ => Err(Stop::unknown(op)),
    }
}

fn call(machine: &mut Machine, op: Op<'_>) -> Step<()> {
    let callee = op.attr_as("callee", Attribute::as_symbol_ref)?;
    if !machine.symbols.find(op, callee).is_some_and(|function| function.regions().all(|body| body.is_empty())) {
        return Err(Stop::unsupported(op));
    }
    let arguments: Vec<_> = machine.all(op.operands())?.into_iter().zip(op.operand_types()).collect();
    printing::library_call(machine, op, callee.leaf(), &arguments)
}
