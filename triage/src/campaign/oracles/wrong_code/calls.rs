//! Testcases with a `main` that calls them on new arguments.

use std::sync::Arc;

use fastrand::Rng;
use shakedown_fuzz::oracle::{Baseline, Sample};
use shakedown_ir::interpret::{Data, run};
use shakedown_ir::{Module, Op};

use super::State;
use crate::campaign::corpus::Testcase;
use crate::campaign::sync::read;
use crate::campaign::tuning::TUNING;
use crate::tool::pack::parse;
use crate::verdict::{Floats, Runnable};

const FUEL: u64 = 20_000;
const CALLS: usize = 6;
/// Many folds take only a tensor or a vector whose elements are all the same.
const SPLAT: f32 = 0.3;

pub(super) struct Called {
    pub(super) program: Arc<Testcase>,
    pub(super) runnable: Runnable,
}

impl Called {
    pub(super) fn of(program: Arc<Testcase>, rng: &mut Rng) -> Option<Self> {
        let module = parse(&program.text)?;
        let baseline = Baseline::quick(&module);
        let again = |sample: &Sample| with_new_arguments(&module, sample, rng).unwrap_or_else(|| sample.clone());
        let samples: Vec<_> = baseline.samples().iter().take(CALLS).map(again).collect();
        Some(Self { runnable: Runnable::of(&program.text, &samples, Floats::SixDigits)?, program })
    }

    /// Up to `count` small ones, for ops that are drawn nearly evenly.
    pub(super) fn draw(state: &State<'_>, count: usize, rng: &mut Rng) -> Vec<Self> {
        let corpus = read(&state.corpus);
        let ops = corpus.choice(|_, programs| (programs as f32).ln_1p());
        let small = |_| {
            let op = ops.pick(rng)?;
            (0..TUNING.rivals / 2).filter_map(|_| corpus.with(op, rng)).min_by_key(|it| it.text.len()).cloned()
        };
        let programs: Vec<_> = (0..count).filter_map(small).collect();
        drop(corpus);
        programs.into_iter().filter_map(|program| Self::of(program, rng)).collect()
    }
}

fn with_new_arguments(module: &Module, sample: &Sample, rng: &mut Rng) -> Option<Sample> {
    let name = sample.function.as_flat().filter(|_| !sample.arguments.is_empty())?;
    let function = module.walk().filter_map(Op::as_function).find(|function| function.name() == name)?;
    let mut arguments = Data::samples(&sample.ty.inputs, rng.u64(1..)).ok()?;
    if rng.f32() < SPLAT {
        for Data { elements, .. } in &mut arguments {
            elements.first().copied().into_iter().for_each(|first| elements.fill(first));
        }
    }
    Some(Sample { outcome: run(function, &arguments, FUEL).ok()?, arguments, ..sample.clone() })
}
