//! Standard output, for people and for scripts.

use std::io::{self, Write};

use anyhow::{Context, Result};
use serde::Serialize;

use crate::text::printable;

/// The other end of standard output was closed, as `head` does. That is no error of ours.
#[derive(Debug, thiserror::Error)]
#[error("standard output was closed")]
pub(super) struct ReaderLeft;

/// Prints text, made safe for a terminal, and ends the line.
pub(crate) fn print_text(text: &str) -> Result<()> {
    print(printable(text).trim_end_matches('\n'))
}

/// Prints the one JSON value of a `--json` run.
pub(crate) fn print_json(value: &impl Serialize) -> Result<()> {
    print(&serde_json::to_string_pretty(value)?)
}

fn print(text: &str) -> Result<()> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(ReaderLeft.into()),
        result => result.context("cannot write to standard output"),
    }
}

pub(super) fn print_error(message: &str) {
    // With standard error gone too, the exit status is all that is left.
    let _ = writeln!(io::stderr(), "error: {message}");
}
