//! Edits of the flags: fewer passes, fewer options, less nesting, and at last fewer of the tool's own settings.

use std::rc::Rc;

use shakedown_passes::syntax::{PassCall, PassOption};

use super::edits::{Edits, Family, Subject, chunks};
use crate::tool::Case;
use crate::tool::flags::Flags;

/// A case whose passes are being reduced.
pub(super) struct Passes {
    input: Rc<str>,
    flags: Flags,
    /// The options that stay for as long as the named pass does.
    safeguards: Rc<[(String, PassOption)]>,
}

impl Passes {
    pub(super) fn new(case: &Case, safeguards: Vec<(String, PassOption)>) -> Self {
        Self { input: case.input.as_str().into(), flags: Flags::parse(&case.args), safeguards: safeguards.into() }
    }

    fn with(&self, flags: Flags) -> Option<Self> {
        Some(Self { input: self.input.clone(), flags, safeguards: self.safeguards.clone() })
    }

    /// The options of a pass that may go.
    fn dispensable<'c>(&self, call: &'c PassCall) -> Vec<&'c PassOption> {
        let stays = |option: &PassOption| self.safeguards.iter().any(|(pass, own)| *pass == call.name && own == option);
        call.options.iter().filter(|option| !stays(option)).collect()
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
        let options = subject.dispensable(call);
        for ((round, _), chunk) in chunks(options.len()) {
            let dropped = options[chunk].to_vec();
            edits.add((round, pass), move || {
                subject.with(subject.flags.retain_passes(|index, call| {
                    if index == pass {
                        call.options.retain(|option| !dropped.contains(&option));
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
