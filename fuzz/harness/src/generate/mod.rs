//! Programs and pipelines from bytes. See docs/contributing/generator.md.
//!
//! ```
//! use shakedown_fuzz::generate::{self, Mode};
//!
//! let module = generate::from_seed(7, Mode::Executable)?;
//! module.verify()?;
//! # Ok::<(), shakedown_ir::Error>(())
//! ```

mod builder;
mod choices;
mod constants;
mod declared;
mod features;
mod maps;
mod pipelines;
mod recipes;
mod symbols;
#[cfg(test)]
mod tests;
mod types;
mod values;

use std::fmt;

use fastrand::Rng;
use shakedown_ir::{Module, PrintOptions, Result};
use shakedown_passes::Pass;
use shakedown_passes::syntax::Pipeline;

use builder::Builder;
use choices::{Choices, RECORD};

/// What a generated program promises.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// It verifies.
    Valid,
    /// Every function also ends, and is free of undefined behaviour and poison whatever its arguments.
    /// `@main` takes nothing, calls the others, and returns scalars or prints.
    Executable,
}

/// The program that `bytes` describe. Any bytes will do, so an error is a bug in the generator.
pub fn program(bytes: &[u8], mode: Mode) -> Result<Module> {
    let mut builder = Builder::new(bytes, mode)?;
    symbols::fill_root(&mut builder)?;
    Ok(builder.module)
}

/// The program for [`bytes_of_seed`].
pub fn from_seed(seed: u64, mode: Mode) -> Result<Module> {
    program(&bytes_of_seed(seed), mode)
}

/// Random bytes, as many as make a program of a few dozen ops.
pub fn bytes_of_seed(seed: u64) -> Vec<u8> {
    // Neighbouring seeds must not give overlapping streams.
    let mut rng = Rng::with_seed(seed).fork();
    let mut bytes = vec![0; rng.usize(10..=30) * RECORD];
    rng.fill(&mut bytes);
    bytes
}

/// A program, and the passes to run on it.
#[derive(Clone, Debug)]
pub struct Case {
    /// The program.
    pub module: Module,
    /// The passes.
    pub pipeline: Pipeline,
}

impl Case {
    /// The first bytes choose among `passes`, and the rest describe the program.
    pub fn from_bytes(bytes: &[u8], mode: Mode, passes: &[&Pass]) -> Result<Self> {
        let (head, rest) = bytes.split_at(RECORD.min(bytes.len()));
        Ok(Self { module: program(rest, mode)?, pipeline: pipeline(head, passes) })
    }
}

/// A lit test: a `RUN` line and the program.
impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", run_line(Some(&self.pipeline)), self.module.print(PrintOptions::GENERIC))
    }
}

pub(crate) fn run_line(pipeline: Option<&Pipeline>) -> String {
    let flag = pipeline.map(|pipeline| format!(" '{}'", pipeline.to_flag())).unwrap_or_default();
    format!("// RUN: shakedown-opt %s --allow-unregistered-dialect{flag}\n")
}

/// Up to four of `passes`, with options and nesting.
pub fn pipeline(bytes: &[u8], passes: &[&Pass]) -> Pipeline {
    pipelines::choose(&mut Choices::new(bytes), passes)
}
