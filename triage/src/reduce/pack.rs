//! Many candidates in one run of the target, which takes a hundred times longer to start than to run a small one.
//!
//! Under `--split-input-file` each part gets a context of its own. Standard output is lost in a crash, so before each
//! candidate stands a part that does not parse: its diagnostic shows on standard error how far the run got.

use anyhow::Result;

use super::judge::Printed;
use crate::signature::Site;
use crate::target::{Case, Exit, Run, RunOptions, Target, with_flags};

const MARK: &str = "shakedown_candidate_";
pub(super) const SEPARATOR: &str = "// -----";
pub(super) const FLAG: &str = "--split-input-file";

pub(super) fn join(cases: &[&Case]) -> String {
    let parts = cases.iter().enumerate().map(|(index, case)| format!("{MARK}{index}_\n{SEPARATOR}\n{}\n", case.input));
    parts.collect::<Vec<_>>().join(&format!("{SEPARATOR}\n"))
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

/// The site of the crash that ended a run, from the part of its log that belongs to the last candidate.
pub(super) fn site_of(run: &Run, log: &str) -> Option<Site> {
    run.crash().map(|_| Site::exact(log, run.signal()))
}

/// What the target prints for each program. It takes one run, and one more for each program that ends a run.
pub(super) fn print_each(target: &Target, cases: &[&Case], flags: &[String]) -> Result<Printed> {
    let options = RunOptions::unsymbolized();
    let mut printed = Printed { texts: vec![None; cases.len()], crashes: Vec::new() };
    let mut pending: Vec<usize> = (0..cases.len()).collect();
    while pending.len() > 1 {
        let packed: Vec<&Case> = pending.iter().map(|&index| cases[index]).collect();
        let run = target.run(join(&packed), &with_flags(flags, &[FLAG]), &options)?;
        let parts: Vec<&str> = run.stdout.split(SEPARATOR).collect();
        let logs = split(&run.stderr, pending.len());
        if run.exit == Exit::Code(1) && !run.stdout_is_cut && parts.len() == 2 * pending.len() {
            for (index, text) in pending.into_iter().zip(parts.into_iter().skip(1).step_by(2)) {
                printed.texts[index] = Some(text.to_owned()).filter(|text| !text.trim().is_empty());
            }
            return Ok(printed);
        }
        let has_died = run.crash().is_some() || !matches!(run.exit, Exit::Code(_));
        let Some(log) = logs.last().filter(|_| has_died) else { break };
        let culprit = pending.remove(logs.len() - 1);
        printed.crashes.extend(site_of(&run, log).map(|site| (culprit, site)));
    }
    // Also for a tool that does not split its input.
    for index in pending {
        let run = target.run(&cases[index].input, flags, &options)?;
        printed.crashes.extend(site_of(&run, &run.stderr).map(|site| (index, site)));
        printed.texts[index] = (run.exit == Exit::Code(0) && !run.stdout_is_cut).then_some(run.stdout);
    }
    Ok(printed)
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
