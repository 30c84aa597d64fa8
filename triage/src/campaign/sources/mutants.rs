//! Mutants of the corpus.

use std::sync::Arc;

use fastrand::Rng;
use shakedown_fuzz::mutate::{MUTATORS, Mutator};
use shakedown_ir::Module;

use super::{Candidate, Source, gather};
use crate::campaign::corpus::features::{Describer, Key, OpKey};
use crate::campaign::corpus::{OpChoice, Origin, Testcase};
use crate::campaign::feedback::mutation_keys;
use crate::campaign::stages::State;
use crate::campaign::sync::{lock, read};
use crate::campaign::tuning::TUNING;
use crate::campaign::yields::Part;
use crate::tool::pack::parse;

#[derive(Default)]
pub(super) struct Mutants {
    describer: Describer,
    /// Earlier parents.
    donors: Vec<Module>,
    /// Each mutator's index, as often as its share asks.
    lottery: Vec<usize>,
}

impl Source for Mutants {
    fn name(&self) -> &'static str {
        Origin::Mutant(0).source()
    }

    fn make(&mut self, state: &State<'_>, wanted: usize, rng: &mut Rng) -> Vec<Candidate> {
        let factors = state.campaign.yields.factors(Part::Mutator, MUTATORS.iter().map(Mutator::name));
        let tickets =
            |(index, factor): (usize, f32)| vec![index; (4.0 * factor * f32::from(MUTATORS[index].weight())) as usize];
        self.lottery = factors.into_iter().enumerate().flat_map(tickets).collect();
        let (corpus, dialects, common) = (read(&state.corpus), read(&state.dialects), read(&state.models.common));
        let ops = corpus.choice(|op, programs| {
            state.worth(op, &dialects, &common) * (programs as f32).powf(TUNING.parent_count_power)
        });
        drop((corpus, dialects, common));
        gather(state, wanted, || self.family(state, &ops, rng))
    }
}

impl Mutants {
    /// Mutants of one parent, around its ops of one name.
    fn family(&mut self, state: &State<'_>, ops: &OpChoice, rng: &mut Rng) -> Option<Vec<Candidate>> {
        let mut family = Vec::new();
        let (op, parent, kin) = parents(state, ops, rng)?;
        let (module, kin) = (parse(&parent.text)?, parse(&kin.text)?);
        for _ in 0..TUNING.attempts_a_parent {
            let Some((mutator, mutation, mut mutant)) = self.mutate(state, &module, op, &kin, rng) else { continue };
            let mut mutations = Vec::from(mutation);
            while rng.f32() < TUNING.another_mutation {
                if let Some((.., again)) = self.mutate(state, &mutant, op, &kin, rng) {
                    (mutant, mutations) = (again, Vec::new());
                }
            }
            let candidate =
                Candidate::of(state, &mut self.describer, mutant, &parent.hints, Origin::Mutant(mutator), rng);
            family.extend(candidate.map(|candidate| Candidate { mutations, ..candidate }));
        }
        if self.donors.len() >= TUNING.donors {
            self.donors.swap_remove(rng.usize(..TUNING.donors));
        }
        self.donors.push(module);
        Some(family)
    }

    fn mutate(
        &self,
        state: &State<'_>,
        module: &Module,
        name: OpKey,
        kin: &Module,
        rng: &mut Rng,
    ) -> Option<(usize, [Key; 2], Module)> {
        let anywhere = name == OpKey::ANY || rng.f32() < TUNING.mutate_anywhere;
        let places = module.walk().skip(1).filter(|op| anywhere || OpKey::of(op.name()) == name);
        let place = rng.choice(places.collect::<Vec<_>>())?;
        let donor = match rng.f32() {
            draw if draw < TUNING.own_donor => module,
            draw if draw < TUNING.own_donor + TUNING.related_donor => kin,
            _ => rng.choice(&self.donors).unwrap_or(kin),
        };
        let mutator = *rng.choice(&self.lottery)?;
        let mutation = mutation_keys(MUTATORS[mutator].name(), OpKey::of(place.name()));
        let [own, kin] = lock(&state.models.refusals).risks_of(mutation);
        let (power, factor) = TUNING.mutator_caution;
        (rng.f32() > own.powi(power) * factor && rng.f32() > kin.powi(TUNING.kin_caution)).then_some(())?;
        Some((mutator, mutation, MUTATORS[mutator].apply(module, place.id(), donor, rng)?))
    }
}

/// An op, a testcase to mutate around it, and another that has it.
fn parents(state: &State<'_>, ops: &OpChoice, rng: &mut Rng) -> Option<(OpKey, Arc<Testcase>, Arc<Testcase>)> {
    let corpus = read(&state.corpus);
    let is_aimed =
        rng.f32() < if state.campaign.scope.is_aimed { TUNING.hinted_parent.0 } else { TUNING.hinted_parent.1 };
    let exemplar = (rng.f32() < TUNING.exemplar_parent).then(|| lock(&state.exemplars).next(rng)).flatten();
    let translated = (rng.f32() < TUNING.translated_parent).then(|| corpus.any_favoured(rng)).flatten();
    let special = exemplar.as_ref().map(|(_, program)| program).or(translated);
    let (op, parent) = match special.or_else(|| is_aimed.then(|| corpus.any_with_hints(rng)).flatten()) {
        Some(parent) => (rng.choice(&parent.features)?.op, parent),
        None => {
            let op = ops.pick(rng)?;
            (op, (0..2).filter_map(|_| corpus.with(op, rng)).min_by_key(|program| program.text.len())?)
        }
    };
    Some((op, Arc::clone(parent), Arc::clone(corpus.with(op, rng).unwrap_or(parent))))
}
