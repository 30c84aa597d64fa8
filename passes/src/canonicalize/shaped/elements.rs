//! Tensors and elements whose contents are known.

use shakedown_ir::{Attribute, Op, Type};

use crate::canonicalize::matching::{int_array, is_static, operands, producer, result_type, source};
use crate::control_flow::{ids, terminator};
use crate::mixed::Mixed;
use crate::rewrite::{Constant, Fold, Rebuild, Rewrite, Rule, RuleTable, Term, dense, edit, replace};

pub(super) const RULES: RuleTable = &[
    ("tensor.extract", Rule::Fold(known_element)),
    ("tensor.extract", Rule::Fold(just_inserted)),
    ("tensor.insert", Rule::Fold(insert_into_splat)),
    ("tensor.from_elements vector.from_elements", Rule::Fold(all_constant)),
    ("tensor.splat", Rule::Fold(|fold| splat_constant(fold.constant(0)?, fold.ty()?))),
    ("tensor.gather", Rule::Fold(|fold| splat_constant(fold.constant(0)?, fold.ty()?))),
    ("tensor.concat", Rule::Pattern(single_input)),
    ("tensor.pad", Rule::Pattern(no_padding)),
    ("tensor.pad", Rule::Pattern(pad_more_static)),
    ("tensor.extract", Rule::Pattern(element_of_generated)),
];

/// A constant of type `ty` with the one element that `constant` has.
pub(crate) fn splat_constant(constant: &Constant, ty: &Type) -> Option<Term> {
    dense(ty, 1, |_| constant.scalar())
}

pub(crate) fn reshaped_constant(constant: &Constant, ty: &Type) -> Option<Term> {
    constant.attribute()?.as_dense()?.reshape(ty.clone()).ok().map(Term::Constant)
}

/// The row-major position of the first element whose leading indices are `indices`, if they are in bounds.
pub(crate) fn position_in(ty: &Type, indices: &[i64]) -> Option<usize> {
    let shape = ty.as_shaped()?.static_shape()?;
    let mut indices = indices.iter().copied().chain(std::iter::repeat(0)).zip(shape);
    let position = indices.try_fold(0i64, |position, (index, size)| {
        position.checked_mul(size)?.checked_add((0..size).contains(&index).then_some(index)?)
    });
    position?.try_into().ok()
}

fn known_element(fold: &Fold<'_>) -> Option<Term> {
    let tensor = fold.operand(0)?;
    let position = || position_in(tensor.ty(), &fold.ints_from(1)?);
    if let Some(elements) = fold.attribute(0).and_then(Attribute::as_dense) {
        return elements.splat().or_else(|| elements.get(position()?)).map(Term::Constant);
    }
    let maker = tensor.defining_op()?;
    match maker.name() {
        "tensor.from_elements" => maker.operand(position()?).ok(),
        "tensor.splat" | "linalg.fill" => source(maker),
        _ => None,
    }
    .map(Term::from)
}

fn just_inserted(fold: &Fold<'_>) -> Option<Term> {
    let insert = producer(fold.operand(0)?, "tensor.insert")?;
    source(insert).filter(|_| insert.operands().skip(2).eq(fold.op.operands().skip(1))).map(Term::from)
}

fn insert_into_splat(fold: &Fold<'_>) -> Option<Term> {
    fold.forward(1).filter(|_| {
        fold.attribute(0).is_some_and(|scalar| fold.constant(1).and_then(Constant::scalar).as_ref() == Some(scalar))
    })
}

fn all_constant(fold: &Fold<'_>) -> Option<Term> {
    dense(fold.ty()?, fold.op.operand_count(), |position| fold.attribute(position).cloned())
}

fn single_input(op: Op<'_>) -> Option<Rewrite> {
    let ([only], ty) = (operands(op)?, result_type(op)?);
    replace(Term::cast(only, ty)?)
        .filter(|_| only.ty().as_shaped().map(|from| &from.encoding) == ty.as_shaped().map(|to| &to.encoding))
}

/// Takes constant amounts, and the sizes that a cast of the source forgot, into the type.
fn pad_more_static(op: Op<'_>) -> Option<Rewrite> {
    let (old, ty) = (source(op)?, result_type(op)?);
    let from = super::casts::more_static(old).unwrap_or(old);
    let amounts = [Mixed::list(op, "static_low", "low").ok()?, Mixed::list(op, "static_high", "high").ok()?];
    let folded = amounts.each_ref().map(|list| Mixed::fold_all(list, op, 0));
    let [low, high] = Some(folded).filter(|folded| *folded != amounts || from != old)?;
    let padded = from.ty().shape()?.iter().zip(&low).zip(&high);
    let padded = padded.map(|((size, low), high)| (*size)?.checked_add(low.number()?)?.checked_add(high.number()?));
    let shape = ty.shape()?.iter().zip(padded).map(|(known, computed)| known.or(computed)).collect();
    let rebuild =
        Rebuild::of(op)?.operand("source", from).mixed("static_low", "low", &low).mixed("static_high", "high", &high);
    rebuild.results([super::with_shape(ty, shape)?]).done()
}

fn no_padding(op: Op<'_>) -> Option<Rewrite> {
    let is_zero = |name| int_array(op, name).is_some_and(|amounts| amounts.iter().all(|amount| *amount == 0));
    let (from, ty) = (source(op)?, result_type(op)?);
    let same_shape = from.ty() == ty && is_static(ty);
    replace(Term::cast(from, ty)?)
        .filter(|_| op.attr("nofold").is_none() && (same_shape || (is_zero("static_low") && is_zero("static_high"))))
}

/// Computes the one element that is wanted.
fn element_of_generated(op: Op<'_>) -> Option<Rewrite> {
    let generate = producer(source(op)?, "tensor.generate").filter(|generate| !generate.contains(op))?;
    // A copy of a small, flat body cannot grow the program much or nest it deeper.
    let is_simple = |inner: Op<'_>| inner.region_count() == 0 && inner.dialect() != "affine" && inner.is_effect_free();
    let body = generate.body(0).ok().filter(|body| body.ops().nth(16).is_none() && body.ops().all(is_simple))?;
    let end = terminator(body).ok()?;
    let (ops, element): (Vec<_>, _) =
        (body.ops().filter(|inner| *inner != end).map(Op::id).collect(), source(end)?.id());
    let mut mapping = shakedown_ir::Mapping::default();
    mapping.values.extend(body.argument_ids().iter().copied().zip(ids(op.operands().skip(1))));
    let op = op.id();
    edit(move |module| {
        ops.into_iter()
            .try_for_each(|inner| module.clone_op(inner, shakedown_ir::Position::Before(op), &mut mapping).map(drop))?;
        module.replace_op(op, &[mapping.value(element)])
    })
}
