//! Moving vectors to and from buffers and tensors.

use shakedown_ir::declare::Elements;
use shakedown_ir::{AffineExpr, AffineMap, Attribute, Container, Result, Type, ValueId};

use super::{add_masked, mask};
use crate::generate::builder::{Builder, Emit, Known, op};
use crate::generate::features::Features;
use crate::generate::types::{dims, ranked, sizes};

const WHOLE_BYTES: Elements =
    Elements::I8.union(Elements::I32).union(Elements::I64).union(Elements::INDEX).union(Elements::FLOAT);

/// Whether the rows of a buffer or tensor can be read as vectors. MLIR packs a vector of odd integers more tightly.
pub(in crate::generate) fn is_addressable(ty: &Type) -> bool {
    let is_whole = |element: &Type| WHOLE_BYTES.admits(element) || *element == Type::i16();
    let is_dense = ty.as_shaped().is_some_and(|shaped| shaped.layout.is_none() && is_whole(&shaped.element));
    is_dense && !dims(ty).is_empty() && dims(ty).iter().all(|size| *size > Some(0))
}

/// All of an addressable value, as a vector.
pub(in crate::generate) fn read_whole(b: &mut Builder<'_>, base: &Known) -> Result<ValueId> {
    let (shape, element) = (sizes(&base.ty), base.ty.element_or_self());
    op("vector.transfer_read")
        .operand(base.id)
        .group(vec![b.index(0)?; shape.len()])
        .operand(b.number(0, element)?)
        .attr("permutation_map", Attribute::affine_map(AffineMap::identity(shape.len())?)?)
        .attr("in_bounds", Attribute::array(vec![Attribute::bool(true); shape.len()])?)
        .hidden(&Type::vector(&shape, element.clone())?, b)
}

fn addressable(b: &mut Builder<'_>, container: Container) -> Result<(ValueId, Type)> {
    let is_kind = |ty: &Type| ty.as_shaped().is_some_and(|shaped| shaped.container == container);
    if let Some(known) = b.find(|known| is_kind(&known.ty) && is_addressable(&known.ty)) {
        return Ok((known.id, known.ty));
    }
    let shape: Vec<_> = (0..b.pick.among(&[1, 2, 1, 2, 3])).map(|_| Some(b.pick.among(&[4, 2, 3, 5, 1]))).collect();
    let ty = ranked(container, &shape, &b.element(WHOLE_BYTES)?)?;
    Ok((b.new_value(&ty)?, ty))
}

pub(in crate::generate) fn transfer(b: &mut Builder<'_>) -> Result<()> {
    let container = if b.sometimes(Features::TENSOR, 2) { Container::Tensor } else { Container::MemRef };
    let (base, ty) =
        if b.dares(2) { b.shaped(container).map(|known| (known.id, known.ty))? } else { addressable(b, container)? };
    let (rank, is_read, element) = (dims(&ty).len(), !b.pick.one_in(2), ty.element_or_self());
    let mut moved: Vec<usize> = if b.pick.one_in(3) { b.pick.permutation(rank) } else { (0..rank).collect() };
    moved.drain(..b.pick.below(rank));
    // For each dimension of the vector: the dimension of the base, the length, and whether it stays in bounds.
    let (mut lanes, mut starts) = (Vec::new(), dims(&ty).to_vec());
    for at in moved {
        let (size, is_inside) = (starts[at].filter(|size| *size > 0).unwrap_or(4).min(8), b.pick.one_in(2));
        let length = b.pick.within(1..=size + i64::from(!is_inside));
        starts[at] = starts[at].map(|size| if is_inside { size - length + 1 } else { size });
        lanes.push((Some(at), length, is_inside));
    }
    let mut masked: Vec<_> = lanes.clone();
    masked.sort_unstable();
    let masked: Vec<i64> = masked.into_iter().map(|(_, length, _)| length).collect();
    if is_read && b.pick.one_in(5) {
        lanes.insert(b.pick.below(lanes.len() + 1), (None, 2, true));
    }
    let vector = Type::vector(&lanes.iter().map(|lane| lane.1).collect::<Vec<_>>(), element.clone())?;
    let position = starts.into_iter().map(|size| b.index_below(size)).collect::<Result<Vec<_>>>()?;
    let new = if is_read {
        op("vector.transfer_read").operand(base).group(position).operand(b.value(element)?).result(vector)
    } else {
        let write = op("vector.transfer_write").operand(b.value(&vector)?).operand(base).group(position);
        write.results((container == Container::Tensor).then(|| ty.clone()))
    };
    let results = lanes.iter().map(|lane| lane.0.map_or(AffineExpr::constant(0), AffineExpr::dim)).collect();
    let new = new
        .attr("permutation_map", Attribute::affine_map(AffineMap { dims: rank, symbols: 0, results })?)
        .attr("in_bounds", Attribute::array(lanes.iter().map(|lane| Attribute::bool(lane.2)).collect())?);
    match b.pick.below(if masked.is_empty() { 1 } else { 4 }) {
        2 => new.operand(mask(b, &masked)?).add(b),
        3 => mask(b, &masked).and_then(|mask| add_masked(b, new, mask)),
        _ => new.add(b),
    }
}

/// A load or store along a row of a buffer.
pub(in crate::generate) fn access(b: &mut Builder<'_>) -> Result<()> {
    let (base, ty) = addressable(b, Container::MemRef)?;
    let (mut room, element) = (sizes(&ty), ty.element_or_self().clone());
    let Some(row) = room.last_mut() else { return Ok(()) };
    let length = b.pick.within(1..=(*row).min(8));
    *row -= length - 1;
    let position = room.into_iter().map(|size| b.index_below(Some(size))).collect::<Result<Vec<_>>>()?;
    let vector = Type::vector(&[length], element)?;
    let name = b.pick.among(&[
        "load",
        "store",
        "maskedload",
        "maskedstore",
        "gather",
        "scatter",
        "expandload",
        "compressstore",
    ]);
    let mut new = op(&format!("vector.{name}"));
    if name == "store" {
        new = new.operand(b.value(&vector)?);
    }
    new = new.operand(base).group(position);
    if matches!(name, "gather" | "scatter") {
        let (order, index) = (b.pick.permutation(length as usize), b.pick.among(&[Type::i32(), Type::index()]));
        let offsets = order.into_iter().map(|at| Attribute::number(at as i64, &index)).collect::<Result<Vec<_>>>()?;
        let offsets_type = Type::vector(&[length], index)?;
        new = new.operand(b.constant(Attribute::dense(offsets_type.clone(), &offsets)?, &offsets_type)?);
    }
    if !matches!(name, "load" | "store") {
        new = new.operand(mask(b, &[length])?).operand(b.value(&vector)?);
    }
    new.results((name.ends_with("load") || name == "gather").then_some(vector)).add(b)
}
