//! `sccp`: finds the values that are constant on every path that can run, across branches, regions and calls.

mod solver;

use shakedown_ir::{Module, Op, OpId, Position, Region, Result, Traits, Value, ValueId};

use crate::control_flow::is_dead;
use crate::rewrite::{Term, hoist_constants};
use crate::{Pass, PassContext};

pub(crate) fn pass() -> Pass {
    Pass::new("sccp", "Sparse Conditional Constant Propagation", run)
}

struct Replacement {
    value: ValueId,
    constant: Term,
    position: Position,
    /// The op that has the value as a result, or as the argument of one of its blocks.
    owner: OpId,
}

fn run(module: &mut Module, root: OpId, _: &PassContext<'_>) -> Result<()> {
    let (replacements, folded) = plan(module.op(root)?)?;
    for Replacement { value, constant, position, owner } in replacements {
        let constant = constant.build_at(module, position, owner)?;
        module.replace_uses(value, constant)?;
    }
    for op in folded.into_iter().rev() {
        if is_dead(module.op(op)?) {
            module.erase_op(op)?;
        }
    }
    hoist_constants(module, root)
}

/// The values to replace, and the ops all of whose results are among them.
fn plan(root: Op<'_>) -> Result<(Vec<Replacement>, Vec<OpId>)> {
    let solution = solver::solve(root)?;
    let (mut replacements, mut folded) = (Vec::new(), Vec::new());
    for op in root.walk().filter(|op| !op.has(Traits::CONSTANT)) {
        let replacement = |value: Value<'_>, position| {
            let constant = solution.constant(value)?.into_term(value.ty());
            constant.can_replace(value).then(|| Replacement { value: value.id(), constant, position, owner: op.id() })
        };
        let results: Vec<_> =
            op.results().filter_map(|result| replacement(result, Position::Before(op.id()))).collect();
        if !results.is_empty() && results.len() == op.result_count() {
            folded.push(op.id());
        }
        replacements.extend(results);
        for block in op.regions().flat_map(Region::blocks) {
            replacements.extend(block.arguments().filter_map(|value| replacement(value, Position::Start(block.id()))));
        }
    }
    Ok((replacements, folded))
}
