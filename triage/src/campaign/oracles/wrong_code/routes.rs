//! Screens the ops that only a route gives a meaning: each op alone, and programs with and without their passes.

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use anyhow::Result;
use fastrand::Rng;
use rustc_hash::{FxBuildHasher, FxHashMap};
use shakedown_ir::Module;

use super::uses::Uses;
use super::waiting::Waiting;
use crate::campaign::corpus::Batch;
use crate::campaign::limits::MOST_RECORDS;
use crate::campaign::stages::State;
use crate::project::routes::{Routes, foreign_dialects};
use crate::signature::Kind;
use crate::tool::flags::{NO_THREADS, pass_names};
use crate::tool::{Case, Generic};
use crate::verdict::Oracle;
use crate::verdict::routes::{Compared, Constants, Dispute, Meaning, Party, Reference, functions};

/// With so many a step takes about half a second.
const PROGRAMS_A_STEP: usize = 32;
/// Each op of a program is lowered by every route.
const MOST_OPS: usize = 48;

#[derive(Default)]
pub(super) struct Routed {
    pub(super) uses: Uses,
    waiting: Waiting,
    constants: Constants,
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
        if !state.campaign.scope.project.is_downstream() || state.campaign.scope.is_aimed {
            return Ok(false);
        }
        if self.audited.len() > MOST_RECORDS {
            self.audited.clear();
        }
        let routes = Routes::of(&state.campaign.target)?;
        let mut drawn = self.uses.draw(state, PROGRAMS_A_STEP, &mut self.constants, rng);
        drawn.retain(|program| is_routed(&routes, &program.module));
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
                self.uses.note_agreement(&unit.op);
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

    /// Runs programs again that came through a pipeline, and compares those that it changes.
    pub(super) fn programs(&mut self, state: &State<'_>) -> Result<bool> {
        let campaign = state.campaign;
        while let Some(mut batch) = state.samples.next("routes") {
            batch.programs.retain(|program| state.is_realistic(program, &batch.passes));
            self.waiting.add(batch);
        }
        let (start, Some(batch)) = (campaign.now(), self.waiting.take(PROGRAMS_A_STEP)) else { return Ok(false) };
        self.compare_batch(state, &batch)?;
        self.waiting.charge(batch.passes[0].pass, campaign.now() - start);
        Ok(true)
    }

    fn compare_batch(&mut self, state: &State<'_>, batch: &Batch) -> Result<()> {
        let routes = Routes::of(&state.campaign.target)?;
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
        let changed = pairs.into_iter().filter(|[before, after]| before.text() != after.text());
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
