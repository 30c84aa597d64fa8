//! Which ops a pass rewrites and which it creates, read from the census before and after it.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::campaign::corpus::features::OpKey;
use crate::campaign::tuning::TUNING;
use crate::tool::pack::Census;

const CONSTANTS: [&str; 6] =
    ["arith.constant", "ub.poison", "index.constant", "llvm.mlir.constant", "spirv.Constant", "tosa.const"];

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Rewrites {
    seen: f32,
    rewritten: f32,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Effects {
    inputs: FxHashMap<OpKey, Rewrites>,
    created: FxHashMap<OpKey, u32>,
}

/// What a pass is likely to rewrite, before it has been seen to.
#[derive(Default)]
pub(crate) struct Prior {
    /// Those that its name says it reads: `vector` for `convert-vector-to-llvm`.
    dialects: Vec<OpKey>,
    /// For a transform, those that its tests give it.
    pub(super) ops: FxHashSet<OpKey>,
}

impl Prior {
    pub(crate) fn of(pass: &str, dialects: &[String]) -> Self {
        let pass = pass.trim_start_matches("transform.").replace(['.', '_'], "-");
        let source = format!("-{}-", pass.split("-to-").next().unwrap_or(&pass));
        let says = |word: String| source.contains(&format!("-{word}-")) || source.contains(&format!("-{word}s-"));
        let named = dialects.iter().filter(|dialect| says(dialect.replace('_', "-")));
        Self { dialects: named.map(|dialect| OpKey::of(dialect)).collect(), ..Self::default() }
    }

    fn guess(&self, op: OpKey) -> f32 {
        match self.dialects.iter().any(|dialect| dialect.dialect() == op.dialect()) {
            _ if self.ops.contains(&op) => 1.0,
            true => TUNING.named_interest,
            false if self.dialects.is_empty() && self.ops.is_empty() => TUNING.vague_interest,
            false => 0.0,
        }
    }
}

impl Effects {
    /// Returns how rare the rarest op that the pass created is: 1 the first time, 0 if it created none. A change that
    /// leaves every count as it was may be to any op, and counts as the creation of no particular one.
    pub(crate) fn observe(&mut self, before: &Census, after: &Census, is_changed: bool) -> f32 {
        // Every greedy pass folds and erases, which leaves nothing new but constants.
        let is_constant = |op| CONSTANTS.iter().any(|name| OpKey::of(name) == op);
        let is_in_place = is_changed && before == after;
        let builds = after.iter().any(|&(op, number)| number > count(before, op) && !is_constant(op));
        let weight = if builds || is_in_place { 1.0 } else { TUNING.weak_evidence };
        for &(op, number) in before.iter().chain(&[(OpKey::ANY, 0)]) {
            let tally = self.inputs.entry(op).or_default();
            tally.seen += 1.0;
            tally.rewritten += weight * f32::from(is_in_place || count(after, op) < number);
        }
        let created = after.iter().filter(|&&(op, number)| number > count(before, op)).map(|&(op, _)| op);
        created.chain(is_in_place.then_some(OpKey::ANY)).fold(0.0, |rarest, op| {
            let times = self.created.entry(op).or_default();
            *times = times.saturating_add(1);
            f32::max(rarest, 1.0 / *times as f32)
        })
    }

    /// The share of programs with this op in which the pass rewrote one.
    pub(crate) fn rate(&self, op: OpKey) -> f32 {
        self.inputs.get(&op).map_or(0.0, |tally| tally.rewritten / (tally.seen + TUNING.guess_weight))
    }

    /// How much the pass cares about `op`, from 0 to 1. What `all` passes do alike, such as folding, does not count. Nor
    /// does what this one does to any program.
    pub(crate) fn interest(&self, op: OpKey, prior: &Prior, all: &Self) -> f32 {
        let (guess, tally) = (prior.guess(op), self.inputs.get(&op).copied().unwrap_or_default());
        let usual = (1.5 * all.rate(op)).max(self.rate(OpKey::ANY));
        let own = (tally.rewritten - usual * tally.seen).max(0.0);
        let learned = (own + guess * TUNING.guess_weight) / (tally.seen + TUNING.guess_weight);
        learned.max(guess * TUNING.weak_evidence).max(TUNING.least_interest)
    }

    pub(crate) fn created(&self) -> impl Iterator<Item = OpKey> {
        self.created.keys().copied()
    }
}

fn count(census: &Census, op: OpKey) -> u32 {
    census.binary_search_by_key(&op, |&(op, _)| op).map_or(0, |at| census[at].1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn census(names: &[&str]) -> Census {
        let mut census: Census = names.iter().map(|name| (OpKey::of(name), 1)).collect();
        census.sort_unstable();
        census
    }

    #[test]
    fn a_name_points_at_the_dialect_that_is_read_not_written() {
        let prior = Prior::of("convert-arm-sme-to-llvm", &["arm_sme".to_owned(), "llvm".to_owned()]);
        assert!(prior.guess(OpKey::of("arm_sme.zero")) > 0.5);
        assert_eq!(prior.guess(OpKey::of("llvm.add")), 0.0);
    }

    #[test]
    fn an_op_that_is_only_folded_away_counts_for_little() {
        let (mut folding, mut lowering) = (Effects::default(), Effects::default());
        folding.observe(&census(&["a.op"]), &census(&["arith.constant"]), true);
        lowering.observe(&census(&["a.op"]), &census(&["b.op"]), true);
        assert!(folding.rate(OpKey::of("a.op")) < lowering.rate(OpKey::of("a.op")) / 2.0);
    }

    #[test]
    fn interest_follows_what_only_this_pass_rewrites() {
        let (mut pass, mut all, prior) = (Effects::default(), Effects::default(), Prior::of("lower", &[]));
        let before = census(&["a.lowered", "a.dead", "a.kept"]);
        assert_eq!(pass.observe(&before, &census(&["b.new", "a.kept"]), true), 1.0);
        for _ in 0..30 {
            pass.observe(&before, &census(&["b.new", "a.kept"]), true);
            all.observe(&before, &census(&["a.lowered", "a.kept", "c.new"]), true);
        }
        let interest = |name| pass.interest(OpKey::of(name), &prior, &all);
        assert!(interest("a.lowered") > 0.8);
        assert!(interest("a.dead") < 0.05 && interest("a.kept") < 0.05);
    }

    #[test]
    fn a_change_in_place_points_at_the_ops_without_which_there_is_none() {
        let (mut pass, prior) = (Effects::default(), Prior::of("hoist", &[]));
        let (with, without) = (census(&["a.loop", "a.add"]), census(&["a.add"]));
        assert_eq!(pass.observe(&with, &with, true), 1.0);
        for _ in 0..30 {
            pass.observe(&with, &with, true);
            (0..3).for_each(|_| assert_eq!(pass.observe(&without, &without, false), 0.0));
        }
        let interest = |name| pass.interest(OpKey::of(name), &prior, &Effects::default());
        assert!(interest("a.loop") > 0.6 && interest("a.add") < 0.05);
    }
}
