//! Realistic programs that one of the project's whole pipelines refuses, though it compiles a close neighbour.

use anyhow::Result;
use fastrand::Rng;
use lazy_regex::regex;
use rustc_hash::FxHashMap;
use shakedown_fuzz::scale::excerpt;

use super::packed;
use crate::campaign::stages::{self, Queues, Stage, State};
use crate::exec::Exit;
use crate::signature::Kind;
use crate::tool::pack::{NestedPass, parse};
use crate::tool::{Case, first_error};
use crate::verdict::{Judge, Oracle, is_orderly, oracle_name};

/// An op's first refusals are all tried, since only some have a neighbour. Later ones are tried ever more seldom.
const EAGER_TRIES: u32 = 4;
const TRIES_A_STEP: usize = 3;
const STALLS_FOR_A_PIPELINE: u32 = 10;

#[derive(Default)]
pub(super) struct Refusals {
    /// For each op or message, how often it was seen, or `None` once it has been handed on.
    sightings: FxHashMap<String, Option<u32>>,
}

impl Stage for Refusals {
    fn step(&mut self, state: &State<'_>, _: &mut Queues, _: &mut Rng) -> Result<bool> {
        let (refusals, mut tries) = (state.samples.refusals(oracle_name(Oracle::Refusal)), 0);
        for stages::Refusal { program, passes, error } in &refusals {
            // Only a baseline can tell that what is "not supported" was supported before.
            let orderly = is_orderly(&state.campaign.target, error);
            if tries == TRIES_A_STEP || orderly && state.campaign.regressions.is_none() {
                continue;
            }
            let Some(pipeline) = whole_pipeline(state, passes)? else { continue };
            if !state.is_realistic(program, std::slice::from_ref(&pipeline)) {
                continue;
            }
            packed::count(state, Oracle::Refusal, 1);
            let op = regex!(r"'(\w+\.[\w.]+)'").captures(error).map(|found| found[1].to_owned());
            let subject =
                op.clone().unwrap_or_else(|| error.chars().filter(char::is_ascii_alphabetic).take(40).collect());
            let topic = format!("{} {subject}", pipeline.call.name);
            let Some(sightings) = self.sightings.entry(topic.clone()).or_insert(Some(0)) else { continue };
            *sightings += 1;
            if *sightings > EAGER_TRIES && !sightings.is_power_of_two() {
                continue;
            }
            tries += 1;
            if let Some(case) = with_a_neighbour(state, &program.text, op.as_deref(), pipeline)? {
                self.sightings.insert(topic.clone(), None);
                state.confirmer.defer(Kind::Refusal, &topic, case);
            }
        }
        Ok(!refusals.is_empty())
    }
}

/// The pipeline that refused, or one that has the pass that did.
fn whole_pipeline(state: &State<'_>, passes: &[NestedPass]) -> Result<Option<NestedPass>> {
    let ([pass], pipelines) = (passes, state.campaign.scope.project.pipelines()?) else { return Ok(None) };
    if state.packer.passes[pass.pass].is_pipeline {
        return Ok(Some(pass.clone()));
    }
    let around = pipelines.iter().filter(|it| it.passes.iter().any(|(call, _)| call.name == pass.call.name));
    let mut positions =
        around.filter_map(|pipeline| state.packer.passes.iter().position(|it| it.name == pipeline.name));
    let call = |position: usize| shakedown_passes::syntax::PassCall::new(&state.packer.passes[position].name);
    Ok(positions.next().map(|position| state.packer.nested(position, call(position))))
}

/// The refused op alone, or else the whole program, if that is refused and a neighbour is not.
fn with_a_neighbour(state: &State<'_>, program: &str, op: Option<&str>, pipeline: NestedPass) -> Result<Option<Case>> {
    let (target, options) = (&state.campaign.target, state.packer.options(STALLS_FOR_A_PIPELINE));
    let module = parse(program);
    let ops = module.iter().flat_map(|module| module.walk()).filter(|it| Some(it.name()) == op).take(TRIES_A_STEP);
    let excerpts = ops.filter_map(|op| state.packer.syntax.write(excerpt(op, 0)?));
    for text in excerpts.chain([program.to_owned()]) {
        let case = state.campaign.scope.fixed.apply(state.packer.case(&text, std::slice::from_ref(&pipeline)));
        let run = target.run(&case.input, &case.args, &options)?;
        let is_about_it = |error: &&str| op.is_none_or(|op| error.contains(op));
        let Some(error) = first_error(&run.stderr).filter(is_about_it).filter(|_| run.exit == Exit::Code(1)) else {
            continue;
        };
        let is_new = match &state.campaign.regressions {
            Some(it) => it.baseline.older.run(&case.input, &case.args, &options)?.exit == Exit::Code(0),
            None => false,
        };
        let judge = Judge::expecting(target, Kind::Refusal).with_options(options);
        let counts = is_new || !is_orderly(target, error) && judge.compiling_neighbour(&case, &run.stderr)?.is_some();
        return Ok(counts.then(|| state.packer.case(&text, &[pipeline])));
    }
    Ok(None)
}
