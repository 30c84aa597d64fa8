//! Removes runs of ops, by bisection. Functions and other symbols are ops too.

use std::rc::Rc;

use rustc_hash::FxHashSet;
use shakedown_fuzz::generic;
use shakedown_ir::Op;

use super::Program;
use super::draft::{Draft, StandIn};
use crate::reduce::edits::{Edits, chunks};

pub(super) fn ops<'a>(program: &'a Program, edits: &mut Edits<'a, Program>) {
    let ops: Rc<[Op<'a>]> = inner_first(program).into_iter().filter(|op| !generic::is_terminator(*op)).collect();
    for (place, chunk) in chunks(ops.len()) {
        for way in [Way::Sweep, Way::Plain, Way::Bypass, Way::KeepAlive] {
            let (ops, chunk) = (Rc::clone(&ops), chunk.clone());
            edits.draft(program, place, move |draft| remove(draft, &ops[chunk], way));
        }
    }
    if program.context.is_invalid {
        return;
    }
    // An unknown op at the end of a block need not be a terminator.
    for (position, op) in program.ops().enumerate().filter(|(_, op)| op.def().is_none() && generic::is_terminator(*op))
    {
        edits.draft(program, (usize::MAX, position), move |draft| remove(draft, &[op], Way::Plain));
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Way {
    /// What only the removed ops used goes with them.
    Sweep,
    Plain,
    /// The users of the removed ops get older values.
    Bypass,
    /// What only the removed ops used is returned.
    KeepAlive,
}

/// An op comes after what it holds, so that a run holds an op only with the end of its body.
fn inner_first(program: &Program) -> Vec<Op<'_>> {
    let (mut ordered, mut open) = (Vec::new(), Vec::new());
    for op in program.ops() {
        while let Some(closed) = open.pop_if(|last| Some(*last) != op.parent()) {
            ordered.push(closed);
        }
        open.push(op);
    }
    ordered.extend(open.into_iter().rev());
    ordered
}

/// An op stays if its body starts before the run, and a symbol if something that stays refers to it.
fn remove<'a>(draft: &mut Draft<'a>, run: &[Op<'a>], way: Way) -> Option<()> {
    let program = draft.program;
    let listed: FxHashSet<_> = run.iter().map(|op| op.id()).collect();
    let enclosing: FxHashSet<_> = run.first()?.ancestors().map(Op::id).collect();
    let is_whole = |op: Op<'_>| op.walk().all(|inner| listed.contains(&inner.id()) || generic::is_terminator(inner));
    let mut needed = FxHashSet::default();
    if run.iter().any(|op| program.is_referenced(*op)) {
        let is_gone = |op: &Op<'_>| listed.contains(&op.id()) || run.len() == 1 && run[0].contains(*op);
        needed.extend(program.ops().filter(|op| !is_gone(op)).flat_map(generic::references));
    }
    let is_removed = |op: &Op<'_>| {
        listed.contains(&op.id())
            && (!enclosing.contains(&op.id()) || is_whole(*op))
            && op.symbol_name().is_none_or(|name| !needed.contains(name))
    };
    let ops: Vec<Op<'a>> = program.ops().filter(is_removed).collect();
    let has_users = || ops.iter().any(|op| !op.is_unused());
    let inputs = || ops.iter().flat_map(|op| generic::inputs(*op));
    match way {
        Way::Bypass if !has_users() => None,
        Way::Bypass => draft.remove(&ops, StandIn::Existing),
        Way::Plain => draft.remove(&ops, StandIn::Unknown),
        Way::Sweep => draft.remove(&ops, StandIn::Unknown).and_then(|()| draft.sweep(inputs())),
        Way::KeepAlive => draft.remove(&ops, StandIn::Unknown).and_then(|()| draft.keep_alive(inputs())),
    }
}
