//! Programs that are larger, smaller or slightly other than a given one, for the oracles that compare them.
//!
//! Nothing here knows an op, so a result may be invalid. The tool's verifier tells.

mod excerpt;
mod grow;
mod neighbours;
mod series;
#[cfg(test)]
mod tests;

use shakedown_ir::Op;

use crate::generic::{function_around, is_constant, is_symbol};

pub use excerpt::excerpt;
pub use grow::{Axis, grow};
pub use neighbours::{Neighbour, neighbours};
pub use series::Series;

/// Whether an op computes something in a function, and could stand there any number of times.
pub fn is_repeatable(op: Op<'_>) -> bool {
    function_around(op).is_some() && op.next().is_some() && !is_constant(op) && !is_symbol(op)
}
