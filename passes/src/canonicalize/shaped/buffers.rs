//! Rules that only `memref` has.

use shakedown_ir::shapes::strides_and_offset;
use shakedown_ir::{EffectKind, Op, OpId, Traits};

use crate::canonicalize::matching::{is_static, operands, producer, source, source_of};
use crate::canonicalize::scf::keep_only_region;
use crate::rewrite::{Fold, Rebuild, Rewrite, Rule, RuleTable, Term, edit, erase};

pub(super) const RULES: RuleTable = &[
    ("memref.alloc memref.alloca", Rule::Pattern(never_read)),
    ("memref.copy", Rule::Pattern(needless_copy)),
    ("memref.alloca_scope", Rule::Pattern(needless_scope)),
    ("memref.transpose", Rule::Fold(|fold| fold.forward(0).filter(|_| is_identity(fold.op)))),
    ("memref.transpose", Rule::Update(join_transposes)),
    ("memref.assume_alignment", Rule::Pattern(repeated_assumption)),
    ("memref.reinterpret_cast", Rule::Update(reinterpret_directly)),
    ("memref.reinterpret_cast", Rule::Fold(same_static_layout)),
    ("memref.extract_strided_metadata", Rule::Update(static_metadata)),
];

/// A buffer that is only stored to and freed.
fn never_read(op: Op<'_>) -> Option<Rewrite> {
    let buffer = op.results().next()?;
    let is_sink = |user: Op<'_>| {
        user.name() == "memref.dealloc" || (user.name() == "memref.store" && source(user) != Some(buffer))
    };
    let ops: Vec<OpId> =
        buffer.users().map(|user| is_sink(user).then(|| user.id())).chain([Some(op.id())]).collect::<Option<_>>()?;
    edit(move |module| module.erase_ops(&ops))
}

fn needless_copy(op: Op<'_>) -> Option<Rewrite> {
    let [from, to] = operands(op)?;
    erase()
        .filter(|_| from == to || op.operand_types().any(|ty| ty.shape().is_some_and(|shape| shape.contains(&Some(0)))))
}

/// A scope that allocates nothing on the stack, or that ends where the enclosing one does.
fn needless_scope(op: Op<'_>) -> Option<Rewrite> {
    let allocates_nothing = op.children().all(|child| {
        child.effects().is_some_and(|effects| effects.iter().all(|effect| effect.kind != EffectKind::Allocate))
    });
    let ends_with_parent = op.parent()?.has(Traits::ALLOCATION_SCOPE) && op.next()?.has(Traits::RETURN_LIKE);
    keep_only_region(op, 0).filter(|_| allocates_nothing || ends_with_parent)
}

fn is_identity(transpose: Op<'_>) -> bool {
    transpose.attr("permutation").and_then(|map| map.as_affine_map()).is_some_and(|map| map.is_identity())
}

fn join_transposes(op: Op<'_>) -> Option<Rewrite> {
    let first = producer(source(op)?, op.name()).filter(|first| *first != op)?;
    let joined = op.attr("permutation")?.as_affine_map()?.compose(first.attr("permutation")?.as_affine_map()?).ok()?;
    Rebuild::of(op)?
        .operand("in", source(first)?)
        .attr("permutation", shakedown_ir::Attribute::affine_map(joined).ok()?)
        .done()
}

fn repeated_assumption(op: Op<'_>) -> Option<Rewrite> {
    let buffer = source(op)?;
    producer(buffer, op.name()).filter(|first| first.attr("alignment") == op.attr("alignment"))?;
    crate::rewrite::replace(buffer)
}

/// Only the base of the source counts, so an earlier view of it does not.
fn reinterpret_directly(op: Op<'_>) -> Option<Rewrite> {
    let view = source(op)?;
    let base = ["memref.reinterpret_cast", "memref.subview", "memref.extract_strided_metadata"]
        .into_iter()
        .find_map(|name| source_of(view, name));
    Rebuild::of(op)?.operand("source", base?).done()
}

fn same_static_layout(fold: &Fold<'_>) -> Option<Term> {
    let ty = fold.ty().filter(|ty| is_static(ty))?;
    let layout = strides_and_offset(ty).ok()?;
    fold.forward(0).filter(|_| layout.offset.is_some() && !layout.strides.contains(&None))
}

/// The offset, sizes and strides that the type states.
fn static_metadata(op: Op<'_>) -> Option<Rewrite> {
    let ty = source(op)?.ty();
    let layout = strides_and_offset(ty).ok()?;
    let numbers = std::iter::once(layout.offset).chain(ty.shape()?.iter().copied()).chain(layout.strides);
    let known = op.results().skip(1).zip(numbers).filter(|(result, _)| !result.is_unused());
    crate::rewrite::replace_uses(op, known.filter_map(|(result, number)| Some((result, Term::index(number?)))))
}
