//! Passes keep what a program computes.
#![cfg_attr(fuzzing, no_main)]

use shakedown_fuzz_targets::{Executable, semantics, target, with_fresh_programs};

target!(semantics: Executable);
with_fresh_programs!();
