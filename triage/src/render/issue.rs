//! A bucket as a Markdown issue, in the shape that LLVM's maintainers ask for.

use anyhow::Result;

use super::{program_text, trace};
use crate::issue::INPUT_HEADING;
use crate::signature::{Kind, Signature};
use crate::store::{Bucket, Marks};
use crate::text::{one_line, printable, shell_command};
use crate::tool::flags::pass_names;

const INPUT_FILE: &str = "input.mlir";

pub(crate) fn issue(bucket: &Bucket) -> Result<String> {
    let best = bucket.best();
    let tool = best.target.common_name().to_owned();
    let mut words = match &best.target.faults {
        Some(faults) => vec!["shakedown".to_owned(), "opt".to_owned(), format!("--faults={faults}")],
        None => vec![tool.clone()],
    };
    words.extend(best.args.iter().cloned().chain([INPUT_FILE.to_owned()]));
    let mut log = trace::trimmed(&bucket.log(best)?);
    if Signature::from_log(&log, None).as_ref() != Some(&bucket.signature) {
        log = format!("{}\n{log}", bucket.signature.statement()?).trim_end().to_owned();
    }

    let mut parts = vec![format!("# {}", title(bucket, &tool)), introduction(bucket)];
    if !best.target.version.is_empty() {
        parts.extend(["### Version".to_owned(), fenced("", &best.target.version)]);
    }
    parts.extend([INPUT_HEADING.to_owned(), fenced("mlir", program_text(&bucket.case(best)?.input))]);
    parts.extend(["### Command".to_owned(), fenced("sh", &shell_command(words))]);
    parts.extend(["### Output".to_owned(), fenced("", &log)]);
    Ok(parts.join("\n\n") + "\n")
}

fn title(bucket: &Bucket, tool: &str) -> String {
    let project = inline(tool.strip_suffix("-opt").unwrap_or(tool));
    let culprit = one_line(&bucket.signature.title(), 180)
        .split('`')
        .enumerate()
        .map(|(index, part)| if index % 2 == 1 { code(part) } else { inline(part) })
        .collect::<String>();
    match pass_names(&bucket.best().args).as_slice() {
        [pass] if bucket.signature.kind().is_crash() => {
            format!("[{project}] {} crashes in {culprit}", code(&format!("--{pass}")))
        }
        _ => format!("[{project}] {culprit}"),
    }
}

fn introduction(bucket: &Bucket) -> String {
    let Marks { flaky, invalid_input, unregistered_ops, reduced, absurd_input, generic_form } = bucket.best().marks;
    let kind = bucket.signature.kind();
    let sentences = [
        (true, "This was found by a fuzzer (Shakedown), not in real use."),
        (reduced, "The input was minimized automatically."),
        (!reduced, "The input has not been minimized."),
        (kind == Kind::Hang, "The command does not finish; it was stopped at a time limit."),
        (kind == Kind::OutOfMemory, "The command runs out of memory."),
        (kind == Kind::InvalidOutput, "The input verifies, but the IR after the pass does not."),
        (kind == Kind::RoundTrip, "What the command prints changes when it is parsed and printed again."),
        (kind == Kind::WrongCode, "The program gives other results after the passes, by Shakedown's interpreter."),
        (invalid_input, "The input is not valid IR, so a diagnostic is expected."),
        (unregistered_ops, "It needs unregistered ops."),
        (absurd_input, "It needs input that is unlikely in real use."),
        (generic_form, "It needs the generic form."),
        (flaky, "It does not fail every time."),
        (bucket.signature.planted_fault().is_some(), "This fault is planted in the built-in pipeline."),
    ];
    sentences.into_iter().filter_map(|(applies, sentence)| applies.then_some(sentence)).collect::<Vec<_>>().join(" ")
}

fn longest_backtick_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

fn fenced(language: &str, text: &str) -> String {
    let fence = "`".repeat(longest_backtick_run(text).max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", printable(text))
}

/// Backslashes do not stop a tracker from making links and mentions, so all but plain words become code.
fn inline(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || " .,:;'\"()-+".contains(c);
    if text.chars().all(is_plain) && !text.contains("www.") {
        return text.to_owned();
    }
    match text.strip_prefix(": ") {
        Some(rest) => format!(": {}", code(rest)),
        None => format!(" {} ", code(text)),
    }
}

fn code(text: &str) -> String {
    let text = one_line(text, usize::MAX).replace('`', "'");
    if text.is_empty() { text } else { format!("`{text}`") }
}
