//! Which miscompiled programs are worth judging alone. That takes dozens of runs, and most show a bug that is known.

use std::collections::BTreeSet;

use anyhow::Result;
use lazy_regex::regex;
use rustc_hash::FxHashMap;

use super::State;
use crate::campaign::corpus::Testcase;
use crate::signature::{Kind, Signature};
use crate::store::Bucket;
use crate::tool::Case;
use crate::tool::flags::pass_names;

#[derive(Default)]
pub(super) struct Suspects {
    /// The campaign's wrong-code buckets.
    known: Vec<Known>,
    /// How many buckets of any kind it had met when those were read.
    met: usize,
    sightings: FxHashMap<String, u32>,
}

struct Known {
    id: String,
    signature: Signature,
    is_confirmed: bool,
}

impl Suspects {
    /// A program that has the op of a known bug of its passes counts as a hit of that. Of the others, ever fewer are
    /// judged for the same passes, until one turns out to be new.
    pub(super) fn report(&mut self, state: &State<'_>, program: &Testcase, case: Case) -> Result<()> {
        // It and its mutants would show the same bug in every pass that folds.
        program.retire();
        self.catch_up(state)?;
        let passes = pass_names(&case.args);
        let is_in_reach = |known: &&Known| {
            known.signature.is_fold() || passes.iter().any(|pass| Some(&**pass) == known.signature.function())
        };
        let in_reach: Vec<_> = self.known.iter().filter(is_in_reach).collect();
        let has_its_op = |known: &&&Known| {
            known.is_confirmed
                && miscompiled_op(&known.signature).is_some_and(|op| case.input.contains(&format!("\"{op}\"")))
        };
        if let Some(known) = in_reach.iter().find(has_its_op) {
            state.campaign.findings.hit(&known.id, 1);
            return Ok(());
        }
        let own: Vec<_> = in_reach.iter().filter(|known| !known.signature.is_fold()).collect();
        let culprits: BTreeSet<_> = own.iter().filter_map(|known| known.signature.function()).collect();
        let topic = if culprits.is_empty() { passes.concat() } else { format!("{culprits:?}") };
        // A program of one op can only show a bug of that op.
        let names = regex!(r#""(\w+\.[\w.]+)"\(%"#).captures_iter(&program.text).map(|it| it.extract::<1>().1[0]);
        let ops: BTreeSet<_> = names.filter(|&name| name != "func.return").collect();
        let topic = format!("{topic} {} {:?}", own.len(), ops.first().filter(|_| ops.len() == 1));
        let sightings = self.sightings.entry(topic.clone()).or_default();
        *sightings += 1;
        // Each op has its own fold and its own patterns, so these may well be other bugs.
        let has_many = passes.iter().any(|pass| pass == "canonicalize")
            || own.iter().any(|it| miscompiled_op(&it.signature).is_some());
        let turn = if has_many { (*sightings * 4).isqrt() } else { sightings.ilog2() };
        state.confirmer.defer(Kind::WrongCode, &format!("{topic} {turn}"), case);
        Ok(())
    }

    fn catch_up(&mut self, state: &State<'_>) -> Result<()> {
        let (findings, (met, _)) = (&state.campaign.findings, state.campaign.findings.counts());
        if std::mem::replace(&mut self.met, met) != met {
            let (on_aim, others) = findings.buckets(&state.campaign.store)?;
            let buckets = on_aim.into_iter().chain(others).filter(|bucket| bucket.signature.kind() == Kind::WrongCode);
            let known = |bucket: Bucket| Known {
                is_confirmed: !bucket.best().marks.unconfirmed,
                id: bucket.id,
                signature: bucket.signature,
            };
            self.known = buckets.map(known).collect();
        }
        Ok(())
    }
}

/// The last word of `fold of OP` or `rewrite of OP`.
fn miscompiled_op(signature: &Signature) -> Option<&str> {
    let words = if signature.is_fold() { signature.function()? } else { signature.message() };
    words.rsplit(' ').next().filter(|op| op.contains('.'))
}
