//! Many programs under one pipeline in one run, each in a part of its own.
//!
//! Standard output is lost in a crash, so before each program stands a part that does not parse: its diagnostic shows
//! on standard error how far the run got.

use anyhow::Result;

use super::MARKER;
use crate::exec::{Exit, Run, RunOptions};
use crate::tool::Target;
use crate::tool::flags::{SPLIT, with_flags};

const MARK: &str = "shakedown_candidate_";
/// Looking through so many bytes costs as much as another run.
const MOST_SCANNED: usize = 8 << 20;

/// The parts of a file that the tool would split at `marker`, or else at the usual one.
pub(crate) fn parts<'a>(text: &'a str, marker: Option<&'a str>) -> impl Iterator<Item = &'a str> {
    let parts = text.split(marker.unwrap_or(MARKER)).enumerate();
    // The rest of a marker's line belongs to neither part.
    parts.map(|(index, part)| if index == 0 { part } else { part.find('\n').map_or("", |end| &part[end + 1..]) })
}

/// What a run printed for each part that it finished.
pub(super) fn outputs(run: &Run) -> Vec<&str> {
    // Nothing tells which part is which after a gap.
    let mut outputs: Vec<_> = parts(&run.stdout, None).map(str::trim).filter(|_| !run.stdout_is_cut).collect();
    if run.ended_early() {
        outputs.pop();
    }
    outputs
}

/// Runs the programs in order. Each that the run came to gets its share of it: its own log and, for the last, the
/// run's ending. The others count as refused or accepted by their logs.
pub(crate) fn run_until_failure(
    target: &Target,
    programs: &[&str],
    flags: &[&str],
    options: &RunOptions,
) -> Result<Vec<Run>> {
    let marked = programs.iter().enumerate().map(|(index, text)| format!("{MARK}{index}_\n{MARKER}\n{text}\n"));
    let input = marked.collect::<Vec<_>>().join(&format!("{MARKER}\n"));
    let mut run = target.run(input, &with_flags(flags, &[SPLIT]), options)?;
    let ended_early = run.ended_early();
    let outputs = Some(outputs(&run)).filter(|outputs| !ended_early && outputs.len() == 2 * programs.len());
    let share = |(index, log): (usize, &str)| {
        let stdout = outputs.as_ref().map_or("", |outputs| outputs[2 * index + 1]);
        Run::ended(Exit::Code(stdout.is_empty().into()), stdout, log, outputs.is_none())
    };
    let mut shares: Vec<Run> = logs(&run.stderr, programs.len()).into_iter().enumerate().map(share).collect();
    if let Some(last) = shares.last_mut().filter(|_| ended_early) {
        run.stderr = std::mem::take(&mut last.stderr);
        *last = run;
    }
    Ok(shares)
}

/// The log of each of the `count` programs that the run came to.
fn logs(log: &str, count: usize) -> Vec<&str> {
    let mut logs = Vec::new();
    let mut start = None;
    let (mut position, mut previous) = (0, 0);
    let mut next = format!("{MARK}0_");
    let mut current = None;
    for line in log.split_inclusive('\n') {
        let end = position + line.len();
        if line.contains(&next) && logs.len() + usize::from(start.is_some()) < count {
            // LLVM's parser names no op, so its diagnostic began on the line before the one that it quotes.
            let cut = if line.trim_end() == next { previous } else { position };
            logs.extend(start.replace(end).map(|start| &log[start..cut.max(start)]));
            current = Some(std::mem::replace(&mut next, format!("{MARK}{}_", logs.len() + 1)));
        } else if start == Some(position) && current.as_ref().is_some_and(|mark| line.contains(mark)) {
            // The diagnostic goes on to quote its line.
            start = Some(end);
        }
        (previous, position) = (position, end);
    }
    logs.extend(start.map(|start| &log[start..]));
    logs
}

/// What each program would do alone. A run that ends early loses its output, so the programs before that run again.
pub(crate) fn run_all(target: &Target, programs: &[&str], flags: &[&str], options: &RunOptions) -> Result<Vec<Run>> {
    let mut runs: Vec<Option<Run>> = vec![None; programs.len()];
    let mut pending = Vec::from_iter(std::iter::once(0..programs.len()));
    while let Some(range) = pending.pop() {
        // The tool looks through the whole file for the first error of each part, and every mark is one.
        if range.len() > 1
            && range.len() * programs[range.clone()].iter().map(|it| it.len()).sum::<usize>() > MOST_SCANNED
        {
            let middle = range.start + range.len() / 2;
            pending.extend([middle..range.end, range.start..middle]);
        } else if range.len() > 1 {
            let mut shares = run_until_failure(target, &programs[range.clone()], flags, options)?;
            if let Some(last) = shares.pop_if(|last| last.ended_early()) {
                let culprit = range.start + shares.len();
                runs[culprit] = Some(last);
                pending.extend([culprit + 1..range.end, range.start..culprit]);
            } else if shares.len() == range.len() && !shares[0].stdout_is_cut {
                range.zip(shares).for_each(|(index, share)| runs[index] = Some(share));
            }
        }
    }
    // Also for a tool that does not split its input.
    runs.into_iter()
        .zip(programs)
        .map(|(run, program)| run.map_or_else(|| target.run(program, flags, options), Ok))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_is_split_at_the_marks_whether_or_not_they_are_quoted() {
        let log = format!(
            "noise\nerror: op '{MARK}0_' is unknown\n{MARK}0_\nerror: first\nerror: '{MARK}1_'\nerror: '{MARK}2_'\nstack\n"
        );
        assert_eq!(logs(&log, 9), ["error: first\n", "", "stack\n"]);
        let unnamed = format!("error: what\n{MARK}0_\nown\nerror: what\n{MARK}1_\n");
        assert_eq!(logs(&unnamed, 2), ["own\n", ""]);
        assert_eq!(logs("Unknown command line argument", 9), [""; 0]);
    }
}
