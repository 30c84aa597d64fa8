//! The `affine` dialect.

use super::machine::{Datum, Machine};
use super::{Scalar, Step, Stop, combining, vector};
use crate::{AffineMap, AffineOp, Attribute, Op, Value};

fn apply<'m>(
    machine: &Machine,
    op: Op<'_>,
    map: &AffineMap,
    inputs: impl IntoIterator<Item = Value<'m>>,
) -> Step<Vec<i64>> {
    let inputs = inputs.into_iter().map(|value| machine.int(op, value)).collect::<Step<Vec<_>>>()?;
    map.evaluate(&inputs).ok_or_else(|| Stop::Misused(op.error("overflows, or divides by what is not positive")))
}

fn map_of<'m>(op: Op<'m>, name: &str) -> Step<&'m AffineMap> {
    Ok(op.attr_as(name, Attribute::as_affine_map)?)
}

pub(super) fn run(machine: &mut Machine, op: Op<'_>) -> Step<Vec<Datum>> {
    let one = |value: Option<i64>| value.map(|value| vec![Datum::int(value)]).ok_or_else(|| Stop::unsupported(op));
    match op.name() {
        "affine.apply" | "affine.min" => one(apply(machine, op, map_of(op, "map")?, op.operands())?.into_iter().min()),
        "affine.max" => one(apply(machine, op, map_of(op, "map")?, op.operands())?.into_iter().max()),
        "affine.load" | "affine.store" | "affine.vector_load" | "affine.vector_store" => access(machine, op),
        "affine.prefetch" => Ok(Vec::new()),
        "affine.for" => for_loop(machine, op),
        "affine.if" => machine.region(op, usize::from(!holds(machine, op)?), Vec::new()),
        "affine.parallel" => parallel(machine, op),
        "affine.delinearize_index" => delinearize(machine, op),
        "affine.linearize_index" => linearize(machine, op),
        _ => Err(Stop::unsupported(op)),
    }
}

fn access(machine: &mut Machine, op: Op<'_>) -> Step<Vec<Datum>> {
    let (buffer, point) =
        (machine.buffer(op, "memref")?, apply(machine, op, map_of(op, "map")?, op.group("indices")?)?);
    match op.name() {
        "affine.load" => Ok(vec![machine.load_element(op, &buffer, &point)?]),
        "affine.store" => machine.store_element(op, &buffer, &point).map(|()| Vec::new()),
        "affine.vector_load" => vector::load(machine, op, &Datum::Buffer(buffer), &point),
        _ => vector::store(machine, op, Datum::Buffer(buffer), &point),
    }
}

fn for_loop(machine: &mut Machine, op: Op<'_>) -> Step<Vec<Datum>> {
    let lower = apply(machine, op, map_of(op, "lowerBoundMap")?, op.group("lowerBoundOperands")?)?.into_iter().max();
    let upper = apply(machine, op, map_of(op, "upperBoundMap")?, op.group("upperBoundOperands")?)?.into_iter().min();
    let (lower, upper) = lower.zip(upper).ok_or_else(|| Stop::unsupported(op))?;
    let bounds = [lower, upper, op.attr_as("step", Attribute::as_i64)?].map(i128::from);
    machine.count(op, bounds, machine.all(op.group("inits")?)?)
}

fn holds(machine: &Machine, op: Op<'_>) -> Step<bool> {
    let set = op.attr_as("condition", Attribute::as_integer_set)?;
    let results = set.constraints.iter().map(|constraint| constraint.expr.clone()).collect();
    let values = apply(machine, op, &AffineMap { dims: set.dims, symbols: set.symbols, results }, op.operands())?;
    Ok(set
        .constraints
        .iter()
        .zip(values)
        .all(|(constraint, value)| value == 0 || (value > 0 && !constraint.is_equality)))
}

/// One bound for each group of a map's results.
fn grouped(op: Op<'_>, groups: &str, values: Vec<i64>, choose: fn(i64, i64) -> i64) -> Step<Vec<i64>> {
    let mut values = values.into_iter();
    let bound = |size: Attribute| values.by_ref().take(usize::try_from(size.as_i64()?).ok()?).reduce(choose);
    op.attr_as(groups, Attribute::as_dense)?
        .iter()
        .map(bound)
        .collect::<Option<_>>()
        .ok_or_else(|| Stop::unsupported(op))
}

fn parallel(machine: &mut Machine, op: Op<'_>) -> Step<Vec<Datum>> {
    let (lower_map, upper_map) = (map_of(op, "lowerBoundsMap")?, map_of(op, "upperBoundsMap")?);
    let lower = apply(machine, op, lower_map, op.operands().take(lower_map.inputs()))?;
    let upper = apply(machine, op, upper_map, op.operands().skip(lower_map.inputs()))?;
    let (lower, upper) =
        (grouped(op, "lowerBoundsGroups", lower, i64::max)?, grouped(op, "upperBoundsGroups", upper, i64::min)?);
    let numbers =
        |name| op.attr_as(name, |list| list.as_array()?.iter().map(Attribute::as_i64).collect::<Option<Vec<_>>>());
    let kinds = numbers("reductions")?;
    let mut totals: Vec<Option<Scalar>> = vec![None; kinds.len()];
    for counters in machine.iterations(op, &lower, &upper, &numbers("steps")?)? {
        let values = machine.region(op, 0, counters)?;
        for (((total, value), kind), ty) in totals.iter_mut().zip(values).zip(&kinds).zip(op.result_types()) {
            let value = value.scalar(op)?;
            *total = Some(total.map_or(Ok(value), |total| combining::atomic(op, *kind, ty, total, value))?);
        }
    }
    // Neither the identity of an empty reduction nor the sign of a zero that meets one is relied on.
    let settle = |total: Option<Scalar>| total.filter(|total| *total != Scalar::Float(0.0)).unwrap_or(Scalar::Unknown);
    Ok(totals.into_iter().map(settle).map(Datum::Scalar).collect())
}

/// The basis without its outermost bound, which takes no part in the arithmetic.
fn inner_basis(machine: &Machine, op: Op<'_>, rank: usize) -> Step<Vec<i64>> {
    let basis = machine.mixed(op, "dynamic_basis", "static_basis")?;
    if basis.iter().any(|size| *size <= 0) {
        return Err(Stop::misuse(op, "has a basis that is not positive"));
    }
    if basis.iter().try_fold(1i64, |product, size| product.checked_mul(*size)).is_none() {
        return Err(Stop::misuse(op, "has a basis whose product overflows"));
    }
    Ok(basis.iter().copied().skip(usize::from(basis.len() == rank)).collect())
}

/// Checks the bounds that the op promises. The first index may be negative, and the whole with it.
fn check_bounds(machine: &Machine, op: Op<'_>, indices: &[i64]) -> Step<()> {
    let basis = machine.mixed(op, "dynamic_basis", "static_basis")?;
    for ((position, index), size) in indices.iter().enumerate().rev().zip(basis.iter().rev()) {
        if index >= size || (*index < 0 && position > 0) {
            return Err(Stop::misuse(op, "is given an index past its bound"));
        }
        // MLIR takes an index whose bound is one to be zero.
        if *index < 0 && *size == 1 {
            return Err(Stop::unknown(op));
        }
    }
    Ok(())
}

fn delinearize(machine: &Machine, op: Op<'_>) -> Step<Vec<Datum>> {
    let (mut rest, mut indices) = (machine.int(op, op.operand(0)?)?, Vec::new());
    for size in inner_basis(machine, op, op.result_count())?.into_iter().rev() {
        let parts = AffineOp::FloorDiv.apply(rest, size).zip(AffineOp::Mod.apply(rest, size));
        let (outer, index) = parts.ok_or_else(|| Stop::unsupported(op))?;
        indices.insert(0, index);
        rest = outer;
    }
    indices.insert(0, rest);
    check_bounds(machine, op, &indices)?;
    Ok(indices.into_iter().map(Datum::int).collect())
}

fn linearize(machine: &Machine, op: Op<'_>) -> Step<Vec<Datum>> {
    let indices = machine.ints(op, "multi_index")?;
    if op.attr("disjoint").is_some() {
        check_bounds(machine, op, &indices)?;
    }
    let sizes = std::iter::once(0).chain(inner_basis(machine, op, indices.len())?);
    let linear =
        indices.iter().zip(sizes).try_fold(0i64, |sum, (index, size)| sum.checked_mul(size)?.checked_add(*index));
    Ok(vec![Datum::int(linear.ok_or_else(|| Stop::misuse(op, "overflows"))?)])
}
