use std::ops::Range;

use super::prelude::*;
use crate::{Block, Integer};

pub(super) fn ops() -> Vec<OpDef> {
    vec![
        OpDef::new("cf.assert")
            .operand("arg", TypeSet::I1)
            .attr("msg", AttrRule::String)
            .effect(EffectKind::Write, None)
            .format("$arg `,` $msg attr-dict"),
        branch("cf.br")
            .operands("destOperands", TypeSet::ANY)
            .successor("dest", "destOperands")
            .format("$dest (`(` $destOperands^ `:` type($destOperands) `)`)? attr-dict"),
        branch("cf.cond_br")
            .operand("condition", TypeSet::I1)
            .operands("trueDestOperands", TypeSet::ANY)
            .operands("falseDestOperands", TypeSet::ANY)
            .optional_attr("branch_weights", AttrRule::I32Array)
            .successor("trueDest", "trueDestOperands")
            .successor("falseDest", "falseDestOperands")
            .traits(Traits::SEGMENTED)
            .format(
                "$condition (`weights` `(` $branch_weights^ `)`)? `,`
                 $trueDest (`(` $trueDestOperands^ `:` type($trueDestOperands) `)`)? `,`
                 $falseDest (`(` $falseDestOperands^ `:` type($falseDestOperands) `)`)? attr-dict",
            )
            .verify(verify_weights),
        branch("cf.switch")
            .operand("flag", Elements::INTEGER.scalar())
            .operands("defaultOperands", TypeSet::ANY)
            .operands("caseOperands", TypeSet::ANY)
            .optional_attr("case_values", AttrRule::Typed)
            .successor("defaultDestination", "defaultOperands")
            .successors("caseDestinations", "caseOperands", "case_operand_segments")
            .traits(Traits::SEGMENTED)
            .format("$flag `:` type($flag) `,` `[` custom<cases>($case_values, $case_operand_segments) `]` attr-dict")
            .directive("cases", parse_cases, print_cases)
            .verify(verify_switch),
    ]
}

fn branch(name: &'static str) -> OpDef {
    OpDef::new(name).traits(Traits::TERMINATOR).pure()
}

fn verify_weights(op: Op<'_>) -> Result<()> {
    if let Some(weights) = op.attr("branch_weights").and_then(Attribute::as_int_array).filter(|all| !all.is_empty()) {
        require!(op, weights.len() == 2, "expects a weight for each of its two successors");
        require!(op, weights.iter().any(|weight| *weight != 0), "branch weights cannot all be zero");
    }
    Ok(())
}

/// `: ^block(%a : type)`; gives the number of operands.
fn parse_target(p: &mut OpParser<'_, '_>, group: &str) -> Result<usize> {
    p.expect(":")?;
    p.successor()?;
    if !p.eat("(") {
        return Ok(0);
    }
    let count = p.typed_operands_of(group)?;
    p.expect(")").map(|()| count)
}

fn parse_cases(p: &mut OpParser<'_, '_>) -> Result<()> {
    let flag = p.types_of("flag").and_then(<[Type]>::first).cloned().ok_or_else(|| p.expected("the flag's type"))?;
    p.expect("default")?;
    parse_target(p, "defaultOperands")?;
    let (mut values, mut sizes) = (Vec::new(), Vec::new());
    while p.eat(",") {
        values.push(Attribute::from(Integer::new(p.big_integer()?, flag.clone())?));
        sizes.push(parse_target(p, "caseOperands")?);
    }
    if let Ok(count @ 1..) = i64::try_from(values.len()) {
        p.set_attr("case_values", Attribute::dense(Type::vector(&[count], flag)?, &values)?);
    }
    p.set_attr("case_operand_segments", Attribute::segment_sizes(&sizes)?);
    Ok(())
}

fn print_target(p: &mut OpPrinter<'_, '_>, (operands, block): (Range<usize>, Block<'_>)) -> Result<()> {
    let values = operands.map(|index| p.op().operand(index)).collect::<Result<Vec<_>>>()?;
    p.attach(":").block(block);
    if !values.is_empty() {
        p.token("(").typed_values(&values).token(")");
    }
    Ok(())
}

fn print_cases(p: &mut OpPrinter<'_, '_>) -> Result<()> {
    let op = p.op();
    let is_numbered = |value: Value<'_>| value.defining_op().is_some_and(|source| source.result_count() > 1);
    require!(op, !op.group("defaultOperands")?.into_iter().any(is_numbered), "passes a '%a#1', which MLIR cannot read");
    let values = op.attr("case_values").and_then(Attribute::as_dense).into_iter().flat_map(|dense| dense.iter());
    let labels = values.filter_map(|value| Some(value.as_integer()?.signed().to_string()));
    let targets = op.successor_operands()?.into_iter().zip(op.successors());
    for (position, (label, target)) in std::iter::once("default".to_owned()).chain(labels).zip(targets).enumerate() {
        p.attach(if position > 0 { "," } else { "" }).newline(1).attach(&label);
        print_target(p, target)?;
    }
    p.newline(0);
    Ok(())
}

fn verify_switch(op: Op<'_>) -> Result<()> {
    let cases = op.successor_ids().len().saturating_sub(1);
    if op.attr("case_values").is_none() && cases == 0 {
        return Ok(());
    }
    let values = op.attr_as("case_values", Attribute::as_dense)?;
    require!(op, values.ty().element_or_self() == op.operand(0)?.ty(), "'flag' type should match case value type");
    require!(op, values.count() == cases, "number of case values should match number of case destinations");
    Ok(())
}
