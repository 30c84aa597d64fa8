//! What the user asked of a campaign.

use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, Error, Result, ensure};
use fastrand::Rng;

use super::technique::Technique;
use crate::text::Glob;
use crate::tool::nearest;
use crate::verdict::{Oracle, Oracles};

#[derive(Default)]
pub(crate) struct Settings {
    /// `None` runs until Ctrl-C.
    pub(crate) time: Option<Duration>,
    /// Of programs through a pass.
    pub(crate) max_runs: Option<u64>,
    pub(crate) jobs: usize,
    pub(crate) seed: u64,
    pub(crate) shard: Shard,
    pub(crate) seeds: Vec<PathBuf>,
    /// TableGen files that declare ops, and the folders of what they include.
    pub(crate) td_files: Vec<PathBuf>,
    pub(crate) td_includes: Vec<PathBuf>,
    /// An older build of the target, which tells regressions from old bugs.
    pub(crate) baseline: Option<PathBuf>,
    /// The revision since which the changes are to be fuzzed.
    pub(crate) changed: Option<String>,
    /// A shell command that must accept a program for its failure to count.
    pub(crate) valid: Option<String>,
    pub(crate) reduce: bool,
    pub(crate) passes: PassFilter,
    pub(crate) oracles: Oracles,
    /// Techniques that are switched off, to measure what each is worth.
    pub(crate) without: Vec<Technique>,
    /// Those that are off by default, and switched on.
    pub(crate) with: Vec<Technique>,
    /// For the target, in every run.
    pub(crate) flags: Vec<String>,
}

impl Settings {
    pub(super) fn rng(&self, worker: usize) -> Rng {
        let mix = |seed: u64, part: usize| Rng::with_seed(seed).u64(..) ^ part as u64;
        Rng::with_seed(mix(mix(mix(self.seed, self.shard.index), worker), 0))
    }

    pub(super) fn watches(&self, oracle: Oracle) -> bool {
        self.oracles.contains(oracle)
    }

    pub(super) fn uses(&self, technique: Technique) -> bool {
        (technique.is_default() || self.with.contains(&technique)) && !self.without.contains(&technique)
    }
}

/// One of several campaigns that split the work between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shard {
    index: usize,
    count: usize,
}

impl Default for Shard {
    fn default() -> Self {
        Self { index: 0, count: 1 }
    }
}

impl Shard {
    /// Whether the item at this position of a list that all shards agree on is this shard's.
    pub(super) fn owns(self, position: usize) -> bool {
        position % self.count == self.index
    }
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers = text.split_once('/').and_then(|(k, n)| Some((k.parse().ok()?, n.parse().ok()?)));
        let (number, count): (usize, usize) = numbers.context("write K/N, such as 2/8")?;
        ensure!((1..=count).contains(&number), "in K/N, K counts from 1 to N");
        Ok(Self { index: number - 1, count })
    }
}

/// `--passes` and `--skip-passes`: names, in which `*` stands for any text.
#[derive(Default)]
pub(crate) struct PassFilter {
    pub(crate) only: Vec<String>,
    pub(crate) skip: Vec<String>,
}

impl PassFilter {
    /// Whether some passes are named, and not all of them.
    pub(super) fn is_aimed(&self) -> bool {
        !self.only.is_empty() && self.only.iter().all(|pattern| pattern.trim() != "*")
    }

    /// This filter, with more passes named.
    pub(super) fn naming(&self, passes: impl IntoIterator<Item = String>) -> Self {
        Self { only: self.only.iter().cloned().chain(passes).collect(), skip: self.skip.clone() }
    }

    /// The positions of the passes to fuzz, given each one's name and whether it is fuzzed by default.
    /// A pass that is not needs a pattern other than a lone `*`.
    pub(super) fn select(&self, passes: &[(&str, bool)]) -> Result<Vec<usize>> {
        let mut chosen: Vec<bool> = passes.iter().map(|&(_, by_default)| by_default && self.only.is_empty()).collect();
        for (patterns, wanted) in [(&self.only, true), (&self.skip, false)] {
            for pattern in patterns.iter().map(|pattern| pattern.trim().trim_start_matches('-')) {
                let glob = Glob::new(pattern);
                let fits = |&(name, by_default): &(&str, bool)| glob.matches(name) && (by_default || pattern != "*");
                ensure!(passes.iter().any(fits), "the target has no pass `{pattern}`{}", suggestion(pattern, passes));
                chosen.iter_mut().zip(passes).filter(|(_, pass)| fits(pass)).for_each(|(chosen, _)| *chosen = wanted);
            }
        }
        ensure!(chosen.contains(&true), "no pass is left to fuzz; name some with --passes");
        Ok((0..passes.len()).filter(|&position| chosen[position]).collect())
    }
}

fn suggestion(pattern: &str, passes: &[(&str, bool)]) -> String {
    match nearest(pattern, passes.iter().map(|&(name, _)| name)) {
        Some(name) => format!("; did you mean `{name}`?"),
        _ => "; its --help lists them".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn select(only: &[&str], skip: &[&str]) -> Result<Vec<usize>> {
        let owned = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
        let passes = [("canonicalize", true), ("affine-tile", true), ("affine-fuse", true), ("test-tile", false)];
        PassFilter { only: owned(only), skip: owned(skip) }.select(&passes)
    }

    #[test]
    fn passes_are_chosen_by_name_and_pattern() {
        assert_eq!(select(&[], &[]).unwrap(), [0, 1, 2]);
        assert_eq!(select(&["affine-*"], &["--affine-fuse"]).unwrap(), [1]);
        assert_eq!(select(&["*"], &[]).unwrap(), [0, 1, 2]);
        assert_eq!(select(&["*", "test-*"], &[]).unwrap(), [0, 1, 2, 3]);
    }

    #[test]
    fn a_mistyped_pass_and_an_empty_choice_are_errors() {
        assert!(select(&[], &["canonicalise"]).unwrap_err().to_string().contains("did you mean `canonicalize`"));
        assert!(select(&[], &["*"]).unwrap_err().to_string().contains("no pass is left"));
    }

    #[test]
    fn shards_count_from_one_and_own_each_position_once() {
        let shards = ["1/3", "2/3", "3/3"].map(|text| text.parse::<Shard>().unwrap());
        assert!((0..10).all(|position| shards.iter().filter(|shard| shard.owns(position)).count() == 1));
        assert!(["0/3", "4/3", "1/0", "3"].iter().all(|text| text.parse::<Shard>().is_err()));
    }
}
