//! Structured `linalg` ops, on tensors and on buffers.

use super::machine::{Datum, Machine};
use super::memory::{Buffer, Memory};
use super::{Step, Stop};
use crate::dialects::linalg::{IteratorType, Structured};
use crate::{AffineMap, Op};

pub(super) fn run(machine: &mut Machine, op: Op<'_>) -> Step<Vec<Datum>> {
    if op.name() == "linalg.index" {
        let dimension = op.attr_as("dim", |dimension| usize::try_from(dimension.as_i64()?).ok())?;
        let index = machine.loop_point.get(dimension).ok_or_else(|| Stop::unsupported(op))?;
        return Ok(vec![Datum::int(*index)]);
    }
    let structured = op.as_structured().ok_or_else(|| Stop::unsupported(op))?;
    let (maps, first_output) = (&structured.maps, structured.inputs.len());
    let mut operands = machine.all(op.operands())?;
    let trips = trip_counts(op, maps, &operands, structured.iterators.len())?;
    check_races(&structured, &trips)?;
    check_aliases(machine, op, maps, &operands, first_output)?;
    check_captures(machine, op, &operands, first_output)?;
    // The body of `linalg.map` may leave out the outputs.
    let arguments = structured.body.argument_ids().len();
    let outer = std::mem::take(&mut machine.loop_point);
    for point in machine.unordered_points(op, &trips)? {
        let places: Option<Vec<Vec<i64>>> = maps.iter().map(|map| map.evaluate(&point)).collect();
        let places = places.ok_or_else(|| Stop::unsupported(op))?;
        let elements =
            operands.iter().zip(&places).take(arguments).map(|(operand, place)| read(machine, op, operand, place));
        let elements = elements.collect::<Step<_>>()?;
        machine.loop_point = point;
        let yielded = machine.region(op, 0, elements)?;
        for ((output, place), value) in operands.iter_mut().zip(&places).skip(first_output).zip(yielded) {
            machine.write(op, output, place, value.scalar(op)?)?;
        }
    }
    machine.loop_point = outer;
    Ok(operands.into_iter().skip(first_output).filter(|output| matches!(output, Datum::Tensor(_))).collect())
}

/// The size of every dimension that a loop indexes directly. They must agree.
fn trip_counts(op: Op<'_>, maps: &[AffineMap], operands: &[Datum], loops: usize) -> Step<Vec<i64>> {
    let mut trips = vec![None; loops];
    for (expr, size) in maps.iter().zip(operands).flat_map(|(map, operand)| map.results.iter().zip(operand.shape())) {
        let count = expr.as_dim().and_then(|position| trips.get_mut(position));
        if count.is_some_and(|count| count.get_or_insert(*size) != size) {
            return Err(Stop::misuse(op, "has operands whose sizes disagree"));
        }
    }
    trips.into_iter().collect::<Option<_>>().ok_or_else(|| Stop::unsupported(op))
}

/// Parallel iterations that update one element race, even where either order would give the same sum.
fn check_races(structured: &Structured<'_>, trips: &[i64]) -> Step<()> {
    let outputs = structured.maps.iter().zip(structured.body.arguments()).skip(structured.inputs.len());
    for (map, _) in outputs.filter(|(_, element)| !element.is_unused()) {
        let is_shared = |position| map.results.iter().all(|expr| expr.as_dim() != Some(position));
        let mut loops = structured.iterators.iter().zip(trips).enumerate();
        if loops.any(|(position, (ty, count))| *ty == IteratorType::Parallel && *count > 1 && is_shared(position)) {
            return Err(Stop::unknown(structured.op));
        }
    }
    Ok(())
}

/// An output may share memory with another operand only element for element.
fn check_aliases(
    machine: &mut Machine,
    op: Op<'_>,
    maps: &[AffineMap],
    operands: &[Datum],
    first_output: usize,
) -> Step<()> {
    for (position, (output, map)) in operands.iter().zip(maps).enumerate().skip(first_output) {
        for (other, other_map) in operands.iter().zip(maps).take(position) {
            let (Datum::Buffer(output), Datum::Buffer(other)) = (output, other) else { continue };
            if (output.view != other.view || map != other_map) && overlap(machine, op, output, other)? {
                return Err(Stop::unknown(op));
            }
        }
    }
    Ok(())
}

/// A body that reaches an output by another way than its argument races with the other iterations.
fn check_captures(machine: &mut Machine, op: Op<'_>, operands: &[Datum], first_output: usize) -> Step<()> {
    let used = op.walk().skip(1).flat_map(Op::operands);
    let captured =
        machine.all(used.filter(|value| value.ty().as_memref().is_some() && !value.is_defined_inside(op)))?;
    for (output, other) in
        operands.iter().skip(first_output).flat_map(|it| captured.iter().map(move |other| (it, other)))
    {
        let (Datum::Buffer(output), Datum::Buffer(other)) = (output, other) else { continue };
        if overlap(machine, op, output, other)? {
            return Err(Stop::unknown(op));
        }
    }
    Ok(())
}

fn overlap(machine: &mut Machine, op: Op<'_>, first: &Buffer, second: &Buffer) -> Step<bool> {
    machine.afford(op, &first.view.sizes)?;
    machine.afford(op, &second.view.sizes)?;
    Ok(Memory::overlap(first, second))
}

fn read(machine: &mut Machine, op: Op<'_>, operand: &Datum, place: &[i64]) -> Step<Datum> {
    match operand {
        Datum::Tensor(_) | Datum::Buffer(_) => machine.read(op, operand, place).map(Datum::Scalar),
        Datum::Scalar(_) | Datum::Function(_) | Datum::Complex(..) => Ok(operand.clone()),
    }
}
