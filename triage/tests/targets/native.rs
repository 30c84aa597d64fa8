//! Builds `native-opt.rs`, once for all tests.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

pub fn native_opt() -> PathBuf {
    let mut hasher = DefaultHasher::new();
    include_str!("native-opt.rs").hash(&mut hasher);
    let folder = std::env::current_exe().unwrap().with_file_name(format!("native-{:x}", hasher.finish()));
    let tool = folder.join("native-opt");
    if !tool.exists() {
        std::fs::create_dir_all(&folder).unwrap();
        let building = tempfile::tempdir_in(&folder).unwrap();
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/targets/native-opt.rs");
        let mut rustc = Command::new("rustc");
        rustc.args(["--edition=2024", "-g", "-Cdebug-assertions=no", "--out-dir"]).arg(building.path()).arg(source);
        assert!(rustc.status().unwrap().success());
        // Another test may have been quicker, and be running its copy.
        let _ = std::fs::hard_link(building.path().join("native-opt"), &tool);
    }
    tool
}
