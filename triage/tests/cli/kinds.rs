//! The failures that one plain run does not show, on a stand-in and on two bugs of the real tool.

use serde_json::Value;

use crate::support::{Desk, Ran, fixture};

fn squares(count: usize, ty: &str) -> String {
    let ops: String = (1..=count).map(|n| format!("  %v{n} = arith.muli %v{0}, %v{0} : {ty}\n", n - 1)).collect();
    format!("func.func @f(%v0: {ty}) -> {ty} {{\n{ops}  return %v{count} : {ty}\n}}\n")
}

/// The first run of `repro`, which stores what it finds.
fn repro(desk: &Desk, target: &str, program: &str, flag: &str) -> Value {
    desk.write("case.mlir", program);
    desk.json(&["repro", "case.mlir", "--add", "--target", target, "--", flag])["runs"][0].clone()
}

/// The failure is found with no claim, stays while the tool has it, and goes with the fix. Gives its lit test and log.
fn follow(program: &str, flag: &str, kind: &str, title: &str) -> (String, String) {
    let (desk, tool) = (Desk::new(), fixture("targets/devious-opt"));
    let run = repro(&desk, &tool, program, flag);
    assert_eq!((&run["signature"]["kind"], &run["signature"]["title"]), (&kind.into(), &title.into()), "{run}");
    assert_eq!(run["outcome"], "failure");
    for (mended, outcome) in [("", "fails"), ("yes", "fixed")] {
        let mut check = desk.command(&["check", "--dry-run", "--json", "--target", &tool]);
        let rows: Value = serde_json::from_str(&Ran::of(check.env("MENDED", mended)).stdout).unwrap();
        assert_eq!(rows[0]["outcome"], outcome, "{rows}");
    }
    let id = run["signature"]["id"].as_str().unwrap();
    (desk.run(&["export", id, "--format", "lit"]).success(), desk.run(&["show", id]).success())
}

#[test]
fn output_that_varies_is_no_round_trip() {
    let (lit, _) = follow(&squares(1, "i8"), "--shuffle", "nondeterminism", "`shuffle`: nondeterminism");
    assert!(lit.contains("devious-opt %s --shuffle --mlir-disable-threading | diff %t -"), "{lit}");
}

#[test]
fn a_use_after_free_is_known_by_its_reader_and_its_command_poisons_the_heap() {
    let title = "`toy::Reader::run`: use after free";
    let (lit, shown) = follow(&squares(1, "i8"), "--dangle", "use-after-free", title);
    let poison = "GLIBC_TUNABLES=glibc.malloc.tcache_count=0 MALLOC_PERTURB_=165";
    assert!(
        lit.contains(&format!("env {poison} devious-opt")) && shown.contains(&format!("{poison} /")),
        "{lit}{shown}"
    );
}

#[test]
fn a_crash_on_new_memory_is_no_use_after_free() {
    follow(&squares(1, "i8"), "--assume", "uninitialized-read", "`toy::Reader::run`: uninitialized read");
}

#[test]
fn a_cycle_is_known_by_the_patterns_that_match() {
    let (lit, _) = follow(&squares(1, "i8"), "--seesaw", "non-convergence", "`Lower, Raise`: non-convergence");
    assert!(lit.contains("| not grep -F 'GreedyPatternRewriteIteration(10)'"), "{lit}");
}

#[test]
fn the_rules_of_patterns_and_passes_are_checked() {
    follow(&squares(1, "i8"), "--forget", "pattern-api", "`forget`: pattern API: does not declare the dialect `scf`");
    follow(
        &squares(1, "i8"),
        "--sneak",
        "pattern-api",
        "`Sneak`: pattern API: changes the program and returns failure",
    );
}

#[test]
fn work_that_doubles_with_each_op_is_slow() {
    let (lit, _) = follow(&squares(26, "i8"), "--ponder", "slow", "`ponder`: slow");
    assert!(lit.contains("| timeout 4 devious-opt --ponder --split-input-file"), "{lit}");
}

#[test]
fn only_a_whole_pipeline_refuses_and_only_what_it_does_not_call_unsupported() {
    let title = "`lower`: refusal: failed to legalize operation 'arith.muli'";
    follow(&squares(1, "i7"), "--compile", "refusal", title);
    for (ty, flag) in [("i7", "--lower"), ("i9", "--compile")] {
        let run = repro(&Desk::new(), &fixture("targets/devious-opt"), &squares(1, ty), flag);
        assert_eq!(run["outcome"], "input-refused", "{flag}");
    }
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_pipe_of_bytecode_is_followed() {
    let program = "#d = #llvm.alias_scope_domain<id = distinct[0]<>>
    llvm.func @f(%p: !llvm.ptr) {
      %0 = llvm.load %p {alias_scopes = [#llvm.alias_scope<id = distinct[1]<>, domain = #d>]} : !llvm.ptr -> i8
      %1 = llvm.load %p {alias_scopes = [#llvm.alias_scope<id = distinct[2]<>, domain = #d>]} : !llvm.ptr -> i8
      llvm.return
    }";
    let title = |program: &str, flag| repro(&Desk::new(), "mlir-opt-22", program, flag)["signature"]["title"].clone();
    for flag in ["--emit-bytecode", "--symbol-dce"] {
        assert_eq!(title(program, flag), "round trip: the bytecode changes which attributes are distinct");
        assert_eq!(title(&squares(2, "i8"), flag), Value::Null);
    }
}
