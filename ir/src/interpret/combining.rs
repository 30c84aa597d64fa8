//! How atomic updates and reductions combine values.

use super::scalar::{float_kind, round, settle, tolerance};
use super::{Evaluated, Lane, Scalar, Step, Stop};
use crate::dialects::{self, ATOMIC_KINDS};
use crate::{FloatKind, Op, Type};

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

/// Combines `terms` by a `#vector.kind`. MLIR fixes no order, so a float is exact only if every order gives it.
pub(super) fn reduce(op: Op<'_>, kind: &str, ty: &Type, terms: &[Scalar]) -> Step<Scalar> {
    let name = match kind {
        "add" if ty.is_float() => return of_floats(op, ty, terms, |terms, kind| sum(terms, true, kind)),
        "mul" if ty.is_float() => return of_floats(op, ty, terms, product),
        "add" | "mul" | "and" | "or" | "xor" => format!("arith.{kind}i"),
        _ => format!("arith.{kind}"),
    };
    fold(op, &name, ty, terms)
}

/// Combines `terms` from the first to the last by the op `name`.
pub(super) fn fold(op: Op<'_>, name: &str, ty: &Type, terms: &[Scalar]) -> Step<Scalar> {
    let Some((first, rest)) = terms.split_first() else { return Ok(Scalar::Unknown) };
    rest.iter().try_fold(*first, |total, term| apply(op, name, ty, [total, *term]))
}

/// `start` and the sum of the pairs' products, in any order, and whether or not a product is rounded before it is added.
pub(super) fn dot(op: Op<'_>, ty: &Type, start: Scalar, pairs: &[[Scalar; 2]]) -> Step<Scalar> {
    if !ty.is_float() {
        let add = |total, pair: &[Scalar; 2]| apply(op, "arith.addi", ty, [total, apply(op, "arith.muli", ty, *pair)?]);
        return pairs.iter().try_fold(start, add);
    }
    of_floats(op, ty, &[&[start, Scalar::Float(1.0)], pairs.as_flattened()].concat(), |factors, kind| {
        let (pairs, _) = factors.as_chunks();
        let is_exact = |[a, b]: &[f64; 2]| {
            a * b == round(a * b, kind) && a.mul_add(*b, -(a * b)) == 0.0 && (a * b != 0.0 || *a == 0.0 || *b == 0.0)
        };
        let terms: Vec<f64> = pairs.iter().map(|[a, b]| a * b).collect();
        // A lowering may multiply what another skips, such as padding, and zero times infinity is NaN.
        let is_finite = terms.iter().all(|term| term.is_finite());
        // TOSA bounds the error of a dot product, which leaves the sign of a zero open.
        let is_open = op.dialect() == "tosa"
            && terms.iter().all(|term| *term == 0.0)
            && terms.iter().any(|term| term.is_sign_negative());
        if is_finite && !is_open { sum(&terms, pairs.iter().all(is_exact), kind) } else { Scalar::Unknown }
    })
}

fn of_floats(op: Op<'_>, ty: &Type, terms: &[Scalar], combine: impl Fn(&[f64], FloatKind) -> Scalar) -> Step<Scalar> {
    let operands: Vec<_> = terms.iter().map(|term| (*term, ty)).collect();
    let (lane, kind) = (Lane { op, operands: &operands, result: 0, result_type: ty }, float_kind(ty)?);
    let floats: Evaluated<Vec<f64>> = (0..terms.len()).map(|position| lane.f(position)).collect();
    settle(floats.map(|floats| combine(&floats, kind)))
}

/// A number that is not zero, as an odd integer and a power of two.
fn factors(value: f64) -> (f64, f64) {
    let fraction = value.to_bits() & 0xF_FFFF_FFFF_FFFF | u64::from(value.is_normal()) << 52;
    let odd = fraction.wrapping_shr(fraction.trailing_zeros()) as f64;
    (odd, value.abs() / odd)
}

/// One more than the largest integer that a format's digits hold.
fn capacity(kind: FloatKind) -> f64 {
    f64::from(kind.precision()).exp2()
}

fn sum(terms: &[f64], are_exact: bool, kind: FloatKind) -> Scalar {
    if terms.iter().any(|term| term.is_nan()) {
        return Scalar::Float(f64::NAN);
    }
    let (total, magnitude): (f64, f64) = (terms.iter().sum(), terms.iter().map(|term| term.abs()).sum());
    // A lowering may start from +0.
    let is_negative_zero = terms.iter().all(|term| *term == 0.0 && term.is_sign_negative());
    if is_negative_zero || round(magnitude * 4.0, kind).is_infinite() {
        return Scalar::Unknown;
    }
    let unit = terms.iter().filter(|term| **term != 0.0).map(|term| factors(*term).1).fold(f64::INFINITY, f64::min);
    let worst_error = terms.len() as f64 * magnitude / capacity(kind);
    if are_exact && magnitude < unit * capacity(kind) {
        Scalar::Float(total)
    } else if worst_error * 4.0 <= tolerance(kind) * total.abs().max(1.0) {
        Scalar::Near(round(total, kind))
    } else {
        Scalar::Unknown
    }
}

fn product(terms: &[f64], kind: FloatKind) -> Scalar {
    if terms.iter().any(|term| term.is_nan()) {
        return Scalar::Float(f64::NAN);
    }
    let nonzero = || terms.iter().filter(|term| **term != 0.0);
    let digits: f64 = nonzero().map(|term| factors(*term).0).product();
    let largest: f64 = nonzero().map(|term| term.abs().max(1.0)).product();
    let finest: f64 = nonzero().map(|term| factors(*term).1.min(1.0)).product();
    let is_in_range = round(largest, kind).is_finite() && finest > 0.0 && round(finest, kind) == finest;
    if is_in_range && digits < capacity(kind) { Scalar::Float(terms.iter().product()) } else { Scalar::Unknown }
}
