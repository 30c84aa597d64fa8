//! Where the elements of a buffer lie.

use super::{plus, ranked, times};
use crate::error::{bail, ensure};
use crate::{AffineExpr, AffineKind, AffineMap, AffineOp, AttrKind, Dim, Error, Result, Shaped, Strided, Type};

/// The strides and offset of a ranked memref. It fails for a layout that has none, such as a tiled one.
pub fn strides_and_offset(memref: &Type) -> Result<Strided> {
    let (shaped, shape) = ranked(memref)?;
    let strided = match shaped.layout.as_ref().map(|layout| layout.kind()) {
        None => Some(row_major(shape)),
        Some(AttrKind::Strided(strided)) => Some(strided.clone()),
        Some(AttrKind::AffineMap(map)) if map.is_identity() => Some(row_major(shape)),
        Some(AttrKind::AffineMap(map)) => linear(map),
        Some(_) => None,
    };
    strided.filter(|_| memref.as_memref().is_some()).ok_or_else(|| Error::new(format!("'{memref}' is not strided")))
}

/// Whether the layout is absent, or spells out the identity map as `strided<[1]>` does.
pub(crate) fn has_identity_layout(shaped: &Shaped) -> bool {
    shaped.layout.as_ref().is_none_or(|layout| match layout.kind() {
        AttrKind::Strided(strided) => strided.strides == [Some(1)] && strided.offset == Some(0),
        AttrKind::AffineMap(map) => map.is_identity(),
        _ => false,
    })
}

fn row_major(shape: &[Dim]) -> Strided {
    // MLIR makes the strides outside an empty dimension dynamic.
    let step = |stride: &mut Dim, size: &Dim| Some(std::mem::replace(stride, times(*stride, size.filter(|n| *n > 0))));
    let mut strides: Vec<Dim> = shape.iter().rev().scan(Some(1), step).collect();
    strides.reverse();
    Strided { strides, offset: Some(0) }
}

fn linear(map: &AffineMap) -> Option<Strided> {
    let [address] = map.results.as_slice() else { return None };
    let mut strided = Strided { strides: vec![Some(0); map.dims], offset: Some(0) };
    add_terms(address, Some(1), &mut strided).map(|()| strided)
}

/// Adds `expr * factor` to the strides and the offset.
fn add_terms(expr: &AffineExpr, factor: Dim, sum: &mut Strided) -> Option<()> {
    match expr.kind() {
        AffineKind::Dim(position) => {
            let stride = sum.strides.get_mut(*position)?;
            *stride = plus(*stride, factor);
        }
        AffineKind::Symbol(_) | AffineKind::Constant(_) => {
            sum.offset = plus(sum.offset, times(factor, expr.as_constant()));
        }
        AffineKind::Binary(AffineOp::Add, lhs, rhs) => {
            add_terms(lhs, factor, sum)?;
            add_terms(rhs, factor, sum)?;
        }
        AffineKind::Binary(AffineOp::Mul, lhs, rhs) => {
            let (term, scale) = if rhs.has_dims() { (rhs, lhs) } else { (lhs, rhs) };
            add_terms(term, times(factor, scale.as_constant()), sum)?;
        }
        AffineKind::Binary(..) => return None,
    }
    Some(())
}

/// The type of a `memref.transpose`, whose dimension `i` is dimension `permutation[i]` of the source.
pub(crate) fn transposed_type(source: &Type, permutation: &[usize]) -> Result<Type> {
    let ((shaped, shape), Strided { strides, offset }) = (ranked(source)?, strides_and_offset(source)?);
    ensure!(permutation.len() == shape.len(), "expected a permutation map of same rank as the input");
    let permute = |list: &[Dim]| permutation.iter().map(|at| list.get(*at).copied()).collect::<Option<Vec<_>>>();
    let Some((shape, strides)) = permute(shape).zip(permute(&strides)) else { bail!("expected a permutation") };
    Shaped { shape: Some(shape), layout: Some(Strided { strides, offset }.into()), ..shaped.clone() }.into_type()
}
