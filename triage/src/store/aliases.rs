//! The ids that lead to a bucket. A better rule or another build gives a bug a new id, and its marks must follow.
//!
//! A bucket lists its aliases. `aliases/ID` names the bucket that lists ID, so that a look-up reads no other record.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};

use super::disk::{self, Writer};
use super::{Bucket, Files, Finding, Store};
use crate::signature::{Fault, Signature};

/// An alias names its bucket at once, unless a writer is at work or was killed.
const MAX_HOPS: usize = 4;

/// Being hexadecimal, an id is safe in a path whoever wrote the store.
pub(super) fn is_id(text: &str) -> bool {
    (1..=64).contains(&text.len()) && text.bytes().all(|digit| digit.is_ascii_hexdigit())
}

impl Store {
    /// The bucket that has this id, as its own or as an alias.
    pub(crate) fn bucket(&self, id: &str) -> Result<Option<Bucket>> {
        let hops = std::iter::successors(Some(id.to_owned()), |id| self.alias_target(id));
        hops.take(MAX_HOPS).find_map(|id| self.record_at(&id).transpose()).transpose()
    }

    /// The bucket in which failures with this signature are filed.
    pub(crate) fn bucket_for(&self, signature: &Signature) -> Result<Option<Bucket>> {
        self.bucket(&signature.id())
    }

    /// The bucket in which [`Self::record`] would file a finding. It may still be under one of the former ids.
    pub(crate) fn bucket_of(&self, finding: &Finding) -> Result<Option<Bucket>> {
        let finding = &self.told_apart(finding)?;
        match self.predecessors(finding).first() {
            Some(id) => self.bucket(id),
            None => self.bucket_for(&finding.signature),
        }
    }

    /// The finding, under an id of its own if its signature's bucket is seen to hold another fault of that function.
    pub(super) fn told_apart(&self, finding: &Finding) -> Result<Finding> {
        let mut finding = finding.clone();
        let Some(bucket) = self.bucket_for(&finding.signature)? else { return Ok(finding) };
        let Some(fault) = Fault::of(&finding.log) else { return Ok(finding) };
        let stored = bucket.examples().iter().filter_map(|example| Fault::of(&bucket.log(example).ok()?));
        if stored.filter_map(|stored| stored.differs_from(&fault)).min() == Some(true) {
            finding.signature = finding.signature.at(&fault);
        }
        Ok(finding)
    }

    /// The one bucket with an id or an alias that starts with `prefix`.
    pub(crate) fn find(&self, prefix: &str) -> Result<Bucket> {
        let aliases = disk::entries(&self.alias_folder())?.into_iter().map(|(alias, _)| alias);
        let mut found = BTreeMap::new();
        for id in self.ids()?.into_iter().chain(aliases).filter(|id| !prefix.is_empty() && id.starts_with(prefix)) {
            found.extend(self.bucket(&id)?.map(|bucket| (bucket.id.clone(), bucket)));
            if found.len() > 5 {
                break;
            }
        }
        if found.len() > 1 {
            let ids: Vec<_> = found.into_keys().collect();
            bail!("{prefix} starts the ids of several buckets, such as {}; give more of it", ids.join(", "));
        }
        let missing = || format!("{} has no bucket {prefix}; `shakedown list` shows the ids", self.root.display());
        found.into_values().next().with_context(missing)
    }

    /// Says that the bug of bucket `id` now shows as `newer_id`. If that has a bucket too, the two become one.
    ///
    /// The bucket takes the newer signature, and so the newer id, as soon as the store has it: at once, or with the
    /// next finding that is recorded under `newer_id`. It never goes back to an id that it had before.
    pub(crate) fn add_alias(&self, id: &str, newer_id: &str) -> Result<Bucket> {
        ensure!(is_id(newer_id), "{newer_id:?} is no bucket id");
        let writer = Writer::lock(&self.root)?;
        let older = self.existing(id)?;
        let parts = self.records_under([&older.id, &newer_id.to_owned()])?;
        let mut bucket = parts.iter().cloned().fold(older.clone(), Bucket::joined);
        if let Some(newer) = parts.iter().find(|part| part.id == newer_id && part.id != older.id) {
            bucket.revise(&newer.signature);
        }
        bucket.newer_ids.insert(newer_id.to_owned());
        bucket.tidy_aliases();
        self.commit(&writer, bucket, &parts, Files::new())
    }

    /// Those of a finding's former ids under which this very bug is stored. A coarse id stood for several bugs, and
    /// its marks are about the one that people were shown: the best example.
    pub(super) fn predecessors(&self, finding: &Finding) -> Vec<String> {
        let is_this_bug = |bucket: Bucket| {
            let best = bucket.best();
            let reread = bucket.log(best).ok().and_then(|log| Signature::from_log(&log, None));
            reread.is_some_and(|reread| reread == finding.signature && !reread.is_anonymous())
                || bucket.case(best).is_ok_and(|case| case == finding.case)
        };
        let stored = finding.former_ids.iter().filter(|id| is_id(id));
        stored.filter(|id| self.record_at(id).ok().flatten().is_some_and(is_this_bug)).cloned().collect()
    }

    /// Every record to which these ids lead, or the aliases of such a record.
    pub(super) fn records_under<'a>(&self, ids: impl IntoIterator<Item = &'a String>) -> Result<Vec<Bucket>> {
        let mut waiting: Vec<_> = ids.into_iter().cloned().collect();
        let (mut visited, mut records) = (BTreeSet::new(), Vec::new());
        while let Some(id) = waiting.pop() {
            if visited.insert(id.clone()) {
                let record = self.record_at(&id)?;
                waiting.extend(record.iter().flat_map(Bucket::aliases).cloned().chain(self.alias_target(&id)));
                records.extend(record);
            }
        }
        Ok(records)
    }

    pub(super) fn index_aliases(&self, writer: &Writer, bucket: &Bucket) -> Result<()> {
        for alias in bucket.aliases() {
            writer.write_if_changed(&self.alias_folder().join(alias), format!("{}\n", bucket.id).as_bytes())?;
        }
        disk::remove(&self.alias_folder().join(&bucket.id))
    }

    pub(super) fn alias_target(&self, alias: &str) -> Option<String> {
        let path = Some(self.alias_folder().join(alias)).filter(|path| path.is_file())?;
        Some(fs::read_to_string(path).ok()?.trim().to_owned()).filter(|id| is_id(id))
    }

    fn alias_folder(&self) -> PathBuf {
        self.root.join("aliases")
    }
}
