//! The programs that wait to be compared with and without their passes. Each pass gets the same time.

use std::cmp::Reverse;
use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use crate::campaign::corpus::features::{Key, key};
use crate::campaign::corpus::{Batch, Origin, Testcase};
use crate::campaign::limits::Seen;
use crate::tool::pack::NestedPass;

const MOST_PIPELINES: usize = 200;
const MOST_A_PIPELINE: usize = 400;

#[derive(Default)]
pub(super) struct Waiting {
    /// The best last.
    programs: IndexMap<Vec<NestedPass>, Vec<Arc<Testcase>>>,
    /// By pass, the time that it has had, and the features and hashes of its programs.
    spent: FxHashMap<usize, Duration>,
    seen: Seen<(usize, Key)>,
}

impl Waiting {
    pub(super) fn add(&mut self, Batch { passes, mut programs }: Batch) {
        let pass = passes[0].pass;
        programs.retain(|program| self.seen.insert((pass, key(&program.text))));
        if !programs.is_empty() && (self.programs.len() < MOST_PIPELINES || self.programs.contains_key(&passes)) {
            let own = self.programs.entry(passes).or_default();
            own.extend(programs);
            // The pattern that a test is for mostly applies to its neighbours.
            own.sort_by_key(|program| program.origin == Origin::Neighbour);
            own.drain(..own.len().saturating_sub(MOST_A_PIPELINE));
        }
    }

    /// Up to `count`, of the latest. Small ones go first, since they take less time and hide less.
    pub(super) fn take(&mut self, count: usize) -> Option<Batch> {
        let need = |(passes, own): &(&Vec<NestedPass>, &Vec<_>)| (self.spent.get(&passes[0].pass), Reverse(own.len()));
        let passes = self.programs.iter().min_by_key(need)?.0.clone();
        let (pass, mut own) = (passes[0].pass, self.programs.swap_remove(&passes)?);
        let mut programs = own.split_off(own.len().saturating_sub(2 * count));
        let is_plain = |program: &Testcase| program.keys().all(|key| self.seen.contains(&(pass, key)));
        programs.sort_by_cached_key(|it| (it.origin != Origin::Neighbour, it.text.len() << usize::from(is_plain(it))));
        own.extend(programs.drain(count.min(programs.len())..).filter(|it| it.origin == Origin::Neighbour));
        self.programs.extend((!own.is_empty()).then(|| (passes.clone(), own)));
        for key in programs.iter().flat_map(|program| program.keys()) {
            self.seen.insert((pass, key));
        }
        Some(Batch { passes, programs })
    }

    pub(super) fn charge(&mut self, pass: usize, time: Duration) {
        *self.spent.entry(pass).or_default() += time;
    }
}

#[cfg(test)]
mod tests {
    use shakedown_passes::syntax::PassCall;

    use super::*;

    #[test]
    fn the_pass_that_has_had_least_goes_next_with_the_neighbours_of_its_tests_and_no_program_twice() {
        let batch =
            |pass, programs: &[(&str, Origin)]| Batch {
                passes: vec![NestedPass {
                    pass,
                    model: pass,
                    call: PassCall::new("p"),
                    anchors: Vec::new(),
                    is_restricted: false,
                }],
                programs: Vec::from_iter(programs.iter().map(|&(text, origin)| {
                    Arc::new(Testcase::new(text.to_owned(), Box::new([]), Arc::default(), origin))
                })),
            };
        let mut waiting = Waiting::default();
        waiting.add(batch(0, &[("other", Origin::Grown)]));
        waiting.add(batch(1, &[("neighbour", Origin::Neighbour), ("grown", Origin::Grown)]));
        waiting.charge(0, Duration::from_secs(1));
        let next = |waiting: &mut Waiting| waiting.take(1).map(|batch| batch.programs[0].text.clone());
        assert_eq!(next(&mut waiting).unwrap(), "neighbour");
        waiting.add(batch(1, &[("neighbour", Origin::Neighbour)]));
        assert_eq!([next(&mut waiting), next(&mut waiting)], [Some("other".to_owned()), None]);
    }
}
