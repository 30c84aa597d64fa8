//! Generator, mutators and oracles.

pub mod mutate;
