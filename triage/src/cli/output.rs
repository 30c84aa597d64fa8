//! Standard output, for people and for scripts.

pub(super) mod file;

use std::io::{self, Write};

use anyhow::{Context, Result, bail};
use serde::Serialize;

use super::JsonOption;
use crate::render::{self, Summary};
use crate::store::{Damage, Entry};
use crate::text::{one_line, printable};
pub(crate) use file::write_file;

/// Prints text, made safe for a terminal, and ends the line.
pub(crate) fn print_text(text: &str) -> Result<()> {
    print(printable(text).trim_end_matches('\n'))
}

/// Prints the one JSON value of a `--json` run.
pub(crate) fn print_json(value: &impl Serialize) -> Result<()> {
    print(&serde_json::to_string_pretty(value)?)
}

/// One JSON value a bucket, or else the table that `rows` makes.
pub(crate) fn print_buckets(entries: &[Entry<'_>], output: JsonOption, rows: impl Fn() -> String) -> Result<()> {
    if output.json { print_json(&entries.iter().map(Summary::of).collect::<Vec<_>>()) } else { print_text(&rows()) }
}

/// One row a bucket.
pub(super) fn ungrouped(entries: &[Entry<'_>], with_commands: bool) -> String {
    render::rows(&entries.iter().map(|entry| vec![entry]).collect::<Vec<_>>(), with_commands)
}

/// The error of a command that had to do without some buckets.
pub(super) fn ensure_undamaged(damage: &[Damage]) -> Result<()> {
    if damage.is_empty() {
        return Ok(());
    }
    let line = |Damage { id, error }: &Damage| format!("\n  {}", one_line(&format!("{id}: {error:#}"), 400));
    let lines: String = damage.iter().take(20).map(line).collect();
    bail!("damaged buckets were left out ({}); restore or delete their folders:{lines}", damage.len())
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
