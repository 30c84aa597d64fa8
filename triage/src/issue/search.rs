//! Finds the commands in a report, and keeps only their tools and flags.

use lazy_regex::regex;

use super::command::{Command, MAX_FOUND, Source};
use super::lit::{Features, in_comments};
use super::shell::Session;
use super::{Document, Form, MAX_COMMANDS, Notes, flags, repair, script, words};
use crate::tool::flags::flag_name;

/// No command goes on for more lines than this.
const MAX_LINES: usize = 200;

pub(super) fn find(document: &Document, notes: &mut Notes) -> Vec<Command> {
    let mut commands = Vec::new();
    let mut session = Session::of_report();
    let texts = document.pieces.iter().map(|piece| if piece.form == Form::Program { "" } else { &piece.text });
    for (piece, script) in document.pieces.iter().zip(script::spelled_out(&texts.collect::<Vec<_>>())) {
        commands.extend(in_comments(&piece.text, Features::default(), notes));
        if piece.form != Form::Program && commands.len() < MAX_FOUND {
            commands.extend(in_text(&script, &mut session, notes));
            commands.extend(super::python::command(&piece.text));
            let dump = regex!(r"IR Dump Before \S+? ?(?:\(([a-z][a-z0-9-]*)\)|: ([a-z][a-z0-9-]*))");
            let pass = dump.captures_iter(&piece.text).last().and_then(|dump| dump.get(1).or(dump.get(2)));
            commands.extend(pass.map(|pass| Command::new(vec![format!("--{}", pass.as_str())], Source::IrDump)));
        }
    }
    let prose = document.pieces.iter().filter(|piece| piece.form == Form::Prose);
    let mut sentences = prose.flat_map(|piece| piece.text.lines()).filter(|line| !line.trim_start().starts_with("//"));
    commands.extend(sentences.find(|line| !mentioned(line).is_empty()).map(|line| {
        let prose = document.prose();
        Command::new(mentioned(line).into_iter().map(|flag| with_options(flag, &prose)).collect(), Source::Mention)
    }));
    commands
}

/// Orders the commands, takes out what is unsafe, and drops repeats and guesses that something better makes needless.
pub(super) fn usable(mut commands: Vec<Command>, inputs: &[String], notes: &mut Notes) -> Vec<Command> {
    // What only says "run the trailer" has no flags of its own.
    if commands.iter().any(|command| command.source == Source::Reproducer) {
        commands.retain(|command| command.source == Source::Reproducer || !command.essence().concat().is_empty());
    }
    commands.sort_by_key(|command| command.source);
    let best = commands.first().map_or(Source::Mention, |command| command.source);
    commands.retain(|command| command.source < Source::Mention || command.source == best);
    let scripts_unsafe_pass = inputs.iter().any(|input| flags::scripts_unsafe_pass(input));
    let mut usable: Vec<Command> = Vec::new();
    for command in commands {
        let command = command.filtered(scripts_unsafe_pass, notes);
        // A stack dump shows only the tool of a pipe that crashed, and not what that was given.
        let is_part =
            |known: &Command| known.source == Source::StackDump && command.essence()[1..].contains(&known.essence()[0]);
        usable.retain(|known| !is_part(known));
        if !usable.iter().any(|known| known.essence() == command.essence()) {
            usable.push(command);
        }
    }
    if best == Source::Mention && !usable.is_empty() {
        notes.add("The report has no command; the flags come from its prose.");
    }
    if usable.len() > MAX_COMMANDS {
        notes.add(format!("Only the first {MAX_COMMANDS} of {} commands are tried.", usable.len()));
        usable.truncate(MAX_COMMANDS);
    }
    usable
}

fn in_text(text: &str, session: &mut Session, notes: &mut Notes) -> Vec<Command> {
    let start = regex!(
        r#"(?x)
        (?P<dump>Program\ arguments:\ *)
        |(?P<lead>^[\s`]*|[`$\#❯%>+:：|]\ *|(?-u:\b)(?:not|--crash|--args|time|timeout\ \S+)\ +|\s)
        "?[^\s`'"]*(?:(?-u:\b)opt
        |(?P<other>-translate|-compile|-runner|firtool|onnx-mlir|(?-u:\b)tco))(?:-[0-9]+)?(?:\.exe)?"?\ +\S"#
    );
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
        let first = &line[lead.end()..];
        let in_sentence = lead.start() > 0 && lead.as_str() == " " && !line.contains(".mlir");
        let source = match found.name("dump") {
            Some(_) => Source::StackDump,
            None if in_sentence => Source::Mention,
            None => Source::Text,
        };
        let unwrapped = unwrapped(first, &lines[at..])
            .and_then(|line| session.clone().commands(&repair::command(&line, &mut Notes::default()), source).pop());
        let (command, used) = continued(first, &lines[at..]);
        at += used;
        let mut found = session.commands(&repair::command(&command, notes), source);
        if let Some(last) = found.last_mut() {
            last.unwrapped = unwrapped.filter(|other| other.invocations != last.invocations).map(Box::new);
        }
        commands.extend(found.into_iter().filter(|command| source != Source::Mention || !command.args().is_empty()));
    }
    commands
}

/// A command as it reads if its line breaks fell in mid-word, where they could have.
fn unwrapped(first: &str, following: &[&str]) -> Option<String> {
    let (mut command, mut is_changed) = (first.trim_end().to_owned(), false);
    for next in following.iter().take(MAX_LINES).map(|line| line.trim_end()) {
        let in_word = |c: char| c.is_ascii_alphanumeric() || "-_.=(){}".contains(c);
        let is_cut = command.ends_with(in_word) && (!next.starts_with("--") || command.ends_with('-'));
        let is_rest =
            regex!(r"^[-a-z0-9_.=(){},'\x22]+(?:$|`| +[-|>]| +\S+\.mlir| +[a-z-]+=)").is_match(next.trim_start());
        let is_more = continued(&command, &[next]).1 > 0;
        if is_cut && is_rest && (!is_more || !next.starts_with(' ')) && !command.contains('`') {
            is_changed = true;
            command.push_str(next.trim_start());
        } else if is_more {
            command = continued(&command, &[next]).0;
        } else {
            break;
        }
    }
    is_changed.then_some(command)
}

/// A command with the lines that continue it, and how many those are.
fn continued(first: &str, following: &[&str]) -> (String, usize) {
    let mut command = first.trim_end().to_owned();
    let mut used = 0;
    for next in following.iter().take(MAX_LINES).map(|line| line.trim()) {
        let is_escaped = command.ends_with(['\\', '^', '|']);
        let is_more_flags = regex!(r"^--?[a-z]|^\|").is_match(next) && !command.contains('`');
        if next.is_empty() || !(is_escaped || is_more_flags || words::is_unfinished(&command)) {
            break;
        }
        command.truncate(command.trim_end_matches(['\\', '^']).len());
        command.extend([" ", next]);
        used += 1;
    }
    (command, used)
}

/// The flags that a title or a sentence names.
pub(super) fn mentioned(line: &str) -> Vec<String> {
    let flag = regex!(
        r"(?:^|[\s(\]])(--[a-z][a-z0-9-]+|-[a-z][a-z0-9]*-[a-z0-9-]+)|`(--?[a-z][a-z0-9-]{2,})|`([a-z0-9-]{3,})` pass"
    );
    let flags = flag.captures_iter(line).filter_map(|found| found.iter().skip(1).flatten().next());
    flags.map(|flag| format!("--{}", flag.as_str().trim_start_matches('-'))).collect()
}

/// A flag with the first options that any sentence gives it.
pub(super) fn with_options(flag: String, prose: &str) -> String {
    let valued = regex!(r#"`--?([a-z][a-z0-9-]+=[^`\n]+)|[\s(]--?([a-z][a-z0-9-]+=(?:"[^"\n]*"|'[^'\n]*'|\S*\w))"#);
    let mut found = valued.captures_iter(prose).filter_map(|found| found.get(1).or(found.get(2)));
    let own = found.find(|found| flag_name(found.as_str()) == flag_name(&flag));
    own.and_then(|own| words::split(&format!("--{}", own.as_str())).into_iter().next()).unwrap_or(flag)
}
