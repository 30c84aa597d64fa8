//! Spells out the variables, loops and functions of a report's shell scripts. It only moves text: nothing is run.

use std::collections::{HashMap, HashSet};

use lazy_regex::regex;
use regex::Captures;

use super::words;

/// No value, loop or function is longer, in bytes.
const MAX_LENGTH: usize = 16 << 10;
/// A few lines can stand for any amount of text, so only this many bytes are substituted or repeated in all.
const BUDGET: usize = 1 << 20;
const MAX_DEPTH: usize = 4;

/// The texts with their commands written out in full. What one of them defines holds in all.
pub(super) fn spelled_out(texts: &[&str]) -> Vec<String> {
    let texts: Vec<_> = texts.iter().map(|text| regex!(r"\\[ \t]*\n").replace_all(text, " ")).collect();
    // People write `[--flag]` for a flag that makes the difference, and `<passes>` for what they leave out.
    let notation = regex!(r"[ \t](?:\[(--?[a-z][^\]\n]*)\]|<([A-Za-z](?:[\w -]*\w)?)>)");
    let plain = |found: &Captures| match found.get(1) {
        Some(flag) => format!(" {}", flag.as_str()),
        None => format!(" ${}", found[2].replace([' ', '-'], "_")),
    };
    let texts: Vec<_> = texts.iter().map(|text| notation.replace_all(text, plain)).collect();
    let uses = texts.iter().flat_map(|text| regex!(r"\$\{?=?([A-Za-z_][A-Za-z0-9_]*)").captures_iter(text));
    let mut script = Script { used: uses.map(|found| found[1].to_owned()).collect(), ..Script::default() };
    let mut read = || texts.iter().map(|text| script.block(text, 0)).collect();
    // People also explain a name after they have used it.
    read();
    read()
}

/// Of a line that only prints or compares what other commands print, those commands.
fn inner_commands(line: &str) -> Option<String> {
    regex!(r"^[ \t]*(?:[$>❯] )?(?:echo|printf|diff|cmp|test|if|\[+) ").find(line)?;
    let inner = regex!(r#"[$<]\(((?:"[^"]*"|'[^']*'|[^()"'])*)\)"#).captures_iter(line);
    Some(inner.map(|found| found[1].to_owned() + "\n").collect()).filter(|lines: &String| !lines.is_empty())
}

#[derive(Default)]
struct Script {
    /// The names that stand after a `$` somewhere. Any other `a=b` may be a pass's option.
    used: HashSet<String>,
    values: HashMap<String, String>,
    functions: HashMap<String, String>,
    called: HashSet<String>,
    spent: usize,
}

impl Script {
    fn block(&mut self, mut text: &str, depth: usize) -> String {
        let mut lines = String::new();
        while !text.is_empty() {
            let near = (MAX_LENGTH..MAX_LENGTH + 4).find_map(|end| text.get(..end)).unwrap_or(text);
            let length = (self.assignment(near, depth, &mut lines))
                .or_else(|| self.repetition(near, depth, &mut lines))
                .or_else(|| self.definition(near))
                .unwrap_or_else(|| {
                    let line = text.split_inclusive('\n').next().unwrap_or(text);
                    let line_with_values = self.substituted(&inner_commands(line).unwrap_or_else(|| line.to_owned()));
                    lines.push_str(&self.with_calls(&line_with_values, depth));
                    line.len()
                });
            text = &text[length..];
        }
        lines
    }

    /// Like the next two, this gives the length of what it has read from the start of `text`.
    fn assignment(&mut self, text: &str, depth: usize, lines: &mut String) -> Option<usize> {
        let start = regex!(
            r"^(?:[^`\n]*`)?[ \t]*(?:[$>❯] )?(?:(?:export|local|readonly|declare)(?: -\w)? )?([A-Za-z_]\w*)(\+?)="
        );
        let start = start.captures(text).filter(|start| self.used.contains(&start[1]))?;
        let value = regex!(
            r#"(?xs)
            ^(?:"?\$\((?P<command>(?:"[^"]*"|'[^']*'|[^)"'])*)\)\S*
            |\((?P<array>(?:\#[^\n]*|"[^"]*"|'[^']*'|[^)"'])*)\)
            |(?:"(?:[^"\\]|\\.)*"|'[^']*'|[^\s;&|`"'])*)[\ \t;&]*"#
        );
        let value = value.captures(&text[start[0].len()..])?;
        let text = match (value.name("command"), value.name("array")) {
            (Some(command), _) => {
                lines.extend([&self.inner(command.as_str(), depth), "\n"]);
                return Some(start[0].len() + value[0].len());
            }
            (_, Some(array)) => regex!(r"(?:^|\s)#.*|\n").replace_all(array.as_str(), " ").into_owned(),
            _ => words::split(&value[0]).join(" "),
        };
        let text = self.substituted(&text);
        let old = self.values.remove(&start[1]).filter(|_| !start[2].is_empty());
        self.values.insert(start[1].to_owned(), old.map_or_else(|| text.clone(), |old| format!("{old} {text}")));
        Some(start[0].len() + value[0].len())
    }

    fn repetition(&mut self, text: &str, depth: usize, lines: &mut String) -> Option<usize> {
        let head = regex!(r"^[ \t]*(?:[$>❯] )?for (\w+) in ([^;\n]*)[;\n]\s*do\s").captures(text)?;
        let rest = &text[head[0].len()..];
        let mut open = 1;
        let end = regex!(r"[;\n]\s*(?:do|done)(?-u:\b)").find_iter(rest).find(|word| {
            open += if word.as_str().ends_with("done") { -1 } else { 1 };
            open == 0
        })?;
        for value in words::split(&self.substituted(&head[2])) {
            self.values.insert(head[1].to_owned(), value);
            lines.extend([&self.inner(&rest[..end.start()], depth), "\n"]);
        }
        Some(head[0].len() + end.end())
    }

    /// A function that is never called stays in the text, as the only trace of its command.
    fn definition(&mut self, text: &str) -> Option<usize> {
        let head = regex!(r"^[ \t]*(?:[$>❯] )?(?:function )?([A-Za-z_][\w-]*) ?\(\)\s*\{").captures(text)?;
        let rest = &text[head[0].len()..];
        let end = regex!(r"[;\n][ \t]*\}").find(rest)?;
        self.functions.insert(head[1].to_owned(), rest[..end.start()].to_owned());
        self.called.contains(&head[1]).then_some(head[0].len() + end.end())
    }

    fn with_calls(&mut self, line: &str, depth: usize) -> String {
        if self.functions.is_empty() {
            return line.to_owned();
        }
        let call = regex!(
            r#"(?m)(^[ \t]*(?:[$>❯] )?|[|;&] *)([A-Za-z_][\w-]*)((?:[ \t](?:"[^"]*"|'[^']*'|[^|;&<>#)"'\n])*)?)"#
        );
        let inlined = call.replace_all(line, |call: &Captures| {
            let body = self.functions.get(&call[2]).filter(|_| !line.contains(&format!("{}()", &call[2]))).cloned();
            let Some(body) = body else { return call[0].to_owned() };
            self.called.insert(call[2].to_owned());
            let mut given = words::split(&call[3]).into_iter();
            let mut bound = vec![("@".to_owned(), call[3].to_owned()), ("*".to_owned(), call[3].to_owned())];
            bound.extend((1..=9).map(|place| (place.to_string(), given.next().unwrap_or_default())));
            self.values.extend(bound.iter().cloned());
            let body = self.inner(&body, depth);
            bound.iter().for_each(|(name, _)| drop(self.values.remove(name)));
            format!("{}{} ", &call[1], body.trim())
        });
        inlined.into_owned()
    }

    fn inner(&mut self, body: &str, depth: usize) -> String {
        self.spent += body.len() + 1;
        if depth < MAX_DEPTH && self.spent < BUDGET { self.block(body, depth + 1) } else { String::new() }
    }

    /// A variable without a value stays as it is, unless its name and place say that it is a tool.
    fn substituted(&mut self, line: &str) -> String {
        let variable = regex!(
            r#"(?x)
            "\$(?:\{(?P<list>\w+)\[@\]\}|\{?(?P<all>@)\}?)"
            |\$(?:\{=?(?P<braced>\w+|[@*])(?:\[[@*]\])?(?::?[-=](?P<default>[^}]*))?\}|(?P<bare>[A-Za-z_]\w*|[1-9@*]))"#
        );
        let substituted = variable.replace_all(line, |found: &Captures| {
            let name = ["list", "all", "braced", "bare"].iter().find_map(|group| found.name(group));
            let name = name.map_or("", |name| name.as_str());
            let default = found.name("default").map(|default| default.as_str());
            let value = self.values.get(name).map(String::as_str).filter(|it| !it.is_empty() || default.is_none());
            if let Some(value) = value.or(default).filter(|_| self.spent < BUDGET) {
                self.spent += value.len();
                return value.to_owned();
            }
            let before = line[..found.get(0).map_or(0, |all| all.start())].trim_end_matches([' ', '\t', '"']);
            let starts_command = before.is_empty() || before.ends_with(['|', ';', '&', '$', '`']);
            match regex!(r"(?i)(?:^|_|mlir)(opt|translate|runner)$").captures(name).filter(|_| starts_command) {
                Some(tool) => format!("mlir-{}", tool[1].to_lowercase()),
                None => found[0].to_owned(),
            }
        });
        substituted.into_owned()
    }
}
