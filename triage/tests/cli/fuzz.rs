//! Campaigns on external tools.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::support::{Desk, Ran, fixture};

const SEED: &str = "func.func @f(%a: tensor<4xf32>) -> tensor<4xf32> {\r\n  return %a : tensor<4xf32>\r\n}\r\n";

fn fragile() -> String {
    fixture("targets/fragile-opt")
}

/// Runs a campaign until it has announced so many buckets, and then presses Ctrl-C.
fn until_buckets(desk: &Desk, buckets: usize, args: &[&str]) -> (Option<i32>, Value) {
    let mut command = desk.command(&[&["fuzz", "--json", "--time", "2m", "--jobs", "1", "--seed", "1"], args].concat());
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(log.by_ref().filter(|line| line.starts_with("new bucket ")).take(buckets).count(), buckets);
    Command::new("sh").args(["-c", "kill -s INT $0", &child.id().to_string()]).status().unwrap();
    log.for_each(drop);
    let output = child.wait_with_output().unwrap();
    (output.status.code(), serde_json::from_slice(&output.stdout).unwrap())
}

#[test]
fn a_crash_that_no_seed_shows_is_found_and_the_corpus_is_kept() {
    let desk = Desk::new();
    desk.write("tests/deep/seed.mlir", SEED);
    let (status, summary) = until_buckets(&desk, 1, &["--target", &fragile(), "--seeds", "tests", "--fail-on-finding"]);
    assert_eq!((status, &summary["buckets"]), (Some(1), &Value::from(1)));
    assert!(summary["programs"].as_u64().unwrap() > 0);
    let bucket = &desk.json(&["list"])[0];
    assert!(bucket["title"].as_str().unwrap().contains("fold"), "{bucket}");
    assert!(desk.read(bucket["input"].as_str().unwrap()).contains("tensor<f32>"));
    assert!(desk.path("shakedown-store/campaigns/fragile-opt/cache/learned-1").exists());
}

#[test]
fn a_pass_for_tests_is_fuzzed_when_it_is_named() {
    let desk = Desk::new();
    let (status, _) = until_buckets(&desk, 1, &["--target", &fragile(), "--passes", "test-*"]);
    assert_eq!(status, Some(0));
    assert!(desk.json(&["list"])[0]["title"].as_str().unwrap().contains("onPurpose"));
}

#[test]
fn a_memory_fault_that_misses_later_is_marked_flaky() {
    for (condition, is_flaky) in [("$run -le 2", true), ("$run -le 3", true), ("$run -gt 0", false)] {
        let desk = Desk::new();
        let (runs, fragile) = (desk.path("runs").display().to_string(), fragile());
        let script = format!(
            "case $* in *--tidy*) echo >> '{runs}'; run=$(wc -l < '{runs}'); if [ {condition} ]; then\n\
             echo ' #0 0x00007f0000002000 mlir::tidy() /src/Pass.cpp:7:3' >&2; kill -s SEGV $$; fi ;; esac\n\
             exec '{fragile}' \"$@\""
        );
        let tool = desk.write_script("unsteady-opt", &script);
        until_buckets(&desk, 1, &["--target", &tool, "--passes", "tidy", "--no-reduce"]);
        assert_eq!(desk.json(&["list"])[0]["marks"]["flaky"], is_flaky, "crashes if {condition}");
    }
}

#[test]
fn mistakes_are_refused_before_any_fuzzing() {
    let desk = Desk::new();
    desk.write("empty/notes.txt", "");
    let fuzz = |args: &[&str]| desk.run(&[&["fuzz", "--time", "1m", "--target", &fragile()], args].concat());
    fuzz(&["--passes", "flod"]).refused("has no pass `flod`");
    fuzz(&["--skip-passes", "fold,tidy"]).refused("no pass is left");
    fuzz(&["--seeds", "missing"]).refused("cannot read the seeds at missing");
    fuzz(&["--seeds", "empty"]).refused("holds no .mlir file");
    fuzz(&["--shard", "0/2"]).refused("counts from 1");
}

/// One in a folder and one in a verifier. An unoptimized campaign would take minutes to come upon its own.
const TWO_REAL_CRASHES: &str = "// RUN: mlir-opt %s --split-input-file --canonicalize
func.func @masked(%a: i32) -> i32 {
  %all = vector.constant_mask [1] : vector<1xi1>
  %b = vector.mask %all, %a { vector.yield %a : i32 } : vector<1xi1> -> i32
  return %b : i32
}
// -----
func.func @rank_zero(%a: tensor<f32>) -> tensor<f32> {
  %b = linalg.transpose ins(%a : tensor<f32>) outs(%a : tensor<f32>) permutation = []
  return %b : tensor<f32>
}";

#[test]
#[ignore = "needs mlir-opt-22"]
fn packed_runs_find_crashes_that_replay_alone_and_are_minimized() {
    let desk = Desk::new();
    desk.write("seeds/known.mlir", TWO_REAL_CRASHES);
    let flags = ["--target", "mlir-opt-22", "--oracles", "crash", "--seeds", "seeds", "--passes", "canonicalize"];
    let (_, summary) = until_buckets(&desk, 2, &flags);
    assert!(summary["programs"].as_u64().unwrap() > 0);
    let buckets = desk.json(&["list"]);
    let crashes = |bucket: &&Value| {
        let args = bucket["args"].as_array().unwrap().iter().map(|arg| arg.as_str().unwrap());
        let input = desk.path(bucket["input"].as_str().unwrap());
        Ran::of(Command::new("mlir-opt-22").args(args).arg(input).current_dir(desk.path(""))).status.is_none()
    };
    assert!(buckets.as_array().unwrap().iter().filter(crashes).count() >= 2, "{buckets}");
    assert!(buckets.as_array().unwrap().iter().any(|bucket| bucket["marks"]["reduced"] == true), "{buckets}");
}
