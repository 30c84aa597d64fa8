//! Changes a parameter of a dialect's own type or attribute, in the same way throughout the program.
//!
//! Such a value is only text to us. An error in it stops the target's parser, which is dear to a packed run, so the
//! changes keep its form, or take a form that another value shows.

mod number;
mod syntax;
#[cfg(test)]
mod tests;

use fastrand::Rng;
use shakedown_ir::{Module, Op, PrintOptions, Type};

use super::edit::{Edit, one_in, pick};
use super::{element, shape};
use crate::generic::{retype, types_around};
pub use number::number_class;
use syntax::{List, key, lists, replace_whole, rewrite_values, value_end};
pub use syntax::{Token, dialect_values, tokens};

/// A smaller number that stands in two places is mostly there by chance.
const LEAST_TELLING_NUMBER: u64 = 5;
const MOST_DONOR_OPS: usize = 40;

pub(super) fn apply(edit: &mut Edit<'_>) -> Option<()> {
    let op = edit.module.op(edit.op).ok()?;
    let mut values = values_of([op]);
    // A module or a function holds the parameters of all that is in it.
    if one_in(edit.rng, 5) {
        values.extend(values_of(std::iter::successors(op.parent(), |op| op.parent())));
    }
    let value = pick(edit.rng, values)?;
    let others = values_of(edit.donor.walk().take(MOST_DONOR_OPS));
    let old = spelled_out(&edit.module);
    let change = |_| match edit.rng.u8(..10) {
        0..=4 => renumber(&old, &value, &others, edit.rng),
        5..=6 => change_nested_type(&old, &value, edit.rng),
        _ => change_list(&old, &value, &others, edit.rng),
    };
    edit.module = (0..4).find_map(change)?;
    Some(())
}

/// The distinct values with parameters among the types and attributes of `ops`, nested ones included.
fn values_of<'m>(ops: impl IntoIterator<Item = Op<'m>>) -> Vec<String> {
    let mut texts = indexmap::IndexSet::<String, rustc_hash::FxBuildHasher>::default();
    for op in ops {
        let attributes = op.properties().entries().iter().chain(op.attributes().entries());
        texts.extend(attributes.filter(|(_, value)| value.as_dense().is_none()).map(|(_, value)| value.to_string()));
        texts.extend(types_around(op).iter().map(Type::to_string));
    }
    let values = texts.iter().flat_map(|text| dialect_values(text).map(|range| &text[range]));
    let mut values: Vec<_> = values.filter(|value| value.ends_with('>')).map(str::to_owned).collect();
    values.sort_unstable();
    values.dedup();
    values
}

fn spelled_out(module: &Module) -> String {
    let mut options = PrintOptions::GENERIC;
    options.inline_aliases = true;
    module.print(options)
}

fn reread(old: &str, new: &str) -> Option<Module> {
    (new != old && number::overflows(new) <= number::overflows(old)).then(|| Module::parse(new).ok())?
}

fn renumber(program: &str, value: &str, others: &[String], rng: &mut Rng) -> Option<Module> {
    let token = pick(rng, tokens(value).into_iter().filter(|token| token.number().is_some()))?;
    let new = number::other_than(&token, value, others, rng)?.to_string();
    let changed = match rng.u8(..4) {
        // A degree is also the size of tensors, and a modulus is also among the parameters of a scheme.
        0..=1 if token.number()? >= LEAST_TELLING_NUMBER => replace_whole(program, token.text, &new),
        2 if token.number()? >= LEAST_TELLING_NUMBER => {
            rewrite_values(program, |value| replace_whole(value, token.text, &new))
        }
        _ => {
            let start = |list: &List<'_>| list.text.as_ptr() as usize - value.as_ptr() as usize;
            let around = |list: &List<'_>| (start(list)..start(list) + list.text.len()).contains(&token.start);
            let list = lists(value).filter(|list| list.head.len() > 1 && around(list)).last()?;
            let (mut renumbered, at) = (list.text.to_owned(), token.start - start(&list));
            renumbered.replace_range(at..at + token.text.len(), &new);
            rewrite_values(program, |value| value.replace(list.text, &renumbered))
        }
    };
    reread(program, &changed)
}

/// The values that an op takes out of a dialect's type have the nested type, so it mostly changes outside too.
fn change_nested_type(program: &str, value: &str, rng: &mut Rng) -> Option<Module> {
    let nested = |token: &Token<'_>| {
        let text = &value[token.start..value_end(value, token.start)?];
        // `none` is far more often the case of an enum.
        Some((text, text.parse::<Type>().ok().filter(|_| text != "none")?, &value[..token.start]))
    };
    let (text, old, before) = pick(rng, tokens(value).iter().filter_map(nested))?;

    let is_reshaped = old.as_shaped().is_some() || before.ends_with('<') && one_in(rng, 4);
    let new = if is_reshaped { shape::other_than(&old, rng) } else { element::other_than(&old, rng) }?;
    let replace = |value: &str| replace_whole(value, text, &new.to_string());
    (!before.ends_with(" : ") || new.signless_width().is_some()).then_some(())?;
    let mut module = reread(program, &rewrite_values(program, replace))?;
    if !one_in(rng, 4) {
        // Nothing outside may have that type.
        _ = retype(&mut module, |ty| (*ty == old).then(|| new.clone()));
    }
    Some(module)
}

fn change_list(program: &str, value: &str, others: &[String], rng: &mut Rng) -> Option<Module> {
    let list = pick(rng, lists(value).filter(|list| list.head.len() > 1))?;
    let alike = others.iter().flat_map(|other| lists(other));
    let alike = pick(rng, alike.filter(|other| other.head == list.head && other.text != list.text));
    let items = match alike {
        Some(other) if !one_in(rng, 4) => cross(&list.items, &other.items, rng),
        _ => rearrange(&list, rng),
    };
    let new = list.with_items(&items?);
    reread(program, &rewrite_values(program, |value| value.replace(list.text, &new)))
}

/// Takes over one difference: a field that only one of the two has, or the other's item in the same place.
fn cross<'t>(own: &[&'t str], other: &[&'t str], rng: &mut Rng) -> Option<Vec<&'t str>> {
    let mut items = own.to_vec();
    let find = |items: &[&str], item: &str| items.iter().position(|it| key(it).is_some() && key(it) == key(item));
    let optional = own.iter().position(|item| key(item).is_some() && find(other, item).is_none());
    if let Some(position) = optional.filter(|_| rng.bool()) {
        items.remove(position);
        return Some(items);
    }
    let (position, &item) = pick(rng, other.iter().enumerate().filter(|(_, item)| !own.contains(item)))?;
    match (key(item), find(own, item)) {
        // A nested type changes through its own list, and so in its other places too.
        (Some(_), Some(place)) if own[place].contains('!') => return None,
        (Some(_), Some(place)) => items[place] = item,
        (Some(_), None) => items.insert(position.min(own.len()), item),
        (None, _) if own.len() == other.len() && own.len() > 1 => items[position] = item,
        (None, _) => items = other.to_vec(),
    }
    Some(items)
}

/// With no other value to learn from, a list of like items changes its length or order. A last field is often optional.
fn rearrange<'t>(list: &List<'t>, rng: &mut Rng) -> Option<Vec<&'t str>> {
    let mut items = list.items.clone();
    let (first, second) = (rng.choice(0..items.len())?, rng.choice(0..items.len())?);
    let form = |item: &str| item.chars().filter(|c| !c.is_ascii_digit()).collect::<String>();
    let is_uniform = items.iter().all(|item| key(item).is_none() && form(item) == form(items[0]));
    let is_sequence = is_uniform && (items.len() > 1 || list.head.ends_with('['));
    match rng.u8(..4) {
        _ if key(items[first]).is_some() && first > 0 && first + 1 == items.len() && one_in(rng, 4) => {
            items.truncate(first)
        }
        _ if !is_sequence => return None,
        0 if first != second => items.swap(first, second),
        0..=1 => items.push(items[first]),
        2 if items.len() > 2 => items.truncate(1),
        _ => _ = items.remove(first),
    }
    Some(items).filter(|items| !items.is_empty())
}
