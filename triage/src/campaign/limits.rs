//! What bounds a long campaign's memory and disk. A run of a few minutes reaches few of these.

use std::hash::Hash;

use rustc_hash::FxHashSet;

pub(super) const CORPUS_BYTES: usize = 64 << 20;
/// Each save keeps those that showed most that was new, for their size.
pub(super) const TESTCASES_A_SAVE: usize = 2000;
/// The entries of a table of hashes.
pub(super) const MOST_HASHES: usize = 1 << 20;
/// The entries of a table of failures or risks. A damaged heap crashes anywhere, so there is no end to those.
pub(super) const MOST_RECORDS: usize = 1 << 16;
/// The testcases that may wait for one pipeline.
pub(super) const MOST_WAITING: usize = 4000;
/// The pipelines and the exemplars of one pass, and the scripts of one transform.
pub(super) const MOST_OF_A_PASS: usize = 64;
/// Transform ops and sets of patterns.
pub(super) const MOST_TRANSFORMS: usize = 600;

/// A set that starts anew when it is full.
pub(super) struct Seen<T>(FxHashSet<T>);

impl<T> Default for Seen<T> {
    fn default() -> Self {
        Self(FxHashSet::default())
    }
}

impl<T: Eq + Hash> Seen<T> {
    /// Whether it is new.
    pub(super) fn insert(&mut self, item: T) -> bool {
        if self.0.len() == MOST_HASHES {
            self.0.clear();
        }
        self.0.insert(item)
    }

    pub(super) fn contains(&self, item: &T) -> bool {
        self.0.contains(item)
    }
}
