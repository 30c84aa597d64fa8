//! `scf.if`, `scf.index_switch` and `scf.execute_region`.

use shakedown_ir::{Block, Module, NewOp, Op, OpId, Position, Region, Result, Type, Use, Value, ValueId};

use super::{drop_positions, end_of, flagged, forward, keep_only_region};
use crate::canonicalize::cf::assume;
use crate::canonicalize::matching::{negated, not, source};
use crate::control_flow::{Edge, allows_branches, continuation, replace_terminator, selected, splice, terminator};
use crate::rewrite::{Constant, Rewrite, Rule, RuleTable, Term, constant_int, edit, replace_uses};

pub(super) const RULES: RuleTable = &[
    ("scf.if", Rule::Update(swap_negated)),
    ("scf.if scf.index_switch", Rule::Pattern(constant_choice)),
    ("scf.if", Rule::Pattern(propagate_condition)),
    ("scf.if scf.index_switch scf.execute_region", Rule::Pattern(forward_common_result)),
    ("scf.if scf.index_switch scf.execute_region", Rule::Pattern(drop_unused_results)),
    ("scf.if", Rule::Pattern(join_with_previous)),
    ("scf.if", Rule::Pattern(results_as_selects)),
    ("scf.if affine.if", Rule::Pattern(drop_empty_else)),
    ("scf.execute_region", Rule::Pattern(unwrap_region)),
];

fn constant_choice(op: Op<'_>) -> Option<Rewrite> {
    keep_only_region(op, selected(op, Constant::of(source(op)?)?.attribute()?)?)
}

fn swap_negated(op: Op<'_>) -> Option<Rewrite> {
    let condition = negated(source(op)?)?.id();
    let (yes, no) = (op.region(0).ok()?, op.region(1).ok()?);
    let moves = [(yes.entry()?.id(), no.id()), (no.entry()?.id(), yes.id())];
    let op = op.id();
    edit(move |module| {
        module.set_operands(op, &[condition])?;
        moves.into_iter().try_for_each(|(block, region)| module.move_block(block, region, None))
    })
}

fn propagate_condition(op: Op<'_>) -> Option<Rewrite> {
    let mut sides = op.regions().zip([true, false]);
    sides.find_map(|(region, truth)| assume(op, source(op)?, truth, region.ops().flat_map(Op::walk)))
}

/// The ops that leave the regions of `op`, if all are known.
fn exits(op: Op<'_>) -> Option<Vec<Op<'_>>> {
    let ends =
        op.regions().flat_map(Region::blocks).filter_map(Block::last).filter(|end| end.successor_ids().is_empty());
    ends.map(|end| Some(end).filter(|end| end.name() == "scf.yield")).collect()
}

/// A result that is the same outside value whichever way is taken.
fn forward_common_result(op: Op<'_>) -> Option<Rewrite> {
    let exits = exits(op)?;
    let (first, others) = exits.split_first()?;
    forward(
        op,
        op.results().zip(first.operands()).filter(|(result, value)| {
            !value.is_defined_inside(op) && others.iter().all(|exit| exit.operand(result.index()).ok() == Some(*value))
        }),
    )
}

fn drop_unused_results(op: Op<'_>) -> Option<Rewrite> {
    let unused: Vec<bool> = op.results().map(Value::is_unused).collect();
    drop_positions(flagged(op.results(), &unused), &exits(op)?, unused)
}

/// A result for which both sides yield a value from outside needs no branch.
fn results_as_selects<'m>(op: Op<'m>) -> Option<Rewrite> {
    let condition = source(op)?;
    let yielded = end_of(op, 0)?.operands().zip(end_of(op, 1)?.operands());
    let choice = |(result, (yes, no)): (Value<'m>, (Value<'m>, Value<'m>))| {
        let term = match (yes.ty().is_bool().then(|| constant_int(yes)).flatten(), constant_int(no)) {
            (Some(-1), Some(0)) => condition.into(),
            (Some(0), Some(-1)) => not(condition)?,
            _ if yes.is_defined_inside(op) || no.is_defined_inside(op) => return None,
            _ => Term::op("arith.select", result.ty(), [condition.into(), yes.into(), no.into()]),
        };
        Some((result, term))
    };
    replace_uses(op, op.results().zip(yielded).filter_map(choice))
}

fn drop_empty_else(op: Op<'_>) -> Option<Rewrite> {
    let end = end_of(op, 1).filter(|end| end.previous().is_none() && op.result_count() == 0)?;
    let block = end.block()?.id();
    edit(move |module| module.erase_blocks(&[block]))
}

/// Two neighbours with the same or opposite conditions become one.
fn join_with_previous(op: Op<'_>) -> Option<Rewrite> {
    let first =
        op.previous().filter(|first| first.name() == "scf.if" && !op.parent_region().is_some_and(Region::is_graph))?;
    let (earlier, later) = (source(first)?, source(op)?);
    let is_opposite = negated(earlier) == Some(later) || negated(later) == Some(earlier);
    let sides = if is_opposite { [1, 0] } else { (earlier == later).then_some([0, 1])? };
    let (first, second) = (first.id(), op.id());
    edit(move |module| {
        (0..).zip(sides).try_for_each(|(into, from)| append_side(module, (first, into), (second, from)))?;
        let types: Vec<Type> = module.op(second)?.result_types().cloned().collect();
        let results = types.into_iter().map(|ty| module.add_result(first, ty)).collect::<Result<Vec<_>>>()?;
        module.replace_op(second, &results)
    })
}

/// Moves a region of `second` to the end of a region of `first`. There, results of `first` are what it yields.
fn append_side(module: &mut Module, (first, into): (OpId, usize), (second, from): (OpId, usize)) -> Result<()> {
    let Some(body) = module.op(second)?.region(from)?.entry().map(Block::id) else { return Ok(()) };
    if module.op(first)?.region(into)?.is_empty() {
        let block = module.add_body(first, into, [])?;
        module.insert(Position::End(block), NewOp::new("scf.yield").located_at(module.op(first)?))?;
    }
    let end = terminator(module.op(first)?.body(into)?)?;
    let mut rewired: Vec<(Use, ValueId)> = Vec::new();
    for user in module.block(body)?.ops().flat_map(Op::walk) {
        for (index, value) in user.operands().enumerate().filter(|(_, value)| value.defining_op() == end.parent()) {
            rewired.push((Use { op: user.id(), index }, end.operand(value.index())?.id()));
        }
    }
    let (mut yielded, end) = (end.operand_ids(), end.id());
    rewired.into_iter().try_for_each(|(place, value)| module.set_operand(place, value))?;
    yielded.extend(splice(module, body, Position::Before(end), &[])?);
    module.set_operands(end, &yielded)
}

fn unwrap_region(op: Op<'_>) -> Option<Rewrite> {
    let exits = exits(op).filter(|_| op.attr("no_inline").is_none())?;
    let region = op.regions().next()?;
    if region.single_block().is_some() {
        return keep_only_region(op, 0);
    }
    let outer = op.parent_region().filter(|outer| allows_branches(*outer))?.id();
    let exits: Vec<_> = exits.into_iter().map(Op::id).collect();
    let (op, entry, region) = (op.id(), region.entry()?.id(), region.id());
    edit(move |module| {
        let rest = continuation(module, op)?;
        module.move_blocks(region, outer, Some(rest))?;
        replace_terminator(module, op, Edge::new(entry, []).branch())?;
        exits.into_iter().try_for_each(|exit| {
            let values = module.op(exit)?.operand_ids();
            replace_terminator(module, exit, Edge::new(rest, values).branch())
        })
    })
}
