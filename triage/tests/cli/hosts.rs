//! Targets that are no opt tool, and files that are not named `.mlir`.

use std::process::Command;

use serde_json::json;

use crate::support::{Desk, LOOPS};

const BYSTANDER: &str = "
func.func @other(%a: i32) -> i32 {
  %0 = arith.muli %a, %a : i32
  return %0 : i32
}";

#[test]
fn a_folder_is_checked_by_what_its_files_hold() {
    let desk = Desk::new();
    desk.write("tests/a.fir", "// RUN: fir-opt --cse %s\nfunc.func @f() {\n  return\n}\n");
    desk.write("tests/b.f90", "! RUN: bbc %s\nend\n");
    let ran = desk.run(&["check", "tests", "--json"]);
    assert!(ran.stderr.contains("left out of tests, since they hold no MLIR: 1 .f90"), "{}", ran.stderr);
    let rows = ran.json();
    assert_eq!((&rows[0]["id"], &rows[0]["outcome"], rows.get(1)), (&json!("tests/a.fir"), &json!("passes"), None));
}

#[test]
#[ignore = "needs python3"]
fn a_python_target_gives_a_script_that_fails_alone_and_is_read_back() {
    let desk = Desk::new();
    let target = "import os\nPASSES = ['fine', 'brittle']\ndef run(source, passes, generic):\n    \
        if 'brittle' in passes and 'muli' in source:\n        os.abort()\n    return source\n";
    desk.write("own.py", target);
    desk.write("input.mlir", [BYSTANDER, LOOPS].concat());
    let found = desk.json(&["repro", "input.mlir", "--python", "own.py", "--add", "--", "--fine", "--brittle"]);
    assert_eq!(found["runs"][0]["outcome"], "crash", "{found}");
    let id = desk.json(&["list"])[0]["id"].as_str().unwrap().to_owned();
    let issue = desk.run(&["export", &id]).success();
    let script = issue.split("```python\n").nth(1).unwrap().split("```").next().unwrap();
    let alone = Command::new("python3").args(["-c", script]).current_dir(desk.path("")).status().unwrap();
    assert_eq!(alone.code(), None, "{script}");
    // Running the script would leave a file behind.
    desk.write("issue.md", issue.replace("import runpy", &format!("open({:?}, 'w')", desk.path("ran"))));
    assert_eq!(desk.json(&["repro", "issue.md", "--python", "own.py"])["runs"][0]["outcome"], "same-crash");
    assert!(!desk.path("ran").exists());
    desk.run(&["repro", "issue.md", "--python", "no_such_package"]).refused("No module named 'no_such_package'");
    desk.run(&["repro", "issue.md", "--python", "json"]).refused("does not have MLIR's standard bindings");
}

/// A driver of any name, with its opt tool beside it. Its help lists the options that start with `listed`.
fn driver(desk: &Desk, listed: &str) -> String {
    desk.write_script("toyc-opt", "exec mlir-opt-22 \"$@\"");
    let body = format!(
        "case $* in *--help*) mlir-opt-22 --help | grep -e '^  {listed}'; exit;; esac\n\
         exec mlir-opt-22 --cse --acc-specialize-for-host --symbol-dce -o /dev/null \"$@\""
    );
    desk.write_script("toyc", &body)
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_drivers_crash_is_reduced_on_its_opt_tool_and_confirmed_on_itself() {
    let desk = Desk::new();
    desk.write("in.mlir", [BYSTANDER, LOOPS].concat());
    let driver = driver(&desk, "--mlir-");
    let ran = desk.run(&["reduce", "in.mlir", "--target", &driver, "-v"]);
    assert!(ran.stderr.contains("toyc-opt did the search"), "{}", ran.stderr);
    assert!(!desk.read("in.reduced.mlir").contains("muli"));
    assert_eq!(Command::new(driver).arg(desk.path("in.reduced.mlir")).output().unwrap().status.code(), None);
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn llvm_ir_is_read_from_a_report_and_reduced() {
    let desk = Desk::new();
    let program =
        "@g = global i32 1\ndeclare void @h()\ndefine ptr @f() {\n  store i32 2, ptr @g\n  ret ptr no_cfi @h\n}\n";
    let log = "$ mlir-translate --import-llvm a.ll\n<unknown>:0: error: unhandled constant: ptr no_cfi @h since no_cfi is unsupported";
    desk.write("issue.md", format!("It fails.\n\n```llvm\n{program}```\n\n```\n{log}\n```\n"));
    let found = desk.json(&["repro", "issue.md", "--target", "mlir-translate-22"]);
    assert!(found["runs"][0]["outcome"].as_str().unwrap().starts_with("same-"), "{found}");
    desk.write("a.ll", program);
    desk.json(&["reduce", "a.ll", "--target", "mlir-translate-22", "--match", "no_cfi is", "--", "--import-llvm"]);
    let reduced = desk.read("a.reduced.ll");
    assert!(reduced.starts_with("; RUN: ") && reduced.contains("no_cfi") && !reduced.contains("@g"), "{reduced}");
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn check_carries_an_example_over_to_a_build_with_other_syntax() {
    let desk = Desk::new();
    desk.write("in.mlir", [BYSTANDER, LOOPS].concat());
    desk.json(&["repro", "in.mlir", "--target", "mlir-opt-22", "--add", "--reduce", "--", "--acc-specialize-for-host"]);
    let newer = desk.write_script("newer-opt", "sed 's/acc.loop /acc.loop <gone> /' | mlir-opt-22 \"$@\"");
    let rows = desk.json(&["check", "--target", &newer, "--dry-run"]);
    assert_eq!(rows[0]["outcome"], "fails", "{rows}");
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn the_flags_of_a_driver_of_any_name_are_found() {
    let desk = Desk::new();
    let driver = driver(&desk, "--version");
    desk.write("in.mlir", format!("// RUN: toyc --mlir-print-op-generic %s{LOOPS}"));
    desk.write(
        "issue.md",
        format!("It fails.\n```mlir{LOOPS}\n```\n```sh\nbin/toyc --mlir-print-op-generic a.mlir\n```\n"),
    );
    for file in ["in.mlir", "issue.md"] {
        let run = &desk.json(&["repro", file, "--target", &driver])["runs"][0];
        assert_eq!((&run["outcome"], &run["args"]), (&json!("crash"), &json!(["--mlir-print-op-generic"])), "{run}");
    }
    assert_eq!(desk.json(&["check", "in.mlir", "--target", &driver])[0]["outcome"], "fails");
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_campaign_screens_a_drivers_programs_on_its_opt_tool() {
    let desk = Desk::new();
    let driver = driver(&desk, "--mlir-");
    desk.write("tests/loops.test", [BYSTANDER, LOOPS].concat());
    let flags = "--oracles crash --seeds tests --seed 1 -j1 --max-runs 150 --no-reduce --without discovery,mutation -v";
    let ran = desk.run(&[&["fuzz", "--target", &driver], &Vec::from_iter(flags.split(' '))[..]].concat());
    assert!(ran.stderr.contains("screens programs with 3 of the driver's passes"), "{}", ran.stderr);
    assert!(desk.run(&["list"]).success().contains("segmentation fault"));
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_campaign_imports_llvm_ir_and_its_mutants() {
    let desk = Desk::new();
    desk.write("tests/a.ll", "define i32 @f(i32 %x) {\n  %y = add nsw i32 %x, 3\n  ret i32 %y\n}\n");
    let flags = "fuzz --target mlir-translate-22 --passes import-llvm --seeds tests --seed 1 -j1 --max-runs 200 --no-reduce \
                 --without coverage,discovery,mutation,generation";
    let pass = &desk.json(&Vec::from_iter(flags.split(' ')))["passes"][0];
    assert!(pass["changed"].as_u64() > Some(30) && pass["refused"].as_u64() > Some(0), "{pass}");
}
