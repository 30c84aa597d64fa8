//! The names of values and blocks, and uses that come before their definition.

use rustc_hash::FxHashMap;

use super::Parser;
use super::locations::Trailing;
use crate::storage::Owner;
use crate::{BlockId, Error, Module, RegionId, Result, Type, ValueId};

/// `%name` or `%name#number`, not yet looked up.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Operand<'s> {
    pub(super) name: &'s str,
    pub(super) number: u32,
    pub(super) offset: usize,
}

impl PartialEq for Operand<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Operand<'_> {}

impl std::hash::Hash for Operand<'_> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

type ValueName<'s> = (&'s str, u32);

impl<'s> Operand<'s> {
    fn key(self) -> ValueName<'s> {
        (self.name, self.number)
    }

    pub(super) fn error(self, message: &str) -> Error {
        Error::new(format!("{message} '%{}'", self.name)).at(self.offset)
    }

    /// The name as an argument of a region that is about to be read.
    pub(crate) fn with_type(self, ty: Type) -> Argument<'s> {
        Argument { name: self, ty, location: None }
    }
}

/// A named argument of a block.
#[derive(Clone)]
pub(crate) struct Argument<'s> {
    pub(super) name: Operand<'s>,
    pub(crate) ty: Type,
    pub(super) location: Option<Trailing<'s>>,
}

impl<'s> Parser<'s> {
    pub(crate) fn at_operand(&self) -> bool {
        self.at("%")
    }

    pub(crate) fn operand(&mut self) -> Result<Operand<'s>> {
        let offset = self.offset();
        let name = self.sigil_name('%', "an SSA value")?;
        let numbered = self.rest.strip_prefix('#').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
        let number = if numbered && self.eat("#") { self.decimal()? } else { 0 };
        Ok(Operand { name, number, offset })
    }

    /// Any number of operands with commas between. A comma that no operand follows is left.
    pub(crate) fn operands(&mut self) -> Result<Vec<Operand<'s>>> {
        let mut operands = Vec::new();
        while self.at_operand() {
            operands.push(self.operand()?);
            let before = self.rest;
            if !(self.eat(",") && self.at_operand()) {
                self.rest = before;
                break;
            }
        }
        Ok(operands)
    }

    /// `%name: type`, with its location if it has one.
    pub(crate) fn argument(&mut self) -> Result<Argument<'s>> {
        let argument = self.operand()?.with_type(self.colon_type()?);
        self.located(argument)
    }

    /// Adds the `loc(...)` that follows, if one does.
    pub(crate) fn located(&mut self, argument: Argument<'s>) -> Result<Argument<'s>> {
        Ok(Argument { location: self.trailing_location()?, ..argument })
    }
}

/// The values that one isolated op can see.
#[derive(Default)]
pub(super) struct Values<'s> {
    visible: FxHashMap<ValueName<'s>, ValueId>,
    /// The names in `visible`, in the order of definition, so that a region's can be dropped at its end.
    defined: Vec<ValueName<'s>>,
    /// Stand-ins for values that were used but are not yet defined.
    pending: FxHashMap<ValueName<'s>, (ValueId, Operand<'s>)>,
}

fn check_type(module: &Module, value: ValueId, ty: &Type, name: Operand<'_>) -> Result<()> {
    let known = module.value(value)?.ty();
    if known == ty {
        return Ok(());
    }
    Err(name.error(&format!("different type than prior uses, '{ty}' against '{known}', for value")))
}

impl<'s> Values<'s> {
    pub(super) fn resolve(&mut self, module: &mut Module, operand: Operand<'s>, ty: &Type) -> Result<ValueId> {
        let key = operand.key();
        if let Some(value) = self.visible.get(&key).or_else(|| self.pending.get(&key).map(|pending| &pending.0)) {
            return check_type(module, *value, ty, operand).map(|()| *value);
        }
        let stand_in = module.new_value(ty.clone(), Owner::Pending, 0)?;
        self.pending.insert(key, (stand_in, operand));
        Ok(stand_in)
    }

    pub(super) fn define(&mut self, module: &mut Module, name: Operand<'s>, value: ValueId) -> Result<()> {
        if self.visible.insert(name.key(), value).is_some() {
            return Err(name.error("redefinition of SSA value"));
        }
        self.defined.push(name.key());
        if self.pending.is_empty() {
            return Ok(());
        }
        let Some((stand_in, _)) = self.pending.remove(&name.key()) else { return Ok(()) };
        check_type(module, stand_in, module.value(value)?.ty(), name)?;
        module.replace_uses(stand_in, value)?;
        module.erase_values(&[stand_in])
    }

    pub(super) fn mark(&self) -> usize {
        self.defined.len()
    }

    /// Forgets the names defined since `mark`.
    pub(super) fn unwind(&mut self, mark: usize) {
        while let Some(name) = (self.defined.len() > mark).then(|| self.defined.pop()).flatten() {
            self.visible.remove(&name);
        }
    }

    pub(super) fn finish(self) -> Result<()> {
        let first = self.pending.into_values().map(|(_, operand)| operand).min_by_key(|operand| operand.offset);
        first.map_or(Ok(()), |operand| Err(operand.error("use of undeclared SSA value name")))
    }
}

/// The blocks of the region that is being read.
pub(super) struct Labels<'s> {
    region: RegionId,
    /// For a block that is not yet defined, where it was first named.
    blocks: FxHashMap<&'s str, (BlockId, Option<usize>)>,
}

impl<'s> Labels<'s> {
    pub(super) fn new(region: RegionId) -> Self {
        Self { region, blocks: FxHashMap::default() }
    }

    pub(super) fn refer(&mut self, module: &mut Module, name: &'s str, offset: usize) -> Result<BlockId> {
        if let Some((block, _)) = self.blocks.get(name) {
            return Ok(*block);
        }
        let block = module.add_block(self.region, [])?;
        self.blocks.insert(name, (block, Some(offset)));
        Ok(block)
    }

    pub(super) fn define(&mut self, module: &mut Module, name: &'s str, offset: usize) -> Result<BlockId> {
        let block = self.refer(module, name, offset)?;
        if matches!(self.blocks.insert(name, (block, None)), Some((_, None))) {
            return Err(Error::new(format!("redefinition of block '^{name}'")).at(offset));
        }
        module.move_block(block, self.region, None)?;
        Ok(block)
    }

    pub(super) fn finish(self) -> Result<()> {
        let first = self.blocks.into_values().filter_map(|(_, offset)| offset).min();
        first.map_or(Ok(()), |offset| Err(Error::new("reference to an undefined block").at(offset)))
    }
}
