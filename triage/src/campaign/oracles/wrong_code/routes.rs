//! Screens the ops that only a route gives a meaning: each op alone, and programs with and without their passes.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use fastrand::Rng;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use shakedown_fuzz::generic::is_constant;
use shakedown_fuzz::mutate::grow::{Material, miniature};
use shakedown_fuzz::scale::excerpt;
use shakedown_ir::Module;

use crate::campaign::corpus::features::{Key, OpKey, key};
use crate::campaign::corpus::{Batch, Origin, Testcase};
use crate::campaign::stages::State;
use crate::campaign::sync::read;
use crate::project::routes::{Routes, foreign_dialects};
use crate::signature::Kind;
use crate::tool::flags::{NO_THREADS, pass_names};
use crate::tool::pack::NestedPass;
use crate::tool::{Case, Generic};
use crate::verdict::Oracle;
use crate::verdict::routes::{Compared, Constants, Dispute, Meaning, Party, Reference, functions};

/// With these a step takes about half a second.
const DRAWN_A_STEP: usize = 32;
const COMPARED_A_STEP: usize = 32;
/// Those whose programs may wait, and how many may for each.
const MOST_PIPELINES: usize = 200;
const MOST_WAITING: usize = 400;
/// In one table. A long campaign starts it anew.
const MOST_REMEMBERED: usize = 1 << 20;
/// Each op of a program is lowered by every route.
const MOST_OPS: usize = 48;
/// The first realistic one is taken.
const VARIANTS_TRIED: usize = 6;
/// So much of an op's turn is given back if opinions on it could be compared.
const REFUND: f32 = 0.85;

#[derive(Default)]
pub(super) struct Routed {
    constants: Constants,
    turns: FxHashMap<OpKey, f32>,
    waiting: IndexMap<Vec<NestedPass>, Vec<Arc<Testcase>>>,
    /// By pass, the time for comparing its programs, and the features and hashes of those.
    spent: FxHashMap<usize, Duration>,
    seen: FxHashSet<(usize, Key)>,
    /// Hashes of the programs that were drawn.
    drawn: FxHashSet<u64>,
    /// By the hash of an op with its types and settings, what may get it wrong.
    audited: FxHashMap<u64, Vec<Party>>,
    /// By the name of an op, the suspects of each bug that was reported for it.
    reported: FxHashMap<String, Vec<Vec<Party>>>,
}

pub(super) fn count(state: &State<'_>, unchecked: Option<&str>) {
    state.campaign.yields.of_oracle(Oracle::WrongCode, |it| match unchecked {
        None => it.programs += 1,
        Some(why) => it.unchecked.add(why, None),
    });
}

/// Whether the program is small, and the tool may have a route for it.
fn is_routed(routes: &Routes<'_>, module: &Module) -> bool {
    let dialects = foreign_dialects(module);
    module.op_count() <= MOST_OPS && !dialects.is_empty() && routes.may_lower(&dialects).unwrap_or(false)
}

impl Routed {
    /// Draws programs for the project's ops evenly, and holds the routes and the fold of each new op to each other.
    pub(super) fn ops(&mut self, state: &State<'_>, rng: &mut Rng) -> Result<bool> {
        let routes = Routes::of(&state.campaign.target)?;
        let own: Vec<_> = routes.project().dialects().map(|name| OpKey::of(name).dialect()).collect();
        if own.is_empty() || state.campaign.scope.is_aimed {
            return Ok(false);
        }
        if self.drawn.len().max(self.seen.len()).max(self.audited.len()) > MOST_REMEMBERED {
            (self.drawn, self.seen, self.audited) = Default::default();
        }
        let drawn = self.draw(state, &routes, &own, rng);
        let meanings = Meaning::of_all(&routes, drawn)?;
        for meaning in &meanings {
            match meaning {
                Ok(meaning) => self.audit(state, &routes, meaning)?,
                Err(why) => count(state, Some(why)),
            }
        }
        self.with_constants(state, &routes, meanings.iter().flatten(), rng)?;
        Ok(!meanings.is_empty())
    }

    /// Those of the project's that have been drawn.
    pub(super) fn op_count(&self) -> usize {
        self.turns.len()
    }

    /// Small, realistic uses of single ops. An op that has had no two opinions is drawn ever more seldom.
    fn draw(&mut self, state: &State<'_>, routes: &Routes<'_>, own: &[Key], rng: &mut Rng) -> Vec<Generic> {
        let (corpus, domains) = (read(&state.corpus), read(&state.campaign.domains));
        let need = |op| self.turns.get(&op).map_or(1.0, |turns| (1.0 + turns).powi(-2));
        let ops = corpus.choice(|op, _| f32::from(own.contains(&op.dialect())) * need(op));
        let elements = Vec::from_iter(domains.ops.elements().cloned());
        let material = Material { donors: &[], elements: &elements };
        let mut one = |_| {
            let name = ops.pick(rng)?;
            *self.turns.entry(name).or_default() += 1.0;
            let test = Generic::read(&corpus.with(name, rng).filter(|it| !it.is_unusual)?.text)?;
            // The constants of a test show how to write others.
            self.constants.learn(&test.module);
            let uses = test.module.walk().filter(|&op| OpKey::of(op.name()) == name && !is_constant(op));
            let alone = excerpt(rng.choice(uses.collect::<Vec<_>>()).filter(|op| op.result_count() > 0)?, 0)?;
            let op = alone.walk().filter(|op| OpKey::of(op.name()) == name).last()?.id();
            let varied =
                (0..VARIANTS_TRIED).rev().map(|left| miniature(&alone, op, rng.usize(..=left.min(3)), &material, rng));
            let mut realistic =
                varied.chain([alone.clone()]).filter(|it| domains.oddity(routes.project(), it).is_none());
            let program = test.with(realistic.find(|it| is_routed(routes, it))?);
            self.drawn.insert(FxBuildHasher.hash_one(program.text())).then_some(program)
        };
        (0..4 * DRAWN_A_STEP).filter_map(&mut one).take(DRAWN_A_STEP).collect()
    }

    fn audit(&mut self, state: &State<'_>, routes: &Routes<'_>, meaning: &Meaning) -> Result<()> {
        for unit in meaning.units.iter().filter(|unit| !unit.is_constant).take_while(|_| !state.campaign.is_over()) {
            let key = FxBuildHasher.hash_one(&unit.text);
            if self.audited.contains_key(&key) {
                continue;
            }
            let disputes = unit.audit(routes, &self.constants)?;
            let why = match unit.lowerings.len() {
                0 => format!("no route was found that lowers '{}'", unit.op),
                _ => format!("'{}' has no two lowerings or folds whose results are fixed", unit.op),
            };
            if disputes.as_ref().is_some_and(Vec::is_empty) {
                self.turns.entry(OpKey::of(&unit.op)).and_modify(|turns| *turns = (*turns - REFUND).max(0.0));
            }
            count(state, disputes.is_none().then_some(&why));
            self.audited.insert(key, disputes.iter().flatten().flat_map(|it| it.suspects.clone()).collect());
            disputes.into_iter().flatten().for_each(|dispute| self.report(state, dispute));
        }
        Ok(())
    }

    /// With other types an op may have fewer opinions, and the same bug would get a second bucket.
    fn report(&mut self, state: &State<'_>, dispute: Dispute) {
        let known = self.reported.entry(dispute.op.clone()).or_default();
        if dispute.suspects.iter().all(|suspect| known.iter().all(|other| !other.contains(suspect))) {
            known.push(dispute.suspects.clone());
        }
        if known.contains(&dispute.suspects) {
            state.confirmer.defer(Kind::WrongCode, &dispute.signature().id(), dispute.case);
        }
    }

    /// Gives programs constants for some of their arguments, which folds and patterns wait for.
    fn with_constants<'m>(
        &mut self,
        state: &State<'_>,
        routes: &Routes<'_>,
        meanings: impl Iterator<Item = &'m Meaning>,
        rng: &mut Rng,
    ) -> Result<()> {
        let mut fixed = |meaning: &Meaning| {
            let (mut program, is_whole) = (meaning.program.clone(), rng.bool());
            let function = functions(&meaning.program.module).next()?;
            let arguments = rng.choice(meaning.calls_of(routes, function))?;
            self.constants
                .fix_arguments(&mut program.module, function.op().id(), &arguments, || is_whole || rng.bool())?;
            Some(program)
        };
        let programs: Vec<_> = meanings.filter(|it| it.has_routes()).filter_map(&mut fixed).collect();
        let texts: Vec<_> = programs.iter().map(Generic::text).collect();
        let texts: Vec<_> = texts.iter().map(String::as_str).collect();
        let runs = routes.apply("canonicalize", &texts)?;
        let pairs =
            programs.into_iter().zip(runs).filter_map(|(before, run)| Some([before, Generic::read(run.output()?)?]));
        self.compare(state, routes, pairs.collect(), &[NO_THREADS, "--canonicalize"].map(str::to_owned))
    }

    /// Runs a recent batch again, and compares the programs that it changes. Each pass gets the same time.
    pub(super) fn programs(&mut self, state: &State<'_>) -> Result<bool> {
        let recent = std::iter::from_fn(|| state.samples.next("routes"));
        let realistic = recent.filter_map(|mut batch| {
            batch.programs.retain(|program| state.is_realistic(program, &batch.passes));
            // MLIR's other passes do no more to a project's ops than fold them.
            let (project, name) = (&state.campaign.scope.project, &batch.passes[0].call.name);
            let is_idle = project.is_downstream() && !project.owns_pass(name) && name != "canonicalize";
            (!batch.programs.is_empty() && (!is_idle || state.campaign.scope.is_aimed)).then_some(batch)
        });
        for Batch { passes, programs } in realistic {
            if self.waiting.len() < MOST_PIPELINES || self.waiting.contains_key(&passes) {
                let own = self.waiting.entry(passes).or_default();
                own.extend(programs);
                own.sort_by_key(|program| program.origin == Origin::Neighbour);
                own.drain(..own.len().saturating_sub(MOST_WAITING));
            }
        }
        // A pipeline with few programs would pay as much for its runs.
        let need = |(passes, own): &(&Vec<NestedPass>, &Vec<_>)| {
            (self.spent.get(&passes[0].pass).copied(), Reverse(own.len()))
        };
        let Some(passes) = self.waiting.iter().min_by_key(need).map(|(passes, _)| passes.clone()) else {
            return Ok(false);
        };
        let (pass, start) = (passes[0].pass, state.campaign.now());
        let mut own = self.waiting.swap_remove(&passes).unwrap_or_default();
        let programs = own.split_off(own.len().saturating_sub(2 * COMPARED_A_STEP));
        self.waiting.extend((!own.is_empty()).then(|| (passes.clone(), own)));
        self.compare_batch(state, Batch { passes, programs })?;
        *self.spent.entry(pass).or_default() += state.campaign.now() - start;
        Ok(true)
    }

    fn compare_batch(&mut self, state: &State<'_>, mut batch: Batch) -> Result<()> {
        let (routes, pass) = (Routes::of(&state.campaign.target)?, batch.passes[0].pass);
        let whole = |program: &Testcase| (pass, key(&program.text));
        batch.programs.retain(|program| !self.seen.contains(&whole(program)));
        // A program takes time by its size, and a small one hides less.
        let is_plain = |program: &Testcase| program.keys().all(|key| self.seen.contains(&(pass, key)));
        batch.programs.sort_by_cached_key(|program| {
            (program.origin != Origin::Neighbour, program.text.len() * (1 + usize::from(is_plain(program))))
        });
        batch.programs.truncate(COMPARED_A_STEP);
        for program in &batch.programs {
            self.seen.extend(program.keys().map(|key| (pass, key)).chain([whole(program)]));
        }
        let read = batch.programs.iter().filter_map(|program| Some((&*program.text, Generic::read(&program.text)?)));
        let routed = read.filter(|(_, program)| is_routed(&routes, &program.module));
        let (texts, programs): (Vec<_>, Vec<_>) = routed.unzip();
        if programs.is_empty() {
            return Ok(());
        }
        let outputs = state.packer.outputs([(&batch.passes[..], texts)])?.pop().filter(|it| it.len() == programs.len());
        let pairs = programs.into_iter().zip(outputs.unwrap_or_default()).map(|(before, after)| {
            let after = before.with(after);
            [before, after]
        });
        self.compare(state, &routes, pairs.collect(), &state.packer.case("", &batch.passes).args)
    }

    fn compare(
        &mut self,
        state: &State<'_>,
        routes: &Routes<'_>,
        pairs: Vec<[Generic; 2]>,
        args: &[String],
    ) -> Result<()> {
        let changed = pairs.into_iter().filter(|[before, after]| before.text() != after.text()).take(COMPARED_A_STEP);
        let meanings = Meaning::of_all(routes, changed.flatten().collect())?;
        for pair in meanings.as_chunks().0.iter().take_while(|_| !state.campaign.is_over()) {
            let (before, after) = match pair {
                [Ok(before), Ok(after)] => (before, after),
                [Err(why), _] | [_, Err(why)] => {
                    count(state, Some(why));
                    continue;
                }
            };
            let route = before.routes().into_iter().find(|route| !self.is_in_doubt(before, after, Some(route)));
            let compared = match Reference::of(routes, before, route) {
                _ if self.is_in_doubt(before, after, route) => {
                    Compared::Open("the fold or the lowering of one of its ops is in doubt".into())
                }
                Ok(reference) => reference.compare(after),
                Err(why) => Compared::Open(why),
            };
            count(state, if let Compared::Open(why) = &compared { Some(why) } else { None });
            if let Compared::Different(_) = compared {
                [before, after].into_iter().try_for_each(|meaning| self.audit(state, routes, meaning))?;
                if !self.is_in_doubt(before, after, route) {
                    suspect_passes(state, before, after, args);
                }
            }
        }
        Ok(())
    }

    fn is_in_doubt(&self, before: &Meaning, after: &Meaning, route: Option<&str>) -> bool {
        before.units.iter().chain(&after.units).any(|unit| {
            let suspects = self.audited.get(&FxBuildHasher.hash_one(&unit.text)).map_or(&[][..], Vec::as_slice);
            let taken = unit.preferring(route).map(|routed| Party::Route(routed.name.clone()));
            suspects.iter().any(|suspect| *suspect == Party::Fold || Some(suspect) == taken.as_ref())
        })
    }
}

/// Programs in which the same passes rewrite the same ops are taken to show one bug.
fn suspect_passes(state: &State<'_>, before: &Meaning, after: &Meaning, args: &[String]) {
    let uses = |meaning: &Meaning, op: &str| meaning.program.count(|it| it.name() == op);
    let ops = before.units.iter().filter(|unit| !unit.is_constant).map(|unit| &*unit.op);
    let rewritten: BTreeSet<_> = ops.filter(|op| uses(before, op) != uses(after, op)).collect();
    let case = Case { input: before.program.text(), args: args.to_vec() };
    state.confirmer.defer(Kind::WrongCode, &format!("{:?} {rewritten:?}", pass_names(args)), case);
}
