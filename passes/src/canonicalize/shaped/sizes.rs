//! Questions about sizes that the program already answers, and constant sizes that can go into a type.

use shakedown_ir::{Op, Value};

use super::with_shape;
use crate::canonicalize::matching::{made_by, operands, result_type, source};
use crate::rewrite::{Fold, Rebuild, Rewrite, Rule, RuleTable, Term, constant_int, replace};

pub(super) const RULES: RuleTable = &[
    ("tensor.rank memref.rank", Rule::Fold(|fold| fold.number(fold.operand(0)?.ty().rank()?.try_into().ok()?))),
    ("tensor.dim memref.dim", Rule::Fold(known_size)),
    ("tensor.dim", Rule::Pattern(size_of_destination)),
    ("tensor.dim", Rule::Pattern(size_of_reshaped)),
    ("tensor.empty tensor.generate memref.alloc memref.alloca memref.view", Rule::Pattern(static_sizes)),
    ("tensor.cast", Rule::Pattern(cast_of_empty)),
];

/// The operand group that has one value for each dynamic dimension of the op's result.
fn size_group(op: Op<'_>) -> Option<&'static str> {
    match op.name() {
        "tensor.empty" | "tensor.splat" | "memref.alloc" | "memref.alloca" => Some("dynamicSizes"),
        "tensor.generate" => Some("dynamicExtents"),
        "tensor.extract_slice" | "memref.subview" | "memref.reinterpret_cast" | "memref.view" => Some("sizes"),
        "tensor.expand_shape" | "memref.expand_shape" => Some("output_shape"),
        _ => None,
    }
}

/// For each dimension of the op's result, the operand that gives its size if it is dynamic.
fn dynamic_sizes(op: Op<'_>) -> Option<Vec<Option<Value<'_>>>> {
    let mut values = op.group(size_group(op)?).ok()?.into_iter();
    let sizes =
        result_type(op)?.shape()?.iter().map(|size| if size.is_some() { Some(None) } else { values.next().map(Some) });
    sizes.collect::<Option<_>>().filter(|_| values.next().is_none())
}

fn known_size(fold: &Fold<'_>) -> Option<Term> {
    let (shaped, dimension) = (fold.operand(0)?, usize::try_from(fold.int(1)?).ok()?);
    match shaped.ty().shape()?.get(dimension)? {
        Some(size) => Some(Term::index(*size)),
        None => dynamic_sizes(shaped.defining_op()?)?.get(dimension)?.map(Term::from),
    }
}

fn size_of_destination(op: Op<'_>) -> Option<Rewrite> {
    let [tensor, index] = operands(op)?;
    let maker = tensor.defining_op()?;
    let destination =
        maker.destinations().ok()?.into_iter().find(|destination| destination.tied_result == Some(tensor))?;
    replace(Term::op("tensor.dim", index.ty(), [destination.value.into(), index.into()]))
}

fn size_of_reshaped(op: Op<'_>) -> Option<Rewrite> {
    let [tensor, index] = operands(op)?;
    let [_, shape] = made_by(tensor, "tensor.reshape")?;
    let element = shape.ty().element_or_self();
    let size = Term::op("tensor.extract", element, [shape.into(), index.into()]);
    replace(if element.is_index() { size } else { Term::op("arith.index_cast", index.ty(), [size]) })
}

fn static_sizes(op: Op<'_>) -> Option<Rewrite> {
    let (ty, sizes) = (result_type(op)?, dynamic_sizes(op)?);
    let constant = |size: &Option<Value<'_>>| size.and_then(constant_int).filter(|size| *size >= 0);
    sizes.iter().find_map(constant)?;
    let shape = ty.shape()?.iter().zip(&sizes).map(|(known, size)| known.or(constant(size))).collect();
    let remaining = sizes.iter().filter(|size| constant(size).is_none()).flatten().copied();
    Rebuild::of(op)?.group(size_group(op)?, remaining).results([with_shape(ty, shape)?]).done()
}

/// An empty tensor can be made in the more static type at once.
fn cast_of_empty(op: Op<'_>) -> Option<Rewrite> {
    let (empty, ty) = (source(op)?.defining_op().filter(|maker| maker.name() == "tensor.empty")?, result_type(op)?);
    super::casts::keeps_static_sizes(ty, result_type(empty)?).then_some(())?;
    let sizes = dynamic_sizes(empty)?.into_iter().zip(ty.shape()?).filter(|(_, size)| size.is_none());
    replace(Term::op("tensor.empty", ty, []).group(sizes.filter_map(|(size, _)| size)))
}
