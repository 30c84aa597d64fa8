//! Finds the commands in a report, and keeps only their flags.

use std::fmt;

use super::{Document, Form, MAX_COMMANDS, Notes, flags, repair, words};
use crate::signature::pattern;

/// No command goes on for more lines than this.
const MAX_LINES: usize = 200;
/// A long CI log repeats its commands without end.
const MAX_FOUND: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Command {
    pub(crate) args: Vec<String>,
    pub(crate) source: Source,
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
    /// A command that runs some other tool than an opt tool.
    OtherTool,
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
            Self::OtherTool => "the command of another tool",
            Self::Mention => "flags that the text mentions",
        })
    }
}

/// The safe flags of each opt command in the `RUN:` lines of a test.
pub(crate) fn run_lines(test: &str) -> Vec<Vec<String>> {
    let commands = in_comments(test, &mut Notes::default());
    let unsafe_script = flags::scripts_unsafe_pass(test);
    commands.into_iter().map(|command| flags::filter(&command.args, unsafe_script).0).collect()
}

pub(super) fn find(document: &Document, notes: &mut Notes) -> Vec<Command> {
    let mut commands = Vec::new();
    for piece in &document.pieces {
        commands.extend(in_comments(&piece.text, notes));
        if piece.form != Form::Program && commands.len() < MAX_FOUND {
            commands.extend(in_text(&piece.text, notes));
            commands.extend(in_python(&piece.text));
            let dump = pattern!(r"IR Dump Before \S+? ?(?:\(([a-z][a-z0-9-]*)\)|: ([a-z][a-z0-9-]*))");
            let pass = dump.captures_iter(&piece.text).last().and_then(|dump| dump.get(1).or(dump.get(2)));
            commands.extend(
                pass.map(|pass| Command { args: vec![format!("--{}", pass.as_str())], source: Source::IrDump }),
            );
        }
    }
    let prose = document.pieces.iter().filter(|piece| piece.form == Form::Prose);
    let mut sentences = prose.flat_map(|piece| piece.text.lines()).filter(|line| !line.trim_start().starts_with("//"));
    commands.extend(sentences.find_map(mentioned));
    commands
}

/// Orders the commands, takes out what is unsafe, and drops repeats and guesses that something better makes needless.
pub(super) fn usable(mut commands: Vec<Command>, inputs: &[String], notes: &mut Notes) -> Vec<Command> {
    // What only says "run the trailer" has no flags of its own.
    if commands.iter().any(|command| command.source == Source::Reproducer) {
        commands.retain(|command| command.source == Source::Reproducer || !essence(&command.args).is_empty());
    }
    commands.sort_by_key(|command| command.source);
    let best = commands.first().map_or(Source::Mention, |command| command.source);
    commands.retain(|command| command.source < Source::OtherTool || command.source == best);
    let scripts_unsafe_pass = inputs.iter().any(|input| flags::scripts_unsafe_pass(input));
    let mut usable: Vec<Command> = Vec::new();
    for command in commands {
        let (args, dropped) = flags::filter(&command.args, scripts_unsafe_pass);
        dropped.into_iter().for_each(|notice| notes.add(notice));
        if !usable.iter().any(|known| essence(&known.args) == essence(&args)) {
            usable.push(Command { args, source: command.source });
        }
    }
    match best {
        Source::OtherTool => notes.add("The report runs no opt tool, so its flags may mean nothing to the target."),
        Source::Mention if !usable.is_empty() => notes.add("The report has no command; the flags come from its prose."),
        _ => {}
    }
    if usable.len() > MAX_COMMANDS {
        notes.add(format!("Only the first {MAX_COMMANDS} of {} commands are tried.", usable.len()));
        usable.truncate(MAX_COMMANDS);
    }
    usable
}

/// Flags without the differences that cannot matter.
fn essence(args: &[String]) -> Vec<String> {
    let args = args.iter().map(|arg| arg.trim_start_matches('-').split_whitespace().collect::<String>());
    args.filter(|arg| arg != "run-reproducer").collect()
}

/// `// RUN: TOOL ...`, `//TOOL ...`, and the bare flags after `// ARGS:` or an old reproducer's `// configuration:`.
pub(super) fn in_comments(text: &str, notes: &mut Notes) -> Vec<Command> {
    let comment =
        pattern!(r"(?m)^[ \t]*// *(?:RUN:(.*)|(?:ARGS|configuration):(.*)|(\S*opt(?:-[0-9]+)? +[-%\w./]+.*))");
    let mut commands = Vec::new();
    let mut line = String::new();
    for found in comment.captures_iter(text) {
        line.push_str(if found.get(2).is_some() { "opt " } else { "" });
        line.push_str(found.iter().skip(1).flatten().next().map_or("", |part| part.as_str().trim()));
        if line.ends_with('\\') {
            line.pop();
            line.push(' ');
        } else if commands.len() < MAX_FOUND {
            let stages = words::stages(&repair::command(&std::mem::take(&mut line), notes));
            commands.extend(opt_flags(&stages, notes).map(|args| Command { args, source: Source::RunLine }));
        }
    }
    commands
}

fn in_text(text: &str, notes: &mut Notes) -> Vec<Command> {
    let start = pattern!(concat!(
        r#"(?P<dump>Program arguments: *)|(?P<lead>^[\s`]*|[`$#❯%>+:：|] *|(?-u:\b)(?:not|--crash|--args|time|timeout \S+) +|\s)"#,
        r#""?[^\s`'"]*(?:(?-u:\b)opt|(?P<other>-translate|-compile|-runner|firtool|onnx-mlir))(?:-[0-9]+)?(?:\.exe)?"? +\S"#
    ));
    let lines: Vec<&str> = text.lines().collect();
    let mut commands = Vec::new();
    let mut at = 0;
    while at < lines.len() && commands.len() < MAX_FOUND {
        let line = lines[at];
        at += 1;
        if line.trim_start().starts_with("//") || !start.is_match(line) || line.contains(" 0x0000") {
            continue;
        }
        let Some(found) = start.captures(line) else { continue };
        let Some(lead) = found.name("dump").or(found.name("lead")) else { continue };
        let (command, used) = continued(&line[lead.end()..], &lines[at..]);
        at += used;
        let stages = words::stages(&repair::command(&command, notes));
        let in_sentence = lead.start() > 0 && lead.as_str() == " " && !line.contains(".mlir");
        let command = match (opt_flags(&stages, notes), found.name("dump")) {
            (Some(args), Some(_)) => Some((args, Source::StackDump)),
            (Some(args), None) => Some((args, if in_sentence { Source::Mention } else { Source::Text })),
            (None, _) => stages[0].get(1..).and_then(stage_flags).map(|args| (args, Source::OtherTool)),
        };
        let says_nothing = |(args, source): &(Vec<String>, Source)| args.is_empty() && *source >= Source::OtherTool;
        commands.extend(command.filter(|found| !says_nothing(found)).map(|(args, source)| Command { args, source }));
    }
    commands
}

/// A pipeline that a script gives to the Python bindings.
fn in_python(text: &str) -> Option<Command> {
    let pipeline = pattern!(r#"PassManager\.parse\(\s*r?["']+([^"']+)["']"#).captures(text)?;
    Some(Command { args: vec![format!("--pass-pipeline={}", &pipeline[1])], source: Source::Text })
}

/// A command with the lines that continue it, and how many those are.
fn continued(first: &str, following: &[&str]) -> (String, usize) {
    let mut command = first.trim_end().to_owned();
    let mut used = 0;
    for next in following.iter().take(MAX_LINES).map(|line| line.trim()) {
        let is_escaped = command.ends_with(['\\', '^', '|']);
        let is_more_flags = pattern!(r"^--?[a-z]|^\|").is_match(next) && !command.contains('`');
        if next.is_empty() || !(is_escaped || is_more_flags || words::is_unfinished(&command)) {
            break;
        }
        command.truncate(command.trim_end_matches(['\\', '^']).len());
        command.extend([" ", next]);
        used += 1;
    }
    (command, used)
}

fn is_opt_tool(word: &str) -> bool {
    pattern!(r"^(?:[^-].*[-_/\\%])?opt(?:-[0-9]+)?(?:\.exe)?$").is_match(word)
}

/// The flags of a pipe's opt stages, in order, as one command.
fn opt_flags(stages: &[Vec<String>], notes: &mut Notes) -> Option<Vec<String>> {
    let has_pipeline = |args: &[String]| args.iter().any(|arg| flags::flag_name(arg) == "pass-pipeline");
    let has_passes = |args: &[String]| args.iter().any(|arg| !flags::is_harmless_option(arg));
    let mut joined: Option<Vec<String>> = None;
    for stage in stages {
        let Some(tool) = stage.iter().position(|word| is_opt_tool(word)) else {
            if joined.is_some() && !stage.iter().any(|word| pattern!("FileCheck|tee|grep|less|head").is_match(word)) {
                notes.add("The command pipes into another tool. Only its opt stages are replayed.");
            }
            if joined.is_some() { break } else { continue }
        };
        let reads_pipe = stages.len() > 1 && tool + 1 == stage.len();
        let mut args = if reads_pipe { Vec::new() } else { stage_flags(&stage[tool + 1..])? };
        let before = joined.get_or_insert_default();
        if has_pipeline(before) && has_passes(&args) || has_pipeline(&args) && has_passes(before) {
            notes.add("A `--pass-pipeline` cannot be joined with the next stage of its pipe, which is left out.");
            break;
        }
        args.retain(|arg| {
            !flags::is_harmless_option(arg) || !essence(before).contains(&essence(std::slice::from_ref(arg)).concat())
        });
        before.extend(args);
    }
    joined
}

/// The flags among a tool's arguments, or `None` if these are the words of a sentence or a query.
fn stage_flags(words: &[String]) -> Option<Vec<String>> {
    let mut args: Vec<String> = Vec::new();
    let mut has_file = false;
    let mut words = words.iter().peekable();
    while let Some(word) = words.next() {
        let is_flag = pattern!(r"^--?[A-Za-z]").is_match(word);
        match args.last_mut() {
            _ if is_flag && matches!(flags::flag_name(word), "version" | "help") => return None,
            _ if is_flag && flags::takes_next_word(word) => {
                args.push(format!(
                    "{word}={}",
                    words.next_if(|next| *next == "-" || !next.starts_with('-')).map_or("", |v| v)
                ));
            }
            _ if is_flag => args.push(word.trim_end_matches([',', '.']).to_owned()),
            // The quotes around a pass's options were lost.
            Some(last)
                if last.contains('=') && pattern!(r"^[a-z][a-z0-9-]*=|^[a-z]+(?:-[a-z0-9]+)+$").is_match(word) =>
            {
                last.extend([" ", word]);
            }
            _ if pattern!(r"[./\\%$]\S|^-$").is_match(word) => has_file = true,
            None if !words.peek().is_some_and(|next| next.starts_with('-')) => break,
            _ => {}
        }
    }
    (has_file || !args.is_empty()).then_some(args)
}

/// The flags that a title or a sentence names.
fn mentioned(line: &str) -> Option<Command> {
    let flag = pattern!(
        r"(?:^|[\s(\]])(--[a-z][a-z0-9-]+|-[a-z][a-z0-9]*-[a-z0-9-]+)|`(--?[a-z][a-z0-9-]{2,})|`([a-z0-9-]{3,})` pass"
    );
    let flags = flag.captures_iter(line).filter_map(|found| found.iter().skip(1).flatten().next());
    let args: Vec<String> = flags.map(|flag| format!("--{}", flag.as_str().trim_start_matches('-'))).collect();
    (!args.is_empty()).then_some(Command { args, source: Source::Mention })
}
