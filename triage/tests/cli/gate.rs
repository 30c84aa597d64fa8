//! Status 0 means that the work was done, and a bug that comes and goes is alive.

use crate::guard::{ASSERTS, desk_with_seeds, repository, shell, tool};
use crate::support::{Desk, Ran};

const REPORT: &str = "```mlir\nfunc.func private @f()\n```\n```\ntoy-opt a.mlir --fold\n\
    opt: /s/P.cpp:7: void mlir::fold(): Assertion `ok' failed.\n```\n";

/// A shell condition on the number of the run, `$n`.
fn in_run(condition: &str) -> String {
    format!("printf . >>\"$SHAKEDOWN_WRITABLE/runs\"; n=$(wc -c <\"$SHAKEDOWN_WRITABLE/runs\"); [ {condition} ]")
}

fn gate(desk: &Desk, args: &[&str]) -> Ran {
    let common = ["fuzz", "--max-runs", "20", "--jobs", "1", "--seed", "1", "--seeds", "seeds", "--fail-on-finding"];
    desk.run(&[&common, args].concat())
}

#[test]
fn a_crash_in_one_run_of_thirty_is_reproduced_and_is_not_called_fixed() {
    let desk = Desk::new();
    desk.write("report.md", REPORT);
    let seldom = tool(&desk, "seldom", ASSERTS, &in_run("$((n % 30)) = 0"));
    let run = &desk.json(&["repro", "report.md", "--add", "--target", &seldom])["runs"][0];
    assert_eq!((run["outcome"].as_str(), run["runs"].as_u64()), (Some("flaky"), Some(30)));
    assert_eq!(desk.json(&["check", "--target", &seldom])[0]["outcome"], "fails");

    let fixed = tool(&desk, "fixed", ASSERTS, "false");
    let row = &desk.json(&["check", "--target", &fixed])[0];
    assert!(row["outcome"] == "fixed" && row["detail"].as_str().unwrap().contains("in each of 275 runs"), "{row}");
    assert!(desk.run(&["repro", "report.md", "--target", &fixed]).success().contains("no crash in 90 runs"));
}

#[test]
fn a_crash_that_needs_other_threads_is_found_with_them() {
    let desk = Desk::new();
    desk.write("report.md", REPORT.replace("--fold", "--mlir-disable-threading --fold"));
    let racy = tool(&desk, "racy", ASSERTS, "case $* in *disable-threading*) false ;; esac");
    assert_eq!(desk.json(&["repro", "report.md", "--target", &racy])["runs"][0]["outcome"], "flaky");
}

#[test]
fn a_crash_that_a_campaign_sees_only_once_is_stored_as_flaky() {
    let desk = desk_with_seeds(&["i1"]);
    let once = tool(&desk, "once", ASSERTS, &format!("has func && {{ {}; }}", in_run("$n = 9")));
    assert_eq!(gate(&desk, &["--target", &once]).status, Some(1));
    assert_eq!(desk.json(&["list"])[0]["marks"]["flaky"], true);
}

#[test]
fn a_read_of_poison_that_the_baseline_shows_only_later_is_no_regression() {
    let (desk, poisoned) = (desk_with_seeds(&["i1"]), "[ -n \"$MALLOC_PERTURB_\" ]");
    // One plain run dies too, which makes the campaign try poison.
    let new = tool(&desk, "new", ASSERTS, &format!("has func && {{ {poisoned} || {{ {}; }}; }}", in_run("$n = 9")));
    let later = in_run("$n -gt 2").replace("/runs", "/old-runs");
    let old = tool(&desk, "old", ASSERTS, &format!("has func && {poisoned} && {{ {later}; }}"));
    gate(&desk, &["--target", &new, "--baseline", &old]).success();
    let bucket = &desk.json(&["list"])[0];
    assert_eq!([&bucket["kind"], &bucket["baseline"]], ["uninitialized-read", "fails"]);
}

#[test]
fn a_crash_that_the_baseline_cannot_read_gives_status_2() {
    let desk = desk_with_seeds(&["i1"]);
    let old = tool(&desk, "old", ASSERTS, "echo '<stdin>:1:1: error: expected type' >&2; exit 1");
    let new = tool(&desk, "new", ASSERTS, "has func");
    desk.write_script("old/toy-opt", &desk.read("old/toy-opt").replace("*--fold*) if", "*) has func && if"));
    gate(&desk, &["--target", &new, "--baseline", &old, "--no-reduce"]).refused("the baseline could not be tried");
}

#[test]
fn a_new_crash_behind_an_old_one_is_a_regression() {
    let desk = desk_with_seeds(&["tensor<7xf32>"]);
    let (old, new) = (tool(&desk, "old", ASSERTS, "has arith.addi"), tool(&desk, "new", ASSERTS, "has 'tensor<7x'"));
    desk.write_script(
        "old/toy-opt",
        &desk.read("old/toy-opt").replace("mlir::fold", "mlir::other").replace("ok'", "x'"),
    );
    let without = ["--without", "mutation,generation"];
    let ran = gate(&desk, &[&["--target", &new, "--baseline", &old], &without[..]].concat());
    assert!(ran.status == Some(1) && ran.stdout.contains("Regressions: 1."), "{}{}", ran.stdout, ran.stderr);
}

#[test]
fn changed_sources_with_one_binary_give_status_2() {
    let desk = repository();
    shell(&desk, "git show HEAD~:toy.c >old.c; cc -o toy-opt old.c; rm old.c");
    gate(&desk, &["--target", "./toy-opt", "--baseline", "./toy-opt", "--changed", "HEAD~"]).refused("are one binary");
}
