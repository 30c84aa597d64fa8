//! What is assumed of an op that nobody declared to us, from MLIR's conventions for the generic form.
//!
//! Whatever changes a program asks here. A wrong guess only costs a program that the target refuses.

mod edits;

use std::iter::{once, successors};
use std::ops::Range;

use shakedown_ir::{Attribute, Block, Name, Op, Traits, Type, Value};

pub use edits::{
    drop_elements, drop_operands, may_parse, mend_signature, mend_signatures, module_of, new_function, retype,
    set_function_type, set_segments, without,
};

pub const FUNCTION_TYPE: &str = "function_type";
pub const SYMBOL_NAME: &str = "sym_name";
pub const SEGMENTS: &str = "operandSegmentSizes";
pub const CAST: &str = "builtin.unrealized_conversion_cast";

/// Properties and attributes alike.
pub fn attributes(op: Op<'_>) -> impl Iterator<Item = (&str, &Attribute)> {
    op.properties().entries().iter().chain(op.attributes().entries()).map(|(name, value)| (&**name, value))
}

pub fn is_segment_sizes(name: &str) -> bool {
    matches!(name, SEGMENTS | "operand_segment_sizes")
}

/// Whether the attribute follows from the op's place and values, so that it is not changed on its own.
pub fn is_structural(name: &str) -> bool {
    matches!(name, SYMBOL_NAME | FUNCTION_TYPE | "resultSegmentSizes") || is_segment_sizes(name)
}

/// The groups of the operands, if an attribute divides them.
pub fn segments(op: Op<'_>) -> Option<Vec<Range<usize>>> {
    let (_, sizes) = attributes(op).find(|(name, _)| is_segment_sizes(name))?;
    let mut end = 0usize;
    let group = |&size: &i64| {
        let start = end;
        end = start.checked_add(size.try_into().ok()?)?;
        Some(start..end)
    };
    let groups = sizes.as_int_array()?.iter().map(group).collect::<Option<_>>()?;
    (end == op.operand_count()).then_some(groups)
}

/// The [`segments`], or else all operands as one group.
pub fn operand_groups(op: Op<'_>) -> Vec<Range<usize>> {
    segments(op).unwrap_or_else(|| once(0..op.operand_count()).collect())
}

/// Each name in the symbol references of the op itself.
pub fn references(op: Op<'_>) -> impl Iterator<Item = Name> {
    op.symbol_uses().into_iter().flat_map(|reference| once(reference.root).chain(reference.nested))
}

/// It makes a value from nothing: a number, poison, an empty tensor.
pub fn is_constant(op: Op<'_>) -> bool {
    op.operand_count() == 0 && op.region_count() == 0 && op.result_count() == 1
}

pub fn is_function(op: Op<'_>) -> bool {
    op.region_count() == 1 && op.attr(FUNCTION_TYPE).is_some()
}

pub fn is_module(op: Op<'_>) -> bool {
    op.name().ends_with("module")
}

/// Such an op is taken to be isolated from above.
pub fn is_symbol(op: Op<'_>) -> bool {
    op.attr(SYMBOL_NAME).is_some() || is_function(op) || is_module(op)
}

/// An undeclared terminator is known only by its place.
pub fn is_terminator(op: Op<'_>) -> bool {
    match op.def() {
        Some(def) => def.traits.contains(Traits::TERMINATOR),
        None => op.next().is_none() && op.result_count() == 0 && !op.parent().is_none_or(is_module),
    }
}

pub fn is_return(op: Op<'_>) -> bool {
    (op.name().ends_with("return") || op.name().contains(".Return")) && op.parent().is_some_and(is_function)
}

/// The terminator, if it leaves the region.
pub fn exit(block: Block<'_>) -> Option<Op<'_>> {
    block.last().filter(|last| is_terminator(*last) && last.successor_ids().is_empty())
}

/// The terminators that leave any of the op's regions.
pub fn exits(op: Op<'_>) -> impl Iterator<Item = Op<'_>> {
    op.regions().flat_map(|region| region.blocks()).filter_map(exit)
}

pub fn returns(function: Op<'_>) -> impl Iterator<Item = Op<'_>> {
    exits(function).filter(|exit| is_return(*exit))
}

pub fn entries(op: Op<'_>) -> impl Iterator<Item = Block<'_>> {
    op.regions().filter_map(|region| region.entry())
}

/// The function whose arguments are visible at `op`.
pub fn function_around(op: Op<'_>) -> Option<Op<'_>> {
    op.ancestors().find(|outer| is_function(*outer) || is_module(*outer)).filter(|outer| is_function(*outer))
}

/// The op itself if it is a function, or else the function around it.
pub fn function(op: Op<'_>) -> Option<Op<'_>> {
    if is_function(op) { Some(op) } else { function_around(op) }
}

/// A function's inputs and results, if its type is the builtin one.
pub fn signature(function: Op<'_>) -> Option<(&[Type], &[Type])> {
    let ty = function.attr(FUNCTION_TYPE)?.as_type()?.as_function()?;
    Some((&ty.inputs, &ty.results))
}

/// The ops that seem to call `function`.
pub fn callers(function: Op<'_>) -> impl Iterator<Item = Op<'_>> {
    let name = function.symbol_name();
    function.module().walk().filter(move |op| name.is_some_and(|name| references(*op).any(|used| *used == *name)))
}

/// Whether arguments and results can be added: the signature is a builtin type, and nothing calls the function.
pub fn can_grow(function: Op<'_>) -> bool {
    signature(function).is_some() && callers(function).next().is_none()
}

/// Some values that `op` may use, the nearest first.
pub fn visible(op: Op<'_>) -> impl Iterator<Item = Value<'_>> {
    /// Keeps a search from every op of a long block from taking quadratic time.
    const REACH: usize = 64;
    successors(Some(op), |op| op.parent().filter(|parent| !is_symbol(*parent))).flat_map(|op| {
        let earlier = successors(op.previous(), |op| op.previous()).take(REACH).flat_map(Op::results);
        let entry = op.parent_region().and_then(|region| region.entry()).filter(|entry| Some(*entry) != op.block());
        let arguments = op.block().into_iter().chain(entry).flat_map(|block| block.arguments().take(REACH));
        earlier.chain(arguments).chain(entry.into_iter().flat_map(Block::ops).take(REACH).flat_map(Op::results))
    })
}

/// The values that are used in or by `op` and defined outside it, with repeats.
pub fn inputs(op: Op<'_>) -> impl Iterator<Item = Value<'_>> {
    op.walk().flat_map(Op::operands).filter(move |value| !value.is_defined_inside(op))
}

/// The results of `op`, and the arguments of its blocks.
pub fn definitions(op: Op<'_>) -> impl Iterator<Item = Value<'_>> {
    op.results().chain(op.regions().flat_map(|region| region.blocks()).flat_map(Block::arguments))
}

/// The types of the op's operands and [`definitions`], and those that its properties hold.
pub fn types_around(op: Op<'_>) -> Vec<Type> {
    let declared = op.properties().entries().iter().filter_map(|(_, value)| value.as_type());
    let declared = declared.flat_map(|ty| match ty.as_function() {
        Some(function) => function.inputs.iter().chain(&function.results).collect(),
        None => vec![ty],
    });
    op.operand_types().chain(definitions(op).map(Value::ty)).chain(declared).cloned().collect()
}
