//! Rules for `builtin` and `func`, and for every commutative op.

use shakedown_ir::{NewOp, Op, Position};

use super::matching::{operands, producer, source};
use crate::control_flow::ids;
use crate::rewrite::{Fold, Rewrite, Rule, RuleTable, Term, edit};

const CAST: &str = "builtin.unrealized_conversion_cast";

pub(super) const RULES: RuleTable = &[
    (CAST, Rule::FoldAll(|fold| Some(fold.op.operands().map(Term::from).collect()))),
    (CAST, Rule::FoldAll(cast_back)),
    ("func.call_indirect", Rule::Pattern(call_directly)),
];

pub(super) fn constant_last(op: Op<'_>) -> Option<Rewrite> {
    let [lhs, rhs] = operands(op).filter(|[lhs, rhs]| lhs.constant().is_some() && rhs.constant().is_none())?;
    let (op, swapped) = (op.id(), [rhs.id(), lhs.id()]);
    edit(move |module| module.set_operands(op, &swapped))
}

fn cast_back(fold: &Fold<'_>) -> Option<Vec<Term>> {
    let first = producer(fold.operand(0)?, CAST).filter(|first| first.results().eq(fold.op.operands()))?;
    Some(first.operands().map(Term::from).collect())
}

fn call_directly(op: Op<'_>) -> Option<Rewrite> {
    let constant = producer(source(op)?, "func.constant")?;
    let call = NewOp::new("func.call").group(ids(op.operands().skip(1))).results(op.result_types().cloned());
    let (call, op) = (call.attr("callee", constant.attr("value")?.clone()).located_at(op), op.id());
    edit(move |module| {
        let call = module.insert(Position::Before(op), call)?;
        module.replace_op(op, &ids(module.op(call)?.results()))
    })
}
