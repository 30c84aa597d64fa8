//! Runs what others saw fail: reports, stored buckets and tests. The verdicts are those of [`crate::verdict`].

pub(crate) mod baseline;
pub(crate) mod bisect;
pub(crate) mod bucket;
pub(crate) mod change;
pub(crate) mod check;
pub(crate) mod coverage;
mod git;
pub(crate) mod import;
pub(crate) mod repro;
mod source;

use std::num::NonZeroUsize;

use anyhow::Result;
use rayon::prelude::*;

pub(crate) use source::Source;

/// Reading and printing a program recurse once for each level of nesting.
const STACK_BYTES: usize = 64 << 20;

/// The results of `work` on each item, in order, with `jobs` at a time or else one a core.
pub(crate) fn in_parallel<T: Sync, R: Send>(
    items: &[T],
    jobs: Option<NonZeroUsize>,
    work: impl Fn(&T) -> Result<R> + Sync + Send,
) -> Result<Vec<R>> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs.map_or(0, NonZeroUsize::get)).stack_size(STACK_BYTES);
    pool.build()?.install(|| items.par_iter().with_max_len(1).map(work).collect())
}
