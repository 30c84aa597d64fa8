//! `convert-scf-to-cf`: turns structured control flow into blocks and branches.

mod parallel;

use shakedown_ir::{
    Attribute, Block, BlockId, Integer, Module, NewOp, Op, OpId, Position, Region, Result, Type, ValueId,
};

pub(crate) use self::parallel::reduce_into;
use crate::canonicalize::Predicate;
use crate::control_flow::{
    Edge, allows_branches, conditional_branch, continuation, ids, replace_terminator, switch, terminator,
};
use crate::rewrite::Term;
use crate::{Pass, PassContext};

pub(crate) fn pass() -> Pass {
    Pass::new("convert-scf-to-cf", "Convert structured control flow to a graph of blocks", run)
}

/// Outer ops go first and later ones before earlier ones, so that every op is moved once.
fn run(module: &mut Module, root: OpId, _: &PassContext<'_>) -> Result<()> {
    let nests = |op: Op<'_>| op.children().filter(|child| child.region_count() > 0).map(Op::id).collect::<Vec<_>>();
    let mut pending = nests(module.op(root)?);
    while let Some(id) = pending.pop() {
        let op = module.op(id)?;
        // Inside an op that must keep its single block, there is nothing to lower to.
        let name = if op.parent_region().is_some_and(allows_branches) { op.name() } else { "" };
        if name == "scf.parallel" || (name == "scf.forall" && op.result_count() == 0) {
            pending.extend(parallel::to_nested_loops(module, id)?);
            continue;
        }
        pending.extend(nests(op));
        match name {
            "scf.for" => lower(module, id, enter_for)?,
            "scf.while" => lower(module, id, enter_while)?,
            "scf.if" => lower(module, id, enter_if)?,
            "scf.index_switch" => lower(module, id, enter_switch)?,
            "scf.execute_region" => lower(module, id, |module, op, rest| Ok(arm(module, op, 0, rest)?.branch()))?,
            _ => {}
        }
    }
    Ok(())
}

/// `enter` moves the op's regions to before the block of what follows it, and gives the branch that takes its place.
fn lower(module: &mut Module, op: OpId, enter: fn(&mut Module, OpId, BlockId) -> Result<NewOp>) -> Result<()> {
    let rest = continuation(module, op)?;
    let branch = enter(module, op, rest)?;
    replace_terminator(module, op, branch)
}

fn enclosing_region(op: Op<'_>) -> Result<Region<'_>> {
    op.parent_region().ok_or_else(|| op.error("is in no region"))
}

/// Moves a region of `op` to before `rest`, with each `scf.yield` made a branch to `next`.
fn unnest(module: &mut Module, op: OpId, index: usize, next: BlockId, rest: BlockId) -> Result<()> {
    let view = module.op(op)?;
    let (region, outer) = (view.region(index)?, enclosing_region(view)?.id());
    let yields = region.blocks().filter_map(Block::last).filter(|end| end.name() == "scf.yield");
    let yields: Vec<_> = yields.map(|end| (end.id(), Edge::new(next, end.operand_ids()))).collect();
    module.move_blocks(region.id(), outer, Some(rest))?;
    yields.into_iter().try_for_each(|(end, edge)| replace_terminator(module, end, edge.branch()))
}

/// The way into a region that runs at most once. An empty one leads straight on.
fn arm(module: &mut Module, op: OpId, index: usize, rest: BlockId) -> Result<Edge> {
    let entry = module.op(op)?.region(index)?.entry().map_or(rest, Block::id);
    unnest(module, op, index, rest, rest)?;
    Ok(Edge::new(entry, []))
}

fn enter_if(module: &mut Module, op: OpId, rest: BlockId) -> Result<NewOp> {
    let (yes, no) = (arm(module, op, 0, rest)?, arm(module, op, 1, rest)?);
    Ok(conditional_branch(module.op(op)?.operand(0)?.id(), yes, no))
}

fn enter_switch(module: &mut Module, op: OpId, rest: BlockId) -> Result<NewOp> {
    let view = module.op(op)?;
    let (selector, values) = (view.operand(0)?.id(), view.attr_as("cases", Attribute::as_int_array)?.to_vec());
    let mut cases = Vec::new();
    for (index, value) in (1..).zip(values) {
        cases.push((Integer::new(value, Type::i64())?.into(), arm(module, op, index, rest)?));
    }
    let default = arm(module, op, 0, rest)?;
    let flag = Term::op("arith.index_cast", &Type::i64(), [selector.into()]).build(module, op)?;
    switch(module.value(flag)?, default, cases)
}

fn enter_while(module: &mut Module, op: OpId, rest: BlockId) -> Result<NewOp> {
    let view = module.op(op)?;
    let (before, after, condition) = (view.body(0)?.id(), view.body(1)?.id(), terminator(view.body(0)?)?);
    let (inits, passed) = (view.operand_ids(), ids(condition.operands().skip(1)));
    let test = conditional_branch(condition.operand(0)?.id(), Edge::new(after, passed.clone()), Edge::new(rest, []));
    let condition = condition.id();
    unnest(module, op, 0, before, rest)?;
    unnest(module, op, 1, before, rest)?;
    replace_terminator(module, condition, test)?;
    bypass_arguments(module, rest, &passed)?;
    Ok(Edge::new(before, inits).branch())
}

/// The loop's block keeps its arguments and becomes the test, and its ops move to a new one.
fn enter_for(module: &mut Module, op: OpId, rest: BlockId) -> Result<NewOp> {
    let view = module.op(op)?;
    let (header, end) = (view.body(0)?, terminator(view.body(0)?)?);
    let (counter, carried) = (header.argument(0)?, ids(header.arguments().skip(1)));
    let predicate = if view.attr("unsignedCmp").is_some() { Predicate::Ult } else { Predicate::Slt }.attribute();
    let in_range =
        Term::op("arith.cmpi", &Type::i1(), [counter.into(), view.operand(1)?.into()]).attr("predicate", predicate);
    let stepped = Term::op("arith.addi", counter.ty(), [counter.into(), view.operand(2)?.into()]);
    let inits: Vec<ValueId> = ids(view.operands().take(1).chain(view.operands().skip(3)));
    let (header, yielded, end) = (header.id(), end.operand_ids(), end.id());

    let stepped = stepped.build(module, end)?;
    module.set_operands(end, &[&[stepped], yielded.as_slice()].concat())?;
    let body = module.split_block(module.block(header)?.first().map_or(end, Op::id))?;
    let in_range = in_range.build_at(module, Position::End(header), op)?;
    let test = conditional_branch(in_range, Edge::new(body, []), Edge::new(rest, []));
    bypass_arguments(module, rest, &carried)?;
    module.insert(Position::End(header), test.located_at(module.op(op)?))?;
    unnest(module, op, 0, header, rest)?;
    Ok(Edge::new(header, inits).branch())
}

/// A loop has one exit, so what follows it can use the loop's own values.
fn bypass_arguments(module: &mut Module, rest: BlockId, values: &[ValueId]) -> Result<()> {
    let arguments = module.block(rest)?.argument_ids().to_vec();
    arguments.iter().zip(values).try_for_each(|(argument, value)| module.replace_uses(*argument, *value))?;
    module.erase_values(&arguments)
}
