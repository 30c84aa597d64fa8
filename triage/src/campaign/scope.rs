//! What a campaign works on. It is settled before the store is opened, so that a mistake leaves none behind.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use shakedown_fuzz::faults;

use super::changed::Changed;
use super::fixed::FixedFlags;
use super::schedule::passes::{is_fuzzed_by_default, is_translation_from_mlir};
use super::seeds;
use super::settings::Settings;
use super::tablegen::{self, Declarations};
use crate::exec::Exit;
use crate::files::read_text;
use crate::issue::run_lines;
use crate::project::{GENERAL_PASSES, Project};
use crate::tool::flags::pass_names;
use crate::tool::{Kind, PassInfo, Target};

pub(super) struct Scope {
    pub(super) seed_files: Vec<PathBuf>,
    /// Those that are fuzzed. A translator's are its translations, and a compiler has one: its whole pipeline.
    pub(super) passes: Vec<PassInfo>,
    /// The user named them or their change did, and the user wants to know about them alone.
    pub(super) is_aimed: bool,
    pub(super) fixed: FixedFlags,
    pub(super) changed: Option<Changed>,
    /// The opt tool that reads, verifies and lowers programs: the target, unless that is a translator.
    pub(super) reader: Target,
    /// What the `.td` files declare.
    pub(super) declarations: Declarations,
    pub(super) project: Arc<Project>,
}

impl Scope {
    pub(super) fn of(target: &Target, settings: &Settings, store: &Path) -> Result<Self> {
        let (fixed, all) = if target.is_built_in() {
            ensure!(settings.flags.is_empty(), "flags after `--` are for a tool that --target names");
            (FixedFlags::default(), built_in_passes(target)?)
        } else if settings.flags.is_empty() {
            (FixedFlags::default(), target.help()?.passes.clone())
        } else {
            FixedFlags::of(target, &settings.flags).map(|(fixed, help)| (fixed, help.passes))?
        };
        let is_compiler = target.kind() == Kind::Compiler;
        let all = if is_compiler { vec![PassInfo::named("compile")] } else { all };
        let name = target.name();
        if all.is_empty() {
            match target.ask(&["--help"])?.exit {
                Exit::Code(0) => bail!("`{name} --help` lists no passes, so there is nothing to fuzz"),
                exit => bail!(
                    "`{name} --help` ends with {exit}\nIf it has to write files, name their folders in SHAKEDOWN_WRITABLE."
                ),
            }
        }
        let reader = target.reader()?.with_context(|| {
            format!("{name} needs an opt tool to read and check its input; none is beside it, so name one with --opt")
        })?;
        let project = Project::of(target)?;
        reader.port()?;
        let mut seed_files = seeds::files(target, &settings.seeds)?;
        let study = |revision| Changed::study(revision, store, target, settings, &fixed.options, &all, &seed_files);
        let changed = settings.changed.as_deref().map(study).transpose()?;
        let filter = settings.passes.naming(changed.iter().flat_map(|changed| changed.aim.passes.iter().cloned()));
        if let Some(Changed { aim, .. }) = &changed {
            seed_files.retain(|file| !file.canonicalize().is_ok_and(|file| aim.tests.contains(&file)));
            seed_files.extend(aim.tests.iter().cloned());
        }
        let passes: Vec<_> = if fixed.passes.is_empty() {
            let is_focused = project.is_downstream() && settings.passes.only.is_empty();
            let tested = if is_focused { passes_named_in(&seed_files) } else { Default::default() };
            let by_default = |pass: &PassInfo| match target.is_opt() {
                true if is_focused => is_of_the_project(pass, &project, &tested),
                true => target.is_built_in() || is_fuzzed_by_default(pass),
                false => is_compiler || is_translation_from_mlir(pass),
            };
            let listed: Vec<_> = all.iter().map(|pass| (pass.name.as_str(), by_default(pass))).collect();
            filter.select(&listed)?.into_iter().map(|position| all[position].clone()).collect()
        } else {
            let is_filtered = !settings.passes.only.is_empty() || !settings.passes.skip.is_empty();
            ensure!(!is_filtered, "the flags after `--` fix the pipeline, so leave out --passes and --skip-passes");
            all.into_iter().filter(|pass| fixed.passes.iter().any(|(call, _)| call.name == pass.name)).collect()
        };
        let is_aimed = filter.is_aimed() || !fixed.passes.is_empty();
        let declarations = tablegen::read(&reader, settings)?;
        Ok(Self { seed_files, passes, is_aimed, fixed, changed, reader, declarations, project })
    }

    /// On a project's own tests, MLIR's passes are not what the user came for. They do no more to its ops than fold them.
    pub(super) fn is_about_pass(&self, name: &str) -> bool {
        !self.project.is_downstream() || self.is_aimed || self.project.owns_pass(name) || name == "canonicalize"
    }

    /// Whether this one of the seed files has changed, or enters a function that has.
    pub(super) fn is_near_change(&self, seed_file: &Path) -> bool {
        self.changed.as_ref().is_some_and(|changed| changed.aim.tests.contains(seed_file))
    }
}

/// Its own passes and pipelines, and those of MLIR's that run its folds or that its tests name.
fn is_of_the_project(pass: &PassInfo, project: &Project, tested: &HashSet<String>) -> bool {
    let is_own = project.owns_pass(&pass.name);
    (is_own || tested.contains(&pass.name) || GENERAL_PASSES.contains(&&*pass.name))
        && is_fuzzed_by_default(&PassInfo { is_pipeline: pass.is_pipeline && !is_own, ..pass.clone() })
}

fn passes_named_in(tests: &[PathBuf]) -> HashSet<String> {
    let texts = tests.iter().filter_map(|test| read_text(test).ok());
    texts.flat_map(|text| run_lines(&text)).flat_map(|flags| pass_names(&flags)).collect()
}

fn built_in_passes(target: &Target) -> Result<Vec<PassInfo>> {
    Ok(faults::registry(target.faults())?.passes().map(|pass| PassInfo::named(pass.name())).collect())
}
