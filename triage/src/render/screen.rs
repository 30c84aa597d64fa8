//! How a campaign ends in a terminal: what was checked, what was found, and what to do next, on one screen.

use std::cmp::Reverse;
use std::path::Path;

use indexmap::IndexMap;

use super::extent::Extent;
use super::terminal::ranking;
use super::{change, checked};
use crate::campaign::Outcome;
use crate::store::{Age, Bucket, Overview, grouped};
use crate::text::{counted, one_line, shell_command};

const FINDINGS_SHOWN: usize = 10;
const NAME_WIDTH: usize = 400;
const REASON_WIDTH: usize = 200;

pub(crate) fn campaign_summary(outcome: &Outcome, has_faults: bool, store: &Path) -> String {
    let extent = if tracing::enabled!(tracing::Level::INFO) { Extent::Everything } else { Extent::Screen };
    let mut sections = Vec::from_iter((extent == Extent::Everything).then(|| super::yields::table(&outcome.yields)));
    sections.push(checked::summary(outcome, extent));
    sections.extend(outcome.change.as_ref().map(|change| change::summary(change, extent)));
    sections.push(counts(outcome));
    let (lists, first) = findings(outcome, extent.at_most(FINDINGS_SHOWN));
    sections.extend(lists);
    let mut ending: String = outcome.incomplete.iter().map(|reason| format!("Incomplete: {reason}.\n")).collect();
    if has_faults {
        ending += "--faults planted bugs in the built-in pipeline on purpose. Without it they are off.\n";
    }
    sections.push(ending + &next_commands(first.as_deref(), all(outcome).count(), store));
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}

fn all(outcome: &Outcome) -> impl Iterator<Item = &Bucket> {
    outcome.buckets.iter().chain(&outcome.unrelated)
}

fn counts(outcome: &Outcome) -> String {
    let mut text = match all(outcome).count() {
        0 => "Found nothing.\n".to_owned(),
        count => format!("Found {}, {} of them new.\n", counted(count, "bucket"), outcome.new_buckets),
    };
    let has_upstream = all(outcome).any(|bucket| bucket.owner() == "upstream");
    for (owner, label) in [("project", if has_upstream { "The project's" } else { "By kind" }), ("upstream", "MLIR's")]
    {
        let mut kinds = IndexMap::<_, usize>::new();
        for bucket in all(outcome).filter(|bucket| bucket.owner() == owner) {
            *kinds.entry(bucket.signature.kind().name()).or_default() += 1;
        }
        kinds.sort_by_cached_key(|&kind, &count| (Reverse(count), kind));
        let kinds: Vec<_> = kinds.iter().map(|(kind, count)| format!("{count} {kind}")).collect();
        text.extend((!kinds.is_empty()).then(|| format!("  {label}: {}.\n", kinds.join(", "))));
    }
    if outcome.baseline.is_some() {
        let [regressions, new_code, not_tried, old] =
            [Age::Regression, Age::NewCode, Age::NotTried, Age::Old].map(|age| outcome.of_age(age).count());
        text += &format!(
            "  Regressions: {regressions}. In new code: {new_code}. Not tried: {not_tried}. Old, and not shown: {old}.\n"
        );
    }
    let is_unminimized = |bucket: &&Bucket| bucket.age() != Some(Age::Old) && !bucket.best().marks.reduced;
    let remarks = [
        (all(outcome).filter(|bucket| bucket.url().is_some()).count(), "Filed already"),
        (all(outcome).filter(is_unminimized).count(), "Not minimized yet, for `shakedown reduce ID`"),
        (outcome.unconfirmed as usize, "Failures that did not come again at once"),
    ];
    let remarks: Vec<_> =
        remarks.iter().filter(|it| it.0 > 0).map(|(count, what)| format!("{what}: {count}.")).collect();
    text.extend((!remarks.is_empty()).then(|| format!("  {}\n", remarks.join(" "))));
    text
}

/// The lists of findings, which share `room` rows, and the id in the first row. Old bugs are only counted.
fn findings(outcome: &Outcome, mut room: usize) -> (Vec<String>, Option<String>) {
    let of_age = |age| outcome.of_age(age).cloned().collect();
    let lists: Vec<(String, Vec<Bucket>)> = match outcome.baseline.as_ref().map(|name| one_line(name, NAME_WIDTH)) {
        Some(baseline) => vec![
            (format!("Regressions. {baseline} runs these without failing:"), of_age(Age::Regression)),
            (format!("In new code. {baseline} lacks a pass, an option or an op of each:"), of_age(Age::NewCode)),
            (format!("Not tried on {baseline}:"), of_age(Age::NotTried)),
        ],
        None => {
            let of = |buckets: &[Bucket]| buckets.iter().filter(|it| it.owner() == "project").cloned().collect();
            let upstream = all(outcome).filter(|bucket| bucket.owner() == "upstream").cloned().collect();
            let aside = |what| format!("{what}. They do not fail --fail-on-finding:");
            vec![
                ("Look at these first:".to_owned(), of(&outcome.buckets)),
                (aside("Met outside the named passes, as in a parser or a verifier"), of(&outcome.unrelated)),
                (aside("MLIR's own bugs"), upstream),
            ]
        }
    };
    let (mut texts, mut first) = (Vec::new(), None);
    for (heading, buckets) in &lists {
        let entries = Overview::of(buckets).entries;
        let mut groups = grouped(&entries);
        groups.truncate(room);
        room -= groups.len();
        let Some(group) = groups.first() else { continue };
        first.get_or_insert_with(|| group[0].bucket.id.clone());
        let mut reasons = IndexMap::<_, Vec<_>>::new();
        for bucket in groups.iter().map(|group| group[0].bucket).filter(|it| it.age() == Some(Age::NotTried)) {
            let detail = bucket.comparison.as_ref().map_or("", |comparison| &comparison.detail);
            reasons.entry(one_line(detail, REASON_WIDTH)).or_default().push(one_line(&bucket.id, 40));
        }
        let reasons: String = reasons.iter().map(|(why, ids)| format!("  {}: {why}\n", ids.join(", "))).collect();
        texts.push(format!("{heading}\n{}{reasons}", ranking(&groups)));
    }
    (texts, first)
}

fn next_commands(first: Option<&str>, buckets: usize, store: &Path) -> String {
    let store = store.to_string_lossy();
    let is_default = store == "shakedown-store" && std::env::var_os("SHAKEDOWN_STORE").is_none();
    let option = if is_default { String::new() } else { format!(" {}", shell_command(["--store", &store])) };
    let show = first.map(|id| format!("Next: {}{option}\n", shell_command(["shakedown", "show", id])));
    let rest = format!("To see them all: shakedown list{option}, or shakedown report{option} for a page\n");
    show.into_iter().chain((buckets > 1).then_some(rest)).collect()
}
