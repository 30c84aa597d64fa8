//! Untrusted text in Markdown, where it stays text.

use crate::text::{one_line, printable};

pub(super) fn fenced(language: &str, text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", printable(text))
}

/// Backslashes do not stop a tracker from making links and mentions, so all but plain words become code.
pub(super) fn inline(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || " .,:;'\"()-+".contains(c);
    if text.chars().all(is_plain) && !text.contains("www.") {
        return text.to_owned();
    }
    match text.strip_prefix(": ") {
        Some(rest) => format!(": {}", code(rest)),
        None => format!(" {} ", code(text)),
    }
}

pub(super) fn code(text: &str) -> String {
    let text = one_line(text, usize::MAX).replace('`', "'");
    if text.is_empty() { text } else { format!("`{text}`") }
}
