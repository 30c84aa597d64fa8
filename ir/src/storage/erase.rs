//! Erasing ops and blocks. Nothing is erased while something that stays refers to it.

use rustc_hash::FxHashSet;

use crate::error::ensure;
use crate::{Block, BlockId, Module, Op, OpId, Region, RegionId, Result, Use, Value, ValueId};

/// Everything that goes with some ops and blocks.
#[derive(Default)]
struct Doomed {
    ops: Vec<OpId>,
    blocks: Vec<BlockId>,
    regions: Vec<RegionId>,
    values: Vec<ValueId>,
}

impl Doomed {
    fn add_op(&mut self, root: Op<'_>) {
        for op in root.walk() {
            self.ops.push(op.id());
            self.values.extend(op.result_ids());
            self.regions.extend(op.regions().map(Region::id));
            op.regions().flat_map(Region::blocks).for_each(|block| self.add_empty_block(block));
        }
    }

    fn add_empty_block(&mut self, block: Block<'_>) {
        self.blocks.push(block.id());
        self.values.extend(block.argument_ids());
    }

    /// Checks that only doomed ops refer to what is doomed, apart from uses of the `replaced` values.
    fn check(&self, module: &Module, replaced: Option<OpId>) -> Result<()> {
        let ops: FxHashSet<OpId> = self.ops.iter().copied().collect();
        for value in &self.values {
            let value = module.value(*value)?;
            let exempt = replaced.is_some() && value.defining_op().map(Op::id) == replaced;
            ensure!(exempt || value.uses().all(|u| ops.contains(&u.op)), "a value that is still used cannot be erased");
        }
        for block in &self.blocks {
            let unreached = module.block(*block)?.branches().all(|branch| ops.contains(&branch.id()));
            ensure!(unreached, "a block that is still branched to cannot be erased");
        }
        Ok(())
    }
}

impl Module {
    /// Erases an op and everything in it. Refused while a result is used.
    pub fn erase_op(&mut self, op: OpId) -> Result<()> {
        let view = self.op(op)?;
        if view.region_count() > 0 || !view.is_unused() || op == self.root {
            return self.erase_ops(&[op]);
        }
        self.detach(op)?;
        for result in self.ops.remove(op.0).into_iter().flat_map(|data| data.results) {
            self.values.remove(result.0);
        }
        Ok(())
    }

    /// Erases ops together, so they may use each other's results.
    pub fn erase_ops(&mut self, ops: &[OpId]) -> Result<()> {
        ensure!(!ops.contains(&self.root), "the root cannot be erased");
        let mut doomed = Doomed::default();
        ops.iter().try_for_each(|op| self.op(*op).map(|op| doomed.add_op(op)))?;
        doomed.check(self, None)?;
        self.destroy(doomed)
    }

    /// Erases blocks together, so they may branch to each other and use each other's values.
    pub fn erase_blocks(&mut self, blocks: &[BlockId]) -> Result<()> {
        let mut doomed = Doomed::default();
        for block in blocks {
            let block = self.block(*block)?;
            doomed.add_empty_block(block);
            block.ops().for_each(|op| doomed.add_op(op));
        }
        doomed.check(self, None)?;
        self.destroy(doomed)
    }

    /// Erases every block of a region.
    pub fn clear_region(&mut self, region: RegionId) -> Result<()> {
        self.erase_blocks(&self.region(region)?.blocks().map(Block::id).collect::<Vec<_>>())
    }

    /// Gives the uses of each result to the value at its position, and erases the op.
    pub fn replace_op(&mut self, op: OpId, values: &[ValueId]) -> Result<()> {
        let view = self.op(op)?;
        ensure!(op != self.root, "the root cannot be erased");
        ensure!(view.result_count() == values.len(), "expected a value for each result of '{}'", view.name());
        for value in values {
            let value: Value<'_> = self.value(*value)?;
            let own = value.defining_op() == Some(view) || value.is_defined_inside(view);
            ensure!(!own, "an op cannot be replaced by a value that goes with it");
        }
        if view.region_count() > 0 {
            let mut doomed = Doomed::default();
            doomed.add_op(view);
            doomed.check(self, Some(op))?;
        }
        let moves: Vec<(Use, ValueId)> =
            view.results().zip(values).flat_map(|(old, new)| old.uses().map(|place| (place, *new))).collect();
        moves.into_iter().try_for_each(|(place, value)| self.set_operand(place, value))?;
        self.erase_op(op)
    }

    fn detach(&mut self, op: OpId) -> Result<()> {
        self.clear_operands(op)?;
        self.relink_successors(op, &[])?;
        self.unlink_op(op)
    }

    fn destroy(&mut self, doomed: Doomed) -> Result<()> {
        doomed.ops.iter().try_for_each(|op| self.detach(*op))?;
        for block in doomed.blocks {
            // A block that was listed twice is gone the second time.
            if self.blocks.get(block.0).is_some() {
                self.unlink_block(block)?;
                self.blocks.remove(block.0);
            }
        }
        doomed.ops.into_iter().for_each(|op| drop(self.ops.remove(op.0)));
        doomed.values.into_iter().for_each(|value| drop(self.values.remove(value.0)));
        for region in doomed.regions {
            self.regions.remove(region.0);
        }
        Ok(())
    }
}
