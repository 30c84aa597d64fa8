//! Each op alone, with other element types and with constants, goes to the passes that rewrite it. Most wrong folds and
//! expansions need one type and one value, which a larger program seldom has.

use std::sync::Arc;

use anyhow::Result;
use fastrand::Rng;
use lazy_regex::regex;
use shakedown_fuzz::generic::is_constant;
use shakedown_fuzz::mutate::grow::{Material, miniature, with_constants};
use shakedown_fuzz::scale::excerpt;
use shakedown_ir::interpret::knows_dialect_of;
use shakedown_ir::{Module, Op};
use shakedown_passes::syntax::PassCall;

use super::{Found, State, compare};
use crate::campaign::corpus::features::{Key, OpKey, key};
use crate::campaign::corpus::{Batch, Testcase};
use crate::campaign::limits::Seen;
use crate::campaign::schedule::passes::sample;
use crate::campaign::sync::read;
use crate::campaign::tuning::{TUNING, explores};
use crate::tool::pack::parse;

const ELEMENTS: [&str; 10] = ["i1", "i7", "i8", "i16", "i32", "i64", "f16", "bf16", "f32", "f64"];
/// The producers that an op takes with it, and the changes to its types and settings.
const MOST_DEPTH: usize = 2;
const MOST_STEPS: usize = 2;
/// The sets of constants for one variant.
const CONSTANTS: usize = 4;

#[derive(Default)]
pub(super) struct SingleOps {
    /// Those that have yet to have their turn in this round.
    ops: Vec<OpKey>,
    /// Each program with the pass that it went to.
    sent: Seen<Key>,
}

impl SingleOps {
    pub(super) fn step(&mut self, state: &State<'_>, found: &mut Found, rng: &mut Rng) -> Result<bool> {
        if !state.packer.packs() || !state.campaign.scope.fixed.passes.is_empty() {
            return Ok(false);
        }
        let Some(op) = self.next(state, rng) else { return Ok(false) };
        let (mut plain, mut fixed) = (Vec::new(), Vec::new());
        for (parent, module) in variants(state, op, 3 * TUNING.few, rng) {
            let Some(own) = last_of(&module, op) else { continue };
            let constants = (0..CONSTANTS).filter_map(|_| with_constants(&module, own.id(), rng));
            fixed.extend(constants.filter(|it| it.verify().is_ok()).filter_map(|it| state.variant(&parent, it)));
            plain.extend(state.variant(&parent, module));
        }
        let mut batches = Vec::new();
        for (pass, share) in state.scheduler.passes_for(op, &state.models).0 {
            let Some(info) = state.packer.passes.get(pass).filter(|_| rng.f32() < share) else { continue };
            let call = if explores(rng) { sample(info, rng) } else { PassCall::new(&info.name) };
            // Every pass folds as the canonicalizer does, but for those that compute with constants in their own way.
            let folds = regex!("canonicalize|range|sccp|fold").is_match(&info.name);
            let programs = plain.iter().chain(fixed.iter().filter(|_| folds));
            let programs = programs.filter(|it| self.sent.insert(key((&it.text, call.to_flag())))).cloned().collect();
            batches.push(Batch { passes: vec![state.packer.nested(pass, call)], programs });
        }
        compare(state, batches, found).map(|_| true)
    }

    fn next(&mut self, state: &State<'_>, rng: &mut Rng) -> Option<OpKey> {
        if self.ops.is_empty() {
            self.ops.extend(read(&state.corpus).weighted(|_, _| 1.0).map(|(_, op)| op));
            rng.shuffle(&mut self.ops);
        }
        self.ops.pop()
    }
}

fn last_of(module: &Module, name: OpKey) -> Option<Op<'_>> {
    module.walk().filter(|op| OpKey::of(op.name()) == name).last()
}

/// Up to `count` small and valid programs with the op, each with the testcase that it is cut from.
pub(super) fn variants(state: &State<'_>, name: OpKey, count: usize, rng: &mut Rng) -> Vec<(Arc<Testcase>, Module)> {
    let (corpus, elements) = (read(&state.corpus), ELEMENTS.map(str::to_owned));
    let mut variants = Vec::new();
    for _ in 0..count / 2 {
        let Some(parent) = (0..2).filter_map(|_| corpus.with(name, rng)).min_by_key(|it| it.text.len()) else { break };
        let Some(whole) = parse(&parent.text) else { continue };
        let is_worth_it = |op: &Op<'_>| knows_dialect_of(*op) && !is_constant(*op) && op.next().is_some();
        let Some(op) = last_of(&whole, name).filter(|op| is_worth_it(op) && op.operand_count() > 0) else { break };
        let depth = if rng.bool() { 0 } else { MOST_DEPTH };
        let Some(alone) = excerpt(op, depth).filter(|it| it.op_count() <= TUNING.most_varied_ops) else { continue };
        let Some(op) = last_of(&alone, name).map(Op::id) else { continue };
        let material = Material { donors: &[], elements: &elements };
        let varied = (0..TUNING.few / 2).map(|_| miniature(&alone, op, rng.usize(..=MOST_STEPS), &material, rng));
        let valid = varied.chain([alone.clone()]).filter(|it| it.verify().is_ok()).take(2);
        variants.extend(valid.map(|it| (Arc::clone(parent), it)));
    }
    variants
}
