//! Which features bring about an unwanted outcome: a crash that is already known, or a refusal.
//!
//! Each outcome hands out blame among the features of its program. A feature that often came through takes little,
//! and one that earlier programs with the same outcome also had takes most.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::campaign::external::features::Key;

const MAX_SUSPECTS: usize = 20_000;
const LEAST_SHARE: f32 = 0.005;
const WITNESSES: usize = 3;
/// How much likelier a feature is the cause for each earlier program that had it too.
const AGREEMENT: f32 = 8.0;

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Suspect {
    blame: f32,
    cleared: f32,
}

impl Suspect {
    fn risk(self) -> f32 {
        self.blame / (self.blame + self.cleared + 0.5)
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Blame(FxHashMap<Key, Suspect>);

/// The features of the last programs that had one outcome, each list sorted.
#[derive(Default)]
pub(crate) struct Witnesses(VecDeque<Vec<Key>>);

impl Witnesses {
    /// Each key's share of the blame for one more such outcome. `survived` tells how often a key came through.
    pub(crate) fn shares(&mut self, mut keys: Vec<Key>, survived: impl Fn(Key) -> u8) -> Vec<(Key, f32)> {
        keys.sort_unstable();
        let weigh = |key: Key| {
            let agreeing = self.0.iter().filter(|earlier| earlier.binary_search(&key).is_ok()).count();
            AGREEMENT.powi(agreeing as i32) / (1.0 + f32::from(survived(key))).powi(3)
        };
        let weights: Vec<_> = keys.iter().map(|&key| (key, weigh(key))).collect();
        let total: f32 = weights.iter().map(|(_, weight)| weight).sum();
        self.0.truncate(WITNESSES - 1);
        self.0.push_front(keys);
        weights.into_iter().map(|(key, weight)| (key, weight / total)).collect()
    }
}

impl Blame {
    /// Roughly the chance that a program with these features has the outcome.
    pub(crate) fn risk(&self, keys: impl IntoIterator<Item = Key>) -> f32 {
        if self.0.is_empty() {
            return 0.0;
        }
        keys.into_iter().filter_map(|key| self.0.get(&key)).map(|suspect| suspect.risk()).sum()
    }

    pub(crate) fn convict(&mut self, shares: &[(Key, f32)], gravity: f32, survived: impl Fn(Key) -> u8) {
        for &(key, share) in shares.iter().filter(|(_, share)| *share >= LEAST_SHARE) {
            self.0.entry(key).or_insert(Suspect { blame: 0.0, cleared: survived(key).into() }).blame += share * gravity;
        }
        if self.0.len() > MAX_SUSPECTS {
            let mut risks: Vec<f32> = self.0.values().map(|suspect| suspect.risk()).collect();
            let median = *risks.select_nth_unstable_by(MAX_SUSPECTS / 2, f32::total_cmp).1;
            self.0.retain(|_, suspect| suspect.risk() > median);
        }
    }

    pub(crate) fn acquit(&mut self, keys: impl IntoIterator<Item = Key>) {
        if self.0.is_empty() {
            return;
        }
        for key in keys {
            self.0.entry(key).and_modify(|suspect| suspect.cleared += 1.0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blame_settles_on_the_feature_that_the_crashes_share() {
        let (mut blame, mut witnesses) = (Blame::default(), Witnesses::default());
        let (cause, everywhere) = (1, 2);
        let survived = |key| if key == everywhere { 15 } else { 0 };
        for first in [100, 200, 300] {
            let keys = (first..first + 10).chain([cause, everywhere]).collect();
            blame.convict(&witnesses.shares(keys, survived), 1.0, survived);
        }
        assert!(blame.risk([cause]) > 0.7);
        assert!(blame.risk([everywhere, 300]) < 0.05);
        (0..100).for_each(|_| blame.acquit([cause]));
        assert!(blame.risk([cause]) < 0.02);
    }
}
