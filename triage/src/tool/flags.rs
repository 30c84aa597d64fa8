//! mlir-opt's command line: the flags of its driver, and which of the others are passes.

use lazy_regex::regex;
use shakedown_passes::syntax::{PassCall, Pipeline, Step};

pub(crate) const ALLOW_UNREGISTERED: &str = "--allow-unregistered-dialect";
pub(crate) const NO_THREADS: &str = "--mlir-disable-threading";
pub(crate) const SPLIT: &str = "--split-input-file";
pub(crate) const GENERIC: &str = "--mlir-print-op-generic";
pub(crate) const LOCATIONS: &str = "--mlir-print-debuginfo";
/// Keeps aliases out of the output, so that every line stands on its own.
pub(crate) const NO_ALIASES: &str = "--mlir-print-local-scope";
pub(crate) const NO_VERIFY_EACH: &str = "--verify-each=false";
pub(crate) const UNVERIFIED: [&str; 2] = ["--mlir-very-unsafe-disable-verifier-on-parsing", NO_VERIFY_EACH];
pub(crate) const DUMP_AFTER_FAILURE: &str = "--mlir-print-ir-after-failure";
pub(crate) const TO_GENERIC: [&str; 3] = [ALLOW_UNREGISTERED, NO_THREADS, GENERIC];

/// What a flag of the driver is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Setting {
    /// It changes how a program is read, checked or printed.
    Harmless,
    /// It loads code or a file, without which the program or the passes may be unknown.
    Loads,
    /// It sends output or a log somewhere, so the same passes run without it.
    Reports,
    Other,
}

impl Setting {
    /// `None` for a pass, and for an option that only some tools have.
    pub(crate) fn of(flag: &str) -> Option<Self> {
        let reports = regex!(
            r"(?x)
            ^(?:o|debug|debug-.*|log-.*|profile-actions-to|remarks-(?:output-file|format)|mlir-print-ir-tree-dir|color
            |mlir-(?:pass-pipeline-(?:crash|local)|generate)-reproducer|mlir-(?:timing|pass-statistics)-display)$"
        );
        let harmless = regex!(
            r"(?x)
            ^(?:allow-unregistered-dialect|dump-pass-pipeline|elide-resource-data-from-bytecode|no-implicit-module
            |emit-bytecode(?:-version)?|output-split-marker|remarks-filter|split-input-file
            |verify-(?:diagnostics|each|roundtrip)|mlir-(?:debug-counter|diagnostic-verbosity-level|output-format
            |disable-(?:diagnostic-notes|threading)|pass-statistics|pretty-debuginfo|timing|use-nameloc-as-prefix
            |very-unsafe-disable-verifier-on-parsing|print-.*|elide-.*))$"
        );
        let kinds = [
            (reports, Self::Reports),
            (harmless, Self::Harmless),
            (regex!(r"^(?:irdl-file|load-.*)$"), Self::Loads),
            (regex!(r"^(?:mlir-|remarks-|emit-bytecode|run-reproducer$)"), Self::Other),
        ];
        // `--mlir-to-llvmir` is a translation.
        let name = Some(flag_name(flag)).filter(|name| !name.starts_with("mlir-to-"))?;
        kinds.into_iter().find(|(names, _)| names.is_match(name)).map(|(_, kind)| kind)
    }
}

fn is_setting(flag: &str) -> bool {
    Setting::of(flag).is_some()
}

/// Whether the tool could not read the program without this flag.
pub(crate) fn is_needed_to_read(flag: &str) -> bool {
    Setting::of(flag) == Some(Setting::Loads) || flag_name(flag) == "no-implicit-module"
}

/// `name` of `-name`, `--name` or `--name=value`.
pub(crate) fn flag_name(flag: &str) -> &str {
    flag.trim_start_matches('-').split('=').next().unwrap_or_default()
}

pub(crate) fn has_flag(args: &[impl AsRef<str>], flag: &str) -> bool {
    args.iter().any(|arg| flag_name(arg.as_ref()) == flag_name(flag))
}

/// LLVM's tools refuse a flag that is given twice.
pub(crate) fn with_flags<'a>(args: &'a [impl AsRef<str>], flags: &[&'a str]) -> Vec<&'a str> {
    args.iter().map(AsRef::as_ref).filter(|arg| !has_flag(flags, arg)).chain(flags.iter().copied()).collect()
}

/// The names of the passes that some flags run, in order.
pub(crate) fn pass_names(args: &[String]) -> Vec<String> {
    Flags::parse(args).passes().into_iter().map(|pass| pass.name.clone()).collect()
}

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
pub(crate) struct Flags(Vec<Flag>);

impl Flag {
    fn parse(arg: String) -> Self {
        let name = flag_name(&arg);
        let parsed = if matches!(name, "pass-pipeline" | "p") {
            arg.split_once('=').and_then(|(_, text)| Pipeline::parse(text).ok()).map(Self::Pipeline)
        } else if is_setting(&arg) {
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
    pub(crate) fn parse(args: &[String]) -> Self {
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

    pub(crate) fn to_args(&self) -> Vec<String> {
        let write = |flag: &Flag| match flag {
            Flag::Pass(_, written) | Flag::Setting(written) => written.clone(),
            Flag::Pipeline(pipeline) => pipeline.to_flag(),
        };
        self.0.iter().map(write).collect()
    }

    pub(crate) fn passes(&self) -> Vec<&PassCall> {
        let passes = self.0.iter().flat_map(|flag| match flag {
            Flag::Pass(call, _) => vec![call],
            Flag::Pipeline(pipeline) => pipeline.passes(),
            Flag::Setting(_) => Vec::new(),
        });
        passes.collect()
    }

    /// Keeps the passes for which `keep` is true. It is given each pass's index, and may edit the pass.
    pub(crate) fn retain_passes(&self, mut keep: impl FnMut(usize, &mut PassCall) -> bool) -> Self {
        let mut indices = 0..;
        let mut keep = |call: &mut PassCall| indices.next().is_some_and(|index| keep(index, call));
        let mut flags = self.0.clone();
        flags.retain_mut(|flag| match flag {
            Flag::Pass(call, written) => {
                let options = call.options.clone();
                let is_kept = keep(call);
                if call.options != options {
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

    pub(crate) fn retain_settings(&self, mut keep: impl FnMut(&str) -> bool) -> Self {
        Self(self.0.iter().filter(|flag| !matches!(flag, Flag::Setting(arg) if !keep(arg))).cloned().collect())
    }

    pub(crate) fn settings(&self) -> Vec<String> {
        self.retain_passes(|_, _| false).to_args()
    }

    /// With the passes of a `--pass-pipeline` as flags of their own.
    pub(crate) fn unnested(&self) -> Self {
        let flags = self.0.iter().flat_map(|flag| match flag {
            Flag::Pipeline(pipeline) => pipeline.passes().into_iter().cloned().map(Flag::bare).collect(),
            other => vec![other.clone()],
        });
        Self(flags.collect())
    }

    /// What runs directly on the outermost op, unless a pipeline names another one than `anchor`.
    pub(crate) fn steps_in(&self, anchor: &str) -> Option<Vec<Step>> {
        let steps = self.0.iter().map(|flag| match flag {
            Flag::Pass(call, _) => Some(vec![Step::Pass(call.clone())]),
            Flag::Pipeline(pipeline) => (pipeline.anchor == anchor).then(|| pipeline.steps.clone()),
            Flag::Setting(_) => Some(Vec::new()),
        });
        Some(steps.collect::<Option<Vec<_>>>()?.concat())
    }

    /// The same settings, with these passes in place of the present ones.
    pub(crate) fn with_pipeline(&self, pipeline: Pipeline) -> Self {
        let mut flags = self.retain_passes(|_, _| false);
        flags.0.push(Flag::Pipeline(pipeline));
        flags
    }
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
        assert_eq!(parse(&["--mlir-to-llvmir", "--mlir-timing"]).settings(), ["--mlir-timing"]);
    }

    #[test]
    fn passes_are_numbered_through_nested_pipelines() {
        let flags = parse(&["--pass-pipeline", "builtin.module(a,func.func(b{x=1},c),gpu.module(d))"]);
        let kept = flags.retain_passes(|index, _| index == 1);
        assert_eq!(kept.to_args(), ["--pass-pipeline=builtin.module(func.func(b{x=1}))"]);
    }
}
