//! Simplifies an affine expression by gathering it into a sum of multiples.

use num_integer::Integer as _;
use shakedown_ir::{AffineExpr, AffineKind, AffineOp};

/// `constant + sum of coefficient * atom`. An atom is a dimension, a symbol, or a part that is not linear.
#[derive(Clone, Default)]
pub(super) struct Linear {
    terms: Vec<(AffineExpr, i64)>,
    constant: i64,
}

/// `None` where a coefficient would overflow.
pub(super) fn simplify(expr: &AffineExpr) -> Option<AffineExpr> {
    Linear::of(expr)?.expr()
}

fn binary(op: AffineOp, lhs: AffineExpr, rhs: AffineExpr) -> Option<AffineExpr> {
    AffineExpr::binary(op, lhs, rhs).ok()
}

/// Dimensions, then symbols, then the rest.
fn rank(atom: &AffineExpr) -> (u8, usize) {
    match atom.kind() {
        AffineKind::Dim(position) => (0, *position),
        AffineKind::Symbol(position) => (1, *position),
        _ => (2, 0),
    }
}

impl Linear {
    pub fn of(expr: &AffineExpr) -> Option<Self> {
        let (op, lhs, rhs) = match expr.kind() {
            AffineKind::Constant(value) => return Some(Self { terms: Vec::new(), constant: *value }),
            AffineKind::Dim(_) | AffineKind::Symbol(_) => return Some(Self::atom(expr.clone())),
            AffineKind::Binary(op, lhs, rhs) => (*op, Self::of(lhs)?, Self::of(rhs)?),
        };
        match (op, lhs.as_constant(), rhs.as_constant()) {
            (AffineOp::Add, ..) => lhs.plus(rhs),
            (AffineOp::Mul, _, Some(factor)) => lhs.times(factor),
            (AffineOp::Mul, Some(factor), _) => rhs.times(factor),
            (_, Some(a), Some(b @ 1..)) => Some(Self { terms: Vec::new(), constant: op.apply(a, b)? }),
            (AffineOp::Mod, _, Some(modulus @ 1..)) => lhs.modulo(modulus),
            (AffineOp::FloorDiv | AffineOp::CeilDiv, _, Some(divisor @ 1..)) => lhs.divided(op, divisor),
            _ => binary(op, lhs.expr()?, rhs.expr()?).map(Self::atom),
        }
    }

    fn atom(expr: AffineExpr) -> Self {
        Self { terms: vec![(expr, 1)], constant: 0 }
    }

    fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    fn plus(mut self, other: Self) -> Option<Self> {
        for (atom, coefficient) in other.terms {
            match self.terms.iter_mut().find(|(known, _)| *known == atom) {
                Some((_, sum)) => *sum = sum.checked_add(coefficient)?,
                None => self.terms.push((atom, coefficient)),
            }
        }
        self.terms.retain(|(_, coefficient)| *coefficient != 0);
        Some(Self { constant: self.constant.checked_add(other.constant)?, ..self })
    }

    fn scaled(self, scale: impl Fn(i64) -> Option<i64>) -> Option<Self> {
        let terms = self.terms.into_iter().map(|(atom, coefficient)| Some((atom, scale(coefficient)?)));
        let mut terms: Vec<_> = terms.collect::<Option<_>>()?;
        terms.retain(|(_, coefficient)| *coefficient != 0);
        Some(Self { terms, constant: scale(self.constant)? })
    }

    fn times(self, factor: i64) -> Option<Self> {
        self.scaled(|coefficient| coefficient.checked_mul(factor))
    }

    fn modulo(self, modulus: i64) -> Option<Self> {
        let rest =
            self.scaled(|coefficient| Some(if coefficient.checked_rem(modulus)? == 0 { 0 } else { coefficient }))?;
        let expr = binary(AffineOp::Mod, rest.expr()?, AffineExpr::constant(modulus))?;
        Some(expr.as_constant().map_or(Self::atom(expr), |constant| Self { terms: Vec::new(), constant }))
    }

    /// Multiples of the divisor leave the division, and a factor common to the rest cancels.
    fn divided(self, op: AffineOp, divisor: i64) -> Option<Self> {
        let part = |whole: bool| move |n: i64| Some(if (n.checked_rem(divisor)? == 0) == whole { n } else { 0 });
        let whole = self.clone().scaled(|n| part(true)(n)?.checked_div(divisor))?;
        let rest = self.scaled(part(false))?;
        if let Some(constant) = rest.as_constant() {
            return whole.plus(Self { terms: Vec::new(), constant: op.apply(constant, divisor)? });
        }
        let numbers = rest.terms.iter().map(|(_, coefficient)| *coefficient).chain([rest.constant]);
        let common =
            i64::try_from(numbers.fold(divisor.unsigned_abs(), |common, n| common.gcd(&n.unsigned_abs()))).ok()?;
        let dividend = rest.scaled(|n| n.checked_div(common))?.expr()?;
        whole.plus(Self::atom(binary(op, dividend, AffineExpr::constant(divisor.checked_div(common)?))?))
    }

    /// The coefficients of the dimensions and symbols, then the constant, if there is nothing else.
    pub fn coefficients(&self, dims: usize, symbols: usize) -> Option<Vec<i64>> {
        let of = |atom: AffineExpr| self.terms.iter().find(|(known, _)| *known == atom).map_or(0, |term| term.1);
        let inputs = (0..dims).map(AffineExpr::dim).chain((0..symbols).map(AffineExpr::symbol));
        self.terms.iter().all(|(atom, _)| rank(atom).0 < 2).then(|| inputs.map(of).chain([self.constant]).collect())
    }

    fn expr(mut self) -> Option<AffineExpr> {
        self.terms.sort_by_key(|(atom, _)| rank(atom));
        let mut sum = AffineExpr::constant(0);
        for (atom, coefficient) in self.terms {
            // The text of an affine expression cannot spell the least integer.
            coefficient.checked_neg()?;
            sum = binary(AffineOp::Add, sum, binary(AffineOp::Mul, atom, AffineExpr::constant(coefficient))?)?;
        }
        self.constant.checked_neg()?;
        binary(AffineOp::Add, sum, AffineExpr::constant(self.constant))
    }
}
