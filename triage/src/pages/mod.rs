//! Buckets as people and scripts read them.

mod summary;
mod terminal;

pub(crate) use summary::Summary;
pub(crate) use terminal::table;
