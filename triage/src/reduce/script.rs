//! An interestingness script, as llvm-reduce, C-Vise and mlir-reduce take one.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::exec::{self, Exit, Job, Limits, Run};
use crate::text::one_line;
use crate::tool::Case;

/// What a shell exits with when it cannot run a command.
const CANNOT_RUN: [i32; 2] = [126, 127];

pub(crate) struct Script {
    path: PathBuf,
    file_name: String,
    /// mlir-reduce's convention: a status other than 0 means interesting.
    is_inverted: bool,
    /// Its arguments are an opt tool's flags, and are reduced too.
    pub(super) takes_passes: bool,
}

impl Script {
    /// The script will find each candidate under the file name of `input`.
    pub(crate) fn new(path: &Path, input: &Path, is_inverted: bool, takes_passes: bool) -> Result<Self> {
        let path = if path.exists() { path.to_owned() } else { which::which(path).unwrap_or_else(|_| path.to_owned()) };
        ensure!(path.is_file(), "cannot find the script {}", path.display());
        let runnable = rustix::fs::access(&path, rustix::fs::Access::EXEC_OK).is_ok();
        ensure!(runnable, "the script {} is not executable; run chmod +x on it", path.display());
        let file_name = input.file_name().and_then(|name| name.to_str()).filter(|name| *name != "-");
        let file_name = file_name.unwrap_or("input.mlir").to_owned();
        Ok(Self { path: std::path::absolute(path)?, file_name, is_inverted, takes_passes })
    }

    /// The candidate is in the working folder, for C-Vise's scripts, and its whole path is the last argument, for
    /// those of llvm-reduce and mlir-reduce.
    pub(super) fn run(&self, case: &Case, limits: Limits) -> Result<Run> {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", r#"file="$PWD/$1"; shift; exec "$0" "$@" "$file""#]);
        command.arg(&self.path).arg(&self.file_name).args(&case.args);
        let files = [(self.file_name.as_str(), case.input.as_bytes())];
        exec::run(Job { files: &files, ..Job::new(command, limits) })
    }

    pub(super) fn accepts(&self, exit: Exit) -> bool {
        matches!(exit, Exit::Code(code) if (code == 0) != self.is_inverted && !CANNOT_RUN.contains(&code))
    }

    /// Why the original may not be interesting.
    pub(super) fn describe(&self, run: &Run) -> String {
        let advice = match run.exit {
            Exit::Code(code) if CANNOT_RUN.contains(&code) => {
                "It could not run a command. It starts in a scratch folder, so it needs whole paths."
            }
            Exit::Code(_) if self.is_inverted => {
                "If status 0 means interesting, as for llvm-reduce and C-Vise, leave out --invert-test."
            }
            Exit::Code(_) => {
                "Status 0 means interesting. If the script was written for mlir-reduce, add --invert-test."
            }
            Exit::TimedOut => "Raise --timeout if it needs longer.",
            Exit::OutOfMemory => "Raise --memory if it needs more.",
            Exit::Signal(_) => "It has to exit by itself.",
        };
        let said = run.stderr.lines().rfind(|line| !line.trim().is_empty());
        let said = said.map(|line| format!(", saying `{}`", one_line(line, 200))).unwrap_or_default();
        format!("the script ended with {}{said}\n{advice}", run.exit)
    }
}
