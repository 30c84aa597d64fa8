mod access;
mod allocation;
mod global;
mod views;

pub(super) use self::allocation::verify_layout_symbols;
use super::prelude::*;
use super::shaped::{shape_of, shaped_of, verify_same_element};

const RANKED: TypeSet = TypeSet::RANKED_MEMREF;

pub(super) fn ops() -> Vec<OpDef> {
    [allocation::ops(), global::ops(), access::ops(), views::ops()].into_iter().flatten().collect()
}

fn verify_alignment(op: Op<'_>) -> Result<()> {
    let is_valid = |bytes: i64| u64::try_from(bytes).is_ok_and(u64::is_power_of_two);
    require!(op, op.attr("alignment").and_then(Attribute::as_i64).is_none_or(is_valid), "alignment must be power of 2");
    Ok(())
}

/// Adds an optional alignment.
fn aligned(def: OpDef) -> OpDef {
    def.optional_attr("alignment", AttrRule::Int(Elements::I64)).verify(verify_alignment)
}

fn verify_same_space(op: Op<'_>, first: &str, second: &str) -> Result<()> {
    let same = shaped_of(op, first)?.memory_space == shaped_of(op, second)?.memory_space;
    require!(op, same, "different memory spaces specified for '{first}' and '{second}'");
    Ok(())
}

fn verify_same_element_and_space(op: Op<'_>, first: &str, second: &str) -> Result<()> {
    verify_same_element(op, first, second)?;
    verify_same_space(op, first, second)
}

fn verify_identity_layouts(op: Op<'_>) -> Result<()> {
    for name in ["source", "result"] {
        require!(
            op,
            crate::shapes::has_identity_layout(shaped_of(op, name)?),
            "'{name}' must have the identity layout"
        );
    }
    Ok(())
}

fn verify_rank_one(op: Op<'_>, name: &str) -> Result<()> {
    require!(op, shape_of(op, name)?.len() == 1, "'{name}' must have rank 1");
    Ok(())
}
