//! How a target is run: its environment, limits, confinement and stacks.

use std::process::Command;

use serde_json::Value;

use crate::support::{Desk, Ran};

const PROGRAM: &str =
    "func.func @f() {\n  %0 = memref.alloc() : memref<1xmemref<2xf32>>\n  return\n}\nfunc.func @g() {\n  return\n}\n";
const CRASHING: &str = "--promote-buffers-to-stack";

/// A tool that does `body` for `--cse`.
fn tool(desk: &Desk, body: &str) -> String {
    let answers =
        "case \"$*\" in *--version*) echo 'LLVM version 1.0'; exit ;; *--cse*) ;; *) echo 'module {}'; exit ;; esac";
    desk.write_script("some-opt", &format!("{answers}\n{body}\necho 'module {{}}'"))
}

fn repro(desk: &Desk, target: &str, flag: &str) -> Command {
    desk.write("a.mlir", PROGRAM);
    desk.command(&["repro", "a.mlir", "--json", "--add", "--target", target, "--", flag])
}

fn first_run(command: &mut Command) -> Value {
    Ran::of(command).json()["runs"][0].take()
}

#[test]
fn variables_that_redirect_a_log_or_fetch_do_not_reach_the_target() {
    let desk = Desk::new();
    let mut command = repro(&desk, &tool(&desk, "env > \"${0%/*}/seen\""), "--cse");
    let unwanted = ["DEBUGINFOD_URLS", "LLVM_ENABLE_SYMBOLIZER_MARKUP", "LLVM_DISABLE_CRASH_REPORT"];
    command.envs(unwanted.map(|name| (name, "1"))).env("ASAN_OPTIONS", "detect_leaks=0:log_path=elsewhere");
    first_run(command.env("OWN_SETTING", "kept"));
    let seen = desk.read("seen");
    assert!(unwanted.iter().all(|name| !seen.contains(name)) && seen.contains("OWN_SETTING=kept"));
    let options = seen.lines().find_map(|line| line.strip_prefix("ASAN_OPTIONS=")).unwrap();
    assert_eq!(options.split(':').rfind(|option| option.starts_with("log_path")), Some("log_path=stderr"));
    assert!(options.starts_with("detect_leaks=0:"));
}

#[test]
fn a_target_writes_only_to_its_scratch_folder_and_where_the_user_allows() {
    let (desk, elsewhere) = (Desk::new(), Desk::new());
    elsewhere.write("precious", "text");
    let outside = elsewhere.path("").display().to_string();
    let attempts =
        format!("echo > {outside}new; echo > {outside}precious; rm -f {outside}precious; mkdir {outside}folder");
    let target = tool(&desk, &format!("{attempts}\necho > here && echo > /dev/null && echo > \"${{0%/*}}/allowed\""));
    first_run(&mut repro(&desk, &target, "--cse"));
    assert!(desk.path("allowed").exists());
    assert_eq!((elsewhere.read("precious").as_str(), elsewhere.path("").read_dir().unwrap().count()), ("text", 1));
    first_run(repro(&desk, &target, "--cse").env("SHAKEDOWN_WRITABLE", "/"));
    assert!(elsewhere.path("new").exists());
}

/// The command under limits that a shell sets.
fn under(limits: &str, command: &Command) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("{limits} && exec \"$@\""), "sh"]).arg(command.get_program()).args(command.get_args());
    shell.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    shell.current_dir(command.get_current_dir().unwrap());
    shell
}

#[test]
fn a_run_that_the_machine_spoils_is_tried_again_and_is_never_a_finding() {
    let desk = Desk::new();
    let lack = "echo 'LLVM ERROR: pthread_create failed: Resource temporarily unavailable' >&2; kill -s ABRT $$";
    Ran::of(&mut repro(&desk, &tool(&desk, lack), "--cse")).refused("ulimit -u");
    let once = tool(&desk, &format!("if mkdir \"${{0%/*}}/tried\" 2>/dev/null; then {lack}; fi"));
    assert_eq!(first_run(&mut repro(&desk, &once, "--cse"))["failed_runs"], 0);
    assert!(desk.path("tried").exists());
    let hungry = tool(&desk, "echo 'LLVM ERROR: out of memory' >&2; kill -s ABRT $$");
    Ran::of(&mut under("ulimit -d 1500000", &repro(&desk, &hungry, "--cse"))).refused("below --memory");
    assert!(!desk.path("shakedown-store").exists());
}

#[test]
fn a_target_has_the_users_limit_on_descriptors_and_a_core_limit_that_stops_a_piped_handler() {
    let desk = Desk::new();
    let target = tool(&desk, "cat /proc/$$/limits > \"${0%/*}/seen\"");
    first_run(&mut under("ulimit -S -n 200", &repro(&desk, &target, "--cse")));
    let seen = desk.read("seen");
    let limits = |name| seen.lines().find_map(|line| line.strip_prefix(name)).unwrap().split_whitespace().take(2);
    assert_eq!(limits("Max open files").next(), Some("200"));
    // A hard limit of 0 cannot be raised.
    assert!(matches!(limits("Max core file size").collect::<Vec<_>>()[..], ["1", _] | ["0", "0"]), "{seen}");
}

#[test]
fn more_jobs_than_descriptors_take_turns() {
    let desk = Desk::new();
    for number in 0..24 {
        desk.write(&format!("tests/{number}.mlir"), format!("// RUN: some-opt %s --cse\n{PROGRAM}"));
    }
    let command = desk.command(&["check", "tests", "-v", "-j24", "--target", &tool(&desk, "sleep 0.02")]);
    let ran = Ran::of(&mut under("ulimit -n 100", &command));
    assert!(!ran.stderr.contains("descriptor"), "{}", ran.stderr);
    let table = ran.success();
    assert!(table.contains(": 24") && !table.contains("descriptor"), "{table}");
}

#[test]
fn a_relative_path_after_the_dashes_is_found_by_every_command() {
    let desk = Desk::new();
    let finds =
        "for flag; do case $flag in --irdl-file=*) [ -f \"${flag#*=}\" ] && echo > \"${0%/*}/found\";; esac; done";
    let target = tool(&desk, finds);
    desk.write("a.mlir", PROGRAM);
    desk.write("dialects/own.irdl", "");
    for command in ["repro", "reduce", "bucket"] {
        desk.run(&[command, "a.mlir", "--target", &target, "--", "--irdl-file=dialects/own.irdl", "--cse"]);
        assert!(std::fs::remove_file(desk.path("found")).is_ok(), "{command}");
        desk.run(&[command, "a.mlir", "--target", &target, "--", "--irdl-file=dialects/lost.irdl"]).refused("no file");
    }
}

#[test]
fn the_user_is_told_once_why_runs_are_slow() {
    let desk = Desk::new();
    desk.write("a.mlir", PROGRAM);
    let target = tool(&desk, "cat > /dev/null; kill -s ABRT $$");
    let ran = desk.run(&["repro", "a.mlir", "--runs", "50", "--target", &target, "--", "--cse"]);
    assert_eq!(
        ran.stderr.matches("slower than forking it: its input is read by a script").count(),
        1,
        "{}",
        ran.stderr
    );
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn the_stacks_of_threads_do_not_count_as_memory() {
    let desk = Desk::new();
    let command = repro(&desk, "mlir-opt-22", "--pass-pipeline=builtin.module(func.func(cse))");
    assert_eq!(first_run(&mut under("ulimit -s 8000000", &command))["failed_runs"], 0);
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_crash_has_the_id_of_its_pasted_log_traced_or_not_and_with_no_symbolizer() {
    let (desk, tool) = (Desk::new(), which::which("mlir-opt-22").unwrap());
    desk.write("a.mlir", PROGRAM);
    let pasted = Command::new(&tool).args(["a.mlir", CRASHING]).current_dir(desk.path("")).output().unwrap();
    desk.write("pasted.log", pasted.stderr);
    let id = desk.json(&["bucket", "pasted.log"])[0]["id"].take();
    assert!(id.is_string());
    for no_ptrace in ["", "1"] {
        let mut command = repro(&desk, tool.to_str().unwrap(), CRASHING);
        command.env("PATH", "").env("LLVM_SYMBOLIZER_PATH", "/bin/false").env("LLVM_ENABLE_SYMBOLIZER_MARKUP", "1");
        assert_eq!(first_run(command.env("SHAKEDOWN_NO_PTRACE", no_ptrace))["signature"]["id"], id);
    }
    let log = desk.json(&["list"])[0]["log"].take();
    let explained = desk.run(&["bucket", "--explain", log.as_str().unwrap()]).success();
    assert!(explained.contains(id.as_str().unwrap()) && explained.contains("(in the function at 0x"), "{explained}");
}
