//! A bucket as a lit test, which fails until the bug is fixed.

use anyhow::Result;

use super::private::{Published, without_folders};
use super::{execution, reading_flags};
use crate::signature::Kind;
use crate::store::Bucket;
use crate::text::{one_line, printable, shell_command};
use crate::tool::first_error;
use crate::tool::flags::{GENERIC, SPLIT, flag_name, with_flags};
use crate::tool::pack::MARKER;
use crate::verdict::{
    Evidence, LAST_ITERATION, LOG_ACTIONS, RealRuns, flags_of_run, stop_patterns_after, undeclared_dialect,
};

/// lit acts on these wherever they stand in a file.
pub(super) const DIRECTIVES: [&str; 7] =
    ["RUN:", "XFAIL:", "REQUIRES:", "UNSUPPORTED:", "DEFINE:", "ALLOW_RETRIES:", "END."];
/// lit sets no limits of its own. These are a campaign's defaults.
const TIME_LIMIT: &str = "timeout 10 ";
const MEMORY_LIMIT: &str = "timeout 60 prlimit --data=2147483648 ";
const FLAKY_RUNS: usize = 10;
const VARYING_RUNS: usize = 24;
/// A minimized slow program takes a quarter of a second or more.
const SLOW_RUNS: usize = 40;
const SLOW_LIMIT: &str = "timeout 4 ";

pub(crate) fn lit_test(bucket: &Bucket) -> Result<String> {
    let mut example = Published::of(bucket)?;
    let (kind, marks) = (bucket.signature.kind(), bucket.best().marks);
    let command = lit_command(&[example.target.common_name()], "%s", &example.args);
    let mut comments = vec![format!("Found by a fuzzer: {}", without_folders(&bucket.subject().title))];
    comments.extend(bucket.url().map(str::to_owned));
    let mut run_lines = match kind {
        Kind::RoundTrip => round_trip(bucket, &example),
        Kind::WrongCode => vec![wrong_code(&mut example, &mut comments)],
        Kind::UseAfterFree | Kind::UninitializedRead => use_after_free(&example, &command),
        Kind::Nondeterminism => nondeterminism(&example),
        Kind::NonConvergence => {
            vec![
                format!("{TIME_LIMIT}{command}"),
                format!("{} | not {}", logging(&example), grep_iteration(LAST_ITERATION)),
            ]
        }
        Kind::Slow => {
            comments.push("The program is run many times over, so that the limit is far from both times.".to_owned());
            vec![slow(&mut example)]
        }
        Kind::PatternApi if undeclared_dialect(&example.log).is_none() => unreported_change(&example, &command),
        Kind::Refusal if first_error(&example.log).is_some_and(|it| it.starts_with("the pipeline leaves")) => {
            vec![format!("{command} | not grep unrealized_conversion_cast")]
        }
        _ => {
            let limit = match kind {
                Kind::Hang => TIME_LIMIT,
                Kind::OutOfMemory => MEMORY_LIMIT,
                _ => "",
            };
            let advice = "A diagnostic is expected. If the fix accepts this input instead, remove `not`.";
            comments.extend(marks.invalid_input.then(|| advice.to_owned()));
            vec![format!("{limit}{}{command}", if marks.invalid_input { "not " } else { "" })]
        }
    };
    if marks.flaky {
        comments.push("It does not fail every time, so it is run several times.".to_owned());
        run_lines = std::iter::repeat_n(run_lines, FLAKY_RUNS).flatten().collect();
    }
    let run_lines: String = run_lines.iter().map(|line| format!("// RUN: {line}\n")).collect();
    let comments: String = comments.iter().map(|comment| format!("// {}\n", one_line(comment, 300))).collect();
    let body = format!("{comments}\n{}\n", example.program);
    let guard = if DIRECTIVES.iter().any(|directive| body.contains(directive)) { "// END.\n" } else { "" };
    Ok(format!("{run_lines}{guard}\n{body}"))
}

fn command_with(example: &Published, flags: &[&str]) -> String {
    lit_command(&[example.target.common_name()], "%s", &with_flags(&example.args, flags))
}

fn logging(example: &Published) -> String {
    command_with(example, &[LOG_ACTIONS])
}

fn grep_iteration(number: usize) -> String {
    format!("grep -F 'GreedyPatternRewriteIteration({number})'")
}

fn use_after_free(example: &Published, command: &str) -> Vec<String> {
    let poisoned = format!("env {} {command} > %t.poisoned", Kind::UseAfterFree.environment().join(" "));
    match example.log.contains("the run dies") {
        true => vec![poisoned],
        false => vec![poisoned, format!("{command} | diff %t.poisoned -")],
    }
}

fn nondeterminism(example: &Published) -> Vec<String> {
    let command = |number| lit_command(&[example.target.common_name()], "%s", &flags_of_run(&example.args, number));
    let again = (1..VARYING_RUNS).map(|number| format!("{} | diff %t -", command(number)));
    [format!("{} > %t", command(0))].into_iter().chain(again).collect()
}

fn slow(example: &mut Published) -> String {
    example.program = format!("{}\n{MARKER}", example.program);
    let command = lit_command(&[example.target.common_name()], "", &with_flags(&example.args, &[SPLIT]));
    format!("cat{} | {SLOW_LIMIT}{command}", " %s".repeat(SLOW_RUNS))
}

/// With the fix, the pattern either leaves the program alone or says that it has not, which takes a second iteration.
fn unreported_change(example: &Published, command: &str) -> Vec<String> {
    vec![
        format!("{} > %t", command_with(example, &[&stop_patterns_after(0)])),
        format!("{command} | diff %t - || {} | {}", logging(example), grep_iteration(2)),
    ]
}

/// The run line for wrong code. It checks what the program prints if that is fixed, and otherwise that the passes no
/// longer give the wrong output.
fn wrong_code(example: &mut Published, comments: &mut Vec<String>) -> String {
    let summary = example.evidence.as_ref().map_or_else(|| example.log.clone(), Evidence::summary);
    comments.extend(summary.lines().take(12).map(str::to_owned));
    let is_fixed = |evidence: &RealRuns| !evidence.expected.is_empty() && !evidence.expected.contains(['?', '~', '[']);
    if let Some(evidence) = example.evidence.as_ref().and_then(Evidence::real_runs).cloned().filter(is_fixed) {
        let pipe = execution::pipe(example, &evidence, &evidence.after, &example.args);
        let input = |position| if position == 0 { "%s" } else { "" };
        let pipe =
            pipe.iter().enumerate().map(|(position, words)| lit_command(&words[..1], input(position), &words[1..]));
        let (pipe, libraries) =
            (pipe.collect::<Vec<_>>().join(" | "), execution::libraries(&evidence, |name| format!("%{name}")));
        example.program = format!("{}\n\n{}", evidence.program, check_lines("CHECK", &evidence.expected));
        return format!("{pipe} {libraries} | FileCheck %s --match-full-lines --implicit-check-not='{{{{.}}}}'");
    }
    let command = lit_command(&[example.target.common_name()], "%s", &example.args);
    let Some(output) = example.evidence.as_ref().and_then(|evidence| evidence.output.clone()) else {
        comments.push(
            "The wrong output was not kept, so this fails until it has CHECK lines for the right one.".to_owned(),
        );
        return format!("{command} | FileCheck %s");
    };
    comments.push("The last lines are the wrong output. With the fix, check for the right one instead.".to_owned());
    example.program = format!("{}\n\n{}", example.program, check_lines("WRONG", &output));
    format!("{command} | not FileCheck %s --check-prefix=WRONG")
}

/// FileCheck's directives for exactly these lines, one after the other.
fn check_lines(prefix: &str, text: &str) -> String {
    let directive = |(position, line): (usize, &str)| match (position, line.trim()) {
        (_, "") => format!("// {prefix}-EMPTY:"),
        (0, _) => format!("// {prefix}{{LITERAL}}: {}", printable(line)),
        _ => format!("// {prefix}-NEXT{{LITERAL}}: {}", printable(line)),
    };
    text.trim().lines().enumerate().map(directive).collect::<Vec<_>>().join("\n")
}

/// Custom syntax prints the same again even where it has lost something, so the generic forms are compared.
fn round_trip(bucket: &Bucket, example: &Published) -> Vec<String> {
    let (tool, reading) = ([example.target.common_name()], reading_flags(&example.args));
    if bucket.signature.is_of_bytecode() {
        let read_back = lit_command(&tool, "", &with_flags(&reading, &[GENERIC]));
        let text: Vec<_> = example.args.iter().filter(|arg| !flag_name(arg).contains("bytecode")).collect();
        return vec![
            format!("{} | {read_back} > %t", lit_command(&tool, "%s", &with_flags(&text, &[GENERIC]))),
            format!("{} | {read_back} | diff %t -", command_with(example, &["--emit-bytecode"])),
        ];
    }
    let custom = lit_command(&tool, "%s", &example.args);
    if bucket.signature.message().starts_with("the printed text") {
        return vec![format!("{custom} | {}", lit_command(&tool, "", &reading))];
    }
    let generic = lit_command(&tool, "%s", &with_flags(&example.args, &[GENERIC]));
    let read_back = lit_command(&tool, "", &with_flags(&reading, &[GENERIC]));
    vec![
        format!("{custom} | {read_back} > %t.custom"),
        format!("{generic} | {read_back} > %t.generic"),
        "diff %t.generic %t.custom".to_owned(),
    ]
}

/// A command for a `RUN:` line. Only `input` is open to lit's substitutions.
pub(crate) fn lit_command(tool: &[impl AsRef<str>], input: &str, args: &[impl AsRef<str>]) -> String {
    let (tool, args) = (shell_command(tool).replace('%', "%%"), shell_command(args).replace('%', "%%"));
    [&tool, input, &args].into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
}
