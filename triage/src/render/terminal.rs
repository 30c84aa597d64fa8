//! Buckets in a terminal.

use anyhow::Result;

use super::{program_text, trace};
use crate::store::Bucket;
use crate::text::one_line;

const TITLE_WIDTH: usize = 140;
const FIELD_WIDTH: usize = 400;
const PROGRAM_LINES: usize = 80;

/// One row a bucket, and under it, if asked for, the command that fails.
pub(crate) fn table(buckets: &[Bucket], with_commands: bool) -> String {
    if buckets.is_empty() {
        return "No buckets.\n".to_owned();
    }
    let id_width = buckets.iter().map(|bucket| bucket.id.len()).max().unwrap_or_default();
    let mut table = format!("{:id_width$}  {:9}  {:>7}  {:>6}  TITLE\n", "ID", "STATUS", "HITS", "BYTES");
    for bucket in buckets {
        let (id, status, best) = (one_line(&bucket.id, id_width), bucket.status().name(), bucket.best());
        let title = one_line(&bucket.signature.title(), TITLE_WIDTH);
        let caveats: String = best.marks.caveats().iter().map(|caveat| format!(" [{caveat}]")).collect();
        table +=
            &format!("{id:id_width$}  {status:9}  {:>7}  {:>6}  {title}{caveats}\n", bucket.count(), best.input_bytes);
        if with_commands {
            table += &format!("    {}\n", bucket.command_line());
        }
    }
    table
}

/// All about one bucket. `others` are searched for buckets that may be the same bug.
pub(crate) fn details(bucket: &Bucket, others: &[Bucket]) -> Result<String> {
    let best = bucket.best();
    let log = bucket.log(best)?;
    let input_heading = if best.marks.reduced { "Input (minimized)" } else { "Input" };
    let sections = [
        (one_line(&bucket.signature.title(), FIELD_WIDTH), facts(bucket)),
        ("Command".to_owned(), bucket.command_line()),
        (input_heading.to_owned(), program(&bucket.case(best)?.input)),
        ("Message".to_owned(), trace::message(&log)),
        ("Stack (> marks the responsible frame)".to_owned(), stack(&log)),
        ("May be the same bug".to_owned(), related(bucket, others)),
    ];
    let section = |(heading, body): &(String, String)| {
        format!("{heading}\n{}", body.lines().map(|line| format!("  {line}\n")).collect::<String>())
    };
    Ok(sections.iter().filter(|(_, body)| !body.is_empty()).map(section).collect::<Vec<_>>().join("\n"))
}

fn facts(bucket: &Bucket) -> String {
    let best = bucket.best();
    let version = |version: &str| format!("({})", version.replace('\n', "; "));
    let fix = bucket
        .fix
        .as_ref()
        .map(|fix| format!("{} on {} {}", fix.time, fix.target.name(), version(&fix.target.version)));
    let facts = [
        ("id", Some(bucket.id.clone())),
        ("kind", Some(bucket.signature.kind().to_string())),
        ("status", Some(bucket.status().name().to_owned())),
        ("issue", bucket.url().map(str::to_owned)),
        ("note", bucket.note().map(str::to_owned)),
        ("caveats", Some(best.marks.caveats().join(", ")).filter(|caveats| !caveats.is_empty())),
        ("hits", Some(format!("{}, from {} to {}", bucket.count(), bucket.first_seen, bucket.last_seen))),
        ("found on", Some(format!("{} {}", best.target.name(), version(&best.target.version)))),
        ("fixed", fix),
        ("log", Some(bucket.log_path(best).display().to_string())),
    ];
    facts.into_iter().filter_map(|(name, fact)| Some(format!("{name:9}{}\n", one_line(&fact?, FIELD_WIDTH)))).collect()
}

fn program(input: &str) -> String {
    let mut lines = program_text(input).lines();
    let shown: String = lines.by_ref().take(PROGRAM_LINES).map(|line| one_line(line, FIELD_WIDTH) + "\n").collect();
    match lines.count() {
        0 => shown,
        more => format!("{shown}[{more} more lines]"),
    }
}

fn stack(log: &str) -> String {
    let (frames, left_out) = trace::frames(log);
    let mut stack = String::new();
    for frame in &frames {
        stack += &format!(
            "{} {}\n",
            if frame.role.is_responsible() { '>' } else { ' ' },
            one_line(&frame.text, TITLE_WIDTH)
        );
    }
    if left_out > 0 {
        stack += &format!("  [{left_out} more frames]");
    }
    stack
}

fn related(bucket: &Bucket, others: &[Bucket]) -> String {
    let line = |other: &Bucket| Some(format!("{}  {}\n", other.id, bucket.signature.related(&other.signature)?));
    others.iter().filter_map(line).take(10).collect()
}
