//! Tries candidates as sibling modules of one part. A part of its own costs a candidate the loading of its dialects,
//! which for a transform script or a project's pass is twenty times what the rest does.
//!
//! The parser would refuse all siblings for one that is invalid. So its verifier is off, and a pass that does next to
//! nothing has each sibling verified before the passes see it.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::Result;
use shakedown_passes::syntax::{PassCall, Step};

use super::Interest;
use super::carrier::Carried;
use crate::reduce::interestingness::Interestingness;
use crate::tool::Case;
use crate::tool::flags::{UNVERIFIED, with_flags};
use crate::tool::pack::{self, Pack, last_words};
use crate::verdict::Guess;

const VERIFYING_PASS: &str = "strip-debuginfo";
/// A candidate that does not parse ends the run before any pass. After so many, each gets a part.
const MOST_UNREADABLE: usize = 3;

#[derive(Default)]
pub(super) struct Siblings {
    /// The latest case that fails. It comes last in each run, which shows that the failure survives among siblings.
    witness: Mutex<Option<Case>>,
    has_failed: AtomicBool,
}

impl Siblings {
    pub(super) fn note_taken(&self, case: &Case) {
        if let Ok(mut witness) = self.witness.lock() {
            *witness = Some(case.clone()).filter(can_be_a_sibling);
        }
    }
}

fn can_be_a_sibling(case: &Case) -> bool {
    case.input.starts_with("\"builtin.module\"(") && !case.input.contains("{-#") && !case.input.contains("distinct[")
}

impl Interest<'_> {
    /// A guess for each of the first candidates, if they can be tried in this way.
    pub(super) fn run_as_siblings(&self, cases: &[&Case]) -> Result<Option<Vec<Guess>>> {
        let Some(witness) = self.siblings.witness.lock().ok().and_then(|witness| witness.clone()) else {
            return Ok(None);
        };
        // What stray memory holds depends on what was read before.
        let is_possible = !self.siblings.has_failed.load(Relaxed)
            && !self.reads_stray_memory()
            && cases.len() > 1
            && cases.iter().all(|case| case.args == witness.args && can_be_a_sibling(case));
        let carried = is_possible.then(|| self.carrier.carry(&self.target, &witness.args)).transpose()?;
        let Some(Carried { args, steps: Some(steps), .. }) = carried else { return Ok(None) };
        let steps = [vec![Step::Pass(PassCall::new(VERIFYING_PASS))], steps].concat();
        let args = with_flags(&args, &[UNVERIFIED[0], "--mlir-print-op-on-diagnostic=false"]);
        let mut readable = Vec::from_iter(0..cases.len());
        for _ in 0..=MOST_UNREADABLE {
            let (mut pack, texts) = (Pack::default(), readable.iter().map(|&at| &*cases[at].input));
            pack.add(texts.chain([&*witness.input]), vec![pack::counted_steps(steps.clone())], false);
            let run = self.target.run(pack.text(), &args, &self.options())?;
            let report = pack::reports(&pack, &run.stderr).swap_remove(0);
            let guess = if run.ended_early() { self.guess(&last_words(&run)) } else { Guess::No };
            match (report.programs.len().checked_sub(1), report.refused.first()) {
                (Some(last), _) if last < readable.len() && run.ended_early() => {
                    return Ok(Some([vec![Guess::No; readable[last]], vec![guess]].concat()));
                }
                (Some(_), _) if guess == Guess::Yes => return Ok(Some(vec![Guess::No; cases.len()])),
                (None, Some(&(at, _))) if at < readable.len() => drop(readable.remove(at)),
                // A crash of the parser may be any candidate's.
                (None, None) if run.ended_early() => break,
                _ => {
                    self.siblings.has_failed.store(true, Relaxed);
                    break;
                }
            }
        }
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::exec::Limits;
    use crate::reduce::Goal;
    use crate::tool::Target;

    #[test]
    #[ignore = "needs mlir-opt-22"]
    fn the_first_sibling_that_fails_is_found_behind_those_that_are_unreadable_or_invalid() {
        let limits = Limits { time: Duration::from_secs(10), memory: 2 << 30 };
        let target = Target::external("mlir-opt-22".as_ref(), limits).unwrap();
        let case = |rank: i64| {
            let program = format!(
                "func.func @f(%other: !shape.shape) -> !shape.witness {{
                   %zeros = arith.constant dense<0> : tensor<{rank}xindex>
                   %fits = shape.cstr_broadcastable %zeros, %zeros : tensor<{rank}xindex>, tensor<{rank}xindex>
                   return %fits : !shape.witness
                 }}"
            );
            let input = target.to_generic(program).unwrap().ok().unwrap();
            Case { input, args: vec!["--canonicalize".to_owned()] }
        };
        // The fold asks for room for every extent.
        let (passing, failing) = (case(2), case(i64::MAX));
        let edited = |old, new| Case { input: failing.input.replacen(old, new, 1), ..failing.clone() };
        let (unreadable, invalid) = (edited("xindex", "x"), edited("-> !shape.witness", "-> i8"));
        let interest = Interest::study(&target, &failing, Goal::Failure(None), true).unwrap().unwrap();
        let guesses = |cases: &[&Case]| interest.run_as_siblings(cases).unwrap().unwrap();
        let found = guesses(&[&passing, &unreadable, &invalid, &failing, &passing]);
        assert_eq!(found, [Guess::No, Guess::No, Guess::No, Guess::Yes]);
        assert_eq!(guesses(&[&passing, &invalid]), [Guess::No; 2]);
    }
}
