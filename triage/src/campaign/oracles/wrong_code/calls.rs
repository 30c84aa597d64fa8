//! Testcases with a `main` that calls them on new arguments.

use std::sync::Arc;

use fastrand::Rng;
use shakedown_fuzz::oracle::{Baseline, Sample};
use shakedown_ir::interpret::{Data, run};
use shakedown_ir::{Module, Op};

use super::State;
use super::single_ops::variants;
use crate::campaign::corpus::Testcase;
use crate::campaign::sync::read;
use crate::campaign::tuning::TUNING;
use crate::tool::pack::parse;
use crate::verdict::{Floats, Runnable};

const FUEL: u64 = 20_000;

pub(super) struct Called {
    pub(super) program: Arc<Testcase>,
    pub(super) runnable: Runnable,
}

impl Called {
    pub(super) fn of(program: Arc<Testcase>, rng: &mut Rng) -> Option<Self> {
        let module = parse(&program.text)?;
        let baseline = Baseline::quick(&module);
        let mut samples = baseline.samples().to_vec();
        rng.shuffle(&mut samples);
        samples.iter_mut().step_by(2).take(TUNING.few).for_each(|sample| _ = draw_anew(&module, sample, rng));
        Some(Self { runnable: Runnable::of(&program.text, &samples, Floats::SixDigits)?, program })
    }

    /// Up to `count` small ones, for ops that are drawn nearly evenly. Half of them have the op alone.
    pub(super) fn draw(state: &State<'_>, count: usize, rng: &mut Rng) -> Vec<Self> {
        let ops = read(&state.corpus).choice(|_, programs| (programs as f32).ln_1p());
        let small = |_| {
            let op = ops.pick(rng)?;
            let program = match rng.bool().then(|| variants(state, op, 2, rng).pop()).flatten() {
                Some((parent, alone)) => state.variant(&parent, alone)?,
                None => {
                    let corpus = read(&state.corpus);
                    let rivals = (0..TUNING.rivals / 2).filter_map(|_| corpus.with(op, rng));
                    Arc::clone(rivals.min_by_key(|it| it.text.len())?)
                }
            };
            Self::of(program, rng)
        };
        (0..count).filter_map(small).collect()
    }
}

fn draw_anew(module: &Module, sample: &mut Sample, rng: &mut Rng) -> Option<()> {
    let name = sample.function.as_flat().filter(|_| !sample.arguments.is_empty())?;
    let function = module.walk().filter_map(Op::as_function).find(|function| function.name() == name)?;
    let arguments = Data::samples(&sample.ty.inputs, rng.u64(1..)).ok()?;
    (sample.outcome, sample.arguments) = (run(function, &arguments, FUEL).ok()?, arguments);
    Some(())
}
