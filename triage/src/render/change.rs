//! How much of a change a campaign has reached.

use serde_json::{Value, json};

use super::extent::Extent;
use crate::campaign::{ChangeOutcome, ChangedFunction};
use crate::replay::change::Reach;
use crate::text::one_line;

const WIDTH: usize = 200;
const SHOWN_ON_A_SCREEN: usize = 4;

pub(super) fn json(ChangeOutcome { tests, passes, functions, other_files }: &ChangeOutcome) -> Value {
    let tests: Vec<_> = tests.iter().map(|test| test.to_string_lossy()).collect();
    json!({"tests": tests, "passes": passes, "functions": functions, "other_files": other_files})
}

pub(super) fn summary(
    ChangeOutcome { tests, passes, functions, other_files }: &ChangeOutcome,
    extent: Extent,
) -> String {
    let list = |heading, items: &[String]| list(heading, items, extent.at_most(SHOWN_ON_A_SCREEN));
    let with = |reach| {
        let name = |ChangedFunction { name, file, line, .. }: &ChangedFunction| format!("{name}  {file}:{line}");
        functions.iter().filter(|function| function.reach == reach).map(name).collect::<Vec<_>>()
    };
    let (reached, all) = (with(Reach::Reached).len(), functions.len());
    let mut text =
        format!("Changed tests: {}. Changed functions: {all}, of which {reached} were reached.\n", tests.len());
    if passes.is_empty() {
        text += "No pass was found that the change concerns, so the campaign was not aimed at it.\n";
    }
    text + &list("Never reached:", &with(Reach::Never))
        + &list(
            "Cannot tell, for want of a symbol. A build with -gline-tables-only shows inlined code too:",
            &with(Reach::Unknown),
        )
        + &list("Changed, but in no function that could be followed:", other_files)
}

fn list(heading: &str, items: &[String], most: usize) -> String {
    let lines: String = items.iter().take(most).map(|item| format!("  {}\n", one_line(item, WIDTH))).collect();
    let more =
        if items.len() > most { format!("  and {} more, which -v lists\n", items.len() - most) } else { String::new() };
    if items.is_empty() { String::new() } else { format!("{heading}\n{lines}{more}") }
}
