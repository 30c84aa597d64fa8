//! Generator, mutators and oracles.

#[doc(hidden)]
pub mod artifact;
pub mod faults;
pub mod generate;
pub mod mutate;
pub mod oracle;
#[doc(hidden)]
pub mod seeds;
