use super::{FLOAT_LIKE, elementwise, uniform};
use crate::dialects::prelude::*;
use crate::interpret::{Evaluated, Lane, Special};

pub(in crate::dialects) const FASTMATH: AttrRule = AttrRule::Flags {
    name: "#arith.fastmath",
    cases: &["none", "reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "fast"],
};

const PREDICATES: &[&str] = &[
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult", "ule", "une", "uno", "true",
];

pub(super) fn ops() -> Vec<OpDef> {
    let commutative = |name| binary(name).traits(Traits::COMMUTATIVE);
    vec![
        unary("arith.negf").evaluate(|l| l.float(-l.f(0)?)),
        commutative("arith.addf").evaluate(|l| l.float(l.f(0)? + l.f(1)?)),
        binary("arith.subf").evaluate(|l| l.float(l.f(0)? - l.f(1)?)),
        commutative("arith.mulf").evaluate(|l| l.float(l.f(0)? * l.f(1)?)),
        binary("arith.divf").evaluate(|l| l.float(l.f(0)? / l.f(1)?)),
        binary("arith.remf").evaluate(|l| l.float(l.f(0)? % l.f(1)?)),
        commutative("arith.maximumf").evaluate(|l| extreme(l, |a, b| std::cmp::max_by(a, b, f64::total_cmp))),
        commutative("arith.minimumf").evaluate(|l| extreme(l, |a, b| std::cmp::min_by(a, b, f64::total_cmp))),
        commutative("arith.maxnumf").evaluate(|l| extreme_number(l, f64::max)),
        commutative("arith.minnumf").evaluate(|l| extreme_number(l, f64::min)),
        elementwise("arith.cmpf")
            .attr("predicate", AttrRule::I64Cases(PREDICATES))
            .default_case("fastmath", FASTMATH)
            .operand("lhs", FLOAT_LIKE)
            .operand("rhs", SameAs("lhs"))
            .result("result", ShapedLike("lhs", Elements::I1))
            .format("$predicate `,` $lhs `,` $rhs (`fastmath` $fastmath^)? attr-dict `:` type($lhs)")
            .evaluate(compare),
    ]
}

pub(in crate::dialects) fn unary(name: &'static str) -> OpDef {
    uniform(name, &["operand"], FLOAT_LIKE)
        .default_case("fastmath", FASTMATH)
        .format("$operand (`fastmath` $fastmath^)? attr-dict `:` type($result)")
}

pub(in crate::dialects) fn binary(name: &'static str) -> OpDef {
    uniform(name, &["lhs", "rhs"], FLOAT_LIKE)
        .default_case("fastmath", FASTMATH)
        .format("$lhs `,` $rhs (`fastmath` $fastmath^)? attr-dict `:` type($result)")
}

/// NaN wins, and -0 is below +0.
fn extreme(lane: &Lane<'_>, choose: fn(f64, f64) -> f64) -> Evaluated {
    let (a, b) = (lane.f(0)?, lane.f(1)?);
    lane.float(if a.is_nan() || b.is_nan() { f64::NAN } else { choose(a, b) })
}

/// NaN loses, and of two zeros either may come out.
fn extreme_number(lane: &Lane<'_>, choose: fn(f64, f64) -> f64) -> Evaluated {
    let (a, b) = (lane.f(0)?, lane.f(1)?);
    if a == b && a.to_bits() != b.to_bits() { Err(Special::Unknown) } else { lane.float(choose(a, b)) }
}

fn compare(lane: &Lane<'_>) -> Evaluated {
    let predicate = lane.op.keyword("predicate")?;
    let Some(order) = lane.f(0)?.partial_cmp(&lane.f(1)?) else {
        return lane.bool(predicate.starts_with(['u', 't']));
    };
    lane.bool(match predicate {
        "oeq" | "ueq" => order.is_eq(),
        "one" | "une" => order.is_ne(),
        "ogt" | "ugt" => order.is_gt(),
        "oge" | "uge" => order.is_ge(),
        "olt" | "ult" => order.is_lt(),
        "ole" | "ule" => order.is_le(),
        _ => matches!(predicate, "ord" | "true"),
    })
}
