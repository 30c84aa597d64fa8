//! Ops with an evaluation hook, on scalars, vectors and tensors.

use smallvec::SmallVec;

use super::machine::{Datum, Machine, Tensor};
use super::scalar::{float_kind, settle};
use super::{EvalFn, Lane, Scalar, Step, Stop};
use crate::{FloatKind, Op, Type};

/// The operand of a `select` whose condition is one scalar. It may be a whole tensor, a buffer or a function.
fn chosen(machine: &Machine, op: Op<'_>) -> Step<Option<Datum>> {
    if op.name() != "arith.select" {
        return Ok(None);
    }
    match machine.get(op.operand(0)?)? {
        Datum::Scalar(Scalar::Int(condition)) => machine.get(op.operand(if condition != 0 { 1 } else { 2 })?).map(Some),
        _ => Ok(None),
    }
}

pub(super) fn run(machine: &mut Machine, op: Op<'_>, evaluate: EvalFn) -> Step<Vec<Datum>> {
    if let Some(datum) = chosen(machine, op)? {
        return Ok(vec![datum]);
    }
    let operands = machine.all(op.operands())?;
    on(machine, op, evaluate, &operands)
}

/// Processors with instructions for `bf16` take its subnormal numbers for zero, and TOSA allows that of any float.
pub(super) fn may_be_flushed(op: Op<'_>, value: Scalar, ty: &Type) -> bool {
    let least = match float_kind(ty) {
        Ok(FloatKind::BF16) => f32::MIN_POSITIVE.into(),
        Ok(FloatKind::F32) if op.dialect() == "tosa" => f32::MIN_POSITIVE.into(),
        Ok(FloatKind::F16) if op.dialect() == "tosa" => 0.5f64.powi(14),
        _ => return false,
    };
    matches!(value, Scalar::Float(value) if value != 0.0 && value.abs() < least)
}

/// A scalar among the operands goes with every element of the others.
pub(super) fn on(machine: &mut Machine, op: Op<'_>, evaluate: EvalFn, operands: &[Datum]) -> Step<Vec<Datum>> {
    let mut tensors = operands.iter().filter(|datum| matches!(datum, Datum::Tensor(_))).map(Datum::shape);
    let shape = tensors.next();
    if tensors.any(|other| Some(other) != shape) {
        return Err(Stop::misuse(op, "has operands of different shapes"));
    }
    let element = |result: usize, ty: &Type, position: usize| {
        let lane = |(datum, ty): (&Datum, _)| match datum {
            Datum::Tensor(tensor) => tensor.elements.get(position).map(|scalar| (*scalar, Type::element_or_self(ty))),
            Datum::Scalar(scalar) => Some((*scalar, Type::element_or_self(ty))),
            Datum::Buffer(_) | Datum::Function(_) | Datum::Complex(..) => None,
        };
        let operands: Option<SmallVec<[_; 3]>> = operands.iter().zip(op.operand_types()).map(lane).collect();
        let operands = operands.ok_or_else(|| Stop::unsupported(op))?;
        let result_type = ty.element_or_self();
        let value = settle(evaluate(&Lane { op, operands: &operands, result, result_type }))?;
        let is_open = operands.iter().chain([&(value, result_type)]).any(|(value, ty)| may_be_flushed(op, *value, ty));
        Ok(if is_open && value != Scalar::Poison { Scalar::Unknown } else { value })
    };
    let compute = |(result, ty)| {
        let Some(shape) = shape else { return element(result, ty, 0).map(Datum::Scalar) };
        let elements = (0..machine.afford(op, shape)?).map(|position| element(result, ty, position));
        Ok(Tensor { shape: shape.to_vec(), elements: elements.collect::<Step<_>>()? }.into())
    };
    op.result_types().enumerate().map(compute).collect()
}
