//! `cse`: replaces an op by an equal one that dominates it, and erases dead ops.

use rustc_hash::FxHashMap;
use shakedown_ir::{BlockId, DominatorTree, EffectKind, Module, Op, OpId, Region, RegionId, Result, Traits};

use crate::control_flow::{is_dead, is_masked, may_be_isolated};
use crate::equivalence::{hash_op, same_op};
use crate::{Pass, PassContext};

pub(crate) fn pass() -> Pass {
    Pass::new("cse", "Eliminate common sub-expressions", run)
}

fn run(module: &mut Module, root: OpId, _: &PassContext<'_>) -> Result<()> {
    Available::default().visit_regions(module, root)
}

/// A stretch of one block in which nothing is written: the block, and the last op before it that may write.
type Stretch = (BlockId, Option<OpId>);

/// The hash of an op, and for one whose value depends on where it stands, that place.
type Key = (u64, Option<Stretch>);

/// The ops that dominate the point of the walk.
#[derive(Default)]
struct Available {
    ops: FxHashMap<Key, OpId>,
    /// The keys in the order added, so that leaving a scope can take them out.
    added: Vec<Key>,
}

enum Visit {
    Enter(BlockId),
    /// Forget all but this many ops.
    Leave(usize),
}

impl Available {
    fn visit_regions(&mut self, module: &mut Module, op: OpId) -> Result<()> {
        let regions: Vec<RegionId> = module.op(op)?.regions().map(Region::id).collect();
        regions.into_iter().try_for_each(|region| self.visit_region(module, region))
    }

    fn visit_region(&mut self, module: &mut Module, region: RegionId) -> Result<()> {
        let region = module.region(region)?;
        let tree = region.single_block().is_none().then(|| DominatorTree::new(region));
        let mut pending = Vec::from_iter(region.entry().map(|entry| Visit::Enter(entry.id())));
        while let Some(visit) = pending.pop() {
            match visit {
                Visit::Enter(block) => {
                    pending.push(Visit::Leave(self.added.len()));
                    pending.extend(tree.iter().flat_map(|tree| tree.children(block)).map(Visit::Enter));
                    self.visit_block(module, block)?;
                }
                Visit::Leave(kept) => {
                    for key in self.added.split_off(kept.min(self.added.len())) {
                        self.ops.remove(&key);
                    }
                }
            }
        }
        Ok(())
    }

    fn visit_block(&mut self, module: &mut Module, block: BlockId) -> Result<()> {
        let mut stretch = (block, None);
        let mut next = module.block(block)?.first().map(Op::id);
        while let Some(id) = next {
            let op = module.op(id)?;
            next = op.next().map(Op::id);
            if is_masked(op) {
                continue;
            }
            if is_dead(op) {
                module.erase_op(id)?;
                continue;
            }
            if op.region_count() > 0 && may_be_isolated(op) {
                Self::default().visit_regions(module, id)?;
            } else if op.region_count() > 0 {
                self.visit_regions(module, id)?;
            }
            self.visit_op(module, id, &mut stretch)?;
        }
        Ok(())
    }

    fn visit_op(&mut self, module: &mut Module, id: OpId, stretch: &mut Stretch) -> Result<()> {
        let op = module.op(id)?;
        let effects = op.effects();
        let all_are =
            |kinds: &[EffectKind]| effects.as_ref().is_some_and(|all| all.iter().all(|e| kinds.contains(&e.kind)));
        if !all_are(&[EffectKind::Read, EffectKind::Allocate]) {
            stretch.1 = Some(id);
        }
        if !all_are(&[EffectKind::Read]) || op.result_count() == 0 || op.has(Traits::TERMINATOR) {
            return Ok(());
        }
        // The value of `linalg.index` depends on the op around it.
        let key = (hash_op(op), (!all_are(&[]) || op.name() == "linalg.index").then_some(*stretch));
        let Some(earlier) = self.ops.get(&key) else {
            self.ops.insert(key, id);
            self.added.push(key);
            return Ok(());
        };
        let earlier = module.op(*earlier)?;
        if same_op(earlier, op) {
            let values = earlier.result_ids().to_vec();
            module.replace_op(id, &values)?;
        }
        Ok(())
    }
}
