//! `lower-dsp` keeps a program valid, and keeps what it computes.
#![cfg_attr(fuzzing, no_main)]

#[cfg(fuzzing)]
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| dsp_example::target().fuzz(bytes));

#[cfg(not(fuzzing))]
fn main() -> std::process::ExitCode {
    eprintln!("error: run this with `cargo fuzz run`; see docs/contributing/library.md");
    std::process::ExitCode::FAILURE
}
