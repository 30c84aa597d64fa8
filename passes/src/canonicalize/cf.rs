//! Rules for `cf`.

use rustc_hash::FxHashSet;
use shakedown_ir::{Attribute, Block, NewOp, Op, Position, Use, Value};

use super::matching::source;
use crate::control_flow::{Edge, replace_terminator, selected, switch};
use crate::rewrite::{Constant, Rewrite, Rule, RuleTable, Term, constant_int, edit, erase};

/// How far a chain of empty blocks is followed in one step.
const LONGEST_DETOUR: usize = 64;

pub(super) const RULES: RuleTable = &[
    ("cf.assert", Rule::Pattern(|op| erase().filter(|_| source(op).and_then(constant_int) == Some(-1)))),
    ("cf.br", Rule::Pattern(merge_successor)),
    ("cf.cond_br cf.switch", Rule::Pattern(constant_choice)),
    ("cf.switch", Rule::Pattern(drop_needless_cases)),
    ("cf.br cf.cond_br cf.switch", Rule::Pattern(skip_empty_blocks)),
    ("cf.cond_br", Rule::Pattern(same_successor)),
    ("cf.cond_br cf.switch", Rule::Pattern(decided_by_predecessor)),
    ("cf.cond_br", Rule::Pattern(propagate_condition)),
];

fn become_op(op: Op<'_>, new: NewOp) -> Option<Rewrite> {
    let op = op.id();
    edit(move |module| replace_terminator(module, op, new))
}

fn take_edge(op: Op<'_>, position: usize) -> Option<Rewrite> {
    become_op(op, Edge::all_of(op).ok()?.into_iter().nth(position)?.branch())
}

/// The op that branches here, if only one edge does.
fn only_branch(block: Block<'_>) -> Option<Op<'_>> {
    let mut branches = block.branches();
    branches.next().filter(|_| branches.next().is_none())
}

fn merge_successor(op: Op<'_>) -> Option<Rewrite> {
    let (block, target) = (op.block()?, op.successors().next()?);
    only_branch(target).filter(|_| target != block)?;
    // In an unreachable cycle, this block can use the values of the next.
    let mut users = target.arguments().chain(target.ops().flat_map(Op::results)).flat_map(Value::users);
    if users.any(|user| std::iter::once(user).chain(user.ancestors()).any(|op| op.block() == Some(block))) {
        return None;
    }
    let (op, target, values) = (op.id(), target.id(), op.operand_ids());
    let end = Position::End(block.id());
    edit(move |module| module.erase_op(op).and_then(|()| module.inline_block(target, end, &values)))
}

fn constant_choice(op: Op<'_>) -> Option<Rewrite> {
    take_edge(op, selected(op, Constant::of(source(op)?)?.attribute()?)?)
}

/// Where `edge` leads on to, if its target does nothing but branch.
fn onward(op: Op<'_>, edge: &Edge) -> Option<Edge> {
    let block = op.module().block(edge.target).ok()?;
    let branch = block.first().filter(|first| first.name() == "cf.br")?;
    block.arguments().flat_map(Value::users).all(|user| user == branch).then_some(())?;
    let passed = |value: Value<'_>| match value.argument_of() {
        Some(owner) if owner == block => edge.values.get(value.index()).copied(),
        _ => Some(value.id()),
    };
    Some(Edge::new(*branch.successor_ids().first()?, branch.operands().map(passed).collect::<Option<Vec<_>>>()?))
}

/// The end of the chain of empty blocks that `edge` starts, unless that is a cycle.
fn shortcut(op: Op<'_>, edge: &Edge) -> Option<Edge> {
    let mut seen = FxHashSet::default();
    let chain = std::iter::successors(onward(op, edge), |edge| onward(op, edge)).take(LONGEST_DETOUR);
    chain.map(|edge| seen.insert(edge.target).then_some(edge)).try_fold(None, |_, edge| edge.map(Some))?
}

fn skip_empty_blocks(op: Op<'_>) -> Option<Rewrite> {
    let edges = Edge::all_of(op).ok()?;
    let shortcuts: Vec<(usize, Edge)> =
        (0..).zip(&edges).filter_map(|(at, edge)| Some((at, shortcut(op, edge)?))).collect();
    let (id, mut targets) = (Some(op.id()).filter(|_| !shortcuts.is_empty())?, op.successor_ids().to_vec());
    edit(move |module| {
        for (position, edge) in shortcuts {
            module.set_successor_operands(id, position, &edge.values)?;
            targets.get_mut(position).into_iter().for_each(|target| *target = edge.target);
        }
        module.set_successors(id, &targets)
    })
}

/// Both ways lead to one block: branch there, and select what differs.
fn same_successor(op: Op<'_>) -> Option<Rewrite> {
    let [yes, no] = <[Edge; 2]>::try_from(Edge::all_of(op).ok()?).ok().filter(|[yes, no]| yes.target == no.target)?;
    let (target, condition) = (op.successors().next()?, source(op)?);
    (yes == no || target.branches().all(|branch| branch == op)).then_some(())?;
    let choose = |((a, b), ty)| match [a, b].map(Term::Value) {
        [same, _] if a == b => same,
        [a, b] => Term::op("arith.select", ty, [condition.into(), a, b]),
    };
    let terms: Vec<Term> = yes.values.into_iter().zip(no.values).zip(target.argument_types()).map(choose).collect();
    let (op, target) = (op.id(), target.id());
    edit(move |module| {
        let values = terms.into_iter().map(|term| term.build(module, op)).collect::<Result<Vec<_>, _>>()?;
        replace_terminator(module, op, Edge::new(target, values).branch())
    })
}

fn case_values(op: Op<'_>) -> impl Iterator<Item = Attribute> {
    op.attr("case_values").and_then(Attribute::as_dense).into_iter().flat_map(|cases| cases.iter())
}

/// The switch without the cases that `is_needless` holds for.
fn without_cases(op: Op<'_>, is_needless: impl Fn(&Attribute, &Edge, &Edge) -> bool) -> Option<Rewrite> {
    let mut edges = Edge::all_of(op).ok()?.into_iter();
    let (default, count) = (edges.next()?, edges.len());
    // Of two cases with one value, the first counts.
    let mut seen = FxHashSet::default();
    let cases = case_values(op)
        .zip(edges)
        .filter(|(value, edge)| seen.insert(value.clone()) && !is_needless(value, edge, &default));
    match cases.collect::<Vec<_>>() {
        cases if cases.is_empty() => become_op(op, default.branch()),
        cases if cases.len() < count => become_op(op, switch(source(op)?, default, cases).ok()?),
        _ => None,
    }
}

fn drop_needless_cases(op: Op<'_>) -> Option<Rewrite> {
    without_cases(op, |_, edge, default| edge == default)
}

/// The only way here is a branch on the same value, which tells something about it.
fn decided_by_predecessor(op: Op<'_>) -> Option<Rewrite> {
    let block = op.block()?;
    let earlier = only_branch(block).filter(|earlier| earlier.name() == op.name() && source(*earlier) == source(op))?;
    let position = earlier.successors().position(|successor| successor == block).filter(|_| earlier != op)?;
    match position.checked_sub(1) {
        _ if op.name() == "cf.cond_br" => take_edge(op, position),
        Some(case) => take_edge(op, selected(op, &case_values(earlier).nth(case)?)?),
        None => {
            let excluded: FxHashSet<Attribute> = case_values(earlier).collect();
            without_cases(op, |value, _, _| excluded.contains(value))
        }
    }
}

/// In a block that only one side of the branch leads to, the condition is a constant.
fn propagate_condition(op: Op<'_>) -> Option<Rewrite> {
    let sides = op
        .successors()
        .zip([true, false])
        .filter(|(block, _)| only_branch(*block).is_some() && Some(*block) != op.block());
    sides.into_iter().find_map(|(block, truth)| assume(op, source(op)?, truth, block.ops()))
}

/// Gives `users` a constant in place of `condition`, if any of them use it. The constant goes before `op`.
pub(super) fn assume<'m>(
    op: Op<'m>,
    condition: Value<'m>,
    truth: bool,
    users: impl Iterator<Item = Op<'m>>,
) -> Option<Rewrite> {
    (condition.use_count() > 1 && condition.constant().is_none()).then_some(())?;
    let uses_of = |user: Op<'m>| {
        let positions = user.operands().enumerate().filter(move |(_, value)| *value == condition);
        positions.map(move |(index, _)| Use { op: user.id(), index })
    };
    let uses: Vec<Use> = users.flat_map(uses_of).collect();
    let op = Some(op.id()).filter(|_| !uses.is_empty())?;
    edit(move |module| {
        let constant = Term::from(Attribute::bool(truth)).build(module, op)?;
        uses.into_iter().try_for_each(|place| module.set_operand(place, constant))
    })
}
