//! Generator, mutators and oracles.
