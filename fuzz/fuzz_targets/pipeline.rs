//! Passes end, do not crash, and leave a valid program valid.
#![cfg_attr(fuzzing, no_main)]

use shakedown_fuzz_targets::{Valid, pipeline, target, with_fresh_programs};

target!(pipeline: Valid);
with_fresh_programs!();
