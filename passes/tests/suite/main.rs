//! Tests of the passes and of `shakedown-opt`, from outside.

#![cfg(test)]

mod dialects;
mod filecheck;
mod files;
mod tensor_programs;
