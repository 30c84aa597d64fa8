//! Realistic programs that one of the project's whole pipelines refuses, though it compiles a close neighbour.
//!
//! The border is approached from both sides: from the refusals of the main runs, and from ops that compile.

use anyhow::Result;
use fastrand::Rng;
use lazy_regex::regex;
use rustc_hash::{FxHashMap, FxHashSet};
use shakedown_fuzz::scale::{excerpt, is_repeatable, neighbours};
use shakedown_passes::syntax::PassCall;

use super::packed;
use crate::campaign::known::{FailureKey, ObservedFailure};
use crate::campaign::stages::{Queues, Refusal, Stage, State};
use crate::exec::Exit;
use crate::signature::Kind;
use crate::store::Reach;
use crate::tool::flags::with_flags;
use crate::tool::pack::{NestedPass, parse, split};
use crate::tool::{Case, first_error};
use crate::verdict::{Judge, Oracle, is_orderly, oracle_name};

/// An op's first refusals are all tried, since only some have a neighbour. Later ones are tried ever more seldom.
const EAGER_TRIES: u32 = 4;
const TRIES_A_STEP: usize = 3;
const NEIGHBOURS_A_STEP: usize = 32;
const PROGRAMS_A_STEP: usize = 16;
const STALLS_FOR_A_PIPELINE: u32 = 3;

#[derive(Default)]
pub(super) struct Refusals {
    /// For each op or message, how often it was seen, or `None` once it has been handed on.
    sightings: FxHashMap<String, Option<u32>>,
    /// The excerpts whose neighbours have been run, and how many those are for each op.
    varied: FxHashSet<FailureKey>,
    turns: FxHashMap<String, u32>,
}

impl Stage for Refusals {
    fn step(&mut self, state: &State<'_>, _: &mut Queues, rng: &mut Rng) -> Result<bool> {
        let pipelines = pipelines(state)?;
        if pipelines.is_empty() {
            return Ok(false);
        }
        let mut tries = 0;
        for Refusal { program, passes, error } in state.samples.refusals(oracle_name(Oracle::Refusal)) {
            let is_around = |(pipeline, inner): &&(NestedPass, Vec<&str>)| {
                let name = &passes[0].call.name;
                pipeline.call.name == *name || inner.contains(&name.as_str())
            };
            if let Some((pipeline, _)) = pipelines.iter().find(is_around).filter(|_| tries < TRIES_A_STEP)
                && state.is_realistic(&program, std::slice::from_ref(pipeline))
            {
                tries += usize::from(self.follow_up(state, &program.text, pipeline, &error)?);
            }
        }
        Ok(tries > 0 || self.vary(state, &pipelines[rng.usize(..pipelines.len())].0, rng)?)
    }
}

impl Refusals {
    /// Says whether that took any runs.
    fn follow_up(&mut self, state: &State<'_>, program: &str, pipeline: &NestedPass, error: &str) -> Result<bool> {
        // Only a baseline can tell that what is "not supported" was supported before.
        if is_orderly(&state.campaign.target, error) && state.campaign.regressions.is_none() {
            return Ok(false);
        }
        let op = regex!(r"'(\w+\.[\w.]+)'").captures(error).and_then(|found| found.get(1)).map(|op| op.as_str());
        let words = || error.chars().filter(char::is_ascii_alphabetic).take(40).collect();
        let topic = format!("{} {}", pipeline.call.name, op.map_or_else(words, str::to_owned));
        let Some(sightings) = self.sightings.entry(topic.clone()).or_insert(Some(0)) else { return Ok(false) };
        *sightings += 1;
        if *sightings > EAGER_TRIES && !sightings.is_power_of_two() {
            return Ok(false);
        }
        packed::count(state, Oracle::Refusal, 1);
        if let Some(case) = with_a_neighbour(state, program, op, pipeline)? {
            self.sightings.insert(topic.clone(), None);
            state.confirmer.defer(Kind::Refusal, &topic, case);
        }
        Ok(true)
    }

    /// Runs the neighbours of one op of the project: that which has had the fewest turns.
    fn vary(&mut self, state: &State<'_>, pipeline: &NestedPass, rng: &mut Rng) -> Result<bool> {
        let (passes, project) = (std::slice::from_ref(pipeline), &state.campaign.scope.project);
        let batches = packed::sample(state, Oracle::Refusal);
        let programs = batches.iter().flat_map(|batch| &batch.programs).filter(|it| state.is_realistic(it, passes));
        let modules = rng.choose_multiple(programs, PROGRAMS_A_STEP).into_iter().filter_map(|it| parse(&it.text));
        let modules: Vec<_> = modules.collect();
        let ops = modules.iter().flat_map(|module| module.walk());
        let mut ops: Vec<_> = ops.filter(|&op| is_repeatable(op) && project.owns_dialect(op.dialect())).collect();
        ops.sort_by_key(|op| self.turns.get(op.name()).copied());
        let mut excerpts = ops.into_iter().filter_map(|op| Some((op, state.packer.syntax.write(excerpt(op, 0)?)?)));
        let Some((op, text)) = excerpts.find(|(_, text)| self.varied.insert(FailureKey::of((text, pipeline.pass))))
        else {
            return Ok(!batches.is_empty());
        };
        *self.turns.entry(op.name().to_owned()).or_default() += 1;
        let neighbours = neighbours(&text, Some(op.name()));
        let programs: Vec<_> = neighbours.iter().take(NEIGHBOURS_A_STEP).map(|it| it.program.as_str()).collect();
        let args = state.campaign.scope.fixed.apply(state.packer.case("", passes)).args;
        let options = state.packer.options(STALLS_FOR_A_PIPELINE);
        let runs = split::run_until_failure(&state.campaign.target, &programs, &with_flags(&args, &[]), &options)?;
        packed::count(state, Oracle::Refusal, runs.len());
        for (program, run) in programs.iter().zip(&runs) {
            if let Some(failure) = ObservedFailure::of(run) {
                state.confirmer.report(&failure, state.packer.case(program, passes), false)?;
            } else if let Some(error) = first_error(&run.stderr) {
                self.follow_up(state, program, pipeline, error)?;
            }
        }
        Ok(true)
    }
}

/// Those of the project's that are fuzzed, each with the names of its passes. MLIR's own have no tests that tell what
/// they are meant to take.
fn pipelines<'s>(state: &'s State<'_>) -> Result<Vec<(NestedPass, Vec<&'s str>)>> {
    let fuzzed = state.campaign.scope.project.pipelines()?.iter().filter_map(|pipeline| {
        let position = state.packer.passes.iter().position(|pass| pass.name == pipeline.name)?;
        let inner = pipeline.passes.iter().map(|(call, _)| call.name.as_str()).collect();
        Some((state.packer.nested(position, PassCall::new(&pipeline.name)), inner))
    });
    Ok(fuzzed.collect())
}

/// The refused op alone, or else the whole program, if that is realistic and refused, and a neighbour compiles.
fn with_a_neighbour(state: &State<'_>, program: &str, op: Option<&str>, pipeline: &NestedPass) -> Result<Option<Case>> {
    let (target, options) = (&state.campaign.target, state.packer.options(STALLS_FOR_A_PIPELINE));
    let module = parse(program);
    let ops = module.iter().flat_map(|module| module.walk()).filter(|it| Some(it.name()) == op).take(TRIES_A_STEP);
    let excerpts = ops.filter_map(|op| state.packer.syntax.write(excerpt(op, 0)?));
    for text in excerpts.chain([program.to_owned()]) {
        let plain = state.packer.case(&text, std::slice::from_ref(pipeline));
        let case = state.campaign.scope.fixed.apply(plain.clone());
        if !matches!(state.campaign.reach(&case)?, Some(Reach::Pipeline(_))) {
            continue;
        }
        let run = target.run(&case.input, &case.args, &options)?;
        let is_about_it = |error: &&str| run.exit == Exit::Code(1) && op.is_none_or(|op| error.contains(op));
        let Some(error) = first_error(&run.stderr).filter(is_about_it) else { continue };
        let is_new = match &state.campaign.regressions {
            Some(it) => it.baseline.older.run(&case.input, &case.args, &options)?.exit == Exit::Code(0),
            None => false,
        };
        let judge = Judge::expecting(target, Kind::Refusal).with_options(options);
        let counts = is_new || !is_orderly(target, error) && judge.compiling_neighbour(&case, &run.stderr)?.is_some();
        return Ok(counts.then_some(plain));
    }
    Ok(None)
}
