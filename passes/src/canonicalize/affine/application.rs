//! Affine expressions together with the values of their dimensions and symbols.

use shakedown_ir::{AffineExpr, AffineKind, AffineMap, Op, Traits, Value, ValueId};

use super::linear::simplify;
use crate::canonicalize::matching::producer;
use crate::control_flow::ids;
use crate::rewrite::constant_int;

/// Composing chains of maps can double an expression at each link, so larger ones are left alone.
const MOST_NODES: usize = 200;

#[derive(Clone, PartialEq)]
pub(super) struct Application<'m> {
    pub results: Vec<AffineExpr>,
    pub dims: Vec<Value<'m>>,
    pub symbols: Vec<Value<'m>>,
}

impl<'m> Application<'m> {
    pub fn new(map: &AffineMap, operands: impl IntoIterator<Item = Value<'m>>) -> Option<Self> {
        let operands: Vec<_> = operands.into_iter().collect();
        let (dims, symbols) =
            operands.split_at_checked(map.dims).filter(|(_, symbols)| symbols.len() == map.symbols)?;
        Some(Self { results: map.results.clone(), dims: dims.to_vec(), symbols: symbols.to_vec() })
    }

    /// The map named `map`, applied to the last operands of the op.
    pub fn of(op: Op<'m>) -> Option<Self> {
        let map = op.attr("map")?.as_affine_map()?;
        Self::new(map, op.operands().skip(op.operand_count().checked_sub(map.inputs())?))
    }

    pub fn map(&self) -> AffineMap {
        AffineMap { dims: self.dims.len(), symbols: self.symbols.len(), results: self.results.clone() }
    }

    pub fn operands(&self) -> Vec<ValueId> {
        ids(self.dims.iter().chain(&self.symbols).copied())
    }

    /// The value that `expr` is, if it is a bare dimension or symbol.
    pub fn input(&self, expr: &AffineExpr) -> Option<Value<'m>> {
        match expr.kind() {
            AffineKind::Dim(position) => self.dims.get(*position).copied(),
            AffineKind::Symbol(position) => self.symbols.get(*position).copied(),
            _ => None,
        }
    }

    fn is_small(&self) -> bool {
        let mut nodes = 0..MOST_NODES;
        self.dims.len().saturating_add(self.symbols.len()) <= MOST_NODES
            && !self.results.iter().any(|expr| expr.any(&mut |_| nodes.next().is_none()))
    }

    /// With constants and `affine.apply` operands folded in, each value an input once, and no unused input.
    pub fn canonical(&self) -> Option<Self> {
        let mut merged = Self { results: Vec::new(), dims: Vec::new(), symbols: Vec::new() };
        merged.results = merged.import(Some(self).filter(|_| self.is_small())?, false, true)?;
        merged.is_small().then_some(())?;
        merged.results = merged.results.iter().map(simplify).collect::<Option<_>>()?;
        merged.without_unused_inputs()
    }

    /// The results of `other` in terms of the inputs of `self`, which gains those that it lacks.
    pub fn import(&mut self, other: &Self, as_symbols: bool, composes: bool) -> Option<Vec<AffineExpr>> {
        let dims: Vec<_> =
            other.dims.iter().map(|value| self.expr_for(*value, as_symbols, composes)).collect::<Option<_>>()?;
        let symbols: Vec<_> =
            other.symbols.iter().map(|value| self.expr_for(*value, true, composes)).collect::<Option<_>>()?;
        other.results.iter().map(|expr| expr.substitute(&dims, &symbols).ok()).collect()
    }

    fn expr_for(&mut self, value: Value<'m>, is_symbol: bool, composes: bool) -> Option<AffineExpr> {
        if let Some(number) = constant_int(value).filter(|number| *number != i64::MIN) {
            return Some(AffineExpr::constant(number));
        }
        if let Some(inner) =
            producer(value, "affine.apply").filter(|_| composes).and_then(Self::of).filter(Self::is_small)
        {
            return self.import(&inner, is_symbol, false)?.pop();
        }
        let is_top_level = value.block()?.parent()?.has(Traits::AFFINE_SCOPE);
        let (inputs, expr): (_, fn(usize) -> AffineExpr) = if is_symbol || is_top_level {
            (&mut self.symbols, AffineExpr::symbol)
        } else {
            (&mut self.dims, AffineExpr::dim)
        };
        if !inputs.contains(&value) {
            inputs.push(value);
        }
        inputs.iter().position(|input| *input == value).map(expr)
    }

    fn without_unused_inputs(self) -> Option<Self> {
        let renumber = |inputs: &[Value<'m>], expr: fn(usize) -> AffineExpr| {
            let (mut kept, mut renamed) = (Vec::new(), Vec::new());
            for (position, value) in inputs.iter().enumerate() {
                let input = expr(position);
                renamed.push(expr(kept.len()));
                kept.extend(
                    self.results.iter().any(|result| result.any(&mut |kind| kind == input.kind())).then_some(*value),
                );
            }
            (kept, renamed)
        };
        let ((dims, new_dims), (symbols, new_symbols)) =
            (renumber(&self.dims, AffineExpr::dim), renumber(&self.symbols, AffineExpr::symbol));
        let results = self.results.iter().map(|expr| expr.substitute(&new_dims, &new_symbols).ok());
        Some(Self { results: results.collect::<Option<_>>()?, dims, symbols })
    }
}
