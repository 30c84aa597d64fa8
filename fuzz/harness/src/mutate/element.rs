//! Replaces a scalar type by another throughout the program.

use fastrand::Rng;
use shakedown_ir::Type;

use super::boundary;
use super::edit::{Edit, one_in, pick};
use crate::generic::{retype, types_around};

const INTEGERS: &[&str] =
    &["i0", "i1", "i1", "i2", "i4", "i7", "i8", "i16", "i32", "i48", "i64", "i128", "index", "index", "si8", "ui32"];
const FLOATS: &[&str] = &["f16", "bf16", "f32", "f64", "f80", "f128", "tf32", "f8E5M2", "f8E4M3FN", "f4E2M1FN"];
const OTHERS: &[&str] =
    &["complex<f32>", "complex<i32>", "!llvm.ptr", "vector<2xf32>", "vector<i8>", "memref<f32>", "none", "tuple<>"];

pub(super) fn apply(edit: &mut Edit<'_>) -> Option<()> {
    let types = types_around(edit.op()?);
    let whole = pick(edit.rng, types)?;
    let old = whole.element_or_self().clone();
    let new = other_than(&old, edit.rng)?;
    // Only the elements of shaped types change where indices must stay as they are.
    if whole != old && (old.is_index() || one_in(edit.rng, 5)) {
        let new = whole.with_element(new).ok()?;
        return retype(&mut edit.module, |ty| (*ty == whole).then(|| new.clone()));
    }
    retype(&mut edit.module, |ty| (*ty == old).then(|| new.clone()))
}

/// Mostly a type of the same family.
pub(super) fn other_than(old: &Type, rng: &mut Rng) -> Option<Type> {
    if old.as_opaque().is_some() && !one_in(rng, 6) {
        return reword(&old.to_string(), rng)?.parse().ok();
    }
    let family = match rng.u8(..10) {
        0 => OTHERS,
        1..=2 if old.is_float() => INTEGERS,
        1 => FLOATS,
        _ if old.is_float() => FLOATS,
        _ => INTEGERS,
    };
    rng.choice(family)?.parse().ok().filter(|new| new != old)
}

/// The text of a dialect's type, with a scalar type or a number in it changed.
fn reword(text: &str, rng: &mut Rng) -> Option<String> {
    let inside = INTEGERS.iter().chain(FLOATS).filter(|name| text.contains(&format!("{name}>")));
    match pick(rng, inside) {
        Some(old) if !one_in(rng, 3) => {
            let family = if rng.bool() { INTEGERS } else { FLOATS };
            Some(text.replace(&format!("{old}>"), &format!("{}>", rng.choice(family)?)))
        }
        _ => boundary::renumber(text, rng),
    }
}
