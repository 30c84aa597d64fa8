//! Subviews of buffers and slices of tensors.

use super::{Mixed, mixed, plus, ranked, strides_and_offset, times};
use crate::error::{bail, ensure};
use crate::{Dim, Op, Result, Shaped, Strided, Type};

/// What is statically known of the offsets, sizes and strides of a slice.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Slice {
    pub offsets: Vec<Dim>,
    pub sizes: Vec<Dim>,
    pub strides: Vec<Dim>,
}

impl Slice {
    /// For any op with `offsets`, `sizes` and `strides`.
    pub fn of(op: Op<'_>) -> Result<Self> {
        let list =
            |group, attribute| mixed(op, group, attribute).map(|all| all.into_iter().map(Mixed::as_dim).collect());
        Ok(Self {
            offsets: list("offsets", "static_offsets")?,
            sizes: list("sizes", "static_sizes")?,
            strides: list("strides", "static_strides")?,
        })
    }

    /// The type of this slice of a tensor or memref, with no dimension dropped. It fails if the slice is known to
    /// leave the bounds.
    pub fn result_type(&self, whole: &Type) -> Result<Type> {
        let (shaped, shape) = ranked(whole)?;
        self.check_within(shape)?;
        let layout = whole.as_memref().map(|_| self.layout(whole)).transpose()?;
        Shaped { shape: Some(self.sizes.clone()), layout: layout.map(Into::into), ..shaped.clone() }.into_type()
    }

    fn layout(&self, whole: &Type) -> Result<Strided> {
        let Strided { strides, offset } = strides_and_offset(whole)?;
        let scaled = |list: &[Dim]| list.iter().zip(&strides).map(|(a, b)| times(*a, *b)).collect::<Vec<_>>();
        Ok(Strided { strides: scaled(&self.strides), offset: scaled(&self.offsets).into_iter().fold(offset, plus) })
    }

    fn check_within(&self, shape: &[Dim]) -> Result<()> {
        for (name, list) in [("offset", &self.offsets), ("size", &self.sizes), ("stride", &self.strides)] {
            ensure!(list.len() == shape.len(), "expected {} {name} values, got {}", shape.len(), list.len());
        }
        let each = shape.iter().zip(&self.offsets).zip(self.sizes.iter().zip(&self.strides));
        for (position, ((extent, offset), (size, stride))) in each.enumerate() {
            let Some((extent, offset)) = extent.zip(*offset) else { continue };
            ensure!(offset < extent, "offset {position} is out-of-bounds: {offset} >= {extent}");
            let Some((size, stride)) = size.zip(*stride) else { continue };
            let last = size.checked_sub(1).and_then(|steps| steps.checked_mul(stride)?.checked_add(offset));
            let Some(last) = last else { bail!("slice along dimension {position} runs out-of-bounds: it overflows") };
            ensure!(last < extent, "slice along dimension {position} runs out-of-bounds: {last} >= {extent}");
        }
        Ok(())
    }
}

/// The dimensions of `full` that `reduced` keeps, ascending. It fails unless `reduced` is `full` with some dimensions
/// of size 1 dropped. Where several could be the dropped one, the first is.
pub fn kept_dims(full: &Type, reduced: &Type) -> Result<Vec<usize>> {
    let ((outer, sizes), (inner, kept_sizes)) = (ranked(full)?, ranked(reduced)?);
    ensure!(outer.element == inner.element, "expected element type to be '{}'", outer.element);
    ensure!(outer.memory_space == inner.memory_space, "expected '{reduced}' to be in the memory space of '{full}'");
    let ((dims, offset), (mut wanted, kept_offset)) = (dimensions(full, sizes)?, dimensions(reduced, kept_sizes)?);
    let mismatch = || bail!("expected type to be '{full}' or a rank-reduced version, but got '{reduced}'");
    let mut kept = Vec::new();
    for (position, dim) in dims.iter().enumerate().rev() {
        if wanted.last() == Some(dim) {
            wanted.pop();
            kept.push(position);
        } else if dim.0 != Some(1) {
            return mismatch();
        }
    }
    kept.reverse();
    if wanted.is_empty() && offset == kept_offset { Ok(kept) } else { mismatch() }
}

/// The size and stride of each dimension, and the offset. A tensor's strides and offset count as dynamic.
fn dimensions(ty: &Type, sizes: &[Dim]) -> Result<(Vec<(Dim, Dim)>, Dim)> {
    let Strided { strides, offset } = match ty.as_memref() {
        Some(_) => strides_and_offset(ty)?,
        None => Strided { strides: vec![None; sizes.len()], offset: None },
    };
    Ok((sizes.iter().copied().zip(strides).collect(), offset))
}
