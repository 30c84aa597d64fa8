//! Which files of a folder are tests. Projects name them as they like, so this goes by what a file holds.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Features, Test, program};
use crate::files::{self, Member};
use crate::text::{decode, one_line};
use crate::tool::{Kind, is_llvm_ir};

/// A test's first op may come after many `CHECK` lines.
const HEAD_BYTES: u64 = 256 << 10;
const MOST_ENDINGS_NAMED: usize = 4;

#[derive(Default)]
pub(crate) struct Folder {
    pub(crate) mlir: Vec<PathBuf>,
    pub(crate) llvm_ir: Vec<PathBuf>,
    pub(crate) others: Vec<PathBuf>,
}

impl Folder {
    /// A file that is named itself is never left out.
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let mut folder = Self::default();
        for file in files::under(path, |file| !file.strip_prefix(path).is_ok_and(is_left_by_lit))? {
            let list = match Content::of(&file) {
                Content::LlvmIr => &mut folder.llvm_ir,
                Content::Other if file != path => &mut folder.others,
                _ => &mut folder.mlir,
            };
            list.push(file);
        }
        Ok(folder)
    }

    /// The tests of any tool.
    pub(crate) fn tests(self, path: &Path) -> Vec<PathBuf> {
        let (mut all, others): (Vec<_>, Vec<_>) =
            self.others.into_iter().partition(|file| file.extension().is_some_and(|end| end == "zip"));
        all.extend(self.mlir.into_iter().chain(self.llvm_ir));
        all.sort();
        say_left_out(path, &others);
        all
    }
}

#[derive(PartialEq)]
enum Content {
    Mlir,
    LlvmIr,
    Other,
    /// It is taken as a test, so that reading it gives the reason.
    Unreadable,
}

impl Content {
    fn of(file: &Path) -> Self {
        if files::is_named_program(file) {
            return Self::Mlir;
        }
        let Some(head) = file.is_file().then(|| head(file)).flatten() else { return Self::Unreadable };
        match decode(&head.bytes) {
            _ if head.is_bytecode() => Self::Mlir,
            text if is_llvm_ir(&text) => Self::LlvmIr,
            text if is_mlir(&text) => Self::Mlir,
            _ => Self::Other,
        }
    }
}

pub(crate) fn holds_mlir(file: &Path) -> bool {
    Content::of(file) == Content::Mlir
}

/// Tells the user of files that hold no program, by their commonest endings.
pub(crate) fn say_left_out(folder: &Path, files: &[PathBuf]) {
    let mut counts = BTreeMap::<_, usize>::new();
    for file in files {
        let ending = file.extension().map_or("without an ending".into(), |end| format!(".{}", end.display()));
        *counts.entry(one_line(&ending, 20)).or_default() += 1;
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    let named = counts.iter().take(MOST_ENDINGS_NAMED).map(|(ending, count)| format!("{count} {ending}"));
    let named = Vec::from_iter(named.chain((counts.len() > MOST_ENDINGS_NAMED).then(|| "others".to_owned())));
    if !files.is_empty() {
        tracing::warn!("left out of {}, since they hold no MLIR: {}", folder.display(), named.join(", "));
    }
}

/// lit keeps a test's `%t` and its script in `Output`, beside the tests unless it has a build folder.
fn is_left_by_lit(file: &Path) -> bool {
    let mut names = file.iter().skip_while(|name| *name != "Output").skip(1).map(|name| name.to_string_lossy());
    names.any(|name| name.contains(".tmp") || name.ends_with(".script"))
}

fn head(path: &Path) -> Option<Member> {
    let mut bytes = Vec::new();
    File::open(path).ok()?.take(HEAD_BYTES).read_to_end(&mut bytes).ok()?;
    Some(Member { name: String::new(), bytes })
}

fn is_mlir(text: &str) -> bool {
    let is_given_to_a_tool = || {
        let mut commands = Test::read(text, Features::default()).commands.into_iter();
        commands.any(|it| it.omission.is_none() && it.invocations[0].tool.as_deref().and_then(Kind::of_name).is_some())
    };
    // C and C++ have the same comments, and a front end feeds their tests to the tool.
    !text.contains('\0')
        && (program::starts_as_mlir(text)
            || text.trim_start().starts_with("//") && text.contains("RUN:") && is_given_to_a_tool())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_are_told_apart_by_what_they_hold() {
        let root = tempfile::tempdir().unwrap();
        let files = [
            ("a.fir", "\u{feff}// A test.\r\n\r\nfunc.func @f() {\r\n}\r\n"),
            ("b.test", "// RUN: x-opt %s\nodd syntax\n"),
            ("c.cpp", "// RUN: clang -emit-cir %s -o - | x-opt\nint main() {}\n"),
            ("d.f90", "! RUN: bbc %s -o - | fir-opt\nend\n"),
            ("e.txt", "; RUN: mlir-translate --import-llvm %s\ndefine void @f() {\n}\n"),
            ("lit.cfg.py", "config.suffixes = ['.fir']\n"),
            ("Output/b.test.tmp.generic", "func.func @f() {\n}\n"),
            ("Output/b.test.script", "x-opt b.test\n"),
        ];
        std::fs::create_dir(root.path().join("Output")).unwrap();
        files.iter().for_each(|(name, text)| std::fs::write(root.path().join(name), text).unwrap());
        let Folder { mlir, llvm_ir, others } = Folder::read(root.path()).unwrap();
        let names = |list: Vec<PathBuf>| {
            Vec::from_iter(list.iter().map(|it| it.file_name().unwrap().to_str().unwrap())).join(" ")
        };
        assert_eq!([mlir, llvm_ir, others].map(names), ["a.fir b.test", "e.txt", "c.cpp d.f90 lit.cfg.py"]);
    }
}
