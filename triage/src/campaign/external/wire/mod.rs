//! How many programs and pipelines travel through one run of the target, and how each one's fate is read back.

mod journey;
mod pack;
mod stage;
mod transcript;

pub(super) use journey::{Journey, PartReport, reports};
pub(super) use pack::Pack;
pub(super) use stage::{Stage, flags, nested_steps, on_module};
pub(super) use transcript::{Census, Event, events};
