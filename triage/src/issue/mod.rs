//! From a saved issue, mail, CI log or test file to the program, the flags and the failure that it reports.
//!
//! A report is untrusted. Nothing here runs or fetches anything, and every flag that leaves has been filtered.

mod command;
mod envelope;
mod flags;
mod folder;
mod implied;
mod lines;
mod lit;
mod program;
mod prose;
mod python;
mod repair;
mod reproducer;
mod script;
mod search;
mod shell;
#[cfg(test)]
mod tests;
mod tracker;
mod versions;
mod words;

use std::borrow::Cow;
use std::path::Path;

use anyhow::{Result, ensure};
use lazy_regex::regex;

use crate::files;
use crate::signature::{Kind, Signature};
use crate::store::Bucket;
use crate::tool::{self, Invocation, Target};
use crate::verdict::Claim;
pub(crate) use command::{Command, Expectation, Source};
pub(crate) use flags::{scripts_unsafe_pass, unsafe_to_run};
pub(crate) use folder::{Folder, holds_mlir, say_left_out};
pub(crate) use lit::{Features, Test, run_lines};
pub(crate) use program::INPUT_HEADING;
pub(crate) use tracker::Issue;

/// Reports offer alternatives, and each costs runs of the target.
const MAX_INPUTS: usize = 4;
const MAX_COMMANDS: usize = 8;

#[derive(Debug, Default)]
pub(crate) struct Report {
    /// The programs in it, the likeliest first.
    pub(crate) inputs: Vec<String>,
    /// The commands in it, the likeliest first. No two have the same flags.
    pub(crate) commands: Vec<Command>,
    pub(crate) signature: Option<Signature>,
    /// What its sentences say goes wrong.
    alleged: Option<Kind>,
    prose: String,
    /// The stored finding that it stands for.
    pub(crate) bucket: Option<Bucket>,
    /// The repaired text in which the signature was looked for. It is empty for a bare program.
    pub(crate) log: String,
    /// Where the input may be, if it is not in the report.
    pub(crate) links: Vec<String>,
    /// The address of the issue itself.
    pub(crate) url: Option<String>,
    /// What was repaired, dropped or doubtful, in whole sentences.
    pub(crate) notes: Vec<String>,
}

impl Report {
    /// Reads a file, or standard input for `-`.
    pub(crate) fn read(path: &Path) -> Result<Self> {
        Self::of_files(&files::members(path)?)
    }

    /// One file, or those of an archive together.
    pub(crate) fn of_files(files: &[files::Member]) -> Result<Self> {
        let [file] = files else {
            return Ok(Self::parse(&files.iter().filter_map(envelope::attached).collect::<Vec<_>>().join("\n\n")));
        };
        ensure!(!file.is_bytecode(), "{} is MLIR bytecode, not a report", file.name);
        Ok(Self::from_bytes(&file.bytes))
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Self {
        Self::parse(&envelope::text_of(bytes))
    }

    /// A program that needs no repair, with the commands of its own comments.
    pub(crate) fn of_program(program: &str) -> Self {
        let mut report = Self::default();
        report.use_input(program);
        report
    }

    pub(crate) fn parse(text: &str) -> Self {
        let mut notes = Notes::default();
        let document = Document::open(text, &mut notes);
        let found = program::find(&document, &mut notes);
        let mut commands = search::find(&document, &mut notes);
        let mut inputs = Vec::new();
        for input in found.into_iter().take(MAX_INPUTS) {
            let (input, command) = reproducer::take(&input);
            commands.extend(command);
            inputs.push(input);
        }
        let commands = search::usable(commands, &inputs, &mut notes);
        let log = document.log();
        let prose = document.prose();
        let runs_it = !prose.is_empty() && commands.iter().flat_map(|it| &it.invocations).any(Invocation::is_runner);
        Self {
            alleged: prose::alleged(&prose).or(runs_it.then_some(Kind::WrongCode)),
            prose,
            bucket: None,
            links: if inputs.is_empty() { links(text) } else { Vec::new() },
            inputs,
            commands,
            signature: Signature::from_log(&log, None),
            log,
            url: document.url,
            notes: notes.0,
        }
    }

    /// A stored finding. Stores get merged and sent around, so its flags are filtered like any others.
    pub(crate) fn of_bucket(bucket: &Bucket) -> Result<Self> {
        let case = bucket.case(bucket.best())?;
        let commands = vec![Command::new(case.args, Source::Bucket)];
        let (signature, log) = (Some(bucket.signature.clone()), bucket.log(bucket.best())?);
        let mut report = Self { commands, signature, log, bucket: Some(bucket.clone()), ..Self::default() };
        report.use_input(&case.input);
        Ok(report)
    }

    /// Replaces the programs with one from elsewhere, such as an attachment. Its own commands count too.
    pub(crate) fn use_input(&mut self, program: &str) {
        let mut notes = Notes(std::mem::take(&mut self.notes));
        let (input, command) = reproducer::take(program);
        self.inputs = vec![input];
        self.commands.extend(command);
        if self.commands.is_empty() {
            self.commands = lit::in_comments(program, Features::default(), &mut notes);
        }
        self.commands = search::usable(std::mem::take(&mut self.commands), &self.inputs, &mut notes);
        self.notes = notes.0;
    }

    pub(crate) fn input(&self) -> Option<&str> {
        self.inputs.first().map(String::as_str)
    }

    /// The flags of the likeliest command.
    pub(crate) fn args(&self) -> Vec<String> {
        self.commands.first().map(Command::args).unwrap_or_default()
    }

    /// The passes by which its two commands differ, if it compares what they print.
    pub(crate) fn suspected_passes(&self) -> Option<Vec<String>> {
        let [first, second] = &self.commands[..] else { return None };
        first.passes_added_to(second).or_else(|| second.passes_added_to(first))
    }

    /// Replaces its commands with flags that the user gave, if there are any.
    pub(crate) fn use_flags(&mut self, flags: &[String]) {
        if !flags.is_empty() {
            self.commands = vec![Command::new(flags.to_vec(), Source::User)];
            self.notes.retain(|note| !note.starts_with("Dropped"));
        }
    }

    pub(crate) fn claim(&self) -> Claim<'_> {
        match &self.bucket {
            Some(bucket) => bucket.claim(bucket.best(), &self.log),
            None => {
                Claim { signature: self.signature.as_ref(), alleged: self.alleged, log: &self.log, ..Claim::default() }
            }
        }
    }
}

/// The repaired text in which a report's failure is looked for. This is much cheaper than reading the whole report.
pub(crate) fn log_of(bytes: &[u8]) -> String {
    Document::open(&envelope::text_of(bytes), &mut Notes::default()).log()
}

/// Commands are found by their tools' names. A driver of any other name gets one that says what it is.
pub(crate) fn naming_the_driver<'t>(text: &'t str, target: &Target) -> Cow<'t, str> {
    let name = target.identity().common_name();
    if target.kind() != tool::Kind::Compiler || tool::Kind::of_name(name).is_some() {
        return text.into();
    }
    regex!(r"[\w./-]+").replace_all(text, |word: &regex::Captures<'_>| {
        if tool::common_name(&word[0]) == name { "driver-compile" } else { &word[0] }.to_owned()
    })
}

/// Whether a file is a program or a test, with no report around it.
pub(crate) fn is_program(text: &str) -> bool {
    program::is_whole(text)
}

fn links(text: &str) -> Vec<String> {
    let link = regex!(
        r#"(?x)
        https?://(?:[^\s/]*(?:godbolt|gist|paste|drive\.google|dropbox)[^\s)>"\\]*
        |[^\s)>"\\]*(?:/files/|\.txt|\.mlir|\.zip|\.tar)[^\s)>"\\]*)"#
    );
    let links: indexmap::IndexSet<_> = link.find_iter(text).take(5).map(|link| link.as_str().to_owned()).collect();
    links.into_iter().collect()
}

#[derive(Default)]
struct Notes(Vec<String>);

impl Notes {
    const MAX: usize = 40;

    fn add(&mut self, note: impl Into<String>) {
        let note = note.into();
        if self.0.len() < Self::MAX && !self.0.contains(&note) {
            self.0.push(note);
        }
    }
}

/// A report's text, out of its envelope, repaired, and cut at its code fences.
struct Document {
    pieces: Vec<Piece>,
    url: Option<String>,
}

struct Piece {
    text: String,
    form: Form,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Prose,
    Fenced,
    /// In a fence that is tagged `mlir`.
    Tagged,
    /// The whole file is a program.
    Program,
}

impl Document {
    fn open(text: &str, notes: &mut Notes) -> Self {
        let (text, url) = envelope::open(text);
        let text = repair::characters(&text, notes);
        if program::is_whole(&text) {
            return Self { pieces: vec![Piece { text, form: Form::Program }], url };
        }
        let pieces = envelope::pieces(&repair::prefixes(&text, notes)).into_iter().map(|piece| {
            let text = repair::entities(&piece.text, notes);
            Piece { text: repair::wrapping(&text, 2, notes).unwrap_or(text), form: piece.form }
        });
        Self { pieces: pieces.collect(), url }
    }

    fn prose(&self) -> String {
        let prose = self.pieces.iter().filter(|piece| piece.form == Form::Prose);
        prose.map(|piece| piece.text.as_str()).collect::<Vec<_>>().join("\n")
    }

    fn log(&self) -> String {
        let pieces = self.pieces.iter().filter(|piece| piece.form != Form::Program);
        pieces.map(|piece| piece.text.as_str()).collect::<Vec<_>>().join("\n```\n")
    }
}

/// A program without its reproducer's trailer, which some versions run unasked, and the safe part of that pipeline.
pub(crate) fn without_reproducer(input: &str) -> (String, Option<Command>) {
    let (program, command) = reproducer::take(input);
    (program, command.map(|command| command.filtered(scripts_unsafe_pass(input), &mut Notes::default())))
}
