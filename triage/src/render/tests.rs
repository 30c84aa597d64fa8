use super::*;
use crate::signature::Signature;
use crate::store::tests::{finding, scratch_store};
use crate::store::{Bucket, Finding, Overview};
use crate::text::printable;
use crate::tool::Case;
use crate::tool::flags::pass_names;
use crate::verdict::{Judge, Oracle};

const HOSTILE: &str = "</script><img src=x onerror=alert(1)> @someone #1 [a](b) \x1b[2J ```` $(touch x) RUN: touch y";

fn with_bucket(found: &Finding, test: impl FnOnce(&Bucket)) {
    let (_folder, store) = scratch_store();
    test(&store.record(found).unwrap().bucket);
}

fn table(buckets: &[Bucket], with_commands: bool) -> String {
    rows(&crate::store::grouped(&Overview::of(buckets).entries), with_commands)
}

fn page_of(found: &Finding) -> String {
    let (_folder, store) = scratch_store();
    store.record(found).unwrap();
    html(&store).unwrap().0
}

fn crash() -> Finding {
    let target = crate::verdict::tests::moody();
    let found = finding("assert", "// RUN: old\nfunc.func @f() {\n  return\n}\n");
    let failure = Judge::new(&target, Oracle::Crash).judge(&found.case).unwrap().failure().unwrap();
    Finding { signature: failure.signature, log: failure.log, ..found }
}

fn hostile() -> Finding {
    let log = format!("LLVM ERROR: {HOSTILE}\n````\n# heading\n #0 0x00007f0000001000 {HOSTILE} (/lib/x.so+0x1000)\n");
    let case = Case { input: format!("````\n// {HOSTILE}\n"), args: vec![format!("--p={HOSTILE}\n%s")] };
    Finding { signature: Signature::of_crash(&log, 6), log, case, ..finding("p", "") }
}

#[test]
fn passes_are_told_from_driver_flags() {
    let args = ["--mlir-disable-threading", "-cse", "--a=b=1", "--pass-pipeline=builtin.module(func.func(c{d=1}),e)"];
    assert_eq!(pass_names(&args.map(str::to_owned)), ["cse", "a", "c", "e"]);
}

#[test]
fn the_terminal_marks_the_responsible_frame() {
    with_bucket(&crash(), |bucket| {
        let overview = Overview::of(std::slice::from_ref(bucket));
        let page = details(&overview.entries[0], &overview).unwrap();
        assert!(
            page.contains("\n  > fold\n    PassManager::run\n") && page.contains("\n  /bin/x-opt-7 --assert /"),
            "{page}"
        );
    });
}

#[test]
fn an_issue_names_the_culprit_and_reads_back() {
    with_bucket(&crash(), |bucket| {
        let page = issue(bucket).unwrap();
        assert!(page.starts_with("# [x] `--assert` crashes in `fold`: first\n\nThis was found by a fuzzer"), "{page}");
        let report = crate::issue::Report::parse(&page);
        assert_eq!(report.input().unwrap().trim(), "func.func @f() {\n  return\n}");
        assert_eq!(report.args(), ["--assert"]);
        assert_eq!(report.signature.unwrap(), bucket.signature);
    });
}

#[test]
fn an_issue_reads_back_whatever_its_failure_and_however_little_is_left_of_its_program() {
    use crate::signature::Kind;
    let anonymous = Signature::of_crash("", 11).in_pass("cse");
    let others = [Kind::Hang, Kind::OutOfMemory, Kind::InvalidOutput, Kind::RoundTrip, Kind::WrongCode];
    for signature in others.map(|kind| Signature::new(kind, Some("cse"), "")).into_iter().chain([anonymous]) {
        for input in ["%0 = unrealized_conversion_cast to i1", "[[??"] {
            let mut finding = crash();
            (finding.signature, finding.case.input) = (signature.clone(), input.to_owned());
            finding.log = "after:\nfunc.func @other() {\n  return\n}\n".to_owned();
            with_bucket(&finding, |bucket| {
                let report = crate::issue::Report::parse(&issue(bucket).unwrap());
                assert_eq!((report.input().unwrap().trim(), &report.signature), (input, &Some(signature.clone())));
            });
        }
    }
}

#[test]
fn a_long_trace_is_trimmed() {
    let frames: String = (3..300).map(|n| format!("#{n} 0x00007f0000003000 mlir::f{n}() /src/a.cpp:9:1\n")).collect();
    let trimmed = trace::excerpt(&(crash().log + &frames));
    assert!(
        trimmed.contains("mlir::fold") && trimmed.lines().count() < 20 && trimmed.ends_with(" more lines]"),
        "{trimmed}"
    );
}

#[test]
fn a_lit_test_has_one_command() {
    with_bucket(&crash(), |bucket| {
        let expected =
            "// RUN: x-opt %s --assert\n\n// Found by a fuzzer: `fold`: first\n\nfunc.func @f() {\n  return\n}\n";
        assert_eq!(lit_test(bucket).unwrap(), expected);
    });
}

#[test]
fn hostile_text_stays_text() {
    with_bucket(&hostile(), |bucket| {
        let listed = table(std::slice::from_ref(bucket), true);
        assert_eq!((printable(&listed).as_ref(), listed.lines().count()), (listed.as_str(), 3));

        let page = page_of(&hostile());
        assert!(!page.contains("<img") && page.matches("</script>").count() == 2);

        let test = lit_test(bucket).unwrap();
        assert_eq!(test.lines().nth(1), Some("// END."));
        assert!(test.lines().next().unwrap().ends_with("\\012%%s'"), "{test}");

        let markdown = issue(bucket).unwrap();
        let outside_code: String = markdown.lines().next().unwrap().split('`').step_by(2).collect();
        assert!(!outside_code.contains(['<', '@', '!']) && !markdown.contains('\x1b'), "{markdown}");
        assert_eq!(markdown.lines().filter(|line| line.starts_with("`````")).count(), 4, "{markdown}");
    });
}

/// A crash of mlir-opt that was built in a home, with these frames after those of the signal handler.
fn crash_at_home(message: &str, frames: &[&str]) -> Finding {
    let handler = ["llvm::sys::PrintStackTrace(llvm::raw_ostream&, int)", "SignalHandler(int)", "raise", "abort"];
    let line = |(n, name)| format!(" #{n} 0x00007f00000{n:02}000 {name} (/home/ann/b/lib/libMLIR.so+0x{n}000)\n");
    let stack: String = handler.iter().chain(frames).enumerate().map(line).collect();
    let log = format!("{message}\nStack dump:\n0.\tProgram arguments: /home/ann/b/bin/mlir-opt -\n{stack}");
    let mut found = Finding { signature: Signature::of_crash(&log, 6), log, ..finding("cse", "") };
    found.case.input = "%0 = x.y loc(\"/nfs/ann/m.py\":1:2) {file = \"/home/ann/w.bin\"}\n".to_owned();
    found.target.executable = Some("/home/ann/b/bin/mlir-opt".to_owned());
    found.target.version = "LLVM version 22 (/home/ann/llvm-project 1f)".to_owned();
    found.marks.reduced = true;
    found
}

fn long_assertion() -> Finding {
    let function = format!("T llvm::cast(F) [with F = {}]", "mlir::Long, ".repeat(200));
    let message = format!("mlir-opt: /home/ann/llvm/include/llvm/Casting.h:5: {function}: Assertion `isa' failed.");
    crash_at_home(&message, &["mlir::x::YOp::fold()", "mlir::Operation::fold()"])
}

fn explorer_state(issue: &str) -> serde_json::Value {
    use base64::Engine;
    let state = issue.split_once("https://godbolt.org/clientstate/").unwrap().1.split_once(')').unwrap().0;
    serde_json::from_slice(&base64::engine::general_purpose::URL_SAFE_NO_PAD.decode(state).unwrap()).unwrap()
}

#[test]
fn nothing_that_is_published_names_a_home() {
    let mut found = long_assertion();
    found.case.args.push("--load-pass-plugin=/home/ann/p.so".to_owned());
    with_bucket(&found, |bucket| {
        let markdown = issue(bucket).unwrap();
        assert_eq!(crate::issue::Report::parse(&markdown).signature.unwrap(), bucket.signature);
        for text in [explorer_state(&markdown).to_string(), markdown, lit_test(bucket).unwrap(), page_of(&found)] {
            assert!(text.contains("w.bin") && !text.contains("ann/") && !text.contains("/home"), "{text}");
        }
    });
}

#[test]
fn an_issue_starts_its_trace_near_the_culprit_and_links_to_what_a_maintainer_needs() {
    with_bucket(&long_assertion(), |bucket| {
        let page = issue(bucket).unwrap();
        assert!(
            page.contains(" ...: Assertion `isa' failed.\nStack dump:\n #4 0x") && !page.contains("abort"),
            "{page}"
        );
        assert!(page.contains("https://github.com/llvm/llvm-project/issues?q=%22YOp%3A%3Afold%22\n"), "{page}");
        assert!(page.contains("want a person to review"));
        let session = &explorer_state(&page)["sessions"][0];
        assert_eq!(session["compilers"], serde_json::json!([{"id": "mliropttrunk", "options": "--cse"}]));
        let report = crate::issue::Report::parse(&page);
        assert_eq!((report.input().unwrap().trim(), &report.url), (session["source"].as_str().unwrap(), &None));
    });
}

#[test]
fn in_a_stripped_build_the_title_names_the_pass_and_the_op() {
    with_bucket(&crash_at_home("", &["", ""]), |bucket| {
        assert!(bucket.signature.tied_to_build());
        let page = issue(bucket).unwrap();
        assert!(page.starts_with("# [mlir] `--cse` on `x.y`: "), "{page}");
        assert!(table(std::slice::from_ref(bucket), false).contains("  `--cse` on `x.y`: "));
        assert_eq!(crate::issue::Report::parse(&page).signature.unwrap(), bucket.signature);
    });
}

fn links_of(tool: &str, change: impl FnOnce(&mut Finding)) -> (Option<String>, Option<String>) {
    let mut found = crash_at_home("", &["mlir::x::YOp::fold()", "mlir::Operation::fold()"]);
    found.target.executable = Some(tool.to_owned());
    change(&mut found);
    let (_folder, store) = scratch_store();
    let bucket = store.record(&found).unwrap().bucket;
    let example = private::Published::of(&bucket).unwrap();
    (links::compiler_explorer(&example), links::tracker_search(&bucket, &bucket.subject()))
}

#[test]
fn a_link_to_compiler_explorer_is_one_session_in_url_safe_base64() {
    let program = "func.func private @f() attributes {a = \"???>>>~~~é\"}";
    let (link, _) = links_of("mlir-opt-22", |found| {
        // Such input is passed on as it is.
        found.marks.invalid_input = true;
        found.case = Case { input: program.to_owned(), args: vec!["--canonicalize=a=1 b=2".to_owned()] };
    });
    let link = link.unwrap();
    assert!(lazy_regex::regex!(r"^https://godbolt\.org/clientstate/[A-Za-z0-9_-]+$").is_match(&link), "{link}");
    let compilers = serde_json::json!([{"id": "mliropttrunk", "options": "'--canonicalize=a=1 b=2'"}]);
    let session = serde_json::json!({"id": 1, "language": "mlir", "source": program, "compilers": compilers});
    assert_eq!(explorer_state(&format!("{link})")), serde_json::json!({"sessions": [session]}));
    assert_eq!(links_of("my-opt", |_| ()).0, None);
    assert_eq!(links_of("mlir-opt", |found| found.case.input = "x.y\n".repeat(9000)).0, None);
}

#[test]
fn a_search_for_earlier_reports_goes_to_the_tools_tracker_with_one_encoded_query() {
    let search = |tool| links_of(tool, |_| ()).1.unwrap();
    assert_eq!(search("/b/iree-opt"), "https://github.com/iree-org/iree/issues?q=%22YOp%3A%3Afold%22");
    assert_eq!(search("my-opt"), "https://github.com/search?type=issues&q=%22YOp%3A%3Afold%22");
    let odd = Signature::new(crate::signature::Kind::Signal, Some("a&b=#c) \"d"), "");
    let link = links_of("mlir-opt", |found| found.signature = odd).1.unwrap();
    assert_eq!(link, "https://github.com/llvm/llvm-project/issues?q=%22a%26b%3D%23c%29%20d%22");
}

#[test]
fn an_explanation_is_shown_everywhere_and_published_without_sources_or_folders() {
    let explanation = serde_json::json!({
        "culprit": "MergeThings",
        "before": "func.func @other() {\n  x.a loc(\"/home/ann/m.py\":1:2)\n}",
        "after": "func.func @other() {\n  x.b\n}",
        "conditions": [{"subject": "operand 0", "value": "poison", "fails": [], "passes": ["1"], "family": "poison"}],
        "lines": [{"file": "/home/ann/Things.cpp", "line": 7, "text": "secret();", "failing": 2, "passing": 0}],
    });
    let (_folder, store) = scratch_store();
    let id = store.record(&crash()).unwrap().bucket.id;
    let buckets = [store.update(&id, |it| it.explanation = serde_json::from_value(explanation).unwrap()).unwrap()];
    let (overview, markdown) = (Overview::of(&buckets), issue(&buckets[0]).unwrap());
    assert!(details(&overview.entries[0], &overview).unwrap().contains("secret();"));
    let families = by_family(&overview.entries, false);
    assert!(families.starts_with("poison (1 bucket):\n") && families.contains(&id), "{families}");
    for text in [&markdown, &html(&store).unwrap().0] {
        assert!(["MergeThings", "Things.cpp:7", "x.b"].iter().all(|part| text.contains(part)), "{text}");
        assert!(!text.contains("secret") && !text.contains("ann/"), "{text}");
    }
    let report = crate::issue::Report::parse(&markdown);
    assert_eq!(
        (report.input().unwrap().trim(), report.args()),
        ("func.func @f() {\n  return\n}", vec!["--assert".into()])
    );
    assert_eq!(report.signature.unwrap(), buckets[0].signature);
}

#[test]
fn the_pages_command_for_a_use_after_free_poisons_the_heap() {
    let kind = crate::signature::Kind::UseAfterFree;
    let page = page_of(&Finding { signature: Signature::new(kind, Some("f"), ""), ..finding("p", "x.y") });
    assert!(page.contains(&format!("\"{} x-opt-7 --p\"", kind.environment().join(" "))), "{page}");
}
