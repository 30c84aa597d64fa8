//! String literals. MLIR's are bytes; ours are text, with a code point set aside for each byte that is not UTF-8.

const RAW_BYTES: u32 = 0x10_FE00;

fn raw_byte(c: char) -> Option<u8> {
    u8::try_from(u32::from(c).checked_sub(RAW_BYTES)?).ok().filter(|byte| !byte.is_ascii())
}

fn push_raw(text: &mut String, bytes: &[u8]) {
    text.extend(bytes.iter().filter_map(|byte| char::from_u32(RAW_BYTES | u32::from(*byte))));
}

pub(super) fn hex_byte(high: u8, low: u8) -> Option<u8> {
    u8::try_from(char::from(high).to_digit(16)? << 4 | char::from(low).to_digit(16)?).ok()
}

/// The string between the quotes of a literal; `None` for a bad escape.
pub(super) fn unescape(literal: &str) -> Option<String> {
    let (mut input, mut bytes) = (literal.bytes(), Vec::with_capacity(literal.len()));
    while let Some(byte) = input.next() {
        bytes.push(match byte {
            b'\\' => match input.next()? {
                b'n' => b'\n',
                b't' => b'\t',
                escaped @ (b'"' | b'\\') => escaped,
                high => hex_byte(high, input.next()?)?,
            },
            _ => byte,
        });
    }
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            match raw_byte(c) {
                Some(_) => push_raw(&mut text, c.encode_utf8(&mut [0; 4]).as_bytes()),
                None => text.push(c),
            }
        }
        push_raw(&mut text, chunk.invalid());
    }
    Some(text)
}

/// Appends a quoted literal that is all printable ASCII.
pub(super) fn push_quoted(out: &mut String, text: &str) {
    out.push('"');
    for c in text.chars() {
        match (c, raw_byte(c)) {
            ('\\', _) => out.push_str("\\\\"),
            (' ' | '!' | '#'..='~', _) => out.push(c),
            (_, Some(byte)) => push_escape(out, byte),
            _ => c.encode_utf8(&mut [0; 4]).bytes().for_each(|byte| push_escape(out, byte)),
        }
    }
    out.push('"');
}

fn push_escape(out: &mut String, byte: u8) {
    out.push('\\');
    push_hex(out, byte);
}

pub(super) fn push_hex(out: &mut String, byte: u8) {
    let digits = [byte >> 4, byte & 0xf].into_iter().filter_map(|digit| char::from_digit(digit.into(), 16));
    out.extend(digits.map(|digit| digit.to_ascii_uppercase()));
}
