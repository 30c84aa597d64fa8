//! Any text is read or refused, and what verifies goes through passes.
#![cfg_attr(fuzzing, no_main)]

use shakedown_fuzz_targets::{parse, target};

target!(parse: &[u8]);
