//! Takes the ops one by one, and makes each of them in all its variants. Those that the target accepts go through
//! every pass that rewrites the op. An op of an exemplar is varied where it stands, for that exemplar's pass.

use std::sync::Arc;

use fastrand::Rng;
use shakedown_fuzz::mutate::sweep::{self, Change};
use shakedown_ir::{Module, Op};

use super::{Candidate, Source, gather};
use crate::campaign::corpus::features::{Describer, OpKey};
use crate::campaign::corpus::{Origin, Testcase};
use crate::campaign::feedback::mutation_keys;
use crate::campaign::stages::State;
use crate::campaign::sync::{lock, read};
use crate::campaign::tuning::{TUNING, explores};
use crate::tool::pack::parse;

#[derive(Default)]
pub(super) struct Sweep {
    describer: Describer,
}

impl Source for Sweep {
    fn name(&self) -> &'static str {
        Origin::Swept(OpKey::ANY).source()
    }

    fn make(&mut self, state: &State<'_>, wanted: usize, rng: &mut Rng) -> Vec<Candidate> {
        let mut ops = due(state, rng);
        gather(state, wanted, || self.sweep(state, ops.pop()?, rng))
    }
}

/// Last come the ops that have had the fewest rounds for their worth and for the passes that want them.
fn due(state: &State<'_>, rng: &mut Rng) -> Vec<OpKey> {
    let (corpus, dialects) = (read(&state.corpus), read(&state.dialects));
    let (sweeps, common) = (lock(&state.sweeps), read(&state.models.common));
    let swept = |op| sweeps.0.get(&op).filter(|subject| subject.rounds > 0);
    let need = |op| swept(op).map_or(1.0, |it| (TUNING.exploration + it.demand) / (1 + it.rounds) as f32);
    let worth = |op, _| if op == OpKey::ANY { 0.0 } else { state.worth(op, &dialects, &common) * need(op) };
    let mut ops: Vec<_> = corpus.weighted(worth).map(|(worth, op)| (worth * (1.0 + rng.f32()), op)).collect();
    ops.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    ops.into_iter().filter(|&(worth, _)| worth > 0.0).map(|(_, op)| op).collect()
}

impl Sweep {
    fn sweep(&mut self, state: &State<'_>, name: OpKey, rng: &mut Rng) -> Option<Vec<Candidate>> {
        let (corpus, mut sweeps) = (read(&state.corpus), lock(&state.sweeps));
        let subject = sweeps.0.entry(name).or_default();
        (subject.passes, subject.demand) = state.scheduler.passes_for(name, &state.models);
        subject.rounds += 1;
        // An op that was never accepted alone needs its surroundings.
        let may_isolate = subject.rounds == 1 || subject.accepted > 0 && subject.rounds % 4 != 0;
        let variant = rng.choice(&subject.variants).filter(|_| rng.bool());
        let rivals = (0..TUNING.rivals).filter_map(|_| corpus.with(name, rng));
        let is_test = |program: &Testcase| matches!(program.origin, Origin::Seed | Origin::BuiltIn);
        let parent = variant.or_else(|| match subject.rounds {
            1 => rivals.min_by_key(|it| (!is_test(it), it.text.len())),
            _ if may_isolate => rivals.min_by_key(|it| !is_test(it)),
            _ => rivals.min_by_key(|it| it.text.len()),
        });
        let (parent, may_isolate) = (Arc::clone(parent?), may_isolate && variant.is_none());
        drop((corpus, sweeps));

        let whole = parse(&parent.text)?;
        let op = rng.choice(whole.walk().skip(1).filter(|op| OpKey::of(op.name()) == name).collect::<Vec<_>>())?;
        let isolated = may_isolate.then(|| sweep::isolate(op)).flatten();
        let (module, op) = isolated.as_ref().map_or((&whole, op.id()), |(module, op)| (module, *op));
        let op = module.op(op).ok().filter(|_| module.op_count() <= TUNING.most_varied_ops)?;
        // Some go to the passes of what is around the op: a new frame, or the function, which has its types too.
        let is_for_frame = |change: Change, rng: &mut Rng| match change.frame {
            Some(_) => rng.bool(),
            None => explores(rng) && (op.region_count() > 0 || explores(rng)),
        };
        let origin = |change: Change, rng: &mut Rng| match is_for_frame(change, rng) {
            true => Origin::Swept(OpKey::of(change.frame.unwrap_or("func.func"))),
            false => Origin::Swept(name),
        };
        Some(variants(state, &mut self.describer, (&parent, op), 1.0, origin, rng))
    }
}

#[derive(Default)]
pub(super) struct Vary {
    describer: Describer,
}

impl Source for Vary {
    fn name(&self) -> &'static str {
        Origin::Varied.source()
    }

    fn make(&mut self, state: &State<'_>, wanted: usize, rng: &mut Rng) -> Vec<Candidate> {
        let merits = state.scheduler.merits();
        gather(state, wanted, || self.vary(state, &merits, rng))
    }
}

impl Vary {
    fn vary(&mut self, state: &State<'_>, merits: &[f32], rng: &mut Rng) -> Option<Vec<Candidate>> {
        let (model, exemplar) = lock(&state.exemplars).next(merits, rng)?;
        let module = parse(&exemplar.text).filter(|module| module.op_count() <= TUNING.most_varied_ops)?;
        let has_parts = |op: &Op<'_>| op.operand_count() > 0 && (op.next().is_some() || op.result_count() > 0);
        let op = state.rewritten_op(
            model,
            module.walk().skip(1).filter(|op| has_parts(op) || op.region_count() > 0),
            rng,
        )?;
        Some(variants(state, &mut self.describer, (&exemplar, op), 0.5, |_, _| Origin::Varied, rng))
    }
}

/// A `share` of the variants of an op of `parent`, without those that the target is likely to refuse or crash on.
fn variants(
    state: &State<'_>,
    describer: &mut Describer,
    (parent, op): (&Testcase, Op<'_>),
    share: f32,
    origin: impl Fn(Change, &mut Rng) -> Origin,
    rng: &mut Rng,
) -> Vec<Candidate> {
    let name = OpKey::of(op.name());
    let mut is_wanted = |change, rng: &mut Rng| {
        rng.f32() < share && lock(&state.models.refusals).allow(mutation_keys(change, name), rng)
    };
    let variants = sweep::variants(op, rng, &mut is_wanted);
    let candidate = |(change, module): (Change, Module)| {
        let candidate = Candidate::of(state, describer, module, &parent.hints, origin(change, rng), rng)?;
        Some(Candidate { mutations: mutation_keys(change, name).into(), ..candidate })
    };
    variants.into_iter().filter_map(candidate).collect()
}
