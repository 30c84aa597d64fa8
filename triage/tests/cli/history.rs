//! `bisect`, `import`, and `check` on several builds.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Desk, Ran, fixture};

const TEST: &str = "// RUN: toy-opt %s --lower\nfunc.func private @f()\n";
const ASSERTION: &str = "opt: /s/P.cpp:7: void mlir::toy::lower(): Assertion `ok' failed.";

/// A tool that runs `action` in its pass.
fn tool(version: u32, action: &str) -> String {
    format!(
        "#!/bin/sh\nfail() {{ cat >&2 <<'END'\n{ASSERTION}\nEND\nkill -s ABRT $$; }}\n\
         case $* in *--version*) echo 'LLVM version {version} with assertions'; exit ;; *--lower*) {action} ;; esac\ncat\n"
    )
}

fn git(desk: &Desk, args: &[&str]) -> String {
    let mut git = Command::new("git");
    git.args(["-c", "user.name=test", "-c", "user.email=test@example.org"]).args(args).current_dir(desk.path("repo"));
    Ran::of(&mut git).success().trim().to_owned()
}

/// 64 commits. The bug runs `action` from the 23rd to the 49th, and every eighth does not build.
fn history(action: &str) -> (Desk, Vec<String>) {
    let desk = Desk::new();
    desk.write("repo/source", "");
    desk.write("case.mlir", TEST);
    git(&desk, &["init", "-q"]);
    let commit = |number: u32| {
        desk.write("repo/source", tool(20, if (23..50).contains(&number) { action } else { ":" }));
        desk.write("repo/builds", if number % 8 == 4 { "false" } else { "true" });
        git(&desk, &["add", "."]);
        git(&desk, &["commit", "-q", "--allow-empty", "-m", &format!("Change {number}")]);
        git(&desk, &["rev-parse", "HEAD"])
    };
    let commits = (0..64).map(commit).collect();
    (desk, commits)
}

const BUILD: &str = "sh builds && install source toy-opt";

fn bisect<'a>(what: &'a str, good: &'a str, bad: &'a str, build: &'a str) -> Vec<&'a str> {
    vec!["bisect", what, "--repo", "repo", "--good", good, "--bad", bad, "--build", build, "--target", "toy-opt"]
}

#[test]
fn bisect_finds_the_commit_and_the_fix_past_revisions_that_do_not_build() {
    let (desk, commits) = history("fail");
    let old = desk.write_script("toy-opt", &tool(20, "fail"));
    let added = desk.json(&["repro", "case.mlir", "--add", "--target", &old]);
    let id = added["runs"][0]["bucket"]["id"].as_str().unwrap();
    let found = desk.json(&bisect(id, &commits[0], &commits[40], BUILD));
    assert_eq!(found["first_bad"], commits[23]);
    assert!(found["builds"].as_u64() <= Some(11), "{found}");
    assert_eq!(desk.json(&bisect(id, "HEAD", &commits[40], BUILD))["first_good"], commits[50]);
    let issue = desk.run(&["export", id]).success();
    assert!(issue.contains(&commits[23]) && issue.contains(&commits[50]), "{issue}");
    assert_eq!(
        (git(&desk, &["worktree", "list"]).lines().count(), git(&desk, &["status", "--short"])),
        (1, String::new())
    );
    desk.run(&bisect(id, &commits[0], &commits[10], BUILD)).refused("does not fail at the --bad revision");
    desk.run(&bisect(id, "nowhere", "HEAD", BUILD)).refused("no revision nowhere");
}

#[test]
fn bisect_repeats_a_flaky_case_and_resumes_after_ctrl_c() {
    let (desk, commits) = history(
        "printf . >>\"$SHAKEDOWN_WRITABLE/runs\"; [ $(($(wc -c <\"$SHAKEDOWN_WRITABLE/runs\") % 3)) = 0 ] && fail",
    );
    let tally = desk.path("tally").display().to_string();
    let build = format!("printf . >>'{tally}'; [ $(wc -c <'{tally}') = 5 ] && kill -s INT $PPID; {BUILD}");
    let args = bisect("case.mlir", &commits[0], &commits[40], &build);
    assert_eq!(desk.run(&args).status, Some(130));
    let found = desk.json(&args);
    assert!(found["first_bad"] == commits[23] && found["builds"].as_u64() <= Some(7), "{found}");
}

/// Commits a file on the branch that is checked out.
fn commit(desk: &Desk, name: &str, content: &str) -> String {
    desk.write(&format!("repo/{name}"), content);
    git(desk, &["add", "."]);
    git(desk, &["commit", "-q", "-m", name]);
    git(desk, &["rev-parse", "HEAD"])
}

/// Two good commits and two bad ones.
fn short_history() -> (Desk, Vec<String>) {
    let desk = Desk::new();
    desk.write("case.mlir", TEST);
    desk.write("repo/builds", "true");
    git(&desk, &["init", "-q"]);
    let commits = [(1, ":"), (2, ":"), (3, "fail"), (4, "fail")];
    let commits = commits.map(|(version, action)| commit(&desk, "source", &tool(version, action)));
    (desk, commits.to_vec())
}

#[test]
#[ignore = "needs git"]
fn bisect_follows_no_variable_or_setting_into_the_users_checkout() {
    let (desk, commits) = short_history();
    let path = |name: &str| desk.path(name).display().to_string();
    git(&desk, &["clone", "-q", ".", "../library"]);
    git(&desk, &["-c", "protocol.file.allow=always", "submodule", "add", "-q", &path("library"), "library"]);
    let bad = commit(&desk, "notes", "old");
    desk.write_script("repo/.git/hooks/post-checkout", &format!("touch '{}'", path("hooked")));
    for (name, value) in [("submodule.recurse", "true"), ("extensions.worktreeConfig", "true")] {
        git(&desk, &["config", name, value]);
    }
    git(&desk, &["config", "core.worktree", &path("repo")]);
    desk.write("repo/notes", "staged");
    git(&desk, &["add", "notes"]);
    desk.write("repo/source", "edited");
    desk.write("repo/library/source", "edited");
    let state = || [&["status", "--short", "--branch"][..], &["diff"], &["diff", "--cached"]].map(|it| git(&desk, it));
    let before = state();
    let build = format!("! env | grep ^GIT_ && {BUILD}");
    let mut command = desk.command(&bisect("case.mlir", &commits[0], &bad, &build));
    command.env("GIT_DIR", path("repo/.git")).env("GIT_WORK_TREE", path("repo"));
    let found = Ran::of(command.env("GIT_INDEX_FILE", path("repo/.git/index")).arg("--json")).json();
    assert_eq!((&found["first_bad"], state()), (&json!(commits[2]), before));
    assert!(desk.read("repo/library/source") == "edited" && !desk.path("hooked").exists());
}

#[test]
#[ignore = "needs git"]
fn a_second_bisection_is_refused_while_the_same_one_runs() {
    let (desk, commits) = short_history();
    // The first build starts the second bisection.
    let again = format!(
        "cd '{}'; mkdir once || exit 0\n\"$SHAKEDOWN\" bisect case.mlir --repo repo --good {} --bad HEAD \
         --build \"$BUILD\" --target toy-opt 2>second; echo $? >>second",
        desk.path("").display(),
        commits[0]
    );
    let build = format!("'{}'; {BUILD}", desk.write_script("again", &again));
    let mut first = desk.command(&bisect("case.mlir", &commits[0], "HEAD", &build));
    assert_eq!(Ran::of(first.env("BUILD", &build).arg("--json")).json()["first_bad"], commits[2]);
    let second = desk.read("second");
    assert!(second.contains("running already") && second.ends_with("\n2\n"), "{second}");
}

#[test]
#[ignore = "needs git"]
fn between_two_branches_bisect_searches_the_one_that_changed() {
    let (desk, commits) = short_history();
    let branch = |from: &str, files: &[(&str, &str)]| {
        git(&desk, &["checkout", "-q", "--detach", from]);
        files.iter().map(|(name, content)| commit(&desk, name, content)).collect::<Vec<_>>()
    };
    let (good, bad) = (tool(5, ":"), tool(5, "fail"));
    let main = branch(&commits[3], &[("a", ""), ("source", &good), ("b", "")]);
    let release = branch(&commits[3], &[("c", ""), ("d", "")]);
    assert_eq!(desk.json(&bisect("case.mlir", &main[2], &release[1], BUILD))["first_good"], main[1]);
    let broken = branch(&commits[1], &[("e", ""), ("source", &bad), ("f", "")]);
    assert_eq!(desk.json(&bisect("case.mlir", &main[2], &broken[2], BUILD))["first_bad"], broken[1]);

    let fork = branch(&commits[3], &[("builds", "false")]);
    let main = branch(&fork[0], &[("builds", "true"), ("source", &good)]);
    let release = branch(&fork[0], &[("builds", ":"), ("g", "")]);
    desk.run(&bisect("case.mlir", &main[1], &release[1], BUILD)).refused("the branches part at");
}

#[test]
fn the_single_step_exits_as_git_expects() {
    let (desk, commits) = history("fail");
    let step = |report| {
        desk.run(&["bisect", report, "--step", "--repo", "repo", "--build", BUILD, "--target", "toy-opt"]).status
    };
    for (number, status) in [(22, 0), (23, 1), (28, 125)] {
        git(&desk, &["checkout", "-q", &commits[number]]);
        assert_eq!(step("case.mlir"), Some(status));
    }
    assert_eq!(step("missing.md"), Some(128));
}

#[test]
fn check_gives_one_table_by_version_and_records_only_the_newest() {
    let desk = Desk::new();
    desk.write("case.mlir", TEST);
    let builds = [(21, "fail"), (19, ":"), (20, "fail")];
    let builds = builds.map(|(version, action)| {
        format!("--target={}", desk.write_script(&format!("toy-opt-{version}"), &tool(version, action)))
    });
    desk.run(&["repro", "case.mlir", "--add", &builds[0]]).success();
    let row = &desk.json(&["check", &builds[0], &builds[1], &builds[2]])[0];
    let outcomes: Vec<_> =
        row["targets"].as_array().unwrap().iter().map(|it| it["outcome"].as_str().unwrap()).collect();
    assert_eq!(outcomes, ["passes", "fails", "fails"]);
    assert!(row["first_failing"].as_str().unwrap().ends_with("toy-opt-20") && row["outcome"] == "fails", "{row}");
    assert_eq!(desk.json(&["list"])[0]["status"], "new");
}

fn issue(number: u32, state: &str, body: &str) -> Value {
    json!({"title": "Crash", "body": body, "state": state, "url": format!("https://example.org/issues/{number}")})
}

#[test]
fn import_marks_what_is_the_same_shows_what_is_near_and_remembers_the_rest() {
    let (desk, moody) = (Desk::new(), fixture("targets/moody-opt"));
    let add = |flag: &str| {
        desk.write("case.mlir", TEST.replace("--lower", flag));
        desk.json(&["repro", "case.mlir", "--add", "--runs=1", "--target", &moody])["runs"][0]["bucket"].clone()
    };
    let log =
        |function: &str, test: &str| format!("opt: /a/P.cpp:1: void mlir::{function}(): Assertion `{test}' failed.");
    let (first, second) = (add("--assert"), add("--break"));
    let issues = json!([
        issue(1, "OPEN", &log("fold", "another test")),
        issue(2, "CLOSED", &log("fold", "first")),
        issue(3, "OPEN", &log("lower", "value")),
        issue(4, "OPEN", "`mlir-opt a.mlir --break`\n```mlir\nfunc.func private @f()\n```"),
    ]);
    desk.write("issues.json", issues.to_string());
    let url = |bucket: &Value| desk.json(&["show", bucket["id"].as_str().unwrap()])["url"].clone();
    let imported = desk.json(&["import", "issues.json"]);
    assert_eq!(
        (imported["matches"].as_array().unwrap().len(), url(&first), url(&second)),
        (2, Value::Null, Value::Null)
    );

    desk.write("saved/5.json", issue(5, "OPEN", &log("fold", "first")).to_string());
    desk.run(&["import", "issues.json", "saved", "--target", &moody]).success();
    let urls = [&first, &second, &add("--unchecked")].map(url);
    assert_eq!(urls, [5, 4, 3].map(|number| json!(format!("https://example.org/issues/{number}"))));
    assert_eq!(desk.json(&["list", "--status", "known"]).as_array().unwrap().len(), 3);
}

#[test]
fn a_message_with_no_trace_is_near_only_the_buckets_of_its_pass() {
    let (desk, moody) = (Desk::new(), fixture("targets/moody-opt"));
    desk.write("case.mlir", TEST.replace("--lower", "--assert"));
    desk.run(&["repro", "case.mlir", "--add", "--runs=1", "--target", &moody]).success();
    for (flag, near) in [("--assert", 1), ("--cse", 0)] {
        let body = format!("`mlir-opt a.mlir {flag}` fails with Assertion `first' failed.");
        desk.write("issues.json", json!([issue(1, "OPEN", &body)]).to_string());
        assert_eq!(desk.json(&["import", "issues.json"])["matches"].as_array().unwrap().len(), near);
    }
}

/// Its failure is `ASSERTION`.
fn add_a_bucket(desk: &Desk) {
    desk.write("case.mlir", TEST);
    let tool = desk.write_script("toy-opt", &tool(20, "fail"));
    desk.run(&["repro", "case.mlir", "--add", "--runs=1", "--target", &tool]).success();
}

#[test]
fn import_tells_the_issues_apart_in_every_shape_of_json() {
    let (typo, crash) = (issue(1, "OPEN", "A typo"), issue(2, "open", ASSERTION));
    let mut pull = issue(0, "open", ASSERTION);
    pull["pull_request"] = json!({});
    for shape in [
        format!("{typo}\n{crash}\n"),
        format!("\u{feff}[{typo}]\r\n\r\n[{crash}]"),
        format!("```json\n[{pull}, {typo}, {crash}]\n```\n"),
        json!([[typo], [], [crash]]).to_string(),
        json!([{"total_count": 2, "items": [typo, crash]}]).to_string(),
        json!({"data": {"repository": {"issues": {"edges": [{"node": typo}, {"node": crash}]}}}}).to_string(),
    ] {
        let desk = Desk::new();
        add_a_bucket(&desk);
        desk.write("issues.json", &shape);
        assert_eq!(desk.json(&["import", "issues.json"])["reports"], 2, "{shape}");
        assert_eq!(desk.json(&["list"])[0]["url"], crash["url"], "{shape}");
    }
}

#[test]
fn import_marks_nothing_by_what_is_closed_damaged_or_empty() {
    let desk = Desk::new();
    add_a_bucket(&desk);
    let (open, closed) = (issue(2, "OPEN", ASSERTION), issue(2, "CLOSED", ASSERTION));
    let import = |text: String| {
        desk.write("issues.json", text);
        desk.run(&["import", "issues.json"])
    };
    import(closed.to_string()).success();
    import(json!([open, closed]).to_string()).success();
    import("[]".to_owned()).success();
    import(format!("[{}, {open}", issue(1, "OPEN", ""))).refused("cut short");
    import(format!("[{open}]{}", json!({"message": "Too many", "documentation_url": ""}))).refused("Too many");
    import(json!({"unknown": [open]}).to_string()).refused("no issue");
    import(format!("<th>Issue</th>\n<th>Issue</th>\n{ASSERTION}")).refused("several mails");
    import("\n".to_owned()).refused("nothing to import");
    desk.write("open.json", open.to_string());
    desk.run(&["import", "open.json", "-"]).refused("the pipe is empty");
    assert_eq!(desk.json(&["list"])[0]["status"], "new");
}

#[test]
fn an_issue_that_was_closed_since_it_was_remembered_marks_no_later_bucket() {
    let desk = Desk::new();
    for state in ["OPEN", "CLOSED"] {
        desk.write("issues.json", issue(1, state, ASSERTION).to_string());
        assert_eq!(desk.json(&["import", "issues.json"])["remembered"], u8::from(state == "OPEN"));
    }
    add_a_bucket(&desk);
    assert_eq!(desk.json(&["list"])[0]["status"], "new");
}
