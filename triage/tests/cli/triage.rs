//! `bucket` and `repro`.

use std::fs::File;

use serde_json::{Value, json};

use crate::support::{Desk, Ran, fixture};

const PROGRAM: &str = "module {\n  func.func private @f()\n}\n";

fn log(function: &str, assertion: &str) -> String {
    format!(
        "opt: /elsewhere/Pass.cpp:99: void mlir::{function}(): Assertion `{assertion}' failed.\n \
         #0 0x00007f1100001000 abort (/lib/libc.so.6+0x2000)\n #1 0x00007f1100002000 mlir::{function}() Pass.cpp:0:0\n"
    )
}

/// A report of what the stand-in tool does under `--assert`.
fn issue(flags: &str) -> String {
    format!("`mlir-opt {flags} a.mlir`\n```mlir\n{PROGRAM}```\n```\n{}```\n", log("fold", "first"))
}

fn repro(desk: &Desk, report: &str, more: &[&str]) -> Value {
    desk.write("issue.md", report);
    desk.json(&[&["repro", "issue.md", "--target", &fixture("targets/moody-opt")], more].concat())
}

/// A tool without assertions that lists one pass and one option, and runs `body` when it is given flags.
fn write_tool(desk: &Desk, body: &str) -> String {
    let script = format!(
        "case $2 in\n--version) echo 'LLVM version 2.0'; exit ;;\n\
         --help-hidden) printf '  --stats  - An option\\n    Passes:\\n      --assert  - A pass\\n'; exit ;;\nesac\n\
         case $1 in --version) echo 'LLVM version 2.0'; exit ;; esac\n{body}\necho 'module {{}}'"
    );
    desk.write_script("plain-opt", &script)
}

fn members(buckets: &Value) -> Vec<Value> {
    buckets.as_array().unwrap().iter().map(|bucket| bucket["members"].clone()).collect()
}

#[test]
fn bucket_takes_logs_reports_folders_and_inputs_and_drops_no_file() {
    let desk = Desk::new();
    desk.write("in/a.log", log("fold", "first"));
    desk.write("in/deep/b.md", issue("--cse"));
    desk.write("in/c.log", log("fold", "second"));
    desk.write("in/clean.log", "All tests passed.\n");
    desk.write("in/junk.bin", b"\xff\xfe\x00\x01");
    desk.write("d.mlir", format!("// RUN: mlir-opt %s --assert\n{PROGRAM}"));
    let moody = fixture("targets/moody-opt");
    let buckets = desk.json(&["bucket", "in", "d.mlir", "--target", &moody]);
    let expected =
        [json!(["in/a.log", "in/deep/b.md", "d.mlir"]), json!(["in/c.log"]), json!(["in/clean.log", "in/junk.bin"])];
    assert_eq!(members(&buckets), expected);
    assert_eq!((&buckets[0]["title"], &buckets[2]["id"]), (&json!("`fold`: first"), &json!("no-failure")));
    assert_eq!(buckets[0]["related"][0]["id"], buckets[1]["id"]);
    assert_eq!(desk.json(&["bucket", "d.mlir", "--target", &moody, "--", "--unchecked"])[0]["title"], "`lower`: value");
    desk.run(&["bucket", "absent.log"]).refused("no file or folder absent.log");
}

#[test]
fn a_log_that_lacks_its_message_joins_the_only_bucket_that_fits() {
    let desk = Desk::new();
    let trace = " #0 0x00007f1100001000 llvm::report_fatal_error(char const*) E.cpp:0:0\n #1 0x00007f1100002000 size() L.cpp:0:0\n";
    desk.write("a.log", format!("LLVM ERROR: no layout for i1\n{trace}"));
    desk.write("b.log", trace);
    desk.write("c.log", format!("LLVM ERROR: too large\n{trace}"));
    assert_eq!(members(&desk.json(&["bucket", "b.log", "a.log"])), [json!(["a.log", "b.log"])]);
    assert_eq!(members(&desk.json(&["bucket", "."])).len(), 3);
}

#[test]
fn bucket_explains_itself_and_follows_a_projects_rules() {
    let desk = Desk::new();
    desk.write("a.log", log("check", "ok\x1b[2J") + " #2 0x00007f1100003000 caller() C.cpp:0:0\n");
    desk.write("rules.txt", "check\n");
    let shown = desk.run(&["bucket", "a.log", "--explain", "--skip-frames", "rules.txt"]).success();
    assert!(
        shown.contains("`caller`: ok") && shown.contains("skipped: helper (check)") && !shown.contains('\x1b'),
        "{shown}"
    );
}

#[test]
fn repro_gives_each_verdict() {
    let desk = Desk::new();
    for (flags, verdict) in [
        ("--assert", "same crash"),
        ("--unchecked", "different failure"),
        ("--break", "different failure"),
        ("--cse", "no crash"),
        ("--decline", "input refused"),
        ("--csee", "pass unknown to this build"),
    ] {
        let shown = repro(&desk, &issue(flags), &["--runs", "1"]);
        assert_eq!((&shown["input"], &shown["args"]), (&json!(PROGRAM), &json!([flags])));
        assert_eq!(
            (&shown["reported"]["title"], &shown["runs"][0]["verdict"]),
            (&json!("`fold`: first"), &json!(verdict))
        );
    }
    let test = repro(&desk, &format!("// RUN: mlir-opt %s --segfault\n{PROGRAM}"), &[]);
    assert_eq!((&test["reported"], &test["runs"][0]["verdict"]), (&Value::Null, &json!("crash")));
}

#[test]
fn repro_counts_the_runs_of_a_flaky_crash() {
    let desk = Desk::new();
    let flag = desk.path("crashed").display().to_string();
    // Every other plain run crashes. The run that asks which pass it was has one more flag.
    let tool = write_tool(
        &desk,
        &format!("[ \"$2$3\" != --assert ] || rm '{flag}' 2>/dev/null || {{ touch '{flag}'; kill -s SEGV $$; }}"),
    );
    desk.write("issue.md", issue("--assert"));
    assert_eq!(
        desk.json(&["repro", "issue.md", "--target", &tool, "--runs", "4"])["runs"][0]["verdict"],
        "flaky (2 of 4 runs)"
    );
}

#[test]
fn repro_compares_targets_and_warns_of_a_build_without_assertions() {
    let desk = Desk::new();
    let (plain, moody) = (write_tool(&desk, ""), fixture("targets/moody-opt"));
    desk.write("issue.md", issue("--assert"));
    let mut command = desk.command(&["repro", "-", "--target", &moody, "--target", &plain, "--fail-on-finding"]);
    let ran = Ran::of(command.stdin(File::open(desk.path("issue.md")).unwrap()));
    assert_eq!(ran.status, Some(1), "{}", ran.stderr);
    for words in ["1.0 with assertions  same crash", "2.0                  not tried", "has no assertions"] {
        assert!(ran.stdout.contains(words), "{words}: {}", ran.stdout);
    }
}

#[test]
fn repro_tries_both_commands_where_they_disagree() {
    let shown = repro(&Desk::new(), &(issue("--assert") + "0.\tProgram arguments: mlir-opt --cse b.mlir\n"), &[]);
    assert_eq!((&shown["args"], &shown["runs"][0]["verdict"]), (&json!(["--assert"]), &json!("same crash")));
    assert!(shown["notes"][0].as_str().unwrap().contains("disagree"));
    assert_eq!(shown["runs"][0]["notes"][0], "With `--cse`: no crash in 90 runs.");
}

#[test]
fn repro_asks_for_a_missing_input_and_takes_it() {
    let desk = Desk::new();
    let report = format!("mlir-opt --assert a.mlir\nhttps://example.org/files/1/a.txt\n{}", log("fold", "first"));
    let shown = repro(&desk, &report, &[]);
    assert_eq!(
        (&shown["input"], &shown["runs"], &shown["reported"]["title"]),
        (&Value::Null, &json!([]), &json!("`fold`: first"))
    );
    assert!(shown["notes"][0].as_str().unwrap().contains("https://example.org/files/1/a.txt"));
    desk.write("a.txt", PROGRAM);
    assert_eq!(repro(&desk, &report, &["--input", "a.txt"])["runs"][0]["verdict"], "same crash");
    desk.write("chat.txt", "Hello!\n");
    desk.run(&["repro", "chat.txt"]).refused("no program, no command and no failure");
}

#[test]
fn only_passes_of_a_report_reach_the_target() {
    let desk = Desk::new();
    let tool = write_tool(&desk, &format!("echo \"$*\" >> '{}'", desk.path("calls").display()));
    let marker = desk.path("marker").display().to_string();
    desk.write(
        "issue.md",
        issue(&format!("--assert --stats --load-pass-plugin=x.so -o {marker} $(touch {marker}); touch {marker};")),
    );
    let shown = desk.json(&["repro", "issue.md", "--target", &tool, "--runs", "1"]);
    assert_eq!((&shown["args"], desk.read("calls").lines().last()), (&json!(["--assert"]), Some("- --assert")));
    assert!(
        ["--stats", "--load-pass-plugin", "-o="]
            .iter()
            .all(|flag| shown.to_string().contains(&format!("Dropped `{flag}")))
    );
    assert!(!desk.path("marker").exists());
}

#[test]
fn repro_adds_to_the_store_knows_it_afterwards_and_takes_a_buckets_id() {
    let desk = Desk::new();
    let report = json!({"body": issue("--assert"), "url": "https://example.org/issues/1"}).to_string();
    assert_eq!(repro(&desk, &report, &[])["known"], Value::Null);
    assert!(!desk.path("shakedown-store").exists());
    let added = repro(&desk, &report, &["--add"]);
    assert_eq!(added["runs"][0]["bucket"]["added"], true);
    let known = &repro(&desk, &report, &[])["known"][0];
    assert_eq!((&known["id"], &known["url"]), (&added["reported"]["id"], &json!("https://example.org/issues/1")));
    let by_id = desk.json(&["repro", &known["id"].as_str().unwrap()[..6], "--target", &fixture("targets/moody-opt")]);
    assert_eq!((&by_id["input"], &by_id["runs"][0]["verdict"]), (&json!(PROGRAM), &json!("same crash")));
}

#[test]
fn repro_names_the_planted_fault_that_it_hit() {
    let desk = Desk::new();
    desk.write("issue.md", issue("--test-print-topological-sort"));
    assert_eq!(desk.json(&["repro", "issue.md", "--runs", "1"])["runs"][0]["verdict"], "input refused");
    let planted = desk.json(&["repro", "issue.md", "--runs", "1", "--faults", "all"]);
    assert_eq!(planted["runs"][0]["verdict"], "different failure (planted fault unnamed-module)");
}

#[test]
fn repro_goes_on_to_minimize() {
    let desk = Desk::new();
    repro(&desk, &issue("--cse --assert"), &["--reduce"]);
    let bucket = &desk.json(&["list"])[0];
    assert_eq!(bucket["args"], json!(["--assert"]));
    assert!(desk.read(bucket["input"].as_str().unwrap()).len() < PROGRAM.len());
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_real_crash_has_one_id_with_and_without_the_symbolizer_and_threads() {
    let desk = Desk::new();
    desk.write("a.mlir", "func.func @f() {\n  %0 = memref.alloc() : memref<1xmemref<2xf32>>\n  return\n}\nfunc.func @g() {\n  return\n}\n");
    for (name, variable, threads) in [("a.log", "UNUSED", "false"), ("b.log", "LLVM_DISABLE_SYMBOLIZATION", "true")] {
        let mut tool = std::process::Command::new("mlir-opt-22");
        tool.arg(desk.path("a.mlir"))
            .args(["--promote-buffers-to-stack", &format!("--mlir-disable-threading={threads}")]);
        desk.write(name, tool.env(variable, "1").current_dir(desk.path("")).output().unwrap().stderr);
    }
    assert_eq!(members(&desk.json(&["bucket", "a.log", "b.log"])), [json!(["a.log", "b.log"])]);
    let shown = desk.json(&["repro", "b.log", "--input", "a.mlir", "--target", "mlir-opt-22"]);
    assert_eq!(shown["runs"][0]["verdict"], "same crash");
}
