//! Edits of the flags: fewer passes, fewer options, less nesting, and at last fewer of the tool's own settings.

use shakedown_passes::syntax::{PassCall, Pipeline};

use super::edits::{Edits, Family, Subject, chunks};
use crate::target::{Case, flag_name};

/// How the flags start that set up the tool instead of naming a pass.
const SETTING_PREFIXES: &[&str] = &[
    "allow-unregistered-dialect",
    "debug",
    "dump-pass-pipeline",
    "elide-resource-data",
    "emit-bytecode",
    "irdl-file",
    "load-",
    "log-",
    "mlir-",
    "no-implicit-module",
    "output-split-marker",
    "profile-actions-to",
    "remarks-",
    "run-reproducer",
    "split-input-file",
    "verify-diagnostics",
    "verify-each",
    "verify-roundtrip",
];

#[derive(Clone)]
enum Flag {
    /// With the flag as it was written.
    Pass(PassCall, String),
    Pipeline(Pipeline),
    /// Anything else, which stays as it is.
    Setting(String),
}

/// A command line, read as far as the passes in it.
#[derive(Clone)]
pub(super) struct Flags(Vec<Flag>);

impl Flag {
    fn parse(arg: String) -> Self {
        let name = flag_name(&arg);
        let parsed = if matches!(name, "pass-pipeline" | "p") {
            arg.split_once('=').and_then(|(_, text)| Pipeline::parse(text).ok()).map(Self::Pipeline)
        } else if SETTING_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) {
            None
        } else {
            PassCall::from_flag(&arg).ok().map(|call| Self::Pass(call, arg.clone()))
        };
        parsed.unwrap_or(Self::Setting(arg))
    }

    fn bare(call: PassCall) -> Self {
        let written = call.to_flag();
        Self::Pass(call, written)
    }
}

impl Flags {
    /// A value that stands apart from its flag is joined to it.
    pub(super) fn parse(args: &[String]) -> Self {
        let mut joined: Vec<String> = Vec::new();
        for arg in args {
            match joined.last_mut() {
                Some(flag) if !arg.starts_with('-') && flag.starts_with('-') && !flag.contains('=') => {
                    flag.extend(["=", arg]);
                }
                _ => joined.push(arg.clone()),
            }
        }
        Self(joined.into_iter().map(Flag::parse).collect())
    }

    pub(super) fn to_args(&self) -> Vec<String> {
        let write = |flag: &Flag| match flag {
            Flag::Pass(_, written) | Flag::Setting(written) => written.clone(),
            Flag::Pipeline(pipeline) => pipeline.to_flag(),
        };
        self.0.iter().map(write).collect()
    }

    pub(super) fn passes(&self) -> Vec<&PassCall> {
        let passes = self.0.iter().flat_map(|flag| match flag {
            Flag::Pass(call, _) => vec![call],
            Flag::Pipeline(pipeline) => pipeline.passes(),
            Flag::Setting(_) => Vec::new(),
        });
        passes.collect()
    }

    /// Keeps the passes for which `keep` is true. It is given each pass's index, and may edit the pass.
    pub(super) fn retain_passes(&self, mut keep: impl FnMut(usize, &mut PassCall) -> bool) -> Self {
        let mut indices = 0..;
        let mut keep = |call: &mut PassCall| indices.next().is_some_and(|index| keep(index, call));
        let mut flags = self.0.clone();
        flags.retain_mut(|flag| match flag {
            Flag::Pass(call, written) => {
                let options = call.options.len();
                let is_kept = keep(call);
                if call.options.len() != options {
                    *written = call.to_flag();
                }
                is_kept
            }
            Flag::Pipeline(pipeline) => {
                pipeline.retain_passes(&mut keep);
                !pipeline.steps.is_empty()
            }
            Flag::Setting(_) => true,
        });
        Self(flags)
    }

    pub(super) fn retain_settings(&self, mut keep: impl FnMut(&str) -> bool) -> Self {
        Self(self.0.iter().filter(|flag| !matches!(flag, Flag::Setting(arg) if !keep(arg))).cloned().collect())
    }

    pub(super) fn settings(&self) -> Vec<String> {
        self.retain_passes(|_, _| false).to_args()
    }

    /// The same settings, with these passes in place of the present ones.
    pub(super) fn with_pipeline(&self, pipeline: Pipeline) -> Self {
        let mut flags = self.retain_passes(|_, _| false);
        flags.0.push(Flag::Pipeline(pipeline));
        flags
    }
}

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
    edits.add((0, 0), || {
        let flags = subject.flags.0.iter().flat_map(|flag| match flag {
            Flag::Pipeline(pipeline) => pipeline.passes().into_iter().cloned().map(Flag::bare).collect(),
            other => vec![other.clone()],
        });
        subject.with(Flags(flags.collect()))
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(args: &[&str]) -> Flags {
        Flags::parse(&args.iter().map(ToString::to_string).collect::<Vec<_>>())
    }

    #[test]
    fn settings_are_not_passes() {
        let flags = parse(&["--mlir-disable-threading", "-cse", "--verify-each=0", "--inline=max-iterations=1"]);
        assert_eq!(flags.passes().iter().map(|call| &call.name).collect::<Vec<_>>(), ["cse", "inline"]);
        assert_eq!(flags.settings(), ["--mlir-disable-threading", "--verify-each=0"]);
    }

    #[test]
    fn passes_are_numbered_through_nested_pipelines() {
        let flags = parse(&["--pass-pipeline", "builtin.module(a,func.func(b{x=1},c),gpu.module(d))"]);
        let kept = flags.retain_passes(|index, _| index == 1);
        assert_eq!(kept.to_args(), ["--pass-pipeline=builtin.module(func.func(b{x=1}))"]);
    }
}
