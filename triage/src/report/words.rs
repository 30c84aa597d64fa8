//! Splits a command line as a shell would, without expanding anything, and forgiving what people leave unquoted.

use std::iter::Peekable;
use std::str::Chars;

/// The stages of the first pipeline in `line`, each as its words. Redirections are left out.
pub(super) fn stages(line: &str) -> Vec<Vec<String>> {
    let mut stages = vec![Vec::new()];
    let mut chars = line.chars().peekable();
    while let Some(&c) = chars.peek() {
        match c {
            '|' => {
                chars.next();
                if chars.peek() == Some(&'|') {
                    break;
                }
                chars.next_if_eq(&'&');
                stages.push(Vec::new());
            }
            ';' | '&' | '`' | '#' => break,
            '<' | '>' => {
                while chars.next_if(|c| "<>& ".contains(*c)).is_some() {}
                word(&mut chars);
            }
            c if c.is_whitespace() => drop(chars.next()),
            _ => {
                let word = word(&mut chars);
                let is_descriptor = word.len() == 1 && chars.peek() == Some(&'>');
                if let Some(stage) = stages.last_mut().filter(|_| !is_descriptor) {
                    stage.push(word);
                }
            }
        }
    }
    stages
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
