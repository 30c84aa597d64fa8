//! Reductions and products of vectors.

use shakedown_ir::declare::Elements;
use shakedown_ir::{Attribute, Container, NewOp, Result, Type, ValueId};

use super::{add_masked, mask, vector_or_scalar};
use crate::generate::builder::{Builder, Emit, Known, op};
use crate::generate::maps::projection;
use crate::generate::types::{SIZED, sizes};
use crate::generate::values::keyword;

const INTEGER_KINDS: [&str; 10] = ["add", "mul", "add", "and", "or", "xor", "minsi", "maxsi", "minui", "maxui"];
const FLOAT_KINDS: [&str; 6] = ["add", "maximumf", "minimumf", "maxnumf", "minnumf", "mul"];

/// The loops that the two factors and the accumulator use: dot product, matrix by vector, by matrix, and in batches.
const CONTRACTIONS: [[&[usize]; 3]; 5] = [
    [&[0], &[0], &[]],
    [&[0, 1], &[1], &[0]],
    [&[0, 2], &[2, 1], &[0, 1]],
    [&[0, 1], &[0, 1], &[]],
    [&[0, 1, 3], &[0, 3, 2], &[0, 1, 2]],
];

/// In an executable program floats are small whole numbers, whose sums are the same in any order.
fn term(b: &mut Builder<'_>, ty: &Type) -> Result<ValueId> {
    if !b.is_executable() || !ty.element_or_self().is_float() {
        return b.value(ty);
    }
    let integers = ty.with_element(Type::i32())?;
    let (any, four) = (b.value(&integers)?, b.number(4, &integers)?);
    op("arith.sitofp").operand(b.binary("arith.remsi", any, four)?).value(ty, b)
}

fn kind(b: &mut Builder<'_>, element: &Type) -> Result<Attribute> {
    let kinds = match element.is_float() {
        true if b.is_executable() => &FLOAT_KINDS[..FLOAT_KINDS.len() - 1],
        true => &FLOAT_KINDS[..],
        false => &INTEGER_KINDS[..],
    };
    keyword("vector.reduction", "kind", b.pick.among(kinds))
}

/// Adds an op whose loops have these sizes, sometimes under a mask. An element of the result whose lanes are all off is
/// not defined, so an executable program masks only the end of the loops that are `reduced`.
fn add_maskable(b: &mut Builder<'_>, new: NewOp, space: &[i64], reduced: impl Fn(usize) -> bool) -> Result<()> {
    if space.is_empty() || !b.pick.one_in(3) {
        return new.add(b);
    }
    let lanes = if b.is_executable() {
        let bounds: Vec<i64> = space
            .iter()
            .enumerate()
            .map(|(at, size)| if reduced(at) { b.pick.within(1..=*size) } else { *size })
            .collect();
        let bounds = bounds.into_iter().map(|bound| b.index(bound)).collect::<Result<Vec<_>>>()?;
        op("vector.create_mask").group(bounds).value(&Type::vector(space, Type::i1())?, b)?
    } else {
        mask(b, space)?
    };
    add_masked(b, new, lanes)
}

pub(in crate::generate) fn reduce(b: &mut Builder<'_>) -> Result<()> {
    let Known { id, ty, .. } = b.shaped(Container::Vector)?;
    let (shape, element) = (sizes(&ty), ty.element_or_self());
    let (source, kind) = (if element.is_float() { term(b, &ty)? } else { id }, kind(b, element)?);
    if shape.len() <= 1 && (shape.is_empty() || !b.pick.one_in(4)) {
        let new = op("vector.reduction").operand(source).group(b.some(1, |b| term(b, element))?);
        return add_maskable(b, new.attr("kind", kind).result(element.clone()), &shape, |_| true);
    }
    let mut reduced = b.pick.permutation(shape.len());
    reduced.truncate(1 + b.pick.below(shape.len()));
    reduced.sort_unstable();
    let kept: Vec<i64> = (0..shape.len()).filter(|at| !reduced.contains(at)).map(|at| shape[at]).collect();
    let result = vector_or_scalar(&kept, element)?;
    let new = op("vector.multi_reduction").operand(source).operand(term(b, &result)?).attr("kind", kind).result(result);
    let new = new.attr("reduction_dims", Attribute::i64_array(reduced.iter().map(|at| *at as i64).collect()));
    add_maskable(b, new, &shape, |at| reduced.contains(&at))
}

pub(in crate::generate) fn contract(b: &mut Builder<'_>) -> Result<()> {
    let (operands, element) = (b.pick.among(&CONTRACTIONS), b.element(SIZED)?);
    let loops = 1 + operands.iter().copied().flatten().max().unwrap_or(&0);
    let space: Vec<i64> = (0..loops).map(|_| b.pick.within(1..=3)).collect();
    let (mut new, mut maps) = (op("vector.contract"), Vec::new());
    for (position, used) in operands.into_iter().enumerate() {
        let used: Vec<usize> = b.pick.permutation(used.len()).into_iter().map(|at| used[at]).collect();
        let ty = vector_or_scalar(&used.iter().map(|at| space[*at]).collect::<Vec<_>>(), &element)?;
        maps.push(projection(loops, &used)?);
        new = new.operand(term(b, &ty)?).results((position == 2).then_some(ty));
    }
    let is_reduced = |at| !operands[2].contains(&at);
    let iterator =
        |at| format!("#vector.iterator_type<{}>", if is_reduced(at) { "reduction" } else { "parallel" }).parse();
    new = new.attr("iterator_types", Attribute::array((0..loops).map(iterator).collect::<Result<_>>()?)?);
    add_maskable(b, new.attr("indexing_maps", Attribute::array(maps)?), &space, is_reduced)
}

pub(in crate::generate) fn outer_product(b: &mut Builder<'_>) -> Result<()> {
    let element = b.element(SIZED)?;
    let shape: Vec<i64> = (0..b.pick.among(&[2, 2, 1])).map(|_| b.pick.within(1..=4)).collect();
    let (rows, columns) = (Type::vector(&shape[..1], element.clone())?, vector_or_scalar(&shape[1..], &element)?);
    let result = Type::vector(&shape, element.clone())?;
    let mut new = op("vector.outerproduct").operand(term(b, &rows)?).operand(term(b, &columns)?);
    if !b.pick.one_in(3) {
        // A product may be -0, which some kinds need not tell from +0.
        let kind = if element.is_float() { keyword("vector.reduction", "kind", "add")? } else { kind(b, &element)? };
        new = new.operand(term(b, &result)?).attr("kind", kind);
    }
    new.result(result).add(b)
}

pub(in crate::generate) fn multiply_add(b: &mut Builder<'_>) -> Result<()> {
    let ty = b.plain_type(Container::Vector, Elements::F32)?;
    op("vector.fma").operand(b.value(&ty)?).operand(b.value(&ty)?).operand(b.value(&ty)?).result(ty).add(b)
}
