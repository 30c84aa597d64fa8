//! The command line of `shakedown-opt`.
//!
//! It is read by hand because it is `mlir-opt`'s: long flags take one dash or two, and passes are flags whose order counts.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::options::parse_flag;
use crate::syntax::{PassCall, Pipeline};

pub(super) const SPLIT_MARKER: &str = "// -----";

#[derive(Debug, Default)]
pub(super) struct Args {
    /// `None` is standard input.
    pub input: Option<PathBuf>,
    /// `None` is standard output.
    pub output: Option<PathBuf>,
    pub pipeline: Option<Pipeline>,
    pub passes: Vec<PassCall>,
    pub split_marker: Option<String>,
    pub output_marker: Option<String>,
    pub verify_diagnostics: Option<Strictness>,
    pub allow_unregistered: bool,
    pub generic: bool,
    pub debug_info: bool,
    pub local_scope: bool,
    pub skip_verify_each: bool,
    pub verify_round_trip: bool,
    pub dump_pipeline: bool,
    pub print_before_all: bool,
    pub print_after_all: bool,
    pub print_after_failure: bool,
    pub run_reproducer: bool,
    pub verbosity: usize,
    pub query: Option<Query>,
}

/// A question that is answered instead of running anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Query {
    Help,
    Version,
    Passes,
    Dialects,
}

/// Whether `--verify-diagnostics` minds a diagnostic that the file does not expect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Strictness {
    All,
    OnlyExpected,
}

enum Action {
    /// On, unless its value says false.
    Switch(fn(&mut Args, bool)),
    Ask(Query),
    /// Its value follows `=` or is the next argument.
    Value(fn(&mut Args, OsString) -> Result<(), String>),
    OptionalValue(fn(&mut Args, Option<&str>) -> Result<(), String>),
}

pub(super) struct Flag {
    pub name: &'static str,
    pub help: &'static str,
    action: Action,
}

impl Flag {
    pub fn usage(&self) -> String {
        let dashes = if self.name.len() == 1 { "-" } else { "--" };
        let value = match self.action {
            Action::Switch(_) | Action::Ask(_) => "",
            Action::Value(_) => "=<string>",
            Action::OptionalValue(_) => "[=<string>]",
        };
        format!("{dashes}{}{value}", self.name)
    }
}

const fn flag(name: &'static str, help: &'static str, action: Action) -> Flag {
    Flag { name, help, action }
}

const fn switch(name: &'static str, help: &'static str, set: fn(&mut Args, bool)) -> Flag {
    flag(name, help, Action::Switch(set))
}

const fn ignored(name: &'static str) -> Flag {
    switch(name, "Accepted for mlir-opt's sake; it changes nothing", |_, _| {})
}

pub(super) const FLAGS: &[Flag] = &[
    switch("allow-unregistered-dialect", "Accept ops of dialects that are not declared", |args, on| {
        args.allow_unregistered = on;
    }),
    ignored("color"),
    switch("dump-pass-pipeline", "Print the pipeline that will run", |args, on| args.dump_pipeline = on),
    flag("h", "Same as --help", Action::Ask(Query::Help)),
    flag("help", "Print this text", Action::Ask(Query::Help)),
    flag("list-passes", "List the passes and their options", Action::Ask(Query::Passes)),
    ignored("mlir-disable-threading"),
    switch("mlir-print-debuginfo", "Print locations", |args, on| args.debug_info = on),
    switch("mlir-print-ir-after-all", "Print the program after each pass", |args, on| args.print_after_all = on),
    switch("mlir-print-ir-after-failure", "Print the program after a pass that fails", |args, on| {
        args.print_after_failure = on;
    }),
    switch("mlir-print-ir-before-all", "Print the program before each pass", |args, on| args.print_before_all = on),
    ignored("mlir-print-ir-module-scope"),
    switch("mlir-print-local-scope", "Print no aliases", |args, on| args.local_scope = on),
    switch("mlir-print-op-generic", "Print every op in generic form", |args, on| args.generic = on),
    ignored("mlir-print-op-on-diagnostic"),
    ignored("mlir-print-stacktrace-on-diagnostic"),
    flag("o", "Write to this file instead of standard output", Action::Value(set_output)),
    flag("output-split-marker", "The line between the parts of the output", Action::Value(set_output_marker)),
    flag("p", "Same as --pass-pipeline", Action::Value(set_pipeline)),
    flag("pass-pipeline", "The passes to run, as in 'builtin.module(func.func(cse))'", Action::Value(set_pipeline)),
    switch("run-reproducer", "Run the pipeline stored in the input", |args, on| args.run_reproducer = on),
    flag("show-dialects", "List the declared dialects", Action::Ask(Query::Dialects)),
    flag("split-input-file", "Process each part between '// -----' lines alone", Action::OptionalValue(set_split)),
    switch("v", "Log each pass to standard error; twice, each rewrite. RUST_LOG also works", |args, on| {
        args.verbosity = args.verbosity.saturating_add(on.into());
    }),
    flag(
        "verify-diagnostics",
        "Check diagnostics against the input's expected-* comments: all, or only-expected",
        Action::OptionalValue(set_verify_diagnostics),
    ),
    switch("verify-each", "Verify after each pass (on by default)", |args, on| args.skip_verify_each = !on),
    switch("verify-roundtrip", "Check that the input prints and reads back the same", |args, on| {
        args.verify_round_trip = on;
    }),
    flag("version", "Print the version", Action::Ask(Query::Version)),
    switch("vv", "Same as -v -v", |args, on| args.verbosity = if on { 2 } else { 0 }),
];

fn path_unless_dash(value: OsString) -> Option<PathBuf> {
    (value != "-").then(|| value.into())
}

fn set_output(args: &mut Args, value: OsString) -> Result<(), String> {
    args.output = path_unless_dash(value);
    Ok(())
}

fn set_output_marker(args: &mut Args, value: OsString) -> Result<(), String> {
    args.output_marker = Some(value.to_string_lossy().into_owned());
    Ok(())
}

fn set_pipeline(args: &mut Args, value: OsString) -> Result<(), String> {
    let pipeline = Pipeline::parse(&value.to_string_lossy()).map_err(|error| error.to_string())?;
    args.pipeline.replace(pipeline).map_or(Ok(()), |_| Err("--pass-pipeline is given twice".to_owned()))
}

fn set_split(args: &mut Args, value: Option<&str>) -> Result<(), String> {
    args.split_marker = Some(value.filter(|marker| !marker.is_empty()).unwrap_or(SPLIT_MARKER).to_owned());
    Ok(())
}

fn set_verify_diagnostics(args: &mut Args, value: Option<&str>) -> Result<(), String> {
    args.verify_diagnostics = Some(match value {
        None | Some("" | "all") => Strictness::All,
        Some("only-expected") => Strictness::OnlyExpected,
        Some(other) => return Err(format!("--verify-diagnostics takes all or only-expected, not '{other}'")),
    });
    Ok(())
}

impl Args {
    /// Reads the arguments that follow the program's name.
    pub fn parse(words: Vec<OsString>, is_pass: impl Fn(&str) -> bool) -> Result<Self, String> {
        let mut args = Self::default();
        let mut inputs = Vec::new();
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            match word.to_string_lossy().as_ref() {
                "--" => inputs.extend(words.by_ref()),
                text if text.starts_with('-') && text != "-" => args.read_flag(text, &mut words, &is_pass)?,
                _ => inputs.push(word),
            }
        }
        if let [first, second, ..] = inputs.as_slice() {
            return Err(format!("more than one input file: '{}' and '{}'", first.display(), second.display()));
        }
        args.input = inputs.pop().and_then(path_unless_dash);
        if args.pipeline.is_some() && !args.passes.is_empty() {
            return Err("'--pass-pipeline' can't be used with individual pass flags".to_owned());
        }
        Ok(args)
    }

    fn read_flag(
        &mut self,
        text: &str,
        following: &mut impl Iterator<Item = OsString>,
        is_pass: impl Fn(&str) -> bool,
    ) -> Result<(), String> {
        let bare = text.strip_prefix("--").or_else(|| text.strip_prefix('-')).unwrap_or(text);
        let (name, value) = bare.split_once('=').map_or((bare, None), |(name, value)| (name, Some(value)));
        match FLAGS.iter().find(|flag| flag.name == name).map(|flag| &flag.action) {
            Some(Action::Switch(set)) => set(self, parse_flag(value).ok_or(format!("--{name} takes true or false"))?),
            Some(Action::Ask(query)) => self.query = Some(*query),
            Some(Action::OptionalValue(set)) => set(self, value)?,
            Some(Action::Value(set)) => {
                let value = value.map(OsString::from).or_else(|| following.next());
                set(self, value.ok_or(format!("{text} needs a value"))?)?;
            }
            None if is_pass(name) => self.passes.push(PassCall::from_flag(text).map_err(|error| error.to_string())?),
            None => return Err(format!("Unknown command line argument '{text}'. Try --help or --list-passes")),
        }
        Ok(())
    }
}
