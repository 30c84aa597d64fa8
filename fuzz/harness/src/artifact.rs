//! What the bytes that cargo-fuzz saves stand for.

use std::borrow::Cow;
use std::path::Path;
use std::sync::LazyLock;

use shakedown_ir::Result;
use shakedown_passes::syntax::Pipeline;
use shakedown_passes::{Pass, Registry};

use crate::generate::{self, Case, Mode, run_line};

/// How libFuzzer names a file, before its SHA-1.
const PREFIXES: [&str; 6] = ["crash-", "timeout-", "oom-", "leak-", "slow-unit-", "minimized-from-"];

/// Planted faults change no pass's name or options, so bytes mean the same with and without them.
fn passes() -> Vec<&'static Pass> {
    static REGISTRY: LazyLock<Registry> = LazyLock::new(Registry::standard);
    REGISTRY.passes().collect()
}

/// The case that a generating target makes of `bytes`.
pub fn case(bytes: &[u8], mode: Mode) -> Result<Case> {
    Case::from_bytes(bytes, mode, &passes())
}

/// What the `parse` target makes of `bytes`: text, and a pipeline chosen by whatever follows the last zero byte.
pub fn text_and_pipeline(bytes: &[u8]) -> (Cow<'_, str>, Option<Pipeline>) {
    let zero = bytes.iter().rposition(|byte| *byte == 0);
    let pipeline = zero.map(|zero| generate::pipeline(&bytes[zero + 1..], &passes()));
    (String::from_utf8_lossy(&bytes[..zero.unwrap_or(bytes.len())]), pipeline)
}

/// An artifact as a lit test. Only its place, as in `artifacts/pipeline/crash-SHA1`, says which target wrote it.
/// `None` for any other file, and for targets whose inputs are not programs.
pub fn decode(path: &Path, bytes: &[u8]) -> Result<Option<String>> {
    Ok(match target_of(path) {
        Some("pipeline" | "round_trip") => Some(case(bytes, Mode::Valid)?.to_string()),
        Some("semantics") => Some(case(bytes, Mode::Executable)?.to_string()),
        Some("parse") => {
            let (text, pipeline) = text_and_pipeline(bytes);
            Some(run_line(pipeline.as_ref()) + &text)
        }
        _ => None,
    })
}

fn target_of(path: &Path) -> Option<&str> {
    let name = path.file_name()?.to_str()?;
    let hash = PREFIXES.iter().find_map(|prefix| name.strip_prefix(prefix))?;
    let is_hash = hash.len() == 40 && hash.bytes().all(|digit| digit.is_ascii_hexdigit());
    path.parent()?.file_name()?.to_str().filter(|_| is_hash)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decoded(path: &str, bytes: &[u8]) -> Option<String> {
        decode(Path::new(&path.replace("SHA1", &"3f".repeat(20))), bytes).unwrap()
    }

    #[test]
    fn the_folder_says_what_the_bytes_mean() {
        assert!(decoded("fuzz/artifacts/semantics/crash-SHA1", &[1; 64]).unwrap().contains("\"main\""));
        assert!(!decoded("pipeline/minimized-from-SHA1", &[1; 64]).unwrap().contains("\"main\""));
        let text = decoded("parse/timeout-SHA1", b"module {}\0\x01").unwrap();
        assert!(text.contains("--pass-pipeline=") && text.ends_with("\nmodule {}"), "{text}");
    }

    #[test]
    fn other_files_are_left_alone() {
        for other in ["reports/crash-SHA1", "pipeline/crash-SHA1.log", "pipeline/crash-report", "crash-SHA1"] {
            assert_eq!(decoded(other, b"text"), None, "{other}");
        }
    }
}
