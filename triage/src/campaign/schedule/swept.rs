//! The variants of each op that have yet to go through the passes that rewrite it.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use fastrand::Rng;

use super::select::Room;
use crate::campaign::corpus::features::OpKey;
use crate::campaign::corpus::{Origin, Testcase};
use crate::campaign::feedback::{CommonModel, PassModel};
use crate::campaign::sync::lock;
use crate::campaign::tuning::TUNING;

/// By pass.
pub(crate) struct Swept {
    queues: Vec<Mutex<Vec<Arc<Testcase>>>>,
    waiting: AtomicUsize,
}

impl Swept {
    pub(super) fn new(passes: usize) -> Self {
        Self { queues: (0..passes).map(|_| Mutex::default()).collect(), waiting: AtomicUsize::new(0) }
    }

    /// A pass that falls behind misses some, so that it holds up no other.
    pub(crate) fn offer(&self, program: &Arc<Testcase>, passes: &[(usize, f32)], rng: &mut Rng) {
        for &(pass, share) in passes {
            if rng.f32() >= share {
                continue;
            }
            let mut queue = lock(&self.queues[pass]);
            if queue.len() < TUNING.sweep_queue {
                queue.push(Arc::clone(program));
                self.waiting.fetch_add(1, Relaxed);
            } else {
                queue[rng.usize(..TUNING.sweep_queue)] = Arc::clone(program);
            }
        }
    }

    pub(crate) fn waiting(&self) -> usize {
        self.waiting.load(Relaxed)
    }

    pub(super) fn backlog(&self, pass: usize) -> usize {
        lock(&self.queues[pass]).len()
    }

    /// Taken at random, so that a pass which ignores an op has shown that before it gets all its variants.
    pub(super) fn take(
        &self,
        pass: usize,
        model: &mut PassModel,
        common: &CommonModel,
        mut room: Room,
        fits: &dyn Fn(&Testcase) -> bool,
        rng: &mut Rng,
    ) -> Vec<Arc<Testcase>> {
        let (mut queue, mut programs) = (lock(&self.queues[pass]), Vec::new());
        if rng.f32() >= (queue.len() as f32 / TUNING.full_sweep_queue).min(TUNING.most_swept) {
            return programs;
        }
        while !room.is_full()
            && let Some(position) = rng.choice(0..queue.len())
        {
            let program = queue.swap_remove(position);
            self.waiting.fetch_sub(1, Relaxed);
            let op = if let Origin::Swept(op) = program.origin { op } else { OpKey::ANY };
            let is_wanted = rng.f32() < model.appetite(op, common) && fits(&program);
            if is_wanted && !program.is_retired() && model.accepts_risk(&program, common, rng) {
                model.send(&program);
                room.take(&program);
                programs.push(program);
            }
        }
        programs
    }
}
