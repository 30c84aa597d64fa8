//! Tests of the passes and of `shakedown-opt`, from outside.

#![cfg(test)]

mod command_line;
mod dialects;
mod filecheck;
mod files;
mod library;
mod tensor_programs;
