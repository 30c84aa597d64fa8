//! `test-print-topological-sort`: numbers the marked ops so that each comes after those that dominate it.

use rustc_hash::FxHashSet;
use shakedown_ir::{Attribute, Block, Module, Op, OpId, Region, Result};

use crate::{Anchor, Pass, PassContext};

const MARK: &str = "test_to_sort";
const INDEX: &str = "test_sort_index";

pub(crate) fn pass() -> Pass {
    Pass::new("test-print-topological-sort", "Number the ops marked test_to_sort in topological order", run)
        .on(Anchor::Symbol)
}

fn run(module: &mut Module, root: OpId, _: &PassContext<'_>) -> Result<()> {
    let mut marked = Vec::new();
    collect(module.op(root)?, &mut marked);
    marked.into_iter().zip(0..=i32::MAX).try_for_each(|(op, index)| module.set_attr(op, INDEX, Attribute::i32(index)))
}

fn collect(op: Op<'_>, marked: &mut Vec<OpId>) {
    if op.attr(MARK).is_some() {
        marked.push(op.id());
    }
    // No region of an op depends on another. MLIR takes them last to first.
    for inner in op.regions().rev().flat_map(blocks_by_dominance).flat_map(Block::ops) {
        collect(inner, marked);
    }
}

/// Reverse post-order from the entry, then likewise from each block that is left.
fn blocks_by_dominance(region: Region<'_>) -> Vec<Block<'_>> {
    let (mut sorted, mut seen) = (Vec::new(), FxHashSet::default());
    for start in region.blocks() {
        let mut finished = Vec::new();
        let mut path = Vec::from_iter(seen.insert(start.id()).then(|| (start, start.successors())));
        while let Some((block, successors)) = path.last_mut() {
            if let Some(next) = successors.find(|next| seen.insert(next.id())) {
                path.push((next, next.successors()));
            } else {
                finished.push(*block);
                path.pop();
            }
        }
        sorted.extend(finished.into_iter().rev());
    }
    sorted
}
