//! Ops that run one of their regions once.

use rustc_hash::FxHashSet;

use super::verify_yields;
use crate::dialects::prelude::*;

pub(super) fn ops() -> Vec<OpDef> {
    vec![
        branching("scf.if")
            .operand("condition", TypeSet::I1)
            .region("thenRegion", Blocks::One)
            .region("elseRegion", Blocks::AtMostOne)
            .terminated_by("scf.yield")
            .speculatable_if(|_| true)
            .format("$condition custom<results> $thenRegion (`else` $elseRegion^)? attr-dict")
            .verify(|op| {
                require!(
                    op,
                    op.result_count() == 0 || !op.region(1)?.is_empty(),
                    "must have an else block if defining values"
                );
                Ok(())
            }),
        branching("scf.execute_region")
            .optional_attr("no_inline", AttrRule::Unit)
            .region("region", Blocks::Any)
            .format("custom<results> (`no_inline` $no_inline^)? $region attr-dict")
            .verify(|op| op.body(0).map(drop)),
        branching("scf.index_switch")
            .operand("arg", TypeSet::INDEX)
            .attr("cases", AttrRule::I64Array)
            .region("defaultRegion", Blocks::One)
            .regions("caseRegions", Blocks::One)
            .terminated_by("scf.yield")
            .format("$arg attr-dict (`->` type($results)^)? custom<cases>($cases)")
            .directive("cases", parse_cases, print_cases)
            .verify(verify_cases),
    ]
}

fn branching(name: &'static str) -> OpDef {
    OpDef::new(name).results("results", TypeSet::ANY).recursive_effects().arrow_results().verify(verify_yields).verify(
        |op| {
            let plain = op.regions().filter_map(|region| region.entry()).all(|entry| entry.argument_ids().is_empty());
            require!(op, plain, "regions should have no arguments");
            Ok(())
        },
    )
}

/// The default comes last in the text and first among the regions.
fn parse_cases(p: &mut OpParser<'_, '_>) -> Result<()> {
    let mut cases = Vec::new();
    while p.eat("case") {
        cases.push(p.integer()?);
        p.region(&[])?;
    }
    p.set_attr("cases", Attribute::i64_array(cases));
    p.expect("default")?;
    p.region(&[])?;
    let op = p.op();
    p.module().rotate_regions(op)
}

fn print_cases(p: &mut OpPrinter<'_, '_>) -> Result<()> {
    for (case, region) in p.op().attr_as("cases", Attribute::as_int_array)?.iter().zip(1..) {
        p.newline(0).token("case").integer(*case).region_in_full(region)?;
    }
    p.newline(0).token("default").region_in_full(0).map(drop)
}

fn verify_cases(op: Op<'_>) -> Result<()> {
    let cases = op.attr_as("cases", Attribute::as_int_array)?;
    require!(op, op.regions().skip(1).count() == cases.len(), "must have a region for each case value");
    require!(op, cases.iter().collect::<FxHashSet<_>>().len() == cases.len(), "has a duplicate case value");
    Ok(())
}
