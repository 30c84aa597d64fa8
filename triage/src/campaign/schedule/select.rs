//! Which testcases of the corpus a pass gets.

use std::sync::Arc;

use fastrand::Rng;

use crate::campaign::corpus::{Corpus, Dialects, OpChoice, Testcase};
use crate::campaign::feedback::{CommonModel, PassModel};
use crate::campaign::tuning::TUNING;

/// What is left of a batch's size.
pub(super) struct Room {
    pub(super) programs: usize,
    bytes: usize,
}

impl Room {
    pub(super) fn for_programs(programs: usize) -> Self {
        Self { programs, bytes: TUNING.batch_programs * TUNING.program_bytes }
    }

    pub(super) fn is_full(&self) -> bool {
        self.programs == 0 || self.bytes == 0
    }

    /// The last program may overflow it.
    pub(super) fn take(&mut self, program: &Testcase) {
        (self.programs, self.bytes) = (self.programs.saturating_sub(1), self.bytes.saturating_sub(program.text.len()));
    }
}

pub(super) struct Selection<'a> {
    pub(super) corpus: &'a Corpus,
    pub(super) dialects: &'a Dialects,
    pub(super) common: &'a CommonModel,
    pub(super) fits: &'a dyn Fn(&Testcase) -> bool,
}

impl<'a> Selection<'a> {
    /// Those with most that is new to the pass for their size, or else any.
    pub(super) fn take(
        &self,
        model: &mut PassModel,
        mut room: Room,
        by_gain: bool,
        rng: &mut Rng,
    ) -> Vec<Arc<Testcase>> {
        let weight =
            |op, programs| self.dialects.weight(op) * model.interest(op, self.common) * (programs as f32).sqrt();
        let ops = (by_gain && !room.is_full()).then(|| self.corpus.choice(weight));
        let (mut chosen, mut tries) = (Vec::<Arc<Testcase>>::new(), 0..room.programs);
        let is_needed = !room.is_full();
        while !room.is_full() && tries.next().is_some() {
            let program = match &ops {
                Some(ops) => self.best_of_some(model, ops, rng),
                None => self.corpus.any(rng),
            };
            let is_new = |program: &&Arc<Testcase>| !chosen.iter().any(|other| Arc::ptr_eq(other, program));
            if let Some(program) = program.filter(is_new).filter(|it| model.accepts_risk(it, self.common, rng)) {
                room.take(program);
                model.send(program);
                chosen.push(Arc::clone(program));
            }
        }
        // A pass that crashes on everything may still have a second bug.
        chosen.extend(self.corpus.any(rng).filter(|it| is_needed && chosen.is_empty() && (self.fits)(it)).cloned());
        chosen
    }

    fn best_of_some(&self, model: &PassModel, ops: &OpChoice, rng: &mut Rng) -> Option<&'a Arc<Testcase>> {
        let mut best: Option<(f32, &Arc<Testcase>)> = None;
        for program in (0..TUNING.rivals).filter_map(|_| self.corpus.with(ops.pick(rng)?, rng)) {
            let score = if (self.fits)(program) { model.gain(program, self.common) / program.cost() } else { continue };
            if best.is_none_or(|(best, _)| score > best) {
                let score = score / (1.0 + TUNING.caution * model.risk(program, self.common));
                best = best.filter(|(best, _)| *best >= score).or(Some((score, program)));
            }
        }
        best.map(|(_, program)| program)
    }
}
