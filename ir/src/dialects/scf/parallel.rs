//! `scf.parallel` and `scf.forall`, with their terminators.

use super::terminator;
use crate::DYNAMIC;
use crate::dialects::prelude::*;

/// The operand group and the attribute of each of a forall's bounds.
const FORALL_BOUNDS: [(&str, &str); 3] = [
    ("dynamicLowerBound", "staticLowerBound"),
    ("dynamicUpperBound", "staticUpperBound"),
    ("dynamicStep", "staticStep"),
];

const PARENTHESES: [&str; 2] = ["(", ")"];

pub(super) fn ops() -> Vec<OpDef> {
    let with_bound =
        |def: OpDef, (group, attribute)| def.operands(group, TypeSet::INDEX).attr(attribute, AttrRule::I64Array);
    vec![
        parallel_loop("scf.parallel", "scf.reduce")
            .operands("lowerBound", TypeSet::INDEX)
            .operands("upperBound", TypeSet::INDEX)
            .operands("step", TypeSet::INDEX)
            .operands("initVals", TypeSet::ANY)
            .syntax(parse_parallel, print_parallel)
            .verify(verify_parallel),
        terminator("scf.reduce", &["scf.parallel"])
            .operands("operands", TypeSet::ANY)
            .regions("reductions", Blocks::One)
            .recursive_effects()
            .format("(`(` $operands^ `:` type($operands) `)`)? custom<reductions> attr-dict")
            .directive("reductions", parse_reductions, print_reductions)
            .verify(verify_reduce),
        terminator("scf.reduce.return", &["scf.reduce"])
            .operand("result", TypeSet::ANY)
            .format("$result attr-dict `:` type($result)"),
        (FORALL_BOUNDS.into_iter().fold(parallel_loop("scf.forall", "scf.forall.in_parallel"), with_bound))
            .operands("outputs", TypeSet::RANKED_TENSOR)
            .optional_attr("mapping", AttrRule::Array)
            .destination("outputs")
            .syntax(parse_forall, print_forall)
            .verify(verify_forall),
        terminator("scf.forall.in_parallel", &["scf.forall"])
            .region("region", Blocks::One)
            .traits(Traits::NO_TERMINATOR | Traits::GRAPH_REGIONS)
            .format("custom<body> attr-dict")
            .directive("body", crate::dialects::builtin::parse_table_body, crate::dialects::builtin::print_table_body)
            .verify(verify_in_parallel),
    ]
}

fn parallel_loop(name: &'static str, terminator: &'static str) -> OpDef {
    OpDef::new(name)
        .results("results", TypeSet::ANY)
        .region("region", Blocks::One)
        .terminated_by(terminator)
        .traits(Traits::SEGMENTED | Traits::ALLOCATION_SCOPE)
        .recursive_effects()
}

fn parse_counters<'s>(p: &mut OpParser<'_, 's>) -> Result<Vec<Argument<'s>>> {
    p.list(PARENTHESES, OpParser::counter)
}

fn parse_parallel(p: &mut OpParser<'_, '_>) -> Result<()> {
    let counters = parse_counters(p)?;
    for (token, group) in [("=", "lowerBound"), ("to", "upperBound"), ("step", "step"), ("init", "initVals")] {
        if token != "init" || p.at(token) {
            p.expect(token)?;
            p.list(PARENTHESES, |p| p.operand_of(group))?;
        }
    }
    let types = p.arrow_types()?;
    p.add_types("initVals", types.clone())?;
    p.set_result_types(types)?;
    p.region(&counters)?;
    p.attr_dict()
}

fn print_parallel(p: &mut OpPrinter<'_, '_>) -> Result<()> {
    let op = p.op();
    p.token(" ").token("(").values(op.body(0)?.arguments()).token(")");
    for (token, group) in [("=", "lowerBound"), ("to", "upperBound"), ("step", "step"), ("init", "initVals")] {
        let values = op.group(group)?;
        if !values.is_empty() {
            p.token(token).token(" ").token("(").values(values).token(")");
        }
    }
    p.arrow_types(op.result_types()).body(0)?.attr_dict(&[]);
    Ok(())
}

fn verify_parallel(op: Op<'_>) -> Result<()> {
    let (steps, body) = (op.group("step")?, op.body(0)?);
    require!(op, !steps.is_empty(), "needs at least one tuple element for lowerBound, upperBound and step");
    let even = op.group("lowerBound")?.len() == steps.len() && op.group("upperBound")?.len() == steps.len();
    require!(op, even, "needs as many lower and upper bounds as steps");
    require!(
        op,
        steps.iter().filter_map(|step| step.constant_i64()).all(|step| step > 0),
        "constant step must be positive"
    );
    require!(
        op,
        body.argument_types().eq(steps.iter().map(|step| step.ty())),
        "expects an index argument for each step"
    );
    let reduced = body.last().is_some_and(|reduce| reduce.operand_types().eq(op.result_types()));
    let started = op.group("initVals")?.into_iter().map(Value::ty).eq(op.result_types());
    require!(op, reduced && started, "expects a reduction and an initial value of the type of each result");
    Ok(())
}

fn parse_reductions(p: &mut OpParser<'_, '_>) -> Result<()> {
    // Without operands, a brace opens the attributes.
    if p.types_of("operands").is_some() {
        p.commas(|p| p.region(&[]))?;
    }
    Ok(())
}

fn print_reductions(p: &mut OpPrinter<'_, '_>) -> Result<()> {
    if p.op().region_count() == 0 {
        // MLIR would take the brace for a region.
        crate::dialects::shaped::check_no_other_attrs(p.op(), 0)?;
    }
    (0..p.op().region_count()).try_for_each(|at| p.attach(if at > 0 { "," } else { "" }).region(at).map(drop))
}

fn verify_reduce(op: Op<'_>) -> Result<()> {
    require!(op, op.region_count() == op.operand_count(), "expects a reduction region for each operand");
    for (position, ty) in op.operand_types().enumerate() {
        let body = op.body(position)?;
        require!(op, body.argument_types().eq([ty, ty]), "expected two block arguments with type '{ty}'");
        let returns =
            body.last().is_some_and(|last| last.name() == "scf.reduce.return" && last.operand_types().eq([ty]));
        require!(op, returns, "reduction bodies must end with an 'scf.reduce.return' of type '{ty}'");
    }
    Ok(())
}

fn parse_forall(p: &mut OpParser<'_, '_>) -> Result<()> {
    let mut arguments = parse_counters(p)?;
    if p.eat("in") {
        p.indices(PARENTHESES, "dynamicUpperBound", "staticUpperBound")?;
        p.set_attr("staticLowerBound", Attribute::i64_array(vec![0; arguments.len()]));
        p.set_attr("staticStep", Attribute::i64_array(vec![1; arguments.len()]));
    } else {
        for (token, (group, attribute)) in ["=", "to", "step"].into_iter().zip(FORALL_BOUNDS) {
            p.expect(token)?;
            p.indices(PARENTHESES, group, attribute)?;
        }
    }
    if p.eat("shared_outs") {
        let (names, types) = (p.assignments("outputs")?, p.arrow_types()?);
        arguments.extend(p.typed(names, &types)?);
        p.add_types("outputs", types.clone())?;
        p.set_result_types(types)?;
    }
    p.region(&arguments)?;
    p.attr_dict()
}

fn print_forall(p: &mut OpPrinter<'_, '_>) -> Result<()> {
    let (op, body) = (p.op(), p.op().body(0)?);
    let (lower, steps) =
        (op.attr_as("staticLowerBound", Attribute::as_int_array)?, op.attr_as("staticStep", Attribute::as_int_array)?);
    p.token(" ").token("(").values(body.arguments().take(steps.len())).token(")");
    if lower.iter().all(|bound| *bound == 0) && steps.iter().all(|step| *step == 1) {
        p.token("in").token(" ").indices(PARENTHESES, "dynamicUpperBound", "staticUpperBound")?;
    } else {
        for (token, (group, attribute)) in ["=", "to", "step"].into_iter().zip(FORALL_BOUNDS) {
            p.token(token).token(" ").indices(PARENTHESES, group, attribute)?;
        }
    }
    if op.result_count() > 0 {
        p.token("shared_outs").assignments(body.arguments().skip(steps.len()).zip(op.group("outputs")?));
        p.result_list();
    }
    p.body(0)?.attr_dict(&FORALL_BOUNDS.map(|(_, attribute)| attribute));
    Ok(())
}

fn verify_forall(op: Op<'_>) -> Result<()> {
    let rank = op.attr_as("staticLowerBound", Attribute::as_int_array)?.len();
    for (group, attribute) in FORALL_BOUNDS {
        let bounds = op.attr_as(attribute, Attribute::as_int_array)?;
        let dynamic = bounds.iter().filter(|bound| **bound == DYNAMIC).count();
        require!(
            op,
            bounds.len() == rank && dynamic == op.group_range(group)?.len(),
            "has '{attribute}' that do not fit"
        );
    }
    let index = Type::index();
    require!(
        op,
        op.group("outputs")?.into_iter().map(Value::ty).eq(op.result_types()),
        "outputs must match its results"
    );
    let matches = op.body(0)?.argument_types().eq(std::iter::repeat_n(&index, rank).chain(op.result_types()));
    require!(op, matches, "region arguments must be the thread indices and the shared outputs");
    let mapping = op.attr("mapping").and_then(Attribute::as_array).filter(|mapping| !mapping.is_empty());
    if let Some(mapping) = mapping {
        require!(
            op,
            mapping.iter().all(|entry| entry.as_opaque().is_some()),
            "mapping must hold device mapping attributes"
        );
        let is_mask = |entry: &&Attribute| entry.as_opaque().is_some_and(|opaque| opaque.name().ends_with("mask"));
        require!(op, mapping.iter().filter(|entry| !is_mask(entry)).count() == rank, "mapping size must match op rank");
    }
    Ok(())
}

fn verify_in_parallel(op: Op<'_>) -> Result<()> {
    for child in op.children().filter(|child| child.def().is_some()) {
        require!(op, child.name() == "tensor.parallel_insert_slice", "expected only parallel combining ops");
        let output = child.operand(1)?;
        require!(child, output.argument_of() == op.block(), "may only insert into an output block argument");
    }
    Ok(())
}
