//! A bucket as a lit test, which fails until the bug is fixed.

use anyhow::Result;

use super::private::{Published, without_folders};
use super::{reading_flags, trace};
use crate::signature::Kind;
use crate::store::Bucket;
use crate::text::{one_line, shell_command};
use crate::tool::flags::{GENERIC, with_flags};

/// lit acts on these wherever they stand in a file.
const DIRECTIVES: [&str; 7] = ["RUN:", "XFAIL:", "REQUIRES:", "UNSUPPORTED:", "DEFINE:", "ALLOW_RETRIES:", "END."];
/// lit sets no limits of its own. These are a campaign's defaults.
const TIME_LIMIT: &str = "timeout 10 ";
const MEMORY_LIMIT: &str = "timeout 60 prlimit --data=2147483648 ";
const FLAKY_RUNS: usize = 10;

pub(crate) fn lit_test(bucket: &Bucket) -> Result<String> {
    let example = Published::of(bucket)?;
    let (kind, marks) = (bucket.signature.kind(), bucket.best().marks);
    let tool = [example.target.common_name()];
    let command = lit_command(&tool, "%s", &example.args);
    let mut comments = vec![format!("Found by a fuzzer: {}", without_folders(&bucket.subject().title))];
    comments.extend(bucket.url().map(str::to_owned));
    let mut run_lines = match kind {
        Kind::RoundTrip => round_trip(bucket, &example),
        Kind::WrongCode => {
            comments.extend(trace::excerpt(&example.log).lines().take(12).map(str::to_owned));
            comments.push("Shakedown interprets the program before and after the passes. Where it is not".to_owned());
            comments.push("installed, replace its line with FileCheck lines for the right output.".to_owned());
            let faults = example.target.faults.as_ref().map(|faults| format!("--faults={faults}"));
            let target = example.target.executable.as_ref().map(|_| format!("--target={}", tool[0])).or(faults);
            vec![command, lit_command(&["shakedown", "check", "--fail-on-finding"], "%s", target.as_slice())]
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

/// Custom syntax prints the same again even where it has lost something, so the generic forms are compared.
fn round_trip(bucket: &Bucket, example: &Published) -> Vec<String> {
    let (tool, reading) = ([example.target.common_name()], reading_flags(&example.args));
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
