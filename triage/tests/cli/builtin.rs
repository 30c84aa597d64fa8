//! The generator, the built-in campaign, planted faults and cargo-fuzz's artifacts.

use shakedown_fuzz::generate::{Mode, bytes_of_seed};
use shakedown_fuzz::oracle::{self, Oracle};
use shakedown_fuzz::{artifact, faults};

use crate::support::Desk;

/// Each fault, and the kind of failure that its file under `corpus/planted` shows.
const PLANTED: [(&str, &str); 12] = [
    ("nested-symbol", "panic"),
    ("unnamed-module", "panic"),
    ("scalar-constant", "panic"),
    ("missing-result", "panic"),
    ("missing-body", "panic"),
    ("division-as-shift", "wrong code"),
    ("ignored-predicate", "wrong code"),
    ("hoisted-load", "wrong code"),
    ("signed-modulo", "wrong code"),
    ("dangling-address", "invalid output"),
    ("endless-swap", "hang"),
    ("recursive-cost", "stack overflow"),
];

fn planted(name: &str) -> String {
    format!("{}/../corpus/planted/{name}.mlir", env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn each_fault_strikes_only_when_it_is_asked_for() {
    assert!(PLANTED.iter().map(|(name, _)| *name).eq(faults::ALL.iter().map(|fault| fault.name)));
    let desk = Desk::new();
    for (name, kind) in PLANTED {
        let found = desk.run(&["bucket", &planted(name), "--faults", name]).success();
        assert!(found.contains(kind), "{name}: {found}");
        let clean = desk.json(&["repro", &planted(name)]);
        assert!(clean["runs"][0]["failed_runs"] == 0 && clean["runs"][0]["signature"].is_null(), "{name}: {clean}");
    }
}

#[test]
fn a_fault_does_not_strike_through_the_inliner() {
    let run = Desk::new().run(&["opt", "--faults=all", &planted("division-as-shift"), "--inline"]).success();
    assert!(run.contains("arith.constant -3"), "{run}");
}

#[test]
fn a_mistyped_fault_is_refused_with_the_real_names() {
    Desk::new().run(&["fuzz", "--faults", "endless-loop"]).refused("endless-swap");
}

#[test]
fn a_campaign_outlives_a_hang_and_a_stack_overflow() {
    let desk = Desk::new();
    let seeds = ["endless-swap", "recursive-cost"].map(|name| format!("--seeds={}", planted(name)));
    let flags = ["--faults=all", "--passes=sccp,inline", "--timeout=300ms", "--time=6s", "--no-reduce", "--seed=1"];
    let summary = desk.json(&[&["fuzz", &seeds[0], &seeds[1]], &flags[..]].concat());
    assert!(summary["programs"].as_u64() > Some(2), "{summary}");
    let listed = desk.run(&["list"]).success();
    assert!(listed.contains("endless-swap") && listed.contains("recursive-cost"), "{listed}");
}

#[test]
fn gen_writes_the_same_programs_for_the_same_seed() {
    let desk = Desk::new();
    for (seed, folder) in [("1", "a"), ("1", "b"), ("2", "c")] {
        desk.run(&["gen", "--seed", seed, "--count", "3", "--executable", "--out", folder]).success();
    }
    assert_eq!(std::fs::read_dir(desk.path("a")).unwrap().count(), 3);
    assert_eq!(desk.read("a/00002.mlir"), desk.read("b/00002.mlir"));
    assert_ne!(desk.read("a/00002.mlir"), desk.read("c/00002.mlir"));
    desk.run(&["run", "a/00002.mlir"]).success();
    desk.run(&["gen", "--out", "a/00002.mlir"]).refused("cannot create the folder");
}

#[test]
fn an_artifact_is_bucketed_reproduced_and_reduced() {
    let registry = faults::registry(Some("ignored-predicate")).unwrap();
    let is_miscompiled = |bytes: &Vec<u8>| {
        let mut case = artifact::case(bytes, Mode::Executable).unwrap();
        let oracles = Oracle::InvalidOutput | Oracle::WrongCode;
        case.pipeline.to_string().contains("cse")
            && matches!(oracle::check(&mut case.module, &registry, &case.pipeline, oracles), Ok(Some(_)))
    };
    let (desk, path) = (Desk::new(), format!("artifacts/semantics/crash-{}", "5a".repeat(20)));
    desk.write(&path, (0..20_000).map(bytes_of_seed).find(is_miscompiled).unwrap());

    let buckets = desk.json(&["bucket", "artifacts", "--faults=ignored-predicate"]);
    assert!(buckets[0]["title"].as_str().unwrap().contains("cse"), "{buckets}");
    assert_eq!(
        desk.json(&["repro", &path, "--faults=ignored-predicate"])["runs"][0]["signature"]["kind"],
        "wrong-code"
    );
    desk.run(&["reduce", &path, "--faults=ignored-predicate", "-o", "small.mlir"]).success();
    assert_eq!(desk.read("small.mlir").matches("arith.cmpi").count(), 2);
}
