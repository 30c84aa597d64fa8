//! A campaign that is aimed at a change.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use lazy_regex::regex;

use super::progress::Progress;
use super::schedule::passes::is_fuzzed_by_default;
use super::settings::Settings;
use super::technique::Technique;
use crate::replay::change::{Aim, Change, Located, Reach};
use crate::tool::{PassInfo, Target};

/// Looking for the passes that reach the change takes this share of the campaign's time, within these bounds.
const SEARCH_SHARE: f64 = 0.1;
const SEARCH_TIME: (Duration, Duration) = (Duration::from_secs(10), Duration::from_secs(60));

pub(super) struct Changed {
    change: Change,
    functions: Vec<Located>,
    pub(super) aim: Aim,
}

pub(crate) struct ChangeOutcome {
    pub(crate) tests: Vec<PathBuf>,
    /// Those that the change was found to concern.
    pub(crate) passes: Vec<String>,
    pub(crate) functions: Vec<ChangedFunction>,
    pub(crate) other_files: Vec<String>,
}

#[derive(serde::Serialize)]
pub(crate) struct ChangedFunction {
    pub(crate) name: String,
    pub(crate) file: String,
    pub(crate) line: u32,
    pub(crate) reach: Reach,
}

impl Changed {
    /// Without `seeds`, all tests of the repository are looked through.
    pub(super) fn study(
        revision: &str,
        store: &Path,
        target: &Target,
        settings: &Settings,
        options: &[String],
        passes: &[PassInfo],
        seeds: &[PathBuf],
    ) -> Result<Self> {
        let change = Change::since(revision, store)?;
        let observed = settings.uses(Technique::Coverage).then(|| target.executor().observe_coverage()).transpose()?;
        let functions = change.locate(observed.and_then(Result::ok).as_deref());
        let tests = if seeds.is_empty() { change.all_tests()? } else { seeds.to_vec() };
        let tests: Vec<_> = tests.iter().filter_map(|test| test.canonicalize().ok()).collect();
        let passes: Vec<_> = passes.iter().filter(|pass| may_aim_at(pass)).map(|pass| pass.name.as_str()).collect();
        let time = settings.time.map_or(SEARCH_TIME.1, |time| time.mul_f64(SEARCH_SHARE));
        let (time, count) = (time.clamp(SEARCH_TIME.0, SEARCH_TIME.1), functions.len());
        if count > 0 {
            let seconds = time.as_secs();
            Progress::new(None)
                .say(&format!("changed functions: {count}; looking for their passes, for up to {seconds} s"));
        }
        let aim = change.aim(target, options, &functions, &passes, &tests, time)?;
        Ok(Self { change, functions, aim })
    }

    /// Whether the change is one that a build would show.
    pub(super) fn has_code(&self) -> bool {
        let is_compiled = |path: &String| regex!(r"\.(?:td|pdll|def|inc|h|hpp|c|cc|cpp|cxx)$").is_match(path);
        !self.functions.is_empty()
            || self.change.others.iter().any(|path| is_compiled(path) || self.change.is_submodule(path))
    }

    pub(super) fn outcome(&self, target: &Target) -> ChangeOutcome {
        let coverage = target.executor().coverage();
        let function = |it: &Located| ChangedFunction {
            name: it.name.clone(),
            file: it.file.clone(),
            line: it.line,
            reach: it.reach(coverage.as_deref()),
        };
        ChangeOutcome {
            tests: self.change.tests.clone(),
            passes: self.aim.passes.iter().cloned().collect(),
            functions: self.functions.iter().map(function).collect(),
            other_files: self.change.others.clone(),
        }
    }
}

/// Some code is run only by a pass that exists for its tests.
fn may_aim_at(pass: &PassInfo) -> bool {
    is_fuzzed_by_default(&PassInfo { name: pass.name.trim_start_matches("test-").to_owned(), ..pass.clone() })
}
