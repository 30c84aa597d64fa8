//! One view of every structured op, whether its loops and maps are written down or implied by its name.

use super::body::Recipe;
use super::{generic, named, shape_of, spelled_out};
use crate::{AffineMap, Attribute, Block, Dim, Op, Result, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IteratorType {
    Parallel,
    Reduction,
}

/// `linalg.generic`, or any op that is short for one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Structured<'m> {
    pub op: Op<'m>,
    /// Tensors, buffers or scalars.
    pub inputs: Vec<Value<'m>>,
    /// Tensors or buffers. Only a tensor has a result: see [`Op::destinations`].
    pub outputs: Vec<Value<'m>>,
    /// From the loops to a position in each operand: inputs, then outputs.
    pub maps: Vec<AffineMap>,
    /// One for each loop, outermost first.
    pub iterators: Vec<IteratorType>,
    /// It takes an element of each operand, and yields one for each output.
    pub body: Block<'m>,
}

/// An op's maps, and the types of its loops.
pub(super) type Loops = (Vec<AffineMap>, Vec<IteratorType>);

impl<'m> Op<'m> {
    /// `None` for other ops, and for a structured op that is malformed.
    pub fn as_structured(self) -> Option<Structured<'m>> {
        is_structured(self).then(|| Structured::of(self).ok())?
    }
}

pub(super) fn is_structured(op: Op<'_>) -> bool {
    op.def().is_some_and(|def| def.regions.iter().any(|region| region.terminator == Some("linalg.yield")))
}

impl<'m> Structured<'m> {
    pub(super) fn of(op: Op<'m>) -> Result<Self> {
        let outputs: Vec<_> = op.destinations()?.into_iter().map(|destination| destination.value).collect();
        let inputs = op.operands().take(op.operand_count().saturating_sub(outputs.len())).collect();
        let (maps, iterators) = match named::find(op.name()) {
            Some(named) => named.loops(op)?,
            None if op.name() == generic::NAME => generic::loops(op)?,
            None => spelled_out::loops(op)?,
        };
        Ok(Self { op, inputs, outputs, maps, iterators, body: op.body(0)? })
    }

    /// Generic form can give a named op a body, or cached maps, that contradict its name. MLIR's verifier lets that
    /// pass, and each pass then believes one or the other.
    pub fn contradicts_its_name(&self) -> bool {
        let is_ours = |cached: &[Attribute]| cached.iter().map(Attribute::as_affine_map).eq(self.maps.iter().map(Some));
        let is_stale = self.op.attr(named::MEMOIZED_MAPS).is_some_and(|cached| !cached.as_array().is_some_and(is_ours));
        let has_own_body = matches!(self.op.name(), generic::NAME | "linalg.map" | "linalg.reduce");
        is_stale || !has_own_body && Recipe::check_implied(self.op).is_err()
    }

    pub fn is_parallel(&self) -> bool {
        !self.iterators.contains(&IteratorType::Reduction)
    }

    /// Whether some operand is a tensor, and none is a buffer.
    pub fn is_on_tensors(&self) -> bool {
        let types = || self.op.operand_types();
        types().any(|ty| ty.as_tensor().is_some()) && types().all(|ty| ty.as_memref().is_none())
    }

    /// For each loop, the first operand and dimension that it indexes directly, and whose size is therefore its
    /// trip count. `None` if some loop has none.
    pub fn loop_sources(&self) -> Option<Vec<(Value<'m>, usize)>> {
        let mut sources = vec![None; self.iterators.len()];
        for (operand, map) in self.op.operands().zip(&self.maps) {
            for (dimension, expr) in map.results.iter().enumerate() {
                if let Some(source) = expr.as_dim().and_then(|position| sources.get_mut(position)) {
                    source.get_or_insert((operand, dimension));
                }
            }
        }
        sources.into_iter().collect()
    }

    /// The trip counts that the types state.
    pub fn loop_sizes(&self) -> Option<Vec<Dim>> {
        let size = |(operand, dimension): (Value<'m>, usize)| shape_of(operand.ty())?.get(dimension).copied();
        self.loop_sources()?.into_iter().map(size).collect()
    }
}

/// The op's `indexing_maps`, or their default.
pub(super) fn stated_maps(op: Op<'_>) -> Result<Vec<AffineMap>> {
    let items = op.attr_or_default("indexing_maps").and_then(Attribute::as_array);
    let maps = items.and_then(|items| items.iter().map(|item| item.as_affine_map().cloned()).collect());
    maps.ok_or_else(|| op.error("requires 'indexing_maps' to be an array of affine maps"))
}

/// Loops that reduce wherever the last map, that of the output, does not use them.
pub(super) fn reducing_into_last(maps: Vec<AffineMap>) -> Loops {
    let mut iterators = vec![IteratorType::Reduction; maps.last().map_or(0, |map| map.dims)];
    for position in maps.last().into_iter().flat_map(|map| &map.results).filter_map(|expr| expr.as_dim()) {
        if let Some(iterator) = iterators.get_mut(position) {
            *iterator = IteratorType::Parallel;
        }
    }
    (maps, iterators)
}

pub(super) fn rank_of(op: Op<'_>, operand: Value<'_>) -> Result<usize> {
    shape_of(operand.ty()).map(<[Dim]>::len).ok_or_else(|| op.error("requires ranked operands"))
}
