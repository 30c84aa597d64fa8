//! What a campaign checked, so that a reader knows what a lack of findings is worth.

use std::cmp::Reverse;

use indexmap::IndexMap;

use super::extent::Extent;
use crate::campaign::{CoverageOutcome, Outcome, Part, PassTally, SeedTally};
use crate::text::{counted, one_line};

const PASSES_IN_A_TABLE: usize = 4;
const NAMES_SHOWN: usize = 3;
const REASONS_SHOWN: usize = 5;
const LINE_WIDTH: usize = 110;
const OPTIONS_WIDTH: usize = 200;
const PATH_WIDTH: usize = 400;

type Passes = [(String, PassTally)];

pub(super) fn summary(outcome: &Outcome, extent: Extent) -> String {
    let seconds = outcome.elapsed.as_secs_f64();
    let (programs, rate) = (counted(outcome.programs, "program"), outcome.programs as f64 / seconds);
    // A campaign on the built-in pipeline counts neither by pass nor by oracle.
    let mut lines = if outcome.passes.is_empty() { Vec::new() } else { oracles(outcome) };
    lines.extend(seeds(&outcome.seeds, extent));
    lines.extend(outcome.coverage.iter().flat_map(|it| coverage(it, extent)));
    if outcome.is_aimed && (1..=extent.at_most(PASSES_IN_A_TABLE)).contains(&outcome.passes.len()) {
        lines.extend(pass_table(&outcome.passes));
    } else {
        lines.extend(pass_counts(&outcome.passes));
    }
    lines.extend(outcome.is_aimed.then(|| idle_passes(&outcome.passes, extent)).into_iter().flatten());
    let lines: String = lines.iter().map(|line| format!("  {line}\n")).collect();
    format!("Ran {programs} in {seconds:.0} s ({rate:.0} a second).\n{lines}")
}

/// Oracles that checked as many programs share an entry.
fn oracles(outcome: &Outcome) -> Vec<String> {
    let rows = || outcome.yields.iter().filter(|(part, ..)| *part == Part::Oracle);
    let mut names = IndexMap::<_, Vec<_>>::new();
    rows().for_each(|(_, name, it)| names.entry(Reverse(it.programs)).or_default().push(*name));
    names.sort_keys();
    let entries = names.iter().map(|(Reverse(count), names)| format!("{count} for {}", names.join(", ")));
    let mut lines = wrapped("Checked", entries);
    lines.extend(rows().filter_map(|(_, name, it)| {
        let reasons = it.unchecked.commonest(usize::MAX);
        let count =
            Some(reasons.iter().map(|reason| reason.count).sum::<u64>()).filter(|&count| count > it.programs)?;
        Some(format!("Not checked for {name}: {count}, most often because {}", reasons[0].message))
    }));
    lines
}

fn wrapped(label: &str, entries: impl Iterator<Item = String>) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for entry in entries {
        match lines.last_mut() {
            None => lines.push(format!("{label}: {entry};")),
            Some(line) if line.len() + entry.len() < LINE_WIDTH => *line += &format!(" {entry};"),
            Some(_) => lines.push(format!("  {entry};")),
        }
    }
    lines.last_mut().into_iter().for_each(|line| line.replace_range(line.len() - 1.., "."));
    lines
}

fn some_of(names: &[impl AsRef<str>], extent: Extent) -> String {
    let shown: Vec<_> =
        names.iter().take(extent.at_most(NAMES_SHOWN)).map(|it| one_line(it.as_ref(), LINE_WIDTH)).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

fn seeds(SeedTally { accepted, refused, invalid_on_purpose, reasons, .. }: &SeedTally, extent: Extent) -> Vec<String> {
    if accepted + refused + invalid_on_purpose == 0 {
        return Vec::new();
    }
    let on_purpose = (*invalid_on_purpose > 0).then(|| format!(", besides {invalid_on_purpose} that expect an error"));
    let totals =
        format!("Seeds: the target accepted {accepted} and refused {refused}{}.", on_purpose.unwrap_or_default());
    // A few refusals are normal. Where most are refused, the reasons are the news.
    let most = if refused > accepted { NAMES_SHOWN } else { 1 };
    let reasons = reasons.commonest(extent.at_most(most).min(REASONS_SHOWN)).into_iter().map(|reason| {
        let file = reason.file.as_deref().map(|file| one_line(&file.to_string_lossy(), PATH_WIDTH));
        format!("  {} like {}: {}", reason.count, file.unwrap_or_default(), reason.message)
    });
    [totals].into_iter().chain(reasons).collect()
}

fn coverage(CoverageOutcome { blocks, total, patterns }: &CoverageOutcome, extent: Extent) -> Vec<String> {
    let share = 100.0 * *blocks as f64 / *total as f64;
    let entered = patterns.as_deref().map(|patterns| match patterns {
        [] => "The passes entered no pattern that has a name.".to_owned(),
        _ => format!("The passes entered {}: {}.", counted(patterns.len(), "pattern"), some_of(patterns, extent)),
    });
    [format!("Coverage: {blocks} of {total} basic blocks ({share:.1}%).")].into_iter().chain(entered).collect()
}

fn pass_counts(passes: &Passes) -> Option<String> {
    let count = |holds: fn(&PassTally) -> bool| passes.iter().filter(|(_, pass)| holds(pass)).count();
    let (active, reached) = (count(|it| it.figures.changed > 0), count(|it| it.figures.programs > 0));
    // Changes are not seen on a tool that cannot run packed programs.
    let active = if active > 0 { format!(", and {active} were seen to change one") } else { String::new() };
    (!passes.is_empty()).then(|| format!("Passes: {reached} of {} got programs{active}.", passes.len()))
}

fn pass_table(passes: &Passes) -> Vec<String> {
    let width = passes.iter().map(|(name, _)| name.len()).fold("PASS".len(), usize::max);
    let row = |(name, PassTally { figures, .. }): &(String, PassTally)| {
        let mut options = IndexMap::<_, Vec<_>>::new();
        for (option, value) in figures.options.iter().map(|option| option.split_once('=').unwrap_or((option, "true"))) {
            options.entry(option).or_default().push(value);
        }
        let describe = |(option, values): (&&str, &Vec<&str>)| match values[..] {
            [_] | [_, _] => format!("{option}={}", values.join("|")),
            _ => format!("{option} ({} values)", values.len()),
        };
        let options = if options.is_empty() { vec!["none".to_owned()] } else { options.iter().map(describe).collect() };
        let (options, changed) = (one_line(&options.join(", "), OPTIONS_WIDTH), figures.changed);
        format!("{name:width$}  {:>9}  {changed:>14}  {:>9}  {options}", figures.programs, figures.refused)
    };
    let heading = format!("{:width$}   PROGRAMS  SEEN TO CHANGE    REFUSED  OPTIONS TRIED", "PASS");
    [heading].into_iter().chain(passes.iter().map(row)).collect()
}

/// What to make of the passes that were not seen to change anything, once for each cause.
fn idle_passes(passes: &Passes, extent: Extent) -> Vec<String> {
    let mut causes = IndexMap::<_, Vec<_>>::new();
    for (name, pass) in passes.iter().filter(|(_, pass)| pass.figures.changed == 0) {
        let cause = if pass.figures.programs == 0 {
            "got no program. The target may need an option for that, or the time was too short"
        } else if pass.figures.refused * 2 > pass.figures.programs {
            "changed no program, and refused most"
        } else {
            "changed no program. Give --seeds tests of what it rewrites, with their RUN lines"
        };
        causes.entry(cause).or_default().push((name, pass));
    }
    let line = |(cause, passes): (&&str, &Vec<(&String, &PassTally)>)| {
        let (names, first) = (passes.iter().map(|(name, _)| name).collect::<Vec<_>>(), passes[0].1);
        let reason = first.refusals.commonest(1).pop().filter(|_| first.figures.refused * 2 > first.figures.programs);
        let reason = reason.map(|reason| format!(", as with: {}", reason.message)).unwrap_or_default();
        format!("warning: {} {cause}{reason}.", some_of(&names, extent))
    };
    causes.iter().map(line).collect()
}
