//! The summary of a campaign, for people and for scripts.

use std::cmp::Reverse;
use std::path::Path;

use serde_json::{Value, json};

use super::{change, table};
use crate::campaign::{CoverageOutcome, Outcome, PassTally, SeedTally};
use crate::store::{Age, Bucket};
use crate::text::{one_line, shell_command};

const REASONS_SHOWN: usize = 5;
const PATTERNS_SHOWN: usize = 20;
const PATTERN_WIDTH: usize = 116;
const OPTIONS_WIDTH: usize = 200;
const PATH_WIDTH: usize = 400;
const REASON_WIDTH: usize = 200;

pub(crate) fn campaign_json(outcome: &Outcome, seed: u64) -> Value {
    let pass = |(name, PassTally { figures, .. }): &(String, PassTally)| {
        json!({
            "name": name,
            "programs": figures.programs,
            "changed": figures.changed,
            "refused": figures.refused,
            "options": figures.options,
        })
    };
    let ids = |age| outcome.of_age(age).map(|bucket| &bucket.id).collect::<Vec<_>>();
    let seeds = &outcome.seeds;
    let reasons = seeds.reasons.commonest(REASONS_SHOWN).into_iter().map(|reason| {
        let file = reason.file.as_deref().map(Path::to_string_lossy);
        json!({"count": reason.count, "message": reason.message, "file": file})
    });
    json!({
        "programs": outcome.programs,
        "buckets": outcome.buckets.len() + outcome.unrelated.len(),
        "new_buckets": outcome.new_buckets,
        "unrelated_buckets": outcome.unrelated.iter().map(|bucket| &bucket.id).collect::<Vec<_>>(),
        "baseline": outcome.baseline.as_ref().map(|target| json!({
            "target": target,
            "regressions": ids(Age::Regression),
            "new_code": ids(Age::NewCode),
            "not_tried": ids(Age::NotTried),
            "old": ids(Age::Old),
        })),
        "unconfirmed": outcome.unconfirmed,
        "incomplete": outcome.incomplete,
        "seconds": outcome.elapsed.as_secs_f64(),
        "seed": seed,
        "coverage": outcome.coverage.as_ref().map(|CoverageOutcome { blocks, total, patterns }| {
            json!({"blocks": blocks, "total": total, "patterns": patterns})
        }),
        "change": outcome.change.as_ref().map(change::json),
        "passes": outcome.passes.iter().map(pass).collect::<Vec<_>>(),
        "yield": super::yields::json(&outcome.yields),
        "seeds": {
            "accepted": seeds.accepted,
            "refused": seeds.refused,
            "invalid_on_purpose": seeds.invalid_on_purpose,
            "reasons": reasons.collect::<Vec<_>>(),
        },
    })
}

pub(crate) fn campaign_summary(outcome: &Outcome, has_faults: bool, store: &Path) -> String {
    let mut sections = Vec::new();
    if let Some(baseline) = &outcome.baseline {
        sections.extend(by_age(outcome, &one_line(baseline, PATH_WIDTH)));
    } else if !outcome.buckets.is_empty() {
        sections.push(table(&outcome.buckets, true));
    }
    if !outcome.unrelated.is_empty() {
        let heading = "Met outside the named passes, as in a parser or a verifier. They do not fail --fail-on-finding:";
        sections.push(format!("{heading}\n{}", table(&outcome.unrelated, false)));
    }
    if outcome.is_aimed && !outcome.passes.is_empty() {
        sections.push(passes(&outcome.passes));
    }
    sections.extend(tracing::enabled!(tracing::Level::INFO).then(|| super::yields::table(&outcome.yields)));
    sections.extend(seeds(&outcome.seeds));
    sections.extend(outcome.coverage.as_ref().map(coverage));
    sections.extend(outcome.change.as_ref().map(change::summary));
    sections.push(totals(outcome, has_faults, store));
    sections.join("\n")
}

/// Old bugs are only counted: there may be hundreds.
fn by_age(outcome: &Outcome, baseline: &str) -> Vec<String> {
    let headings = [
        (Age::Regression, format!("Regressions. {baseline} runs these without failing:")),
        (Age::NewCode, format!("In new code. {baseline} lacks a pass, an option or an op of each:")),
        (Age::NotTried, format!("Not tried on {baseline}:")),
    ];
    let section = |(age, heading): (Age, String)| {
        let buckets: Vec<Bucket> = outcome.of_age(age).cloned().collect();
        let reason = |bucket: &Bucket| {
            let why = &bucket.comparison.as_ref().filter(|_| age != Age::Regression)?.detail;
            Some(format!("  {}: {}\n", one_line(&bucket.id, 40), one_line(why, REASON_WIDTH)))
        };
        let reasons: String = buckets.iter().filter_map(reason).collect();
        (!buckets.is_empty()).then(|| format!("{heading}\n{}{reasons}", table(&buckets, age != Age::NotTried)))
    };
    headings.into_iter().filter_map(section).collect()
}

fn totals(outcome: &Outcome, has_faults: bool, store: &Path) -> String {
    let Outcome { programs, buckets, unrelated, new_buckets, unconfirmed, .. } = outcome;
    let seconds = outcome.elapsed.as_secs_f64();
    let mut text = format!(
        "{programs} programs in {seconds:.0} s ({:.0} a second) hit {} buckets, {new_buckets} of them new.\n",
        *programs as f64 / seconds,
        buckets.len() + unrelated.len(),
    );
    if outcome.is_aimed && !unrelated.is_empty() {
        text += &format!("In the named passes: {}.\n", buckets.len());
    }
    if outcome.baseline.is_some() {
        let [regressions, new_code, not_tried, old] =
            [Age::Regression, Age::NewCode, Age::NotTried, Age::Old].map(|age| outcome.of_age(age).count());
        text += &format!(
            "Regressions: {regressions}. In new code: {new_code}. Not tried: {not_tried}. Old, and not shown: {old}.\n"
        );
    }
    let filed = buckets.iter().chain(unrelated).filter(|bucket| bucket.url().is_some()).count();
    if filed > 0 {
        text += &format!("Filed already: {filed}.\n");
    }
    let shown = || buckets.iter().chain(unrelated).filter(|bucket| bucket.age() != Some(Age::Old));
    let unminimized = shown().filter(|bucket| !bucket.best().marks.reduced).count();
    if unminimized > 0 {
        text += &format!("Marked `not minimized`: {unminimized}. `shakedown reduce ID` minimizes one.\n");
    }
    if *unconfirmed > 0 {
        text += &format!("{unconfirmed} failures did not show again at once. Their crashes are stored as flaky.\n");
    }
    text.extend(outcome.incomplete.iter().map(|reason| format!("Incomplete: {reason}.\n")));
    if has_faults {
        text += "--faults planted bugs in the built-in pipeline on purpose. Without it they are off.\n";
    }
    let is_aside = |bucket: &Bucket| unrelated.iter().any(|other| other.id == bucket.id);
    if let Some(first) = shown().min_by_key(|bucket| (Reverse(bucket.age()), is_aside(bucket), bucket.urgency())) {
        let show = shell_command(["shakedown", "show", &first.id, "--store", &store.to_string_lossy()]);
        text += &format!("To see one: {show}\n");
    }
    text
}

fn passes(passes: &[(String, PassTally)]) -> String {
    let width = passes.iter().map(|(name, _)| name.len()).fold("PASS".len(), usize::max);
    let mut text = format!("{:width$}  {:>9}  {:>9}  {:>9}  OPTIONS TRIED\n", "PASS", "PROGRAMS", "CHANGED", "REFUSED");
    for (name, PassTally { figures, .. }) in passes {
        let mut options: Vec<(&str, Vec<&str>)> = Vec::new();
        for (option, value) in figures.options.iter().map(|option| option.split_once('=').unwrap_or((option, "true"))) {
            match options.last_mut() {
                Some((last, values)) if *last == option => values.push(value),
                _ => options.push((option, vec![value])),
            }
        }
        let describe = |(option, values): &(&str, Vec<&str>)| match values[..] {
            [_] | [_, _] => format!("{option}={}", values.join("|")),
            _ => format!("{option} ({} values)", values.len()),
        };
        let options = if options.is_empty() { vec!["none".to_owned()] } else { options.iter().map(describe).collect() };
        let (options, changed) = (one_line(&options.join(", "), OPTIONS_WIDTH), figures.changed);
        text += &format!("{name:width$}  {:>9}  {changed:>9}  {:>9}  {options}\n", figures.programs, figures.refused);
    }
    text += "CHANGED is a lower bound: it misses most changes that leave the number of each op as it was.\n";
    text.extend(passes.iter().filter_map(|(name, tally)| idle_pass(name, tally)));
    text
}

/// What to make of a pass that was not seen to change anything.
fn idle_pass(name: &str, PassTally { figures, compared, refusals }: &PassTally) -> Option<String> {
    let error = refusals.commonest(1).first().map(|reason| format!(", most often with: {}", reason.message));
    let cause = if figures.changed > 0 {
        return None;
    } else if figures.programs == 0 {
        "got no program. The target may refuse it without some option, or the time was too short".to_owned()
    } else if figures.refused * 2 > figures.programs {
        let (refused, error) = (figures.refused, error.unwrap_or_default());
        format!("changed no program, and refused {refused} of {}{error}", figures.programs)
    } else if *compared == 0 {
        "changed the number of no op, and none of its outputs could be compared with the input".to_owned()
    } else {
        format!(
            "changed no program: all {compared} outputs that were compared read as their input. Most likely no seed has \
             what it rewrites, or it needs an option. Give --seeds its own tests, with their RUN lines"
        )
    };
    Some(format!("warning: {name} {cause}.\n"))
}

fn coverage(CoverageOutcome { blocks, total, patterns }: &CoverageOutcome) -> String {
    let share = 100.0 * *blocks as f64 / *total as f64;
    let mut text =
        format!("Coverage: {blocks} of {total} basic blocks ({share:.1}%), beyond those of an empty program.\n");
    if let Some(patterns) = patterns {
        text += &format!("Patterns that the named passes entered: {}.\n", patterns.len());
        text.extend(patterns.iter().take(PATTERNS_SHOWN).map(|name| format!("  {}\n", one_line(name, PATTERN_WIDTH))));
        if patterns.len() > PATTERNS_SHOWN {
            text += "  --json lists them all.\n";
        }
    }
    text
}

fn seeds(seeds: &SeedTally) -> Option<String> {
    let SeedTally { accepted, refused, invalid_on_purpose, reasons } = seeds;
    (accepted + refused + invalid_on_purpose > 0).then_some(())?;
    let mut text = format!("Seeds: the target accepted {accepted} and refused {refused}");
    if *invalid_on_purpose > 0 {
        text += &format!(", besides {invalid_on_purpose} that expect an error");
    }
    text += ".\n";
    for reason in reasons.commonest(REASONS_SHOWN) {
        let file = reason.file.as_deref().map(|file| one_line(&file.to_string_lossy(), PATH_WIDTH)).unwrap_or_default();
        text += &format!("{:>7} like: {}\n          in: {file}\n", reason.count, reason.message);
    }
    Some(text)
}
