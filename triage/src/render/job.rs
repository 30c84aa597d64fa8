//! A campaign as Markdown, for the summary of a CI job.

use anyhow::Result;

use super::issue::issue;
use super::markdown::fenced;
use crate::campaign::{ChangeOutcome, ChangedFunction, Outcome};
use crate::replay::change::Reach;
use crate::store::{Age, Bucket, Status};
use crate::text::{counted, one_line};

/// GitHub drops a step's summary of more than 1 MiB.
const MOST_FINDING_BYTES: usize = 800_000;
const MOST_LINES: usize = 200;
const LINE_WIDTH: usize = 300;

pub(crate) fn job_summary(outcome: &Outcome) -> String {
    let count = |age| outcome.of_age(age).count();
    let mut totals = format!("{} in {:.0} s.", counted(outcome.programs, "program"), outcome.elapsed.as_secs_f64());
    let (found, noun) = match outcome.baseline {
        Some(_) => {
            let [new_code, not_tried, old] = [Age::NewCode, Age::NotTried, Age::Old].map(count);
            totals += &format!(
                " Failures in new code: {new_code}. Not tried: {not_tried}. Old bugs, which the base revision has too: {old}."
            );
            (count(Age::Regression), "regression")
        }
        None => (outcome.buckets.len(), "finding"),
    };
    let mut parts = match found {
        _ if !outcome.incomplete.is_empty() => {
            vec!["## Shakedown: the result is not to be trusted".to_owned(), block(&outcome.incomplete)]
        }
        0 => vec![format!("## Shakedown: no {noun}")],
        _ => vec![format!("## Shakedown: {}", counted(found, noun))],
    };
    parts.push(totals);
    // What kept the campaign from storing a failure may strike here too, and its reasons must still be shown.
    let unwritten = |error| vec!["### The findings could not be written".to_owned(), block(&[format!("{error:#}")])];
    parts.extend(findings(outcome).unwrap_or_else(unwritten));
    parts.extend(outcome.change.iter().flat_map(coverage));
    parts.join("\n\n") + "\n"
}

/// Each as an issue, but for those that the baseline has too or was not tried on.
fn findings(outcome: &Outcome) -> Result<Vec<String>> {
    let (mut parts, mut bytes) = (Vec::new(), 0);
    for (age, label) in [(Some(Age::Regression), "Regression: "), (Some(Age::NewCode), "In new code: "), (None, "")] {
        for bucket in outcome.buckets.iter().filter(|bucket| bucket.age() == age) {
            let issue = issue(bucket)?;
            let (title, body) = issue.split_once('\n').unwrap_or_default();
            parts.push(format!("### {label}{}", title.trim_start_matches("# ")));
            if matches!(bucket.status(), Status::Known | Status::Ignored) {
                parts.push(block(&[format!("Marked {}. {}", bucket.status().name(), bucket.url().unwrap_or(""))]));
            }
            bytes += issue.len();
            parts.push(match bytes < MOST_FINDING_BYTES {
                true => format!("<details open><summary>Input and output</summary>\n{body}\n</details>"),
                false => block(&[format!("shakedown export {}", bucket.id)]),
            });
        }
    }
    let reason = |bucket: &Bucket| {
        let detail = bucket.comparison.as_ref().map_or("", |comparison| &comparison.detail);
        [format!("{}  {}", bucket.id, bucket.subject().title), format!("    {detail}")]
    };
    let untried: Vec<_> = outcome.of_age(Age::NotTried).flat_map(reason).collect();
    parts.extend(headed("### Not tried on the base revision", &untried));
    Ok(parts)
}

fn coverage(ChangeOutcome { passes, functions, other_files, .. }: &ChangeOutcome) -> Vec<String> {
    let mut functions: Vec<_> = functions.iter().collect();
    functions.sort_by_key(|function| function.reach);
    let reached = functions.iter().filter(|function| function.reach == Reach::Reached).count();
    let line = |ChangedFunction { name, file, line, reach }: &ChangedFunction| {
        let reach = match reach {
            Reach::Never => "never reached",
            Reach::Unknown => "cannot tell",
            Reach::Reached => "reached",
        };
        format!("{reach:15}{name}  {file}:{line}")
    };
    let lines: Vec<_> = functions.into_iter().map(line).collect();
    let totals = format!("Changed functions: {}, of which {reached} were reached.", lines.len());
    let unaimed = || "No pass was found that the change concerns, so the campaign was not aimed at it.".to_owned();
    let parts = [
        Some("### Coverage of the change".to_owned()),
        Some(headed(&totals, &lines).unwrap_or(totals)),
        Some(headed("The campaign was aimed at these passes:", passes).unwrap_or_else(unaimed)),
        headed("Changed, but in no function that could be followed:", other_files),
    ];
    parts.into_iter().flatten().collect()
}

fn headed(heading: &str, lines: &[String]) -> Option<String> {
    (!lines.is_empty()).then(|| format!("{heading}\n\n{}", block(lines)))
}

fn block(lines: &[String]) -> String {
    let shown = lines.iter().take(MOST_LINES).map(|line| one_line(line, LINE_WIDTH));
    let more = (lines.len() > MOST_LINES).then(|| format!("and {} more", lines.len() - MOST_LINES));
    fenced("", &shown.chain(more).collect::<Vec<_>>().join("\n"))
}
