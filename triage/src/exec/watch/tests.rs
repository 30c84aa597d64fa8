use std::time::Duration;

use super::*;
use crate::exec::{Executor, Limits, RunOptions};

const SUMS: &str = "func.func @f(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %a = arith.addi %x, %one : i32
  %b = arith.addi %a, %one : i32
  %c = arith.addi %b, %zero : i32
  return %c : i32
}";
const FLAGS: [&str; 3] = ["--canonicalize", "--mlir-disable-threading", "--mlir-print-op-generic"];

fn mlir_opt() -> Executor {
    let limits = Limits { time: Duration::from_secs(60), memory: 2 << 30 };
    Executor::external(which::which("mlir-opt-22").unwrap(), limits).unwrap().0
}

fn cycle(names: &str) -> String {
    let rewrite = |name: char| Rewrite {
        by: Arc::new(Rewriter { kind: EntryKind::Pattern, name: name.into(), methods: Vec::new() }),
        op: None,
        progress: if name.is_uppercase() { Progress::Declined } else { Progress::Applied },
        parent: None,
        before: None,
        after: None,
    };
    let trace = Trace { rewrites: names.chars().map(rewrite).collect(), ..Trace::default() };
    trace.cycle().iter().map(|rewrite| &*rewrite.by.name).collect()
}

#[test]
fn a_cycle_is_what_applied_three_times_over_at_the_end() {
    assert_eq!(["xyabXabab", "xaaa", "abacabacabac", "xabab", ""].map(cycle), ["ab", "a", "abc", "", ""]);
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn the_rewrites_of_a_stripped_build_are_named_limited_and_printed() {
    let executor = mlir_opt();
    let mut watcher = Watcher::new(&executor, RunOptions::default()).unwrap();
    let sums = |program: &str| program.matches("arith.addi").count();

    let (run, trace) = watcher.run(SUMS, &FLAGS, Watch { snapshots: 10, ..Watch::default() }).unwrap();
    assert_eq!(run.output(), executor.run(SUMS.as_bytes(), &FLAGS, &RunOptions::default()).unwrap().output());
    let applied: Vec<_> = trace.applied().map(|it| (&*it.by.name, it.op.as_deref())).collect();
    assert_eq!(applied, [("AddIAddConstant", Some("arith.addi")), ("arith::AddIOp::fold", Some("arith.addi"))]);
    let merged = trace.applied().next().unwrap();
    assert!(!trace.snapshots[merged.before.unwrap()].contains("value = 2"));
    assert!(trace.snapshots[merged.after.unwrap()].contains("value = 2"));

    for (most, left) in [(0, 3), (1, 2), (2, 1)] {
        let (run, _) = watcher.run(SUMS, &FLAGS, Watch { most_rewrites: Some(most), ..Watch::default() }).unwrap();
        assert_eq!(run.output().map(sums), Some(left), "{}", run.stderr);
    }
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_snapshot_that_the_log_has_no_room_for_is_left_out() {
    let executor = mlir_opt();
    let mut watcher = Watcher::new(&executor, RunOptions::default()).unwrap();
    let pairs = crate::exec::pipes::LOG_BYTES / 11;
    let weights = format!("dense<\"0x{}\"> : tensor<{}xi8>", "0102".repeat(pairs), 2 * pairs);
    let program = format!("module attributes {{my.weights = {weights}}} {{ {SUMS} }}");

    let (_, trace) = watcher.run(&program, &FLAGS, Watch { snapshots: 10, ..Watch::default() }).unwrap();
    assert!(trace.printed.len() > 2);
    assert_eq!(Vec::from_iter(trace.snapshots.iter().map(|it| it.trim_end().ends_with("() -> ()"))), [true; 2]);
}
