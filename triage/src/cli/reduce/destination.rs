//! The output file, which holds a whole result at every moment.

use std::cell::RefCell;
use std::fs;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::{Args, Source};
use crate::cli::write_file;
use crate::text::shell_command;
use crate::tool::Case;

const STANDARD_STREAM: &str = "-";

pub(super) struct Destination {
    path: PathBuf,
    /// The words that start the target. A script does not tell them.
    tool: Option<Vec<String>>,
    written: RefCell<Option<Case>>,
}

impl Destination {
    pub(super) fn new(args: &Args, source: &Source) -> Result<Self> {
        let path = args.output.clone().unwrap_or_else(|| match &source.bucket {
            Some(bucket) => format!("{}.reduced.mlir", bucket.id).into(),
            None if args.input == Path::new(STANDARD_STREAM) => "reduced.mlir".into(),
            None => args.input.with_extension("reduced.mlir"),
        });
        let identity = |path: &Path| fs::metadata(path).ok().map(|file| (file.dev(), file.ino()));
        let is_input = identity(&path).is_some_and(|file| Some(file) == identity(&args.input));
        ensure!(!is_input, "{} is the input, which is never overwritten; name another file with -o", path.display());
        ensure!(!path.is_dir(), "{} is a folder; name a file with -o", path.display());
        ensure!(
            !args.format.json || path != Path::new(STANDARD_STREAM),
            "--json needs standard output, so -o cannot be `-`"
        );
        let tool = args.test.is_none().then(|| source.target.identity().words());
        Ok(Self { path, tool, written: RefCell::default() })
    }

    /// `None` is standard output.
    pub(super) fn path(&self) -> Option<&Path> {
        Some(&*self.path).filter(|path| *path != Path::new(STANDARD_STREAM))
    }

    pub(super) fn has_command(&self) -> bool {
        self.tool.is_some()
    }

    /// A pipe or a device cannot take a result back, so it gets only the last one.
    fn is_stream(&self) -> bool {
        self.path().is_none_or(|path| fs::metadata(path).is_ok_and(|file| !file.is_file()))
    }

    pub(super) fn keep(&self, case: &Case) -> Result<()> {
        if self.written.borrow().as_ref() != Some(case) && !self.is_stream() {
            self.replace(&self.text(case)).with_context(|| format!("cannot write {}", self.path.display()))?;
            self.written.replace(Some(case.clone()));
        }
        Ok(())
    }

    pub(super) fn finish(&self, case: &Case) -> Result<()> {
        if self.is_stream() { write_file(&self.path, &self.text(case)) } else { self.keep(case) }
    }

    fn text(&self, case: &Case) -> String {
        let Some(tool) = &self.tool else { return case.input.clone() };
        let for_lit = |words: &[String]| shell_command(words).replace('%', "%%");
        let command = format!("{} %s {}", for_lit(tool), for_lit(&case.args));
        let program: String = case.input.split_inclusive('\n').filter(|line| !line.starts_with("// RUN:")).collect();
        format!("// RUN: {}\n{program}", command.trim_end())
    }

    fn replace(&self, text: &str) -> Result<()> {
        let path = fs::canonicalize(&self.path).or_else(|_| std::path::absolute(&self.path))?;
        let folder = path.parent().context("it has no folder")?;
        let mut file = tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o666)).tempfile_in(folder)?;
        file.write_all(text.as_bytes())?;
        file.persist(&path)?;
        Ok(())
    }
}
