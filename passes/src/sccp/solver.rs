//! The optimistic fixed point of Wegman and Zadeck: a block is dead and a value undecided until shown otherwise.

use rustc_hash::{FxHashMap, FxHashSet};
use shakedown_ir::{Block, BlockId, Op, OpId, Region, Result, SymbolTables, Traits, Value, ValueId};

use crate::canonicalize;
use crate::control_flow::{Edge, selected};
use crate::rewrite::{Constant, Fold, Term};
use crate::symbol_dce::is_hidden;

/// A value with no state is undecided.
#[derive(Clone, PartialEq)]
enum State {
    Constant(Constant),
    Varying,
}

#[derive(Default)]
pub(super) struct Solver<'m> {
    states: FxHashMap<ValueId, State>,
    live: FxHashSet<BlockId>,
    pending: Vec<Op<'m>>,
    queued: FxHashSet<OpId>,
    callees: FxHashMap<OpId, Block<'m>>,
    calls: FxHashMap<OpId, Vec<Op<'m>>>,
    /// The functions that are entered only through `calls`.
    closed: FxHashSet<OpId>,
}

pub(super) fn solve(root: Op<'_>) -> Result<Solver<'_>> {
    let mut solver = Solver::default();
    solver.index_calls(root);
    solver.enter_opaquely(root);
    while let Some(op) = solver.pending.pop() {
        solver.queued.remove(&op.id());
        solver.visit(op)?;
    }
    Ok(solver)
}

impl<'m> Solver<'m> {
    pub fn constant(&self, value: Value<'_>) -> Option<Constant> {
        if let State::Constant(constant) = self.states.get(&value.id())? { Some(constant.clone()) } else { None }
    }

    fn index_calls(&mut self, root: Op<'m>) {
        if !root.has(Traits::SYMBOL_TABLE) {
            return;
        }
        let mut tables = SymbolTables::default();
        let mut escaping = FxHashSet::default();
        for op in root.walk() {
            for reference in op.symbol_uses() {
                let is_call =
                    op.name() == "func.call" && op.attr("callee").and_then(|a| a.as_symbol_ref()) == Some(&reference);
                let callee = is_call.then(|| tables.find(op, &reference)?.as_function()).flatten();
                match callee.and_then(|callee| Some((callee.op().id(), callee.entry()?))) {
                    Some((function, entry)) => {
                        self.callees.insert(op.id(), entry);
                        self.calls.entry(function).or_default().push(op);
                    }
                    None => drop(escaping.insert(reference.leaf().to_owned())),
                }
            }
        }
        let functions = root.walk().filter(|op| op.name() == "func.func" && is_hidden(*op, root));
        let closed = functions.filter(|op| op.symbol_name().is_some_and(|name| !escaping.contains(name)));
        self.closed = closed.map(Op::id).collect();
    }

    fn enqueue(&mut self, op: Op<'m>) {
        if op.block().is_some_and(|block| self.live.contains(&block.id())) && self.queued.insert(op.id()) {
            self.pending.push(op);
        }
    }

    fn enter(&mut self, block: Block<'m>) {
        if self.live.insert(block.id()) {
            std::iter::successors(block.last(), |op| op.previous()).for_each(|op| self.enqueue(op));
        }
    }

    fn join(&mut self, value: Value<'m>, state: State) {
        let joined = match self.states.get(&value.id()) {
            None => state,
            Some(old) if *old == state || *old == State::Varying => return,
            Some(_) => State::Varying,
        };
        self.states.insert(value.id(), joined);
        value.users().for_each(|user| self.enqueue(user));
    }

    fn vary(&mut self, values: impl IntoIterator<Item = Value<'m>>) {
        values.into_iter().for_each(|value| self.join(value, State::Varying));
    }

    fn flow(&mut self, from: impl IntoIterator<Item = ValueId>, to: impl IntoIterator<Item = Value<'m>>) {
        for (from, to) in from.into_iter().zip(to) {
            if let Some(state) = self.states.get(&from) {
                self.join(to, state.clone());
            }
        }
    }

    /// Any region may run, with any arguments.
    fn enter_opaquely(&mut self, op: Op<'m>) {
        for entry in op.regions().filter_map(Region::entry) {
            self.vary(entry.arguments());
            self.enter(entry);
        }
    }

    /// Those of `choices` that the first operand of `op` can select so far.
    fn possible<T>(&self, op: Op<'m>, choices: impl IntoIterator<Item = T>) -> Vec<T> {
        let selector =
            match op.operands().next().filter(|_| op.name() != "cf.br").map(|value| self.states.get(&value.id())) {
                Some(None) => return Vec::new(),
                Some(Some(State::Constant(constant))) => constant.attribute(),
                _ => None,
            };
        match selector.and_then(|selector| selected(op, selector)) {
            Some(position) => choices.into_iter().skip(position).take(1).collect(),
            None => choices.into_iter().collect(),
        }
    }

    fn visit(&mut self, op: Op<'m>) -> Result<()> {
        match op.name() {
            "func.func" if self.closed.contains(&op.id()) => {}
            "func.call" => self.visit_call(op),
            "func.return" | "scf.yield" | "affine.yield" | "scf.condition" => self.visit_exit(op)?,
            "scf.if" | "scf.index_switch" | "scf.execute_region" => {
                self.possible(op, op.regions()).into_iter().filter_map(Region::entry).for_each(|body| self.enter(body));
            }
            "scf.for" | "affine.for" => {
                let (body, inits) = (op.body(0)?, op.operand_ids().into_iter().rev());
                self.vary(body.arguments().take(1));
                self.flow(inits.clone(), op.results().rev());
                self.flow(inits.take(op.result_count()), body.arguments().rev());
                self.enter(body);
            }
            "scf.while" => self.follow(op.body(0)?, op.operand_ids()),
            _ if op.def().is_some() && !op.successor_ids().is_empty() => {
                for edge in self.possible(op, Edge::all_of(op)?) {
                    self.follow(op.module().block(edge.target)?, edge.values);
                }
            }
            _ => self.visit_other(op),
        }
        Ok(())
    }

    fn follow(&mut self, block: Block<'m>, values: Vec<ValueId>) {
        self.flow(values, block.arguments());
        self.enter(block);
    }

    fn visit_call(&mut self, call: Op<'m>) {
        match self.callees.get(&call.id()) {
            Some(entry) => self.follow(*entry, call.operand_ids()),
            None => self.vary(call.results()),
        }
    }

    fn visit_exit(&mut self, exit: Op<'m>) -> Result<()> {
        let (Some(parent), values) = (exit.parent(), exit.operand_ids()) else { return Ok(()) };
        match (parent.name(), exit.name()) {
            ("func.func", _) => self.visit_return(parent, &values),
            ("scf.while", "scf.condition") => {
                let passed: Vec<ValueId> = values.into_iter().skip(1).collect();
                self.flow(passed.iter().copied(), parent.results());
                let condition = self.states.get(&exit.operand(0)?.id());
                let ends = |state: &State| matches!(state, State::Constant(constant) if constant.to_i64() == Some(0));
                if condition.is_some_and(|state| !ends(state)) {
                    self.follow(parent.body(1)?, passed);
                }
            }
            ("scf.while", _) => self.follow(parent.body(0)?, values),
            ("scf.for" | "affine.for", _) => {
                self.flow(values.iter().copied(), parent.body(0)?.arguments().skip(1));
                self.flow(values, parent.results());
            }
            _ => self.flow(values, parent.results()),
        }
        Ok(())
    }

    fn visit_return(&mut self, function: Op<'m>, values: &[ValueId]) {
        for call in self.calls.get(&function.id()).cloned().into_iter().flatten() {
            self.flow(values.iter().copied(), call.results());
        }
    }

    fn visit_other(&mut self, op: Op<'m>) {
        self.enter_opaquely(op);
        for successor in op.successors() {
            self.vary(successor.arguments());
            self.enter(successor);
        }
        // An unknown op that ends a block may leave the region with anything.
        if let Some(parent) = op.parent().filter(|_| op.def().is_none() && op.next().is_none()) {
            self.vary(parent.results());
            self.vary(self.calls.get(&parent.id()).cloned().into_iter().flatten().flat_map(Op::results));
        }
        if op.region_count() > 0 || op.def().is_none() {
            self.vary(op.results());
        } else if op.operands().all(|value| self.states.contains_key(&value.id())) {
            self.evaluate(op);
        }
    }

    fn evaluate(&mut self, op: Op<'m>) {
        let fold = Fold::assuming(op, op.operands().map(|value| self.constant(value)));
        let mut terms =
            canonicalize::rules().fold(&fold).into_iter().flatten().filter(|_| !crate::control_flow::is_masked(op));
        for result in op.results() {
            let constant = match terms.next() {
                Some(Term::Constant(attribute)) => Some(Constant::Known(attribute)),
                Some(Term::Poison(_)) => Some(Constant::Poison),
                // Only a change to an operand brings the op back here.
                Some(Term::Value(id)) => {
                    op.operands().find(|value| value.id() == id).and_then(|value| self.constant(value))
                }
                Some(Term::Op(..)) | None => Constant::of(result),
            };
            self.join(result, constant.map_or(State::Varying, State::Constant));
        }
    }
}
