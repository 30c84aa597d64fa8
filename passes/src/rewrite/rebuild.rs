//! The same op again, with other operands, attributes or result types.
//!
//! Making a size static can show that an access is out of bounds, which the verifier then refuses. So the new op is
//! tried against its declaration, and withdrawn if it fails.

use shakedown_ir::{Attribute, Module, NewOp, Op, OpId, Position, Result, Type, ValueId};

use super::{Rewrite, Term};
use crate::mixed::Mixed;

pub(crate) struct Rebuild {
    shell: NewOp,
    groups: Vec<(&'static str, Vec<Term>)>,
}

impl Rebuild {
    pub fn of(op: Op<'_>) -> Option<Self> {
        let group = |name| Some((name, op.group(name).ok()?.into_iter().map(Term::from).collect()));
        let groups = op.def()?.operands.iter().map(|declared| group(declared.name)).collect::<Option<_>>()?;
        let mut shell = NewOp::like(op);
        shell.operands.clear();
        Some(Self { shell, groups })
    }

    pub fn group<T: Into<Term>>(mut self, name: &str, terms: impl IntoIterator<Item = T>) -> Self {
        if let Some((_, group)) = self.groups.iter_mut().find(|(known, _)| *known == name) {
            *group = terms.into_iter().map(Into::into).collect();
        }
        self
    }

    pub fn operand(self, name: &str, term: impl Into<Term>) -> Self {
        self.group(name, [term])
    }

    pub fn attr(self, name: &str, value: Attribute) -> Self {
        Self { shell: self.shell.attr(name, value), ..self }
    }

    /// Sets the attribute `numbers` and the operand group `values`.
    pub fn mixed(self, numbers: &str, values: &str, entries: &[Mixed]) -> Self {
        let (attribute, operands) = Mixed::split(entries);
        self.attr(numbers, attribute).group(values, operands)
    }

    /// A tensor or memref result of another type is cast back to the old one.
    pub fn results(mut self, types: impl IntoIterator<Item = Type>) -> Self {
        self.shell.result_types = types.into_iter().collect();
        self
    }

    pub fn done(self) -> Option<Rewrite> {
        Some(Rewrite::Rebuild(Box::new(self)))
    }

    /// Says whether the new op was valid, and so took the place of `old`.
    pub(super) fn perform(self, module: &mut Module, old: OpId) -> Result<bool> {
        let previous = module.op(old)?.previous().map(Op::id);
        let shell = self.groups.into_iter().try_fold(self.shell, |shell, (_, terms)| {
            let values = terms.into_iter().map(|term| term.build(module, old));
            values.collect::<Result<Vec<_>>>().map(|values| shell.group(values))
        })?;
        let new = module.insert(Position::Before(old), shell)?;
        move_regions(module, old, new)?;
        let results = cast_results(module, old, new)?;
        let made = std::iter::successors(module.op(old)?.previous(), |op| op.previous());
        let made: Vec<Op<'_>> = made.take_while(|op| Some(op.id()) != previous).collect();
        if made.iter().all(|op| op.verify_locally().is_ok()) {
            return module.replace_op(old, &results).map(|()| true);
        }
        let made: Vec<OpId> = made.into_iter().map(Op::id).collect();
        move_regions(module, new, old)?;
        module.erase_ops(&made).map(|()| false)
    }
}

fn move_regions(module: &mut Module, from: OpId, to: OpId) -> Result<()> {
    (0..module.op(from)?.region_count()).try_for_each(|index| {
        module.move_blocks(module.op(from)?.region(index)?.id(), module.op(to)?.region(index)?.id(), None)
    })
}

fn cast_results(module: &mut Module, old: OpId, new: OpId) -> Result<Vec<ValueId>> {
    let pairs = module.op(new)?.results().zip(module.op(old)?.result_types());
    let casts: Vec<Term> = pairs.map(|(value, ty)| Term::tentative_cast(value, ty)).collect();
    casts.into_iter().map(|cast| cast.build(module, old)).collect()
}
