//! Edits that may make a program longer, and make it read as a person would have written it.

use rustc_hash::{FxHashMap, FxHashSet};
use shakedown_fuzz::generic;
use shakedown_ir::{AffineExpr, Attribute, Block, NewOp, Op, Position, Use, Value, ValueId};

use super::Program;
use super::draft::Draft;
use crate::reduce::edits::Edits;
use crate::reduce::tokens;

/// A reader minds one more op more than a longer type.
const TOKENS_FOR_AN_OP: usize = 30;

/// What is wrong with a program beyond the flaws of its text.
#[derive(Clone, Copy, Default)]
pub(super) struct Surcharge {
    pub(super) flaws: usize,
    /// More than it takes to mend what is merely odd, so that mending it is a gain.
    pub(super) tokens: usize,
}

impl Surcharge {
    pub(super) fn of(program: &Program) -> Self {
        let unregistered = program.ops().filter(|op| program.context.is_unregistered(*op)).count();
        let unreturned = unreturned(program).map(|value| 2 * tokens::count(&value.ty().to_string()) + 8);
        let odd_bounds: usize = program.ops().map(odd_bounds).sum();
        let tokens = TOKENS_FOR_AN_OP * program.module.op_count() + unreturned.sum::<usize>() + odd_bounds;
        Self { flaws: unregistered + usize::from(!program.verifies), tokens }
    }
}

pub(super) fn edits<'a>(program: &'a Program, edits: &mut Edits<'a, Program>) {
    let modules = program.module.walk().filter(|op| generic::is_module(*op)).filter_map(|op| op.body(0).ok());
    for (position, block) in modules.enumerate().filter(|(_, block)| block.ops().any(is_loose)) {
        let has_llvm = block.ops().any(|op| op.dialect() == "llvm");
        for dialect in ["func", "llvm"].into_iter().take(1 + usize::from(has_llvm)) {
            for returns in [true, false] {
                edits.draft(program, (0, position), move |draft| wrap(draft, block, dialect, returns));
            }
        }
    }
    if unreturned(program).nth(1).is_some() {
        edits.draft(program, (1, 0), |draft| draft.keep_alive(unreturned(program)));
    }
    for (position, value) in unreturned(program).enumerate() {
        edits.draft(program, (2, position), move |draft| draft.keep_alive([value]));
    }
    for (position, op) in program.ops().enumerate() {
        for (index, operand) in op.operands().enumerate().filter(|(_, operand)| operand.defining_op() == Some(op)) {
            edits.draft(program, (3, position), move |draft| {
                let value = draft.unknown_value(operand.ty(), op)?;
                draft.module.set_operand(Use { op: op.id(), index }, value).ok()
            });
        }
        if program.context.is_unregistered(op) && op.region_count() == 0 {
            edits.draft(program, (4, position), move |draft| call_instead(draft, op));
        }
    }
}

/// The first result of each op that computes something for nothing, where its function could return it.
fn unreturned(program: &Program) -> impl Iterator<Item = Value<'_>> {
    let exits =
        program.ops().filter(|op| generic::is_function(*op)).filter_map(|function| program.free_return(function));
    // Most other kinds of function have at most one result.
    let open = exits.filter(|exit| exit.dialect() == "func" || exit.operand_count() == 0);
    open.filter_map(Op::block).flat_map(Block::ops).filter(|op| op.is_unused()).filter_map(|op| op.results().next())
}

/// One for a loop that never runs, and one for a loop that never gets on.
fn odd_bounds(op: Op<'_>) -> usize {
    let bounds = |name| {
        let results = op.attr(name).and_then(Attribute::as_affine_map).into_iter().flat_map(|map| &map.results);
        results.filter_map(AffineExpr::as_constant)
    };
    let is_empty =
        bounds("lowerBoundMap").max().zip(bounds("upperBoundMap").min()).is_some_and(|(from, to)| from >= to);
    usize::from(is_empty) + usize::from(op.attr("step").and_then(Attribute::as_i64).is_some_and(|step| step < 1))
}

fn is_loose(op: Op<'_>) -> bool {
    let is_code = op.result_count() + op.operand_count() > 0 || op.def().is_some() && !generic::is_terminator(op);
    is_code && op.symbol_name().is_none() && !generic::is_module(op)
}

/// Moves a module's code into a new function. What it took from nowhere, or from further down, becomes an argument.
fn wrap<'a>(draft: &mut Draft<'a>, block: Block<'a>, dialect: &str, returns: bool) -> Option<()> {
    let is_from_nowhere = |op: Op<'_>| op.name() == generic::CAST && op.operand_count() == 0;
    let (casts, ops): (Vec<Op<'a>>, Vec<_>) =
        block.ops().filter(|op| is_loose(*op)).partition(|op| is_from_nowhere(*op));
    let body = draft.start_function(block.id(), dialect)?;
    let mut defined: FxHashSet<ValueId> = FxHashSet::default();
    let mut arguments: FxHashMap<ValueId, ValueId> = FxHashMap::default();
    for &op in &ops {
        for user in op.walk() {
            for (index, value) in user.operands().enumerate() {
                if value.block() == Some(block) && !defined.contains(&value.id()) {
                    let known = arguments.get(&value.id()).copied();
                    let argument = known.or_else(|| draft.module.add_argument(body, value.ty().clone()).ok())?;
                    arguments.insert(value.id(), argument);
                    draft.module.set_operand(Use { op: user.id(), index }, argument).ok()?;
                }
            }
        }
        draft.module.move_op(op.id(), Position::End(body)).ok()?;
        defined.extend(op.result_ids());
    }
    draft.module.erase_ops(&casts.iter().map(|cast| cast.id()).collect::<Vec<_>>()).ok()?;
    draft.end_function(body, returns)
}

/// A call of a function without a body is as opaque to a pass as an unregistered op.
fn call_instead<'a>(draft: &mut Draft<'a>, op: Op<'a>) -> Option<()> {
    let name = draft.unused_symbol()?;
    let (inputs, results) = (op.operand_types().cloned().collect(), op.result_types().cloned().collect());
    let declaration =
        generic::new_function(&name, inputs, results)?.attr("sym_visibility", Attribute::string("private"));
    draft.module.insert(Position::Before(generic::function_around(op)?.id()), declaration).ok()?;
    let call = NewOp::new("func.call").attr("callee", Attribute::symbol(&name)).group(op.operand_ids());
    let call = draft.module.insert(Position::Before(op.id()), call.results(op.result_types().cloned())).ok()?;
    let results = draft.module.op(call).ok()?.result_ids().to_vec();
    draft.module.replace_op(op.id(), &results).ok()
}
