//! Generator, mutators and oracles, and a fuzz [`Target`] that puts them together. See docs/contributing/library.md.

#[doc(hidden)]
pub mod artifact;
#[doc(hidden)]
pub mod discover;
#[doc(hidden)]
pub mod domain;
pub mod faults;
pub mod generate;
#[doc(hidden)]
#[allow(missing_docs)]
pub mod generic;
#[doc(hidden)]
pub mod llvm_ir;
pub mod mutate;
pub mod oracle;
#[doc(hidden)]
pub mod port;
#[doc(hidden)]
pub mod salvage;
#[doc(hidden)]
pub mod scale;
#[doc(hidden)]
pub mod script;
#[doc(hidden)]
pub mod seeds;
#[doc(hidden)]
pub mod tablegen;
mod target;

pub use target::Target;
