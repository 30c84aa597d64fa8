use super::*;

const HANDLER: &str = "\
PLEASE submit a bug report to https://example.org/ and include the crash backtrace.
Stack dump:
0.\tProgram arguments: mlir-opt in.mlir --canonicalize
";
const ABORT: [&str; 5] = [
    "llvm::sys::PrintStackTrace(llvm::raw_ostream&, int) (/b/mlir-opt+0x100)",
    "(/lib/libc.so.6+0x3c050)",
    "raise ./signal/../sysdeps/posix/raise.c:27:6",
    "abort ./stdlib/abort.c:81:7",
    "(/lib/libc.so.6+0x34ec2)",
];
const FOLD: &str = "mlir::toy::MulOp::fold(mlir::toy::MulOpAdaptor<llvm::ArrayRef<mlir::Attribute>>)";
const PASS_MANAGER: &str = "mlir::detail::OpToOpPassAdaptor::run(mlir::Pass*, mlir::Operation*) (/b/mlir-opt+0x900)";
const CAST: &str = "mlir-opt: /s/llvm/include/llvm/Support/Casting.h:566: decltype(auto) llvm::cast(const From &) \
                    [To = mlir::IntegerAttr, From = mlir::Attribute]: Assertion `isa<To>(Val) && \"wrong type\"' failed.";

fn trace<'a>(frames: impl IntoIterator<Item = &'a str>) -> String {
    let line = |(n, frame)| format!("{:>3} 0x0000{:012x} {frame}\n", format!("#{n}"), 0x5500_0000_0000_usize + n);
    frames.into_iter().enumerate().map(line).collect()
}

fn aborted(line: &str, frames: &[&str]) -> String {
    format!("{line}\n{HANDLER}{}", trace(ABORT.iter().chain(frames).copied().chain([PASS_MANAGER])))
}

fn segfaulted(frames: &[&str]) -> String {
    format!("{HANDLER}{}", trace(ABORT[..2].iter().chain(frames).copied().chain([PASS_MANAGER])))
}

#[track_caller]
fn signature(log: &str) -> Signature {
    Signature::from_log(log, None).unwrap_or_else(|| panic!("no failure in:\n{log}"))
}

#[test]
fn invalid_output_is_told_apart_by_the_op_that_it_was_made_of() {
    let error = "'tensor.cast' op is wrong";
    let of = |source: &str| {
        let log = format!("in.mlir:2:8: error: {error}\n  %0 = {source}\n       ^\nin.mlir:2:8: note: see\n");
        Signature::of_invalid_output(Some("lower"), error, &log)
    };
    let plain = Signature::new(Kind::InvalidOutput, Some("lower"), error);
    assert_eq!(of("toy.sum %a"), of("\"toy.sum\"(%a)"));
    assert_ne!(of("toy.sum %a").id(), of("toy.pick %a").id());
    assert_eq!(
        [of("tensor.cast %a"), of("call @f()"), of("toy.sum %a").coarser().unwrap()],
        [(); 3].map(|()| plain.clone())
    );
}

#[test]
fn every_assertion_format_gives_one_id() {
    let place = "/s/lib/Toy.cpp:12";
    let function = "mlir::OpFoldResult mlir::toy::MulOp::fold(FoldAdaptor)";
    let test = r#"lhs && "needs a " "left side""#;
    for line in [
        format!("mlir-opt: {place}: {function}: Assertion `{test}' failed."),
        format!("some output}}python: ~/x/../Toy.cpp:99: {function}: Assertion `{test}' failed."),
        format!("{place}: {function}: Assertion '{test}' failed."),
        format!("Assertion failed: ({test}), function fold, file Toy.cpp, line 12."),
        format!(r"Assertion failed: {test}, file D:\s\lib\Toy.cpp, line 12"),
        format!("[F0101 10:00:00.1 7 logging.cc:84] assert.h assertion failed at {place} in {function}: {test}"),
        format!(
            "mlir-opt: {place}: mlir::OpFoldResult\nmlir::toy::MulOp::fold(FoldAdaptor):\n  Assertion `lhs &&\n\"needs a left\nside\"' failed."
        ),
        format!(
            "mlir-opt: {place}: mlir::OpFoldResult mlir::toy::Mu\nlOp::fold(FoldAdaptor): Asser\ntion `{test}' failed."
        ),
        format!("mlir-opt: [{place}](https://example.org/Toy.cpp): {function}: Assertion `{test}' failed."),
    ] {
        assert_eq!(signature(&aborted(&line, &[FOLD])).id(), "bb9ea5d8c165", "{line}");
    }
    let title = signature(&aborted(&format!("{place}: {function}: Assertion '{test}' failed."), &[FOLD])).title();
    assert_eq!(title, "`toy::MulOp::fold`: needs a left side");
}

#[test]
fn an_assertion_keeps_its_id_across_compilers_and_versions() {
    let same = |a: &str, b: &str| assert_eq!(signature(&aborted(a, &[FOLD])), signature(&aborted(b, &[FOLD])), "{a}");
    same(
        "t: P.cpp:1: auto (anonymous namespace)::P<mlir::X>::run(Value &)::(anonymous class)::operator()(int) const [T = mlir::X]: Assertion `ok' failed.",
        "t: P.cpp:2: {anonymous}::P<T>::run(mlir::Value&)::<lambda(int)> [with T = mlir::X; U = {A, B}]: Assertion `ok' failed.",
    );
    same(
        CAST,
        "t: /s/mlir/include/mlir/IR/Types.h:3: U mlir::Type::cast() const [with U = X]: Assertion `isa<U>() && \"wrong type\"' failed.",
    );
    same(
        "t: SmallVector.h:1: T &llvm::SmallVector<int>::back() [T = int]: Assertion `ok' failed.",
        "t: SmallVector.h:2: T& llvm::SmallVector<T, <template-parameter-1-2> >::back() [with T = int]: Assertion `ok' failed.",
    );
    let get = "t: /s/mlir/include/mlir/IR/StorageUniquerSupport.h:180: static T mlir::detail::StorageUserBase<T>::get(): Assertion";
    let with_reason =
        format!("<unknown>:0: error: size 0 is invalid\n{get} `succeeded( T::verifyInvariants(ctx))' failed.");
    same(&with_reason, &format!("{get} `succeeded(T::verify(ctx))' failed."));
    assert_eq!(signature(&aborted(&with_reason, &[FOLD])).title(), "`toy::MulOp::fold`: size N is invalid");
    assert_eq!(signature("t: P.cpp:1: void f(): Assertion `x && \"use `y` here\"' failed.").message(), "use `y` here");
}

#[test]
fn every_other_failure_line_is_read() {
    for (line, kind, message) in [
        ("bad kind\nUNREACHABLE executed at /s/Toy.cpp:9!", Kind::Unreachable, "bad kind"),
        ("LLVM ERROR: no layout for memref<2xmemref<3xf32>>", Kind::FatalError, "no layout for TYPE"),
        ("LLVM ERROR: no layout for !toy.box", Kind::FatalError, "no layout for TYPE"),
        (
            "LLVM ERROR: Building op `toy.mul` but it isn't registered",
            Kind::FatalError,
            "Building op `toy.mul` but it isn't known",
        ),
        ("LLVM ERROR: op 'toy.mul' folder rollback requested", Kind::FatalError, "op OP folder rollback requested"),
        ("LLVM ERROR: pattern 'P' failed. new ops: {toy.mul}", Kind::FatalError, "pattern 'P' failed"),
        ("LLVM ERROR: out of memory\nAllocation failed", Kind::OutOfMemory, ""),
        (
            "==7==ERROR: AddressSanitizer: heap-use-after-free on address 0x1 at pc 0x2",
            Kind::Sanitizer,
            "heap-use-after-free",
        ),
        ("==7==ERROR: AddressSanitizer: SEGV on unknown address 0x0", Kind::Signal, ""),
        ("==7==ERROR: AddressSanitizer: stack-overflow on address 0x7f", Kind::StackOverflow, ""),
        (
            "/s/Toy.cpp:4:7: runtime error: shift exponent 64 is too large for type 'long'",
            Kind::Sanitizer,
            "shift exponent N is too large for type TYPE",
        ),
        (
            "terminate called after throwing an instance of 'std::length_error'\n  what():  too long\nby far",
            Kind::Exception,
            "std::length_error: too long",
        ),
        ("terminate called after throwing an instance of 'std::bad_alloc'", Kind::OutOfMemory, ""),
        ("free(): invalid pointer", Kind::HeapCorruption, ""),
        ("double free or corruption (out)", Kind::HeapCorruption, ""),
        ("==7== ERROR: libFuzzer: timeout after 25 seconds", Kind::Hang, ""),
        ("==7== ERROR: libFuzzer: out-of-memory (malloc(4096))", Kind::OutOfMemory, ""),
        ("", Kind::Assertion, ""),
    ] {
        let log = if line.is_empty() { aborted("", &["__assert_fail", FOLD]) } else { aborted(line, &[FOLD]) };
        let signature = signature(&log);
        assert_eq!(
            (signature.kind(), signature.message(), signature.function()),
            (kind, message, Some("toy::MulOp::fold"))
        );
    }
}

#[test]
fn a_failure_without_a_trace_is_read_from_the_shell_or_the_wrapper() {
    for (log, kind) in [
        ("Segmentation fault", Kind::Signal),
        ("t.sh: line 1: 22 Segmentation fault (core dumped) mlir-opt", Kind::Signal),
        ("Speicherzugriffsfehler (Speicherabzug geschrieben)", Kind::Signal),
        ("Floating point exception (core dumped)", Kind::Signal),
        ("Aborted (core dumped)", Kind::Abort),
        ("已放弃 (核心已转储)", Kind::Abort),
        ("Error code: -6", Kind::Abort),
        ("ExitCode:\n-11", Kind::Signal),
        ("error: command failed with exit status: 3221225477", Kind::Signal),
        ("Exception Code: 0xC0000005", Kind::Signal),
        ("thread 'main' has overflowed its stack\nfatal runtime error: stack overflow", Kind::StackOverflow),
        ("RuntimeError: PassManager::run failed", Kind::Error),
        ("in.mlir:2:3: error: 'toy.mul' op needs 2 operands\n  toy.mul\n  ^", Kind::Error),
    ] {
        assert_eq!(signature(log).kind(), kind, "{log}");
    }
    let failed = "in.mlir:1:1: error: Failures have been detected while processing an MLIR pass pipeline\n\
                  in.mlir:1:1: note: Pipeline failed while executing [`LowerToy` on 'builtin.module' operation]: reproducer";
    assert_eq!(signature(failed).function(), Some("LowerToy"));
    let parser = "Stack dump:\n1.\tMLIR Parser: custom op parser 'func.func' \0\n2.\tMLIR Parser: custom op parser 'toy.mul' \0\n";
    assert_eq!(signature(parser).function(), Some("parser of toy.mul"));
    assert_ne!(Signature::of_crash("", 11), Signature::of_crash("", 8));
}

#[test]
fn a_log_without_a_failure_has_no_signature() {
    for log in
        ["", "module {\n}\n", "Testing Time: 3s\n  Passed: 12\n", "The job was Aborted by a user.", "exit code: 1"]
    {
        assert_eq!(Signature::from_log(log, None), None, "{log}");
    }
}

#[test]
fn every_trace_format_gives_one_id() {
    let helper = "mlir::Value::getType() const";
    let logs = [
        segfaulted(&[&format!("{helper} /s/mlir/include/mlir/IR/Value.h:1:2"), &format!("{FOLD} /s/Toy.cpp:3:4")]),
        segfaulted(&[&format!("mlir::OpFoldResult {FOLD} (.constprop.0) Toy.cpp:0:0")]),
        segfaulted(&[&format!("{FOLD} (.localalias) (/Program Files (x86)/mlir-opt+0x12)")]),
        segfaulted(&["_ZN4mlir3toy5MulOp4foldEv.cold (/b/mlir-opt+0x12)"]),
        segfaulted(&["_ZN4mlir3toy5MulOp4foldEN4llvm8Arr"]),
        segfaulted(&[&format!("{FOLD}::$_3::operator()(int) const Toy.cpp:0:0")]),
        segfaulted(&[&format!("void llvm::function_ref<void (int)>::callback_fn<{FOLD}::'lambda'(int)>(long, int) Toy.cpp:0:0")]),
        segfaulted(&["mlir::RegisteredOperationName::Model<mlir::toy::MulOp>::foldHook(mlir::Operation*) (/b/mlir-opt+0x12)"]),
        format!("0  mlir-opt  0x0000000100000010 SignalHandler(int) + 344\n1  libsystem_platform.dylib 0x00000001a0000010 _sigtramp + 56\n2  mlir-opt  0x0000000100000020 {FOLD} + 12\n"),
        format!("==1==ERROR: AddressSanitizer: SEGV on unknown address\n    #0 0x55aa11 in {helper} Value.cpp\n    #1 0x55aa22 in {FOLD} (/b/mlir-opt+0x22) (BuildId: ab12)\n"),
        "Exception Code: 0xC0000005\n #0 0x00007ff600000010 class mlir::OpFoldResult __cdecl mlir::toy::MulOp::fold(void) D:\\my src\\Toy.cpp:3:0\n".to_owned(),
        "Exception Code: 0xC0000005\n #0 0x00007ff600000010 `mlir::toy::MulOp::fold'::`2'::<lambda_1>::operator() (D:\\b\\Toy.dll+0x10)\n".to_owned(),
        "Exception Code: 0xC0000005\n0x00007FF600000010, D:\\b\\opt.exe(0x00007FF600000000) + 0x10 byte(s), mlir::toy::MulOp::fold() + 0x10 byte(s), D:\\s\\Toy.cpp, line 3 + 0x1 byte(s)\n".to_owned(),
        "#0  mlir::Value::getType (this=0x0) at Value.h:1\n#1  0x0000555500000020 in mlir::toy::MulOp::fold (this=0x7f,\n    adaptor=...)\n    at /s/Toy.cpp:3\n#2  0x0000555500000030 in main () at m.cpp:1\n".to_owned(),
        format!("  * frame #0: 0x0000000100000010 mlir-opt`{helper} + 4\n    frame #1: 0x0000000100000020 mlir-opt`{FOLD} at Toy.cpp:3:4 [opt]\n"),
        "    @     0x55aa11  mlir::Value::getType()\n    @     0x55aa22        112  mlir::toy::MulOp::fold()\n".to_owned(),
        "llvm::cast<>()\nmlir::toy::MulOp::fold()\nmlir::Operation::fold()\n".to_owned(),
    ];
    for log in &logs {
        assert_eq!(signature(log).id(), "7373db1fc0d6", "{}\n{log}", signature(log).title());
    }
}

#[test]
fn damage_to_a_log_leaves_its_id_alone() {
    let clean = aborted(
        CAST,
        &["llvm::cast<mlir::IntegerAttr>(mlir::Attribute) (/b/mlir-opt+0x1)", &format!("{FOLD} (/b/mlir-opt+0x2)")],
    );
    let each_line = |change: &dyn Fn(&str) -> String| clean.lines().map(|line| change(line) + "\n").collect::<String>();
    let prefixes =
        ["> ", ">> ", "[build] ", "# | ", "12: ", "2031-01-02T03:04:05.678Z ", "test\tRun\t2031-01-02T03:04:05Z "];
    let mut damaged: Vec<String> = prefixes.iter().map(|prefix| each_line(&|line| format!("{prefix}{line}"))).collect();
    damaged.extend([
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\n\n"),
        clean.replace(' ', "\u{a0}"),
        clean.replace("\n #", "          #"),
        each_line(&|line| format!("\x1b[31m{line:300}\x1b[0m")),
        each_line(&|line| line.as_bytes().chunks(50).map(String::from_utf8_lossy).collect::<Vec<_>>().join("\n")),
        each_line(&|line| if line.starts_with(" #") { format!("{line}\n{line}") } else { line.to_owned() }),
        format!("{clean}{}", segfaulted(&["other()"])),
        format!("Crash: Assertion `something else' failed.\n{clean}"),
    ]);
    for log in damaged {
        assert_eq!(signature(&log).title(), "`toy::MulOp::fold`: wrong type", "{log}");
    }
}

#[test]
fn one_assertion_is_as_many_bugs_as_it_has_culprits() {
    let through = |frames: &[&str]| signature(&aborted(CAST, frames));
    let (folder, pass) = ("mlir::Operation::fold()", "(anonymous namespace)::Cse::runOnOperation()");
    assert_eq!(through(&[FOLD, folder, pass]), through(&[FOLD, folder, "Lower::runOnOperation()"]));
    assert_ne!(through(&[FOLD, folder, pass]), through(&["mlir::toy::AddOp::fold()", folder, pass]));
    assert_eq!(through(&[folder, pass]), through(&[folder, "Lower::runOnOperation()"]));
    assert_eq!(through(&["OperationLegalizer::legalize()", pass]).function(), Some("Cse::runOnOperation"));
    let check =
        "t: Operation.cpp:1: void checkFoldResultTypes(): Assertion `false && \"incorrect fold result type\"' failed.";
    let bad_fold = aborted(&format!("a:1:1: error: 'toy.add' op folder produced a value\n^\n{check}"), &[folder]);
    assert_eq!(signature(&bad_fold).function(), Some("toy.add::fold"));
    let adaptor =
        "mlir::ConversionPattern::dispatchTo1To1<mlir::OpConversionPattern<mlir::toy::MulOp>, mlir::toy::MulOp>(int)";
    assert_eq!(through(&[adaptor, pass]).function(), Some("pattern on toy::MulOp"));
}

#[test]
fn false_names_are_not_blamed() {
    let mac = |frames: &str| {
        format!(
            "{CAST}\n0  o  0x0000000100000010 _sigtramp + 56\n1  o  0x0000000100000020 stray() + 8\n2  libsystem_c.dylib 0x00000001a0000010 abort + 1\n3  libsystem_c.dylib 0x00000001a0000020 err + 0\n{frames}"
        )
    };
    let log = mac(&format!("4  o  0x0000000100000030 next() + 0\n5  o  0x0000000100000040 {FOLD} + 8\n"));
    assert_eq!(signature(&log).function(), Some("toy::MulOp::fold"));
    assert!(signature(&mac("4  o  0x0000000100000030 nearest() + 9000000\n")).tied_to_build());
    assert!(
        signature("Exception Code: 0xC0000005\n #0 0x00007ff600000010 mlirTypeIsAF32 (C:\\x.dll+0x10)\n")
            .tied_to_build()
    );
}

/// An unsymbolized dump of a library that was loaded at `base`.
fn stripped(base: u64, offsets: &[u64]) -> String {
    let frames = offsets.iter().zip(2..).map(|(offset, n)| format!("{n}  libMLIR.so.22.1 {:#018x}\n", base + offset));
    format!("0  libLLVM.so.22.1 0x00007f0000000010\n1  libc.so.6 0x00007f1000000050\n{}", frames.collect::<String>())
}

#[test]
fn nameless_code_is_told_apart_by_offsets() {
    let (here, elsewhere) = (0x7f20_0000_0000, 0x7f31_2345_6000);
    let bug = signature(&stripped(here, &[0x1_0123, 0x2_0456, 0x9000]));
    assert!(bug.tied_to_build());
    assert_eq!(bug, signature(&stripped(elsewhere, &[0x1_0123, 0x2_0456, 0x7000])));
    assert_eq!(
        bug,
        signature(&segfaulted(&["(/usr/lib/libMLIR.so.22.1+0x10123)", "(/usr/lib/libMLIR.so.22.1+0x20456)"]))
    );
    assert_ne!(bug, signature(&stripped(here, &[0x5_0123, 0x2_0456])));
    assert_ne!(bug, signature(&stripped(here, &[0x1_0123, 0x3_0456])));
    let wild_jump = |to: u64| signature(&format!("{}2  (error) {to:#018x}\n", stripped(here, &[])));
    assert_eq!(wild_jump(0x5500_0000_0a40), wild_jump(0x5600_0000_0b80));
    let in_helper =
        |caller| signature(&segfaulted(&["(/b/opt+0x10)", "mlir::Operation::create() (/b/opt+0x20)", caller]));
    assert_ne!(in_helper("(/b/opt+0x1030)"), in_helper("(/b/opt+0x2040)"));
}

#[test]
fn one_nameless_call_is_one_bug_from_every_caller() {
    let through = |call: &str, caller: &str| {
        signature(&segfaulted(&["mlir::Type::getIntOrFloatBitWidth() const (/b/opt+0x9430)", call, caller]))
    };
    let bug = through("(/b/opt+0x1bda)", "(/b/opt+0x2842)");
    assert_eq!(bug, through("(/b/opt+0x1bda)", "(/b/opt+0x3597)"));
    assert_ne!(bug, through("(/b/opt+0x5bda)", "(/b/opt+0x6842)"));
}

#[test]
fn a_site_ignores_where_a_library_was_loaded_but_not_where_a_function_crashed() {
    let site = |base, offset| Site::of(&stripped(base, &[offset, 0x2_0456]), Some(11));
    assert_eq!(site(0x7f20_0000_0000, 0x123), site(0x7f31_2345_6000, 0x123));
    let log = |helper: u32, own: u32| {
        segfaulted(&[&format!("mlir::Value::getType() (/b/opt+{helper:#x})"), &format!("{FOLD} (/b/opt+{own:#x})")])
    };
    assert_eq!(signature(&log(1, 2)), signature(&log(1, 3)));
    assert_ne!(Site::of(&log(1, 2), None), Site::of(&log(1, 3), None));
    assert_eq!(Site::of(&log(1, 2), None), Site::of(&log(5, 2), None));
    assert_ne!(Site::exact(&log(1, 2), None), Site::exact(&log(5, 2), None));
}

#[test]
fn a_stack_overflow_is_one_bug_wherever_the_stack_ran_out() {
    let cycle = ["visitB() (/b/opt+0x20)", "mlir::Operation::walk() (/b/opt+0x30)", "visitA() (/b/opt+0x10)"];
    let log = |top: &'static str, phase| {
        trace(ABORT[..2].iter().copied().chain([top]).chain(cycle.into_iter().cycle().skip(phase)).take(256))
    };
    assert_eq!(signature(&log("leaf()", 0)).title(), "`visitA`: stack overflow");
    assert_eq!(Site::exact(&log("leaf()", 0), None), Site::exact(&log("other()", 1), None));
    let nameless = |phase| signature(&stripped(0x7f20_0000_0000, &[[0x100, 0x5200, 0x9300]; 85].concat()[phase..]));
    assert_eq!(nameless(0), nameless(2));
    assert_eq!(nameless(0).kind(), Kind::StackOverflow);
}

#[test]
fn a_stall_is_blamed_on_its_pass() {
    let stopped = |inner| Signature::of_stopped(Kind::Hang, &segfaulted(&[inner, "Unroll::runOnOperation()"]));
    assert_eq!(stopped("here()"), stopped("there()"));
    assert_eq!(stopped("here()").title(), "`Unroll::runOnOperation`: hang");
    let invalid = |text| Signature::new(Kind::InvalidOutput, Some("cse"), text);
    assert_eq!(
        invalid("'a.b' op operand #0 must be 'i32'"),
        invalid("x.mlir:1:2: error: 'a.b' op operand #1 must be 'tensor<2xf32>'")
    );
    assert_ne!(invalid("'a.b' op is wrong"), invalid("'a.c' op is wrong"));
}

#[test]
fn rust_panics_are_read_alone_and_under_libfuzzer() {
    let panic = |index| {
        format!(
            "thread '<unnamed>' (42) panicked at src/fold.rs:{index}:5:\nindex out of bounds: the len is 1 but the index is {index}\n"
        )
    };
    assert_eq!(signature(&panic(3)), signature(&panic(7)));
    assert_eq!(signature(&panic(3)).function(), Some("fold.rs"));
    assert_eq!(signature("thread 'main' panicked at 'no body', src/fold.rs:1:2").message(), "no body");
    let backtrace = "stack backtrace:\n   0: __rustc::rust_begin_unwind\n             at /rustc/ab/library/std/src/panicking.rs:1:5\n   1: core::panicking::panic_bounds_check\n   2: <toy::Folder as toy::Pass>::run::{{closure}}\n             at ./src/fold.rs:3:5\n   3: toy::main\n";
    assert_eq!(signature(&(panic(3) + backtrace)).function(), Some("toy::Folder::run"));
    let fuzzer = "==9== ERROR: libFuzzer: deadly signal\n    #0 0x55aa11 in __sanitizer_print_stack_trace (/f+0x11)\n    #1 0x55aa22 in std::process::abort::h0123456789abcdef (/f+0x22)\n    #2 0x55aa33 in core::panicking::panic_bounds_check::h0123456789abcdef (/f+0x33)\n    #3 0x55aa44 in _ZN3toy6Folder3run17h0123456789abcdefE (/f+0x44)\n";
    assert_eq!(signature(&(panic(3) + fuzzer)), signature(&(panic(9) + backtrace)));
}

#[test]
fn a_planted_fault_is_a_label() {
    let log = "thread 'main' panicked at src/fold.rs:1:2:\nno body\n";
    let (plain, labelled) = (signature(log), signature(&format!("planted fault: missing-body\n{log}")));
    assert_eq!((labelled.id(), labelled.planted_fault()), (plain.id(), Some("missing-body")));
    assert_eq!(labelled.title(), "`fold.rs`: panic: no body (planted fault missing-body)");
    let made_up = signature(&format!("planted fault: x\n{log}"));
    assert_eq!((made_up.id(), made_up.planted_fault()), (plain.id(), None));
}

#[test]
fn an_internal_error_is_known_by_its_pass_from_the_tool_and_from_a_fuzz_target() {
    let error = "internal error in pass 'symbol-dce': stale handle to an op";
    let of_tool = signature(&format!("my input.mlir:3:5: error: {error}\n"));
    assert_eq!(of_tool.title(), "`symbol-dce`: fatal error: stale handle to an op");
    assert_eq!(signature(&format!("thread 'main' panicked at src/target.rs:1:2:\n{error}\n")), of_tool);
}

#[test]
fn close_signatures_are_related_but_not_equal() {
    let cast = signature(&aborted(CAST, &[FOLD]));
    let related = |log: &str| cast.related(&signature(log));
    assert_eq!(related(&aborted(CAST, &[FOLD])), None);
    assert_eq!(related(&aborted(&CAST.replace("wrong", "null"), &[FOLD])), Some(Relation::SameFunction));
    assert_eq!(related(&segfaulted(&[FOLD])), Some(Relation::ReleaseBuild));
    assert_eq!(related(&aborted("", &["__assert_fail", FOLD])), Some(Relation::MessageMissing));
    assert_eq!(related(CAST), Some(Relation::TraceMissing));
    assert_eq!(related(&aborted(CAST, &["other()"])), None);
}

#[test]
fn the_analysis_says_why_each_frame_was_skipped() {
    let analysis = Analysis::of(&aborted(CAST, &["mlir::Block::front()", FOLD]), None).unwrap();
    let shown: Vec<_> = analysis.frames[4..].iter().map(|frame| format!("{} {}", frame.text, frame.role)).collect();
    let expected = [
        "llvm::cast skipped: helper (llvm::*)",
        "libc.so.6 0x34ec2 skipped: system library (libc.so*)",
        "Block::front skipped: IR core (Block::*)",
        "toy::MulOp::fold responsible",
        "detail::OpToOpPassAdaptor::run caller",
    ];
    assert_eq!(shown, expected);
}

#[test]
fn a_project_adds_rules_of_its_own() {
    let log = aborted(CAST, &["acme::util::checked(mlir::Operation*)", "acme::util::important(int)", FOLD]);
    assert_eq!(signature(&log).function(), Some("acme::util::checked"));
    extend_rules("acme::util::* # ours\n[keep]\nacme::util::important").unwrap();
    assert_eq!(signature(&log).function(), Some("acme::util::important"));
    assert!(extend_rules("\n[helpers]").unwrap_err().to_string().starts_with("line 2: no group is called `helpers`"));
    assert!(extend_rules("acme::get<T>").is_err());
}

#[test]
fn a_stored_signature_reads_back_the_same() {
    let stored = signature(&stripped(0x7f20_0000_0000, &[0x123, 0x456]));
    let read: Signature = serde_json::from_str(&serde_json::to_string(&stored).unwrap()).unwrap();
    assert_eq!((read.id(), read.title()), (stored.id(), stored.title()));
}

/// A trace of one build, in which each function is at the offset that stands with it.
fn trace_of(frames: &[(&str, u64)]) -> String {
    let line = |(number, (function, offset)): (usize, &(&str, u64))| {
        format!(" #{number} {:#018x} {function} (/b/opt+{offset:#x})\n", 0x7f00_0000_0000 + offset)
    };
    frames.iter().enumerate().map(line).collect()
}

fn blamed(frames: &[&str]) -> Signature {
    let frames: Vec<_> = frames.iter().map(|&function| (function, 0x1010)).collect();
    Signature::of_crash(&trace_of(&frames), 11)
}

#[test]
fn a_free_function_that_is_given_no_op_passes_the_blame_to_its_caller() {
    let (helper, caller) = ("mlir::toy::stride(llvm::ArrayRef<long>, mlir::Type)", "mlir::toy::AOp::verify()");
    let signature = blamed(&[helper, caller]);
    assert_eq!(signature.function(), Some("toy::AOp::verify"));
    assert_eq!(signature.coarser(), Some(blamed(&[helper, "mlir::PassManager::run(mlir::Operation*)"])));
    for own in ["mlir::toy::unroll(mlir::scf::ForOp, int)", "mlir::toy::Plan::cost(long)", "cost(long)"] {
        assert_eq!(blamed(&[own, caller]), blamed(&[own, "mlir::toy::BOp::verify()"]), "{own}");
    }
}

#[test]
fn a_folded_function_is_named_after_the_op_that_its_callers_work_on() {
    let glue = "mlir::RegisteredOperationName::Model<mlir::toy::BOp>::verifyInvariants(mlir::Operation*)";
    for caller in ["mlir::toy::BOp::verifyInvariantsImpl()", glue] {
        let signature = blamed(&["mlir::toy::AOp::verifyInvariantsImpl() (.part.0)", caller]);
        assert_eq!(signature.function(), Some("toy::BOp::verifyInvariantsImpl"));
    }
    assert_eq!(blamed(&["mlir::toy::AOp::size()", "mlir::toy::BOp::size()"]).function(), Some("toy::AOp::size"));
}

#[test]
fn a_trace_that_was_trimmed_by_hand_and_an_assertion_in_a_title_are_read() {
    let log = "opt: ADT/ArrayRef.h:9: Assertion `ok' failed.\n  #8 toy::Tiler::pick(int)\n  #11 toy::Tiler::run()\n";
    assert_eq!(Signature::from_log(log, None).unwrap().title(), "`toy::Tiler::pick`: ok");
    let title = Signature::from_log("It stops with assertion `n > 0 && \"empty\"' failed.", None).unwrap();
    assert_eq!((title.kind(), title.message()), (Kind::Assertion, "empty"));
}

#[test]
fn two_faults_of_one_function_differ_only_within_one_build() {
    let fault = |offset, shift: u64| {
        let callers = [("a::B::b()", 0x2100 + shift), ("a::C::c()", 0x3200 + shift), ("a::D::d()", 0x4300 + shift)];
        Fault::of(&trace_of(&[&[("a::Long::rewrite()", offset)], &callers[..]].concat())).unwrap()
    };
    let differs = |offset, shift| fault(0x1010, 0).differs_from(&fault(offset, shift));
    assert_eq!([differs(0x1010, 0), differs(0x1540, 0), differs(0x1540, 16)], [Some(false), Some(true), None]);
}

#[test]
fn a_title_keeps_a_width_that_the_id_does_not_depend_on() {
    let [one, eight] =
        [1, 8].map(|width| Signature::new(Kind::InvalidOutput, None, &format!("#0 must be {width}-bit")));
    assert!(one == eight && one.title().ends_with("must be 1-bit"), "{}", one.title());
}
