//! Which values may be the dimensions and symbols of an affine op.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use crate::{Op, Region, RegionId, Traits, Value, ValueId};

/// What an affine map may use a value as. A symbol is also a valid dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AffineRole {
    Neither,
    /// An affine function of induction variables and symbols.
    Dimension,
    /// Fixed throughout the affine scope.
    Symbol,
}

/// Finds the roles of values and remembers them, so it holds only until ops are moved or their operands change.
#[derive(Clone, Debug, Default)]
pub struct AffineScopes {
    known: FxHashMap<(ValueId, RegionId), AffineRole>,
    /// Whether an unknown op is taken to be pure and to open a scope.
    trusting: bool,
}

impl AffineScopes {
    /// For the verifier, which must not refuse what a dialect that we do not know allows.
    pub(crate) fn trusting() -> Self {
        Self { trusting: true, ..Self::default() }
    }

    /// The role of `value` as an operand of `user`.
    pub fn role(&mut self, value: Value<'_>, user: Op<'_>) -> AffineRole {
        let mut regions = std::iter::once(user).chain(user.ancestors()).filter_map(Op::parent_region);
        let Some(scope) = regions.find(|region| self.is_scope(*region)) else { return AffineRole::Neither };
        // A chain of definitions can be as long as the program, so this does not recurse.
        let mut pending = vec![(value, false)];
        while let Some((value, visited)) = pending.pop() {
            let key = (value.id(), scope.id());
            if visited {
                self.known.insert(key, self.derived_role(value, scope));
            } else if let Entry::Vacant(entry) = self.known.entry(key) {
                let evident = evident_role(value, scope);
                // Until its operands are known it is neither, which also ends a cycle in a graph region.
                entry.insert(evident.unwrap_or(AffineRole::Neither));
                if evident.is_none() {
                    pending.push((value, true));
                    let inputs = value.defining_op().into_iter().flat_map(|op| op.operands().chain(measured_size(op)));
                    pending.extend(inputs.map(|input| (input, false)));
                }
            }
        }
        self.known_role(value, scope)
    }

    fn is_scope(&self, region: Region<'_>) -> bool {
        region.parent().is_some_and(|op| op.has(Traits::AFFINE_SCOPE) || (self.trusting && op.def().is_none()))
    }

    fn known_role(&self, value: Value<'_>, scope: Region<'_>) -> AffineRole {
        self.known.get(&(value.id(), scope.id())).copied().unwrap_or(AffineRole::Neither)
    }

    /// The role of an op's result, once those of the op's inputs are known.
    fn derived_role(&self, value: Value<'_>, scope: Region<'_>) -> AffineRole {
        let Some(op) = value.defining_op() else { return AffineRole::Neither };
        let weakest = op.operands().map(|operand| self.known_role(operand, scope)).min().unwrap_or(AffineRole::Symbol);
        let is_pure = || (self.trusting && op.def().is_none()) || (op.is_effect_free() && op.is_speculatable());
        match op.name() {
            "memref.dim" | "tensor.dim" if self.is_fixed_size(op, scope) => AffineRole::Symbol,
            "affine.apply" | "affine.linearize_index" | "affine.delinearize_index" => weakest,
            _ if weakest == AffineRole::Symbol && is_pure() => AffineRole::Symbol,
            _ => AffineRole::Neither,
        }
    }

    fn is_fixed_size(&self, dim: Op<'_>, scope: Region<'_>) -> bool {
        let top_level = dim.operand(0).ok().and_then(region_of).is_some_and(|region| self.is_scope(region));
        let is_static = || measured(dim).is_some_and(|(_, shape, at)| shape.get(at).is_some_and(Option::is_some));
        let is_symbol = |size| self.known_role(size, scope) == AffineRole::Symbol;
        top_level || is_static() || measured_size(dim).is_some_and(is_symbol)
    }
}

fn region_of(value: Value<'_>) -> Option<Region<'_>> {
    value.block()?.region()
}

/// The role, unless it depends on the operands of the defining op.
fn evident_role<'m>(value: Value<'m>, scope: Region<'m>) -> Option<AffineRole> {
    if !value.ty().is_index() {
        return Some(AffineRole::Neither);
    }
    let outer = |region: &Region<'m>| region.parent().filter(|op| !op.has(Traits::ISOLATED))?.parent_region();
    let home = region_of(value);
    if std::iter::successors(Some(scope), outer).any(|region| Some(region) == home) {
        return Some(AffineRole::Symbol);
    }
    let is_induction = match value.argument_of()?.parent().map(Op::name) {
        Some("affine.for") => value.index() == 0,
        name => name == Some("affine.parallel"),
    };
    Some(if is_induction { AffineRole::Dimension } else { AffineRole::Neither })
}

/// For a `memref.dim` of an allocation or view, through any casts: that op, its shape and the dimension.
fn measured(dim: Op<'_>) -> Option<(Op<'_>, &[crate::Dim], usize)> {
    let position = dim.operand(1).ok().filter(|_| dim.name() == "memref.dim")?.constant_i64()?;
    let sources = std::iter::successors(Some(dim), |op| op.operand(0).ok()?.defining_op());
    // The limit ends a cycle of casts in a graph region.
    let source = sources.skip(1).take(crate::LIMITS.nesting).find(|op| op.name() != "memref.cast")?;
    let shape = source.result(0).ok()?.ty().shape()?;
    let has_sizes = matches!(source.name(), "memref.alloc" | "memref.view" | "memref.subview");
    has_sizes.then_some((source, shape, usize::try_from(position).ok()?))
}

/// The operand that gave a [`measured`] dimension its dynamic size.
fn measured_size(dim: Op<'_>) -> Option<Value<'_>> {
    let (source, shape, position) = measured(dim).filter(|(_, shape, at)| shape.get(*at) == Some(&None))?;
    let sizes = source.group(if source.name() == "memref.alloc" { "dynamicSizes" } else { "sizes" }).ok()?;
    sizes.get(shape.iter().take(position).filter(|size| size.is_none()).count()).copied()
}
