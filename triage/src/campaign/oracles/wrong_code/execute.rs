//! Gives programs a `main` and runs them for real: after passes whose output the interpreter cannot follow, and after
//! the lowering alone.

use anyhow::Result;
use fastrand::Rng;
use rustc_hash::FxHashMap;
use shakedown_ir::PrintOptions;
use shakedown_passes::syntax::PassCall;

use super::calls::Called;
use super::{Found, State};
use crate::campaign::corpus::features::OpKey;
use crate::campaign::corpus::{Batch, Testcase};
use crate::campaign::tuning::TUNING;
use crate::signature::Kind;
use crate::tool::Case;
use crate::tool::flags::NO_THREADS;
use crate::tool::pack::NestedPass;
use crate::verdict::{Judge, Machine, Observed};

/// A lowering is silent while it works.
const STALLS: u32 = 2;
/// These lead to dialects that only a real run gives a meaning.
const CONVERSIONS: [&[&str]; 3] = [
    &["--convert-arith-to-spirv"],
    &["--convert-math-to-spirv", "--convert-vector-to-spirv", "--convert-arith-to-spirv"],
    &["--convert-math-to-llvm", "--convert-vector-to-llvm", "--convert-arith-to-llvm"],
];
/// The inliner would fold by itself, and be blamed for it.
const FOLD_IN_CALLER: [&str; 2] = ["--inline=default-pipeline=cse", "--canonicalize"];

#[derive(Default)]
pub(super) struct Execute {
    /// How often each op was run after each pass.
    runs: FxHashMap<(usize, OpKey), u32>,
    /// By pass, how many of its outputs were tried, and how many of those could be judged.
    outputs: FxHashMap<usize, (u32, u32)>,
    has_warned: bool,
}

impl Execute {
    pub(super) fn step(&mut self, state: &State<'_>, queues: &mut Found, rng: &mut Rng) -> Result<bool> {
        let judge =
            Judge::expecting(&state.campaign.target, Kind::WrongCode).with_options(state.packer.options(STALLS));
        let machine = judge.machine(&state.campaign.scope.fixed.options)?;
        if let Err(why) = &machine
            && !state.campaign.scope.project.is_downstream()
            && !std::mem::replace(&mut self.has_warned, true)
        {
            tracing::warn!("no program is executed, so wrong code stays unconfirmed: {why}");
        }
        // The lowering is no part of a campaign that is aimed at some passes.
        let lowering = machine.as_ref().ok().filter(|_| !state.campaign.scope.is_aimed);
        let is_worth_it = |batch: &Batch, rng: &mut Rng| {
            let chance = |(tried, judged): &(u32, u32)| ((judged + 2) as f32 / (tried + 2) as f32).powi(2);
            batch.passes.iter().filter_map(|pass| self.outputs.get(&pass.pass)).all(|it| rng.f32() < chance(it))
        };
        let takes_passes = lowering.is_none() || rng.bool();
        let mut waiting = std::iter::from_fn(|| queues.to_execute.pop_if(|_| takes_passes));
        match (waiting.find(|batch| is_worth_it(batch, rng)), lowering) {
            (Some(batch), _) => self.after_passes(state, machine.as_ref().ok(), batch, queues, rng).map(|()| true),
            (None, Some(machine)) => match folding_after_conversion(state, rng).filter(|_| rng.bool()) {
                Some(passes) => {
                    let drawn = Called::draw(state, TUNING.few, rng);
                    let batch = Batch { passes, programs: drawn.into_iter().map(|called| called.program).collect() };
                    self.after_passes(state, Some(machine), batch, queues, rng).map(|()| true)
                }
                None => lowered_alone(state, machine, queues, rng),
            },
            (None, None) => Ok(false),
        }
    }

    /// Without a `machine`, only the interpreter tries the programs with their callers.
    fn after_passes(
        &mut self,
        state: &State<'_>,
        machine: Option<&Machine<'_>>,
        Batch { passes, mut programs }: Batch,
        queues: &mut Found,
        rng: &mut Rng,
    ) -> Result<()> {
        let pass = passes[0].pass;
        let mut chosen = Vec::new();
        while chosen.len() < TUNING.few && !programs.is_empty() {
            let runs =
                |program: &Testcase| ops(program).map(|op| self.runs.get(&(pass, op)).copied().unwrap_or(0)).min();
            let rarest = (0..programs.len()).min_by_key(|&at| (runs(&programs[at]), programs[at].text.len()));
            let program = programs.swap_remove(rarest.unwrap_or(0));
            ops(&program).for_each(|op| *self.runs.entry((pass, op)).or_default() += 1);
            chosen.extend(Called::of(program, rng));
        }
        let outputs = state.packer.outputs(chosen.iter().map(|called| (&passes[..], vec![&*called.runnable.text])))?;
        for (called @ Called { program, runnable }, output) in
            chosen.iter().zip(outputs).take_while(|_| !state.campaign.is_over())
        {
            let Some((output, baseline)) = output.first().zip(runnable.baseline.as_ref()) else { continue };
            let comparison = baseline.compare(output);
            let is_wrong = match machine {
                _ if comparison.compared > 0 => Some(comparison.miscompilation.is_some()),
                Some(machine) => match machine.observe(&output.print(PrintOptions::GENERIC), runnable)? {
                    Observed::Right(..) => Some(false),
                    Observed::Wrong(..) => Some(!report_lowering(state, machine, called, queues)?),
                    // It may lack a library or a pass that goes with these.
                    Observed::Died(..) | Observed::NotRun(_) => None,
                },
                None => None,
            };
            if is_wrong == Some(true) {
                queues.suspects.report(state, program, state.packer.case(&runnable.text, &passes))?;
            }
            let (tried, judged) = self.outputs.entry(pass).or_default();
            (*tried, *judged) =
                (*tried + u32::from(passes.len() == 1 || is_wrong.is_some()), *judged + u32::from(is_wrong.is_some()));
            if is_wrong.is_none() && *judged == 0 {
                break;
            }
        }
        Ok(())
    }
}

/// A pipeline that gives constants to the ops of `llvm` or `spirv`. A conversion folds first, so it comes before that.
fn folding_after_conversion(state: &State<'_>, rng: &mut Rng) -> Option<Vec<NestedPass>> {
    let nested = |flag: &&str| {
        let call = PassCall::from_flag(flag).ok()?;
        Some(state.packer.nested(state.packer.passes.iter().position(|pass| pass.name == call.name)?, call))
    };
    rng.choice(CONVERSIONS)?.iter().chain(&FOLD_IN_CALLER).map(nested).collect()
}

fn lowered_alone(state: &State<'_>, machine: &Machine<'_>, queues: &mut Found, rng: &mut Rng) -> Result<bool> {
    let drawn = Called::draw(state, TUNING.few, rng);
    for called in drawn.iter().take_while(|_| !state.campaign.is_over()) {
        report_lowering(state, machine, called, queues)?;
    }
    Ok(!drawn.is_empty())
}

/// Returns whether the lowering alone gets the program wrong. Its passes are then the case's.
fn report_lowering(
    state: &State<'_>,
    machine: &Machine<'_>,
    Called { program, runnable }: &Called,
    queues: &mut Found,
) -> Result<bool> {
    let observed = machine.observe(&runnable.text, runnable)?;
    tracing::debug!("a real run of a {} program: {observed}", program.origin);
    let Observed::Wrong(lowered, _) = observed else { return Ok(false) };
    if !state.campaign.scope.is_aimed {
        let args = [vec![NO_THREADS.to_owned()], machine.needed_passes(&runnable.text, &lowered)?].concat();
        queues.suspects.report(state, program, Case { input: runnable.text.clone(), args })?;
    }
    Ok(true)
}

fn ops(program: &Testcase) -> impl Iterator<Item = OpKey> {
    program.features.chunk_by(|a, b| a.op == b.op).map(|group| group[0].op)
}
