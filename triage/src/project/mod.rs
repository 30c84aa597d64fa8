//! What is known of the user's compiler: which of a tool's dialects, passes and pipelines are its own.

mod config;
mod domains;
mod owner;
mod pipelines;
pub(crate) mod routes;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use anyhow::Result;

use crate::text::Glob;
use crate::tool::{Help, Target};
pub(crate) use config::{Config, config, load_config};
pub(crate) use domains::{Domains, GENERAL_PASSES, Vocabulary};
pub(crate) use pipelines::{OwnPipeline, flatten};

const UPSTREAM_DIALECTS: &str = "acc affine amdgpu amx arith arm_neon arm_sme arm_sve async bufferization builtin cf complex \
    dlti emitc func gpu index irdl linalg llvm math memref mesh ml_program mpi nvgpu nvvm omp pdl pdl_interp ptr quant \
    rocdl scf shape shard smt sparse_tensor spirv tensor tosa transform ub vcix vector wasmssa x86 x86vector xegpu xevm";
/// The passes and pipelines that the `--help` of MLIR 19 to 24 lists, but for those of its tests.
const UPSTREAM_PASSES: &str = include_str!("upstream-passes.txt");

#[derive(Debug, Default)]
pub(crate) struct Project {
    is_downstream: bool,
    dialects: BTreeSet<String>,
    /// With its pipelines.
    passes: BTreeSet<String>,
    pipeline_names: Vec<String>,
    pipelines: OnceLock<Vec<OwnPipeline>>,
    tool: Option<Target>,
}

impl Project {
    /// It is learned once for each tool.
    pub(crate) fn of(target: &Target) -> Result<Arc<Self>> {
        static KNOWN: Mutex<Vec<(PathBuf, Arc<Project>)>> = Mutex::new(Vec::new());
        let (mut known, path) = (KNOWN.lock().unwrap_or_else(PoisonError::into_inner), target.executor().program());
        if let Some((_, project)) = known.iter().find(|(other, _)| other == path) {
            return Ok(Arc::clone(project));
        }
        let is_mlir = target.is_built_in() || !target.is_opt() || target.identity().common_name() == "mlir-opt";
        let is_mlir = is_mlir && (target.is_built_in() || config().dialects.is_none() && config().passes.is_none());
        let project = if is_mlir { Self::default() } else { Self::listed_in(target.help()?, config()) };
        let project = Arc::new(Self { tool: Some(target.clone()), ..project });
        known.push((path.to_owned(), Arc::clone(&project)));
        Ok(project)
    }

    fn listed_in(help: &Help, config: &Config) -> Self {
        let is_own = |name: &str, stated: &Option<Vec<String>>, is_upstream: bool| match stated {
            Some(patterns) => patterns.iter().any(|pattern| Glob::new(pattern).matches(name)),
            None => !is_upstream && !name.starts_with("test"),
        };
        let passes = help.passes.iter().filter(|pass| {
            let stated = if pass.is_pipeline { &config.pipelines } else { &config.passes };
            is_own(&pass.name, stated, UPSTREAM_PASSES.split_whitespace().any(|other| other == pass.name))
        });
        let dialects = help.dialects.iter().filter(|name| is_own(name, &config.dialects, is_upstream_dialect(name)));
        Self {
            is_downstream: dialects.clone().next().is_some() || config.passes.is_some(),
            dialects: dialects.cloned().collect(),
            passes: passes.clone().map(|pass| pass.name.clone()).collect(),
            pipeline_names: passes.filter(|pass| pass.is_pipeline).map(|pass| pass.name.clone()).collect(),
            ..Self::default()
        }
    }

    /// It is a compiler that is built on MLIR, and not MLIR itself.
    pub(crate) fn is_downstream(&self) -> bool {
        self.is_downstream
    }

    pub(crate) fn dialects(&self) -> impl Iterator<Item = &str> {
        self.dialects.iter().map(String::as_str)
    }

    /// MLIR itself has no dialect that is its own in this sense.
    pub(crate) fn owns_dialect(&self, name: &str) -> bool {
        self.dialects.contains(name)
    }

    pub(crate) fn owns_pass(&self, name: &str) -> bool {
        self.is_downstream() && self.passes.contains(name)
    }

    /// Its registered pipelines that can be built without options. The tool is asked on the first call.
    pub(crate) fn pipelines(&self) -> Result<&[OwnPipeline]> {
        if let Some(pipelines) = self.pipelines.get() {
            return Ok(pipelines);
        }
        let Some(tool) = self.tool.as_ref().filter(|_| self.is_downstream()) else { return Ok(&[]) };
        let read = self.pipeline_names.iter().filter_map(|name| OwnPipeline::read(tool, name).transpose());
        let pipelines = read.collect::<Result<_>>()?;
        Ok(self.pipelines.get_or_init(|| pipelines))
    }
}

fn is_upstream_dialect(name: &str) -> bool {
    UPSTREAM_DIALECTS.split_whitespace().any(|other| other == name)
}

#[cfg(test)]
mod tests {
    use super::*;

    const HELP: &str = "Available Dialects: arith, toy, test\n    Passes:\n      --cse - A\n      --toy-fold - B\n";

    pub(super) fn toy() -> Project {
        Project::listed_in(&Help::parse(HELP), &Config::default())
    }

    #[test]
    fn what_mlir_lacks_is_the_projects_own_unless_the_file_says_otherwise() {
        assert_eq!(Vec::from_iter(toy().dialects()), ["toy"]);
        assert_eq!(["cse", "toy-fold"].map(|pass| toy().owns_pass(pass)), [false, true]);
        let stated = Project::listed_in(&Help::parse(HELP), &toml::from_str("dialects = []\npasses = ['c*']").unwrap());
        assert_eq!(["cse", "toy-fold"].map(|pass| stated.owns_pass(pass)), [true, false]);
    }
}
