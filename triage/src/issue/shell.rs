//! From the words of command lines to pipes of tools. A file that one command writes and another reads joins the two.

use std::collections::HashMap;

use lazy_regex::regex;

use super::words::{self, Simple};
use super::{Command, Expectation, Source, flags};
use crate::text::one_line;
use crate::tool::flags::flag_name;
use crate::tool::{Invocation, Kind, common_name};

/// No pipe of a report or a test is longer.
const MAX_TOOLS: usize = 32;

#[derive(Clone, Default)]
pub(super) struct Session {
    /// In a lit test only `%s` is the program. A report calls it by any name.
    is_lit: bool,
    /// The command that wrote each file.
    written: HashMap<String, Command>,
}

impl Session {
    pub(super) fn of_report() -> Self {
        Self::default()
    }

    pub(super) fn of_lit_test() -> Self {
        Self { is_lit: true, ..Self::default() }
    }

    /// The pipes of a line that run an MLIR tool.
    pub(super) fn commands(&mut self, line: &str, source: Source) -> Vec<Command> {
        words::pipes(line).iter().filter_map(|pipe| self.command(pipe, source)).collect()
    }

    fn command(&mut self, pipe: &[Simple], source: Source) -> Option<Command> {
        let first = pipe.iter().position(|simple| tool_in(simple).is_some())?;
        let last = pipe.iter().rposition(|simple| tool_in(simple).is_some())?;
        let mut command = Command { invocations: Vec::new(), ..Command::new(Vec::new(), source) };
        let mut output = None;
        for (position, simple) in pipe.iter().enumerate().take(last + 1).skip(first) {
            let Some(tool) = tool_in(simple) else {
                let filter = simple.words.first().filter(|word| !matches!(word.as_str(), "tee" | "cat"));
                command
                    .invocations
                    .extend(filter.map(|word| Invocation { tool: Some(word.clone()), args: Vec::new() }));
                continue;
            };
            let is_redirected = pipe.len() > 1 || simple.stdin.is_some() || simple.stdout.is_some();
            let (args, file) = arguments(&simple.words[tool + 1..]).or(is_redirected.then(Default::default))?;
            if let Some(hidden) = hidden_flags(&simple.words[tool + 1..], simple.stdin.is_some() || position > first)
                && !self.is_lit
                && !simple.words[tool].contains("-runner")
            {
                let hidden = one_line(hidden, 100);
                command.gap =
                    Some(format!("the report does not say what `{hidden}` stands for; give the flags after `--`"));
            }
            if position == first {
                let piped = pipe[..first].last().and_then(|cat| cat.words.last().filter(|_| cat.words[0] == "cat"));
                let file = file.filter(|file| *file != "-").or(simple.stdin.as_ref()).or(piped);
                self.start(&mut command, file, pipe[..first].last());
            }
            let named = args.iter().find_map(|arg| arg.split_once('=').filter(|_| flag_name(arg) == "o"));
            output = named.map(|(_, file)| file.to_owned()).or(simple.stdout.clone());
            command.expects = expectation(&simple.words[..tool]);
            let mut name = common_name(&simple.words[tool]).to_owned();
            // What follows a translator is LLVM's own `opt`.
            let is_translated = command.invocations.last().and_then(|it| Kind::of_name(it.tool.as_deref()?));
            if name == "opt" && is_translated == Some(Kind::Translator) {
                name = "LLVM's opt".to_owned();
            }
            command.invocations.push(Invocation { tool: Some(name), args });
        }
        if let Some(file) = output.filter(|_| command.invocations.len() < MAX_TOOLS) {
            self.written.insert(file, command.clone());
        }
        // Of a line that only runs what no tool of ours made, nothing can be tried.
        Some(command).filter(|command| !command.invocations[0].is_runner())
    }

    /// Puts before `command` whatever made its input.
    fn start(&self, command: &mut Command, file: Option<&String>, feeder: Option<&Simple>) {
        if let Some(earlier) = file.and_then(|file| self.written.get(file)) {
            (command.invocations, command.omission) = (earlier.invocations.clone(), earlier.omission.clone());
            command.gap = command.gap.take().or(earlier.gap.clone());
        } else if self.is_lit && file.is_none_or(|file| file.contains('%') && file != "%s") {
            let other = file.or(feeder.and_then(|feeder| feeder.words.first()));
            let why =
                |other: &String| format!("its input comes from `{}`, and not from this file", one_line(other, 100));
            command.omission = other.map(why);
        }
    }
}

/// Where the name of a tool of MLIR or LLVM stands, after any words such as `not` or `timeout 9`.
fn tool_in(simple: &Simple) -> Option<usize> {
    let other = regex!(r"^(?:[^-].*-runner|llc|lli|clang(?:\+\+)?)$");
    let is_text_tool = simple.words.first().is_some_and(|first| regex!("FileCheck|^(?:grep|echo)$").is_match(first));
    let is_tool = |word: &String| Kind::of_name(word).is_some() || other.is_match(common_name(word));
    simple.words.iter().position(is_tool).filter(|_| !is_text_tool)
}

fn expectation(before_the_tool: &[String]) -> Expectation {
    let nots = before_the_tool.iter().filter(|word| *word == "!" || common_name(word) == "not").count();
    match nots % 2 {
        _ if before_the_tool.iter().any(|word| word == "--crash") => Expectation::Crash,
        0 => Expectation::Success,
        _ => Expectation::Error,
    }
}

/// A variable or an ellipsis that stands for flags. One of them may be the input, unless the tool `is_fed` or given a file.
fn hidden_flags(words: &[String], is_fed: bool) -> Option<&String> {
    let is_value = |at: usize| at > 0 && words[at - 1].starts_with('-') && flags::takes_next_word(&words[at - 1]);
    let free = || (0..words.len()).filter(|&at| !is_value(at)).map(|at| &words[at]);
    let is_blank =
        |word: &&String| regex!(r"^(?:\$\([^/]*|-*\$\{?[\w@*]+(?:\[[@*]\])?\}?|\[?(?:\.{3}|…)\]?)$").is_match(word);
    let has_input = is_fed || free().any(|word| !is_blank(&word) && regex!(r"^[^-].*\.\w+$").is_match(word));
    let names_flags = |word: &&String| regex!(r"(?i)pass|flag|opt|arg|lower|pipe|@").is_match(word);
    let mut blanks = free().filter(is_blank);
    let named = free().filter(is_blank).find(names_flags);
    named.or_else(|| blanks.nth(usize::from(!has_input)))
}

/// The flags among a tool's arguments and its input file, or `None` if these are the words of a sentence or a query.
fn arguments(words: &[String]) -> Option<(Vec<String>, Option<&String>)> {
    let mut args: Vec<String> = Vec::new();
    let mut file = None;
    let mut words = words.iter().peekable();
    while let Some(word) = words.next() {
        let is_flag = regex!(r"^--?[A-Za-z]").is_match(word);
        match args.last_mut() {
            _ if word.is_empty() => {}
            _ if is_flag && matches!(flag_name(word), "version" | "help") => return None,
            _ if is_flag && flags::takes_next_word(word) => {
                args.push(format!(
                    "{word}={}",
                    words.next_if(|next| *next == "-" || !next.starts_with('-')).map_or("", |v| v)
                ));
            }
            _ if is_flag => args.push(word.trim_end_matches([',', '.']).to_owned()),
            // The quotes around a pass's options were lost.
            Some(last) if last.contains('=') && regex!(r"^[a-z][a-z0-9-]*=|^[a-z]+(?:-[a-z0-9]+)+$").is_match(word) => {
                last.extend([" ", word]);
            }
            // An unknown variable is the input only if nothing else is.
            _ if file.is_some_and(|file: &String| file.starts_with('$')) && word.contains(".mlir") => file = Some(word),
            _ if regex!(r"[./\\%$]\S|^-$").is_match(word) => file = file.or(Some(word)),
            None if !words.peek().is_some_and(|next| next.starts_with('-')) => break,
            _ => {}
        }
    }
    (file.is_some() || !args.is_empty()).then_some((args, file))
}
