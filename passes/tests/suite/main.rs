//! Tests of the passes and of `shakedown-opt`, from outside.

mod filecheck;
mod files;
