//! Edits that know nothing of programs.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::{Reach, Text};
use crate::reduce::edits::{Edits, chunks};
use crate::reduce::tokens::Tokens;

/// Runs of up to this many tokens are deleted at every position.
const LONGEST_RUN: usize = 6;
/// Above this many tokens, only aligned chunks of them are.
const MOST_TOKENS_FOR_RUNS: usize = 1000;
/// The tool would bring back shorter names than this, such as `%extracted_slice`, when it prints the program.
const LONGEST_PRINTED_NAME: usize = 20;

pub(super) fn lines<'a>(text: &'a Text, edits: &mut Edits<'a, Text>) {
    let lines = || text.case.input.split_inclusive('\n');
    for (place, chunk) in chunks(lines().count()) {
        edits.add(place, move || {
            text.with(&lines().take(chunk.start).chain(lines().skip(chunk.end)).collect::<String>())
        });
    }
}

/// Deletes a group with or without the word before it, empties it, or keeps only its content.
pub(super) fn groups<'a>(text: &'a Text, edits: &mut Edits<'a, Text>) {
    let tokens = text.tokens();
    let statements = tokens.statements(0..tokens.len());
    for group in tokens.groups() {
        let (open, end) = (group.open, group.close + 1);
        let word = open.saturating_sub(1);
        let mut starts = vec![open, word];
        let statement = statements.partition_point(|statement| statement.end <= open);
        starts.extend(statements.get(statement).filter(|_| tokens.get(open) == "{").map(|statement| statement.start));
        edits.add((0, open), text.deleting(&tokens, Some(open + 1..group.close)));
        for start in starts {
            edits.add((0, open), text.deleting(&tokens, Some(start..end)));
            edits.add((1, open), text.deleting(&tokens, [start..open + 1, group.close..end]));
        }
    }
}

pub(super) fn lists<'a>(text: &'a Text, edits: &mut Edits<'a, Text>) {
    let tokens = text.tokens();
    for group in tokens.groups() {
        let elements = tokens.elements(group);
        for ((round, _), chunk) in chunks(elements.len()) {
            let dropped = Tokens::with_comma(&elements, chunk);
            edits.add((round, dropped.start), text.deleting(&tokens, Some(dropped)));
        }
    }
}

pub(super) fn runs<'a>(text: &'a Text, edits: &mut Edits<'a, Text>) {
    let tokens = text.tokens();
    for (place, chunk) in chunks(tokens.len()) {
        edits.add(place, text.deleting(&tokens, Some(chunk)));
    }
    if tokens.len() > MOST_TOKENS_FOR_RUNS {
        return;
    }
    for start in 0..tokens.len() {
        // A group counts as one token here, so that brackets stay balanced.
        let ends = std::iter::successors(Some(start), |&end| (end < tokens.len()).then(|| tokens.skip(end)));
        let ends: Vec<usize> = ends.skip(1).take(LONGEST_RUN).collect();
        for &end in ends.iter().rev() {
            edits.add((usize::MAX, start), text.deleting(&tokens, Some(start..end)));
        }
    }
}

/// Shortens a name, a string or a number, everywhere at once.
pub(super) fn words<'a>(text: &'a Text, edits: &mut Edits<'a, Text>) {
    let tokens = text.tokens();
    let words: indexmap::IndexSet<&str> = (0..tokens.len()).map(|index| tokens.get(index)).collect();
    let op_names: FxHashSet<&str> =
        (1..tokens.len()).filter(|&i| tokens.get(i) == "(").map(|i| tokens.get(i - 1)).collect();
    for (position, &word) in words.iter().enumerate() {
        let unused = |sigil: char| ('f'..='z').map(|c| format!("{sigil}{c}")).find(|name| !words.contains(&**name));
        let shorter = match word.chars().next() {
            Some(sigil @ ('%' | '^')) if word.len() > LONGEST_PRINTED_NAME => Vec::from_iter(unused(sigil)),
            Some(sigil @ '@') => Vec::from_iter(unused(sigil)),
            _ if text.reach != Reach::Tokens => Vec::new(),
            Some('"') if !op_names.contains(word) => vec![r#""a""#.to_owned()],
            Some('0'..='9') if word.parse::<u128>().is_ok() => vec!["1".to_owned()],
            _ => Vec::new(),
        };
        for replacement in shorter {
            let tokens = Rc::clone(&tokens);
            edits.add((0, position), move || {
                let uses = (0..tokens.len()).filter(|&index| tokens.get(index) == word);
                text.with(&tokens.replace(uses.map(|index| (index..index + 1, &replacement))))
            });
        }
    }
}
