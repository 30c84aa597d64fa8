//! A bucket as a lit test, which fails until the bug is fixed.

use anyhow::Result;

use super::{program_text, trace};
use crate::signature::Kind;
use crate::store::Bucket;
use crate::text::{one_line, shell_command};

/// lit acts on these wherever they stand in a file.
const DIRECTIVES: [&str; 7] = ["RUN:", "XFAIL:", "REQUIRES:", "UNSUPPORTED:", "DEFINE:", "ALLOW_RETRIES:", "END."];

pub(crate) fn lit_test(bucket: &Bucket) -> Result<String> {
    let best = bucket.best();
    let for_lit = |words: &[String]| shell_command(words).replace('%', "%%");
    let tool = for_lit(&[best.target.common_name().to_owned()]);
    let command = format!("{tool} %s {}", for_lit(&best.args));
    let command = command.trim_end();

    let mut comments = vec![format!("Found by a fuzzer: {}", bucket.signature.title())];
    comments.extend(bucket.url().map(str::to_owned));
    let run_lines = match bucket.signature.kind() {
        Kind::RoundTrip => format!("// RUN: {command} > %t\n// RUN: {tool} %t | diff %t -\n"),
        Kind::WrongCode => {
            comments.extend(trace::trimmed(&bucket.log(best)?).lines().take(12).map(str::to_owned));
            comments.push("This test fails until it has FileCheck lines for the right output.".to_owned());
            format!("// RUN: {command} | FileCheck %s\n")
        }
        _ if best.marks.invalid_input => format!("// RUN: not {command}\n"),
        _ => format!("// RUN: {command}\n"),
    };
    let comments: String = comments.iter().map(|comment| format!("// {}\n", one_line(comment, 300))).collect();
    let body = format!("{comments}\n{}\n", program_text(&bucket.case(best)?.input));
    let guard = if DIRECTIVES.iter().any(|directive| body.contains(directive)) { "// END.\n" } else { "" };
    Ok(format!("{run_lines}{guard}\n{body}"))
}
