//! The oracles that read what the target prints: wrong code, and text that does not read back as it was.

use anyhow::Result;
use fastrand::Rng;
use shakedown_fuzz::oracle::{Baseline, first_change};

use super::plan::Batch;
use super::tool::{Output, case};
use super::{Shared, program, read};
use crate::campaign::Oracle;
use crate::signature::Kind;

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
        for ((batch, baselines), outputs) in batches.iter().zip(baselines).zip(self.tool.outputs(&batches)?) {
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
        let (expected, _) = self.tool.reprint(&texts, Output::Generic)?;
        let (custom, _) = self.tool.reprint(&texts, Output::Custom)?;
        let (read_back, _) = self.tool.reprint(&custom, Output::Generic)?;
        for ((program, expected), read_back) in programs.iter().zip(expected).zip(read_back) {
            let modules = program::parse(&expected).zip(program::parse(&read_back)).filter(|_| !expected.is_empty());
            let Some(change) = modules.and_then(|(expected, read_back)| first_change(&expected, &read_back)) else {
                continue;
            };
            // Nothing tells which op a refusal is for, so the program's own ops stand for it.
            let ops = program.features.chunk_by(|a, b| a.op == b.op).map(|group| format!("{:?}", group[0].op));
            let topic = if read_back.is_empty() { ops.collect() } else { change.to_string() };
            self.leads.add(self.campaign, Kind::RoundTrip, topic, case(&program.text, &[]));
        }
        Ok(true)
    }
}
