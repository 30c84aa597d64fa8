//! Splits a command line as a shell would, without expanding anything, and forgiving what people leave unquoted.

use std::iter::Peekable;
use std::str::Chars;

/// One tool's part of a command line.
#[derive(Debug, Default)]
pub(super) struct Simple {
    pub(super) words: Vec<String>,
    /// The files after `<` and `>`.
    pub(super) stdin: Option<String>,
    pub(super) stdout: Option<String>,
}

/// The pipes of a line that run when all goes well, in order. What follows `||` does not.
pub(super) fn pipes(line: &str) -> Vec<Vec<Simple>> {
    let (mut pipes, mut pipe, mut simple) = (Vec::new(), Vec::new(), Simple::default());
    let mut is_fallback = false;
    let mut chars = line.chars().peekable();
    loop {
        match chars.peek().copied() {
            Some('|') if chars.clone().nth(1) != Some('|') => {
                chars.next();
                chars.next_if_eq(&'&');
                pipe.push(std::mem::take(&mut simple));
            }
            Some('&') if chars.clone().nth(1) == Some('>') => drop(chars.next()),
            end @ (None | Some('|' | ';' | '&' | '`' | '#')) => {
                pipe.push(std::mem::take(&mut simple));
                pipes.extend(Some(std::mem::take(&mut pipe)).filter(|_| !is_fallback));
                if matches!(end, None | Some('`' | '#')) {
                    return pipes;
                }
                is_fallback = end == Some('|');
                while chars.next_if(|&c| Some(c) == end).is_some() {}
            }
            Some('<' | '>') => redirect(&mut chars, &mut simple, None),
            Some(c) if c.is_whitespace() => drop(chars.next()),
            Some(_) => match word(&mut chars) {
                descriptor if descriptor.len() == 1 && chars.peek() == Some(&'>') => {
                    redirect(&mut chars, &mut simple, Some(&descriptor));
                }
                word => simple.words.push(word),
            },
        }
    }
}

/// The words of a list or of a value, without their quotes.
pub(super) fn split(text: &str) -> Vec<String> {
    pipes(text).into_iter().flatten().next().map(|simple| simple.words).unwrap_or_default()
}

fn redirect(chars: &mut Peekable<Chars<'_>>, simple: &mut Simple, descriptor: Option<&str>) {
    let operator: String = std::iter::from_fn(|| chars.next_if(|c| "<>& ".contains(*c))).collect();
    let file = Some(word(chars));
    match (operator.trim(), descriptor) {
        ("<", None) => simple.stdin = file,
        (">", None | Some("1")) => simple.stdout = file,
        _ => {}
    }
}

/// One word. Inside the brackets of a pipeline or of pass options, nothing ends it: stack dumps lose the quotes.
fn word(chars: &mut Peekable<Chars<'_>>) -> String {
    let mut word = String::new();
    let (mut quote, mut depth) = (None, 0_usize);
    while let Some(&c) = chars.peek() {
        let is_separator = c.is_whitespace() || "|;&<>".contains(c);
        if c == '`' && quote != Some('\'') || quote.is_none() && depth == 0 && is_separator {
            break;
        }
        chars.next();
        match (c, quote) {
            (_, Some(open)) if c == open => quote = None,
            ('\\', None | Some('"')) => word.push(chars.next_if(|next| "\"'\\ (){}$".contains(*next)).unwrap_or(c)),
            ('"' | '\'', None) if depth == 0 => quote = Some(c),
            _ => {
                match (c, quote) {
                    ('(' | '{', None) if word.starts_with('-') && word.contains('=') => depth += 1,
                    (')' | '}', None) => depth = depth.saturating_sub(1),
                    _ => {}
                }
                word.push(if c == '\n' { ' ' } else { c });
            }
        }
    }
    word
}

/// Whether a line ends inside a quoted argument or a pipeline's brackets, so that the command goes on.
pub(super) fn is_unfinished(line: &str) -> bool {
    let Some((_, value)) = line.split_once("-pipeline").or(line.split_once('=')).filter(|_| !line.contains('`')) else {
        return false;
    };
    let count = |c: char| value.matches(c).count();
    count('(') > count(')') || count('{') > count('}') || line.matches('"').count() % 2 == 1
}
