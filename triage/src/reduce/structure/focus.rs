//! Long shots that keep a small part and throw the rest away. Most miss, but a hit saves dozens of steps.

use std::collections::hash_map::Entry;
use std::ops::Range;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use shakedown_fuzz::generic;
use shakedown_ir::{Block, Mapping, Module, Op, OpId, Position, Value};

use super::Program;
use super::draft::{Draft, StandIn};
use crate::reduce::edits::Edits;

/// How many levels of producers are taken along, at most.
const DEPTH: usize = 2;
const MOST_HINTED_OPS: usize = 64;
/// A slice of more ops than this is no long shot any more.
const LARGEST_SLICE: usize = 64;

/// The rank of each op in the program's order.
type Order = Rc<FxHashMap<OpId, usize>>;

/// Tries the ops that the failure's log names.
pub(super) fn hinted_ops<'a>(program: &'a Program, edits: &mut Edits<'a, Program>) {
    let is_named =
        |op: Op<'_>, hint: &str| op.name().split_once('.').is_some_and(|(_, name)| super::plain_name(name) == hint);
    let hinted = program.context.hints.iter().flat_map(|hint| program.ops().filter(move |op| is_named(*op, hint)));
    slices(program, hinted.take(program.context.long_shots.min(MOST_HINTED_OPS)), edits);
}

/// Tries every op, once that takes few runs.
pub(super) fn each_op<'a>(program: &'a Program, edits: &mut Edits<'a, Program>) {
    if program.module.op_count() <= program.context.long_shots {
        slices(program, program.ops(), edits);
    }
}

fn slices<'a>(program: &'a Program, ops: impl Iterator<Item = Op<'a>>, edits: &mut Edits<'a, Program>) {
    let order: Order = Rc::new(program.ops().map(Op::id).zip(0..).collect());
    for op in ops.filter(|op| is_movable(*op)) {
        let alone = vec![op];
        let constants = producers(&alone).filter(|producer| generic::is_constant(*producer)).chain([op]).collect();
        let users =
            op.results().flat_map(Value::users).filter(|user| is_movable(*user)).take(DEPTH).chain([op]).collect();
        let deeper = std::iter::successors(Some(alone), |ops| Some(producers(ops).chain(ops.clone()).collect()));
        for mut slice in deeper.take(DEPTH + 1).chain([constants, users]).collect::<Vec<Vec<_>>>() {
            slice.sort_by_key(|op| order.get(&op.id()));
            slice.dedup();
            let size = slice.iter().flat_map(|op| op.walk()).take(LARGEST_SLICE + 1).count();
            // A crash on stray memory depends on the order in which types first appear, so one op gets a second chance.
            let ways = [(true, false), (false, false), (true, true)].into_iter().take(if size == 1 { 3 } else { 2 });
            for (returns, is_reversed) in ways.filter(|_| size <= LARGEST_SLICE) {
                let slice = slice.clone();
                edits.add((size, order[&op.id()]), move || {
                    program.with(extract(program, &slice, returns, is_reversed)?)
                });
            }
        }
    }
}

fn is_movable(op: Op<'_>) -> bool {
    // Scripts and patterns have containers of their own.
    let is_code = !matches!(op.dialect(), "transform" | "pdl" | "pdl_interp" | "irdl");
    is_code && !generic::is_terminator(op) && op.symbol_name().is_none() && !generic::is_module(op)
}

fn producers<'a>(ops: &[Op<'a>]) -> impl Iterator<Item = Op<'a>> {
    ops.iter().flat_map(|op| generic::inputs(*op)).take(LARGEST_SLICE).filter_map(Value::defining_op)
}

/// A new program of one function that holds `ops`, and takes all else that they use as arguments.
fn extract(program: &Program, ops: &[Op<'_>], returns: bool, is_reversed: bool) -> Option<Module> {
    let mut draft = Draft::blank(program);
    let in_llvm = generic::function_around(*ops.first()?).is_some_and(|function| function.dialect() == "llvm");
    let body = draft.start_function(draft.module.body().ok()?, if in_llvm { "llvm" } else { "func" })?;
    let module = &mut draft.module;
    let mut mapping = Mapping::default();
    for &op in ops {
        let mut inputs: Vec<Value<'_>> = generic::inputs(op).collect();
        if is_reversed {
            inputs.reverse();
        }
        for input in inputs {
            if let Entry::Vacant(unmapped) = mapping.values.entry(input.id()) {
                unmapped.insert(module.add_argument(body, input.ty().clone()).ok()?);
            }
        }
        module.import_op(op, Position::End(body), &mut mapping).ok()?;
    }
    draft.end_function(body, returns)?;
    draft.finish()
}

/// Keeps one stretch of a block that holds most of the program: one function of many, or an eighth of a long body.
pub(super) fn windows<'a>(program: &'a Program, edits: &mut Edits<'a, Program>) {
    let mut sizes: FxHashMap<_, usize> = FxHashMap::default();
    for op in program.ops() {
        std::iter::once(op)
            .chain(op.ancestors())
            .filter_map(Op::block)
            .for_each(|block| *sizes.entry(block.id()).or_default() += 1);
    }
    let blocks = program.module.walk().flat_map(Op::regions).flat_map(|region| region.blocks());
    let large = blocks.filter(|block| sizes.get(&block.id()).is_some_and(|size| 2 * size >= program.module.op_count()));
    for (round, block) in large.enumerate() {
        let ops: Vec<Op<'a>> = block.ops().filter(|op| !generic::is_terminator(*op)).collect();
        let holds_symbols = block.parent().is_some_and(generic::is_module);
        let parts = if holds_symbols { program.context.long_shots.min(32) } else { 8 };
        let length = ops.len().div_ceil(parts);
        if ops.len() < if holds_symbols { 2 } else { 2 * parts } {
            continue;
        }
        for start in (0..ops.len()).step_by(length) {
            edits.draft(program, (round, start), move |draft| keep_only(draft, block, start..start + length));
        }
    }
}

/// The constants and the symbols that the window needs stay too.
fn keep_only<'a>(draft: &mut Draft<'a>, block: Block<'a>, window: Range<usize>) -> Option<()> {
    let symbols: FxHashMap<&str, Op<'a>> = block.ops().filter_map(|op| Some((op.symbol_name()?, op))).collect();
    let mut pending: Vec<Op<'a>> = block.ops().skip(window.start).take(window.len()).collect();
    let mut kept = FxHashSet::default();
    while let Some(op) = pending.pop() {
        if kept.insert(op.id()) {
            pending.extend(op.walk().flat_map(generic::references).filter_map(|name| symbols.get(&*name)));
            pending.extend(generic::inputs(op).filter_map(Value::defining_op).filter(|op| generic::is_constant(*op)));
        }
    }
    let others: Vec<Op<'a>> =
        block.ops().filter(|op| !kept.contains(&op.id()) && !generic::is_terminator(*op)).collect();
    draft.remove(&others, StandIn::Unknown)?;
    draft.keep_alive(others.iter().flat_map(|op| generic::inputs(*op)))?;
    let function = block.parent().filter(|parent| generic::is_function(*parent) && block.is_entry());
    draft.sweep(function.into_iter().flat_map(|_| block.arguments()))
}
