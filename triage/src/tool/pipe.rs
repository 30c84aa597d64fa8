//! Commands that feed one another, and the tools of a target's installation that run them.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use lazy_regex::regex;

use super::{Case, Kind, Target, common_name};

/// Drivers and their opt tools, where one name does not follow from the other.
const PAIRS: [(&str, &str); 2] = [("tco", "fir-opt"), ("firtool", "circt-opt")];

/// One tool of a pipe, with its flags.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Invocation {
    /// Its name in a report or a test. `None` is the target, whatever that is.
    pub(crate) tool: Option<String>,
    pub(crate) args: Vec<String>,
}

impl Invocation {
    /// Whether it runs the program, as `mlir-runner` does.
    pub(crate) fn is_runner(&self) -> bool {
        self.tool.as_deref().is_some_and(|tool| tool.ends_with("-runner"))
    }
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
            name if regex!(r"^(?:[^-].*[-_%])?opt$").is_match(name) => Some(Self::Opt),
            name if regex!(r"^[^-].*-translate$").is_match(name) => Some(Self::Translator),
            name if regex!(r"^(?:[^-].*-compile|firtool|onnx-mlir|tco)$").is_match(name) => Some(Self::Compiler),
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
        let known = &self.siblings[kind as usize];
        if known.get().is_none() {
            let found = self.sibling_name(kind).map(|name| Self::external(&name, self.limits()));
            let found = found.transpose()?.filter(|sibling| sibling.kind == kind);
            known.get_or_init(|| found);
        }
        let (runs, execution) = (self.runs.clone(), self.execution.clone());
        Ok(known.get().and_then(Option::as_ref).map(|sibling| Self { runs, execution, ..sibling.clone() }))
    }

    /// Has this opt tool read programs for the target, in place of the one beside it.
    pub(crate) fn with_reader(self, executable: &Path) -> Result<Self> {
        ensure!(!self.is_opt(), "{} is an opt tool, and reads its own programs; leave out --opt", self.name());
        let reader = Self::external(executable, self.limits())?;
        ensure!(reader.is_opt(), "{} is not an opt tool", reader.name());
        self.siblings[Kind::Opt as usize].get_or_init(|| Some(reader));
        Ok(self)
    }

    /// `mlir-translate-22` for `mlir-opt-22`, if it is in the same folder.
    fn sibling_name(&self, kind: Kind) -> Option<PathBuf> {
        let name = Path::new(self.identity.executable.as_ref()?);
        let parts = regex!(r"^(.*?)(-[0-9]+)?$").captures(name.file_name()?.to_str()?)?;
        let (own, version) = (&parts[1], parts.get(2).map_or("", |version| version.as_str()));
        let ending = match kind {
            Kind::Opt => "opt",
            Kind::Translator => "translate",
            Kind::Compiler => "compile",
        };
        let paired = PAIRS.iter().flat_map(|&(driver, opt)| [(driver, opt), (opt, driver)]);
        let paired = paired.filter(|&(one, other)| one == own && Kind::of_name(other) == Some(kind));
        let stems = own.rsplit_once('-').map(|(stem, _)| stem).into_iter().chain([own]);
        let files = paired.map(|(_, other)| other.to_owned()).chain(stems.map(|stem| format!("{stem}-{ending}")));
        let (beside, file) = files
            .map(|file| file + version)
            .find_map(|file| Some((which::which(self.executor.program().with_file_name(&file)).ok()?, file)))?;
        let as_typed = name.with_file_name(&file);
        let is_same =
            which::which(&as_typed).ok().and_then(|path| std::path::absolute(path).ok()) == Some(beside.clone());
        Some(if is_same { as_typed } else { beside })
    }
}
