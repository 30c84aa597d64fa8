//! Which testcases a pass gets.

use std::sync::Arc;

use fastrand::Rng;

use crate::campaign::corpus::{Corpus, Dialects, Testcase};
use crate::campaign::feedback::{CommonModel, PassModel};
use crate::campaign::tuning::TUNING;

/// What is left of a batch's size.
#[derive(Clone, Copy)]
pub(super) struct Room {
    pub(super) programs: usize,
    pub(super) bytes: usize,
}

impl Room {
    pub(super) fn is_full(self) -> bool {
        self.programs == 0 || self.bytes == 0
    }

    /// The last program may overflow it.
    pub(super) fn take(&mut self, program: &Testcase) -> bool {
        let has_room = !self.is_full();
        (self.programs, self.bytes) = (self.programs.saturating_sub(1), self.bytes.saturating_sub(program.text.len()));
        has_room
    }
}

/// The programs with most that is new to the pass for their size, and their mean gain.
pub(super) fn by_gain(
    model: &mut PassModel,
    corpus: &Corpus,
    dialects: &Dialects,
    common: &CommonModel,
    mut room: Room,
    fits: &dyn Fn(&Testcase) -> bool,
    rng: &mut Rng,
) -> (Vec<Arc<Testcase>>, f32) {
    let ops = corpus.choice(|op, programs| dialects.weight(op) * model.interest(op, common) * (programs as f32).sqrt());
    let (mut chosen, mut total) = (Vec::<Arc<Testcase>>::new(), 0.0);
    for _ in 0..room.programs {
        let mut best: Option<(f32, f32, &Arc<Testcase>)> = None;
        for program in
            (0..TUNING.testcase_rivals).filter_map(|_| corpus.with(ops.pick(rng)?, rng)).filter(|it| fits(it))
        {
            let gain = model.gain(program, common);
            let score = gain / (TUNING.overhead_bytes + program.text.len() as f32);
            if best.is_none_or(|(best, ..)| score > best) {
                let caution = 1.0 + TUNING.price_of_risk * model.risk(program, common);
                let rival = (score / caution, gain / caution, program);
                best = best.filter(|(best, ..)| *best >= rival.0).or(Some(rival));
            }
        }
        let Some((_, gain, program)) = best else { continue };
        if !chosen.iter().any(|other| Arc::ptr_eq(other, program)) && model.accepts_risk(program, common, rng) {
            if !room.take(program) {
                break;
            }
            model.send(program);
            total += gain;
            chosen.push(Arc::clone(program));
        }
    }
    let mean = total / chosen.len().max(1) as f32;
    (chosen, mean)
}

pub(super) fn at_random(
    model: &PassModel,
    corpus: &Corpus,
    common: &CommonModel,
    mut room: Room,
    rng: &mut Rng,
) -> Vec<Arc<Testcase>> {
    let any = (0..room.programs).filter_map(|_| corpus.any(rng).filter(|it| model.accepts_risk(it, common, rng)));
    any.take_while(|program| room.take(program)).cloned().collect()
}
