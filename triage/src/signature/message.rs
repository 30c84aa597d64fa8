//! Messages without the parts that depend on the input, the compiler or the version.

use lazy_regex::regex;
use regex::Captures;

const MAX_CHARS: usize = 200;

/// The text of `COND && "TEXT"`, or the condition where there is no text.
pub(super) fn assertion(expression: &str) -> String {
    let expression = one_line(expression);
    let text = regex!(r#"&& ?\(?((?:"(?:[^"\\]|\\.)*" ?)+)\)*$"#).captures(&expression);
    let message = match &text {
        Some(text) => regex!(r#""((?:[^"\\]|\\.)*)""#).captures_iter(&text[1]).map(|s| s[1].to_owned()).collect(),
        None => expression.replace("( ", "(").replace("::verifyInvariants(", "::verify("),
    };
    shortened(&one_line(&message.replace("\\n", " ")))
}

/// Free text, without its types, values, symbols, paths and numbers. The names of ops stay.
pub(super) fn general(text: &str) -> String {
    let text = one_line(text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default());
    let text = regex!(r"^(?:[^ ]*:[0-9]+(?::[0-9]+)?: )?(?:error: )?").replace(&text, "");
    let text = without_parameters(&shortened_to(&text, 20 * MAX_CHARS)).replace("isn't registered", "isn't known");
    let variable = regex!(
        r"(?x)
        (?P<type>[!\#][A-Za-z_][A-Za-z0-9_.]*(?:<>)?|[A-Za-z_]+<>|(?-u:\b)(?:[su]?i[0-9]+|[bt]?f[0-9]+[A-Z0-9]*)(?-u:\b)
        |'(?:index|none)'|(?-u:\b)(?:index|none)$)
        |(?P<name>[%@^][A-Za-z0-9_$\#]+)|(?P<path>[\ '\x22]/[^\ :'\x22]+)
        |-?(?-u:\b)(?:0x[0-9a-fA-F]+|[0-9]+(?:\.[0-9]+)?(?:e[+-]?[0-9]+)?)"
    );
    let text = variable.replace_all(&text, |found: &Captures| match found {
        _ if found.name("type").is_some() => "TYPE".to_owned(),
        _ if found.name("name").is_some() => format!("{}NAME", &found[0][..1]),
        _ if found.name("path").is_some() => format!("{}PATH", &found[0][..1]),
        _ => "N".to_owned(),
    });
    let text = regex!(r"'?TYPE'?(?:, '?TYPE'?)*").replace_all(&text, "TYPE");
    let text = regex!(r"\[N(?:, N)*\]").replace_all(&text, "[N]");
    // LLVM appends advice whose wording changes with every version.
    let text = text.split(": the dialect may not be loaded").next().unwrap_or_default();
    shortened(text.trim_end_matches([' ', '.', ':']))
}

/// A `general` message with the widths of its `text` back in, if it had any: "1-bit" names a condition.
pub(super) fn with_widths(general: &str, text: &str) -> Option<String> {
    let mut widths = regex!(r"\b\d+-bit").find_iter(text);
    let restored =
        regex!(r"\bN-bit").replace_all(general, |_: &Captures| widths.next().map_or("N-bit", |it| it.as_str()));
    (restored != general).then(|| restored.into_owned())
}

/// The text of `LLVM ERROR`. An op in single quotes is whichever one was at hand, while one in backticks, as in
/// "Building op", is the one that the code asks for, and tells bugs apart.
pub(super) fn fatal(text: &str) -> String {
    let text = text.split(". new ops: ").next().unwrap_or_default();
    general(&regex!(r"'[a-z_][a-z0-9_]*\.[A-Za-z0-9_.]+'(?:, '[A-Za-z0-9_.]+')*").replace_all(text, "OP"))
}

/// Empties the angle brackets of `name<...>`.
fn without_parameters(text: &str) -> String {
    let mut kept = String::new();
    let (mut depth, mut previous) = (0_usize, ' ');
    for c in text.chars() {
        match c {
            '<' if depth > 0 => depth += 1,
            '<' if previous.is_alphanumeric() => {
                kept.push_str("<>");
                depth = 1;
            }
            '>' if depth > 0 && previous != '-' => depth -= 1,
            _ if depth == 0 => kept.push(c),
            _ => {}
        }
        previous = c;
    }
    kept
}

pub(super) fn one_line(text: &str) -> String {
    text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|w| !w.is_empty()).collect::<Vec<_>>().join(" ")
}

pub(super) fn shortened(text: &str) -> String {
    shortened_to(text, MAX_CHARS)
}

/// Counts no spaces, so that the cut falls at the same place however the text was wrapped.
fn shortened_to(text: &str, limit: usize) -> String {
    match text.char_indices().filter(|(_, c)| *c != ' ').nth(limit) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}
