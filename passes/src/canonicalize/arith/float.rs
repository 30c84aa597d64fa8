//! Floating-point arithmetic.

use shakedown_ir::Op;

use crate::canonicalize::floats;
use crate::canonicalize::matching::{has_fastmath, operands, result_type, source_of};
use crate::rewrite::{Fold, Rewrite, Rule, RuleTable, Term, replace};

const BINARY: &str = "arith.addf arith.subf arith.mulf arith.divf arith.remf arith.maximumf arith.minimumf \
    arith.maxnumf arith.minnumf";

pub(super) const RULES: RuleTable = &[
    ("arith.negf", Rule::Fold(|fold| source_of(fold.operand(0)?, "arith.negf").map(Term::from))),
    ("arith.maximumf arith.minimumf arith.maxnumf arith.minnumf", Rule::Fold(same_operands)),
    (BINARY, Rule::Fold(identity)),
    (BINARY, Rule::Fold(constants)),
    ("arith.negf", Rule::Fold(constants)),
    ("arith.mulf arith.divf", Rule::Pattern(cancel_negations)),
];

fn constants(fold: &Fold<'_>) -> Option<Term> {
    fold.elementwise(|inputs, _| floats::exact(fold.op.name(), inputs))
}

fn same_operands(fold: &Fold<'_>) -> Option<Term> {
    let [lhs, rhs] = operands(fold.op)?;
    (lhs == rhs).then(|| lhs.into())
}

fn identity(fold: &Fold<'_>) -> Option<Term> {
    let rhs = floats::to_f64(fold.float(1)?)?;
    let allows = |flag| has_fastmath(fold.op, flag);
    let is_neutral = match fold.op.name() {
        "arith.addf" => rhs == 0.0 && rhs.is_sign_negative(),
        "arith.subf" => rhs == 0.0 && rhs.is_sign_positive(),
        "arith.mulf" if rhs == 0.0 && allows("nnan") && allows("nsz") => return fold.forward(1),
        "arith.mulf" | "arith.divf" => rhs == 1.0,
        "arith.maximumf" => rhs == f64::NEG_INFINITY,
        "arith.minimumf" => rhs == f64::INFINITY,
        "arith.maxnumf" | "arith.minnumf" => rhs.is_nan(),
        _ => false,
    };
    fold.forward(0).filter(|_| is_neutral)
}

/// `-a * -b`
fn cancel_negations(op: Op<'_>) -> Option<Rewrite> {
    let [a, b] = operands(op)?.map(|operand| source_of(operand, "arith.negf"));
    replace(Term::op(op.name(), result_type(op)?, [a?.into(), b?.into()]).attr_of("fastmath", op))
}
