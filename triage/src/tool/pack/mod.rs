//! Many cases in one run of the target, and how each one's fate is read back.
//!
//! Under `--split-input-file` each part of a file gets a context of its own. `split` gives each program a part, under
//! one pipeline. The [`Packer`] puts many programs into each part, and gives each part its own pipeline.

pub(crate) mod bundle;
mod census;
mod file;
mod packer;
mod pipeline;
mod report;
mod siblings;
pub(crate) mod split;
mod transcript;

pub(crate) use census::{Census, Key, OpKey, key};
pub(crate) use file::Pack;
pub(crate) use packer::{Output, Packer};
pub(crate) use pipeline::{NestedPass, counted_steps, flags as pass_flags, nested_steps, on_module};
pub(crate) use report::{PartReport, ProgramReport, reports};
pub(crate) use siblings::{Syntax, module_of, parse, siblings};
pub(crate) use transcript::last_words;
use transcript::{Event, events};

/// What stands between the parts of a file.
pub(crate) const MARKER: &str = "// -----";
