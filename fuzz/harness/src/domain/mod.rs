//! What well-typed means where a verifier is weak: whatever holds in every test of an op.

mod anatomy;
mod shapes;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use lazy_regex::regex;
use rustc_hash::{FxHashMap, FxHashSet};
use shakedown_ir::{AttrKind, Attribute, Module, Op, Value};

use crate::generic::{attributes, is_function, is_structural, is_symbol, types_around};
pub use anatomy::Anatomy;
pub(crate) use anatomy::Substitution;
use shapes::Shapes;

/// Later operands and results are not looked at.
const MOST_OPERANDS: usize = 12;
const MOST_RESULTS: usize = 3;
/// A number is usual up to this, and up to twice the largest in the tests.
const SMALL: i64 = 300;
const MOST_SHAPES: usize = 64;
/// An element type is usual with any op if at least one in so many tests has it.
const RAREST_ELEMENT: usize = 50;

/// What may hold between two types, and how a breach is put.
type Relation = (fn(&Anatomy, &Anatomy) -> bool, &'static str);
const RELATIONS: [Relation; 7] = [
    (|a, b| a.form == b.form, "kind of type"),
    (|a, b| a.element == b.element, "element type"),
    (|a, b| a.sizes.as_ref().map(Vec::len) == b.sizes.as_ref().map(Vec::len), "rank"),
    (|a, b| a.sizes.iter().flatten().zip(b.sizes.iter().flatten()).all(fit), "shape"),
    (|a, b| a.sizes.iter().flatten().rev().zip(b.sizes.iter().flatten().rev()).all(broadcasts), "broadcast shape"),
    (|a, b| a.sizes.iter().flatten().last().zip(b.sizes.iter().flatten().rev().nth(1)).is_none_or(fit), "inner size"),
    (|a, b| count(a).zip(count(b)).is_none_or(|(a, b)| a == b), "number of elements"),
];

fn fit((a, b): (&Option<i64>, &Option<i64>)) -> bool {
    a == b || a.is_none() || b.is_none()
}

fn broadcasts(pair: (&Option<i64>, &Option<i64>)) -> bool {
    fit(pair) || *pair.0 == Some(1) || *pair.1 == Some(1)
}

fn count(ty: &Anatomy) -> Option<i64> {
    ty.sizes.as_ref()?.iter().try_fold(1_i64, |count, size| count.checked_mul((*size)?))
}

/// The ops, types and relations of a project's tests.
#[derive(Default)]
pub struct Domain {
    ops: FxHashMap<String, OpFacts>,
    tests: usize,
    /// With the number of tests that have each.
    elements: BTreeMap<String, usize>,
    skeletons: FxHashSet<String>,
    has_dynamic_sizes: bool,
}

#[derive(Default)]
struct OpFacts {
    arities: FxHashSet<(usize, usize)>,
    /// The dialects of the symbols that it stood in.
    hosts: FxHashSet<String>,
    slots: FxHashMap<Slot, SlotFacts>,
    /// For two slots, a bit for each of the relations that some test breaks.
    broken: FxHashMap<(Slot, Slot), u8>,
    attributes: FxHashMap<String, Numbers>,
    /// The attributes that every test has.
    needed: Option<BTreeSet<String>>,
    strings: FxHashSet<String>,
    shapes: Vec<Shapes>,
    /// Its verifier has been seen to refuse wrong shapes.
    checks_shapes: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Slot {
    Operand(usize),
    Result(usize),
}

#[derive(Default)]
struct SlotFacts {
    forms: FxHashSet<String>,
    classes: FxHashSet<&'static str>,
    elements: FxHashSet<String>,
    ranks: BTreeSet<usize>,
    may_be_empty: bool,
    /// Some test has a value there that does not come from constants alone.
    may_vary: bool,
    numbers: Numbers,
}

#[derive(Default)]
struct Numbers {
    range: Option<(i64, i64)>,
    /// One of them lay outside the rank of the op's first operand, so they are no axes.
    exceed_rank: bool,
}

impl Numbers {
    fn learn(&mut self, numbers: &[i64], rank: Option<i64>) {
        for &number in numbers {
            self.range =
                Some(self.range.map_or((number, number), |(least, most)| (least.min(number), most.max(number))));
            self.exceed_rank |= rank.is_none_or(|rank| !(-rank..rank).contains(&number));
        }
    }

    fn oddity(&self, numbers: &[i64], rank: Option<i64>) -> Option<i64> {
        let (least, most) = self.range?;
        let bound = SMALL.max(least.saturating_abs().max(most).saturating_mul(2));
        let usual = match rank.filter(|_| !self.exceed_rank) {
            Some(rank) => (if least < 0 { -rank } else { 0 })..=rank - 1,
            None => (if least < 0 { -bound } else { least.min(1) })..=bound,
        };
        numbers.iter().copied().find(|number| !usual.contains(number))
    }
}

impl std::fmt::Display for Slot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Operand(index) => write!(f, "operand {index}"),
            Self::Result(index) => write!(f, "result {index}"),
        }
    }
}

impl Domain {
    /// Nothing has been learned, so nothing is odd.
    pub fn is_empty(&self) -> bool {
        self.ops.is_empty()
    }

    /// The scalar types that are common in the tests.
    pub fn elements(&self) -> impl Iterator<Item = &String> {
        self.elements.keys().filter(|element| self.is_common(element))
    }

    fn is_common(&self, element: &str) -> bool {
        self.elements.get(element).is_some_and(|tests| tests * RAREST_ELEMENT >= self.tests)
    }

    /// Takes in a verifier's error. An op whose verifier looks at shapes needs no guesses about them.
    pub fn learn_from_error(&mut self, error: &str) {
        let about_shapes = regex!(r"^'([\w.]+)' op .*(?:shape|size|dimension|must have type|incompatible|same type)");
        let found = about_shapes.captures(error).filter(|_| !regex!(r"#\d+ must be|attribute '").is_match(error));
        found.and_then(|found| self.ops.get_mut(&found[1])).into_iter().for_each(|facts| facts.checks_shapes = true);
    }

    /// Takes in a test.
    pub fn learn(&mut self, module: &Module) {
        let types: Vec<_> = module.walk().flat_map(types_around).map(|ty| Anatomy::of(&ty)).collect();
        let elements: BTreeSet<_> = types.iter().map(|ty| &ty.element).filter(|element| !element.is_empty()).collect();
        elements.into_iter().for_each(|element| *self.elements.entry(element.clone()).or_default() += 1);
        self.skeletons.extend(types.iter().map(|ty| ty.skeleton.clone()));
        self.has_dynamic_sizes |= types.iter().any(|ty| has_size(ty, None));
        self.tests += 1;
        for op in module.walk() {
            let (facts, slots, rank) = (self.ops.entry(op.name().to_owned()).or_default(), slots(op), first_rank(op));
            facts.arities.insert((op.operand_count(), op.result_count()));
            facts.hosts.insert(host(op).to_owned());
            facts.strings.extend(strings(op).map(str::to_owned));
            let needed = facts.needed.get_or_insert_with(|| attributes(op).map(|(name, _)| name.to_owned()).collect());
            needed.retain(|name| op.attr(name).is_some());
            let shapes = shapes_of(op);
            if facts.shapes.len() < MOST_SHAPES && !facts.shapes.contains(&shapes) {
                facts.shapes.push(shapes);
            }
            for (name, value) in attributes(op) {
                facts.attributes.entry(name.to_owned()).or_default().learn(&numbers_in(value), rank);
            }
            for (position, (slot, value, ty)) in slots.iter().enumerate() {
                let own = facts.slots.entry(*slot).or_default();
                own.forms.insert(ty.form.clone());
                own.classes.insert(ty.class());
                own.elements.insert(ty.element.clone());
                own.ranks.extend(ty.sizes.as_ref().map(Vec::len));
                own.may_be_empty |= has_size(ty, Some(0));
                match constants(*value, DEEPEST_CONSTANT).filter(|_| matches!(slot, Slot::Operand(_))) {
                    Some(numbers) => own.numbers.learn(&numbers, rank),
                    None => own.may_vary = true,
                }
                for (other, _, other_ty) in &slots[..position] {
                    *facts.broken.entry((*other, *slot)).or_default() |= breaches(other_ty, ty);
                }
            }
        }
    }

    /// The first thing about a program that no test has, in words. Only the ops that are `checked` are looked into:
    /// the others have verifiers that can be trusted.
    pub fn oddity(&self, module: &Module, is_checked: impl Fn(Op<'_>) -> bool) -> Option<String> {
        module.walk().filter(|_| !self.is_empty()).find_map(|op| {
            let name = op.name();
            let arguments = op.regions().flat_map(|region| region.blocks()).flat_map(|block| block.argument_types());
            let odd_type = op.result_types().chain(arguments).find(|ty| {
                let ty = Anatomy::of(ty);
                !ty.element.is_empty() && !self.elements.contains_key(&ty.element)
                    || !ty.skeleton.is_empty() && !self.skeletons.contains(&ty.skeleton)
                    || !self.has_dynamic_sizes && has_size(&ty, None)
                    || ty.sizes.iter().flatten().flatten().any(|&size| size > i64::from(i32::MAX))
            });
            match (self.ops.get(name), odd_type) {
                (None, _) if !matches!(op.dialect(), "arith" | "func") => Some(format!("no test has `{name}`")),
                (_, Some(ty)) => Some(format!("no test has a type like `{ty}`")),
                (Some(facts), _) if is_checked(op) => {
                    Some(format!("in every test of `{name}`, {}", facts.oddity(op, self)?))
                }
                _ => None,
            }
        })
    }
}

impl OpFacts {
    fn oddity(&self, op: Op<'_>, domain: &Domain) -> Option<String> {
        if self.arities.len() == 1 && !self.arities.contains(&(op.operand_count(), op.result_count())) {
            return Some("it has another number of operands or results".to_owned());
        } else if !self.hosts.contains(host(op)) {
            return Some("it stands in another kind of function".to_owned());
        }
        if let Some(name) = self.needed.iter().flatten().find(|name| op.attr(name).is_none()) {
            return Some(format!("it has `{name}`"));
        } else if let Some(text) = strings(op).find(|text| !self.strings.contains(*text)) {
            return Some(format!("no attribute is {text:?}"));
        }
        let (slots, rank) = (slots(op), first_rank(op));
        for (name, value) in attributes(op) {
            let known = self.attributes.get(name).filter(|_| op.operand_count() > 0);
            if let Some(number) = known.and_then(|known| known.oddity(&numbers_in(value), rank)) {
                return Some(format!("`{name}` holds no number like {number}"));
            }
        }
        let odd_slot = slots.iter().enumerate().find_map(|(position, (slot, value, ty))| {
            let breach = |(other, _, other_ty): &(Slot, _, Rc<Anatomy>)| {
                let new = breaches(other_ty, ty) & !self.broken.get(&(*other, *slot))?;
                Some(format!("{other} and {slot} agree in {}", RELATIONS.get(new.trailing_zeros() as usize)?.1))
            };
            let own = self.slots.get(slot)?.oddity(*value, ty, rank, domain).map(|how| format!("{slot} {how}"));
            own.or_else(|| slots[..position].iter().filter(|_| !self.checks_shapes).find_map(breach))
        });
        odd_slot.or_else(|| {
            let shapes = (!self.checks_shapes).then(|| shapes_of(op))?;
            let is_allowed = self.shapes.iter().any(|test| test.allows(&shapes));
            (!is_allowed).then(|| "its shapes and numbers go together in another way".to_owned())
        })
    }
}

impl SlotFacts {
    fn oddity(&self, value: Value<'_>, ty: &Anatomy, rank: Option<i64>, domain: &Domain) -> Option<String> {
        let ranks = self.ranks.first().zip(self.ranks.last());
        let odd_rank =
            ty.sizes.as_ref().map(Vec::len).filter(|rank| ranks.is_some_and(|(a, b)| !(a..=b).contains(&rank)));
        if !self.forms.contains(&ty.form) {
            Some(format!("is no {}", if ty.form.is_empty() { "scalar" } else { &ty.form }))
        } else if !self.classes.contains(ty.class()) {
            Some(format!("has no {} elements", ty.class()))
        } else if !self.elements.contains(&ty.element) && !domain.is_common(&ty.element) {
            Some(format!("has no elements of `{}`", ty.element))
        } else if let Some(rank) = odd_rank {
            Some(format!("has another rank than {rank}"))
        } else if !self.may_be_empty && has_size(ty, Some(0)) {
            Some("has no size of zero".to_owned())
        } else if self.may_vary {
            None
        } else {
            let Some(numbers) = constants(value, DEEPEST_CONSTANT) else { return Some("is a constant".to_owned()) };
            self.numbers.oddity(&numbers, rank).map(|number| format!("is no number like {number}"))
        }
    }
}

/// What a pass must know of to take a program: its dialects, and the forms of its types.
pub fn vocabulary(module: &Module) -> BTreeSet<String> {
    let (mut dialects, mut types, mut words) = (BTreeSet::new(), FxHashSet::default(), BTreeSet::new());
    for op in module.walk() {
        dialects.insert(op.dialect());
        types.extend(types_around(op));
        if is_function(op) && op.children().next().is_none() {
            words.insert("a function without a body".to_owned());
        }
    }
    dialects.retain(|dialect| !matches!(*dialect, "builtin" | "func" | "arith"));
    words.extend(dialects.iter().map(|dialect| format!("the dialect `{dialect}`")));
    for ty in types.iter().map(Anatomy::of) {
        let names = ty.form.split(' ').filter(|name| !matches!(*name, "" | "of" | "unknown" | "rank"));
        words.extend(names.map(|name| format!("the type `{name}`")));
        words.extend(has_size(&ty, None).then(|| "a dynamic size".to_owned()));
        words.extend(has_size(&ty, Some(0)).then(|| "a size of zero".to_owned()));
    }
    words
}

/// A list of constants is a constant too.
const DEEPEST_CONSTANT: usize = 2;

/// Whether a value comes from constants alone.
pub(crate) fn is_from_constants(value: Value<'_>) -> bool {
    constants(value, DEEPEST_CONSTANT).is_some()
}

/// The integers that a value is made of, if it comes from constants alone.
fn constants(value: Value<'_>, depth: usize) -> Option<Vec<i64>> {
    let op = value.defining_op().filter(|op| op.region_count() == 0 && depth > 0)?;
    let parts = op.operands().map(|operand| constants(operand, depth - 1)).collect::<Option<Vec<_>>>()?;
    let is_number = |value: &&Attribute| op.operand_count() == 0 && !value.ty().is_some_and(|ty| ty.is_bool());
    Some([parts.concat(), op.attr("value").filter(is_number).map(numbers_in).unwrap_or_default()].concat())
}

fn numbers_in(attribute: &Attribute) -> Vec<i64> {
    match attribute.kind() {
        AttrKind::Integer(number) => Vec::from_iter(number.to_i64()),
        AttrKind::IntArray(_, numbers) => numbers.clone(),
        AttrKind::Array(items) => items.iter().flat_map(numbers_in).collect(),
        _ => Vec::new(),
    }
}

fn slots(op: Op<'_>) -> Vec<(Slot, Value<'_>, Rc<Anatomy>)> {
    let operands = op.operands().take(MOST_OPERANDS).enumerate().map(|(index, value)| (Slot::Operand(index), value));
    let results = op.results().take(MOST_RESULTS).enumerate().map(|(index, value)| (Slot::Result(index), value));
    operands.chain(results).map(|(slot, value)| (slot, value, Anatomy::of(value.ty()))).collect()
}

fn shapes_of(op: Op<'_>) -> Shapes {
    let shape = |value: Value<'_>| Anatomy::of(value.ty()).sizes.clone();
    let given = op.operands().filter(|value| shape(*value).is_none()).filter_map(|it| constants(it, DEEPEST_CONSTANT));
    let numbers = attributes(op).map(|(_, value)| numbers_in(value)).chain(given).flatten().collect();
    Shapes { operands: op.operands().map(shape).collect(), results: op.results().map(shape).collect(), numbers }
}

fn strings(op: Op<'_>) -> impl Iterator<Item = &str> {
    attributes(op).filter(|(name, _)| !is_structural(name)).filter_map(|(_, value)| value.as_str())
}

fn breaches(a: &Anatomy, b: &Anatomy) -> u8 {
    RELATIONS.iter().enumerate().map(|(bit, (holds, _))| u8::from(!holds(a, b)) << bit).sum()
}

fn first_rank(op: Op<'_>) -> Option<i64> {
    Some(Anatomy::of(op.operand_types().next()?).sizes.as_ref()?.len() as i64)
}

fn has_size(ty: &Anatomy, size: Option<i64>) -> bool {
    ty.sizes.as_ref().is_some_and(|sizes| sizes.contains(&size))
}

fn host(op: Op<'_>) -> &str {
    op.ancestors().find(|outer| is_symbol(*outer)).map_or("builtin", Op::dialect)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn program(input: &str, axis: i64, result: &str) -> Module {
        let text = format!(
            r#"func.func @f(%a: {input}) {{
              %axis = "my.int"() {{value = {axis}}} : () -> !my.int
              %0 = "my.is_sorted"(%a, %axis) : ({input}, !my.int) -> {result}
              return
            }}"#
        );
        Module::parse(&text).unwrap()
    }

    #[test]
    fn what_holds_in_every_test_of_an_op_must_hold_in_a_variation() {
        let mut domain = Domain::default();
        domain.learn(&program("!my.array<[2,3],f32>", 1, "!my.array<[2,3],i1>"));
        domain.learn(&program("!my.array<[4],f64>", 0, "!my.array<[4],i1>"));
        let oddity = |input, axis, result| domain.oddity(&program(input, axis, result), |_| true).unwrap_or_default();
        assert_eq!(oddity("!my.array<[7,5],f64>", 0, "!my.array<[7,5],i1>"), "");
        let cases = [
            (oddity("!my.array<[2],f32>", 0, "!my.array<[2],f32>"), "result 0 has no float elements"),
            (oddity("!my.array<[2],f32>", 0, "!my.array<[3],i1>"), "operand 0 and result 0 agree in shape"),
            (oddity("!my.array<[2],f32>", 1, "!my.array<[2],i1>"), "operand 1 is no number like 1"),
            (oddity("!my.array<*,f32>", 0, "!my.array<*,i1>"), "no test has a type like `!my.array<*,f32>`"),
            (oddity("!my.array<[2],f80>", 0, "!my.array<[2],i1>"), "no test has a type like `!my.array<[2],f80>`"),
        ];
        cases.iter().for_each(|(oddity, expected)| assert!(oddity.ends_with(expected), "{oddity}"));
    }
}
