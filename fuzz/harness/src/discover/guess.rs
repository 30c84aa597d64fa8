//! From the words for a constraint, or from its declaration, to a type or an attribute that may meet it.

use std::sync::Arc;

use fastrand::Rng;
use lazy_regex::regex;
use shakedown_ir::{Attribute, Type};

use super::ask::WRONG_CASE;
use super::vocabulary::{Vocabulary, early};
use super::{dialect, squeezed};
use crate::tablegen::{AttributeConstraint, TypeConstraint};

/// The name of the symbol that a draft refers to.
pub(super) const SYMBOL: &str = "symbol";

/// The first row whose words are in the description. `N` stands for a list of numbers, and `C` for its length.
const ATTRIBUTES: &[(&str, &[&str])] = &[
    ("i64 dense array", &["array<i64: N>", "array<i64: N>", "array<i64>"]),
    ("i32 dense array", &["array<i32: N>", "array<i32: N>", "array<i32>"]),
    ("i16 dense array", &["array<i16: N>"]),
    ("i8 dense array", &["array<i8: N>"]),
    ("i1 dense array", &["array<i1: false>", "array<i1>"]),
    ("32-bit integer array", &["[0 : i32]", "[0 : i32, 1 : i32]"]),
    ("integer array", &["[N]"]),
    ("index elements", &["dense<[N]> : tensor<Cxindex>"]),
    ("32-bit signless integer elements", &["dense<[N]> : tensor<Cxi32>", "dense<[N]> : vector<Cxi32>"]),
    ("elements attribute", &["dense<[N]> : tensor<Cxi64>", "dense<[N]> : vector<Cxi32>"]),
    ("array", &["[]", "[N]"]),
    ("symbol reference", &["@symbol"]),
    ("function type", &["() -> ()"]),
    ("string", &["\"name\""]),
    ("bool", &["false", "true"]),
    ("index", &["0 : index", "1 : index"]),
    ("AffineMap", &["affine_map<(d0) -> (d0)>", "affine_map<(d0, d1) -> (d0, d1)>"]),
    ("32-bit float", &["1.0 : f32"]),
    ("float", &["1.0"]),
    ("unit", &["unit"]),
    ("ictionary", &["{}"]),
];
const INTEGERS: [u8; 10] = [0, 0, 1, 1, 1, 2, 4, 8, 16, 32];

impl Vocabulary {
    /// A type for a value of `op`, mostly one that is or resembles one of `near`.
    pub(super) fn choose_type(
        &mut self,
        op: &str,
        constraint: &Arc<TypeConstraint>,
        near: &[Type],
        rng: &mut Rng,
    ) -> Type {
        let (choices, summary) = (self.choices(dialect(op), constraint), &constraint.summary);
        let may_fit = |ty: &&Type| constraint.allows(ty) != Some(false) && !self.is_known_unfit(summary, ty);
        let is_sure = !choices.sure.is_empty() && (choices.possible.is_empty() || rng.u8(..4) > 0);
        let pool = if is_sure { &choices.sure } else { &choices.possible };
        let close = match rng.u8(..8) {
            0..=4 => rng.choice(Vec::from_iter(near.iter().filter(may_fit))).cloned(),
            _ => None,
        };
        let related = |rng: &mut Rng| {
            let model = rng.choice(near).filter(|_| rng.u8(..4) > 0)?;
            let related = Vec::from_iter(pool.iter().filter(|ty| are_related(ty, model)).filter(may_fit));
            early(&related, rng).map(|&ty| ty.clone())
        };
        let learned = |rng: &mut Rng| self.known_fit(summary, rng).filter(|_| !is_sure && rng.u8(..4) > 0);
        let any = |rng: &mut Rng| (0..8).filter_map(|_| early(pool, rng)).find(may_fit).cloned();
        let chosen = close.or_else(|| related(rng)).or_else(|| learned(rng)).or_else(|| any(rng));
        chosen.or_else(|| self.guess_type(op, summary, rng)).unwrap_or_else(Type::i32)
    }

    pub(super) fn guess_type(&mut self, op: &str, description: &str, rng: &mut Rng) -> Option<Type> {
        let words = description.to_lowercase().replace("pointer", "ptr").replace("handle", "any op");
        let mut guess = |_| {
            let named = self.named_value(op, '!', &words, rng).and_then(|value| value.as_type().cloned());
            let first = match rng.u8(..8) {
                0 => self.used_type(op, rng),
                1..=2 => named.clone(),
                _ => self.known_fit(description, rng),
            };
            let guess = first.or_else(|| builtin_type(description, rng)).or(named).or_else(|| self.any_type(op, rng));
            guess.filter(|ty| !self.is_known_unfit(description, ty))
        };
        (0..4).find_map(&mut guess).or_else(|| self.any_type(op, rng))
    }

    /// A type or an attribute of the op's dialect whose name is among `words`. The target is asked about such names
    /// as have no value yet, so a later call may know more.
    fn named_value(&mut self, op: &str, sigil: char, words: &str, rng: &mut Rng) -> Option<Attribute> {
        let (words, dialect) = (squeezed(words), dialect(op));
        let fits = |name: &&String| name[dialect.len() + 1..].split(['_', '.']).all(|word| words.contains(word));
        let names = self.names.of_dialect(dialect).chain(self.value_names(dialect)).filter(fits);
        let (known, unknown): (Vec<_>, Vec<_>) = names.cloned().partition(|name| self.has_value(sigil, name));
        for name in unknown {
            let own = &name[dialect.len() + 1..];
            let bodies = match sigil {
                '!' => vec![String::new(), "<i32>".to_owned()],
                _ => vec![format!("<{WRONG_CASE}>"), format!(" {WRONG_CASE}"), format!("({WRONG_CASE})")],
            };
            bodies.into_iter().for_each(|body| self.ask_about(dialect, format!("{sigil}{dialect}<{own}{body}>")));
        }
        self.value(sigil, &rng.choice(known)?, rng)
    }

    /// `types` are those of the op's values.
    pub(super) fn choose_attribute(
        &mut self,
        (op, name): (&str, &str),
        constraint: &AttributeConstraint,
        types: &[Type],
        rng: &mut Rng,
    ) -> Option<Attribute> {
        match constraint {
            AttributeConstraint::Named(value) => self.value('#', value, rng),
            AttributeConstraint::Cases(cases) => rng.choice(cases)?.parse().ok(),
            AttributeConstraint::AnyOf(choices) => self.choose_attribute((op, name), rng.choice(choices)?, types, rng),
            AttributeConstraint::ArrayOf(item) => {
                let count = rng.choice([0, 1, 1, 2, types.len()])?;
                let items = (0..count).filter_map(|_| self.choose_attribute((op, ""), item, types, rng));
                Attribute::array(items.collect()).ok()
            }
            AttributeConstraint::Described(words) => self.guess_attribute((op, name), Some(words), types, rng),
        }
    }

    /// With no description, only the attribute's name is known.
    pub(super) fn guess_attribute(
        &mut self,
        (op, name): (&str, &str),
        description: Option<&str>,
        types: &[Type],
        rng: &mut Rng,
    ) -> Option<Attribute> {
        let seen = self.used_attribute(op, name, rng);
        let Some(description) = description else { return seen.or(Some(Attribute::i32(1))) };
        if let Some(cases) = regex!(r"allowed (\d+)-bit signless integer cases: (.*)").captures(description) {
            return format!("{} : i{}", rng.choice(Vec::from_iter(cases[2].split(", ")))?, &cases[1]).parse().ok();
        }
        let ty = rng.choice(types).filter(|_| rng.u8(..4) > 0).cloned().or_else(|| self.any_type(op, rng))?;
        if description.contains("type attribute") && !description.contains("array") {
            return match description.split_once("type attribute of ").map_or("any", |(_, words)| words) {
                "function type" => "() -> ()".parse().ok(),
                words if words.starts_with("any") => Attribute::of_type(ty).ok(),
                words => Attribute::of_type(self.guess_type(op, words, rng)?).ok(),
            };
        }
        if seen.is_some() && rng.u8(..4) == 0 {
            return seen;
        }
        let described = builtin_attribute(description, rng);
        let own = || self.named_value(op, '#', &format!("{name} {description}"), rng);
        let typed = || ["1", "1.0", "dense<1>", "dense<1.0>"].iter().find_map(|it| format!("{it} : {ty}").parse().ok());
        described.or_else(own).or(seen).or_else(|| typed().filter(|_| ty.element_or_self().as_opaque().is_none()))
    }
}

/// One is part of the other, or they have the same shape or the same elements.
fn are_related(one: &Type, other: &Type) -> bool {
    let holds = |outer: &Type, inner: &Type| {
        outer.as_opaque().and_then(|outer| outer.text()).is_some_and(|text| text.contains(&inner.to_string()))
    };
    let shape = |ty: &'_ Type| ty.as_shaped().map(|shaped| (shaped.shape.clone(), shaped.scalable.len()));
    one.element_or_self() == other.element_or_self()
        || one.as_opaque().is_none() && other.as_opaque().is_none() && shape(one) == shape(other)
        || holds(one, other)
        || holds(other, one)
}

fn builtin_attribute(description: &str, rng: &mut Rng) -> Option<Attribute> {
    let number = |words: &regex::Regex| words.captures(description).and_then(|found| found[1].parse::<u8>().ok());
    let Some((_, texts)) = ATTRIBUTES.iter().find(|(words, _)| description.contains(words)) else {
        let least = number(regex!(r"minimum value is (\d+)")).unwrap_or(description.contains("positive").into());
        let value = rng.choice(INTEGERS)?.max(least).min(number(regex!(r"maximum value is (\d+)")).unwrap_or(u8::MAX));
        let ty = integer_type(description, rng).or(description.contains("integer").then(|| "i32".to_owned()))?;
        return format!("{} : {ty}", if ty == "i1" { value.min(1) } else { value }).parse().ok();
    };
    let count = number(regex!(r"(?:exactly|at least) (\d+) elements")).unwrap_or_else(|| rng.u8(1..=3));
    let (first, step) = rng.choice([(0, 0), (0, 1), (1, 0), (4, 0)])?;
    let list = Vec::from_iter((0..u32::from(count)).map(|at| (first + at * step).to_string())).join(", ");
    rng.choice(*texts)?.replace('N', &list).replace('C', &count.to_string()).parse().ok()
}

fn integer_type(description: &str, rng: &mut Rng) -> Option<String> {
    let sized: Vec<_> = regex!(r"(\d+)-bit (signless|signed|unsigned)? ?integer").captures_iter(description).collect();
    let sized = rng.choice(sized)?;
    let sign = sized.get(2).map_or("", |sign| if sign.as_str() == "signless" { "" } else { &sign.as_str()[..1] });
    Some(format!("{sign}i{}", &sized[1]))
}

fn builtin_type(description: &str, rng: &mut Rng) -> Option<Type> {
    let mut words = |pattern: &regex::Regex| {
        let found: Vec<_> = pattern.captures_iter(description).filter_map(|found| found.get(1)).collect();
        rng.choice(found).map(|word| word.as_str())
    };
    let container = words(regex!(r"(?i)(tensor|memref|vector)")).map(str::to_lowercase);
    let scalar = words(regex!(r"(?i)(\d+-bit float|bfloat16|f\dE\dM\d\w*|float|complex|index|bool|integer|number)"));
    let (length, rank) = (words(regex!(r"length (\d+)")), words(regex!(r"\b([0-6])-?[dD]\b")));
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
