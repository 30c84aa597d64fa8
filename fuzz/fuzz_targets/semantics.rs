//! Passes keep what a program computes.
#![cfg_attr(fuzzing, no_main)]

use shakedown_fuzz_targets::{Executable, semantics, target};

target!(semantics: Executable);
