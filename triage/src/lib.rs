//! The `shakedown` command. Its interface is the command line; see `shakedown --help`.

mod campaign;
mod cli;
mod exec;
mod explain;
mod files;
mod interrupt;
mod issue;
mod project;
mod reduce;
mod render;
mod replay;
mod signature;
mod store;
mod text;
mod tool;
mod verdict;

pub use reduce::in_process::reduce_in_process;

/// Runs the command that the process's arguments name, and returns its exit status.
pub fn main() -> std::process::ExitCode {
    cli::main()
}

/// Reads any bytes as a log and as a report, for the cargo-fuzz target. It runs nothing, and must never panic.
#[doc(hidden)]
pub fn fuzz_report(bytes: &[u8]) {
    let report = issue::Report::from_bytes(bytes);
    for log in [report.log.as_str(), &text::decode(bytes)] {
        std::hint::black_box(signature::Analysis::of(log, None).map(|analysis| analysis.signature.title()));
        std::hint::black_box(signature::Site::exact(log, None));
    }
}
