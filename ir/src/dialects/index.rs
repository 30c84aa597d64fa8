use super::integer_semantics::{self as int, Division};
use super::prelude::*;

const PREDICATE: AttrRule = AttrRule::Keyword { name: "#index", prefix: "cmp_predicate", cases: int::PREDICATES };

pub(super) fn ops() -> Vec<OpDef> {
    let commutative = |name| binary(name).traits(Traits::COMMUTATIVE);
    let division = |name, signed| binary(name).speculatable_if(int::is_safe_division(signed));
    vec![
        commutative("index.add").evaluate(int::add),
        binary("index.sub").evaluate(int::sub),
        commutative("index.mul").evaluate(int::mul),
        division("index.divs", true).evaluate(|l| int::divide(l, true, Division::Truncating)),
        division("index.divu", false).evaluate(|l| int::divide(l, false, Division::Truncating)),
        division("index.ceildivs", true).evaluate(|l| int::divide(l, true, Division::Ceiling)),
        division("index.ceildivu", false).evaluate(|l| int::divide(l, false, Division::Ceiling)),
        division("index.floordivs", true).evaluate(|l| int::divide(l, true, Division::Floor)),
        division("index.rems", true).evaluate(|l| int::divide(l, true, Division::Remainder)),
        division("index.remu", false).evaluate(|l| int::divide(l, false, Division::Remainder)),
        commutative("index.maxs").evaluate(|l| l.int(l.s(0)?.max(l.s(1)?))),
        commutative("index.maxu").evaluate(|l| l.int(l.u(0)?.max(l.u(1)?))),
        commutative("index.mins").evaluate(|l| l.int(l.s(0)?.min(l.s(1)?))),
        commutative("index.minu").evaluate(|l| l.int(l.u(0)?.min(l.u(1)?))),
        binary("index.shl").evaluate(int::shift_left),
        binary("index.shrs").evaluate(|l| int::shift_right(l, l.s(0)?)),
        binary("index.shru").evaluate(|l| int::shift_right(l, l.u(0)?)),
        commutative("index.and").evaluate(|l| l.int(l.s(0)? & l.s(1)?)),
        commutative("index.or").evaluate(|l| l.int(l.s(0)? | l.s(1)?)),
        commutative("index.xor").evaluate(|l| l.int(l.s(0)? ^ l.s(1)?)),
        cast("index.casts").evaluate(|l| l.int(l.s(0)?)),
        cast("index.castu").evaluate(|l| l.int(l.u(0)?)),
        of_two("index.cmp", TypeSet::I1)
            .attr("pred", PREDICATE)
            .format("$pred `(` $lhs `,` $rhs `)` attr-dict")
            .evaluate(|l| int::compare(l, l.op.keyword("pred")?)),
        OpDef::new("index.sizeof").result("result", TypeSet::INDEX).pure().format("attr-dict").evaluate(|l| l.int(64)),
        constant("index.constant", AttrRule::Int(Elements::INDEX), TypeSet::INDEX),
        constant("index.bool.constant", AttrRule::Bool, TypeSet::I1),
    ]
}

fn of_two(name: &'static str, result: TypeSet) -> OpDef {
    OpDef::new(name).operand("lhs", TypeSet::INDEX).operand("rhs", TypeSet::INDEX).result("result", result).pure()
}

fn binary(name: &'static str) -> OpDef {
    of_two(name, TypeSet::INDEX).format("$lhs `,` $rhs attr-dict")
}

fn constant(name: &'static str, value: AttrRule, result: TypeSet) -> OpDef {
    OpDef::new(name)
        .attr("value", value)
        .result("result", result)
        .traits(Traits::CONSTANT)
        .pure()
        .format("attr-dict $value")
}

fn cast(name: &'static str) -> OpDef {
    let integer = Elements::INTEGER.union(Elements::INDEX).scalar();
    OpDef::new(name)
        .operand("input", integer)
        .result("output", integer)
        .pure()
        .format("$input attr-dict `:` type($input) `to` type($output)")
        .verify(|op| {
            require!(
                op,
                op.operand(0)?.ty().is_index() != op.result(0)?.ty().is_index(),
                "must cast to index or from it"
            );
            Ok(())
        })
}
