//! The oracles that read what the target prints: wrong code, and text that does not read back as it was.

use anyhow::Result;
use fastrand::Rng;
use shakedown_fuzz::oracle::Baseline;

use super::plan::Batch;
use super::{Shared, program, read};
use crate::campaign::Oracle;
use crate::exec::RunOptions;
use crate::signature::Kind;
use crate::tool::pack::case;
use crate::verdict::Judge;

const ROUND_TRIPS_A_STEP: usize = 100;

impl Shared<'_> {
    /// Runs programs again that came through their pipeline, and interprets them before and after.
    pub(super) fn compare_results(&self, waiting: &mut Vec<Batch>) -> Result<bool> {
        let mut baselines = Vec::new();
        let mut batches = std::mem::take(waiting);
        batches.retain_mut(|batch| {
            let baseline =
                |text: &str| program::parse(text).map(|module| Baseline::of(&module)).filter(|it| !it.is_empty());
            let mut own = Vec::new();
            batch
                .programs
                .retain(|program| !self.campaign.is_over() && baseline(&program.text).map(|it| own.push(it)).is_some());
            baselines.extend(Some(own).filter(|own| !own.is_empty()));
            !batch.programs.is_empty()
        });
        if batches.is_empty() {
            return Ok(false);
        }
        for ((batch, baselines), outputs) in
            batches.iter().zip(baselines).zip(self.tool.outputs(batches.iter().map(Batch::part))?)
        {
            for ((program, baseline), output) in batch.programs.iter().zip(baselines).zip(outputs) {
                self.count_comparison();
                if !self.campaign.is_over() && baseline.check(&output).is_some() {
                    // It and its mutants would show the same bug in every pass that folds.
                    program.retire();
                    let topic = batch.stages.iter().map(|stage| &*stage.call.name).collect();
                    self.leads.add(self.campaign, Kind::WrongCode, topic, case(&program.text, &batch.stages));
                }
            }
        }
        Ok(true)
    }

    /// Has the target print some programs in custom form and read them back.
    pub(super) fn compare_round_trips(&self, rng: &mut Rng) -> Result<bool> {
        if !self.campaign.settings.watches(Oracle::RoundTrip) {
            return Ok(false);
        }
        let corpus = read(&self.corpus);
        let ops = corpus.choice(|_, programs| (programs as f32).sqrt());
        let programs: Vec<_> =
            (0..ROUND_TRIPS_A_STEP).filter_map(|_| corpus.with(ops.pick(rng)?, rng).cloned()).collect();
        drop(corpus);
        let texts: Vec<_> = programs.iter().map(|program| &*program.text).collect();
        if texts.is_empty() {
            return Ok(false);
        }
        let judge = Judge::expecting(&self.campaign.target, Kind::RoundTrip).with_options(RunOptions::unsymbolized());
        let flags = crate::tool::flags::TO_GENERIC[..2].iter().map(ToString::to_string).collect::<Vec<_>>();
        for (program, change) in programs.iter().zip(judge.round_trips(&texts, &flags)?) {
            let Some(change) = change.map(|failure| failure.signature.title()) else { continue };
            // Nothing tells which op a refusal is for, so the program's own ops stand for it.
            let ops = program.features.chunk_by(|a, b| a.op == b.op).map(|group| format!("{:?}", group[0].op));
            let topic = if change.contains("the printed text") { ops.collect() } else { change };
            self.leads.add(self.campaign, Kind::RoundTrip, topic, case(&program.text, &[]));
        }
        Ok(true)
    }
}
