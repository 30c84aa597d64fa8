//! Fork servers, stacks and coverage, on a real executable.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use tempfile::TempDir;

use super::native::native_opt;
use super::*;

pub(super) fn executor(program: PathBuf) -> Executor {
    Executor::external(program, LIMITS).unwrap().0
}

pub(super) fn feed(executor: &Executor, input: &str, args: &[&str]) -> Run {
    executor.run(input.as_bytes(), args, &RunOptions::default()).unwrap()
}

/// The tool prints the id of the process that started it up.
fn starts(executor: &Executor, args: &[&str], runs: usize) -> usize {
    let mut outputs: Vec<_> = (0..runs).map(|number| feed(executor, &number.to_string(), args).stdout).collect();
    assert!(outputs.iter().all(|output| output.contains("module")), "{outputs:?}");
    outputs.dedup();
    outputs.len()
}

pub(super) fn wrapped(body: &str) -> (TempDir, Executor) {
    let folder = TempDir::new().unwrap();
    let script = folder.path().join("wrapped-opt");
    std::fs::write(&script, format!("#!/bin/sh\ntool='{}'\n{body}\n", native_opt().display())).unwrap();
    std::fs::set_permissions(&script, std::fs::Permissions::from_mode(0o755)).unwrap();
    (folder, executor(script))
}

#[test]
fn a_list_of_flags_costs_one_start_and_each_run_looks_like_a_new_process() {
    let tool = executor(native_opt());
    let first = feed(&tool, "a", &["--greet"]);
    assert_eq!(starts(&tool, &[], 5), 1);
    assert_eq!(feed(&tool, "refuse", &["--greet"]).exit, Exit::Code(1));
    // The tool leaves most of this unread.
    assert_eq!(feed(&tool, &format!("{} refuse", " ".repeat(100_000)), &["--greet"]).exit, Exit::Code(0));
    let last = feed(&tool, "b", &["--greet"]);
    assert_eq!((last.exit, last.stdout, last.stderr.as_str()), (Exit::Code(0), first.stdout, "hello\n"));
}

#[test]
fn questions_pasted_commands_and_reruns_get_a_start_of_their_own() {
    let tool = executor(native_opt());
    let served = feed(&tool, "a", &[]).stdout;
    for options in [RunOptions::question(), RunOptions { as_pasted: true, ..RunOptions::default() }] {
        assert_ne!(tool.run(b"b", &[], &options).unwrap().stdout, served);
        assert!(!tool.run(b"store", &[], &options).unwrap().frames.is_empty());
    }
    assert_eq!(feed(&tool, "c", &[]).stdout, served);
    assert_ne!(feed(&tool, "c", &[]).stdout, served);
    assert_eq!(
        tool.run(b"c", &[], &RunOptions { start: Start::Fork, ..RunOptions::default() }).unwrap().stdout,
        served
    );
}

#[test]
fn limits_and_cleanup_hold_for_a_fork_and_spare_its_server() {
    let tool = executor(native_opt());
    let served = feed(&tool, "", &[]).stdout;
    let brief = RunOptions { timeout: Some(BRIEF.time), ..RunOptions::default() };
    assert_eq!(tool.run(b"spin", &[], &brief).unwrap().exit, Exit::TimedOut);
    let impatient = RunOptions { stall: Some(Duration::from_millis(30)), ..RunOptions::default() };
    assert_eq!(tool.run(b"a spin", &[], &impatient).unwrap().exit, Exit::TimedOut);
    assert_eq!(feed(&tool, "eat eat eat spin", &[]).exit, Exit::OutOfMemory);
    assert_ends(feed(&tool, "orphan", &[]).stderr.trim());
    assert_eq!(feed(&tool, "litter", &[]).stdout, served);
    assert_eq!(feed(&tool, "look", &[]).stderr, "0 files\n");
}

#[test]
fn a_server_does_not_outlive_its_executable() {
    let folder = TempDir::new().unwrap();
    let program = folder.path().join("linked-opt");
    std::os::unix::fs::symlink(native_opt(), &program).unwrap();
    let tool = executor(program.clone());
    assert_eq!(starts(&tool, &[], 2), 1);
    std::fs::remove_file(&program).unwrap();
    assert!(tool.run(b"a", &[], &RunOptions::default()).is_err());
    std::os::unix::fs::symlink("/bin/false", &program).unwrap();
    assert_eq!(feed(&tool, "b", &[]).exit, Exit::Code(1));
}

#[test]
fn a_wrapper_is_seen_through_only_if_it_changes_nothing() {
    for (body, expected) in [
        (r#"exec "$tool" "$@""#, 1),
        (r#""$tool" "$@"; exit $?"#, 4),
        (r#""$tool" "$@" || exit 1"#, 8),
        (r#""$tool" "$@" && echo more"#, 8),
        (r#""$tool" "$@" | cat"#, 8),
        (r#"cat | "$tool" "$@""#, 8),
        (r#"exec "$tool" "$@" --threads"#, 8),
        (r#"exec "$tool" "$@" 7<"$0""#, 8),
    ] {
        assert_eq!(starts(&wrapped(body).1, &[], 8), expected, "{body}");
    }
}

#[test]
fn a_much_used_server_is_started_again_with_its_symbols_bound_unless_that_fails() {
    let (_folder, tool) = wrapped(r#"echo "bound: $LD_BIND_NOW" >&2; exec "$tool" "$@""#);
    assert_eq!((starts(&tool, &[], 70), feed(&tool, "", &[]).stderr.as_str()), (2, "bound: 1\n"));
    let (_folder, tool) = wrapped(r#"[ "$LD_BIND_NOW" ] && exit 127; exec "$tool" "$@""#);
    assert_eq!(starts(&tool, &[], 70), 3);
}

#[test]
fn a_server_that_will_be_much_used_is_bound_from_its_start() {
    let (_folder, tool) = wrapped(r#"echo "bound: $LD_BIND_NOW" >&2; exec "$tool" "$@""#);
    tool.expect_many_runs(&[]);
    assert_eq!((feed(&tool, "", &[]).stderr.as_str(), starts(&tool, &[], 70)), ("bound: 1\n", 1));
    tool.expect_many_runs(&["--load-pass-plugin=p.so"]);
    assert_eq!(feed(&tool, "", &["--load-pass-plugin=p.so"]).stderr, "bound: \n");
}

#[test]
fn untrusted_code_gets_neither_the_environment_nor_a_connection() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let connect = format!("bash -c ': </dev/tcp/127.0.0.1/{}' 2>/dev/null", listener.local_addr().unwrap().port());
    let (_folder, tool) =
        wrapped(&format!(r#"{connect}; echo "$? $CARGO_PKG_NAME $MALLOC_PERTURB_" >&2; exec "$tool" "$@""#));
    assert!(feed(&tool, "", &[]).stderr.starts_with("0 shakedown"));
    assert_eq!(feed(&tool.for_untrusted_code(), "", &["--other"]).stderr, "1  165\n");
}

#[test]
fn untrusted_code_has_threads_and_a_server_but_changes_no_file_and_starts_no_process() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let input = format!("try:{}", file.path().display());
    let tool = executor(native_opt()).for_untrusted_code();
    assert_eq!(feed(&tool, &input, &[]).stderr, "thread read\n");
    assert_eq!(file.path().metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(starts(&tool, &[], 3), 1);
    assert!(feed(&tool, "free", &[]).signal().is_some());
    assert_eq!(feed(&executor(native_opt()), &input, &[]).stderr, "thread read chmod create socket process\n");
}

#[test]
fn a_pasted_command_names_a_file_about_as_long_as_the_path_that_is_printed() {
    let (_folder, tool) = wrapped(r#"printf %s "$1" >&2; printf %s "$1"; exec "$tool" "$@""#);
    let run = tool.run(b"", &[], &RunOptions { as_pasted: true, ..RunOptions::default() }).unwrap();
    assert_eq!(run.stderr, "input.mlir", "a log does not show the name");
    let given = run.stdout.split_inclusive(".mlir").next().unwrap();
    let printed = "/home/someone/llvm-project/.shakedown/buckets/0123456789ab/0123456789abcdef.mlir";
    // The allocator's size classes are this far apart.
    assert!(given.ends_with(".mlir") && given.len().abs_diff(printed.len()) < 16, "{given}");
}

#[test]
fn an_address_has_one_name_before_and_after_the_symbols_are_sorted() {
    let binary = binary::Binary::open(&native_opt()).unwrap();
    let symbols: Vec<_> = binary.symbols().filter(|(_, name)| name.starts_with("_ZN")).take(200).collect();
    assert_eq!(symbols.len(), 200);
    for &(address, _) in &symbols {
        let found = binary.names_at(address).last().unwrap().function.clone().unwrap();
        assert!(binary.symbols().any(|(other, name)| other == address && demangle(name) == *found), "{found}");
    }
}

#[test]
fn a_tool_with_no_handler_has_a_stack_that_reads_back_from_its_log() {
    let (_folder, behind_a_script) = wrapped(r#""$tool" "$@"; exit $?"#);
    for tool in [executor(native_opt()), behind_a_script] {
        for (input, title) in [
            ("store", "`native_opt::inlined_store`: segmentation fault"),
            ("descend", "`native_opt::descend`: stack overflow"),
            ("wild", "`native_opt::wild_call`: segmentation fault"),
            ("free", "`native_opt::free_twice`: free(): double free"),
        ] {
            let run = feed(&tool, input, &[]);
            let crash = run.crash().unwrap();
            assert!(crash.title().starts_with(title), "{}\n{}", crash.title(), run.stderr);
            assert_eq!(crate::signature::Signature::from_log(&run.stderr, None), Some(crash));
            assert!(run.stderr.contains(crate::exec::RECOVERED_TRACE), "{}", run.stderr);
        }
    }
}

#[test]
fn frames_have_inlined_calls_and_lines_also_when_the_tool_printed_them_bare() {
    let frames = feed(&executor(native_opt()), "store", &[]).frames;
    let names: Vec<_> = frames.iter().take(3).map(|frame| frame.function.as_deref().unwrap()).collect();
    assert_eq!(names, ["native_opt::inlined_store", "native_opt::bad_store", "main"]);
    assert!(frames[0].address == frames[1].address && frames[0].source.as_ref().unwrap().contains("native-opt.rs:9:"));
    let (path, offset) = frames[0].module.clone().unwrap();
    for (gap, word) in [("", ""), (" ", "in ")] {
        let mut log = format!("first\n #0 {:#x} {gap}({path}+{offset:#x})\nlast\n", frames[0].address);
        assert_eq!(stack::name_bare_frames(&mut log, &[]), frames[..2]);
        assert!(log.contains(&format!("{:x} {word}native_opt::bad_store ", frames[0].address)), "{log}");
    }
}

#[test]
fn a_block_is_new_once_at_its_place_in_the_log_whichever_server_reaches_it() {
    let tool = executor(native_opt());
    let coverage = tool.observe_coverage().unwrap().unwrap();
    assert!(coverage.blocks() == 0 && coverage.total() > 1000 && feed(&tool, "", &[]).new_blocks.is_empty());
    feed(&tool, "other", &["--greet"]);
    let (before, run) = (coverage.blocks(), feed(&tool, "seldom", &["--greet"]));
    let new: Vec<_> = run.new_blocks.iter().flat_map(|new| new.blocks.clone()).collect();
    assert_eq!((run.new_blocks[0].log_offset, coverage.blocks()), ("hello\n".len(), before + new.len()));
    assert!(feed(&tool, "seldom", &[]).new_blocks.is_empty());
    let saved = coverage.save(b"of another build");
    coverage.forget(&new);
    assert_eq!((coverage.blocks(), coverage.reached().len()), (before, before));
    assert!(!feed(&tool, "other seldom", &[]).new_blocks.is_empty());
    let again = executor(native_opt()).observe_coverage().unwrap().unwrap();
    assert!(!again.restore(&saved[1..]) && again.restore(&again.save(&saved)));
    assert!(new.iter().all(|&block| again.has_run(block)) && again.blocks() < again.total() / 2);
    assert_eq!(feed(&tool, "store", &[]).frames[1].function.as_deref(), Some("native_opt::bad_store"));
}
