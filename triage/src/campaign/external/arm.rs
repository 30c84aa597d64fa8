//! What is known of one pass, and how it chooses its programs.

use std::collections::VecDeque;
use std::sync::Arc;

use fastrand::Rng;
use serde::{Deserialize, Serialize};
use shakedown_passes::syntax::PassCall;

use super::corpus::Corpus;
use super::features::{Key, OpKey, key};
use super::learn::{Blame, Effects, Leaning, Sketch};
use super::program::Program;
use crate::tool::pack::NestedPass;

/// How many programs compete for each place in a batch.
const RIVALS: usize = 6;
/// What a feature is still worth after the pass has been given it so many times.
const NOVELTY: [f32; 4] = [1.0, 0.2, 0.08, 0.04];
/// How many programs' worth a likely hit of a known bug is charged.
pub(super) const PRICE_OF_RISK: f32 = 100.0;
/// Running a program costs about as much as this many bytes more.
pub(super) const OVERHEAD_BYTES: f32 = 300.0;
const INTEREST_IN_TYPES: f32 = 0.1;

/// The part that a later campaign resumes from.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Lessons {
    pub(super) effects: Effects,
    pub(super) blame: Blame,
    /// Programs that entered the pass, those that it refused, and those on which it hit a known bug.
    pub(super) entered: f32,
    pub(super) refused: f32,
    pub(super) repeats: f32,
}

/// A pipeline from a test's `RUN:` line, and the descendants of that test that have not been through it.
pub(super) struct Hint {
    pub(super) stages: Vec<NestedPass>,
    pub(super) waiting: VecDeque<Arc<Program>>,
}

pub(super) struct Arm {
    pub(super) lessons: Lessons,
    pub(super) sketch: Sketch,
    pub(super) leaning: Leaning,
    /// Those that start with this pass.
    pub(super) hints: Vec<Hint>,
}

/// What holds for every pass.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Common {
    pub(super) effects: Effects,
    /// For bugs that several passes reach, such as those of folders.
    pub(super) blame: Blame,
}

impl Arm {
    pub(super) fn new(leaning: Leaning, lessons: Lessons) -> Self {
        Self { lessons, sketch: Sketch::default(), leaning, hints: Vec::new() }
    }

    pub(super) fn interest(&self, op: OpKey, common: &Common) -> f32 {
        if op == OpKey::ANY {
            INTEREST_IN_TYPES
        } else {
            self.lessons.effects.interest(op, &self.leaning, &common.effects)
        }
    }

    /// The chance that the program hits a known bug.
    pub(super) fn risk(&self, program: &Program, common: &Common) -> f32 {
        self.lessons.blame.risk(program.keys()) + common.blame.risk(program.keys())
    }

    /// How much the program has that the pass cares about and has not met.
    fn gain(&self, program: &Program, common: &Common) -> f32 {
        let novelty = |key| NOVELTY.get(usize::from(self.sketch.sent(key))).copied().unwrap_or(0.005);
        let groups = program.features.chunk_by(|a, b| a.op == b.op);
        groups
            .map(|group| self.interest(group[0].op, common) * group.iter().map(|f| novelty(f.key)).sum::<f32>().sqrt())
            .sum()
    }

    /// Programs for one batch, and their mean gain.
    pub(super) fn choose(
        &mut self,
        corpus: &Corpus,
        common: &Common,
        room: Room,
        rng: &mut Rng,
    ) -> (Vec<Arc<Program>>, f32) {
        let ops = corpus.choice(|op, programs| self.interest(op, common) * (programs as f32).sqrt());
        let (mut chosen, mut total, mut room) = (Vec::<Arc<Program>>::new(), 0.0, room);
        for _ in 0..room.programs {
            let mut best: Option<(f32, f32, &Arc<Program>)> = None;
            for program in (0..RIVALS).filter_map(|_| corpus.with(ops.pick(rng)?, rng)) {
                let gain = self.gain(program, common);
                let score = gain / (OVERHEAD_BYTES + program.text.len() as f32);
                if best.is_none_or(|(best, ..)| score > best) {
                    let caution = 1.0 + PRICE_OF_RISK * self.risk(program, common);
                    best = best.filter(|(best, ..)| *best >= score / caution).or(Some((
                        score / caution,
                        gain / caution,
                        program,
                    )));
                }
            }
            let Some((_, gain, program)) = best else { continue };
            if !chosen.iter().any(|other| Arc::ptr_eq(other, program)) && self.dares(program, common, rng) {
                if !room.take(program) {
                    break;
                }
                self.send(program);
                total += gain;
                chosen.push(Arc::clone(program));
            }
        }
        let mean = total / chosen.len().max(1) as f32;
        (chosen, mean)
    }

    /// Even a suspect runs now and then, so that wrong blame wears off.
    pub(super) fn dares(&self, program: &Program, common: &Common, rng: &mut Rng) -> bool {
        let risk = self.risk(program, common);
        rng.f32() * (1.0 + PRICE_OF_RISK * risk * risk * 4.0) < 1.0
    }

    pub(super) fn send(&mut self, program: &Program) {
        program.keys().for_each(|key| self.sketch.count_sent(key));
    }

    pub(super) fn survive(&mut self, keys: impl Iterator<Item = Key> + Clone) {
        keys.clone().for_each(|key| self.sketch.count_survived(key));
        self.lessons.blame.acquit(keys);
    }

    /// The share of programs that come through with no error and no known bug, where such a bug weighs heavily.
    pub(super) fn reliability(&self) -> f32 {
        let Lessons { entered, refused, repeats, .. } = self.lessons;
        (entered - refused + 1.0) / (entered + 1.0 + 1000.0 * repeats)
    }
}

/// The options of a pass and its nesting can be to blame as much as the program.
pub(super) fn setting_keys(stage: &NestedPass) -> impl Iterator<Item = Key> + Clone {
    let PassCall { name, options } = &stage.call;
    let nesting = stage.anchors.first().filter(|anchor| *anchor == "any").map(|anchor| key((name, anchor)));
    options.iter().map(move |option| key((name, option))).chain(nesting)
}

/// What is left of a batch's size.
#[derive(Clone, Copy)]
pub(super) struct Room {
    pub(super) programs: usize,
    pub(super) bytes: usize,
}

impl Room {
    /// The last program may overflow it.
    pub(super) fn take(&mut self, program: &Program) -> bool {
        let has_room = self.programs > 0 && self.bytes > 0;
        (self.programs, self.bytes) = (self.programs.saturating_sub(1), self.bytes.saturating_sub(program.text.len()));
        has_room
    }
}
