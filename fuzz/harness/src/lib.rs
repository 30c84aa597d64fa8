//! Generator, mutators and oracles.

pub mod mutate;
pub mod oracle;
