//! Size and runs on standard error: one changing line on a terminal, and a line now and then in a log.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use indicatif::ProgressBar;

use crate::reduce::Progress;
use crate::text::printable;

const BETWEEN_LINES: Duration = Duration::from_secs(5);

pub(super) struct StatusLine {
    bar: ProgressBar,
    last_line: Option<Instant>,
}

impl StatusLine {
    pub(super) fn new() -> Self {
        Self { bar: ProgressBar::new_spinner(), last_line: None }
    }

    pub(super) fn show(&mut self, progress: &Progress<'_>) {
        let status = format!("{}; {} runs; trying {}", progress.size, progress.runs, progress.step);
        if !self.bar.is_hidden() {
            self.bar.set_message(status);
            self.bar.tick();
        } else if self.last_line.is_none_or(|last| last.elapsed() >= BETWEEN_LINES) {
            self.last_line = Some(Instant::now());
            say(&status);
        }
    }
}

impl Drop for StatusLine {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

pub(super) fn say(text: &str) {
    // A closed standard error is no reason to stop.
    let _ = writeln!(io::stderr(), "{}", printable(text.trim_end()));
}
