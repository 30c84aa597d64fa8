//! The measure that every step lowers, which is why the search ends.

use std::fmt;

use serde::Serialize;

use super::{flaws, tokens};
use crate::tool::Case;
use crate::tool::flags::Flags;

/// Compared in order: fewer passes count for most, and a natural program beats a shorter one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct Size {
    pub(crate) passes: usize,
    #[serde(skip)]
    flaws: usize,
    pub(crate) tokens: usize,
    /// Lower for short names, small numbers and few flags.
    #[serde(skip)]
    weight: usize,
}

impl Size {
    pub(crate) fn of(case: &Case) -> Self {
        Self::with_passes(case, Flags::parse(&case.args).passes().len())
    }

    /// For a caller that knows the number of passes.
    pub(super) fn with_passes(case: &Case, passes: usize) -> Self {
        // Zero is no simpler than one, which is the usual step, stride and size.
        let weigh = |byte: u8| match byte {
            b' ' | b'\n' => 0,
            b'2'..=b'9' => 10 + usize::from(byte - b'1'),
            _ => 10,
        };
        let weight = case.args.iter().chain([&case.input]).flat_map(|text| text.bytes()).map(weigh).sum();
        Self { passes, flaws: flaws::find(&case.input).len(), tokens: tokens::count(&case.input), weight }
    }

    pub(super) fn without_flaws(self) -> Self {
        Self { flaws: 0, ..self }
    }

    pub(super) fn plus(self, flaws: usize, tokens: usize) -> Self {
        Self { flaws: self.flaws + flaws, tokens: self.tokens + tokens, ..self }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} tokens and {} {}", self.tokens, self.passes, if self.passes == 1 { "pass" } else { "passes" })
    }
}
