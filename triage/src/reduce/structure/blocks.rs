//! Straightens branches, and removes and merges blocks.

use rustc_hash::FxHashSet;
use shakedown_fuzz::generic;
use shakedown_ir::{Block, BlockId, NewOp, Op, Position, Region, RegionId, Value, ValueId};

use super::Program;
use super::draft::Draft;
use crate::reduce::edits::Edits;

pub(super) fn edits<'a>(program: &'a Program, edits: &mut Edits<'a, Program>) {
    let regions = || program.ops().flat_map(Op::regions).filter(|region| region.blocks().nth(1).is_some());
    for (position, region) in regions().enumerate() {
        edits.draft(program, (0, position), move |draft| flatten(draft, region));
        edits.draft(program, (1, position), move |draft| tidy(draft, region.id()));
    }
    for (position, block) in regions().flat_map(Region::blocks).enumerate() {
        let Some(branch) = block.last().filter(|last| !last.successor_ids().is_empty()) else { continue };
        edits.draft(program, (2, position), move |draft| leave(draft, branch));
        for successor in branch.successors() {
            edits.draft(program, (2, position), move |draft| jump(draft, branch, successor));
        }
    }
    for (position, block) in regions().flat_map(Region::blocks).enumerate().filter(|(_, block)| !block.is_entry()) {
        edits.draft(program, (3, position), move |draft| bypass(draft, block));
        for argument in block.arguments() {
            edits.draft(program, (4, position), move |draft| drop_argument(draft, block, argument));
        }
    }
}

/// Where the operands for each successor start. They are taken to be the last ones, in order.
fn forwarded(branch: Op<'_>) -> Option<Vec<(Block<'_>, usize)>> {
    let total: usize = branch.successors().map(|successor| successor.argument_ids().len()).sum();
    let mut next = branch.operand_count().checked_sub(total)?;
    let mut start = |successor: Block<'_>| {
        next += successor.argument_ids().len();
        next - successor.argument_ids().len()
    };
    Some(branch.successors().map(|successor| (successor, start(successor))).collect())
}

/// Makes the region one block, of all its ops in order.
fn flatten<'a>(draft: &mut Draft<'a>, region: Region<'a>) -> Option<()> {
    let exit = region.blocks().filter_map(generic::exit).last()?;
    let (entry, first) = (region.entry()?, region.entry()?.first()?);
    for block in region.blocks().skip(1) {
        draft.erase_values(&block.arguments().collect::<Vec<_>>(), first)?;
    }
    for op in region.ops().filter(|op| op.next().is_some()).chain([exit]) {
        draft.module.move_op(op.id(), Position::End(entry.id())).ok()?;
    }
    draft.module.erase_op(entry.last().filter(|last| *last != exit)?.id()).ok()?;
    draft.module.erase_blocks(&region.blocks().skip(1).map(Block::id).collect::<Vec<_>>()).ok()
}

/// Replaces a branch by a copy of a terminator that leaves the region.
fn leave<'a>(draft: &mut Draft<'a>, branch: Op<'a>) -> Option<()> {
    let region = branch.parent_region()?;
    let exit = region.blocks().find_map(generic::exit)?;
    let mut copy = NewOp::like(exit);
    copy.operands = exit.operand_types().map(|ty| draft.unknown_value(ty, branch)).collect::<Option<_>>()?;
    replace_branch(draft, branch, copy)
}

fn jump<'a>(draft: &mut Draft<'a>, branch: Op<'a>, successor: Block<'a>) -> Option<()> {
    let (_, start) = forwarded(branch)?.into_iter().find(|(block, _)| *block == successor)?;
    let operands = branch.operands().skip(start).take(successor.argument_ids().len()).map(Value::id);
    let name = match branch.dialect() {
        "llvm" => "llvm.br",
        "spirv" => "spirv.Branch",
        _ => "cf.br",
    };
    replace_branch(draft, branch, NewOp::new(name).group(operands).successor(successor.id()))
}

fn replace_branch<'a>(draft: &mut Draft<'a>, branch: Op<'a>, new: NewOp) -> Option<()> {
    draft.module.insert(Position::Before(branch.id()), new).ok()?;
    draft.module.erase_op(branch.id()).ok()?;
    tidy(draft, branch.parent_region()?.id())
}

/// Sends the branches to a block on to its only successor.
fn bypass<'a>(draft: &mut Draft<'a>, block: Block<'a>) -> Option<()> {
    let &[next] = block.last()?.successor_ids() else { return None };
    for branch in block.branches() {
        let redirect = |&successor: &BlockId| if successor == block.id() { next } else { successor };
        draft
            .module
            .set_successors(branch.id(), &branch.successor_ids().iter().map(redirect).collect::<Vec<_>>())
            .ok()?;
    }
    tidy(draft, block.region()?.id())
}

/// Erases the blocks that cannot be reached, and joins those that simply follow each other.
fn tidy(draft: &mut Draft<'_>, id: RegionId) -> Option<()> {
    let region = draft.module.region(id).ok()?;
    let mut pending = vec![region.entry()?];
    let mut reached = FxHashSet::default();
    while let Some(block) = pending.pop() {
        if reached.insert(block.id()) {
            pending.extend(block.successors());
        }
    }
    let (live, dead): (Vec<_>, Vec<_>) = region.blocks().map(Block::id).partition(|block| reached.contains(block));
    draft.module.erase_blocks(&dead).ok()?;
    for id in live {
        let block = draft.module.block(id).ok()?;
        let &[branch] = block.branches().collect::<Vec<_>>().as_slice() else { continue };
        let operands: Vec<ValueId> = branch.operand_ids();
        if branch.successor_ids().len() == 1 && operands.len() == block.argument_ids().len() {
            let (branch, before) = (branch.id(), branch.block()?.id());
            draft.module.erase_op(branch).ok()?;
            draft.module.inline_block(id, Position::End(before), &operands).ok()?;
        }
    }
    Some(())
}

fn drop_argument<'a>(draft: &mut Draft<'a>, block: Block<'a>, argument: Value<'a>) -> Option<()> {
    let mut seen = FxHashSet::default();
    for branch in block.branches().filter(|branch| seen.insert(branch.id())) {
        let edges = forwarded(branch)?.into_iter().filter(|(successor, _)| *successor == block);
        let dropped: Vec<usize> = edges.map(|(_, start)| start + argument.index()).collect();
        generic::drop_operands(&mut draft.module, branch.id(), |index| dropped.contains(&index))?;
    }
    draft.erase_values(&[argument], block.first()?)
}
