//! The operands of affine maps and sets, in both spellings: `#map(%i)[%n]` and `%i + symbol(%n)`.

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::dialects::prelude::*;
use crate::error::ensure;
use crate::shapes::{AffineRole, AffineScopes};
use crate::{AffineExpr, AffineKind, AffineMap, AttrKind};

pub(super) fn map_of<'m>(op: Op<'m>, name: &str) -> Result<&'m AffineMap> {
    op.attr_as(name, Attribute::as_affine_map)
}

/// The numbers of dimensions and symbols of a map or set.
fn arity(attribute: &Attribute) -> Option<(usize, usize)> {
    match attribute.kind() {
        AttrKind::AffineMap(map) => Some((map.dims, map.symbols)),
        AttrKind::IntegerSet(set) => Some((set.dims, set.symbols)),
        _ => None,
    }
}

pub(super) fn verify_input_count(op: Op<'_>, inputs: usize, operands: usize) -> Result<()> {
    require!(op, inputs == operands, "has {operands} operands for {inputs} dimensions and symbols");
    Ok(())
}

/// The first `dims` of `values` are valid dimensions, and the rest are valid symbols.
pub(super) fn verify_roles(op: Op<'_>, values: &[Value<'_>], dims: usize, scopes: &mut AffineScopes) -> Result<()> {
    for (position, value) in values.iter().enumerate() {
        let (needed, name) =
            if position < dims { (AffineRole::Dimension, "dimension id") } else { (AffineRole::Symbol, "symbol") };
        require!(op, scopes.role(*value, op) >= needed, "operand cannot be used as a {name}");
    }
    Ok(())
}

/// Reads `#map(%i)[%n]` into an attribute and an operand group.
pub(super) fn parse_applied(p: &mut OpParser<'_, '_>, attribute: &str, group: &str) -> Result<()> {
    let start = p.offset();
    let applied = p.attribute()?;
    let dims = p.list(["(", ")"], |p| p.operand_of(group))?.len();
    let symbols = if p.at("[") { p.list(["[", "]"], |p| p.operand_of(group))?.len() } else { 0 };
    if arity(&applied) != Some((dims, symbols)) {
        let message = format!("expected an affine map or set of {dims} dimensions and {symbols} symbols");
        return Err(crate::Error::new(message).at(start));
    }
    p.set_attr(attribute, applied);
    Ok(())
}

pub(super) fn print_applied(p: &mut OpPrinter<'_, '_>, attribute: &str, group: &str) -> Result<()> {
    let (dims, values) = (p.op().attr_as(attribute, arity)?.0, p.op().group(group)?);
    p.attr_of(attribute)?.token("(").values(values.iter().copied().take(dims)).token(")");
    if values.len() > dims {
        p.token("[").values(values.into_iter().skip(dims)).token("]");
    }
    Ok(())
}

/// Makes a map from expressions over operands. Operands are numbered as they first appear, and none is repeated.
#[derive(Default)]
pub(super) struct MapReader<'s> {
    dims: IndexSet<Operand<'s>>,
    symbols: IndexSet<Operand<'s>>,
    /// A name that comes again is what it was the first time, with or without `symbol`.
    seen: FxHashMap<Operand<'s>, AffineExpr>,
    results: Vec<AffineExpr>,
}

impl<'s> MapReader<'s> {
    /// Reads one more result.
    pub(super) fn expr(&mut self, p: &mut OpParser<'_, 's>) -> Result<()> {
        let expr = p.affine_expr(&mut |p| {
            let is_symbol = p.eat("symbol");
            let operand = if is_symbol { p.expect("(").and_then(|()| p.operand())? } else { p.operand()? };
            if is_symbol {
                p.expect(")")?;
            }
            let leaf = self.seen.entry(operand).or_insert_with(|| match is_symbol {
                true => AffineExpr::symbol(self.symbols.insert_full(operand).0),
                false => AffineExpr::dim(self.dims.insert_full(operand).0),
            });
            Ok(leaf.clone())
        })?;
        self.results.push(expr);
        Ok(())
    }

    /// From here on, a dimension so far may be named as a symbol, and the reverse.
    pub(super) fn next_group(&mut self) {
        self.seen = FxHashMap::default();
    }

    /// Sets the map as an attribute, and gives its operands.
    pub(super) fn finish(self, p: &mut OpParser<'_, 's>, attribute: &str) -> Result<Vec<Operand<'s>>> {
        let map = AffineMap { dims: self.dims.len(), symbols: self.symbols.len(), results: self.results };
        p.set_attr(attribute, Attribute::affine_map(map)?);
        Ok(self.dims.into_iter().chain(self.symbols).collect())
    }
}

/// Reads `[%i + 1, symbol(%n)]` into an attribute, and gives its operands.
pub(super) fn parse_subscripts<'s>(p: &mut OpParser<'_, 's>, attribute: &str) -> Result<Vec<Operand<'s>>> {
    let mut reader = MapReader::default();
    p.list(["[", "]"], |p| reader.expr(p))?;
    reader.finish(p, attribute)
}

/// Writes expressions of `map`, with commas between. It fails if they would read back with another meaning.
pub(super) fn print_exprs(
    p: &mut OpPrinter<'_, '_>,
    exprs: &[AffineExpr],
    map: &AffineMap,
    operands: &[Value<'_>],
) -> Result<()> {
    verify_input_count(p.op(), map.inputs(), operands.len())?;
    let (dims, symbols) = operands.split_at_checked(map.dims).ok_or_else(|| p.op().error("has too few operands"))?;
    let mut is_symbol = FxHashMap::default();
    let mut numbered = FxHashSet::default();
    let mut is_misread = |kind: &AffineKind| {
        let (value, role) = match kind {
            AffineKind::Dim(position) => (dims.get(*position), false),
            AffineKind::Symbol(position) => (symbols.get(*position), true),
            _ => (None, false),
        };
        // MLIR looks a name up without its `#1`, so it reads only one mention of an op with several results.
        let source = value.and_then(|value| value.defining_op()).filter(|source| source.result_count() > 1);
        source.is_some_and(|source| !numbered.insert(source.id()))
            || value.is_some_and(|value| *is_symbol.entry(value.id()).or_insert(role) != role)
    };
    ensure!(!exprs.iter().any(|expr| expr.any(&mut is_misread)), "the subscripts would be misread");
    p.commas(exprs, |p, expr| p.affine_expr(expr, dims, symbols));
    Ok(())
}

/// Expressions over operands cannot name an operand that the map does not use, so printing them would drop it.
pub(super) fn check_all_inputs_used(map: &AffineMap) -> Result<()> {
    let mut used = FxHashSet::default();
    for expr in &map.results {
        expr.any(&mut |kind| {
            if let AffineKind::Dim(_) | AffineKind::Symbol(_) = kind {
                used.insert(kind.clone());
            }
            false
        });
    }
    ensure!(used.len() == map.inputs(), "an operand is not used");
    Ok(())
}

pub(super) fn print_subscripts(p: &mut OpPrinter<'_, '_>, attribute: &str, operands: &[Value<'_>]) -> Result<()> {
    let map = map_of(p.op(), attribute)?;
    check_all_inputs_used(map)?;
    print_exprs(p.token("["), &map.results, map, operands)?;
    p.token("]");
    Ok(())
}
