//! The elementwise ops of TOSA. Operands have one rank, and a dimension of size one is broadcast.

use super::prelude::*;
use crate::Dim;

const TENSOR: TypeSet = Elements::INTEGER.union(Elements::FLOAT).union(Elements::OTHER).within(Containers::TENSOR);
const FLOATS: TypeSet = Elements::FLOAT.within(Containers::TENSOR);
const BOOLEANS: TypeSet = Elements::I1.within(Containers::TENSOR);

const NAN_MODE: AttrRule = AttrRule::Bracketed { name: "#tosa.nan_mode", cases: &["PROPAGATE", "IGNORE"] };

#[rustfmt::skip]
const UNARY: [&str; 9] = [
    "tosa.abs", "tosa.bitwise_not", "tosa.ceil", "tosa.clz", "tosa.exp", "tosa.floor", "tosa.log",
    "tosa.reciprocal", "tosa.rsqrt",
];

const ACTIVATIONS: [&str; 3] = ["tosa.erf", "tosa.sigmoid", "tosa.tanh"];
const COMMUTATIVE: [&str; 4] = ["tosa.add", "tosa.bitwise_and", "tosa.bitwise_or", "tosa.bitwise_xor"];
const BINARY: [&str; 4] = ["tosa.sub", "tosa.pow", "tosa.logical_left_shift", "tosa.logical_right_shift"];
const LOGICAL: [&str; 3] = ["tosa.logical_and", "tosa.logical_or", "tosa.logical_xor"];
const COMPARISONS: [&str; 3] = ["tosa.equal", "tosa.greater", "tosa.greater_equal"];

pub(super) fn ops() -> Vec<OpDef> {
    let uniform = |name, inputs: &[&'static str], set| elementwise(name, inputs, set, set).verify(verify_one_element);
    let binary = |name| uniform(name, &["input1", "input2"], TENSOR);
    let mut ops = vec![
        OpDef::new("tosa.const").attr("values", AttrRule::Typed).result("output", TENSOR).pure().verify(verify_const),
        uniform("tosa.logical_not", &["input1"], BOOLEANS),
        uniform("tosa.identity", &["input1"], TENSOR),
        uniform("tosa.intdiv", &["input1", "input2"], Elements::I32.union(Elements::I64).within(Containers::TENSOR)),
        binary("tosa.arithmetic_right_shift").attr("round", AttrRule::Bool),
        uniform("tosa.clamp", &["input"], TENSOR)
            .attr("min_val", AttrRule::Typed)
            .attr("max_val", AttrRule::Typed)
            .default_case("nan_mode", NAN_MODE),
        elementwise("tosa.cast", &["input"], TENSOR, TENSOR),
        elementwise("tosa.negate", &["input1"], TENSOR, TENSOR)
            .operand("input1_zp", TENSOR)
            .operand("output_zp", TENSOR)
            .verify(verify_parameters),
        elementwise("tosa.mul", &["input1", "input2"], TENSOR, TENSOR)
            .operand("shift", Elements::I8.within(Containers::TENSOR))
            .verify(verify_parameters),
        elementwise("tosa.select", &["input1"], BOOLEANS, TENSOR)
            .operand("input2", TENSOR)
            .operand("input3", TENSOR)
            .verify(|op| one_element(op, op.operand_types().skip(1).chain(op.result_types()))),
    ];
    ops.extend(UNARY.map(|name| uniform(name, &["input1"], TENSOR)));
    ops.extend(["tosa.cos", "tosa.sin"].map(|name| uniform(name, &["input1"], FLOATS)));
    ops.extend(ACTIVATIONS.map(|name| uniform(name, &["input"], TENSOR)));
    ops.extend(COMMUTATIVE.map(|name| binary(name).traits(Traits::COMMUTATIVE)));
    ops.extend(BINARY.map(binary));
    ops.extend(["tosa.maximum", "tosa.minimum"].map(|name| binary(name).default_case("nan_mode", NAN_MODE)));
    ops.extend(LOGICAL.map(|name| uniform(name, &["input1", "input2"], BOOLEANS).traits(Traits::COMMUTATIVE)));
    ops.extend(COMPARISONS.map(|name| {
        elementwise(name, &["input1", "input2"], TENSOR, BOOLEANS).verify(|op| one_element(op, op.operand_types()))
    }));
    ops
}

fn elementwise(name: &'static str, inputs: &[&'static str], operand: TypeSet, result: TypeSet) -> OpDef {
    (inputs.iter().fold(OpDef::new(name), |def, input| def.operand(input, operand)))
        .result("output", result)
        .pure()
        .syntax(parse, print)
        .verify(verify_shapes)
}

fn parse(p: &mut OpParser<'_, '_>) -> Result<()> {
    let op = p.op();
    let groups = p.module().op(op)?.def().map_or(&[][..], |def| &def.operands);
    for (position, group) in groups.iter().enumerate() {
        if position > 0 {
            p.expect(",")?;
        }
        p.operand_of(group.name)?;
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

fn verify_one_element(op: Op<'_>) -> Result<()> {
    one_element(op, op.operand_types().chain(op.result_types()))
}

/// The types of the operands that are data, or of those that are single numbers, such as a shift.
fn operand_types(op: Op<'_>, data: bool) -> impl Iterator<Item = &Type> {
    let groups = op.def().into_iter().flat_map(|def| &def.operands);
    let is_data = |name: &str| name != "shift" && !name.ends_with("_zp");
    groups.zip(op.operand_types()).filter(move |(group, _)| is_data(group.name) == data).map(|(_, ty)| ty)
}

fn verify_parameters(op: Op<'_>) -> Result<()> {
    let single = |ty: &Type| matches!(ty.shape(), None | Some([Some(1)]));
    require!(op, operand_types(op, false).all(single), "requires a shift or zero point of one element");
    one_element(op, operand_types(op, true))
}

fn verify_shapes(op: Op<'_>) -> Result<()> {
    let nests = |ty: &Type| ty.element_or_self().as_shaped().is_some();
    require!(op, !op.operand_types().chain(op.result_types()).any(nests), "requires tensors of numbers");
    let mut all_sizes = op.operand_types().chain(op.result_types()).filter_map(Type::shape).flatten();
    require!(op, all_sizes.all(|size| *size != Some(0)), "requires tensors with no dimension of size zero");
    let result = op.result(0)?.ty().shape();
    let shapes: Vec<&[Dim]> = operand_types(op, true).filter_map(Type::shape).collect();
    let Some(rank) = shapes.first().map(|shape| shape.len()) else { return Ok(()) };
    require!(op, shapes.iter().chain(&result).all(|shape| shape.len() == rank), "requires operands of one rank");
    for dimension in 0..rank {
        let sizes = || shapes.iter().filter_map(|shape| shape.get(dimension).copied());
        let wide = sizes().flatten().find(|size| *size != 1);
        require!(op, sizes().flatten().all(|size| size == 1 || Some(size) == wide), "operands do not broadcast");
        let known = wide.or(sizes().all(|size| size.is_some()).then_some(1));
        let stated = result.and_then(|shape| *shape.get(dimension)?);
        require!(op, known.zip(stated).is_none_or(|(a, b)| a == b), "result does not have the broadcast shape");
    }
    Ok(())
}
