//! The lines of a log as the tool printed them, without what terminals, CI systems and mail put around them.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

/// Compiles a pattern that is written in the source, once.
macro_rules! pattern {
    ($text:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($text).expect("a pattern in the source is valid"));
        &*PATTERN
    }};
}
pub(crate) use pattern;

pub(super) fn tidy(log: &str) -> Vec<String> {
    let log = if log.contains('\x1b') { pattern!(r"\x1b\[[0-9;]*[A-Za-z]").replace_all(log, "") } else { log.into() };
    log.lines().flat_map(|line| line.split('\r')).map(|line| without_prefix(&plain(line)).to_owned()).collect()
}

fn plain(line: &str) -> Cow<'_, str> {
    if line.is_ascii() && !line.contains('\0') {
        return line.into();
    }
    let visible = line.chars().filter(|c| !matches!(c, '\0' | '\u{200b}'..='\u{200d}' | '\u{2060}' | '\u{feff}'));
    visible
        .map(|c| match c {
            '“' | '”' => '"',
            '‘' | '’' => '\'',
            c if c.is_whitespace() => ' ',
            c => c,
        })
        .collect()
}

/// Drops the prefixes of CI logs, lit, ctest and quoted mail.
pub(crate) fn without_prefix(line: &str) -> &str {
    static PREFIX: LazyLock<Regex> = LazyLock::new(|| {
        let prefixes = [
            r"(?:[^\t]+\t){0,2}\[?[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9:.,]+Z?\]?(?: |$)",
            r"\[[A-Za-z0-9_:. -]{1,24}\](?: |$)",
            r"# \|(?: |$)",
            r" ?>(?: |$)",
            r">+ ",
            r"[0-9]{1,5}:(?: |$)",
            r"E {3}",
        ];
        Regex::new(&format!("^(?:{})+", prefixes.join("|"))).expect("a pattern in the source is valid")
    });
    PREFIX.find(line).map_or(line, |prefix| &line[prefix.end()..])
}
