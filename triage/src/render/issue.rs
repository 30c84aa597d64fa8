//! A bucket as a Markdown issue, in the shape that LLVM's maintainers ask for.

use anyhow::Result;

use super::markdown::{code, fenced, inline};
use super::private::{self, Published, without_folders};
use super::{execution, links, reading_flags, shown_program, trace};
use crate::issue::INPUT_HEADING;
use crate::signature::{Kind, Signature};
use crate::store::{Bucket, Marks, Subject};
use crate::text::{one_line, printable, shell_command};
use crate::tool::flags::has_flag;
use crate::verdict::{Evidence, RealRun, RealRuns};

const INPUT_FILE: &str = "input.mlir";

pub(crate) fn issue(bucket: &Bucket) -> Result<String> {
    let (example, subject) = (Published::of(bucket)?, bucket.subject());
    let title = format!("# {}", title(bucket, &subject, example.target.common_name()));
    let mut parts = vec![title, introduction(bucket, &example), reminder(bucket, &subject)];
    for (what, commit) in [("It first fails at", &bucket.introduced_by), ("It no longer fails from", &bucket.fixed_by)]
    {
        parts.extend(
            commit.iter().map(|it| format!("{what} {} ({}), by bisection.", inline(&it.id), code(&it.subject))),
        );
    }
    if !example.target.version.is_empty() {
        parts.extend(["### Version".to_owned(), fenced("", &example.target.version)]);
    }
    let evidence = example.evidence.as_ref().and_then(Evidence::real_runs);
    let program = evidence.as_ref().map_or(&example.program, |evidence| &evidence.program);
    parts.extend([INPUT_HEADING.to_owned(), fenced("mlir", &shown_program(program))]);
    let mut log = String::new();
    if let Some(evidence) = &evidence {
        parts.extend(real_runs(&example, evidence));
    } else {
        parts.extend(["### Command".to_owned(), command(bucket, &example)]);
        log = trace::excerpt(&example.log);
    }
    parts.extend(links::compiler_explorer(&example).map(|link| format!("[Run it on Compiler Explorer]({link})")));
    if !log.is_empty() {
        parts.extend(["### Output".to_owned(), fenced("", &log)]);
    }
    parts.extend(private::explanation(bucket).map(|text| format!("### Likely cause\n\n{}", fenced("text", &text))));
    if Signature::from_log(&log, None).as_ref() != Some(&bucket.signature) {
        // This is for reading the issue back. As JSON escapes, these characters cannot end the comment.
        let statement = without_folders(&bucket.signature.statement()?).replace('>', "\\u003e").replace('`', "\\u0060");
        parts.push(format!("<!--\n{}\n-->", printable(&statement)));
    }
    Ok(parts.join("\n\n") + "\n")
}

fn title(bucket: &Bucket, subject: &Subject, tool: &str) -> String {
    let project = inline(tool.strip_suffix("-opt").unwrap_or(tool));
    let culprit = one_line(&without_folders(&subject.title), 180)
        .split('`')
        .enumerate()
        .map(|(index, part)| if index % 2 == 1 { code(part) } else { inline(part) })
        .collect::<String>();
    let names_function = bucket.signature.function().is_some() && !bucket.signature.tied_to_build();
    match subject.passes.as_slice() {
        [pass] if bucket.signature.kind().is_crash() && names_function => {
            format!("[{project}] {} crashes in {culprit}", code(&format!("--{pass}")))
        }
        _ => format!("[{project}] {culprit}"),
    }
}

/// For whoever files it. A tracker does not show a comment.
fn reminder(bucket: &Bucket, subject: &Subject) -> String {
    let review = "Before you file this, read it and run it yourself: maintainers want a person to review each report.";
    let search = links::tracker_search(bucket, subject).map(|link| format!("Has it been reported already? {link}\n"));
    format!("<!--\n{review}\n{}-->", search.unwrap_or_default())
}

fn command(bucket: &Bucket, example: &Published) -> String {
    if let Some(python) = &example.target.python {
        return fenced("python", &python.script(&example.args, INPUT_FILE));
    }
    let tool = example.tool(example.target.common_name());
    let command = shell_command(tool.iter().chain(&example.args).chain([&INPUT_FILE.to_owned()]));
    let reader = shell_command(tool.iter().chain(&reading_flags(&example.args)));
    let lacks_bytecode = bucket.signature.is_of_bytecode() && !has_flag(&example.args, "--emit-bytecode");
    let command = match bucket.signature.kind() {
        Kind::RoundTrip if lacks_bytecode => format!("{command} --emit-bytecode | {reader}"),
        Kind::RoundTrip => format!("{command} | {reader}"),
        Kind::Nondeterminism => format!("for run in $(seq 20); do {command} | cksum; done"),
        kind => [kind.environment(), vec![command]].concat().join(" "),
    };
    fenced("sh", &command)
}

/// The two commands of the usual report, each with what it prints.
fn real_runs(example: &Published, evidence: &RealRuns) -> Vec<String> {
    let shown = |run: &RealRun, passes: &[String]| {
        let mut pipe = execution::pipe(example, evidence, run, passes);
        pipe[0].push(INPUT_FILE.to_owned());
        let pipe = pipe.iter().map(shell_command).collect::<Vec<_>>().join(" \\\n  | ");
        let libraries = execution::libraries(evidence, |name| format!("$LLVM_LIB/lib{name}.so"));
        [fenced("sh", &format!("{pipe} {libraries}")), fenced("", &run.output)]
    };
    let mut parts = vec!["### Actual".to_owned(), "`$LLVM_LIB` is the `lib` folder of the build.".to_owned()];
    parts.extend(shown(&evidence.after, &example.args));
    parts.push("### Expected".to_owned());
    match &evidence.reference {
        Some(reference) => parts.extend(shown(reference, &evidence.innocent_passes)),
        None => parts.extend([
            "No lowering was found that avoids the fault, so this is by Shakedown's interpreter.".to_owned(),
            fenced("", &evidence.expected),
        ]),
    }
    if evidence.expected.contains('?') {
        parts.push("Some of the printed values are left open by the program, and may differ.".to_owned());
    }
    parts
}

fn introduction(bucket: &Bucket, example: &Published) -> String {
    let Marks { flaky, invalid_input, unregistered_ops, reduced, absurd_input, generic_form, .. } = bucket.best().marks;
    let kind = bucket.signature.kind();
    let sentences = [
        (bucket.from_report, "This was reproduced with Shakedown."),
        (!bucket.from_report, "This was found by a fuzzer (Shakedown), not in real use."),
        (reduced, "The input was minimized automatically."),
        (!reduced, "The input has not been minimized."),
        (kind == Kind::Hang, "The command does not finish; it was stopped at a time limit."),
        (kind == Kind::OutOfMemory, "The command runs out of memory."),
        (kind == Kind::InvalidOutput, "The input verifies, but the IR after the pass does not."),
        (kind == Kind::RoundTrip, "What the tool prints does not read back as the same program."),
        (kind == Kind::Refusal, "The input verifies, but does not compile."),
        (kind.needs_poison(), "The settings make glibc overwrite freed and new memory; a plain run may succeed."),
        (kind == Kind::Nondeterminism, "The output differs from run to run."),
        (kind == Kind::NonConvergence, "Patterns undo each other, so the greedy driver does not converge."),
        (kind == Kind::Slow, "The time grows much faster than the program."),
        (kind == Kind::WrongCode, "The program gives other results after the passes."),
        (
            kind == Kind::WrongCode && !example.evidence.as_ref().is_some_and(Evidence::is_confirmed),
            "That is by Shakedown's interpreter; no real run confirms it.",
        ),
        (invalid_input, "The input is not valid IR, so a diagnostic is expected."),
        (unregistered_ops, "It needs unregistered ops."),
        (absurd_input, "It needs input that is unlikely in real use; a more natural form did not fail."),
        (generic_form, "It fails only when the input is in the generic form."),
        (flaky, "It does not fail every time."),
        (bucket.signature.planted_fault().is_some(), "This fault is planted in the built-in pipeline."),
    ];
    sentences.into_iter().filter_map(|(applies, sentence)| applies.then_some(sentence)).collect::<Vec<_>>().join(" ")
}
