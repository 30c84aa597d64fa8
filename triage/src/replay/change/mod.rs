//! What a branch has changed: its tests and functions, where those lie in the tool, and which passes reach them.

mod cpp;
mod locate;
mod probe;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::git::Git;
use crate::{files, text};
pub(crate) use locate::{Located, Reach};
pub(crate) use probe::Aim;

const CPP: [&str; 7] = ["cpp", "cc", "cxx", "c", "h", "hpp", "inc"];
/// The mode that git gives a submodule.
const SUBMODULE: &str = "160000";

/// From where the branch left a revision to the files as they are now, committed or not.
pub(crate) struct Change {
    root: PathBuf,
    pub(crate) tests: Vec<PathBuf>,
    sources: Vec<Source>,
    /// Changed files with no test and no changed function, such as TableGen's, and submodules that could not be
    /// looked into. From the repository's root.
    pub(crate) others: Vec<String>,
}

struct Source {
    /// From the repository's root.
    path: String,
    text: String,
    file: cpp::File,
    /// Positions among the file's definitions.
    changed: Vec<usize>,
}

impl Change {
    /// In the repository that holds the current folder. Nothing in `store` is a part of it.
    pub(crate) fn since(revision: &str, store: &Path) -> Result<Self> {
        let root = Git::around(Path::new(".")).path("--show-toplevel");
        let git = Git::around(&root.context("--changed needs the current folder to be in a git repository")?);
        let bases =
            git.merge_bases(revision, "HEAD").with_context(|| format!("cannot tell where HEAD left {revision}"))?;
        let mut diff = Diff::default();
        diff.add(&git, "", &bases[0])?;
        let Diff { paths, before, closed_submodules } = diff;
        let store = store.canonicalize().ok();
        let mut change = Self { root: git.folder, tests: Vec::new(), sources: Vec::new(), others: closed_submodules };
        for path in paths {
            let whole = change.root.join(&path);
            if !whole.is_file() || store.as_ref().is_some_and(|store| whole.starts_with(store)) {
                continue;
            } else if crate::issue::holds_mlir(&whole) {
                change.tests.push(whole);
            } else if let Some(source) = Source::read(&whole, &path, &before)? {
                change.sources.push(source);
            } else {
                change.others.push(path);
            }
        }
        Ok(change)
    }

    /// Git lists no other folder as changed.
    pub(crate) fn is_submodule(&self, path: &str) -> bool {
        self.root.join(path).is_dir()
    }

    /// Every test that git knows of.
    pub(crate) fn all_tests(&self) -> Result<Vec<PathBuf>> {
        let tests = Git::around(&self.root).listed(&["ls-files", "-z", "*.mlir"])?;
        Ok(tests.iter().map(|path| self.root.join(path)).collect())
    }
}

/// The changed files of a repository and its submodules, from the outermost root.
#[derive(Default)]
struct Diff {
    paths: Vec<String>,
    /// The names and code of their old functions. One pool, so that one which has only moved has not changed.
    before: BTreeSet<(String, String)>,
    closed_submodules: Vec<String>,
}

impl Diff {
    /// `prefix` leads from the outermost root to that of `git`.
    fn add(&mut self, git: &Git, prefix: &str, base: &str) -> Result<()> {
        let diff = ["diff", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=untracked", "-z", base, "--"];
        for [entry, name] in git.listed(&diff)?.as_chunks().0 {
            let path = format!("{prefix}{name}");
            let [old_mode, mode, old, ..] = entry.trim_start_matches(':').split(' ').collect::<Vec<_>>()[..] else {
                bail!("cannot read git's diff of {path}");
            };
            if mode == SUBMODULE {
                let submodule = Git::pinned(&git.folder.join(name));
                if submodule.commit(old).is_ok() {
                    self.add(&submodule, &format!("{path}/"), old)?;
                } else {
                    tracing::warn!(
                        "the submodule {path} has changed, but its earlier commit is not here to compare with"
                    );
                    self.closed_submodules.push(path);
                }
                continue;
            }
            if is_cpp(name) && old_mode.starts_with("100") {
                let file = cpp::File::parse(&text::decode(&git.bytes(&["cat-file", "blob", old])?));
                self.before.extend(file.definitions.into_iter().map(|it| (it.name, it.code)));
            }
            self.paths.push(path);
        }
        // A new file belongs to the change if git knows its folder. Build folders and stores are not known.
        let new = git.listed(&["ls-files", "--others", "--exclude-standard", "--directory", "-z"])?;
        let new = new.iter().filter(|name| is_cpp(name) || crate::issue::holds_mlir(&git.folder.join(name)));
        self.paths.extend(new.map(|name| format!("{prefix}{name}")));
        Ok(())
    }
}

impl Source {
    /// `None` unless it has a function that is not among those from `before`.
    fn read(whole: &Path, path: &str, before: &BTreeSet<(String, String)>) -> Result<Option<Self>> {
        if !is_cpp(path) {
            return Ok(None);
        }
        let text = text::decode(&files::read(whole)?.bytes);
        let file = cpp::File::parse(&text);
        let is_new = |(_, it): &(_, &cpp::Definition)| !before.contains(&(it.name.clone(), it.code.clone()));
        let changed: Vec<_> =
            file.definitions.iter().enumerate().filter(is_new).map(|(position, _)| position).collect();
        Ok((!changed.is_empty()).then(|| Self { path: path.to_owned(), text, file, changed }))
    }
}

fn is_cpp(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| CPP.contains(&extension))
}
