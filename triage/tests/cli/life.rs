//! A bug's life, starting from a store of format 1. The fixtures stand for users' stores: never regenerate them.

use crate::support::{Desk, Ran, fixture};

fn desk_with_store() -> Desk {
    let desk = Desk::new();
    assert_eq!(desk.json(&["merge", &fixture("store-format-1")])["new"], 2);
    desk
}

/// The id of the bucket that `flag` fails in.
fn id(desk: &Desk, flag: &str) -> String {
    let buckets = desk.json(&["list"]);
    let bucket = buckets.as_array().unwrap().iter().find(|bucket| bucket["args"][0] == flag).unwrap();
    bucket["id"].as_str().unwrap().to_owned()
}

/// The exit status under `--fail-on-finding`, and the outcomes.
fn check(desk: &Desk, mended: &str, extra: &[&str]) -> (i32, String) {
    let mut command =
        desk.command(&["check", "--json", "--fail-on-finding", "--target", &fixture("targets/moody-opt")]);
    let ran = Ran::of(command.args(extra).env("MENDED", mended));
    let replays: Vec<serde_json::Value> = serde_json::from_str(&ran.stdout).expect(&ran.stderr);
    let outcomes: Vec<_> = replays.iter().map(|replay| replay["outcome"].as_str().unwrap()).collect();
    (ran.status.unwrap(), outcomes.join(" "))
}

#[test]
fn a_store_of_format_1_is_read() {
    let desk = Desk::new();
    let buckets = desk.json(&["list", "--store", &fixture("store-format-1")]);
    let fields =
        |index: usize| ["kind", "title", "status", "count", "url"].map(|field| buckets[index][field].to_string());
    assert_eq!(fields(0), ["\"assertion\"", "\"`fold`: first\"", "\"new\"", "5", "null"]);
    assert_eq!(fields(1)[2..], ["\"known\"", "1", "\"https://example.org/issues/1\""]);
    assert_eq!(desk.read(buckets[0]["input"].as_str().unwrap()), "func.func private @f()\n");
}

#[test]
fn a_store_of_version_0_1_opens_with_its_marks_and_its_corpus() {
    let (desk, stored) = (Desk::new(), fixture("store-with-marks"));
    desk.run(&["merge", &stored, &stored]).success();
    for store in [&stored, "shakedown-store"] {
        let buckets = desk.json(&["list", "--store", store]);
        let life = |bucket: &serde_json::Value| format!("{} {} {}", bucket["status"], bucket["url"], bucket["note"]);
        let expected = [
            r#""came-back" null null"#,
            r#""known" "https://example.org/issues/3" "rank 0""#,
            r#""fixed" "https://example.org/issues/2" null"#,
            r#""ignored" null "the pass is going away""#,
        ];
        assert_eq!(buckets.as_array().unwrap().iter().map(life).collect::<Vec<_>>(), expected);
        desk.run(&["export", "--out", "issues", "--store", store]).success();
    }
    assert_eq!(std::fs::read_dir(desk.path("shakedown-store/campaigns/fragile-opt/corpus")).unwrap().count(), 3);
}

/// The JSON beside the store is what the release that wrote it listed.
#[test]
fn a_store_of_the_release_keeps_its_ids_marks_evidence_and_corpus() {
    let (desk, stored) = (Desk::new(), fixture("store-with-evidence"));
    let released: Vec<serde_json::Map<_, _>> = serde_json::from_str(&desk.read(&format!("{stored}.json"))).unwrap();
    desk.run(&["merge", &stored]).success();
    for store in [&stored, "shakedown-store"] {
        for bucket in &released {
            let shown = desk.json(&["show", bucket["id"].as_str().unwrap(), "--store", store]);
            bucket.iter().for_each(|(field, value)| assert_eq!(&shown[field], value, "{field}"));
        }
        let test = desk.run(&["export", "18b8", "--format", "lit", "--store", store]).success();
        let parts = ["| mlir-runner -e=main", "func.func @main()", "// CHECK{LITERAL}: 0\n"];
        assert!(parts.iter().all(|part| test.contains(part)), "{test}");
    }
    assert_eq!(std::fs::read_dir(desk.path("shakedown-store/campaigns/fragile-opt/corpus")).unwrap().count(), 3);
}

#[test]
fn ci_fails_only_for_what_is_new_or_came_back() {
    let desk = desk_with_store();
    assert_eq!(check(&desk, "", &[]), (1, "fails fails".to_owned()));
    desk.run(&["mark", "known", &id(&desk, "--assert")[..4], "--url", "https://example.org/2"]).success();
    assert_eq!(check(&desk, "", &[]), (0, "fails fails".to_owned()));
    assert_eq!(check(&desk, "assert", &[]), (0, "fails fixed".to_owned()));
    assert_eq!(desk.json(&["list", "--status", "fixed"])[0]["url"], "https://example.org/2");
    assert_eq!(check(&desk, "", &[]), (1, "came-back fails".to_owned()));
    desk.run(&["mark", "ignored", "--all"]).success();
    assert_eq!(check(&desk, "", &[]), (0, "fails fails".to_owned()));
}

#[test]
fn a_changed_failure_becomes_a_bucket_unless_the_run_is_dry() {
    let desk = desk_with_store();
    let before = desk.json(&["list"]);
    assert_eq!(check(&desk, "assert unchecked:differently", &["--dry-run"]), (1, "changed fixed".to_owned()));
    assert_eq!(desk.json(&["list"]), before);
    assert_eq!(check(&desk, "assert unchecked:differently", &[]), (1, "changed fixed".to_owned()));
    assert_eq!(desk.json(&["list", "--status", "new"])[0]["title"], "`deeper`: second");
}

#[test]
fn exported_tests_fail_until_the_bug_is_fixed() {
    let desk = desk_with_store();
    desk.run(&["export", "--format", "lit", "--out", "tests"]).success();
    desk.write("tests/other-tool.mlir", "\u{feff}// RUN: moody-opt %s --typo\r\n");
    assert_eq!(check(&desk, "unchecked", &["tests"]), (1, "fails skipped passes".to_owned()));
    assert_eq!(check(&desk, "unchecked assert", &["tests"]), (2, "skipped passes passes".to_owned()));
}

#[test]
fn a_stricter_verifier_is_a_fix_but_another_syntax_is_not() {
    let desk = desk_with_store();
    let mut command = desk.command(&["check", "--target", &fixture("targets/moody-opt")]);
    Ran::of(command.env("MENDED", "syntax")).refused("cannot read the input");
    assert_eq!(check(&desk, "verifier", &[]), (0, "fixed fixed".to_owned()));
}

#[test]
fn forgetting_the_target_fixes_nothing() {
    let desk = desk_with_store();
    desk.run(&["check"]).refused("it was found on moody-opt");
    assert_eq!(desk.json(&["list", "--status", "fixed"]), serde_json::json!([]));
}

#[test]
fn mistakes_say_what_to_do() {
    Desk::new().run(&["list"]).refused("start one with `shakedown fuzz`");
    let desk = desk_with_store();
    desk.run(&["show", "../.."]).refused("`shakedown list` shows the ids");
    desk.run(&["mark", "known", "--all", "--url", "javascript:x"]).refused("starts with https://");
    desk.run(&["merge", "nowhere", "--store", "other"]).refused("no store at nowhere");
    assert!(!desk.path("other").exists());
}

#[test]
fn completions_know_the_commands() {
    assert!(Desk::new().run(&["completions", "bash"]).success().contains("--fail-on-finding"));
}
