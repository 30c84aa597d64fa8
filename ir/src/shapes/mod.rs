//! The type computations of tensors, buffers and affine loops. The verifier checks ops against these, so an op that
//! is built with them is valid.

mod layout;
mod lists;
mod reshape;
mod scopes;
mod slice;
#[cfg(test)]
mod tests;

pub use layout::strides_and_offset;
pub(crate) use layout::{has_identity_layout, transposed_type};
pub use lists::{Mixed, mixed, reassociation, reassociation_attribute};
pub use reshape::{collapsed_type, expanded_type};
pub use scopes::{AffineRole, AffineScopes};
pub use slice::{Slice, kept_dims};

use crate::{Dim, Error, Result, Shaped, Type};

fn ranked(ty: &Type) -> Result<(&Shaped, &[Dim])> {
    ty.as_shaped().zip(ty.shape()).ok_or_else(|| Error::new(format!("expected a ranked type, but got '{ty}'")))
}

/// A result that overflows is dynamic, here and in [`times`].
fn plus(a: Dim, b: Dim) -> Dim {
    a?.checked_add(b?)
}

/// Zero times a dynamic number is still zero.
fn times(a: Dim, b: Dim) -> Dim {
    if a == Some(0) || b == Some(0) { Some(0) } else { a?.checked_mul(b?) }
}
