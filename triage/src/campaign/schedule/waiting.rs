//! The testcases that wait for each pass: for one of its known pipelines, or for the pass however it is run.
//!
//! The known pipelines are those of the seeds' `RUN:` lines and of the exemplars. A testcase names its own by hints.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use fastrand::Rng;
use shakedown_passes::syntax::{PassCall, Pipeline};

use super::select::Room;
use crate::campaign::corpus::{HintId, Testcase};
use crate::campaign::limits::{MOST_OF_A_PASS, MOST_WAITING};
use crate::campaign::sync::lock;
use crate::project::flatten;
use crate::tool::pack::{NestedPass, Packer};

/// By the model of the pass or transform that they start with, each with how many wait in all.
pub(crate) struct Waiting(Vec<(Mutex<Vec<Queue>>, AtomicUsize)>);

/// A pass's first queue has no pipeline.
#[derive(Default)]
struct Queue {
    passes: Vec<NestedPass>,
    programs: Vec<Arc<Testcase>>,
}

impl Waiting {
    pub(super) fn new(models: usize) -> Self {
        Self((0..models).map(|_| (Mutex::new(vec![Queue::default()]), AtomicUsize::new(0))).collect())
    }

    /// Remembers the pipeline of a `RUN:` line, without the passes that are not fuzzed.
    pub(crate) fn add_run_line(&self, packer: &Packer<'_>, flags: &[String]) -> Option<HintId> {
        let calls = flags.iter().flat_map(|flag| match flag.trim_start_matches('-').strip_prefix("pass-pipeline=") {
            Some(text) => Pipeline::parse(text).iter().flat_map(flatten).collect(),
            None => Vec::from_iter(PassCall::from_flag(flag).ok().map(|call| (call, Vec::new()))),
        });
        let nested = |(mut call, anchors): (PassCall, Vec<String>)| {
            let pass = packer.passes.iter().position(|pass| pass.name == call.name)?;
            call.options.retain(|option| packer.passes[pass].has_option(&option.name));
            let usual = packer.nested(pass, call);
            Some(if anchors.is_empty() { usual } else { NestedPass { anchors, ..usual } })
        };
        self.hint_for(calls.filter_map(nested).collect(), true)
    }

    /// Remembers a pipeline in which a program showed something new. Most long ones are a random mix, and take no place.
    pub(crate) fn add_pipeline(&self, passes: &[NestedPass]) -> Option<HintId> {
        // A program that was given a script brings it along.
        let plain = passes.iter().map(|pass| NestedPass { model: pass.pass, ..pass.clone() });
        self.hint_for(plain.collect(), passes.len() == 1)
    }

    fn hint_for(&self, passes: Vec<NestedPass>, may_be_new: bool) -> Option<HintId> {
        let pass = passes.first()?.pass;
        let mut queues = lock(&self.0[pass].0);
        let position = queues.iter().position(|queue| queue.passes == passes).unwrap_or(queues.len());
        (position < queues.len() || may_be_new && position <= MOST_OF_A_PASS).then_some(())?;
        if position == queues.len() {
            queues.push(Queue { passes, programs: Vec::new() });
        }
        Some(HintId { pass, position })
    }

    pub(crate) fn pipeline(&self, hint: HintId) -> Vec<NestedPass> {
        lock(&self.0[hint.pass].0)[hint.position].passes.clone()
    }

    /// The pass with the options and the nesting of one of its known pipelines.
    pub(super) fn any_use(&self, pass: usize, rng: &mut Rng) -> Option<NestedPass> {
        rng.choice(&lock(&self.0[pass].0)[1..]).map(|queue| queue.passes[0].clone())
    }

    /// Queues a testcase for the pipelines that it names.
    pub(crate) fn offer(&self, program: &Arc<Testcase>, rng: &mut Rng) {
        program.hints.iter().for_each(|&hint| self.push(hint, program, rng));
    }

    pub(crate) fn offer_to(&self, model: usize, program: &Arc<Testcase>, rng: &mut Rng) {
        self.push(HintId { pass: model, position: 0 }, program, rng);
    }

    /// A pass that falls behind misses some, so that it holds up no other.
    fn push(&self, hint: HintId, program: &Arc<Testcase>, rng: &mut Rng) {
        let (queues, backlog) = &self.0[hint.pass];
        let programs = &mut lock(queues)[hint.position].programs;
        if programs.len() < MOST_WAITING {
            programs.push(Arc::clone(program));
            backlog.fetch_add(1, Relaxed);
        } else {
            programs[rng.usize(..MOST_WAITING)] = Arc::clone(program);
        }
    }

    /// A queue that seldom has its turn would keep alive the testcases that the corpus has dropped.
    pub(crate) fn forget_retired(&self) {
        for (queues, backlog) in &self.0 {
            let mut queues = lock(queues);
            queues.iter_mut().for_each(|queue| queue.programs.retain(|program| !program.is_retired()));
            backlog.store(queues.iter().map(|queue| queue.programs.len()).sum(), Relaxed);
        }
    }

    pub(super) fn backlog(&self, model: usize) -> usize {
        self.0[model].1.load(Relaxed)
    }

    /// One of the pass's queues, the likelier the longer it is. The one with no pipeline counts as `extra` longer.
    pub(super) fn choose(&self, model: usize, extra: usize, rng: &mut Rng) -> HintId {
        let queues = lock(&self.0[model].0);
        let mut point = rng.usize(..=self.backlog(model) + extra);
        let is_hit = |queue: &Queue| point.checked_sub(queue.programs.len()).map(|rest| point = rest).is_none();
        HintId { pass: model, position: queues.iter().position(is_hit).unwrap_or(0) }
    }

    /// They are taken at random, so that a pass which ignores an op has shown that before it gets all its variants.
    pub(super) fn take(
        &self,
        hint: HintId,
        room: &mut Room,
        mut is_wanted: impl FnMut(&Testcase, &mut Rng) -> bool,
        rng: &mut Rng,
    ) -> Vec<Arc<Testcase>> {
        let ((queues, backlog), mut taken) = (&self.0[hint.pass], Vec::new());
        let programs = &mut lock(queues)[hint.position].programs;
        while !room.is_full()
            && let Some(position) = rng.choice(0..programs.len())
        {
            let program = programs.swap_remove(position);
            backlog.fetch_sub(1, Relaxed);
            if !program.is_retired() && is_wanted(&program, rng) {
                room.take(&program);
                taken.push(program);
            }
        }
        taken
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::campaign::corpus::Origin;

    #[test]
    fn a_testcase_waits_for_its_own_pipeline_and_is_taken_once() {
        let (waiting, mut rng) = (Waiting::new(2), Rng::with_seed(1));
        let pass =
            NestedPass { pass: 1, model: 1, call: PassCall::new("p"), anchors: Vec::new(), is_restricted: false };
        let hint = waiting.add_pipeline(std::slice::from_ref(&pass)).unwrap();
        assert!(waiting.add_pipeline(&[pass.clone(), pass.clone()]).is_none(), "a random mix takes no place");
        let program = Arc::new(Testcase::new("text".to_owned(), Box::new([]), [hint].into(), Origin::Seed));
        (0..99).for_each(|_| waiting.offer(&program, &mut rng));
        assert_eq!([waiting.backlog(0), waiting.backlog(1)], [0, 99]);
        let chosen = (0..1000).filter(|_| waiting.choose(1, 100, &mut rng) == hint).count();
        assert!((400..600).contains(&chosen), "{chosen}");
        assert_eq!(waiting.pipeline(hint), [pass]);
        let mut take = || waiting.take(hint, &mut Room::for_programs(60), |_, _| true, &mut rng).len();
        assert_eq!([take(), take(), take()], [60, 39, 0]);
    }
}
