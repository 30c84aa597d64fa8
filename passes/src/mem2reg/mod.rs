//! `mem2reg`: replaces stack buffers of one element by the values stored in them.
//!
//! All the slots of a region are promoted together, by the method of Cytron and others, in one walk of its dominator
//! tree. Only the block arguments that some load needs are made.

mod joins;
mod rename;

use shakedown_ir::{DominatorTree, Module, Op, OpId, Region, RegionId, Result, Type, ValueId};

use crate::{Pass, PassContext};

pub(crate) fn pass() -> Pass {
    Pass::new("mem2reg", "Promote memory slots into values", run)
}

/// A buffer that is only loaded from and stored to.
struct Slot {
    alloca: OpId,
    buffer: ValueId,
    element: Type,
}

fn run(module: &mut Module, root: OpId, _: &PassContext<'_>) -> Result<()> {
    let regions = module.op(root)?.walk().flat_map(Op::regions).filter(|region| !region.is_graph());
    for region in regions.map(Region::id).collect::<Vec<_>>() {
        // Promoting a slot that holds another's address can free that one too.
        for _ in 0..shakedown_ir::LIMITS.nesting {
            if !promote_slots(module, region)? {
                break;
            }
        }
    }
    Ok(())
}

/// Says whether there were any.
fn promote_slots(module: &mut Module, region: RegionId) -> Result<bool> {
    let region = module.region(region)?;
    let slots: Vec<Slot> = region.ops().filter_map(as_slot).collect();
    if slots.is_empty() {
        return Ok(false);
    }
    let tree = DominatorTree::new(region);
    let (slots, joins) = joins::place(region, &tree, slots)?;
    rename::trace(region, &tree, &slots, &joins)?.apply(module, &slots)?;
    Ok(!slots.is_empty())
}

fn as_slot(alloca: Op<'_>) -> Option<Slot> {
    let buffer = alloca.results().next().filter(|_| alloca.name() == "memref.alloca")?;
    let memref = buffer.ty().as_memref().filter(|memref| memref.element_count() == Some(1))?;
    let is_plain_access = |place: shakedown_ir::Use| {
        let user = alloca.module().op(place.op).ok().filter(|user| user.parent_region() == alloca.parent_region());
        matches!((user.map(Op::name), place.index), (Some("memref.load"), 0) | (Some("memref.store"), 1))
    };
    buffer.uses().all(is_plain_access).then(|| Slot {
        alloca: alloca.id(),
        buffer: buffer.id(),
        element: memref.element.clone(),
    })
}
