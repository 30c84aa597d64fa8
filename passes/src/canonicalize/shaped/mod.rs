//! Rules for `tensor` and `memref`, most of which the two share.

mod buffers;
mod casts;
mod elements;
mod reshapes;
mod sizes;
mod slices;

use shakedown_ir::{Dim, Shaped, Type};

pub(super) use self::casts::absorb_casts;
pub(super) use self::elements::{position_in, reshaped_constant, splat_constant};
use crate::rewrite::RuleTable;

pub(super) const RULES: &[RuleTable] =
    &[sizes::RULES, casts::RULES, slices::RULES, reshapes::RULES, elements::RULES, buffers::RULES];

fn with_shape(ty: &Type, shape: Vec<Dim>) -> Option<Type> {
    Shaped { shape: Some(shape), ..ty.as_shaped()?.clone() }.into_type().ok()
}
