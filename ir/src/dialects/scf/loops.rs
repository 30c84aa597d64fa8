//! `scf.for` and `scf.while`.

use super::{terminator, verify_yields};
use crate::dialects::prelude::*;

pub(super) fn ops() -> Vec<OpDef> {
    vec![
        OpDef::new("scf.for")
            .operand("lowerBound", Elements::SIGNLESS_OR_INDEX.scalar())
            .operand("upperBound", SameAs("lowerBound"))
            .operand("step", SameAs("lowerBound"))
            .operands("initArgs", TypeSet::ANY)
            .optional_attr("unsignedCmp", AttrRule::Unit)
            .results("results", TypeSet::ANY)
            .region("region", Blocks::One)
            .terminated_by("scf.yield")
            .traits(Traits::ALLOCATION_SCOPE)
            .recursive_effects()
            // With any other step the counter may overflow, and the loop never end.
            .speculatable_if(|op| {
                op.operand(2).is_ok_and(|step| step.constant_i64() == Some(1) && !step.ty().is_bool())
            })
            .format("(`unsigned` $unsignedCmp^)? custom<loop> attr-dict")
            .directive("loop", parse_for, print_for)
            .verify(verify_for)
            .verify(verify_yields),
        OpDef::new("scf.while")
            .operands("inits", TypeSet::ANY)
            .results("results", TypeSet::ANY)
            .region("before", Blocks::One)
            .region("after", Blocks::One)
            .recursive_effects()
            .format("custom<before> `do` $after attr-dict-with-keyword")
            .directive("before", parse_while, print_while)
            .verify(verify_while),
        terminator("scf.condition", &["scf.while"])
            .operand("condition", TypeSet::I1)
            .operands("args", TypeSet::ANY)
            .format("`(` $condition `)` attr-dict ($args^ `:` type($args))?"),
    ]
}

fn parse_for(p: &mut OpParser<'_, '_>) -> Result<()> {
    let mut counter = p.counter()?;
    for (token, group) in [("=", "lowerBound"), ("to", "upperBound"), ("step", "step")] {
        p.expect(token)?;
        p.operand_of(group)?;
    }
    let (names, types) =
        if p.eat("iter_args") { (p.assignments("initArgs")?, p.arrow_types()?) } else { Default::default() };
    let counter_type = if p.eat(":") { p.ty()? } else { Type::index() };
    let mut arguments = p.typed(names, &types)?;
    counter.ty = counter_type.clone();
    arguments.insert(0, counter);
    p.add_types("lowerBound", [counter_type])?;
    p.add_types("initArgs", types.clone())?;
    p.set_result_types(types)?;
    p.region(&arguments).map(drop)
}

fn print_for(p: &mut OpPrinter<'_, '_>) -> Result<()> {
    let (op, body) = (p.op(), p.op().body(0)?);
    let counter = body.argument(0)?;
    p.value(counter);
    for (token, bound) in ["=", "to", "step"].into_iter().zip(op.operands()) {
        p.token(token).value(bound);
    }
    if op.result_count() > 0 {
        p.token("iter_args").assignments(body.arguments().skip(1).zip(op.operands().skip(3)));
        p.result_list();
    }
    if !counter.ty().is_index() {
        p.token(":").ty(counter.ty());
    }
    p.body(0).map(drop)
}

fn verify_for(op: Op<'_>) -> Result<()> {
    require!(op, op.operand_types().skip(3).eq(op.result_types()), "loop-carried values do not match its results");
    let matches = op.body(0)?.argument_types().eq(op.operand_types().skip(2));
    require!(op, matches, "region arguments must be the induction variable and the loop-carried values");
    Ok(())
}

fn parse_while(p: &mut OpParser<'_, '_>) -> Result<()> {
    let names = if p.at("(") { p.assignments("inits")? } else { Vec::new() };
    p.expect(":")?;
    let ty = p.function_type()?;
    let arguments = p.typed(names, &ty.inputs)?;
    p.add_types("inits", ty.inputs)?;
    p.set_result_types(ty.results)?;
    p.region(&arguments).map(drop)
}

fn print_while(p: &mut OpPrinter<'_, '_>) -> Result<()> {
    let op = p.op();
    if op.operand_count() > 0 {
        p.token(" ").assignments(op.body(0)?.arguments().zip(op.operands()));
    }
    p.token(":").function_type(op.operand_types(), op.result_types()).body(0).map(drop)
}

fn verify_while(op: Op<'_>) -> Result<()> {
    let (before, after) = (op.body(0)?, op.body(1)?);
    let condition = before.last().filter(|last| last.name() == "scf.condition");
    let condition =
        condition.ok_or_else(|| op.error("expects the 'before' region to terminate with 'scf.condition'"))?;
    let next = after.last().filter(|last| last.name() == "scf.yield");
    let next = next.ok_or_else(|| op.error("expects the 'after' region to terminate with 'scf.yield'"))?;
    let enters = op.operand_types().eq(before.argument_types()) && next.operand_types().eq(before.argument_types());
    require!(op, enters, "passes the 'before' region values that are not its arguments");
    let leaves =
        condition.operand_types().skip(1).eq(op.result_types()) && after.argument_types().eq(op.result_types());
    require!(op, leaves, "condition's values must match the results and the arguments of the 'after' region");
    Ok(())
}
