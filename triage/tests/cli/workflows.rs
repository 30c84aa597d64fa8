//! The example workflows, and what the Action and `--changed` ask of git.

use std::process::Command;

use serde_json::json;

use crate::support::{Desk, Ran, fixture};

const NIGHTLY: &str = include_str!("../../../examples/nightly.yml");
const PULL_REQUEST: &str = include_str!("../../../examples/pull-request.yml");
const TEST: &str = "// RUN: toy-opt %s --fold\nfunc.func private @f()\n";

/// With the desk's `bin` first on the path, and then `shakedown`.
fn bash(desk: &Desk, script: &str) -> Command {
    let mut bash = Command::new("bash");
    let path = "PATH=$PWD/bin:$(dirname \"$0\"):$PATH";
    bash.args(["-ec", &format!("{path}\n{script}"), env!("CARGO_BIN_EXE_shakedown")]).current_dir(desk.path(""));
    bash
}

/// The script of one of the nightly's steps.
fn step(desk: &Desk, name: &str) -> Command {
    let (_, step) = NIGHTLY.split_once(&format!("- name: {name}\n")).unwrap();
    let lines = step.split_once("run: |").unwrap().1.lines().skip(1);
    let mut step = bash(desk, &lines.map_while(|line| line.strip_prefix("          ")).collect::<Vec<_>>().join("\n"));
    step.env("SHAKEDOWN_STORE", "kept").env("RUNNER_TEMP", desk.path("temp")).env("GITHUB_RUN_NUMBER", "2");
    step
}

fn add_a_bucket(desk: &Desk, store: &str) {
    desk.write("case.mlir", TEST.replace("--fold", "--assert"));
    let tool = fixture("targets/moody-opt");
    desk.run(&["repro", "case.mlir", "--add", "--runs=1", "--target", &tool, "--store", store]).success();
}

#[test]
fn the_nightly_keeps_its_marks_without_the_cache_or_else_says_so() {
    let desk = Desk::new();
    add_a_bucket(&desk, "artifact");
    add_a_bucket(&desk, "stale");
    desk.run(&["mark", "known", "--all", "--store", "artifact"]).success();
    desk.write_script("bin/gh", "case $1 in api) eval \"$LISTING\" ;; run) mkdir temp; cp -r artifact \"$7\" ;; esac");
    let recover = |listing: &str, (name, value): (&str, &str)| {
        Ran::of(step(&desk, "Recover the marks").env("LISTING", listing).env(name, value)).status
    };
    assert_eq!(recover(":", ("FRESH", "")), Some(1));
    assert_eq!(recover("false", ("FRESH", "true")), Some(1));
    assert_eq!([("FRESH", "true"), ("GITHUB_RUN_NUMBER", "1")].map(|it| recover(":", it)), [Some(0); 2]);
    for cache in [":", "cp -r stale kept"] {
        Ran::of(&mut bash(&desk, &format!("rm -rf kept temp; {cache}"))).success();
        assert_eq!(recover("echo 7", ("FRESH", "")), Some(0));
        assert_eq!(desk.json(&["list", "--store", "kept"])[0]["status"], "known");
    }
}

#[test]
fn the_nightly_goes_on_to_fuzz_when_nothing_can_be_replayed() {
    let desk = Desk::new();
    add_a_bucket(&desk, "kept");
    let tool = desk.write_script("moody-opt", "echo \"Unknown command line argument '--assert'.\" >&2; exit 1");
    let ran = Ran::of(step(&desk, "See what was fixed and what came back").env("TARGET", tool));
    assert!(ran.success().contains("::warning::"));
}

#[test]
fn both_workflows_build_without_ndebug_whatever_llvm_says() {
    for workflow in [NIGHTLY, PULL_REQUEST] {
        let flags = workflow.split_once("-DCMAKE_CXX_FLAGS_RELEASE=").unwrap().1.lines().next().unwrap();
        assert!(workflow.contains("-DCMAKE_BUILD_TYPE=Release ") && !flags.contains("NDEBUG"), "{flags}");
    }
}

/// `clone` is shallow, like its submodule `lib` and that one's `deep`. Its last commit bumps them, which changes
/// a function and adds a test.
fn bumped() -> Desk {
    let desk = Desk::new();
    desk.write("a.mlir", TEST);
    let script = r#"
        git() { command git -c user.name=test -c user.email=test@example.org -c protocol.file.allow=always "$@"; }
        save() { git -C $1 add .; git -C $1 commit -qm Change; }
        for name in top lib deep; do git init -q $name; done
        echo 'int fold() { return 1; } int same() { return 0; }' >deep/a.cpp; save deep
        git -C lib submodule add "file://$PWD/deep"; save lib
        git -C top submodule add "file://$PWD/lib"; save top
        sed -i s/1/2/ deep/a.cpp; save deep
        git -C lib/deep pull; cp a.mlir lib; save lib
        git -C top/lib pull; save top
        git clone --depth=2 --recurse-submodules --shallow-submodules "file://$PWD/top" clone
        git -C clone config submodule.recurse true; git -C clone config diff.ignoreSubmodules all"#;
    Ran::of(&mut bash(&desk, script)).success();
    desk
}

/// The Action's status and summary, with a campaign that only prints its JSON, and sums up what it left undone.
fn action(desk: &Desk, folder: &str, base: &str, build: &str, incomplete: &[&str]) -> (Option<i32>, String) {
    let campaign = json!({"incomplete": incomplete, "baseline": {"regressions": [], "new_code": []}});
    let (status, reasons) = (if incomplete.is_empty() { 0 } else { 2 }, incomplete.join(" "));
    let summary = format!("for word; do case $word in --summary=*) echo '{reasons}' >\"${{word#*=}}\" ;; esac; done");
    let script = format!("{summary}\necho '{campaign}'; echo Done >&2; exit {status}");
    let mut action = Command::new(fixture("../../.github/action/guard.py"));
    action.args(["--shakedown", &desk.write_script("campaign", &script), "--base", base, "--build", build]);
    action.args(["--target", "toy-opt", "--out"]).arg(desk.path("out")).current_dir(desk.path(folder));
    let ran = Ran::of(action.env("GIT_DIR", desk.path("deep/.git")).env("SEEN", desk.path("seen")));
    (ran.status, ran.stdout)
}

#[test]
#[ignore = "needs git and python3"]
fn the_action_builds_the_base_with_its_submodules_and_a_bump_is_a_change() {
    let desk = bumped();
    let change = || {
        let tool = fixture("targets/fragile-opt");
        let mut fuzz = desk.command(&["fuzz", "--json", "--target", &tool, "--changed=HEAD~", "--time=1s", "-j1"]);
        fuzz.args(["--no-reduce", "--store=../store"]).current_dir(desk.path("clone"));
        Ran::of(fuzz.env("GIT_DIR", desk.path("deep/.git"))).json()["change"].take()
    };
    assert_eq!(change()["other_files"], json!(["lib"]));

    let build = "[ -z \"$GIT_DIR\" ]; git submodule update --init --recursive; cut -c21 lib/deep/a.cpp >>\"$SEEN\"";
    let (status, summary) = action(&desk, "clone", "HEAD~", build, &[]);
    assert_eq!((status, desk.read("seen").as_str()), (Some(0), "2\n1\n"), "{summary}");
    let untouched = "cd clone; git status --short --ignore-submodules=none; git worktree list | wc -l";
    assert_eq!(Ran::of(&mut bash(&desk, untouched)).success(), "1\n");

    // The Action has fetched the earlier commits.
    let change = change();
    let functions: Vec<_> =
        change["functions"].as_array().unwrap().iter().map(|it| [&it["name"], &it["file"]]).collect();
    assert_eq!(json!(functions), json!([["fold", "lib/deep/a.cpp"]]));
    assert!(change["tests"][0].as_str().unwrap().ends_with("lib/a.mlir"), "{change}");
}

#[test]
#[ignore = "needs git and python3"]
fn the_action_says_what_was_not_done_and_blames_the_depth_only_of_a_shallow_clone() {
    let desk = bumped();
    let reasons = ["A worker panicked.", "Both builds are one binary."];
    let (status, summary) = action(&desk, "top", "HEAD", ":", &reasons);
    assert!(status == Some(2) && reasons.iter().all(|reason| summary.contains(reason)), "{summary}");
    for (folder, is_shallow) in [("clone", true), ("top", false), ("", false)] {
        let (status, summary) = action(&desk, folder, "HEAD~5", ":", &[]);
        assert!(status == Some(2) && summary.contains("fatal: "), "{summary}");
        assert_eq!(summary.contains("fetch-depth"), is_shallow, "{summary}");
    }
}
