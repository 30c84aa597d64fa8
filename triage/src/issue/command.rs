//! A command of a report or a test: its tools, their flags, and where it was found.

use std::fmt;

use super::{Notes, flags};
use crate::tool::flags::{flag_name, has_flag, pass_names};
use crate::tool::{Invocation, Kind, Pipe};

/// A long CI log repeats its commands without end.
pub(super) const MAX_FOUND: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Command {
    /// The tools of a pipe. Never empty.
    pub(crate) invocations: Vec<Invocation>,
    pub(crate) source: Source,
    pub(crate) expects: Expectation,
    /// Why it is less than what was written, with the way forward.
    pub(crate) omission: Option<String>,
    /// Why it may be less than what the reporter ran, with the way forward. A failure under it counts, and success does not.
    pub(crate) gap: Option<String>,
    /// The same lines, taken to be one that was wrapped in mid-word.
    pub(crate) unwrapped: Option<Box<Self>>,
}

/// How the last tool of a command is meant to end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Expectation {
    #[default]
    Success,
    /// After `not`.
    Error,
    /// After `not --crash`.
    Crash,
}

impl Command {
    /// Flags for the target itself.
    pub(crate) fn new(args: Vec<String>, source: Source) -> Self {
        let invocations = vec![Invocation { tool: None, args }];
        Self { invocations, source, expects: Expectation::Success, omission: None, gap: None, unwrapped: None }
    }

    /// The flags of all its opt tools, in order.
    pub(crate) fn args(&self) -> Vec<String> {
        let is_opt = |it: &&Invocation| it.tool.as_deref().is_none_or(|tool| Kind::of_name(tool) == Some(Kind::Opt));
        let shown: Vec<_> = self.invocations.iter().filter(is_opt).collect();
        let shown = if shown.is_empty() { self.invocations.iter().collect() } else { shown };
        shown.into_iter().flat_map(|it| it.args.iter().cloned()).collect()
    }

    pub(crate) fn on(&self, input: &str) -> Pipe {
        // A private function that the runner starts at is in fact public.
        let publish = |input: String, (entry, visibility): (&str, &str)| {
            input.replacen(&format!("func.func {visibility} @{entry}("), &format!("func.func @{entry}("), 1)
        };
        let hidden = self.entry().into_iter().flat_map(|entry| [(entry, "private"), (entry, "nested")]);
        let input = hidden.fold(input.to_owned(), publish);
        Pipe { input, invocations: self.invocations.clone(), omission: self.omission.clone() }
    }

    fn entry(&self) -> Option<&str> {
        let runner = self.invocations.iter().find(|it| it.is_runner())?;
        let named = runner.args.iter().find_map(|arg| arg.split_once('=').filter(|_| flag_name(arg) == "e"));
        Some(named.map_or("main", |(_, entry)| entry))
    }

    /// The passes that it has and `other` lacks, if both run the program and it lacks none of the other's.
    pub(crate) fn passes_added_to(&self, other: &Self) -> Option<Vec<String>> {
        self.entry().and(other.entry())?;
        let mut added = pass_names(&self.args());
        for pass in pass_names(&other.args()) {
            added.remove(added.iter().position(|own| *own == pass)?);
        }
        Some(added).filter(|added| !added.is_empty())
    }

    /// The same, after some other passes.
    pub(super) fn after(&self, passes: Vec<String>) -> Self {
        let mut command = Self { unwrapped: None, ..self.clone() };
        let first = &mut command.invocations[0];
        // A pipeline tolerates no pass beside it.
        let is_opt = first.tool.as_deref().is_none_or(|tool| Kind::of_name(tool) == Some(Kind::Opt));
        if is_opt && !has_flag(&first.args, "pass-pipeline") {
            first.args.splice(..0, passes);
        } else {
            command.invocations.insert(0, Invocation { tool: Some("opt".to_owned()), args: passes });
        }
        command
    }

    /// Remembers that a flag which matters was dropped.
    pub(crate) fn omit(&mut self, what: &str) {
        let way = "If you trust the command, give its flags after `--`";
        self.omission.get_or_insert_with(|| format!("`{what}` was dropped from the command. {way}"));
    }

    /// Without what is unsafe.
    pub(super) fn filtered(mut self, unsafe_script: bool, notes: &mut Notes) -> Self {
        let mut omitted = Vec::new();
        // A runner never gets the flags of a report, so they need no notice.
        for invocation in self.invocations.iter_mut().filter(|it| !it.is_runner()) {
            let filtered = flags::filter(&invocation.args, unsafe_script);
            filtered.notices.into_iter().for_each(|notice| notes.add(notice));
            omitted.extend(filtered.omitted);
            invocation.args = filtered.args;
        }
        omitted.iter().for_each(|what| self.omit(what));
        self.unwrapped = self.unwrapped.map(|other| Box::new(other.filtered(unsafe_script, &mut Notes::default())));
        self
    }

    /// Its tools and flags, without the differences that cannot matter.
    pub(super) fn essence(&self) -> Vec<Vec<String>> {
        let bare = |arg: &String| arg.trim_start_matches('-').split_whitespace().collect::<String>();
        let of = |it: &Invocation| it.args.iter().filter(|arg| flag_name(arg) != "run-reproducer").map(bare).collect();
        self.invocations.iter().map(of).collect()
    }
}

/// Where a command was found. Earlier is more reliable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Source {
    /// Given on our own command line, and so the only one that is trusted.
    User,
    Bucket,
    StackDump,
    Reproducer,
    Text,
    RunLine,
    IrDump,

    Mention,
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::User => "the command line",
            Self::Bucket => "the bucket",
            Self::StackDump => "`Program arguments:`",
            Self::Reproducer => "the reproducer's trailer",
            Self::Text => "the command in the text",
            Self::RunLine => "a comment in the program",
            Self::IrDump => "the header of the IR dump",

            Self::Mention => "flags that the text mentions",
        })
    }
}
