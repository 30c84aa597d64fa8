//! `linalg.generic`, which states its maps, loops and body.

use super::syntax::{parse_operands, parse_results, print_operands};
use super::view::{Loops, stated_maps};
use super::{IteratorType, map_array, segmented};
use crate::dialects::prelude::*;
use crate::{AffineMap, Dictionary, NewOp, ValueId};

pub(super) const NAME: &str = "linalg.generic";

const ITERATOR: AttrRule = AttrRule::Bracketed { name: "#linalg.iterator_type", cases: &["parallel", "reduction"] };

/// The attributes that stand before the operands.
const LEADING: [&str; 4] = ["doc", "indexing_maps", "iterator_types", "library_call"];

pub(super) fn declare() -> OpDef {
    segmented(NAME)
        .attr("indexing_maps", AttrRule::Array)
        .attr("iterator_types", AttrRule::Array)
        .optional_attr("doc", AttrRule::String)
        .optional_attr("library_call", AttrRule::String)
        .syntax(parse, print)
}

/// A `linalg.generic` that still lacks its results and the block of its body.
pub fn new_generic(
    inputs: &[ValueId],
    outputs: &[ValueId],
    maps: Vec<AffineMap>,
    iterators: &[IteratorType],
) -> Result<NewOp> {
    let keyword = |iterator: &IteratorType| if *iterator == IteratorType::Parallel { "parallel" } else { "reduction" };
    let iterators = iterators.iter().filter_map(|iterator| ITERATOR.case(keyword(iterator))).collect();
    Ok(NewOp::new(NAME)
        .group(inputs.iter().copied())
        .group(outputs.iter().copied())
        .attr("indexing_maps", map_array(maps)?)
        .attr("iterator_types", Attribute::array(iterators)?))
}

pub(super) fn loops(op: Op<'_>) -> Result<Loops> {
    let iterator = |word| if word == "parallel" { IteratorType::Parallel } else { IteratorType::Reduction };
    Ok((stated_maps(op)?, ITERATOR.keywords(op, "iterator_types")?.into_iter().map(iterator).collect()))
}

fn parse(p: &mut OpParser<'_, '_>) -> Result<()> {
    p.leading_dictionary(ITERATOR)?;
    parse_operands(p, "inputs", "outputs")?;
    if p.eat("attrs") {
        p.expect("=")?;
        p.attr_dict()?;
    }
    p.region(&[])?;
    parse_results(p)
}

fn print(p: &mut OpPrinter<'_, '_>) -> Result<()> {
    let op = p.op();
    let leading: Dictionary = op.significant_attrs().filter(|(name, _)| LEADING.contains(&&**name)).cloned().collect();
    p.dictionary(Some(&leading.with("iterator_types", ITERATOR.as_strings(op, "iterator_types")?)));
    print_operands(p, "inputs", "outputs")?;
    if op.significant_attrs().any(|(name, _)| !LEADING.contains(&&**name) && !is_segment_sizes(name)) {
        p.token("attrs").token("=").attr_dict(&LEADING);
    }
    p.region(0)?.arrow_types(op.result_types());
    Ok(())
}

fn is_segment_sizes(name: &str) -> bool {
    [crate::declare::SEGMENT_SIZES, crate::declare::OLD_SEGMENT_SIZES].contains(&name)
}
