//! Screens for the oracles that take more runs than a crash does. What they turn up goes to `verdict` to be judged.
//!
//! A screen is a [`Stage`]. It draws from `state.samples`, counts what it checked in `campaign.yields`, and hands its
//! suspects to `state.confirmer`.

mod invalid_output;
mod non_convergence;
mod nondeterminism;
mod packed;
mod pattern_api;
mod refusal;
mod round_trip;
mod slow;
mod use_after_free;
mod wrong_code;

use anyhow::Result;
use fastrand::Rng;

use super::stages::{Queues, Stage, State};
use crate::verdict::Oracle;

/// Stalls show in every run, and need none.
fn screen(oracle: Oracle, packs: bool) -> Option<Box<dyn Stage>> {
    Some(match oracle {
        Oracle::InvalidOutput => Box::<invalid_output::InvalidOutput>::default(),
        Oracle::RoundTrip => Box::new(round_trip::RoundTrips),
        Oracle::WrongCode => Box::<wrong_code::WrongCode>::default(),
        Oracle::Refusal => Box::<refusal::Refusals>::default(),
        Oracle::UseAfterFree if packs => Box::<use_after_free::UseAfterFree>::default(),
        Oracle::Nondeterminism if packs => Box::new(nondeterminism::Nondeterminism),
        Oracle::NonConvergence if packs => Box::new(non_convergence::NonConvergence),
        Oracle::Slow if packs => Box::<slow::Slow>::default(),
        Oracle::PatternApi if packs => Box::<pattern_api::PatternApi>::default(),
        _ => return None,
    })
}

/// One for each oracle that is watched, but for crashes, which are confirmed as they come.
pub(super) fn stages(state: &State<'_>) -> impl Iterator<Item = (Oracle, Box<dyn Stage>)> + use<> {
    let (is_opt, packs) = (state.campaign.target.is_opt(), state.packer.packs());
    (state.campaign.settings.oracles - Oracle::Crash).into_iter().map(move |oracle| {
        let screen = screen(oracle, packs).filter(|_| is_opt || oracle == Oracle::WrongCode);
        (oracle, Box::new(OracleStage { oracle, screen }) as Box<dyn Stage>)
    })
}

/// Confirms what the screen has found before it looks for more.
struct OracleStage {
    oracle: Oracle,
    screen: Option<Box<dyn Stage>>,
}

impl Stage for OracleStage {
    fn step(&mut self, state: &State<'_>, queues: &mut Queues, rng: &mut Rng) -> Result<bool> {
        if state.confirmer.confirm_next(self.oracle)? {
            return Ok(true);
        }
        self.screen.as_mut().map_or(Ok(false), |screen| screen.step(state, queues, rng))
    }
}
