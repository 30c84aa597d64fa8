//! Buckets as people and scripts read them. Everything in a bucket is untrusted, and each page keeps it text.

mod html;
mod issue;
mod lit;
mod summary;
mod terminal;
#[cfg(test)]
mod tests;
mod trace;

use std::path::Path;

use shakedown_passes::syntax::Pipeline;

use crate::target::Identity;
pub(crate) use html::html;
pub(crate) use issue::issue;
pub(crate) use lit::lit_test;
pub(crate) use summary::Summary;
pub(crate) use terminal::{details, table};

/// The passes that a list of flags names.
fn passes(args: &[String]) -> Vec<String> {
    const DRIVER_FLAGS: [&str; 6] =
        ["mlir-", "allow-unregistered", "verify-", "split-input", "no-implicit", "emit-bytecode"];
    let of_flag = |flag: &str| match flag.split_once('=').unwrap_or((flag, "")) {
        ("pass-pipeline" | "p", text) => Pipeline::parse(text).map_or_else(
            |_| Vec::new(),
            |pipeline| pipeline.passes().into_iter().map(|pass| pass.name.clone()).collect(),
        ),
        (name, _) if DRIVER_FLAGS.iter().any(|start| name.starts_with(start)) => Vec::new(),
        (name, _) => vec![name.to_owned()],
    };
    args.iter().filter(|arg| arg.starts_with('-')).flat_map(|arg| of_flag(arg.trim_start_matches('-'))).collect()
}

/// What others call the tool: `mlir-opt` for `/usr/bin/mlir-opt-22`.
fn common_name(target: &Identity) -> String {
    let Some(executable) = &target.executable else { return "shakedown-opt".to_owned() };
    let file = Path::new(executable).file_name().unwrap_or_default().to_string_lossy();
    match file.rsplit_once('-') {
        Some((name, version)) if version.parse::<u32>().is_ok() => name.to_owned(),
        _ => file.into_owned(),
    }
}

/// A program without the `RUN:` lines that it may start with, since a page gives the command itself.
fn program_text(input: &str) -> &str {
    let mut rest = input;
    while rest.starts_with("// RUN:") {
        rest = rest.split_once('\n').map_or("", |(_, rest)| rest);
    }
    rest.trim_start_matches('\n').trim_end()
}
