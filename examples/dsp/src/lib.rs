//! A small dialect, a pass that lowers it with one fault, and a fuzz target that finds the fault. See docs/contributing/library.md.

mod dialect;
mod lowering;
#[cfg(feature = "minimize")]
mod minimize;

use std::sync::LazyLock;

use shakedown_fuzz::Target;
use shakedown_fuzz::generate::Mode;
use shakedown_fuzz::oracle::Oracle;
use shakedown_passes::Registry;

#[cfg(feature = "minimize")]
pub use minimize::minimize;

/// The dialect is declared before the first program is made, since every program is made for these passes.
static PASSES: LazyLock<Registry> = LazyLock::new(|| {
    shakedown_ir::declare::register(dialect::ops()).expect("the dialect is well formed, and no IR exists yet");
    let mut passes = Registry::default();
    passes.insert(lowering::pass());
    passes
});

/// Generated programs through `lower-dsp`, interpreted before and after.
pub fn target() -> Target<'static> {
    Target { registry: &PASSES, mode: Mode::Valid, oracles: Oracle::InvalidOutput | Oracle::WrongCode }
}
