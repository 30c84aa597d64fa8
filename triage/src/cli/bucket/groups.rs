//! Files by their bug, and how that is printed.

use std::cmp::Reverse;

use std::fmt;

use serde::Serialize;

use crate::replay::bucket::{Bug, Sorted};
use crate::signature::{Analysis, Relation, Signature};
use crate::text::one_line;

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
    /// For files in no bucket: what was checked in each, or what stood in the way.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    reasons: Vec<String>,
}

#[derive(Serialize)]
struct Related {
    id: String,
    relation: String,
}

/// The buckets, and after them the files that are in none.
pub(super) fn groups(sorted: Sorted) -> Vec<Group> {
    let ids: Vec<String> = sorted.buckets.keys().cloned().collect();
    let related = |&(other, why): &(usize, Relation)| Related { id: ids[other].clone(), relation: why.to_string() };
    let group = |bug: &Bug| Group {
        identity: Identity::of(&bug.signature, bug.log.as_ref()),
        members: bug.members.clone(),
        related: bug.related.iter().map(related).collect(),
        reasons: Vec::new(),
    };
    let mut groups: Vec<Group> = sorted.buckets.values().map(group).collect();
    groups.sort_by_cached_key(|group| (Reverse(group.members.len()), group.identity.id.clone()));
    let rest = [
        ("no-failure", "no failure found", sorted.clean),
        ("not-tried", "could not be judged", sorted.untried),
        ("unreadable", "could not be read", sorted.unreadable),
    ];
    groups.extend(rest.into_iter().filter(|(.., files)| !files.is_empty()).map(|(id, title, files)| {
        let identity = Identity { id: id.to_owned(), title: title.to_owned(), ..Identity::default() };
        let (members, reasons) = files.into_iter().unzip();
        Group { identity, members, related: Vec::new(), reasons }
    }));
    groups
}

pub(super) fn text(groups: &[Group]) -> String {
    let mut text = String::new();
    for group in groups {
        text += &group.identity.to_string();
        let shown = if group.identity.kind.is_some() { MEMBERS_SHOWN } else { usize::MAX };
        for (position, member) in group.members.iter().take(shown).enumerate() {
            let reason = group.reasons.get(position).map(|why| format!(": {}", one_line(why, WIDTH)));
            text += &format!("    {}{}\n", one_line(member, WIDTH), reason.unwrap_or_default());
        }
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
