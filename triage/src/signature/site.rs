//! A key that tells the crashes of one binary apart without the symbolizer.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::culprit::PAGE_MASK;
use super::{Evidence, Kind};

/// Where one binary crashed. It is the same in every run, wherever the libraries were loaded.
///
/// It is finer than a signature: two sites may be one bug, and only a symbolized log can tell. Compare sites only
/// among logs that were made the same way.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Site(u64);

impl Site {
    /// The site of the crash in `log`, which is cheapest to make with `LLVM_DISABLE_SYMBOLIZATION=1`.
    pub(crate) fn of(log: &str, signal: Option<i32>) -> Self {
        let mut hasher = DefaultHasher::new();
        if let Some(evidence) = Evidence::read(log, signal) {
            let Evidence { failure, frames, culprit, .. } = &evidence;
            (evidence.signature(), &failure.location).hash(&mut hasher);
            let stops_anywhere = matches!(failure.kind, Kind::StackOverflow | Kind::Hang | Kind::OutOfMemory);
            // One function can crash at several places. Helpers inside it are left out, as they vary with the input.
            let addressed = frames.iter().skip(culprit.index.unwrap_or(culprit.start)).find_map(|frame| frame.address);
            addressed.filter(|_| !stops_anywhere).map(|address| address & PAGE_MASK).hash(&mut hasher);
        }
        Self(hasher.finish())
    }
}
