//! Buckets side by side: in the order in which to fix them, and in groups that probably have one cause.
//!
//! A group is worked out anew each time, and only for showing. Marks stay with each bucket, so a wrong group hides no
//! bug from `--fail-on-finding`.

use std::collections::{BTreeSet, HashMap};
use std::fmt;

use indexmap::IndexMap;
use lazy_regex::regex;

use super::disk::Digest;
use super::{Bucket, Explanation, Guilt, Subject};
use crate::signature::{Kind, Relation};

const MAX_RELATED: usize = 10;

/// Why two buckets probably have one cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Evidence {
    SameRewrite,
    SameInput,
    SameOps,
    GeneratedCheck,
    ReachEachOther,
}

impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::SameRewrite => "the same guilty rewrite",
            Self::SameInput => "the same minimized input",
            Self::SameOps => "the same ops in the same pass",
            Self::GeneratedCheck => "the same generated check in another op",
            Self::ReachEachOther => "each one's input reaches the other's site",
        })
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Entry<'b> {
    pub(crate) bucket: &'b Bucket,
    pub(crate) subject: Subject,
    /// The id of the group's oldest bucket.
    pub(crate) group: &'b str,
    /// What ties it to its group. `None` if it is alone.
    pub(crate) evidence: Option<Evidence>,
}

pub(crate) struct Overview<'b> {
    /// The most urgent first.
    pub(crate) entries: Vec<Entry<'b>>,
    /// Positions in `entries`, by function and by message.
    by_words: HashMap<&'b str, Vec<usize>>,
}

impl<'b> Overview<'b> {
    pub(crate) fn of(buckets: &'b [Bucket]) -> Self {
        let entry = |bucket: &'b Bucket| Entry { bucket, subject: bucket.subject(), group: &bucket.id, evidence: None };
        let mut entries: Vec<_> = buckets.iter().map(entry).collect();
        entries.sort_by_key(|entry| (entry.bucket.first_seen, &entry.bucket.id));
        form_groups(&mut entries);
        entries.sort_by_cached_key(|entry| (entry.bucket.urgency(), &entry.bucket.id));
        let mut by_words: HashMap<_, Vec<_>> = HashMap::new();
        for (position, entry) in entries.iter().enumerate() {
            words(entry.bucket).for_each(|word| by_words.entry(word).or_default().push(position));
        }
        Self { entries, by_words }
    }

    pub(crate) fn entry(&self, id: &str) -> Option<&Entry<'b>> {
        self.entries.iter().find(|entry| entry.bucket.id == id)
    }

    /// Some buckets outside its group whose signatures are close to its own, by their positions in `entries`.
    pub(crate) fn related(&self, entry: &Entry<'_>) -> IndexMap<usize, Relation> {
        let candidates = words(entry.bucket).filter_map(|word| self.by_words.get(word)).flatten();
        let relation = |&position: &usize| {
            let other = Some(&self.entries[position]).filter(|other| other.group != entry.group)?;
            Some((position, entry.bucket.signature.related(&other.bucket.signature)?))
        };
        // Thousands of buckets may share a message, and a page asks this for each.
        candidates.take(20 * MAX_RELATED).filter_map(relation).take(MAX_RELATED).collect()
    }
}

/// Each group comes where its first entry does.
pub(crate) fn grouped<'e, 'b>(entries: &'e [Entry<'b>]) -> Vec<Vec<&'e Entry<'b>>> {
    let mut groups: IndexMap<_, Vec<_>> = IndexMap::new();
    entries.iter().for_each(|entry| groups.entry(entry.group).or_default().push(entry));
    groups.into_values().collect()
}

/// The entries that need one unusual value, such as poison, under the words for it. The largest family comes first.
pub(crate) fn families<'e, 'b>(entries: &'e [Entry<'b>]) -> Vec<(&'b str, Vec<&'e Entry<'b>>)> {
    let mut families: IndexMap<_, Vec<_>> = IndexMap::new();
    for entry in entries {
        let own: BTreeSet<&str> = entry.bucket.explanation.iter().flat_map(Explanation::families).collect();
        own.into_iter().for_each(|family| families.entry(family).or_default().push(entry));
    }
    families.sort_by(|_, one, _, other| other.len().cmp(&one.len()));
    families.into_iter().collect()
}

fn words(bucket: &Bucket) -> impl Iterator<Item = &str> {
    bucket.signature.function().into_iter().chain([bucket.signature.message()]).filter(|word| !word.is_empty())
}

/// What buckets of one cause have in common.
#[derive(PartialEq, Eq, Hash)]
enum Trait<'e> {
    Rewrite(&'e str, Guilt),
    Input(&'e Digest),
    Ops(&'e BTreeSet<String>, Option<&'e String>),
    GeneratedCheck(Kind, &'e str, &'e str),
    /// Two ids, the lower first.
    Reach(&'e str, &'e str),
}

fn traits<'e>(entry: &'e Entry<'_>, ids: &HashMap<&str, &'e str>) -> Vec<(Trait<'e>, Evidence)> {
    let (Entry { bucket, subject, .. }, mut traits) = (entry, Vec::new());
    let (best, signature) = (bucket.best(), &bucket.signature);
    // Two crashes inside one pattern are often two bugs, whereas what a pattern breaks fails in many places.
    let explained = bucket.explanation.as_ref().and_then(|it| it.guilty_rewrite().zip(it.guilt));
    if let Some((rewrite, guilt)) = explained.filter(|(_, guilt)| *guilt != Guilt::Running) {
        traits.push((Trait::Rewrite(rewrite, guilt), Evidence::SameRewrite));
    }
    // A bare function or an unknown op trips many passes, each for its own reason. Wrong code is never put
    // behind another bucket for so little.
    if !subject.telling_ops.is_empty() && !best.marks.unregistered_ops && signature.kind() != Kind::WrongCode {
        traits.push((Trait::Input(&best.input), Evidence::SameInput));
        traits.push((Trait::Ops(&subject.telling_ops, subject.passes.last()), Evidence::SameOps));
    }
    let generated = regex!(
        r"(?x)
        ::(verifyInvariants(?:Impl)?|getODS\w+|setPropertiesFromAttr|readProperties|verifyInherentAttrs)$
        |(__mlir_ods_local_[a-z]+_constraint)"
    );
    // On valid input, such a check only trips over what some pass broke.
    let check = signature.function().filter(|_| subject.passes.is_empty()).and_then(|name| generated.captures(name));
    if let Some(check) = check.and_then(|found| found.get(1).or(found.get(2))) {
        let check = Trait::GeneratedCheck(signature.kind(), signature.message(), check.as_str());
        traits.push((check, Evidence::GeneratedCheck));
    }
    let reached: BTreeSet<&str> = bucket.reaches.iter().filter_map(|id| ids.get(id.as_str()).copied()).collect();
    let pair = |other: &'e str| Trait::Reach(other.min(&bucket.id), other.max(&bucket.id));
    traits.extend(reached.into_iter().map(|other| (pair(other), Evidence::ReachEachOther)));
    traits
}

/// `entries` come oldest first.
fn form_groups(entries: &mut [Entry<'_>]) {
    let mut elders: Vec<usize> = (0..entries.len()).collect();
    for (one, other, evidence) in ties(entries) {
        let roots = (eldest(&mut elders, one), eldest(&mut elders, other));
        elders[roots.0.max(roots.1)] = roots.0.min(roots.1);
        entries[one].evidence.get_or_insert(evidence);
        entries[other].evidence.get_or_insert(evidence);
    }
    for position in 0..entries.len() {
        entries[position].group = entries[eldest(&mut elders, position)].group;
    }
}

fn ties(entries: &[Entry<'_>]) -> Vec<(usize, usize, Evidence)> {
    let buckets = entries.iter().map(|entry| entry.bucket);
    let ids = buckets.flat_map(|bucket| bucket.ids().map(|id| (id.as_str(), bucket.id.as_str()))).collect();
    let (mut first_with, mut ties) = (HashMap::new(), Vec::new());
    for (position, entry) in entries.iter().enumerate() {
        for (shared, evidence) in traits(entry, &ids) {
            let first = *first_with.entry(shared).or_insert(position);
            ties.extend((first != position).then_some((first, position, evidence)));
        }
    }
    ties
}

/// The root in a union-find forest.
fn eldest(elders: &mut [usize], mut position: usize) -> usize {
    while elders[position] != position {
        elders[position] = elders[elders[position]];
        position = elders[position];
    }
    position
}
