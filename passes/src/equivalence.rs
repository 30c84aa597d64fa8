//! Whether two ops or blocks compute the same thing from the same outside values.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHashSet, FxHasher};
use shakedown_ir::{Block, Op, Region, Traits, Value, ValueId};

/// Equal for ops that are [`same_op`].
pub(crate) fn hash_op(op: Op<'_>) -> u64 {
    let mut hasher = FxHasher::default();
    hash_shell(op, &FxHashSet::default(), &mut hasher);
    op.regions().flat_map(Region::blocks).for_each(|block| hash_block(block).hash(&mut hasher));
    hasher.finish()
}

/// Equal for blocks that are [`same_block`].
pub(crate) fn hash_block(block: Block<'_>) -> u64 {
    let mut hasher = FxHasher::default();
    let mut own: FxHashSet<ValueId> = block.argument_ids().iter().copied().collect();
    for op in block.ops().flat_map(Op::walk) {
        hash_shell(op, &own, &mut hasher);
        own.extend(op.result_ids());
        own.extend(op.regions().flat_map(Region::blocks).flat_map(Block::argument_ids));
    }
    hasher.finish()
}

fn hash_shell(op: Op<'_>, own: &FxHashSet<ValueId>, hasher: &mut FxHasher) {
    (op.name(), op.successor_ids()).hash(hasher);
    op.significant_attrs().for_each(|entry| entry.hash(hasher));
    op.result_types().for_each(|ty| ty.hash(hasher));
    let outside = op.operands().map(Value::id).filter(|value| !own.contains(value));
    if op.has(Traits::COMMUTATIVE) {
        (outside.clone().min(), outside.max()).hash(hasher);
    } else {
        outside.for_each(|value| value.hash(hasher));
    }
}

pub(crate) fn same_op(a: Op<'_>, b: Op<'_>) -> bool {
    Pairing::default().ops(a, b)
}

pub(crate) fn same_block(a: Block<'_>, b: Block<'_>) -> bool {
    Pairing::default().blocks(a, b)
}

/// For each value defined on the first side, its counterpart.
#[derive(Default)]
struct Pairing(FxHashMap<ValueId, ValueId>);

impl Pairing {
    fn ops(&mut self, a: Op<'_>, b: Op<'_>) -> bool {
        let mapped = a.operands().map(|value| self.0.get(&value.id()).copied().unwrap_or(value.id()));
        let commutes = a.has(Traits::COMMUTATIVE) && a.operand_count() == 2;
        let same_operands = mapped.clone().eq(b.operands().map(Value::id))
            || (commutes && mapped.rev().eq(b.operands().map(Value::id)));
        same_operands
            && (a.name(), a.successor_ids(), a.region_count()) == (b.name(), b.successor_ids(), b.region_count())
            && a.result_types().eq(b.result_types())
            && a.significant_attrs().eq(b.significant_attrs())
            && a.regions().zip(b.regions()).all(|(a, b)| self.regions(a, b))
    }

    /// Regions of several blocks count as different.
    fn regions(&mut self, a: Region<'_>, b: Region<'_>) -> bool {
        (a.is_empty() && b.is_empty()) || a.single_block().zip(b.single_block()).is_some_and(|(a, b)| self.blocks(a, b))
    }

    fn blocks(&mut self, a: Block<'_>, b: Block<'_>) -> bool {
        self.pair(a.argument_ids(), b.argument_ids());
        a.argument_types().eq(b.argument_types())
            && a.ops().count() == b.ops().count()
            && a.ops().zip(b.ops()).all(|(a, b)| {
                let same = self.ops(a, b);
                self.pair(a.result_ids(), b.result_ids());
                same
            })
    }

    fn pair(&mut self, a: &[ValueId], b: &[ValueId]) {
        self.0.extend(a.iter().copied().zip(b.iter().copied()));
    }
}
