//! `map`, `reduce`, `transpose` and `broadcast`: structured ops whose maps follow from a list of dimensions.

use super::body::{Formula, Recipe};
use super::syntax::{parse_operands, print_operands};
use super::view::{Loops, rank_of, reducing_into_last};
use super::{IteratorType, TENSOR_OR_BUFFER, structured};
use crate::dialects::prelude::*;
use crate::{AffineExpr, AffineMap, Dictionary, NewOp, Position, ValueId};

/// The names that one of these ops gives its parts.
#[derive(Clone, Copy)]
struct Form {
    inputs: &'static str,
    inits: &'static str,
    list: Option<&'static str>,
}

const MAP: Form = Form { inputs: "inputs", inits: "init", list: None };
const REDUCE: Form = Form { inputs: "inputs", inits: "inits", list: Some("dimensions") };
const TRANSPOSE: Form = Form { inputs: "input", inits: "init", list: Some("permutation") };
const BROADCAST: Form = Form { inputs: "input", inits: "init", list: Some("dimensions") };

pub(super) fn ops() -> [OpDef; 4] {
    let declare = |def: OpDef, form: Form| {
        let def = structured(def.results("result", TypeSet::TENSOR), form.inputs, form.inits);
        form.list.into_iter().fold(def, |def, name| def.attr(name, AttrRule::I64Array))
    };
    let unary = |name| OpDef::new(name).operand("input", TENSOR_OR_BUFFER).operand("init", TENSOR_OR_BUFFER);
    let variadic = |name| OpDef::new(name).operands("inputs", TENSOR_OR_BUFFER);
    [
        declare(variadic("linalg.map").operand("init", TENSOR_OR_BUFFER), MAP)
            .syntax(|p| parse_with_body(p, MAP), |p| print_with_body(p, MAP))
            .verify(verify_shapes),
        declare(variadic("linalg.reduce").operands("inits", TENSOR_OR_BUFFER), REDUCE)
            .syntax(|p| parse_with_body(p, REDUCE), |p| print_with_body(p, REDUCE))
            .verify(verify_shapes),
        declare(unary("linalg.transpose"), TRANSPOSE)
            .syntax(|p| parse_copy(p, TRANSPOSE), |p| print_copy(p, TRANSPOSE))
            .verify(verify_shapes),
        declare(unary("linalg.broadcast"), BROADCAST)
            .syntax(|p| parse_copy(p, BROADCAST), |p| print_copy(p, BROADCAST))
            .verify(verify_shapes),
    ]
}

/// The distinct dimensions, each below `rank`, that an attribute lists.
fn listed(op: Op<'_>, name: &str, rank: usize) -> Result<Vec<usize>> {
    crate::dialects::positions::distinct_below(op.attr_as(name, Attribute::as_int_array)?, rank)
        .ok_or_else(|| op.error(format!("expected '{name}' to hold distinct dimensions below {rank}")))
}

fn projection(dims: usize, kept: impl IntoIterator<Item = usize>) -> AffineMap {
    AffineMap { dims, symbols: 0, results: kept.into_iter().map(AffineExpr::dim).collect() }
}

fn dropping(rank: usize, mut dropped: Vec<usize>) -> AffineMap {
    dropped.sort_unstable();
    projection(rank, (0..rank).filter(|dimension| dropped.binary_search(dimension).is_err()))
}

pub(super) fn loops(op: Op<'_>) -> Result<Loops> {
    if op.name() == "linalg.reduce" {
        let (rank, count) = (rank_of(op, op.named("inputs")?)?, op.group_range("inputs")?.len());
        let dimensions = listed(op, "dimensions", rank)?;
        require!(op, dimensions.is_sorted(), "expected 'dimensions' in increasing order");
        let maps = [vec![AffineMap::identity(rank)?; count], vec![dropping(rank, dimensions); count]];
        return Ok(reducing_into_last(maps.concat()));
    }
    let rank = rank_of(op, op.named("init")?)?;
    let identity = AffineMap::identity(rank)?;
    let maps = match op.name() {
        "linalg.transpose" => {
            let permutation = listed(op, "permutation", rank)?;
            require!(op, permutation.len() == rank, "expected a permutation of {rank} dimensions");
            let mut inverse: Vec<usize> = (0..rank).collect();
            inverse.sort_by_key(|position| permutation.get(*position));
            vec![projection(rank, inverse), identity]
        }
        "linalg.broadcast" => vec![dropping(rank, listed(op, "dimensions", rank)?), identity],
        _ => vec![identity; op.operand_count()],
    };
    Ok((maps, vec![IteratorType::Parallel; rank]))
}

/// These ops are stricter than others: a size that is dynamic in one operand must be so in all.
fn verify_shapes(op: Op<'_>) -> Result<()> {
    let view = super::Structured::of(op)?;
    let Some(sizes) = view.loop_sizes() else { return Ok(()) };
    for (position, (ty, map)) in op.operand_types().zip(&view.maps).enumerate() {
        let expected = map.results.iter().filter_map(|expr| sizes.get(expr.as_dim()?));
        require!(op, expected.eq(ty.shape().into_iter().flatten()), "has the wrong shape for operand #{position}");
    }
    Ok(())
}

/// Everything but the body. Gives the element type of each operand.
fn parse_head(p: &mut OpParser<'_, '_>, form: Form) -> Result<Vec<Type>> {
    p.attr_dict()?;
    let elements = parse_operands(p, form.inputs, form.inits)?;
    let tensors = p.types_of(form.inits).into_iter().flatten().filter(|ty| ty.as_tensor().is_some());
    p.set_result_types(tensors.cloned().collect())?;
    if let Some(name) = form.list {
        p.expect(name)?;
        p.expect("=")?;
        p.attr_of(name)?;
    }
    p.attr_dict().map(|()| elements)
}

fn print_head(p: &mut OpPrinter<'_, '_>, form: Form) -> Result<()> {
    super::verify::destinations(p.op())?;
    print_operands(p, form.inputs, form.inits)?;
    if let Some(name) = form.list {
        p.token(name).token("=").attr_of(name)?;
    }
    p.attr_dict(form.list.as_slice());
    Ok(())
}

fn parse_copy(p: &mut OpParser<'_, '_>, form: Form) -> Result<()> {
    let (op, elements) = (p.op(), parse_head(p, form)?);
    if elements.first() != elements.last() {
        return Err(crate::Error::new("expected input and init of one element type"));
    }
    p.empty_region()?;
    Recipe::new(Formula::Copy, elements, false)?.build(p.module(), op).map(drop)
}

fn print_copy(p: &mut OpPrinter<'_, '_>, form: Form) -> Result<()> {
    let op = p.op();
    require!(op, op.children().count() == 1, "has a body that its name does not imply");
    Recipe::check_implied(op)?;
    print_head(p, form)
}

/// What the one op of a short body takes: for `reduce` the accumulator and then the inputs, for `map` the inputs.
fn payload_operands(form: Form, arguments: &[ValueId]) -> Vec<ValueId> {
    let Some((init, inputs)) = arguments.split_last() else { return Vec::new() };
    form.list.map(|_| init).into_iter().chain(inputs).copied().collect()
}

fn parse_with_body(p: &mut OpParser<'_, '_>, form: Form) -> Result<()> {
    if !p.eat("{") {
        parse_head(p, form)?;
        let arguments = p.list(["(", ")"], |p| p.argument())?;
        return p.region(&arguments).map(drop);
    }
    let (name, attributes) = (p.word()?, p.optional_dictionary()?);
    p.expect("}")?;
    let elements = parse_head(p, form)?;
    let mut payload = NewOp::new(name).results(elements.last().cloned());
    for (name, value) in attributes.entries() {
        payload = payload.attr(name, value.clone());
    }
    let region = p.empty_region()?;
    let module = p.module();
    let block = module.add_block(region, elements)?;
    payload.operands = payload_operands(form, module.block(block)?.argument_ids());
    let result = module.insert_value(Position::End(block), payload)?;
    module.insert(Position::End(block), NewOp::new("linalg.yield").operand(result)).map(drop)
}

/// The one op of a body that the short syntax would rebuild.
fn payload(op: Op<'_>, form: Form) -> Option<Op<'_>> {
    let body = op.body(0).ok()?;
    let (payload, last) = (body.first()?, body.last()?);
    let short = payload.next() == Some(last)
        && payload.def().is_some()
        && payload.region_count() == 0
        && payload.operand_ids() == payload_operands(form, body.argument_ids())
        && body.argument_types().eq(op.operand_types().map(Type::element_or_self))
        && payload.result_types().eq(body.argument_types().next_back())
        && last.operand_ids() == payload.result_ids()
        && last.significant_attrs().next().is_none();
    short.then_some(payload)
}

fn print_with_body(p: &mut OpPrinter<'_, '_>, form: Form) -> Result<()> {
    if let Some(payload) = payload(p.op(), form) {
        let attributes: Dictionary = payload.significant_attrs().cloned().collect();
        p.token("{").token(payload.name()).dictionary(Some(&attributes)).token("}");
        return print_head(p, form);
    }
    print_head(p, form)?;
    let arguments = p.op().body(0)?.arguments();
    p.token(" ").token("(").commas(arguments, |p, argument| p.argument(argument, None)).token(")").body(0).map(drop)
}
