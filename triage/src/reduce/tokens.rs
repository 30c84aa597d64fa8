//! A lexer that accepts any text, since what crashes a parser need not be MLIR.

use std::ops::Range;

use lazy_regex::regex;

/// The size of a text, which spacing and the length of names do not change: a word or any other character is one.
/// So is each digit of a constant in hexadecimal, or it would count for less than a list of two of its elements.
pub(crate) fn count(text: &str) -> usize {
    let mut in_word = false;
    let starts_token = |&byte: &u8| {
        let continues = std::mem::replace(&mut in_word, is_in_word(byte)) && in_word;
        !continues && !byte.is_ascii_whitespace()
    };
    let digits = regex!(r#"(?-u)"0x[0-9A-Fa-f]+""#).find_iter(text).map(|blob| blob.len() - r#""0x""#.len());
    text.bytes().filter(starts_token).count() + digits.sum::<usize>()
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | 0x80..)
}

/// A pair of matching brackets, by the indices of their tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Group {
    pub(super) open: usize,
    pub(super) close: usize,
}

#[derive(Clone)]
pub(super) struct Tokens<'a> {
    text: &'a str,
    spans: Vec<Range<usize>>,
    /// For each opening bracket that is closed, where.
    closers: Vec<Option<usize>>,
}

impl<'a> Tokens<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        // A comment, a string, an arrow or comparison, a name or number with its sigil, or any other character.
        let token = regex!(r#"//.*|@?"(?:[^"\\\n]|\\.)*"|->|>=|<=|[%@#!^]?[A-Za-z0-9_.$]+|\S"#);
        let spans: Vec<_> = token.find_iter(text).map(|token| token.range()).collect();
        let mut closers = vec![None; spans.len()];
        let mut open: Vec<(usize, &str)> = Vec::new();
        for (index, span) in spans.iter().enumerate() {
            match &text[span.clone()] {
                "(" => open.push((index, ")")),
                "[" => open.push((index, "]")),
                "{" => open.push((index, "}")),
                "<" => open.push((index, ">")),
                closer @ (")" | "]" | "}" | ">") => {
                    while closer != ">" && open.last().is_some_and(|last| last.1 == ">") {
                        open.pop();
                    }
                    if let Some((opener, _)) = open.pop_if(|last| last.1 == closer) {
                        closers[opener] = Some(index);
                    }
                }
                _ => {}
            }
        }
        Self { text, spans, closers }
    }

    pub(super) fn len(&self) -> usize {
        self.spans.len()
    }

    /// The token's text; empty past the end.
    pub(super) fn get(&self, index: usize) -> &'a str {
        self.spans.get(index).map_or("", |span| &self.text[span.clone()])
    }

    /// The bytes that a range of tokens covers. An empty range covers the gap before its start.
    fn span(&self, tokens: Range<usize>) -> Range<usize> {
        let start = self.spans.get(tokens.start).map_or(self.text.len(), |span| span.start);
        start..if tokens.is_empty() { start } else { self.spans[tokens.end - 1].end }
    }

    pub(super) fn text(&self, tokens: Range<usize>) -> &'a str {
        &self.text[self.span(tokens)]
    }

    /// The whole line on which a token stands.
    pub(super) fn line(&self, index: usize) -> &'a str {
        let at = self.span(index..index).start;
        let start = self.text[..at].rfind('\n').map_or(0, |end| end + 1);
        self.text[start..].lines().next().unwrap_or_default()
    }

    pub(super) fn starts_line(&self, index: usize) -> bool {
        index == 0 || index < self.len() && self.text[self.spans[index - 1].end..self.spans[index].start].contains('\n')
    }

    pub(super) fn group_at(&self, open: usize) -> Option<Group> {
        Some(Group { open, close: (*self.closers.get(open)?)? })
    }

    /// Every group, outer ones before those inside them.
    pub(super) fn groups(&self) -> impl Iterator<Item = Group> {
        (0..self.len()).filter_map(|open| self.group_at(open))
    }

    /// The index after this token, or after the whole group that it opens.
    pub(super) fn skip(&self, index: usize) -> usize {
        self.group_at(index).map_or(index, |group| group.close) + 1
    }

    /// The comma-separated elements of a group.
    pub(super) fn elements(&self, group: Group) -> Vec<Range<usize>> {
        self.split(group.open + 1..group.close, |index| self.get(index) == ",")
            .into_iter()
            .map(|part| part.start + usize::from(self.get(part.start) == ",")..part.end)
            .collect()
    }

    /// The lines of a range, where a line runs on through the groups that it opens.
    pub(super) fn statements(&self, tokens: Range<usize>) -> Vec<Range<usize>> {
        self.split(tokens, |index| self.starts_line(index))
    }

    fn split(&self, tokens: Range<usize>, starts_part: impl Fn(usize) -> bool) -> Vec<Range<usize>> {
        let mut parts: Vec<Range<usize>> = Vec::new();
        let mut index = tokens.start;
        while index < tokens.end {
            let end = self.skip(index).min(tokens.end);
            match parts.last_mut() {
                Some(part) if !starts_part(index) => part.end = end,
                _ => parts.push(index..end),
            }
            index = end;
        }
        parts
    }

    /// The text with ranges of tokens, given in order, replaced. A range inside an earlier one is ignored.
    pub(super) fn replace<R: AsRef<str>>(&self, edits: impl IntoIterator<Item = (Range<usize>, R)>) -> String {
        let mut result = String::with_capacity(self.text.len());
        let mut copied = 0;
        for (tokens, replacement) in edits {
            let span = self.span(tokens);
            if span.start >= copied {
                result.extend([&self.text[copied..span.start], replacement.as_ref()]);
                copied = span.end;
            }
        }
        result + &self.text[copied..]
    }

    /// The tokens to delete so that a list loses the elements in `dropped` and keeps its commas right.
    pub(super) fn with_comma(elements: &[Range<usize>], dropped: Range<usize>) -> Range<usize> {
        let (start, end) = (elements[dropped.start].start, elements[dropped.end - 1].end);
        match elements.get(dropped.end) {
            Some(next) => start..next.start,
            None => start - usize::from(dropped.start > 0)..end,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn size_ignores_spacing_and_the_length_of_names() {
        assert_eq!(count("%0 = arith.constant 1.5 : tensor<2x?xf32>"), 12);
        assert_eq!(count("%long_name=arith.constant\n 1.5:tensor<2x?xf32>"), 12);
    }

    #[test]
    fn arrows_comparisons_and_strings_do_not_close_groups() {
        let tokens = Tokens::new(r#"set<(d0) -> (d0 >= 0, ")>"), x> ) [ <a]"#);
        let groups: Vec<_> =
            tokens.groups().map(|group| &tokens.text[tokens.span(group.open..group.close + 1)]).collect();
        assert_eq!(groups, [r#"<(d0) -> (d0 >= 0, ")>"), x>"#, "(d0)", r#"(d0 >= 0, ")>")"#, "[ <a]"]);
    }

    #[test]
    fn a_list_keeps_its_commas_right() {
        let tokens = Tokens::new("[a, f(b, c), d]");
        let elements = tokens.elements(tokens.group_at(0).unwrap());
        let without = |dropped| tokens.replace([(Tokens::with_comma(&elements, dropped), "")]).replace(' ', "");
        assert_eq!([without(0..1), without(1..3), without(0..3)], ["[f(b,c),d]", "[a]", "[]"]);
    }

    #[test]
    fn a_statement_runs_through_its_groups() {
        let tokens = Tokens::new("a {\n b\n} else {\n}\nc d\n");
        let statements: Vec<_> =
            tokens.statements(0..tokens.len()).into_iter().map(|s| &tokens.text[tokens.span(s)]).collect();
        assert_eq!(statements, ["a {\n b\n} else {\n}", "c d"]);
    }
}
