//! The work on a translator. Its opt tool lowers testcases, and each new testcase goes through the translations
//! that take its dialects. A compiler driver has one such queue, for `compile`.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use fastrand::Rng;
use rustc_hash::FxHashMap;
use shakedown_passes::syntax::PassCall;

use super::{Queues, Stage, State};
use crate::campaign::corpus::features::{Key, OpKey};
use crate::campaign::corpus::{Batch, Origin, Testcase};
use crate::campaign::known::ObservedFailure;
use crate::campaign::sync::{lock, read, write};
use crate::campaign::tuning::TUNING;
use crate::exec::{Exit, RunOptions};
use crate::tool::flags::{flag_name, with_flags};
use crate::tool::pack::split;
use crate::tool::{Case, IMPORT_LLVM, Kind, PassInfo, first_error, passes_to_llvm};

const SPIRV: &str = "serialize-spirv";
const NO_MODULE: &str = "--no-implicit-module";
/// What a SPIR-V module needs to be serialized.
const SPIRV_ATTRIBUTES: &str = "addressing_model = #spirv.addressing_model<Logical>, \
    memory_model = #spirv.memory_model<GLSL450>, vce_triple = #spirv.vce<v1.0, [Shader], []>";

/// A translation, the dialect that it is known to take, and the way to that. A pass that the opt tool lacks is left out.
const LOWERINGS: [(&str, &str, &str); 3] = [
    ("mlir-to-llvmir", "llvm", "convert-to-llvm convert-openmp-to-llvm reconcile-unrealized-casts"),
    (
        SPIRV,
        "spirv",
        "lower-affine convert-scf-to-spirv convert-func-to-spirv convert-cf-to-spirv convert-vector-to-spirv \
         convert-math-to-spirv convert-index-to-spirv convert-arith-to-spirv reconcile-unrealized-casts",
    ),
    (
        "mlir-to-cpp",
        "emitc",
        "lower-affine convert-math-to-emitc convert-memref-to-emitc convert-scf-to-emitc convert-arith-to-emitc \
         convert-func-to-emitc reconcile-unrealized-casts",
    ),
];

pub(in crate::campaign) fn is_lowering(pass: &str) -> bool {
    LOWERINGS.iter().flat_map(way).any(|name| name == pass)
}

/// The row for LLVM has only what follows the usual conversions.
fn way(&(_, dialect, own): &(&str, &'static str, &'static str)) -> impl Iterator<Item = &'static str> + use<> {
    passes_to_llvm().filter(move |_| dialect == "llvm").chain(own.split(' '))
}

/// Offers random testcases to the lower stage, each on the way to one of the translations.
pub(in crate::campaign) struct PlanLowering;

impl Stage for PlanLowering {
    fn step(&mut self, state: &State<'_>, queues: &mut Queues, rng: &mut Rng) -> Result<bool> {
        let is_fuzzed = |name: &str| state.campaign.scope.passes.iter().any(|pass| pass.name == name);
        let ways = LOWERINGS.iter().filter(|(translation, ..)| is_fuzzed(translation)).collect::<Vec<_>>();
        let Some(lowering) = rng.choice(ways).filter(|_| queues.to_lower.len() < TUNING.lowered_a_run) else {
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
        let small = |_| (0..TUNING.lowering_rivals).filter_map(|_| corpus.any(rng)).min_by_key(|it| it.text.len());
        queues.to_lower.extend((0..TUNING.lowered_a_run).filter_map(small).map(alone));
        Ok(queues.to_lower.len() > before)
    }
}

/// One for each translation that is fuzzed.
pub(in crate::campaign) struct Translations(Vec<Mutex<Translation>>);

struct Translation {
    waiting: VecDeque<Arc<Testcase>>,
    /// How many programs with each dialect were sent before one was translated. `None` from then on.
    tries: FxHashMap<Key, Option<u32>>,
}

impl Translations {
    pub(in crate::campaign) fn new(fuzzed: &[PassInfo]) -> Self {
        let translation = |fuzzed: &PassInfo| {
            let own = LOWERINGS.iter().filter(|(name, ..)| *name == fuzzed.name).map(|&(_, dialect, _)| dialect);
            let tries = own.chain(["builtin"]).map(|dialect| (OpKey::of(dialect).dialect(), None)).collect();
            Mutex::new(Translation { waiting: VecDeque::new(), tries })
        };
        Self(fuzzed.iter().map(translation).collect())
    }

    /// Queues a new testcase for each translation that has taken all its dialects, and ever more seldom for others.
    pub(in crate::campaign) fn offer(&self, program: &Arc<Testcase>, rng: &mut Rng) {
        for translation in &self.0 {
            let Translation { waiting, tries } = &mut *lock(translation);
            let in_vain = dialects(program).filter_map(|dialect| *tries.entry(dialect).or_insert(Some(0))).max();
            // The user's own tests all go, and first.
            if program.origin == Origin::Seed {
                waiting.push_front(Arc::clone(program));
            } else if rng.f32() * (1.0 + in_vain.unwrap_or(0) as f32 / TUNING.tries_a_dialect).powi(2) < 1.0 {
                for dialect in dialects(program) {
                    tries.entry(dialect).and_modify(|tries| *tries = tries.map(|count| count.saturating_add(1)));
                }
                let seeds = waiting.partition_point(|other| other.origin == Origin::Seed);
                waiting.push_back(Arc::clone(program));
                waiting.drain(seeds..waiting.len().saturating_sub(TUNING.hint_queue).max(seeds));
            }
        }
    }

    pub(super) fn take(&self, position: usize, most: usize) -> Vec<Arc<Testcase>> {
        let waiting = &mut lock(&self.0[position]).waiting;
        waiting.drain(..waiting.len().min(most)).collect()
    }

    /// The translation has taken this program, so more like it are made and sent.
    pub(super) fn note_taken(&self, state: &State<'_>, position: usize, program: &Arc<Testcase>) {
        lock(&self.0[position]).tries.extend(dialects(program).map(|dialect| (dialect, None)));
        write(&state.corpus).favour(program);
    }
}

fn dialects(program: &Testcase) -> impl Iterator<Item = Key> {
    let groups = program.features.chunk_by(|a, b| a.op.dialect() == b.op.dialect());
    groups.filter(|group| group[0].op != OpKey::ANY).map(|group| group[0].op.dialect())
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
        taken.for_each(|(program, _)| state.translations.note_taken(state, position, program));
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
            || run.exit != Exit::Code(0) && !run.stderr.trim().is_empty() && !run.stderr.contains("warning: ");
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
