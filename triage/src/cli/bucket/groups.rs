//! Files by their bug, and how that is printed.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::fmt;

use indexmap::IndexMap;
use serde::Serialize;

use super::Seen;
use crate::signature::{Analysis, Relation, Signature};
use crate::text::one_line;

const MAX_RELATED: usize = 8;
const MEMBERS_SHOWN: usize = 10;
const WIDTH: usize = 400;

/// A signature as `bucket` and `repro` print it.
#[derive(Default, Serialize)]
pub(in crate::cli) struct Identity {
    id: String,
    title: String,
    kind: Option<&'static str>,
    tied_to_build: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    frames: Vec<Frame>,
}

#[derive(Serialize)]
struct Frame {
    function: String,
    role: String,
}

impl Identity {
    /// With a log, its frames are listed up to the responsible one.
    pub(in crate::cli) fn of(signature: &Signature, log: Option<&String>) -> Self {
        let frames = log.and_then(|log| Analysis::of(log, None)).map_or_else(Vec::new, |analysis| analysis.frames);
        let shown = frames.iter().position(|frame| frame.role.is_responsible()).map_or(frames.len(), |at| at + 1);
        let frames =
            frames.into_iter().take(shown).map(|frame| Frame { function: frame.text, role: frame.role.to_string() });
        Self {
            id: signature.id(),
            title: signature.title(),
            kind: Some(signature.kind().name()),
            tied_to_build: signature.tied_to_build(),
            frames: frames.collect(),
        }
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tied = if self.tied_to_build { " [tied to this build]" } else { "" };
        writeln!(f, "{:12}  {}{tied}", self.id, one_line(&self.title, WIDTH))?;
        self.frames
            .iter()
            .try_for_each(|frame| writeln!(f, "      {:64} {}", one_line(&frame.function, WIDTH), frame.role))
    }
}

#[derive(Default, Serialize)]
pub(super) struct Group {
    #[serde(flatten)]
    identity: Identity,
    members: Vec<String>,
    related: Vec<Related>,
}

#[derive(Serialize)]
struct Related {
    id: String,
    relation: String,
}

/// The fullest bucket first, and the files that are in no bucket last.
pub(super) fn group(files: impl Iterator<Item = (String, Seen)>) -> Vec<Group> {
    let mut buckets: IndexMap<Signature, Group> = IndexMap::new();
    let (mut clean, mut unreadable) = (Vec::new(), Vec::new());
    for (path, seen) in files {
        match seen {
            Seen::Failure(signature, log) => {
                let new = |signature: &Signature| Group {
                    identity: Identity::of(signature, log.as_ref()),
                    ..Group::default()
                };
                buckets.entry(*signature).or_insert_with_key(new).members.push(path);
            }
            Seen::NoFailure => clean.push(path),
            Seen::Unreadable(why) => {
                tracing::warn!("{}", one_line(&why, WIDTH));
                unreadable.push(path);
            }
        }
    }
    join_incomplete(&mut buckets);
    for (index, related) in relations(&buckets).into_iter().enumerate() {
        let related = related
            .into_iter()
            .map(|(other, why)| Related { id: buckets[other].identity.id.clone(), relation: why.to_string() });
        buckets[index].related = related.collect();
    }
    let mut groups: Vec<Group> = buckets.into_values().collect();
    groups.sort_by_cached_key(|group| (Reverse(group.members.len()), group.identity.id.clone()));
    let rest = [("no-failure", "no failure found", clean), ("unreadable", "could not be read", unreadable)];
    groups.extend(rest.into_iter().filter(|(.., members)| !members.is_empty()).map(|(id, title, members)| {
        let identity = Identity { id: id.to_owned(), title: title.to_owned(), ..Identity::default() };
        Group { identity, members, related: Vec::new() }
    }));
    groups
}

/// A log whose reporter left the message out joins the bucket of its function, if there is just one.
fn join_incomplete(buckets: &mut IndexMap<Signature, Group>) {
    for (index, related) in relations(buckets).into_iter().enumerate() {
        let complete: Vec<_> = related.iter().filter(|(_, why)| *why == Relation::MessageMissing).collect();
        let is_incomplete = buckets.get_index(index).is_some_and(|(signature, _)| signature.message().is_empty());
        if let ([(other, _)], true) = (complete.as_slice(), is_incomplete) {
            let members = std::mem::take(&mut buckets[index].members);
            buckets[*other].members.extend(members);
        }
    }
    buckets.retain(|_, group| !group.members.is_empty());
}

/// Each bucket's relatives. Only buckets that share a function or a message are compared.
fn relations(buckets: &IndexMap<Signature, Group>) -> Vec<Vec<(usize, Relation)>> {
    let signatures: Vec<&Signature> = buckets.keys().collect();
    let keys = |index: usize| [signatures[index].function(), Some(signatures[index].message())].into_iter().flatten();
    let mut sharing: HashMap<&str, Vec<usize>> = HashMap::new();
    for index in 0..signatures.len() {
        keys(index).filter(|key| !key.is_empty()).for_each(|key| sharing.entry(key).or_default().push(index));
    }
    let relatives = |index: usize| {
        let candidates = keys(index).filter_map(|key| sharing.get(key)).flat_map(|others| others.iter().take(100));
        let related = candidates.filter_map(|&other| Some((other, signatures[index].related(signatures[other])?)));
        related.take(MAX_RELATED).collect::<IndexMap<_, _>>().into_iter().collect()
    };
    (0..signatures.len()).map(relatives).collect()
}

pub(super) fn text(groups: &[Group]) -> String {
    let mut text = String::new();
    for group in groups {
        text += &group.identity.to_string();
        let shown = if group.identity.kind.is_some() { MEMBERS_SHOWN } else { usize::MAX };
        text.extend(group.members.iter().take(shown).map(|member| format!("    {}\n", one_line(member, WIDTH))));
        if group.members.len() > shown {
            text += &format!("    and {} more, which --json lists\n", group.members.len() - shown);
        }
        text.extend(group.related.iter().map(|other| format!("    related to {}: {}\n", other.id, other.relation)));
    }
    let files: usize = groups.iter().map(|group| group.members.len()).sum();
    let buckets = groups.iter().filter(|group| group.identity.kind.is_some()).count();
    let plural = |count: usize| if count == 1 { "" } else { "s" };
    text + &format!("{files} file{}, {buckets} bucket{}\n", plural(files), plural(buckets))
}
