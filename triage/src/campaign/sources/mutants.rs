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
use crate::campaign::tuning::{TUNING, explores};
use crate::campaign::yields::Part;
use crate::tool::pack::parse;

#[derive(Default)]
pub(super) struct Mutants {
    describer: Describer,
    /// The last parent.
    stranger: Option<Module>,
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
            |(index, factor): (usize, f32)| vec![index; (factor * f32::from(MUTATORS[index].weight())).ceil() as usize];
        self.lottery = factors.into_iter().enumerate().flat_map(tickets).collect();
        let (corpus, dialects, common) = (read(&state.corpus), read(&state.dialects), read(&state.models.common));
        let ops = corpus.choice(|op, programs| state.worth(op, &dialects, &common) * (programs as f32).ln_1p());
        drop((corpus, dialects, common));
        let merits = state.scheduler.merits();
        gather(state, wanted, || self.family(state, parents(state, &ops, &merits, rng)?, rng))
    }
}

impl Mutants {
    /// Mutants of one parent, around its ops of one name.
    fn family(&mut self, state: &State<'_>, (op, parent, kin): Parents, rng: &mut Rng) -> Option<Vec<Candidate>> {
        let mut family = Vec::new();
        let (module, kin) = (parse(&parent.text)?, parse(&kin.text)?);
        // Parsing a parent and loading its dialects in the target are paid once for all of them.
        for _ in 0..3 * TUNING.few {
            let Some((mutator, mutation, mut mutant)) = self.mutate(state, &module, op, &kin, rng) else { continue };
            let mut mutations = Vec::from(mutation);
            while explores(rng) {
                if let Some((.., again)) = self.mutate(state, &mutant, op, &kin, rng) {
                    (mutant, mutations) = (again, Vec::new());
                }
            }
            let candidate =
                Candidate::of(state, &mut self.describer, mutant, &parent.hints, Origin::Mutant(mutator), rng);
            family.extend(candidate.map(|candidate| Candidate { mutations, ..candidate }));
        }
        self.stranger = Some(module);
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
        let anywhere = name == OpKey::ANY || explores(rng);
        let places = module.walk().skip(1).filter(|op| anywhere || OpKey::of(op.name()) == name);
        let place = rng.choice(places.collect::<Vec<_>>())?;
        let donor = if explores(rng) { module } else { self.stranger.as_ref().filter(|_| rng.bool()).unwrap_or(kin) };
        let mutator = *rng.choice(&self.lottery)?;
        let mutation = mutation_keys(MUTATORS[mutator].name(), OpKey::of(place.name()));
        lock(&state.models.refusals).allow(mutation, rng).then_some(())?;
        Some((mutator, mutation, MUTATORS[mutator].apply(module, place.id(), donor, rng)?))
    }
}

/// An op, a testcase to mutate around it, and another that has it.
type Parents = (OpKey, Arc<Testcase>, Arc<Testcase>);

/// Mostly one that a translator took. Otherwise an exemplar, a test's descendant or any, each as often.
fn parents(state: &State<'_>, ops: &OpChoice, merits: &[f32], rng: &mut Rng) -> Option<Parents> {
    let corpus = read(&state.corpus);
    let special = corpus.any_favoured(rng).filter(|_| !explores(rng)).cloned().or_else(|| match rng.u8(..3) {
        0 => lock(&state.exemplars).next(merits, rng).map(|(_, program)| program),
        1 => corpus.any_with_hints(rng).cloned(),
        _ => None,
    });
    let (op, parent) = match &special {
        Some(parent) => (rng.choice(&parent.features)?.op, parent),
        None => {
            let op = ops.pick(rng)?;
            (op, (0..2).filter_map(|_| corpus.with(op, rng)).min_by_key(|program| program.text.len())?)
        }
    };
    Some((op, Arc::clone(parent), Arc::clone(corpus.with(op, rng).unwrap_or(parent))))
}
