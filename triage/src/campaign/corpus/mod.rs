//! The programs that the target accepts, found by the ops in which each was new.

mod dialects;
mod exemplars;
pub(super) mod features;
mod sweeps;
mod testcase;

use std::sync::Arc;

use fastrand::Rng;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
pub(super) use shakedown_fuzz::script;

use super::limits::{CORPUS_BYTES, MOST_HASHES, TESTCASES_A_SAVE};
use super::tuning::TUNING;
pub(super) use dialects::Dialects;
pub(super) use exemplars::Exemplars;
use features::{Feature, Key, OpKey};
pub(super) use sweeps::Sweeps;
pub(super) use testcase::{Batch, HintId, Origin, Testcase, by_function};

#[derive(Default)]
pub(super) struct Corpus {
    /// Oldest first.
    programs: Vec<Arc<Testcase>>,
    by_op: IndexMap<OpKey, Vec<Arc<Testcase>>, FxBuildHasher>,
    /// Those that descend from a test of a fuzzed pass.
    with_hints: Vec<Arc<Testcase>>,
    /// The tests themselves.
    tests: Vec<Arc<Testcase>>,
    /// Those that a feedback wants more of, oldest first.
    favoured: Vec<Arc<Testcase>>,
    features: FxHashSet<Key>,
    /// How many ops each dialect has.
    dialects: FxHashMap<Key, f32>,
    bytes: usize,
}

/// A weighted choice among the corpus's ops.
pub(super) struct OpChoice(Vec<(f32, OpKey)>);

impl OpChoice {
    pub(super) fn pick(&self, rng: &mut Rng) -> Option<OpKey> {
        let point = rng.f32() * self.0.last()?.0;
        self.0.get(self.0.partition_point(|&(sum, _)| sum < point)).map(|&(_, op)| op)
    }
}

impl Corpus {
    pub(super) fn len(&self) -> usize {
        self.programs.len()
    }

    pub(super) fn has(&self, key: Key) -> bool {
        self.features.contains(&key)
    }

    pub(super) fn unseen(&self, features: &[Feature]) -> Vec<Feature> {
        features.iter().copied().filter(|feature| !self.has(feature.key)).collect()
    }

    /// Returns how many of its features were new.
    pub(super) fn add(&mut self, program: &Arc<Testcase>, rng: &mut Rng) -> usize {
        let groups: Vec<_> = program.features.chunk_by(|a, b| a.op == b.op).collect();
        let (before, by_chance) = (self.features.len(), rng.usize(..groups.len().max(1)));
        for (position, group) in groups.into_iter().enumerate() {
            let new = group.iter().filter(|feature| self.features.insert(feature.key)).count();
            let list = self.by_op.entry(group[0].op).or_default();
            *self.dialects.entry(group[0].op.dialect()).or_default() += f32::from(list.is_empty());
            if new > 0 || list.len() < TUNING.few || position == by_chance {
                list.push(Arc::clone(program));
            }
        }
        let new = self.features.len() - before;
        self.bytes += size(program);
        self.with_hints.extend((!program.hints.is_empty()).then(|| Arc::clone(program)));
        self.tests.extend((program.origin == Origin::Seed && !program.hints.is_empty()).then(|| Arc::clone(program)));
        self.programs.push(Arc::clone(program));
        if self.bytes > CORPUS_BYTES {
            self.shrink(CORPUS_BYTES * 3 / 4);
        }
        new
    }

    /// Old mutants go first: they have had their turns. Seeds go last, and so do the few programs of a rare op.
    fn shrink(&mut self, bytes: usize) {
        let favoured = self.favoured.iter().rev().take(TESTCASES_A_SAVE);
        let rare: FxHashSet<_> = self
            .by_op
            .values()
            .flat_map(|list| list.iter().take(TUNING.few))
            .chain(favoured)
            .map(Arc::as_ptr)
            .collect();
        let is_precious = |program: &&Arc<Testcase>| {
            matches!(program.origin, Origin::Seed | Origin::BuiltIn) || rare.contains(&Arc::as_ptr(program))
        };
        let (precious, others): (Vec<_>, Vec<_>) = self.programs.iter().partition(is_precious);
        for program in others.into_iter().chain(precious) {
            if self.bytes > bytes || program.is_retired() {
                self.bytes -= size(program);
                program.retire();
            }
        }
        self.programs.retain(|program| !program.is_retired());
        self.favoured.retain(|program| !program.is_retired());
        self.tests.retain(|program| !program.is_retired());
        self.with_hints.retain(|program| !program.is_retired());
        self.bytes = self.programs.iter().map(|program| size(program)).sum();
        self.by_op.retain(|op, list| {
            list.retain(|program| !program.is_retired());
            *self.dialects.entry(op.dialect()).or_default() -= f32::from(list.is_empty());
            !list.is_empty()
        });
        if self.features.len() > 2 * MOST_HASHES {
            self.features.clear();
            self.features.extend(self.programs.iter().flat_map(|program| program.keys()));
        }
    }

    /// `weight` is given each op and how many programs are listed under it.
    pub(super) fn weighted(&self, mut weight: impl FnMut(OpKey, usize) -> f32) -> impl Iterator<Item = (f32, OpKey)> {
        let damping = |(&dialect, ops)| (dialect, f32::min(TUNING.large_dialect / ops, 1.0));
        let damping: FxHashMap<Key, f32> = self.dialects.iter().map(damping).collect();
        self.by_op.iter().map(move |(&op, list)| (weight(op, list.len()) * damping[&op.dialect()], op))
    }

    pub(super) fn choice(&self, weight: impl FnMut(OpKey, usize) -> f32) -> OpChoice {
        let mut sum = 0.0;
        let running = self.weighted(weight).map(|(weight, op)| {
            sum += weight;
            (sum, op)
        });
        OpChoice(running.collect())
    }

    /// The first programs of a list are the plainest and the last have had no turn yet, so both are favoured.
    pub(super) fn with(&self, op: OpKey, rng: &mut Rng) -> Option<&Arc<Testcase>> {
        let list = self.by_op.get(&op)?;
        let from_an_end = (rng.f32().powi(2) * list.len() as f32) as usize;
        let program = if rng.bool() { list.get(from_an_end) } else { list.iter().nth_back(from_an_end) };
        program.filter(|program| !program.is_retired())
    }

    /// Makes a testcase of the corpus a likely parent, and one of the last to be dropped.
    pub(super) fn favour(&mut self, program: &Arc<Testcase>) {
        self.favoured.push(Arc::clone(program));
    }

    pub(super) fn any_favoured(&self, rng: &mut Rng) -> Option<&Arc<Testcase>> {
        rng.choice(&self.favoured).filter(|program| !program.is_retired())
    }

    /// The older the likelier, since the first are the tests themselves.
    pub(super) fn any_with_hints(&self, rng: &mut Rng) -> Option<&Arc<Testcase>> {
        let position = (rng.f32().powi(2) * self.with_hints.len() as f32) as usize;
        self.with_hints.get(position).filter(|program| !program.is_retired())
    }

    pub(super) fn any_test(&self, rng: &mut Rng) -> Option<&Arc<Testcase>> {
        rng.choice(&self.tests).filter(|program| !program.is_retired())
    }

    pub(super) fn any(&self, rng: &mut Rng) -> Option<&Arc<Testcase>> {
        rng.choice(&self.programs).filter(|program| !program.is_retired())
    }
}

fn size(program: &Testcase) -> usize {
    size_of::<Testcase>() + program.text.len() + size_of_val(&*program.features)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn program(op: &str, key: Key, origin: Origin) -> Arc<Testcase> {
        let features = Box::new([Feature { op: OpKey::of(op), key }]);
        Arc::new(Testcase::new("x".repeat(1000), features, Arc::default(), origin))
    }

    #[test]
    fn shrinking_keeps_seeds_rare_ops_and_the_newest() {
        let (mut corpus, mut rng) = (Corpus::default(), Rng::with_seed(1));
        let mut programs: Vec<_> = (0..100).map(|key| program("a.common", key, Origin::Mutant(0))).collect();
        programs[20] = program("a.common", 20, Origin::Seed);
        programs[21] = program("a.rare", 21, Origin::Mutant(0));
        assert!(programs.iter().all(|program| corpus.add(program, &mut rng) == 1));
        corpus.shrink(corpus.bytes / 2);
        assert_eq!(corpus.len(), 50);
        assert_eq!([19, 20, 21, 22, 99].map(|at| programs[at].is_retired()), [true, false, false, true, false]);
        assert!(corpus.has(22), "what was dropped does not become new again");
    }
}
