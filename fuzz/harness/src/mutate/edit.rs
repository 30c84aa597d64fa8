//! A mutation under way, and the steps that mutators share.

use std::collections::hash_map::Entry;

use fastrand::Rng;
use shakedown_ir::{Attribute, Mapping, Module, NewOp, Op, OpId, Position, Type, Use, Value, ValueId};

use super::boundary;
use crate::domain::is_from_constants;
use crate::generic::{self, CAST, can_grow, function_around, inputs, visible};

pub(super) struct Edit<'a> {
    pub(super) module: Module,
    /// The op to change.
    pub(super) op: OpId,
    pub(super) donor: &'a Module,
    pub(super) rng: &'a mut Rng,
}

pub(super) fn pick<T>(rng: &mut Rng, items: impl IntoIterator<Item = T>) -> Option<T> {
    rng.choice(items.into_iter().collect::<Vec<_>>())
}

pub(super) fn one_in(rng: &mut Rng, times: u32) -> bool {
    rng.u32(..times) == 0
}

impl Edit<'_> {
    pub(super) fn op(&self) -> Option<Op<'_>> {
        self.module.op(self.op).ok()
    }

    /// One of the op's operands, and its type.
    pub(super) fn operand(&mut self) -> Option<(Use, Type)> {
        let op = self.module.op(self.op).ok()?;
        let index = self.rng.choice(0..op.operand_count())?;
        Some((Use { op: self.op, index }, op.operand(index).ok()?.ty().clone()))
    }

    /// A value of type `ty` that `user` may use: one that exists, a constant, or a new one.
    pub(super) fn obtain(&mut self, ty: &Type, user: OpId) -> Option<ValueId> {
        let existing = visible(self.module.op(user).ok()?).filter(|value| value.ty() == ty);
        match pick(self.rng, existing.map(|value| value.id())) {
            Some(value) if !one_in(self.rng, 4) => Some(value),
            _ if one_in(self.rng, 4) => self.constant(ty, user).or_else(|| self.unknown(ty, user)),
            _ => self.unknown(ty, user),
        }
    }

    pub(super) fn constant(&mut self, ty: &Type, user: OpId) -> Option<ValueId> {
        let value = boundary::constant(ty, self.rng)?;
        self.constant_of(value, ty, user)
    }

    pub(super) fn constant_of(&mut self, value: Attribute, ty: &Type, user: OpId) -> Option<ValueId> {
        let is_llvm = self.module.op(user).ok()?.dialect() == "llvm";
        let constant = NewOp::new(if is_llvm { "llvm.mlir.constant" } else { "arith.constant" });
        self.module.insert_value(Position::Before(user), constant.attr("value", value).result(ty.clone())).ok()
    }

    /// A value of which nothing is known: a new argument of the function, or else a cast of nothing.
    pub(super) fn unknown(&mut self, ty: &Type, user: OpId) -> Option<ValueId> {
        let function = function_around(self.module.op(user).ok()?).filter(|&op| can_grow(op));
        match function.and_then(|function| Some(function.body(0).ok()?.id())) {
            Some(entry) => self.module.add_argument(entry, ty.clone()).ok(),
            None => {
                let cast = NewOp::new(CAST).result(ty.clone());
                self.module.insert_value(Position::Before(user), cast).ok()
            }
        }
    }

    /// Gives each unused result of `op` a use, so that the op is not simply erased.
    pub(super) fn keep_alive(&mut self, op: OpId) -> Option<()> {
        for result in self.module.op(op).ok()?.result_ids().to_vec() {
            let (op, value) = (self.module.op(op).ok()?, self.module.value(result).ok()?);
            if !value.is_unused() {
                continue;
            }
            let later = std::iter::successors(op.next(), |op| op.next()).flat_map(Op::walk);
            let slots = later.flat_map(|user| {
                let fitting = user.operand_types().enumerate().filter(|(_, ty)| *ty == value.ty());
                fitting.map(move |(index, _)| Use { op: user.id(), index })
            });
            let end =
                op.block()?.last().filter(|end| end.name() == "func.return" && end.parent().is_some_and(can_grow));
            match (pick(self.rng, slots), end) {
                (Some(slot), end) if end.is_none() || self.rng.bool() => self.module.set_operand(slot, result).ok()?,
                (_, Some(end)) => {
                    let (end, operands) = (end.id(), [end.operand_ids(), vec![result]].concat());
                    self.module.set_operands(end, &operands).ok()?;
                }
                _ => {}
            }
        }
        Some(())
    }

    /// Copies an op of another module to just before `before`. What it uses from outside is `given`, or obtained.
    pub(super) fn import(&mut self, op: Op<'_>, before: OpId, given: &[(ValueId, ValueId)]) -> Option<OpId> {
        let mut mapping = Mapping::default();
        mapping.values.extend(given.iter().copied());
        for value in inputs(op) {
            if let Entry::Vacant(slot) = mapping.values.entry(value.id()) {
                slot.insert(self.stand_in(value, before)?);
            }
        }
        self.module.import_op(op, Position::Before(before), &mut mapping).ok()
    }

    /// Many ops insist that an operand is a constant, so a constant mostly stays one.
    fn stand_in(&mut self, foreign: Value<'_>, before: OpId) -> Option<ValueId> {
        // A dialect's own type, such as a list of axes, seldom has any other source.
        let stays = is_from_constants(foreign) && (foreign.ty().as_opaque().is_some() || !one_in(self.rng, 4));
        if stays { self.import_constant(foreign, before) } else { self.obtain(foreign.ty(), before) }
    }

    /// Copies a value of another module that comes from constants alone.
    pub(super) fn import_constant(&mut self, foreign: Value<'_>, before: OpId) -> Option<ValueId> {
        let (op, mut mapping) = (foreign.defining_op()?, Mapping::default());
        for part in op.operands() {
            mapping.values.insert(part.id(), self.import_constant(part, before)?);
        }
        let copy = self.module.import_op(op, Position::Before(before), &mut mapping).ok()?;
        self.module.op(copy).ok()?.result_ids().get(foreign.index()).copied()
    }

    pub(super) fn mend_signatures(&mut self) {
        generic::mend_signatures(&mut self.module);
    }
}
