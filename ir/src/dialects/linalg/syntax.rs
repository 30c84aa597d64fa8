//! The `ins(...) outs(...) -> types` that structured ops share.

use super::element_of;
use crate::dialects::prelude::*;

/// Gives the element type of each operand, which are the types of the body's arguments.
pub(super) fn parse_operands(p: &mut OpParser<'_, '_>, inputs: &str, outputs: &str) -> Result<Vec<Type>> {
    for (keyword, group) in [("ins", inputs), ("outs", outputs)] {
        if p.eat(keyword) {
            p.expect("(")?;
            p.typed_operands_of(group)?;
            p.expect(")")?;
        }
    }
    Ok([inputs, outputs].into_iter().filter_map(|group| p.types_of(group)).flatten().map(element_of).cloned().collect())
}

pub(super) fn print_operands(p: &mut OpPrinter<'_, '_>, inputs: &str, outputs: &str) -> Result<()> {
    for (keyword, group) in [("ins", inputs), ("outs", outputs)] {
        let values = p.op().group(group)?;
        if !values.is_empty() {
            p.token(keyword).token("(").typed_values(&values).token(")");
        }
    }
    Ok(())
}

pub(super) fn parse_results(p: &mut OpParser<'_, '_>) -> Result<()> {
    let types = p.arrow_types()?;
    p.set_result_types(types)
}
