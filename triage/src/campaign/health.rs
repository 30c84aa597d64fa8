//! Whether the target is still the one that the campaign began with, and still works.

use std::fs::File;
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Result, bail, ensure};

use crate::exec::{self, Exit, RunOptions};
use crate::interrupt::Interrupted;
use crate::text::one_line;
use crate::tool::{Case, Target, first_error};

/// One failure may be the machine's.
const TRIES: usize = 3;

/// The context of an error after which nothing that the target does says anything about it.
#[derive(Debug, thiserror::Error)]
#[error("the campaign stopped, since its target is no longer what it was; the findings so far are stored")]
pub(super) struct TargetChanged;

/// A file's inode, size and time of change.
type Stamp = (u64, u64, i64, i64);

/// A file as the campaign first saw it.
struct Watched {
    path: PathBuf,
    stamp: Option<Stamp>,
    build_id: Option<Vec<u8>>,
}

impl Watched {
    fn new(path: PathBuf) -> Self {
        Self { stamp: stamp(&path), build_id: exec::build_id(&path), path }
    }

    /// A build system may touch a file, or link the same code again.
    fn ensure_same(&self) -> Result<()> {
        let now = stamp(&self.path);
        let is_same = now == self.stamp || self.build_id.is_some() && exec::build_id(&self.path) == self.build_id;
        ensure!(is_same, "{} was {}", self.path.display(), if now.is_some() { "replaced" } else { "deleted" });
        Ok(())
    }
}

pub(super) struct Health {
    /// The executable and its libraries.
    files: Vec<Watched>,
    /// What a script answers to `--version`. The files that it starts are unknown, so only running it tells.
    script_version: Option<String>,
    /// A case that the target has accepted.
    accepted: OnceLock<Case>,
}

impl Health {
    pub(super) fn of(target: &Target) -> Result<Self> {
        let (program, mut start) = (target.executor().program(), [0; 2]);
        let is_script = File::open(program).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *b"#!";
        let libraries = if is_script || target.is_built_in() { Vec::new() } else { target.executor().libraries()? };
        Ok(Self {
            files: libraries.into_iter().chain([program.to_owned()]).map(Watched::new).collect(),
            script_version: is_script.then(|| version(target)).transpose()?,
            accepted: OnceLock::new(),
        })
    }

    pub(super) fn files(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|file| file.path.as_path())
    }

    /// What tells this build from another with the same `--version`, without naming a path. `None` for a script.
    pub(super) fn build(&self) -> Option<String> {
        let stamps: Vec<_> = self.files.iter().map(|file| file.stamp).collect();
        self.script_version.is_none().then(|| format!("{stamps:?}"))
    }

    pub(super) fn note_accepted(&self, case: impl FnOnce() -> Case) {
        self.accepted.get_or_init(case);
    }

    /// Cheap enough to come before each finding.
    pub(super) fn ensure_same(&self, target: &Target) -> Result<()> {
        if self.script_version.is_some() { self.ensure_well(target) } else { fatal(self.compare_files()) }
    }

    pub(super) fn ensure_well(&self, target: &Target) -> Result<()> {
        fatal(self.compare_files())?;
        fatal((1..TRIES).fold(self.try_out(target), |tried, _| tried.or_else(|_| self.try_out(target))))
    }

    fn compare_files(&self) -> Result<()> {
        self.files.iter().try_for_each(Watched::ensure_same)
    }

    fn try_out(&self, target: &Target) -> Result<()> {
        target.ensure_works()?;
        if let Some(before) = &self.script_version {
            ensure!(version(target)? == *before, "{} was replaced: its --version has changed", target.name());
        }
        let Some(case) = self.accepted.get() else { return Ok(()) };
        let run = target.run(&case.input, &case.args, &RunOptions::question())?;
        if run.exit != Exit::Code(0) {
            let said = first_error(&run.stderr).map(|error| format!(": {}", one_line(error, 300))).unwrap_or_default();
            bail!("{} now ends with {} on a program that it accepted before{said}", target.name(), run.exit);
        }
        Ok(())
    }
}

fn fatal(result: Result<()>) -> Result<()> {
    result.map_err(|error| if error.is::<Interrupted>() { error } else { error.context(TargetChanged) })
}

fn stamp(path: &Path) -> Option<Stamp> {
    path.metadata().ok().map(|file| (file.ino(), file.size(), file.mtime(), file.mtime_nsec()))
}

fn version(target: &Target) -> Result<String> {
    Ok(target.ask(&["--version"])?.stdout)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_file_is_the_same_while_its_build_id_is() {
        let folder = tempfile::tempdir().unwrap();
        let (path, next) = (folder.path().join("tool"), folder.path().join("next"));
        let install = |source| fs::copy(source, &next).and_then(|_| fs::rename(&next, &path)).unwrap();
        install("/bin/sh");
        let watched = Watched::new(path.clone());
        install("/bin/sh");
        assert_eq!(watched.ensure_same().is_ok(), watched.build_id.is_some());
        install("/bin/cat");
        assert!(watched.ensure_same().unwrap_err().to_string().ends_with("was replaced"));
    }
}
