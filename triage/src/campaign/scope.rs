//! What a campaign works on. It is settled before the store is opened, so that a mistake leaves none behind.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use shakedown_fuzz::faults;

use super::fixed::FixedFlags;
use super::schedule::passes::{is_fuzzed_by_default, is_translation_from_mlir};
use super::seeds;
use super::settings::Settings;
use crate::tool::{PassInfo, Target};

pub(super) struct Scope {
    pub(super) seed_files: Vec<PathBuf>,
    /// Those that are fuzzed. A translator's are its translations.
    pub(super) passes: Vec<PassInfo>,
    /// The user named them, and wants to know about them alone.
    pub(super) is_aimed: bool,
    pub(super) fixed: FixedFlags,
    /// The opt tool that reads, verifies and lowers programs: the target, unless that is a translator.
    pub(super) reader: Target,
}

impl Scope {
    pub(super) fn of(target: &Target, settings: &Settings) -> Result<Self> {
        let (fixed, all) = if target.is_built_in() {
            ensure!(settings.flags.is_empty(), "flags after `--` are for a tool that --target names");
            (FixedFlags::default(), built_in_passes(target)?)
        } else if settings.flags.is_empty() {
            (FixedFlags::default(), target.help()?.passes.clone())
        } else {
            FixedFlags::of(target, &settings.flags).map(|(fixed, help)| (fixed, help.passes))?
        };
        let name = target.name();
        ensure!(!all.is_empty(), "`{name} --help` lists no passes, so there is nothing to fuzz");
        let reader = target.reader()?.with_context(|| {
            format!("{name} needs the opt tool of its installation beside it, which reads and lowers its input")
        })?;
        let passes: Vec<_> = if fixed.passes.is_empty() {
            let by_default = |pass| match target.is_opt() {
                true => target.is_built_in() || is_fuzzed_by_default(pass),
                false => is_translation_from_mlir(pass),
            };
            let listed: Vec<_> = all.iter().map(|pass| (pass.name.as_str(), by_default(pass))).collect();
            settings.passes.select(&listed)?.into_iter().map(|position| all[position].clone()).collect()
        } else {
            let is_filtered = !settings.passes.only.is_empty() || !settings.passes.skip.is_empty();
            ensure!(!is_filtered, "the flags after `--` fix the pipeline, so leave out --passes and --skip-passes");
            all.into_iter().filter(|pass| fixed.passes.iter().any(|(call, _)| call.name == pass.name)).collect()
        };
        let is_aimed = settings.passes.is_aimed() || !fixed.passes.is_empty();
        Ok(Self { seed_files: seeds::files(&settings.seeds)?, passes, is_aimed, fixed, reader })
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
