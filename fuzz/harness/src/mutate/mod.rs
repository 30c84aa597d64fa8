//! Structural mutators for programs of any dialect.
//!
//! They know nothing of an op beyond its generic form, so a mutant is only likely to be valid. The target decides.

mod arity;
mod attribute;
mod borrow;
mod boundary;
mod branch;
mod call;
mod carry;
mod constant;
mod duplicate;
mod edit;
mod element;
#[doc(hidden)]
pub mod grow;
mod hollow;
mod host;
mod mismatch;
mod nest;
pub mod parameter;
mod remove;
mod rename;
mod rewire;
mod shape;
mod splice;
#[doc(hidden)]
pub mod sweep;
#[cfg(test)]
mod tests;
mod transplant;

use fastrand::Rng;
use shakedown_ir::{Module, OpId};

use edit::Edit;

/// One kind of change to a program.
pub struct Mutator {
    name: &'static str,
    weight: u8,
    change: fn(&mut Edit<'_>) -> Option<()>,
}

const fn mutator(name: &'static str, weight: u8, change: fn(&mut Edit<'_>) -> Option<()>) -> Mutator {
    Mutator { name, weight, change }
}

/// Every mutator.
pub const MUTATORS: &[Mutator] = &[
    mutator("rewire", 8, rewire::apply),
    mutator("constant", 12, constant::apply),
    mutator("feed", 8, splice::feed),
    mutator("consume", 8, splice::consume),
    mutator("transplant", 4, transplant::apply),
    mutator("element", 12, element::apply),
    mutator("shape", 18, shape::apply),
    mutator("mismatch", 5, mismatch::apply),
    mutator("attribute", 12, attribute::apply),
    mutator("borrow", 4, borrow::apply),
    mutator("parameter", 16, parameter::apply),
    mutator("rename", 4, rename::apply),
    mutator("arity", 4, arity::apply),
    mutator("hollow", 3, hollow::apply),
    mutator("nest", 6, nest::apply),
    mutator("remove", 3, remove::apply),
    mutator("duplicate", 2, duplicate::apply),
    mutator("branch", 3, branch::apply),
    mutator("call", 3, call::apply),
    mutator("carry", 5, carry::apply),
    mutator("host", 4, host::apply),
];

impl Mutator {
    /// What it is called in logs and statistics.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// How often to choose it, relative to the others.
    pub fn weight(&self) -> u8 {
        self.weight
    }

    /// A copy of `module` that is changed at or around `op`, perhaps with material from `donor`.
    /// `None` if the change does not apply there.
    pub fn apply(&self, module: &Module, op: OpId, donor: &Module, rng: &mut Rng) -> Option<Module> {
        module.op(op).ok()?.parent()?;
        let mut edit = Edit { module: module.clone(), op, donor, rng };
        (self.change)(&mut edit)?;
        edit.mend_signatures();
        Some(edit.module)
    }
}
