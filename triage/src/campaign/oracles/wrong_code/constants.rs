//! Inlines testcases into their callers, so that every op has constant operands and its fold is checked.

use anyhow::Result;
use fastrand::Rng;
use shakedown_passes::syntax::PassCall;

use super::calls::Called;
use super::{Found, State};
use crate::campaign::tuning::TUNING;
use crate::tool::pack::NestedPass;

/// The inliner would fold by itself, and be blamed for it.
const INLINE: &str = "--inline=default-pipeline=cse";
/// Passes that compute with constants, each as often as it should get a turn.
const EVALUATORS: [&str; 8] = [
    "--canonicalize",
    "--canonicalize",
    "--canonicalize",
    "--canonicalize=top-down=false",
    "--int-range-optimizations",
    "--int-range-optimizations",
    "--sccp",
    "--tosa-layerwise-constant-fold",
];

/// These lead to dialects that only a real run gives a meaning.
const CONVERSIONS: [&[&str]; 3] = [
    &["--convert-arith-to-spirv"],
    &["--convert-math-to-spirv", "--convert-vector-to-spirv", "--convert-arith-to-spirv"],
    &["--convert-math-to-llvm", "--convert-vector-to-llvm", "--convert-arith-to-llvm"],
];

fn nested(state: &State<'_>, flag: &str) -> Option<NestedPass> {
    let call = PassCall::from_flag(flag).ok()?;
    Some(state.packer.nested(state.packer.passes.iter().position(|pass| pass.name == call.name)?, call))
}

/// A pipeline that gives constants to the ops of `llvm` or `spirv`. A conversion folds first, so it comes before that.
pub(super) fn folding_after_conversion(state: &State<'_>, rng: &mut Rng) -> Option<Vec<NestedPass>> {
    rng.choice(CONVERSIONS)?.iter().chain(&[INLINE, EVALUATORS[0]]).map(|flag| nested(state, flag)).collect()
}

pub(super) fn fold(state: &State<'_>, queues: &mut Found, rng: &mut Rng) -> Result<bool> {
    let nested = |flag| nested(state, flag);
    let is_wanted = state.packer.packs() && !state.campaign.scope.is_aimed;
    let evaluator = rng.choice(EVALUATORS).and_then(nested);
    let Some(passes) = nested(INLINE).zip(evaluator).filter(|_| is_wanted).map(<[_; 2]>::from) else {
        return Ok(false);
    };
    let drawn = Called::draw(state, TUNING.samples_a_run, rng);
    if drawn.is_empty() {
        return Ok(false);
    }
    let outputs = state.packer.outputs(drawn.iter().map(|called| (&passes[..], vec![&*called.runnable.text])))?;
    for (Called { program, runnable }, output) in drawn.iter().zip(outputs) {
        if output.first().zip(runnable.baseline.as_ref()).is_some_and(|(output, it)| it.check(output).is_some()) {
            queues.suspects.report(state, program, state.packer.case(&runnable.text, &passes))?;
        }
    }
    Ok(true)
}
