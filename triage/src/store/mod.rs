//! A plain folder of findings that survives kills and full disks, and that campaigns can share. See docs/store.md.

mod bucket;
mod disk;
#[cfg(test)]
pub(crate) mod tests;
mod workspace;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::signature::Signature;
use crate::text::one_line;
use crate::tool::{Case, Identity, Target};
use crate::verdict::Failure;
pub(crate) use bucket::{Bucket, Example, Marks, Standing, Status, Time};
use disk::{Digest, Writer};
pub(crate) use workspace::Workspace;

const FORMAT: u64 = 1;
const HEADER_FILE: &str = "store.json";
const BUCKET_FILE: &str = "bucket.json";
const LOG_END_BYTES: usize = 64 << 10;

/// Contents by name.
type Files = BTreeMap<String, String>;

#[derive(Serialize, Deserialize)]
struct Header {
    format: u64,
    #[serde(default)]
    created_by: String,
}

#[derive(Clone, Debug)]
pub(crate) struct Finding {
    pub(crate) signature: Signature,
    pub(crate) case: Case,
    pub(crate) log: String,
    /// Hits to add: 0 for a better example of a failure that was counted already.
    pub(crate) count: u64,
    pub(crate) marks: Marks,
    pub(crate) target: Identity,
}

impl Finding {
    /// One hit.
    pub(crate) fn new(target: &Target, case: Case, Failure { signature, log }: Failure, marks: Marks) -> Self {
        Self { signature, case, log, count: 1, marks, target: target.identity().clone() }
    }
}

pub(crate) struct Recorded {
    pub(crate) bucket: Bucket,
    pub(crate) is_new: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Store {
    root: PathBuf,
    /// The name under which this process counts hits.
    counter: String,
}

impl Store {
    pub(crate) fn open(root: &Path) -> Result<Self> {
        let Some(header) = disk::read_json::<Header>(&root.join(HEADER_FILE))? else {
            // Making a store takes two steps, and a kill may fall between them.
            ensure!(
                root.is_dir() && disk::entries(root)?.is_empty(),
                "there is no store at {}\nName one with --store, or start one with `shakedown fuzz`.",
                root.display()
            );
            return Ok(Self::at(root));
        };
        ensure!(
            header.format == FORMAT,
            "{} is a store of format {}, made by {}, and this is shakedown {}, which reads format {FORMAT}\nUpgrade \
             shakedown, or name another folder with --store.",
            root.display(),
            header.format,
            one_line(&header.created_by, 60),
            env!("CARGO_PKG_VERSION"),
        );
        Ok(Self::at(root))
    }

    pub(crate) fn open_or_create(root: &Path) -> Result<Self> {
        let header = root.join(HEADER_FILE);
        // In this order, since another campaign may be making the same store.
        let is_empty = disk::entries(root)?.is_empty();
        if !header.exists() {
            ensure!(is_empty, "{} holds other files and is not a store; name a new or empty folder", root.display());
            disk::create_folder(root).map_err(|error| disk::explain(error, root))?;
            let created_by = concat!("shakedown ", env!("CARGO_PKG_VERSION")).to_owned();
            Writer::lock(root)?.write_json(&header, &Header { format: FORMAT, created_by })?;
        }
        Self::open(root)
    }

    pub(crate) fn is_at(root: &Path) -> bool {
        root.join(HEADER_FILE).is_file()
    }

    fn at(root: &Path) -> Self {
        // The standard library seeds this from the system, so jobs that start together on a cluster still differ.
        let random = std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), ());
        Self { root: root.to_owned(), counter: format!("{random:016x}") }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.root
    }

    /// Adds a finding to its bucket. When this returns the finding is on disk, and may be announced.
    pub(crate) fn record(&self, finding: &Finding) -> Result<Recorded> {
        let log = both_ends(&finding.log);
        let example = Example {
            input: Digest::of(&finding.case.input),
            input_bytes: finding.case.input.len(),
            args: finding.case.args.clone(),
            log: Digest::of(&log),
            marks: finding.marks,
            target: finding.target.clone(),
        };
        let files = Files::from([(example.input_file(), finding.case.input.clone()), (example.log_file(), log)]);
        let writer = Writer::lock(&self.root)?;
        let id = finding.signature.id();
        let existing = self.bucket_unless_damaged(&id)?;
        let is_new = existing.is_none();
        let now = Time::now();
        let mut bucket = existing.unwrap_or_else(|| Bucket {
            folder: self.bucket_folder(&id),
            id,
            signature: finding.signature.clone(),
            first_seen: now,
            last_seen: now,
            hits: BTreeMap::new(),
            examples: Vec::new(),
            decision: None,
            fix: None,
        });
        bucket.offer(&[example]);
        self.count(&mut bucket, finding.count.max(is_new.into()));
        commit(&writer, &bucket, &files)?;
        Ok(Recorded { bucket, is_new })
    }

    /// A campaign should not end over a record that somebody broke, so that bucket is put aside and starts again.
    fn bucket_unless_damaged(&self, id: &str) -> Result<Option<Bucket>> {
        match self.bucket(id) {
            Err(error) if error.is::<serde_json::Error>() => {
                let aside = self.root.join(format!("damaged-{id}-{}", Time::now().0));
                fs::rename(self.bucket_folder(id), &aside).map_err(|error| disk::explain(error, &aside))?;
                tracing::warn!("bucket {id} was damaged, and is now in {}", aside.display());
                Ok(None)
            }
            result => result,
        }
    }

    /// Counts more hits of a bucket that exists. It waits for the disk, so gather hits first.
    pub(crate) fn add_hits(&self, id: &str, hits: u64) -> Result<Bucket> {
        self.update(id, |bucket| self.count(bucket, hits))
    }

    fn count(&self, bucket: &mut Bucket, hits: u64) {
        if hits > 0 {
            let own = bucket.hits.entry(self.counter.clone()).or_default();
            *own = own.saturating_add(hits);
            bucket.see_now();
        }
    }

    pub(crate) fn update(&self, id: &str, change: impl FnOnce(&mut Bucket)) -> Result<Bucket> {
        let writer = Writer::lock(&self.root)?;
        let mut bucket =
            self.bucket(id)?.with_context(|| format!("bucket {id} is gone from {}", self.root.display()))?;
        change(&mut bucket);
        commit(&writer, &bucket, &Files::new())?;
        Ok(bucket)
    }

    fn bucket_folder(&self, id: &str) -> PathBuf {
        self.root.join("buckets").join(id)
    }

    /// The bucket with exactly this id.
    pub(crate) fn bucket(&self, id: &str) -> Result<Option<Bucket>> {
        let folder = self.bucket_folder(id);
        let Some(bucket) = disk::read_json::<Bucket>(&folder.join(BUCKET_FILE))? else { return Ok(None) };
        ensure!(!bucket.examples.is_empty(), "{} is damaged: it lists no example", folder.join(BUCKET_FILE).display());
        Ok(Some(Bucket { id: id.to_owned(), folder, ..bucket }))
    }

    /// Every bucket, by id. One that was damaged from outside is left out with a warning.
    pub(crate) fn buckets(&self) -> Result<Vec<Bucket>> {
        let readable = |id: &str| self.bucket(id).inspect_err(warn_skipped).ok().flatten();
        Ok(self.ids()?.iter().filter_map(|id| readable(id)).collect())
    }

    pub(crate) fn ids(&self) -> Result<Vec<String>> {
        Ok(disk::entries(&self.root.join("buckets"))?.into_iter().map(|(id, _)| id).collect())
    }

    /// The one bucket whose id starts with `prefix`.
    pub(crate) fn find(&self, prefix: &str) -> Result<Bucket> {
        let ids = self.ids()?.into_iter().filter(|id| !prefix.is_empty() && id.starts_with(prefix));
        let mut found = ids.filter_map(|id| self.bucket(&id).transpose()).take(6).collect::<Result<Vec<_>>>()?;
        if found.len() > 1 {
            let ids: Vec<_> = found.iter().map(|bucket| bucket.id.as_str()).collect();
            bail!("{prefix} starts the ids of several buckets, such as {}; give more of it", ids.join(", "));
        }
        found
            .pop()
            .with_context(|| format!("{} has no bucket {prefix}; `shakedown list` shows the ids", self.root.display()))
    }

    /// Takes in everything that `other` holds, and returns how many of its buckets were new here.
    pub(crate) fn merge(&self, other: &Self) -> Result<usize> {
        let mut new = 0;
        for id in other.ids()? {
            let Some((theirs, files)) = other.bucket_with_files(&id)? else { continue };
            let writer = Writer::lock(&self.root)?;
            let before = self.bucket(&id)?;
            new += usize::from(before.is_none());
            let mut bucket =
                before.clone().unwrap_or_else(|| Bucket { folder: self.bucket_folder(&id), ..theirs.clone() });
            bucket.absorb(&theirs);
            if before.as_ref() != Some(&bucket) {
                commit(&writer, &bucket, &files)?;
            }
        }
        self.merge_workspaces(other)?;
        Ok(new)
    }

    fn bucket_with_files(&self, id: &str) -> Result<Option<(Bucket, Files)>> {
        let read = || {
            let Some(bucket) = self.bucket(id)? else { return Ok(None) };
            let mut files = Files::new();
            for example in bucket.examples() {
                files.insert(example.input_file(), bucket.case(example)?.input);
                files.insert(example.log_file(), bucket.log(example)?);
            }
            anyhow::Ok(Some((bucket, files)))
        };
        // A campaign that is still running may have replaced an example in between.
        read().or_else(|_| read())
    }
}

/// Writes those of `files` that the bucket uses, then its record, and only then removes what it no longer uses.
fn commit(writer: &Writer, bucket: &Bucket, files: &Files) -> Result<()> {
    let used: Vec<_> = bucket.examples.iter().flat_map(|example| [example.input_file(), example.log_file()]).collect();
    for (name, content) in files.iter().filter(|(name, _)| used.contains(name)) {
        let path = bucket.folder.join(name);
        if !fs::read(&path).is_ok_and(|stored| stored == content.as_bytes()) {
            writer.write(&path, content.as_bytes())?;
        }
    }
    writer.write_json(&bucket.folder.join(BUCKET_FILE), bucket)?;
    for (name, path) in disk::entries(&bucket.folder)? {
        let stem = name.strip_suffix(".mlir").or_else(|| name.strip_suffix(".log"));
        if stem.is_some_and(|stem| Digest::try_from(stem.to_owned()).is_ok()) && !used.contains(&name) {
            fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
        }
    }
    Ok(())
}

fn both_ends(log: &str) -> String {
    if log.len() <= 2 * LOG_END_BYTES {
        return log.to_owned();
    }
    let (start, end) = (&log.as_bytes()[..LOG_END_BYTES], &log.as_bytes()[log.len() - LOG_END_BYTES..]);
    format!("{}\n[log cut here]\n{}", String::from_utf8_lossy(start), String::from_utf8_lossy(end))
}

fn warn_skipped(error: &anyhow::Error) {
    tracing::warn!("skipped: {}", one_line(&format!("{error:#}"), 400));
}
