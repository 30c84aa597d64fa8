//! Collapsing and expanding dimensions.

use super::{has_identity_layout, ranked, strides_and_offset, times};
use crate::error::{bail, ensure};
use crate::{Dim, Result, Shaped, Strided, Type};

/// Cuts `list` into the runs that `groups` names. They must cover it in order, unless there are none.
fn runs<'l>(list: &'l [Dim], groups: &[Vec<usize>]) -> Result<Vec<&'l [Dim]>> {
    let in_order = groups.is_empty() || groups.iter().flatten().copied().eq(0..list.len());
    ensure!(in_order, "reassociation indices must be contiguous, and cover all {} dimensions", list.len());
    let runs: Option<_> = groups.iter().map(|group| list.get(*group.first()?..=*group.last()?)).collect();
    let Some(runs) = runs else { bail!("reassociation indices must not be empty") };
    Ok(runs)
}

fn collapsed_shape(ty: &Type, shape: &[Dim], groups: &[Vec<usize>]) -> Result<Vec<Dim>> {
    let is_unit = |size: &Dim| size.map_or(ty.as_tensor().is_some(), |size| size == 1);
    ensure!(!groups.is_empty() || shape.iter().all(is_unit), "only unit dimensions collapse to rank 0");
    let product = |run: &[Dim]| run.iter().try_fold(1i64, |product, size| product.checked_mul((*size)?));
    Ok(runs(shape, groups)?.into_iter().map(product).collect())
}

/// The type of a `collapse_shape` of a tensor or memref. It fails for dimensions that are known not to be contiguous.
pub fn collapsed_type(source: &Type, groups: &[Vec<usize>]) -> Result<Type> {
    let (shaped, shape) = ranked(source)?;
    let mut result = Shaped { shape: Some(collapsed_shape(source, shape, groups)?), layout: None, ..shaped.clone() };
    if !has_identity_layout(shaped) {
        let Strided { strides, offset } = strides_and_offset(source)?;
        let each = runs(shape, groups)?.into_iter().zip(runs(&strides, groups)?);
        let strides = each.map(|(sizes, strides)| collapsed_stride(sizes, strides)).collect::<Result<_>>()?;
        result.layout = Some(Strided { strides, offset }.into());
    }
    result.into_type()
}

fn collapsed_stride(sizes: &[Dim], strides: &[Dim]) -> Result<Dim> {
    // The stride of a unit dimension means nothing, and a dynamic dimension may turn out to be one.
    let innermost = sizes.iter().rposition(|size| *size != Some(1)).unwrap_or(0);
    let known = innermost == 0 || sizes.get(innermost).is_some_and(Option::is_some);
    let result = strides.get(innermost).copied().flatten().filter(|_| known);
    let mut expected = result;
    for (size, stride) in sizes.iter().zip(strides).rev() {
        let apart = *size != Some(1) && expected.zip(*stride).is_some_and(|(expected, stride)| expected != stride);
        ensure!(!apart, "cannot collapse non-contiguous dims");
        expected = times(expected, *size);
    }
    Ok(result)
}

/// The type of an `expand_shape` of a tensor or memref to `shape`.
pub fn expanded_type(source: &Type, shape: &[Dim], groups: &[Vec<usize>]) -> Result<Type> {
    let (shaped, source_shape) = ranked(source)?;
    ensure!(
        collapsed_shape(source, shape, groups)? == source_shape,
        "the expanded shape does not collapse to '{source}'"
    );
    let mut result = Shaped { shape: Some(shape.to_vec()), layout: None, ..shaped.clone() };
    if !has_identity_layout(shaped) {
        let Strided { strides: outer, offset } = strides_and_offset(source)?;
        let mut strides = Vec::new();
        for (sizes, mut stride) in runs(shape, groups)?.into_iter().zip(outer).rev() {
            for size in sizes.iter().rev() {
                strides.push(stride);
                stride = times(stride, *size);
            }
        }
        strides.reverse();
        strides.resize(shape.len(), Some(1));
        result.layout = Some(Strided { strides, offset }.into());
    }
    result.into_type()
}
