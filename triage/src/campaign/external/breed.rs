//! Makes mutants of the corpus's programs, and drops those that show nothing new or are likely to be refused.

use std::sync::Arc;

use fastrand::Rng;
use serde::{Deserialize, Serialize};
use shakedown_fuzz::generate::{self, Mode};
use shakedown_fuzz::mutate::MUTATORS;
use shakedown_ir::Module;

use super::corpus::OpChoice;
use super::discover::Draft;
use super::features::{Describer, Feature, Key, OpKey, key};
use super::learn::Blame;
use super::plan::HintId;
use super::program::{self, MOST_OPS, Origin, Program};
use super::{Shared, read};
use crate::campaign::{Idea, Oracle, lock};

/// Parsing a parent and loading its dialects in the target are paid once for so many attempts.
const ATTEMPTS_A_PARENT: usize = 14;
const GENERATED: f32 = 0.05;
const SMALL_CORPUS: usize = 1000;
const DONORS: usize = 64;

/// What the target's parser and verifier have taught.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Refusals {
    pub(super) errors: Blame,
    pub(super) crashes: Blame,
    /// By mutator and op.
    pub(super) recipes: Blame,
}

/// A program that the target has not seen.
pub(super) struct Candidate {
    pub(super) program: Program,
    /// Its features that no program of the corpus had.
    pub(super) unseen: Vec<Feature>,
    /// The mutator and the op that it changed.
    pub(super) recipe: Option<Key>,
    pub(super) draft: Option<Draft>,
}

pub(super) struct Breeder<'s> {
    shared: &'s Shared<'s>,
    rng: Rng,
    describer: Describer,
    /// Earlier parents.
    donors: Vec<Module>,
    /// Each mutator's index, as often as its weight.
    lottery: Vec<usize>,
}

impl<'s> Breeder<'s> {
    pub(super) fn new(shared: &'s Shared<'s>, rng: Rng) -> Self {
        let tickets = MUTATORS.iter().enumerate().flat_map(|(index, mutator)| vec![index; mutator.weight().into()]);
        Self { shared, rng, describer: Describer::default(), donors: Vec::new(), lottery: tickets.collect() }
    }

    /// About `wanted` candidates, or fewer if little that is new can be made.
    pub(super) fn breed(&mut self, wanted: usize) -> Vec<Candidate> {
        let corpus = read(&self.shared.corpus);
        let common = read(&self.shared.planner.common);
        let ops = corpus.choice(|op, programs| (0.4 + 2.0 * common.effects.rate(op)) * (programs as f32).powf(0.2));
        drop((corpus, common));
        let mut candidates = self.generate(wanted);
        for _ in (0..wanted).take_while(|_| self.shared.uses(Idea::Mutation) && !self.shared.campaign.is_over()) {
            if candidates.len() >= wanted {
                break;
            }
            self.family(&ops, &mut candidates);
        }
        candidates
    }

    /// Generated programs are several times as large as mutants, so a small share of them is much of the work.
    fn generate(&mut self, wanted: usize) -> Vec<Candidate> {
        let shared = self.shared;
        let needs_results = shared.campaign.settings.watches(Oracle::WrongCode);
        let share = if needs_results || read(&shared.corpus).len() < SMALL_CORPUS { 0.2 } else { GENERATED };
        // The generator writes for a recent MLIR, and an older tool refuses most of it.
        let recipe = key("generate");
        let share = share * (1.02 - lock(&shared.refusals).recipes.risk([recipe])).powi(2);
        let count = if shared.uses(Idea::Generation) { (wanted as f32 * share + self.rng.f32()) as usize } else { 0 };
        let one = |_| {
            let mode = if needs_results || self.rng.u8(..4) == 0 { Mode::Executable } else { Mode::Valid };
            let functions = program::by_function(generate::from_seed(self.rng.u64(..), mode).ok()?);
            let function = self.rng.choice(functions)?;
            let candidate = self.candidate(function, &Arc::default(), Origin::Generated)?;
            Some(Candidate { recipe: Some(recipe), ..candidate })
        };
        (0..count).take_while(|_| !shared.campaign.is_over()).filter_map(one).collect()
    }

    /// Mutants of one parent, around its ops of one name.
    fn family(&mut self, ops: &OpChoice, candidates: &mut Vec<Candidate>) -> Option<()> {
        let op = ops.pick(&mut self.rng)?;
        let (parent, kin) = {
            let corpus = read(&self.shared.corpus);
            let parent = (0..2).filter_map(|_| corpus.with(op, &mut self.rng)).min_by_key(|program| program.text.len());
            (Arc::clone(parent?), Arc::clone(corpus.with(op, &mut self.rng)?))
        };
        let (module, kin) = (program::parse(&parent.text)?, program::parse(&kin.text)?);
        for _ in 0..ATTEMPTS_A_PARENT {
            let Some((mutator, recipe, mut mutant)) = self.mutate(&module, op, &kin) else { continue };
            let mut recipe = Some(recipe);
            while self.rng.u8(..5) == 0 {
                if let Some((.., again)) = self.mutate(&mutant, op, &kin) {
                    (mutant, recipe) = (again, None);
                }
            }
            let candidate = self.candidate(mutant, &parent.hints, Origin::Mutant(mutator));
            candidates.extend(candidate.map(|candidate| Candidate { recipe, ..candidate }));
        }
        if self.donors.len() >= DONORS {
            self.donors.swap_remove(self.rng.usize(..DONORS));
        }
        self.donors.push(module);
        Some(())
    }

    fn mutate(&mut self, module: &Module, name: OpKey, kin: &Module) -> Option<(usize, Key, Module)> {
        let rng = &mut self.rng;
        let anywhere = name == OpKey::ANY || rng.u8(..5) == 0;
        let places = module.walk().skip(1).filter(|op| anywhere || OpKey::of(op.name()) == name);
        let place = rng.choice(places.collect::<Vec<_>>())?;
        let donor = match rng.u8(..8) {
            0 => module,
            1..=4 => kin,
            _ => rng.choice(&self.donors).unwrap_or(kin),
        };
        let mutator = *rng.choice(&self.lottery)?;
        let recipe = key((MUTATORS[mutator].name(), place.name()));
        let refused = lock(&self.shared.refusals).recipes.risk([recipe]);
        (rng.f32() > refused.powi(4) * 1.1).then_some(())?;
        Some((mutator, recipe, MUTATORS[mutator].apply(module, place.id(), donor, rng)?))
    }

    fn candidate(&mut self, module: Module, hints: &Arc<[HintId]>, origin: Origin) -> Option<Candidate> {
        let features = (module.op_count() <= MOST_OPS).then(|| self.describer.features(&module))?;
        let unseen = read(&self.shared.corpus).unseen(&features);
        // Features miss much, such as which value flows where.
        if unseen.is_empty() && self.shared.uses(Idea::Feedback) && self.rng.u8(..16) > 0 {
            return None;
        }
        let refusals = lock(&self.shared.refusals);
        let keys = || unseen.iter().map(|feature| feature.key);
        let (errors, crashes) = (refusals.errors.risk(keys()), refusals.crashes.risk(features.iter().map(|f| f.key)));
        drop(refusals);
        if self.rng.f32() * (1.0 + 20.0 * errors.powi(3) + 400.0 * crashes * crashes) >= 1.0 {
            return None;
        }
        let program = Program::new(self.shared.tool.syntax.write(module)?, features, Arc::clone(hints), origin);
        Some(Candidate { program, unseen, recipe: None, draft: None })
    }

    /// A draft is tried however often its like was refused, since each refusal says what to change.
    pub(super) fn drafted(&mut self, draft: Draft) -> Option<Candidate> {
        let module = draft.module().ok()?;
        let features = self.describer.features(&module);
        let program =
            Program::new(self.shared.tool.syntax.write(module)?, features, Arc::default(), Origin::Discovered);
        Some(Candidate { program, unseen: Vec::new(), recipe: None, draft: Some(draft) })
    }
}
