//! Seed programs as they really are: folders of lit tests, with several programs a file.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;

use crate::target::Target;

const MARKER: &str = "// -----";
/// Larger programs run too slowly to be worth mutating.
const MAX_FILE_BYTES: u64 = 8 << 20;

/// Every `.mlir` and `.mlirbc` file under the folders, and every file that is named itself, in a fixed order.
pub(super) fn files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        path.metadata().with_context(|| format!("cannot read the seeds at {}", path.display()))?;
        let before = files.len();
        for entry in WalkDir::new(path).follow_links(true).sort_by_file_name() {
            match entry {
                Ok(entry) if entry.file_type().is_file() && (entry.depth() == 0 || is_program(entry.path())) => {
                    files.push(entry.into_path());
                }
                Ok(_) => {}
                Err(error) => tracing::warn!("skipped: {}", crate::text::one_line(&error.to_string(), 300)),
            }
        }
        ensure!(files.len() > before, "{} holds no .mlir file; give --seeds a folder of tests", path.display());
    }
    Ok(files)
}

fn is_program(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "mlir" || extension == "mlirbc")
}

pub(super) fn read(target: &Target, path: &Path) -> Result<String> {
    let size = path.metadata().with_context(|| format!("cannot read {}", path.display()))?.len();
    ensure!(size <= MAX_FILE_BYTES, "{} is larger than {} MiB", path.display(), MAX_FILE_BYTES >> 20);
    target.read_program(path)
}

/// The programs of a file, without comment lines.
pub(super) fn parts(text: &str) -> Vec<String> {
    let code = |(position, part): (usize, &str)| {
        let lines = part.lines().skip(usize::from(position > 0));
        let lines = lines.filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with("//"));
        lines.flat_map(|line| [line, "\n"]).collect::<String>()
    };
    text.split(MARKER).enumerate().map(code).filter(|part| !part.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_lose_comments_and_the_rest_of_the_marker_line() {
        let text = "// RUN: opt %s\r\nfirst\r\n\r\n// -------- more\n  // CHECK: x\nsecond\n// -----\n// nothing\n";
        assert_eq!(parts(text), ["first\n", "second\n"]);
    }
}
