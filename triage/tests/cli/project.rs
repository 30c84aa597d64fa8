//! A compiler that is built on MLIR: what is its own, what is realistic, and `shakedown.toml`.

use serde_json::{Value, json};

use crate::support::Desk;

/// Its pass `toy-fold` and its pipeline fail an assertion where `own` holds, and `cse` where `upstream` does.
fn compiler(own: &str, upstream: &str) -> Desk {
    let (desk, help) = (
        Desk::new(),
        "Available Dialects: arith, builtin, func\\n  --show-dialects - E\\n    Passes:\\n      --cse - A\\n      \
        --lower-affine - B\\n      --toy-fold - C\\n    Pass Pipelines:\\n      --toy-all - D\\n",
    );
    let body = format!(
        "case $* in *--version*) echo 'LLVM version 22 with assertions'; exit ;; *--help*) printf '{help}'; exit ;;\n\
         *--show-dialects*) echo 'Available Dialects: arith,builtin,func,toy'; exit ;;\n\
         *--dump-pass-pipeline*) echo 'builtin.module(cse,toy-fold)' >&2; exit ;; esac\n\
         input=$(cat)\nhas() {{ case $input in *\"$1\"*) ;; *) false ;; esac; }}\n\
         fail() {{ echo \"opt: /s/P.cpp:7: void mlir::$1(): Assertion \\`ok' failed.\" >&2; kill -s ABRT $$; }}\n\
         case $* in *toy-fold*|*toy-all*) {own} && fail toy::fold ;; *cse*) {upstream} && fail eliminate ;; esac\n\
         printf '%s\\n' \"${{input:-module {{\\}}}}\""
    );
    desk.write_script("build/toy-opt", &body);
    let test = "func.func @f(%a: f32, %b: i8) -> i1 {\n  %s = arith.addi %b, %b : i8\n  \
        %0 = \"toy.less\"(%a, %a) : (f32, f32) -> i1\n  return %0 : i1\n}\n";
    desk.write("test/a.mlir", format!("// RUN: toy-opt %s --toy-fold\n{test}"));
    desk.write("shakedown.toml", "\u{feff}target = 'build/toy-opt'\r\nseeds = ['test']\r\n");
    desk
}

const FUZZ: [&str; 8] = ["fuzz", "--max-runs", "30", "-j1", "--seed", "1", "--oracles", "crash"];

fn bucket(desk: &Desk) -> Value {
    desk.json(&["list"])[0].clone()
}

#[test]
fn only_the_projects_passes_are_fuzzed_and_a_finding_is_lifted_to_its_pipeline() {
    let desk = compiler("has toy.less", "false");
    let ran = desk.run(&[&FUZZ[..], &["--json"]].concat());
    assert!(ran.stderr.contains("own dialects: toy."), "{}", ran.stderr);
    let passes = ran.json()["passes"].as_array().unwrap().iter().map(|pass| pass["name"].clone()).collect::<Value>();
    assert_eq!(passes, json!(["cse", "toy-fold", "toy-all"]));
    let found = bucket(&desk);
    assert_eq!(found["reach"], json!({"evidence": "pipeline", "detail": "toy-all"}), "{found}");
    assert!(found["owner"] == "project" && found["marks"]["reduced"] == true, "{found}");
    let input = desk.read(found["input"].as_str().unwrap());
    assert!(input.contains("(f32, f32) -> i1"), "it is no longer well-typed: {input}");
}

#[test]
fn a_bug_of_mlirs_is_kept_and_does_not_fail_the_gate() {
    let desk = compiler("false", "has arith.addi");
    // MLIR's passes get a small share.
    desk.run(&[&FUZZ[..2], &["400"], &FUZZ[3..], &["--fail-on-finding"]].concat()).success();
    assert_eq!(bucket(&desk)["owner"], "upstream");
}

#[test]
fn the_users_own_check_decides_what_is_a_finding() {
    let desk = compiler("has toy.less", "false");
    assert_eq!(desk.json(&[&FUZZ[..], &["--valid", "! grep -q toy.less"]].concat())["buckets"], 0);
    assert_eq!(desk.json(&[&FUZZ[..], &["--valid", "grep -q arith.addi"]].concat())["buckets"], 1);
    assert!(desk.read(bucket(&desk)["input"].as_str().unwrap()).contains("arith.addi"));
}

#[test]
fn a_mistake_in_the_file_is_named() {
    let desk = compiler("false", "false");
    desk.write("shakedown.toml", "seed = ['test']");
    desk.run(&FUZZ).refused("unknown field `seed`");
}
