//! Edits of the flags: fewer passes, fewer options, less nesting, and at last fewer of the tool's own settings.

use super::edits::{Edits, Family, Subject, chunks};
use crate::tool::Case;
use crate::tool::flags::Flags;

/// A case whose passes are being reduced.
pub(super) struct Passes {
    input: std::rc::Rc<str>,
    flags: Flags,
}

impl Passes {
    pub(super) fn new(case: &Case) -> Self {
        Self { input: case.input.as_str().into(), flags: Flags::parse(&case.args) }
    }

    fn with(&self, flags: Flags) -> Option<Self> {
        Some(Self { input: self.input.clone(), flags })
    }
}

impl Subject for Passes {
    const FAMILIES: &'static [(&'static str, Family<Self>)] =
        &[("passes", passes), ("pass options", options), ("nesting", nesting)];

    fn case(&self) -> Case {
        Case { input: self.input.to_string(), args: self.flags.to_args() }
    }
}

fn passes<'a>(subject: &'a Passes, edits: &mut Edits<'a, Passes>) {
    let count = subject.flags.passes().len();
    // A failure with no pass at all is rare, and is tried once, at the end.
    for (place, chunk) in chunks(count).filter(|(_, chunk)| chunk.len() < count) {
        edits.add(place, move || subject.with(subject.flags.retain_passes(|index, _| !chunk.contains(&index))));
    }
}

fn options<'a>(subject: &'a Passes, edits: &mut Edits<'a, Passes>) {
    for (pass, call) in subject.flags.passes().into_iter().enumerate() {
        for ((round, _), chunk) in chunks(call.options.len()) {
            edits.add((round, pass), move || {
                subject.with(subject.flags.retain_passes(|index, call| {
                    if index == pass {
                        call.options.drain(chunk.clone());
                    }
                    true
                }))
            });
        }
    }
}

/// Writes the passes of a `--pass-pipeline` as flags of their own.
fn nesting<'a>(subject: &'a Passes, edits: &mut Edits<'a, Passes>) {
    edits.add((0, 0), || subject.with(subject.flags.unnested()));
}
