use super::node::Child;
use crate::{Attribute, Name};

/// The inside of `loc(...)`. Nested locations are attributes, so that they can be shared through aliases.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Location {
    Unknown,
    /// `"file":line:column to end_line:end_column`
    File {
        file: Name,
        line: u32,
        column: Option<u32>,
        end: Option<(Option<u32>, u32)>,
    },
    Named {
        name: Name,
        child: Option<Attribute>,
    },
    CallSite {
        callee: Attribute,
        caller: Attribute,
    },
    Fused {
        metadata: Option<Attribute>,
        parts: Vec<Attribute>,
    },
}

impl Location {
    pub(super) fn for_each_child<'a>(&'a self, visit: &mut dyn FnMut(Child<'a>)) {
        match self {
            Self::Unknown | Self::File { .. } => {}
            Self::Named { child, .. } => child.iter().map(Child::Attribute).for_each(visit),
            Self::CallSite { callee, caller } => [callee, caller].into_iter().map(Child::Attribute).for_each(visit),
            Self::Fused { metadata, parts } => metadata.iter().chain(parts).map(Child::Attribute).for_each(visit),
        }
    }
}
