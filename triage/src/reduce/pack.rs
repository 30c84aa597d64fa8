//! Many candidates in one run of the target, which takes a hundred times longer to start than to run a small one.
//!
//! Under `--split-input-file` each part gets a context of its own. Standard output is lost in a crash, so before each
//! candidate stands a part that does not parse: its diagnostic shows on standard error how far the run got.

use crate::target::Case;

const MARK: &str = "shakedown_candidate_";
pub(super) const FLAG: &str = "--split-input-file";

pub(super) fn join(cases: &[&Case]) -> String {
    let parts = cases.iter().enumerate().map(|(index, case)| format!("{MARK}{index}_\n// -----\n{}\n", case.input));
    parts.collect::<Vec<_>>().join("// -----\n")
}

/// The log of each of the `count` candidates that the run came to.
pub(super) fn split(log: &str, count: usize) -> Vec<&str> {
    let mut logs = Vec::new();
    let mut start = None;
    let mut position = 0;
    let mut next = format!("{MARK}0_");
    let mut current = None;
    for line in log.split_inclusive('\n') {
        let end = position + line.len();
        if line.contains(&next) && logs.len() + usize::from(start.is_some()) < count {
            logs.extend(start.replace(end).map(|start| &log[start..position]));
            current = Some(std::mem::replace(&mut next, format!("{MARK}{}_", logs.len() + 1)));
        } else if start == Some(position) && current.as_ref().is_some_and(|mark| line.contains(mark)) {
            // The diagnostic goes on to quote its line.
            start = Some(end);
        }
        position = end;
    }
    logs.extend(start.map(|start| &log[start..]));
    logs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_is_split_at_the_marks_whether_or_not_they_are_quoted() {
        let log = format!(
            "noise\nerror: op '{MARK}0_' is unknown\n{MARK}0_\nerror: first\nerror: '{MARK}1_'\nerror: '{MARK}2_'\nstack\n"
        );
        assert_eq!(split(&log, 9), ["error: first\n", "", "stack\n"]);
        assert_eq!(split("Unknown command line argument", 9), [""; 0]);
    }
}
