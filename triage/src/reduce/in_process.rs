//! The reducer with a function in place of a target, for its own fuzz target and tests.

use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::Result;
use shakedown_ir::{Module, PrintOptions};

use super::Settings;
use super::interestingness::{Interestingness, Printed, Screening};
use super::search::Search;
use crate::tool::Case;
use crate::tool::flags::GENERIC;

struct InProcess<'a> {
    is_interesting: &'a (dyn Fn(&str) -> bool + Sync),
    packs: bool,
    runs: AtomicU64,
}

impl Interestingness for InProcess<'_> {
    fn first_interesting(&self, cases: &[&Case]) -> Result<Screening> {
        self.runs.fetch_add(1, Ordering::Relaxed);
        let found = cases.iter().position(|case| (self.is_interesting)(&case.input));
        Ok(Screening { found, other_crashes: Vec::new() })
    }

    fn packs(&self) -> bool {
        self.packs
    }

    fn print_each(&self, cases: &[&Case], flags: &[String]) -> Result<Printed> {
        self.runs.fetch_add(1, Ordering::Relaxed);
        let mut options = PrintOptions::default();
        (options.generic, options.inline_aliases) = (flags.iter().any(|flag| flag == GENERIC), true);
        let print = |case: &&Case| {
            Some(Module::parse(&case.input).ok().filter(|module| module.verify().is_ok())?.print(options))
        };
        Ok(Printed { texts: cases.iter().map(print).collect(), crashes: Vec::new() })
    }

    fn runs(&self) -> u64 {
        self.runs.load(Ordering::Relaxed)
    }
}

/// Reduces `input` while `is_interesting` holds of it. An input of which it does not hold comes back as it is.
pub fn reduce_in_process(input: &str, is_interesting: &(dyn Fn(&str) -> bool + Sync)) -> Result<String> {
    if is_interesting(input) { Ok(reduce_counted(input, is_interesting, false, 1)?.0) } else { Ok(input.to_owned()) }
}

/// The result, and the runs that a target would have taken.
pub(super) fn reduce_counted(
    input: &str,
    is_interesting: &(dyn Fn(&str) -> bool + Sync),
    packs: bool,
    jobs: usize,
) -> Result<(String, u64)> {
    let test = InProcess { is_interesting, packs, runs: AtomicU64::new(0) };
    let original = Case { input: input.to_owned(), args: Vec::new() };
    let found = Search::new(&test, &Settings { jobs, ..Settings::default() }, &original).run(&original)?;
    Ok((found.case.input, test.runs()))
}
