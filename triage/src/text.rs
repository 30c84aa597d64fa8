//! Users' files on the way in, and untrusted text on the way out.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use shakedown_fuzz::artifact;

use crate::signature::pattern;

const MAX_FILE_BYTES: u64 = 512 << 20;
const BYTECODE_MAGIC: &[u8] = b"ML\xefR";

pub(crate) enum Input {
    Text(String),
    Bytecode(Vec<u8>),
}

/// The bytes of a file, or of standard input for `-`.
pub(crate) fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let read = || {
        let too_large = || format!("it is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20);
        let source: Box<dyn Read> = if path == Path::new("-") {
            Box::new(io::stdin())
        } else {
            let file = File::open(path)?;
            ensure!(file.metadata()?.len() <= MAX_FILE_BYTES, too_large());
            Box::new(file)
        };
        let mut bytes = Vec::new();
        ensure!(source.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 <= MAX_FILE_BYTES, too_large());
        let artifact = path.canonicalize().map_or(Ok(None), |path| artifact::decode(&path, &bytes))?;
        Ok(artifact.map_or(bytes, String::into_bytes))
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

pub(crate) fn read_input(path: &Path) -> Result<Input> {
    let bytes = read_bytes(path)?;
    Ok(if bytes.starts_with(BYTECODE_MAGIC) { Input::Bytecode(bytes) } else { Input::Text(decode(&bytes)) })
}

pub(crate) fn read_text(path: &Path) -> Result<String> {
    match read_input(path)? {
        Input::Text(text) => Ok(text),
        Input::Bytecode(_) => bail!("{} is MLIR bytecode; turn it into text with mlir-opt first", path.display()),
    }
}

/// Text as it was before an editor or a browser added a byte-order mark, CRLF or no-break spaces.
pub(crate) fn decode(bytes: &[u8]) -> String {
    pattern!(r"\r+\n|\r").replace_all(&encoding_rs::UTF_8.decode(bytes).0, "\n").replace('\u{a0}', " ")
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
