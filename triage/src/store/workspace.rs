//! What campaigns on one tool keep so that they can resume: a corpus, and a cache of what they learned.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use super::Store;
use super::disk::{self, Digest, Writer};
use crate::tool::{Identity, Target};

const MAX_PROGRAMS: usize = 20_000;
const MAX_PROGRAM_BYTES: usize = 64 << 10;

#[derive(Clone, Debug)]
pub(crate) struct Workspace {
    pub(super) root: PathBuf,
    pub(super) folder: PathBuf,
    /// Names this process's campaign. Later campaigns sort later.
    pub(super) campaign: String,
}

impl Store {
    /// That of the campaigns on this tool.
    pub(crate) fn workspace_of(&self, target: &Target) -> Workspace {
        self.workspace(&Workspace::name_for(target.identity()))
    }

    /// `name` says which tool the content suits, such as `mlir-opt-22`.
    pub(crate) fn workspace(&self, name: &str) -> Workspace {
        let folder = self.root.join("campaigns").join(file_name(name));
        Workspace { root: self.root.clone(), folder, campaign: format!("{:015}-{}", self.opened.0, self.counter) }
    }

    pub(super) fn workspace_names(&self) -> Result<Vec<String>> {
        let entries = disk::entries(&self.root.join("campaigns"))?;
        Ok(entries.into_iter().filter(|(_, path)| path.is_dir()).map(|(name, _)| name).collect())
    }

    pub(super) fn merge_workspaces(&self, other: &Self) -> Result<()> {
        for name in other.workspace_names()? {
            let (ours, theirs) = (self.workspace(&name), other.workspace(&name));
            ours.change_corpus(&theirs.corpus()?, &[])?;
            ours.merge_statistics(&theirs)?;
        }
        Ok(())
    }
}

impl Workspace {
    pub(crate) fn name_for(tool: &Identity) -> String {
        file_name(tool.name().rsplit('/').next().unwrap_or_default())
    }

    /// Every program of the corpus. One that a power cut damaged is left out.
    pub(crate) fn corpus(&self) -> Result<Vec<String>> {
        let files = disk::entries(&self.folder.join("corpus"))?;
        let read = |(name, path): &(String, PathBuf)| {
            disk::read_verified(path, &Digest::try_from(name.strip_suffix(".mlir")?.to_owned()).ok()?).ok()
        };
        Ok(files.iter().filter_map(read).collect())
    }

    /// Adds and removes programs, by their text. Past the corpus's bounds the largest go. This lists the folder, so
    /// call it with a batch.
    pub(crate) fn change_corpus(&self, add: &[String], remove: &[String]) -> Result<()> {
        let folder = self.folder.join("corpus");
        let path = |program: &str| folder.join(format!("{}.mlir", Digest::of(program)));
        let writer = Writer::lock(&self.root)?;
        for program in remove {
            // Another campaign may have removed it.
            let _ = fs::remove_file(path(program));
        }
        for program in add.iter().filter(|program| program.len() <= MAX_PROGRAM_BYTES) {
            let path = path(program);
            if !fs::metadata(&path).is_ok_and(|file| file.len() == program.len() as u64) {
                writer.write_expendable(&path, program.as_bytes())?;
            }
        }
        let mut files = disk::entries(&folder)?;
        if files.len() > MAX_PROGRAMS {
            files.sort_by_cached_key(|(_, path)| fs::metadata(path).map_or(0, |file| file.len()));
            files[MAX_PROGRAMS..].iter().try_for_each(|(_, path)| fs::remove_file(path))?;
        }
        Ok(())
    }

    /// Something that can be worked out again. It is not merged, and the last writer wins.
    pub(crate) fn cached(&self, name: &str) -> Option<Vec<u8>> {
        fs::read(self.cache_path(name)).ok()
    }

    pub(crate) fn cache(&self, name: &str, content: &[u8]) -> Result<()> {
        Writer::lock(&self.root)?.write(&self.cache_path(name), content)
    }

    fn cache_path(&self, name: &str) -> PathBuf {
        self.folder.join("cache").join(file_name(name))
    }
}

fn file_name(name: &str) -> String {
    let safe = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
    name.chars().take(100).map(safe).collect()
}
