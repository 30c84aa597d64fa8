//! Parallel loops as nests of sequential ones.

use shakedown_ir::{Module, NewOp, Op, OpId, Position, Region, Result, Type, ValueId};

use crate::control_flow::{ids, splice, terminator};
use crate::mixed::{self, Mixed};

/// Replaces an `scf.parallel`, or an `scf.forall` with no results. Gives the ops with regions that took its place.
pub(super) fn to_nested_loops(module: &mut Module, op: OpId) -> Result<Vec<OpId>> {
    let view = module.op(op)?;
    let [lower, upper, steps] = mixed::loop_bounds(view)?;
    let mut carried = ids(view.operands().rev().take(view.result_count()).collect::<Vec<_>>().into_iter().rev());
    let types: Vec<Type> = view.result_types().cloned().collect();
    let inner: Vec<OpId> = view.body(0)?.ops().filter(|op| op.region_count() > 0).map(Op::id).collect();
    let mut ranges = Vec::new();
    for ((lower, upper), step) in lower.into_iter().zip(upper).zip(steps) {
        ranges.push([lower, upper, step].map(|bound| Mixed::term(bound).build(module, op)));
    }
    let (mut position, mut counters, mut loops) = (Position::Before(op), Vec::new(), Vec::new());
    for [lower, upper, step] in ranges {
        let shell = NewOp::new("scf.for").operand(lower?).operand(upper?).operand(step?).group(carried);
        let nest = module.insert(position, shell.results(types.clone()).located_at(module.op(op)?))?;
        let body = module.add_body(nest, 0, std::iter::once(Type::index()).chain(types.clone()))?;
        counters.push(module.block(body)?.argument(0)?.id());
        carried = ids(module.block(body)?.arguments().skip(1));
        loops.push((nest, body));
        position = Position::End(body);
    }
    let mut results = reduce_into(module, op, position, &counters, carried)?;
    for (nest, body) in loops.iter().rev() {
        module.insert(Position::End(*body), NewOp::new("scf.yield").group(results).located_at(module.op(op)?))?;
        results = ids(module.op(*nest)?.results());
    }
    module.replace_op(op, &results)?;
    let still_there = |inner: &OpId| module.op(*inner).is_ok();
    Ok(loops.first().map_or_else(|| inner.into_iter().filter(still_there).collect(), |(outermost, _)| vec![*outermost]))
}

/// Moves one iteration of the loop `op` to `position`, and combines what it reduces with `so_far`.
pub(crate) fn reduce_into(
    module: &mut Module,
    op: OpId,
    position: Position,
    counters: &[ValueId],
    so_far: Vec<ValueId>,
) -> Result<Vec<ValueId>> {
    let body = module.op(op)?.body(0)?;
    let end = terminator(body)?.id();
    module.inline_block(body.id(), position, counters)?;
    let reduce = module.op(end)?;
    let combiners: Vec<_> = reduce.regions().filter_map(Region::entry).map(|block| block.id()).collect();
    let mut results = Vec::new();
    for ((combiner, value), accumulated) in combiners.into_iter().zip(reduce.operand_ids()).zip(so_far) {
        results.extend(splice(module, combiner, Position::Before(end), &[accumulated, value])?);
    }
    module.erase_op(end)?;
    Ok(results)
}
