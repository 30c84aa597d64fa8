//! What the latest runs did, for the oracles that can afford to look at only some of it. Each has its own queues.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use indexmap::IndexMap;

use crate::campaign::corpus::{Batch, Testcase};
use crate::campaign::sync::lock;
use crate::tool::pack::NestedPass;

const MOST_NOVEL: usize = 400;
const MOST_PLAIN: usize = 16;
const MOST_REFUSALS: usize = 500;

/// A valid program on which the last of some passes failed with an error.
#[derive(Clone)]
pub(in crate::campaign) struct Refusal {
    pub(in crate::campaign) program: Arc<Testcase>,
    pub(in crate::campaign) passes: Arc<[NestedPass]>,
    pub(in crate::campaign) error: Arc<str>,
}

/// A reader gets what comes after its first call.
#[derive(Default)]
pub(in crate::campaign) struct Samples {
    batches: Mutex<IndexMap<&'static str, Waiting>>,
    refusals: Mutex<IndexMap<&'static str, VecDeque<Refusal>>>,
}

#[derive(Default)]
struct Waiting {
    novel: VecDeque<Batch>,
    plain: VecDeque<Batch>,
    has_had_novel: bool,
}

impl Samples {
    /// Programs that came through their pipeline, and were mostly changed by it. Every other batch is a small one of
    /// programs that reached new code, while there are any.
    pub(in crate::campaign) fn next(&self, reader: &'static str) -> Option<Batch> {
        let mut all = lock(&self.batches);
        let Waiting { novel, plain, has_had_novel } = all.entry(reader).or_default();
        *has_had_novel = !*has_had_novel;
        let (first, second) = if *has_had_novel { (novel, plain) } else { (plain, novel) };
        first.pop_front().or_else(|| second.pop_front())
    }

    pub(in crate::campaign) fn refusals(&self, reader: &'static str) -> Vec<Refusal> {
        lock(&self.refusals).entry(reader).or_default().drain(..).collect()
    }

    pub(super) fn offer(&self, batch: &Batch, is_novel: bool) {
        for waiting in lock(&self.batches).values_mut().filter(|_| !batch.programs.is_empty()) {
            let (queue, most) =
                if is_novel { (&mut waiting.novel, MOST_NOVEL) } else { (&mut waiting.plain, MOST_PLAIN) };
            push(queue, batch.clone(), most);
        }
    }

    pub(super) fn offer_refusal(&self, refusal: impl Fn() -> Refusal) {
        lock(&self.refusals).values_mut().for_each(|queue| push(queue, refusal(), MOST_REFUSALS));
    }
}

fn push<T>(queue: &mut VecDeque<T>, item: T, most: usize) {
    if queue.len() == most {
        queue.pop_front();
    }
    queue.push_back(item);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::campaign::corpus::Origin;

    #[test]
    fn each_reader_gets_novel_and_recent_batches_in_turn() {
        let samples = Samples::default();
        let program = Arc::new(Testcase::new(String::new(), Box::new([]), Arc::default(), Origin::Seed));
        let batch = |size| Batch { passes: Vec::new(), programs: vec![Arc::clone(&program); size] };
        assert!(samples.next("a").is_none() && samples.next("b").is_none());
        samples.offer(&batch(100), true);
        (1..=MOST_PLAIN + 1).for_each(|size| samples.offer(&batch(size), false));
        for reader in ["a", "b"] {
            assert_eq!([(); 3].map(|()| samples.next(reader).unwrap().programs.len()), [2, 100, 3]);
        }
    }
}
