//! A valid program is unchanged by printing and parsing, before and after passes.
#![cfg_attr(fuzzing, no_main)]

use shakedown_fuzz_targets::{Valid, round_trip, target};

target!(round_trip: Valid);
