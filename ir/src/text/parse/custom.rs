//! What an op's custom syntax is read with. The syntax names the pieces; the declaration puts them in order.

use std::ops::{Deref, DerefMut};

use super::cursor::{Reads, commas, list};
use super::ops::OpReader;
use super::{Argument, Operand, Parser};
use crate::declare::access::divide;
use crate::declare::{Arity, AttrRule, Group, OpDef, SEGMENT_SIZES, TypeRule};
use crate::error::{bail, ensure};
use crate::{Attribute, BlockId, DYNAMIC, Error, Module, Name, NewOp, OpId, Position, RegionId, Result, Traits, Type};

/// What has been read of one operand or result group.
#[derive(Clone, Default)]
struct Slot<'s> {
    operands: Vec<Operand<'s>>,
    types: Option<Vec<Type>>,
}

/// Derefs to the [`Parser`], for punctuation, types and attributes.
pub(crate) struct OpParser<'p, 's> {
    reader: &'p mut OpReader<'s>,
    op: OpId,
    pub(super) def: &'static OpDef,
    /// The operand groups, then the result groups.
    slots: Vec<Slot<'s>>,
    attributes: Vec<(Name, Attribute)>,
    successors: Vec<BlockId>,
}

impl<'s> Deref for OpParser<'_, 's> {
    type Target = Parser<'s>;

    fn deref(&self) -> &Parser<'s> {
        &self.reader.parser
    }
}

impl<'s> DerefMut for OpParser<'_, 's> {
    fn deref_mut(&mut self) -> &mut Parser<'s> {
        &mut self.reader.parser
    }
}

impl<'s> Reads<'s> for OpParser<'_, 's> {
    fn parser(&mut self) -> &mut Parser<'s> {
        self
    }
}

impl<'p, 's> OpParser<'p, 's> {
    pub(super) fn read(reader: &'p mut OpReader<'s>, op: OpId, def: &'static OpDef) -> Result<()> {
        let Some(elements) = def.elements()? else { bail!("'{}' has no custom assembly form", def.name) };
        let slots = vec![Slot::default(); def.operands.len().saturating_add(def.results.len())];
        let mut parser = Self { reader, op, def, slots, attributes: Vec::new(), successors: Vec::new() };
        parser.elements(elements)?;
        parser.finish()
    }

    /// The op that is being read. It has its regions so far, and nothing else yet.
    pub(crate) fn op(&self) -> OpId {
        self.op
    }

    /// For filling in a body that the syntax leaves out.
    pub(crate) fn module(&mut self) -> &mut Module {
        &mut self.reader.module
    }

    /// As [`Parser::commas`], for items that need the op.
    pub(crate) fn commas<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        commas(self, item)
    }

    /// As [`Parser::list`], for items that need the op.
    pub(crate) fn list<T>(&mut self, brackets: [&str; 2], item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        list(self, brackets, item)
    }

    fn groups(&self) -> impl Iterator<Item = &'static Group> + use<> {
        self.def.operands.iter().chain(&self.def.results)
    }

    pub(super) fn group(&self, name: &str) -> Result<&'static Group> {
        self.groups().find(|group| group.name == name).ok_or_else(|| Error::new(format!("no group is named '{name}'")))
    }

    fn slot(&mut self, name: &str) -> Result<&mut Slot<'s>> {
        let found = self.groups().zip(&mut self.slots).find(|(group, _)| group.name == name);
        found.map(|(_, slot)| slot).ok_or_else(|| Error::new(format!("no group is named '{name}'")))
    }

    /// Appends to an operand group.
    pub(crate) fn add_operands(&mut self, group: &str, operands: impl IntoIterator<Item = Operand<'s>>) -> Result<()> {
        self.slot(group).map(|slot| slot.operands.extend(operands))
    }

    /// Reads one operand into a group.
    pub(crate) fn operand_of(&mut self, group: &str) -> Result<()> {
        let operand = self.operand()?;
        self.add_operands(group, [operand])
    }

    /// Appends to the types of an operand or result group. Types that the rules imply need not be given.
    pub(crate) fn add_types(&mut self, group: &str, types: impl IntoIterator<Item = Type>) -> Result<()> {
        self.slot(group).map(|slot| slot.types.get_or_insert_default().extend(types))
    }

    /// The types that a group has been given so far.
    pub(crate) fn types_of(&self, group: &str) -> Option<&[Type]> {
        self.groups().zip(&self.slots).find(|(declared, _)| declared.name == group)?.1.types.as_deref()
    }

    /// How many operands a group has been given so far.
    pub(crate) fn operand_count_of(&self, group: &str) -> usize {
        self.groups().zip(&self.slots).filter(|(declared, _)| declared.name == group).map(|x| x.1.operands.len()).sum()
    }

    /// Deals `types` out to the operand groups, by the operands that each has.
    pub(crate) fn set_operand_types(&mut self, types: Vec<Type>) -> Result<()> {
        let count = self.slots.iter().flat_map(|slot| &slot.operands).count();
        ensure!(count == types.len(), "expected {count} operand types but had {}", types.len());
        let mut types = types.into_iter();
        for slot in self.slots.iter_mut().take(self.def.operands.len()) {
            slot.types = Some(types.by_ref().take(slot.operands.len()).collect());
        }
        Ok(())
    }

    pub(crate) fn set_result_types(&mut self, types: Vec<Type>) -> Result<()> {
        let Some(ranges) = divide(&self.def.results, types.len()) else { bail!("cannot have {} results", types.len()) };
        let mut types = types.into_iter();
        for (slot, range) in self.slots.iter_mut().skip(self.def.operands.len()).zip(ranges) {
            slot.types = Some(types.by_ref().take(range.len()).collect());
        }
        Ok(())
    }

    /// Reads `-> types` as the types of the results, if there is an arrow.
    pub(crate) fn arrow_results(&mut self) -> Result<()> {
        let types = self.arrow_types()?;
        self.set_result_types(types)
    }

    /// Reads `%a, %b : type, type` into a group; nothing if no operand comes next.
    pub(crate) fn typed_operands_of(&mut self, group: &str) -> Result<usize> {
        let operands = self.operands()?;
        let count = operands.len();
        if count > 0 {
            self.expect(":")?;
            let types = self.types()?;
            ensure!(types.len() == count, "expected {count} operand types but had {}", types.len());
            self.add_operands(group, operands)?;
            self.add_types(group, types)?;
        }
        Ok(count)
    }

    /// Reads `[%a, 4]` into a group of operands and an array with [`DYNAMIC`] in their places.
    pub(crate) fn indices(&mut self, brackets: [&str; 2], group: &str, attribute: &str) -> Result<usize> {
        let entry = |p: &mut Self| if p.at_operand() { p.operand_of(group).map(|()| DYNAMIC) } else { p.integer() };
        let values = self.list(brackets, entry)?;
        let count = values.len();
        self.set_attr(attribute, Attribute::i64_array(values));
        Ok(count)
    }

    /// Reads `%i` as an argument of the next region, of type `index`.
    pub(crate) fn counter(&mut self) -> Result<Argument<'s>> {
        let argument = self.operand()?.with_type(Type::index());
        self.located(argument)
    }

    /// Gives the arguments of [`OpParser::assignments`] their types, which come later in the text.
    pub(crate) fn typed(&self, mut arguments: Vec<Argument<'s>>, types: &[Type]) -> Result<Vec<Argument<'s>>> {
        let (expected, given) = (arguments.len(), types.len());
        ensure!(expected == given, "expected {expected} types for the loop-carried values, but got {given}");
        arguments.iter_mut().zip(types).for_each(|(argument, ty)| argument.ty = ty.clone());
        Ok(arguments)
    }

    /// Reads `(%a = %b, ...)`: a region's arguments, and their first values into a group.
    pub(crate) fn assignments(&mut self, group: &str) -> Result<Vec<Argument<'s>>> {
        self.list(["(", ")"], |p| {
            let name = p.counter()?;
            p.expect("=")?;
            p.operand_of(group).map(|()| name)
        })
    }

    /// Setting a name twice is an error when the op is finished.
    pub(crate) fn set_attr(&mut self, name: &str, value: Attribute) {
        let name = self.name(name);
        self.attributes.push((name, value));
    }

    /// An attribute that has been read already.
    pub(crate) fn attr(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|(key, _)| **key == *name).map(|(_, value)| value)
    }

    pub(crate) fn take_attr(&mut self, name: &str) -> Option<Attribute> {
        let position = self.attributes.iter().position(|(key, _)| **key == *name)?;
        Some(self.attributes.swap_remove(position).1)
    }

    /// Reads a declared attribute, as its rule spells it.
    pub(crate) fn attr_of(&mut self, name: &str) -> Result<()> {
        let rule = self.rule_of(name)?;
        let value = self.spelled(rule)?;
        self.set_attr(name, value);
        Ok(())
    }

    pub(super) fn rule_of(&self, name: &str) -> Result<AttrRule> {
        self.def.attribute(name).map(|def| def.rule).ok_or_else(|| Error::new(format!("'{name}' is not declared")))
    }

    /// Reads `{...}`, if it comes next.
    pub(crate) fn attr_dict(&mut self) -> Result<()> {
        let dictionary = self.optional_dictionary()?;
        self.attributes.extend_from_slice(dictionary.entries());
        Ok(())
    }

    /// Reads `attributes {...}`, if it comes next.
    pub(crate) fn attr_dict_with_keyword(&mut self) -> Result<()> {
        if self.eat("attributes") {
            let dictionary = self.dictionary()?;
            self.attributes.extend_from_slice(dictionary.entries());
        }
        Ok(())
    }

    /// Reads `^name` as the next successor.
    pub(crate) fn successor(&mut self) -> Result<()> {
        let block = self.reader.successor()?;
        self.successors.push(block);
        Ok(())
    }

    /// Reads `{ ... }` as the next region, and adds its implicit terminator if that was left out.
    pub(crate) fn region(&mut self, arguments: &[Argument<'s>]) -> Result<RegionId> {
        let region = self.reader.region(self.op, arguments, self.def.traits.contains(Traits::ISOLATED))?;
        self.terminate(region).map(|()| region)
    }

    /// Appends a region that the text does not have.
    pub(crate) fn empty_region(&mut self) -> Result<RegionId> {
        self.reader.add_region(self.op)
    }

    fn terminate(&mut self, region: RegionId) -> Result<()> {
        let module = &mut self.reader.module;
        let position = module.op(self.op)?.region_count().saturating_sub(1);
        let Some(name) = self.def.region_at(position).and_then(|declared| declared.terminator) else { return Ok(()) };
        let block = match module.region(region)?.blocks().last() {
            Some(block) if block.last().is_some_and(|last| last.has(Traits::TERMINATOR)) => return Ok(()),
            Some(block) => block.id(),
            None => module.add_block(region, [])?,
        };
        let terminator = module.insert(Position::End(block), NewOp::new(name))?;
        (0..module.op(terminator)?.region_count()).try_for_each(|at| module.add_body(terminator, at, []).map(drop))
    }

    /// The type that a rule's subject has been given, or that its own rule implies.
    fn implied_type(&self, rule: TypeRule, fuel: u8) -> Option<Type> {
        let subject = rule.subject().and_then(|name| match (self.types_of(name), self.group(name)) {
            (Some(types), _) => types.first().cloned(),
            (None, Ok(group)) => self.type_of_group(group, fuel.checked_sub(1)?),
            (None, Err(_)) => self.attr(name)?.ty(),
        });
        rule.infer(subject.as_ref())
    }

    /// By the group's own rule, or else from a group that must have the same type.
    fn type_of_group(&self, group: &Group, fuel: u8) -> Option<Type> {
        self.implied_type(group.rule, fuel).or_else(|| {
            let mut twins = self.groups().filter(|other| other.rule == TypeRule::SameAs(group.name));
            twins.find_map(|twin| self.types_of(twin.name)?.first().cloned())
        })
    }

    fn final_types(&self, group: &Group, count: usize) -> Result<Vec<Type>> {
        /// The longest chain of rules that is followed.
        const FUEL: u8 = 3;
        match self.types_of(group.name) {
            Some(types) => Ok(types.to_vec()),
            None if count == 0 => Ok(Vec::new()),
            None => match self.type_of_group(group, FUEL) {
                Some(ty) => Ok(vec![ty; count]),
                None => bail!("custom op '{}' cannot infer the type of '{}'", self.def.name, group.name),
            },
        }
    }

    fn finish(mut self) -> Result<()> {
        let (def, op) = (self.def, self.op);
        let mut sizes = Vec::new();
        for group in &def.operands {
            let operands = std::mem::take(&mut self.slot(group.name)?.operands);
            let types = self.final_types(group, operands.len())?;
            self.reader.add_operands(op, &operands, &types)?;
            sizes.push(operands.len());
        }
        for group in &def.results {
            for ty in self.final_types(group, usize::from(group.arity == Arity::One))? {
                self.reader.module.add_result(op, ty)?;
            }
        }
        if def.traits.contains(Traits::SEGMENTED) {
            self.take_attr(SEGMENT_SIZES);
            self.set_attr(SEGMENT_SIZES, Attribute::segment_sizes(&sizes)?);
        }
        while self.reader.module.op(op)?.region_count() < def.fixed_regions() {
            self.empty_region()?;
        }
        let (properties, attributes) = self.attributes.into_iter().partition(|(name, _)| def.is_inherent(name));
        let OpReader { parser, module, .. } = self.reader;
        module.set_dictionaries(op, parser.dictionary_of(properties)?, parser.dictionary_of(attributes)?)?;
        module.set_successors(op, &self.successors)
    }
}
