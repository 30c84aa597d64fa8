//! What `shakedown coverage` prints, as JSON and as text.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;

use crate::exec::coverage::{Coverage, EntryKind};
use crate::replay::coverage::Reach;
use crate::store::PassStatistics;
use crate::text::one_line;

/// Of the tests that could not be run, and of what only the store enters.
const MOST_LISTED: usize = 10;

#[derive(Serialize)]
pub(super) struct Shown<'a> {
    /// Of the tests and the store together, as is `entry_points`.
    blocks: usize,
    total: usize,
    files: Vec<PathBuf>,
    entry_points: BTreeMap<EntryKind, Entries<'a>>,
    tests: Option<Part<'a>>,
    store: Option<Part<'a>>,
    pub(super) written: Option<Vec<PathBuf>>,
}

#[derive(Default, Serialize)]
struct Entries<'a> {
    entered: Vec<&'a str>,
    missed: Vec<&'a str>,
}

#[derive(Serialize)]
struct Part<'a> {
    blocks: usize,
    basis: &'a str,
    /// What the other part does not reach, if there is one.
    only: Option<Only<'a>>,
    passes: Vec<Pass<'a>>,
    skipped: Vec<Skipped<'a>>,
}

#[derive(Serialize)]
struct Only<'a> {
    blocks: usize,
    entry_points: Vec<&'a str>,
}

#[derive(Serialize)]
struct Pass<'a> {
    name: &'a str,
    #[serde(flatten)]
    counts: &'a PassStatistics,
}

#[derive(Serialize)]
struct Skipped<'a> {
    file: &'a str,
    reason: &'a str,
}

impl<'a> Shown<'a> {
    pub(super) fn of(coverage: &Coverage, tests: Option<&'a Reach>, store: Option<&'a Reach>) -> Self {
        let mut entry_points: BTreeMap<EntryKind, Entries<'_>> = BTreeMap::new();
        // Each has the same entry points, in the same order.
        for (index, entry) in tests.or(store).into_iter().flat_map(|reach| &reach.entry_points).enumerate() {
            let entries = entry_points.entry(entry.kind).or_default();
            let is_entered = tests.iter().chain(&store).any(|reach| reach.entry_points[index].is_entered);
            if is_entered { &mut entries.entered } else { &mut entries.missed }.push(&entry.name);
        }
        let (tests, store) = (tests.map(|it| Part::of(it, store)), store.map(|it| Part::of(it, tests)));
        let of_store = store.as_ref().map_or(0, |store| store.only.as_ref().map_or(store.blocks, |only| only.blocks));
        let blocks = tests.as_ref().map_or(0, |tests| tests.blocks) + of_store;
        Self { blocks, total: coverage.total(), files: coverage.files(), entry_points, tests, store, written: None }
    }

    pub(super) fn text(&self, lists_missed: bool, lists_passes: bool) -> String {
        let parts = [("Tests", &self.tests), ("Store", &self.store)];
        let parts = parts.into_iter().filter_map(|(label, part)| Some((label, part.as_ref()?)));
        let mut lines = Vec::new();
        for (kind, entries) in self.entry_points.iter().filter(|_| lists_missed) {
            lines.extend(entries.missed.iter().map(|name| format!("never entered  {:12}  {name}", kind.name())));
        }
        for (label, part) in parts.clone().filter(|_| lists_passes) {
            lines.push(format!("{:>9} {:>9} {:>9}  PASS ({label})", "PROGRAMS", "CHANGED", "REFUSED"));
            lines.extend(part.passes.iter().map(Pass::row));
        }
        lines.extend((!lines.is_empty()).then(String::new));
        let files: Vec<_> = self.files.iter().filter_map(|file| file.file_name()?.to_str()).collect();
        let share = 100.0 * self.blocks as f64 / self.total as f64;
        lines.push(format!("Blocks   {} of {} ({share:.1}%) in {}", self.blocks, self.total, files.join(", ")));
        lines.push(format!("Entered  {}", self.entered()));
        for (label, part) in parts {
            let only = part.only.as_ref().map(|only| format!(" ({} only here)", only.blocks)).unwrap_or_default();
            lines.push(format!("{label}    {} blocks{only}, from {}", part.blocks, part.basis));
            let entered = part.only.iter().flat_map(|only| &only.entry_points).filter(|_| label == "Store");
            lines.extend(some(entered.map(|name| format!("only the store enters {name}")).collect()));
            lines.extend(some(part.skipped.iter().map(|it| format!("not run: {}: {}", it.file, it.reason)).collect()));
        }
        if let Some(written) = &self.written {
            lines.push(format!("Wrote    {} tests", written.len()));
            lines.extend(written.iter().map(|path| format!("         {}", path.display())));
        }
        lines.join("\n")
    }

    fn entered(&self) -> String {
        let counts = self.entry_points.iter().map(|(kind, Entries { entered, missed })| {
            format!("{} of {} {}", entered.len(), entered.len() + missed.len(), kind.plural())
        });
        let counts = counts.collect::<Vec<_>>().join(", ");
        if counts.is_empty() {
            "unknown, since no pass, pattern or fold has a symbol".to_owned()
        } else {
            format!("{counts}, of those that have a symbol")
        }
    }
}

impl<'a> Part<'a> {
    fn of(reach: &'a Reach, other: Option<&'a Reach>) -> Self {
        let only = other.map(|other| {
            let pairs = reach.entry_points.iter().zip(&other.entry_points);
            let own = pairs.filter(|(own, other)| own.is_entered && !other.is_entered);
            Only { blocks: reach.blocks_beyond(other), entry_points: own.map(|(own, _)| own.name.as_str()).collect() }
        });
        Self {
            blocks: reach.blocks.len(),
            basis: &reach.basis,
            only,
            passes: reach.passes.iter().map(|(name, counts)| Pass { name, counts }).collect(),
            skipped: reach.skipped.iter().map(|(file, reason)| Skipped { file, reason }).collect(),
        }
    }
}

impl Pass<'_> {
    fn row(&self) -> String {
        let PassStatistics { programs, changed, refused, options } = self.counts;
        let words: Vec<_> = [self.name].into_iter().chain(options.iter().map(String::as_str)).collect();
        format!("{programs:>9} {changed:>9} {refused:>9}  {}", one_line(&words.join(" "), 200))
    }
}

/// The first few, indented.
fn some(lines: Vec<String>) -> Vec<String> {
    let more =
        (lines.len() > MOST_LISTED).then(|| format!("and {} more, which --json lists", lines.len() - MOST_LISTED));
    lines.into_iter().take(MOST_LISTED).chain(more).map(|line| format!("         {}", one_line(&line, 240))).collect()
}
