//! Names for long types and attributes that repeat.

use indexmap::IndexMap;

use super::tokens::Tokens;

/// A dialect's type or attribute of this many bytes is worth a name.
const LONG: usize = 36;
/// People write builtin ones out, up to about this length.
const LONG_BUILTIN: usize = 64;
const MOST_ALIASES: usize = 32;

/// The program with an alias for each, outer ones first.
pub(super) fn introduce(program: &str) -> String {
    let mut text = program.to_owned();
    for _ in 0..MOST_ALIASES {
        let Some((value, stem)) = longest_repeated(&text) else { break };
        let names = std::iter::once(stem.clone()).chain((1..).map(|number| format!("{stem}{number}")));
        let Some(name) = names.into_iter().find(|name| !text.contains(&format!("{name} = "))) else { break };
        text = format!("{name} = {value}\n{}", text.replace(value, &name));
    }
    text
}

/// Its text, and a name for it with the sigil.
fn longest_repeated(text: &str) -> Option<(&str, String)> {
    let tokens = Tokens::new(text);
    let mut counts: IndexMap<&str, (usize, &str)> = IndexMap::new();
    for group in tokens.groups().filter(|group| group.open > 0 && tokens.get(group.open) == "<") {
        counts.entry(tokens.text(group.open - 1..group.close + 1)).or_insert((0, tokens.get(group.open - 1))).0 += 1;
    }
    let named = counts.into_iter().filter(|(_, (count, _))| *count > 1).filter_map(|(value, (_, head))| {
        let (stem, long) = match head {
            "tensor" | "memref" | "vector" | "tuple" => (format!("!{head}"), LONG_BUILTIN),
            "affine_map" | "affine_set" => (head.replace("affine_", "#"), LONG),
            _ if head.starts_with(['!', '#']) => (format!("{}{}", &head[..1], head[1..].rsplit('.').next()?), LONG),
            _ => return None,
        };
        (value.len() >= long).then_some((value, stem))
    });
    named.max_by_key(|(value, _)| value.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_alias_is_defined_before_those_that_use_it() {
        let ring = "#poly.ring<coefficient = i32, modulus = 65537>";
        let text = format!("f(!fhe.cipher<{ring}, 2>) -> !fhe.cipher<{ring}, 2>, !fhe.plain<{ring}>, tensor<4xi8>\n");
        assert_eq!(
            introduce(&text),
            format!(
                "#ring = {ring}\n!cipher = !fhe.cipher<#ring, 2>\nf(!cipher) -> !cipher, !fhe.plain<#ring>, tensor<4xi8>\n"
            )
        );
    }
}
