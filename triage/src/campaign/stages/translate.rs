//! The work on a translator. Its opt tool lowers testcases, and each new testcase goes through the translations
//! that take its dialects. A compiler driver has one such queue, for `compile`.

use std::sync::Arc;

use anyhow::Result;
use fastrand::Rng;
use shakedown_passes::syntax::PassCall;

use super::translations::{LOWERINGS, SPIRV, way};
use super::{Queues, Stage, State};
use crate::campaign::corpus::{Batch, Testcase};
use crate::campaign::known::ObservedFailure;
use crate::campaign::sync::{lock, read};
use crate::campaign::tuning::TUNING;
use crate::exec::{Exit, RunOptions};
use crate::tool::flags::{flag_name, with_flags};
use crate::tool::pack::split;
use crate::tool::{Case, IMPORT_LLVM, Kind, first_error};

const NO_MODULE: &str = "--no-implicit-module";
/// What a SPIR-V module needs to be serialized.
const SPIRV_ATTRIBUTES: &str = "addressing_model = #spirv.addressing_model<Logical>, \
    memory_model = #spirv.memory_model<GLSL450>, vce_triple = #spirv.vce<v1.0, [Shader], []>";

/// Offers random testcases to the lower stage, each on the way to one of the translations.
pub(in crate::campaign) struct PlanLowering;

impl Stage for PlanLowering {
    fn step(&mut self, state: &State<'_>, queues: &mut Queues, rng: &mut Rng) -> Result<bool> {
        let is_fuzzed = |name: &str| state.campaign.scope.passes.iter().any(|pass| pass.name == name);
        let ways = LOWERINGS.iter().filter(|(translation, ..)| is_fuzzed(translation)).collect::<Vec<_>>();
        let Some(lowering) = rng.choice(ways).filter(|_| queues.to_lower.len() < TUNING.samples_a_run) else {
            return Ok(false);
        };
        let nested = |name| {
            let pass = state.packer.passes.iter().position(|pass| pass.name == name)?;
            Some(state.packer.nested(pass, PassCall::new(name)))
        };
        let passes: Vec<_> = way(lowering).filter_map(nested).collect();
        let (corpus, before) = (read(&state.corpus), queues.to_lower.len());
        // A program that a pass refuses takes its batch with it.
        let alone = |program: &Arc<Testcase>| Batch { passes: passes.clone(), programs: vec![Arc::clone(program)] };
        let small = |_| (0..TUNING.rivals / 2).filter_map(|_| corpus.any(rng)).min_by_key(|it| it.text.len());
        queues.to_lower.extend((0..TUNING.samples_a_run).filter_map(small).map(alone));
        Ok(queues.to_lower.len() > before)
    }
}

pub(in crate::campaign) struct Translate;

impl Stage for Translate {
    fn step(&mut self, state: &State<'_>, _: &mut Queues, rng: &mut Rng) -> Result<bool> {
        let (campaign, all) = (state.campaign, &state.translations.0);
        let name_of = |position: usize| &campaign.scope.passes[position].name;
        let is_busy =
            |&position: &usize| name_of(position) != flag_name(IMPORT_LLVM) && !lock(&all[position]).waiting.is_empty();
        let Some(position) = rng.choice(Vec::from_iter((0..all.len()).filter(is_busy))) else { return Ok(false) };
        let (name, mut programs) = (name_of(position), state.translations.take(position, TUNING.batch_programs));
        let mut args = vec![format!("--{name}")];
        args.extend((name == SPIRV && campaign.target.help()?.has_option(NO_MODULE)).then(|| NO_MODULE.to_owned()));
        let input =
            |program: &Arc<Testcase>| if name == SPIRV { as_spirv(&program.text) } else { program.text.clone() };
        let accepted = run_all(state, position, args, &Vec::from_iter(programs.iter().map(input)))?;
        // A run that came to none of them would come to none again.
        lock(&all[position]).waiting.extend(programs.drain(accepted.len()..).filter(|_| !accepted.is_empty()));
        let taken = programs.iter().zip(accepted).filter(|(_, is_accepted)| *is_accepted);
        taken.for_each(|(program, _)| state.translations.note_taken(&state.corpus, position, program));
        Ok(true)
    }
}

/// Counts and reports what the target does with each input that one run comes to, and says which it accepts.
pub(super) fn run_all(state: &State<'_>, position: usize, args: Vec<String>, inputs: &[String]) -> Result<Vec<bool>> {
    let (campaign, own) = (state.campaign, Vec::from_iter(args.iter().map(String::as_str)));
    let flags = with_flags(&campaign.scope.fixed.options, &own);
    let texts: Vec<_> = inputs.iter().map(String::as_str).collect();
    let runs = match campaign.target.kind() {
        // A compiler takes long over each program, and prints nothing meanwhile.
        Kind::Compiler => split::run_all(&campaign.target, &texts, &flags, &RunOptions::unsymbolized())?,
        _ => split::run_until_failure(&campaign.target, &texts, &flags, &state.packer.options(1))?,
    };
    campaign.count_programs(runs.len() as u64);
    campaign.tally.pass(position).figures.programs += runs.len() as u64;
    let mut accepted = Vec::new();
    for (input, run) in inputs.iter().zip(runs) {
        let failure = ObservedFailure::of(&run);
        // LLVM's verifier does not call its complaints errors.
        let is_refused = run.stderr.contains("error: ")
            || run.exit != Exit::Code(0)
                && run.stderr.contains(char::is_alphabetic)
                && !run.stderr.contains("warning: ");
        accepted.push(failure.is_none() && !is_refused);
        if let Some(failure) = failure {
            let case = Case { input: input.clone(), args: args.clone() };
            state.confirmer.report(&failure.in_pass(position), case, false)?;
        } else if is_refused {
            let mut tally = campaign.tally.pass(position);
            tally.figures.refused += 1;
            tally.refusals.add(first_error(&run.stderr).unwrap_or_default(), None);
        } else {
            campaign.tally.pass(position).figures.changed += 1;
        }
    }
    Ok(accepted)
}

/// The serializer takes one `spirv.module`: the program's own, or one around its functions.
fn as_spirv(program: &str) -> String {
    let lines: Vec<_> = program.trim_end().lines().collect();
    let body = lines.get(1..lines.len().saturating_sub(1)).unwrap_or_default().join("\n");
    if body.trim_start().starts_with("\"spirv.module\"") {
        body
    } else {
        format!("\"spirv.module\"() ({{\n{body}\n}}) {{{SPIRV_ATTRIBUTES}}} : () -> ()")
    }
}
