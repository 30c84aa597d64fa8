//! Chooses affine expressions, maps and sets, and their operands.

use shakedown_ir::{
    AffineExpr, AffineMap, AffineOp, AttrKind, Attribute, Constraint, Dim, IntegerSet, Result, ValueId,
};

use super::builder::{Builder, Known, Role};

/// The operands of a map or set.
pub(super) struct Inputs {
    dims: Vec<Known>,
    symbols: Vec<Known>,
}

impl Inputs {
    /// In an executable program they are small, so that no expression of them overflows.
    pub(super) fn choose(b: &mut Builder<'_>) -> Self {
        let any_size = !b.is_executable();
        let mut some = |role: Role, counts: &[usize]| -> Vec<Known> {
            let fits = |known: &Known| known.ty.is_index() && known.role >= role && (any_size || known.limit.is_some());
            (0..b.pick.among(counts)).filter_map(|_| b.find(fits)).collect()
        };
        Self { dims: some(Role::Dimension, &[1, 2, 1, 0]), symbols: some(Role::Symbol, &[0, 0, 1]) }
    }

    pub(super) fn operands(&self) -> Vec<ValueId> {
        self.dims.iter().chain(&self.symbols).map(|known| known.id).collect()
    }

    /// What the result of a map of these can be in another map.
    pub(super) fn role(&self) -> Role {
        self.dims.iter().map(|known| known.role).min().unwrap_or(Role::Symbol)
    }

    pub(super) fn expression(&self, b: &mut Builder<'_>) -> Result<AffineExpr> {
        let depth = b.pick.among(&[1, 2, 0, 2, 3]);
        self.nested_expression(b, depth)
    }

    fn nested_expression(&self, b: &mut Builder<'_>, depth: usize) -> Result<AffineExpr> {
        let Some(depth) = depth.checked_sub(1) else { return Ok(self.leaf(b)) };
        let left = self.nested_expression(b, depth)?;
        let kind = b.pick.among(&[
            AffineOp::Add,
            AffineOp::Mul,
            AffineOp::Mod,
            AffineOp::Add,
            AffineOp::FloorDiv,
            AffineOp::CeilDiv,
        ]);
        let right = match kind {
            AffineOp::Add if b.pick.one_in(2) => self.nested_expression(b, depth)?,
            AffineOp::Add | AffineOp::Mul => AffineExpr::constant(b.pick.among(&[2, -1, 3, -4, 1, -7])),
            _ if !self.symbols.is_empty() && b.dares(4) => AffineExpr::symbol(0),
            _ if b.dares(16) => AffineExpr::constant(b.pick.among(&[0, -2, i64::MAX])),
            _ => AffineExpr::constant(b.pick.among(&[2, 3, 4, 1, 8])),
        };
        AffineExpr::binary(kind, left, right)
    }

    fn leaf(&self, b: &mut Builder<'_>) -> AffineExpr {
        let inputs = self.dims.len() + self.symbols.len();
        match b.pick.below(inputs) {
            _ if inputs == 0 || b.pick.one_in(8) => AffineExpr::constant(b.pick.within(-2..=5)),
            position if position < self.dims.len() => AffineExpr::dim(position),
            position => AffineExpr::symbol(position - self.dims.len()),
        }
    }

    /// An expression in `0..size`, though outside executable programs it is often any.
    pub(super) fn expression_below(&self, b: &mut Builder<'_>, size: Dim) -> Result<AffineExpr> {
        let Some(size) = size.filter(|size| *size > 0 && !b.dares(2)) else { return self.expression(b) };
        let position = b.pick.below(self.dims.len());
        if self.dims.get(position).and_then(|dim| dim.limit).is_some_and(|limit| limit <= size) && !b.pick.one_in(3) {
            return Ok(AffineExpr::dim(position));
        }
        AffineExpr::binary(AffineOp::Mod, self.expression(b)?, AffineExpr::constant(size))
    }

    pub(super) fn map(&self, results: Vec<AffineExpr>) -> Result<Attribute> {
        Attribute::affine_map(AffineMap { dims: self.dims.len(), symbols: self.symbols.len(), results })
    }

    pub(super) fn set(&self, b: &mut Builder<'_>) -> Result<Attribute> {
        let count = b.pick.within(1..=2);
        let constraint = |_| Ok(Constraint { expr: self.expression(b)?, is_equality: b.pick.one_in(3) });
        let constraints = (0..count).map(constraint).collect::<Result<_>>()?;
        let set = IntegerSet { dims: self.dims.len(), symbols: self.symbols.len(), constraints };
        Attribute::new(AttrKind::IntegerSet(set))
    }
}

pub(super) fn constant_map(values: &[i64]) -> Result<Attribute> {
    let results = values.iter().copied().map(AffineExpr::constant).collect();
    Attribute::affine_map(AffineMap { dims: 0, symbols: 0, results })
}

/// The map that picks these of `dims` dimensions.
pub(super) fn projection(dims: usize, kept: &[usize]) -> Result<Attribute> {
    Attribute::affine_map(AffineMap { dims, symbols: 0, results: kept.iter().copied().map(AffineExpr::dim).collect() })
}
