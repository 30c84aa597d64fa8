//! Real execution as an oracle, on bugs that MLIR 22 has.

use std::process::Command;

use serde_json::Value;

use crate::support::{Desk, Ran};

const TARGET: [&str; 2] = ["--target", "mlir-opt-22"];

/// The expansion takes the two zeros for equal.
const LOST_SIGN: &str = "// RUN: mlir-opt %s --arith-expand
func.func @larger(%a: f32) -> f32 {
  %negative = arith.constant -0.0 : f32
  %positive = arith.subf %a, %a : f32
  %larger = arith.maximumf %negative, %positive : f32
  return %larger : f32
}";

/// The lowering negates the dividend, which overflows.
const LEAST_DIVIDEND: &str = "// RUN: mlir-opt %s --cse --convert-arith-to-llvm --convert-index-to-llvm
func.func @f(%a: i64) -> (index, i64) {
  %least = arith.constant 0x8000000000000000 : i64
  %any = arith.muli %a, %a : i64
  %signed = arith.minsi %least, %any : i64
  %dividend = index.casts %signed : i64 to index
  %three = index.constant 3
  %quotient = index.ceildivs %dividend, %three
  return %quotient, %any : index, i64
}";

/// The second loop reads backwards what the first writes. Fusion misses that once the buffer is one of LLVM's.
const REVERSED: &str = "func.func @main() {
  %none = arith.constant 0 : index
  %last = arith.constant 2 : index
  %start = memref.alloc() : memref<3xindex>
  %end = memref.alloc() : memref<3xindex>
  linalg.fill ins(%none : index) outs(%start : memref<3xindex>)
  linalg.map outs(%start : memref<3xindex>) (%old: index) {
    %i = linalg.index 0 : index
    linalg.yield %i : index
  }
  linalg.map outs(%end : memref<3xindex>) (%old: index) {
    %i = linalg.index 0 : index
    %mirror = arith.subi %last, %i : index
    %x = memref.load %start[%mirror] : memref<3xindex>
    linalg.yield %x : index
  }
  %first = memref.load %end[%none] : memref<3xindex>
  vector.print %first : index
  return
}";

fn two_commands(program: &str, before: &str, added: &str, after: &str) -> String {
    let command =
        |added| format!("mlir-opt a.mlir {before} {added} {after} | mlir-runner -e main --entry-point-result=void");
    format!("The output changes.\n```mlir\n{program}\n```\n```\n{}\n```\n```\n{}\n```\n", command(""), command(added))
}

/// What `repro` says of a report on the real tool.
fn repro(desk: &Desk, report: &str, flags: &[&str]) -> Value {
    desk.write("report.md", report);
    desk.json(&[&["repro", "report.md", "--runs=1"], &TARGET[..], flags].concat())["runs"][0].take()
}

fn says(run: &Value, words: &str) -> bool {
    run.to_string().contains(words)
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn an_exported_issue_has_two_commands_that_print_what_it_says() {
    let desk = Desk::new();
    assert!(says(&repro(&desk, LOST_SIGN, &["--add"]), "Not confirmed by real execution"));
    assert_eq!(desk.json(&["list"])[0]["marks"]["unconfirmed"], true);
    let id = repro(&desk, LOST_SIGN, &["--add", "--execute"])["bucket"]["id"].as_str().unwrap().to_owned();
    assert_eq!(desk.json(&["list"])[0]["marks"]["unconfirmed"], false);
    let issue = desk.run(&["export", &id]).success();
    let blocks: Vec<_> = issue.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap().1).collect();
    let [_version, program, actual, wrong, expected, right] = blocks[..] else { panic!("{issue}") };
    assert_eq!((wrong, right), ("-0\n", "0\n"));
    desk.write("input.mlir", program);
    let bin = which::which("mlir-opt-22").unwrap().canonicalize().unwrap().with_file_name("");
    for (command, output) in [(actual, wrong), (expected, right)] {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", command]).current_dir(desk.path("")).env("PATH", &bin).env("LLVM_LIB", bin.join("../lib"));
        assert_eq!(Ran::of(&mut shell).success(), output);
    }
    assert_eq!(repro(&desk, &issue, &[])["outcome"], "same-crash");
    let test = desk.run(&["export", &id, "--format=lit"]).success();
    assert!(test.contains("| mlir-runner ") && test.ends_with("// CHECK{LITERAL}: 0\n"), "{test}");
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_wrong_lowering_is_blamed_and_reduced_but_only_on_request() {
    let desk = Desk::new();
    assert!(says(&repro(&desk, LEAST_DIVIDEND, &[]), "real execution was left out"));
    let run = repro(&desk, LEAST_DIVIDEND, &["--execute"]);
    assert_eq!(run["signature"]["title"], "`convert-index-to-llvm`: wrong code: rewrite of index.ceildivs", "{run}");
    assert!(says(&repro(&desk, &LEAST_DIVIDEND.replace("0x8", "0x9"), &["--execute"]), "the output was executed"));
    // The lowering that completes these passes has the bug, and they have not.
    let bystander = repro(&desk, &LEAST_DIVIDEND.replace("--convert-index-to-llvm", ""), &["--execute"]);
    assert!(bystander["signature"].is_null() && says(&bystander, "gets `index.ceildivs` wrong"), "{bystander}");
    desk.write("case.mlir", LEAST_DIVIDEND);
    let reduced = desk.json(&[&["reduce", "case.mlir", "--execute", "-o", "small.mlir"], &TARGET[..]].concat());
    assert_eq!(reduced["args"], serde_json::json!(["--convert-index-to-llvm"]));
    assert!(!desk.read("small.mlir").contains("arith.muli"));
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_pass_that_goes_wrong_in_the_midst_of_a_lowering_is_named() {
    let (desk, before) = (Desk::new(), "--finalize-memref-to-llvm --convert-linalg-to-parallel-loops");
    let after = "--convert-scf-to-cf --convert-to-llvm --reconcile-unrealized-casts";
    let report = two_commands(REVERSED, before, "--scf-parallel-loop-fusion", after);
    let unasked = repro(&desk, &report, &[]);
    assert!(unasked["outcome"] == "not-tried" && says(&unasked, "--execute"), "{unasked}");
    let run = repro(&desk, &report, &["--execute", "--add"]);
    assert_eq!(run["signature"]["title"], "`scf-parallel-loop-fusion`: wrong code", "{run}");
    let issue = desk.run(&["export", run["bucket"]["id"].as_str().unwrap()]).success();
    let expected = issue.split_once("### Expected").unwrap().1.split("Compiler Explorer").next().unwrap();
    assert!(expected.contains("linalg-to-parallel-loops") && !expected.contains("loop-fusion"), "{issue}");
    assert!(!issue.contains("found by a fuzzer"), "{issue}");
    assert_eq!(
        repro(&desk, &two_commands(REVERSED, before, "--symbol-dce", after), &["--execute"])["outcome"],
        "no-crash"
    );
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_program_beyond_the_interpreter_is_lowered_by_trial_and_compared_with_its_own_run() {
    let program = "func.func private @real(%z: complex<f32>) -> f32 {
      %cell = memref.alloca() : memref<complex<f32>>
      memref.store %z, %cell[] : memref<complex<f32>>
      %kept = memref.load %cell[] : memref<complex<f32>>
      %0 = complex.re %kept : complex<f32>
      return %0 : f32
    }
    func.func @main() {
      %z = complex.constant [0.0 : f32, 1.0 : f32] : complex<f32>
      %positive = call @real(%z) : (complex<f32>) -> f32
      %negative = arith.constant -0.0 : f32
      %larger = arith.maximumf %negative, %positive : f32
      vector.print %larger : f32
      return
    }";
    let run = repro(&Desk::new(), &two_commands(program, "", "--arith-expand", "--convert-to-llvm"), &["--execute"]);
    assert_eq!(run["signature"]["title"], "`arith-expand`: wrong code", "{run}");
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_program_that_calls_the_system_is_not_run() {
    let outside = Desk::new();
    let path = outside.path("made").display().to_string();
    let program = format!(
        r#"llvm.mlir.global constant @path("{path}\00")
        llvm.func @mkdir(!llvm.ptr, i32) -> i32
        func.func @main() {{
          %path = llvm.mlir.addressof @path : !llvm.ptr
          %mode = arith.constant 448 : i32
          %status = llvm.call @mkdir(%path, %mode) : (!llvm.ptr, i32) -> i32
          return
        }}"#
    );
    let run = repro(&Desk::new(), &two_commands(&program, "", "--cse", "--convert-to-llvm"), &["--execute"]);
    assert!(says(&run, "it uses `mkdir`") && !outside.path("made").exists(), "{run}");
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_later_pass_that_breaks_the_program_hides_no_wrong_code() {
    let breaking =
        "'--pass-pipeline=builtin.module(arith-expand,func.func(test-pass-create-invalid-ir{emit-invalid-ir}))'";
    let report = LOST_SIGN.replace("--arith-expand", breaking);
    assert!(says(&repro(&Desk::new(), &report, &[]), "`arith-expand`: wrong code"));
    assert!(says(&repro(&Desk::new(), &report.replace("-0.0", "-1.0"), &[]), "invalid output"));
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_target_with_a_narrow_index_is_no_miscompilation() {
    let program = "// RUN: mlir-opt %s --arith-emulate-wide-int
    func.func private @cast(%wide: i64) -> index {
      %0 = arith.index_cast %wide : i64 to index
      return %0 : index
    }
    func.func @f() -> index {
      %wide = arith.constant 0x500000000 : i64
      %0 = call @cast(%wide) : (i64) -> index
      return %0 : index
    }";
    let run = repro(&Desk::new(), program, &[]);
    assert!(run["signature"].is_null() && says(&run, "gives up precision by design"), "{run}");
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_wrong_rewrite_of_a_loop_is_one_bug_whatever_its_body_computes() {
    let program = "// RUN: mlir-opt %s --affine-super-vectorize=virtual-vector-size=4
    func.func @f(%m: memref<4xi32>, %a: i32) {
      affine.for %i = 0 to 3 {
        %0 = arith.addi %a, %a : i32
        affine.store %0, %m[%i] : memref<4xi32>
      }
      return
    }";
    for op in ["addi", "muli"] {
        let run = repro(&Desk::new(), &program.replace("addi", op), &[]);
        assert_eq!(run["signature"]["title"], "`affine-super-vectorize`: wrong code", "{run}");
    }
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn output_in_the_async_dialect_is_run() {
    // A loop that counts up from above its end runs no times, but the pass gives it a negative trip count.
    let report = "// RUN: mlir-opt %s --async-parallel-for
func.func @f(%cell: memref<i32>, %any: index) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %from = arith.maxsi %any, %one : index
  %mark = arith.constant 77 : i32
  scf.parallel (%i) = (%from) to (%zero) step (%one) {
    memref.store %mark, %cell[] : memref<i32>
  }
  return
}";
    let run = repro(&Desk::new(), report, &["--execute"]);
    assert!(says(&run, "Confirmed by real execution"), "{run:#}");
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_fold_of_complex_numbers_is_held_to_their_lowering() {
    let program = "// RUN: mlir-opt %s --canonicalize
    func.func @f(%small: f32, %large: f32) -> f32 {
      %a = complex.create %large, %small : complex<f32>
      %b = complex.create %small, %large : complex<f32>
      %difference = complex.sub %a, %b : complex<f32>
      %sum = complex.add %difference, %b : complex<f32>
      %0 = complex.im %sum : complex<f32>
      return %0 : f32
    }";
    assert!(says(
        &repro(&Desk::new(), program, &[]),
        "`complex.add`: wrong code: convert-complex-to-standard and its fold disagree"
    ));
    assert!(repro(&Desk::new(), &program.replace("complex.sub", "complex.add"), &[])["signature"].is_null());
}
