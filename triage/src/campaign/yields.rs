//! What each source, mutator, stage and oracle has cost and found. It is shown to the user, and sets their shares.

use std::sync::Mutex;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use serde::Serialize;
use shakedown_fuzz::mutate::MUTATORS;

use super::corpus::Origin;
use super::sync::lock;
use super::tally::Reasons;
use super::tuning::TUNING;
use crate::verdict::{Oracle, oracle_name};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Part {
    Source,
    Mutator,
    Stage,
    Oracle,
}

#[derive(Clone, Default, Serialize)]
pub(crate) struct Yield {
    /// Those that a source or a mutator made, or that an oracle checked.
    pub(crate) programs: u64,
    pub(crate) accepted: u64,
    /// How often one of them went into a pass, and how often that was seen to change it.
    pub(crate) runs: u64,
    pub(crate) changed: u64,
    pub(crate) blocks: u64,
    pub(crate) sites: u64,
    pub(crate) seconds: f64,
    /// Why an oracle could not check other programs.
    #[serde(skip)]
    pub(crate) unchecked: Reasons,
}

impl Yield {
    /// In new sites a second.
    fn rate(&self) -> f64 {
        (self.sites as f64 + self.blocks as f64 / TUNING.blocks_a_site + 1.0)
            / (self.seconds + self.runs as f64 * TUNING.seconds_a_program + TUNING.seconds_of_credit)
    }
}

#[derive(Default)]
pub(super) struct Yields(Mutex<IndexMap<(Part, &'static str), Yield, FxBuildHasher>>);

impl Yields {
    pub(super) fn add(&self, part: Part, name: &'static str, change: impl FnOnce(&mut Yield)) {
        change(lock(&self.0).entry((part, name)).or_default());
    }

    /// Counts for the source of a program, and for its mutator.
    pub(super) fn of_program(&self, origin: Origin, change: impl Fn(&mut Yield)) {
        self.add(Part::Source, origin.source(), &change);
        if let Origin::Mutant(mutator) = origin {
            self.add(Part::Mutator, MUTATORS[mutator].name(), change);
        }
    }

    pub(super) fn of_oracle(&self, oracle: Oracle, change: impl FnOnce(&mut Yield)) {
        self.add(Part::Oracle, oracle_name(oracle), change);
    }

    /// What the plain runs find a second, over all the workers' time.
    pub(super) fn crash_rate(&self, seconds: f64) -> f64 {
        let sites = lock(&self.0).get(&(Part::Oracle, oracle_name(Oracle::Crash))).map_or(0, |it| it.sites);
        Yield { sites, seconds, blocks: self.of_sources(|it| it.blocks), ..Yield::default() }.rate()
    }

    fn of_sources(&self, count: impl Fn(&Yield) -> u64) -> u64 {
        lock(&self.0).iter().filter(|((part, _), _)| *part == Part::Source).map(|(_, it)| count(it)).sum()
    }

    /// Of the programs that an oracle has looked at, those that it could check.
    pub(super) fn checked_share(&self, oracle: Oracle) -> f32 {
        const CREDIT: u64 = 10;
        let mut all = lock(&self.0);
        let own = all.entry((Part::Oracle, oracle_name(oracle))).or_default();
        (own.programs + CREDIT) as f32 / (own.programs + own.unchecked.total() + CREDIT) as f32
    }

    /// Its new sites a second, and its seconds.
    pub(super) fn get(&self, part: Part, name: &'static str) -> (f64, f64) {
        let mut all = lock(&self.0);
        let own = all.entry((part, name)).or_default();
        (own.rate(), own.seconds)
    }

    /// For each of some rivals, a factor on its share: above 1 if it has found more for its time than they have.
    pub(super) fn factors(&self, part: Part, names: impl Iterator<Item = &'static str>) -> Vec<f32> {
        let rates: Vec<_> = names.map(|name| self.get(part, name).0).collect();
        let mean = rates.iter().sum::<f64>() / rates.len() as f64;
        // A dry one's rate falls only while it is given time, so none starves.
        rates.iter().map(|rate| (rate / mean) as f32).collect()
    }

    /// Those that did anything.
    pub(super) fn table(&self) -> Vec<(Part, &'static str, Yield)> {
        let all = lock(&self.0);
        let rows = all.iter().filter(|(_, it)| it.programs + it.runs > 0 || it.seconds > 0.0);
        let mut rows: Vec<_> = rows.map(|(&(part, name), it)| (part, name, it.clone())).collect();
        rows.sort_by_key(|&(part, name, _)| (part, name));
        rows
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_that_finds_more_for_its_time_gets_more_and_none_starves() {
        let yields = Yields::default();
        yields.add(Part::Source, "good", |it| (it.sites, it.seconds) = (50, 10.0));
        yields.add(Part::Source, "dry", |it| it.seconds = 1000.0);
        let factors = yields.factors(Part::Source, ["good", "dry", "new"].into_iter());
        assert!(factors[0] > 1.0 && factors[1] > 0.0 && factors[2] > factors[1], "{factors:?}");
    }
}
