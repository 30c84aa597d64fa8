//! From the verifier's words for a constraint to a type or an attribute that may meet it.

use fastrand::Rng;
use shakedown_ir::{Attribute, Type};

use super::{Vocabulary, example};
use crate::text::pattern;

const PLAIN_TYPES: &[&str] =
    &["i1", "i32", "i64", "index", "f32", "f16", "vector<4xf32>", "tensor<4xf32>", "memref<4xf32>"];

/// The first row whose words are in the description.
const ATTRIBUTES: &[(&str, &str)] = &[
    ("i64 dense array", "array<i64: 1, 1>"),
    ("i32 dense array", "array<i32: 0, 1>"),
    ("i1 dense array", "array<i1: false>"),
    ("integer array", "[0, 1]"),
    ("array", "[]"),
    ("elements attribute", "dense<1> : tensor<2xi64>"),
    ("symbol reference", "@f"),
    ("function type", "() -> ()"),
    ("type attribute", "i32"),
    ("string", "\"name\""),
    ("bool", "false"),
    ("index", "1 : index"),
    ("AffineMap", "affine_map<(d0) -> (d0)>"),
    ("32-bit float", "1.0 : f32"),
    ("float", "1.0"),
    ("unit", "unit"),
    ("ictionary", "{}"),
];

impl Vocabulary {
    pub(super) fn guess_type(&self, dialect: &str, description: &str, rng: &mut Rng) -> Option<Type> {
        let known = example(&self.fitting, description, rng).filter(|_| rng.u8(..8) > 0);
        let guess = match rng.u8(..8) {
            0..=1 => self.dialect_type(dialect, description, rng),
            2 => example(&self.types, dialect, rng),
            _ => None,
        };
        let described = || builtin_type(description, rng).or_else(|| self.dialect_type(dialect, description, rng));
        known.or(guess).or_else(described).or_else(|| self.any_type(dialect, rng))
    }

    pub(super) fn any_type(&self, dialect: &str, rng: &mut Rng) -> Option<Type> {
        example(&self.types, dialect, rng).filter(|_| rng.bool()).or_else(|| rng.choice(PLAIN_TYPES)?.parse().ok())
    }

    /// A type that the dialect's ops use, or else one of its names, with a word of the description in it.
    fn dialect_type(&self, dialect: &str, description: &str, rng: &mut Rng) -> Option<Type> {
        let description = description.to_lowercase().replace("pointer", "ptr").replace("handle", "any op");
        let fits = |name: &str| {
            let own = name.split_once('.').map_or("", |(_, own)| own);
            own.split(['_', '.']).all(|word| description.contains(word))
        };
        let used = self.types.get(dialect).into_iter().flatten();
        let used: Vec<_> = used.filter(|ty| ty.as_opaque().is_some_and(|opaque| fits(opaque.name()))).collect();
        if let Some(ty) = rng.choice(used) {
            return Some(ty.clone());
        }
        let own = &self.names[self.names.partition_point(|name| **name < *dialect)..];
        let named = own.iter().take_while(|name| name.starts_with(dialect)).filter(|name| fits(name));
        format!("!{}", rng.choice(named.collect::<Vec<_>>())?).parse().ok()
    }

    /// With no description, only the attribute's name is known.
    pub(super) fn guess_attribute(
        &self,
        dialect: &str,
        name: &str,
        description: Option<&str>,
        rng: &mut Rng,
    ) -> Option<Attribute> {
        let seen = example(&self.attributes, &format!("{dialect}.{name}"), rng);
        let seen = seen.or_else(|| example(&self.attributes, name, rng));
        let Some(description) = description else { return seen.or(Some(Attribute::i32(1))) };
        let listed =
            ATTRIBUTES.iter().find(|(words, _)| description.contains(words)).map(|(_, text)| (*text).to_owned());
        let integer = || integer_type(description, rng).map(|ty| format!("{} : {ty}", rng.u8(..2)));
        listed.or_else(integer)?.parse().ok()
    }
}

fn integer_type(description: &str, rng: &mut Rng) -> Option<String> {
    let sized: Vec<_> =
        pattern!(r"(\d+)-bit (signless|signed|unsigned)? ?integer").captures_iter(description).collect();
    let sized = rng.choice(sized)?;
    let sign = sized.get(2).map_or("", |sign| if sign.as_str() == "signless" { "" } else { &sign.as_str()[..1] });
    Some(format!("{sign}i{}", &sized[1]))
}

fn builtin_type(description: &str, rng: &mut Rng) -> Option<Type> {
    let mut words = |pattern: &regex::Regex| {
        let found: Vec<_> = pattern.captures_iter(description).filter_map(|found| found.get(1)).collect();
        rng.choice(found).map(|word| word.as_str())
    };
    let container = words(pattern!(r"(?i)(tensor|memref|vector)")).map(str::to_lowercase);
    let scalar = words(pattern!(r"(?i)(\d+-bit float|bfloat16|f\dE\dM\d\w*|float|complex|index|bool|integer|number)"));
    let (length, rank) = (words(pattern!(r"length (\d+)")), words(pattern!(r"\b([0-6])-?[dD]\b")));
    let element = match scalar.map(str::to_lowercase).as_deref() {
        None if container.is_none() => return None,
        Some("integer") => integer_type(description, rng).unwrap_or_else(|| "i32".to_owned()),
        Some("bfloat16") => "bf16".to_owned(),
        Some("complex") => "complex<f32>".to_owned(),
        Some("index") => "index".to_owned(),
        Some("bool") => "i1".to_owned(),
        None | Some("float" | "number") => "f32".to_owned(),
        Some(other) => other
            .strip_suffix("-bit float")
            .map_or_else(|| scalar.unwrap_or(other).to_owned(), |bits| format!("f{bits}")),
    };
    let Some(container) = container.filter(|_| !description.contains(" or vector") || rng.bool()) else {
        return element.parse().ok();
    };
    let size = length.unwrap_or("4");
    let size = if description.contains("scalable") && container == "vector" {
        format!("[{size}]x")
    } else {
        format!("{size}x")
    };
    let rank =
        rank.and_then(|rank| rank.parse().ok()).unwrap_or_else(|| if length.is_some() { 1 } else { rng.usize(1..=2) });
    format!("{container}<{}{element}>", size.repeat(rank)).parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn descriptions_give_types_that_meet_them() {
        let guess = |description| builtin_type(description, &mut Rng::with_seed(1)).map(|ty| ty.to_string());
        assert_eq!(guess("8-bit unsigned integer").unwrap(), "ui8");
        assert_eq!(guess("vector of 16-bit float values of length 8").unwrap(), "vector<8xf16>");
        assert_eq!(guess("3D tensor of index values").unwrap(), "tensor<4x4x4xindex>");
        assert_eq!(guess("async token type"), None);
    }
}
