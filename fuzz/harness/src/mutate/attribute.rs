//! Gives an attribute a boundary value, another length or order, or removes it.

use fastrand::Rng;
use shakedown_ir::{AttrKind, Attribute, SymbolRef};

use super::edit::{Edit, one_in, pick};
use super::{boundary, element, shape};
use crate::generic::is_structural;

pub(super) fn apply(edit: &mut Edit<'_>) -> Option<()> {
    let op = edit.module.op(edit.op).ok()?;
    let entries = op.properties().entries().iter().chain(op.attributes().entries());
    let (name, old) = pick(edit.rng, entries.filter(|(name, _)| !is_structural(name)))?.clone();
    match vary(&old, edit.rng).filter(|_| !one_in(edit.rng, 10)) {
        Some(new) if new == old => None,
        Some(new) => edit.module.set_attr(edit.op, &name, new).ok(),
        None => edit.module.remove_attr(edit.op, &name).ok(),
    }
}

fn vary(old: &Attribute, rng: &mut Rng) -> Option<Attribute> {
    match old.kind() {
        AttrKind::Integer(number) => Attribute::number(boundary::near(number.to_i64()?, rng), number.ty()).ok(),
        AttrKind::Float(_) | AttrKind::Dense(_) => boundary::constant(&old.ty()?, rng),
        AttrKind::IntArray(ty, values) => {
            let unused = 64 - ty.bit_width()?;
            let fit = |value: i64| if ty.is_bool() { value & 1 } else { value << unused >> unused };
            let values = vary_list(values, rng, |&value, rng| Some(fit(boundary::near(value, rng))))?;
            Attribute::new(AttrKind::IntArray(ty.clone(), values)).ok()
        }
        AttrKind::Array(items) => Attribute::array(vary_list(items, rng, vary)?).ok(),
        AttrKind::Dictionary(dictionary) => {
            let (name, value) = rng.choice(dictionary.entries())?;
            Attribute::new(AttrKind::Dictionary(dictionary.with(name, vary(value, rng)?))).ok()
        }
        AttrKind::Type(ty) if rng.bool() => Attribute::of_type(shape::other_than(ty, rng)?).ok(),
        AttrKind::Type(ty) => Attribute::of_type(element::other_than(ty, rng)?).ok(),
        AttrKind::String(..) => Some(Attribute::string(rng.choice(["", "private", "nested", "{}", "func.func"])?)),
        AttrKind::SymbolRef(symbol) if rng.bool() => {
            Some(SymbolRef { root: symbol.root.clone(), nested: vec![symbol.root.clone()] }.into())
        }
        AttrKind::SymbolRef(_) => Some(Attribute::symbol("missing")),
        AttrKind::AffineMap(_) if !one_in(rng, 4) => vary_map(&old.to_string(), rng)?.parse().ok(),
        _ => boundary::renumber(&old.to_string(), rng)?.parse().ok(),
    }
}

fn vary_list<T: Clone>(old: &[T], rng: &mut Rng, vary: impl Fn(&T, &mut Rng) -> Option<T>) -> Option<Vec<T>> {
    let mut new = old.to_vec();
    let (first, second) = (rng.choice(0..old.len())?, rng.choice(0..old.len())?);
    match rng.u8(..12) {
        0 => new.clear(),
        1 => drop(new.remove(first)),
        2 => new.push(old[first].clone()),
        3..=4 if first != second => new.swap(first, second),
        5 if first != second => new[first] = old[second].clone(),
        _ => new[first] = vary(&old[first], rng)?,
    }
    Some(new)
}

/// The text of an affine map with its results changed.
fn vary_map(text: &str, rng: &mut Rng) -> Option<String> {
    let (inputs, results) = text.strip_suffix(")>")?.split_once(" -> (")?;
    let names: Vec<_> = inputs.split(['(', ')', '[', ']', ',', ' ']).skip(1).filter(|name| !name.is_empty()).collect();
    let results: Vec<String> = results.split(", ").map(str::to_owned).collect();
    let results = vary_list(&results, rng, |old, rng| {
        let number = boundary::near(1, rng).max(-i64::MAX).to_string();
        let term = rng.choice(&names).filter(|_| rng.bool()).map_or(number, |name| (*name).to_owned());
        // Only a sum may join two dimensions.
        let operator = if term.starts_with('d') { "+" } else { rng.choice(["+", "*", "mod", "floordiv", "ceildiv"])? };
        Some(if one_in(rng, 3) { term } else { format!("({old}) {operator} {term}") })
    })?;
    Some(format!("{inputs} -> ({})>", results.join(", ")))
}
