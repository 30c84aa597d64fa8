//! Prints after every op, so that the first wrong value of a real run tells which op was lowered wrongly.

use lazy_regex::regex;
use shakedown_ir::interpret::{Printed, Printout};
use shakedown_ir::{Op, Position, ValueId};

use super::driver::insert_print;
use crate::tool::Generic;

/// What is printed for an op stands between `#NAME#` and `##`.
pub(super) fn with_probes(generic: &str) -> Option<String> {
    let program = Generic::read(generic)?;
    let mut probed = program.clone();
    for op in program.module.walk().filter(|op| !op.ancestors().any(has_fixed_body)) {
        let Some(next) = op.next().filter(|_| op.region_count() == 0) else { continue };
        for value in shown(op) {
            insert_print(&mut probed.module, Position::Before(next.id()), value, [&format!("#{}#", op.name()), "##"]);
        }
    }
    Some(probed.text())
}

fn has_fixed_body(op: Op<'_>) -> bool {
    matches!(op.dialect(), "linalg" | "tensor")
        || matches!(op.name(), "vector.mask" | "memref.generic_atomic_rmw" | "scf.reduce")
}

/// What an op computes, or the buffers that it writes.
fn shown(op: Op<'_>) -> Vec<ValueId> {
    if regex!(r"\.constant$|^(?:func\.call|memref\.(?:alloca?|get_global))$").is_match(op.name()) {
        Vec::new()
    } else if op.result_count() == 0
        && regex!(r"^vector\.\w*(?:store|scatter|write)$|^memref\.copy$").is_match(op.name())
    {
        op.operands().filter(|value| value.ty().as_memref().is_some()).map(|value| value.id()).collect()
    } else {
        op.result_ids().to_vec()
    }
}

/// The op whose probe is the first thing that `output` has wrong.
pub(super) fn first_wrong_op(expected: &Printout, output: &str) -> Option<String> {
    let mut before = expected.pieces[..expected.first_misprinted(output)?].iter().rev();
    let marked = before.find_map(|piece| match piece {
        Printed::Text(text) => regex!(r"#([\w.]*)#[^#]*$").captures(text),
        Printed::Number(..) => None,
    });
    Some(marked?[1].to_owned()).filter(|op| !op.is_empty())
}
