//! What the cargo-fuzz targets check. A property panics when it does not hold. See docs/contributing/cargo-fuzz.md.

mod edits;
#[cfg(test)]
mod tests;
#[cfg(feature = "triage")]
mod triage;

use std::fmt;
use std::sync::LazyLock;

use arbitrary::{Arbitrary, Unstructured};
use shakedown_fuzz::generate::{Case, Mode, bytes_of_seed};
use shakedown_fuzz::oracle::{self, Oracle, Oracles};
use shakedown_fuzz::{Target, artifact, faults};
use shakedown_ir::{Error, ErrorKind, Module, PrintOptions};
use shakedown_passes::Registry;

pub use edits::edits;
#[cfg(feature = "triage")]
pub use triage::{reducer, reports};

/// The passes under test, with the planted faults that `SHAKEDOWN_FAULTS` names.
static PASSES: LazyLock<Registry> = LazyLock::new(|| {
    faults::registry(std::env::var("SHAKEDOWN_FAULTS").ok().filter(|names| !names.is_empty()).as_deref())
        .unwrap_or_else(|error| {
            eprintln!("error: SHAKEDOWN_FAULTS: {error}");
            std::process::exit(2)
        })
});

/// Makes a property the libFuzzer target. Without cargo-fuzz, the program runs it on the files that it is given.
#[macro_export]
macro_rules! target {
    ($property:ident: $($input:tt)+) => {
        #[cfg(fuzzing)]
        libfuzzer_sys::fuzz_target!(|input: $($input)+| $property(input));

        #[cfg(not(fuzzing))]
        fn main() -> Result<(), Box<dyn std::error::Error>> {
            for path in std::env::args_os().skip(1) {
                let bytes = std::fs::read(path)?;
                let bytes = arbitrary::Unstructured::new(&bytes);
                $property(<$($input)+ as arbitrary::Arbitrary>::arbitrary_take_rest(bytes)?);
            }
            Ok(())
        }
    };
}

/// Has libFuzzer try a whole new program every other time. Coverage does not lead towards a bug that needs two ops to
/// coincide, and small changes to one input seldom bring that about.
#[macro_export]
macro_rules! with_fresh_programs {
    () => {
        #[cfg(fuzzing)]
        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
            $crate::fresh_bytes(&mut data[..most], seed)
                .unwrap_or_else(|| libfuzzer_sys::fuzzer_mutate(data, size, most))
        });
    };
}

/// For an even `seed`, starts `buffer` with a new case and gives its length.
pub fn fresh_bytes(buffer: &mut [u8], seed: u32) -> Option<usize> {
    let bytes = seed.is_multiple_of(2).then(|| bytes_of_seed(seed.into()))?;
    Some(buffer.iter_mut().zip(bytes).map(|(place, byte)| *place = byte).count())
}

/// A generated program and pipeline. `Debug` gives them as a lit test, which is what `cargo fuzz fmt` shows.
pub struct Generated<const IS_EXECUTABLE: bool>(Case);

pub type Valid = Generated<false>;
pub type Executable = Generated<true>;

impl<const IS_EXECUTABLE: bool> Arbitrary<'_> for Generated<IS_EXECUTABLE> {
    fn arbitrary(input: &mut Unstructured<'_>) -> arbitrary::Result<Self> {
        let mode = if IS_EXECUTABLE { Mode::Executable } else { Mode::Valid };
        Ok(Self(artifact::case(input.bytes(input.len())?, mode).expect("any bytes describe a case")))
    }
}

impl<const IS_EXECUTABLE: bool> fmt::Debug for Generated<IS_EXECUTABLE> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, f)
    }
}

fn check(case: Case, oracles: Oracles) {
    Target { registry: &PASSES, mode: Mode::Valid, oracles }.assert_sound(case);
}

/// Shows an error as the tool would. One that is not the input's fault is a bug.
fn assert_orderly(error: &Error, text: &str) {
    let shown = error.render("input", text);
    assert!(error.kind() != ErrorKind::Internal, "internal error: {shown}");
}

fn assert_round_trip(module: &Module) {
    if let Some(change) = oracle::round_trip(module) {
        panic!("printing and parsing changes the program: {change}");
    }
}

pub fn parse(bytes: &[u8]) {
    let (text, pipeline) = artifact::text_and_pipeline(bytes);
    let module = match Module::parse(&text) {
        Ok(module) => module,
        Err(error) => return assert_orderly(&error, &text),
    };
    if let Err(error) = module.verify() {
        assert_orderly(&error, &text);
        return drop(module.print(PrintOptions::default()));
    }
    assert_round_trip(&module);
    if let Some(pipeline) = pipeline {
        check(Case { module, pipeline }, Oracle::InvalidOutput | Oracle::WrongCode);
    }
}

pub fn round_trip(Generated(case): Valid) {
    assert_round_trip(&case.module);
    check(case, Oracle::InvalidOutput | Oracle::RoundTrip);
}

pub fn pipeline(Generated(case): Valid) {
    check(case, Oracle::InvalidOutput.into());
}

pub fn semantics(Generated(case): Executable) {
    check(case, Oracle::InvalidOutput | Oracle::WrongCode);
}
