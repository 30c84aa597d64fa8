//! What the directives of a test mean to lit.

use lazy_regex::regex;
use regex::Captures;

use super::command::MAX_FOUND;
use super::shell::Session;
use super::{Command, Notes, Source, flags, repair};
use crate::text::one_line;

/// Definitions that use one another can double a line with each.
const MAX_LINE_BYTES: usize = 1 << 20;
/// Stands for `%%` while the other substitutions are made.
const PERCENT: &str = "\u{e000}";

/// What is known of the features that a lit configuration would have.
#[derive(Clone, Copy, Default)]
pub(crate) struct Features {
    pub(crate) asserts: Option<bool>,
}

pub(crate) struct Test {
    /// Without what is unsafe.
    pub(crate) commands: Vec<Command>,
    pub(crate) has_run_lines: bool,
    /// `XFAIL:` applies.
    pub(crate) is_expected_to_fail: bool,
    /// The `REQUIRES:` or `UNSUPPORTED:` line for which lit would not run it.
    pub(crate) unsupported: Option<String>,
}

impl Test {
    pub(crate) fn read(text: &str, features: Features) -> Self {
        let (directives, mut notes) = (directives(text), Notes::default());
        let holding = |keyword: &str, value: bool| {
            let lines = directives.iter().filter(|(own, _)| *own == keyword);
            let mut conditions = lines.flat_map(|(_, line)| line.split(','));
            let found = conditions.find(|condition| features.evaluate(condition) == Some(value))?;
            Some(format!("{keyword}: {}", one_line(found.trim(), 100)))
        };
        let unsafe_script = flags::scripts_unsafe_pass(text);
        let commands = in_comments(text, features, &mut notes).into_iter();
        Self {
            commands: commands.map(|command| command.filtered(unsafe_script, &mut notes)).collect(),
            has_run_lines: directives.iter().any(|(keyword, _)| *keyword == "RUN"),
            is_expected_to_fail: holding("XFAIL", true).is_some(),
            unsupported: holding("REQUIRES", false).or_else(|| holding("UNSUPPORTED", true)),
        }
    }
}

/// The safe flags of each opt command in the `RUN:` lines of a test.
pub(crate) fn run_lines(test: &str) -> Vec<Vec<String>> {
    let commands = Test::read(test, Features::default()).commands;
    commands.iter().map(Command::args).collect()
}

/// `RUN:` lines, `//TOOL ...`, and the bare flags after `// ARGS:` or an old reproducer's `// configuration:`.
pub(super) fn in_comments(text: &str, features: Features, notes: &mut Notes) -> Vec<Command> {
    let comment = regex!(r"(?m)^[ \t]*// *(?:(?:ARGS|configuration):(.*)|(\S*opt(?:-[0-9]+)? +[-%\w./]+.*))");
    let mut commands = run_commands(text, features, notes);
    for found in comment.captures_iter(text).take(MAX_FOUND) {
        let line = found.get(1).map_or_else(|| found[2].to_owned(), |flags| format!("opt {}", flags.as_str()));
        commands.extend(Session::of_report().commands(&repair::command(&line, notes), Source::RunLine));
    }
    commands
}

/// The commands of the `RUN:` lines, as they are written.
fn run_commands(text: &str, features: Features, notes: &mut Notes) -> Vec<Command> {
    let (mut session, mut commands) = (Session::of_lit_test(), Vec::new());
    let mut definitions: Vec<(String, String)> = Vec::new();
    for (keyword, line) in directives(text) {
        let line = line.replace("%%", PERCENT);
        match (keyword, line.split_once('=')) {
            ("RUN", _) if commands.len() < MAX_FOUND => {
                let mut line = features.choose_branches(&line);
                // The latest definition is applied first, so it may use the earlier ones.
                for (name, value) in definitions.iter().rev() {
                    if line.len() + line.matches(name.as_str()).count() * value.len() < MAX_LINE_BYTES {
                        line = line.replace(name, value);
                    }
                }
                let line = repair::command(&features.choose_branches(&line), notes);
                let undefined = regex!(r"(?:^|[ |])(%\{[\w:-]+\}|%[\w-]{3,})")
                    .captures(line.split("FileCheck").next().unwrap_or_default());
                let undefined = undefined.filter(|name| !regex!(r"^%t|opt$|utils|runtime|lib").is_match(&name[1]));
                for mut command in session.commands(&line.replace(PERCENT, "%"), Source::RunLine) {
                    let why =
                        |name: &Captures<'_>| format!("only lit's configuration knows what `{}` stands for", &name[1]);
                    command.omission = command.omission.or(undefined.as_ref().map(why));
                    commands.push(command);
                }
            }
            ("DEFINE" | "REDEFINE", Some((name, value))) => {
                let (name, value) = (name.trim().to_owned(), value.trim().to_owned());
                match definitions.iter_mut().find(|(own, _)| *own == name) {
                    Some(definition) => definition.1 = value,
                    None => definitions.extend(name.starts_with("%{").then_some((name, value))),
                }
            }
            _ => {}
        }
    }
    commands
}

/// Each keyword with its text, continued lines joined, up to `END.`.
fn directives(text: &str) -> Vec<(&str, String)> {
    let directive =
        regex!(r"(?m)^[ \t]*(?://|;).*?(?:(RUN|REDEFINE|DEFINE|XFAIL|REQUIRES|UNSUPPORTED):(.*)|END\.[ \t]*$)");
    let mut directives: Vec<(&str, String)> = Vec::new();
    for found in directive.captures_iter(text) {
        let Some((keyword, rest)) = found.get(1).zip(found.get(2)) else { break };
        match directives.last_mut().filter(|(last, line)| *last == keyword.as_str() && line.ends_with('\\')) {
            Some((_, line)) => {
                line.pop();
                line.extend([" ", rest.as_str().trim()]);
            }
            None => directives.push((keyword.as_str(), rest.as_str().trim().to_owned())),
        }
    }
    directives
}

impl Features {
    /// Expands `%if CONDITION %{ A %} %else %{ B %}`, innermost first. A feature that is not known is absent.
    fn choose_branches(self, line: &str) -> String {
        let conditional = regex!(
            r"(?x)
            %if\ ([^%]*)%\{((?:[^%]|%[^{}]|%\{[\w:-]+\})*)%\}
            (?:\s*%else\s*%\{((?:[^%]|%[^{}]|%\{[\w:-]+\})*)%\})?(\s*%else)?"
        );
        let mut line = line.to_owned();
        while let Some(found) = conditional.captures_iter(&line).find(|found| found.get(4).is_none()) {
            let chosen = found.get(if self.evaluate_with(&found[1], Some(false)) == Some(true) { 2 } else { 3 });
            let (range, chosen) = (found.get_match().range(), chosen.map_or("", |text| text.as_str()).to_owned());
            line.replace_range(range, &chosen);
        }
        line
    }

    /// `None` where it depends on a feature that is not known.
    fn evaluate(self, condition: &str) -> Option<bool> {
        self.evaluate_with(condition, None)
    }

    fn evaluate_with(self, condition: &str, unknown: Option<bool>) -> Option<bool> {
        let value = |name: &str| match name {
            "*" | "true" | "system-linux" | "shell" | "native" => Some(true),
            "asserts" => self.asserts.or(unknown.map(|_| true)),
            _ if name == "false" || name.starts_with("system-") || name.contains("windows") => Some(false),
            _ => unknown,
        };
        let mut text = regex!(r"(?:\{\{.*?\}\}|[^\s()!&|])+")
            .replace_all(condition, |name: &Captures<'_>| digit(value(&name[0])))
            .replace(' ', "");
        // Each round removes the innermost operators, so no nesting is too deep.
        let rules = [
            regex!(r"!([012])"),
            regex!(r"\(([012])\)"),
            regex!(r"([012])&&([012])"),
            regex!(r"(^|[(|])([012])\|\|([012])($|[)|])"),
        ];
        while let Some((rule, found)) =
            rules.iter().enumerate().find_map(|(rule, it)| Some((rule, it.captures(&text)?)))
        {
            let result = match rule {
                0 => digit(truth(&found[1]).map(|value| !value)).to_owned(),
                1 => found[1].to_owned(),
                2 => Ord::min(&found[1], &found[2]).to_owned(),
                _ => [&found[1], Ord::max(&found[2], &found[3]), &found[4]].concat(),
            };
            text.replace_range(found.get_match().range(), &result);
        }
        truth(&text)
    }
}

/// In this order, `and` is the least of two values and `or` the greatest.
fn digit(value: Option<bool>) -> &'static str {
    value.map_or("1", |value| if value { "2" } else { "0" })
}

fn truth(digit: &str) -> Option<bool> {
    [("0", false), ("2", true)].into_iter().find(|(own, _)| *own == digit).map(|(_, value)| value)
}
