//! Merges blocks that do the same and go on to the same place.

use rustc_hash::FxHashMap;
use shakedown_ir::{Block, BlockId, Module, Op, OpId, Result};

use super::regions::branching_regions;
use crate::control_flow::has_known_predecessors;
use crate::equivalence::{hash_block, same_block};

/// Says whether anything changed.
pub(super) fn merge_identical_blocks(module: &mut Module, root: OpId) -> Result<bool> {
    let mut survivors: FxHashMap<BlockId, BlockId> = FxHashMap::default();
    let mut branches = Vec::new();
    for region in branching_regions(module.op(root)?) {
        let mut firsts = FxHashMap::default();
        for block in region.blocks().filter(|block| has_known_predecessors(*block) && keeps_its_values(*block)) {
            let first = *firsts.entry(hash_block(block)).or_insert(block);
            if first != block && same_block(first, block) {
                survivors.insert(block.id(), first.id());
                branches.extend(block.branches().map(Op::id));
            }
        }
    }
    branches.dedup();
    for branch in branches {
        let successors = module.op(branch)?.successor_ids().iter().map(|block| *survivors.get(block).unwrap_or(block));
        module.set_successors(branch, &successors.collect::<Vec<_>>())?;
    }
    module.erase_blocks(&survivors.keys().copied().collect::<Vec<_>>())?;
    Ok(!survivors.is_empty())
}

/// Whether the block has no regions in it, and no other block uses what it defines.
fn keeps_its_values(block: Block<'_>) -> bool {
    let mut users = block.arguments().chain(block.ops().flat_map(Op::results)).flat_map(|value| value.users());
    block.ops().all(|op| op.region_count() == 0) && users.all(|user| user.block() == Some(block))
}
