//! `shakedown explain`, and what `check` and `export` do about a fix.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Desk, Ran, fixture};

const EMPTY: &str = "\
func.func @f(%a: tensor<0xi32>) -> tensor<0xi32> {
  %0 = arith.addi %a, %a : tensor<0xi32>
  return %0 : tensor<0xi32>
}
";

/// The built-in pipeline, whose `--cse` fails an assertion on a program that matches `$BROKEN`.
fn breakable(desk: &Desk) -> String {
    desk.write("empty.mlir", EMPTY);
    desk.write_script(
        "toy-opt",
        r#"case "$*" in *--version*) printf 'LLVM version 22.0\n  Optimized build with assertions.\n'; exit ;; esac
input=$(cat "$1"); shift
case "$*" in *--cse*) if printf %s "$input" | grep -Eq "$BROKEN"; then
  echo "toy-opt: /src/Pass.cpp:7: void mlir::merge(): Assertion \`size' failed." >&2; kill -s ABRT $$
fi ;; esac
printf %s "$input" | "$SHAKEDOWN" opt - "$@""#,
    )
}

fn on(desk: &Desk, broken: &str, args: &[&str]) -> Ran {
    let tool = breakable(desk);
    Ran::of(desk.command(&[&args[..1], &["--target", &tool], &args[1..]].concat()).env("BROKEN", broken))
}

fn only_bucket(desk: &Desk) -> Value {
    let buckets = desk.json(&["list"]);
    assert_eq!(buckets.as_array().unwrap().len(), 1, "{buckets}");
    buckets[0].clone()
}

#[test]
fn conditions_are_tested_and_a_bucket_keeps_them() {
    let (desk, broken) = (Desk::new(), "[<x]0x");
    on(&desk, broken, &["repro", "--add", "empty.mlir", "--", "--cse"]).success();
    let id = only_bucket(&desk)["id"].as_str().unwrap().to_owned();
    let said = on(&desk, broken, &["explain", &id, "--json", "--time", "1h"]).json();
    let conditions = said["conditions"].as_array().unwrap();
    // Dropping the only dimension drops the zero too.
    let [needed, rank, free @ ..] = &conditions[..] else { panic!("{said}") };
    assert_eq!(rank["subject"], "the rank");
    assert_eq!([&needed["family"], &needed["fails"]], [&json!("a size is 0"), &json!([])], "{said}");
    assert!(free.len() >= 3 && free.iter().all(|it| it["passes"] == json!([])), "{said}");
    assert!(said["passing"].as_str().unwrap().contains("tensor<1xi32>"), "{said}");
    let shown = desk.run(&["show", &id]).success();
    assert!(shown.contains("every size is 0; it passes with 1"), "{shown}");
    on(&desk, "never", &["explain", &id]).refused("does not fail");
}

#[test]
fn a_fix_for_the_stored_input_alone_is_no_fix() {
    let desk = Desk::new();
    on(&desk, "[<x]0x", &["repro", "--add", "empty.mlir", "--", "--cse"]).success();
    let outcome = |broken| on(&desk, broken, &["check", "--json"]).json()[0]["outcome"].clone();
    assert_eq!(outcome("[<x]0xi16"), "fails");
    let id = only_bucket(&desk)["id"].as_str().unwrap().to_owned();
    // The variant has joined the bucket, so it is in the test, and the half fix cannot finish that.
    on(&desk, "[<x]0xi16", &["export", &id, "--format", "lit"]).refused("does not show bucket");
    assert_eq!(outcome("never"), "fixed");
}

#[test]
fn wrong_code_is_traced_to_the_values_that_it_takes() {
    let desk = Desk::new();
    desk.write(
        "a.mlir",
        "func.func @f(%a: i32) -> i32 {\n%c = arith.constant 4 : i32\n%0 = arith.divsi %a, %c : i32\nreturn %0 : i32\n}",
    );
    let said = desk.json(&["explain", "a.mlir", "--faults=division-as-shift", "--time=1h", "--", "--canonicalize"]);
    let constant =
        said["conditions"].as_array().unwrap().iter().find(|it| it["subject"] == "`arith.constant`").unwrap();
    assert_eq!([&constant["fails"], &constant["passes"][0]], [&json!(["8", "2"]), &json!("3")], "{said}");
    assert_eq!([&said["kind"], &said["gaps"]], [&json!("wrong-code"), &json!(["not-traced"])]);
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_crash_in_a_stripped_build_is_traced_to_its_fold_and_its_operand() {
    let desk = Desk::new();
    let program = "func.func @f() -> (i32, i1) {
      %p = ub.poison : i32
      %c = arith.constant 5 : i32
      %0:2 = arith.addui_extended %p, %c : i32, i1
      return %0#0, %0#1 : i32, i1
    }";
    desk.write("a.mlir", program);
    let said = desk.json(&["explain", "a.mlir", "--target=mlir-opt-22", "--time=1h", "--", "--canonicalize"]);
    let named = ["culprit", "guilt", "op", "pass"].map(|field| said[field].as_str().unwrap());
    assert_eq!(named, ["arith::AddUIExtendedOp::fold", "running", "arith.addui_extended", "Canonicalizer"]);
    assert_eq!(
        [&said["conditions"][0]["family"], &said["gaps"]],
        [&json!("an operand is `ub.poison`"), &json!(["no-lines"])]
    );
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_fix_that_is_a_diagnostic_becomes_an_expected_error() {
    let desk = Desk::new();
    let crash =
        r#"case "$*" in *--convert-*) if [ "$BROKEN" ]; then kill -s SEGV $$; fi ;; esac; exec mlir-opt-22 "$@""#;
    let tool = desk.write_script("my-opt", crash);
    desk.write("a.mlir", "func.func @f(%a: tensor<2xf32>) -> tensor<2xf32> {\n  %0 = math.sin %a : tensor<2xf32>\n  return %0 : tensor<2xf32>\n}");
    let flag = "--convert-math-to-libm";
    Ran::of(desk.command(&["repro", "--add", "a.mlir", "--target", &tool, "--", flag]).env("BROKEN", "1")).success();
    let id = only_bucket(&desk)["id"].as_str().unwrap().to_owned();
    let test = desk.run(&["export", &id, "--format", "lit", "--target", &tool]).success();
    assert!(test.starts_with(&format!("// RUN: my-opt %s {flag} --split-input-file --verify-diagnostics\n")), "{test}");
    assert!(test.contains("  // expected-error @below {{failed to legalize operation 'math.sin'"), "{test}");
}

#[test]
fn a_use_after_free_gets_the_stack_of_its_own_free() {
    let desk = Desk::new();
    desk.write("empty.mlir", EMPTY);
    let tool = desk.path("dangling-opt");
    Ran::of(Command::new("cc").arg(fixture("targets/dangling-opt.c")).arg("-o").arg(&tool)).success();
    let said = desk.json(&["explain", "empty.mlir", "--target", tool.to_str().unwrap(), "--", "--dangle"]);
    assert_eq!([&said["kind"], &said["freed_by"][0]], ["use-after-free", "erase_op"], "{said}");
}
