//! Finds the input in a block that shows a program both before and after a pass.

use std::collections::HashSet;

use lazy_regex::regex;

use super::lines::{depth_change, is_code, starts_statement};

const MAX_LABELS: usize = 16;

/// The version that the pass is given, if `block` holds two.
pub(super) fn earlier(block: &str) -> Option<String> {
    let lines: Vec<&str> = block.lines().collect();
    let mut depth = 0;
    let outermost = |&at: &usize| {
        let is_outermost = depth == 0;
        depth += depth_change(lines[at]);
        is_outermost
    };
    let outermost: Vec<usize> = (0..lines.len()).filter(outermost).collect();
    let start = *outermost.iter().find(|&&at| starts_statement(lines[at]) && !is_comment(lines[at]))?;
    let names = |lines: &[&'_ str]| lines.iter().filter_map(|line| defined(line)).collect::<HashSet<_>>();
    let mut labels = outermost.iter().copied().filter(|&at| at > start && is_label(lines[at])).take(MAX_LABELS);
    let is_announced = lines[..start].iter().any(|line| heads_input(line));
    let is_excerpt = |rest: &[&str]| {
        let first = rest.iter().map(|line| line.trim()).find(|line| !line.is_empty() && !is_comment(line));
        !lines[start].trim().starts_with('%') && first.is_some_and(|line| line.starts_with(['%', '.', '…']))
    };
    let repeats = |at: usize| !names(&lines[..at]).is_disjoint(&names(&lines[at..]));
    // A comment may as well stand between two functions of one program.
    let label = labels.find(|&at| !is_comment(lines[at]) || is_announced || is_excerpt(&lines[at..]) || repeats(at));
    if let Some(at) = label {
        let is_reversed = heads_input(lines[at]);
        return Some(if is_reversed { &lines[at + 1..] } else { &lines[start..at] }.join("\n").trim_end().to_owned());
    }
    if lines.iter().any(|line| line.trim() == "// -----") {
        return None;
    }
    let mut seen = HashSet::new();
    let again = outermost.iter().find(|&&at| defined(lines[at]).is_some_and(|name| !seen.insert(name)))?;
    Some(lines[start..*again].join("\n").trim_end().to_owned())
}

fn heads_input(line: &str) -> bool {
    regex!(r"(?i)^\W*(?:before|input|original)\b").is_match(line)
}

fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with("//")
}

/// Whether a line is a heading such as `// After the pass`, `becomes:` or `==>`.
fn is_label(line: &str) -> bool {
    let words = regex!(
        r"(?ix)
        \b(?:after|before|becomes?|output|input|original|results?|actual|expected|got|gives|produces|into
        |(?:transform|optimiz|lower|convert|canonicaliz|fold)ed|rewritten)\b|^[\s/]*(?:[-=]+>|→|⇒|↓)\s*$"
    );
    words.is_match(line)
        && (is_comment(line) || !starts_statement(line) && !is_code(line) && !line.contains(['%', '{']))
}

/// The symbol, alias or outermost value that a line defines.
fn defined(line: &str) -> Option<String> {
    let definition =
        regex!(r"^(?:\s*(?:module|[a-z_]+\.\w*(?:func|module|global))[^@%(/]*(@[\w$.]+)|([#!%][\w$.]+)\s*=)");
    definition.captures(line)?.iter().skip(1).flatten().next().map(|name| name.as_str().to_owned())
}
