//! Campaigns on external tools.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::support::{Desk, LOOPS, Ran, fixture};

const SEED: &str = "func.func @f(%a: tensor<4xf32>) -> tensor<4xf32> {\r\n  return %a : tensor<4xf32>\r\n}\r\n";

fn fragile() -> String {
    fixture("targets/fragile-opt")
}

fn announces_bucket(line: &str) -> bool {
    line.starts_with("new bucket ")
}

/// Runs a campaign until it has announced so many buckets, and then presses Ctrl-C.
fn until_buckets(desk: &Desk, buckets: usize, args: &[&str]) -> (Option<i32>, Value) {
    until(desk, buckets, announces_bucket, &[args, &["--without=coverage"]].concat())
}

/// The same for so many lines of any kind.
fn until(desk: &Desk, lines: usize, counts: fn(&str) -> bool, args: &[&str]) -> (Option<i32>, Value) {
    until_done(desk, lines, counts, args, || true)
}

/// The same, but after those lines Ctrl-C also waits for `is_done`.
fn until_done(
    desk: &Desk,
    lines: usize,
    counts: fn(&str) -> bool,
    args: &[&str],
    is_done: impl Fn() -> bool,
) -> (Option<i32>, Value) {
    let mut command = desk.command(&[&["fuzz", "--json", "--time", "3m", "--jobs", "1", "--seed", "1"], args].concat());
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(log.by_ref().filter(|line| counts(line)).take(lines).count(), lines);
    while !is_done() {
        assert_eq!(child.try_wait().unwrap(), None, "the campaign ended first");
        std::thread::sleep(std::time::Duration::from_millis(200));
    }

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
    assert!(desk.path("shakedown-store/campaigns/fragile-opt/cache/learned-3").exists());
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
    fuzz(&["--", "-o", "out.mlir"]).refused("cannot run with `-o=out.mlir`");
    fuzz(&["--", "--load-pass-plugin=missing.so"]).refused("there is no file");
    fuzz(&["--passes=tidy", "--", "--fold"]).refused("fix the pipeline");
    fuzz(&["--shard", "0/2"]).refused("counts from 1");
    desk.write("custom.mlir", "toy.print");
    desk.run(&["fuzz", "--seeds", "custom.mlir"]).refused("accepts none of the seeds");
    desk.run(&["fuzz", "--passes", "flod"]).refused("has no pass `flod`");
    assert!(!desk.path("shakedown-store").exists());
}

/// A script that runs `first`, and then is `fragile-opt`.
fn wrapped(desk: &Desk, name: &str, first: &str) -> String {
    desk.write_script(name, &format!("{first}\nexec '{}' \"$@\"", fragile()))
}

fn gate(desk: &Desk, tool: &str, args: &[&str]) -> Ran {
    desk.run(&[&["fuzz", "--target", tool, "--jobs=1", "--seed=1", "--fail-on-finding"], args].concat())
}

#[test]
fn a_target_that_goes_bad_ends_the_campaign_and_leaves_no_finding() {
    let refuses = r#"input=$(cat); [ -z "$input" ] || { echo '-:1:1: error: no' >&2; exit 1; }"#;
    let crashes = r#"case $* in *--version*) ;; *) kill -s SEGV $$ ;; esac"#;
    let is_newer = "case $* in *--version*) echo 'LLVM version 2.0'; exit ;; *--tidy*) kill -s ABRT $$ ;; esac";
    let changes = [
        ("outer-opt", None, "was deleted"),
        ("outer-opt", Some("kill -s ABRT $$"), "was replaced"),
        ("inner-opt", Some(crashes), "does not run"),
        ("inner-opt", Some(refuses), "on a program that it accepted before"),
        ("inner-opt", Some(is_newer), "--version has changed"),
    ];
    let try_change = |(file, first, message): (&str, Option<&str>, &str)| {
        let desk = Desk::new();
        let inner = wrapped(&desk, "inner-opt", "");
        let tool = desk.write_script("outer-opt", &format!("exec '{inner}' \"$@\""));
        let args = ["fuzz", "--target", &tool, "--passes=tidy", "--time=2m", "--jobs=1", "--fail-on-finding"];
        let mut child = desk.command(&args).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut log = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
        log.find(|line| line.contains(" programs (") && !line.contains("corpus 0")).unwrap();
        match first {
            Some(first) => std::fs::rename(wrapped(&desk, "new", first), desk.path(file)).unwrap(),
            None => std::fs::remove_file(desk.path(file)).unwrap(),
        }
        let stderr = log.collect::<Vec<_>>().join("\n");
        Ran::new(child.wait().unwrap().code(), String::new(), stderr).refused(message);
        assert_eq!(desk.json(&["list"]), Value::Array(Vec::new()), "{message}");
    };
    std::thread::scope(|scope| changes.into_iter().for_each(|change| drop(scope.spawn(move || try_change(change)))));
}

#[test]
fn a_damaged_bucket_fails_the_gate_until_it_is_marked() {
    let desk = Desk::new();
    until_buckets(&desk, 1, &["--target", &fragile(), "--passes=test-crash", "--no-reduce"]);
    let bucket = desk.json(&["list"])[0].clone();
    let gate = || gate(&desk, &fragile(), &["--passes=tidy", "--time=4s"]);
    desk.write(bucket["input"].as_str().unwrap(), "edited");
    gate().refused("is damaged");
    desk.run(&["mark", "ignored", bucket["id"].as_str().unwrap()]).success();
    gate().success();
    desk.write(&format!("shakedown-store/buckets/{}/bucket.json", bucket["id"].as_str().unwrap()), "{");
    gate().refused("is damaged");
}

#[test]
fn a_campaign_that_ran_nothing_fails_the_gate() {
    gate(&Desk::new(), &fragile(), &["--time=1ms"]).refused("no program reached a pass");
}

#[test]
fn an_aimed_campaign_lists_other_crashes_apart_and_tells_of_idle_passes_and_refused_seeds() {
    let desk = Desk::new();
    let first = format!(
        r#"case $* in *--version*|*--help*) ;; *) input=$(cat); case $input in
        *toy.fatal*) echo "opt: /src/Ops.cpp:7: void mlir::verify(): Assertion \`ok' failed." >&2; kill -s ABRT $$ ;;
        *toy.old*) echo "-:1:1: error: custom op 'toy.old' is unknown" >&2; exit 1 ;; esac
        printf %s "$input" | '{}' "$@"; exit ;; esac"#,
        fragile()
    );
    let tool = wrapped(&desk, "picky-opt", &first);
    for (name, text) in [("good", SEED), ("old", "toy.old"), ("fatal", "toy.fatal")] {
        desk.write(&format!("seeds/{name}.mlir"), text);
    }
    let summary = gate(&desk, &tool, &["--passes=tidy", "--seeds=seeds", "--time=8s", "--no-reduce"]).success();
    let expected = [
        "outside the named passes",
        "verify",
        "tidy changed no program",
        "accepted 1 and refused 2",
        "custom op 'toy.old' is unknown",
        "seeds/old.mlir",
        "Not minimized yet, for `shakedown reduce ID`: 1",
    ];
    assert!(expected.iter().all(|words| summary.contains(words)), "{summary}");
}

#[test]
fn fixed_flags_reach_the_target_and_stay_in_the_minimized_command() {
    let desk = Desk::new();
    let tool = wrapped(&desk, "gpu-opt", "case $* in *--chip=7*|*--version*|*--help*|-) ;; *--fold*) exit 1 ;; esac");
    desk.write("seed.mlir", SEED.replace("4x", ""));
    let flags = ["--chip=7", "--spare", "--tidy", "--fold"];
    let args = [&["--target", &tool, "--seeds=seed.mlir", "--"], &flags[..]].concat();
    let is_minimized = || desk.json(&["list"])[0]["marks"]["reduced"] == true;
    let (_, summary) = until_done(&desk, 1, announces_bucket, &args, is_minimized);
    assert_eq!(summary["passes"].as_array().unwrap().len(), 2);
    let bucket = &desk.json(&["list"])[0];
    assert!(flags.iter().all(|flag| bucket["args"].as_array().unwrap().contains(&Value::from(*flag))), "{bucket}");
}

#[test]
fn where_writes_are_not_confined_no_pass_gets_a_script_that_names_a_file() {
    let script = r#""transform.apply_registered_pass"() {options = "filename=out", pass_name = "snap"} : () -> ()"#;
    let desk = Desk::new();
    let (log, fragile) = (desk.path("inputs").display().to_string(), fragile());
    let first = format!("case $* in *--tidy*) tee -a '{log}' | '{fragile}' \"$@\"; exit ;; esac");
    let tool = wrapped(&desk, "scripted-opt", &first);
    desk.write("seeds/script.mlir", format!("// RUN: opt --tidy %s\n{script}"));
    desk.write("seeds/plain.mlir", "// RUN: opt --tidy %s\n\"toy.plain\"() : () -> ()");
    let args = ["fuzz", "--target", &tool, "--seeds=seeds", "--passes=tidy", "--max-runs=35", "--seed=1", "-j1"];
    Ran::of(desk.command(&args).env("SHAKEDOWN_WRITABLE", "/")).success();
    assert!(desk.read("inputs").contains("toy.plain") && !desk.read("inputs").contains("filename=out"));
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_translator_gets_lowered_programs_for_each_of_its_translations() {
    let desk = Desk::new();
    desk.write(
        "seed.mlir",
        "func.func @f(%a: f32) -> f32 {
  %b = arith.addf %a, %a : f32
  return %b : f32
}",
    );
    let without = "--without=discovery,generation,coverage";
    let summary = desk.json(&["fuzz", "--target=mlir-translate-22", "--seeds=seed.mlir", "--time=40s", "-j1", without]);
    for name in ["mlir-to-llvmir", "serialize-spirv", "mlir-to-cpp"] {
        let pass = summary["passes"].as_array().unwrap().iter().find(|pass| pass["name"] == name).unwrap();
        assert!(pass["changed"].as_u64() > Some(0), "{pass}");
    }
}

#[test]
fn a_known_bug_stays_known_when_a_rebuild_moves_it() {
    let desk = Desk::new();
    let build = |offset: &str| {
        let frame = format!("0  stripped-opt 0x000055550000{offset}");
        let crash = format!("printf 'Stack dump without symbol names:\\n{frame}\\n' >&2; kill -s SEGV $$");
        wrapped(&desk, "stripped-opt", &format!("case $* in *--tidy*) {crash} ;; esac"))
    };
    until_buckets(&desk, 1, &["--target", &build("1234"), "--passes=tidy", "--no-reduce"]);
    let before = desk.json(&["list"])[0].clone();
    desk.run(&["mark", "known", before["id"].as_str().unwrap()]).success();
    gate(&desk, &build("2468"), &["--passes=tidy", "--no-reduce", "--time=5s"]).success();
    let after = desk.json(&["list"]);
    assert_eq!((after.as_array().unwrap().len(), &after[0]["status"]), (1, &Value::from("known")));
    assert!(after[0]["id"] != before["id"] && after[0]["count"].as_u64() > before["count"].as_u64(), "{after}");
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_pass_that_only_moves_ops_is_seen_to_change_programs() {
    let desk = Desk::new();
    let seed = "// RUN: mlir-opt %s --loop-invariant-code-motion
        func.func @f(%n: index, %m: memref<index>) {
          scf.for %i = %n to %n step %n {
            %x = arith.muli %n, %n : index
            memref.store %x, %m[] : memref<index>
          }
          return
        }";
    desk.write("seed.mlir", seed);
    let flags = ["--target=mlir-opt-22", "--seeds=seed.mlir", "--no-reduce", "--passes=loop-invariant-code-motion"];
    let (_, summary) = until(&desk, 2, |line| line.contains(" blocks, ") && !line.contains(": 0 programs"), &flags);
    let pass = &summary["passes"][0];
    assert_eq!(pass["name"], "loop-invariant-code-motion");
    assert!(pass["changed"].as_u64() > Some(0) && pass["changed"].as_u64() < pass["programs"].as_u64(), "{pass}");
    let coverage = &summary["coverage"];
    assert!(coverage["blocks"].as_u64() > Some(1000) && coverage["blocks"].as_u64() < coverage["total"].as_u64());
    assert!(desk.run(&["coverage", "--target=mlir-opt-22"]).success().contains("all that its campaigns ran"));
}

/// The input of the first bucket with valid input in a campaign that is aimed at `pass`.
fn first_finding(seed: &str, pass: &str, without: &str) -> String {
    let desk = Desk::new();
    desk.write("seed.mlir", seed);
    let (pass, without) = (format!("--passes={pass}"), format!("--without=coverage,generation,discovery,{without}"));
    let flags = ["--target=mlir-opt-22", "--seeds=seed.mlir", "--no-reduce", "--oracles=crash", &pass, &without];
    until(&desk, 1, |line| announces_bucket(line) && !line.contains("outside the named"), &flags);
    let buckets = desk.json(&["list"]);
    let bucket = buckets.as_array().unwrap().iter().find(|it| it["marks"]["invalid_input"] == false).unwrap();
    desk.read(bucket["input"].as_str().unwrap())
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_sweep_alone_finds_a_type_that_a_lowering_does_not_expect() {
    let seed = "func.func @f(%a: i32) -> i64 { %b = arith.extui %a : i32 to i64  return %b : i64 }";
    let input = first_finding(seed, "convert-arith-to-spirv", "mutation,lowering");
    assert!(input.contains("tensor<") || input.contains("vector<"), "{input}");
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn seeds_without_a_script_get_one() {
    let input = first_finding(SEED, "transform-interpreter", "mutation,sweeps,exemplars,growth");
    assert!(input.contains("%script"), "{input}");
}

/// An unoptimized campaign would take minutes to come upon a crash of its own.
const CRASH_IN_A_FOLD: &str = "// RUN: mlir-opt %s --canonicalize
func.func @masked(%a: i32) -> i32 {
  %all = vector.constant_mask [1] : vector<1xi1>
  %b = vector.mask %all, %a { vector.yield %a : i32 } : vector<1xi1> -> i32
  return %b : i32
}";

#[test]
#[ignore = "needs mlir-opt-22"]
fn packed_runs_find_crashes_that_replay_alone_and_are_minimized() {
    let desk = Desk::new();
    desk.write("seeds/fold.mlir", CRASH_IN_A_FOLD);
    desk.write("seeds/loops.mlir", format!("// RUN: mlir-opt %s --acc-specialize-for-host{LOOPS}"));
    let passes = "--passes=canonicalize,acc-specialize-for-host";
    let flags = ["--target", "mlir-opt-22", "--oracles", "crash", "--seeds", "seeds", passes];
    // A bucket is announced before it is minimized.
    let is_sound = |it: &&Value| it["marks"]["reduced"] == true && it["marks"]["flaky"] == false;
    let is_minimized = || desk.json(&["list"]).as_array().unwrap().iter().filter(is_sound).count() >= 2;
    let flags = [&flags[..], &["--without=coverage"]].concat();
    let (_, summary) = until_done(&desk, 2, announces_bucket, &flags, is_minimized);

    assert!(summary["programs"].as_u64().unwrap() > 0);
    let buckets = desk.json(&["list"]);
    let crashes = |bucket: &&Value| {
        let args = bucket["args"].as_array().unwrap().iter().map(|arg| arg.as_str().unwrap());
        let input = desk.path(bucket["input"].as_str().unwrap());
        Ran::of(Command::new("mlir-opt-22").args(args).arg(input).current_dir(desk.path(""))).status.is_none()
    };
    assert!(buckets.as_array().unwrap().iter().filter(is_sound).filter(crashes).count() >= 2, "{buckets}");
}

#[test]
fn a_target_whose_help_fails_is_told_from_one_with_no_passes() {
    let desk = Desk::new();
    for (status, words) in [(0, "lists no passes"), (99, "SHAKEDOWN_WRITABLE")] {
        let script = format!("case \"$*\" in *--help*) exit {status};; esac; echo 'module {{}}'");
        desk.run(&["fuzz", "--time=1s", "--target", &desk.write_script("mute-opt", &script)]).refused(words);
    }
}

/// Each input fails in a function of its own, and six files among the seeds cannot be read.
fn noisy_campaign(extra: &[&str]) -> (String, String, usize) {
    let desk = Desk::new();
    let body = format!(
        "case $* in *--fold*) echo \"opt: a.cpp:1: void f$(cksum | tr -d ' ')(): Assertion \\`ok' failed.\" >&2; \
         kill -s ABRT $$ ;; *--version*|*--help*) exec '{}' \"$@\" ;; esac\n\
         input=$(cat); case $input in ML*) exit 1 ;; esac; printf '%s\\n' \"$input\"",
        fixture("targets/fragile-opt")
    );
    let tool = desk.write_script("noisy-opt", &body);
    for number in 0..6 {
        desk.write(&format!("seeds/{number}.mlirbc"), b"ML\xefRbroken");
    }
    desk.write("seeds/a.mlir", "func.func @f(%a: i32) -> i32 {\n  return %a : i32\n}\n");
    let args = ["fuzz", "--target", &tool, "--seeds=seeds", "--max-runs=60", "--seed=1", "-j1", "--no-reduce"];
    let ran = desk.run(&[&args[..], &["--oracles=crash"], extra].concat());
    let (log, buckets) = (ran.stderr.clone(), desk.json(&["list"]).as_array().unwrap().len());
    (ran.success(), log, buckets)
}

fn rows(summary: &str) -> usize {
    summary.lines().filter(|line| line.ends_with("`: ok")).count()
}

#[test]
fn a_campaign_ends_on_one_screen_and_says_a_repeated_thing_once() {
    let (summary, log, buckets) = noisy_campaign(&[]);
    assert!(buckets > 10 && rows(&summary) == 10 && summary.lines().count() <= 24, "{buckets}\n{summary}");
    let parts = ["for crash", &format!("By kind: {buckets} assertion."), "6 like seeds/", "Next: shakedown show "];
    assert!(parts.iter().all(|part| summary.contains(part)), "{summary}");
    assert!(log.matches("new bucket").count() == 5 && !log.contains("mlirbc"), "{log}");
}

#[test]
fn a_verbose_campaign_names_every_finding() {
    let (summary, log, buckets) = noisy_campaign(&["-v"]);
    assert_eq!((rows(&summary), log.matches("new bucket").count()), (buckets, buckets), "{summary}{log}");
}
