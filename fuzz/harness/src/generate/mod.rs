//! Programs and pipelines from bytes. See docs/generator.md.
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
mod recipes;
mod symbols;
mod types;
mod values;

use fastrand::Rng;
use shakedown_ir::{Module, Result};

use builder::Builder;
use choices::RECORD;

/// What a generated program promises.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// It verifies.
    Valid,
    /// Every function also ends, and is free of undefined behaviour and poison whatever its arguments.
    /// `@main` takes nothing, calls the others, and returns scalars.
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
    let mut bytes = vec![0; rng.usize(8..=28) * RECORD];
    rng.fill(&mut bytes);
    bytes
}
