mod casts;
mod float;
mod integer;

use super::prelude::*;
use crate::interpret::{Evaluated, Lane, Scalar, Special};
use crate::{AttrKind, TypeKind};

pub(super) use casts::integer_to_float;
pub(super) use float::{FASTMATH, binary as float_binary, unary as float_unary};

pub(super) const INT_LIKE: TypeSet = Elements::SIGNLESS_OR_INDEX.like();
pub(super) const FLOAT_LIKE: TypeSet = Elements::FLOAT.like();

pub(super) fn ops() -> Vec<OpDef> {
    let constant = OpDef::new("arith.constant")
        .attr("value", AttrRule::Typed)
        .result("result", SameAs("value"))
        .traits(Traits::CONSTANT)
        .pure()
        .format("attr-dict $value")
        .verify(verify_constant);
    let select = elementwise("arith.select")
        .operand("condition", Elements::I1.like())
        .operand("true_value", SameAs("result"))
        .operand("false_value", SameAs("result"))
        .result("result", TypeSet::ANY)
        .format("$condition `,` $true_value `,` $false_value attr-dict `:` custom<types>")
        .directive("types", parse_select_types, print_select_types)
        .verify(verify_select)
        .evaluate(select);
    [constant, select].into_iter().chain(integer::ops()).chain(float::ops()).chain(casts::ops()).collect()
}

pub(super) fn elementwise(name: &'static str) -> OpDef {
    OpDef::new(name).traits(Traits::ELEMENTWISE).pure()
}

/// Operands and a result that all have one type of `set`.
pub(super) fn uniform(name: &'static str, operands: &[&'static str], set: TypeSet) -> OpDef {
    operands.iter().fold(elementwise(name), |def, operand| def.operand(operand, SameAs("result"))).result("result", set)
}

fn verify_constant(op: Op<'_>) -> Result<()> {
    let ty = op.result(0)?.ty();
    let signed = matches!(ty.kind(), TypeKind::Integer(..)) && ty.signless_width().is_none();
    require!(op, !signed, "integer return type must be signless");
    let supported = match op.attr_as("value", Some)?.kind() {
        AttrKind::Integer(_) | AttrKind::Float(_) | AttrKind::Dense(_) => true,
        AttrKind::Opaque(..) => ty.as_shaped().is_some(),
        _ => false,
    };
    require!(op, supported, "value must be an integer, float, or elements attribute");
    Ok(())
}

fn parse_select_types(p: &mut OpParser<'_, '_>) -> Result<()> {
    let first = p.ty()?;
    let (condition, result) = if p.eat(",") { (first, p.ty()?) } else { (Type::i1(), first) };
    p.add_types("condition", [condition])?;
    p.add_types("result", [result])
}

fn print_select_types(p: &mut OpPrinter<'_, '_>) -> Result<()> {
    let condition = Some(p.op().operand(0)?.ty()).filter(|ty| ty.as_shaped().is_some());
    p.types(condition.into_iter().chain(p.op().result_types()));
    Ok(())
}

fn verify_select(op: Op<'_>) -> Result<()> {
    let (condition, result) = (op.operand(0)?.ty(), op.result(0)?.ty());
    let fits = condition.is_bool() || result.with_element(Type::i1())? == *condition;
    require!(op, fits, "expected condition type to be i1 or to have the same shape as the result type");
    Ok(())
}

/// Poison in the operand that is not chosen does no harm.
pub(super) fn select(lane: &Lane<'_>) -> Evaluated {
    match lane.raw(0)?.0 {
        Scalar::Int(condition) => Ok(lane.raw(if condition != 0 { 1 } else { 2 })?.0),
        Scalar::Poison => Err(Special::Poison),
        _ => Err(Special::Unknown),
    }
}
