//! What the bytes that cargo-fuzz saves stand for.

use std::path::Path;
use std::sync::LazyLock;

use shakedown_ir::Result;
use shakedown_passes::Registry;

use crate::generate::{Case, Mode};

/// The targets whose bytes go through the generator.
const GENERATING: [(&str, Mode); 3] =
    [("pipeline", Mode::Valid), ("round_trip", Mode::Valid), ("semantics", Mode::Executable)];
const KINDS: [&str; 6] = ["crash-", "timeout-", "oom-", "leak-", "slow-unit-", "minimized-from-"];

/// The case that a fuzz target makes of `bytes`. It is the same with and without planted faults.
pub fn case(bytes: &[u8], mode: Mode) -> Result<Case> {
    static REGISTRY: LazyLock<Registry> = LazyLock::new(Registry::standard);
    Case::from_bytes(bytes, mode, &REGISTRY.passes().collect::<Vec<_>>())
}

/// The mode to decode a file in, if it is named as libFuzzer names artifacts and lies in a generating target's
/// folder, as in `artifacts/pipeline/crash-` and a SHA-1.
pub fn mode_of(path: &Path) -> Option<Mode> {
    let name = path.file_name()?.to_str()?;
    let hash = KINDS.iter().find_map(|kind| name.strip_prefix(kind))?;
    let folder = path.parent()?.file_name()?;
    let is_hash = hash.len() == 40 && hash.bytes().all(|digit| digit.is_ascii_hexdigit());
    GENERATING.iter().find(|(target, _)| is_hash && folder == *target).map(|(_, mode)| *mode)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_artifacts_of_generating_targets_are_decoded() {
        let mode = |path: &str| mode_of(Path::new(&path.replace("HASH", &"3f".repeat(20))));
        assert_eq!(mode("fuzz/artifacts/pipeline/crash-HASH"), Some(Mode::Valid));
        assert_eq!(mode("semantics/minimized-from-HASH"), Some(Mode::Executable));
        for other in ["artifacts/parse/crash-HASH", "pipeline/crash-HASH.log", "pipeline/crash-report", "crash-HASH"] {
            assert_eq!(mode(other), None, "{other}");
        }
    }
}
