//! Calls.

use shakedown_ir::{Attribute, Result, Type};

use crate::generate::builder::{Builder, Emit, op};
use crate::generate::symbols::Callee;

/// Calls in deep loops would multiply the running time of an executable program.
fn callee(b: &mut Builder<'_>) -> Option<Callee> {
    let is_barred = b.place.hides_symbols || b.is_executable() && b.place.depth > 1;
    (!is_barred && !b.table.functions.is_empty()).then(|| b.pick.among(&b.table.functions))
}

pub(super) fn call(b: &mut Builder<'_>) -> Result<()> {
    match callee(b) {
        Some(callee) => call_to(b, &callee),
        None => super::arith::cast(b),
    }
}

pub(in crate::generate) fn call_to(b: &mut Builder<'_>, Callee { name, ty }: &Callee) -> Result<()> {
    let arguments = b.values(&ty.inputs)?;
    op("func.call").attr("callee", Attribute::symbol(name)).group(arguments).results(ty.results.clone()).add(b)
}

pub(super) fn call_indirect(b: &mut Builder<'_>) -> Result<()> {
    let Some(Callee { name, ty }) = callee(b) else { return Ok(()) };
    // Bufferization cannot change the type of a function whose address is taken.
    if b.is_executable() && ty.inputs.iter().chain(&ty.results).any(|ty| ty.as_tensor().is_some()) {
        return Ok(());
    }
    let whole = Type::function(ty.inputs.clone(), ty.results.clone())?;
    let address = op("func.constant").attr("value", Attribute::symbol(&name)).hidden(&whole, b)?;
    op("func.call_indirect").operand(address).group(b.values(&ty.inputs)?).results(ty.results).add(b)
}
