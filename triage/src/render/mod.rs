//! Buckets as people and scripts read them. Everything in a bucket is untrusted, and each page keeps it text.

mod html;
mod issue;
mod lit;
mod summary;
mod terminal;
#[cfg(test)]
mod tests;
mod trace;

pub(crate) use html::html;
pub(crate) use issue::issue;
pub(crate) use lit::lit_test;
pub(crate) use summary::Summary;
pub(crate) use terminal::{details, table};

/// A program without the `RUN:` lines that it may start with, since a page gives the command itself.
fn program_text(input: &str) -> &str {
    let mut rest = input;
    while rest.starts_with("// RUN:") {
        rest = rest.split_once('\n').map_or("", |(_, rest)| rest);
    }
    rest.trim_start_matches('\n').trim_end()
}
