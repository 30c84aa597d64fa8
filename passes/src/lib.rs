//! Passes over the checked IR.

pub mod syntax;
