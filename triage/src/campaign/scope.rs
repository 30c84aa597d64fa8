//! What a campaign works on. It is settled before the store is opened, so that a mistake leaves none behind.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use shakedown_fuzz::faults;

use super::schedule::passes::is_fuzzed_by_default;
use super::seeds;
use super::settings::Settings;
use crate::tool::{PassInfo, Target};

pub(super) struct Scope {
    pub(super) seed_files: Vec<PathBuf>,
    /// Those that are fuzzed.
    pub(super) passes: Vec<PassInfo>,
    /// The user named them, and wants to know about them alone.
    pub(super) is_aimed: bool,
}

impl Scope {
    pub(super) fn of(target: &Target, settings: &Settings) -> Result<Self> {
        let all = if target.is_built_in() { built_in_passes(target)? } else { target.help()?.passes.clone() };
        ensure!(
            !all.is_empty() && target.is_opt(),
            "`{} --help` lists no passes, so there is nothing to fuzz",
            target.name()
        );
        let by_default = |pass| target.is_built_in() || is_fuzzed_by_default(pass);
        let listed: Vec<_> = all.iter().map(|pass| (pass.name.as_str(), by_default(pass))).collect();
        let passes = settings.passes.select(&listed)?.into_iter().map(|position| all[position].clone()).collect();
        Ok(Self { seed_files: seeds::files(&settings.seeds)?, passes, is_aimed: settings.passes.is_aimed() })
    }
}

fn built_in_passes(target: &Target) -> Result<Vec<PassInfo>> {
    let info = |name: &str| PassInfo {
        name: name.to_owned(),
        summary: String::new(),
        is_pipeline: false,
        options: Vec::new(),
    };
    Ok(faults::registry(target.faults())?.passes().map(|pass| info(pass.name())).collect())
}
