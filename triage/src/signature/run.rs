//! What the way in which a run ended says about a failure.

use super::{Kind, Signature, Site};
use crate::exec::{Exit, Run};

impl Run {
    /// The signature of the crash, if this is one.
    pub(crate) fn crash(&self) -> Option<Signature> {
        match (self.exit, self.signal()) {
            (Exit::TimedOut | Exit::OutOfMemory, _) => None,
            (_, Some(signal)) => Some(Signature::of_crash(&self.stderr, signal)),
            // A diagnostic quotes the input, which may quote a crash. Only sanitizers report with these statuses.
            (Exit::Code(0 | 1), _) if !has_sanitizer_report(&self.stderr) => None,
            _ => Signature::from_log(&self.stderr, None),
        }
    }

    /// Where it crashed, if it did.
    pub(crate) fn crash_site(&self) -> Option<Site> {
        self.crash().map(|_| Site::exact(&self.stderr, self.signal()))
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
        !matches!(self.exit, Exit::Code(0 | 1)) || self.crash().is_some()
    }
}

fn has_sanitizer_report(log: &str) -> bool {
    log.lines().any(|line| {
        let is_report = line.starts_with("==") || line.starts_with("SUMMARY: ") || line.starts_with("WARNING: ");
        is_report && line.contains("Sanitizer: ")
            || line.split_once(": runtime error: ").is_some_and(|(place, _)| !place.contains(' '))
    })
}
