//! Whether a fix holds beyond the input that it was made for.

use std::time::{Duration, Instant};

use anyhow::Result;
use fastrand::Rng;
use rustc_hash::FxHashSet;
use shakedown_fuzz::mutate::MUTATORS;
use shakedown_ir::{Module, Op};

use super::{STALL, Subject, variants};
use crate::signature::Signature;
use crate::tool::{Case, Target};
use crate::verdict::Failure;

/// Each change of one property is tried, unless the target is so slow that this takes the longer time. Random changes
/// of several fill the shorter one.
const TIME: Duration = Duration::from_secs(1);
const TIME_ON_A_SLOW_TARGET: Duration = Duration::from_secs(5);
const MOST_SINGLE_CHANGES: usize = 160;
const MOST_RANDOM_CHANGES: usize = 240;

/// A variant of one of the cases that fails as `signature` says, if one is found, and how many were tried.
pub(crate) fn failing_variant(
    target: &Target,
    cases: &[Case],
    signature: &Signature,
    needs_valid_input: bool,
) -> Result<(Option<(Case, Failure)>, usize)> {
    let (started, mut rng, mut programs) = (Instant::now(), Rng::with_seed(0), Vec::new());
    for case in cases {
        let subject = Subject { target, case: case.clone(), signature, needs_valid_input, patience: STALL };
        programs.extend(subject.program()?.map(|program| (subject, program)));
    }
    let single = programs
        .iter()
        .flat_map(|it| variants::of(&it.1.module, None).into_iter().map(move |variant| (it, variant.module)));
    let single = single.take(MOST_SINGLE_CHANGES).take_while(|_| started.elapsed() < TIME_ON_A_SLOW_TARGET);
    let random = programs.iter().cycle().take(MOST_RANDOM_CHANGES).take_while(|_| started.elapsed() < TIME);
    let mut tried = FxHashSet::default();
    for ((subject, program), module) in
        single.chain(random.filter_map(|it| Some((it, changed_twice(&it.1.module, &mut rng)?))))
    {
        let input = program.with(module).text();
        if tried.insert(input.clone())
            && let Some(failure) = subject.failure_of(&input)?
            && (!needs_valid_input || subject.is_valid(&input)?)
        {
            let [custom] = subject.printed([Some(input.clone())])?.map(Option::unwrap_or_default);
            let readable = subject.failure_of(&custom)?.map(|failure| (subject.with(&custom), failure));
            return Ok((readable.or(Some((subject.with(&input), failure))), tried.len()));
        }
    }
    Ok((None, tried.len()))
}

fn changed_twice(module: &Module, rng: &mut Rng) -> Option<Module> {
    let mut change = |module: &Module| {
        if rng.bool() {
            return Some(rng.choice(variants::of(module, None))?.module);
        }
        let op = rng.choice(module.walk().map(Op::id).collect::<Vec<_>>())?;
        rng.choice(MUTATORS)?.apply(module, op, module, rng)
    };
    let once = change(module)?;
    change(&once).or(Some(once))
}
