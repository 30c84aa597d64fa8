//! The part of a log that is worth reading.

use crate::signature::{Analysis, JudgedFrame, Signature};
use crate::text::pattern;

const LINES_BEFORE_THE_STACK: usize = 12;
const FRAMES: usize = 16;
const LINES_WITHOUT_A_STACK: usize = 60;
const LINE_WIDTH: usize = 400;

/// The lines that say what failed, without the stack.
pub(super) fn message(log: &str) -> String {
    let lines = useful_lines(log);
    match lines.iter().position(|line| is_frame(line)) {
        Some(stack) => {
            let before: Vec<_> =
                lines[..stack].iter().copied().filter(|line| !line.starts_with("Stack dump")).collect();
            joined(&before[before.len().saturating_sub(LINES_BEFORE_THE_STACK)..], LINE_WIDTH, 0)
        }
        None => trimmed(log),
    }
}

/// The shortest of a few cuts that still has the signature of the whole log, so that a filed issue lands in the same
/// bucket when it is read back.
pub(super) fn trimmed(log: &str) -> String {
    let lines = useful_lines(log);
    let stack = lines.iter().position(|line| is_frame(line));
    let cut = |scale: usize| {
        let (start, end) = match stack {
            Some(stack) => (stack.saturating_sub(LINES_BEFORE_THE_STACK * scale), stack + FRAMES * scale),
            None => (0, LINES_WITHOUT_A_STACK * scale),
        };
        let end = end.min(lines.len());
        joined(&lines[start..end], LINE_WIDTH * scale * scale, lines.len() - end)
    };
    let whole = Signature::from_log(log, None);
    let mut cuts = [1, 2, 4, 16].into_iter().map(cut);
    cuts.find(|cut| whole.is_none() || Signature::from_log(cut, None) == whole).unwrap_or_else(|| cut(1))
}

/// The stack from the top to a little past the responsible frame, and how many frames follow.
pub(super) fn frames(log: &str) -> (Vec<JudgedFrame>, usize) {
    let mut frames = Analysis::of(log, None).map_or_else(Vec::new, |analysis| analysis.frames);
    // An assertion names its function, and so does the stack.
    frames.dedup_by(|next, frame| frame.role.is_responsible() && next.text == frame.text);
    let responsible = frames.iter().position(|frame| frame.role.is_responsible()).unwrap_or(0);
    let all = frames.len();
    frames.truncate(FRAMES.max(responsible + 8).min(4 * FRAMES));
    let left_out = all - frames.len();
    (frames, left_out)
}

fn useful_lines(log: &str) -> Vec<&str> {
    // The arguments are those of our own run, with its local paths.
    let is_noise = |line: &str| line.starts_with("PLEASE submit") || line.contains("\tProgram arguments: ");
    log.lines().filter(|line| !line.trim().is_empty() && !is_noise(line)).collect()
}

fn joined(lines: &[&str], width: usize, left_out: usize) -> String {
    let short = |line: &&str| match line.char_indices().nth(width) {
        Some((end, _)) => format!("{} ...", &line[..end]),
        None => (*line).to_owned(),
    };
    let ending = (left_out > 0).then(|| format!("[{left_out} more lines]"));
    lines.iter().map(short).chain(ending).collect::<Vec<_>>().join("\n")
}

fn is_frame(line: &str) -> bool {
    pattern!(r"^ *(?:#[0-9]+ +0x|[0-9]+ +[^ ]+ +0x|[0-9]+: [^ ])").is_match(line)
}
