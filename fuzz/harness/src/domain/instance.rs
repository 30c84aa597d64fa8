//! One op as it stands in a program: its types and its constant operands. A verifier that checks little leaves us to
//! guess which other instances would be right, and the guess is a test's instance with other sizes or widths.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use shakedown_ir::{AttrKind, Attribute, Dim, Op, Type, Value};

use super::Anatomy;
use super::anatomy::class_of;
use crate::generic::{attributes, is_structural};

/// A list of constants is a constant too.
const DEEPEST_CONSTANT: usize = 2;

#[derive(PartialEq)]
pub(super) struct Instance {
    /// The operands, with the members of a list in its place, then the attributes that hold numbers, then the results.
    pub(super) slots: Vec<Slot>,
    results: usize,
}

#[derive(PartialEq)]
pub(super) struct Slot {
    pub(super) place: Place,
    skeleton: String,
    sizes: Option<Vec<Dim>>,
    pub(super) element: String,
    pub(super) constant: Option<Constant>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Place {
    Operand(usize),
    Attribute(String),
    Result(usize),
}

#[derive(Default, PartialEq)]
pub(super) struct Constant {
    pub(super) integers: Vec<i64>,
    /// Hashes of its integers and booleans, of its floats, and of the rest, such as strings.
    numbers: u64,
    floats: u64,
    rest: u64,
}

/// What the tests and the verifier have shown of an op as a whole.
#[derive(Clone, Copy, Default)]
pub(super) struct Freedom {
    /// Its verifier has been seen to refuse wrong shapes.
    pub(super) checks_shapes: bool,
    /// In some test a result's shape is not that of the operands.
    pub(super) reshapes: bool,
    /// Its operands come in groups, which mostly have one for each dimension.
    pub(super) has_groups: bool,
}

/// How an instance differs from a test's, the gravest first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Misfit {
    Element(String),
    Shapes,
    Varies(String),
    Constant(String),
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Operand(index) => write!(f, "operand {index}"),
            Self::Attribute(name) => write!(f, "`{name}`"),
            Self::Result(index) => write!(f, "result {index}"),
        }
    }
}

impl std::fmt::Display for Misfit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Element(how) | Self::Constant(how) => f.write_str(how),
            Self::Shapes => f.write_str("its shapes go together in another way"),
            Self::Varies(place) => write!(f, "{place} is a constant"),
        }
    }
}

impl Slot {
    fn new(place: Place, ty: Option<&Type>, constant: Option<Constant>) -> Self {
        let Some(ty) = ty.map(Anatomy::of) else {
            return Self { place, skeleton: String::new(), sizes: None, element: String::new(), constant };
        };
        let skeleton = if ty.skeleton.is_empty() { &ty.form } else { &ty.skeleton }.clone();
        Self { place, skeleton, sizes: ty.sizes.clone(), element: ty.element.clone(), constant }
    }

    pub(super) fn is_like(&self, other: &Self) -> bool {
        self.skeleton == other.skeleton && self.element == other.element && self.sizes == other.sizes
    }
}

impl Instance {
    pub(super) fn of(op: Op<'_>) -> Self {
        let mut slots = Vec::new();
        for (index, operand) in op.operands().enumerate() {
            let list = operand.defining_op().filter(|&it| is_list(it) && !is_from_constants(operand));
            let members = list.map_or(vec![operand], |list| list.operands().collect());
            let slot = |it: Value<'_>| Slot::new(Place::Operand(index), Some(it.ty()), constant(it));
            slots.extend(members.into_iter().map(slot));
        }
        for (name, value) in attributes(op).filter(|(name, value)| !is_structural(name) && is_numeric(value)) {
            let (ty, mut own) = (value.ty().filter(|_| value.as_dense().is_some()), Constant::default());
            own.add(value);
            slots.push(Slot::new(Place::Attribute(name.to_owned()), ty.as_ref(), Some(own)));
        }
        slots.extend(op.result_types().enumerate().map(|(index, ty)| Slot::new(Place::Result(index), Some(ty), None)));
        Self { slots, results: op.result_count() }
    }

    /// Only instances with one frame are variations of each other.
    pub(super) fn frame(&self) -> u64 {
        let kinds = self.slots.iter().map(|slot| (&slot.place, &slot.skeleton, slot.sizes.is_some()));
        FxBuildHasher.hash_one(Vec::from_iter(kinds))
    }

    fn given(&self) -> &[Slot] {
        &self.slots[..self.slots.len() - self.results]
    }

    fn made(&self) -> &[Slot] {
        &self.slots[self.given().len()..]
    }

    fn shapes(&self) -> impl Iterator<Item = &Vec<Dim>> + Clone {
        self.slots.iter().filter_map(|slot| slot.sizes.as_ref())
    }

    pub(super) fn rank(&self) -> Option<i64> {
        Some(self.slots.first()?.sizes.as_ref()?.len() as i64)
    }

    /// Whether a result has a shape that no broadcast of the operands gives.
    pub(super) fn reshapes(&self) -> bool {
        let given = Vec::from_iter(self.given().iter().filter_map(|slot| slot.sizes.as_ref()));
        let is_broadcast = |result: &Vec<Dim>| {
            let at = |back: usize| given.iter().filter_map(move |shape| shape.iter().nth_back(back));
            given.iter().map(|shape| shape.len()).max() == Some(result.len())
                && result.iter().rev().enumerate().all(|(back, size)| {
                    at(back).any(|it| it == size) && at(back).all(|it| it == size || it.is_none_or(|it| it == 1))
                })
        };
        !self.made().iter().filter_map(|slot| slot.sizes.as_ref()).all(is_broadcast)
    }

    fn has_one_shape(&self) -> bool {
        self.shapes().all(|shape| Some(shape) == self.shapes().next())
    }

    fn settings(&self) -> impl Iterator<Item = i64> {
        let constants = self.given().iter().filter(|slot| slot.sizes.is_none()).flat_map(|slot| &slot.constant);
        constants.flat_map(|constant| constant.integers.iter().copied())
    }

    /// `None` if `other`, which has the same frame, is this instance with the changes that are safe to make.
    pub(super) fn misfit(&self, other: &Self, freedom: Freedom, is_usual: impl Fn(&Slot) -> bool) -> Option<Misfit> {
        let pairs = || self.slots.iter().zip(&other.slots);
        // The elements of the first operand may change, and those that were the same must follow.
        let data = pairs().take(self.given().len()).find(|(old, _)| !old.element.is_empty());
        let is_data = |old: &Slot| data.is_some_and(|(first, _)| first.element == old.element);
        let odd_element = pairs().find(|(old, new)| match data.filter(|_| is_data(old)) {
            Some((_, first)) => {
                new.element != first.element
                    || new.element != old.element
                        && (class_of(&new.element) != class_of(&old.element) || !is_usual(new))
            }
            None => new.element != old.element,
        });
        if let Some((_, Slot { place, element, .. })) = odd_element {
            return Some(Misfit::Element(format!("{place} has other elements than `{element}` beside such operands")));
        }
        let is_elementwise = !freedom.reshapes && self.has_one_shape();
        // A verifier that compares sizes may still take the ranks for granted.
        let keeps_ranks =
            is_elementwise && !freedom.has_groups || self.shapes().map(Vec::len).eq(other.shapes().map(Vec::len));
        if !keeps_ranks || !freedom.checks_shapes && !self.allows_shapes(other, is_elementwise) {
            return Some(Misfit::Shapes);
        }
        pairs().find_map(|(old, new)| {
            let is_free = is_data(old) && (old.sizes.is_some() || self.slots[0].sizes.is_none());
            // A list of numbers is a path or an order, which must fit the types.
            let is_list =
                matches!((&old.place, &old.constant), (Place::Attribute(_), Some(it)) if it.integers.len() > 1);
            let are_numbers_free = is_elementwise && !is_list || freedom.checks_shapes;
            let odd_constant = || Some(Misfit::Constant(format!("{} has another value with such shapes", new.place)));
            match (&old.constant, &new.constant) {
                _ if is_free => None,
                (Some(_), None) if self.shapes().next().is_some() => Some(Misfit::Varies(new.place.to_string())),
                (Some(old), Some(new)) if old.rest != new.rest => odd_constant(),
                // A float that configures an op, such as an epsilon or a scale, has a range that nothing shows.
                (Some(old), Some(new)) if old.floats != new.floats && self.shapes().next().is_some() => odd_constant(),
                (old, new @ Some(_)) if old != new && !are_numbers_free => odd_constant(),
                _ => None,
            }
        })
    }

    /// Sizes that are equal here are equal there. None changes where a result's is computed, or a number may be one.
    fn allows_shapes(&self, other: &Self, is_elementwise: bool) -> bool {
        let is_known = self.shapes().flatten().any(Option::is_some);
        if is_elementwise && (is_known || self.shapes().all(Vec::is_empty)) {
            return other.has_one_shape();
        }
        let given = || self.given().iter().flat_map(|slot| slot.sizes.iter().flatten());
        let made = self.made().iter().flat_map(|slot| slot.sizes.iter().flatten());
        let is_rigid = made.filter(|size| **size != Some(1)).any(|size| match size {
            Some(number) => !given().any(|it| it == size) || self.settings().any(|it| it == *number),
            None => !is_elementwise && (is_known || self.settings().next().is_some() || !self.has_one_shape()),
        });
        let mut images = FxHashMap::default();
        let keeps = |(old, new): (&Dim, &Dim)| match old {
            _ if is_rigid || *old == Some(1) => old == new,
            _ => *images.entry(*old).or_insert(*new) == *new && (*new != Some(0) || old == new),
        };
        self.shapes().map(Vec::len).eq(other.shapes().map(Vec::len))
            && self.shapes().flatten().zip(other.shapes().flatten()).all(keeps)
    }

    pub(super) fn has_empty_shape(&self) -> bool {
        self.shapes().any(|shape| shape.contains(&Some(0)))
    }
}

fn is_numeric(value: &Attribute) -> bool {
    match value.kind() {
        AttrKind::Integer(_) | AttrKind::Float(_) | AttrKind::IntArray(..) | AttrKind::Dense(_) => true,
        AttrKind::Array(items) => !items.is_empty() && items.iter().all(is_numeric),
        _ => false,
    }
}

impl Constant {
    fn add(&mut self, value: &Attribute) {
        let hash = match value.kind() {
            AttrKind::Float(_) => &mut self.floats,
            _ if is_numeric(value) => &mut self.numbers,
            _ => &mut self.rest,
        };
        *hash = FxBuildHasher.hash_one((*hash, value));
        self.integers.extend(integers_in(value));
    }
}

pub(super) fn integers_in(attribute: &Attribute) -> Vec<i64> {
    match attribute.kind() {
        AttrKind::Integer(number) if !number.ty().is_bool() => Vec::from_iter(number.to_i64()),
        AttrKind::IntArray(_, numbers) => numbers.clone(),
        AttrKind::Array(items) => items.iter().flat_map(integers_in).collect(),
        _ => Vec::new(),
    }
}

/// Whether the op puts its operands into a list or a tuple.
pub(crate) fn is_list(op: Op<'_>) -> bool {
    let is_member = |value: Value<'_>| !Anatomy::of(value.ty()).is_list();
    op.result_count() == 1 && !op.results().all(is_member) && op.operands().all(is_member) && op.region_count() == 0
}

/// Whether a value comes from constants alone.
pub(crate) fn is_from_constants(value: Value<'_>) -> bool {
    sources(value, DEEPEST_CONSTANT, &mut |_| ()).is_some()
}

fn constant(value: Value<'_>) -> Option<Constant> {
    let mut constant = Constant::default();
    sources(value, DEEPEST_CONSTANT, &mut |op| {
        // What another op computes of constants may be any number.
        if op.operand_count() > 0 && !is_list(op) {
            constant.rest = FxBuildHasher.hash_one((constant.rest, op.name()));
        }
        attributes(op).for_each(|(_, value)| constant.add(value));
    })?;
    Some(constant)
}

fn sources(value: Value<'_>, depth: usize, visit: &mut dyn FnMut(Op<'_>)) -> Option<()> {
    let op = value.defining_op().filter(|op| op.region_count() == 0 && depth > 0)?;
    op.operands().try_for_each(|operand| sources(operand, depth - 1, visit))?;
    visit(op);
    Some(())
}
