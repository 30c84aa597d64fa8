//! The files in `dialects/syntax` hold every op of the core dialects, spelled as we print it.

use std::collections::BTreeSet;
use std::io::{Seek, Write};
use std::path::Path;
use std::process::Command;

use shakedown_ir::{Module, PrintOptions, dialects};

const CORE: [&str; 11] = ["builtin", "func", "arith", "index", "math", "cf", "scf", "ub", "memref", "tensor", "affine"];

fn programs() -> Vec<String> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/dialects/syntax");
    let files = std::fs::read_dir(folder).unwrap().map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap());
    files.flat_map(|file| file.split("// -----").map(|part| part.trim().to_owned()).collect::<Vec<_>>()).collect()
}

fn reprint(text: &str, mut options: PrintOptions) -> String {
    options.inline_aliases = true;
    Module::parse(text).unwrap().print(options).trim().to_owned()
}

#[test]
fn every_core_op_has_an_example() {
    let modules: Vec<_> = programs().iter().map(|text| Module::parse(text).unwrap()).collect();
    let seen: BTreeSet<_> = modules.iter().flat_map(Module::walk).map(|op| op.name()).collect();
    let is_core = |name: &&str| name.split_once('.').is_some_and(|(dialect, _)| CORE.contains(&dialect));
    let missing: Vec<_> =
        dialects::ops().iter().map(|def| def.name).filter(is_core).filter(|n| !seen.contains(n)).collect();
    assert!(missing.is_empty(), "{missing:?}");
}

#[test]
fn custom_syntax_comes_back_from_generic_form() {
    for text in programs() {
        assert!(!text.contains("\"("), "an op is in generic form:\n{text}");
        assert_eq!(reprint(&reprint(&text, PrintOptions::GENERIC), PrintOptions::default()), text);
    }
}

fn mlir_opt(programs: &[String]) -> String {
    let mut input = tempfile::tempfile().unwrap();
    input.write_all(programs.join("\n// -----\n").as_bytes()).unwrap();
    input.rewind().unwrap();
    let flags = ["--split-input-file", "--mlir-print-op-generic"];
    let done = Command::new("mlir-opt-22").args(flags).stdin(input).output().unwrap();
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
    String::from_utf8(done.stdout).unwrap()
}

#[test]
#[ignore = "needs mlir-opt-22"]
fn mlir_opt_reads_the_syntax_as_we_do() {
    let custom = programs();
    let generic: Vec<_> = custom.iter().map(|text| reprint(text, PrintOptions::GENERIC)).collect();
    assert_eq!(mlir_opt(&custom), mlir_opt(&generic));
}
