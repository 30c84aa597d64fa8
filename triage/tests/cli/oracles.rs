//! Wrong code and round trips, on two bugs of the real tool and on a stand-in.

use crate::support::{Desk, Ran, fixture};

/// The expansion compares the zeros as equal and keeps the negative one. `mlir-runner` shows the same difference.
const LOST_SIGN: &str = "// RUN: mlir-opt %s --cse --arith-expand --symbol-dce
func.func @main() -> f64 {
  %negative = arith.constant -0.0 : f64
  %any = arith.constant 9.5 : f64
  %positive = arith.remf %any, %any : f64
  %larger = arith.maximumf %negative, %positive : f64
  return %larger : f64
}";

/// The custom syntax of the default case cannot take a result number.
const NUMBERED_DEFAULT: &str = r#"// RUN: mlir-opt %s --cse
func.func private @pair() -> (i32, i32)
func.func @f(%flag: i32) -> i32 {
  %0:2 = call @pair() : () -> (i32, i32)
  "cf.switch"(%flag, %0#1)[^out] <{case_operand_segments = array<i32>, operandSegmentSizes = array<i32: 1, 1, 0>}>
    : (i32, i32) -> ()
^out(%x: i32):
  return %x : i32
}"#;

fn checked(test: &str) -> String {
    let desk = Desk::new();
    desk.write("case.mlir", test);
    desk.run(&["check", "case.mlir", "--target", "mlir-opt-22"]).success()
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn wrong_code_is_laid_at_the_first_pass_that_changes_the_result() {
    assert!(checked(LOST_SIGN).contains("`arith-expand`: wrong code"));
    assert!(!checked(&LOST_SIGN.replace("-0.0", "-1.0")).contains("wrong code"));
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn what_shows_only_in_the_output_is_minimized_in_packs() {
    let bystanders: String = (0..40)
        .map(|n| format!("func.func @g{n}(%a: i32) -> i32 {{\n%b = arith.muli %a, %a : i32\nreturn %b : i32\n}}\n"))
        .collect();
    for (test, needed) in [(LOST_SIGN, "arith.maximumf"), (NUMBERED_DEFAULT, "cf.switch")] {
        let desk = Desk::new();
        desk.write("case.mlir", format!("{test}\n{bystanders}"));
        let answer = desk.run(&["reduce", "case.mlir", "--target", "mlir-opt-22", "-o", "small.mlir", "--json"]).json();
        let small = desk.read("small.mlir");
        assert!(small.contains(needed) && !small.contains("arith.muli"), "{small}");
        assert!(answer["runs"].as_u64().unwrap() < 300, "{answer}");
    }
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn output_that_cannot_be_read_back_is_a_finding() {
    assert!(checked(NUMBERED_DEFAULT).contains("round trip: the printed text is refused"));
    assert!(!checked(&NUMBERED_DEFAULT.replace("%0#1", "%flag")).contains("round trip"));
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_wrong_fold_of_an_op_without_results_is_named() {
    let program = "// RUN: mlir-opt %s --canonicalize
    func.func @f(%v: vector<1xf32>, %m: memref<1xf32>) {
      %far = arith.constant 9223372036854775807 : index
      vector.transfer_write %v, %m[%far] : vector<1xf32>, memref<1xf32>
      return
    }";
    assert!(checked(program).contains("`fold of vector.transfer_write`: wrong code"));
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_fault_that_takes_one_pair_of_scalars_is_found_and_a_split_fma_is_none() {
    let test = |op: &str, pass: &str| {
        checked(&format!(
            "// RUN: mlir-opt %s --{pass}\nfunc.func @f(%a: f32, %b: f32) -> f32 {{ %0 = {op} : f32 \n return %0 : f32 }}"
        ))
    };
    assert!(test("arith.minimumf %a, %b", "arith-expand").contains("wrong code: rewrite of arith.minimumf"));
    let fma = "// RUN: mlir-opt %s --math-expand-ops
    func.func @f() -> f32 {
      %a = arith.constant 4097.0 : f32
      %b = arith.constant -16785408.0 : f32
      %0 = math.fma %a, %a, %b : f32
      return %0 : f32
    }";
    assert!(!checked(fma).contains("wrong code:"));
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn two_faults_of_a_pass_on_loops_are_told_apart_by_the_setting_that_one_needs() {
    let test = |step: &str| {
        checked(&format!(
            "// RUN: mlir-opt %s --scf-parallel-loop-tiling='parallel-loop-tile-sizes=1,4 no-min-max-bounds=true'
            func.func @f(%a: index, %b: index, %c: index, %d: index, %e: index, %m: memref<?xindex>) {{
              %huge = arith.constant 9223372036854775807 : index
              scf.parallel (%i, %j) = (%a, %b) to (%d, %d) step (%d, {step}) {{
                memref.store %a, %m[%j] : memref<?xindex>
                scf.reduce
              }}
              return
            }}"
        ))
    };
    let (bounds, overflow) = (test("%e"), test("%huge"));
    assert!(bounds.contains("`scf-parallel-loop-tiling`: wrong code: with no-min-max-bounds"), "{bounds}");
    assert!(
        overflow.contains("`scf-parallel-loop-tiling`: wrong code") && !overflow.contains("with no-"),
        "{overflow}"
    );
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_dead_op_that_cannot_be_interpreted_is_not_blamed() {
    let output = checked(
        "// RUN: mlir-opt %s --scf-for-loop-peeling=peel-front=true
        func.func @f(%n: index, %a: f32, %b: f32) -> f32 {
          %0 = scf.for %i = %n to %n step %n iter_args(%x = %a) -> f32 {
            %1 = llvm.fdiv %x, %x : f32
            scf.yield %b : f32
          }
          return %0 : f32
        }",
    );
    assert!(output.contains("`scf-for-loop-peeling`: wrong code: with peel-front"), "{output}");
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_wrong_rewrite_has_the_same_title_among_hundreds_of_functions() {
    let others = (0..400).map(|n| format!("func.func @other{n}(%a: i8) -> i8 {{ return %a : i8 }}\n"));
    let output = checked(&format!("{LOST_SIGN}\n{}", others.collect::<String>()));
    assert!(output.contains("`arith-expand`: wrong code: rewrite of arith.maximumf"), "{output}");
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_campaign_checks_an_op_whose_test_is_large_and_drops_its_result() {
    let desk = Desk::new();
    let ty = "tensor<4096x4096xf32>";
    desk.write("seed.mlir", format!("func.func private @f(%a: {ty}) {{ %0 = math.ceil %a : {ty} \n return }}"));
    let fuzz = ["fuzz", "--target", "mlir-opt-22", "--seeds", "seed.mlir", "--passes", "math-expand-ops"];
    let bounds = ["--oracles=wrong-code", "--without=generation", "--no-reduce", "--jobs=1", "--max-runs=1500"];
    desk.run(&[&fuzz[..], &bounds, &["--seed=1"]].concat()).success();
    assert!(desk.run(&["list"]).success().contains("rewrite of math.ceil"));
}

#[test]
fn a_wrong_fold_is_one_bug_whichever_pass_reaches_it() {
    let title = |op: &str, pass: &str| {
        let desk = Desk::new();
        let program = format!(
            "// RUN: x-opt %s --{pass}
            func.func @f(%a: i32) -> i32 {{
              %0 = arith.addi %a, %a : i32
              %1 = arith.{op} %0, %0 : i32
              %2 = arith.xori %1, %a : i32
              return %2 : i32
            }}"
        );
        desk.write("case.mlir", program);
        let mut check = desk.command(&["check", "case.mlir", "--json", "--target", &fixture("targets/misfolding-opt")]);
        Ran::of(&mut check).json()[0]["title"].clone()
    };
    for pass in ["cse", "symbol-dce", "sccp"] {
        assert_eq!(title("subi", pass), "`fold of arith.subi`: wrong code");
    }
    assert_eq!(title("ori", "cse"), "`fold of arith.ori`: wrong code");
    assert_eq!(title("muli", "sccp"), "`sccp`: wrong code: rewrite of arith.muli");
}
