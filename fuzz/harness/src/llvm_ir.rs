//! Mutants of LLVM IR, for an importer. They are made of text, and LLVM's own parser refuses the malformed ones.

use fastrand::Rng;
use lazy_regex::regex;

const NUMBERS: [&str; 9] = ["0", "1", "-1", "2", "3", "7", "64", "4294967295", "9223372036854775807"];
const CONSTANTS: [&str; 4] = ["poison", "undef", "zeroinitializer", "null"];
const TYPES: [&str; 14] = [
    "i1",
    "i7",
    "i128",
    "half",
    "bfloat",
    "fp128",
    "x86_fp80",
    "ptr",
    "ptr addrspace(3)",
    "<2 x i32>",
    "<vscale x 2 x float>",
    "[0 x i8]",
    "{}",
    "{ i32, ptr }",
];

/// One change to `text`, which may take something from `donor`.
pub fn mutate(text: &str, donor: &str, rng: &mut Rng) -> Option<String> {
    let words = |text| Vec::from_iter(regex!(r#""[^"\n]*"|[%@!#]?[\w.$-]+"#).find_iter(text));
    let own = words(text);
    let position = rng.choice(0..own.len())?;
    let word = own[position];
    let in_place = |new: &str| [&text[..word.start()], new, &text[word.end()..]].concat();
    let mut lines = Vec::from_iter(text.lines());
    let line = text[..word.start()].matches('\n').count();
    let mutant = match (rng.u8(..8), word.as_str().chars().next()?) {
        (0, _) => {
            lines.remove(line);
            lines.join("\n")
        }
        // Without its name an instruction clashes with none.
        (1, _) => {
            let is_like =
                |other: &&str| other.starts_with(' ') == lines[line].starts_with(' ') && !other.ends_with('{');
            let other = rng.choice(Vec::from_iter(donor.lines().chain(text.lines()).filter(is_like)))?;
            let other = regex!(r"^( +)%\S+ = ").replace(other, "$1");
            [&lines[..line], &[&*other], &lines[line..]].concat().join("\n")
        }
        (2..=4, '%') => in_place(rng.choice(CONSTANTS)?),
        (_, sigil @ ('%' | '@' | '!' | '#')) => {
            in_place(rng.choice(Vec::from_iter(own.iter().filter(|it| it.as_str().starts_with(sigil))))?.as_str())
        }
        (2..=5, '0'..='9' | '-') => in_place(rng.choice(NUMBERS)?),
        (_, '0'..='9' | '-') => in_place(rng.choice(CONSTANTS)?),
        _ if regex!(r"^(?:i\d+|half|float|double|ptr)$").is_match(word.as_str()) => {
            let new = rng.choice(TYPES)?;
            let retyped =
                |found: &regex::Captures<'_>| if found[0] == *word.as_str() { new } else { &found[0] }.to_owned();
            regex!(r"[%@]?[\w.]+").replace_all(text, retyped).into_owned()
        }
        // A keyword: one that the donor has beside the same neighbour, in its place or as well.
        (choice, _) => {
            let (theirs, next) = (words(donor), own.get(position + 1)?.as_str());
            let neighbour = if choice % 2 == 0 { next } else { word.as_str() };
            let is_keyword = |it: &&str| it.starts_with(|c: char| c.is_ascii_lowercase());
            let before = theirs.windows(2).filter(|pair| pair[1].as_str() == neighbour).map(|pair| pair[0].as_str());
            let new = rng.choice(Vec::from_iter(before.filter(is_keyword)))?;
            in_place(&if choice % 2 == 0 { new.to_owned() } else { format!("{new} {neighbour}") })
        }
    };
    (mutant.trim_end() != text.trim_end()).then_some(mutant)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn types_change_together_and_keywords_come_from_the_donor() {
        let text = "define i32 @f(ptr %p) {\n  %i32 = load i32, ptr %p\n  ret i32 %i32\n}\n";
        let mut rng = Rng::with_seed(1);
        let mutants =
            Vec::from_iter((0..2000).filter_map(|_| mutate(text, "  %x = load volatile i32, ptr %q", &mut rng)));
        assert!(mutants.iter().any(|it| it == "define i7 @f(ptr %p) {\n  %i32 = load i7, ptr %p\n  ret i7 %i32\n}\n"));
        assert!(
            mutants.iter().any(|it| it.contains("ret i32 poison")) && mutants.iter().any(|it| it.contains("volatile"))
        );
    }
}
