//! What tensors and buffers share: slices, regrouped dimensions, and casts of shape.

use shakedown_ir::{Attribute, DYNAMIC, Dim, NewOp, Result, Shaped, Type, ValueId};

use crate::generate::builder::{Builder, Emit, Known, op};
use crate::generate::features::Features;
use crate::generate::types::{dims, parts, reshaped};

/// Offsets, sizes or strides: each is a constant or an operand.
#[derive(Default)]
pub(super) struct Mixed {
    pub(super) constants: Vec<Dim>,
    pub(super) operands: Vec<ValueId>,
}

impl Mixed {
    pub(super) fn push(&mut self, b: &mut Builder<'_>, value: i64, as_operand: bool) -> Result<()> {
        self.constants.push((!as_operand).then_some(value));
        if as_operand {
            self.operands.push(if b.dares(2) { b.value(&Type::index())? } else { b.index(value)? });
        }
        Ok(())
    }

    pub(super) fn attribute(&self) -> Attribute {
        static_array(&self.constants)
    }
}

fn static_array(values: &[Dim]) -> Attribute {
    Attribute::i64_array(values.iter().map(|value| value.unwrap_or(DYNAMIC)).collect())
}

#[derive(Default)]
pub(super) struct Slice {
    pub(super) offsets: Mixed,
    pub(super) sizes: Mixed,
    pub(super) strides: Mixed,
}

impl Slice {
    /// A slice that lies within `shape`.
    pub(super) fn of(b: &mut Builder<'_>, shape: &[Dim]) -> Result<Self> {
        let mut slice = Self::default();
        for extent in shape.iter().map(|size| size.unwrap_or(4)) {
            let offset = b.pick.within(0..=(extent - 1).min(2)).max(0);
            let stride = b.pick.among(&[1, 1, 1, 2]);
            let most = (extent - offset + stride - 1) / stride;
            let size =
                if b.sometimes(Features::ODD_SHAPES, 8) { 0 } else { most - b.pick.within(0..=(most - 1).min(2)) };
            // An empty dimension has no offset that lies within it, and only a constant one is checked.
            let loose = [extent == 0 || b.pick.one_in(4), b.sometimes(Features::ODD_SHAPES, 4), b.dares(8)];
            slice.offsets.push(b, offset, loose[0])?;
            slice.sizes.push(b, size, loose[1])?;
            slice.strides.push(b, stride, loose[2])?;
        }
        Ok(slice)
    }

    pub(super) fn shape(&self) -> Vec<Dim> {
        self.sizes.constants.clone()
    }

    /// The shape, perhaps without a leading dimension of size 1.
    pub(super) fn reduced_shape(&self, b: &mut Builder<'_>) -> Vec<Dim> {
        match self.sizes.constants.as_slice() {
            [Some(1), rest @ ..] if b.pick.one_in(2) => rest.to_vec(),
            all => all.to_vec(),
        }
    }

    pub(super) fn describe(&self, new: NewOp) -> NewOp {
        let lists =
            [("static_offsets", &self.offsets), ("static_sizes", &self.sizes), ("static_strides", &self.strides)];
        lists.into_iter().fold(new, |new, (name, list)| new.group(list.operands.clone()).attr(name, list.attribute()))
    }
}

/// Merges two neighbouring dimensions of `source`, or splits one.
pub(super) fn regroup(b: &mut Builder<'_>, source: &Known, [collapse, expand]: [&str; 2]) -> Result<()> {
    let mut shape = dims(&source.ty).to_vec();
    let rank = shape.len();
    if rank >= 2 && b.pick.one_in(2) {
        let position = b.pick.below(rank - 1);
        shape[position] = shape.remove(position + 1).zip(shape[position]).map(|(right, left)| left * right);
        let collapsed = op(collapse).operand(source.id).attr("reassociation", groups(rank - 1, position)?);
        return collapsed.result(reshaped(&source.ty, &shape)?).add(b);
    }
    let position = b.pick.below(rank);
    let factor = if shape.get(position).copied().flatten().is_some_and(|size| size % 2 == 0) { 2 } else { 1 };
    if let Some(size) = shape.get_mut(position) {
        *size = size.map(|size| size / factor);
    }
    shape.insert(position, Some(factor));
    let ty = reshaped(&source.ty, &shape)?;
    let expanded = op(expand).operand(source.id).group(b.dynamic_sizes(&ty)?).result(ty);
    expanded.attr("reassociation", groups(rank, position)?).attr("static_output_shape", static_array(&shape)).add(b)
}

/// `count` groups of one dimension each, but for the one at `pair`, which has two.
fn groups(count: usize, pair: usize) -> Result<Attribute> {
    let group = |group: usize| {
        let members = group + usize::from(group > pair)..=group + usize::from(group >= pair);
        Attribute::array(members.map(|member| Attribute::i64(member as i64)).collect())
    };
    Attribute::array((0..count).map(group).collect::<Result<_>>()?)
}

/// Forgets some sizes of `source`, asks for one, and casts back. Executable programs see only the last step's result.
pub(super) fn cast_and_back(b: &mut Builder<'_>, source: &Known, [cast, dim]: [&str; 2]) -> Result<()> {
    let shape: Vec<Dim> = dims(&source.ty).iter().map(|size| size.filter(|_| b.pick.one_in(3))).collect();
    let mut vague = Shaped { shape: Some(shape), ..parts(&source.ty)?.clone() };
    if b.sometimes(Features::ODD_SHAPES, 4) {
        (vague.shape, vague.layout) = (None, None);
    }
    let vague = op(cast).operand(source.id).hidden(&vague.into_type()?, b)?;
    if !b.is_executable() {
        b.learn(vague)?;
    }
    if let rank @ 1.. = dims(&source.ty).len() {
        op(dim).operand(vague).operand(b.index_below(Some(rank as i64))?).result(Type::index()).add(b)?;
    }
    if b.dares(2) { Ok(()) } else { op(cast).operand(vague).result(source.ty.clone()).add(b) }
}
