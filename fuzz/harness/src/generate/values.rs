//! Finds operands among the visible values, and makes one where none fits.

use shakedown_ir::declare::Elements;
use shakedown_ir::{Attribute, Container, Dim, Result, Shaped, Type, ValueId, dialects};

use super::builder::{Body, Builder, Emit, Known, Role, op};
use super::constants;
use super::features::Features;
use super::recipes::arith::convert;
use super::types::{ARITHMETIC, dims, indices};

impl Builder<'_> {
    /// A visible value that passes `test`; most often a recent one.
    pub(super) fn find(&mut self, test: impl Fn(&Known) -> bool) -> Option<Known> {
        let skipped = self.pick.among(&[0, 1, 0, 2, 1, 3, 0, 6]);
        self.scope.iter().rev().filter(|known| test(known)).take(skipped + 1).last().cloned()
    }

    pub(super) fn value(&mut self, ty: &Type) -> Result<ValueId> {
        let is_new = self.pick.one_in(if ty.as_shaped().is_some() { 10 } else { 5 });
        match self.find(|known| known.ty == *ty) {
            Some(known) if !is_new => Ok(known.id),
            _ => self.new_value(ty),
        }
    }

    pub(super) fn values(&mut self, types: &[Type]) -> Result<Vec<ValueId>> {
        types.iter().map(|ty| self.value(ty)).collect()
    }

    /// A value of each type, preferring the newest that nothing uses yet, so that a region's work is not dead.
    pub(super) fn latest_of(&mut self, types: &[Type]) -> Result<Vec<ValueId>> {
        let mut chosen = Vec::new();
        for ty in types {
            let fits = |known: &&Known| known.ty == *ty && self.is_unused(known) && !chosen.contains(&known.id);
            let unused = self.scope.iter().rfind(fits).map(|known| known.id).filter(|_| !self.pick.one_in(8));
            chosen.push(unused.map_or_else(|| self.salvage(ty, &chosen), Ok)?);
        }
        Ok(chosen)
    }

    /// A value of type `ty`, if possible cast from a number that this block made and has not used.
    fn salvage(&mut self, ty: &Type, taken: &[ValueId]) -> Result<ValueId> {
        let is_made_here = |id| {
            self.module.value(id).is_ok_and(|value| {
                value.defining_op().and_then(|op| op.block()).is_some_and(|block| block.id() == self.block)
            })
        };
        let is_spare =
            |known: &&Known| ARITHMETIC.admits(&known.ty) && self.is_unused(known) && !taken.contains(&known.id);
        match self.scope.last().filter(is_spare).map(|known| known.id).filter(|id| is_made_here(*id)) {
            Some(spare) if ARITHMETIC.admits(ty) && !self.dares(2) => convert(self, spare, ty),
            _ => self.value(ty),
        }
    }

    /// The types that a loop carries. An executable loop with none could show its work only in memory.
    pub(super) fn carried_types(&mut self) -> Result<Vec<Type>> {
        let count = self.pick.among(if self.is_executable() { &[1, 2, 1, 0, 1, 2] } else { &[1, 0, 2] });
        (0..count).map(|_| self.carried_type()).collect()
    }

    pub(super) fn is_unused(&self, known: &Known) -> bool {
        self.module.value(known.id).is_ok_and(|value| value.is_unused())
    }

    /// The types of up to `most` unused values among those that came into scope after the first `visible`.
    pub(super) fn unused_types(&self, visible: usize, most: usize) -> Vec<Type> {
        let may_leave = |known: &&Known| !self.is_executable() || known.ty.as_memref().is_none();
        let unused = self.scope[visible..].iter().rev().filter(|known| self.is_unused(known));
        unused.filter(may_leave).take(most).map(|known| known.ty.clone()).collect()
    }

    pub(super) fn new_value(&mut self, ty: &Type) -> Result<ValueId> {
        if self.sometimes(Features::POISON, 12) {
            return op("ub.poison").value(ty, self);
        }
        let has_numbers = ARITHMETIC.admits(ty.element_or_self());
        match ty.as_shaped() {
            Some(Shaped { container: Container::MemRef, shape: Some(_), layout: None, .. }) => self.new_buffer(ty),
            Some(shaped) if shaped.container == Container::MemRef || shaped.shape.is_none() => self.opaque_value(ty),
            Some(shaped) if shaped.static_shape().is_none() => self.empty_tensor(ty),
            _ if has_numbers => {
                let value = constants::of_type(&mut self.pick, ty)?;
                self.constant(value, ty)
            }
            _ => self.opaque_value(ty),
        }
    }

    fn opaque_value(&mut self, ty: &Type) -> Result<ValueId> {
        let name = if self.has(Features::UNKNOWN) { "foreign.source" } else { "builtin.unrealized_conversion_cast" };
        op(name).value(ty, self)
    }

    pub(super) fn empty_tensor(&mut self, ty: &Type) -> Result<ValueId> {
        op("tensor.empty").group(self.dynamic_sizes(ty)?).value(ty, self)
    }

    /// In an executable program every element is written before anything can read it.
    pub(super) fn new_buffer(&mut self, ty: &Type) -> Result<ValueId> {
        let name = self.pick.among(&["memref.alloca", "memref.alloc"]);
        let filling = if self.is_executable() { Some(self.value(ty.element_or_self())?) } else { None };
        let buffer = op(name).group(self.dynamic_sizes(ty)?).value(ty, self)?;
        match filling {
            Some(filling) => self.fill_buffer(buffer, dims(ty), filling, &[]).map(|()| buffer),
            None => Ok(buffer),
        }
    }

    fn fill_buffer(&mut self, buffer: ValueId, shape: &[Dim], filling: ValueId, at: &[ValueId]) -> Result<()> {
        let Some(size) = shape.get(at.len()) else {
            return op("memref.store").operand(filling).operand(buffer).group(at.to_vec()).add(self);
        };
        let (zero, size, one) = (self.index(0)?, self.index(size.unwrap_or(0))?, self.index(1)?);
        let each = op("scf.for").operand(zero).operand(size).operand(one).start(self)?;
        self.region((each, 0), Body::OneBlock, indices(1), |b, position| {
            b.fill_buffer(buffer, shape, filling, &[at, position].concat())?;
            op("scf.yield").add(b)
        })
    }

    pub(super) fn dynamic_sizes(&mut self, ty: &Type) -> Result<Vec<ValueId>> {
        dims(ty).iter().filter(|size| size.is_none()).map(|_| self.index_below(Some(5))).collect()
    }

    pub(super) fn constant(&mut self, value: Attribute, ty: &Type) -> Result<ValueId> {
        let small = value.as_i64().filter(|value| ty.is_index() && (0..1 << 16).contains(value));
        let id = op("arith.constant").attr("value", value).value(ty, self)?;
        self.refine(id, small.map(|value| value + 1), Role::Symbol);
        Ok(id)
    }

    /// The constant `number`, which is shared if it is in sight.
    pub(super) fn number(&mut self, number: i64, ty: &Type) -> Result<ValueId> {
        let value = Attribute::number(number, ty)?;
        let is_it = |known: &&Known| {
            known.ty == *ty && self.module.value(known.id).is_ok_and(|known| known.constant() == Some(&value))
        };
        match self.scope.iter().rfind(is_it) {
            Some(known) => Ok(known.id),
            None => self.constant(value, ty),
        }
    }

    pub(super) fn index(&mut self, number: i64) -> Result<ValueId> {
        self.number(number, &Type::index())
    }

    /// An index in `0..size`, though outside executable programs it is sometimes any index.
    pub(super) fn index_below(&mut self, size: Dim) -> Result<ValueId> {
        let Some(size) = size.filter(|size| *size > 0 && !self.dares(4)) else { return self.value(&Type::index()) };
        let fits = |known: &Known| known.limit.is_some_and(|limit| limit <= size);
        let found = match self.pick.below(4) {
            0 => None,
            1 => self.find(|known| known.ty.is_index()),
            _ => self.find(fits),
        };
        match found {
            Some(known) if fits(&known) => Ok(known.id),
            Some(known) => {
                let divisor = self.index(size)?;
                let rest = self.binary("arith.remui", known.id, divisor)?;
                self.refine(rest, Some(size), Role::Nothing);
                Ok(rest)
            }
            None => {
                let position = self.pick.within(0..=size - 1);
                self.index(position)
            }
        }
    }

    pub(super) fn position_in(&mut self, ty: &Type) -> Result<Vec<ValueId>> {
        dims(ty).iter().map(|size| self.index_below(*size)).collect()
    }

    /// Most often a comparison, since a constant condition folds away at once.
    pub(super) fn condition(&mut self) -> Result<ValueId> {
        let integer = self.find(|known| Elements::SIGNLESS_OR_INDEX.admits(&known.ty));
        let Some(left) = integer.filter(|_| !self.pick.one_in(4)) else { return self.value(&Type::i1()) };
        if left.ty.is_bool() {
            return Ok(left.id);
        }
        let (right, predicate) = (self.value(&left.ty)?, self.pick.among(&["slt", "eq", "ne", "ugt", "sge", "ule"]));
        self.compare("arith.cmpi", predicate, left.id, right)
    }

    pub(super) fn compare(&mut self, name: &str, predicate: &str, left: ValueId, right: ValueId) -> Result<ValueId> {
        let ty = self.module.value(left)?.ty().with_element(Type::i1())?;
        let predicate = keyword(name, "predicate", predicate)?;
        op(name).operand(left).operand(right).attr("predicate", predicate).value(&ty, self)
    }

    pub(super) fn select(&mut self, condition: ValueId, yes: ValueId, no: ValueId) -> Result<ValueId> {
        let ty = self.module.value(yes)?.ty().clone();
        op("arith.select").operand(condition).operand(yes).operand(no).value(&ty, self)
    }

    pub(super) fn binary(&mut self, name: &str, left: ValueId, right: ValueId) -> Result<ValueId> {
        let ty = self.module.value(left)?.ty().clone();
        op(name).operand(left).operand(right).value(&ty, self)
    }

    /// A ranked value of numbers, with no scalable dimension.
    pub(super) fn shaped(&mut self, container: Container) -> Result<Known> {
        self.shaped_where(container, |_| true)
    }

    /// `test` must hold for every type that has no layout and no memory space.
    pub(super) fn shaped_where(&mut self, container: Container, test: impl Fn(&Shaped) -> bool) -> Result<Known> {
        let fits = |shaped: &Shaped| {
            let is_plain = shaped.shape.is_some() && shaped.scalable.is_empty() && ARITHMETIC.admits(&shaped.element);
            shaped.container == container && is_plain && test(shaped)
        };
        match self.find(|known| known.ty.as_shaped().is_some_and(fits)) {
            Some(known) if !self.pick.one_in(8) => Ok(known),
            _ => {
                let ty = self.plain_type(container, ARITHMETIC)?;
                Ok(Known { id: self.new_value(&ty)?, ty, limit: None, role: Role::Nothing })
            }
        }
    }
}

/// The attribute that a declared op has for one case of an enumeration.
pub(super) fn keyword(op: &str, attribute: &str, case: &str) -> Result<Attribute> {
    let found = dialects::find(op).and_then(|def| def.attribute(attribute)?.rule.case(case));
    found.ok_or_else(|| shakedown_ir::Error::new(format!("'{op}' declares no {attribute} '{case}'")))
}
