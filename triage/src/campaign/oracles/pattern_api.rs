//! Runs a few ops at a time in a context of their own. In the main runs, other ops load the dialects that a pass
//! forgot to declare.

use anyhow::Result;
use fastrand::Rng;
use shakedown_fuzz::scale::{excerpt, is_repeatable};

use super::packed;
use crate::campaign::known::FailureKey;
use crate::campaign::limits::Seen;
use crate::campaign::stages::{Queues, Stage, State};
use crate::tool::pack::parse;
use crate::verdict::Oracle;

const CASES_A_RUN: usize = 64;
const PROGRAMS_A_BATCH: usize = 12;
const EXCERPTS_A_PROGRAM: usize = 3;

#[derive(Default)]
pub(super) struct PatternApi {
    tried: Seen<FailureKey>,
}

impl Stage for PatternApi {
    fn step(&mut self, state: &State<'_>, _: &mut Queues, rng: &mut Rng) -> Result<bool> {
        let batches = packed::sample(state, Oracle::PatternApi);
        let mut cases = Vec::new();
        for batch in &batches {
            let passes = &batch.passes[..1];
            for module in batch.programs.iter().take(PROGRAMS_A_BATCH).filter_map(|it| parse(&it.text)) {
                let ops = packed::own_ops(state, module.walk().filter(|&op| is_repeatable(op)));
                let excerpts = rng.choose_multiple(ops, EXCERPTS_A_PROGRAM).into_iter();
                let excerpts = excerpts.filter_map(|op| state.packer.syntax.write(excerpt(op, rng.usize(..3))?));
                let is_new = |text: &String| self.tried.insert(FailureKey::of((text, &passes[0].call)));
                cases.extend(excerpts.filter(is_new).map(|text| (text, passes)));
            }
            if cases.len() >= CASES_A_RUN {
                break;
            }
        }
        let cases: Vec<_> = cases.iter().map(|(text, passes)| (text.as_str(), *passes)).collect();
        packed::run_apart(state, Oracle::PatternApi, &cases, |position, failure| {
            let (program, passes) = cases[position];
            state.confirmer.report(failure, state.packer.case(program, passes), false).map(drop)
        })?;
        Ok(!batches.is_empty())
    }
}
