//! Structured ops: a nest of loops, a map from the loops into each operand, and a body on single elements.

mod body;
mod generic;
mod named;
mod relayout;
mod spelled_out;
mod syntax;
mod table;
mod verify;
mod view;

pub use generic::new_generic;
pub use named::spell_as_elementwise;
pub use verify::check_operands;
pub use view::{IteratorType, Structured};

use super::prelude::*;

const TENSOR_OR_BUFFER: TypeSet = Elements::all().within(Containers::TENSOR.union(Containers::MEMREF));

pub(super) fn ops() -> Vec<OpDef> {
    let mut ops = vec![
        generic::declare(),
        OpDef::new("linalg.yield")
            .operands("values", TypeSet::ANY)
            .traits(Traits::TERMINATOR | Traits::RETURN_LIKE)
            .pure()
            .format("$values attr-dict (`:` type($values)^)?")
            .verify(verify::yielded),
        OpDef::new("linalg.index")
            .attr("dim", AttrRule::Int(Elements::I64))
            .result("result", TypeSet::INDEX)
            .pure()
            .format("$dim attr-dict `:` type($result)")
            .verify(verify::index),
        OpDef::new("linalg.softmax")
            .operand("input", TypeSet::SHAPED)
            .operand("output", TypeSet::SHAPED)
            .attr("dimension", AttrRule::Int(Elements::I64))
            .results("result", TypeSet::RANKED_TENSOR)
            .destination("output")
            .effect(EffectKind::Read, "input")
            .effect(EffectKind::Read, "output")
            .effect(EffectKind::Write, "output")
            .format(
                "attr-dict `dimension` `(` $dimension `)` `ins` `(` $input `:` type($input) `)` \
                 `outs` `(` $output `:` type($output) `)` (`->` type($result)^)?",
            )
            .verify(verify::destinations)
            .verify(verify::softmax),
    ];
    ops.extend(named::ops().chain(spelled_out::ops()).chain(relayout::ops()));
    ops
}

/// Adds what every structured op has, given its groups of inputs and outputs.
fn structured(def: OpDef, inputs: &'static str, outputs: &'static str) -> OpDef {
    def.region("region", Blocks::One)
        .terminated_by("linalg.yield")
        .destination(outputs)
        .recursive_effects()
        .effect(EffectKind::Read, inputs)
        .effect(EffectKind::Read, outputs)
        .effect(EffectKind::Write, outputs)
        .speculatable_if(|op| op.operand_types().all(|ty| ty.as_memref().is_none()))
        .verify(verify::destinations)
        .verify(verify::structured)
}

/// A structured op with any number of `inputs` and `outputs`.
fn segmented(name: &'static str) -> OpDef {
    let def = OpDef::new(name)
        .operands("inputs", TypeSet::ANY)
        .operands("outputs", TENSOR_OR_BUFFER)
        .results("result_tensors", TypeSet::RANKED_TENSOR)
        .traits(Traits::SEGMENTED);
    structured(def, "inputs", "outputs")
}

/// What the body sees of an operand. A vector counts as one element.
fn element_of(ty: &Type) -> &Type {
    if ty.as_vector().is_some() { ty } else { ty.element_or_self() }
}

/// The sizes that the loops run over; `None` if the type is unranked.
fn shape_of(ty: &Type) -> Option<&[crate::Dim]> {
    if TENSOR_OR_BUFFER.contains(ty) { ty.shape() } else { Some(&[]) }
}

fn map_array(maps: impl IntoIterator<Item = crate::AffineMap>) -> Result<Attribute> {
    Attribute::array(maps.into_iter().map(Attribute::affine_map).collect::<Result<_>>()?)
}
