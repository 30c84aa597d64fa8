//! What the search needs of the outside world.

use anyhow::Result;

use crate::signature::Site;
use crate::target::Case;

/// What trying some candidates in order showed.
#[derive(Default)]
pub(super) struct Screening {
    /// The first interesting one. It was confirmed alone.
    pub(super) found: Option<usize>,
    /// Those before it that crashed in another way.
    pub(super) other_crashes: Vec<(usize, Site)>,
}

/// What a successful run printed.
pub(super) struct Printed {
    pub(super) stdout: String,
    pub(super) stderr: String,
}

pub(super) trait Judge: Sync {
    /// The cases share their flags, and are at most [`Self::pack_limit`].
    fn first_interesting(&self, cases: &[&Case]) -> Result<Screening>;

    /// How many cases cost about as much together as one alone.
    fn pack_limit(&self) -> usize;

    /// Runs the tool for its output. `None` if it refuses or fails.
    fn print(&self, input: &str, args: &[String]) -> Result<Option<Printed>>;

    /// Whether a case's flags are the tool's. A script's own arguments are left alone.
    fn runs_passes(&self) -> bool;

    /// What the original failure printed.
    fn log(&self) -> &str;

    /// The processes started so far.
    fn runs(&self) -> u64;
}
