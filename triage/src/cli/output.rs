//! Standard output, for people and for scripts.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;

use super::JsonOption;
use crate::render::{self, Summary};
use crate::store::Bucket;
use crate::text::printable;

/// Prints text, made safe for a terminal, and ends the line.
pub(crate) fn print_text(text: &str) -> Result<()> {
    print(printable(text).trim_end_matches('\n'))
}

/// Prints the one JSON value of a `--json` run.
pub(crate) fn print_json(value: &impl Serialize) -> Result<()> {
    print(&serde_json::to_string_pretty(value)?)
}

pub(crate) fn print_buckets(buckets: &[Bucket], output: JsonOption, with_commands: bool) -> Result<()> {
    if output.json {
        print_json(&buckets.iter().map(Summary::of).collect::<Vec<_>>())
    } else {
        print_text(&render::table(buckets, with_commands))
    }
}

/// Writes a file that the user named, or standard output for `-`.
pub(crate) fn write_file(path: &Path, text: &str) -> Result<()> {
    if path == Path::new("-") {
        return print_text(text);
    }
    std::fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
}

fn print(text: &str) -> Result<()> {
    match writeln!(io::stdout(), "{text}") {
        // A reader such as `head` has had enough, which must not change the exit status.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}

pub(super) fn print_error(message: &str) {
    // With standard error gone too, the exit status is all that is left.
    let _ = writeln!(io::stderr(), "error: {message}");
}
