//! The everyday ops of TOSA.

mod elementwise;
mod semantics;
mod shaping;

pub(crate) use shaping::constant_shape;

use super::prelude::*;
use crate::declare::Arity;

const TENSOR: TypeSet = Elements::INTEGER.union(Elements::FLOAT).union(Elements::OTHER).within(Containers::TENSOR);
const NAN_MODE: AttrRule = AttrRule::Bracketed { name: "#tosa.nan_mode", cases: &["PROPAGATE", "IGNORE"] };

pub(super) fn ops() -> Vec<OpDef> {
    let constant = OpDef::new("tosa.const").attr("values", AttrRule::Typed).result("output", TENSOR).pure();
    [constant.verify(verify_const)].into_iter().chain(elementwise::ops()).chain(shaping::ops()).collect()
}

/// An op that still lacks its operands.
fn new(name: &'static str, result: TypeSet) -> OpDef {
    OpDef::new(name).result("output", result).pure().syntax(parse, print)
}

fn parse(p: &mut OpParser<'_, '_>) -> Result<()> {
    let op = p.op();
    let groups = p.module().op(op)?.def().map_or(&[][..], |def| &def.operands);
    for (position, group) in groups.iter().enumerate() {
        if position > 0 {
            p.expect(",")?;
        }
        match group.arity {
            Arity::Many => p.operands().and_then(|operands| p.add_operands(group.name, operands))?,
            Arity::One | Arity::Optional => p.operand_of(group.name)?,
        }
    }
    if p.at("{") {
        p.list(["{", "}"], parse_entry)?;
    }
    p.expect(":")?;
    let ty = p.function_type()?;
    p.set_operand_types(ty.inputs)?;
    p.set_result_types(ty.results)
}

/// An entry of the dictionary, where an enumeration may be a bare word.
fn parse_entry(p: &mut OpParser<'_, '_>) -> Result<()> {
    let name = p.word_or_string()?;
    let value = if p.eat("=") {
        let case = NAN_MODE.cases().iter().find(|case| p.eat(case)).and_then(|case| NAN_MODE.case(case));
        case.map_or_else(|| p.attribute(), Ok)?
    } else {
        Attribute::unit()
    };
    p.set_attr(&name, value);
    Ok(())
}

fn print(p: &mut OpPrinter<'_, '_>) -> Result<()> {
    let op = p.op();
    p.values(op.operands()).attr_dict(&[]).token(":").function_type(op.operand_types(), op.result_types());
    Ok(())
}

fn one_element<'t>(op: Op<'_>, types: impl Iterator<Item = &'t Type>) -> Result<()> {
    // A quantized type goes with the integer that stores it, which only its own dialect knows.
    let mut elements = types.map(Type::element_or_self).filter(|element| element.as_opaque().is_none());
    let first = elements.next();
    require!(op, elements.all(|element| Some(element) == first), "requires the same element type throughout");
    Ok(())
}

fn verify_const(op: Op<'_>) -> Result<()> {
    let (values, result) = (op.attr_as("values", Attribute::ty)?, op.result(0)?.ty());
    require!(op, values.as_tensor().is_some() && values.shape() == result.shape(), "requires values of its shape");
    one_element(op, [&values, result].into_iter())
}
