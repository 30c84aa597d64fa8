//! The verifier. In a valid module:
//!
//! - a declared op meets its declaration: operands, results, attributes, regions, parent, traits and hooks;
//! - a block ends in a terminator, unless it is the only block of an op that may do without;
//! - terminators and ops with successors come last; successors lie in the same region and are not its entry;
//! - a declared branch passes each successor its arguments;
//! - each operand dominates its use (in a graph region, is in scope), and comes from inside any isolated op;
//! - the inputs of an affine op are valid dimensions and symbols of its scope;
//! - symbols in a table have distinct names, and declared references resolve to the right kind of op.
//!
//! An unknown op is given the benefit of every doubt: it may be a terminator, a table, or have graph regions.

mod declared;
mod symbols;

use crate::dominance::Hidden;
use crate::shapes::AffineScopes;
use crate::{Block, Dominance, Module, Op, Region, Result, SymbolTables, Traits};

/// Returns an error at an op unless the condition holds.
macro_rules! require {
    ($op:expr, $condition:expr, $($message:tt)+) => {
        if !$condition { return Err($op.error(format_args!($($message)+))); }
    };
}

pub(crate) use require;

impl Module {
    /// Gives the first broken invariant.
    pub fn verify(&self) -> Result<()> {
        self.op(self.root())?.verify()
    }
}

impl Op<'_> {
    /// Verifies this op and everything in it.
    pub fn verify(self) -> Result<()> {
        let mut verifier = Verifier { affine: AffineScopes::trusting(), ..Verifier::default() };
        verifier.op(self)?;
        let mut tables = SymbolTables::default();
        let check = |op: Op<'_>| op.def().and_then(|def| def.verify_symbols).map(|check| check(op, &mut tables));
        verifier.symbol_users.into_iter().filter_map(check).collect()
    }

    /// Checks this op against its declaration, and nothing else: not the ops inside, dominance, symbols or
    /// affine scopes.
    pub fn verify_locally(self) -> Result<()> {
        let Some(def) = self.def() else { return Ok(()) };
        declared::check(self, def)?;
        def.verifiers.iter().try_for_each(|check| check(self))
    }
}

#[derive(Default)]
struct Verifier<'m> {
    dominance: Dominance,
    affine: AffineScopes,
    symbol_users: Vec<Op<'m>>,
}

impl<'m> Verifier<'m> {
    fn op(&mut self, op: Op<'m>) -> Result<()> {
        check_position(op)?;
        self.operands(op)?;
        if let Some(def) = op.def() {
            declared::check(op, def)?;
        }
        for region in op.regions() {
            for block in region.blocks() {
                check_block(op, region, block)?;
                for child in block.ops() {
                    self.op(child)?;
                }
            }
        }
        let Some(def) = op.def() else { return Ok(()) };
        if def.verify_symbols.is_some() {
            self.symbol_users.push(op);
        }
        symbols::check(op)?;
        def.verifiers.iter().try_for_each(|check| check(op))?;
        def.verify_affine.map_or(Ok(()), |check| check(op, &mut self.affine))
    }

    fn operands(&mut self, op: Op<'m>) -> Result<()> {
        for (index, value) in op.operands().enumerate() {
            match self.dominance.check(value, op) {
                Ok(()) => {}
                Err(Hidden::NotDominated) if self.is_unreachable(op) => {}
                Err(Hidden::Isolated(outer)) if !value.is_defined_inside(outer) => {
                    return Err(op.error(format!("using value defined outside the region of '{}'", outer.name())));
                }
                Err(_) => return Err(op.error(format!("operand #{index} does not dominate this use"))),
            }
        }
        Ok(())
    }

    fn is_unreachable(&mut self, op: Op<'_>) -> bool {
        let place = op.parent_region().zip(op.block());
        place.is_some_and(|(region, block)| !self.dominance.tree(region).is_reachable(block.id()))
    }
}

fn check_position(op: Op<'_>) -> Result<()> {
    let ends_block = op.has(Traits::TERMINATOR) || !op.successor_ids().is_empty();
    require!(op, !ends_block || op.next().is_none(), "must be the last operation in the parent block");
    for successor in op.successors() {
        require!(op, successor.region() == op.parent_region(), "branches to a block of a different region");
        require!(op, !successor.is_entry(), "branches to an entry block, which may not have predecessors");
    }
    Ok(())
}

fn check_block(owner: Op<'_>, region: Region<'_>, block: Block<'_>) -> Result<()> {
    if region.single_block().is_some() && (owner.def().is_none() || owner.has(Traits::NO_TERMINATOR)) {
        return Ok(());
    }
    let last = block.last().ok_or_else(|| owner.error("has an empty block: expect at least a terminator"))?;
    require!(last, last.def().is_none() || last.has(Traits::TERMINATOR), "ends a block with no terminator");
    Ok(())
}
