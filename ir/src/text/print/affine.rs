//! Affine expressions, maps and sets.

use super::Printer;
use crate::{AffineExpr, AffineKind, AffineMap, AffineOp, IntegerSet};

/// Writes a dimension or a symbol.
pub(super) type Leaf<'a> = &'a dyn Fn(&mut Printer, &AffineKind);

fn map_leaf(printer: &mut Printer, kind: &AffineKind) {
    if let AffineKind::Dim(position) | AffineKind::Symbol(position) = kind {
        printer.push(if matches!(kind, AffineKind::Dim(_)) { "d" } else { "s" });
        printer.number(*position);
    }
}

/// `x` and 3, for `x * -3`.
fn negative_multiple(expr: &AffineExpr) -> Option<(&AffineExpr, i64)> {
    let AffineKind::Binary(AffineOp::Mul, inner, factor) = expr.kind() else { return None };
    Some((inner, factor.as_constant().filter(|factor| *factor < 0)?.checked_neg()?))
}

/// `x`, for `x * -1`.
fn negated(expr: &AffineExpr) -> Option<&AffineExpr> {
    negative_multiple(expr).filter(|(_, magnitude)| *magnitude == 1).map(|(inner, _)| inner)
}

fn is_sum(expr: &AffineExpr) -> bool {
    matches!(expr.kind(), AffineKind::Binary(AffineOp::Add, ..))
}

impl Printer {
    pub(super) fn map_expr(&mut self, expr: &AffineExpr) {
        self.affine_expr(expr, &map_leaf);
    }

    pub(super) fn affine_expr(&mut self, expr: &AffineExpr, leaf: Leaf<'_>) {
        let (op, lhs, rhs) = match expr.kind() {
            // MLIR reads the digits before it negates them, so it cannot read this number whole.
            AffineKind::Constant(i64::MIN) => return self.push("(-9223372036854775807 - 1)"),
            AffineKind::Constant(value) => return self.number(*value),
            AffineKind::Binary(op, lhs, rhs) => (*op, lhs, rhs),
            kind => return leaf(self, kind),
        };
        let operator = match op {
            AffineOp::Add => return self.sum(lhs, rhs, leaf),
            AffineOp::Mul if negated(expr).is_some() => {
                self.push("-");
                return self.factor(lhs, leaf);
            }
            AffineOp::Mul => " * ",
            AffineOp::Mod => " mod ",
            AffineOp::FloorDiv => " floordiv ",
            AffineOp::CeilDiv => " ceildiv ",
        };
        self.factor(lhs, leaf);
        self.push(operator);
        self.factor(rhs, leaf);
    }

    fn sum(&mut self, lhs: &AffineExpr, rhs: &AffineExpr, leaf: Leaf<'_>) {
        self.affine_expr(lhs, leaf);
        if let Some(magnitude) = rhs.as_constant().filter(|value| *value < 0).and_then(i64::checked_neg) {
            self.push(" - ");
            return self.number(magnitude);
        }
        if let Some((term, magnitude)) = negative_multiple(rhs).filter(|(_, magnitude)| *magnitude > 1) {
            self.push(" - ");
            self.factor(term, leaf);
            self.push(" * ");
            return self.number(magnitude);
        }
        let (operator, term) = negated(rhs).map_or((" + ", rhs), |inner| (" - ", inner));
        self.push(operator);
        if is_sum(term) { self.factor(term, leaf) } else { self.affine_expr(term, leaf) }
    }

    fn factor(&mut self, expr: &AffineExpr, leaf: Leaf<'_>) {
        let compound = matches!(expr.kind(), AffineKind::Binary(..));
        self.list(if compound { ["(", ")"] } else { ["", ""] }, [expr], |p, expr| p.affine_expr(expr, leaf));
    }

    fn affine_inputs(&mut self, dims: usize, symbols: usize) {
        self.list(["(", ")"], 0..dims, |p, position| map_leaf(p, &AffineKind::Dim(position)));
        if symbols > 0 {
            self.list(["[", "]"], 0..symbols, |p, position| map_leaf(p, &AffineKind::Symbol(position)));
        }
    }

    pub(super) fn affine_map(&mut self, map: &AffineMap) {
        self.list(["affine_map<", ">"], [map], Self::bare_map);
    }

    pub(super) fn bare_map(&mut self, map: &AffineMap) {
        self.affine_inputs(map.dims, map.symbols);
        self.list([" -> (", ")"], &map.results, Self::map_expr);
    }

    pub(super) fn integer_set(&mut self, set: &IntegerSet) {
        self.push("affine_set<");
        self.affine_inputs(set.dims, set.symbols);
        self.list([" : (", ")>"], &set.constraints, |p, constraint| {
            p.map_expr(&constraint.expr);
            p.push(if constraint.is_equality { " == 0" } else { " >= 0" });
        });
    }
}
