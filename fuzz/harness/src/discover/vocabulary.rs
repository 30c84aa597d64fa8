//! What the seeds and the target have shown of each dialect.

use std::hash::BuildHasher;
use std::sync::{Arc, LazyLock};

use fastrand::Rng;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use shakedown_ir::{Attribute, Module, Op, OpId, Type};

use super::agenda::Agenda;
use super::cases::Sites;
use super::dialect;
use super::names::Names;
use crate::generic::attributes;
use crate::tablegen::{TypeConstraint, value_name};

const MOST_EXAMPLES: usize = 48;
const MOST_TYPES_A_DIALECT: usize = 256;
/// A larger program is too slow to serve as the host of drafts.
const MOST_HOST_OPS: usize = 30;

const USUAL_TYPES: [&str; 9] =
    ["i32", "f32", "i64", "index", "i1", "f16", "vector<4xf32>", "tensor<4xf32>", "memref<4xf32>"];
const ELEMENTS: [&str; 17] = [
    "f32", "i32", "i1", "i64", "f16", "i8", "i16", "f64", "bf16", "index", "ui32", "si32", "ui8", "si8", "f8E4M3FN",
    "f8E5M2", "i128",
];
const SHAPES: &str = "vector<4x tensor<4x memref<4x vector<2x tensor<4x4x memref<4x4x tensor<?x memref<?x vector<3x \
    vector<8x vector<16x vector<4x4x tensor< memref< vector<1x vector<32x vector<64x vector<[4]x vector<[2]x \
    vector<[8]x vector<[16]x vector<[4]x[4]x tensor<4x4x4x tensor<4x4x4x4x tensor<*x";
const OTHER_TYPES: [&str; 8] =
    ["complex<f32>", "complex<f64>", "memref<4xf32, 3>", "memref<*xf32>", "ui64", "ui16", "tuple<i32>", "none"];

/// The more usual first.
static BUILTIN_TYPES: LazyLock<Vec<Type>> = LazyLock::new(|| {
    let shaped = |(shape, at): (&'static str, usize)| {
        ELEMENTS.iter().zip(1..).map(move |(it, own)| (at * own, format!("{shape}{it}>")))
    };
    let mut shaped: Vec<(usize, _)> = SHAPES.split(' ').zip(2_usize..).flat_map(shaped).collect();
    shaped.sort_by_key(|(rarity, _)| *rarity);
    let plain = USUAL_TYPES.iter().chain(&ELEMENTS).chain(&OTHER_TYPES).map(|text| (*text).to_owned());
    plain.chain(shaped.into_iter().map(|(_, text)| text)).filter_map(|text| text.parse().ok()).collect()
});

type Examples<T> = IndexMap<String, IndexSet<T, FxBuildHasher>, FxBuildHasher>;

/// An op in a program that the target accepts.
pub(super) type Specimen = (Arc<Module>, OpId);

/// The types that meet a constraint, and those of which only the target can tell.
pub(super) struct Choices {
    pub(super) sure: Vec<Type>,
    pub(super) possible: Vec<Type>,
}

/// Every type and attribute in it is one that the target can parse.
#[derive(Default)]
pub struct Vocabulary {
    pub(super) agenda: Agenda,
    pub(super) names: Names,
    sites: Sites,
    /// The pairs of an op and a value that `sites` has seen.
    noted: FxHashSet<u64>,
    /// By the dialect whose ops have them.
    types: Examples<Type>,
    /// By `dialect.attribute`, and by the attribute's name alone.
    attributes: Examples<Attribute>,
    /// Dialects' own, by [`value_name`]. Types are held as attributes.
    values: Examples<Attribute>,
    /// By the verifier's words for a constraint: the types that met it, and those that did not.
    fitting: Examples<Type>,
    unfit: FxHashMap<String, FxHashSet<Type>>,
    /// By the address of the constraint, for the types that are known now.
    choices: FxHashMap<(String, usize), Arc<Choices>>,
    /// Ops with regions or a symbol's name, by their name.
    specimens: IndexMap<String, Specimen, FxBuildHasher>,
    /// The values that the target has been or is to be asked about, each after the dialect that needs it.
    asked: FxHashSet<(String, String)>,
    questions: FxHashMap<String, Vec<String>>,
}

impl Vocabulary {
    pub fn add_names(&mut self, names: Names, rng: &mut Rng) {
        self.agenda.add(&names, &self.sites.take(), rng);
        self.names = names;
    }

    /// Takes note of a seed.
    pub fn observe(&mut self, module: &Module) {
        for op in module.walk() {
            let name = op.name();
            for (_, value) in attributes(op).filter(|(_, value)| value.as_opaque().is_some()) {
                self.noted
                    .insert(FxBuildHasher.hash_one((name, value)))
                    .then(|| self.sites.note(name, &value.to_string()));
            }
            for ty in op.operand_types().chain(op.result_types()).filter(|ty| ty.as_opaque().is_some()) {
                self.noted.insert(FxBuildHasher.hash_one((name, ty))).then(|| self.sites.note(name, &ty.to_string()));
            }
        }
        self.learn_from(module);
    }

    pub fn learn_from(&mut self, module: &Module) {
        let mut copy = None;
        for op in module.walk().skip(1) {
            for ty in op.operand_types().chain(op.result_types()) {
                self.add_type(op.dialect(), ty);
            }
            for (name, value) in op.properties().entries() {
                remember(&mut self.attributes, name, value, MOST_EXAMPLES);
                if remember(&mut self.attributes, &format!("{}.{name}", op.dialect()), value, MOST_EXAMPLES) {
                    value.as_opaque().inspect(|_| self.add_value(value));
                }
            }
            let known = self.specimens.get(op.name()).map_or(MOST_HOST_OPS, |(known, _)| known.op_count());
            if (op.region_count() > 0 || op.symbol_name().is_some()) && module.op_count() < known {
                let copy = copy.get_or_insert_with(|| Arc::new(module.clone()));
                self.specimens.insert(op.name().to_owned(), (Arc::clone(copy), op.id()));
            }
        }
    }

    pub(super) fn add_type(&mut self, dialect: &str, ty: &Type) {
        if remember(&mut self.types, dialect, ty, MOST_TYPES_A_DIALECT) && ty.as_opaque().is_some() {
            self.choices.clear();
            Attribute::of_type(ty.clone()).iter().for_each(|value| self.add_value(value));
        }
    }

    pub(super) fn add_value(&mut self, value: &Attribute) {
        remember(&mut self.values, &value_name(&value.to_string()), value, MOST_EXAMPLES);
    }

    pub(super) fn ask_about(&mut self, dialect: &str, value: String) {
        if self.asked.insert((dialect.to_owned(), value.clone())) {
            self.questions(dialect).push(value);
        }
    }

    pub(super) fn questions(&mut self, dialect: &str) -> &mut Vec<String> {
        self.questions.entry(dialect.to_owned()).or_default()
    }

    pub(super) fn value_names<'v>(&'v self, name: &'v str) -> impl Iterator<Item = &'v String> {
        self.values.keys().filter(move |value| dialect(value) == name)
    }

    fn values_of(&self, sigil: char, name: &str) -> impl Iterator<Item = &Attribute> + use<'_> {
        self.values.get(name).into_iter().flatten().filter(move |value| value.as_type().is_some() == (sigil == '!'))
    }

    pub(super) fn has_value(&self, sigil: char, name: &str) -> bool {
        self.values_of(sigil, name).next().is_some()
    }

    pub(super) fn value(&self, sigil: char, name: &str, rng: &mut Rng) -> Option<Attribute> {
        rng.choice(Vec::from_iter(self.values_of(sigil, name))).cloned()
    }

    pub(super) fn used_type(&self, op: &str, rng: &mut Rng) -> Option<Type> {
        example(&self.types, dialect(op), rng)
    }

    pub(super) fn any_type(&self, op: &str, rng: &mut Rng) -> Option<Type> {
        self.used_type(op, rng).filter(|_| rng.bool()).or_else(|| rng.choice(USUAL_TYPES)?.parse().ok())
    }

    pub(super) fn used_attribute(&self, op: &str, name: &str, rng: &mut Rng) -> Option<Attribute> {
        let own = example(&self.attributes, &format!("{}.{name}", dialect(op)), rng);
        own.or_else(|| example(&self.attributes, name, rng))
    }

    pub(super) fn note_fit(&mut self, description: &str, ty: &Type, fits: bool) {
        if fits {
            remember(&mut self.fitting, description, ty, MOST_EXAMPLES);
        } else {
            self.fitting.get_mut(description).map(|fitting| fitting.swap_remove(ty));
            self.unfit.entry(description.to_owned()).or_default().insert(ty.clone());
        }
    }

    pub(super) fn known_fit(&self, description: &str, rng: &mut Rng) -> Option<Type> {
        example(&self.fitting, description, rng)
    }

    pub(super) fn is_known_unfit(&self, description: &str, ty: &Type) -> bool {
        self.unfit.get(description).is_some_and(|unfit| unfit.contains(ty))
    }

    pub(super) fn choices(&mut self, dialect: &str, constraint: &Arc<TypeConstraint>) -> Arc<Choices> {
        let work_out = || {
            let (usual, others) = BUILTIN_TYPES.split_at(USUAL_TYPES.len());
            // One type of each name comes before the second of any.
            let (mut own, mut counts) =
                (Vec::from_iter(self.types.get(dialect).into_iter().flatten()), FxHashMap::default());
            own.sort_by_cached_key(|ty| {
                *counts.entry(ty.as_opaque().map(|it| it.name())).and_modify(|n| *n += 1).or_insert(0)
            });
            let (own, used): (Vec<_>, Vec<_>) =
                own.into_iter().partition(|ty| ty.element_or_self().as_opaque().is_some());
            let all = IndexSet::<_, FxBuildHasher>::from_iter(usual.iter().chain(own).chain(used).chain(others));
            let with = |answer| all.iter().filter(|ty| constraint.allows(ty) == answer).map(|&ty| ty.clone()).collect();
            Arc::new(Choices { sure: with(Some(true)), possible: with(None) })
        };
        Arc::clone(self.choices.entry((dialect.to_owned(), Arc::as_ptr(constraint) as usize)).or_insert_with(work_out))
    }

    pub(super) fn specimen(&self, op: &str) -> Option<Specimen> {
        self.specimens.get(op).cloned()
    }

    /// One of the dialect of `op`.
    pub(super) fn any_specimen(&self, op: &str, is_wanted: impl Fn(Op<'_>) -> bool, rng: &mut Rng) -> Option<Specimen> {
        let own = self.specimens.iter().filter(|(name, _)| dialect(name) == dialect(op)).map(|(_, specimen)| specimen);
        rng.choice(Vec::from_iter(own.filter(|(module, op)| module.op(*op).is_ok_and(&is_wanted)))).cloned()
    }
}

/// Whether it is new.
fn remember<T: Clone + Eq + std::hash::Hash>(examples: &mut Examples<T>, topic: &str, value: &T, most: usize) -> bool {
    match examples.get_mut(topic) {
        Some(known) => known.len() < most && known.insert(value.clone()),
        None => examples.insert(topic.to_owned(), IndexSet::from_iter([value.clone()])).is_none(),
    }
}

fn example<T: Clone>(examples: &Examples<T>, topic: &str, rng: &mut Rng) -> Option<T> {
    rng.choice(examples.get(topic)?).cloned()
}

/// An item, more likely one of the first.
pub(super) fn early<'i, T>(items: &'i [T], rng: &mut Rng) -> Option<&'i T> {
    items.get((rng.f64().powi(3) * items.len() as f64) as usize)
}
