//! What a campaign and its child processes tell each other.

use std::time::Duration;

use anyhow::{Context, Result};
use fastrand::Rng;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use shakedown_fuzz::generate::{self, Case, Mode};
use shakedown_fuzz::mutate::MUTATORS;
use shakedown_fuzz::oracle::{Oracle, Oracles};
use shakedown_ir::Module;
use shakedown_passes::{Pass, Registry};

use crate::signature::Kind;

/// On the child's standard error, these begin the lines that name each program and each pass as it starts.
pub(super) const PROGRAM_MARK: &str = "#";
pub(super) const PASS_MARK: &str = ">";

/// A child's orders. They decide every case, so the campaign can make one again from its number.
#[derive(Serialize, Deserialize)]
pub(super) struct Batch {
    pub(super) faults: Option<String>,
    pub(super) passes: Vec<String>,
    pub(super) seeds: Vec<String>,
    /// The number of the first case.
    pub(super) first: u64,
    pub(super) time: Duration,
    pub(super) oracles: Oracles,
}

pub(super) struct Cases<'a> {
    batch: &'a Batch,
    passes: Vec<&'a Pass>,
    seeds: Vec<Module>,
}

impl Batch {
    pub(super) fn open<'a>(&'a self, registry: &'a Registry) -> Result<Cases<'a>> {
        let passes = self.passes.iter().map(|name| registry.get(name).with_context(|| format!("no pass {name}")));
        let seeds = self.seeds.iter().map(|text| Module::parse(text)).collect::<Result<_, _>>()?;
        Ok(Cases { batch: self, passes: passes.collect::<Result<_>>()?, seeds })
    }
}

impl Cases<'_> {
    pub(super) fn case(&self, number: u64) -> Result<(Case, Oracles)> {
        let mut rng = Rng::with_seed(number).fork();
        let is_executable = self.batch.oracles.contains(Oracle::WrongCode) && rng.bool();
        let module = match self.seeds.is_empty() || rng.bool() {
            true => generate::from_seed(rng.u64(..), if is_executable { Mode::Executable } else { Mode::Valid })?,
            false => self.mutant(&mut rng),
        };
        let pipeline = generate::pipeline(&rng.u128(..).to_le_bytes(), &self.passes);
        // Each of these costs more than the passes do, and most programs that are merely valid cannot run.
        let mut oracles = Oracles::only(Oracle::InvalidOutput);
        oracles.extend((rng.u8(..8) == 0).then_some(Oracle::RoundTrip));
        oracles.extend((is_executable || rng.u8(..4) == 0).then_some(Oracle::WrongCode));
        Ok((Case { module, pipeline }, oracles & self.batch.oracles))
    }

    /// A seed with a few changes that keep it valid.
    fn mutant(&self, rng: &mut Rng) -> Module {
        let [seed, donor] = [(); 2].map(|()| &self.seeds[rng.usize(..self.seeds.len())]);
        (0..rng.usize(..6)).fold(seed.clone(), |module, _| {
            let op = module.walk().nth(rng.usize(..module.op_count())).map(|op| op.id());
            let changed = op.zip(rng.choice(MUTATORS)).and_then(|(op, mutator)| mutator.apply(&module, op, donor, rng));
            changed.filter(|changed| changed.verify().is_ok()).unwrap_or(module)
        })
    }
}

/// A failure in a child, as one line of its standard output.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Sighting {
    pub(super) number: u64,
    pub(super) kind: Kind,
    /// Equal for failures that are taken to be the same without a run of their own.
    pub(super) key: String,
    pub(super) count: u64,
}

impl Sighting {
    /// The first of each key, with the count of all. A line that the child's end cut short is left out.
    pub(super) fn read_all(output: &str) -> Vec<Self> {
        let mut first: IndexMap<String, Self> = IndexMap::new();
        for sighting in output.lines().filter_map(|line| serde_json::from_str::<Self>(line).ok()) {
            first.entry(sighting.key.clone()).and_modify(|first| first.count += sighting.count).or_insert(sighting);
        }
        first.into_values().collect()
    }
}

/// How far a child got.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Trail<'a> {
    /// The programs that reached a pass.
    pub(super) programs: u64,
    pub(super) number: Option<u64>,
    /// Empty before the last program's first pass.
    pub(super) pass: &'a str,
}

impl<'a> Trail<'a> {
    pub(super) fn read(log: &'a str) -> Self {
        let mut trail = Self::default();
        for line in log.lines() {
            if let Some(number) = line.strip_prefix(PROGRAM_MARK).and_then(|number| number.parse().ok()) {
                (trail.number, trail.pass) = (Some(number), "");
            } else if let Some(pass) = line.strip_prefix(PASS_MARK) {
                trail.programs += u64::from(trail.pass.is_empty());
                trail.pass = pass;
            }
        }
        trail
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trail_counts_programs_that_reached_a_pass_and_names_the_last() {
        let log = "#7\n>cse\n>sccp\n#8\n#9\n>cse\n>inline\nthread 'main' has overflowed its stack\n";
        assert_eq!(Trail::read(log), Trail { programs: 2, number: Some(9), pass: "inline" });
    }

    #[test]
    fn sightings_of_one_key_are_counted_together() {
        let seen = |number, key: &str, count| Sighting { number, kind: Kind::Panic, key: key.to_owned(), count };
        let lines =
            [seen(1, "a", 1), seen(2, "b", 1), seen(3, "a", 1)].map(|line| serde_json::to_string(&line).unwrap());
        assert_eq!(Sighting::read_all(&(lines.join("\n") + "\n{\"numb")), [seen(1, "a", 2), seen(2, "b", 1)]);
    }
}
