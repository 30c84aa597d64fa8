//! Edits of the text itself. They are all that is left when the target cannot read or print the program, and they
//! reach what custom syntax ties together, such as a clause that stands for an operand, an argument and an attribute.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::edits::{Edits, Family, Subject, chunks};
use super::tokens::{Tokens, balance};
use crate::tool::Case;

/// Runs of up to this many tokens are deleted at every position.
const LONGEST_RUN: usize = 6;
/// Above this many tokens, only aligned chunks of them are.
const MOST_TOKENS_FOR_RUNS: usize = 1000;

/// The tool would bring back shorter names than this, such as `%extracted_slice`, when it prints the program.
const LONGEST_PRINTED_NAME: usize = 20;

pub(super) struct Text {
    case: Case,
    /// The tool reads it, so no edit is worth a try that breaks a pair of brackets.
    is_readable: bool,
}

impl Text {
    pub(super) fn new(case: Case, is_readable: bool) -> Self {
        Self { case, is_readable }
    }

    fn with(&self, text: &str) -> Option<Self> {
        let lines = text.lines().map(str::trim_end).filter(|line| !line.is_empty());
        let case = Case { input: lines.flat_map(|line| [line, "\n"]).collect(), args: self.case.args.clone() };
        (!self.is_readable || [[0; 3], balance(&self.case.input)].contains(&balance(text)))
            .then(|| Self::new(case, self.is_readable))
    }

    fn tokens(&self) -> Rc<Tokens<'_>> {
        Rc::new(Tokens::new(&self.case.input))
    }

    /// An edit that deletes ranges of tokens.
    fn deleting<'a, R: IntoIterator<Item = Range<usize>> + 'a>(
        &'a self,
        tokens: &Rc<Tokens<'a>>,
        ranges: R,
    ) -> impl FnOnce() -> Option<Self> + use<'a, R> {
        let tokens = Rc::clone(tokens);
        move || self.with(&tokens.replace(ranges.into_iter().map(|range| (range, ""))))
    }
}

impl Subject for Text {
    const FAMILIES: &'static [(&'static str, Family<Self>)] = &[
        ("comments", comments),
        ("statements", statements),
        ("lines", lines),
        ("bracket groups", groups),
        ("lists", lists),
        ("tokens", runs),
        ("values", values),
        ("words", words),
    ];

    fn case(&self) -> Case {
        self.case.clone()
    }

    fn taken_as(self, case: &Case) -> Self {
        Self::new(case.clone(), self.is_readable)
    }
}

fn comments<'a>(text: &'a Text, edits: &mut Edits<'a, Text>) {
    let tokens = text.tokens();
    let comments: Vec<_> = (0..tokens.len()).filter(|&i| tokens.get(i).starts_with("//")).map(|i| i..i + 1).collect();
    edits.add((0, 0), text.deleting(&tokens, comments));
}

/// Deletes runs of the statements of one body, the longest first, and keeps a braced statement alone.
fn statements<'a>(text: &'a Text, edits: &mut Edits<'a, Text>) {
    let tokens = text.tokens();
    let bodies = tokens.groups().filter(|group| tokens.get(group.open) == "{").map(|group| group.open + 1..group.close);
    for body in std::iter::once(0..tokens.len()).chain(bodies) {
        let statements = tokens.statements(body.clone());
        for (_, chunk) in chunks(statements.len()) {
            let run = statements[chunk.start].start..statements[chunk.end - 1].end;
            let mut add = |ranges: Vec<Range<usize>>| {
                let deleted: usize = ranges.iter().map(Range::len).sum();
                edits.add((deleted.leading_zeros() as usize, run.start), text.deleting(&tokens, ranges));
            };
            add(vec![run.clone()]);
            if chunk.len() == 1 && tokens.get(run.end - 1) == "}" {
                add(vec![body.start..run.start, run.end..body.end]);
            }
        }
    }
}

fn lines<'a>(text: &'a Text, edits: &mut Edits<'a, Text>) {
    let lines = || text.case.input.split_inclusive('\n');
    for (place, chunk) in chunks(lines().count()) {
        edits.add(place, move || {
            text.with(&lines().take(chunk.start).chain(lines().skip(chunk.end)).collect::<String>())
        });
    }
}

/// Deletes a group with or without the word before it, empties it, or keeps only its content.
fn groups<'a>(text: &'a Text, edits: &mut Edits<'a, Text>) {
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

fn lists<'a>(text: &'a Text, edits: &mut Edits<'a, Text>) {
    let tokens = text.tokens();
    for group in tokens.groups() {
        let elements = tokens.elements(group);
        for ((round, _), chunk) in chunks(elements.len()) {
            let dropped = Tokens::with_comma(&elements, chunk);
            edits.add((round, dropped.start), text.deleting(&tokens, Some(dropped)));
        }
    }
}

fn runs<'a>(text: &'a Text, edits: &mut Edits<'a, Text>) {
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

/// Writes a number for a value, since many ops take a size or a bound either way.
fn values<'a>(text: &'a Text, edits: &mut Edits<'a, Text>) {
    let tokens = text.tokens();
    let is_listed = |&index: &usize| matches!(tokens.get(index + 1), "," | "]" | ")" | "to" | "step" | "{");
    for index in (0..tokens.len()).filter(|&index| tokens.get(index).starts_with('%')).filter(is_listed) {
        for number in ["1", "0"] {
            let tokens = Rc::clone(&tokens);
            edits.add((0, index), move || text.with(&tokens.replace([(index..index + 1, number)])));
        }
    }
}

/// Shortens a name, a string or a number, everywhere at once.
fn words<'a>(text: &'a Text, edits: &mut Edits<'a, Text>) {
    let tokens = text.tokens();
    let words: indexmap::IndexSet<&str> = (0..tokens.len()).map(|index| tokens.get(index)).collect();
    let op_names: FxHashSet<&str> =
        (1..tokens.len()).filter(|&i| tokens.get(i) == "(").map(|i| tokens.get(i - 1)).collect();
    for (position, &word) in words.iter().enumerate() {
        let unused = |sigil: char| ('a'..='z').map(|c| format!("{sigil}{c}")).find(|name| !words.contains(&**name));
        let shorter = match word.chars().next() {
            Some(sigil @ ('%' | '^')) if word.len() > LONGEST_PRINTED_NAME => Vec::from_iter(unused(sigil)),
            Some(sigil @ '@') => Vec::from_iter(unused(sigil)),
            Some('"') if !op_names.contains(word) => vec![r#""""#.to_owned(), r#""a""#.to_owned()],
            Some('0'..='9') if word.parse::<u128>().is_ok() => vec!["0".to_owned(), "1".to_owned()],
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
