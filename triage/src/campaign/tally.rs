//! What became of the seeds, and of the programs that each pass got. It is for the user.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use indexmap::IndexMap;
use lazy_regex::regex;
use shakedown_passes::syntax::PassCall;

use super::sync::lock;
use crate::store::PassStatistics;
use crate::text::one_line;

const MOST_OPTIONS: usize = 200;
const MOST_REASONS: usize = 1000;
const REASON_WIDTH: usize = 160;

pub(super) struct Tally {
    /// In the order of the scope's passes.
    passes: Vec<Mutex<PassTally>>,
    seeds: Mutex<SeedTally>,
}

#[derive(Clone, Default)]
pub(crate) struct PassTally {
    /// `changed` is a lower bound: most outputs are known only by their census.
    pub(crate) figures: PassStatistics,
    pub(crate) refusals: Reasons,
}

#[derive(Clone, Default)]
pub(crate) struct SeedTally {
    pub(crate) accepted: u64,
    /// Without those that are meant to be.
    pub(crate) refused: u64,
    /// Refused, as their `expected-error` comments say.
    pub(crate) invalid_on_purpose: u64,
    pub(crate) reasons: Reasons,
}

/// Errors, counted by their wording without names and numbers.
#[derive(Clone, Default)]
pub(crate) struct Reasons(IndexMap<String, Reason>);

#[derive(Clone)]
pub(crate) struct Reason {
    pub(crate) count: u64,
    /// The first of them, and its file.
    pub(crate) message: String,
    pub(crate) file: Option<PathBuf>,
}

impl Tally {
    pub(super) fn new(passes: usize) -> Self {
        Self { passes: (0..passes).map(|_| Mutex::default()).collect(), seeds: Mutex::default() }
    }

    pub(super) fn pass(&self, pass: usize) -> MutexGuard<'_, PassTally> {
        lock(&self.passes[pass])
    }

    pub(super) fn seeds(&self) -> MutexGuard<'_, SeedTally> {
        lock(&self.seeds)
    }
}

impl PassTally {
    /// Whether fewer than one program in ten is seen to change.
    pub(super) fn is_quiet(&self) -> bool {
        self.figures.changed * 10 <= self.figures.programs
    }

    pub(super) fn note_options(&mut self, call: &PassCall) {
        let room = MOST_OPTIONS.saturating_sub(self.figures.options.len());
        self.figures.options.extend(call.options.iter().take(room).map(|option| match &option.value {
            Some(value) => format!("{}={value}", option.name),
            None => option.name.clone(),
        }));
    }
}

impl SeedTally {
    pub(super) fn refuse(&mut self, message: &str, file: &Path) {
        self.refused += 1;
        self.reasons.add(message, Some(file));
    }
}

impl Reasons {
    pub(super) fn add(&mut self, message: &str, file: Option<&Path>) {
        let message = one_line(message, REASON_WIDTH);
        let wording = regex!(r#"'[^' ][^']*'|"[^"]*"|\d+"#).replace_all(&message, "").into_owned();
        if self.0.len() < MOST_REASONS || self.0.contains_key(&wording) {
            self.0
                .entry(wording)
                .or_insert_with(|| Reason { count: 0, message, file: file.map(Path::to_owned) })
                .count += 1;
        }
    }

    pub(crate) fn total(&self) -> u64 {
        self.0.values().map(|reason| reason.count).sum()
    }

    pub(crate) fn commonest(&self, count: usize) -> Vec<&Reason> {
        let mut reasons: Vec<_> = self.0.values().collect();
        reasons.sort_by_key(|reason| Reverse(reason.count));
        reasons.truncate(count);
        reasons
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_that_differ_in_an_op_are_one_reason_and_those_of_two_dialects_are_two() {
        let mut reasons = Reasons::default();
        for (dialect, op) in [("toy", "a"), ("test", "b"), ("test", "c")] {
            reasons.add(&format!("Dialect `{dialect}' not found for custom op '{dialect}.{op}'"), Some(Path::new(op)));
        }
        let listed: Vec<_> = reasons.commonest(5).iter().map(|reason| (reason.count, reason.file.clone())).collect();
        assert_eq!(listed, [(2, Some("b".into())), (1, Some("a".into()))]);
    }
}
