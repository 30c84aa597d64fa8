//! `expand_shape`, `collapse_shape` and `reshape`.

use shakedown_ir::shapes::{collapsed_type, expanded_type, reassociation, reassociation_attribute};
use shakedown_ir::{Attribute, Dim, Op, Type, Value};

use super::casts::more_static;
use super::reshaped_constant;
use crate::canonicalize::matching::{is_static, producer, result_type, source, source_of};
use crate::mixed::Mixed;
use crate::rewrite::{Fold, Rebuild, Rewrite, Rule, RuleTable, Term, replace};

const ALL: &str = "tensor.expand_shape tensor.collapse_shape memref.expand_shape memref.collapse_shape";
const OF_TENSORS: &str = "tensor.expand_shape tensor.collapse_shape tensor.reshape";

pub(super) const RULES: RuleTable = &[
    (ALL, Rule::Fold(|fold| fold.forward(0))),
    (OF_TENSORS, Rule::Fold(|fold| reshaped_constant(fold.constant(0)?, fold.ty()?))),
    (ALL, Rule::Fold(round_trip)),
    (
        "tensor.reshape",
        Rule::Fold(|fold| fold.forward(0).filter(|_| fold.ty().and_then(Type::rank).is_some_and(|rank| rank <= 1))),
    ),
    (
        "tensor.reshape",
        Rule::Update(|op| Rebuild::of(op)?.operand("source", source_of(source(op)?, op.name())?).done()),
    ),
    (ALL, Rule::Pattern(join_alike)),
    (ALL, Rule::Pattern(join_opposite)),
    ("tensor.collapse_shape memref.collapse_shape", Rule::Pattern(collapse_more_static)),
    ("tensor.expand_shape memref.expand_shape", Rule::Pattern(expand_more_static)),
    ("tensor.expand_shape tensor.collapse_shape", Rule::Pattern(reshape_maker)),
];

type Groups = Vec<Vec<usize>>;

fn expands(op: Op<'_>) -> bool {
    op.name().ends_with("expand_shape")
}

/// The reshape in the other direction that made the op's source.
fn opposite(op: Op<'_>) -> Option<Op<'_>> {
    producer(source(op)?, &format!("{}.{}", op.dialect(), if expands(op) { "collapse_shape" } else { "expand_shape" }))
}

/// Splitting a dimension again gives the old sizes only if the types leave no choice.
fn round_trip(fold: &Fold<'_>) -> Option<Term> {
    let (first, shape) = (opposite(fold.op)?, fold.ty()?.shape()?);
    let is_dynamic = |position: &&usize| shape.get(**position) == Some(&None);
    let groups = reassociation(fold.op).ok()?;
    let has_one_unknown = shape.iter().filter(|size| size.is_none()).count() < 2 && !shape.contains(&Some(0));
    let is_forced = !expands(fold.op)
        || groups.iter().all(|group| group.iter().filter(is_dynamic).count() < 2) && !shape.contains(&Some(0));
    (is_static(fold.ty()?) || has_one_unknown || (is_forced && groups == reassociation(first).ok()?))
        .then_some(source(first)?.into())
}

fn join_alike(op: Op<'_>) -> Option<Rewrite> {
    let first = producer(source(op)?, op.name()).filter(|first| *first != op)?;
    let (coarse, fine) = if expands(op) { (first, op) } else { (op, first) };
    let (coarse, fine) = (reassociation(coarse).ok()?, reassociation(fine).ok()?);
    let joined =
        coarse.iter().map(|group| group.iter().filter_map(|middle| fine.get(*middle)).flatten().copied().collect());
    let groups = reassociation_attribute(&joined.collect::<Groups>()).ok()?;
    Rebuild::of(op)?.operand("src", source(first)?).attr("reassociation", groups).done()
}

/// The runs of `fine` whose products are the sizes of `coarse`.
fn grouping(fine: &[i64], coarse: &[i64]) -> Option<Groups> {
    let mut remaining = fine.iter().copied().enumerate();
    let mut groups = Groups::new();
    for size in coarse {
        let (first, mut product) = remaining.next()?;
        let mut group = vec![first];
        while product < *size {
            let (position, factor) = remaining.next()?;
            product = product.checked_mul(factor)?;
            group.push(position);
        }
        groups.push((product == *size).then_some(group)?);
    }
    let trailing: Vec<usize> =
        remaining.map(|(position, size)| (size == 1).then_some(position)).collect::<Option<_>>()?;
    groups.last_mut().into_iter().for_each(|last| last.extend(&trailing));
    Some(groups)
}

/// `fine` has a group for each source dimension. The groups of those that make up each of `coarse`, if none is cut.
fn regrouping(fine: &Groups, coarse: &Groups) -> Option<Groups> {
    let mut remaining = fine.iter().enumerate().peekable();
    let regroup = |group: &Vec<usize>| {
        let members: Vec<_> =
            std::iter::from_fn(|| remaining.next_if(|(_, member)| member.last() <= group.last())).collect();
        (members.last()?.1.last() == group.last()).then(|| members.into_iter().map(|(position, _)| position).collect())
    };
    coarse.iter().map(regroup).collect()
}

fn join_opposite(op: Op<'_>) -> Option<Rewrite> {
    let first = opposite(op)?;
    let (from, ty) = (source(first)?, result_type(op)?);
    let is_dense = |ty: &Type| ty.as_shaped().is_some_and(|shaped| shaped.layout.is_none());
    [from.ty(), result_type(first)?, ty].into_iter().all(is_dense).then_some(())?;
    let reshape = |kind, groups: Groups| {
        let op = Term::op(&format!("{}.{kind}", op.dialect()), ty, [from.into()]);
        Some(op.attr("reassociation", reassociation_attribute(&groups).ok()?))
    };
    let (before, after) = (from.ty().as_shaped()?.static_shape(), ty.as_shaped()?.static_shape());
    if from.ty().rank()? < ty.rank()? {
        let sizes = Attribute::i64_array(after.clone()?);
        return replace(reshape("expand_shape", grouping(&after?, &before?)?)?.attr("static_output_shape", sizes));
    }
    let by_structure = || regrouping(&reassociation(first).ok()?, &reassociation(op).ok()?).filter(|_| !expands(op));
    let groups = by_structure().or_else(|| grouping(&before?, &after?))?;
    (from.ty().rank() > ty.rank() && collapsed_type(from.ty(), &groups).ok()? == *ty).then_some(())?;
    replace(reshape("collapse_shape", groups)?)
}

fn collapse_more_static(op: Op<'_>) -> Option<Rewrite> {
    let from = more_static(source(op)?)?;
    Rebuild::of(op)?.operand("src", from).results([collapsed_type(from.ty(), &reassociation(op).ok()?).ok()?]).done()
}

/// Takes the source of a cast, where constant operands give the sizes that it makes static.
fn expand_more_static(op: Op<'_>) -> Option<Rewrite> {
    let from = more_static(source(op)?)?;
    let sizes = Mixed::fold_all(&Mixed::list(op, "static_output_shape", "output_shape").ok()?, op, 0);
    let shape: Vec<Dim> = sizes.iter().map(|size| size.number()).collect();
    let ty = expanded_type(from.ty(), &shape, &reassociation(op).ok()?).ok()?;
    Rebuild::of(op)?.operand("src", from).mixed("static_output_shape", "output_shape", &sizes).results([ty]).done()
}

/// A tensor that is made from scalars can be made in the new shape.
fn reshape_maker(op: Op<'_>) -> Option<Rewrite> {
    let (from, ty): (Value<'_>, _) = (source(op)?, result_type(op).filter(|ty| is_static(ty))?);
    let maker = from.defining_op().filter(|maker| matches!(maker.name(), "tensor.splat" | "tensor.from_elements"))?;
    replace(Term::op(maker.name(), ty, []).group(maker.operands())).filter(|_| is_static(from.ty()))
}
