//! A plain folder of findings that survives kills and full disks, and that campaigns can share. See docs/contributing/store.md.

mod aliases;
mod bucket;
mod comparison;
mod disk;
mod example;
mod explanation;
mod filed;
mod life;
mod overview;
mod priority;
mod statistics;
mod status;
mod subject;
#[cfg(test)]
pub(crate) mod tests;
mod workspace;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::project::Project;
use crate::signature::{Kind, Signature};
use crate::text::one_line;
use crate::tool::{Case, Identity, Target};
use crate::verdict::{Claim, Evidence, Failure};
pub(crate) use bucket::Bucket;
pub(crate) use comparison::{Age, Comparison};
pub(crate) use disk::Digest;
use disk::Writer;
pub(crate) use example::{Caveat, Example, Marks, Reach};
pub(crate) use explanation::{Condition, Explanation, Gap, Guilt, SuspectLine};
pub(crate) use life::{Standing, Time};
pub(crate) use overview::{Entry, Overview, families, grouped};
pub(crate) use priority::Priority;
pub(crate) use statistics::{CoverageSample, PassStatistics, SavedStatistics, Statistics};
pub(crate) use status::Status;
pub(crate) use subject::{Subject, is_scaffolding};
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
    /// The ids that earlier, coarser rules gave the same failure.
    pub(crate) former_ids: Vec<String>,
    pub(crate) case: Case,
    pub(crate) log: String,
    pub(crate) evidence: Option<Box<Evidence>>,
    /// Hits to add: 0 for a better example of a failure that was counted already.
    pub(crate) count: u64,
    pub(crate) marks: Marks,
    pub(crate) reach: Option<Reach>,
    pub(crate) target: Identity,
    pub(crate) generic: Option<String>,
}

impl Finding {
    /// One hit.
    pub(crate) fn new(target: &Target, case: Case, failure: Failure, marks: Marks) -> Self {
        let Failure { signature, log, evidence, .. } = failure;
        let is_shown = evidence.as_deref().is_some_and(Evidence::is_confirmed);
        let upstream = Project::of(target).is_ok_and(|project| project.is_upstream_bug(&case, &signature, &log));
        let marks = Marks { unconfirmed: signature.kind() == Kind::WrongCode && !is_shown, upstream, ..marks };
        let case = target.for_a_script(case);
        let generic = (marks.reduced && !marks.invalid_input).then(|| target.portable(&case.input)).flatten();
        let former_ids = signature.coarser().iter().map(Signature::id).collect();
        Self {
            signature,
            former_ids,
            case,
            log,
            evidence,
            count: 1,
            marks,
            reach: None,
            target: target.identity().clone(),
            generic,
        }
    }

    pub(crate) fn is_unusual(&self) -> bool {
        self.reach.as_ref().is_some_and(Reach::is_unusual)
    }

    pub(crate) fn claim(&self) -> Claim<'_> {
        claim(&self.signature, &self.log, &self.target, self.marks)
    }
}

/// What a stored failure says goes wrong.
fn claim<'a>(signature: &'a Signature, log: &'a str, found_on: &'a Identity, marks: Marks) -> Claim<'a> {
    Claim {
        signature: Some(signature),
        alleged: None,
        log,
        found_on: Some(found_on),
        is_flaky: marks.flaky,
        rate: marks.rate,
        invalid_input: marks.invalid_input,
        all_registered: !marks.unregistered_ops,
    }
}

pub(crate) struct Recorded {
    pub(crate) bucket: Bucket,
    pub(crate) is_new: bool,
}

/// A bucket that cannot be read.
pub(crate) struct Damage {
    pub(crate) id: String,
    pub(crate) error: anyhow::Error,
}

#[derive(Clone, Debug)]
pub(crate) struct Store {
    root: PathBuf,
    /// The name under which this process counts hits.
    counter: String,
    opened: Time,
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
        Self { root: root.to_owned(), counter: random_name(), opened: Time::now() }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.root
    }

    /// Adds a finding to its bucket. When this returns the finding is on disk, and may be announced.
    pub(crate) fn record(&self, finding: &Finding) -> Result<Recorded> {
        self.record_compared(finding, None)
    }

    /// The same, with what a baseline did with the finding's case.
    pub(crate) fn record_compared(&self, finding: &Finding, comparison: Option<&Comparison>) -> Result<Recorded> {
        let log = both_ends(&finding.log);
        let mut example = Example {
            input: Digest::of(&finding.case.input),
            input_bytes: finding.case.input.len(),
            args: finding.case.args.clone(),
            log: Digest::of(&log),
            evidence: finding.evidence.clone(),
            marks: finding.marks,
            reach: finding.reach.clone(),
            target: finding.target.clone(),
            generic: finding.generic.clone(),
        };
        let files = Files::from([(example.input_file(), finding.case.input.clone()), (example.log_file(), log)]);
        let writer = Writer::lock(&self.root)?;
        self.put_aside_if_damaged(&finding.signature.id())?;
        let finding = &self.told_apart(finding)?;
        let id = finding.signature.id();
        self.put_aside_if_damaged(&id)?;
        let predecessors = self.predecessors(finding);
        let parts = self.records_under(predecessors.iter().chain([&id]))?;
        let is_new = parts.is_empty();
        let mut bucket = parts.iter().cloned().reduce(Bucket::joined).unwrap_or(Bucket::empty(&finding.signature));
        // Only a campaign knows the project's tests, and a smaller input is no likelier to be realistic.
        if example.reach.is_none() && finding.count == 0 {
            example.reach = bucket.examples.first().and_then(|best| best.reach.clone()).filter(Reach::is_unusual);
        }
        if bucket.id != id && (predecessors.contains(&bucket.id) || !bucket.former_ids.contains(&id)) {
            bucket.revise(&finding.signature);
        }
        comparison.into_iter().for_each(|comparison| bucket.note_comparison(comparison));
        bucket.offer(&[example]);
        self.count(&mut bucket, finding.count.max(is_new.into()));
        if is_new && let Some(url) = self.filed()?.get(&id) {
            bucket.note_filed(url, true);
        }
        Ok(Recorded { bucket: self.commit(&writer, bucket, &parts, files)?, is_new })
    }

    /// A campaign should not end over a record that somebody broke, so that bucket starts again.
    fn put_aside_if_damaged(&self, id: &str) -> Result<()> {
        for id in [id.to_owned()].into_iter().chain(self.alias_target(id)) {
            if self.record_at(&id).is_err_and(|error| error.is::<serde_json::Error>()) {
                let aside = self.root.join(format!("damaged-{id}-{}", Time::now().0));
                fs::rename(self.bucket_folder(&id), &aside).map_err(|error| disk::explain(error, &aside))?;
                tracing::warn!("bucket {id} was damaged, and is now in {}", aside.display());
            }
        }
        Ok(())
    }

    /// Counts more hits of a bucket that exists. It waits for the disk, so gather hits first.
    pub(crate) fn add_hits(&self, id: &str, hits: u64) -> Result<Bucket> {
        self.update(id, |bucket| self.count(bucket, hits))
    }

    fn count(&self, bucket: &mut Bucket, hits: u64) {
        if hits > 0 {
            bucket.hit_now(&self.counter, hits);
        }
    }

    /// Notes that an input of bucket `id` also fails at the site of bucket `other_id`, as on another build or with
    /// other flags. Buckets that reach each other are shown as one group.
    pub(crate) fn add_reach(&self, id: &str, other_id: &str) -> Result<Bucket> {
        self.update(id, |bucket| _ = bucket.reaches.insert(other_id.to_owned()))
    }

    pub(crate) fn withdraw_comparison(&self, id: &str, baseline: &Identity, detail: String) -> Result<()> {
        self.update(id, |bucket| bucket.withdraw_comparison(baseline, detail)).map(drop)
    }

    pub(crate) fn update(&self, id: &str, change: impl FnOnce(&mut Bucket)) -> Result<Bucket> {
        let writer = Writer::lock(&self.root)?;
        let before = self.existing(id)?;
        let mut bucket = before.clone();
        change(&mut bucket);
        if bucket == before { Ok(bucket) } else { self.commit(&writer, bucket, &[], Files::new()) }
    }

    fn existing(&self, id: &str) -> Result<Bucket> {
        self.bucket(id)?.with_context(|| format!("bucket {id} is gone from {}", self.root.display()))
    }

    fn bucket_folder(&self, id: &str) -> PathBuf {
        self.root.join("buckets").join(id)
    }

    /// The record in the folder of this name.
    fn record_at(&self, id: &str) -> Result<Option<Bucket>> {
        let folder = self.bucket_folder(id);
        let Some(mut bucket) = disk::read_json::<Bucket>(&folder.join(BUCKET_FILE))? else { return Ok(None) };
        let damaged = |why| format!("{} is damaged: {why}", folder.join(BUCKET_FILE).display());
        ensure!(!bucket.examples.is_empty(), damaged("it lists no example"));
        ensure!(bucket.aliases().all(|alias| aliases::is_id(alias)), damaged("an alias is no id"));
        (bucket.id, bucket.folder) = (id.to_owned(), folder);
        bucket.complete_life();
        Ok(Some(bucket))
    }

    /// Every bucket, by id. One that was damaged from outside is left out with a warning.
    pub(crate) fn buckets(&self) -> Result<Vec<Bucket>> {
        let readable = |id: &str| self.record_at(id).inspect_err(warn_skipped).ok().flatten();
        Ok(self.ids()?.iter().filter_map(|id| readable(id)).collect())
    }

    /// The buckets whose examples can all be read, and the others.
    pub(crate) fn whole_buckets(&self) -> Result<(Vec<Bucket>, Vec<Damage>)> {
        let (mut whole, mut damage) = (Vec::new(), Vec::new());
        for id in self.ids()? {
            match self.bucket_with_files(&id) {
                Ok(read) => whole.extend(read.map(|(bucket, _)| bucket)),
                Err(error) => damage.push(Damage { id, error }),
            }
        }
        Ok((whole, damage))
    }

    pub(crate) fn ids(&self) -> Result<Vec<String>> {
        Ok(disk::entries(&self.root.join("buckets"))?.into_iter().map(|(id, _)| id).collect())
    }

    /// Takes in everything that `other` holds, and returns how many of its buckets were new here.
    pub(crate) fn merge(&self, other: &Self) -> Result<usize> {
        let mut new = 0;
        for id in other.ids()? {
            let Some((theirs, files)) = other.bucket_with_files(&id)? else { continue };
            let writer = Writer::lock(&self.root)?;
            let parts = self.records_under(theirs.ids())?;
            new += usize::from(parts.is_empty());
            let bucket = self.placed(parts.iter().cloned().fold(theirs, Bucket::joined));
            if parts != std::slice::from_ref(&bucket) {
                self.commit(&writer, bucket, &parts, files)?;
            }
        }
        self.remember_filed(other.filed()?)?;
        self.merge_workspaces(other)?;
        Ok(new)
    }

    fn bucket_with_files(&self, id: &str) -> Result<Option<(Bucket, Files)>> {
        let read = || self.record_at(id)?.map(|bucket| files_of(&bucket).map(|files| (bucket, files))).transpose();
        // A campaign that is still running may have replaced an example in between.
        read().or_else(|_| read())
    }

    fn placed(&self, mut bucket: Bucket) -> Bucket {
        bucket.folder = self.bucket_folder(&bucket.id);
        bucket
    }

    /// Stores a bucket in place of the `parts` that it was made of. First come those of `files` that it uses, then its
    /// record and aliases, and only then goes what it no longer uses.
    fn commit(&self, writer: &Writer, bucket: Bucket, parts: &[Bucket], mut files: Files) -> Result<Bucket> {
        let bucket = self.placed(bucket);
        let replaced = || parts.iter().filter(|part| part.id != bucket.id);
        for part in replaced() {
            files.append(&mut files_of(part)?);
        }
        let used: Vec<_> =
            bucket.examples.iter().flat_map(|example| [example.input_file(), example.log_file()]).collect();
        for (name, content) in files.iter().filter(|(name, _)| used.contains(name)) {
            writer.write_if_changed(&bucket.folder.join(name), content.as_bytes())?;
        }
        writer.write_json(&bucket.folder.join(BUCKET_FILE), &bucket)?;
        self.index_aliases(writer, &bucket)?;
        remove_examples(&bucket.folder, &used)?;
        for part in replaced() {
            disk::remove(&part.folder.join(BUCKET_FILE))?;
            remove_examples(&part.folder, &[])?;
            // It stays if somebody keeps files of their own there.
            let _ = fs::remove_dir(&part.folder);
        }
        Ok(bucket)
    }
}

fn files_of(bucket: &Bucket) -> Result<Files> {
    let mut files = Files::new();
    for example in bucket.examples() {
        files.insert(example.input_file(), bucket.case(example)?.input);
        files.insert(example.log_file(), bucket.log(example)?);
    }
    Ok(files)
}

fn remove_examples(folder: &Path, kept: &[String]) -> Result<()> {
    for (name, path) in disk::entries(folder)? {
        let stem = name.strip_suffix(".mlir").or_else(|| name.strip_suffix(".log"));
        if stem.is_some_and(|stem| Digest::try_from(stem.to_owned()).is_ok()) && !kept.contains(&name) {
            disk::remove(&path)?;
        }
    }
    Ok(())
}

fn random_name() -> String {
    // The standard library seeds this from the system, so jobs that start together on a cluster still differ.
    format!("{:016x}", std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), ()))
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
