//! Shrinks the inside of a dialect's own types and attributes. Each edit is made wherever the same text occurs, so
//! that types which were equal stay equal.

use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};

use super::Text;
use crate::reduce::edits::{Edits, chunks};
use crate::reduce::tokens::{Group, Tokens};

/// A number of at most this many digits reads as well as any, and a smaller one would only look as if it mattered.
const MOST_DIGITS: usize = 5;
/// They suit a modulus as well as a size, a width or an offset.
const SHORT_NUMBERS: [&str; 6] = ["17", "97", "193", "257", "769", "65537"];
/// How many others are tried in the place of a type or an attribute.
const CHOICES: usize = 3;

pub(super) fn edits<'a>(text: &'a Text, edits: &mut Edits<'a, Text>) {
    let tokens = text.tokens();
    let head = |group: Group| tokens.get(group.open.saturating_sub(1));
    let is_dialects = |group: Group| tokens.get(group.open) == "<" && head(group).starts_with(['!', '#']);
    let mut end = 0;
    let inside = tokens.groups().filter(|&group| {
        end = if is_dialects(group) { end.max(group.close) } else { end };
        group.open < end
    });
    let whole = |group: Group| tokens.text(group.open - usize::from(is_dialects(group))..group.close + 1);
    let distinct: IndexMap<&str, Group> = inside.map(|group| (whole(group), group)).collect();
    for (position, (&old, &group)) in distinct.iter().enumerate() {
        let mut replace = |round: usize, new: String| {
            edits.add((round, position), move || text.with(&text.case.input.replace(old, &new)));
        };
        if is_dialects(group) {
            let shorter = distinct.iter().filter(|(new, other)| new.len() < old.len() && is_dialects(**other));
            let fits =
                |new: &str, other: Group| head(other) == head(group) || new[..1] == old[..1] && old.contains(new);
            for (new, _) in shorter.filter(|(new, other)| fits(new, **other)).take(CHOICES) {
                replace(0, (*new).to_owned());
            }
            replace(0, head(group).to_owned());
        }
        let own = Tokens::new(old);
        let elements = own.groups().next().map(|group| own.elements(group)).unwrap_or_default();
        for ((round, _), chunk) in chunks(elements.len()).filter(|(_, chunk)| chunk.len() < elements.len()) {
            replace(round, own.replace([(Tokens::with_comma(&elements, chunk), "")]));
        }
    }
    let words = distinct.values().flat_map(|group| group.open..group.close).map(|index| tokens.get(index));
    let is_long = |word: &&str| word.len() > MOST_DIGITS && word.bytes().all(|byte| byte.is_ascii_digit());
    let present: IndexSet<&str> = words.collect();
    for (position, old) in present.iter().copied().filter(is_long).enumerate() {
        // Numbers that differ go on differing.
        for new in SHORT_NUMBERS.into_iter().filter(|new| !present.contains(new)).take(2) {
            let tokens = Rc::clone(&tokens);
            edits.add((usize::MAX, position), move || {
                let uses = (0..tokens.len()).filter(|&index| tokens.get(index) == old);
                text.with(&tokens.replace(uses.map(|index| (index..index + 1, new))))
            });
        }
    }
}
