//! Guesses about ops of any dialect, from MLIR's conventions.

use std::ops::Range;

use shakedown_ir::{Attribute, Block, Name, Op, Traits, Value};

pub(super) const FUNCTION_TYPE: &str = "function_type";
pub(super) const CAST: &str = "builtin.unrealized_conversion_cast";
pub(super) const SYMBOL_NAME: &str = "sym_name";

/// Properties and attributes alike.
pub(super) fn attributes(op: Op<'_>) -> impl Iterator<Item = (&str, &Attribute)> {
    op.properties().entries().iter().chain(op.attributes().entries()).map(|(name, value)| (&**name, value))
}

pub(super) fn is_segment_sizes(name: &str) -> bool {
    matches!(name, "operandSegmentSizes" | "operand_segment_sizes")
}

/// The name of the attribute that divides the operands into groups, and the groups.
pub(super) fn segments(op: Op<'_>) -> Option<(&str, Vec<Range<usize>>)> {
    let (name, sizes) = attributes(op).find(|(name, _)| is_segment_sizes(name))?;
    let mut end = 0usize;
    let group = |&size: &i64| {
        let start = end;
        end = start.checked_add(size.try_into().ok()?)?;
        Some(start..end)
    };
    let groups = sizes.as_int_array()?.iter().map(group).collect::<Option<_>>()?;
    (end == op.operand_count()).then_some((name, groups))
}

/// `from_elements` and `FromElements` alike.
pub(super) fn plain_name(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}

/// Each name in the symbol references of the op itself.
pub(super) fn references(op: Op<'_>) -> impl Iterator<Item = Name> {
    op.symbol_uses().into_iter().flat_map(|reference| [reference.root].into_iter().chain(reference.nested))
}

pub(super) fn is_function(op: Op<'_>) -> bool {
    op.region_count() == 1 && op.attr(FUNCTION_TYPE).is_some()
}

pub(super) fn is_module(op: Op<'_>) -> bool {
    op.name().ends_with("module")
}

pub(super) fn is_terminator(op: Op<'_>) -> bool {
    match op.def() {
        Some(def) => def.traits.contains(Traits::TERMINATOR),
        None => op.next().is_none() && op.result_count() == 0 && !op.parent().is_none_or(is_module),
    }
}

/// The terminator, if it leaves the region.
pub(super) fn exit(block: Block<'_>) -> Option<Op<'_>> {
    block.last().filter(|last| is_terminator(*last) && last.successor_ids().is_empty())
}

/// The terminators that leave any of the op's regions.
pub(super) fn exits(op: Op<'_>) -> impl Iterator<Item = Op<'_>> {
    op.regions().flat_map(|region| region.blocks()).filter_map(exit)
}

pub(super) fn entries(op: Op<'_>) -> impl Iterator<Item = Block<'_>> {
    op.regions().filter_map(|region| region.entry())
}

pub(super) fn is_return(op: Op<'_>) -> bool {
    op.name().ends_with("return") && op.parent().is_some_and(is_function)
}

/// The function whose arguments are visible at `op`.
pub(super) fn function_around(op: Op<'_>) -> Option<Op<'_>> {
    op.ancestors().find(|outer| is_function(*outer) || is_module(*outer)).filter(|outer| is_function(*outer))
}

/// The ops that seem to call `function`.
pub(super) fn callers(function: Op<'_>) -> impl Iterator<Item = Op<'_>> {
    let name = function.symbol_name();
    function.module().walk().filter(move |op| name.is_some_and(|name| references(*op).any(|used| *used == *name)))
}

pub(super) fn is_constant(op: Op<'_>) -> bool {
    op.operand_count() == 0 && op.region_count() == 0 && op.result_count() == 1
}

/// Some values that dominate `op`, the nearest first.
pub(super) fn values_before(op: Op<'_>) -> impl Iterator<Item = Value<'_>> {
    /// Keeps a search from every op of a long block from taking quadratic time.
    const REACH: usize = 64;
    let scopes = std::iter::once(op).chain(op.ancestors()).take_while(|op| !is_function(*op) && !is_module(*op));
    scopes.flat_map(|op| {
        let earlier = std::iter::successors(op.previous(), |op| op.previous()).take(REACH).flat_map(Op::results);
        let entry = op.parent_region().and_then(|region| region.entry()).filter(|entry| Some(*entry) != op.block());
        earlier.chain(op.block().into_iter().chain(entry).flat_map(|block| block.arguments().take(REACH)))
    })
}

/// The values that are used in or by `op` and defined outside it, with repeats.
pub(super) fn inputs(op: Op<'_>) -> impl Iterator<Item = Value<'_>> {
    op.walk().flat_map(Op::operands).filter(move |value| !value.is_defined_inside(op))
}
