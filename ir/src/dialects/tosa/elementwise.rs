//! The elementwise ops of TOSA. Operands have one rank, and a dimension of size one is broadcast.

use std::cmp::Ordering;

use super::{NAN_MODE, TENSOR, new, one_element, semantics};
use crate::Dim;
use crate::dialects::arith::select;
use crate::dialects::integer_semantics::leading_zeros;
use crate::dialects::prelude::*;
use crate::interpret::EvalFn;

const FLOATS: TypeSet = Elements::FLOAT.within(Containers::TENSOR);
const BOOLEANS: TypeSet = Elements::I1.within(Containers::TENSOR);
const WORDS: TypeSet = Elements::I32.union(Elements::I64).within(Containers::TENSOR);

const AND: EvalFn = |l| l.int(l.s(0)? & l.s(1)?);
const OR: EvalFn = |l| l.int(l.s(0)? | l.s(1)?);
const XOR: EvalFn = |l| l.int(l.s(0)? ^ l.s(1)?);
const NOT: EvalFn = |l| l.int(!l.s(0)?);

pub(super) fn ops() -> Vec<OpDef> {
    let uniform = |name, inputs: &[&'static str], set| elementwise(name, inputs, set, set).verify(verify_one_element);
    let unary = |name| uniform(name, &["input1"], TENSOR);
    let activation = |name| uniform(name, &["input"], TENSOR);
    let binary = |name| uniform(name, &["input1", "input2"], TENSOR);
    let commutative = |name| binary(name).traits(Traits::COMMUTATIVE);
    let logical = |name| uniform(name, &["input1", "input2"], BOOLEANS).traits(Traits::COMMUTATIVE);
    let comparison = |name| {
        elementwise(name, &["input1", "input2"], TENSOR, BOOLEANS).verify(|op| one_element(op, op.operand_types()))
    };
    vec![
        uniform("tosa.logical_not", &["input1"], BOOLEANS).evaluate(NOT),
        unary("tosa.identity").evaluate(|l| Ok(l.raw(0)?.0)),
        uniform("tosa.intdiv", &["input1", "input2"], WORDS).evaluate(semantics::divide),
        binary("tosa.arithmetic_right_shift").attr("round", AttrRule::Bool).evaluate(semantics::arithmetic_shift),
        activation("tosa.clamp")
            .attr("min_val", AttrRule::Typed)
            .attr("max_val", AttrRule::Typed)
            .default_case("nan_mode", NAN_MODE)
            .evaluate(semantics::clamp),
        elementwise("tosa.cast", &["input"], TENSOR, TENSOR).evaluate(semantics::cast),
        elementwise("tosa.negate", &["input1"], TENSOR, TENSOR)
            .operand("input1_zp", TENSOR)
            .operand("output_zp", TENSOR)
            .verify(verify_parameters)
            .evaluate(semantics::negate),
        elementwise("tosa.mul", &["input1", "input2"], TENSOR, TENSOR)
            .operand("shift", Elements::I8.within(Containers::TENSOR))
            .verify(verify_parameters)
            .evaluate(semantics::mul),
        elementwise("tosa.select", &["input1"], BOOLEANS, TENSOR)
            .operand("input2", TENSOR)
            .operand("input3", TENSOR)
            .verify(|op| one_element(op, op.operand_types().skip(1).chain(op.result_types())))
            .evaluate(select),
        unary("tosa.abs").evaluate(semantics::abs),
        unary("tosa.bitwise_not").evaluate(NOT),
        unary("tosa.ceil").evaluate(|l| l.float(l.f(0)?.ceil())),
        unary("tosa.clz").evaluate(leading_zeros),
        unary("tosa.exp").evaluate(|l| l.near(l.f(0)?.exp())),
        unary("tosa.floor").evaluate(|l| l.float(l.f(0)?.floor())),
        unary("tosa.log").evaluate(|l| l.near(l.f(0)?.ln())),
        unary("tosa.reciprocal").evaluate(|l| l.near(l.f(0)?.recip())),
        unary("tosa.rsqrt").evaluate(|l| l.near(l.f(0)?.sqrt().recip())),
        uniform("tosa.cos", &["input1"], FLOATS).evaluate(|l| l.near(l.f(0)?.cos())),
        uniform("tosa.sin", &["input1"], FLOATS).evaluate(|l| l.near(l.f(0)?.sin())),
        activation("tosa.erf").evaluate(|l| l.near(libm::erf(l.f(0)?))),
        activation("tosa.sigmoid").evaluate(|l| l.near((1.0 + (-l.f(0)?).exp()).recip())),
        activation("tosa.tanh").evaluate(|l| l.near(l.f(0)?.tanh())),
        commutative("tosa.add").evaluate(semantics::add),
        commutative("tosa.bitwise_and").evaluate(AND),
        commutative("tosa.bitwise_or").evaluate(OR),
        commutative("tosa.bitwise_xor").evaluate(XOR),
        binary("tosa.sub").evaluate(semantics::sub),
        binary("tosa.pow").evaluate(semantics::power),
        binary("tosa.logical_left_shift").evaluate(|l| semantics::shift(l, i128::wrapping_shl)),
        binary("tosa.logical_right_shift").evaluate(|l| semantics::shift(l, i128::wrapping_shr)),
        binary("tosa.maximum").default_case("nan_mode", NAN_MODE).evaluate(semantics::maximum),
        binary("tosa.minimum").default_case("nan_mode", NAN_MODE).evaluate(semantics::minimum),
        logical("tosa.logical_and").evaluate(AND),
        logical("tosa.logical_or").evaluate(OR),
        logical("tosa.logical_xor").evaluate(XOR),
        comparison("tosa.equal").evaluate(|l| semantics::compare(l, Ordering::is_eq)),
        comparison("tosa.greater").evaluate(|l| semantics::compare(l, Ordering::is_gt)),
        comparison("tosa.greater_equal").evaluate(|l| semantics::compare(l, Ordering::is_ge)),
    ]
}

fn elementwise(name: &'static str, inputs: &[&'static str], operand: TypeSet, result: TypeSet) -> OpDef {
    inputs.iter().fold(new(name, result), |def, input| def.operand(input, operand)).verify(verify_shapes)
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
