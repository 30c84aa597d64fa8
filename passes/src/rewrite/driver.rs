//! Applies rules greedily from a worklist. Fuel bounds the work, so rules that undo each other cannot hang a pass.

use rustc_hash::FxHashSet;
use shakedown_ir::{Block, Module, Op, OpId, Result, Value};

use super::{Rules, hoist_constants, remove_unreachable_blocks, simplify_regions};
use crate::control_flow::{is_dead, is_masked, is_pinned};

/// Rewrites allowed in one sweep for each op that it starts with, and for a program of any size.
const FUEL_PER_OP: usize = 32;
const BASE_FUEL: usize = 256;

/// How many ops, from where a rewritten op stood, are looked at again at once. Others wait for the next sweep.
const REVISITED_OPS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RegionSimplify {
    Disabled,
    /// Removes unreachable blocks and dead block arguments.
    Normal,
    /// Also merges identical blocks.
    Aggressive,
}

pub(crate) struct Config {
    pub top_down: bool,
    pub max_sweeps: usize,
    /// The most rewrites in one sweep, if that is less than the fuel.
    pub max_rewrites: usize,
    pub regions: RegionSimplify,
}

impl Default for Config {
    fn default() -> Self {
        Self { top_down: true, max_sweeps: 10, max_rewrites: usize::MAX, regions: RegionSimplify::Normal }
    }
}

/// Rewrites the ops inside `root` and erases dead ones. Says whether a sweep found nothing left to do.
pub(crate) fn apply(module: &mut Module, root: OpId, rules: &Rules, config: &Config) -> Result<bool> {
    let mut converged = false;
    for _ in 0..config.max_sweeps {
        if config.regions != RegionSimplify::Disabled {
            remove_unreachable_blocks(module, root)?;
        }
        hoist_constants(module, root)?;
        let rewritten = sweep(module, root, rules, config)?;
        converged = !(simplify_regions(module, root, config.regions)? || rewritten);
        if converged {
            break;
        }
    }
    Ok(converged)
}

fn sweep(module: &mut Module, root: OpId, rules: &Rules, config: &Config) -> Result<bool> {
    let mut worklist = Worklist::new(module.op(root)?, config.top_down);
    let fuel = worklist.stack.len().saturating_mul(FUEL_PER_OP).saturating_add(BASE_FUEL);
    let mut fuel = fuel.min(config.max_rewrites);
    let mut changed = false;
    while let Some(op) = worklist.pop(module).filter(|_| fuel > 0) {
        let id = op.id();
        if is_dead(op) {
            producers(op).for_each(|producer| worklist.push(producer.id()));
            module.erase_op(id)?;
            changed = true;
        } else if !is_pinned(op) && !is_masked(op) && rewrite(module, id, rules, &mut worklist)? {
            fuel = fuel.saturating_sub(1);
            changed = true;
        }
    }
    Ok(changed)
}

/// Says whether a rule applied.
fn rewrite(module: &mut Module, id: OpId, rules: &Rules, worklist: &mut Worklist) -> Result<bool> {
    let (mut block, mut previous, mut next) = (None, None, None);
    let mut affected = Vec::new();
    let changed = rules.apply(module, id, true, &mut |op| {
        tracing::debug!(op = op.name(), "rewriting");
        (block, previous, next) = (op.block().map(Block::id), op.previous().map(Op::id), op.next().map(Op::id));
        affected.extend(op.results().flat_map(Value::users).chain(producers(op)).map(Op::id));
    })?;
    if !changed {
        return Ok(false);
    }
    affected.into_iter().for_each(|op| worklist.push(op));
    worklist.push(id);
    let first = match previous {
        Some(previous) => module.op(previous).ok().and_then(Op::next),
        None => block.and_then(|block| module.block(block).ok()?.first()),
    };
    let in_its_place = std::iter::successors(first, |op| op.next()).take_while(|op| Some(op.id()) != next);
    let in_its_place: Vec<OpId> = in_its_place.take(REVISITED_OPS).map(Op::id).collect();
    in_its_place.into_iter().rev().for_each(|op| worklist.push(op));
    Ok(true)
}

/// The ops that may be dead once `op` is gone.
fn producers(op: Op<'_>) -> impl Iterator<Item = Op<'_>> {
    op.operands()
        .filter(move |value| value.use_count() <= op.operand_count().saturating_add(1))
        .filter_map(Value::defining_op)
}

struct Worklist {
    root: OpId,
    stack: Vec<OpId>,
    members: FxHashSet<OpId>,
}

impl Worklist {
    fn new(root: Op<'_>, top_down: bool) -> Self {
        let mut stack: Vec<OpId> = root.walk().skip(1).map(Op::id).collect();
        if top_down {
            stack.reverse();
        }
        Self { root: root.id(), members: stack.iter().copied().collect(), stack }
    }

    fn push(&mut self, op: OpId) {
        if op != self.root && self.members.insert(op) {
            self.stack.push(op);
        }
    }

    /// Skips ops that were erased while they waited.
    fn pop<'m>(&mut self, module: &'m Module) -> Option<Op<'m>> {
        std::iter::from_fn(|| self.stack.pop()).find_map(|id| {
            self.members.remove(&id);
            module.op(id).ok()
        })
    }
}
