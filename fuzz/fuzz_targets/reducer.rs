//! The reducer keeps what is interesting, and never makes a program larger.
#![cfg_attr(fuzzing, no_main)]

use shakedown_fuzz_targets::{reducer, target};

target!(reducer: &[u8]);
