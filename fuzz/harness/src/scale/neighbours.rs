//! Programs that differ from a given one in one number, type or switch. They are made as text, in any syntax.

use indexmap::IndexSet;
use lazy_regex::regex;

/// A program, and what it has in place of what.
pub struct Neighbour {
    /// Its text.
    pub program: String,
    /// The word of the given program.
    pub old: String,
    /// The word that it has instead.
    pub new: String,
}

/// The nearest come first. Only words on the lines of `op` are changed if it occurs, each everywhere and then alone.
pub fn neighbours(text: &str, op: Option<&str>) -> Vec<Neighbour> {
    let word = regex!(r"(?m)//.*|[%^@#][\w$.-]+|(?:[su]?i|b?f)[0-9]+\b|[0-9]+|\?|x|[A-Za-z_][\w.]*");
    let words: Vec<_> = word.find_iter(text).filter(|word| !others(word.as_str()).is_empty()).collect();
    let line_of =
        |at: usize| text[text[..at].rfind('\n').map_or(0, |end| end + 1)..].lines().next().unwrap_or_default();
    let op = op.filter(|op| text.contains(op));
    let is_own = |at| op.is_none_or(|op| line_of(at).contains(op) || line_of(at).contains("constant"));
    let own: Vec<_> = words.iter().filter(|word| is_own(word.start())).collect();
    let mut found: IndexSet<(String, &str, String)> = IndexSet::new();
    for rank in 0..4 {
        for is_alone in [false, true] {
            for old in &own {
                let Some(new) = others(old.as_str()).into_iter().nth(rank) else { continue };
                let mut program = text.to_owned();
                let is_changed =
                    |it: &&regex::Match<'_>| if is_alone { it == old } else { it.as_str() == old.as_str() };
                words.iter().rev().filter(is_changed).for_each(|word| program.replace_range(word.range(), &new));
                found.insert((program, old.as_str(), new));
            }
        }
    }
    found.into_iter().map(|(program, old, new)| Neighbour { program, old: old.to_owned(), new }).collect()
}

/// What may stand for a word, the likeliest first.
fn others(word: &str) -> Vec<String> {
    let others: Vec<String> = match (word.parse::<u64>(), regex!(r"^([su]?i|b?f)[0-9]+$").captures(word)) {
        (Ok(number), _) => {
            [number.saturating_sub(1), number.saturating_add(1), 1, 2].iter().map(u64::to_string).collect()
        }
        (_, Some(ty)) if ty[1].ends_with('f') => vec!["f32".into(), "f64".into(), "i32".into()],
        (_, Some(ty)) => vec![format!("{}32", &ty[1]), format!("{}64", &ty[1]), format!("{}8", &ty[1]), "f32".into()],
        _ if word == "?" => vec!["4".into()],
        _ if word == "true" || word == "false" => vec!["true".into(), "false".into()],
        _ => Vec::new(),
    };
    others.into_iter().filter(|other| other != word).collect()
}
