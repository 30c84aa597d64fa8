//! What well-typed means where a verifier is weak: an op is used as one of its tests uses it.

mod anatomy;
mod instance;
mod traits;

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;

use lazy_regex::regex;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use shakedown_ir::{AttrKind, Attribute, Module, Op, Value};

use crate::generic::{
    attributes, is_constant, is_function, is_structural, is_symbol, segments, signature, types_around,
};
pub use anatomy::Anatomy;
pub(crate) use anatomy::Substitution;
use instance::{Freedom, Instance, Place, Slot, integers_in};
pub(crate) use instance::{is_from_constants, is_list};
use traits::traits;

/// A number is usual up to this, and up to twice the largest in the tests.
const SMALL: i64 = 300;
/// Of one op and one frame.
const MOST_INSTANCES: usize = 256;
/// An op whose tests give it so many different numbers of operands takes any, as a call does.
const VARIADIC: usize = 4;
/// An element type is usual with any op if at least one in so many tests has it.
const RAREST_ELEMENT: usize = 50;

const LONGEST_MADE_UP_NAME: usize = 3;

const SETTING: &str = "a program with ";

/// The ops and types of a project's tests.
#[derive(Default)]
pub struct Domain {
    ops: FxHashMap<String, OpFacts>,
    tests: usize,
    /// With the number of tests that have each.
    elements: BTreeMap<String, usize>,
    skeletons: FxHashSet<String>,
    /// Hashes of the dialects' own attributes.
    attributes: FxHashSet<u64>,
    has_dynamic_sizes: bool,
    /// The types of the functions that are only declared, by their names. A pass may know a runtime's by name.
    declared: FxHashMap<String, FxHashSet<Attribute>>,
}

#[derive(Default)]
struct OpFacts {
    arities: FxHashSet<usize>,
    /// The dialects of the symbols that it stood in.
    hosts: FxHashSet<String>,
    /// The ops of its dialect that it stood in, in every test.
    needed_around: Option<BTreeSet<String>>,
    /// By their frames.
    instances: FxHashMap<u64, Vec<Instance>>,
    freedom: Freedom,
    numbers: FxHashMap<Place, Numbers>,
    elements: FxHashSet<String>,
    /// The attributes that every test has.
    needed: Option<BTreeSet<String>>,
    strings: FxHashSet<String>,
    traits: FxHashSet<String>,
    may_be_empty: bool,
    /// Its uses that name a symbol which the test does not define, less those that define all that they name.
    dangling: isize,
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
        let found = about_shapes
            .captures(error)
            .filter(|_| !regex!(r"#\d+ must be|attribute '|dynamic (?:dim|size)").is_match(error));
        found
            .and_then(|found| self.ops.get_mut(&found[1]))
            .into_iter()
            .for_each(|facts| facts.freedom.checks_shapes = true);
    }

    /// Takes in a test.
    pub fn learn(&mut self, module: &Module) {
        let types: Vec<_> = module.walk().flat_map(types_around).map(|ty| Anatomy::of(&ty)).collect();
        let elements: BTreeSet<_> = types.iter().map(|ty| &ty.element).filter(|element| !element.is_empty()).collect();
        elements.into_iter().for_each(|element| *self.elements.entry(element.clone()).or_default() += 1);
        self.skeletons.extend(types.iter().map(|ty| ty.skeleton.clone()));
        self.has_dynamic_sizes |= types.iter().any(|ty| has_size(ty, None));
        self.tests += 1;
        let symbols = symbols(module);
        for op in module.walk() {
            if let Some((name, ty)) = declaration(op) {
                self.declared.entry(name.to_owned()).or_default().insert(ty.clone());
            }
            self.attributes.extend(own_attributes(op).map(|(_, hash)| hash));
            self.ops.entry(name_of(op).to_owned()).or_default().learn(op, &symbols);
        }
    }

    /// The first thing about a program that no test has, in words. Only the ops that are `checked` are looked into:
    /// the others have verifiers that can be trusted.
    pub fn oddity(&self, module: &Module, is_checked: impl Fn(Op<'_>) -> bool) -> Option<String> {
        if self.is_empty() {
            return None;
        }
        let symbols = symbols(module);
        module.walk().find_map(|op| {
            let name = name_of(op);
            let arguments = op.regions().flat_map(|region| region.blocks()).flat_map(|block| block.argument_types());
            let odd_type = op.result_types().chain(arguments).find(|ty| {
                let ty = Anatomy::of(ty);
                !ty.element.is_empty() && !self.elements.contains_key(&ty.element)
                    || !ty.skeleton.is_empty() && !self.skeletons.contains(&ty.skeleton)
                    || !self.has_dynamic_sizes && has_size(&ty, None)
                    || ty.sizes.iter().flatten().flatten().any(|&size| size > i64::from(i32::MAX))
            });
            if let Some((attribute, _)) = own_attributes(op).find(|(_, hash)| !self.attributes.contains(hash)) {
                return Some(format!("no test has a value like that of `{attribute}`"));
            }
            let is_odd = |(name, ty): &(&str, &Attribute)| self.declared.get(*name).is_some_and(|it| !it.contains(ty));
            if let Some((function, _)) = declaration(op).filter(is_odd) {
                return Some(format!("the tests declare `{function}` with another type"));
            }
            match (self.ops.get(name), odd_type) {
                (None, _) if !matches!(op.dialect(), "arith" | "func") => Some(format!("no test has `{name}`")),
                (_, Some(ty)) => Some(format!("no test has a type like `{ty}`")),
                (Some(facts), _) if is_checked(op) => {
                    Some(format!("in every test of `{name}`, {}", facts.oddity(op, self, &symbols)?))
                }
                _ => Some(format!("`{name}` is given the index {}", wild_index(op)?)),
            }
        })
    }
}

impl OpFacts {
    fn learn(&mut self, op: Op<'_>, symbols: &FxHashSet<&str>) {
        let instance = Instance::of(op);
        self.arities.extend(segments(op).is_none().then_some(op.operand_count()));
        self.traits.extend(traits(op));
        self.freedom.has_groups |= segments(op).is_some();
        self.hosts.insert(host(op).to_owned());
        self.strings.extend(strings(op).map(str::to_owned));
        let needed = self.needed.get_or_insert_with(|| attributes(op).map(|(name, _)| name.to_owned()).collect());
        needed.retain(|name| op.attr(name).is_some());
        for (place, integers) in integers(op, &instance) {
            self.numbers.entry(place).or_default().learn(&integers, instance.rank());
        }
        self.elements.extend(instance.slots.iter().map(|slot| slot.element.clone()));
        self.freedom.reshapes |= instance.reshapes();
        self.may_be_empty |= instance.has_empty_shape();
        self.dangling += dangles(op, symbols).map_or(0, |dangles| if dangles { 1 } else { -1 });
        let needed = self.needed_around.get_or_insert_with(|| own_ops_around(op).map(str::to_owned).collect());
        needed.retain(|name| own_ops_around(op).any(|outer| outer == name));
        let alike = self.instances.entry(instance.frame()).or_default();
        if alike.len() < MOST_INSTANCES && !alike.contains(&instance) {
            alike.push(instance);
        }
    }

    fn oddity(&self, op: Op<'_>, domain: &Domain, symbols: &FxHashSet<&str>) -> Option<String> {
        if !self.hosts.contains(host(op)) {
            return Some("it stands in another kind of function".to_owned());
        } else if let Some(name) = self.needed.iter().flatten().find(|name| op.attr(name).is_none()) {
            return Some(format!("it has `{name}`"));
        } else if let Some(text) = strings(op).find(|text| !self.strings.contains(*text)) {
            return Some(format!("no attribute is {text:?}"));
        } else if let Some(odd) = traits(op).into_iter().find(|it| !self.traits.contains(it)) {
            return Some(format!("it is not so that {odd}"));
        } else if self.dangling <= 0 && dangles(op, symbols) == Some(true) {
            return Some("or in most, the symbols that it names are defined".to_owned());
        } else if let Some(outer) =
            self.needed_around.iter().flatten().find(|&it| own_ops_around(op).all(|own| own != it))
        {
            return Some(format!("it stands in a `{outer}`"));
        }
        let instance = Instance::of(op);
        if !self.may_be_empty && instance.has_empty_shape() {
            return Some("no size is zero".to_owned());
        }
        // A constant may hold any number. It is its users that may not take it.
        let odd_number = integers(op, &instance).filter(|_| op.operand_count() > 0).find_map(|(place, integers)| {
            let number = match self.numbers.get(&place).filter(|numbers| numbers.range.is_some()) {
                Some(numbers) => numbers.oddity(&integers, instance.rank()),
                None => integers.into_iter().find(|number| !(-SMALL..=SMALL).contains(number)),
            }?;
            Some(format!("{place} is no number like {number}"))
        });
        let is_scalar_constant = is_constant(op) && self.arities.contains(&0) && instance.rank().is_none();
        let odd_number = odd_number.or_else(|| Some(format!("no index is like {}", wild_index(op)?)));
        if odd_number.is_some() || self.arities.len() >= VARIADIC || is_scalar_constant {
            return odd_number;
        }
        let Some(alike) = self.instances.get(&instance.frame()) else {
            return Some("its operands, attributes or results are of other kinds".to_owned());
        };
        let is_usual = |slot: &Slot| self.elements.contains(&slot.element) || domain.is_common(&slot.element);
        let misfits = alike.iter().map(|test| test.misfit(&instance, self.freedom, is_usual));
        Some(misfits.collect::<Option<Vec<_>>>()?.into_iter().max()?.to_string())
    }
}

/// Whether a word of a [`vocabulary`] tells what surrounds the code. A pass may rely on what all its tests have there.
pub fn is_setting(word: &str) -> bool {
    word.starts_with(SETTING)
}

/// What a pass must know of to take a program: its dialects, the words of its types, and what surrounds its code.
pub fn vocabulary(module: &Module) -> BTreeSet<String> {
    let (mut dialects, mut types, mut words) = (BTreeSet::new(), FxHashSet::default(), BTreeSet::new());
    for op in module.walk() {
        dialects.insert(op.dialect());
        types.extend(types_around(op));
        if is_function(op) && op.children().next().is_none() {
            words.insert("a function without a body".to_owned());
        }
        // A pass may count on finding the op that makes a value of some types, or the one that uses it.
        let (inputs, results) = signature(op).unwrap_or_default();
        for (verb, types) in [("takes", inputs), ("returns", results)] {
            let names = types.iter().filter_map(|ty| Some(ty.as_opaque()?.name()));
            words.extend(names.map(|name| format!("a function that {verb} a `{name}`")));
        }
        if is_symbol(op) && op.region_count() > 0 {
            // Such as a data layout or a target.
            let names = attributes(op).map(|(name, _)| name).filter(|name| name.contains('.'));
            words.extend(names.map(|name| format!("{SETTING}the attribute `{name}`")));
            let outer = op.parent().filter(|outer| outer.parent().is_some());
            words.extend(outer.map(|outer| format!("{SETTING}a `{}` in a `{}`", op.name(), outer.name())));
        }
    }
    dialects.retain(|dialect| !matches!(*dialect, "builtin" | "func" | "arith"));
    words.extend(dialects.iter().map(|dialect| format!("the dialect `{dialect}`")));
    for ty in types.iter().map(Anatomy::of) {
        words.extend(ty.words.iter().map(|word| format!("a type with `{word}`")));
        words.extend((ty.sizes.is_some() && ty.class() == "index").then(|| "elements of type `index`".to_owned()));
        words.extend(has_size(&ty, None).then(|| "a dynamic size".to_owned()));
        words.extend(has_size(&ty, Some(0)).then(|| "a size of zero".to_owned()));
    }
    words
}

/// An op that stands for many, such as one for every operator of another format, is named by an attribute.
fn name_of(op: Op<'_>) -> &str {
    let named = op.attr("name").and_then(Attribute::as_str).filter(|name| regex!(r"^\w+\.\w+$").is_match(name));
    named.unwrap_or(op.name())
}

/// Those in its attributes, and in the operands that configure it. An operand with elements is data.
fn integers<'a>(op: Op<'a>, instance: &'a Instance) -> impl Iterator<Item = (Place, Vec<i64>)> {
    let settings = instance
        .slots
        .iter()
        .filter(|slot| matches!(slot.place, Place::Operand(_)) && !slot.is_like(&instance.slots[0]));
    let operands = settings.filter_map(|slot| Some((slot.place.clone(), slot.constant.as_ref()?.integers.clone())));
    let attributes = attributes(op).filter(|(name, _)| !is_structural(name));
    operands.chain(attributes.map(|(name, value)| (Place::Attribute(name.to_owned()), integers_in(value))))
}

fn strings(op: Op<'_>) -> impl Iterator<Item = &str> {
    let values = attributes(op).filter(|(name, _)| !is_structural(name)).map(|(_, value)| value);
    values.flat_map(|value| value.as_array().unwrap_or(std::slice::from_ref(value))).filter_map(Attribute::as_str)
}

/// The attributes of a dialect's own that have numbers in them, each with a hash. Few have a verifier.
fn own_attributes(op: Op<'_>) -> impl Iterator<Item = (&str, u64)> {
    let has_numbers = |value: &Attribute| regex!(r"\b\d+\b").is_match(&value.to_string());
    let own =
        attributes(op).filter(move |(_, value)| matches!(value.kind(), AttrKind::Opaque(..)) && has_numbers(value));
    own.map(|(name, value)| (name, FxBuildHasher.hash_one(value)))
}

/// The name and the type of a function without a body, unless the name is so short that a test has made it up.
fn declaration(op: Op<'_>) -> Option<(&str, &Attribute)> {
    let name = op.symbol_name().filter(|name| name.len() > LONGEST_MADE_UP_NAME && op.children().next().is_none());
    name.zip(op.attr("function_type"))
}

fn symbols(module: &Module) -> FxHashSet<&str> {
    module.walk().filter_map(Op::symbol_name).collect()
}

/// `None` if it names no symbol.
fn dangles(op: Op<'_>, symbols: &FxHashSet<&str>) -> Option<bool> {
    op.symbol_uses().iter().map(|symbol| !symbols.contains(symbol.leaf())).max()
}

fn own_ops_around(op: Op<'_>) -> impl Iterator<Item = &str> {
    op.ancestors().filter(move |outer| outer.dialect() == op.dialect() && !is_symbol(*outer)).map(Op::name)
}

/// A constant position or size that is negative or vast, beside a shaped value. No verifier can refuse one.
fn wild_index(op: Op<'_>) -> Option<i64> {
    let has_shapes = op.operand_types().chain(op.result_types()).any(|ty| Anatomy::of(ty).sizes.is_some());
    let mut indices = op.operands().filter(|value| has_shapes && value.ty().is_index()).filter_map(Value::constant_i64);
    indices.find(|index| !(0..i64::from(i32::MAX)).contains(index))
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
    fn a_variation_must_use_an_op_as_one_of_its_tests_does() {
        let mut domain = Domain::default();
        domain.learn(&program("!my.array<[2,3],f32>", 1, "!my.array<[2,3],i1>"));
        domain.learn(&program("!my.array<[4],f64>", 0, "!my.array<[4],i1>"));
        let oddity = |input, axis, result| domain.oddity(&program(input, axis, result), |_| true).unwrap_or_default();
        assert_eq!(oddity("!my.array<[7,5],f64>", 0, "!my.array<[7,5],i1>"), "");
        let cases = [
            (
                oddity("!my.array<[2],f32>", 0, "!my.array<[2],f32>"),
                "result 0 has other elements than `f32` beside such operands",
            ),
            (oddity("!my.array<[2],f32>", 0, "!my.array<[3],i1>"), "its shapes go together in another way"),
            (oddity("!my.array<[2],f32>", 1, "!my.array<[2],i1>"), "operand 1 is no number like 1"),
            (oddity("!my.array<*,f32>", 0, "!my.array<*,i1>"), "no test has a type like `!my.array<*,f32>`"),
            (oddity("!my.array<[2],f80>", 0, "!my.array<[2],i1>"), "no test has a type like `!my.array<[2],f80>`"),
        ];
        cases.iter().for_each(|(oddity, expected)| assert!(oddity.ends_with(expected), "{oddity}"));
    }

    #[test]
    fn a_number_may_not_change_on_an_op_that_computes_its_shape() {
        let mut domain = Domain::default();
        domain.learn(&program("!my.array<[8,8],f32>", 2, "!my.array<[4,4],f32>"));
        let oddity = |stride| domain.oddity(&program("!my.array<[8,8],f32>", stride, "!my.array<[4,4],f32>"), |_| true);
        assert_eq!(oddity(2), None);
        assert!(oddity(3).unwrap().ends_with("operand 1 has another value with such shapes"));
    }

    #[test]
    fn an_op_keeps_its_surroundings_its_symbols_and_its_indices_in_range() {
        let program = |outer: &str, callee: &str, index: i64| {
            let text = format!(
                r#"func.func @f(%t: tensor<4xi8>) {{ %i = arith.constant {index} : index
                "{outer}"() ({{ "my.call"() {{to = @{callee}}} : () -> () }}) : () -> ()
                %e = tensor.extract %t[%i] : tensor<4xi8>  "my.loop"() ({{ "my.end"() : () -> () }}) : () -> ()  return }}"#
            );
            Module::parse(&text).unwrap()
        };
        let mut domain = Domain::default();
        domain.learn(&program("my.stream", "f", 1));
        let oddity = |module| domain.oddity(&module, |op| op.dialect() == "my").unwrap_or_default();
        assert_eq!(oddity(program("my.stream", "f", 3)), "");
        assert!(oddity(program("my.loop", "f", 1)).ends_with("it stands in a `my.stream`"));
        assert!(oddity(program("my.stream", "g", 1)).ends_with("the symbols that it names are defined"));
        assert!(oddity(program("my.stream", "f", -1)).ends_with("is given the index -1"));
    }

    #[test]
    fn an_op_keeps_its_kinds_of_attributes_and_regions_and_a_declared_function_its_type() {
        let program = |value: &str, body: &str, ty: &str| {
            let text = format!(
                r#"func.func private @runtime({ty}) func.func @f(%a: i8, %b: f32) {{
                "my.run"(%a) <{{path = {value}}}> ({{ {body} }}) : (i8) -> ()  return }}"#
            );
            Module::parse(&text).unwrap()
        };
        let body = r#"^bb0(%x: i8): "my.use"(%x) : (i8) -> ()"#;
        let mut domain = Domain::default();
        domain.learn(&program("[0, 1]", body, "i8"));
        let cases = [
            (program("@f", body, "i8"), "`path` is a symbol"),
            (program("[1, 1]", body, "i8"), "`path` has another value with such shapes"),
            (program("[0, 1]", "", "i8"), "region 0 is empty"),
            (program("[0, 1]", &body.replace("(%x)", "(%a)"), "i8"), "uses a value from outside"),
            (program("[0, 1]", body, "f32"), "declare `runtime` with another type"),
        ];
        let oddity = |module| domain.oddity(&module, |op| op.dialect() == "my");
        assert_eq!(oddity(program("[0, 1]", body, "i8")), None);
        for (module, expected) in cases {
            assert!(oddity(module).is_some_and(|it| it.ends_with(expected)), "{expected}");
        }
    }

    #[test]
    fn sizes_may_change_together_unless_one_is_computed() {
        let allows = |test: &str, other: &str| {
            let program = |types: &str| {
                let types = regex!(r"[\d?x]+x").replace_all(types, "tensor<${0}f32>");
                let (inputs, _) = types.split_once(" -> ").unwrap();
                let operands = if inputs.contains(',') { "%0#0, %0#1" } else { "%0#0" };
                let count = operands.split(',').count();
                let made = format!(r#"%0:{count} = "func.made"(%z) ({{}}) : (i1) -> {inputs}"#);
                Module::parse(&format!(r#"%z = "func.z"() : () -> i1 {made} %1 = "my.op"({operands}) : {types}"#))
                    .unwrap()
            };
            let mut domain = Domain::default();
            domain.learn(&program(test));
            domain.oddity(&program(other), |op| op.dialect() == "my").is_none()
        };
        let (product, pooling, unknown) = ("(2x3x, 3x4x) -> 2x4x", "(8x8x) -> 4x4x", "(?x?x, ?x?x) -> ?x?x");
        assert!(allows(product, "(5x7x, 7x5x) -> 5x5x") && !allows(product, "(5x7x, 6x5x) -> 5x5x"));
        assert!(allows(pooling, pooling) && !allows(pooling, "(6x6x) -> 4x4x"));
        assert!(allows("(2x) -> 2x", "(3x5x) -> 3x5x") && !allows("(2x) -> 2x", "(0x) -> 0x"));
        assert!(allows(unknown, "(3x3x, 3x3x) -> 3x3x") && !allows(unknown, "(2x3x, 2x3x) -> 2x3x"));
    }
}
