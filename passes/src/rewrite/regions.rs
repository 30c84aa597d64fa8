//! Removes unreachable blocks, and values that only flow round a loop of blocks.

use rustc_hash::{FxHashMap, FxHashSet};
use shakedown_ir::{Block, BlockId, Module, Op, OpId, Region, Result, Value, ValueId};

use super::RegionSimplify;
use super::merge_blocks::merge_identical_blocks;
use crate::control_flow::{Edge, has_known_predecessors};

/// Says whether anything changed.
pub(crate) fn simplify_regions(module: &mut Module, root: OpId, level: RegionSimplify) -> Result<bool> {
    if level == RegionSimplify::Disabled || branching_regions(module.op(root)?).next().is_none() {
        return Ok(false);
    }
    let removed = remove_unreachable_blocks(module, root)? | remove_dead_values(module, root)?;
    Ok(removed | (level == RegionSimplify::Aggressive && merge_identical_blocks(module, root)?))
}

/// The regions in `root`, at any depth, that have several blocks.
pub(super) fn branching_regions(root: Op<'_>) -> impl Iterator<Item = Region<'_>> {
    root.walk().flat_map(Op::regions).filter(|region| !region.is_empty() && region.single_block().is_none())
}

pub(crate) fn remove_unreachable_blocks(module: &mut Module, root: OpId) -> Result<bool> {
    let mut unreachable = Vec::new();
    for region in branching_regions(module.op(root)?) {
        let mut reached = FxHashSet::default();
        let mut pending = Vec::from_iter(region.entry());
        while let Some(block) = pending.pop() {
            if reached.insert(block.id()) {
                pending.extend(block.successors());
            }
        }
        unreachable.extend(region.blocks().map(Block::id).filter(|block| !reached.contains(block)));
    }
    module.erase_blocks(&unreachable)?;
    Ok(!unreachable.is_empty())
}

fn remove_dead_values(module: &mut Module, root: OpId) -> Result<bool> {
    let root = module.op(root)?;
    let blocks = branching_regions(root).flat_map(Region::blocks).filter(|block| has_known_predecessors(*block));
    let blocks: Vec<Block<'_>> = blocks.filter(|block| !block.argument_ids().is_empty()).collect();
    if blocks.is_empty() {
        return Ok(false);
    }
    let live = live_values(root, &blocks)?;
    let is_dead = |value: &ValueId| !live.contains(value);
    let arguments: Vec<ValueId> =
        blocks.iter().flat_map(|block| block.argument_ids()).copied().filter(is_dead).collect();
    let ops = root.walk().filter(|op| is_optional(*op) && op.result_ids().iter().all(is_dead)).map(Op::id);
    let ops: Vec<OpId> = ops.collect();
    erase_arguments(module, &arguments, &ops)?;
    Ok(!arguments.is_empty() || !ops.is_empty())
}

fn is_optional(op: Op<'_>) -> bool {
    op.region_count() == 0 && op.is_removable()
}

/// What is passed to an argument of one of `blocks` is live only if that argument is.
fn live_values(root: Op<'_>, blocks: &[Block<'_>]) -> Result<FxHashSet<ValueId>> {
    let editable: FxHashSet<BlockId> = blocks.iter().map(|block| block.id()).collect();
    let mut incoming: FxHashMap<ValueId, Vec<Value<'_>>> = FxHashMap::default();
    let mut pending = Vec::new();
    for op in root.walk().filter(|op| !is_optional(*op)) {
        let mut receivers = FxHashMap::default();
        if op.successor_ids().iter().any(|block| editable.contains(block)) {
            for (block, range) in op.successors().zip(op.successor_operands()?) {
                receivers.extend(range.zip(block.argument_ids()).filter(|_| editable.contains(&block.id())));
            }
        }
        for (index, value) in op.operands().enumerate() {
            receivers.get(&index).map_or(&mut pending, |argument| incoming.entry(**argument).or_default()).push(value);
        }
    }
    let mut live = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if live.insert(value.id()) {
            pending.extend(value.defining_op().filter(|op| is_optional(*op)).into_iter().flat_map(Op::operands));
            pending.extend(incoming.remove(&value.id()).into_iter().flatten());
        }
    }
    Ok(live)
}

/// Erases block arguments with what the branches pass to them, and the `users` that keep them in use.
fn erase_arguments(module: &mut Module, arguments: &[ValueId], users: &[OpId]) -> Result<()> {
    let doomed: FxHashSet<ValueId> = arguments.iter().copied().collect();
    let mut blocks: Vec<Block<'_>> = arguments.iter().filter_map(|id| module.value(*id).ok()?.argument_of()).collect();
    blocks.dedup();
    let branches: FxHashSet<OpId> = blocks.into_iter().flat_map(Block::branches).map(Op::id).collect();
    for branch in branches {
        for (position, edge) in Edge::all_of(module.op(branch)?)?.into_iter().enumerate() {
            let passed = edge.values.iter().zip(module.block(edge.target)?.argument_ids());
            let kept: Vec<ValueId> = passed.filter(|(_, to)| !doomed.contains(to)).map(|(value, _)| *value).collect();
            if kept.len() < edge.values.len() {
                module.set_successor_operands(branch, position, &kept)?;
            }
        }
    }
    module.erase_ops(users)?;
    module.erase_values(arguments)
}
