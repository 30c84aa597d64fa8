//! One op under every change of a fixed list: of its types, its operands and what surrounds it.
//!
//! Tests show an op with a few usual types. Which others its verifier allows is left to the target to say.

mod context;
mod neighbours;
mod operands;
#[cfg(test)]
mod tests;
mod types;

use fastrand::Rng;
use shakedown_ir::{Mapping, Module, NewOp, Op, OpId, Position};

use super::attribute;
use super::edit::Edit;
use crate::generic::{
    attributes, inputs, is_constant, is_structural, is_symbol, is_terminator, mend_signatures, new_function,
};

const MOST_OPS: usize = 40;
/// Attributes have no list of values to go through, so each gets so many random ones.
const TRIES_AN_ATTRIBUTE: usize = 3;
const MOST_ATTRIBUTES: usize = 5;

/// Names a change, so that a caller can learn which ones an op allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Change {
    pub name: &'static str,
    /// Which of the op's types or operands is changed.
    pub place: usize,
    /// The op that it puts around this one, whose passes it concerns too.
    pub frame: Option<&'static str>,
}

struct Sweep<'a> {
    module: &'a Module,
    op: OpId,
    rng: &'a mut Rng,
    is_wanted: &'a mut dyn FnMut(Change, &mut Rng) -> bool,
    variants: Vec<(Change, Module)>,
}

impl Sweep<'_> {
    fn vary(&mut self, name: &'static str, place: usize, apply: impl FnOnce(&mut Edit<'_>) -> Option<()>) {
        self.try_change(Change { name, place, frame: None }, apply);
    }

    fn frame(&mut self, name: &'static str, frame: &'static str, apply: impl FnOnce(&mut Edit<'_>) -> Option<()>) {
        self.try_change(Change { name, place: 0, frame: Some(frame) }, apply);
    }

    fn try_change(&mut self, change: Change, apply: impl FnOnce(&mut Edit<'_>) -> Option<()>) {
        if (self.is_wanted)(change, self.rng) {
            let mut edit = Edit { module: self.module.clone(), op: self.op, donor: self.module, rng: self.rng };
            if apply(&mut edit).is_some() {
                edit.mend_signatures();
                self.variants.push((change, edit.module));
            }
        }
    }
}

/// The module of `op` as it is, and with each wanted change to `op` that applies.
pub fn variants(
    op: Op<'_>,
    rng: &mut Rng,
    is_wanted: &mut dyn FnMut(Change, &mut Rng) -> bool,
) -> Vec<(Change, Module)> {
    let mut sweep = Sweep { module: op.module(), op: op.id(), rng, is_wanted, variants: Vec::new() };
    sweep.vary("unchanged", 0, |_| Some(()));
    let attributes = attributes(op).filter(|(name, _)| !is_structural(name)).take(MOST_ATTRIBUTES);
    (0..attributes.count() * TRIES_AN_ATTRIBUTE).for_each(|_| sweep.vary("attribute", 0, attribute::apply));
    // A transform op works on handles, and only in its script.
    if op.dialect() != "transform" {
        types::sweep(&mut sweep, op);
        operands::sweep(&mut sweep, op);
        neighbours::sweep(&mut sweep, op);
        context::sweep(&mut sweep, op);
    }
    sweep.variants
}

/// A function that holds nothing but `op` and the constants that it uses, and the op in it.
pub fn isolate(op: Op<'_>) -> Option<(Module, OpId)> {
    let stands_alone = !is_symbol(op) && !is_terminator(op) && op.successor_ids().is_empty();
    let names_a_symbol = op.walk().any(|inner| !inner.symbol_uses().is_empty());
    (stands_alone && !names_a_symbol && op.dialect() != "transform" && op.walk().nth(MOST_OPS).is_none())
        .then_some(())?;
    let (mut module, mut mapping) = (Module::new(), Mapping::default());
    let root = op.module().op(op.module().root()).ok()?;
    module.set_dictionaries(module.root(), root.properties().clone(), root.attributes().clone()).ok()?;
    let function =
        module.insert(Position::End(module.body().ok()?), new_function("f", Vec::new(), Vec::new())?).ok()?;
    let body = module.add_body(function, 0, []).ok()?;
    for value in inputs(op) {
        match value.defining_op().filter(|source| is_constant(*source) && source.symbol_uses().is_empty()) {
            _ if mapping.values.contains_key(&value.id()) => {}
            Some(constant) => drop(module.import_op(constant, Position::End(body), &mut mapping).ok()?),
            None => drop(mapping.values.insert(value.id(), module.add_argument(body, value.ty().clone()).ok()?)),
        }
    }
    let copy = module.import_op(op, Position::End(body), &mut mapping).ok()?;
    let results = module.op(copy).ok()?.result_ids().to_vec();
    module.insert(Position::End(body), NewOp::new("func.return").group(results)).ok()?;
    mend_signatures(&mut module);
    Some((module, copy))
}
