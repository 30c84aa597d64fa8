//! The commands that repeat a real run, for an issue or a test.

use super::private::{Published, without_folders};
use crate::verdict::{RealRun, RealRuns};

/// The words of each tool in a pipe. The first takes the input.
pub(super) type Pipe = Vec<Vec<String>>;

/// `passes`, then the lowering of `run`, then the runner but for its libraries.
pub(super) fn pipe(example: &Published, runs: &RealRuns, run: &RealRun, passes: &[String]) -> Pipe {
    let mut stages: Vec<_> = [passes, &run.lowering].into_iter().filter(|args| !args.is_empty()).collect();
    stages.resize(stages.len().max(1), &[]);
    let runner = if example.target.llvm_version().is_some_and(|version| version < 20) {
        "mlir-cpu-runner"
    } else {
        "mlir-runner"
    };
    let words = |(tool, args): (&str, &[String])| {
        [tool.to_owned()].into_iter().chain(args.iter().map(|arg| without_folders(arg))).collect()
    };
    let stages = stages.into_iter().map(|args| (example.target.common_name(), args));
    stages.chain([(runner, &runs.runner_flags[..])]).map(words).collect()
}

/// The runner's flag for its libraries, each written as `spell` does it.
pub(super) fn libraries(runs: &RealRuns, spell: impl Fn(&str) -> String) -> String {
    // The names come from a log, and are not quoted.
    let is_name = |name: &&String| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let libraries: Vec<_> = runs.libraries.iter().filter(is_name).map(|name| spell(name)).collect();
    format!("--shared-libs={}", libraries.join(","))
}
