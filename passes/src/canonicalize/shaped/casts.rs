//! Casts that are needless, or whose users can take the source as it is.

use shakedown_ir::{Op, Type, Value};

use crate::canonicalize::matching::{producer, result_type, source, source_of};
use crate::rewrite::{Rebuild, Rewrite, Rule, RuleTable, Term};

const CASTS: &str = "tensor.cast memref.cast tensor.bitcast memref.memory_space_cast";
const ABSORBING: &str = "tensor.dim tensor.extract memref.dim memref.load memref.store memref.dealloc memref.copy \
    memref.prefetch memref.atomic_rmw memref.dma_start memref.dma_wait memref.view memref.reinterpret_cast affine.load \
    affine.store affine.prefetch affine.dma_start affine.dma_wait vector.load vector.store vector.transfer_read \
    vector.transfer_write tensor.insert";

pub(super) const RULES: RuleTable = &[
    (CASTS, Rule::Fold(|fold| fold.forward(0))),
    (
        "tensor.cast memref.cast tensor.bitcast",
        Rule::Fold(|fold| source_of(fold.operand(0)?, fold.op.name()).map(Term::from)),
    ),
    ("tensor.cast", Rule::Pattern(join_tensor_casts)),
    ("memref.cast tensor.bitcast memref.memory_space_cast", Rule::Pattern(skip_middle_cast)),
    (ABSORBING, Rule::Update(absorb_casts)),
];

/// Whether every size that is static in `vaguer` is static in `ty` too.
pub(super) fn keeps_static_sizes(ty: &Type, vaguer: &Type) -> bool {
    let same_encoding =
        ty.as_shaped().map(|shaped| &shaped.encoding) == vaguer.as_shaped().map(|shaped| &shaped.encoding);
    let shapes = ty.shape().zip(vaguer.shape()).filter(|_| same_encoding);
    shapes.is_some_and(|(sizes, vaguer)| {
        sizes.iter().zip(vaguer).all(|(size, vaguer)| vaguer.is_none() || size == vaguer)
    })
}

/// What `value` is a cast of, if the cast only forgets.
pub(super) fn more_static(value: Value<'_>) -> Option<Value<'_>> {
    let source = source_of(value, "tensor.cast").or_else(|| source_of(value, "memref.cast"))?;
    Some(source).filter(|source| keeps_static_sizes(source.ty(), value.ty()))
}

/// Gives the op the sources of the casts among its operands. A result tied to one takes its type.
pub(crate) fn absorb_casts(op: Op<'_>) -> Option<Rewrite> {
    let looks_only_at_memory = op.dialect() != "linalg" && op.name() != "memref.copy";
    let uncast = |value| {
        let any_ranked =
            || source_of(value, "memref.cast").filter(|source| looks_only_at_memory && source.ty().rank().is_some());
        more_static(value).or_else(any_ranked)
    };
    op.operands().find_map(uncast)?;
    let mut rebuild = Rebuild::of(op)?;
    for group in &op.def()?.operands {
        rebuild = rebuild
            .group(group.name, op.group(group.name).ok()?.into_iter().map(|value| uncast(value).unwrap_or(value)));
    }
    let tied = op.destinations().ok()?.into_iter().filter(|destination| destination.tied_result.is_some());
    let types: Vec<Type> =
        tied.map(|destination| uncast(destination.value).unwrap_or(destination.value).ty().clone()).collect();
    if types.is_empty() { rebuild } else { rebuild.results(types) }.done()
}

fn skip_middle_cast(op: Op<'_>) -> Option<Rewrite> {
    Rebuild::of(op)?.operand("source", source_of(source(op)?, op.name())?).done()
}

/// The middle type must check no size that the outer two leave open.
fn join_tensor_casts(op: Op<'_>) -> Option<Rewrite> {
    let middle = source(op)?;
    let ends = [source(producer(middle, "tensor.cast")?)?.ty(), result_type(op)?];
    let is_static_at_an_end =
        |position| ends.iter().any(|ty| ty.shape().and_then(|shape| *shape.get(position)?).is_some());
    let adds_nothing = middle.ty().shape().is_none_or(|shape| {
        ends.iter().any(|ty| ty.rank().is_some())
            && (0..).zip(shape).all(|(position, size)| size.is_none() || is_static_at_an_end(position))
    });
    skip_middle_cast(op).filter(|_| adds_nothing)
}
