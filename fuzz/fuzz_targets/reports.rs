//! Any bytes can be read as a log and as a report.
#![cfg_attr(fuzzing, no_main)]

use shakedown_fuzz_targets::{reports, target};

target!(reports: &[u8]);
