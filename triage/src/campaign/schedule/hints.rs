//! The pipelines of the seeds' `RUN:` lines and of the exemplars, and the descendants of each that have not been through it.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use fastrand::Rng;
use shakedown_passes::syntax::{PassCall, Pipeline};

use super::select::Room;
use crate::campaign::corpus::{Batch, HintId, Testcase};
use crate::campaign::feedback::{CommonModel, PassModel};
use crate::campaign::sync::lock;
use crate::campaign::tuning::TUNING;
use crate::project::flatten;
use crate::tool::pack::{NestedPass, Packer};

pub(crate) struct Hints {
    /// By the pass that they start with.
    hints: Vec<Mutex<Vec<Hint>>>,
}

struct Hint {
    passes: Vec<NestedPass>,
    waiting: VecDeque<Arc<Testcase>>,
}

impl Hints {
    pub(super) fn new(passes: usize) -> Self {
        Self { hints: (0..passes).map(|_| Mutex::default()).collect() }
    }

    /// Remembers the pipeline of a `RUN:` line, without the passes that are not fuzzed.
    pub(crate) fn add(&self, packer: &Packer<'_>, flags: &[String]) -> Option<HintId> {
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
        let passes: Vec<_> = calls.filter_map(nested).take(TUNING.longest_pipeline).collect();
        self.place_of(passes, true)
    }

    /// Remembers a pipeline in which a program showed something new. Most long ones are a random mix, and take no place.
    pub(crate) fn learn(&self, passes: &[NestedPass]) -> Option<HintId> {
        // A program that was given a script brings it along.
        let plain = passes.iter().map(|pass| NestedPass { model: pass.pass, ..pass.clone() });
        self.place_of(plain.collect(), passes.len() == 1)
    }

    fn place_of(&self, passes: Vec<NestedPass>, may_be_new: bool) -> Option<HintId> {
        let pass = passes.first()?.pass;
        let mut hints = lock(&self.hints[pass]);
        let position = hints.iter().position(|hint| hint.passes == passes).unwrap_or(hints.len());
        (position < hints.len() || may_be_new && position < TUNING.hints_a_pass).then_some(())?;
        if position == hints.len() {
            hints.push(Hint { passes, waiting: VecDeque::new() });
        }
        Some(HintId { pass, position })
    }

    pub(crate) fn passes(&self, hint: HintId) -> Vec<NestedPass> {
        lock(&self.hints[hint.pass])[hint.position].passes.clone()
    }

    /// Queues a new testcase for the pipelines of its test file.
    pub(crate) fn offer(&self, program: &Arc<Testcase>) {
        for hint in program.hints.iter() {
            let waiting = &mut lock(&self.hints[hint.pass])[hint.position].waiting;
            if waiting.len() >= TUNING.hint_queue {
                waiting.pop_front();
            }
            waiting.push_back(Arc::clone(program));
        }
    }

    /// A queue that seldom has its turn would keep alive the testcases that the corpus has dropped.
    pub(crate) fn forget_retired(&self) {
        for hints in &self.hints {
            lock(hints).iter_mut().for_each(|hint| hint.waiting.retain(|program| !program.is_retired()));
        }
    }

    pub(crate) fn backlog(&self, pass: usize) -> usize {
        lock(&self.hints[pass]).iter().map(|hint| hint.waiting.len()).sum()
    }

    /// The pass with the options and the nesting that some test gives it.
    pub(super) fn any_use(&self, pass: usize, rng: &mut Rng) -> Option<NestedPass> {
        rng.choice(lock(&self.hints[pass]).iter()).map(|hint| hint.passes[0].clone())
    }

    /// From the pass's longest queue, and the likelier the longer that is, unless the pass `needs_them`.
    pub(super) fn batch(
        &self,
        pass: usize,
        model: &mut PassModel,
        common: &CommonModel,
        mut room: Room,
        needs_them: bool,
        rng: &mut Rng,
    ) -> Option<Batch> {
        let mut hints = lock(&self.hints[pass]);
        let hint = hints.iter_mut().max_by_key(|hint| hint.waiting.len())?;
        let chance = (hint.waiting.len() as f32 / TUNING.full_hint_queue).min(TUNING.most_hinted);
        (rng.f32() < chance || needs_them && !hint.waiting.is_empty() && rng.u8(..4) > 0).then_some(())?;
        let mut programs = Vec::new();
        while !room.is_full()
            && let Some(program) = hint.waiting.pop_front()
        {
            if !program.is_retired() && model.accepts_risk(&program, common, rng) {
                model.send(&program);
                room.take(&program);
                programs.push(program);
            }
        }
        Some(Batch { passes: hint.passes.clone(), programs })
    }
}
