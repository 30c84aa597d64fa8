//! Which features bring about an unwanted outcome: a crash that is already known, or a refusal.
//!
//! Each outcome hands out blame among the features of its program. A feature that often came through takes little,
//! and one that earlier programs with the same outcome also had takes most.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::campaign::corpus::features::Key;
use crate::campaign::limits::MOST_RECORDS;
use crate::campaign::tuning::TUNING;

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Record {
    blame: f32,
    cleared: f32,
}

impl Record {
    fn risk(self) -> f32 {
        self.blame / (self.blame + self.cleared + 0.5)
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Risks(FxHashMap<Key, Record>);

/// The features of the last programs that had one outcome, each list sorted.
#[derive(Default)]
pub(crate) struct RecentFailures(VecDeque<Vec<Key>>);

impl RecentFailures {
    /// Each key's share of the blame for one more such outcome. `survived` tells how often a key came through.
    pub(crate) fn shares(&mut self, mut keys: Vec<Key>, survived: impl Fn(Key) -> u8) -> Vec<(Key, f32)> {
        keys.sort_unstable();
        let weigh = |key: Key| {
            let agreeing = self.0.iter().filter(|earlier| earlier.binary_search(&key).is_ok()).count();
            TUNING.agreement.powi(agreeing as i32) / (1.0 + f32::from(survived(key))).powi(3)
        };
        let weights: Vec<_> = keys.iter().map(|&key| (key, weigh(key))).collect();
        let total: f32 = weights.iter().map(|(_, weight)| weight).sum();
        self.0.truncate(usize::from(TUNING.strikes) - 1);
        self.0.push_front(keys);
        weights.into_iter().map(|(key, weight)| (key, weight / total)).collect()
    }
}

impl Risks {
    /// Roughly the chance that a program with these features has the outcome.
    pub(crate) fn risk(&self, keys: impl IntoIterator<Item = Key>) -> f32 {
        if self.0.is_empty() {
            return 0.0;
        }
        keys.into_iter().filter_map(|key| self.0.get(&key)).map(|record| record.risk()).sum()
    }

    pub(crate) fn blame(&mut self, shares: &[(Key, f32)], weight: f32, survived: impl Fn(Key) -> u8) {
        for &(key, share) in shares.iter().filter(|(_, share)| *share * TUNING.caution >= 1.0) {
            self.0.entry(key).or_insert(Record { blame: 0.0, cleared: survived(key).into() }).blame += share * weight;
        }
        if self.0.len() > MOST_RECORDS {
            let mut risks: Vec<f32> = self.0.values().map(|record| record.risk()).collect();
            let median = *risks.select_nth_unstable_by(MOST_RECORDS / 2, f32::total_cmp).1;
            self.0.retain(|_, record| record.risk() > median);
        }
    }

    /// A program with these features did not have the outcome.
    pub(crate) fn clear(&mut self, keys: impl IntoIterator<Item = Key>) {
        if self.0.is_empty() {
            return;
        }
        for key in keys {
            self.0.entry(key).and_modify(|record| record.cleared += 1.0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blame_settles_on_the_feature_that_the_crashes_share() {
        let (mut risks, mut recent) = (Risks::default(), RecentFailures::default());
        let (cause, everywhere) = (1, 2);
        let survived = |key| if key == everywhere { 15 } else { 0 };
        for first in [100, 200, 300] {
            let keys = (first..first + 10).chain([cause, everywhere]).collect();
            risks.blame(&recent.shares(keys, survived), 1.0, survived);
        }
        assert!(risks.risk([cause]) > 0.7);
        assert!(risks.risk([everywhere, 300]) < 0.05);
        (0..100).for_each(|_| risks.clear([cause]));
        assert!(risks.risk([cause]) < 0.02);
    }
}
