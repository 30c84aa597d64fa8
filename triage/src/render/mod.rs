//! Buckets as people and scripts read them. Everything in a bucket is untrusted, and each page keeps it text.

mod campaign;
mod change;
mod checked;
mod execution;
pub(crate) mod explanation;
mod extent;
pub(crate) mod fixed;
mod html;
mod issue;
mod job;
mod links;
mod lit;
mod markdown;
mod private;
mod screen;
mod summary;
mod terminal;
#[cfg(test)]
mod tests;
mod trace;
mod yields;

pub(crate) use campaign::campaign_json;
pub(crate) use html::html;
pub(crate) use issue::issue;
pub(crate) use job::job_summary;
pub(crate) use lit::{lit_command, lit_test};
pub(crate) use screen::campaign_summary;
pub(crate) use summary::Summary;
pub(crate) use terminal::{by_family, details, rows};

use crate::text::printable;
use crate::tool::Identity;
use crate::tool::flags::{ALLOW_UNREGISTERED, has_flag, is_needed_to_read};

/// A program without the `RUN:` lines that it may start with, since a page gives the command itself.
fn program_text(input: &str) -> &str {
    let mut rest = input;
    while rest.starts_with("// RUN:") {
        rest = rest.split_once('\n').map_or("", |(_, rest)| rest);
    }
    rest.trim_start_matches('\n').trim_end()
}

/// A program that is safe to show and to paste. A control character becomes an escape that MLIR's strings know.
fn shown_program(program: &str) -> String {
    let mut shown = String::with_capacity(program.len());
    for character in program.split_inclusive(|_| true) {
        if printable(character) == character {
            shown.push_str(character);
        } else {
            shown.extend(character.bytes().map(|byte| format!("\\{byte:02X}")));
        }
    }
    shown
}

/// Those of `args` without which the tool could not read its own output.
fn reading_flags(args: &[String]) -> Vec<String> {
    args.iter().filter(|arg| is_needed_to_read(arg) || has_flag(&[ALLOW_UNREGISTERED], arg)).cloned().collect()
}

/// The tool and its version on one line, without the heading that LLVM prints.
fn build_name(target: &Identity) -> String {
    let lines: Vec<_> = target.version.lines().filter(|line| !line.ends_with(':')).collect();
    format!("{} ({})", target.name(), lines.join("; "))
}
