//! The rewrites that MLIR applies whenever it makes an affine expression. Types and attributes compare by structure, so
//! `2 * d0` and `d0 + d0` have to become the same expression here as they do there.

use num_integer::Integer as _;

use crate::AffineOp::{Add, CeilDiv, FloorDiv, Mod, Mul};
use crate::{AffineExpr, AffineKind, AffineOp, Result};

/// `None` if no rule applies.
type Rewritten = Option<Result<AffineExpr>>;

pub(super) fn rewrite(op: AffineOp, lhs: &AffineExpr, rhs: &AffineExpr) -> Rewritten {
    match (op, lhs.as_constant(), rhs.as_constant()) {
        (_, Some(left), Some(right)) => fold(op, left, right).map(constant),
        (Add | Mul, ..) if belongs_right(op, lhs, rhs) => Some(make(op, rhs, lhs)),
        (Add, _, Some(0)) | (Mul | FloorDiv | CeilDiv, _, Some(1)) => Some(Ok(lhs.clone())),
        (Mul, _, Some(0)) => Some(constant(0)),
        (Add, ..) => like_terms(lhs, rhs)
            .or_else(|| constant_last(Add, lhs, rhs))
            .or_else(|| remainder(lhs, rhs))
            .or_else(|| last_term_with_quotient(lhs, rhs)),
        (Mul, ..) if !rhs.has_dims() => constant_last(Mul, lhs, rhs),
        (FloorDiv | CeilDiv, _, Some(divisor)) if divisor != 0 => quotient(op, lhs, rhs, divisor),
        (Mod, _, Some(divisor @ 1..)) => modulo(lhs, rhs, divisor),
        _ => None,
    }
}

fn constant(value: i64) -> Result<AffineExpr> {
    Ok(AffineExpr::constant(value))
}

fn make(op: AffineOp, lhs: &AffineExpr, rhs: &AffineExpr) -> Result<AffineExpr> {
    AffineExpr::binary(op, lhs.clone(), rhs.clone())
}

fn operands(op: AffineOp, expr: &AffineExpr) -> Option<(&AffineExpr, &AffineExpr)> {
    match expr.kind() {
        AffineKind::Binary(found, lhs, rhs) if *found == op => Some((lhs, rhs)),
        _ => None,
    }
}

fn with_constant(op: AffineOp, expr: &AffineExpr) -> Option<(&AffineExpr, i64)> {
    operands(op, expr).and_then(|(lhs, rhs)| Some((lhs, rhs.as_constant()?)))
}

fn fold(op: AffineOp, lhs: i64, rhs: i64) -> Option<i64> {
    match op {
        FloorDiv | CeilDiv if rhs < 0 => op.apply(lhs.checked_neg()?, rhs.checked_neg()?),
        _ => op.apply(lhs, rhs),
    }
}

/// Dimensions come first, then symbols, then constants.
fn belongs_right(op: AffineOp, lhs: &AffineExpr, rhs: &AffineExpr) -> bool {
    match (lhs.kind(), rhs.kind()) {
        (AffineKind::Constant(_), _) => true,
        (AffineKind::Symbol(a), AffineKind::Symbol(b)) => a > b,
        (AffineKind::Dim(a), AffineKind::Dim(b)) => op == Add && a > b,
        _ => !lhs.has_dims() && rhs.has_dims(),
    }
}

/// `x * 2 + x` is `x * 3`.
fn like_terms(lhs: &AffineExpr, rhs: &AffineExpr) -> Rewritten {
    let [(first, a), (second, b)] = [lhs, rhs].map(|term| with_constant(Mul, term).unwrap_or((term, 1)));
    let factor = a.checked_add(b).filter(|_| first == second)?;
    Some(make(Mul, first, &AffineExpr::constant(factor)))
}

/// `(x + 2) + y` is `(x + y) + 2`, and `(x + 2) + 3` is `x + 5`; the same for products.
fn constant_last(op: AffineOp, lhs: &AffineExpr, rhs: &AffineExpr) -> Rewritten {
    let (inner, last) = with_constant(op, lhs)?;
    Some(match rhs.as_constant() {
        Some(value) => make(op, inner, &AffineExpr::constant(op.apply(last, value)?)),
        None => make(op, inner, rhs).and_then(|both| make(op, &both, &AffineExpr::constant(last))),
    })
}

/// `x - (x floordiv q) * q` is `x mod q`.
fn remainder(lhs: &AffineExpr, rhs: &AffineExpr) -> Rewritten {
    let (scaled, factor) = with_constant(Mul, rhs)?;
    let (divided, multiplier) = match operands(Mul, scaled).filter(|_| factor == -1) {
        Some((divided, multiplier)) => (divided, multiplier.clone()),
        None => (scaled, AffineExpr::constant(factor.checked_neg().filter(|factor| *factor > 0)?)),
    };
    (operands(FloorDiv, divided)? == (lhs, &multiplier)).then(|| make(Mod, lhs, &multiplier))
}

/// `(x + y) + q * c`, for a quotient `q`, is `x + (y + q * c)` if a rule applies to the inner sum.
fn last_term_with_quotient(lhs: &AffineExpr, rhs: &AffineExpr) -> Rewritten {
    operands(FloorDiv, operands(Mul, rhs)?.0)?;
    let (rest, last) = operands(Add, lhs)?;
    Some(rewrite(Add, last, rhs)?.and_then(|sum| make(Add, rest, &sum)))
}

/// A number that the expression is always a multiple of.
fn known_divisor(expr: &AffineExpr) -> u64 {
    match expr.kind() {
        AffineKind::Dim(_) | AffineKind::Symbol(_) => 1,
        AffineKind::Constant(value) => value.unsigned_abs(),
        AffineKind::Binary(Add | Mod, lhs, rhs) => known_divisor(lhs).gcd(&known_divisor(rhs)),
        AffineKind::Binary(Mul, lhs, rhs) => known_divisor(lhs).checked_mul(known_divisor(rhs)).unwrap_or(1),
        AffineKind::Binary(FloorDiv | CeilDiv, lhs, rhs) => {
            let whole = known_divisor(lhs);
            let divisor = rhs.as_constant().map(i64::unsigned_abs).filter(|by| whole.checked_rem(*by) == Some(0));
            divisor.and_then(|divisor| whole.checked_div(divisor)).unwrap_or(1)
        }
    }
}

fn is_multiple(expr: &AffineExpr, divisor: i64) -> bool {
    known_divisor(expr).checked_rem(divisor.unsigned_abs()) == Some(0)
}

fn quotient(op: AffineOp, lhs: &AffineExpr, rhs: &AffineExpr, divisor: i64) -> Rewritten {
    if let Some((inner, factor)) = with_constant(Mul, lhs) {
        let factor = factor.checked_div(divisor).filter(|_| factor.checked_rem(divisor) == Some(0))?;
        return Some(make(Mul, inner, &AffineExpr::constant(factor)));
    }
    let (a, b) = operands(Add, lhs).filter(|_| op == FloorDiv)?;
    (is_multiple(a, divisor) || is_multiple(b, divisor)).then(|| make(Add, &make(op, a, rhs)?, &make(op, b, rhs)?))
}

fn modulo(lhs: &AffineExpr, rhs: &AffineExpr, divisor: i64) -> Rewritten {
    let rest = match lhs.kind() {
        _ if is_multiple(lhs, divisor) => return Some(constant(0)),
        AffineKind::Binary(Add, a, b) if is_multiple(a, divisor) => b,
        AffineKind::Binary(Add, a, b) if is_multiple(b, divisor) => a,
        AffineKind::Binary(Mod, a, b) if b.as_constant() > Some(0) && is_multiple(b, divisor) => a,
        _ => return None,
    };
    Some(make(Mod, rest, rhs))
}
