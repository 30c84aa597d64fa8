mod branches;
mod loops;
mod parallel;

use super::prelude::*;

pub(super) fn ops() -> Vec<OpDef> {
    let yield_op =
        terminator("scf.yield", &["scf.execute_region", "scf.for", "scf.if", "scf.index_switch", "scf.while"])
            .operands("results", TypeSet::ANY)
            .traits(Traits::RETURN_LIKE)
            .format("attr-dict ($results^ `:` type($results))?");
    std::iter::once(yield_op).chain(branches::ops()).chain(loops::ops()).chain(parallel::ops()).collect()
}

fn terminator(name: &'static str, parents: &'static [&'static str]) -> OpDef {
    OpDef::new(name).traits(Traits::TERMINATOR).parents(parents).pure()
}

/// Checks that every `scf.yield` directly in `op` gives the op's results.
fn verify_yields(op: Op<'_>) -> Result<()> {
    let terminators = op.regions().flat_map(|region| region.blocks()).filter_map(|block| block.last());
    for last in terminators.filter(|last| last.name() == "scf.yield") {
        require!(op, last.operand_types().eq(op.result_types()), "yields values that do not match its results");
    }
    Ok(())
}
