//! The sizes and the element of any type, a dialect's own included, as far as its text shows them.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use lazy_regex::regex;
use rustc_hash::FxHashMap;
use shakedown_ir::{Dim, Type};

const MOST_REMEMBERED: usize = 20_000;

/// `!my.array<[2,?],f32>` has the form `!my.array`, the sizes 2 and unknown, and the element `f32`.
#[derive(Debug)]
pub struct Anatomy {
    /// The names of the type and of those in it, without their parameters. Empty for a number.
    pub form: String,
    /// `None` if it has no sizes, or no rank.
    pub sizes: Option<Vec<Dim>>,
    /// The first scalar type in it. Empty if there is none.
    pub element: String,
    /// For a dialect's type, its text without sizes and scalar types. Numbers stay if they are zero or have names.
    pub(super) skeleton: String,
    /// The names of types in it, which end in `<` if they have parameters, and its keywords.
    pub(super) words: Vec<String>,
    text: String,
    sizes_at: Range<usize>,
    element_at: Range<usize>,
}

impl Anatomy {
    /// Remembered, since programs share most of their types.
    pub fn of(ty: &Type) -> Rc<Self> {
        thread_local!(static KNOWN: RefCell<FxHashMap<Type, Rc<Anatomy>>> = RefCell::default());
        KNOWN.with_borrow_mut(|known| {
            if known.len() > MOST_REMEMBERED {
                known.clear();
            }
            Rc::clone(known.entry(ty.clone()).or_insert_with(|| Rc::new(Self::read(ty.to_string()))))
        })
    }

    fn read(text: String) -> Self {
        let scalar = regex!(r"(?:^|[<,( ]|[\d?*\]]x)([su]?i\d+|bf16|tf32|f\d+\w*|index)\b").captures(&text);
        let element_at = scalar.and_then(|found| found.get(1)).map_or(0..0, |found| found.range());
        let sizes = regex!(r"<\[([\d?, ]*)\],|<((?:[\d?]+x)+)|^(?:tensor|memref|vector)<()[a-z!]").captures(&text);
        let sizes_at = sizes.and_then(|found| Some(found.iter().skip(1).flatten().next()?.range()));
        let listed = |at: Range<usize>| text[at].split([',', 'x', ' ']).filter(|size| !size.is_empty());
        let names = regex!(r"![\w.]+|\b(?:tensor|memref|vector|complex|tuple|none)\b|<\*").find_iter(&text);
        let words = regex!(r"![\w.]+<?|\b(?:tensor|memref|vector|complex|tuple)<|<\*|,[a-z]{3,}>").find_iter(&text);
        let parts = match text.contains('=') {
            true => regex!(r"(?:[\d?]+x)+"),
            false => regex!(r"\[[\d?, ]*\]|(?:[\d?]+x)*(?:[su]?i|[bt]?f)\d\w*|(?:[\d?]+x)+|\b[1-9]\d*"),
        };
        Self {
            words: words.map(|word| word.as_str().to_owned()).filter(|word| word != ",index>").collect(),
            form: names.map(|name| name.as_str()).collect::<Vec<_>>().join(" ").replace(" <*", " of unknown rank"),
            sizes: sizes_at.clone().map(|at| listed(at).map(|size| size.parse().ok()).collect()),
            element: text[element_at.clone()].to_owned(),
            sizes_at: sizes_at.unwrap_or(0..0),
            element_at,
            skeleton: if text.contains('!') { parts.replace_all(&text, "").into() } else { String::new() },
            text,
        }
    }

    /// The kind of its element, in words.
    pub fn class(&self) -> &'static str {
        class_of(&self.element)
    }

    pub(super) fn is_list(&self) -> bool {
        regex!(r"^![\w.]*(?:list|tuple)<").is_match(&self.text)
    }

    /// The type with other sizes, if it has any, and another element.
    fn with(&self, sizes: &[Dim], element: &str) -> Option<Type> {
        let written = sizes.iter().map(|size| size.map_or("?".to_owned(), |size| size.to_string()));
        let sizes = match self.text[..self.sizes_at.start].ends_with('[') {
            true => written.collect::<Vec<_>>().join(","),
            false => written.map(|size| size + "x").collect(),
        };
        let mut edits = [(self.sizes_at.clone(), &*sizes), (self.element_at.clone(), element)];
        edits.sort_by_key(|(at, _)| std::cmp::Reverse((at.start, at.end)));
        let mut text = self.text.clone();
        edits.into_iter().for_each(|(at, new)| text.replace_range(at, new));
        text.parse().ok()
    }
}

pub(super) fn class_of(element: &str) -> &'static str {
    match element.as_bytes() {
        b"" => "opaque",
        b"i1" => "boolean",
        b"index" => "index",
        [b'u', ..] => "unsigned",
        [b's', ..] => "signed",
        [b'i', ..] => "integer",
        _ => "float",
    }
}

/// A change to every type of a program that keeps the relations between them.
#[derive(Default)]
pub(crate) struct Substitution {
    pub(crate) shape: Option<(Vec<Dim>, Vec<Dim>)>,
    /// For the other shapes. The first pair that fits counts.
    pub(crate) sizes: Vec<(Dim, Dim)>,
    pub(crate) element: Option<(String, String)>,
}

impl Substitution {
    /// The one that turns a type of this anatomy into one of that, if they have the same form.
    pub(crate) fn between(old: &Anatomy, new: &Anatomy) -> Self {
        let shape = old.sizes.clone().zip(new.sizes.clone());
        let same_rank = shape.iter().filter(|(old, new)| old.len() == new.len());
        Self {
            sizes: same_rank.flat_map(|(old, new)| old.iter().copied().zip(new.iter().copied())).collect(),
            shape,
            element: Some((old.element.clone(), new.element.clone()))
                .filter(|(old, new)| !old.is_empty() && !new.is_empty()),
        }
    }

    /// `None` if it leaves the type as it is.
    pub(crate) fn apply(&self, ty: &Type) -> Option<Type> {
        let old = ty.as_function().is_none().then(|| Anatomy::of(ty))?;
        let size = |&size: &Dim| self.sizes.iter().find(|(old, _)| *old == size).map_or(size, |&(_, new)| new);
        let sizes = match (&old.sizes, &self.shape) {
            (Some(sizes), Some((old, new))) if sizes == old => new.clone(),
            (sizes, _) => sizes.iter().flatten().map(size).collect(),
        };
        let element =
            self.element.as_ref().filter(|(from, _)| *from == old.element).map_or(&old.element, |(_, new)| new);
        let is_changed = *element != old.element || old.sizes.as_ref().is_some_and(|old| *old != sizes);
        is_changed.then(|| old.with(&sizes, element))?
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_substitution_carries_over_to_the_types_of_any_dialect() {
        let ty = |text: &str| text.parse::<Type>().unwrap();
        let change = Substitution::between(&Anatomy::of(&ty("tensor<2x3xf32>")), &Anatomy::of(&ty("tensor<5x?xi8>")));
        let cases = [
            ("!my.array<[3,2],f32>", "!my.array<[?,5],i8>"),
            ("!my.ref<!my.array<3x7xf32>>", "!my.ref<!my.array<?x7xi8>>"),
            ("memref<2xi1>", "memref<5xi1>"),
            ("tensor<f32>", "tensor<i8>"),
            ("f32", "i8"),
        ];
        cases.iter().for_each(|(old, new)| assert_eq!(change.apply(&ty(old)), Some(ty(new))));
        assert_eq!(change.apply(&ty("!my.fixed<2, 3>")), None);
        assert_eq!(Anatomy::of(&ty("tensor<*xf32>")).form, "tensor of unknown rank");
    }
}
