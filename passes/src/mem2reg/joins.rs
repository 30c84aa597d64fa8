//! Finds the blocks in which different contents of a slot meet.

use rustc_hash::{FxHashMap, FxHashSet};
use shakedown_ir::{Block, BlockId, DominatorTree, Op, Region, Result};

use super::Slot;
use crate::control_flow::has_known_predecessors;

/// For each block, the buffers whose contents meet there.
pub(super) type Joins = FxHashMap<BlockId, Vec<shakedown_ir::ValueId>>;

type Frontiers<'m> = FxHashMap<BlockId, Vec<Block<'m>>>;

/// Keeps the slots whose contents meet only in blocks that can be given an argument.
pub(super) fn place(region: Region<'_>, tree: &DominatorTree, slots: Vec<Slot>) -> Result<(Vec<Slot>, Joins)> {
    let frontiers = dominance_frontiers(region, tree);
    let fixed: FxHashSet<BlockId> =
        region.blocks().filter(|block| !has_known_predecessors(*block)).map(Block::id).collect();
    let (mut kept, mut joins) = (Vec::new(), Joins::default());
    for slot in slots {
        let buffer = region.module().value(slot.buffer)?;
        let home = buffer.block().map(Block::id);
        let stores = buffer.users().filter(|user| user.name() == "memref.store").filter_map(Op::block);
        // The slot exists only in the blocks that its allocation dominates.
        let in_scope = |block: BlockId| home.is_some_and(|home| home != block && tree.dominates(home, block));
        let blocks = iterated_frontier(&frontiers, stores.map(Block::id).collect(), in_scope);
        if blocks.is_disjoint(&fixed) {
            blocks.into_iter().for_each(|block| joins.entry(block).or_default().push(slot.buffer));
            kept.push(slot);
        }
    }
    Ok((kept, joins))
}

fn dominance_frontiers<'m>(region: Region<'m>, tree: &DominatorTree) -> Frontiers<'m> {
    let mut frontiers = Frontiers::default();
    for block in region.blocks().filter(|block| tree.is_reachable(block.id())) {
        let dominator = tree.parent(block.id());
        for predecessor in block.predecessors().map(Block::id).filter(|from| tree.is_reachable(*from)) {
            let upward = std::iter::successors(Some(predecessor), |from| tree.parent(*from));
            for runner in upward.take_while(|runner| Some(*runner) != dominator) {
                let frontier = frontiers.entry(runner).or_default();
                if frontier.last() == Some(&block) {
                    break;
                }
                frontier.push(block);
            }
        }
    }
    frontiers
}

fn iterated_frontier(
    frontiers: &Frontiers<'_>,
    mut pending: Vec<BlockId>,
    in_scope: impl Fn(BlockId) -> bool,
) -> FxHashSet<BlockId> {
    let mut found = FxHashSet::default();
    while let Some(block) = pending.pop() {
        let frontier = frontiers.get(&block).into_iter().flatten().map(|next| next.id());
        pending.extend(frontier.filter(|next| in_scope(*next) && found.insert(*next)));
    }
    found
}
