//! `fuzz --baseline`, `fuzz --changed`, and the GitHub Action's script.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::{Desk, Ran, fixture};

/// A tool whose one pass fails an assertion where `condition`, a shell command, holds of `$input`.
pub fn tool(desk: &Desk, name: &str, version: &str, condition: &str) -> String {
    let body = format!(
        "case $* in *--version*) echo 'LLVM version {version}'; exit ;; \
         *--help*) printf '    Passes:\\n      --fold - Fold\\n'; exit ;; esac\n\
         input=$(cat)\nhas() {{ case $input in *\"$1\"*) ;; *) false ;; esac; }}\n\
         case $* in *--fold*) if {condition}; then\n\
         echo \"opt: /s/P.cpp:7: void mlir::fold(): Assertion \\`ok' failed.\" >&2; kill -s ABRT $$; fi ;; esac\n\
         printf '%s\\n' \"${{input:-module {{\\}}}}\""
    );
    desk.write_script(&format!("{name}/toy-opt"), &body)
}

pub const ASSERTS: &str = "20 with assertions";

fn function(ty: &str) -> String {
    format!("func.func @f(%a: {ty}, %b: i8) -> {ty} {{\n  %0 = arith.addi %b, %b : i8\n  return %a : {ty}\n}}\n")
}

pub fn desk_with_seeds(types: &[&str]) -> Desk {
    let desk = Desk::new();
    let parts: Vec<_> = types.iter().map(|ty| function(ty)).collect();
    desk.write("seeds/a.mlir", format!("// RUN: toy-opt %s --fold\n{}", parts.join("// -----\n")));
    desk
}

/// Runs a campaign until it has said `words` and `is_done`. Its output has what it said too.
fn fuzz(desk: &Desk, args: &[&str], words: &str, is_done: impl Fn() -> bool) -> Ran {
    let common = ["fuzz", "--time", "3m", "--jobs", "1", "--seed", "1", "--seeds", "seeds", "--fail-on-finding"];
    let mut child =
        desk.command(&[&common, args].concat()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    let mut stderr = String::new();
    assert!(lines.by_ref().inspect(|line| stderr += &format!("{line}\n")).any(|line| line.contains(words)), "{stderr}");
    while !is_done() {
        assert_eq!(child.try_wait().unwrap(), None, "the campaign ended first");
        std::thread::sleep(std::time::Duration::from_millis(200));
    }
    Command::new("sh").args(["-c", "kill -s INT $0", &child.id().to_string()]).status().unwrap();
    stderr.extend(lines);
    let output = child.wait_with_output().unwrap();
    Ran::new(output.status.code(), String::from_utf8(output.stdout).unwrap(), stderr)
}

fn bucket(desk: &Desk) -> Value {
    desk.json(&["list"])[0].clone()
}

#[test]
fn a_regression_at_an_old_site_is_found_and_is_still_one_when_minimized() {
    let desk = desk_with_seeds(&["tensor<7xf32>", "tensor<7xf64>"]);
    // Any minimal input of the new build's crash would crash the old one too.
    let old = tool(&desk, "old", ASSERTS, "has 'tensor<7x' && ! has arith.addi");
    let new = tool(&desk, "new", ASSERTS, "has 'tensor<7x'");
    desk.write("old.mlir", "// RUN: toy-opt %s --fold\nfunc.func private @f(tensor<7xi1>)\n");
    desk.run(&["repro", "old.mlir", "--add", "--target", &new]).success();
    let is_minimized = || bucket(&desk)["marks"]["reduced"] == true && bucket(&desk)["baseline"] == "passes";
    let ran = fuzz(&desk, &["--target", &new, "--baseline", &old], "[regression]", is_minimized);
    assert!(ran.status == Some(1) && ran.stdout.contains("\nRegressions. "), "{}", ran.stdout);
    let found = bucket(&desk);
    let input = desk.read(found["input"].as_str().unwrap());
    assert!(found["priority"] == "regression" && input.contains("arith.addi"), "{found} {input}");

    // What is stored says nothing to a campaign without a baseline, or with another.
    let ran = fuzz(&desk, &["--target", &new, "--json"], " programs (", || true);
    assert_eq!(serde_json::from_str::<Value>(&ran.stdout).unwrap()["baseline"], Value::Null);
    let ran = fuzz(&desk, &["--target", &new, "--baseline", &new], " programs (", || true);
    assert!(ran.stdout.contains("Regressions: 0.") && ran.status != Some(1), "{}", ran.stdout);
    assert_eq!(bucket(&desk)["baseline"], "fails");
}

#[test]
fn an_old_site_gets_more_inputs_until_one_is_a_regression() {
    let desk = desk_with_seeds(&["tensor<7xf32>"]);
    let counted = "printf . >>\"$SHAKEDOWN_WRITABLE/runs\"; [ $(wc -c <\"$SHAKEDOWN_WRITABLE/runs\") -le 2 ]";
    let (old, new) = (tool(&desk, "old", ASSERTS, counted), tool(&desk, "new", ASSERTS, "has func"));
    let ran = fuzz(&desk, &["--target", &new, "--baseline", &old, "--no-reduce"], "[regression]", || true);
    assert!(ran.stderr.contains("[the baseline fails too]") && ran.status == Some(1), "{}", ran.stderr);
}

#[test]
fn an_old_bug_is_not_minimized_and_fails_nothing_even_if_it_is_flaky() {
    let desk = desk_with_seeds(&["tensor<7xf32>"]);
    let seldom = "printf . >>\"$SHAKEDOWN_WRITABLE/runs\"; [ $(($(wc -c <\"$SHAKEDOWN_WRITABLE/runs\") % 4)) = 0 ]";
    let (old, new) = (tool(&desk, "old", ASSERTS, seldom), tool(&desk, "new", ASSERTS, "has func"));
    let args = ["fuzz", "--target", &new, "--baseline", &old, "--seeds", "seeds", "--time", "8s", "--fail-on-finding"];
    let said = desk.run(&[&args[..], &["--jobs", "1"]].concat()).success();
    assert!(said.contains("Regressions: 0.") && said.contains("Old, and not shown: 1."), "{said}");
    assert_eq!((&bucket(&desk)["baseline"], &bucket(&desk)["marks"]["reduced"]), (&json!("fails"), &json!(false)));
}

#[test]
fn what_the_baseline_cannot_run_or_show_is_no_regression() {
    let refusing = |error: &str| format!("echo \"{error}\" >&2; exit 1");
    let baselines = [
        (ASSERTS, refusing("toy-opt: Unknown command line argument '--fold'."), "[in new code]", true),
        ("20", "false".to_owned(), "[not tried on the baseline]", false),
    ];
    for (version, action, words, is_new_code) in baselines {
        let desk = desk_with_seeds(&["tensor<7xf32>"]);
        let (old, new) = (tool(&desk, "old", version, &action), tool(&desk, "new", ASSERTS, "has func"));
        let ran = fuzz(&desk, &["--target", &new, "--baseline", &old, "--no-reduce", "--summary=a.md"], words, || true);
        let (summary, heading) = (desk.read("a.md"), if is_new_code { "### In new code: " } else { "### Not tried" });
        let parts = ["## Shakedown: the result is not to be trusted", "it was interrupted", heading];
        assert!(parts.iter().all(|part| summary.contains(part)), "{summary}");
        assert_eq!(
            (&bucket(&desk)["baseline"], &bucket(&desk)["new_code"]),
            (&json!("not-tried"), &json!(is_new_code))
        );
        ran.refused(if is_new_code { "it was interrupted" } else { "build both in the same way" });
    }
    Desk::new().run(&["fuzz", "--target", &fixture("targets/fragile-opt"), "--baseline", "gone"]).refused("--baseline");
}

#[test]
fn a_campaign_says_under_which_number_a_bug_is_filed() {
    let desk = desk_with_seeds(&["tensor<7xf32>"]);
    let new = tool(&desk, "new", ASSERTS, "has func");
    let log = "opt: /a/P.cpp:1: void mlir::fold(): Assertion `ok' failed.";
    let issue = json!([{"title": "Crash", "body": log, "state": "OPEN", "url": "https://example.org/a/issues/42"}]);
    desk.write("issues.json", issue.to_string());
    desk.run(&["import", "issues.json"]).success();
    for _first_and_later in 0..2 {
        let ran = fuzz(&desk, &["--target", &new, "--no-reduce"], "[filed as #42]", || true);
        assert!(ran.stdout.contains("[filed as #42]") && ran.stdout.contains("Filed already: 1."), "{}", ran.stdout);
    }
}

pub fn shell(desk: &Desk, script: &str) {
    let git = "git() { command git -c user.name=test -c user.email=test@example.org \"$@\"; }";
    Ran::of(Command::new("sh").args(["-ec", &format!("{git}\n{script}")]).current_dir(desk.path(""))).success();
}

/// The last commit makes `tidy` fail on a seed, changes `sweep` and `untidy`, and adds a comment to `fold`.
pub fn repository() -> Desk {
    let (desk, source) = (Desk::new(), include_str!("../targets/toy-opt.c"));
    desk.write("toy.c", source);
    desk.write("seeds/old.mlir", format!("// RUN: toy-opt %s --fold\n{}", function("tensor<9x9x9xf32>")));
    desk.write("seeds/new.mlir", format!("// RUN: toy-opt %s --idle --tidy\n{}", function("tensor<7xf32>")));
    shell(&desk, "git init -q; git add .; git commit -qm Old");
    let changed = source.replace("  sweep();", "  sweep();\n  assert(!strstr(input, \"tensor<7xf32>\"));");
    let changed = changed.replace("\"untidy", "\"very untidy").replace("fflush(stderr)", "fflush(stdout)");
    desk.write("toy.c", changed.replace("void fold(void) {", "void fold(void) { // Folds."));
    shell(&desk, "git commit -qam New");
    desk
}

#[test]
fn a_change_leads_to_its_passes_and_its_functions_are_followed() {
    for (flags, sweep) in [("-O1", "unknown"), ("-O1 -g", "reached")] {
        let desk = repository();
        shell(&desk, &format!("cc {flags} toy.c -o toy-opt"));
        let args = ["--target", "./toy-opt", "--changed", "HEAD~", "--json", "--no-reduce"];
        let found: Value = serde_json::from_str(&fuzz(&desk, &args, "new bucket", || true).stdout).unwrap();
        let functions = found["change"]["functions"].as_array().unwrap();
        let reach: Vec<_> = functions.iter().map(|it| json!([it["name"], it["reach"]])).collect();
        assert_eq!(json!(reach), json!([["untidy", "never"], ["sweep", sweep], ["tidy", "reached"]]), "{found}");
        assert_eq!((&found["change"]["passes"], &found["passes"][1]), (&json!(["tidy"]), &Value::Null));
    }
}

#[test]
fn a_new_test_is_a_seed_and_names_its_passes() {
    let desk = repository();
    shell(&desk, "cc toy.c -o toy-opt");
    desk.write("seeds/third.mlir", format!("// RUN: toy-opt %s --idle\n{}", function("i1")));
    let found = desk.json(&["fuzz", "--target", "./toy-opt", "--changed", "HEAD", "--time", "2s", "--jobs", "1"]);
    assert_eq!((&found["change"]["passes"], &found["seeds"]["accepted"]), (&json!(["idle"]), &json!(1)), "{found}");
    desk.run(&["fuzz", "--target", "./toy-opt", "--changed", "nowhere"]).refused("where HEAD left nowhere");
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_changed_fold_of_a_real_tool_leads_to_the_passes_that_fold() {
    let desk = Desk::new();
    let fold = |op: &str, body: &str| format!("OpFoldResult arith::{op}::fold(FoldAdaptor adaptor) {{ {body} }}\n");
    let source = |body| format!("using namespace mlir;\n{}{}", fold("AddIOp", body), fold("MulIOp", ""));
    desk.write("ArithOps.cpp", source(""));
    let used = function("i8").replace("return %a", "return %0");
    desk.write("test/a.mlir", format!("// RUN: mlir-opt %s --symbol-dce --canonicalize\n{used}"));
    shell(&desk, "git init -q; git add .; git commit -qm Old");
    desk.write("ArithOps.cpp", source("return {};"));
    let found = desk.json(&["fuzz", "--target", "mlir-opt-22", "--changed", "HEAD", "--time", "5s", "--jobs", "1"]);
    assert_eq!(found["change"]["passes"], json!(["canonicalize"]), "{found}");
    assert_eq!(found["change"]["functions"][0]["name"], "arith::AddIOp::fold");
}

#[test]
#[ignore = "needs python3"]
fn the_action_builds_both_revisions_and_writes_the_regression_to_its_summary() {
    let desk = repository();
    let action = |base: &str, build: &str| {
        let mut script = Command::new(fixture("../../.github/action/guard.py"));
        script.args(["--shakedown", env!("CARGO_BIN_EXE_shakedown"), "--base", base, "--build", build]);
        script.args(["--target", "toy-opt", "--seeds", "seeds", "--time", "15s", "--flags=--jobs 1"]);
        script.args(["--out", "out", "--summary", "summary.md"]).current_dir(desk.path(""));
        let ran = Ran::of(&mut script);
        let summary = desk.read("summary.md");
        shell(&desk, "rm -rf summary.md out; [ $(git worktree list | wc -l) = 1 ]");
        (ran.status, summary + &ran.stderr)
    };
    let (status, summary) = action("HEAD~", "cc toy.c -o toy-opt");
    let parts = ["## Shakedown: 1 regression", "tensor<7xf32>", "toy-opt --tidy input.mlir", "never reached", "untidy"];
    assert!(status == Some(1) && parts.iter().all(|part| summary.contains(part)), "{summary}");
    let (status, summary) = action("HEAD", "cc toy.c -o toy-opt");
    assert!(status == Some(0) && summary.contains("## Shakedown: no regression"), "{summary}");
    let (status, summary) = action("HEAD~", "false");
    assert!(status == Some(2) && summary.contains("does not build"), "{summary}");
}
