//! Text as people save it on the way in, and untrusted text on the way out.

use std::borrow::Cow;

use lazy_regex::regex;

/// A pattern in which `*` stands for any text, and nothing else is special.
pub(crate) type Glob = wildmatch::WildMatchPattern<'*', '\0'>;

/// Text as it was before an editor or a browser added a byte-order mark, CRLF or no-break spaces.
pub(crate) fn decode(bytes: &[u8]) -> String {
    regex!(r"\r+\n|\r").replace_all(&encoding_rs::UTF_8.decode(bytes).0, "\n").replace('\u{a0}', " ")
}

/// Whether a terminal would act on the character, or reorder its neighbours, instead of showing it.
fn is_active(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escape_where(text: &str, escaped: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&escaped) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if escaped(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    Cow::Owned(shown)
}

/// Text that is safe to write to a terminal: control characters other than line feed and tab are spelled out.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    escape_where(text, |c| is_active(c) && c != '\n' && c != '\t')
}

/// Like [`printable`], on one line of at most `width` characters.
pub(crate) fn one_line(text: &str, width: usize) -> String {
    let line = escape_where(text, is_active);
    if line.chars().count() <= width {
        return line.into_owned();
    }
    line.chars().take(width.saturating_sub(1)).chain(['…']).collect()
}

/// A count with its noun, as in `1 pass` and `2 passes`.
pub(crate) fn counted(count: impl std::fmt::Display, noun: &str) -> String {
    let count = count.to_string();
    let ending = match count.as_str() {
        "1" => "",
        _ if noun.ends_with('s') || noun.ends_with("sh") => "es",
        _ => "s",
    };
    format!("{count} {noun}{ending}")
}

/// One line that a shell splits into exactly these words, and that is safe to write to a terminal.
pub(crate) fn shell_command(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    words.into_iter().map(|word| shell_word(word.as_ref())).collect::<Vec<_>>().join(" ")
}

fn shell_word(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./:=,+@%".contains(c);
    if !word.is_empty() && !word.starts_with('=') && word.chars().all(is_plain) {
        word.to_owned()
    } else if word.contains(is_active) {
        let spell = |byte: u8| match byte as char {
            c if is_plain(c) => c.to_string(),
            _ => format!("\\{byte:03o}"),
        };
        format!("$'{}'", word.bytes().map(spell).collect::<String>())
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn saved_and_pasted_text_decodes_like_clean_text() {
        let utf16: Vec<u8> = "\u{feff}a b\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [b"\xef\xbb\xbfa b\r\n".as_slice(), b"a b\r", "a\u{a0}b\n".as_bytes(), &utf16] {
            assert_eq!(decode(bytes), "a b\n");
        }
    }

    #[test]
    fn control_characters_are_spelled_out() {
        assert_eq!(printable("a\x1b[2J\r\u{202e}\n\té"), "a\\u{1b}[2J\\r\\u{202e}\n\té");
        assert_eq!(one_line("a\nbcdef", 5), "a\\nb…");
    }

    #[test]
    fn a_shell_reads_a_printed_command_as_the_same_words() {
        let words = ["--a=b", "", "$(echo x) `y`", "it's", "{a,b}", "~", "!!", "*", "a\nb\x1b'\\7", "\u{202e}é"];
        let command = shell_command(["printf", "%s\\0"].iter().chain(&words));
        assert_eq!(printable(&command), command);
        let printed = std::process::Command::new("bash").args(["-c", &command]).output().unwrap().stdout;
        assert_eq!(String::from_utf8(printed).unwrap(), words.join("\0") + "\0");
    }
}
