//! `shakedown-opt` as a process: its messages, its files and its exit status.

use std::process::Command;

type Outcome = std::io::Result<(Option<i32>, String, String)>;

const VALID: &str = "func.func @f() {\n  return\n}\n";
const INVALID: &str = "func.func @f() -> i32 {\n  return\n}\n";

/// Runs the tool on a file `in.mlir` that holds `input`.
fn opt(input: impl AsRef<[u8]>, args: &[&str]) -> Outcome {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("in.mlir"), input)?;
    let mut command = Command::new(env!("CARGO_BIN_EXE_shakedown-opt"));
    let done = command.current_dir(&folder).arg("in.mlir").args(args).env_remove("RUST_LOG").output()?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let written = args.contains(&"-o").then(|| std::fs::read(folder.path().join("in.mlir"))).transpose()?;
    Ok((done.status.code(), text(&written.unwrap_or(done.stdout)), text(&done.stderr)))
}

#[test]
fn a_bad_command_line_names_its_fault() {
    for (args, message) in [
        (&["--canonicalise"][..], "Unknown command line argument '--canonicalise'"),
        (&["--cse=fast"], "pass 'cse': no such option 'fast'"),
        (&["--canonicalize=max-iterations=many"], "takes an integer, not 'many'"),
        (&["--canonicalize=region-simplify=true"], "takes one of disabled, normal, aggressive"),
        (&["--pass-pipeline=builtin.module(nothing)"], "'nothing' does not refer to a registered pass"),
        (&["--pass-pipeline=builtin.module(cse"], "expected ')' at column 19"),
        (&["--pass-pipeline=any(func.func(gpu-kernel-outlining))"], "restricted to 'builtin.module'"),
        (&["--cse", "--pass-pipeline=any()"], "can't be used with individual pass flags"),
        (&["--pass-pipeline"], "needs a value"),
        (&["other.mlir"], "more than one input file"),
        (&["--run-reproducer"], "finds no 'mlir_reproducer' pipeline"),
    ] {
        let (status, output, errors) = opt(VALID, args).unwrap();
        assert_eq!((status, output.as_str()), (Some(1), ""), "{args:?}");
        assert!(errors.contains(message), "{args:?}: {errors}");
    }
}

#[test]
fn input_that_is_not_text_is_refused_by_name() {
    assert!(opt(b"ML\xefR\x01", &[]).unwrap().2.contains("MLIR bytecode"));
    assert!(opt(b"\xff\xfem\0", &[]).unwrap().2.contains("not UTF-8"));
}

#[test]
fn an_unknown_op_needs_the_flag() {
    let program = "\"other.op\"() : () -> ()";
    assert!(opt(program, &[]).unwrap().2.starts_with("in.mlir:1:1: error: 'other.op' op is not registered"));
    assert_eq!(opt(program, &["-allow-unregistered-dialect"]).unwrap().0, Some(0));
}

#[test]
fn a_failed_part_keeps_its_place_and_its_line_numbers() {
    let input = [VALID, INVALID, VALID].join("// -----\n");
    for input in [input.clone(), format!("\u{feff}{}", input.replace('\n', "\r\n"))] {
        let (status, output, errors) = opt(input, &["--split-input-file"]).unwrap();
        let printed: Vec<bool> = output.split("// -----\n").map(|part| part.contains("@f")).collect();
        assert_eq!((status, printed), (Some(1), vec![true, false, true]));
        assert!(errors.starts_with("in.mlir:6:3: error:"), "{errors}");
    }
}

#[test]
fn a_failed_run_leaves_the_output_file_alone() {
    assert_eq!(opt(INVALID, &["-o", "in.mlir"]).unwrap().1, INVALID);
    assert!(opt(VALID, &["-o", "in.mlir"]).unwrap().1.starts_with("module {"));
}

#[test]
fn diagnostics_are_checked_both_ways() {
    let expecting = |comment: &str| INVALID.replace("  return", &format!("  // {comment}\n  return"));
    for (input, complaint) in [
        (expecting("expected-error @+1 {{'func.return' op}}"), ""),
        (expecting("expected-error-re@below {{'func.{{[a-z]+}}' op}}"), ""),
        (expecting("expected-error @above {{'func.return' op}}"), "in.mlir:3: error: unexpected error"),
        (expecting("expected-warning @+1 {{'func.return' op}}"), "in.mlir:2: error: expected warning"),
        (format!("{VALID}// expected-error {{{{anything}}}}"), "was not produced"),
    ] {
        let (status, _, errors) = opt(&input, &["--verify-diagnostics"]).unwrap();
        assert_eq!(status == Some(0), complaint.is_empty(), "{input}");
        assert!(errors.contains(complaint), "{errors}");
    }
}

#[test]
fn logs_go_to_standard_error() {
    let (_, quiet, nothing) = opt(VALID, &["--cse"]).unwrap();
    let (_, loud, log) = opt(VALID, &["--cse", "-v"]).unwrap();
    assert_eq!((quiet, nothing.as_str()), (loud, ""));
    assert!(log.contains("pass=cse"), "{log}");
}

#[test]
fn passes_are_listed_with_their_options() {
    let listing = opt("", &["--list-passes"]).unwrap().1;
    for line in ["\n  --canonicalize ", "\n    --max-iterations=<long> ", "\n    =aggressive "] {
        assert!(listing.contains(line), "{listing}");
    }
}
