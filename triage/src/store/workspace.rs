//! What campaigns on one tool keep so that they can resume: a corpus, scores, and a cache.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use super::disk::{self, Digest, Writer};
use super::{Store, warn_skipped};

const MAX_PROGRAMS: usize = 20_000;
const MAX_PROGRAM_BYTES: usize = 64 << 10;
const MAX_SCORES: usize = 200_000;

pub(crate) type Scores = BTreeMap<String, u64>;

#[derive(Clone, Debug)]
pub(crate) struct Workspace {
    root: PathBuf,
    folder: PathBuf,
}

impl Store {
    /// `name` says which tool the content suits, such as `mlir-opt-22`.
    pub(crate) fn workspace(&self, name: &str) -> Workspace {
        Workspace { root: self.root.clone(), folder: self.root.join("campaigns").join(file_name(name)) }
    }

    pub(super) fn merge_workspaces(&self, other: &Self) -> Result<()> {
        for (name, _) in disk::entries(&other.root.join("campaigns"))?.into_iter().filter(|(_, path)| path.is_dir()) {
            let (ours, theirs) = (self.workspace(&name), other.workspace(&name));
            ours.change_corpus(&theirs.corpus()?, &[])?;
            for (file, _) in disk::entries(&theirs.folder.join("scores"))? {
                let Some(table) = file.strip_suffix(".json") else { continue };
                ours.raise_scores(table, &theirs.scores(table))?;
            }
        }
        Ok(())
    }
}

impl Workspace {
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

    /// A table of what was learned. One that is missing or damaged is empty, and will be learned again.
    pub(crate) fn scores(&self, table: &str) -> Scores {
        disk::read_json(&self.scores_path(table)).inspect_err(warn_skipped).ok().flatten().unwrap_or_default()
    }

    /// Raises each stored score to the given one. A maximum, unlike a sum, can be merged twice without harm.
    pub(crate) fn raise_scores(&self, table: &str, scores: &Scores) -> Result<()> {
        let writer = Writer::lock(&self.root)?;
        let mut stored = self.scores(table);
        for (key, &score) in scores {
            let own = stored.entry(key.clone()).or_default();
            *own = score.max(*own);
        }
        if stored.len() > MAX_SCORES {
            let mut ranked = Vec::from_iter(stored);
            ranked.sort_by_key(|&(_, score)| std::cmp::Reverse(score));
            stored = ranked.into_iter().take(MAX_SCORES).collect();
        }
        writer.write_json(&self.scores_path(table), &stored)
    }

    fn scores_path(&self, table: &str) -> PathBuf {
        self.folder.join("scores").join(format!("{}.json", file_name(table)))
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
