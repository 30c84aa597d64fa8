//! Works out what each load reads, then rewrites the region.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use shakedown_ir::{Block, BlockId, DominatorTree, Error, Module, Op, OpId, Position, Region, Result, ValueId};

use super::Slot;
use super::joins::Joins;
use crate::control_flow::Edge;
use crate::rewrite::Term;

/// What a slot holds at some point.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Content {
    /// Nothing has been stored in this buffer.
    Undefined(ValueId),
    Stored(ValueId),
    /// Whatever this buffer held at the end of the predecessor of this block.
    Joined(ValueId, BlockId),
}

/// A branch, and a position among its successors.
type Exit = (OpId, usize);

#[derive(Default)]
pub(super) struct Trace {
    /// For the result of each load, what it reads. Loads come after the loads that they depend on.
    loads: IndexMap<ValueId, Content>,
    /// For each join, what comes along each edge.
    incoming: FxHashMap<Content, Vec<(Exit, Content)>>,
    /// The allocations, loads and stores.
    accesses: Vec<OpId>,
}

struct Tracer<'a> {
    joins: &'a Joins,
    contents: FxHashMap<ValueId, Content>,
    /// What each change replaced, so that leaving a block can undo it.
    history: Vec<(ValueId, Content)>,
    trace: Trace,
}

pub(super) fn trace(region: Region<'_>, tree: &DominatorTree, slots: &[Slot], joins: &Joins) -> Result<Trace> {
    let contents = slots.iter().map(|slot| (slot.buffer, Content::Undefined(slot.buffer))).collect();
    let mut tracer = Tracer { joins, contents, history: Vec::new(), trace: Trace::default() };
    let roots = region.blocks().filter(|block| block.is_entry() || !tree.is_reachable(block.id()));
    let mut pending: Vec<(BlockId, usize)> = roots.map(|block| (block.id(), 0)).collect();
    pending.reverse();
    while let Some((block, changes_above)) = pending.pop() {
        let undone = tracer.history.split_off(changes_above.min(tracer.history.len()));
        tracer.contents.extend(undone.into_iter().rev());
        tracer.visit(region.module().block(block)?, tree.is_reachable(block))?;
        pending.extend(tree.children(block).map(|child| (child, tracer.history.len())));
    }
    tracer.trace.accesses.extend(slots.iter().map(|slot| slot.alloca));
    Ok(tracer.trace)
}

impl Tracer<'_> {
    fn set(&mut self, buffer: ValueId, content: Content) {
        self.history.extend(self.contents.insert(buffer, content).map(|old| (buffer, old)));
    }

    /// In an unreachable block nothing counts as stored, since a value there may be used before it is defined.
    fn visit(&mut self, block: Block<'_>, is_reachable: bool) -> Result<()> {
        for buffer in self.joins.get(&block.id()).into_iter().flatten() {
            self.set(*buffer, Content::Joined(*buffer, block.id()));
        }
        for op in block.ops().filter(|op| matches!(op.name(), "memref.load" | "memref.store")) {
            let buffer = op.named("memref")?.id();
            let Some(content) = self.contents.get(&buffer).copied() else { continue };
            self.trace.accesses.push(op.id());
            if op.name() == "memref.load" {
                self.trace.loads.insert(op.result(0)?.id(), content);
            } else if is_reachable {
                let value = op.operand(0)?.id();
                self.set(buffer, self.trace.loads.get(&value).copied().unwrap_or(Content::Stored(value)));
            }
        }
        block.last().into_iter().for_each(|branch| self.leave_by(branch));
        Ok(())
    }

    fn leave_by(&mut self, branch: Op<'_>) {
        for (position, target) in branch.successor_ids().iter().enumerate() {
            for buffer in self.joins.get(target).into_iter().flatten() {
                let edges = self.trace.incoming.entry(Content::Joined(*buffer, *target)).or_default();
                edges.extend(self.contents.get(buffer).map(|content| ((branch.id(), position), *content)));
            }
        }
    }
}

impl Trace {
    pub fn apply(&self, module: &mut Module, slots: &[Slot]) -> Result<()> {
        let needed = self.needed(module);
        let values = make_values(module, slots, &needed)?;
        let value_of = |content: &Content| match content {
            Content::Stored(value) => Ok(*value),
            _ => values.get(content).copied().ok_or_else(|| Error::new("a slot's content was not made")),
        };
        let mut passed: IndexMap<OpId, Vec<(usize, ValueId)>> = IndexMap::new();
        for ((branch, position), content) in values.keys().filter_map(|join| self.incoming.get(join)).flatten() {
            passed.entry(*branch).or_default().push((*position, value_of(content)?));
        }
        passed.into_iter().try_for_each(|(branch, extra)| pass_along(module, branch, &extra))?;
        for (load, content) in &self.loads {
            if !module.value(*load)?.is_unused() {
                module.replace_uses(*load, value_of(content)?)?;
            }
        }
        module.erase_ops(&self.accesses)
    }

    /// The contents that a used load leads to.
    fn needed(&self, module: &Module) -> indexmap::IndexSet<Content> {
        let is_used = |load: &ValueId| module.value(*load).is_ok_and(|load| !load.is_unused());
        let mut pending: Vec<Content> =
            self.loads.iter().rev().filter(|(load, _)| is_used(load)).map(|(_, read)| *read).collect();
        let mut needed = indexmap::IndexSet::new();
        while let Some(content) = pending.pop() {
            if needed.insert(content) {
                pending.extend(self.incoming.get(&content).into_iter().flatten().map(|(_, from)| *from));
            }
        }
        needed
    }
}

/// A block argument for each join, and poison for each slot that is read before it is written.
fn make_values(
    module: &mut Module,
    slots: &[Slot],
    needed: &indexmap::IndexSet<Content>,
) -> Result<IndexMap<Content, ValueId>> {
    let slots: FxHashMap<ValueId, &Slot> = slots.iter().map(|slot| (slot.buffer, slot)).collect();
    let mut values = IndexMap::new();
    for content in needed {
        let (Content::Undefined(buffer) | Content::Joined(buffer, _)) = content else { continue };
        let Some(slot) = slots.get(buffer) else { continue };
        let value = match content {
            Content::Joined(_, block) => module.add_argument(*block, slot.element.clone())?,
            _ => Term::Poison(slot.element.clone()).build_at(module, Position::Before(slot.alloca), slot.alloca)?,
        };
        values.insert(*content, value);
    }
    Ok(values)
}

/// Appends each value to what the branch passes to the successor at that position.
fn pass_along(module: &mut Module, branch: OpId, extra: &[(usize, ValueId)]) -> Result<()> {
    let mut edges = Edge::all_of(module.op(branch)?)?;
    for (position, value) in extra {
        edges.get_mut(*position).into_iter().for_each(|edge| edge.values.push(*value));
    }
    (0..).zip(edges).try_for_each(|(position, edge)| module.set_successor_operands(branch, position, &edge.values))
}
