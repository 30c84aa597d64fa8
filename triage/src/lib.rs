//! The `shakedown` command.

pub mod signature;
