use super::{INT_LIKE, elementwise, uniform};
use crate::dialects::integer_semantics::{self as int, Division};
use crate::dialects::prelude::*;
use crate::interpret::{Evaluated, Lane};

pub(super) const OVERFLOW: AttrRule = AttrRule::Flags { name: "#arith.overflow", cases: &["none", "nsw", "nuw"] };

pub(super) fn ops() -> Vec<OpDef> {
    let commutative = |name| binary(name).traits(Traits::COMMUTATIVE);
    let division = |def: OpDef, signed| def.speculatable_if(int::is_safe_division(signed));
    vec![
        overflowing("arith.addi").traits(Traits::COMMUTATIVE).evaluate(int::add),
        overflowing("arith.subi").evaluate(int::sub),
        overflowing("arith.muli").traits(Traits::COMMUTATIVE).evaluate(int::mul),
        overflowing("arith.shli").evaluate(int::shift_left),
        exact("arith.shrui").evaluate(|l| int::shift_right(l, l.u(0)?)),
        exact("arith.shrsi").evaluate(|l| int::shift_right(l, l.s(0)?)),
        division(exact("arith.divui"), false).evaluate(|l| int::divide(l, false, Division::Truncating)),
        division(exact("arith.divsi"), true).evaluate(|l| int::divide(l, true, Division::Truncating)),
        division(binary("arith.ceildivui"), false).evaluate(|l| int::divide(l, false, Division::Ceiling)),
        division(binary("arith.ceildivsi"), true).evaluate(|l| int::divide(l, true, Division::Ceiling)),
        division(binary("arith.floordivsi"), true).evaluate(|l| int::divide(l, true, Division::Floor)),
        division(binary("arith.remui"), false).evaluate(|l| int::divide(l, false, Division::Remainder)),
        division(binary("arith.remsi"), true).evaluate(|l| int::divide(l, true, Division::Remainder)),
        commutative("arith.andi").evaluate(|l| l.int(l.s(0)? & l.s(1)?)),
        commutative("arith.ori").evaluate(|l| l.int(l.s(0)? | l.s(1)?)),
        commutative("arith.xori").evaluate(|l| l.int(l.s(0)? ^ l.s(1)?)),
        commutative("arith.maxsi").evaluate(|l| l.int(l.s(0)?.max(l.s(1)?))),
        commutative("arith.maxui").evaluate(|l| l.int(l.u(0)?.max(l.u(1)?))),
        commutative("arith.minsi").evaluate(|l| l.int(l.s(0)?.min(l.s(1)?))),
        commutative("arith.minui").evaluate(|l| l.int(l.u(0)?.min(l.u(1)?))),
        extended("arith.addui_extended", "sum")
            .result("overflow", ShapedLike("sum", Elements::I1))
            .format("$lhs `,` $rhs attr-dict `:` type($sum) `,` type($overflow)")
            .evaluate(|l| halves(l, l.u(0)?.wrapping_add(l.u(1)?))),
        extended_product("arith.mulsi_extended").evaluate(|l| halves(l, l.s(0)?.wrapping_mul(l.s(1)?))),
        extended_product("arith.mului_extended").evaluate(|l| halves(l, l.u(0)?.wrapping_mul(l.u(1)?))),
        elementwise("arith.cmpi")
            .attr("predicate", AttrRule::I64Cases(int::PREDICATES))
            .operand("lhs", INT_LIKE)
            .operand("rhs", SameAs("lhs"))
            .result("result", ShapedLike("lhs", Elements::I1))
            .format("$predicate `,` $lhs `,` $rhs attr-dict `:` type($lhs)")
            .evaluate(|l| int::compare(l, l.op.keyword("predicate")?)),
    ]
}

fn binary(name: &'static str) -> OpDef {
    uniform(name, &["lhs", "rhs"], INT_LIKE).format("$lhs `,` $rhs attr-dict `:` type($result)")
}

fn overflowing(name: &'static str) -> OpDef {
    binary(name)
        .default_case("overflowFlags", OVERFLOW)
        .format("$lhs `,` $rhs (`overflow` $overflowFlags^)? attr-dict `:` type($result)")
}

fn exact(name: &'static str) -> OpDef {
    binary(name)
        .optional_attr("isExact", AttrRule::Unit)
        .format("$lhs `,` $rhs (`exact` $isExact^)? attr-dict `:` type($result)")
}

fn extended(name: &'static str, low: &'static str) -> OpDef {
    elementwise(name)
        .operand("lhs", SameAs(low))
        .operand("rhs", SameAs(low))
        .result(low, INT_LIKE)
        .traits(Traits::COMMUTATIVE)
}

fn extended_product(name: &'static str) -> OpDef {
    extended(name, "low").result("high", SameAs("low")).format("$lhs `,` $rhs attr-dict `:` type($low)")
}

/// The low half of a double-width value for the first result, and the high half for the second.
fn halves(lane: &Lane<'_>, wide: i128) -> Evaluated {
    lane.int(if lane.result == 0 { wide } else { wide.wrapping_shr(lane.width(0)?) })
}
