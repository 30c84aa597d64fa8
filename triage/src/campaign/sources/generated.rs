//! Programs of the generator, a function at a time.

use std::sync::Arc;

use fastrand::Rng;
use shakedown_fuzz::generate::{self, Mode};

use super::{Candidate, Source};
use crate::campaign::corpus::features::Describer;
use crate::campaign::corpus::{Origin, by_function};
use crate::campaign::stages::State;
use crate::verdict::Oracle;

/// A generated program is about so many times as large as a mutant.
const SIZE: usize = 5;

#[derive(Default)]
pub(super) struct Generated {
    describer: Describer,
}

impl Source for Generated {
    fn name(&self) -> &'static str {
        Origin::Generated.source()
    }

    fn make(&mut self, state: &State<'_>, wanted: usize, rng: &mut Rng) -> Vec<Candidate> {
        let one = |_| {
            let is_executable = state.wants_only_wrong_code() || state.watches(Oracle::WrongCode) && rng.bool();
            let mode = if is_executable { Mode::Executable } else { Mode::Valid };
            let functions = by_function(
                state.campaign.scope.reader.port().ok()?.apply(generate::from_seed(rng.u64(..), mode).ok()?),
            );
            let module = rng.choice(functions)?;
            Candidate::of(state, &mut self.describer, module, &Arc::default(), Origin::Generated, rng)
        };
        (0..wanted.div_ceil(SIZE)).take_while(|_| !state.campaign.is_over()).filter_map(one).collect()
    }
}
