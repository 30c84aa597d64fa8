//! Passes over the checked IR.
