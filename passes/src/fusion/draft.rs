//! A `linalg.generic` taken apart, so that a pattern can change its operands and see whether they still fit.

use shakedown_ir::dialects::linalg::{IteratorType, Structured, check_operands, new_generic};
use shakedown_ir::{AffineMap, Module, NewOp, Op, OpId, Position, Result, Type, ValueId};

use crate::rewrite::Term;

#[derive(Clone)]
pub(super) struct Operand {
    pub value: ValueId,
    pub ty: Type,
    pub map: AffineMap,
    /// What stands for its element in the old body.
    pub argument: ValueId,
}

#[derive(Clone)]
pub(super) struct Output {
    pub operand: Operand,
    pub yielded: ValueId,
    /// The old results that this one replaces. A buffer has none.
    pub results: Vec<ValueId>,
}

#[derive(Clone)]
pub(super) struct Draft {
    /// The ops that the new one replaces. It stands where the last one does, and their bodies run in this order.
    pub sources: Vec<OpId>,
    pub inputs: Vec<Operand>,
    pub outputs: Vec<Output>,
    pub iterators: Vec<IteratorType>,
    /// What takes the place of each argument whose operand is gone.
    pub substitutes: Vec<(ValueId, Term)>,
    pub keeps_attributes: bool,
}

impl Draft {
    pub fn of(view: &Structured<'_>) -> Option<Self> {
        let all = view.op.operands().zip(&view.maps).zip(view.body.argument_ids());
        let mut operands = all.map(|((value, map), argument)| Operand {
            value: value.id(),
            ty: value.ty().clone(),
            map: map.clone(),
            argument: *argument,
        });
        let inputs = operands.by_ref().take(view.inputs.len()).collect();
        let ends = view.body.last()?.operand_ids().into_iter().zip(view.op.destinations().ok()?);
        let outputs = operands.zip(ends).map(|(operand, (yielded, destination))| Output {
            operand,
            yielded,
            results: Vec::from_iter(destination.tied_result.map(|result| result.id())),
        });
        Some(Self {
            sources: vec![view.op.id()],
            inputs,
            outputs: outputs.collect(),
            iterators: view.iterators.clone(),
            substitutes: Vec::new(),
            keeps_attributes: false,
        })
    }

    pub fn operands(&self) -> impl Iterator<Item = &Operand> {
        self.inputs.iter().chain(self.outputs.iter().map(|output| &output.operand))
    }

    pub fn is_valid(&self) -> bool {
        self.is_valid_without(None)
    }

    /// Whether the op would verify if it lacked the operand with this argument.
    pub fn is_valid_without(&self, argument: Option<ValueId>) -> bool {
        let kept = self.operands().filter(|operand| Some(operand.argument) != argument);
        check_operands(&kept.map(|operand| (&operand.ty, &operand.map)).collect::<Vec<_>>(), self.iterators.len())
            .is_ok()
    }

    fn describe(&self, old: Op<'_>) -> Result<NewOp> {
        let inputs: Vec<_> = self.inputs.iter().map(|input| input.value).collect();
        let outputs: Vec<_> = self.outputs.iter().map(|output| output.operand.value).collect();
        let maps = self.operands().map(|operand| operand.map.clone()).collect();
        let results = self.outputs.iter().map(|output| &output.operand.ty).filter(|ty| ty.as_tensor().is_some());
        let mut new = new_generic(&inputs, &outputs, maps, &self.iterators)?.results(results.cloned()).located_at(old);
        for (name, value) in old.significant_attrs().filter(|_| self.keeps_attributes) {
            if new.properties.get(name).is_none() && &**name != "operand_segment_sizes" {
                new = new.attr(name, value.clone());
            }
        }
        Ok(new)
    }

    /// Makes the new op out of the bodies of the old ones, and erases those.
    pub fn build(self, module: &mut Module) -> Result<()> {
        let Some(last) = self.sources.last().copied() else { return Ok(()) };
        let new = module.insert(Position::Before(last), self.describe(module.op(last)?)?)?;
        let types = self.operands().map(|operand| Ok(module.value(operand.argument)?.ty().clone()));
        let body = module.add_body(new, 0, types.collect::<Result<Vec<_>>>()?)?;
        let end = NewOp::new("linalg.yield").group(self.outputs.iter().map(|output| output.yielded));
        let end = module.insert(Position::End(body), end.located_at(module.op(last)?))?;
        for (old, term) in &self.substitutes {
            let value = term.clone().build_at(module, Position::Before(end), last)?;
            module.replace_uses(*old, value)?;
        }
        for source in &self.sources {
            let ops = module.op(*source)?.children().filter(|op| op.next().is_some());
            for op in ops.map(Op::id).collect::<Vec<_>>() {
                module.move_op(op, Position::Before(end))?;
            }
        }
        for (operand, argument) in self.operands().zip(module.block(body)?.argument_ids().to_vec()) {
            module.replace_uses(operand.argument, argument)?;
        }
        for (output, result) in self.outputs.iter().zip(module.op(new)?.result_ids().to_vec()) {
            output.results.iter().try_for_each(|old| module.replace_uses(*old, result))?;
        }
        module.erase_ops(&self.sources)
    }
}
