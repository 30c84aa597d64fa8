//! `shakedown coverage`.

#[path = "../targets/native.rs"]
mod native;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::{Desk, fixture};

const FOLDS: &str = "\
// RUN: mlir-opt %s --split-input-file --canonicalize=top-down=true | mlir-opt --cse | FileCheck %s
func.func @f(%a: i32) -> i32 {
  %0 = arith.subi %a, %a : i32
  return %0 : i32
}
// -----
func.func private @g()
";

fn names(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|name| name.as_str().unwrap()).collect()
}

#[test]
fn lcov_has_the_lines_that_the_tests_ran_and_the_binary_stays_as_it_is() {
    let (desk, tool) = (Desk::new(), native::native_opt());
    let (before, source) = (std::fs::read(&tool).unwrap(), include_str!("../targets/native-opt.rs"));
    desk.write("tests/a.mlir", "// RUN: native-opt %s\nseldom\n");
    let shown = desk.json(&["coverage", "tests", "--target", tool.to_str().unwrap(), "--lcov", "lines.info"]);
    assert!((1..shown["total"].as_u64().unwrap() / 2).contains(&shown["blocks"].as_u64().unwrap()), "{shown}");
    let lcov = desk.read("lines.info");
    let record = lcov.split("end_of_record").find(|record| record.contains("native-opt.rs\n")).unwrap();
    for (text, count) in [(r#"eprintln!("seldom")"#, 1), ("Box::into_raw", 0)] {
        let line = source.lines().position(|line| line.contains(text)).unwrap() + 1;
        assert!(record.contains(&format!("DA:{line},{count}\n")), "{text}: {record}");
    }
    assert!(std::fs::read(&tool).unwrap() == before);
}

#[test]
fn what_cannot_be_measured_is_refused_with_the_reason() {
    let (desk, tool) = (Desk::new(), native::native_opt());
    desk.write("a.mlir", "// RUN: FileCheck %s\n");
    desk.run(&["coverage", "a.mlir", "--target", &fixture("targets/fragile-opt")]).refused("read by a script");
    desk.run(&["coverage", "a.mlir", "--target", tool.to_str().unwrap()]).refused("no test could be run");
    desk.run(&["coverage", "a.mlir", "--target", "x", "--write-tests", "new"]).refused("needs a store");
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_stripped_tool_gives_the_folds_entered_and_what_each_pass_did() {
    let desk = Desk::new();
    desk.write("tests/folds.mlir", FOLDS);
    desk.write("tests/foreign.mlir", "// RUN: mlir-opt %s --no-such-pass\n");
    let shown = desk.json(&["coverage", "tests", "--target", "mlir-opt-22", "--passes"]);
    let folds = &shown["entry_points"]["fold"];
    assert!(names(&folds["entered"]).contains(&"arith::SubIOp") && names(&folds["missed"]).contains(&"arith::MulIOp"));
    let canonicalize =
        json!({"name": "canonicalize", "programs": 2, "changed": 1, "refused": 0, "options": ["top-down=true"]});
    assert_eq!((&shown["tests"]["passes"][0], &shown["tests"]["passes"][1]["name"]), (&canonicalize, &json!("cse")));
    assert_eq!(shown["tests"]["skipped"][0]["file"], "tests/foreign.mlir");
    desk.run(&["coverage", "tests", "--target", "mlir-opt-22", "--lcov", "x"]).refused("no debug information");
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_written_test_reaches_what_only_the_store_did() {
    let desk = Desk::new();
    desk.write("tests/folds.mlir", FOLDS);
    desk.write("shakedown-store/store.json", r#"{"format": 1}"#);
    let workspace = "shakedown-store/campaigns/mlir-opt-22";
    desk.write(&format!("{workspace}/statistics/1.json"), r#"{"saved": 1, "passes": {"cse": {"programs": 7}}}"#);
    for op in ["subi", "muli", "xori"] {
        let program =
            format!("func.func @f(%a: i32) -> i32 {{\n  %0 = arith.{op} %a, %a : i32\n  return %0 : i32\n}}\n");
        let name: String = Sha256::digest(&program)[..8].iter().map(|byte| format!("{byte:02x}")).collect();
        desk.write(&format!("{workspace}/corpus/{name}.mlir"), program);
    }
    let measure = |more: &[&str]| desk.json(&[&["coverage", "--target", "mlir-opt-22", "tests"], more].concat());
    let both = measure(&["--store", "shakedown-store", "--write-tests", "new", "--count", "1"]);
    let count = |value: &Value| value["blocks"].as_u64().unwrap();
    assert!(names(&both["store"]["only"]["entry_points"]).contains(&"arith::MulIOp"));
    assert_eq!(both["store"]["passes"][0]["programs"], 7);
    assert_eq!(count(&both), count(&both["store"]) + count(&both["tests"]["only"]));
    let written = desk.read(both["written"][0].as_str().unwrap());
    let claimed: u64 = written.split("Reaches ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
    assert!(count(&measure(&["new"])) > count(&both["tests"]) + claimed * 3 / 4, "{written}");
}
