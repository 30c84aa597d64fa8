//! Inside this crate, a module imports only from those below it. See docs/architecture.md.

use std::path::Path;

const LAYERS: [&str; 15] = [
    "text",
    "files",
    "interrupt",
    "exec",
    "signature",
    "tool",
    "project",
    "verdict",
    "store",
    "issue",
    "reduce",
    "replay",
    "campaign",
    "render",
    "cli",
];

#[test]
fn no_module_imports_from_one_above_it() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let path = regex::Regex::new(r"crate::(?:\{([\w, ]+)\}|(\w+))").unwrap();
    let height = |name: &str| LAYERS.iter().position(|layer| *layer == name.trim());
    let mut upward = Vec::new();
    for file in walkdir::WalkDir::new(&source).into_iter().map(|entry| entry.unwrap().into_path()) {
        let name = file.strip_prefix(&source).unwrap().to_str().unwrap();
        // A test may drive the layers above the one that it tests.
        if !name.ends_with(".rs") || name.contains("tests") || matches!(name, "lib.rs" | "main.rs") {
            continue;
        }
        let own = height(name.split(['/', '.']).next().unwrap()).unwrap_or_else(|| panic!("{name} is in no layer"));
        let text = std::fs::read_to_string(&file).unwrap();
        for found in path.captures_iter(text.split("#[cfg(test)]\nmod tests {").next().unwrap()) {
            let imported = found.get(1).or(found.get(2)).unwrap().as_str().split(',');
            upward.extend(
                imported.filter(|other| height(other) > Some(own)).map(|other| format!("{name} imports {other}")),
            );
        }
    }
    assert_eq!(upward, [""; 0]);
}
