//! Undoes what browsers, mail clients, terminals and CI systems do to pasted text, and says so.

use lazy_regex::regex;
use regex::Captures;

use super::Notes;
use super::lines::starts_statement;
use crate::signature::without_prefix;

/// Fewer lines with a prefix could be part of a program.
const MIN_PREFIXED_LINES: usize = 3;
const MIN_TERMINAL_WIDTH: usize = 40;

pub(super) fn characters(text: &str, notes: &mut Notes) -> String {
    let repairs = [
        (regex!(r"\r+\n?"), "\n", None),
        (regex!(r"[\u{a0}\u{2000}-\u{200a}\u{202f}\u{3000}]"), " ", Some("Replaced no-break spaces with spaces.")),
        (regex!(r"[\u{ad}\u{200b}\u{2060}\u{feff}]"), "", Some("Removed zero-width characters.")),
        (regex!(r"([@#])<!-- *-->"), "$1", Some("Removed HTML comments from names.")),
    ];
    let colourless = console::strip_ansi_codes(text);
    if colourless != text {
        notes.add("Removed terminal colours.");
    }
    let mut text = colourless.into_owned();
    for (damage, replacement, note) in repairs {
        if damage.is_match(&text) {
            text = damage.replace_all(&text, replacement).into_owned();
            note.into_iter().for_each(|note| notes.add(note));
        }
    }
    text
}

/// Removes `> `, time stamps and their like from runs of lines that have them.
pub(super) fn prefixes(text: &str, notes: &mut Notes) -> String {
    let lines: Vec<(&str, &str)> = text.lines().map(|line| (line, without_prefix(line))).collect();
    let is_prefixed = |(line, bare): &(&str, &str)| line.len() != bare.len();
    let mut repaired = String::with_capacity(text.len());
    for run in lines.chunk_by(|a, b| is_prefixed(a) == is_prefixed(b)) {
        let has_words = run.iter().any(|(_, bare)| bare.contains(char::is_alphabetic));
        let strip = is_prefixed(&run[0]) && run.len() >= MIN_PREFIXED_LINES && has_words;
        if strip {
            notes.add("Removed quoting or log prefixes from the starts of lines.");
        }
        for &(line, bare) in run {
            repaired.extend([if strip { bare } else { line }, "\n"]);
        }
    }
    repaired
}

/// Decodes HTML entities, unless all of them are in strings or comments, where they may be meant.
pub(super) fn entities(text: &str, notes: &mut Notes) -> String {
    if !text.contains(';')
        || !regex!(r#"(?m)^(?:[^"\n/]|/[^/"\n])*&(?:lt|gt|quot|amp|nbsp|#[0-9]+|#x[0-9a-fA-F]+);"#).is_match(text)
    {
        return text.to_owned();
    }
    notes.add("Decoded HTML entities such as `&lt;`.");
    characters(&html_escape::decode_html_entities(text), notes)
}

/// Joins the lines that a terminal broke at its right edge, if at least `evidence` of them were broken in mid-word.
pub(super) fn wrapping(text: &str, evidence: usize, notes: &mut Notes) -> Option<String> {
    let lines: Vec<&str> = text.lines().collect();
    let width = lines.iter().map(|line| line.chars().count()).max().filter(|&width| width >= MIN_TERMINAL_WIDTH)?;
    let is_full = |line: &str| line.chars().count() == width;
    let starts_anew = |line: &str| line.is_empty() || regex!(r"^ *#[0-9]+ +0x|^[0-9]+ +\S+ +0x").is_match(line);
    let in_word = |c: char| c.is_alphanumeric() || "_.-:/".contains(c);
    let mid_word = |pair: &&[&str]| {
        let cut_short = regex!(r"= [a-z_.]+$").is_match(pair[0]);
        let continues = !starts_anew(pair[1]) && (cut_short || !starts_statement(pair[1]));
        pair[0].ends_with(in_word) && pair[1].starts_with(in_word) && continues
    };
    if lines.windows(2).filter(|pair| is_full(pair[0])).filter(mid_word).count() < evidence {
        return None;
    }
    notes.add(format!("Joined lines that were wrapped at column {width}."));
    let mut joined = String::with_capacity(text.len());
    for (index, &line) in lines.iter().enumerate() {
        let is_padded = line.ends_with("  ");
        let is_wrapped = is_full(line) && !is_padded && lines.get(index + 1).is_some_and(|next| !starts_anew(next));
        joined.extend([line, if is_wrapped { "" } else { "\n" }]);
    }
    Some(joined)
}

/// Straightens the quotes of a program, except inside its strings and comments.
pub(super) fn quotes(program: &str, notes: &mut Notes) -> String {
    if !program.contains(['“', '”']) {
        return program.to_owned();
    }
    let repaired = regex!(r#""(?:[^"\\\n]|\\.)*"|//.*|([“”])"#)
        .replace_all(program, |found: &Captures| found.get(1).map_or(&found[0], |_| "\"").to_owned());
    if repaired != program {
        notes.add("Straightened curly quotes.");
    }
    repaired.into_owned()
}

/// Puts back the end of a comment that a mail client moved to a line of its own.
pub(super) fn comments(program: &str, notes: &mut Notes) -> String {
    let mut repaired = String::with_capacity(program.len());
    let mut after_long_comment = false;
    for line in program.lines() {
        let is_words = || regex!(r"^[A-Za-z(`'][^%={}@<>]*$|\[\[[A-Z]|\{\{").is_match(line);
        let is_rest = after_long_comment && is_words() && !line.contains("//") && !starts_statement(line);
        if is_rest {
            notes.add("Joined a comment that was wrapped.");
            repaired.pop();
            repaired.push(' ');
        }
        after_long_comment = (is_rest || line.contains("// ")) && line.len() >= MIN_TERMINAL_WIDTH;
        repaired.extend([line, "\n"]);
    }
    repaired
}

/// Restores the dashes and quotes of a command that an editor made typographic.
pub(super) fn command(line: &str, notes: &mut Notes) -> String {
    let dashed = regex!(r"(^|[\s`])(?:-?[–—]-?|−{1,2})([a-z])").replace_all(line, "$1--$2");
    if dashed != line {
        notes.add("Replaced typographic dashes in the command with `--`.");
    }
    let straight = dashed.replace(['“', '”'], "\"").replace(['‘', '’'], "'");
    if straight != dashed {
        notes.add("Straightened curly quotes.");
    }
    straight
}
