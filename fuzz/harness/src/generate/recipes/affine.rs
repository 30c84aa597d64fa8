//! Affine loops, conditions, maps and accesses.

use shakedown_ir::{AffineExpr, Attribute, Container, Result, Type};

use super::arith::reducible;
use super::scf::{conditional, parallel_body};
use super::vector::is_addressable;
use crate::generate::builder::{Body, Builder, Emit, Role, op};
use crate::generate::features::Features;
use crate::generate::maps::{Inputs, constant_map};
use crate::generate::types::{dims, indices};

pub(super) fn for_loop(b: &mut Builder<'_>) -> Result<()> {
    let carried = if b.sometimes(Features::MEMREF, 2) { Vec::new() } else { b.carried_types()? };
    let (lower, upper) = (b.pick.among(&[0, 0, 0, 1, 2]), b.pick.among(&[4, 2, 3, 4, 5, 1, 0]));
    let mut each = op("affine.for").attr("lowerBoundMap", constant_map(&[lower])?).group([]);
    each = if b.pick.one_in(3) {
        let inputs = Inputs::choose(b);
        let mut bounds = vec![inputs.expression(b)?];
        bounds.extend((!b.dares(2)).then(|| AffineExpr::constant(upper)));
        each.attr("upperBoundMap", inputs.map(bounds)?).group(inputs.operands())
    } else {
        each.attr("upperBoundMap", constant_map(&[upper])?).group([])
    };
    each = each.attr("step", Attribute::index(b.pick.among(&[1, 1, 1, 2, 3])));
    let each = each.group(b.values(&carried)?).results(carried.clone()).start(b)?;
    b.region((each, 0), Body::OneBlock, indices(1).chain(carried.clone()), |b, arguments| {
        b.refine(arguments[0], Some(upper), Role::Dimension);
        b.statements()?;
        b.terminate("affine.yield", &carried)
    })?;
    b.finish(each)
}

pub(super) fn if_else(b: &mut Builder<'_>) -> Result<()> {
    let inputs = Inputs::choose(b);
    let choice = op("affine.if").attr("condition", inputs.set(b)?).group(inputs.operands());
    conditional(b, choice, "affine.yield")
}

pub(super) fn parallel(b: &mut Builder<'_>) -> Result<()> {
    /// The positions of `addf` and `addi` among the kinds of atomic update.
    const ADD_FLOATS: i64 = 0;
    const ADD_INTEGERS: i64 = 1;
    let upper: Vec<i64> = (0..b.pick.within(1..=2)).map(|_| b.pick.within(0..=4)).collect();
    // What a reduction of no iterations gives is not fixed.
    let reduced = b.some(usize::from(!(b.is_executable() && upper.contains(&0))), |b| b.element(reducible(b)))?;
    let kinds = reduced.iter().map(|ty| Attribute::i64(if ty.is_float() { ADD_FLOATS } else { ADD_INTEGERS }));
    let one_each = Attribute::number(1, &Type::tensor(&[Some(upper.len() as i64)], Type::i32())?)?;
    let each = op("affine.parallel")
        .attr("reductions", Attribute::array(kinds.collect())?)
        .attr("lowerBoundsMap", constant_map(&vec![0; upper.len()])?)
        .attr("lowerBoundsGroups", one_each.clone())
        .attr("upperBoundsMap", constant_map(&upper)?)
        .attr("upperBoundsGroups", one_each)
        .attr("steps", Attribute::array(vec![Attribute::i64(b.pick.among(&[1, 1, 2])); upper.len()])?)
        .results(reduced.clone())
        .start(b)?;
    b.region((each, 0), parallel_body(b), indices(upper.len()), |b, positions| {
        positions.iter().zip(&upper).for_each(|(position, size)| b.refine(*position, Some(*size), Role::Dimension));
        b.statements()?;
        b.terminate("affine.yield", &reduced)
    })?;
    b.finish(each)
}

pub(super) fn apply(b: &mut Builder<'_>) -> Result<()> {
    if b.place.depth == 0 && b.is_executable() {
        // The map's operands have to be small, and at this depth any index will do as one.
        b.index_below(Some(16))?;
    }
    let (inputs, name) =
        (Inputs::choose(b), b.pick.among(&["affine.apply", "affine.apply", "affine.min", "affine.max"]));
    let count = if name == "affine.apply" { 1 } else { b.pick.within(1..=3) };
    let results = (0..count).map(|_| inputs.expression(b)).collect::<Result<_>>()?;
    let result = op(name).attr("map", inputs.map(results)?).group(inputs.operands()).value(&Type::index(), b)?;
    if name == "affine.apply" {
        b.refine(result, None, inputs.role());
    }
    Ok(())
}

pub(super) fn linearize(b: &mut Builder<'_>) -> Result<()> {
    let basis: Vec<i64> = (0..b.pick.within(1..=3)).map(|_| b.pick.within(1..=4)).collect();
    let new = if b.pick.one_in(2) {
        let parts = basis.iter().map(|size| b.index_below(Some(*size))).collect::<Result<Vec<_>>>()?;
        op("affine.linearize_index").group(parts).results(indices(1))
    } else {
        let whole = b.index_below(Some(basis.iter().product()))?;
        op("affine.delinearize_index").operand(whole).results(indices(basis.len()))
    };
    new.attr("static_basis", Attribute::i64_array(basis)).add(b)
}

pub(super) fn access(b: &mut Builder<'_>) -> Result<()> {
    let (buffer, inputs) = (b.shaped(Container::MemRef)?, Inputs::choose(b));
    let (mut ty, mut names) = (buffer.ty.element_or_self().clone(), ["affine.load", "affine.store"]);
    let mut room = dims(&buffer.ty).to_vec();
    if b.sometimes(Features::VECTOR, 4) && (is_addressable(&buffer.ty) || !b.is_executable()) {
        let row = room.last_mut().and_then(Option::as_mut).filter(|row| **row > 0);
        let length = b.pick.within(1..=row.as_deref().map_or(4, |row| 4.min(*row)));
        row.into_iter().for_each(|row| *row -= length - 1);
        (ty, names) = (Type::vector(&[length], ty)?, ["affine.vector_load", "affine.vector_store"]);
    }
    let subscripts = room.into_iter().map(|size| inputs.expression_below(b, size)).collect::<Result<_>>()?;
    let new = if b.pick.one_in(2) { op(names[1]).operand(b.value(&ty)?) } else { op(names[0]).result(ty) };
    new.operand(buffer.id).group(inputs.operands()).attr("map", inputs.map(subscripts)?).add(b)
}
