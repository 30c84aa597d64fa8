//! Keys that tell the crashes of one binary apart.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::culprit::PAGE_MASK;
use super::rules::{self, Group};
use super::{Evidence, Frame, Kind};

/// Where one binary crashed. It is the same in every run, wherever the libraries were loaded.
///
/// It is finer than a signature: two sites may be one bug. Compare sites only among logs that were made the same way.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Site(u64);

impl Site {
    /// The signature, the assertion's line, and the place in the responsible function.
    pub(crate) fn of(log: &str, signal: Option<i32>) -> Self {
        Self::with_innermost(0, Evidence::read(log, signal))
    }

    /// Like [`Self::of`], and it also tells apart the helpers in which the responsible function crashed.
    pub(crate) fn exact(log: &str, signal: Option<i32>) -> Self {
        Self::exactly(Evidence::read(log, signal))
    }

    pub(super) fn exactly(evidence: Option<Evidence>) -> Self {
        Self::with_innermost(2, evidence)
    }

    /// A different site for each pass.
    pub(crate) fn in_pass(self, pass: usize) -> Self {
        Self(self.0.wrapping_add(1 + pass as u64))
    }

    fn with_innermost(count: usize, evidence: Option<Evidence>) -> Self {
        let mut hasher = DefaultHasher::new();
        let Some(evidence) = evidence else { return Self(0) };
        let Evidence { failure, frames, culprit, .. } = &evidence;
        (evidence.signature(), &failure.location).hash(&mut hasher);
        if !matches!(failure.kind, Kind::StackOverflow | Kind::Hang | Kind::OutOfMemory) {
            let responsible =
                frames.iter().skip(culprit.index.unwrap_or(culprit.start)).find_map(|frame| frame.address);
            let innermost =
                frames.iter().skip(culprit.start).filter(|frame| is_mlir(frame)).filter_map(|frame| frame.address);
            responsible
                .into_iter()
                .chain(innermost.take(count))
                .for_each(|address| (address & PAGE_MASK).hash(&mut hasher));
        }
        Self(hasher.finish())
    }
}

fn is_mlir(frame: &Frame) -> bool {
    let in_llvm = frame.module.as_ref().is_some_and(|module| module.starts_with("libLLVM"));
    !in_llvm && !matches!(rules::classify(frame), Some((Group::System, _)))
}
