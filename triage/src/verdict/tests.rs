use std::path::Path;
use std::time::Duration;

use super::*;
use crate::exec::{Limits, RunOptions};
use crate::tool::{Case, Target};

const LIMITS: Limits = Limits { time: Duration::from_secs(20), memory: 64 << 20 };

pub(crate) fn moody() -> Target {
    Target::external(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/targets/moody-opt"), LIMITS).unwrap()
}

impl Verdict {
    fn name(&self) -> &'static str {
        match self {
            Self::Accepted { .. } => "accepted",
            Self::Refused { .. } => "refused",
            Self::Failed(failure) if failure.signature.kind().is_crash() => "crashed",
            Self::Failed(failure) => failure.signature.kind().name(),
        }
    }
}

fn judge(flags: &[&str], options: RunOptions) -> Verdict {
    let case = Case { input: "// input\n".repeat(50_000), args: flags.iter().map(|&flag| flag.to_owned()).collect() };
    Judge::new(&moody(), Oracle::InvalidOutput).with_options(options).judge(&case).unwrap()
}

#[test]
fn each_misbehaviour_gets_its_verdict() {
    let expected = [
        ("--cse", "accepted"),
        ("--litter", "accepted"),
        ("--deaf", "accepted"),
        ("--junk", "refused"),
        ("--quote", "refused"),
        ("--decline", "refused"),
        ("--typo", "refused"),
        ("--assert", "crashed"),
        ("--segfault", "crashed"),
        ("--wrapped", "crashed"),
        ("--sanitized", "crashed"),
        ("--break", "invalid-output"),
        ("--eat", "out-of-memory"),
    ];
    assert_eq!(expected.map(|(flag, _)| (flag, judge(&[flag], RunOptions::default()).name())), expected);
}

#[test]
fn a_hang_is_known_by_its_pass_whatever_else_runs() {
    let brief = RunOptions { timeout: Some(Duration::from_millis(150)), ..RunOptions::default() };
    let signature = |flags: &[&str], options| judge(flags, options).failure().unwrap().signature;
    let alone = signature(&["--hang"], brief);
    assert_eq!((alone.kind(), alone.function()), (Kind::Hang, Some("hang")));
    assert_eq!(signature(&["--cse", "--hang", "--assert"], brief), alone);
    assert_eq!(signature(&["--flood"], brief).function(), Some("flood"));
}

#[test]
fn a_crash_with_no_trace_is_known_by_its_pass() {
    let signature = |flags: &[&str]| judge(flags, RunOptions::default()).failure().unwrap().signature;
    let alone = signature(&["--segfault"]);
    assert_eq!(alone.title(), "segmentation fault in `segfault` (no trace, so it may be several bugs)");
    assert_eq!(signature(&["--cse", "--segfault", "--assert"]), alone);
    assert_ne!(signature(&["--wrapped"]), alone);
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_fold_that_wrecks_the_stack_is_one_bug_in_every_pass() {
    let target = Target::external(Path::new("mlir-opt-22"), Limits { memory: 1 << 30, ..LIMITS }).unwrap();
    for result in ["%0", "%a"] {
        let input = format!(
            "func.func @f(%a: i0, %b: i8) -> (i0, i8) {{
              %one = arith.constant 1.0 : f32
              %0 = arith.fptosi %one : f32 to i0
              %1 = arith.addi %b, %b : i8
              return {result}, %1 : i0, i8
            }}"
        );
        for flag in ["--finalize-memref-to-llvm", "--convert-ub-to-llvm"] {
            let case =
                Case { input: input.clone(), args: vec!["--mlir-disable-threading".to_owned(), flag.to_owned()] };
            let title = Judge::new(&target, Oracle::Crash).judge(&case).unwrap().summary();
            assert_eq!(title, "segmentation fault in `fold of arith.fptosi` (no trace, so it may be several bugs)");
        }
    }
}

#[test]
fn invalid_output_names_the_pass_and_is_looked_for_only_on_request() {
    let failure = judge(&["--cse", "--break"], RunOptions::default()).failure().unwrap();
    assert_eq!(failure.signature.function(), Some("break"));
    let case = Case { input: String::new(), args: vec!["--break".to_owned()] };
    assert_eq!(Judge::expecting(&moody(), Kind::Signal).judge(&case).unwrap().name(), "refused");
}

#[test]
fn the_passes_after_a_broken_program_are_not_waited_for() {
    // Whoever waits sees the same error again, and takes it for the pass's own.
    assert_eq!(judge(&["--derail"], RunOptions::default()).name(), "invalid-output");
}

#[test]
fn mistakes_say_what_to_do() {
    let complaint = |name: &str| Target::external(Path::new(name), LIMITS).unwrap_err().to_string();
    assert!(complaint("no-such-opt").contains("Give --target the path"));
    assert!(complaint("/").contains("is a folder"));
    assert!(complaint("true").contains("does not behave like mlir-opt"));
    assert!(moody().ensure_known_flags(&["--cse".to_owned()]).is_ok());
    assert!(moody().ensure_known_flags(&["--cs".to_owned()]).unwrap_err().to_string().contains("Did you mean '--cse'"));
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn a_real_tool_is_judged() {
    let target = Target::external(Path::new("mlir-opt-22"), Limits { memory: 1 << 30, ..LIMITS }).unwrap();
    assert!(target.version().contains("LLVM version 22") && !target.identity().has_assertions());
    let function = "func.func @f() { return }";
    let judge = |flag: &str| {
        Judge::new(&target, Oracle::InvalidOutput)
            .judge(&Case { input: function.to_owned(), args: vec![flag.to_owned()] })
            .unwrap()
    };
    let flags = [
        "--cse",
        "--test-pass-failure",
        "--test-pass-crash",
        "--pass-pipeline=builtin.module(func.func(test-pass-create-invalid-ir{emit-invalid-ir}))",
    ];
    assert_eq!(flags.map(|flag| judge(flag).name()), ["accepted", "refused", "crashed", "invalid-output"]);
    assert!(target.to_generic(function).unwrap().unwrap().contains("\"func.return\"()"));
    for flag in ["--canonicalise", "--pass-pipeline=builtin.module(nothing)", "--canonicalize=no=1"] {
        assert!(target.ensure_known_flags(&[flag.to_owned()]).is_err(), "{flag}");
    }
}
