//! Removes statements from a program that nothing can parse, and keeps the rest of it whole.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{Reach, Text};
use crate::reduce::edits::{Edits, chunks};
use crate::reduce::flaws::Statement;
use crate::reduce::tokens::{Group, Tokens};

pub(super) fn comments<'a>(text: &'a Text, edits: &mut Edits<'a, Text>) {
    let tokens = text.tokens();
    let comments: Vec<_> = (0..tokens.len()).filter(|&i| tokens.get(i).starts_with("//")).map(|i| i..i + 1).collect();
    edits.add((0, 0), text.deleting(&tokens, comments));
}

/// Deletes runs of the statements of one body, the longest first, and keeps a braced statement alone.
pub(super) fn runs<'a>(text: &'a Text, edits: &mut Edits<'a, Text>) {
    let tokens = text.tokens();
    let is_careful = text.reach == Reach::Statements;
    let is_body = |group: &Group| tokens.get(group.open) == "{" && (!is_careful || tokens.starts_line(group.open + 1));
    let bodies = tokens.groups().filter(is_body).map(|group| group.open + 1..group.close);
    for body in std::iter::once(0..tokens.len()).chain(bodies) {
        let mut statements = ops(&tokens, body.clone(), is_careful);
        statements.pop_if(|last| is_careful && is_terminator(tokens.text(last.clone())));
        let end = statements.last().map_or(body.end, |last| last.end);
        for (_, chunk) in chunks(statements.len()) {
            let run = statements[chunk.start].start..statements[chunk.end - 1].end;
            let mut add = |ranges: Vec<Range<usize>>| {
                let deleted: usize = ranges.iter().map(Range::len).sum();
                edits.add((deleted.leading_zeros() as usize, run.start), text.deleting(&tokens, ranges));
            };
            add(vec![run.clone()]);
            if chunk.len() == 1 && tokens.get(run.end - 1) == "}" {
                add(vec![body.start..run.start, run.end..end]);
            }
        }
    }
}

/// The lines of a body. With `joins`, a line that is indented further than the first belongs to the one before it.
fn ops(tokens: &Tokens<'_>, body: Range<usize>, joins: bool) -> Vec<Range<usize>> {
    let indent = |index: usize| tokens.line(index).len() - tokens.line(index).trim_start().len();
    let mut ops: Vec<Range<usize>> = Vec::new();
    for line in tokens.statements(body) {
        let is_op = Statement::of(tokens.line(line.start)).is_some_and(|op| op.name.contains('.'));
        match ops.last_mut() {
            Some(op)
                if joins
                    && !is_op
                    && indent(line.start) > indent(op.start)
                    && !tokens.get(op.start).starts_with('^') =>
            {
                op.end = line.end
            }
            _ => ops.push(line),
        }
    }
    ops
}

fn is_terminator(statement: &str) -> bool {
    Statement::of(statement)
        .is_some_and(|op| ["return", "yield", "terminator"].iter().any(|end| op.name.ends_with(end)))
}

/// Whether no value or alias that is still used loses its first mention, which is taken to be its definition.
pub(super) fn leaves_definitions(tokens: &Tokens<'_>, deleted: &[Range<usize>]) -> bool {
    let is_deleted = |index: usize| deleted.iter().any(|range| range.contains(&index));
    let mut is_lost: FxHashMap<&str, bool> = FxHashMap::default();
    (0..tokens.len()).all(|index| {
        let token = tokens.get(index);
        if token.ends_with(".func") {
            is_lost.retain(|name, _| !name.starts_with('%'));
        }
        let is_name = token.starts_with('%') || token.starts_with(['#', '!']) && !token.contains('.');
        let is_result_number = token.starts_with('#') && token[1..].parse::<usize>().is_ok();
        !is_name || is_result_number || !*is_lost.entry(token).or_insert(is_deleted(index)) || is_deleted(index)
    })
}

/// Drops a function's arguments and results, and makes arguments of the values that its ops define.
pub(super) fn signatures<'a>(text: &'a Text, edits: &mut Edits<'a, Text>) {
    let tokens = text.tokens();
    let is_named = |index: usize| tokens.get(index).ends_with("func") && tokens.get(index + 1).starts_with('@');
    for arguments in (0..tokens.len()).filter(|&index| is_named(index)).filter_map(|index| tokens.group_at(index + 2)) {
        let elements = tokens.elements(arguments);
        for (_, chunk) in chunks(elements.len()) {
            edits.add((2, arguments.open), text.deleting(&tokens, Some(Tokens::with_comma(&elements, chunk))));
        }
        let following = std::iter::successors(Some(arguments.close + 1), |&index| Some(tokens.skip(index)));
        let is_body = |&index: &usize| tokens.get(index) == "{" && tokens.starts_line(index + 1);
        let body = following.take_while(|&index| index < tokens.len()).find(is_body);
        let Some(body) = body.and_then(|open| tokens.group_at(open)) else { continue };
        let ops = ops(&tokens, body.open + 1..body.close, true);
        if let Some(exit) = ops.last().filter(|last| tokens.get(last.start).ends_with("return")) {
            let tokens = Rc::clone(&tokens);
            let returned = exit.start + 1..exit.end;
            edits.add((0, arguments.open), move || {
                text.with(&tokens.replace([(arguments.close..body.open, ")"), (returned, "")]))
            });
        }
        for op in ops.into_iter().filter(|op| tokens.get(op.start + 1) == "=") {
            let (tokens, comma) = (Rc::clone(&tokens), if elements.is_empty() { "" } else { ", " });
            edits.add((1, op.start), move || {
                let argument = format!("{comma}{}: {})", tokens.get(op.start), last_type(&tokens, op.clone())?);
                text.with(&tokens.replace([(arguments.close..arguments.close + 1, &*argument), (op, "")]))
            });
        }
    }
}

/// By convention that is the type of an op's result.
fn last_type<'a>(tokens: &Tokens<'a>, op: Range<usize>) -> Option<&'a str> {
    let outermost = std::iter::successors(Some(op.start), |&index| Some(tokens.skip(index)));
    let is_separator = |&index: &usize| matches!(tokens.get(index), ":" | "->" | "to" | "into" | ",");
    let start = outermost.take_while(|&index| index < op.end).filter(is_separator).last()? + 1;
    Some(tokens.text(start..op.end)).filter(|ty| !ty.is_empty() && !ty.contains(['%', '\n']))
}
