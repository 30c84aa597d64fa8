//! An explanation, on one screen of a terminal.

use std::path::Path;

use crate::store::{Condition, Explanation};
use crate::text::one_line;

const WIDTH: usize = 160;
const MOST_PROGRAM_LINES: usize = 12;
const MOST_CONDITIONS: usize = 6;

pub(crate) fn screen(explanation: &Explanation) -> String {
    let Explanation { culprit, guilt, op, pass, before, conditions, lines, functions, freed_by, gaps, .. } =
        explanation;
    let mut sections = Vec::new();
    if let Some(culprit) = culprit {
        let on = op.iter().map(|op| format!(" on `{op}`"));
        let within = pass.iter().filter(|pass| *pass != culprit).map(|pass| format!(" in {pass}"));
        let place: String = on.chain(within).collect();
        let is_news = |before: &String| explanation.passing.is_none() || *before != explanation.input;
        let program = explanation.rewrite_diff().or_else(|| before.clone().filter(is_news));
        let why = guilt.map(|guilt| format!("  {guilt}\n")).unwrap_or_default();
        let heading = one_line(&format!("Culprit: {culprit}{place}"), 2 * WIDTH);
        sections.push(format!("{heading}\n{why}{}", indented(program.unwrap_or_default().lines(), MOST_PROGRAM_LINES)));
    }
    if !freed_by.is_empty() {
        sections.push(format!("The memory was freed in:\n{}", indented(freed_by, MOST_PROGRAM_LINES)));
    }
    let (needed, free): (Vec<&Condition>, Vec<_>) = conditions.iter().partition(|condition| condition.matters());
    if !needed.is_empty() {
        sections.push(format!("It takes:\n{}", indented(needed.iter().map(ToString::to_string), MOST_CONDITIONS)));
    }
    if !free.is_empty() {
        let free = free.iter().map(|it| format!("{} is not {} but {}", it.subject, it.value, it.fails.join(" or ")));
        sections.push(format!("It fails all the same where:\n{}", indented(free, MOST_CONDITIONS / 2)));
    }
    if let Some(diff) = explanation.passing_diff() {
        sections.push(format!("The nearest input that passes:\n{}", indented(diff.lines(), MOST_PROGRAM_LINES)));
    }
    if !lines.is_empty() {
        let rows = lines.iter().map(|it| {
            let file = Path::new(&it.file).file_name().unwrap_or_default().display();
            let (place, counts) = (format!("{file}:{}", it.line), format!("{}/{}", it.failing, it.passing));
            format!("{place:24} {counts:>5}  {}", it.text.as_deref().unwrap_or_default())
        });
        sections.push(format!("Lines, with how many failing/passing inputs run them:\n{}", indented(rows, usize::MAX)));
    } else if !functions.is_empty() {
        sections.push(format!("Functions, the most suspect first:\n{}", indented(functions, usize::MAX)));
    }
    sections.extend((!gaps.is_empty()).then(|| gaps.iter().map(|gap| format!("{gap}\n")).collect()));
    sections.join("\n")
}

fn indented(lines: impl IntoIterator<Item = impl AsRef<str>>, most: usize) -> String {
    let lines: Vec<String> =
        lines.into_iter().map(|line| format!("  {}\n", one_line(line.as_ref().trim_end(), WIDTH))).collect();
    let rest = (lines.len() > most).then(|| format!("  ({} more with --json)\n", lines.len() - most));
    lines.into_iter().take(most).chain(rest).collect()
}
