//! A fixed bucket as a finished lit test, with what the fixed build prints.

use indexmap::IndexSet;
use lazy_regex::regex;

use super::lit::{DIRECTIVES, lit_command};
use super::private::{Published, without_folders};
use super::shown_program;
use crate::explain::{Expected, Part, VERIFYING};
use crate::store::Bucket;
use crate::text::{one_line, printable};
use crate::tool::flags::with_flags;

pub(crate) fn regression_test(bucket: &Bucket, parts: &[Part]) -> anyhow::Result<String> {
    let example = Published::of(bucket)?;
    let command = lit_command(&[example.target.common_name()], "%s", &with_flags(&example.args, &VERIFYING));
    let has_output = parts.iter().any(|part| matches!(part.expected, Expected::Output(_)));
    let title = format!("This used to fail: {}", without_folders(&bucket.subject().title));
    let comments: String =
        [&*title].into_iter().chain(bucket.url()).map(|it| format!("// {}\n", one_line(it, 300))).collect();
    let parts = parts.iter().map(|Part { program, expected }| {
        let checks = if let Expected::Output(output) = expected { check_lines(output) } else { String::new() };
        checks + &program.lines().map(|line| shown_program(line) + "\n").collect::<String>()
    });
    let body = format!("{comments}\n{}", parts.collect::<Vec<_>>().join("\n// -----\n\n"));
    let guard = if DIRECTIVES.iter().any(|directive| body.contains(directive)) { "// END.\n" } else { "" };
    Ok(format!("// RUN: {command}{}\n{guard}\n{body}", if has_output { " | FileCheck %s" } else { "" }))
}

/// Directives for these lines, whatever their values are called.
fn check_lines(output: &str) -> String {
    let (mut names, mut text, mut directive) = (IndexSet::new(), String::new(), "CHECK:     ");
    for line in output.lines().map(printable) {
        if line.trim().is_empty() {
            directive = "CHECK:     ";
            continue;
        }
        let pattern = regex!(r"%\w+|\[\[|\{\{").replace_all(&line, |found: &regex::Captures<'_>| match &found[0] {
            "[[" => r"{{\[\[}}".to_owned(),
            "{{" => r"{{[{][{]}}".to_owned(),
            name => match names.insert_full(name.to_owned()) {
                (number, true) => format!("%[[V{number}:[0-9A-Z_a-z]+]]"),
                (number, false) => format!("%[[V{number}]]"),
            },
        });
        text += &format!("// {} {pattern}\n", std::mem::replace(&mut directive, "CHECK-NEXT:"));
    }
    text
}

#[cfg(test)]
mod tests {
    #[test]
    fn values_are_captured_and_filechecks_own_brackets_are_escaped() {
        let expected =
            "// CHECK:      %[[V0:[0-9A-Z_a-z]+]] = a {{\\[\\[}}0]]\n// CHECK-NEXT: b %[[V0]]\n// CHECK:      c\n";
        assert_eq!(super::check_lines("%x = a [[0]]\nb %x\n\nc\n"), expected);
    }
}
