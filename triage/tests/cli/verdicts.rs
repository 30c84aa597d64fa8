//! A verdict of "no failure" needs evidence.

use std::io::Write;

use serde_json::{Value, json};

use crate::support::{Desk, Ran, fixture};

const PROGRAM: &str = "func.func private @f()\n";
const ASSERTION: &str =
    "echo \"opt: /s/P.cpp:7: void mlir::toy::lower(): Assertion \\`ok' failed.\" >&2; kill -s ABRT $$";

/// A build of a tool with the passes `tidy` and `lower`. `body` finds the program in `$input`, and may end the run.
fn build(desk: &Desk, name: &str, version: &str, body: &str) -> String {
    let script = format!(
        "case $* in\n*--version*) echo 'LLVM version {version}'; exit ;;\n\
         *--help*) printf 'Available Dialects: builtin, func\\n  --target - An option\\n  --mlir-disable-threading - T\\n    Passes:\\n      --tidy - A\\n      --lower - B\\n        --deep - D\\n      --hoist-all-loops - C\\n'; exit ;;\n\
         esac\ninput=$(cat)\n\
         refuse() {{ echo \"<stdin>:1:1: error: $1\" >&2; exit 1; }}\n\
         decline() {{ echo \"// -----// IR Dump After Pass Failed ($1) //----- //\" >&2; refuse 'cannot convert this'; }}\n\
         {body}\nprintf '%s\\n' \"$input\""
    );
    desk.write_script(name, &script)
}

fn crashing_in_lower(desk: &Desk) -> String {
    build(desk, "old/toy-opt", "20 with assertions", &format!("case $* in *--lower*) {ASSERTION} ;; esac"))
}

/// A store with one bug, which these programs show under these flags.
fn desk_with_bug(flags: &str, programs: &[&str]) -> Desk {
    let desk = Desk::new();
    for program in programs {
        desk.write("a.mlir", format!("// RUN: toy-opt %s {flags}\n{program}"));
        desk.run(&["repro", "a.mlir", "--add", "--runs=1", "--target", &crashing_in_lower(&desk)]).success();
    }
    desk
}

/// The exit status under `--fail-on-finding`, and the first row as text.
fn check(desk: &Desk, args: &[&str]) -> (i32, String) {
    let ran = desk.run(&[&["check", "--json", "--fail-on-finding"], args].concat());
    let rows: Value = serde_json::from_str(&ran.stdout).expect(&ran.stderr);
    let field = |name: &str| rows[0][name].as_str().unwrap_or_default().to_owned();
    (ran.status.unwrap(), format!("{} {} {}", field("outcome"), field("title"), field("detail")))
}

fn repro(desk: &Desk, report: impl AsRef<[u8]>, target: &str) -> (String, String) {
    desk.write("report", report);
    let run = &desk.json(&["repro", "report", "--runs=1", "--target", target])["runs"][0];
    (run["outcome"].as_str().unwrap().to_owned(), run["detail"].as_str().unwrap().to_owned())
}

#[track_caller]
fn assert_says((outcome, detail): (String, String), expected: &str, words: &str) {
    assert!(outcome == expected && detail.contains(words), "{outcome}: {detail}");
}

fn report(command: &str) -> String {
    format!("It crashes.\n```mlir\n{PROGRAM}```\n```\n{command}\n```\n")
}

#[test]
fn a_bug_is_fixed_only_if_its_step_ran_on_a_build_that_could_show_it() {
    let on_input = |action: &str| format!("[ -z \"$input\" ] || {action}");
    for (version, body, outcome, words) in [
        ("21 with assertions", String::new(), "fixed", "checked for crash"),
        ("21 with assertions", "case $* in *--lower*) decline lower ;; esac".to_owned(), "fixed", "`lower` refuses it"),
        ("21 with assertions", on_input("refuse \"'func.func' op must be used\""), "fixed", "is now refused"),
        ("21", String::new(), "skipped", "no assertions"),
        ("19 with assertions", on_input("refuse \"'func.func' op must be used\""), "skipped", "cannot read"),
        ("21 with assertions", on_input("refuse \"'func.func' op requires attribute 'x'\""), "skipped", "cannot read"),
        ("21 with assertions", on_input("refuse 'unknown type `t` in dialect `toy`'"), "skipped", "cannot read"),
        ("21 with assertions", on_input("refuse \"expected ':'\""), "skipped", "cannot read"),
        (
            "21 with assertions",
            "case $* in *--tidy*) decline tidy ;; esac".to_owned(),
            "skipped",
            "after `tidy` did not run",
        ),
        (
            "21 with assertions",
            "case $* in *--lower*) refuse 'cannot add pass' ;; esac".to_owned(),
            "skipped",
            "the pipeline",
        ),
    ] {
        let desk = desk_with_bug("--tidy --lower", &[PROGRAM]);
        let (status, row) = check(&desk, &["--target", &build(&desk, "toy-opt", version, &body)]);
        assert!(row.starts_with(outcome) && row.contains(words), "{version}, {body}: {row}");
        assert_eq!(status, if outcome == "fixed" { 0 } else { 2 }, "{row}");
        assert_eq!(desk.json(&["list"])[0]["status"], if outcome == "fixed" { "fixed" } else { "new" });
    }
}

#[test]
fn one_example_that_was_not_tried_keeps_a_bug_open() {
    let desk = desk_with_bug("--lower", &[PROGRAM, "func.func private @older_syntax()\n"]);
    let picky =
        build(&desk, "toy-opt", "21 with assertions", "case $input in *older*) refuse 'expected a name' ;; esac");
    assert!(check(&desk, &["--target", &picky]).1.starts_with("skipped"));
}

#[test]
fn a_dialect_that_the_target_only_carries_along_is_missing() {
    let desk = desk_with_bug("--allow-unregistered-dialect --lower", &["\"toy.op\"() : () -> ()\n"]);
    let row = check(&desk, &["--target", &build(&desk, "toy-opt", "21 with assertions", "")]).1;
    assert!(row.starts_with("skipped") && row.contains("lacks the dialect `toy`"), "{row}");
}

#[test]
fn a_tool_that_cannot_load_proves_nothing() {
    let desk = desk_with_bug("--lower", &[PROGRAM]);
    let broken =
        build(&desk, "toy-opt", "21 with assertions", "echo 'error while loading shared libraries' >&2; exit 127");
    desk.run(&["check", "--target", &broken]).refused("cannot be loaded");
    desk.run(&["repro", "a.mlir", "--target", &broken]).refused("loading shared libraries");
    desk.run(&["bucket", "a.mlir", "--target", &broken]).refused("cannot be loaded");
    assert_eq!(desk.json(&["list"])[0]["status"], "new");
}

#[test]
fn a_planted_fault_is_not_fixed_by_leaving_it_out() {
    let desk = Desk::new();
    desk.write("a.mlir", "// RUN: opt %s --test-print-topological-sort\nmodule {}\n");
    desk.run(&["repro", "a.mlir", "--add", "--faults=all"]).success();
    assert!(check(&desk, &[]).1.contains("pass --faults all"));
    assert!(check(&desk, &["--faults=unnamed-module"]).1.starts_with("fails"));
}

#[test]
fn a_damaged_bucket_fails_the_gate() {
    let desk = desk_with_bug("--lower", &[PROGRAM]);
    desk.write("shakedown-store/buckets/0123456789ab/bucket.json", "{");
    desk.run(&["check", "--fail-on-finding", "--target", &build(&desk, "toy-opt", "21 with assertions", "")])
        .refused("damaged");
}

#[test]
fn a_step_that_did_not_run_is_not_tried() {
    let desk = Desk::new();
    let tool = build(&desk, "toy-opt", "21 with assertions", "");
    for (command, words) in [
        ("toy-opt a.mlir --tidy --snapshot-op-locations", "`snapshot-op-locations` was dropped"),
        ("toy-opt a.mlir --target=gpu --tidy", "`--target=gpu` was dropped"),
        ("toy-opt a.mlir --tidy=dump-file=x", "was dropped"),
        ("toy-translate a.mlir --to-c", "is for `toy-translate`"),
        ("toy-opt a.mlir --tidy | toy-translate --to-c", "`toy-translate` is not run"),
        ("toy-opt a.mlir --tidy | sed s/a/b/ | toy-opt --lower", "`sed` is not run"),
        ("Segmentation fault", "no pass was run"),
    ] {
        assert_says(repro(&desk, report(command), &tool), "not-tried", words);
        desk.run(&["repro", "report", "--fail-on-finding", "--target", &tool]).refused("could not be tried");
    }
    assert_says(
        repro(&desk, report("toy-opt a.mlir --tidy -o b.mlir --debug"), &tool),
        "no-crash",
        "checked for crash",
    );
    let miscompiled = report("toy-opt a.mlir --tidy").replace("It crashes", "It is miscompiled");
    assert_says(repro(&desk, miscompiled, &tool), "not-tried", "results could not be compared");
}

#[test]
fn a_command_that_cannot_be_tried_outweighs_one_that_passes() {
    let desk = Desk::new();
    let tool = build(&desk, "toy-opt", "21 with assertions", "");
    let both = report("toy-opt a.mlir --tidy\ntoy-opt a.mlir --tidy --newer-pass");
    assert_says(repro(&desk, both, &tool), "pass-unknown-to-this-build", "newer-pass");
}

#[test]
fn pipes_run_whole_and_a_finding_is_the_stage_that_fails() {
    let desk = Desk::new();
    let body = format!(
        "case \"$* $input\" in *--tidy*) input=$(echo \"$input\" | sed s/@f/@g/) ;; *--lower*@g*) {ASSERTION} ;; esac"
    );
    let tool = build(&desk, "toy-opt", "21 with assertions", &body);
    for command in [
        "toy-opt a.mlir --pass-pipeline='builtin.module(cse)' --tidy | toy-opt --lower",
        "toy-opt a.mlir --tidy -o b.mlir && toy-opt b.mlir --lower",
        "toy-opt a.mlir --tidy > b.mlir\ntoy-opt --lower < b.mlir",
        "toy-opt a.mlir --tidy | toy-opt --lower\nStack dump:\n0.\tProgram arguments: toy-opt --lower",
    ] {
        desk.write("report", report(command));
        let shown = desk.json(&["repro", "report", "--runs=1", "--target", &tool]);
        assert_eq!(
            (&shown["input"], &shown["args"]),
            (&json!("func.func private @g()\n"), &json!(["--lower"])),
            "{command}"
        );
    }
}

#[test]
fn a_pass_is_found_in_prose_and_in_a_flag_that_was_wrapped() {
    let desk = Desk::new();
    let tool = build(&desk, "toy-opt", "21", &format!("case $* in *--hoist-all-loops*) {ASSERTION} ;; esac"));
    for words in ["The hoist-all-loops pass dies.", "Hoist all loops dies.", "`HoistAllLoopsPass` dies."] {
        assert_says(repro(&desk, format!("{words}\n```mlir\n{PROGRAM}```\n"), &tool), "crash", "toy::lower");
    }
    for command in [
        "toy-opt a.mlir --hoist-al\nl-loops",
        "toy-opt --hoist-\nall-loops a.mlir",
        "toy-opt a.mlir --hoist-all\n-loops --tidy",
    ] {
        assert_says(repro(&desk, report(command), &tool), "crash", "toy::lower");
    }
}

#[test]
fn a_mail_is_read_in_its_own_encoding() {
    let desk = Desk::new();
    let tool =
        build(&desk, "toy-opt", "21", &format!("case $input in 'func.func private @\"'[é中]*) {ASSERTION} ;; esac"));
    for (charset, name) in [("iso-8859-1", b"\xa0@\"\xe9\"".as_slice()), ("gb18030", b"\x81\x30\x84\x32@\"\xd6\xd0\"")]
    {
        let head = format!(
            "Subject: x\nContent-Type: text/plain; charset={charset}\n\ntoy-opt a.mlir --tidy\n\nfunc.func private"
        );
        assert_says(repro(&desk, [head.as_bytes(), name, b"()\n"].concat(), &tool), "crash", "toy::lower");
    }
}

#[test]
fn a_reported_error_is_compared_with_the_targets() {
    let desk = Desk::new();
    let tool = build(&desk, "toy-opt", "21", "case $* in *--tidy*) decline tidy ;; esac");
    let with_error = |error| report(&format!("toy-opt a.mlir --tidy\na.mlir:3:1: error: {error}"));
    assert_says(repro(&desk, with_error("cannot convert this"), &tool), "same-error", "cannot convert this");
    assert_says(repro(&desk, with_error("cannot convert this op yet"), &tool), "same-error", "cannot convert this");
    assert_says(repro(&desk, with_error("another matter"), &tool), "input-refused", "cannot convert this");
    let wordy =
        build(&desk, "new/toy-opt", "22", "case $* in *--tidy*) echo '-:1:1: error: first' >&2; decline tidy ;; esac");
    assert_says(repro(&desk, with_error("cannot convert this"), &wordy), "same-error", "first");
}

#[test]
fn flags_that_a_report_does_not_spell_out_rule_nothing_out() {
    let desk = Desk::new();
    let tool = crashing_in_lower(&desk);
    for command in [
        "toy-opt a.mlir --tidy $REST",
        "toy-opt ${PASSES} --tidy",
        "toy-opt --tidy ... a.mlir",
        "toy-opt a.mlir --tidy <more passes>",
    ] {
        assert_says(repro(&desk, report(command), &tool), "not-tried", "stands for");
        assert_says(repro(&desk, report(&command.replace("tidy", "lower")), &tool), "crash", "toy::lower");
    }
    assert_says(repro(&desk, report("toy-opt $FILE --tidy -o $OUT"), &tool), "no-crash", "checked");
    assert_says(repro(&desk, report("toy-opt a.mlir [--lower] --tidy"), &tool), "crash", "toy::lower");
    assert_says(repro(&desk, report("P=--lower\ntoy-opt a.mlir --tidy $P"), &tool), "crash", "toy::lower");
}

#[test]
fn the_pass_that_the_title_blames_is_run() {
    let desk = Desk::new();
    let tool = build(&desk, "toy-opt", "21", &format!("case $* in *--lower=deep*--tidy*) {ASSERTION} ;; esac"));
    let titled = |title: &str| repro(&desk, format!("# {title}\n\n{}", report("toy-opt a.mlir --tidy")), &tool);
    assert_says(titled("`--lower` dies\n\nPut `--lower=deep` first."), "crash", "toy::lower");
    assert_says(titled("The lower pass dies\n\nIt takes `deep`."), "crash", "toy::lower");
    assert_says(titled("Wrong result\n\nAdd `--lower=deep` to see it."), "crash", "toy::lower");
    assert_says(titled("`--hoist-all-loops` dies"), "not-tried", "which the title blames");
    assert_says(titled("`--newer-pass` dies"), "pass-unknown-to-this-build", "newer-pass");
    assert_says(titled("`--tidy` dies under `--mlir-timing`"), "no-crash", "checked");
    assert_says(titled("`--tidyy` dies"), "no-crash", "checked");
}

#[test]
fn a_failure_without_a_pass_counts() {
    let desk = Desk::new();
    let fragile = build(&desk, "old/toy-opt", "21", &format!("[ -z \"$input\" ] || {{ {ASSERTION}; }}"));
    let mended = build(&desk, "toy-opt", "21", "");
    let saying = |words: &str| format!("{words}\n```mlir\n{PROGRAM}```\n");
    assert_says(repro(&desk, saying("It dies."), &fragile), "crash", "toy::lower");
    for words in ["It dies. No pass is needed.", "It dies without any passes.", "Just parsing this kills it."] {
        assert_says(repro(&desk, saying(words), &fragile), "crash", "toy::lower");
        assert_says(repro(&desk, saying(words), &mended), "no-crash", "checked");
    }
}

#[test]
fn the_crash_of_another_front_end_is_not_tried() {
    let desk = Desk::new();
    let picky = build(&desk, "toy-opt", "21 with assertions", "[ -z \"$input\" ] || refuse 'expected a body'");
    let log = |name: &str| format!("```\n{name}: /s/B.cpp:3: void bind(): Assertion `held' failed.\n```\n");
    let script = format!("It aborts.\n```python\nparse(\"\"\"\n{PROGRAM}\"\"\")\n```\n");
    assert_says(repro(&desk, script.clone() + &log("python3"), &picky), "not-tried", "`python3` that fails");
    assert_says(repro(&desk, script + &log("toy-opt"), &picky), "input-refused", "expected a body");
    let source = "It aborts.\n```fortran\nend\n```\n```\n$ flang -c a.f90\n```\n".to_owned() + &log("flang");
    assert_says(repro(&desk, source, &picky), "not-tried", "`flang` that fails");
}

#[test]
fn a_pass_that_cannot_run_on_a_module_is_nested() {
    let desk = Desk::new();
    let body = format!(
        "case $* in *'(tidy,func.func(lower'*|*'(toy.unit(hoist'*) {ASSERTION} ;;\n\
         *lower*) refuse \"unable to schedule pass 'L' on a PassManager intended to run on 'builtin.module'!\" ;;\n\
         *hoist*) refuse \"Can't add pass 'H' restricted to 'toy.unit' on a PassManager intended to run on 'x'\" ;; esac"
    );
    let tool = build(&desk, "toy-opt", "21", &body);
    for command in ["toy-opt a.mlir --tidy --lower", "toy-opt a.mlir -p 'builtin.module(hoist-all-loops)'"] {
        assert_says(repro(&desk, report(command), &tool), "crash", "toy::lower");
    }
}

#[test]
fn a_stray_pointer_is_made_steady_by_other_threads_and_named_by_its_usual_site() {
    let desk = Desk::new();
    let (first, second) = (desk.path("first"), desk.path("second"));
    let body = format!(
        "case $* in *threading*--lower*) site=usual; mkdir {second:?} 2>/dev/null && site=rare ;;\n\
         *--lower*) mkdir {first:?} 2>/dev/null && site=rare ;; esac\n\
         frame=\" #0 0x00007f0000001000 mlir::toy::$site() (/bin/opt+0x1)\"\n\
         [ -z \"$site\" ] || {{ printf 'Stack dump:\\n%s\\n' \"$frame\" >&2; kill -s SEGV $$; }}"
    );
    desk.write("report", report("toy-opt a.mlir --lower"));
    let run = &desk.json(&["repro", "report", "--target", &build(&desk, "toy-opt", "21", &body)])["runs"][0];
    assert_eq!((&run["outcome"], &run["args"]), (&json!("crash"), &json!(["--mlir-disable-threading", "--lower"])));
    assert!(run["detail"].as_str().unwrap().contains("toy::usual"), "{run}");
    assert!(run["notes"].to_string().contains("1 of 3 runs"), "{run}");
}

#[test]
fn run_lines_mean_what_they_mean_to_lit() {
    let desk = Desk::new();
    let tool = build(
        &desk,
        "toy-opt",
        "21 with assertions",
        &format!("case $* in *--lower*) {ASSERTION} ;; *--hoist*) decline hoist-all-loops ;; esac"),
    );
    for (lines, outcome) in [
        ("RUN: toy-opt %s --tidy", "passes checked for"),
        (
            "DEFINE: %{p} = --tidy\nDEFINE: %{c} = toy-opt %s %{p}\nRUN: %{c}\nREDEFINE: %{p} = --lower\nRUN: %{c}",
            "fails",
        ),
        ("RUN: rm -f %t && toy-opt %s --tidy -o %t; toy-opt %t --lower", "fails"),
        ("RUN: toy-opt %s --tidy || toy-opt %s --lower", "passes"),
        ("RUN: not --crash toy-opt %s --lower", "passes it crashes"),
        ("RUN: not --crash toy-opt %s --tidy", "fails it does not crash"),
        ("RUN: not toy-opt %s --hoist-all-loops 2>&1 | FileCheck %s", "passes it ends in an error"),
        ("RUN: not toy-opt %s --tidy", "fails it is accepted"),
        ("RUN: not toy-opt %s --lower", "fails `toy::lower`"),
        ("XFAIL: *\nRUN: toy-opt %s --lower", "passes it fails, as XFAIL"),
        ("XFAIL: system-windows || !asserts\nRUN: toy-opt %s --lower", "fails"),
        ("UNSUPPORTED: (asserts && system-linux)\nRUN: toy-opt %s --lower", "skipped lit would not run it"),
        ("REQUIRES: asserts, some-target\nRUN: toy-opt %s --lower", "fails"),
        ("RUN: toy-opt %s %if asserts %{ --lower %} %else %{ --tidy %}", "fails"),
        ("RUN: %if some-feature %{ toy-opt %s --lower %} %else %{ toy-opt %s --tidy %}", "passes"),
        ("RUN: toy-opt %s --tidy\nEND.\nRUN: toy-opt %s --lower", "passes"),
        ("RUN: toy-opt %S/Inputs/other.mlir --tidy", "skipped its input comes from"),
        ("RUN: toy-opt %s %own_flags", "skipped only lit's configuration"),
        ("RUN: toy-opt %s --tidy\nRUN: toy-opt %s --newer", "skipped no pass `--newer`"),
        ("RUN: python3 %s", "skipped none of its RUN lines"),
    ] {
        desk.write("t.mlir", lines.lines().map(|line| format!("// {line}\n")).collect::<String>() + PROGRAM);
        let row = check(&desk, &["t.mlir", "--target", &tool]).1;
        assert!(row.starts_with(outcome), "{lines}: {row}");
    }
}

#[test]
fn folders_are_followed_archives_are_opened_and_no_file_goes_unjudged() {
    let desk = Desk::new();
    let (tool, test) = (crashing_in_lower(&desk), format!("// RUN: toy-opt %s --lower\n{PROGRAM}"));
    desk.write("elsewhere/linked.mlir", &test);
    desk.write("in/bare.mlir", PROGRAM);
    for (to, link) in [("elsewhere", "in/link"), ("in", "in/loop"), ("nowhere", "in/broken.mlir")] {
        std::os::unix::fs::symlink(desk.path(to), desk.path(link)).unwrap();
    }
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    gzip.write_all(test.as_bytes()).unwrap();
    desk.write("in/packed.mlir.gz", gzip.finish().unwrap());
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    zip.start_file("inner.mlir", zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(test.as_bytes()).unwrap();
    desk.write("in/packed.zip", zip.finish().unwrap().into_inner());

    let buckets = desk.json(&["bucket", "in", "--target", &tool]);
    let rows: Vec<_> =
        buckets.as_array().unwrap().iter().map(|bucket| (&bucket["title"], &bucket["members"])).collect();
    let expected = [
        ["`toy::lower`: ok".into(), json!(["in/link/linked.mlir", "in/packed.mlir.gz", "in/packed.zip/inner.mlir"])],
        ["could not be judged".into(), json!(["in/bare.mlir"])],
        ["could not be read".into(), json!(["in/broken.mlir"])],
    ];
    assert_eq!(rows, expected.iter().map(|[title, members]| (title, members)).collect::<Vec<_>>());
    assert!(desk.run(&["check", "in", "--target", &tool]).success().contains("fails: 3, skipped: 1, passes: 1"));
    assert_eq!(desk.json(&["repro", "in/packed.zip", "--runs=1", "--target", &tool])["runs"][0]["outcome"], "crash");
}

#[test]
fn reduce_holds_the_reported_failure_or_gives_up() {
    let desk = Desk::new();
    let (tool, log) = (crashing_in_lower(&desk), "opt: /s/Q.cpp:9: void mlir::other(): Assertion `more' failed.");
    desk.write("other.md", report(&format!("toy-opt a.mlir --lower\n{log}")));
    desk.run(&["reduce", "other.md", "--target", &tool]).refused("does not show the reported failure, but");
    desk.write("gone.md", report(&format!("toy-opt a.mlir --tidy\n{log}")));
    desk.run(&["reduce", "gone.md", "--target", &tool]).refused("does not show the reported failure");
    desk.write("unread.mlir", "func.func @f() { no.such_op }");
    let script = desk.write_script("test.sh", "true");
    let picky = build(&desk, "toy-opt", "21", "refuse 'unknown op'");
    desk.run(&["reduce", "unread.mlir", "--test", &script, "--target", &picky]).refused("cannot read the input");
}

#[test]
fn repro_and_bucket_use_the_oracle_that_a_report_claims() {
    let desk = Desk::new();
    let program = "func.func @f(%a: i32) -> i32 {\n  %0 = arith.muli %a, %a : i32\n  return %0 : i32\n}\n";
    desk.write("report", format!("The result is wrong after `x-opt a.mlir --sccp`.\n```mlir\n{program}```\n"));
    for command in ["repro", "bucket"] {
        let mut run = desk.command(&[command, "report", "--target", &fixture("targets/misfolding-opt")]);
        let shown = Ran::of(&mut run).success();
        assert!(shown.contains("`sccp`: wrong code"), "{shown}");
    }
}

/// A build whose pass faults at one offset for `@f`, and at another for any other program.
fn faulting(desk: &Desk, function: &str, [first, second]: [&str; 2]) -> String {
    let frame = |number, function, offset| {
        format!("echo \" #{number} 0x00007f000000{offset} {function} (/b/toy-opt+0x{offset})\" >&2")
    };
    let callers = [("a::B::b()", "2100"), ("a::C::c()", "3200"), ("a::D::d()", "4300")].into_iter().zip(1..);
    let callers: Vec<_> = callers.map(|((caller, offset), number)| frame(number, caller, offset)).collect();
    let crash = format!("{}; {}; exit 139", frame(0, function, "$at"), callers.join("; "));
    build(
        desk,
        "toy-opt",
        "21",
        &format!("case $input in *@f*) at={first} ;; *) at={second} ;; esac\ncase $* in *--lower*) {crash} ;; esac"),
    )
}

#[test]
fn marking_one_fault_of_a_function_does_not_hide_another() {
    let desk = Desk::new();
    let tool = faulting(&desk, "a::Long::rewrite()", ["1010", "1540"]);
    for name in ["f", "g", "h"] {
        desk.write(&format!("in/{name}.mlir"), format!("// RUN: toy-opt %s --lower\nfunc.func private @{name}()\n"));
        desk.run(&["repro", &format!("in/{name}.mlir"), "--add", "--runs=1", "--target", &tool]).success();
    }
    let counts =
        |rows: Value, field: &str| rows.as_array().unwrap().iter().map(|row| row[field].clone()).collect::<Vec<_>>();
    assert_eq!(counts(desk.json(&["list"]), "count"), [2, 1]);
    assert_eq!(counts(desk.json(&["check", "--target", &tool]), "outcome"), ["fails", "fails"]);
    assert_eq!(
        counts(desk.json(&["bucket", "in", "--target", &tool]), "members"),
        [json!(["in/g.mlir", "in/h.mlir"]), json!(["in/f.mlir"])]
    );
}

#[test]
fn a_mark_follows_nameless_code_that_a_rebuild_has_moved() {
    let desk = Desk::new();
    desk.write("a.mlir", format!("// RUN: toy-opt %s --lower\n{PROGRAM}"));
    let add = |offset| {
        desk.json(&["repro", "a.mlir", "--add", "--target", &faulting(&desk, "", [offset; 2])])["runs"][0]["bucket"]
            .clone()
    };
    let old = add("1010")["id"].as_str().unwrap().to_owned();
    desk.run(&["mark", "known", &old]).success();
    assert_eq!(check(&desk, &["--target", &faulting(&desk, "", ["1540"; 2])]).0, 0);
    let new = add("1540");
    assert!(new["status"] == "known" && new["id"] != old && desk.json(&["show", &old])["id"] == new["id"], "{new}");
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_correct_lowering_is_no_finding_and_a_pipe_reaches_the_translator() {
    let desk = Desk::new();
    let program = "func.func @twice(%a: i32) -> i32 {\n  %0 = arith.addi %a, %a : i32\n  return %0 : i32\n}\n";
    desk.write("a.mlir", program);
    desk.run(&["reduce", "a.mlir", "--target", "mlir-opt-22", "--", "--convert-to-llvm"]).refused("does not fail");
    let test = |flags| format!("// RUN: mlir-opt %s {flags} | /elsewhere/mlir-translate --mlir-to-llvmir\n{program}");
    desk.write("a.mlir", test("--convert-to-llvm"));
    assert!(check(&desk, &["a.mlir", "--target", "mlir-opt-22"]).1.starts_with("passes 2 tools ran"));
    desk.write("a.mlir", test("--cse"));
    assert!(check(&desk, &["a.mlir", "--target", "mlir-opt-22"]).1.contains("Dialect `arith' not found"));
}
