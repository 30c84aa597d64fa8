//! The `vector` dialect, on vectors of fixed length.

mod compute;
mod memory;
mod shapes;

pub(super) use memory::{load, store};
pub(super) use shapes::shuffle;

use super::machine::{Datum, Machine, Tensor, require_declared};
use super::{Scalar, Step, Stop, printing};
use crate::{Op, Type};

pub(super) fn run(machine: &mut Machine, op: Op<'_>) -> Step<Vec<Datum>> {
    match op.name() {
        "vector.print" => printing::vector_print(machine, op).map(|()| Vec::new()),
        "vector.mask" => masked(machine, op),
        _ => under(machine, op, None),
    }
}

/// Runs an op on the lanes that are on in the mask of the `vector.mask` around it, if there is one.
fn under(machine: &mut Machine, op: Op<'_>, mask: Option<&Tensor>) -> Step<Vec<Datum>> {
    for ty in op.operand_types().chain(op.result_types()) {
        sizes(ty)?;
    }
    Ok(match op.name() {
        "vector.transfer_read" | "vector.transfer_write" => memory::transfer(machine, op, mask)?,
        "vector.gather" => vec![memory::gather(machine, op, mask)?.into()],
        "vector.reduction" | "vector.multi_reduction" => vec![compute::reduce(machine, op, mask)?],
        "vector.contract" => vec![compute::contract(machine, op, mask)?],
        "vector.outerproduct" => vec![compute::outer_product(machine, op, mask)?],
        _ if mask.is_some() => return Err(Stop::unsupported(op)),
        "vector.type_cast" => vec![memory::type_cast(machine, op)?],
        _ if op.named("base").is_ok() => memory::access(machine, op)?,
        _ => shapes::run(machine, op)?,
    })
}

fn masked(machine: &mut Machine, op: Op<'_>) -> Step<Vec<Datum>> {
    let (mask, body) = (machine.tensor(op, "mask")?, op.body(0)?);
    let inner = body.first().ok_or_else(|| Stop::unsupported(op))?;
    require_declared(inner)?;
    let results = match inner.name() {
        "vector.yield" => machine.all(inner.operands())?,
        _ => under(machine, inner, Some(&mask))?,
    };
    if op.group("passthru")?.is_empty() {
        return Ok(results);
    }
    // The mask of a transfer is in the order of the base, and the passthru in that of the result.
    let map = inner.attr("permutation_map").and_then(|map| map.as_affine_map());
    let is_in_order = map.is_none_or(|map| map.as_projected_permutation().is_some_and(|dims| dims.is_sorted()));
    let passthru = machine.tensor(op, "passthru")?;
    match &results[..] {
        [Datum::Tensor(result)] if is_in_order && result.shape == mask.shape => {
            let lane = |point: &[i64]| if is_on(op, Some(&mask), point)? { result } else { &passthru }.get(op, point);
            Ok(vec![machine.tabulate(op, mask.shape.clone(), lane)?.into()])
        }
        _ => Err(Stop::unsupported(op)),
    }
}

fn is_on(op: Op<'_>, mask: Option<&Tensor>, point: &[i64]) -> Step<bool> {
    match mask.map(|mask| mask.get(op, point).map_err(|_| Stop::unsupported(op))).transpose()? {
        None => Ok(true),
        Some(Scalar::Int(bit)) => Ok(bit != 0),
        Some(_) => Err(Stop::unknown(op)),
    }
}

/// The sizes of a vector; none for any other type.
pub(super) fn sizes(ty: &Type) -> Step<Vec<i64>> {
    let Some(vector) = ty.as_vector() else { return Ok(Vec::new()) };
    vector.static_shape().filter(|_| vector.scalable.is_empty()).ok_or_else(|| Stop::unsupported_type(ty))
}

fn result_sizes(op: Op<'_>) -> Step<Vec<i64>> {
    sizes(op.result(0)?.ty())
}

/// The op's first result with these elements, which is a scalar unless its type says otherwise.
pub(super) fn result(op: Op<'_>, elements: Vec<Scalar>) -> Step<Datum> {
    match (op.result(0)?.ty().as_vector(), &elements[..]) {
        (None, [only]) => Ok(Datum::Scalar(*only)),
        _ => Tensor::new(op, result_sizes(op)?, elements).map(Datum::from),
    }
}
