//! A tool's name and version, and what they tell about it.

use std::path::Path;

use lazy_regex::regex;
use serde::{Deserialize, Serialize};

use crate::text::{self};

/// The hidden subcommand as which this executable is the built-in pipeline.
const BUILT_IN_COMMAND: &str = "opt";

/// Which tool something was seen on, as it is stored.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Identity {
    /// As the user would type it. `None` is the built-in pipeline.
    pub(crate) executable: Option<String>,
    pub(crate) faults: Option<String>,
    /// What `--version` printed.
    pub(crate) version: String,
    /// The package that is tested. The executable is then its interpreter.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) python: Option<Python>,
}

/// A Python package as a tool: what a script needs to do as the adapter does.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Python {
    /// As the user named it: a package, or a file that defines `run`.
    pub(crate) module: String,
    /// The one that has `ir` and `passmanager`. `None` for a file.
    pub(super) package: Option<String>,
    /// The calls that register dialects and passes, such as `_circt.register_dialects(context)`.
    pub(super) setup: Vec<String>,
}

impl Identity {
    pub(crate) fn name(&self) -> &str {
        self.module().or(self.executable.as_deref()).unwrap_or("built-in")
    }

    pub(crate) fn module(&self) -> Option<&str> {
        self.python.as_ref().map(|python| &*python.module)
    }

    /// What others call the tool: `mlir-opt` for `/usr/bin/mlir-opt-22`.
    pub(crate) fn common_name(&self) -> &str {
        self.module().or(self.executable.as_deref()).map_or("shakedown-opt", common_name)
    }

    pub(crate) fn has_assertions(&self) -> bool {
        self.version.contains("with assertions")
    }

    /// The major version of the LLVM that it was built with.
    pub(crate) fn llvm_version(&self) -> Option<u32> {
        regex!(r"LLVM version (\d+)").captures(&self.version)?[1].parse().ok()
    }

    /// The words that start the tool, before the input and the flags.
    pub(crate) fn words(&self) -> Vec<String> {
        match (self.module(), &self.executable) {
            (Some(module), _) => vec![own_name(), "python-opt".to_owned(), module.to_owned()],
            (None, Some(executable)) => vec![executable.clone()],
            (None, None) => [own_name()].into_iter().chain(self.built_in_args()).collect(),
        }
    }

    /// A command to paste into a shell.
    pub(crate) fn command_line(&self, args: &[String], input: &Path) -> String {
        let input = input.to_string_lossy();
        let input = if input.starts_with('-') && input != "-" { format!("./{input}") } else { input.into_owned() };
        match self.python.as_ref().zip(self.executable.as_ref()) {
            Some((python, interpreter)) => {
                let script = python.script(args, &input).replace("\n\n", "\n").replace('\n', "; ");
                text::shell_command([interpreter, "-c", &script])
            }
            None => text::shell_command(self.words().iter().chain(args).chain([&input])),
        }
    }

    pub(super) fn built_in_args(&self) -> impl Iterator<Item = String> {
        [BUILT_IN_COMMAND.to_owned()].into_iter().chain(self.faults.iter().map(|faults| format!("--faults={faults}")))
    }
}

fn own_name() -> String {
    std::env::args_os().next().map_or_else(|| "shakedown".to_owned(), |name| name.to_string_lossy().into_owned())
}

/// A tool's name without its folder, version and extension.
pub(crate) fn common_name(path: &str) -> &str {
    let file = path.rsplit(['/', '\\']).next().unwrap_or(path);
    regex!(r"(?:-[0-9]+)?(?:\.exe)?$").find(file).map_or(file, |suffix| &file[..suffix.start()])
}
