//! What the way in which a run ended says about a failure.

use super::frame::{Frame, Trace};

use super::{Evidence, Kind, Signature, Site, failure, lines};
use crate::exec::{Exit, FUNCTION_STARTS, Run};

impl Run {
    /// The signature of the crash, if this is one.
    pub(crate) fn crash(&self) -> Option<Signature> {
        self.evidence().map(|evidence| evidence.signature())
    }

    fn evidence(&self) -> Option<Evidence> {
        match self.exit {
            Exit::TimedOut | Exit::OutOfMemory => return None,
            // A diagnostic quotes the input, which may quote a crash. Only sanitizers report with these statuses.
            Exit::Code(0 | 1) if !has_sanitizer_report(&self.stderr) => return None,
            _ => {}
        }
        let Some((before, after)) = self.log_around_trace() else { return Evidence::read(&self.stderr, self.signal()) };
        let mut lines = lines::tidy(before);
        let trace = Trace { frames: self.frames.iter().map(Frame::from).collect(), start: lines.len() };
        lines.extend(lines::tidy(after));
        Some(Evidence::new(failure::find(&lines, &trace, self.signal())?, trace.frames, &lines))
    }

    /// What comes before and after its frames in the log, if they are the only trace there.
    fn log_around_trace(&self) -> Option<(&str, &str)> {
        let mut starts = self.stderr.match_indices("#0 0x").map(|(at, _)| at);
        let start = starts.next().filter(|_| starts.next().is_none() && !self.frames.is_empty())?;
        let (before, trace) = self.stderr.split_at(self.stderr[..start].rfind('\n').map_or(0, |end| end + 1));
        let is_of_trace = |line: &&str| line.trim_start().starts_with('#') || line.starts_with(FUNCTION_STARTS);
        Some((before, &trace[trace.split_inclusive('\n').take_while(is_of_trace).map(str::len).sum::<usize>()..]))
    }

    /// Where it crashed, if it did.
    pub(crate) fn crash_site(&self) -> Option<Site> {
        self.evidence().map(|evidence| Site::exactly(Some(evidence)))
    }

    /// The limit that it ran into, if any.
    pub(crate) fn stall(&self) -> Option<Kind> {
        match self.exit {
            Exit::TimedOut => Some(Kind::Hang),
            Exit::OutOfMemory => Some(Kind::OutOfMemory),
            _ => self.crash().map(|crash| crash.kind()).filter(|&kind| kind == Kind::OutOfMemory),
        }
    }

    /// Whether it ended in any way but by accepting or refusing its input.
    pub(crate) fn ended_early(&self) -> bool {
        !matches!(self.exit, Exit::Code(0 | 1)) || self.evidence().is_some()
    }
}

fn has_sanitizer_report(log: &str) -> bool {
    let may_have_one = log.contains("Sanitizer: ") || log.contains(": runtime error: ");
    may_have_one
        && log.lines().any(|line| {
            let is_report = line.starts_with("==") || line.starts_with("SUMMARY: ") || line.starts_with("WARNING: ");
            is_report && line.contains("Sanitizer: ")
                || line.split_once(": runtime error: ").is_some_and(|(place, _)| !place.contains(' '))
        })
}
