//! What a campaign learns about the target, with no instrumentation.

mod blame;
mod effects;
mod sketch;

pub(super) use blame::{Blame, Witnesses};
pub(super) use effects::{Effects, Leaning};
pub(super) use sketch::Sketch;
