//! `shakedown reduce`, on a tool with known weak spots.

use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Desk, LOOPS, Ran, fixture};

const PROGRAM: &str = "\
func.func @scale(%a: i64, %b: i64) -> i64 {
  %0 = arith.muli %a, %b : i64
  return %0 : i64
}
func.func @choose(%flag: i1, %a: i64, %b: i64) -> i64 {
  %0 = scf.if %flag -> i64 {
    %1 = arith.divsi %a, %b : i64
    scf.yield %1 : i64
  } else {
    scf.yield %a : i64
  }
  return %0 : i64
}
";

fn desk() -> Desk {
    let desk = Desk::new();
    desk.write("in.mlir", PROGRAM);
    desk
}

fn command(desk: &Desk, args: &[&str]) -> Command {
    let mut command = desk.command(&[&["reduce", "--target", &fixture("targets/brittle-opt")], args].concat());
    command.env("TALLY", desk.path("tally"));
    command
}

fn reduce(desk: &Desk, args: &[&str]) -> Value {
    Ran::of(&mut command(desk, &[&["--json"], args].concat())).json()
}

/// The result without its `RUN:` line.
fn result(desk: &Desk) -> String {
    desk.read("in.reduced.mlir").lines().filter(|line| !line.starts_with("// RUN:")).collect::<Vec<_>>().join("\n")
}

/// A test of one op, as a person would write it.
fn alone(op: &str) -> String {
    format!("func.func @f(%arg0: i32) -> i32 {{\n  %0 = arith.{op} %arg0, %arg0 : i32\n  return %0 : i32\n}}")
}

#[test]
fn the_bug_is_held_and_another_is_kept() {
    let desk = desk();
    let summary = reduce(&desk, &["in.mlir", "--", "--mlir-disable-threading", "--cse", "--divide=fast=1 exact=1"]);
    assert_eq!(summary["args"], json!(["--divide=exact=1"]));
    assert_eq!(summary["failure"]["title"], "`divide`: divide");
    assert_eq!(result(&desk), alone("divsi"));
    assert!(desk.read("in.reduced.mlir").lines().next().unwrap().ends_with("brittle-opt %s --divide=exact=1"));
    assert_eq!(desk.read("in.mlir"), PROGRAM);
    let stored = desk.json(&["list"]);
    assert_eq!((stored.as_array().unwrap().len(), &stored[0]["title"]), (1, &json!("`multiply`: multiply")));

    let id = stored[0]["id"].as_str().unwrap();
    reduce(&desk, &[id]);
    assert_eq!(desk.read(desk.json(&["list"])[0]["input"].as_str().unwrap()), alone("muli") + "\n");
}

#[test]
fn it_restarts_before_the_failing_pass_of_a_test_file() {
    let desk = desk();
    desk.write(
        "in.mlir",
        format!("// RUN: x-opt %s --split-input-file --convert-scf-to-cf --branch\n// -----\n{PROGRAM}"),
    );
    assert_eq!(reduce(&desk, &["in.mlir"])["args"], json!(["--branch"]));
    assert!(result(&desk).contains("cf.cond_br") && !result(&desk).contains("arith"), "{}", result(&desk));
}

#[test]
fn a_crash_of_the_parser_is_reduced_as_text() {
    let desk = desk();
    desk.write("in.mlir", PROGRAM.replace("%flag -> i64", "[[%flag, 2]] -> (i64, ??)"));
    assert_eq!(reduce(&desk, &["in.mlir", "--", "--cse"])["args"], json!([]));
    assert!(result(&desk).starts_with("func.func @f(") && result(&desk).lines().count() <= 9, "{}", result(&desk));

    let desk = Desk::new();
    desk.write("in.mlir", "some [[ words, 2 ]] and ?? more");
    reduce(&desk, &["in.mlir", "--", "--cse"]);
    assert_eq!(result(&desk).replace(char::is_whitespace, ""), "[[??");
}

#[test]
fn a_flaky_crash_is_reduced_and_called_so() {
    let desk = desk();
    let summary = reduce(&desk, &["in.mlir", "-j1", "--", "--moody"]);
    assert_eq!(summary["flaky"], json!({"failures": 5, "runs": 10}));
    assert_eq!(result(&desk), alone("divsi"));
}

#[test]
fn a_hang_is_reduced() {
    let desk = desk();
    let summary = reduce(&desk, &["in.mlir", "--timeout", "400ms", "--", "--spin"]);
    assert_eq!(summary["failure"]["kind"], "hang");
    assert_eq!(result(&desk), alone("divsi"));
}

#[test]
fn exhausted_memory_is_reduced() {
    let desk = desk();
    let summary = reduce(&desk, &["in.mlir", "--memory", "48M", "--", "--eat"]);
    assert_eq!(summary["failure"]["kind"], "out-of-memory");
    assert_eq!(result(&desk), alone("divsi"));
}

#[test]
fn a_bucket_keeps_its_own_failure_where_another_is_more_common() {
    let desk = desk();
    desk.write("tally", "...");
    desk.write("in.mlir", format!("// RUN: x-opt %s --stray\n{PROGRAM}"));
    let mut add = desk.command(&["repro", "in.mlir", "--add", "--runs=1", "--target", &fixture("targets/brittle-opt")]);
    Ran::of(add.env("TALLY", desk.path("tally"))).success();
    let stored = desk.json(&["list"]);
    assert_eq!(stored[0]["title"], "`seldom`: seldom");
    assert_eq!(reduce(&desk, &[stored[0]["id"].as_str().unwrap(), "-j1"])["failure"]["title"], "`seldom`: seldom");
}

#[test]
fn what_does_not_fail_gets_a_reason() {
    let desk = desk();
    let run = |args: &[&str]| Ran::of(&mut command(&desk, args));
    run(&["in.mlir", "--", "--cse"]).refused("accepted it");
    run(&["in.mlir", "--", "--csee"]).refused("refuses the flags");
    run(&["in.mlir", "--match", "absent", "--", "--cse"]).refused("matches the pattern");
    run(&["in.mlir", "-o", "./in.mlir", "--", "--branch"]).refused("never overwritten");
    desk.write("bad.mlir", PROGRAM.replace("%a, %b : i64", "%a, %c : i64"));
    run(&["bad.mlir", "--", "--cse"]).refused("refused it");
    assert!(!desk.path("in.reduced.mlir").exists());
}

#[test]
fn a_pattern_selects_by_output_and_the_program_stays_valid() {
    let desk = desk();
    let printed = desk.run(&["reduce", "in.mlir", "-o", "-", "--match", r"scf\.if", "--", "--cse"]).success();
    assert!(printed.contains("scf.if") && printed.lines().count() <= 6, "{printed}");
    desk.write("small.mlir", printed);
    desk.run(&["opt", "small.mlir"]).success();
}

#[test]
fn scripts_of_either_convention_work_alike_on_any_number_of_jobs() {
    let desk = desk();
    desk.write_script("test.sh", r#"grep -q scf.if "$1" && grep -q arith.divsi in.mlir"#);
    desk.run(&["reduce", "in.mlir", "--test", "test.sh", "-j1"]).success();
    let alone = desk.read("in.reduced.mlir");
    assert!(alone.contains("scf.if") && alone.contains("arith.divsi") && !alone.contains("muli"), "{alone}");

    desk.write_script("test.sh", r#"! { grep -q scf.if "$1" && grep -q arith.divsi "$1"; }"#);
    desk.run(&["reduce", "in.mlir", "--test", "test.sh"]).refused("--invert-test");
    desk.run(&["reduce", "in.mlir", "--test", "test.sh", "--invert-test", "-j3", "-o", "other.mlir"]).success();
    assert_eq!(desk.read("other.mlir"), alone);
}

#[test]
fn a_scripts_flags_shrink_only_when_asked() {
    let desk = desk();
    desk.write_script("test.sh", r#"case "$*" in *--cse*exact=1*) grep -q arith.divsi in.mlir ;; *) exit 1 ;; esac"#);
    let flags = ["--", "--mlir-timing", "--cse", "--inline", "--divide=fast=1 exact=1"];
    let args = |more: &[&str]| {
        desk.json(&[&["reduce", "in.mlir", "--test", "test.sh"], more, &flags].concat())["args"].clone()
    };
    assert_eq!(args(&[]), json!(flags[1..]));
    assert_eq!(args(&["--reduce-flags"]), json!(["--cse", "--divide=exact=1"]));
}

#[test]
fn what_the_failure_needs_of_an_unnatural_input_is_said() {
    let desk = desk();
    desk.write("in.mlir", "%0 = unrealized_conversion_cast to i32\n%1 = arith.divsi %1, %0 : i32\n");
    assert_eq!(reduce(&desk, &["in.mlir", "--", "--divide=exact=1"])["needs"], json!([]));
    assert_eq!(result(&desk), alone("divsi"));
    assert_eq!(reduce(&desk, &["in.mlir", "--", "--cycle"])["needs"], json!(["outside-function", "own-result"]));
    let said = Ran::of(&mut command(&desk, &["in.mlir", "--", "--cycle"])).success();
    assert!(said.contains("It needs code outside a function and an op that uses its own result"), "{said}");
}

#[test]
fn ctrl_c_leaves_the_best_result_so_far() {
    let desk = desk();
    let stuck = desk.path("stuck");
    desk.write_script(
        "test.sh",
        &format!("grep -q arith.divsi $1 || exit 1\ngrep -q scf.if $1 || {{ touch '{}'; sleep 60; }}", stuck.display()),
    );
    let mut command = desk.command(&["reduce", "in.mlir", "--test", "test.sh", "-j1", "--timeout", "60s"]);
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while !stuck.exists() {
        assert_eq!(child.try_wait().unwrap(), None);
        std::thread::sleep(Duration::from_millis(10));
    }
    let so_far = desk.read("in.reduced.mlir");
    assert!(so_far.contains("arith.divsi") && !so_far.contains("@scale"), "{so_far}");
    rustix::process::kill_process(rustix::process::Pid::from_child(&child), rustix::process::Signal::INT).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(desk.read("in.reduced.mlir"), so_far);
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_real_crash_in_an_undeclared_dialect_comes_down_to_its_ops() {
    let desk = desk();
    desk.write("in.mlir", format!("{PROGRAM}{LOOPS}"));
    let summary =
        desk.json(&["reduce", "in.mlir", "--target", "mlir-opt-22", "--", "--cse", "--acc-specialize-for-host"]);
    assert_eq!(summary["args"], json!(["--acc-specialize-for-host"]));
    assert!(summary["after"]["tokens"].as_u64() <= Some(70) && summary["runs"].as_u64() <= Some(80), "{summary}");
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_crash_of_a_fold_is_filed_under_canonicalize() {
    let desk = desk();
    let masked = "
func.func @masked(%x: i32, %m: vector<4xi1>) {
  %all = vector.constant_mask [4] : vector<4xi1>
  %kept = vector.mask %all, %x { vector.yield %x : i32 } : vector<4xi1> -> i32
  vector.print %kept : i32
  return
}";
    desk.write("in.mlir", format!("{PROGRAM}{masked}"));
    let flags = ["--mlir-disable-threading", "--affine-loop-normalize", "--lower-vector-mask"];
    let summary = desk.json(&[&["reduce", "in.mlir", "--target", "mlir-opt-22", "--"], &flags[..]].concat());
    assert_eq!((&summary["args"], &summary["needs"]), (&json!(["--canonicalize"]), &json!([])));
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_translators_input_is_reduced_through_the_opt_tool_beside_it() {
    let desk = desk();
    let program = "
llvm.func @other(%a: i32) -> i32 {
  llvm.return %a : i32
}
llvm.func @mixed(%a: i64, %b: i64) -> i64 {
  %0 = llvm.mul %a, %b : i64
  %1 = llvm.sdiv %0, %b : i64
  llvm.return %1 : i64
}";
    desk.write("in.mlir", program);
    let args = ["reduce", "in.mlir", "--target", "mlir-translate-22", "--match", "sdiv i", "--", "--mlir-to-llvmir"];
    assert_eq!(desk.json(&args)["args"], json!(["--mlir-to-llvmir"]));
    assert_eq!(
        result(&desk),
        alone("x").replace("func.", "llvm.").replace("arith.x", "llvm.sdiv").replace("ret", "llvm.ret")
    );
}

#[test]
fn a_compiler_driver_is_reproduced_without_flags_and_loses_the_options_that_it_does_not_need() {
    let desk = Desk::new();
    let compiler = desk.write_script(
        "toy-compile",
        &format!(
            r#"case $* in
  *--help*) echo '  --mlir-disable-threading - No threads'; exit ;;
  *--device*--backend*) ;;
  *--device*|*--backend*) echo '-:1:1: error: these go together' >&2; exit 1 ;;
  *--mlir-*) exit 1 ;;
esac
for word; do case $word in -?*) ;; *) input=$word ;; esac; done
exec '{}' --divide "${{input:--}}""#,
            fixture("targets/brittle-opt")
        ),
    );
    desk.write("a.mlir", "func.func @f(%a: i32) -> i32 {\n  %0 = arith.muli %a, %a : i32\n  return %0 : i32\n}\n");
    let tools = ["--target", &compiler, "--opt", &fixture("targets/brittle-opt")];
    assert_eq!(desk.json(&[&["repro", "a.mlir"], &tools[..]].concat())["runs"][0]["outcome"], "crash");
    let reduced = desk.json(&[&["reduce", "a.mlir"], &tools[..], &["--", "--device", "--backend"]].concat());
    assert_eq!(reduced["args"], serde_json::json!([]));
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_miscompilation_keeps_the_option_that_asks_for_a_check() {
    let desk = Desk::new();
    // The check sees only affine accesses.
    let program = "
func.func @last(%cell: memref<1xindex>) {
  %c0 = arith.constant 0 : index
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 2 {
      %old = memref.load %cell[%c0] : memref<1xindex>
      %twice = arith.addi %old, %old : index
      %new = arith.addi %twice, %j : index
      memref.store %new, %cell[%c0] : memref<1xindex>
    }
  }
  return
}";
    desk.write("in.mlir", program);
    let pass = "--test-loop-permutation=check-validity=true permutation-map=1,0";
    let summary = desk.json(&["reduce", "in.mlir", "--target", "mlir-opt-22", "--", "--symbol-dce", pass]);
    assert_eq!(summary["args"], json!([pass]));
}
