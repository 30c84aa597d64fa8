//! No sequence of edits breaks a module, stale handles included.
#![cfg_attr(fuzzing, no_main)]

use shakedown_fuzz_targets::{edits, target};

target!(edits: &[u8]);
