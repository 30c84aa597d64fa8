//! One op of a draft, and the random choices that fill and change it.

use std::sync::Arc;

use fastrand::Rng;
use shakedown_ir::{Attribute, Dictionary, Module, NewOp, OpId, Position, Type, ValueId};

use super::vocabulary::Vocabulary;
use super::{dialect, squeezed};
use crate::generic::{CAST, FUNCTION_TYPE, SEGMENTS};
use crate::tablegen::{Count, DialectDeclaration, OpDeclaration, ValueGroup};

pub(super) const MOST_VALUES: usize = 64;

/// What choices are made from.
pub(super) struct Sources<'a> {
    pub(super) vocabulary: &'a mut Vocabulary,
    pub(super) declared: Option<&'a DialectDeclaration>,
    pub(super) rng: &'a mut Rng,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    Operands,
    Results,
}

#[derive(Clone)]
pub(super) struct Slot {
    pub(super) side: Side,
    /// Which of the declared groups of its side it is in.
    group: usize,
    pub(super) ty: Type,
}

#[derive(Clone, Default)]
pub(super) struct Region {
    pub(super) has_block: bool,
    pub(super) arguments: Vec<Type>,
    pub(super) end: Option<Sketch>,
}

#[derive(Clone)]
pub(super) struct Sketch {
    pub(super) name: String,
    pub(super) declaration: Option<Arc<OpDeclaration>>,
    /// The operands and then the results, in order.
    pub(super) slots: Vec<Slot>,
    /// The verifier describes a wrong attribute here, whereas among the properties it would stop the parser.
    pub(super) attributes: Dictionary,
    pub(super) regions: Vec<Region>,
    pub(super) successors: usize,
    /// The number of operand groups of an op with no declaration, if it asks for their sizes.
    pub(super) segments: Option<usize>,
}

impl Sketch {
    /// Its types are mostly taken from `near`.
    pub(super) fn new(name: &str, near: &[Type], from: &mut Sources<'_>) -> Self {
        let declaration = from.declared.and_then(|declared| declared.ops.get(name)).cloned();
        let mut sketch = Self {
            name: name.to_owned(),
            successors: declaration.as_ref().map_or(0, |op| op.successors),
            declaration: declaration.clone(),
            slots: Vec::new(),
            attributes: Dictionary::default(),
            regions: Vec::new(),
            segments: None,
        };
        let Some(op) = declaration else {
            let ty = from.vocabulary.used_type(name, from.rng).unwrap_or_else(Type::i32);
            sketch.slots =
                Vec::from([Side::Operands, Side::Results].map(|side| Slot { side, group: 0, ty: ty.clone() }));
            return sketch;
        };
        // How many optional things it has differs from try to try.
        let richness = from.rng.f32().powi(2);
        for side in [Side::Operands, Side::Results] {
            for (group, values) in sketch.groups(side).to_vec().iter().enumerate() {
                if values.count == Count::One || from.rng.f32() < richness {
                    sketch.add_value(side, group, near, from);
                }
            }
        }
        for slot in &op.attributes {
            if !slot.is_optional || from.rng.f32() < richness / 2.0 {
                sketch.set_attribute(&slot.name, None, from);
            }
        }
        sketch.regions = (0..op.regions).map(|_| sketch.region(from)).collect();
        sketch
    }

    pub(super) fn has_trait(&self, name: &str) -> bool {
        self.declaration.as_ref().is_some_and(|op| op.has_trait(name))
    }

    fn groups(&self, side: Side) -> &[ValueGroup] {
        self.declaration.as_ref().map_or(&[], |op| if side == Side::Operands { &op.operands } else { &op.results })
    }

    pub(super) fn group_of(&self, slot: &Slot) -> Option<&ValueGroup> {
        self.groups(slot.side).get(slot.group)
    }

    pub(super) fn types(&self, side: Side) -> Vec<Type> {
        self.slots.iter().filter(|slot| slot.side == side).map(|slot| slot.ty.clone()).collect()
    }

    fn all_types(&self) -> Vec<Type> {
        self.slots.iter().map(|slot| slot.ty.clone()).collect()
    }

    /// Makes the number of operands or results `count`, as far as the declaration allows.
    pub(super) fn resize(&mut self, side: Side, count: usize) {
        let is_open = |group: &ValueGroup| group.count != Count::One;
        let group = self.groups(side).iter().position(is_open).unwrap_or(0);
        let ty = self.types(side).pop().or_else(|| self.all_types().pop()).unwrap_or_else(Type::i32);
        for _ in count..self.types(side).len() {
            let is_spare = |slot: &Slot| slot.side == side && self.group_of(slot).is_none_or(is_open);
            self.slots.iter().rposition(is_spare).map(|position| self.slots.remove(position));
        }
        (self.types(side).len()..count).for_each(|_| self.insert(Slot { side, group, ty: ty.clone() }));
    }

    fn insert(&mut self, slot: Slot) {
        let order = |slot: &Slot| (slot.side == Side::Results, slot.group);
        self.slots.insert(self.slots.partition_point(|other| order(other) <= order(&slot)), slot);
    }

    fn add_value(&mut self, side: Side, group: usize, near: &[Type], from: &mut Sources<'_>) {
        let mut slot = Slot { side, group, ty: Type::i32() };
        slot.ty = self.type_for(&slot, &[near, &self.all_types()].concat(), from);
        self.insert(slot);
    }

    fn type_for(&self, slot: &Slot, near: &[Type], from: &mut Sources<'_>) -> Type {
        match self.group_of(slot) {
            Some(group) => from.vocabulary.choose_type(&self.name, &group.constraint, near, from.rng),
            None => {
                let close = from.rng.choice(near).filter(|_| from.rng.bool()).cloned();
                close.or_else(|| from.vocabulary.any_type(&self.name, from.rng)).unwrap_or_else(Type::i32)
            }
        }
    }

    /// Gives the slot another type, most often like those of the others.
    pub(super) fn retype(&mut self, position: usize, from: &mut Sources<'_>) {
        let mut others = self.all_types();
        others.remove(position);
        self.slots[position].ty = self.type_for(&self.slots[position], &others, from);
    }

    /// Gives `new` to the slots that `is_meant` and whose constraint may allow it.
    pub(super) fn spread(&mut self, new: &Type, is_meant: impl Fn(usize, &Slot) -> bool) {
        for position in 0..self.slots.len() {
            let slot = &self.slots[position];
            let allows = self.group_of(slot).is_none_or(|group| group.constraint.allows(new) != Some(false));
            if allows && is_meant(position, slot) {
                self.slots[position].ty = new.clone();
            }
        }
    }

    /// Whether a value was found. `description` is the verifier's.
    pub(super) fn set_attribute(&mut self, name: &str, description: Option<&str>, from: &mut Sources<'_>) -> bool {
        let (place, types) = ((&*self.name, name), self.all_types());
        let declared = self.declaration.iter().flat_map(|op| &op.attributes).find(|slot| slot.name == name);
        let value =
            declared.and_then(|slot| from.vocabulary.choose_attribute(place, &slot.constraint, &types, from.rng));
        let value = value.or_else(|| from.vocabulary.guess_attribute(place, description, &types, from.rng));
        value.map(|value| self.attributes = self.attributes.with(name, value)).is_some()
    }

    pub(super) fn region(&self, from: &mut Sources<'_>) -> Region {
        let (operands, results) = (self.types(Side::Operands), self.types(Side::Results));
        let typed = self.attributes.entries().iter().filter_map(|(_, value)| value.as_type().cloned());
        let other = from.rng.choice(Vec::from_iter(typed.chain(self.all_types()))).unwrap_or_else(Type::i32);
        let arguments = match from.rng.u8(..12) {
            _ if self.attributes.get(FUNCTION_TYPE).is_some() => Vec::new(),
            0..=1 => operands,
            2 => operands.iter().map(|ty| ty.element_or_self().clone()).collect(),
            3 => vec![other; from.rng.usize(1..=2)],
            4 => vec![Type::index()],
            _ => Vec::new(),
        };
        let end = self.terminator(from).map(|name| Self::end(&name, &[&results[..], &arguments].concat(), from));
        let end = end.map(|mut end| {
            let yielded = if from.rng.u8(..4) > 0 { results } else { arguments.iter().take(1).cloned().collect() };
            end.resize(Side::Operands, yielded.len());
            yielded.iter().enumerate().for_each(|(own, ty)| end.spread(ty, |position, _| position == own));
            end
        });
        Region { has_block: from.rng.u8(..12) > 0, arguments, end }
    }

    /// A terminator has no regions here, so that this ends.
    pub(super) fn end(name: &str, near: &[Type], from: &mut Sources<'_>) -> Self {
        let is_plain = |declared: &&DialectDeclaration| declared.ops.get(name).is_some_and(|op| op.regions == 0);
        let (declared, vocabulary, rng) = (from.declared.filter(is_plain), &mut *from.vocabulary, &mut *from.rng);
        let mut end = Self::new(name, near, &mut Sources { vocabulary, declared, rng });
        end.slots.retain(|_| declared.is_some());
        end
    }

    fn terminator(&self, from: &mut Sources<'_>) -> Option<String> {
        let Some(op) = &self.declaration else {
            return Some(format!("{}.{}", dialect(&self.name), from.rng.choice(["yield", "yield", "terminator"])?));
        };
        let ends = from.declared?.ops.values().filter(|end| end.has_trait("IsTerminator") && end.successors == 0);
        let fitting = ends.filter(|end| end.parents.is_empty() || end.parents.contains(&self.name));
        let any = from.rng.choice(Vec::from_iter(fitting)).map(|end| end.name.clone());
        op.terminator.clone().or(any).filter(|_| !op.has_trait("NoTerminator"))
    }

    /// One change for a complaint that asks for none in particular, mostly to something that it mentions.
    pub(super) fn shake(&mut self, complaint: &str, from: &mut Sources<'_>) -> Option<()> {
        let words = squeezed(complaint.split_once("' op ").map_or(complaint, |(_, words)| words));
        let is_named = |name: &str| !name.is_empty() && words.contains(squeezed(name).trim_end_matches('s'));
        let mut parts = Vec::new();
        for (position, slot) in self.slots.iter().enumerate() {
            let side = if slot.side == Side::Results { "result" } else { "operand" };
            let group = self.group_of(slot);
            let is_meant = is_named(side) || is_named("type") || group.is_some_and(|group| is_named(&group.name));
            parts.extend([(Part::Type(position), is_meant), (Part::SharedType(position), is_meant)]);
            if group.is_none_or(|group| group.count != Count::One) {
                parts.push((Part::Value(position), group.is_some_and(|group| is_named(&group.name))));
            }
        }
        for side in [Side::Operands, Side::Results] {
            let has_room = |(at, group): &(usize, &ValueGroup)| match group.count {
                Count::Optional => !self.slots.iter().any(|slot| (slot.side, slot.group) == (side, *at)),
                count => count == Count::Variadic,
            };
            let open = self.groups(side).iter().enumerate().filter(has_room);
            parts.extend(open.map(|(at, group)| (Part::Group(side, at), is_named(&group.name))));
        }
        parts.extend(self.declaration.is_none().then_some((Part::Group(Side::Operands, 0), false)));
        let slots = self.declaration.iter().flat_map(|op| &op.attributes);
        parts.extend(slots.map(|slot| (Part::Attribute(slot.name.clone(), slot.is_optional), is_named(&slot.name))));
        let is_of_regions = ["region", "block", "argument", "yield", "body", "terminator"].into_iter().any(is_named);
        parts.extend((0..self.regions.len()).map(|at| (Part::Region(at), is_of_regions)));
        if from.rng.u8(..4) > 0 && parts.iter().any(|(_, is_meant)| *is_meant) {
            parts.retain(|(_, is_meant)| *is_meant);
        }
        match from.rng.choice(parts)?.0 {
            Part::Type(position) => self.retype(position, from),
            Part::SharedType(position) => {
                let (old, new) = (self.slots[position].ty.clone(), self.type_for(&self.slots[position], &[], from));
                self.spread(&new, |_, slot| slot.ty == old);
            }
            Part::Value(position) => drop(self.slots.remove(position)),
            Part::Group(side, group) => self.add_value(side, group, &[], from),
            Part::Attribute(name, true) if self.attributes.get(&name).is_some() && from.rng.bool() => {
                self.attributes = self.attributes.without(&name);
            }
            Part::Attribute(name, _) => self.set_attribute(&name, None, from).then_some(())?,
            Part::Region(at) => self.regions[at] = self.region(from),
        }
        Some(())
    }

    /// Inserts the op, without its successors. Operands that `known` lacks are casts of nothing.
    pub(super) fn build(&self, module: &mut Module, at: Position, known: &[ValueId]) -> shakedown_ir::Result<OpId> {
        let (mut op, mut unused) = (NewOp::new(&self.name).results(self.types(Side::Results)), known.to_vec());
        op.regions = self.regions.len();
        for ty in self.types(Side::Operands) {
            let found = unused.iter().position(|&value| module.value(value).is_ok_and(|value| *value.ty() == ty));
            op.operands.push(match found {
                Some(position) => unused.remove(position),
                None => module.insert_value(at, NewOp::new(CAST).result(ty))?,
            });
        }
        let op = module.insert(at, op)?;
        let (properties, attributes) = self.dictionaries();
        module.set_dictionaries(op, properties, attributes)?;
        for (position, region) in self.regions.iter().enumerate().filter(|(_, region)| region.has_block) {
            let block = module.add_body(op, position, region.arguments.iter().cloned())?;
            let arguments = module.block(block)?.argument_ids().to_vec();
            region.end.iter().try_for_each(|end| end.build(module, Position::End(block), &arguments).map(drop))?;
        }
        Ok(op)
    }

    /// The properties and the attributes, with those that follow from the numbers of values.
    fn dictionaries(&self) -> (Dictionary, Dictionary) {
        let (mut properties, mut attributes) = (Dictionary::default(), self.attributes.clone());
        let size =
            |side, group| self.slots.iter().filter(|slot| (slot.side, slot.group) == (side, group)).count() as i32;
        for (side, name, needs) in [
            (Side::Operands, SEGMENTS, "AttrSizedOperandSegments"),
            (Side::Results, "resultSegmentSizes", "AttrSizedResultSegments"),
        ] {
            if self.has_trait(needs) {
                let sizes = (0..self.groups(side).len()).map(|group| size(side, group));
                properties = properties.with(name, Attribute::i32_array(sizes));
            } else if let Some(count) = self.segments.filter(|_| side == Side::Operands) {
                let operands = self.types(side).len();
                properties = properties.with(name, Attribute::i32_array((0..count).map(|at| i32::from(at < operands))));
            }
            for (group, name) in
                self.groups(side).iter().enumerate().filter_map(|(at, it)| Some((at, it.sizes.as_ref()?)))
            {
                attributes =
                    attributes.with(name, Attribute::i32_array(Some(size(side, group)).filter(|&size| size > 0)));
            }
        }
        (properties, attributes)
    }
}

enum Part {
    Type(usize),
    /// The type of that slot, in every slot that has it.
    SharedType(usize),
    /// It is dropped.
    Value(usize),
    /// It gets another value.
    Group(Side, usize),
    /// With whether it is optional.
    Attribute(String, bool),
    Region(usize),
}
