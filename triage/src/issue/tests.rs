use super::*;
use crate::tool::Case;

const PROGRAM: &str = "\
#map = affine_map<(d0) -> (d0)>
module {
  func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
    %y = \"toy.mul\"(%x, %x) {note = \"a } b\"} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>

    return %y : tensor<4xf32>
  }
}
";
const LOG: &str = "\
mlir-opt: /s/Toy.cpp:12: void mlir::toy::MulOp::fold(llvm::ArrayRef<mlir::Attribute>): Assertion `n < 2 && \"too many\"' failed.
Stack dump:
 #0 0x0000550000000010 abort (/lib/libc.so.6+0x10)
 #1 0x0000550000000020 mlir::toy::MulOp::fold(llvm::ArrayRef<mlir::Attribute>) (/b/mlir-opt+0x20)
";
const TITLE: &str = "`toy::MulOp::fold`: too many";

fn markdown() -> String {
    format!(
        "It crashes.\n\nreproduce with: `mlir-opt --cse --toy=\"a=1 b=2\" a.mlir`\n\na.mlir:\n```mlir\n{PROGRAM}```\ntrace:\n```\n{LOG}```\n"
    )
}

fn escaped(text: &str) -> String {
    html_escape::encode_double_quoted_attribute(text).into_owned()
}

#[track_caller]
fn assert_read(text: &str) -> Report {
    let report = Report::from_bytes(text.as_bytes());
    assert_eq!(report.input(), Some(PROGRAM), "{text}");
    assert_eq!(report.args(), ["--cse", "--toy=a=1 b=2"], "{text}");
    assert_eq!(report.signature.as_ref().map(Signature::title).as_deref(), Some(TITLE), "{text}");
    assert_eq!(report.commands.len(), 1, "{text}");
    report
}

fn words(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.to_owned()).collect()
}

#[test]
fn every_envelope_gives_the_same_report() {
    let command = "mlir-opt --cse --toy='a=1 b=2' a.mlir";
    let quoted_printable = markdown().replace('=', "=3D").replace("func.func", "func.=\nfunc");
    for text in [
        markdown(),
        markdown().replace("```", "~~~"),
        markdown().replace("```mlir\n", "```"),
        markdown().replace("```mlir", "``` milr "),
        markdown().replace("}\n```", "}```"),
        markdown().replace("trace:\n```", "<details><summary>trace</summary>\n\n```mlir") + "</details>",
        format!("```cpp\nint main() {{ return 0; }}\n```\n{}", markdown()),
        format!("Run {command} on this:\n\n{PROGRAM}\nIt prints:\n{LOG}"),
        format!("{PROGRAM}\nThis crashes:\n{command}\n{LOG}"),
        format!("```console\n$ cat a.mlir\n{PROGRAM}$ {command}\n{LOG}```"),
        format!("```sh\ncat > a.mlir <<EOF\n{PROGRAM}EOF\n{command}\n```\n`{LOG}`"),
        format!("```python\nsource = r\"\"\"{PROGRAM}\"\"\"\nrun(source)\n```\n{command}\n{LOG}"),
        format!("<table><tr><th>Summary</th><td>It crashes</td></tr></table>\n<pre>\n  {}</pre><img src=\"x\">", markdown()),
        format!("<html><style>p {{ }}</style><p>Run <code>{command}</code></p><pre><code>{}</code></pre><pre class=\"log\">{}</pre></html>", escaped(PROGRAM), escaped(LOG)),
        format!("<div>{}</div>", escaped(&markdown()).replace("  ", "&nbsp; ").replace('\n', "<br>")),
        format!("Subject: crash\nContent-Type: text/plain\nContent-Transfer-Encoding: quoted-printable\n\n{quoted_printable}"),
        serde_json::json!({"title": "Crash", "body": markdown().replace('\n', "\r\n"), "comments": [{"body": "Same here."}]}).to_string(),
        format!("```json\n{{\"body\": {},}}\n```", serde_json::json!(markdown())),
        serde_json::json!({"body": "See below.", "comments": [{"body": markdown()}]}).to_string(),
    ] {
        assert_read(&text);
    }
    assert!(assert_read(&markdown()).notes.is_empty());
}

#[test]
fn pasting_damage_is_repaired_and_named() {
    let prefixed = |prefix: &str| markdown().lines().map(|line| format!("{prefix}{line}\n")).collect::<String>();
    let wrapped = |text: &str| {
        text.lines()
            .map(|line| line.as_bytes().chunks(41).map(String::from_utf8_lossy).collect::<Vec<_>>().join("\n") + "\n")
            .collect::<String>()
    };
    for (text, note) in [
        (markdown().replace(' ', "\u{a0}"), "no-break spaces"),
        (markdown().replace('@', "@\u{200b}"), "zero-width"),
        (markdown().replace('@', "@<!-- -->"), "HTML comments"),
        (markdown().replace('<', "&lt;").replace('>', "&gt;"), "HTML entities"),
        (prefixed("> "), "quoting"),
        (prefixed("2031-01-02T03:04:05.678Z "), "log prefixes"),
        (markdown().replace("--", "–"), "dashes"),
        (markdown().replace("\"a=1 b=2\"", "“a=1 b=2”").replace("\"toy.mul\"", "“toy.mul”"), "curly quotes"),
        (markdown().replace(PROGRAM, &wrapped(PROGRAM)).replace(LOG, &wrapped(LOG)), "wrapped at column 41"),
    ] {
        let notes = assert_read(&text).notes;
        assert!(notes.iter().any(|said| said.contains(note)), "{note}: {notes:?}");
    }
    let utf16: Vec<u8> = format!("\u{feff}{}", markdown()).encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(Report::from_bytes(&utf16).input(), Some(PROGRAM));
    let comment = "// This comment is long enough to have been wrapped by\na mail client.\n";
    let report = Report::parse(&format!("```mlir\nmodule {{\n{comment}}}\n```"));
    assert_eq!(report.input().unwrap(), format!("module {{\n{}}}\n", comment.replacen('\n', " ", 1)));
}

#[test]
fn a_sound_program_is_left_as_it_is() {
    let program = "// It printed: Segmentation fault\nfunc.func @f() attributes {a = \"“&lt;”\", b = dense<[\n[1] ,\n[2] ,\n[3] \n]>} {\n  return\n}\n";
    let report = Report::parse(program);
    assert_eq!((report.input(), &report.signature, &report.notes), (Some(program), &None, &Vec::new()));
    assert_eq!(Report::parse(&format!("```\n{program}```")).input(), Some(program));
}

#[test]
fn every_form_of_command_gives_its_flags() {
    let pipeline = "--pass-pipeline=builtin.module(func.func(cse, toy{a=1 b=2}))";
    for (text, expected) in [
        ("Reproduce Command：```mlir-opt -cse a.mlir```", &["-cse"][..]),
        ("To reproduce: `mlir-opt a.mlir\n  --cse\n  --sccp`", &["--cse", "--sccp"]),
        ("```bash\n./bin/mlir-opt-19 a.mlir --cse 2>&1 > out.txt\n```", &["--cse"]),
        ("(env) me@host:~/x# build/bin/toy-opt --cse < $INPUT", &["--cse"]),
        ("❯ mlir-opt --cse a.mlir && echo done", &["--cse"]),
        ("The `-toy-lower` pass crashes.", &["--toy-lower"]),
        ("0.\tProgram arguments: /b/mlir-opt x.mlir \"-toy=a=1 b=2\" -cse", &["-toy=a=1 b=2", "-cse"]),
        ("0.  Program arguments: mlir-opt -toy=a=1 b=2 x.mlir", &["-toy=a=1 b=2"]),
        (r"0.  Program arguments: D:\\b\\mlir-opt.exe D:\\x.mlir --cse", &["--cse"]),
        (&format!("0.\tProgram arguments: mlir-opt {pipeline} x.mlir"), &[pipeline]),
        ("mlir-opt x.mlir --pass-pipeline 'builtin.module(func.func(cse,\ntoy{a=1 b=2}))'", &[pipeline]),
        (
            "mlir-opt -pass-pipeline=\"func.func(cse),inline\" x.mlir",
            &["--pass-pipeline=builtin.module(func.func(cse),inline)"],
        ),
        ("// RUN: mlir-opt --cse\nmodule {}", &["--cse"]),
        ("//mlir-opt --cse a.mlir\nmodule {}", &["--cse"]),
        ("// RUN: not --crash mlir-opt %s -toy=\"a=1 \\\n// RUN: b=2\" | FileCheck %s\nmodule {}", &["-toy=a=1  b=2"]),
        ("// RUN: mlir-opt %s --toy=mode=%mode\nmodule {}", &["--toy=mode=%mode"]),
        ("// RUN: mlir-opt %s --cse | mlir-opt | FileCheck %s\nmodule {}", &["--cse"]),
        ("mlir-opt a.mlir --nvvm-attach-target=O=3", &["--nvvm-attach-target=O=3"]),
        ("RUN: at line 1: /b/mlir-opt /t/a.mlir --cse | /b/FileCheck /t/a.mlir", &["--cse"]),
        ("+ /b/mlir-opt /t/a.mlir --cse", &["--cse"]),
        ("$ \"/b/mlir-opt\" \"/t/a.mlir\" \"--cse\"", &["--cse"]),
        (
            "mlir-opt a.mlir --cse | mlir-opt --sccp | timeout 9 mlir-runner -e main --shared-libs=x.so",
            &["--cse", "--sccp"],
        ),
        ("docker run --rm -v $PWD:/w image \\\n  mlir-opt \\\n  --cse /w/a.mlir", &["--cse"]),
        ("pm = PassManager.parse(\"builtin.module(cse)\")", &["--pass-pipeline=builtin.module(cse)"]),
        ("$ mlir-opt --version\nLLVM 1\n$ mlir-opt a.mlir", &[]),
    ] {
        let report = Report::parse(text);
        assert_eq!(report.commands.iter().map(Command::args).collect::<Vec<_>>(), [expected], "{text}");
    }
    assert!(Report::parse("When mlir-opt reads this, it crashes.").commands.is_empty());
}

#[test]
fn commands_that_disagree_are_all_kept_and_the_stack_dump_comes_first() {
    let report = Report::parse(
        "`mlir-opt --toy-lowr a.mlir`\n0.\tProgram arguments: mlir-opt --toy-lower b.mlir\nmlir-opt -toy-lower a.mlir",
    );
    let found: Vec<_> = report.commands.iter().map(|command| (command.source, command.args().join(" "))).collect();
    assert_eq!(found, [(Source::StackDump, "--toy-lower".to_owned()), (Source::Text, "--toy-lowr".to_owned())]);
    let test = "// RUN: mlir-opt %s --cse -o %t\n// RUN: FileCheck %s < %t\n// RUN: mlir-opt %s --sccp\n";
    assert_eq!(run_lines(test), [["--cse"], ["--sccp"]]);
}

#[test]
fn every_form_of_input_is_found() {
    let (first, second) = ("func.func private @a()\n", "\"toy.op\"() : () -> ()\n");
    let spread = "#a = #toy.a<b = 1,\n  c = 2>\nfunc.func @f\n  (%x: i1) ->\n  i1 {\n}\ntoy.wait\n";
    let parts = format!("{first}\n// -----\n\n{second}");
    let quoted = format!("a.mlir:1:1: error: bad\n{second}^\na.mlir:1:1: note: see current operation:\n{second}");
    let dump = |pass: &str, ir: &str| format!("// -----// IR Dump Before Toy ({pass}) //----- //\n{ir}\n");
    let dumps = format!("{}{}{LOG}", dump("cse", PROGRAM), dump("toy-lower", first));
    for (text, expected) in [
        (format!("```\n{parts}```"), vec![parts.as_str()]),
        (format!("```\n{PROGRAM}```\nAlso:\n```\n{first}```"), vec![PROGRAM, first]),
        (format!("```\nmodule {{\n  ...\n}}\n```\n```\n{first}```"), vec![first]),
        (format!("```\n{quoted}```"), vec![]),
        (format!("See:\n{spread}a.mlir\nIt crashes."), vec![spread]),
        (dumps.clone(), vec![first]),
        ("echo | mlir-opt --cse".to_owned(), vec![""]),
        ("An empty file:\n```mlir\n```".to_owned(), vec![""]),
        ("```firrtl\ncircuit Top:\n  module Top:\n```".to_owned(), vec![]),
    ] {
        assert_eq!(Report::parse(&text).inputs, expected, "{text}");
    }
    assert_eq!(Report::parse(&dumps).args(), ["--toy-lower"]);
    for link in ["https://example.org/files/1/a.mlir.txt", "https://godbolt.org/z/abc", "https://gist.example.org/a/1"]
    {
        assert_eq!(Report::parse(&format!("[input]({link})\n{LOG}")).links, [link]);
    }
}

#[test]
fn a_reproducer_gives_up_its_trailer() {
    let trailer = "{-#\n  external_resources: {\n    mlir_reproducer: {\n      pipeline: \"builtin.module(cse, toy{a=1 dump-file=x})\",\n      disable_threading: true,\n      verify_each: false\n    }\n  }\n#-}\n";
    for text in [
        format!("{PROGRAM}\n{trailer}"),
        format!("$ mlir-opt --run-reproducer a.mlir\n{LOG}{PROGRAM}\n{trailer}Aborted\n"),
    ] {
        let report = Report::parse(&text);
        assert_eq!(report.input(), Some(PROGRAM));
        assert_eq!(
            report.args(),
            ["--pass-pipeline=builtin.module(cse,toy{a=1})", "--mlir-disable-threading", "--verify-each=false"]
        );
    }
    let with_blob = trailer.replace("{-#\n", "{-#\n  dialect_resources: { builtin: { a: \"0x04\" } },\n");
    let input = Report::parse(&format!("{PROGRAM}{with_blob}")).inputs.remove(0);
    assert!(input.contains("0x04") && !input.contains("pipeline"), "{input}");
}

#[test]
fn nothing_that_reaches_outside_the_process_is_kept() {
    for (flag, kept) in [
        ("-o=out.mlir", None),
        ("--load-pass-plugin=x", None),
        ("--load-dialect-plugin", None),
        ("--log-actions-to=log", None),
        ("--irdl-file=d", None),
        ("--mlir-pass-pipeline-crash-reproducer=r", None),
        ("--mlir-print-ir-tree-dir=d", None),
        ("--mlir-enable-debugger-hook", None),
        ("--shared-libs=a", None),
        ("--toy-emit=out.json", None),
        ("@more-flags", None),
        ("--gpu-module-to-binary", None),
        ("--snapshot-op-locations=filename=x", None),
        ("--toy=size=2 dump-path=x", Some("--toy=size=2")),
        ("--toy=size=2 into=../x", Some("--toy=size=2")),
        ("--nvvm-attach-target=l=lib chip=sm_80", Some("--nvvm-attach-target=chip=sm_80")),
        ("--inline=default-pipeline=snapshot-op-locations", Some("--inline")),
        ("--inline=op-pipelines=func.func(toy{filename=x})", Some("--inline")),
        (
            "--pass-pipeline=any(cse,func.func(gpu-module-to-binary),toy{toolkit=x n=1})",
            Some("--pass-pipeline=any(cse,toy{n=1})"),
        ),
        ("--pass-pipeline=any(toy{filename=x", None),
    ] {
        let flags::Filtered { args, notices, .. } = flags::filter(&words(&[flag]), false);
        assert_eq!(args.first().map(String::as_str), kept, "{flag}");
        assert!(notices[0].starts_with("Dropped"), "{flag}");
    }
    let harmless = words(&[
        "-split-input-file",
        "--mlir-print-op-generic",
        "--toy=enable-runtime-library=true quant_output=False",
        "--convert-to-llvm",
        "--toy-verify-lowering-to-cmd",
        "--toy-hoist-cold-path=depth=2",
        "--mlir-to-llvmir",
    ]);
    let filtered = flags::filter(&harmless, false);
    assert_eq!((filtered.args, filtered.notices), (harmless, Vec::new()));
}

#[test]
fn a_program_cannot_bring_an_unsafe_pass_itself() {
    let case = |input: &str| Case { input: input.to_owned(), args: words(&["--transform-interpreter", "--cse"]) };
    let script = |rest: &str| {
        format!(
            "// RUN: mlir-opt %s --transform-interpreter --cse\n%0 = transform.apply_registered_pass {rest} to %m\n"
        )
    };
    assert_eq!(unsafe_to_run(&case(&script("\"cse\""))), None);
    for rest in
        ["\"snapshot-op-locations\"", "\"\\73napshot-op-locations\"", "\"toy\" with options = {filename = \"x\"}"]
    {
        assert!(unsafe_to_run(&case(&script(rest))).is_some(), "{rest}");
        assert_eq!(Report::parse(&script(rest)).args(), ["--cse"]);
        assert_eq!(run_lines(&script(rest)), [["--cse"]]);
    }
    assert!(unsafe_to_run(&case("{-# external_resources: { mlir_reproducer: {} } #-}")).is_some());
}

#[test]
fn no_damage_makes_the_reader_panic() {
    let source = format!(
        "{}<pre>é</pre>\n0  o 0x0000000100000010 _ZN1a1bE + 0\n// RUN: mlir-opt -p 'a(b{{c=“d”}})' \\",
        markdown()
    );
    let characters: Vec<char> = source.chars().collect();
    let mut rng = fastrand::Rng::with_seed(5);
    for _ in 0..300 {
        let mut text = String::new();
        for _ in 0..rng.usize(1..8) {
            text.extend(characters.iter().skip(rng.usize(..characters.len())).take(rng.usize(..300)));
        }
        crate::fuzz_report(text.as_bytes());
        let report = Report::parse(&text);
        assert!(
            report.commands.iter().all(|command| flags::filter(&command.args(), false).notices.is_empty()),
            "{text}"
        );
    }
}

#[test]
fn variables_loops_and_functions_are_spelled_out() {
    let commands = |script: &str| {
        let report = Report::parse(&format!("It fails.\n```mlir\n{PROGRAM}```\n```sh\n{script}\n```\n"));
        assert!(report.commands.iter().all(|command| command.gap.is_none()), "{script}");
        report.commands.iter().map(|command| command.args().join("|")).collect::<Vec<_>>()
    };
    for script in [
        "A=--cse\nB='--one --two'\nmlir-opt a.mlir $B\nmlir-opt a.mlir ${A} $B",
        "$ export B=\"--one \\\n  --two\"\n$ $MLIR_OPT $B a.mlir\n$ B=\"--cse $B\"; \"$BIN/mlir-opt\" $B a.mlir",
        "B=(\n  --one # (first)\n  --two\n)\nO=${O:-mlir-opt}\n$O a.mlir \"${B[@]}\"\n$O a.mlir --cse \"${B[@]}\"",
        "B=--one\nB+=' --two'\nfor p in '' --cse; do mlir-opt a.mlir $p $B; done",
        "for p in \"\" \"--cse\"\ndo\n  for i in 1 2; do\n    mlir-opt \"$p\" --one --two a.mlir\n  done\ndone",
        "go() {\n  mlir-opt a.mlir \"$@\" --one --two | mlir-runner\n}\ngo   # right\ngo --cse # wrong",
        "go() { local p=$1; mlir-opt a.mlir $p --one --two; }\nr=$(go)\necho \"$r\" \"$(go --cse)\"",
        "diff <(mlir-opt a.mlir --one --two) <(mlir-opt a.mlir --cse --one --two)",
        "low() { mlir-opt --one --two; }\ncat a.mlir | low\nmlir-opt a.mlir --cse | low",
        "mlir-opt a.mlir $B\nmlir-opt a.mlir --cse $B\n```\nHere `B=\"--one --two\"`.\n```",
    ] {
        assert_eq!(commands(script), ["--one|--two", "--cse|--one|--two"], "{script}");
    }
    assert_eq!(commands("P=\"--cse --load-pass-plugin=p.so\"\nmlir-opt a.mlir $P"), ["--cse"]);
}

#[test]
fn a_script_cannot_grow_without_bound() {
    let script = format!("A=xx\n{}f() {{ f; f; f; f $A; }}\nf\nmlir-opt $A", "A=$A$A$A\n".repeat(60));
    assert!(script::spelled_out(&[&script])[0].len() < 4 << 20);
}

#[test]
fn of_two_versions_in_one_block_the_earlier_is_the_input() {
    let version = |op: &str| format!("func.func @f() {{\n  toy.{op}\n}}");
    let (old, new) = (version("old"), version("new"));
    let input = |block: String| Report::parse(&format!("Wrong.\n```mlir\n{block}\n```\n")).inputs.remove(0);
    for between in ["// After --cse:", "", "becomes", "==>"] {
        assert_eq!(input(format!("// Before\n{old}\n{between}\n{new}")).trim(), old, "{between}");
    }
    assert_eq!(input(format!("{old}\n// after --cse:\n%b = toy.new %a")).trim(), old);
    assert_eq!(input(format!("// Before\n{old}\n// After\n{}", new.replace("@f", "@g"))).trim(), old);
    assert_eq!(input(format!("// After\n{new}\n// Before\n{old}")).trim(), old);
    assert_eq!(
        input(format!("module {{\n{old}\n}}\n// after\nmodule {{\n{new}\n}}")).trim(),
        format!("module {{\n{old}\n}}")
    );
    for whole in [format!("{old}\n// after inlining\n{}", new.replace("@f", "@g")), format!("{old}\n// -----\n{new}")] {
        assert_eq!(input(whole.clone()).trim(), whole);
    }
}
