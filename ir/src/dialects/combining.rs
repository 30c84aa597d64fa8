//! The ways in which `vector` and `gpu` ops reduce many values to one.

use super::prelude::*;

pub(super) const KINDS: &[&str] = &[
    "add", "mul", "minui", "minsi", "minnumf", "maxui", "maxsi", "maxnumf", "and", "or", "xor", "minimumf", "maximumf",
];

/// Checks that the kind in the attribute `name` can combine the elements of `ty`.
pub(super) fn verify_kind(op: Op<'_>, name: &str, ty: &Type) -> Result<()> {
    let (kind, element) = (op.keyword(name)?, ty.element_or_self());
    let elements = match kind {
        "add" | "mul" => Elements::NUMBER,
        _ if kind.ends_with('f') => Elements::FLOAT,
        _ => Elements::INTEGER | Elements::INDEX,
    };
    require!(op, elements.admits(element), "cannot combine values of type '{element}' by '{kind}'");
    Ok(())
}
