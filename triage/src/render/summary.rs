//! A bucket in `--json` output.

use serde::Serialize;

use crate::store::{Bucket, Marks};
use crate::tool::Identity;

#[derive(Serialize)]
pub(crate) struct Summary<'a> {
    id: &'a str,
    kind: &'static str,
    title: String,
    count: u64,
    input: String,
    args: &'a [String],
    command: String,
    log: String,
    status: &'static str,
    url: Option<&'a str>,
    marks: Marks,
    first_seen: String,
    last_seen: String,
    target: &'a Identity,
}

impl<'a> Summary<'a> {
    pub(crate) fn of(bucket: &'a Bucket) -> Self {
        let best = bucket.best();
        Self {
            id: &bucket.id,
            kind: bucket.signature.kind().name(),
            title: bucket.signature.title(),
            count: bucket.count(),
            input: bucket.input_path(best).display().to_string(),
            args: &best.args,
            command: bucket.command_line(),
            log: bucket.log_path(best).display().to_string(),
            status: bucket.status().name(),
            url: bucket.url(),
            marks: best.marks,
            first_seen: bucket.first_seen.to_string(),
            last_seen: bucket.last_seen.to_string(),
            target: &best.target,
        }
    }
}
