//! What the search needs of the outside world.

use anyhow::Result;

use crate::signature::Site;
use crate::tool::Case;

/// What trying some candidates in order showed.
#[derive(Default)]
pub(super) struct Screening {
    /// The first interesting one. It was confirmed alone.
    pub(super) found: Option<usize>,
    /// Those before it that crashed in another way.
    pub(super) other_crashes: Vec<(usize, Site)>,
}

/// What the tool made of some programs.
pub(super) struct Printed {
    /// `None` where it refused one or failed.
    pub(super) texts: Vec<Option<String>>,
    pub(super) crashes: Vec<(usize, Site)>,
}

pub(super) trait Interestingness: Sync {
    /// The cases share their flags.
    fn first_interesting(&self, cases: &[&Case]) -> Result<Screening>;

    /// Whether many cases cost about as much together as one alone.
    fn packs(&self) -> bool;

    /// Runs the tool on each case's program, with `flags` in place of the case's own.
    fn print_each(&self, cases: &[&Case], flags: &[String]) -> Result<Printed>;

    /// The pipeline that the flags of these passes stand for, as the tool writes it.
    fn pipeline(&self, flags: &[String]) -> Result<Option<String>>;

    /// Whether a case's flags are the tool's. A script's own arguments are left alone.
    fn runs_passes(&self) -> bool;

    /// What the original failure printed.
    fn log(&self) -> &str;

    /// The processes started so far.
    fn runs(&self) -> u64;
}
