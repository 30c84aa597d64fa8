//! Buckets in a terminal.

use anyhow::Result;

use super::{build_name, explanation, program_text, trace};
use crate::store::{Age, Bucket, Comparison, Entry, Overview, Reach, Status, families};
use crate::text::{counted, one_line};

const TITLE_WIDTH: usize = 140;
/// With the id, such a row fits a terminal of 120 columns.
const RANKING_WIDTH: usize = 102;
const FIELD_WIDTH: usize = 400;
const PROGRAM_LINES: usize = 80;
const IDS_IN_A_ROW: usize = 3;

/// A short row for the first bucket of each group.
pub(super) fn ranking(groups: &[Vec<&Entry<'_>>]) -> String {
    let width = groups.iter().map(|group| group[0].bucket.priority().name().len()).max().unwrap_or(0);
    let row = |group: &Vec<&Entry<'_>>| {
        let Entry { bucket, subject, .. } = group[0];
        let status = Some(bucket.status()).filter(|&status| status != Status::New).map(|it| it.name().to_owned());
        let others = (group.len() > 1).then(|| format!("and {} more", group.len() - 1));
        let notes: String =
            bucket.filed_as().or(status).into_iter().chain(others).map(|it| format!(" [{it}]")).collect();
        let title = one_line(&subject.title, RANKING_WIDTH.saturating_sub(width + notes.len()).max(TITLE_WIDTH / 3));
        format!("  {}  {:width$}  {title}{notes}\n", one_line(&bucket.id, 40), bucket.priority().name())
    };
    groups.iter().map(row).collect()
}

/// A row for the first bucket of each group, and under it, if asked for, the commands that fail.
pub(crate) fn rows(groups: &[Vec<&Entry<'_>>], with_commands: bool) -> String {
    let groups: Vec<_> = groups.iter().filter_map(|group| group.split_first()).collect();
    let widest = |text: fn(&Bucket) -> &str| groups.iter().map(|(first, _)| text(first.bucket).len()).max();
    let (Some(id_width), Some(why_width)) = (widest(|it| &it.id), widest(|it| it.priority().name())) else {
        return "No buckets.\n".to_owned();
    };
    let row = |[id, status, why, hits, bytes, title]: [&str; 6]| {
        format!("{id:id_width$}  {status:9}  {why:why_width$}  {hits:>7}  {bytes:>6}  {title}\n")
    };
    let mut table = row(["ID", "STATUS", "PRIORITY", "HITS", "BYTES", "TITLE"]);
    for &(first, others) in &groups {
        let (bucket, why) = (first.bucket, first.bucket.priority().name());
        let caveats = bucket.best().marks.caveats().into_iter().filter(|caveat| *caveat != why).map(str::to_owned);
        let notes: String =
            caveats.chain(bucket.filed_as()).chain(companions(others)).map(|note| format!(" [{note}]")).collect();
        let title = one_line(&first.subject.title, TITLE_WIDTH) + &notes;
        let (hits, bytes) = (bucket.count().to_string(), bucket.best().input_bytes.to_string());
        table += &row([&one_line(&bucket.id, id_width), bucket.status().name(), why, &hits, &bytes, &title]);
        if with_commands {
            table.extend([first].into_iter().chain(others).map(|it| format!("    {}\n", it.bucket.command_line())));
        }
    }
    table
}

pub(crate) fn by_family(entries: &[Entry<'_>], with_commands: bool) -> String {
    let table = |(family, members): (&str, Vec<&Entry<'_>>)| {
        let heading = format!("{} ({}):", one_line(family, TITLE_WIDTH), counted(members.len(), "bucket"));
        format!("{heading}\n{}", rows(&members.into_iter().map(|entry| vec![entry]).collect::<Vec<_>>(), with_commands))
    };
    match families(entries).into_iter().map(table).collect::<Vec<_>>().join("\n") {
        none if none.is_empty() => {
            "No bucket is known to need an unusual value. `shakedown explain ID` finds out.".to_owned()
        }
        tables => tables,
    }
}

fn companions(others: &[&Entry<'_>]) -> Option<String> {
    let name = |Entry { bucket, .. }: &&Entry<'_>| {
        one_line(&bucket.id, 40) + &bucket.filed_as().map(|filed| format!(" ({filed})")).unwrap_or_default()
    };
    let ids: Vec<_> = others.iter().take(IDS_IN_A_ROW).map(name).collect();
    let more = Some(others.len() - ids.len()).filter(|&more| more > 0).map(|more| format!(" and {more} more"));
    (!ids.is_empty()).then(|| format!("with {}{}", ids.join(", "), more.unwrap_or_default()))
}

/// All about one bucket of an overview.
pub(crate) fn details(entry: &Entry<'_>, overview: &Overview<'_>) -> Result<String> {
    let (bucket, best) = (entry.bucket, entry.bucket.best());
    let log = bucket.log(best)?;
    let input_heading = if best.marks.reduced { "Input (minimized)" } else { "Input (not minimized)" };
    let companions = overview.entries.iter().filter(|other| other.group == entry.group && other.bucket.id != bucket.id);
    let companions = companions.filter_map(|other| Some(mention(other, &other.evidence?))).collect();
    let related = overview.related(entry).iter().map(|(&other, how)| mention(&overview.entries[other], how)).collect();
    let sections = [
        (one_line(&entry.subject.title, FIELD_WIDTH), facts(entry)),
        ("Command".to_owned(), bucket.command_line()),
        (input_heading.to_owned(), program(&bucket.case(best)?.input)),
        ("Explanation".to_owned(), bucket.explanation.as_ref().map(explanation::screen).unwrap_or_default()),
        ("Message".to_owned(), trace::message(&log)),
        ("Stack (> marks the responsible frame)".to_owned(), stack(&log)),
        ("Probably the same cause".to_owned(), companions),
        ("May be the same bug".to_owned(), related),
    ];
    let section = |(heading, body): &(String, String)| {
        format!("{heading}\n{}", body.lines().map(|line| format!("  {line}\n")).collect::<String>())
    };
    Ok(sections.iter().filter(|(_, body)| !body.is_empty()).map(section).collect::<Vec<_>>().join("\n"))
}

fn facts(Entry { bucket, subject, .. }: &Entry<'_>) -> String {
    let (best, priority) = (bucket.best(), bucket.priority());
    let aliases = bucket.aliases().map(String::as_str).collect::<Vec<_>>().join(", ");
    let fix = bucket.fix.as_ref().map(|fix| format!("{} on {}", fix.time, build_name(&fix.target)));
    let facts = [
        ("id", Some(bucket.id.clone())),
        ("also", Some(aliases).filter(|aliases| !aliases.is_empty())),
        ("site", Some(bucket.signature.title()).filter(|title| *title != subject.title)),
        ("kind", Some(bucket.signature.kind().to_string())),
        ("owner", Some(bucket.owner().to_owned()).filter(|_| best.marks.upstream || best.reach.is_some())),
        ("status", Some(bucket.status().name().to_owned())),
        ("priority", Some(format!("{}: {}", priority.name(), priority.reason()))),
        ("evidence", evidence(bucket)),
        ("issue", bucket.url().map(str::to_owned)),
        ("note", bucket.note().map(str::to_owned)),
        ("caveats", Some(best.marks.caveats().join(", ")).filter(|caveats| !caveats.is_empty())),
        ("hits", Some(format!("{}, from {} to {}", bucket.count(), bucket.first_seen, bucket.last_seen))),
        ("found on", Some(build_name(&best.target))),
        ("baseline", bucket.comparison.as_ref().map(on_baseline)),
        ("since", bucket.introduced_by.as_ref().map(|commit| format!("{} {}", commit.id, commit.subject))),
        ("fixed", fix),
        ("fixed by", bucket.fixed_by.as_ref().map(|commit| format!("{} {}", commit.id, commit.subject))),
        ("log", Some(bucket.log_path(best).display().to_string())),
    ];
    facts.into_iter().filter_map(|(name, fact)| Some(format!("{name:9}{}\n", one_line(&fact?, FIELD_WIDTH)))).collect()
}

/// Why the project's users can meet it, or what is unusual about its input.
pub(super) fn evidence(bucket: &Bucket) -> Option<String> {
    match bucket.best().reach.as_ref()? {
        Reach::Pipeline(pipeline) => Some(format!("the input is an entry program of {pipeline}")),
        Reach::Domain => None,
        Reach::Unusual(why) => Some(why.clone()),
    }
}

pub(super) fn on_baseline(Comparison { age, baseline, detail, .. }: &Comparison) -> String {
    let what = match age {
        Age::Regression => "does not fail",
        Age::Old => "fails too",
        Age::NewCode => "lacks what it needs",
        Age::NotTried => "was not tried",
    };
    format!("{} {what}: {detail}", build_name(baseline))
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
    let trace::Stack { inner, shown, outer } = trace::stack(log);
    let mut stack = String::new();
    if !inner.is_empty() && !shown.is_empty() {
        stack += "  [frames of failure handling and helpers]\n";
    }
    for frame in &shown {
        let mark = if frame.role.is_responsible() { '>' } else { ' ' };
        stack += &format!("{mark} {}\n", one_line(&frame.text, TITLE_WIDTH));
    }
    if outer > 0 {
        stack += &format!("  [{outer} more frames]");
    }
    stack
}

fn mention(other: &Entry<'_>, why: &dyn std::fmt::Display) -> String {
    format!("{}  {} ({why})\n", one_line(&other.bucket.id, 40), one_line(&other.subject.title, TITLE_WIDTH))
}
