//! How atomic updates and reductions combine two values.

use super::scalar::settle;
use super::{Lane, Scalar, Step, Stop};
use crate::dialects::{self, ATOMIC_KINDS};
use crate::{Op, Type};

/// The kinds of atomic update as MLIR 16 and 19 number them. MLIR 22 sorted them by name.
const EARLIER_ATOMIC_KINDS: &[&str] = &[
    "addf", "addi", "assign", "maximumf", "maxs", "maxu", "minimumf", "mins", "minu", "mulf", "muli", "ori", "andi",
    "maxnumf", "minnumf",
];

/// What the op `name` computes from operands of type `ty`, as a part of `op`.
pub(super) fn apply(op: Op<'_>, name: &str, ty: &Type, operands: [Scalar; 2]) -> Step<Scalar> {
    let evaluate = dialects::find(name).and_then(|def| def.evaluate).ok_or_else(|| Stop::unsupported(op))?;
    settle(evaluate(&Lane { op, operands: &operands.map(|scalar| (scalar, ty)), result: 0, result_type: ty }))
}

/// Combines by the number of an `arith::AtomicRMWKind`. Generic form does not say which MLIR gave the number, so the
/// result is known only if every reading that fits the type agrees on it.
pub(super) fn atomic(op: Op<'_>, kind: i64, ty: &Type, old: Scalar, new: Scalar) -> Step<Scalar> {
    let numberings = std::iter::once(ATOMIC_KINDS).chain(op.module().read_generic_form.then_some(EARLIER_ATOMIC_KINDS));
    let readings = numberings.filter_map(|kinds| kinds.get(usize::try_from(kind).ok()?).copied());
    let fitting = readings.filter(|kind| *kind == "assign" || kind.ends_with('f') == ty.is_float());
    let results = fitting.map(|kind| match kind {
        "assign" => Ok(new),
        "maxs" | "maxu" | "mins" | "minu" => apply(op, &format!("arith.{kind}i"), ty, [old, new]),
        _ => apply(op, &format!("arith.{kind}"), ty, [old, new]),
    });
    results.reduce(|a, b| Ok(a?.if_same(b?))).unwrap_or_else(|| Err(Stop::unsupported(op)))
}
