//! Generator, mutators and oracles.

pub mod artifact;
pub mod faults;
pub mod generate;
pub mod mutate;
pub mod oracle;
pub mod seeds;
