//! The one place that runs git.
//!
//! Under a hook or an alias, git's variables name the user's own tree and index, so nothing here inherits them.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

use crate::interrupt;

/// They overrule those of the user's that would reach into other checkouts, start programs or change what is printed.
const SETTINGS: [&str; 10] = [
    "color.ui=false",
    "core.fsmonitor=",
    "core.hooksPath=/dev/null",
    "core.sparseCheckout=false",
    "diff.autoRefreshIndex=true",
    "gc.auto=0",
    "i18n.logOutputEncoding=UTF-8",
    "log.showSignature=false",
    "maintenance.auto=false",
    "submodule.recurse=false",
];

/// A program that inherits none of git's variables.
pub(super) fn isolated(program: &str) -> Command {
    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_bytes().starts_with(b"GIT_")) {
        command.env_remove(name);
    }
    command.stdin(Stdio::null());
    command
}

pub(super) struct Git {
    pub(super) folder: PathBuf,
    is_pinned: bool,
}

impl Git {
    /// The repository that holds `folder`.
    pub(super) fn around(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), is_pinned: false }
    }

    /// The checkout whose root is `folder`. Neither `core.worktree` nor a lost `.git` leads to another.
    pub(super) fn pinned(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), is_pinned: true }
    }

    pub(super) fn bytes(&self, args: &[impl AsRef<OsStr>]) -> Result<Vec<u8>> {
        let mut git = isolated("git");
        git.arg("-C").arg(&self.folder).args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
        if self.is_pinned {
            git.args(["--git-dir=.git", "--work-tree=."]);
        }
        let ran = git.args(args).output().context("cannot run git")?;
        interrupt::check()?;
        if !ran.status.success() {
            let said = String::from_utf8_lossy(&ran.stderr);
            let why = if said.trim().is_empty() { ran.status.to_string() } else { said.trim().to_owned() };
            bail!("git {} failed: {why}", args[0].as_ref().display());
        }
        Ok(ran.stdout)
    }

    pub(super) fn run(&self, args: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes(args)?).trim().to_owned())
    }

    /// The folder that `git rev-parse` gives for an option.
    pub(super) fn path(&self, option: &str) -> Result<PathBuf> {
        let mut path = self.bytes(&["rev-parse", "--path-format=absolute", option])?;
        path.pop_if(|last| *last == b'\n');
        Ok(OsString::from_vec(path).into())
    }

    /// What a command with `-z` lists.
    pub(super) fn listed(&self, args: &[&str]) -> Result<Vec<String>> {
        let listed = self.bytes(args)?;
        Ok(String::from_utf8_lossy(&listed).split_terminator('\0').map(str::to_owned).collect())
    }

    pub(super) fn commit(&self, revision: &str) -> Result<String> {
        self.run(&["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")])
    }

    /// The last commits that two revisions share. There is at least one.
    pub(super) fn merge_bases(&self, one: &str, other: &str) -> Result<Vec<String>> {
        match self.run(&["merge-base", "--all", "--end-of-options", one, other]) {
            Ok(bases) => Ok(bases.lines().map(str::to_owned).collect()),
            Err(error) if self.run(&["rev-parse", "--is-shallow-repository"])? == "true" => {
                Err(error.context("the clone is shallow, so fetch more of its history"))
            }
            Err(error) => Err(error),
        }
    }
}
