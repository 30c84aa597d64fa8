//! A copy of a program under edit, with the steps that several families share.
//!
//! Handles are the same in the copy, so families describe an edit by views of the original.

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};
use shakedown_fuzz::generic::{self, FUNCTION_TYPE};
use shakedown_ir::{Attribute, BlockId, Module, NewOp, Op, OpId, Position, Type, Use, Value, ValueId};

use super::Program;

/// What takes the place of a value whose definition goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum StandIn {
    /// A new argument of the function, or else a constant, or else an op that says nothing about the value.
    Unknown,
    /// An operand or an earlier value of its type, if there is one.
    Existing,
}

pub(super) struct Draft<'a> {
    pub(super) program: &'a Program,
    pub(super) module: Module,
    /// The functions whose type has to be made to fit their body again.
    changed_functions: IndexSet<OpId>,
}

impl<'a> Draft<'a> {
    pub(super) fn new(program: &'a Program) -> Self {
        Self { program, module: program.module.clone(), changed_functions: IndexSet::new() }
    }

    /// Starts from an empty module.
    pub(super) fn blank(program: &'a Program) -> Self {
        Self { program, module: Module::new(), changed_functions: IndexSet::new() }
    }

    pub(super) fn unused_symbol(&self) -> Option<String> {
        ('f'..='z').map(String::from).find(|name| self.module.walk().all(|op| op.symbol_name() != Some(name)))
    }

    /// Adds a function of the `func` or the `llvm` dialect to a module's block, and gives its empty body.
    pub(super) fn start_function(&mut self, block: BlockId, dialect: &str) -> Option<BlockId> {
        let ty: Type = if dialect == "llvm" { "!llvm.func<void ()>" } else { "() -> ()" }.parse().ok()?;
        let function = NewOp::new(&format!("{dialect}.func"))
            .regions(1)
            .attr(generic::SYMBOL_NAME, Attribute::string(&self.unused_symbol()?))
            .attr(FUNCTION_TYPE, Attribute::of_type(ty).ok()?);
        let function = self.module.insert(Position::End(block), function).ok()?;
        self.changed_functions.insert(function);
        self.module.add_body(function, 0, []).ok()
    }

    /// Ends such a body. If it `returns`, then a result of each op that nothing uses.
    pub(super) fn end_function(&mut self, body: BlockId, returns: bool) -> Option<()> {
        let block = self.module.block(body).ok()?;
        let dialect = block.parent()?.dialect();
        let unused = block.ops().filter(|op| returns && op.is_unused()).filter_map(|op| op.result_ids().first());
        let results = unused.copied().take(if dialect == "llvm" { 1 } else { usize::MAX });
        let exit = NewOp::new(&format!("{dialect}.return")).group(results);
        self.module.insert(Position::End(body), exit).ok().map(drop)
    }

    pub(super) fn finish(mut self) -> Option<Module> {
        for id in std::mem::take(&mut self.changed_functions) {
            generic::mend_signature(&mut self.module, id)?;
        }
        Some(self.module)
    }

    /// Notes that the arguments or the returned values of `op` changed, if it is a function.
    pub(super) fn changed(&mut self, op: Op<'_>) {
        if generic::is_function(op) {
            self.changed_functions.insert(op.id());
        }
    }

    /// A value of type `ty` that nothing is known about, and that is visible at `op`.
    pub(super) fn unknown_value(&mut self, ty: &Type, op: Op<'a>) -> Option<ValueId> {
        match generic::function_around(op).filter(|function| !self.program.is_referenced(*function)) {
            Some(function) => {
                self.changed(function);
                self.module.add_argument(function.body(0).ok()?.id(), ty.clone()).ok()
            }
            None => {
                let constant = Attribute::number(1, ty).map(|one| NewOp::new("arith.constant").attr("value", one));
                let source = constant.unwrap_or_else(|_| NewOp::new(generic::CAST));
                self.module.insert_value(Position::Before(op.id()), source.result(ty.clone())).ok()
            }
        }
    }

    /// Erases results or block arguments. Those that are still used get unknown values, made at `at`.
    pub(super) fn erase_values(&mut self, values: &[Value<'a>], at: Op<'a>) -> Option<()> {
        for value in values {
            if !self.module.value(value.id()).ok()?.is_unused() {
                let stand_in = self.unknown_value(value.ty(), at)?;
                self.module.replace_uses(value.id(), stand_in).ok()?;
            }
        }
        self.module.erase_values(&values.iter().map(|value| value.id()).collect::<Vec<_>>()).ok()
    }

    /// Erases ops, given in the program's order, with all that is in them.
    pub(super) fn remove(&mut self, ops: &[Op<'a>], stand_in: StandIn) -> Option<()> {
        let mut doomed = FxHashSet::default();
        let mut outermost = Vec::new();
        for &op in ops {
            if !doomed.contains(&op.id()) {
                doomed.extend(op.walk().map(Op::id));
                outermost.push(op);
            }
        }
        self.stop_returning(&outermost, &doomed)?;
        let mut replaced: FxHashMap<ValueId, ValueId> = FxHashMap::default();
        for (op, result) in outermost.iter().flat_map(|&op| op.results().map(move |result| (op, result))) {
            let survivor = |value: Value<'_>| match value.defining_op() {
                Some(definition) if doomed.contains(&definition.id()) => replaced.get(&value.id()).copied(),
                _ => Some(value.id()),
            };
            let mut alike = op.operands().chain(generic::visible(op)).filter(|other| other.ty() == result.ty());
            let existing = if stand_in == StandIn::Existing { alike.find_map(survivor) } else { None };
            replaced.extend(existing.map(|existing| (result.id(), existing)));
            let uses: Vec<Use> =
                self.module.value(result.id()).ok()?.uses().filter(|u| !doomed.contains(&u.op)).collect();
            if !uses.is_empty() {
                let value = existing.or_else(|| self.unknown_value(result.ty(), op))?;
                uses.into_iter().try_for_each(|place| self.module.set_operand(place, value)).ok()?;
            }
        }
        self.module.erase_ops(&outermost.iter().map(|op| op.id()).collect::<Vec<_>>()).ok()
    }

    fn stop_returning(&mut self, ops: &[Op<'a>], doomed: &FxHashSet<OpId>) -> Option<()> {
        let users = ops.iter().flat_map(|op| op.results()).flat_map(Value::users);
        let returns: IndexSet<OpId> = users.filter(|user| generic::is_return(*user)).map(Op::id).collect();
        for id in returns {
            let function = self.program.module.op(id).ok()?.parent()?;
            if self.program.free_return(function).is_some() {
                let is_doomed = |value: Value<'_>| value.defining_op().is_some_and(|op| doomed.contains(&op.id()));
                let dropped: Vec<bool> = self.module.op(id).ok()?.operands().map(is_doomed).collect();
                generic::drop_operands(&mut self.module, id, |index| dropped[index])?;
                self.changed(function);
            }
        }
        Some(())
    }

    /// Returns those of `values` that have lost their last use, since most passes erase dead code before all else.
    pub(super) fn keep_alive(&mut self, values: impl IntoIterator<Item = Value<'a>>) -> Option<()> {
        let mut returned: indexmap::IndexMap<OpId, Vec<ValueId>> = indexmap::IndexMap::new();
        let mut seen = FxHashSet::default();
        for value in values {
            let is_dead = self.module.value(value.id()).is_ok_and(Value::is_unused) && seen.insert(value.id());
            let Some(function) = value.defining_op().and_then(Op::parent).filter(|_| is_dead) else { continue };
            returned.entry(function.id()).or_default().push(value.id());
        }
        for (function, values) in returned {
            let function = self.program.module.op(function).ok()?;
            if let Some(exit) = self.program.free_return(function) {
                let operands = [self.module.op(exit.id()).ok()?.operand_ids(), values].concat();
                self.module.set_operands(exit.id(), &operands).ok()?;
                self.changed(function);
            }
        }
        Some(())
    }

    /// Erases the ops and function arguments behind `values` that have no use left, and so on backwards.
    pub(super) fn sweep(&mut self, values: impl IntoIterator<Item = Value<'a>>) -> Option<()> {
        let mut pending: Vec<Value<'a>> = values.into_iter().collect();
        let mut arguments: indexmap::IndexMap<OpId, FxHashSet<usize>> = indexmap::IndexMap::new();
        while let Some(value) = pending.pop() {
            if !self.module.value(value.id()).is_ok_and(Value::is_unused) {
                continue;
            }
            if let Some(op) = value.defining_op() {
                if self.module.erase_op(op.id()).is_ok() {
                    pending.extend(generic::inputs(op));
                }
            } else if let Some(function) =
                value.argument_of().filter(|block| block.is_entry()).and_then(|block| block.parent())
                && generic::is_function(function)
            {
                arguments.entry(function.id()).or_default().insert(value.index());
            }
        }
        for (function, indices) in arguments {
            self.drop_arguments(self.program.module.op(function).ok()?, |index| indices.contains(&index))?;
        }
        Some(())
    }

    /// Drops unused arguments of a function with a body, and the operands that its callers give for them.
    pub(super) fn drop_arguments(&mut self, function: Op<'a>, is_dropped: impl Fn(usize) -> bool) -> Option<()> {
        let arguments = function.body(0).ok()?.argument_ids();
        let dropped = arguments.iter().enumerate().filter(|(index, _)| is_dropped(*index));
        self.module.erase_values(&dropped.map(|(_, value)| *value).collect::<Vec<_>>()).ok()?;
        self.changed(function);
        self.drop_from_calls(function, arguments.len(), is_dropped)
    }

    /// Drops some of the `count` arguments from all that describes or calls a function.
    pub(super) fn drop_from_calls(
        &mut self,
        function: Op<'a>,
        count: usize,
        is_dropped: impl Fn(usize) -> bool,
    ) -> Option<()> {
        if self.program.is_referenced(function) {
            for caller in generic::callers(function) {
                // A kernel's launch has its arguments last.
                let first =
                    self.module.op(caller.id()).ok().and_then(|caller| caller.operand_count().checked_sub(count));
                let Some(first) = first else { continue };
                generic::drop_operands(&mut self.module, caller.id(), |index| {
                    index >= first && is_dropped(index - first)
                })?;
            }
        }
        generic::drop_elements(&mut self.module, function, "arg_attrs", is_dropped)
    }
}
