//! What each part of a campaign earned.

use serde_json::{Value, json};

use crate::campaign::{Part, Yield};

type Row = (Part, &'static str, Yield);

pub(super) fn json(rows: &[Row]) -> Value {
    let row = |(part, name, figures): &Row| {
        let mut row = json!(figures);
        let reasons = figures.unchecked.commonest(5).into_iter();
        row["unchecked"] = reasons.map(|reason| json!({"count": reason.count, "message": reason.message})).collect();
        (row["part"], row["name"]) = (json!(part), json!(name));
        row
    };
    rows.iter().map(row).collect()
}

pub(super) fn table(rows: &[Row]) -> String {
    let share = |some: u64, all: u64| match all {
        0 => "-".to_owned(),
        _ => format!("{}%", 100 * some / all),
    };
    let row = |(part, name, it): &Row| {
        let name = format!("{} {name}", json!(part).as_str().unwrap_or_default());
        let accepted = share(it.accepted, if matches!(part, Part::Source | Part::Mutator) { it.programs } else { 0 });
        let (Yield { programs, runs, blocks, sites, seconds, .. }, changed) = (it, share(it.changed, it.runs));
        format!("{name:24} {programs:>9} {accepted:>8} {runs:>9} {changed:>7} {blocks:>7} {sites:>5} {seconds:>7.1}\n")
    };
    let heading = format!("{:24}  PROGRAMS ACCEPTED      RUNS CHANGED  BLOCKS SITES SECONDS\n", "PART");
    heading + &rows.iter().map(row).collect::<String>()
}
