//! The reducer with a function in place of a target, for its own fuzz target and tests.

use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::Result;
use shakedown_ir::{Module, PrintOptions};

use super::Settings;
use super::judge::{Judge, Printed, Screening};
use super::search::Search;
use crate::target::Case;

struct InProcess<'a> {
    is_interesting: &'a (dyn Fn(&str) -> bool + Sync),
    pack_limit: usize,
    runs: AtomicU64,
}

impl Judge for InProcess<'_> {
    fn first_interesting(&self, cases: &[&Case]) -> Result<Screening> {
        self.runs.fetch_add(1, Ordering::Relaxed);
        let found = cases.iter().position(|case| (self.is_interesting)(&case.input));
        Ok(Screening { found, other_crashes: Vec::new() })
    }

    fn pack_limit(&self) -> usize {
        self.pack_limit
    }

    fn print(&self, input: &str, args: &[String]) -> Result<Option<Printed>> {
        let is_generic = args.iter().any(|arg| arg.ends_with("generic"));
        let print =
            |module: Module| module.print(if is_generic { PrintOptions::GENERIC } else { PrintOptions::default() });
        Ok(Module::parse(input).ok().map(|module| Printed { stdout: print(module), stderr: String::new() }))
    }

    fn runs_passes(&self) -> bool {
        false
    }

    fn log(&self) -> &str {
        ""
    }

    fn runs(&self) -> u64 {
        self.runs.load(Ordering::Relaxed)
    }
}

/// Reduces `input` while `is_interesting` holds of it. An input of which it does not hold comes back as it is.
pub fn reduce_in_process(input: &str, is_interesting: &(dyn Fn(&str) -> bool + Sync)) -> Result<String> {
    if is_interesting(input) { Ok(reduce_counted(input, is_interesting, 1, 1)?.0) } else { Ok(input.to_owned()) }
}

/// The result, and the runs that a target would have taken.
pub(super) fn reduce_counted(
    input: &str,
    is_interesting: &(dyn Fn(&str) -> bool + Sync),
    pack_limit: usize,
    jobs: usize,
) -> Result<(String, u64)> {
    let judge = InProcess { is_interesting, pack_limit, runs: AtomicU64::new(0) };
    let original = Case { input: input.to_owned(), args: Vec::new() };
    let (case, _) = Search::new(&judge, &Settings { jobs, ..Settings::default() }, &original).run(&original)?;
    Ok((case.input, judge.runs()))
}
