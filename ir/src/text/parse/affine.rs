//! Affine expressions, maps and sets.

use rustc_hash::FxHashMap;

use super::Parser;
use crate::error::ensure;
use crate::{AffineExpr, AffineMap, AffineOp, Constraint, IntegerSet, Result};

/// Reads one dimension or symbol: a name in a map, or an operand in an op's custom syntax.
pub(crate) type Leaf<'a, 's> = &'a mut dyn FnMut(&mut Parser<'s>) -> Result<AffineExpr>;

fn negate(expr: AffineExpr) -> Result<AffineExpr> {
    AffineExpr::binary(AffineOp::Mul, expr, AffineExpr::constant(-1))
}

struct Inputs<'s> {
    dims: usize,
    symbols: usize,
    names: FxHashMap<&'s str, AffineExpr>,
}

impl<'s> Inputs<'s> {
    fn expr(&self, parser: &mut Parser<'s>) -> Result<AffineExpr> {
        parser.affine_expr(&mut |p| {
            let known = p.peek_word().and_then(|word| self.names.get(word));
            let expr = known.ok_or_else(|| p.expected("a declared dimension or symbol"))?;
            p.word().map(|_| expr.clone())
        })
    }
}

impl<'s> Parser<'s> {
    pub(crate) fn affine_expr(&mut self, leaf: Leaf<'_, 's>) -> Result<AffineExpr> {
        let mut sum = self.affine_term(leaf)?;
        loop {
            let term = if self.eat("+") {
                self.affine_term(leaf)?
            } else if !self.at("->") && self.eat("-") {
                negate(self.affine_term(leaf)?)?
            } else {
                return Ok(sum);
            };
            sum = AffineExpr::binary(AffineOp::Add, sum, term).map_err(|error| error.at(self.offset()))?;
        }
    }

    fn affine_term(&mut self, leaf: Leaf<'_, 's>) -> Result<AffineExpr> {
        const OPERATORS: [(&str, AffineOp); 4] = [
            ("*", AffineOp::Mul),
            ("mod", AffineOp::Mod),
            ("floordiv", AffineOp::FloorDiv),
            ("ceildiv", AffineOp::CeilDiv),
        ];
        let mut product = self.affine_factor(leaf)?;
        while let Some((token, op)) = OPERATORS.into_iter().find(|(token, _)| self.at(token)) {
            let start = self.offset();
            self.expect(token)?;
            let factor = self.affine_factor(leaf)?;
            if factor.has_dims() && (op != AffineOp::Mul || product.has_dims()) {
                let message = format!("non-affine expression: an operand of '{token}' has to be constant or symbolic");
                return Err(crate::Error::new(message).at(start));
            }
            product = AffineExpr::binary(op, product, factor).map_err(|error| error.at(start))?;
        }
        Ok(product)
    }

    fn affine_factor(&mut self, leaf: Leaf<'_, 's>) -> Result<AffineExpr> {
        self.nested(|p| {
            if p.eat("(") {
                let inner = p.affine_expr(leaf)?;
                p.expect(")").map(|()| inner)
            } else if p.rest.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit()) && !p.at("--") {
                p.integer().map(AffineExpr::constant)
            } else if p.eat("-") {
                negate(p.affine_factor(leaf)?)
            } else {
                leaf(p)
            }
        })
    }

    fn affine_inputs(&mut self) -> Result<Inputs<'s>> {
        let dims = self.list(["(", ")"], Self::word)?;
        let symbols = if self.at("[") { self.list(["[", "]"], Self::word)? } else { Vec::new() };
        let mut inputs = Inputs { dims: dims.len(), symbols: symbols.len(), names: FxHashMap::default() };
        let dims = dims.into_iter().zip((0..).map(AffineExpr::dim));
        for (name, expr) in dims.chain(symbols.into_iter().zip((0..).map(AffineExpr::symbol))) {
            ensure!(inputs.names.insert(name, expr).is_none(), "redefinition of identifier '{name}'");
        }
        Ok(inputs)
    }

    pub(crate) fn affine_map(&mut self) -> Result<AffineMap> {
        let inputs = self.affine_inputs()?;
        self.expect("->")?;
        Ok(AffineMap {
            dims: inputs.dims,
            symbols: inputs.symbols,
            results: self.list(["(", ")"], |p| inputs.expr(p))?,
        })
    }

    pub(super) fn integer_set(&mut self) -> Result<IntegerSet> {
        let inputs = self.affine_inputs()?;
        self.expect(":")?;
        let constraints = self.list(["(", ")"], |p| {
            let left = inputs.expr(p)?;
            let relation = ["==", ">=", "<="].into_iter().find(|token| p.eat(token));
            let relation = relation.ok_or_else(|| p.expected("'==', '>=' or '<='"))?;
            let right = inputs.expr(p)?;
            let (greater, lesser) = if relation == "<=" { (right, left) } else { (left, right) };
            let expr = AffineExpr::binary(AffineOp::Add, greater, negate(lesser)?)?;
            Ok(Constraint { expr, is_equality: relation == "==" })
        })?;
        Ok(IntegerSet { dims: inputs.dims, symbols: inputs.symbols, constraints })
    }
}
