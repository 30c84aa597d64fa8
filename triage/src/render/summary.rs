//! A bucket in `--json` output.

use serde::Serialize;

use crate::store::{Age, Entry, Marks, Reach};
use crate::tool::Identity;

#[derive(Serialize)]
pub(crate) struct Summary<'a> {
    id: &'a str,
    aliases: Vec<&'a String>,
    kind: &'static str,
    title: &'a str,
    /// The title by the signature alone, as `repro` and `bucket` give it.
    signature: String,
    owner: &'static str,
    reach: Option<&'a Reach>,
    priority: &'static str,
    reason: &'static str,
    group: &'a str,
    group_reason: Option<String>,
    pass: Option<String>,
    op: Option<&'a str>,
    dialects: Vec<&'a String>,
    count: u64,
    input: String,
    args: &'a [String],
    command: String,
    log: String,
    status: &'static str,
    url: Option<&'a str>,
    note: Option<&'a str>,
    marks: Marks,
    first_seen: String,
    last_seen: String,
    target: &'a Identity,
    fixed_on: Option<&'a Identity>,
    /// What the baseline of the latest comparison did, which build that was, and more on it.
    baseline: Option<&'static str>,
    baseline_target: Option<&'a Identity>,
    baseline_detail: Option<&'a str>,
    new_code: bool,
}

impl<'a> Summary<'a> {
    pub(crate) fn of(Entry { bucket, subject, group, evidence }: &'a Entry<'_>) -> Self {
        let (best, priority) = (bucket.best(), bucket.priority());
        Self {
            id: &bucket.id,
            aliases: bucket.aliases().collect(),
            kind: bucket.signature.kind().name(),
            title: &subject.title,
            signature: bucket.signature.title(),
            owner: bucket.owner(),
            reach: best.reach.as_ref(),
            priority: priority.name(),
            reason: priority.reason(),
            group,
            group_reason: evidence.map(|evidence| evidence.to_string()),
            pass: bucket.failing_pass(),
            op: subject.op.as_deref(),
            dialects: subject.dialects.iter().collect(),
            count: bucket.count(),
            input: bucket.input_path(best).display().to_string(),
            args: &best.args,
            command: bucket.command_line(),
            log: bucket.log_path(best).display().to_string(),
            status: bucket.status().name(),
            url: bucket.url(),
            note: bucket.note(),
            marks: best.marks,
            first_seen: bucket.first_seen.to_string(),
            last_seen: bucket.last_seen.to_string(),
            target: &best.target,
            fixed_on: bucket.fix.as_ref().map(|fix| &fix.target),
            baseline: bucket.age().map(Age::on_baseline),
            baseline_target: bucket.comparison.as_ref().map(|comparison| &comparison.baseline),
            baseline_detail: bucket.comparison.as_ref().map(|comparison| &*comparison.detail),
            new_code: bucket.age() == Some(Age::NewCode),
        }
    }
}
