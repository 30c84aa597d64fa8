//! Reads the standard error of a packed run.

use lazy_regex::{Lazy, Regex, lazy_regex};

use super::file::LABEL;
use super::{Census, OpKey};
use crate::exec::Run;

/// Older tools count lines from the start of the part.
static LOCATION: Lazy<Regex> = lazy_regex!(r"(?:^within split at .*:(\d+) offset )?:(\d+):\d+$");

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Event<'a> {
    /// This part parsed and verified, and its pipeline starts.
    Part(usize),
    /// The part's next program enters the pipeline.
    Enters(Census),
    /// The current program came through one more pass.
    Passed(Census),
    /// The pass that has just run changed the current program.
    Changed,
    Error {
        line: Option<usize>,
        message: &'a str,
    },
}

pub(crate) fn events(log: &str) -> Vec<Event<'_>> {
    placed_events(log).into_iter().map(|(_, event)| event).collect()
}

/// Each with the offset in the log at which it starts.
pub(super) fn placed_events(log: &str) -> Vec<(usize, Event<'_>)> {
    let mut events = Vec::new();
    let mut lines = log.lines().peekable();
    while let Some(line) = lines.next() {
        let offset = line.as_ptr().addr() - log.as_ptr().addr();
        if line == "Operations encountered:" {
            lines.next();
            let rows = std::iter::from_fn(|| lines.next_if(|line| line.starts_with("  ")));
            events.push((offset, Event::Enters(census(rows.filter_map(|row| row.rsplit_once(" , "))))));
        } else if line == "{" {
            let rows = std::iter::from_fn(|| lines.next_if(|line| line.starts_with("  \"")));
            let rows: Vec<_> = rows.filter_map(|row| row[3..].trim_end_matches(',').rsplit_once("\" : ")).collect();
            let part = rows.iter().find_map(|(name, _)| name.strip_prefix(LABEL)?.parse().ok());
            events.push((offset, part.map_or_else(|| Event::Passed(census(rows.into_iter())), Event::Part)));
        } else if line.starts_with("// -----// IR Dump After ") {
            events.push((offset, Event::Changed));
        } else if let Some((location, message)) = line.split_once(": error: ") {
            events.push((offset, Event::Error { line: line_number(location), message }));
        }
    }
    events
}

/// A packed run with only what follows its last census or diagnostic.
pub(crate) fn last_words(run: &Run) -> Run {
    let (log, ends) = (&run.stderr, ["\n}\n", "\nOperations encountered:\n", "^\n"]);
    let start = ends.iter().filter_map(|end| log.rfind(end).map(|at| at + end.len())).max().unwrap_or(0);
    run.with_log(&log[start..])
}

fn census<'a>(rows: impl Iterator<Item = (&'a str, &'a str)>) -> Census {
    let mut census: Census = rows.filter_map(|(name, n)| Some((OpKey::of(name.trim()), n.parse().ok()?))).collect();
    census.sort_unstable();
    census
}

fn line_number(location: &str) -> Option<usize> {
    let found = LOCATION.captures(location)?;
    let start: usize = found.get(1).map_or(Some(1), |start| start.as_str().parse().ok())?;
    start.checked_add(found[2].parse().ok()?)?.checked_sub(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markers_and_errors_are_read_in_order() {
        let log = "\
{\n  \"builtin.module\" : 3,\n  \"shakedown.part7\" : 1\n}
Operations encountered:\n-----------------------\n     func.func   , 2
{\n  \"llvm.func\" : 2\n}
<stdin>:12:3: error: new\n  source line\n  ^
within split at <stdin>:21 offset :8:26: error: old
<unknown>:0: error: nowhere
";
        let expected = [
            Event::Part(7),
            Event::Enters(vec![(OpKey::of("func.func"), 2)]),
            Event::Passed(vec![(OpKey::of("llvm.func"), 2)]),
            Event::Error { line: Some(12), message: "new" },
            Event::Error { line: Some(28), message: "old" },
            Event::Error { line: None, message: "nowhere" },
        ];
        assert_eq!(events(log), expected);
    }
}
