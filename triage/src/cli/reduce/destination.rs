//! The output file, which holds a whole result at every moment.

use std::cell::{OnceCell, RefCell};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::{Args, Source};
use crate::cli::output::file::{STANDARD_STREAM, content_of, is_stream, numbered, write_new, write_numbered};
use crate::cli::write_file;
use crate::render::lit_command;
use crate::tool::{Case, is_llvm_ir};

/// These say what form a file has. Any other ending, as in `crash.1`, tells files apart.
const FORMATS: [&str; 10] = ["mlir", "mlirbc", "md", "eml", "txt", "log", "html", "json", "gz", "zip"];

pub(super) struct Destination {
    /// The user's name for the file, or else the first of ours.
    path: PathBuf,
    is_named_by_user: bool,
    /// The words that start the target. A script does not tell them.
    tool: Option<Vec<String>>,
    /// Where the best result so far is, and its text.
    written: RefCell<Option<(PathBuf, String)>>,
    finished: OnceCell<PathBuf>,
}

impl Destination {
    pub(super) fn new(args: &Args, source: &Source) -> Result<Self> {
        let path = args.output.clone().unwrap_or_else(|| match &source.bucket {
            Some(bucket) => format!("{}.reduced.mlir", bucket.id).into(),
            None => name_for(&args.input),
        });
        let is_named_by_user = args.output.is_some();
        if is_named_by_user {
            let identity = |path: &Path| fs::metadata(path).ok().map(|file| (file.dev(), file.ino()));
            let is_input = identity(&path).is_some_and(|file| Some(file) == identity(&args.input));
            let name = path.display();
            ensure!(!is_input, "{name} is the input, which is never overwritten; name another file with -o");
            ensure!(!path.is_dir(), "{name} is a folder; name a file with -o");
        }
        ensure!(
            !args.format.json || path != Path::new(STANDARD_STREAM),
            "--json needs standard output, so -o cannot be `-`"
        );
        let tool = args.test.is_none().then(|| source.target.identity().words());
        Ok(Self { path, is_named_by_user, tool, written: RefCell::default(), finished: OnceCell::new() })
    }

    /// Where the finished result is. `None` is standard output.
    pub(super) fn path(&self) -> Option<&Path> {
        Some(self.finished.get().unwrap_or(&self.path).as_path()).filter(|path| *path != Path::new(STANDARD_STREAM))
    }

    pub(super) fn has_command(&self) -> bool {
        self.tool.is_some()
    }

    /// A stream gets only the last result.
    fn is_stream(&self) -> bool {
        self.is_named_by_user && is_stream(&self.path)
    }

    pub(super) fn keep(&self, case: &Case) -> Result<()> {
        let (text, mut written) = (self.text(case), self.written.borrow_mut());
        if self.is_stream() || written.as_ref().is_some_and(|(_, earlier)| *earlier == text) {
            return Ok(());
        }
        let own = written.take().filter(|(path, earlier)| content_of(path).as_ref() == Some(earlier));
        let path = match own.map(|(path, _)| path).or(self.is_named_by_user.then(|| self.path.clone())) {
            Some(path) => write_file(&path, &text).map(|()| path)?,
            None => write_numbered(&self.path, |path| write_new(path, &text))?,
        };
        *written = Some((path, text));
        Ok(())
    }

    pub(super) fn finish(&self, case: &Case) -> Result<()> {
        if self.is_stream() {
            return write_file(&self.path, &self.text(case));
        }
        self.keep(case)?;
        if let Some((own, text)) = self.written.take().filter(|_| !self.is_named_by_user) {
            // Reducing the same thing again should not pile up copies.
            let is_same = |path: &PathBuf| content_of(path).as_ref() == Some(&text);
            let earlier = numbered(&self.path).take_while(|path| *path != own).find(is_same);
            if earlier.is_some() && is_same(&own) {
                fs::remove_file(&own)?;
            }
            self.finished.get_or_init(|| earlier.unwrap_or(own));
        }
        Ok(())
    }

    fn text(&self, case: &Case) -> String {
        let Some(tool) = &self.tool else { return case.input.clone() };
        let start = if is_llvm_ir(&case.input) { "; RUN:" } else { "// RUN:" };
        let program: String = case.input.split_inclusive('\n').filter(|line| !line.starts_with(start)).collect();
        format!("{start} {}\n{program}", lit_command(tool, "%s", &case.args))
    }
}

fn name_for(input: &Path) -> PathBuf {
    if is_stream(input) {
        return "reduced.mlir".into();
    }
    if let Some(own) = input.extension().filter(|end| *end == "ll" || *end == "fir") {
        return input.with_extension(format!("reduced.{}", own.display()));
    }
    let has_format = input.extension().is_some_and(|end| FORMATS.iter().any(|format| end == *format));
    let mut name = if has_format { input.with_extension("") } else { input.to_owned() }.into_os_string();
    name.push(".reduced.mlir");
    name.into()
}
