//! Seed programs as they really are: folders of lit tests, with several programs a file.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::issue::{Folder, say_left_out};
use crate::tool::pack::split;
use crate::tool::{Kind, Target};

/// Larger programs run too slowly to be worth mutating.
const MAX_FILE_BYTES: u64 = 8 << 20;
const MAX_SHARED_BYTES: usize = 8 << 10;

/// Every file of MLIR under the folders, and every file that is named itself, in a fixed order.
pub(super) fn files(target: &Target, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        path.metadata().with_context(|| format!("cannot read the seeds at {}", path.display()))?;
        let Folder { mlir, mut llvm_ir, mut others } = Folder::read(path)?;
        if target.kind() != Kind::Translator {
            others.append(&mut llvm_ir);
        }
        let has_any = mlir.len() + llvm_ir.len() > 0;
        ensure!(
            has_any,
            "{} holds no .mlir file, nor any other with MLIR; give --seeds a folder of tests",
            path.display()
        );
        say_left_out(path, &others);
        files.extend(mlir);
    }
    Ok(files)
}

pub(super) fn llvm_ir_files(paths: &[PathBuf]) -> Vec<PathBuf> {
    paths.iter().flat_map(|path| Folder::read(path)).flat_map(|folder| folder.llvm_ir).collect()
}

pub(super) fn read(target: &Target, path: &Path) -> Result<String> {
    let size = path.metadata().with_context(|| format!("cannot read {}", path.display()))?.len();
    ensure!(size <= MAX_FILE_BYTES, "{} is larger than {} MiB", path.display(), MAX_FILE_BYTES >> 20);
    target.read_program(path)
}

/// The programs of a file, without comment lines.
pub(super) fn parts(text: &str) -> Vec<String> {
    let code = |part: &str| {
        let lines = part.lines().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with("//"));
        lines.flat_map(|line| [line, "\n"]).collect::<String>()
    };
    split::parts(text, None).map(code).filter(|part| !part.is_empty()).collect()
}

/// Each function of a part that has several, with everything else in that part. Top-level ops are told apart by
/// indentation, since the text cannot be parsed.
pub(super) fn functions(part: &str) -> Vec<String> {
    let mut items: Vec<String> = Vec::new();
    for line in part.split_inclusive('\n') {
        match items.last_mut() {
            Some(item)
                if !line.starts_with(['#', '!']) && !line.starts_with("func.func ") && !line.starts_with("module ") =>
            {
                item.push_str(line)
            }
            _ => items.push(line.to_owned()),
        }
    }
    let is_function = |item: &str| item.starts_with("func.func ") && item.trim_end().ends_with('}');
    let (functions, shared): (Vec<_>, Vec<_>) = (0..items.len()).partition(|&position| is_function(&items[position]));
    let shared_bytes: usize = shared.iter().map(|&position| items[position].len()).sum();
    let alone = |own: usize| {
        let (before, after) = shared.split_at(shared.partition_point(|&position| position < own));
        before.iter().chain([&own]).chain(after).map(|&position| &*items[position]).collect()
    };
    if functions.len() < 2 || shared_bytes > MAX_SHARED_BYTES {
        Vec::new()
    } else {
        functions.into_iter().map(alone).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_lose_comments_and_the_rest_of_the_marker_line() {
        let text = "// RUN: opt %s\r\nfirst\r\n\r\n// -------- more\n  // CHECK: x\nsecond\n// -----\n// nothing\n";
        assert_eq!(parts(text), ["first\n", "second\n"]);
    }

    #[test]
    fn functions_keep_aliases_and_declarations() {
        let (shared, first, second) =
            ("!t = i1\nfunc.func private @d()\n", "func.func @a() {\n^b:\n}\n", "func.func @b() {\n}\n");
        assert_eq!(functions(&[shared, first, second].concat()), [[shared, first].concat(), [shared, second].concat()]);
        assert!(functions(&[shared, first].concat()).is_empty());
    }
}
