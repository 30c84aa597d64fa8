//! Commands that feed one another, and the tools of a target's installation that run them.

use std::path::Path;

use anyhow::Result;

use super::{Case, Kind, Target, common_name};
use crate::text::pattern;

/// One tool of a pipe, with its flags.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Invocation {
    /// Its name in a report or a test. `None` is the target, whatever that is.
    pub(crate) tool: Option<String>,
    pub(crate) args: Vec<String>,
}

/// A program, and the tools that it goes through in turn.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Pipe {
    pub(crate) input: String,
    /// Never empty.
    pub(crate) invocations: Vec<Invocation>,
    /// Why this is less than what its source ran, with the way forward. So it can show a failure, but not rule one out.
    pub(crate) omission: Option<String>,
}

impl From<Case> for Pipe {
    fn from(Case { input, args }: Case) -> Self {
        Self { input, invocations: vec![Invocation { tool: None, args }], omission: None }
    }
}

impl Kind {
    /// What a tool of this name is, by convention.
    pub(crate) fn of_name(word: &str) -> Option<Self> {
        match common_name(word) {
            name if pattern!(r"^(?:[^-].*[-_%])?opt$").is_match(name) => Some(Self::Opt),
            name if pattern!(r"^[^-].*-translate$").is_match(name) => Some(Self::Translator),
            _ => None,
        }
    }
}

impl Target {
    /// What stands in for a tool that a report or a test names: the target if it is of that kind, or else the tool of
    /// that kind in the target's own installation. The name is untrusted, so it never says what is started.
    pub(crate) fn for_tool(&self, name: Option<&str>) -> Result<Option<Self>> {
        let Some(name) = name else { return Ok(Some(self.clone())) };
        match Kind::of_name(name) {
            Some(kind) => self.of_kind(kind),
            None => Ok((common_name(name) == self.identity.common_name()).then(|| self.clone())),
        }
    }

    /// The opt tool that reads and prints programs for this one.
    pub(crate) fn reader(&self) -> Result<Option<Self>> {
        self.of_kind(Kind::Opt)
    }

    fn of_kind(&self, kind: Kind) -> Result<Option<Self>> {
        if kind == self.kind {
            return Ok(Some(self.clone()));
        }
        if self.sibling.get().is_none() {
            let found = self.sibling_name(kind).map(|name| Self::external(Path::new(&name), self.limits()));
            let found = found.transpose()?.filter(|sibling| sibling.kind == kind);
            self.sibling.get_or_init(|| found);
        }
        let sibling = self.sibling.get().into_iter().flatten().find(|sibling| sibling.kind == kind);
        Ok(sibling.map(|sibling| Self { runs: self.runs.clone(), ..sibling.clone() }))
    }

    /// `mlir-translate-22` for `mlir-opt-22`, if it is in the same folder.
    fn sibling_name(&self, kind: Kind) -> Option<String> {
        let name = Path::new(self.identity.executable.as_ref()?);
        let parts = pattern!(r"^(.*-)[a-z]+(-[0-9]+)?$").captures(name.file_name()?.to_str()?)?;
        let version = parts.get(2).map_or("", |version| version.as_str());
        let file = format!("{}{}{version}", &parts[1], if kind == Kind::Opt { "opt" } else { "translate" });
        let beside = which::which(self.executor.program().with_file_name(&file)).ok()?;
        let as_typed = name.with_file_name(&file);
        let is_same =
            which::which(&as_typed).ok().and_then(|path| std::path::absolute(path).ok()) == Some(beside.clone());
        Some(if is_same { as_typed } else { beside }.to_string_lossy().into_owned())
    }
}
