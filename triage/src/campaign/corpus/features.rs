//! What makes one program different from another to a pass: small facts about each op, as hashes.

use std::fmt::Display;
use std::hash::Hash;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use shakedown_fuzz::mutate::parameter;
use shakedown_ir::{Attribute, Block, Module, Op, Type, Value};

pub(crate) use crate::tool::pack::{Key, OpKey, key};

const MOST_TOKENS: usize = 12;
const MOST_REMEMBERED: usize = 20_000;
/// Later operands count as this one.
const LAST_POSITION: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Feature {
    pub(crate) op: OpKey,
    pub(crate) key: Key,
}

impl OpKey {
    pub(crate) fn feature(self, fact: impl Hash) -> Feature {
        Feature { op: self, key: key((self, fact)) }
    }
}

/// Works out features. It remembers the tokens of types and attributes, which programs share.
#[derive(Default)]
pub(crate) struct Describer {
    types: FxHashMap<Type, Rc<[Key]>>,
    attributes: FxHashMap<Attribute, Rc<[Key]>>,
    found: Vec<Feature>,
}

impl Describer {
    /// Sorted, so that those of one op stand together.
    pub(crate) fn features(&mut self, module: &Module) -> Box<[Feature]> {
        module.walk().for_each(|op| self.describe(op));
        self.found.sort_unstable();
        self.found.dedup();
        self.found.drain(..).collect()
    }

    fn describe(&mut self, op: Op<'_>) {
        let name = OpKey::of(op.name());
        self.found.push(Feature { op: name, key: name.presence() });
        self.note(name, ("inside", op.parent().map(Op::name), op.block().is_some_and(Block::is_entry)));
        self.note(name, ("arity", op.operand_count().min(6), op.result_count().min(3)));
        for (position, operand) in op.operands().enumerate() {
            self.describe_operand(name, position.min(LAST_POSITION), operand);
            if op.operands().take(position.min(8)).any(|earlier| earlier == operand) {
                self.note(name, ("repeated", position.min(LAST_POSITION)));
            }
        }
        for result in op.results() {
            self.describe_type(name, "result", result.ty());
            self.note(name, ("uses", result.use_count().min(2)));
        }
        for (position, region) in op.regions().enumerate() {
            self.note(name, ("region", position.min(2), region.blocks().take(2).count(), region.ops().take(2).count()));
            for argument in region.blocks().flat_map(Block::arguments) {
                self.describe_type(name, "argument", argument.ty());
            }
        }
        for (attribute, value) in op.properties().entries().iter().chain(op.attributes().entries()) {
            if &**attribute != "sym_name" {
                let tokens = remembered(&mut self.attributes, value, |_| None);
                tokens.iter().for_each(|token| self.note(name, (&**attribute, token)));
            }
        }
    }

    fn describe_operand(&mut self, name: OpKey, position: usize, operand: Value<'_>) {
        self.describe_type(name, position, operand.ty());
        let source = operand.defining_op();
        let holder = operand.argument_of().and_then(Block::parent);
        self.note(name, ("from", position, source.map(Op::name), holder.map(Op::name)));
        // Patterns look two ops back.
        let outer = source.filter(|_| position == 0).and_then(|source| source.operands().next()?.defining_op());
        outer.into_iter().for_each(|outer| self.note(name, ("chain", source.map(Op::name), outer.name())));
        if let Some(value) = source.filter(|source| source.operand_count() == 0).and_then(|op| op.attr("value")) {
            let tokens = remembered(&mut self.attributes, value, |_| None);
            tokens.iter().take(3).for_each(|token| self.note(name, ("constant", position, token)));
        }
    }

    fn describe_type(&mut self, name: OpKey, role: impl Hash + Copy, ty: &Type) {
        let is_square = |ty: &Type| ty.shape().map(|sizes| sizes.iter().all(|size| Some(size) == sizes.first()));
        let rank = |ty: &Type| Some(key((ty.as_shaped()?.container, ty.rank().map(|rank| rank.min(4)), is_square(ty))));
        for token in remembered(&mut self.types, ty, rank).iter() {
            self.note(name, (role, token));
            self.note(OpKey::ANY, token);
        }
    }

    fn note(&mut self, op: OpKey, fact: impl Hash) {
        self.found.push(op.feature(fact));
    }
}

fn remembered<T: Clone + Eq + Hash + Display>(
    known: &mut FxHashMap<T, Rc<[Key]>>,
    value: &T,
    extra: impl Fn(&T) -> Option<Key>,
) -> Rc<[Key]> {
    if known.len() > MOST_REMEMBERED {
        known.clear();
    }
    let work_out = || {
        let text = value.to_string();
        tokens(&text).into_iter().chain(extra(value)).chain(parameters(&text)).collect()
    };
    Rc::clone(known.entry(value.clone()).or_insert_with(work_out))
}

/// The numbers in a dialect's type or attribute, such as a modulus, each by its name and its class.
fn parameters(text: &str) -> Vec<Key> {
    let tokens = if text.contains(['!', '#']) { parameter::tokens(text) } else { Vec::new() };
    let named = tokens.iter().filter(|token| !token.role.is_empty());
    let mut keys: Vec<_> = named.filter_map(|it| Some(key((it.role, parameter::number_class(it.number()?))))).collect();
    keys.sort_unstable();
    keys.dedup();
    keys.truncate(MOST_TOKENS);
    keys
}

/// The distinct words, signs and classes of number in some text, and how long its lists are. Names do not count.
fn tokens(text: &str) -> Vec<Key> {
    let mut tokens = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next().filter(|_| tokens.len() < MOST_TOKENS) {
        let run = |is_part: fn(char) -> bool| rest[1..].find(|c| !is_part(c)).map_or(rest.len(), |end| end + 1);
        let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '.';
        let (length, token) = match first {
            '0'..='9' | '-' => {
                let length = run(|c| c.is_ascii_digit() || c == '.');
                (length, number_class(&rest[..length]).map(key))
            }
            '"' => {
                let length = run(|c| c != '"');
                (rest.len().min(length + 1), Some(key(if length <= 9 { &rest[..length] } else { "string" })))
            }
            '@' => (run(is_word), Some(key('@'))),
            '?' | '*' | '[' | '+' => (1, Some(key(first))),
            // The x between sizes.
            'x' if text[..text.len() - rest.len()].ends_with(|c: char| c.is_ascii_digit() || "?*]".contains(c)) => {
                (1, None)
            }
            'a'..='z' | 'A'..='Z' => (run(is_word), Some(key(&rest[..run(is_word)]))),
            _ => (first.len_utf8(), None),
        };
        tokens.extend(token.filter(|token| !tokens.contains(token)));
        rest = &rest[length..];
    }
    tokens.push(key(("commas", text.bytes().take(400).filter(|&byte| byte == b',').count().min(4))));
    tokens
}

/// Ordinary numbers have no class.
fn number_class(text: &str) -> Option<&'static str> {
    match text.parse::<f64>().ok()? {
        0.0 => Some("zero"),
        1.0 => Some("one"),
        -1.0 => Some("minus one"),
        ..-9e18 => Some("least"),
        ..0.0 => Some("negative"),
        2e9.. => Some("huge"),
        31.0.. => Some("large"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ordinary_sizes_and_names_look_alike_and_boundaries_do_not() {
        assert_eq!(tokens("memref<4x7xf32>"), tokens("memref<9x2xf32>"));
        assert_eq!(tokens("@first"), tokens("@second"));
        for other in ["memref<0x7xf32>", "memref<?x7xf32>", "memref<4x7xf16>", "memref<4x7xf32, strided<[7, 1]>>"] {
            assert_ne!(tokens("memref<4x7xf32>"), tokens(other));
        }
    }

    #[test]
    fn any_text_has_tokens() {
        for text in ["", "-", "\"", "\"é", "é\"é\"", "@", "1x", "x"] {
            assert!(!tokens(text).is_empty());
        }
    }
}
