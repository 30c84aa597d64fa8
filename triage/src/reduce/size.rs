//! The measure that every step lowers, which is why the search ends.

use std::fmt;

use serde::Serialize;

use super::tokens;
use crate::tool::Case;
use crate::tool::flags::Flags;

/// Compared in order, so fewer passes count for more than a shorter program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct Size {
    pub(crate) passes: usize,
    pub(crate) tokens: usize,
    /// Lower for short names, small numbers and few flags.
    #[serde(skip)]
    weight: usize,
}

impl Size {
    pub(crate) fn of(case: &Case) -> Self {
        // Zero is no simpler than one, which is the usual step, stride and size.
        let weigh = |c: char| 10 + c.to_digit(10).unwrap_or_default().saturating_sub(1) as usize;
        let characters = case.args.iter().chain([&case.input]).flat_map(|text| text.chars());
        Self {
            passes: Flags::parse(&case.args).passes().len(),
            tokens: tokens::count(&case.input),
            weight: characters.filter(|c| !c.is_whitespace()).map(weigh).sum(),
        }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} tokens and {} {}", self.tokens, self.passes, if self.passes == 1 { "pass" } else { "passes" })
    }
}
