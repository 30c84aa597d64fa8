//! Structured control flow.

use shakedown_ir::declare::Elements;
use shakedown_ir::{Attribute, Container, NewOp, OpId, Result, Type, ValueId};

use super::arith::{combine, reducible};
use super::linalg::copy_into;
use super::memref::update_at;
use super::slices::Slice;
use crate::generate::builder::{Body, Builder, Emit, Known, Role, op};
use crate::generate::features::Features;
use crate::generate::types::{ARITHMETIC, SIZED, dims, indices, reshaped};

/// The upper bound of a loop is below this, in an executable program.
const BOUND: i64 = 6;

/// The lower bound, upper bound and step of a loop.
fn bounds(b: &mut Builder<'_>) -> Result<[ValueId; 3]> {
    let (lower, step) = (b.pick.among(&[0, 0, 0, 1, 3]), b.pick.among(&[1, 1, 2, 1, 3]));
    let upper = b.pick.within(2..=BOUND - 1);
    let upper = if b.pick.one_in(2) { b.index_below(Some(BOUND))? } else { b.index(upper)? };
    Ok([b.index(lower)?, upper, b.index(step)?])
}

pub(super) fn for_loop(b: &mut Builder<'_>) -> Result<()> {
    let carried = b.carried_types()?;
    let ty = if b.pick.one_in(6) { b.element(Elements::I8 | Elements::I32 | Elements::I64)? } else { Type::index() };
    let [lower, upper, step] = if ty.is_index() { bounds(b)? } else { integer_bounds(b, &ty)? };
    let each = op("scf.for").operand(lower).operand(upper).operand(step).group(b.values(&carried)?);
    let each = each.results(carried.clone()).start(b)?;
    b.region((each, 0), Body::OneBlock, [ty.clone()].into_iter().chain(carried.clone()), |b, arguments| {
        b.refine(arguments[0], ty.is_index().then_some(BOUND), Role::Nothing);
        b.statements()?;
        b.terminate("scf.yield", &carried)
    })?;
    b.finish(each)
}

fn integer_bounds(b: &mut Builder<'_>, ty: &Type) -> Result<[ValueId; 3]> {
    let (lower, upper, step) = (b.pick.within(-2..=1), b.pick.within(-1..=4), b.pick.within(1..=3));
    let upper = if b.dares(2) { b.value(ty)? } else { b.number(upper, ty)? };
    Ok([b.number(lower, ty)?, upper, b.number(step, ty)?])
}

/// Fills the first region, and gives the op a result for each of a few values that nothing in it uses.
pub(super) fn first_region(b: &mut Builder<'_>, op: OpId, body: Body, terminator: &str) -> Result<Vec<Type>> {
    let (visible, most) = (b.scope.len(), b.pick.among(&[1, 2, 1, 0]));
    let types = b.region((op, 0), body, [], |b, _| {
        b.statements()?;
        let types = b.unused_types(visible, most);
        b.terminate(terminator, &types).map(|()| types)
    })?;
    types.iter().try_for_each(|ty| b.module.add_result(op, ty.clone()).map(drop))?;
    Ok(types)
}

fn later_region(b: &mut Builder<'_>, region: (OpId, usize), terminator: &str, types: &[Type]) -> Result<()> {
    b.region(region, Body::OneBlock, [], |b, _| b.statements().and_then(|()| b.terminate(terminator, types)))
}

/// Completes an op with a then region and an else region, which may stay empty if there are no results.
pub(super) fn conditional(b: &mut Builder<'_>, new: NewOp, terminator: &str) -> Result<()> {
    let choice = new.start(b)?;
    let types = first_region(b, choice, Body::OneBlock, terminator)?;
    if !types.is_empty() || b.pick.one_in(2) {
        later_region(b, (choice, 1), terminator, &types)?;
    }
    b.finish(choice)
}

pub(super) fn if_else(b: &mut Builder<'_>) -> Result<()> {
    let choice = op("scf.if").operand(b.condition()?);
    conditional(b, choice, "scf.yield")
}

pub(super) fn execute_region(b: &mut Builder<'_>) -> Result<()> {
    let region = op("scf.execute_region").start(b)?;
    first_region(b, region, Body::Branching, "scf.yield")?;
    b.finish(region)
}

pub(super) fn index_switch(b: &mut Builder<'_>) -> Result<()> {
    let (count, first) = (b.pick.below(3), b.pick.within(0..=2));
    let switch = op("scf.index_switch").operand(b.index_below(Some(4))?).regions(count + 1);
    let switch = switch.attr("cases", Attribute::i64_array((first..).take(count).collect())).start(b)?;
    let types = first_region(b, switch, Body::OneBlock, "scf.yield")?;
    (1..=count).try_for_each(|case| later_region(b, (switch, case), "scf.yield", &types))?;
    b.finish(switch)
}

/// The first carried value counts the trips.
pub(super) fn while_loop(b: &mut Builder<'_>) -> Result<()> {
    let carried = b.carried_types()?;
    let all = [vec![Type::index()], carried.clone()].concat();
    let [start, limit, step] = bounds(b)?;
    let first = [vec![start], b.values(&carried)?].concat();
    let repeat = op("scf.while").group(first).results(all.clone()).start(b)?;
    b.region((repeat, 0), Body::OneBlock, all.clone(), |b, arguments| {
        let count = b.pick.below(2);
        b.statements_up_to(count)?;
        let goes_on = if b.dares(3) { b.condition()? } else { b.compare("arith.cmpi", "slt", arguments[0], limit)? };
        op("scf.condition").operand(goes_on).group([vec![arguments[0]], b.latest_of(&carried)?].concat()).add(b)
    })?;
    b.region((repeat, 1), Body::OneBlock, all, |b, arguments| {
        b.statements()?;
        let again = b.latest_of(&carried)?;
        op("scf.yield").group([vec![b.binary("arith.addi", arguments[0], step)?], again].concat()).add(b)
    })?;
    b.finish(repeat)
}

/// The body of a parallel loop. In an executable program it leaves memory alone, so that nothing races.
pub(super) fn parallel_body(b: &Builder<'_>) -> Body {
    if b.is_executable() { Body::Scalar } else { Body::OneBlock }
}

pub(super) fn parallel(b: &mut Builder<'_>) -> Result<()> {
    let ranges = (0..b.pick.within(1..=2)).map(|_| bounds(b)).collect::<Result<Vec<_>>>()?;
    let reduced = b.some(2, |b| b.element(reducible(b)))?;
    let each = (0..3).fold(op("scf.parallel"), |each, part| each.group(ranges.iter().map(|range| range[part])));
    let each = each.group(b.values(&reduced)?).results(reduced.clone()).start(b)?;
    b.region((each, 0), parallel_body(b), indices(ranges.len()), |b, positions| {
        positions.iter().for_each(|position| b.refine(*position, Some(BOUND), Role::Nothing));
        b.statements()?;
        let reduce = op("scf.reduce").group(b.latest_of(&reduced)?).regions(reduced.len()).start(b)?;
        reduced.iter().enumerate().try_for_each(|(position, ty)| {
            b.region((reduce, position), Body::Scalar, [ty.clone(), ty.clone()], |b, pair| {
                op("scf.reduce.return").operand(combine(b, pair[0], pair[1])?).add(b)
            })
        })
    })?;
    b.finish(each)
}

pub(super) fn forall(b: &mut Builder<'_>) -> Result<()> {
    let (rank, trips) = (1 + b.pick.below(2), b.pick.within(0..=4));
    let shared = b.some(1, |b| b.shaped(Container::Tensor))?;
    let types: Vec<Type> = shared.iter().map(|tensor| tensor.ty.clone()).collect();
    let mut each = op("scf.forall").group([]).group([]).group([]).group(shared.iter().map(|tensor| tensor.id));
    for (name, value) in [("staticLowerBound", 0), ("staticUpperBound", trips), ("staticStep", 1)] {
        each = each.attr(name, Attribute::i64_array(vec![value; rank]));
    }
    let each = each.results(types.clone()).start(b)?;
    b.region((each, 0), Body::OneBlock, indices(rank).chain(types.clone()), |b, arguments| {
        b.statements()?;
        let mut writes = Vec::new();
        for (ty, shared) in types.iter().zip(&arguments[rank..]) {
            let slice = Slice::of(b, dims(ty))?;
            let part = b.value(&reshaped(ty, &slice.shape())?)?;
            writes.push(slice.describe(op("tensor.parallel_insert_slice").operand(part).operand(*shared)));
        }
        let terminator = op("scf.forall.in_parallel").start(b)?;
        b.region((terminator, 0), Body::OneBlock, [], |b, _| writes.into_iter().try_for_each(|write| write.add(b)))
    })?;
    b.finish(each)
}

/// A loop that takes a slice out of the tensor that it carries, works on it, and puts it back.
pub(super) fn update_subset(b: &mut Builder<'_>) -> Result<()> {
    let ty = b.plain_type(Container::Tensor, ARITHMETIC)?;
    let ([lower, upper, step], outer_slice) = (bounds(b)?, Slice::of(b, dims(&ty))?);
    let each = op("scf.for").operand(lower).operand(upper).operand(step).operand(b.value(&ty)?);
    let each = each.result(ty.clone()).start(b)?;
    b.region((each, 0), Body::OneBlock, [Type::index(), ty.clone()], |b, arguments| {
        b.refine(arguments[0], Some(BOUND), Role::Nothing);
        let slice = if b.pick.one_in(4) { Slice::of(b, dims(&ty))? } else { outer_slice };
        let part_type = reshaped(&ty, &slice.shape())?;
        slice.describe(op("tensor.extract_slice").operand(arguments[1])).value(&part_type, b)?;
        b.statements()?;
        let part = b.latest_of(&[part_type])?;
        let whole = slice.describe(op("tensor.insert_slice").group(part).operand(arguments[1])).value(&ty, b)?;
        op("scf.yield").operand(whole).add(b)
    })?;
    b.finish(each)
}

/// A loop that carries its value in one element of a buffer, which is read afterwards.
pub(super) fn accumulate(b: &mut Builder<'_>) -> Result<()> {
    let Known { id, ty, .. } = b.shaped(Container::MemRef)?;
    let (position, [lower, upper, step]) = (b.position_in(&ty)?, bounds(b)?);
    let each = op("scf.for").operand(lower).operand(upper).operand(step).start(b)?;
    b.region((each, 0), Body::OneBlock, indices(1), |b, counter| {
        b.refine(counter[0], Some(BOUND), Role::Nothing);
        b.statements()?;
        update_at(b, id, position.clone(), ty.element_or_self())?;
        op("scf.yield").add(b)
    })?;
    op("memref.load").operand(id).group(position).result(ty.element_or_self().clone()).add(b)
}

/// A loop that carries a tensor or a buffer, and uses it as the destination of a structured op.
pub(super) fn carry_destination(b: &mut Builder<'_>) -> Result<()> {
    let container = if b.sometimes(Features::MEMREF, 2) { Container::MemRef } else { Container::Tensor };
    let (ty, [lower, upper, step]) = (b.plain_type(container, SIZED)?, bounds(b)?);
    let each = op("scf.for").operand(lower).operand(upper).operand(step).operand(b.value(&ty)?);
    let each = each.result(ty.clone()).start(b)?;
    b.region((each, 0), Body::OneBlock, [Type::index(), ty.clone()], |b, arguments| {
        b.statements()?;
        copy_into(b, arguments[1], &ty)?;
        b.terminate("scf.yield", std::slice::from_ref(&ty))
    })?;
    b.finish(each)
}
