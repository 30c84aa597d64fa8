//! The `shakedown` command. Its interface is the command line; see `shakedown --help`.

mod campaign;
mod cli;
mod interrupt;
mod pages;
mod replay;
mod report;
mod signature;
mod store;
mod target;
mod text;

/// Runs the command that the process's arguments name, and returns its exit status.
pub fn main() -> std::process::ExitCode {
    cli::main()
}
